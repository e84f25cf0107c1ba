"""A run or a stream in a few sentences, for someone who was not there."""

from typing import NamedTuple

from casesculpt.compress import reports
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.data.dataset import Dataset
from casesculpt.scenes.compress import LIKELY, CompressScene
from casesculpt.scenes.stream import StreamScene
from casesculpt.stream.registry import METHODS
from casesculpt.words import count


class Account(NamedTuple):
    title: str
    lead: str
    parts: dict[str, str]
    notes: list[str]


def account_of_run(scene: CompressScene) -> Account:
    """The scene is the one to report: the chosen step's, unless the user picked another."""
    run, evaluation, is_discreet = scene.run, scene.frame.evaluation, scene.naming.is_discreet
    held = f"{count(len(run.cases), 'row')} are the cases; " + (
        f"{len(run.test):,} others are held back to test them." if len(run.test) else "none is held back."
    )
    stop = f"The stop rule chose step {run.step:,}, without the test rows."
    if scene.step != run.step:
        stop = f"Step {scene.step:,} was picked by hand, which may flatter it. {stop}"
    edits = f" It has {count(len(run.edits), 'edit')} made by hand." if run.edits else ""
    method = f"{reports.setting_text(run)}. It deletes the least useful case, again and again.{edits} {stop}"
    result = _sentence(evaluation.test_text)
    if evaluation.change:
        figures = scene.change()[1].partition("\n")[0] or f"{evaluation.guessing_text(scene.naming.kind)}."
        result = f"{figures} {_sentence(evaluation.balanced_text)} {LIKELY}"
    parts = {
        "Data": f"{_data(run.dataset)} {held}",
        "Settings": method,
        "Result": " ".join(f"{result} {_sentence(evaluation.as_read_text)}".split()),
        "What was kept": " ".join(filter(None, scene.kept_profile().sentences)),
    }
    notes = [*run.dataset.cautions, *reports.notes_on(run)] if is_discreet else reports.all_notes(run)
    lead = f"{_sentence(evaluation.kept_text)}"
    if evaluation.change:
        lead += f" They {evaluation.now_text}, where all the cases {evaluation.before_text}."
    return Account(_title(run.dataset), lead, parts, [*reports.findings(run), *notes])


def account_of_stream(scene: StreamScene) -> Account:
    """The scene is the last."""
    replay, kept = scene.replay, scene.kept
    method, held = METHODS[replay.settings.method], len(replay.arrivals.held_out)
    counts = zip(replay.target.group_names, replay.target.counts(kept).tolist(), strict=True)
    kinds = ", ".join(f"{number:,} of {name}" for name, number in counts if number)
    parts = {
        "Data": f"{_data(replay.dataset)} {replay.length:,} arrive one by one, and {held:,} are held back.",
        "Settings": f"{replay.settings.text}. {method.summary}",
        "Result": scene.verdict_so_far().removeprefix("Done.").strip(),
        "What was kept": f"{count(len(kept), 'case')}{': ' if kinds else ''}{kinds}. {replay.suited_for}",
    }
    return Account(_title(replay.dataset), f"{replay.headline}.", parts, list(replay.notes))


def _title(data: Dataset) -> str:
    return BUILT_IN[data.source].title if data.source in BUILT_IN else data.name


def _data(data: Dataset) -> str:
    size = f"{count(len(data), 'row')} with {count(len(data.feature_names), 'feature')}"
    if not data.target_column:
        return f"{size}."
    kind = "a number" if data.is_numeric else f"one of {len(data.classes):,} classes"
    return f"{size}, to predict “{data.target_column}”, {kind}."


def _sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:]}."
