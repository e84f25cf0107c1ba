"""Compare mode: EnergyCompress beside its rivals, as maps, as a curve and as the paper's tables."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from casesculpt.errors import InputError, TooLarge
from casesculpt.experiments.design import TABLES, Cell, Design
from casesculpt_app.modes.compare.settings_panel import CompareControls
from casesculpt_app.modes.compare.views import CurveView, MapsView, TablesView
from casesculpt_app.modes.page import Page
from casesculpt_app.state.comparison import PAGES, QUICK_PREDICTORS, Choices, Comparison, Report, Task
from casesculpt_app.state.compression import vet_for_compression
from casesculpt_app.state.library import Library
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.controls import STRETCH, Choice, button, card, column, having, row
from casesculpt_app.widgets.notices import Activity, Banner

if TYPE_CHECKING:
    from casesculpt.experiments.gallery import Gallery

_TABLE_KINDS = "CSV (*.csv);;Markdown (*.md);;LaTeX (*.tex);;Excel workbook (*.xlsx)"


class ComparePage(Page):
    def __init__(self, library: Library, banner: Banner, activity: Activity, parent: QWidget) -> None:
        super().__init__(library, banner, activity, parent)
        self.comparison = comparison = Comparison(self, library)
        self.settings, self._errands = CompareControls(comparison, library), Worker(self)
        self.maps, self.curve, self.tables = MapsView(), CurveView(), TablesView()
        self._views = {"maps": self.maps, "curve": self.curve, "tables": self.tables}
        self._stack, self._active, self._refusal = QStackedWidget(), False, ""
        self.tabs = having(
            QTabBar(), accessibleName="View", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        for name, title in PAGES.items():
            self.tabs.addTab(title)
            self._stack.addWidget(self._views[name])
        self.table = Choice("Table", TABLES, lambda name: comparison.set(table=name))
        self.table.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.table.setMinimumContentsLength(13)
        self.export_button = button("Save table…", self._export, "As CSV, Markdown or LaTeX")
        self.run_button = button("Run", self._run_or_stop, role="primary")
        top = row(self.tabs, self.table, STRETCH, self.export_button, self.run_button)
        top.addStrut(self.export_button.sizeHint().height() + 4)  # The views stay put as buttons come and go.
        self.arrange(column(self.settings, STRETCH), card(column(top, self._stack, gap=6, grow=self._stack)))

        self.tabs.currentChanged.connect(lambda index: comparison.set(view=list(PAGES)[index]))
        self.maps.maps.opened.connect(self.run_requested)
        for source in (self.curve.plot, self.curve.table, self.tables.table, self.tables.matrix):
            source.opened.connect(self._open)
        comparison.changed.connect(self._show)
        for task in comparison.tasks.values():
            task.changed.connect(self._show)
            activity.watch(task.worker, partial(_progress_text, task), task.stop)
        self._show()

    def show_figure_one(self) -> None:
        """The paper's Figure 1, on its own copy of Iris."""
        self.comparison.set(view="maps", across="figure1")

    def show_matrix(self) -> None:
        """Figure 2's matrix on the current data, for the three quick predictors."""
        self.comparison.set(
            view="tables", table="matrix", data="current", grid=Design("paper", QUICK_PREDICTORS)
        )
        if not (self.comparison.task.finished or self.comparison.task.worker.busy):
            self.comparison.task.start()

    @property
    def map_figures(self) -> dict[tuple[str, str], tuple[int, float]]:
        """Cases kept and accuracy in each finished map, by predictor and selector ("" for all cases)."""
        return {
            (panel.predictor, panel.selector): (int(chosen.kept.sum()), chosen.right / chosen.judged)
            for panel in self.maps.maps.panels
            if (chosen := panel.selection)
        }

    @property
    def matrix_figures(self) -> dict[tuple[str, str], float]:
        """The matrix's accuracies, by the predictor that selects and the one that predicts."""
        names, values = self.comparison.choices.grid.predictors, self.tables.matrix.values.tolist()
        return {
            (chooser, user): value
            for chooser, line in zip(names, values, strict=False)
            for user, value in zip(names, line, strict=False)
        }

    def set_active(self, active: bool) -> None:
        self._active, self._refusal = active, ""
        if active:
            self.library.vet = vet_for_compression
        self.comparison.set_active(active)

    def is_settled(self) -> bool:
        return not (self.library.worker.busy or self.comparison.task.worker.busy or self._errands.busy)

    def figures(self) -> dict[str, QWidget]:
        view = self.comparison.choices.view
        return {PAGES[view]: self._views[view]}

    def remembered(self) -> dict[str, Any]:
        return self.comparison.choices.saved()

    def recall(self, saved: dict[str, Any]) -> None:
        self.comparison.adopt(Choices.from_saved(saved))

    def _show(self) -> None:
        choices, task = self.comparison.choices, self.comparison.task
        view, is_tables = self._views[choices.view], choices.view == "tables"
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(list(PAGES).index(choices.view))
        self.tabs.blockSignals(False)
        self._stack.setCurrentWidget(view)
        view.follow(task, choices)
        self.table.show_value(choices.table)
        self.table.setVisible(is_tables)

        self.export_button.setVisible(choices.view != "maps")
        self.export_button.setEnabled(isinstance(task.result, Report) and bool(task.result.results.trials))
        idle = "Run again" if task.finished else "Carry on" if task.result else "Run"
        self.run_button.setText("Stop" if task.worker.busy else idle)
        files_may_change = is_tables and choices.data == "files"
        self.run_button.setVisible(files_may_change or not (task.finished or task.refusal))
        if self._active:
            self._show_refusal(task)

    def _show_refusal(self, task: Task) -> None:
        error = task.refusal or _too_large(task.result)
        if (message := str(error or "")) == self._refusal:
            return
        self._refusal, fixes = message, {}
        if isinstance(error, TooLarge):
            fixes[f"Use a sample of {error.limit:,}"] = partial(self.comparison.redesign, sample=error.limit)
        self.banner.say(message, fixes)

    def _run_or_stop(self) -> None:
        task = self.comparison.task
        task.stop() if task.worker.busy else task.start()

    def _open(self, cell: Cell) -> None:
        if isinstance(report := self.comparison.task.result, Report):
            self._errands.start(partial(report.results.run, cell), self.run_requested.emit, self._complain)

    def _export(self) -> None:
        choices, (results, sheets) = self.comparison.choices, self.comparison.task.result
        name = choices.table if choices.view == "tables" else "table3"
        if not (path := paths.path_to_save(self, "Save the table", f"compare-{name}.csv", _TABLE_KINDS)):
            return

        def write() -> None:
            from casesculpt.experiments.gathering import require_not_an_input
            from casesculpt.experiments.sheets import write_sheets

            require_not_an_input(path, [*results.data, *filter(None, [self.library.sources])])
            write_sheets([sheets[name]], path)

        self._errands.start(
            write, lambda _: self.activity.announce(f"Saved {Path(path).name}"), self._complain
        )

    def _complain(self, error: InputError) -> None:
        self.banner.say(str(error))


def _too_large(result: "Report | Gallery | None") -> TooLarge | None:
    """The tightest size limit that part of the work has met."""
    if isinstance(result, Report):
        errors = [TooLarge(each.cause, each.limit) for each in result.results.failures if each.limit]
    else:
        errors = [panel.run for panel in result.panels if isinstance(panel.run, TooLarge)] if result else []
    return min(errors, key=lambda error: error.limit, default=None)


def _progress_text(task: Task) -> str:
    stage = task.worker.progress[0] or "Getting ready"
    if not isinstance(task.result, Report):
        return f"{stage}…"
    return f"{stage}… {len(task.result.results.outcomes):,} of {task.result.results.planned:,} runs"
