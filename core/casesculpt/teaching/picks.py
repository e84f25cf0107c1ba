"""The steps and cases that lessons ask for by name."""

from dataclasses import replace
from typing import Any

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.compress.examining import Examiner
from casesculpt.compress.inspection import Worth
from casesculpt.compress.reports import accuracy_on_test_rows
from casesculpt.compress.runs import Run, prepare
from casesculpt.loading import load
from casesculpt.stream.replays import Replay


def step_called(name: int | str, of: Run) -> int:
    if name == "best on test":
        return int(accuracy_on_test_rows(of)[1][:-1].argmax())
    if name == "doubts gone":
        return len(of.problem.doubted)
    return of.step if name == "chosen" else min(int(name), of.trace.steps)


def stream_step_called(name: int | str, of: Replay) -> int:
    if name == "disputed":

        def smaller_side(step: int) -> int:
            verdicts = [lane.accepted for lane in of.frame(step).lanes if not lane.full]
            return min(sum(verdicts), len(verdicts) - sum(verdicts))

        return max(of.acceptances()[:30].tolist(), key=smaller_side)
    return of.length if name == "chosen" else min(int(name), of.length)


def flipped_rows(of: Run, controls: dict[str, Any]) -> Ints:
    """The cases whose label the generator's noise changed."""
    clean = load(str(of.dataset.source), **{**controls, "label_noise": 0})
    return of.cases[clean.outcomes[of.cases] != of.dataset.outcomes[of.cases]]


def rows_called(name: str | tuple[int, ...], of: Run, step: int, controls: dict[str, Any]) -> list[int]:
    if not isinstance(name, str):
        return np.arange(len(of.X))[list(name)].tolist()
    if name == "flipped":
        return flipped_rows(of, controls).tolist()
    if name == "doubted":
        return of.train[of.problem.doubted].tolist()
    if name == "most misjudged":
        return [_most_misjudged(of)]
    competence = (examiner := Examiner(of.trace)).competence(step)
    if name == "swaying":
        rows = of.kept(step).tolist()
        return [row for row in rows if Worth.of(of, step, row, examiner).kind != "redundant"]
    best = int(np.nanargmax(competence))
    if name == "most helped":
        return [int(of.references[examiner.consequences(step, best).influence.argmax()])]
    cases = {"most competent": best, "least competent": int(np.nanargmin(competence))}
    return [int(of.train[cases[name]])]


def _most_misjudged(of: Run) -> int:
    """The case that a learnt similarity helps most, so that pages with it and without have the same one."""
    shares = []
    for similarity in ("given", "weights"):
        problem = prepare(of.sources, replace(of.settings, similarity=similarity)).problem
        state = problem.reference_state(problem.cases.initial)
        shares.append(state.probabilities()[np.arange(len(problem.references)), problem.scoring.y])
    return int(of.references[(shares[1] - shares[0]).argmax()])
