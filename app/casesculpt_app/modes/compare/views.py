"""Compare's three views, each with its headline and its key."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QStackedWidget

from casesculpt.experiments.design import PROTOCOLS, predictor_label
from casesculpt.scenes.shapes import LOW_AGREEMENT, LegendEntry, scale_key
from casesculpt_app import engine
from casesculpt_app.modes.compare.curve import CurvePlot, mark_of
from casesculpt_app.modes.compare.sheet_views import Matrix, SheetTable
from casesculpt_app.modes.compare.small_maps import SmallMaps
from casesculpt_app.state.comparison import Choices, Report, Task
from casesculpt_app.widgets.controls import Line, label, tip
from casesculpt_app.widgets.layouts import column, panel, row
from casesculpt_app.widgets.legend import Legend
from casesculpt_app.widgets.marks import mark_icon
from casesculpt_app.widgets.notices import without_options
from casesculpt_app.widgets.theme import appearance, px

_MOST_NOTES = 3
_FROM_COMPRESS = "The distance, the scaling and any weights are those set in Compress."


class _View(QFrame):
    """A headline over its content, or over a few words while there is nothing to show."""

    def __init__(self, content: QLayout) -> None:
        super().__init__()
        self.headline, self.subline = label(" ", "headline"), Line("subline")
        self.message, self.content = label(role="subline", wrap=True), panel(content)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setContentsMargins(120, 0, 120, 60)
        self.notes, self._stack = label(role="warning", wrap=True), QStackedWidget()
        self._stack.addWidget(self.content)
        self._stack.addWidget(self.message)
        top = row(self.headline, self.subline, gap=12, grow=self.subline)
        self.protocol = Line("muted")
        self.setLayout(column(top, self.protocol, self._stack, self.notes, gap=4, grow=self._stack))

    def follow(self, task: Task, choices: Choices) -> None:
        results = task.result.results if isinstance(task.result, Report) else None
        notes = results.notes if results else task.result.run.dataset.cautions if task.result else []
        is_ready = bool(results.trials if results else task.result)
        more = [f"…and {len(rest)} more; point here to see them."] if (rest := notes[_MOST_NOTES:]) else []
        self.notes.setText("\n".join(map(without_options, notes[:_MOST_NOTES] + more)))
        self.notes.setToolTip(tip(without_options("\n".join(notes))))
        self.notes.setVisible(bool(notes))
        self._stack.setCurrentWidget(self.content if is_ready else self.message)
        if is_ready:
            if results:
                self.protocol.setText(
                    results.description, f"{PROTOCOLS[results.design.protocol].summary} {_FROM_COMPRESS}"
                )
            self.show_result(task, choices)
            return
        self.headline.setText(" ")
        self.subline.setText("")
        self.protocol.setText("")
        self.forget()
        idle = (
            "Nothing to show with these settings." if task.refusal or task.finished else _invitation(choices)
        )
        self.message.setText("Working…" if task.worker.busy else idle)

    def show_result(self, task: Task, choices: Choices) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        raise NotImplementedError


def _invitation(choices: Choices) -> str:
    protocol = PROTOCOLS[choices.design.protocol].summary
    return f"This may take a while. Press Run, and results fill in as they come.\n\n{protocol}"


class MapsView(_View):
    def __init__(self) -> None:
        maps, classes, foot = SmallMaps(), Legend("Classes", 2), Line("muted")
        super().__init__(column(classes, maps, foot, gap=5, grow=maps))
        self.maps, self.classes, self.foot = maps, classes, foot

    def show_result(self, task: Task, choices: Choices) -> None:
        gallery: engine.Gallery = task.result
        run = gallery.run
        self.maps.show_gallery(gallery, task.worker.busy)
        judged = f"{len(run.test):,} test rows" if len(run.test) else "the starting cases, not on test rows"
        if choices.across == "figure1":
            self.headline.setText("The paper's Figure 1")
            self.protocol.setText("All of Iris · k = 3 · paper recipe · Euclidean distance, unscaled")
        else:
            by_predictor = self.maps.is_by_predictor
            name = predictor_label(run.settings.predictor)
            self.headline.setText(
                "What each predictor keeps" if by_predictor else f"What each selector keeps, for {name}"
            )
            how = [
                engine.brief(run.dataset.name),
                f"one split, {len(run.train):,} training rows",
                f"{run.settings.recipe} recipe",
            ]
            self.protocol.setText(" · ".join([*how, run.settings.space.text(run.space)]), _FROM_COMPRESS)
        self.subline.setText(f"{'error' if run.problem.is_numeric else 'accuracy'} on {judged}")
        classes = scale_key(run.target) or [
            LegendEntry("kept", code, str(name), hint=str(name))
            for code, name in enumerate(run.target.labels)
        ]
        self.classes.show_entries([*classes, LegendEntry("ghost", -1, "deleted")])
        thinned = f" One case in {self.maps.stride} is drawn." if self.maps.stride > 1 else ""
        self.foot.setText(_agreement(gallery) + thinned)

    def forget(self) -> None:
        self.maps.show_gallery(None, False)


def _agreement(gallery: "engine.Gallery") -> str:
    axes = "Across: {}; up: {}".format(*(axis.name for axis in gallery.projection.axes))
    shares = [panel.selection.agreement for panel in gallery.panels if panel.selection]
    if gallery.projection.is_exact or not shares:
        return f"{axes}. The maps are exact." if shares else f"{axes}."
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
    advice = min(shares) < LOW_AGREEMENT and gallery.projection.view.kind != "tsne"
    rows = "test rows" if len(gallery.run.test) else "cases"
    said = f"agree with their models on {span} of {rows}"
    if gallery.run.problem.is_numeric:
        said = f"show {span} of how their models' predictions vary"
    return f"{axes}. The maps {said}{': try the t-SNE view' if advice else ''}."


def _extent(task: Task) -> str:
    results = task.result.results
    state = "so far" if task.worker.busy else "stopped"
    return "" if task.finished else f"{state}: {len(results.outcomes):,} of {results.planned:,} runs"


class CurveView(_View):
    def __init__(self) -> None:
        plot, key, table = CurvePlot(), Legend("Key", 2), SheetTable("Each selector's mean")
        top = row(plot, table, gap=14, grow=plot)
        super().__init__(column(top, key, gap=4, grow=top))
        self.plot, self.table = plot, table
        hint = "The test rows' result at every step. The stop rule never sees it."
        key.show_entries(
            [
                LegendEntry("help", -1, "EnergyCompress:", "every step, mean ± 1 SD", hint),
                LegendEntry("harm", -1, "deleting at random"),
                LegendEntry("dotted", -1, "all cases"),
                LegendEntry("rival", ord("A"), "a selector's mean"),
                LegendEntry("trial", ord("A"), "one split:", "click to open its run"),
            ]
        )
        appearance().changed.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        self.table.setFixedWidth(max(self.table.needed_width, px(250)))

    def show_result(self, task: Task, choices: Choices) -> None:
        results, sheets = task.result
        sheet, selectors = sheets["table3"], results.design.selectors
        columns = {column.key: column for column in sheet.columns}
        shown = [
            columns["selector"], columns["kept"], replace(columns["after"], title="Right"),
            replace(columns["after"], key="after_sd", title="SD", kind="deviation", hint="Over the splits."),
        ]  # fmt: skip
        if results.is_numeric:
            shown[2:] = columns["error_after"], replace(columns["after"], title="R²")
        marks = [*(mark_icon(*mark_of(name)) for name in selectors), mark_icon(ord(" "), "trial")]
        self.table.show_sheet(replace(sheet, columns=shown), marks.__getitem__)
        self._fit()
        if results is not self.plot.results:
            self.plot.show_results(results)
        measure = "error" if results.is_numeric else "accuracy"
        self.headline.setText(f"{predictor_label(results.design.predictors[0])}: {measure} against size")
        self.subline.setText(_extent(task))

    def forget(self) -> None:
        self.plot.show_results(None)


class TablesView(_View):
    def __init__(self) -> None:
        self.table, self.matrix, self.note = SheetTable("Results"), Matrix(), Line("muted")
        body = column(self.table, self.matrix)
        super().__init__(column(self.note, body, gap=4, grow=body))

    def show_result(self, task: Task, choices: Choices) -> None:
        sheets, is_matrix = task.result.sheets, choices.table == "matrix"
        sheet = sheets[choices.table]
        self.matrix.show_sheets(sheets["matrix"], sheets["matrix_tests"])
        self.table.show_sheet(sheet)
        self.table.setVisible(not is_matrix)
        self.matrix.setVisible(is_matrix)
        self.headline.setText(sheet.title)
        self.subline.setText(_extent(task))
        self.note.setText(
            f"{sheet.note} Click to open {'a' if choices.table == 'runs' else 'a typical'} run."
        )

    def forget(self) -> None:
        self.matrix.forget()
