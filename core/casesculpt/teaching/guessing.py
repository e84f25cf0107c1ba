"""The game of guessing which case goes next."""

from dataclasses import dataclass, replace

import numpy as np

from casesculpt.errors import InputError
from casesculpt.maps.regions import Canvas
from casesculpt.scenes import roles
from casesculpt.scenes.compress import CompressScene, CompressScenes
from casesculpt.scenes.explanations import bars_of
from casesculpt.scenes.frames import Frame
from casesculpt.scenes.neighbourhood import SideBySide
from casesculpt.scenes.selection import DEFAULT_LAYERS, LETTERS, Selection, Wish
from casesculpt.scenes.shapes import Bars
from casesculpt.teaching.lessons import GUESS
from casesculpt.words import signed

_ROUNDS, _TRIES, _MOST_CASES, _FEWEST_CASES = 5, 4, 80, 5
_CLEARLY_MORE, _APART = 0.05, 0.13  # predictions; and a share of the map
_LAYERS = DEFAULT_LAYERS - {"wrong", "names"}


@dataclass(frozen=True, eq=False)
class Round:
    """`rows` are on offer, in the order of their letters. `verdicts` has what to say to each guess."""

    heading: str
    question: str
    step: int
    rows: tuple[int, ...]
    answer: int
    """A place in `rows`."""
    choices: list[str]
    verdicts: list[str]
    cases: SideBySide
    bars: Bars
    story: str
    """The answer's."""

    def wish(self, is_answered: bool) -> Wish:
        selection = Selection.of([self.rows[self.answer]] if is_answered else [])
        return Wish(_LAYERS, selection, shows_next=False, shows_territory=False, lettered=self.rows)


def rounds_of(scenes: CompressScenes, seed: int = 0) -> list[Round]:
    """From late in the run, where the cases are few enough to take in."""
    run, random = scenes.run, np.random.default_rng(seed)
    sizes = run.trace.sizes[:-1]
    most = max(_MOST_CASES, 2 * len(run.kept()))
    steps = np.flatnonzero((sizes >= _FEWEST_CASES) & (sizes <= most))
    offers = []
    for stretch in np.array_split(steps, _ROUNDS):
        for step in random.permutation(stretch)[:_TRIES].tolist():
            frame = scenes.frames.frame(step)
            if rows := _offer(scenes, frame, random):
                offers.append((frame, rows))
                break
    if not offers:
        raise InputError("This run has too few cases, or too alike, for the game. Try it on Iris or Moons.")
    return [
        _round(scenes, frame, rows, f"{GUESS} · round {number} of {len(offers)}")
        for number, (frame, rows) in enumerate(offers, 1)
    ]


def score_text(right: int, rounds: int) -> str:
    return f"You got {right} of {rounds} right; blind guessing gets one in {len(LETTERS)}."


def _offer(scenes: CompressScenes, frame: Frame, random: np.random.Generator) -> tuple[int, ...]:
    """The next case, and others that are clearly worth more and stand apart; or none."""
    if frame.next_row is None or frame.doubted[frame.next_row]:
        return ()
    worth, xy = frame.competence * frame.unit, scenes.projection.xy / scenes.projection.bounds[2:]
    rows, better = [frame.next_row], frame.ranked[len(frame.ranked) // 2 :]
    for row in random.permutation(better[worth[better] > worth[frame.next_row] + _CLEARLY_MORE]).tolist():
        if len(rows) < len(LETTERS) and np.hypot(*(xy[rows] - xy[row]).T).min() > _APART:
            rows.append(row)
    return tuple(random.permutation(rows).tolist()) if len(rows) == len(LETTERS) else ()


def _round(scenes: CompressScenes, frame: Frame, rows: tuple[int, ...], heading: str) -> Round:
    naming, answer = scenes.frames.naming, rows.index(frame.next_row)

    def about(row: int) -> CompressScene:
        wish = Wish(frozenset(), Selection.of([row]))
        return scenes.at(frame.step, Canvas.bare(scenes.projection), wish, hurry=False)

    told = [role for row in rows if (role := about(row).focus.role)]
    totals = [role.worth.total for role in told]
    is_useful = told[answer].worth.kind == "useful"
    why = (
        "Every case that is left helps, but this one least."
        if is_useful
        else roles.balance(told[answer].worth)
    )
    reason = f"Its competence is the lowest, {signed(totals[answer])}. {why}"
    verdicts = [
        f"Right, {letter} goes. {reason}"
        if place == answer
        else f"No, {letter} stays, with {signed(totals[place])}. {LETTERS[answer]} goes. {reason}"
        for place, letter in enumerate(LETTERS)
    ]
    choices = [
        f"{letter}: {naming.both(row, frame.y[row])}" for letter, row in zip(LETTERS, rows, strict=True)
    ]
    bars = bars_of(naming, frame, np.array(rows), np.array(totals))
    bars = replace(
        bars,
        name=lambda row: f"{LETTERS[rows.index(row)]}: {naming.case(row)}",
        headings=(),
        cells=lambda _: [],
    )
    question = (
        f"{len(frame.ranked):,} cases are left. The one that does least for the predictions goes next. "
        "Which is it?"
    )
    cases, story = (
        SideBySide(naming, rows, frame.y[list(rows)].tolist(), LETTERS, are_equals=True),
        told[answer].sentence(naming),
    )
    story = f"{LETTERS[answer]}: {story} {told[answer].consequence(naming)}".strip()
    story = "" if is_useful else story
    return Round(heading, question, frame.step, rows, answer, choices, verdicts, cases, bars, story)
