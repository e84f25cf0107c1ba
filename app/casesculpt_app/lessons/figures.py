"""The figures that lesson captions quote. Each is computed from the run on screen when a caption names it."""

from dataclasses import dataclass, replace
from functools import cached_property
from string import Formatter
from typing import TYPE_CHECKING, Any

import numpy as np

from casesculpt.arrays import Ints, Mask
from casesculpt.compress.evaluation import accuracy_on_test_rows, predicted_codes
from casesculpt.compress.inspection import Verdict, Worth, suspects
from casesculpt.compress.runs import Run, run
from casesculpt.data.loading import load
from casesculpt.predictors.scoring import losses
from casesculpt.stream.replays import Replay
from casesculpt.work import checkpoint
from casesculpt_app.state.viewing import Shot

if TYPE_CHECKING:
    from casesculpt_app.shell.window import Window

_RANDOM_ORDERS = 30


def step_called(name: int | str, of: Run) -> int:
    if name == "best on test":
        return int(accuracy_on_test_rows(of)[1][:-1].argmax())
    return of.step if name == "chosen" else int(name)


def stream_step_called(name: int | str, of: Replay) -> int:
    if name == "disputed":

        def smaller_side(step: int) -> int:
            verdicts = [lane.accepted for lane in of.frame(step).lanes if not lane.full]
            return min(sum(verdicts), len(verdicts) - sum(verdicts))

        return max(of.acceptances()[:30].tolist(), key=smaller_side)
    return of.length if name == "chosen" else int(name)


def flipped_rows(of: Run, controls: dict[str, Any]) -> Ints:
    """The cases whose label the generator's noise changed."""
    clean = load(str(of.dataset.source), **{**controls, "label_noise": 0})
    return of.cases[clean.codes[of.cases] != of.dataset.codes[of.cases]]


def rows_called(name: str, of: Run, step: int, controls: dict[str, Any]) -> Ints:
    if name == "flipped":
        return flipped_rows(of, controls)
    if name == "most suspect":
        return suspects(of)[0][:1]
    if name in ("least competent", "most competent"):
        pick = np.nanargmin if name == "least competent" else np.nanargmax
        return of.train[[pick(of.trace.competence(step))]]
    if name == "most helped":
        best = int(np.nanargmax(of.trace.competence(step)))
        return of.references[[of.trace.influence(step, best).argmax()]]
    return np.empty(0, int)


@dataclass(frozen=True, eq=False)
class RunFigures:
    shot: Shot
    controls: dict[str, Any]

    @property
    def run(self) -> Run:
        return self.shot.run

    @cached_property
    def counts(self) -> dict[str, Any]:
        outcome, trace, step = self.shot.frame.outcome, self.run.trace, self.shot.frame.step
        return {
            "cases": len(self.run.cases),
            "kept": int(outcome.kept.sum()),
            "step": step,
            "test": len(self.run.test),
            "right_before": int(outcome.before.sum()),
            "right_after": int(outcome.after.sum()),
            "accuracy_before": float(trace.accuracy[0]),
            "accuracy_after": float(trace.accuracy[step]),
            "margin": self.run.problem.recipe.margin,
        }

    @cached_property
    def case(self) -> dict[str, Any]:
        focus = self.shot.focus
        assert focus.row is not None and focus.worth is not None
        worth: Worth = focus.worth
        strongest = int(np.abs(worth.influence).argmax())
        return {
            "name": self.run.sources.label(focus.row),
            "class": str(self.run.classes[self.run.y[focus.row]]),
            "competence": worth.competence,
            "helped": worth.helped,
            "harmed": worth.harmed,
            "strongest_on": self.run.sources.label(self.run.references[strongest]),
            "strongest": float(worth.influence[strongest]),
        }

    @cached_property
    def energy(self) -> dict[str, Any]:
        verdict: Verdict | None = self.shot.focus.verdict
        assert verdict is not None
        own, rival = verdict.energies[verdict.toward], np.delete(verdict.energies, verdict.toward).min()
        loss = losses(np.array(verdict.gap), self.run.problem.scoring.shape)
        return {"own": float(own), "rival": float(rival), "gap": verdict.gap, "loss": float(loss)}

    @cached_property
    def noise(self) -> dict[str, int]:
        flipped = flipped_rows(self.run, self.controls)
        return {
            "flipped": len(flipped),
            "found": int(np.isin(suspects(self.run)[0][: len(flipped)], flipped).sum()),
            "surviving": int(self.shot.frame.alive[flipped].sum()),
        }

    @cached_property
    def knn(self) -> dict[str, int]:
        """How this run's cases and k-NN's compare."""
        other = run(self.run.dataset, replace(self.run.settings, predictor="knn"))
        ours, theirs = self.run.trace.alive(self.run.step), other.trace.alive(other.step)
        return {
            "kept": int(theirs.sum()),
            "shared": int((ours & theirs).sum()),
            "right": _right(other, theirs),
            "right_with_ours": _right(other, ours),
        }

    @cached_property
    def chance(self) -> dict[str, float]:
        """Deleting at random: the test rows gained at the best step, and at this run's chosen step."""
        of, random = self.run, np.random.default_rng(0)
        state, gains = of.problem.predictor.state(of.X[of.test]), []
        for _ in range(_RANDOM_ORDERS):
            checkpoint()
            order, right = random.permutation(len(of.train)), []
            for step in range(len(order)):
                state.move_to(order >= step)
                right.append(int((state.predictions() == of.y[of.test]).sum()))
            gains.append([max(right) - right[0], right[of.step] - right[0]])
        best, fixed = np.mean(gains, axis=0).tolist()
        return {"orders": _RANDOM_ORDERS, "best": best, "fixed": fixed}


def _right(of: Run, kept: Mask) -> int:
    return int((predicted_codes(of.problem.predictor.keeping(kept), of.X[of.test]) == of.y[of.test]).sum())


@dataclass(frozen=True, eq=False)
class StreamFigures:
    replay: Replay
    step: int

    @cached_property
    def counts(self) -> dict[str, Any]:
        frame = self.replay.frame(self.step)
        return {
            "seen": self.step,
            "length": self.replay.length,
            "capacity": self.replay.settings.capacity,
            "sieves": sum(not lane.retired for lane in frame.lanes),
            "accepting": sum(bool(lane.accepted) for lane in frame.lanes),
            "kept": len(frame.members),
        }

    @cached_property
    def competence(self) -> dict[str, float]:
        """On held-out cases at the end, by method, with offline greedy as "greedy"."""
        traces = {**self.replay.traces, "greedy": self.replay.reference}
        return {name: float(trace.charts["competence"].values[-1]) for name, trace in traces.items()}


@dataclass(frozen=True, eq=False)
class CompareFigures:
    maps: dict[tuple[str, str], tuple[int, float]]
    matrix: dict[tuple[str, str], float]

    @property
    def svm(self) -> dict[str, float]:
        kept, after = self.maps["svm-rbf", "ec"]
        return {"kept": kept, "before": self.maps["svm-rbf", ""][1], "after": after}

    @property
    def pairings(self) -> dict[str, float]:
        own = [accuracy for (selects, predicts), accuracy in self.matrix.items() if selects == predicts]
        other = [accuracy for (selects, predicts), accuracy in self.matrix.items() if selects != predicts]
        return {"own": float(np.mean(own)), "other": float(np.mean(other))}


def subject_of(window: "Window") -> object | None:
    """What the captions of the mode in sight quote from; None if it shows nothing."""
    page = window.page_for(window.mode)
    if window.mode == "compress":
        return RunFigures(page.viewing.shot, window.library.controls) if page.viewing.shot else None
    if window.mode == "stream":
        return StreamFigures(page.replay, page.playback.step) if page.replay else None
    return CompareFigures(page.map_figures, page.matrix_figures)


def figures_for(caption: str, subject: object) -> dict[str, Any]:
    """The groups of figures that a caption names, as in {counts[kept]}."""
    groups = {name.partition("[")[0] for _, name, _, _ in Formatter().parse(caption) if name}
    return {group: getattr(subject, group) for group in groups}
