"""What the inspector shows for a selection."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from casesculpt.compress.inspection import Verdict, Worth
from casesculpt.scenes.frames import Frame, Frames


@dataclass(frozen=True, eq=False)
class Focus:
    """A deleted case has the `worth` that it had just before it went."""

    rows: frozenset[int]
    spot: tuple[float, float] | None
    row: int | None = None
    worth: Worth | None = None
    verdict: Verdict | None = None
    gone_at: int | None = None

    @classmethod
    def on(
        cls,
        frames: Frames,
        frame: Frame,
        rows: frozenset[int],
        spot: tuple[float, float] | None,
        with_verdict: bool,
    ) -> Self:
        """With no rows and no spot, the focus is on the case that goes next."""
        run, step = frames.run, frame.step
        if spot is not None:
            situation = frames.projection.cases_at(np.array([spot]))[0]
            return cls(rows, spot, verdict=Verdict.at(run, step, situation))
        row = min(rows) if rows else frame.next_row
        if row is None or len(rows) > 1:
            return cls(rows, spot)
        worth, gone_at = None, None
        if run.case_of[row] >= 0:
            gone_at = run.trace.deletion_step(int(run.case_of[row]), step)
            worth = frames.worth(step if frame.alive[row] or gone_at is None else gone_at - 1, row)
        verdict = Verdict.at(run, step, run.X[row], row) if with_verdict or worth is None else None
        return cls(rows, spot, row, worth, verdict, gone_at)
