"""Compare mode: EnergyCompress beside its rivals, as maps, as a curve and as the paper's tables."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from casesculpt.experiments.design import TABLES, Cell
from casesculpt_app import engine
from casesculpt_app.modes.compare.settings_panel import CompareControls
from casesculpt_app.modes.compare.views import CurveView, MapsView, TablesView
from casesculpt_app.modes.page import Page
from casesculpt_app.state.comparison import PAGES, Report
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.state.workers import Worker
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.controls import Choice, button
from casesculpt_app.widgets.layouts import STRETCH, card, column, having, row

_TABLE_KINDS = "CSV (*.csv);;Markdown (*.md);;LaTeX (*.tex);;Excel workbook (*.xlsx)"


class ComparePage(Page):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(bench, comparison := bench.compare, parent)
        self.comparison, self._opening = comparison, Worker(self)
        self.settings = CompareControls(comparison, bench.library)
        self.maps, self.curve, self.tables = MapsView(), CurveView(), TablesView()
        self._views = {"maps": self.maps, "curve": self.curve, "tables": self.tables}
        self._stack = QStackedWidget()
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
        views = card(column(top, self._stack, gap=6, grow=self._stack))
        self.setLayout(column(self.with_settings(column(self.settings, STRETCH), views)))

        self.tabs.currentChanged.connect(lambda index: comparison.set(view=list(PAGES)[index]))
        self.maps.maps.opened.connect(bench.show_run)
        for source in (self.curve.plot, self.curve.table, self.tables.table, self.tables.matrix):
            source.opened.connect(self._open)
        comparison.changed.connect(self._show)
        self._show()

    @property
    def busy(self) -> bool:
        return super().busy or self._opening.busy or self.bench.writer.busy

    def figures(self) -> dict[str, QWidget]:
        view = self.comparison.choices.view
        return {PAGES[view]: self._views[view]}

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

    def _run_or_stop(self) -> None:
        task = self.comparison.task
        if task.worker.busy:
            task.stop()
        else:
            task.start()

    def _open(self, cell: Cell) -> None:
        if isinstance(report := self.comparison.task.result, Report):
            self._opening.start(
                partial(report.results.run, cell), self.bench.show_run, self.bench.notices.say
            )

    def _export(self) -> None:
        choices, (results, sheets) = self.comparison.choices, self.comparison.task.result
        name = choices.table if choices.view == "tables" else "table3"
        if not (path := paths.path_to_save(self, "Save the table", f"compare-{name}.csv", _TABLE_KINDS)):
            return

        def write() -> None:
            engine.require_not_an_input(path, results.data)
            engine.write_sheets([sheets[name]], path)

        if self.bench.writer.is_free(path):
            self.bench.writer.write(path, write)
