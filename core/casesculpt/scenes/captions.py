"""One plain sentence on what is happening."""

from casesculpt.compress.edits import Edit
from casesculpt.compress.runs import Run
from casesculpt.scenes import roles
from casesculpt.scenes.frames import Focus, Frame
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.selection import RUSH
from casesculpt.words import count, out_of, signed


def caption(run: Run, naming: Naming, frame: Frame, weakest: Focus | None, beat: str, is_result: bool) -> str:
    """`weakest` is the focus on the ringed case, if there is one."""
    if beat == RUSH:
        return running_total(frame)
    for segment in run.trace.segments:
        if segment.start == frame.step and segment.is_step and segment.edit and not beat:
            return _edit(run, naming, segment.edit)
    if is_result:
        reason = (
            "as few as it can vouch for" if isinstance(run.rule, str) else "as near to your size as it can"
        )
        return f"★ The run stops here, with {count(len(frame.ranked), 'case')}: {reason}."
    if weakest is None and frame.next_row is not None:  # It is not to be shown.
        return running_total(frame)
    if not (weakest and (role := weakest.role)):
        return "No case is left to delete." if run.trace.finished else "Working out which case goes next…"
    worth, name = role.worth, naming.both(role.worth.row, role.own)
    if beat == "pick":
        if role.name == "doubted":
            return role.doubt(name)
        return f"The weakest case is {name}. {role.sentence(naming, in_full=False)}"
    if beat == "weigh":
        return f"{name}{roles.balance(worth).removeprefix('It')} Its competence is {signed(worth.total)}."
    if beat == "gone":
        return f"{name} is deleted. {role.aftermath()}."
    ending = " Yet it is the least useful." if worth.kind == "useful" else ""
    if role.name == "doubted":
        ending = " Such cases go first."
    return f"Next to go: {name}. {role.sentence(naming, in_full=False)}{ending}"


def running_total(frame: Frame) -> str:
    evaluation = frame.evaluation
    gone = f"Deleted so far: {out_of(evaluation.cases.sum() - evaluation.kept.sum(), evaluation.cases.sum())}"
    if not len(evaluation.after):
        return f"{gone}."
    return f"{gone}. The rest {evaluation.now_text}."


def _edit(run: Run, naming: Naming, change: Edit) -> str:
    rows = run.train[list(change.rows)]
    what = naming.case(rows[0]) if len(rows) == 1 else count(len(rows), "case")
    if change.action == "relabel":
        return f"You changed the class of {what} to {change.label}."
    if change.action == "delete":
        return f"You deleted {what} by hand."
    return f"You restored {what}, pinned so as not to go again."
