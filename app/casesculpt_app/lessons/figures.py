"""The figures that lesson captions quote. Each is computed from the run on screen when a caption names it."""

from dataclasses import dataclass, replace
from functools import cached_property
from string import Formatter
from typing import Any

import numpy as np

from casesculpt.arrays import Ints, Mask
from casesculpt.compress.case_base import merits_along
from casesculpt.compress.examining import Examiner
from casesculpt.compress.inspection import Verdict, Worth
from casesculpt.compress.reports import accuracy_on_test_rows
from casesculpt.compress.runs import Run, run
from casesculpt.experiments.trials import merits
from casesculpt.loading import load
from casesculpt.review.findings import Findings
from casesculpt.scenes.compress import CompressScene
from casesculpt.stream.replays import Replay
from casesculpt_app.state.workbench import Workbench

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
    return of.cases[clean.outcomes[of.cases] != of.dataset.outcomes[of.cases]]


def rows_called(name: str, of: Run, step: int, controls: dict[str, Any]) -> Ints:
    if name == "flipped":
        return flipped_rows(of, controls)
    if name == "most suspect":
        return _suspects(of)[:1]
    if name in ("least competent", "most competent"):
        pick = np.nanargmin if name == "least competent" else np.nanargmax
        return of.train[[pick(Examiner(of.trace).competence(step))]]
    if name == "most helped":
        best = int(np.nanargmax(Examiner(of.trace).competence(step)))
        return of.references[[Examiner(of.trace).consequences(step, best).influence.argmax()]]
    return np.empty(0, int)


@dataclass(frozen=True, eq=False)
class RunFigures:
    scene: CompressScene
    controls: dict[str, Any]

    @property
    def run(self) -> Run:
        return self.scene.run

    @cached_property
    def counts(self) -> dict[str, Any]:
        evaluation, trace, step = self.scene.frame.evaluation, self.run.trace, self.scene.step
        return {
            "cases": len(self.run.cases),
            "kept": int(evaluation.kept.sum()),
            "step": step,
            "test": len(self.run.test),
            "right_before": int(evaluation.before.sum()),
            "right_after": int(evaluation.after.sum()),
            "accuracy_before": float(trace.accuracy[0]),
            "accuracy_after": float(trace.accuracy[step]),
            "margin": self.run.problem.recipe.margin,
        }

    @cached_property
    def case(self) -> dict[str, Any]:
        focus = self.scene.focus
        assert focus.row is not None and focus.worth is not None
        worth: Worth = focus.worth
        strongest = int(np.abs(worth.parts).argmax())
        return {
            "name": self.scene.naming.case(focus.row),
            "class": self.run.target.word(self.run.target.y[focus.row]),
            "competence": worth.total,
            "helped": worth.helped,
            "harmed": worth.harmed,
            "strongest_on": self.run.sources.label(self.run.references[strongest]),
            "strongest": float(worth.parts[strongest]),
        }

    @cached_property
    def votes(self) -> dict[str, Any]:
        verdict: Verdict | None = self.scene.focus.verdict
        assert verdict is not None
        ballot = verdict.ballot
        own, rival = ballot.shares[[ballot.toward, ballot.rival]].tolist()
        return {"own": own, "rival": rival, "gap": ballot.gap, "loss": ballot.loss}

    @cached_property
    def noise(self) -> dict[str, int]:
        flipped = flipped_rows(self.run, self.controls)
        return {
            "flipped": len(flipped),
            "found": int(np.isin(_suspects(self.run)[: len(flipped)], flipped).sum()),
            "surviving": int(self.scene.frame.alive[flipped].sum()),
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
        of, random, start, gains = self.run, np.random.default_rng(0), self.run.trace.at(0), []
        for _ in range(_RANDOM_ORDERS):
            order = random.permutation(len(of.train))
            bases = (replace(start, alive=order >= step) for step in range(len(order)))
            right = merits_along(bases, of.X[of.test], of.target.take(of.test)).sum(axis=1)
            gains.append([right.max() - right[0], right[of.step] - right[0]])
        best, fixed = np.mean(gains, axis=0).tolist()
        return {"orders": _RANDOM_ORDERS, "best": best, "fixed": fixed}


def _right(of: Run, kept: Mask) -> int:
    return int(merits(of, of.problem.predictor, kept, of.test).sum())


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
    result: Any
    """A gallery, or a report."""

    @property
    def svm(self) -> dict[str, float]:
        maps = {
            panel.selector: panel.selection for panel in self.result.panels if panel.predictor == "svm-rbf"
        }
        before, after = (maps[name].right / maps[name].judged for name in ("", "ec"))
        return {"kept": int(maps["ec"].kept.sum()), "before": before, "after": after}

    @property
    def pairings(self) -> dict[str, float]:
        matrix = self.result.sheets["matrix"].figures
        is_own = np.eye(len(matrix), dtype=bool)
        return {"own": float(matrix[is_own].mean()), "other": float(matrix[~is_own].mean())}


def subject_of(bench: Workbench) -> object | None:
    """What the captions of the mode in sight quote from; None if it shows nothing."""
    if bench.mode_name == "compress":
        return (scene := bench.compress.viewing.scene) and RunFigures(scene, bench.library.controls)
    if bench.mode_name == "stream":
        return (replay := bench.stream.replay) and StreamFigures(replay, bench.stream.viewing.playback.step)
    return CompareFigures(bench.compare.task.result)


def figures_for(caption: str, subject: object) -> dict[str, Any]:
    """The groups of figures that a caption names, as in {counts[kept]}."""
    groups = {name.partition("[")[0] for _, name, _, _ in Formatter().parse(caption) if name}
    return {group: getattr(subject, group) for group in groups}


def _suspects(run: Run) -> Ints:
    """The cases, as the drawer ranks them."""
    ranked = Findings.of(run.corrected.main).ranked
    return ranked[run.case_of[ranked] >= 0]
