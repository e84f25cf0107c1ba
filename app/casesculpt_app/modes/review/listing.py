"""The list under the map: the rows to review, or the decisions."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QTabBar

from casesculpt.words import chance
from casesculpt_app import engine
from casesculpt_app.state.reviewing import Reviewing
from casesculpt_app.widgets.controls import Line, Tool
from casesculpt_app.widgets.layouts import column, dress, having, hint_only, row
from casesculpt_app.widgets.painted import cut_for
from casesculpt_app.widgets.tables import RowTable, TableColumn, outcome_column

_SUSPICION = "The chance that it is wrong, as judged by other rows. It follows your decisions."


class Listing(QFrame):
    def __init__(self, mode: Reviewing) -> None:
        super().__init__()
        self._mode, self._last_list = mode, "any"
        self.tabs = having(
            QTabBar(), accessibleName="List", expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.tabs.setUsesScrollButtons(False)
        for title in ("To review", "Decisions"):
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(
            lambda index: mode.show_list("decided" if index else self._last_list)
        )
        self.tally, self.table = Line("muted"), RowTable("Rows to review", fills=True)
        self.table.chosen.connect(mode.select)
        hint = "The scores have followed your decisions. Put the list in their order."
        self.sort = hint_only(Tool("sort", "Sort again", mode.sort_again, hint).with_text())
        self.heading = row(self.tabs, self.tally, self.sort, grow=self.tally)
        dress(self, column(self.heading, self.table, gap=2, grow=self.table), (8, 3, 6, 4))
        mode.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        mode, now = self._mode, self._mode.now
        is_decided = mode.list_name == "decided"
        self._last_list = self._last_list if is_decided else mode.list_name
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(is_decided)
        self.sort.setVisible(mode.is_out_of_order)
        if now is None or mode.inquiry is None:
            self.tally.setText("")
            self.table.show_table([], np.empty(0, int))
            return
        left = "" if is_decided else f"{mode.left_in(mode.list_name):,} left"
        self.tally.setText(" · ".join(filter(None, [left, now.tally()])))
        self.table.show_table(_columns(now, mode.inquiry.naming, is_decided), now.listed)
        if (rows := frozenset(mode.in_hand)) != self.table.selected and now.dossier:
            for place in np.flatnonzero(
                now.listed == now.dossier.row
            ).tolist():  # So that what is next shows.
                self.table.scrollTo(self.table.model().index(min(place + 2, len(now.listed) - 1), 0))
        self.table.show_selection(rows)
        self.table.setTextElideMode(cut_for(mode.inquiry.naming.case(0)))


def _columns(now: "engine.Sitting", naming: "engine.Naming", is_decided: bool) -> list[TableColumn]:
    """None can be sorted by, since the keys go down the list in its own order."""
    data, findings, case = now.data, now.findings, now.dossier
    other = np.where(now.is_scored & findings.has_suggestion, findings.suggested, none := data.target.unknown)
    suspicion = np.where(now.is_scored, findings.suspicion, np.nan)
    if case and not (case.is_decided or case.is_stale):  # As its card says.
        other[case.row] = case.suggested if case.is_suggested else none
        suspicion[case.row] = case.findings.suspicion[case.row]
    other = np.where(data.is_changed, data.outcomes, other)

    def standing(row: int) -> str:
        if not now.is_open[row]:
            return f"✓ {engine.action_on(data, row)}"
        return findings.titles.get(findings.kind_of[row], "")

    odds = TableColumn("Suspicion", lambda row: chance(suspicion[row]), numeric=True, hint=_SUSPICION)
    return [
        TableColumn("Case", naming.case),
        outcome_column(
            "Was" if is_decided else "Value" if data.is_numeric else "Label",
            data.target,
            data.as_read.outcomes,
            sorts=False,
        ),
        outcome_column("Is now" if is_decided else "Suggested", data.target, other, sorts=False),
        *([] if is_decided else [odds]),
        TableColumn("Decision" if is_decided else "Finding", standing),
    ]
