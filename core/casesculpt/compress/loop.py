"""EnergyCompress's loop: delete the least competent case, again and again."""

import logging
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from casesculpt.compress.ranking import NO_CASE, Ranking
from casesculpt.compress.strides import Strider
from casesculpt.compress.trace import Trace
from casesculpt.predictors.local import LocalAppraiser
from casesculpt.work import checkpoint

_MOST_IN_FULL = 8000  # Of more cases, the competences of all steps would take gigabytes in 64 bits.
_log = logging.getLogger(__name__)
_writers: "WeakKeyDictionary[Trace, Lock]" = WeakKeyDictionary()


def grow(trace: Trace, until: int | None = None) -> Trace:
    """Go on until no case may go, or up to step `until`."""
    if until is None or trace.steps < until:
        with _writers.setdefault(trace, Lock()):  # A cancelled thread may not have left yet.
            if not trace.finished and (until is None or trace.steps < until):
                _delete(trace, until)
                _log.info("%s reached step %d", trace.problem.predictor.title, trace.steps)
    return trace


def _delete(trace: Trace, until: int | None) -> None:
    base = trace.at(step := max(trace.steps, 0))
    problem, alive = base.problem, base.alive
    appraiser = problem.appraiser(problem.reference_state(alive))
    ranking = Ranking(appraiser, alive, base.pinned, problem.recipe.keeps_classes, problem.doubted)
    # Only k-NN can work a step's competences out again at once.
    remembers, first, count = not problem.predictor.local, step, max(int(alive.sum()), 1)
    strider, precision = None, float if count <= _MOST_IN_FULL else np.float32
    while True:
        if remembers:
            trace.competences[step] = appraiser.competence(alive)[alive].astype(precision, copy=False)
        trace.write(step, appraiser.tally, appraiser.loss)
        case = ranking.next_case()
        trace.finished = case == NO_CASE
        if trace.finished or step == until:
            return
        left = 1 - (step - first) / count
        checkpoint("Deleting cases", 1 - left * left if remembers else 1 - left)
        if isinstance(appraiser, LocalAppraiser) and appraiser.steady_steps:
            strider = strider or Strider(appraiser, ranking).merging(problem.reference_X)
            gone, tallies, losses = strider.stride(case, count if until is None else until - step)
            trace.deleted[step : step + len(gone)], alive[gone] = gone, False
            trace.write(step + 1, tallies[:-1], losses[:-1])
            step += len(gone)
        else:
            trace.deleted[step], alive[case] = case, False
            ranking.remove(case)
            appraiser.remove(case)
            step += 1
