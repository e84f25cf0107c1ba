"""The row in hand: its label and the suggested one, why, and the keys that decide it."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from casesculpt.scenes.shapes import LegendEntry
from casesculpt.words import brief, count
from casesculpt_app import engine
from casesculpt_app.state.reviewing import Reviewing
from casesculpt_app.widgets.controls import Line, button, label, literal
from casesculpt_app.widgets.layouts import STRETCH, column, dress, hint_only, panel, row, scrolling
from casesculpt_app.widgets.legend import Legend
from casesculpt_app.widgets.outcomes import OutcomeMenu
from casesculpt_app.widgets.side_by_side import SideBySideTable


class CaseCard(QFrame):
    def __init__(self, mode: Reviewing) -> None:
        super().__init__()
        self._mode = mode
        self.place, self.title = Line("field"), Line("headline")
        self.given, self.suggested = Legend("Its label", 1), Legend("The suggested label", 1)
        self.verdict, self.reasons = label(role="title", wrap=True), label(wrap=True)
        self.beside = SideBySideTable("The case beside its neighbours", few=14)
        self.beside.chosen.connect(lambda chosen: mode.select([chosen]))
        self.buttons = {
            "fix": button("", mode.fix, "Change it as suggested", "primary"),
            "keep": button("", mode.keep, "It is right. Compress will not doubt it."),
            "drop": button("", mode.drop, "Leave the row out of the corrected table, and of every run"),
            "skip": button("Skip  (S)", mode.skip, "Decide later"),
            "other": button("Other class  ", hint="Change it to one that you choose"),
            "reopen": button("Take back  (U)", mode.reopen, "Undo this decision, and leave the others"),
        }
        self.classes_menu = OutcomeMenu(self, self._in_hand, mode.fix)
        self.buttons["other"].setMenu(self.classes_menu)
        fix, keep, drop, skip, other, reopen = self.buttons.values()
        for each in (fix, keep, drop, skip):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._keys = hint_only(
            panel(column(row(fix, other, reopen, gap=6, grow=fix), row(keep, drop, skip, gap=6), gap=6))
        )
        self._captions = label("Labelled", "field"), label("", "field")
        sides = [
            column(*pair, gap=0) for pair in zip(self._captions, (self.given, self.suggested), strict=True)
        ]
        self._labels = panel(row(*sides))
        for at in range(2):
            self._labels.layout().setStretch(at, 1)  # type: ignore[union-attr]
        self.reasons.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.story = scrolling(column(self.beside.exhibits, self.reasons, self.verdict, self.beside, STRETCH))
        head = column(self.place, self.title, gap=0)
        dress(self, column(head, self._labels, self.story, self._keys, grow=self.story), (12, 8, 12, 10))
        mode.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        now, rows = self._mode.now, self._mode.in_hand
        case = now.dossier if now else None
        self._labels.setVisible(case is not None)
        self._keys.setVisible(bool(rows))
        if self.beside.table is not (table := case.beside if case else None):
            self.beside.show_table(table)
            self.story.verticalScrollBar().setValue(0)
        if now is None:
            self._say("", "", "", "")
        elif case:
            self._show_case(now, case)
        elif rows:
            self._show_group(now)
        else:
            self._show_the_end(now)
        if now and rows:
            self._label_the_keys(now, rows)

    def _say(self, place: str, title: str, verdict: str, reasons: str) -> None:
        self.place.setText(place)
        self.title.setText(title)
        self.verdict.setText(verdict)
        self.reasons.setText(reasons)

    def _show_case(self, now: "engine.Sitting", case: "engine.Dossier") -> None:
        places = (now.listed == case.row).nonzero()[0]
        place = f"{places[0] + 1:,} of {len(now.listed):,} in the list" if len(places) else "Not in the list"
        place += "" if case.title.startswith("Row ") else f" · row {case.row + 1:,}"
        self._say(place, case.title, case.verdict, case.reasons)
        is_fixed, naming = case.is_fixed, case.naming
        self._captions[0].setText("In the table" if naming.is_numeric else "Labelled")
        self._captions[1].setText("Fixed to" if is_fixed else "Suggested" if case.is_suggested else "")
        given, other = (
            [LegendEntry("kept", int(naming.looks(y)), naming.kind(y))] for y in (case.given, case.suggested)
        )
        self.given.show_entries(given)
        self.suggested.show_entries(other if is_fixed or case.is_suggested else [])

    def _show_group(self, now: "engine.Sitting") -> None:
        lines = now.suggestions()
        said = (
            "\n".join(["Fix would change:", *lines]) if lines else "None of them has a suggestion to apply."
        )
        self._say("One key decides them all", f"{len(now.selected):,} rows selected", "", said)

    def _show_the_end(self, now: "engine.Sitting") -> None:
        if self._mode.list_name == "decided":
            self._say("", "No decisions here", "", "Each row that you fix, keep or drop is listed here.")
        elif tally := now.tally():
            after = "Save the corrected table. Compress and Stream use your decisions already."
            self._say("", "Nothing is left in this list", f"So far: {tally}.", after)
        else:
            self._say("", "Nothing to review here", "", "To look further, list every row, or click any case.")

    def _label_the_keys(self, now: "engine.Sitting", rows: list[int]) -> None:
        case, fixes, buttons = now.dossier, self._mode.fixes, self.buttons
        fix = (
            f"Fix to {brief((case if now.data.is_numeric else case.naming).kind(case.suggested), 26)}"
            if case
            else f"Fix {count(len(fixes), 'row')}"
        )
        buttons["fix"].setText(literal(f"{fix if fixes else 'Fix'}  (F)"))
        buttons["fix"].setEnabled(bool(fixes))
        is_advised = now.findings.can_tell and (case is None or case.is_suggested)
        if (role := "primary" if is_advised else "") != buttons["fix"].property("role"):
            buttons["fix"].setProperty("role", role)
            self.style().polish(buttons["fix"])
        buttons["keep"].setText("Keep  (K)" if case else "Keep all  (K)")
        buttons["drop"].setText("Drop  (D)" if case else "Drop all  (D)")
        buttons["other"].setVisible(len(now.data.classes) != 2 or case is None)
        buttons["other"].setText(f"Other {now.data.target.noun}  ")
        buttons["reopen"].setVisible(not now.is_open[rows].all())

    def _in_hand(self) -> "tuple[engine.Dataset, Any] | None":
        now, rows = self._mode.now, self._mode.in_hand
        return (now.data, now.data.outcomes[rows[0]]) if now and rows else None
