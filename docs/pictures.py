"""`./run pictures`: regenerate the README's film and the docs' screenshots with the app itself."""

import os
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtWidgets import QDialog

from casesculpt.scenes.selection import Selection
from casesculpt_app.figures.films import Filming
from casesculpt_app.figures.stills import Still
from casesculpt_app.shell.headless import wait_until
from casesculpt_app.shell.launch import application, leave
from casesculpt_app.shell.window import Window
from casesculpt_app.widgets.theme import appearance

FOLDER = Path(__file__).parents[1] / "assets" / "pictures"

application()
appearance().set(scheme="light", reduced_motion=True)
window = Window(remember=False)
page = window.compress
window.show()


def settle():
    wait_until(window.is_settled)


def take(name):
    settle()
    Still.of(window.body).writer(FOLDER / f"{name}.png", 1)()


FOLDER.mkdir(exist_ok=True)
window.files.open("iris")
settle()
ended = []
Filming(page, page.stage, FOLDER / "iris.gif", frames=36).ended.connect(lambda *result: ended.append(result))
wait_until(lambda: ended)
page.playback.go_to(60)
settle()
page.viewing.select(Selection.of(page.viewing.scene.frame.ranked[-1:]))
take("compress")

window.files.open("hepatitis")
settle()
window.files.edit_columns()
columns = window.findChild(QDialog)
wait_until(lambda: not columns.worker.busy)
settle()
columns.grab().save(str(FOLDER / "columns.png"))
columns.close()

window.files.open("help-desk")
settle()
page.playback.go_to(page.viewing.scene.run.step)
settle()
page.viewing.select(Selection.of(page.viewing.scene.frame.ranked[2:3]))
take("texts")

window.files.open("curve")
settle()
page.playback.go_to(page.viewing.scene.run.step)
take("curve")

window.files.open("blobs")
window.bench.set_mode("stream")
settle()
window.page.playback.go_to(24)
take("stream")

window.bench.set_mode("compare")
window.page.mode.set(view="maps", across="figure1")
take("compare")

window.bench.set_mode("review")
window.bench.library.open("moons", label_noise=0.06, overlap=0.2)
take("review")

appearance().set(scheme="dark")
window.classroom.teach("why-delete")
settle()
window.lessons.turn(3)
take("lesson")
window.close()
leave(0)
