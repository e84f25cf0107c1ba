"""Taking the views away, as figures, films and web pages."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from casesculpt_app.modes.pages import Pages
from casesculpt_app.state.workers import Worker

if TYPE_CHECKING:
    from casesculpt_app.figures.films import Filming
    from casesculpt_app.figures.stills import Still


class FigureExports(QObject):
    def __init__(self, pages: Pages) -> None:
        super().__init__(pages)
        self._pages, self._notices, self._copying = pages, pages.bench.notices, Worker(self)
        self.filming: Filming | None = None

    @property
    def busy(self) -> bool:
        return self._copying.busy or self.filming is not None

    def figure(self) -> None:
        from casesculpt_app.figures.dialog import FigureDialog

        FigureDialog(self._pages.current, self._pages.views(), self._copy).open()

    def web_page(self, lesson: str | None) -> None:
        """Of the lesson with this name, "" being the user's own; or else of the run or stream on show."""
        from casesculpt_app.web.exporting import export_page

        export_page(self._pages.current, lesson)

    def copy_figure(self) -> None:
        from casesculpt_app.figures.stills import Still

        title, view = next(iter(self._pages.views().items()))
        self._copy(Still.of(view).under(self._pages.current.heading_for(title)), 2)

    def film(self) -> None:
        from casesculpt_app.figures.films import Filming

        page = self._pages.current
        if self.filming or not (
            path := page.ask_path("Save a film of the run", "film.gif", "Animated GIF (*.gif)")
        ):
            return

        def ended(problem: str, saved: bool) -> None:
            self.filming = None
            if saved:
                self._notices.announced.emit(f"Saved {Path(path).name}")
            else:
                self._notices.say(problem)

        self.filming = Filming(page, next(iter(self._pages.views().values())), Path(path))
        self.filming.ended.connect(ended)
        self.filming.show_progress()

    def _copy(self, still: "Still", size: QSize | float) -> None:
        def done(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._notices.announced.emit("Copied the figure")

        self._copying.start(lambda: still.image(size), done)
