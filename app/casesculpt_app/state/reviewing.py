"""Review mode: the findings, the list that a person works through, and the row in hand."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from casesculpt.errors import InputError
from casesculpt.review.kinds import KINDS
from casesculpt.scenes.selection import Spotlight
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.state.ledger import OPEN
from casesculpt_app.state.library import Library
from casesculpt_app.state.mode import Mode
from casesculpt_app.state.notices import Notices
from casesculpt_app.state.viewing import Viewing
from casesculpt_app.state.workers import Worker

if TYPE_CHECKING:
    from casesculpt.data.dataset import Decisions

LISTS = {"any": "All findings", **KINDS, "every": "Every row", "decided": "Decisions"}
_RESCORE_AFTER_MS = 900


class ReviewViewing(Viewing):
    scene: "engine.ReviewScene | None"
    now: "engine.Sitting"
    is_in_use = False

    @property
    def is_untouched(self) -> bool:
        return super().is_untouched and not self.is_in_use

    def begin(self, inquiry: "engine.Inquiry") -> None:
        self._subject = self._inquiry = inquiry
        self._projections, self.is_in_use = {}, False
        self._project()

    def _scenes_in(self, projection: "engine.Projection") -> "engine.ReviewScenes":
        return engine.ReviewScenes(self._inquiry, projection)

    def _request(self, canvas: "engine.Canvas", hurry: bool) -> Callable[[], "engine.ReviewScene"]:
        return partial(self._scenes.at, self.now, canvas, self.spotlight)


class Reviewing(Mode):
    """`now` is None until there are findings. New scores never reorder its list; `sort_again` does."""

    changed = Signal()
    viewing: ReviewViewing

    def __init__(self, parent: QObject, library: Library, notices: Notices) -> None:
        super().__init__(parent, library, notices)
        self.viewing, self.worker, self._rescoring = ReviewViewing(self), Worker(self), Worker(self)
        self.now: engine.Sitting | None = None
        self.inquiry: engine.Inquiry | None = None
        self.list_name, self.only_class = "any", -1
        self._of: engine.Dataset | None = None
        self._resume: int | None = None
        self._rescore_soon = QTimer(self, singleShot=True)
        self._rescore_soon.timeout.connect(self._rescore)
        library.changed.connect(self._catch_up)
        self.viewing.refused.connect(self._explain)
        notices.watch(self.worker, "Judging each row by the others", self._give_up)
        self._watch(self.viewing)

    @property
    def busy(self) -> bool:
        return self.worker.busy or self.viewing.busy or self._rescoring.busy or self._rescore_soon.isActive()

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._catch_up()

    # The list.

    def show_list(self, name: str | None = None, only_class: int | None = None) -> None:
        self.list_name = name or self.list_name
        self.only_class = self.only_class if only_class is None else only_class
        self.sort_again()

    def sort_again(self) -> None:
        if self.now:
            listed = self.wanted(self.now)
            self._show(replace(self.now, listed=listed), listed[:1].tolist())

    def wanted(self, now: "engine.Sitting", name: str | None = None) -> "engine.Ints":
        """The rows that a list would have if it were made now."""
        name, findings, read = name or self.list_name, now.findings, now.data.as_read.target
        if name == "decided":
            rows = np.array([*engine.decisions_in(now.data)][::-1], int)
        else:
            rows = findings.lists[name][now.is_open[findings.lists[name]]]
        return rows if self.only_class < 0 else rows[read.groups(read.y[rows]) == self.only_class]

    def left_in(self, name: str) -> int:
        assert self.now is not None
        is_in_sight = name == self.list_name != "decided"
        return (
            int(self.now.is_open[self.now.listed].sum()) if is_in_sight else len(self.wanted(self.now, name))
        )

    @property
    def is_out_of_order(self) -> bool:
        if (now := self.now) is None or self.list_name == "decided":
            return False
        return not np.array_equal(now.listed[now.is_open[now.listed]], self.wanted(now))

    # The rows in hand.

    @property
    def in_hand(self) -> list[int]:
        if self.now is None:
            return []
        return [self.now.dossier.row] if self.now.dossier else self.now.selected.tolist()

    def select(self, rows: Collection[int]) -> None:
        if (now := self.now) and len(rows):
            self.viewing.is_in_use, known = True, now.data.as_read.target.known
            self._show(now, [row for row in sorted(rows) if row < len(known) and known[row]])

    def clear_selection(self) -> bool:
        if is_a_group := len(self.in_hand) > 1:
            self.select(self.in_hand[:1])
        return is_a_group

    def skip(self) -> None:
        if self.now:
            self.select(self._after(self.now, self.in_hand))

    def _after(self, now: "engine.Sitting", rows: list[int]) -> list[int]:
        """The next row that is still open, going round to any that were skipped."""
        places = np.flatnonzero(np.isin(now.listed, rows))
        later = np.roll(now.listed, -int(places[-1]) - 1 if len(places) else 0)
        return (later if self.list_name == "decided" else later[now.is_open[later]])[:1].tolist()

    # Deciding.

    @property
    def fixes(self) -> "Decisions":
        """What Fix would do: for one row, what its dossier says; in a group, only where there is ground."""
        if (now := self.now) is None:
            return {}
        if case := now.dossier:
            return {case.row: case.fix} if case.fix else {}
        return {row: now.data.target.word(now.findings.suggested[row]) for row in now.fixable.tolist()}

    def fix(self, label: str | None = None) -> None:
        self._decide(self.fixes if label is None else dict.fromkeys(self.in_hand, label))

    def keep(self) -> None:
        if self.now:
            read = self.now.data.as_read.target
            self._decide({row: read.word(read.y[row]) for row in self.in_hand})

    def drop(self) -> None:
        self._decide(dict.fromkeys(self.in_hand))

    def reopen(self) -> None:
        """Take back the decisions on the rows in hand, however long ago they were made."""
        if now := self.now:
            self._decide({row: OPEN for row in self.in_hand if not now.is_open[row]}, moves_on=False)

    @property
    def history(self) -> "Reviewing":
        return self

    @property
    def past(self) -> bool:
        return bool(self.now and self.library.ledger.past)

    @property
    def future(self) -> bool:
        return bool(self.now and self.library.ledger.future)

    def undo(self) -> None:
        self._follow_decisions(self.library.ledger.undo())

    def redo(self) -> None:
        self._follow_decisions(self.library.ledger.redo())

    def _decide(self, decisions: "Decisions", moves_on: bool = True) -> None:
        if decisions:
            rows = self.in_hand
            self.library.decide(decisions)
            self._follow_decisions(rows, moves_on and self.list_name != "decided")

    def _follow_decisions(self, rows: list[int], moves_on: bool = False) -> None:
        assert self.now is not None and self.library.corrected is not None
        now, self.viewing.is_in_use = replace(self.now, data=self.library.corrected.main), True
        self._rescoring.cancel()
        self._rescore_soon.start(_RESCORE_AFTER_MS if moves_on else 0)
        now = self._extended(now) if not moves_on else now
        self._show(now, self._after(now, rows) if moves_on else rows)

    def _extended(self, now: "engine.Sitting") -> "engine.Sitting":
        wanted = self.wanted(now)
        return replace(now, listed=np.r_[now.listed, wanted[~np.isin(wanted, now.listed, kind="table")]])

    def _show(self, now: "engine.Sitting", rows: list[int]) -> None:
        assert self.inquiry is not None
        case = engine.Dossier.of(rows[0], now.data, now.findings, self.inquiry) if len(rows) == 1 else None
        self._publish(replace(now, dossier=case, selected=np.array([] if case else rows, int)))

    def _publish(self, now: "engine.Sitting") -> None:
        self.now = self.viewing.now = now
        self.changed.emit()
        self.viewing.refresh()

    # Scoring.

    def _catch_up(self) -> None:
        data = corrected.main if (corrected := self.library.corrected) else None
        if (data and data.as_read) is not self._of:
            if data is None or not data.has_rows_of(self._of):
                self.list_name, self.only_class, self._resume = "any", -1, None
            self._of, self.viewing.view, self.viewing.spotlight = data and data.as_read, None, Spotlight()
            self._stop()
        if data is None or not self.active:
            return
        if self.now is None and not self.worker.busy:
            self._withdraw_refusal()
            self.worker.start(partial(_inquire, data), self._begin, self._explain)
        elif self.now and self.now.data is not data:
            self._follow_decisions(self.in_hand)

    def _stop(self) -> None:
        for worker in (self.worker, self._rescoring):
            worker.cancel()
        self._rescore_soon.stop()
        self.now = self.inquiry = None
        self.viewing.clear()
        self.changed.emit()

    def _begin(self, found: "tuple[engine.Findings, engine.Inquiry]") -> None:
        (findings, self.inquiry), nobody = found, np.empty(0, int)
        self.only_class = self.only_class if self.only_class < len(findings.data.target.group_names) else -1
        now = self._extended(engine.Sitting(findings.data, findings, nobody, None, nobody))
        resumed = findings.data.as_read.ids[findings.data.as_read.ids == self._resume]
        self._show(now, resumed.tolist() or now.listed[:1].tolist())
        self.viewing.begin(self.inquiry)
        self._catch_up()

    def _rescore(self) -> None:
        def done(findings: "engine.Findings") -> None:
            if self.now:
                now = self._extended(replace(self.now, findings=findings))
                if now.dossier and now.dossier.is_stale:
                    self._show(now, self.in_hand)
                elif self.in_hand:
                    self._publish(now)
                else:
                    self._show(now, self._after(now, []))

        if self.now:  # Where too much is dropped to score the rest, the last scores stand.
            self._rescoring.start(partial(_findings, self.now.data), done, lambda _: None)

    def _give_up(self) -> None:
        self.worker.cancel()
        self._refuse("Stopped before any row was judged.", {"Start again": self._catch_up}, "Stopped.")

    def _explain(self, error: InputError) -> None:
        has_decisions = self.now is None and self.library.ledger.decisions
        self._refuse(error, {"Take back every decision": self._reopen_all} if has_decisions else {})

    def _reopen_all(self) -> None:
        self.library.decide(dict.fromkeys(self.library.ledger.decisions, OPEN))
        self._catch_up()

    def remembered(self) -> dict[str, Any]:
        view, row = self.viewing.view, next(iter(self.in_hand), self._resume)
        return {"list": self.list_name, "class": self.only_class, "row": row, "view": view and asdict(view)}

    def recall(self, saved: dict[str, Any]) -> None:
        self._catch_up()
        self.list_name = saved["list"] if saved["list"] in LISTS else "any"
        self.only_class, self._resume = (
            int(saved["class"]),
            None if saved["row"] is None else int(saved["row"]),
        )
        self.viewing.view = saved["view"] and View.from_json(saved["view"])


def _findings(data: "engine.Dataset") -> "engine.Findings":
    findings = engine.Findings.of(data)
    _ = findings.lists, findings.suggested  # Here, off the GUI thread.
    return findings


def _inquire(data: "engine.Dataset") -> "tuple[engine.Findings, engine.Inquiry]":
    return (findings := _findings(data)), engine.Inquiry.of(findings)
