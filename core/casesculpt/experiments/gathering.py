"""The data sets of an experiment, from built-in names, files and folders."""

import os
from collections.abc import Iterable, Sequence
from glob import glob
from pathlib import Path

from casesculpt.data.dataset import Dataset
from casesculpt.data.finding import locate
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.experiments.design import Design
from casesculpt.files.folders import picture_paths
from casesculpt.files.options import TABLE_SUFFIXES, ImportOptions
from casesculpt.files.writing import require_separate
from casesculpt.loading import load, to_predict
from casesculpt.space.encoders.choosing import Consent, encode_now
from casesculpt.words import count
from casesculpt.work import checkpoint

Data = str | os.PathLike[str] | Dataset | Sources

_MOST_ROWS_OF_A_SMALL_SET = 100


def gather(
    given: Iterable[Data], design: Design, options: ImportOptions | None = None, download: Consent = True
) -> tuple[list[Sources], list[str]]:
    """The usable sets, and notes on them. One bad file among several is passed over."""
    usable, causes, guesses = [], [], []
    for item in dict.fromkeys(each for entry in given for each in _unfolded(entry)):
        checkpoint()
        try:
            data = (
                item
                if isinstance(item, Dataset | Sources)
                else to_predict(load(item, options=options, download=download))
            )
            sources = data if isinstance(data, Sources) else Sources(data)
            sources.main.require_features()
            sources.main.require_outcomes()
            for part in sources.parts:
                encode_now(part)
        except InputError as error:
            causes.append((Path(item).name if isinstance(item, str) else "a data set", str(error)))
        else:
            usable.append(sources)
            if isinstance(item, str) and os.path.isabs(item) and _is_in_doubt(sources.main):
                guesses.append(f"“{sources.main.target_column}” in {sources.main.name}")
    if not usable:
        raise InputError(causes[0][1] if causes else "Choose at least one data set.")
    notes = [f"Left out {name}: {cause}" for name, cause in causes]
    if 0 < len(numeric := [each for each in usable if each.main.is_numeric]) < len(usable):
        usable, names = [each for each in usable if each not in numeric], (each.main.name for each in numeric)
        notes.append(f"Left out, since numbers and classes are not measured alike: {', '.join(names)}.")
    small = [each for each in usable if len(each.main) <= _MOST_ROWS_OF_A_SMALL_SET]
    if design.protocol == "everyday" and 0 < len(small) < len(usable):
        usable, names = [each for each in usable if each not in small], (each.main.name for each in small)
        notes.append(f"Left out for having {_MOST_ROWS_OF_A_SMALL_SET} rows or fewer: {', '.join(names)}.")
    for each in usable:
        if changed := int(each.main.is_changed.sum()):
            notes.append(f"{each.main.name} has your changes to {count(changed, 'row')}, in test rows too.")
    if guesses:
        notes.append(f"Taken as the column to predict, by a guess (--target COLUMN): {', '.join(guesses)}.")
    return usable, notes


def suited(design: Design, data: Sequence[Sources]) -> Design:
    return design.for_numbers() if data[0].main.is_numeric else design


def require_not_an_input(path: str | os.PathLike[str], data: Iterable[Sources]) -> None:
    require_separate([path], [part.source for sources in data for part in sources.parts])


def _is_in_doubt(data: Dataset) -> bool:
    return data.target_is_guess and str(data.target_column).casefold() != "class"


def _unfolded(item: Data) -> list[Data]:
    if isinstance(item, Dataset | Sources):
        return [item]
    folder = Path(os.path.expanduser(item))
    # Windows' shells leave * as it is.
    if not os.path.exists(folder) and (matches := sorted(glob(str(folder)))):
        return [each for match in matches for each in _unfolded(match)]
    if not os.path.isdir(folder):
        return [locate(item)]  # A mistyped name stops everything, before any long work.
    # Hidden files, and the lock files that spreadsheets leave, are not data.
    visible = sorted(folder.glob("[!.~]*"))
    tables = [path for path in visible if path.suffix.lower() in TABLE_SUFFIXES and path.is_file()]
    # A folder of pictures often has a list or a page of its own beside the subfolders.
    if len(tables) <= 1 and any(len(path.parts) > 1 for path in picture_paths(str(folder))):
        return [os.path.abspath(folder)]
    if not tables:
        raise InputError(f"The folder {item} holds no pictures and no table ({', '.join(TABLE_SUFFIXES)}).")
    return [os.path.abspath(path) for path in tables]
