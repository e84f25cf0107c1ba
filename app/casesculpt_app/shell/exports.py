"""Taking the work away: rows, tables, a script, figures and films."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from casesculpt.compress.edits import Edit
from casesculpt.errors import InputError
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets import paths

if TYPE_CHECKING:
    from casesculpt_app.figures.films import Filming
    from casesculpt_app.figures.stills import Still
    from casesculpt_app.shell.window import Window
    from casesculpt_app.state.viewing import Shot

_TABLE_KINDS = "CSV (*.csv);;Excel workbook (*.xlsx);;Tab-separated (*.tsv *.tab *.txt)"


class Exports(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self.worker = window, Worker(self)
        self._copying = Worker(self)
        self.filming: Filming | None = None
        window.activity.watch(self.worker, "Writing")

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._copying.busy or self.filming is not None

    def write(self, path: str, work: Callable[[], object], done: Callable[[], None] = lambda: None) -> None:
        def finish(_: object) -> None:
            done()
            self._window.activity.announce(f"Saved {Path(path).name}")

        if self.worker.busy:
            self._window.banner.say("Another file is still being written. Try again when it is done.")
        else:
            self.worker.start(work, finish, lambda error: self._window.banner.say(str(error)))

    def ask_path(self, title: str, ending: str, kinds: str = _TABLE_KINDS) -> str:
        sources = self._window.library.sources
        stem = Path(sources.main.name).stem if sources else "casesculpt"
        path = paths.path_to_save(self._window, title, f"{stem}-{ending}", kinds)
        return path if self.is_free(path) else ""

    def is_free(self, path: str, *also_read: str) -> bool:
        from casesculpt.files.writing import require_separate

        sources = self._window.library.sources
        # A workspace keeps its tables' names, but not where they came from.
        if (
            sources
            and Path(path).is_file()
            and Path(path).name in [p.name for p in sources.parts if not p.source]
        ):
            self._window.banner.say(
                f"{path} may be this data's own file, and would be overwritten. Choose another name."
            )
            return False
        try:
            require_separate(
                [path], [*(part.source for part in (sources.parts if sources else ())), *also_read]
            )
        except InputError as error:
            self._window.banner.say(str(error))
            return False
        return True

    def kept_rows(self) -> None:
        from casesculpt.compress.exports import write_kept
        from casesculpt.data.corrections import corrected_table
        from casesculpt.files.writing import write_rows

        window = self._window
        window.page.pause()
        shot, rows, data = window.compress.viewing.shot, window.page.kept_rows(), window.library.corrected
        if rows is None or data is None:
            return
        if window.mode != "compress" or shot is None:
            if path := self.ask_path(f"Save the {len(rows):,} kept rows", "kept.csv"):
                self.write(path, lambda: write_rows(corrected_table(data.main), rows, path))
            return
        run, step = shot.run, self._result_step(shot)
        if path := self.ask_path(f"Save the {len(run.kept(step)):,} kept rows of step {step:,}", "kept.csv"):
            self.write(path, lambda: write_kept(run, path, step))

    def _result_step(self, shot: "Shot") -> int:
        """The step in sight. At either end there is nothing to take away, so go to the chosen step."""
        if shot.run.trace.finished and (shot.frame.step == 0 or not len(shot.frame.ranked)):
            self._window.compress.viewing.playback.go_to(shot.run.step)
            return shot.run.step
        return shot.frame.step

    def kept_from_every_row(self) -> None:
        """The held-out result is on screen; now use the test rows too, with the same settings and edits."""
        from casesculpt.compress.exports import write_kept
        from casesculpt.compress.runs import prepare

        run = self._shot().run

        def work() -> None:
            whole = prepare(run.sources.as_read, replace(run.settings, test_share=0, protocol="everyday"))
            write_kept(whole.edited_where_possible(*map(Edit.at_start, run.edits)).finish(), path)

        if path := self.ask_path("Compress every row, and save the kept ones", "kept.csv"):
            self.write(path, work)

    def cases(self) -> None:
        from casesculpt.compress.exports import write_cases

        shot = self._shot()
        if path := self.ask_path("Save the table of every case", "cases.csv"):
            self.write(path, lambda: write_cases(shot.run, path, shot.frame.step, shot.projection.xy))

    def influences(self) -> None:
        from casesculpt.compress.exports import write_influences

        shot = self._shot()
        if path := self.ask_path("Save the influence matrix", "influences.csv"):
            self.write(path, lambda: write_influences(shot.run, path, shot.frame.step))

    def predictions(self) -> None:
        from casesculpt.compress.exports import write_predictions

        shot = self._shot()
        step = self._result_step(shot)
        title = f"Rows to predict with the {len(shot.run.kept(step)):,} cases of step {step:,}"
        source = paths.path_to_open(self._window, title, paths.TABLE_FILTER)
        path = source and self.ask_path("Save the predictions", "predictions.csv")
        if path and self.is_free(path, source):
            notes: list[str] = []
            self.write(
                path,
                lambda: notes.extend(write_predictions(shot.run, source, path, step)),
                lambda: self._window.banner.say(" ".join(notes)),
            )

    def copy_script(self) -> None:
        from casesculpt.compress.exports import script

        window, shot = self._window, self._shot()
        try:
            text = script(
                shot.run, self._result_step(shot), window.library.controls, window.files.workspace_path
            )
        except InputError as error:
            window.banner.say(str(error), {"Save workspace…": window.files.save_workspace})
            return
        QApplication.clipboard().setText(text)
        window.activity.announce("Copied a script that repeats this run")

    def figure(self) -> None:
        from casesculpt_app.shell.figure_dialog import FigureDialog

        FigureDialog(self._window).open()

    def copy_figure(self) -> None:
        from casesculpt_app.figures.stills import Still

        self.copy(Still.of(next(iter(self._window.page.figures().values()))), 2)

    def copy(self, still: "Still", size: QSize | float) -> None:
        def done(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._window.activity.announce("Copied the figure")

        self._copying.start(lambda: still.image(size), done)

    def film(self) -> None:
        from casesculpt_app.figures.films import Filming

        window = self._window
        if self.filming or not (
            path := self.ask_path("Save a film of the run", "film.gif", "Animated GIF (*.gif)")
        ):
            return

        def ended(problem: str, saved: bool) -> None:
            self.filming = None
            window.activity.announce(f"Saved {Path(path).name}") if saved else window.banner.say(problem)

        self.filming = Filming(window.page, next(iter(window.page.figures().values())), Path(path))
        self.filming.ended.connect(ended)
        self.filming.show_progress()

    def _shot(self) -> "Shot":
        viewing = self._window.compress.viewing
        viewing.playback.pause()
        assert viewing.shot is not None
        return viewing.shot
