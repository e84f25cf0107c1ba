"""What an edit does to a trace. Here an edit's rows are case numbers."""

import numpy as np

from casesculpt.arrays import Ints
from casesculpt.compress.case_base import CaseBase
from casesculpt.compress.edits import Edit
from casesculpt.compress.loop import grow
from casesculpt.compress.problem import Problem
from casesculpt.compress.trace import Measures, Segment, Trace
from casesculpt.errors import InputError
from casesculpt.predictors.base import measure


def edited(trace: Trace, edit: Edit) -> Trace:
    """A new trace, cut at the edit's step and still to `grow`. Later edits move up to that step."""
    grow(trace, step := edit.step).at(step)
    edits = [*(each.edit for each in trace.segments if each.start > step and each.edit), edit]
    twin = Trace(trace.problem, step + len(edits))
    twin.segments = [each for each in trace.segments if each.start <= step]
    twin.competences = {s: values for s, values in list(trace.competences.items()) if s <= step}
    twin.deleted[:step] = trace.deleted[:step]
    twin.write_up_to(step, trace.measures)
    for pending in edits:
        _apply(twin, pending)
    return twin


def replayed(problem: Problem, events: Ints, edits: list[Edit], measures: Measures) -> Trace:
    """A trace from its saved record. Each edit has the step at which it was applied."""
    trace = Trace(problem, len(events))
    trace.deleted[: len(events)] = events
    for edit in edits:
        trace.steps = edit.step
        _apply(trace, edit)
    trace.write_up_to(len(events), measures)
    return trace


def _apply(trace: Trace, edit: Edit) -> None:
    before, rows = trace.at(trace.steps), np.array(edit.rows, int)
    problem, alive, pinned = before.problem, before.alive.copy(), before.pinned.copy()
    if outside := [row for row in edit.rows if not (0 <= row < len(alive) and problem.cases.initial[row])]:
        raise InputError(f"Row {outside[0]} is not one of the cases, so it cannot be edited.")
    if edit.action == "relabel":  # Workspaces of format 1 changed a class from one step on.
        problem = problem.relabelled(rows, edit.label)
    else:
        pinned[rows] = edit.action in ("pin", "restore")
        if edit.action != "unpin":
            alive[rows] = edit.action != "delete"
        if before.alive.any() and not alive.any():
            raise InputError("That would delete every case; at least one must stay.")
    is_step = problem is not before.problem or not np.array_equal(alive, before.alive)
    trace.segments.append(Segment(trace.steps + is_step, CaseBase(problem, alive, pinned), edit, is_step))
    if is_step:
        trace.write(trace.steps + 1, *measure(problem.reference_state(alive), problem.scoring))
