"""All that the inspector says of the focus, with no Qt."""

from dataclasses import dataclass, field, replace

import numpy as np

from casesculpt.arrays import Floats, Ints
from casesculpt.compress.inspection import Verdict, Worth
from casesculpt.compress.runs import Run
from casesculpt.scenes import roles
from casesculpt.scenes.frames import Focus, Frame
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.pulls import pull_text
from casesculpt.scenes.shapes import UNIT, Bars
from casesculpt.scenes.working import Support, support_title, supports
from casesculpt.words import NEXT_TO_NOTHING, brief, count, figure, number, percent, signed

_INFLUENCE = (
    "The paper's influence on each reference case: its loss without this case, less its loss with it. "
    "Weighted, they add up to the competence."
)
_PUSH = "How much each case widens this class's lead over its nearest rival, as a share of a clear lead."
_HEARD = 0.001
_MOST_CLASSES, _MOST_KEPT_CLASSES = 5, 14


@dataclass(frozen=True, eq=False)
class Explanation:
    """Empty parts are not shown. A pair is a text and its longer form."""

    title: str = ""
    sentence: str = ""
    standing: tuple[str, str] = ("", "")
    supports_title: str = ""
    supports: list[Support] = field(default_factory=list)
    bars_title: tuple[str, str] = ("", "")
    bars: Bars | None = None
    ringed: frozenset[int] = frozenset()
    rest: str = ""


def bars_of(naming: Naming, frame: Frame, rows: Ints, values: Floats) -> Bars:
    def describe(row: int) -> str:
        return naming.told(row, frame.y[row])

    y = frame.looks
    if (exhibits := naming.exhibits).kind:
        name = exhibits.line if exhibits.kind == "text" else naming.case
        return Bars(rows, values, y, name, describe, exhibits=exhibits)
    own = [str(naming.sources.main.target_column)] if naming.is_numeric else []
    columns = [] if naming.has_names else naming.telling[: -len(own) or None] or naming.telling

    def cells(row: int) -> list[str]:
        return [naming.target.rough(frame.y[row]) for _ in own] + [naming.cell(row, each) for each in columns]

    return Bars(
        rows, values, y, naming.case, describe, signed, (*own, *(each.name for each in columns)), cells
    )


@dataclass(frozen=True, eq=False)
class Explainer:
    run: Run
    naming: Naming
    frame: Frame
    focus: Focus

    def explain(self) -> Explanation:
        focus = self.focus
        if focus.verdict:
            return self._verdict(focus.verdict)
        if focus.worth:
            return self._worth(focus.worth)
        if focus.rows:
            return self._group()
        return Explanation("Nothing goes next", "Click a case, or any spot on the map, to ask about it.")

    def tally(self) -> Explanation:
        """For when the steps come too fast to follow one case."""
        kept, cases = self.frame.evaluation.kept, self.frame.evaluation.cases
        largest = np.sort(
            np.argsort(-cases, kind="stable")[: min(np.count_nonzero(cases), _MOST_KEPT_CLASSES)]
        )
        left = [
            Support(*self.naming.group(code), kept[code] / cases[code], f"{kept[code]:,} of {cases[code]:,}")
            for code in largest.tolist()
        ]
        sentence = "Each step deletes the case that helps the predictions least. Pause to see why one goes."
        if self.frame.next_row is not None and self.frame.doubted[self.frame.next_row]:
            why = "values look wild" if self.naming.is_numeric else "labels may be wrong"
            sentence = f"First go the cases whose {why}. Pause to see one."
        return Explanation("Deleting the weakest cases", sentence, supports_title="Cases left", supports=left)

    def _title(self, row: int) -> str:
        run, frame, step = self.run, self.frame, self.focus.gone_at
        if run.case_of[row] < 0:
            fate = (
                "test row" if row in run.test else "reference only" if row in run.references else "not in use"
            )
        elif not frame.alive[row]:
            fate = f"went at step {step:,}"
        elif row == frame.next_row and not (run.is_decided and frame.step == run.step > 0):
            fate = "next to go"
        elif frame.pinned[row]:
            fate = "pinned"
        elif not step or (run.is_decided and frame.step <= run.step < step):
            fate = "stays"
        else:
            fate = f"goes at step {step:,}"
        return " · ".join(
            [self.naming.tag(row), self.naming.kind(frame.y[row]) or f"no {run.target.noun}", fate]
        )

    def _worth(self, worth: Worth) -> Explanation:
        frame, naming, role = self.frame, self.naming, self.focus.role
        assert role is not None
        if is_gone := not frame.alive[worth.row]:
            rank = "just before it went"
        elif role.name == "doubted":
            rank = f"{'value' if naming.is_numeric else 'label'} in doubt"
        else:
            is_weaker = frame.competence[frame.ranked] < frame.competence[worth.row]
            is_before = np.arange(len(frame.ranked)) < np.flatnonzero(frame.ranked == worth.row)[0]
            weaker = int(np.where(frame.doubted[frame.ranked], is_weaker, is_before).sum())
            rank = (
                f"above {weaker:,} of {len(frame.ranked):,}"
                if weaker
                else f"the lowest of {len(frame.ranked):,}"
            )
        sentences = [
            role.sentence(naming),
            role.about_a_twin(naming),
            roles.balance(worth, is_gone),
            role.consequence(naming, is_gone),
        ]
        unit, meaning = naming.unit
        said = Explanation(
            self._title(worth.row),
            " ".join(filter(None, sentences)),
            (
                f"Competence {signed(worth.total)}{'' if naming.is_numeric else f' {unit}s'} · {rank}",
                f"{meaning}\nRaw: {number(worth.competence)}",
            ),
        )
        return self._with_bars(said, worth)

    def _with_bars(self, said: Explanation, worth: Worth) -> Explanation:
        run, frame, naming = self.run, self.frame, self.naming
        places = worth.swayed
        flips = {
            int(run.references[at]): "Without it: {} → {}".format(
                *map(naming.kind, (worth.with_it[at], worth.without_it[at]))
            )
            for at in worth.flips
        }
        bars = bars_of(naming, frame, run.references[places], worth.parts[places])

        def describe(row: int) -> str:
            at = int(places[bars.place_of(row) or 0])
            raw = f"Raw influence {number(worth.influence[at])}, with weight {worth.weights[at]:.3g}"
            return naming.told(row, frame.y[row], flips.get(row), raw)

        return replace(
            said,
            bars_title=(
                f"The {count(len(places), 'case')} whose predictions it sways",
                f"{_INFLUENCE} {UNIT}",
            ),
            bars=replace(bars, describe=describe) if len(places) else None,
            ringed=frozenset(flips),
            rest=_rest(worth),
        )

    def _verdict(self, verdict: Verdict) -> Explanation:
        run, frame, naming, row, ballot = self.run, self.frame, self.naming, self.focus.row, verdict.ballot
        predicted, truth = naming.kind(ballot.predicted), -1 if row is None else frame.y[row]
        if truth < 0:
            sentence = f"A case here would be called {predicted}."
        elif truth == ballot.predicted:
            sentence = f"Rightly called {predicted}."
        else:
            sentence = f"Wrongly called {predicted}: it is {naming.kind(truth)}."
        order = np.lexsort((run.problem.cases.classes.ranks, ballot.energies))
        shown = [
            code
            for code in order[:_MOST_CLASSES].tolist()
            if ballot.shares[code] > 1e-9 or not verdict.is_vote
        ]
        classes = supports(run, naming, ballot, list(dict.fromkeys([*shown, ballot.toward])))
        toward = brief(naming.kind(ballot.toward), 18)
        if verdict.is_vote and not run.problem.predictor.graded:
            votes = np.bincount(frame.y[verdict.rows], minlength=len(ballot.shares))
            classes = [each._replace(text=f"{votes[each.code]} of {len(verdict.rows)}") for each in classes]
        if verdict.is_vote:
            title, text = (
                (f"Who voted: for {toward} (+), or against (−)", "Each one's share of the vote."),
                _share,
            )
        else:
            title, text = (f"Who pushes toward {toward} (+), or away (−)", _PUSH), _share
        bars = replace(bars_of(naming, frame, verdict.rows, verdict.push), text=text)
        return Explanation(
            "This spot" if row is None else self._title(row),
            sentence,
            (self._left_out(row), ""),
            support_title(run),
            classes,
            title,
            bars if len(bars) else None,
        )

    def _left_out(self, row: int | None) -> str:
        run = self.run
        votes_too = (
            row is not None and self.frame.alive[row] and run.problem.own_rows(run.case_of[[row]])[0] < 0
        )
        if votes_too and run.problem.recipe.leaves_own_row_out and run.problem.predictor.local:
            return "It votes too: its class has too few other cases to judge it"
        if row is None or not self.frame.alive[row] or votes_too:
            return f"From the {count(len(self.frame.ranked), 'case')} kept at step {self.frame.step:,}"
        kin = run.problem.cases.kin
        has_kin = run.problem.predictor.local and kin is not None and (kin == kin[run.case_of[row]]).sum() > 1
        return f"Judged by the others, without {'its group or copies' if has_kin else 'its own row'}"

    def _group(self) -> Explanation:
        rows, run = np.array(sorted(self.focus.rows)), self.run
        kept, cases = int(self.frame.alive[rows].sum()), int((run.case_of[rows] >= 0).sum())
        counts = replace(run.target, y=self.frame.y).counts(rows)
        largest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CLASSES)].tolist()
        classes = [
            Support(*self.naming.group(code), counts[code] / len(rows), f"{counts[code]:,} of {len(rows):,}")
            for code in (sorted(largest) if self.naming.is_numeric else largest)
        ]
        others = f"Edits leave out the {len(rows) - cases:,} that are test or reference rows, not cases."
        return Explanation(
            f"{len(rows):,} rows selected",
            standing=(f"{kept:,} kept · {cases - kept:,} deleted", ""),
            supports_title=str(run.dataset.target_column) if self.naming.is_numeric else "Classes",
            supports=classes,
            rest=others if cases < len(rows) else "",
        )


class NumberExplainer(Explainer):
    def _with_bars(self, said: Explanation, worth: Worth) -> Explanation:
        naming, places, rough = self.naming, worth.swayed, self.naming.target.rough
        bars = bars_of(naming, self.frame, worth.references[places], worth.pulls[places])

        def describe(row: int) -> str:
            at = int(places[bars.place_of(row) or 0])
            moved = f"Predicted {rough(worth.with_it[at])} with it, and {rough(worth.without_it[at])} without"
            return naming.told(
                row, self.frame.y[row], moved, f"Influence {signed(worth.parts[at])} typical errors"
            )

        bars = replace(bars, describe=describe, text=pull_text, merits=worth.parts[places])
        hint = "How far it pulls each one down or up, in the outcome's own unit. Violet helps, and red harms."
        title = f"Its pull on {count(len(places), 'prediction')}"
        return replace(said, bars_title=(title, hint), bars=bars if len(places) else None)

    def _verdict(self, verdict: Verdict) -> Explanation:
        naming, row, ballot = self.naming, self.focus.row, verdict.ballot
        rough, error = naming.target.rough, ballot.predicted - ballot.toward
        sentence = f"A case here would get {naming.kind(ballot.predicted)}."
        if row is not None and naming.target.known[row]:
            off = f"{figure(abs(error))} too {'high' if error > 0 else 'low'}" if error else "exactly right"
            sentence = (
                f"Predicted {rough(ballot.predicted)}, where the truth is {rough(ballot.toward)}: {off}."
            )
        heard = verdict.push >= _HEARD
        bars = replace(bars_of(naming, self.frame, verdict.rows[heard], verdict.push[heard]), text=percent)
        return Explanation(
            "This spot" if row is None else self._title(row),
            sentence,
            (self._left_out(row), ""),
            bars_title=(
                "It is the mean of these, by their shares",
                "The nearest cases, and each one's weight.",
            ),
            bars=bars if len(bars) else None,
        )


def _share(value: float) -> str:
    size = abs(round(value, 9))
    return "0" if not value else "≈ 0" if size < 0.0005 else f"{'−' if value < 0 else '+'}{percent(size)}"


def _rest(worth: Worth) -> str:
    """So that the bars add up to the competence."""
    faint, shift = (
        worth.parts[(worth.sway == 0) & (worth.moves_scores == each)].sum() for each in (True, False)
    )
    notes = [f"Fainter influences add {signed(faint)}."] if abs(faint) >= NEXT_TO_NOTHING else []
    if abs(shift) >= NEXT_TO_NOTHING:
        notes.append(
            f"{signed(shift)} comes with any deletion, as this recipe divides by the number of cases."
        )
    return " ".join(notes)
