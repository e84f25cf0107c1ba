"""Taking a run away: rows, tables and a script."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QApplication

from casesculpt.compress.edits import Edit
from casesculpt.errors import InputError
from casesculpt.files.recognising import MODEL
from casesculpt_app import engine
from casesculpt_app.modes.page import Page
from casesculpt_app.widgets import paths


class CompressExports:
    """Made when one is asked for, which pauses the playback."""

    def __init__(self, page: Page) -> None:
        self._page, self._bench, viewing = page, page.bench, page.bench.compress.viewing
        viewing.playback.pause()
        assert viewing.scene is not None
        self._scene: engine.CompressScene = viewing.scene
        self._run = self._scene.run

    def kept_rows(self) -> None:
        step = self._result_step()
        title = f"Save the {len(self._run.kept(step)):,} kept rows of step {step:,}"
        write = partial(engine.exports.write_kept, self._run, step=step)
        self._save(title, "kept.csv", write, engine.reports.suited_for(self._run, step))

    def kept(self) -> "engine.Ints":
        return self._run.kept(self._result_step())

    def model(self) -> None:
        step = self._result_step()
        title = f"Save the model with the {len(self._run.kept(step)):,} cases of step {step:,}"
        if path := self._page.ask_path(title, f"model{MODEL.suffix}", f"Model (*{MODEL.suffix})"):
            self._bench.writer.write(path, partial(self._run.save_model, path, step))

    def kept_from_every_row(self) -> None:
        """The held-out result is on screen; now use the test rows too, with the same settings and edits."""
        shown, edits = self._run, map(Edit.at_start, self._run.edits)

        def write(path: str) -> None:
            settings = replace(shown.settings, test_share=0, protocol="whole")
            engine.exports.write_kept(
                engine.run(shown.sources.as_reviewed, settings, edits, strict=False), path
            )

        self._save(
            "Compress every row, and save the kept ones",
            "kept.csv",
            write,
            engine.reports.suited_for(shown, 0),
        )

    def cases(self) -> None:
        write = partial(
            engine.exports.write_cases, self._run, step=self._scene.step, xy=self._scene.projection.xy
        )
        self._save("Save the table of every case", "cases.csv", write)

    def influences(self) -> None:
        write = partial(engine.exports.write_influences, self._run, step=self._scene.step)
        self._save("Save the influence matrix", "influences.csv", write)

    def predictions(self) -> None:
        step, bench, notes = self._result_step(), self._bench, list[str]()
        title = f"Rows to predict with the {len(self._run.kept(step)):,} cases of step {step:,}"
        source = paths.rows_like(self._page.window(), title, self._run.dataset)
        path = source and self._page.ask_path("Save the predictions", "predictions.csv")
        if path and bench.writer.is_free(path, source):
            bench.writer.write(
                path,
                lambda: notes.extend(
                    engine.exports.write_predictions(self._run.takeaway(step), source, path, True)
                ),
                lambda: bench.notices.say(" ".join(notes)),
            )

    def copy_script(self, save_workspace: Callable[[], None]) -> None:
        bench = self._bench
        try:
            text = engine.exports.script(
                self._run, self._result_step(), bench.library.controls, bench.workspace_path
            )
        except InputError as error:
            bench.notices.say(error, {"Save workspace…": save_workspace})
            return
        QApplication.clipboard().setText(text)
        bench.notices.announced.emit("Copied a script that repeats this run")

    def _save(self, title: str, ending: str, write: Callable[[str], None], note: str = "") -> None:
        if path := self._page.ask_path(title, ending):
            self._bench.writer.write(path, partial(write, path), note=note)

    def _result_step(self) -> int:
        """The step in sight. At either end there is nothing to take away, so go to the chosen step."""
        if self._run.is_decided and (self._scene.step == 0 or not len(self._scene.kept)):
            self._bench.compress.viewing.playback.go_to(self._run.step)
            return self._run.step
        return self._scene.step
