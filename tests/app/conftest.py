import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QSettings, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from casesculpt_app.shell import dialogs, recovery
from casesculpt_app.shell.garbage import share_one_heap
from casesculpt_app.shell.window import Window
from casesculpt_app.state.workers import join_workers
from casesculpt_app.widgets import preferences
from casesculpt_app.widgets.theme import appearance
from tests.app.driving import ODD, User

share_one_heap()  # As in the program, before any worker has made its own.


@pytest.fixture(autouse=True)
def private_preferences(tmp_path, monkeypatch):
    monkeypatch.setattr(recovery, "folder", lambda: tmp_path / "unsaved")
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences"))


@pytest.fixture
def user(qtbot, monkeypatch):
    """Someone at a window that shows Iris. The test fails if it leaves a thread or a timer running."""
    gc.disable()  # As in the program: a collection on a worker would destroy QObjects there.
    appearance().set(scheme="light", text_size=1.0, reduced_motion=False, presenting=False, room=1.0)
    preferences.store().setValue("welcomed", True)
    window = Window()
    window.show()
    window.activateWindow()
    window.files.open("iris")
    driver = User(window, monkeypatch)
    driver.settle()
    yield driver
    monkeypatch.setattr(dialogs, "ask_about_edits", lambda parent: QMessageBox.StandardButton.Discard)
    window.close()
    assert join_workers(60)
    QApplication.processEvents()
    assert not [
        timer
        for timer in window.findChildren(QTimer)
        if timer.isActive() and timer.parent().metaObject().className()[0] != "Q"
    ]
    assert not [thread for thread in threading.enumerate() if thread.name == "casesculpt-job"]
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()
    gc.collect(1)


@pytest.fixture
def fruit(tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / "fruit.csv"
    kinds = ["apple", ODD, "apple", ODD, "Apple ", ODD]
    rows = [
        f"F{i:03},{rng.normal(i % 2, 0.6):.2f},{rng.normal(5):.1f},"
        f"{rng.choice(['sun', 'shade'])},{kinds[i % 6]}"
        for i in range(60)
    ]
    path.write_text("id,<i>size</i>,weight,site,kind\n" + "\n".join(rows))
    return path
