"""Figures and films, made through the window."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from casesculpt_app.figures.dialog import FigureDialog
from casesculpt_app.figures.stills import HEADING, Still
from tests.app.driving import ODD, open_file, pixels


def test_figures_match_the_screen_and_keep_text_as_text(user, fruit, tmp_path):
    open_file(user, fruit)
    for name in ("map.png", "map.svg", "map.pdf"):
        user.answer_with_path(save=tmp_path / name)
        user.menu("Figure")
        user.click(user.window.findChildren(FigureDialog)[-1].save_button)
    screen, saved = pixels(user.page.stage), Image.open(tmp_path / "map.png").convert("RGB")
    assert saved.width == 1600
    shrunk = saved.resize((screen.shape[1], screen.shape[0] + HEADING), Image.Resampling.BOX)
    assert np.abs(np.asarray(shrunk, int)[HEADING:] - screen).mean() < 4
    assert (np.asarray(saved)[:, :4] == 255).all()  # no card border
    texts = [each.text for each in ET.parse(tmp_path / "map.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {"fruit.csv: map", ODD, "45 of 45 cases kept", "0"} <= set(texts)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")

    user.menu("Figure")
    dialog = user.window.findChildren(FigureDialog)[-1]
    user.choose(dialog.view, "Before and after")
    user.wait(lambda: dialog.still)
    assert dialog.still.size.width() > 2 * user.page.stage.width()
    user.click(dialog.copy_button)
    assert QImage(QApplication.clipboard().image()).width() == 1600 and user.scene.frame.step == 0


@pytest.mark.parametrize(
    ("view", "shape", "size"),
    [
        ("Map", (1, 1), (900, 900)),
        ("Before and after", (16, 9), (1920, 1080)),
        ("Window", (4, 3), (800, 600)),
    ],
)
def test_a_figure_takes_a_shape_and_leaves_the_window_as_it_was(user, tmp_path, view, shape, size):
    def layout():
        parts = (user.window, user.page.stage, user.page.inspector)
        return [part.size() for part in parts], user.page.playback.step, user.page.playback.touring

    before = layout()
    user.menu("Figure")
    dialog = user.window.findChildren(FigureDialog)[-1]
    user.choose(dialog.shape, shape)
    user.choose(dialog.view, view)
    user.type(dialog.pixels, size[0])
    user.wait(lambda: dialog.still)
    assert dialog.still.size.width() / dialog.still.size.height() == pytest.approx(size[0] / size[1], 0.005)
    user.answer_with_path(save=tmp_path / "shaped.png")
    user.click(dialog.save_button)
    with Image.open(tmp_path / "shaped.png") as figure:
        assert figure.size == size
    user.wait(lambda: layout() == before)

    user.menu("Figure")
    dialog = user.window.findChildren(FigureDialog)[-1]
    user.choose(dialog.view, view, settle=False)
    user.choose(dialog.shape, shape, settle=False)
    dialog.reject()
    user.wait(lambda: layout() == before)


def test_what_is_scrolled_out_of_sight_stays_out_of_a_figure(user):
    body, timeline = user.window.body, user.page.timeline
    user.window.resize(1280, 640)
    user.settle()
    scroller = user.page.inspector.body.verticalScrollBar()
    assert scroller.maximum() > 0
    below = QRect(timeline.mapTo(body, QPoint()), timeline.size())
    first = Still.of(body).image(1).copy(below)
    scroller.setValue(scroller.maximum())
    assert Still.of(body).image(1).copy(below) == first


def test_a_film_can_be_made_or_cancelled(user, tmp_path):
    user.choose(user.page.picker.data, "moons")
    user.type(user.page.picker.controls["size"], 16)
    user.answer_with_path(save=tmp_path / "run.gif")
    user.menu("Film of the run", settle=False)
    user.wait(lambda: user.window.figures.filming.visited > 1)
    user.window.figures.filming.dialog.close()
    user.settle()
    assert not list(tmp_path.glob("*.gif")) and user.scene.frame.step == 0
    user.menu("Film of the run")
    with Image.open(tmp_path / "run.gif") as film:
        assert film.n_frames == user.page.mode.final_step() + 2 > 4  # The first step is told in three.
        seconds = [frame.info["duration"] / 1000 for frame in ImageSequence.Iterator(film)]
        assert min(*seconds[:3], seconds[-1]) > 2.5 > seconds[3]
        user.key("C")
        image = Still.of(user.page.stage).image(1)
        exact = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., 2::-1]
        error = np.asarray(film.convert("RGB"), int)[: len(exact)] - exact
        assert film.height > len(exact) + 140 and np.percentile(np.ptp(error, axis=2), 95) <= 3  # of hue
