"""One plain sentence on what happened, and on what a case is worth."""

from casesculpt.compress.edits import Edit
from casesculpt.compress.inspection import Verdict, Worth
from casesculpt.compress.runs import Run


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name(run: Run, step: int, row: int) -> str:
    return f"{run.sources.label(row)} ({run.classes[run.labels(step)[row]]})"


def opening(run: Run) -> str:
    return f"All {len(run.cases):,} cases are here. The ringed one is the least competent, and goes first."


def deletion(run: Run, worth: Worth) -> str:
    helped, harmed = worth.helped, worth.harmed
    reason = {
        "redundant": "it was redundant, with no influence on any reference case",
        "harmful": f"it harmed {count(harmed, 'reference case')} and helped {_some(helped)}"
        + (", and the harm weighed more" if helped >= harmed else ""),
        "neutral": f"its help to {count(helped, 'reference case')} and harm to {_some(harmed)} cancelled out",
        "useful": f"it helped {count(helped, 'reference case')} and harmed {_some(harmed)}, "
        "so on balance it was useful, but less than any other that could go",
    }[worth.kind]
    return f"Deleted {name(run, worth.step, worth.row)}: {reason}.{_flips(worth, 'became')}"


def edit(run: Run, change: Edit) -> str:
    rows = run.train[list(change.rows)]
    what = run.sources.label(rows[0]) if len(rows) == 1 else count(len(rows), "case")
    if change.action == "relabel":
        return f"You changed the class of {what} to {change.label}."
    if change.action == "delete":
        return f"You deleted {what} by hand."
    return f"You restored {what}, pinned so as not to go again."


def worth(case: Worth) -> str:
    helped, harmed = case.helped, case.harmed
    sentence = {
        "redundant": "Redundant: no reference case would notice if it went.",
        "harmful": f"Harmful: it harms {count(harmed, 'reference case')} and helps {_some(helped)}.",
        "neutral": f"Neutral: its help to {helped:,} and harm to {_some(harmed)} cancel out.",
        "useful": f"Useful: it helps {count(helped, 'reference case')} and harms {_some(harmed)}.",
    }[case.kind]
    return sentence + _flips(case, "would become", "Without it, ")


def verdict(run: Run, found: Verdict, truth: int | None) -> str:
    predicted = run.classes[found.predicted]
    if truth is None:
        return f"A case here would be called {predicted}."
    if truth == found.predicted:
        return f"Rightly called {predicted}."
    return f"Wrongly called {predicted}: it is {run.classes[truth]}."


def _some(number: int) -> str:
    return f"{number:,}" if number else "none"


def _flips(case: Worth, verb: str, lead: str = "") -> str:
    changes = [(number, word) for number, word in ((case.mended, "right"), (case.broken, "wrong")) if number]
    if not changes:
        return ""
    (number, word), *rest = changes
    more = "".join(f" and {other:,} {other_word}" for other, other_word in rest)
    return f" {lead}{count(number, 'prediction')} {verb} {word}{more}."
