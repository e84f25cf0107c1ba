"""The figures that captions quote. Each comes from the scene on show, and is written as it is there."""

from dataclasses import dataclass
from string import Formatter
from typing import Any

import numpy as np

from casesculpt.scenes.compress import CompressScene
from casesculpt.scenes.stream import StreamScene
from casesculpt.scenes.working import alike
from casesculpt.teaching.evidence import Board, RandomOrders
from casesculpt.teaching.picks import flipped_rows
from casesculpt.words import signed


@dataclass(frozen=True, eq=False)
class RunFigures:
    scene: CompressScene
    controls: dict[str, Any]
    beside: CompressScene | None = None
    orders: RandomOrders | None = None
    on_board: Board | None = None

    @property
    def counts(self) -> dict[str, Any]:
        run, step, evaluation = self.scene.run, self.scene.step, self.scene.frame.evaluation
        return {
            "cases": len(run.cases),
            "kept": int(evaluation.kept.sum()),
            "step": step,
            "selected": len(self.scene.focus.rows),
            "test": len(run.test),
            "right_before": int(evaluation.before.sum()),
            "right_after": int(evaluation.after.sum()),
            "accuracy_before": float(run.trace.plain_accuracy[0]),
            "accuracy_after": float(run.trace.plain_accuracy[step]),
        }

    @property
    def other(self) -> dict[str, Any]:
        """The counts of the map that stands beside."""
        assert self.beside is not None
        return RunFigures(self.beside, self.controls).counts

    @property
    def case(self) -> dict[str, Any]:
        focus, naming = self.scene.focus, self.scene.naming
        assert focus.row is not None
        named = {"name": naming.case(focus.row), "class": naming.kind(self.scene.frame.y[focus.row])}
        if (worth := focus.worth) is None:
            return named
        return named | {"competence": signed(worth.total), "helped": worth.helped, "harmed": worth.harmed}

    @property
    def votes(self) -> dict[str, str]:
        """Or for CoAT, clashes: of the true class, or else of the winner, and of its nearest rival."""
        verdict, kind = self.scene.focus.verdict, self.scene.naming.kind
        assert verdict is not None
        ballot, texts = verdict.ballot, {each.code: each.text for each in self.scene.explanation().supports}
        return {
            "own": texts[ballot.toward],
            "rival": texts.get(ballot.rival, "none"),
            "rival_class": kind(ballot.rival),
            "predicted": kind(ballot.predicted),
        }

    @property
    def working(self) -> dict[str, str]:
        scene, working = self.scene, self.scene.focus.working
        assert working is not None
        before, after = working.with_it, working.without_it
        figures = {"on": scene.naming.case(working.row), "part": signed(working.worth.parts[working.place])}
        figures |= zip(("gap", "gap_without"), alike(before.gap, after.gap), strict=True)
        figures |= zip(("loss", "loss_without"), alike(before.loss, after.loss), strict=True)
        return figures | dict(zip("abc", map(scene.naming.case, (working.triple or ())[:3]), strict=False))

    @property
    def noise(self) -> dict[str, int]:
        flipped, frame = flipped_rows(self.scene.run, self.controls), self.scene.frame
        return {
            "flipped": len(flipped),
            "deleted": int((~frame.alive[flipped]).sum()),
            "surviving": int(frame.alive[flipped].sum()),
        }

    @property
    def chance(self) -> dict[str, Any]:
        orders, step = self.orders, self.scene.step
        assert orders is not None
        shares = {"start": orders.start, "peak": orders.peak, "own": orders.own[step]}
        shares["fixed"] = float(np.mean(orders.chance[:, step]))
        return {name: f"{share:.1%}" for name, share in shares.items()} | {"orders": len(orders.chance)}

    @property
    def board(self) -> list[str]:
        assert self.on_board is not None
        return [bar.text for bar in self.on_board.bars]


@dataclass(frozen=True, eq=False)
class StreamFigures:
    scene: StreamScene

    @property
    def counts(self) -> dict[str, Any]:
        frame, replay = self.scene.frame, self.scene.replay
        return {
            "seen": frame.step,
            "length": replay.length,
            "capacity": replay.settings.capacity,
            "sieves": sum(not lane.retired for lane in frame.lanes),
            "accepting": sum(bool(lane.accepted) for lane in frame.lanes),
            "kept": len(frame.members),
        }

    @property
    def coverage(self) -> dict[str, str]:
        """On held-out cases at the end, by method, with offline greedy as "greedy"."""
        traces = {**self.scene.replay.traces, "greedy": self.scene.replay.reference}
        return {name: f"{trace.charts['competence'].values[-1]:.2f}" for name, trace in traces.items()}


def figures_for(template: str, subject: object) -> dict[str, Any]:
    """The groups of figures that a caption names, as in {counts[kept]}."""
    groups = {name.partition("[")[0] for _, name, _, _ in Formatter().parse(template) if name}
    return {group: getattr(subject, group) for group in groups}
