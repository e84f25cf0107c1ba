"""One plain sentence on what happened, and on what a case is worth."""

from casesculpt.compress.edits import Edit
from casesculpt.compress.inspection import Verdict, Worth
from casesculpt.compress.runs import Run
from casesculpt.words import brief, count


def name(run: Run, step: int, row: int) -> str:
    return f"{brief(run.sources.label(row))} ({brief(run.target.word(run.labels(step)[row]))})"


def opening(run: Run) -> str:
    return f"All {len(run.cases):,} cases are here. The ringed one is the least competent, and goes first."


def deletion(run: Run, worth: Worth) -> str:
    reason = {
        "redundant": "it was redundant, with no influence on any reference case",
        "harmful": f"it {_balance('harmed', worth.harmed, 'helped', worth.helped)}",
        "neutral": f"its help to {worth.helped:,} and harm to {_some(worth.harmed)} cancelled out",
        "useful": f"it {_balance('helped', worth.helped, 'harmed', worth.harmed)}, so it was useful, "
        "but the least so",
    }[worth.kind]
    return f"Deleted {name(run, worth.step, worth.row)}: {reason}.{_flips(worth, 'became', 'Then ')}"


def edit(run: Run, change: Edit) -> str:
    rows = run.train[list(change.rows)]
    what = run.sources.label(rows[0]) if len(rows) == 1 else count(len(rows), "case")
    if change.action == "relabel":
        return f"You changed the class of {what} to {change.label}."
    if change.action == "delete":
        return f"You deleted {what} by hand."
    return f"You restored {what}, pinned so as not to go again."


def worth(case: Worth) -> str:
    sentence = {
        "redundant": "Redundant: no reference case would notice if it went.",
        "harmful": f"Harmful: it {_balance('harms', case.harmed, 'helps', case.helped)}.",
        "neutral": f"Neutral: its help to {case.helped:,} and harm to {_some(case.harmed)} cancel out.",
        "useful": f"Useful: it {_balance('helps', case.helped, 'harms', case.harmed)}.",
    }[case.kind]
    against = {"harmful": case.broken > case.mended, "useful": case.mended > case.broken}.get(case.kind)
    return sentence + _flips(case, "would become", "Even so, without it " if against else "Without it, ")


def _balance(verb: str, number: int, other_verb: str, other_number: int) -> str:
    """The side that weighs more comes first; where it is the smaller number, say why it still wins."""
    more, less = (" a lot", " a little") if other_number >= number else ("", "")
    return f"{verb} {count(number, 'reference case')}{more} and {other_verb} {_some(other_number)}{less}"


def verdict(run: Run, found: Verdict, truth: int | None) -> str:
    predicted = run.target.word(found.predicted)
    if truth is None:
        return f"A case here would be called {predicted}."
    if truth == found.predicted:
        return f"Rightly called {predicted}."
    return f"Wrongly called {predicted}: it is {run.target.word(truth)}."


def _some(number: int) -> str:
    return f"{number:,}" if number else "none"


def _flips(case: Worth, verb: str, lead: str) -> str:
    changes = [(number, word) for number, word in ((case.mended, "right"), (case.broken, "wrong")) if number]
    if not changes:
        return ""
    (number, word), *rest = changes
    more = "".join(f" and {other:,} {other_word}" for other, other_word in rest)
    return f" {lead}{count(number, 'prediction')} {verb} {word}{more}."
