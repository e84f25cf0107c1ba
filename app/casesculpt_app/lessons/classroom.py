"""What the window has for teaching: lessons, the maker of lessons, and games. One shows at a time."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from casesculpt.teaching.lessons import GUESS, PICK, lesson_titles
from casesculpt_app.lessons.player import LessonPlayer
from casesculpt_app.modes.pages import Pages
from casesculpt_app.state.notices import Fixes
from casesculpt_app.state.workers import stop_work
from casesculpt_app.widgets.actions import Action, Entry
from casesculpt_app.widgets.controls import literal
from casesculpt_app.widgets.layouts import column, row

if TYPE_CHECKING:
    from casesculpt_app.lessons.games import Game
    from casesculpt_app.lessons.maker import LessonMaker


class Classroom(QObject):
    """Its `layout` holds the pages."""

    def __init__(self, pages: Pages, save: Callable[[], None], export: Callable[[str], None]) -> None:
        super().__init__(pages)
        self._pages, self._bench, self._save, self._export = pages, pages.bench, save, export
        self.player = LessonPlayer(pages)
        self.maker: LessonMaker | None = None
        self.game: Game | None = None
        stage = row(pages, self.player.board, gap=8, grow=pages)
        self.layout = column(self.player, stage, gap=6, grow=stage)
        self._returns_to_maker = False
        self.player.ended.connect(self._resume_making)
        self._bench.mode_changed.connect(self.leave_the_game)
        self._bench.compress.compression.outdated.connect(self.leave_the_game)

    @property
    def busy(self) -> bool:
        return any(each.busy for each in (self.player, self.maker, self.game) if each)

    def entries(self) -> list[Entry]:
        draft, compress = self._bench.library.draft, self._bench.compress

        def has_run() -> bool:
            return bool(compress.active and compress.viewing.scene and compress.viewing.scene.run.is_decided)

        return [
            *(Action(literal(title), partial(self.teach, name)) for name, title in lesson_titles().items()),
            None,
            *(
                Action(f"Game: {each.lower()}", partial(self.play, each), when=has_run)
                for each in (GUESS, PICK)
            ),
            None,
            Action("&Make a lesson on this data", self.make, when=lambda: self._bench.library.sources),
            Action(
                "&Play this workspace's lesson", partial(self.teach, ""), when=lambda: draft.lesson.moments
            ),
        ]

    def teach(self, name: str) -> None:
        """With no name, the user's own lesson."""
        self.leave_the_game()
        self.player.begin(name)
        if self.maker and self.maker.isVisible() and self.player.isVisible():
            self._returns_to_maker = not name
            self.maker.hide()

    def make(self) -> None:
        from casesculpt_app.lessons.maker import LessonMaker

        self._returns_to_maker = False
        self.leave_the_game()
        self.player.end()
        self._pages.compress.guide.close_all()
        if self.maker is None:
            self.maker = LessonMaker(
                self._bench, partial(self.teach, ""), self._save, partial(self._export, "")
            )
            self.layout.insertWidget(0, self.maker)
        self.maker.show()

    def play(self, title: str) -> None:
        from casesculpt_app.lessons.games import Guessing, Picking

        scene = self._bench.compress.viewing.scene
        assert scene is not None
        self._returns_to_maker = False
        self._bench.mode.pause()
        self.leave_the_game()
        self.player.end()
        if self.maker:
            self.maker.hide()
        self.game = game = (Guessing if title == GUESS else Picking)(scene)
        game.left.connect(self.leave_the_game)
        self._pages.hide()
        self.layout.addWidget(game, 1000)
        game.map.setFocus()

    def leave_the_game(self) -> bool:
        """Whether there was one."""
        if (game := self.game) is None:
            return False
        self.game = None
        stop_work(game)
        game.hide()
        game.deleteLater()
        self._pages.show()
        self._pages.current.setFocus()
        return True

    def turn_page(self, direction: int) -> bool:
        """Whether there is a game or a lesson to go on with."""
        if self.game:
            if direction > 0:
                self.game.go_on()
            return True
        if is_teaching := self.player.isVisible():
            self.player.turn(direction)
        return is_teaching

    def _resume_making(self) -> None:
        if self._returns_to_maker:
            self.make()

    def offer_the_lesson(self) -> None:
        fixes: Fixes = {"Play it": partial(self.teach, ""), "Edit it": self.make}
        self._bench.notices.say(
            f"This workspace has a lesson, “{self._bench.library.draft.lesson.title}”.", fixes
        )
