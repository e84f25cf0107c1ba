"""A folder of pictures as a table, with a class for each subfolder; and some of its pictures as a folder."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np

from casesculpt.errors import InputError, cause_of
from casesculpt.files.limits import MAX_PICTURES, require_pictures
from casesculpt.files.options import PICTURE_SUFFIXES
from casesculpt.files.pictures import passed_over, read_pictures
from casesculpt.files.table import Table
from casesculpt.files.writing import Destination
from casesculpt.words import listed
from casesculpt.work import checkpoint

_PARTS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval"}
_MOST_FILES = 3 * MAX_PICTURES


def picture_paths(folder: str) -> Iterator[PurePosixPath]:
    """Within the folder, in the same order on every system. Hidden files and a Mac's leftovers are none."""
    seen, files = set(), 0
    for place, folders, names in os.walk(folder, followlinks=True):
        checkpoint("Looking for pictures")
        if (real := os.path.realpath(place)) in seen:  # A link may lead back up.
            folders.clear()
            continue
        seen.add(real)
        if (files := files + len(names) + len(folders)) > _MOST_FILES:
            raise InputError(f"{folder} holds more than {_MOST_FILES:,} files. Open a smaller folder.")
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX", "@eaDir")))
        within = PurePosixPath(*Path(place).relative_to(folder).parts)
        for name in sorted(names):
            if name.lower().endswith(PICTURE_SUFFIXES) and not name.startswith("."):
                yield within / name


def read_folder(folder: str) -> Table:
    name, paths = Path(folder).name, list(islice(picture_paths(folder), MAX_PICTURES + 1))
    require_pictures(name, len(paths))
    if not paths:
        raise InputError(f"The folder {name} holds no picture. Open a table, or a folder of pictures.")
    attached = read_pictures([os.path.join(folder, path) for path in paths])
    note, is_read = passed_over(list(map(str, paths)), attached["faults"]), attached["digests"].any(axis=1)
    if not is_read.any():
        raise InputError(f"The folder {name} holds no picture that can be used. {note}")

    classes, pooled = _classes(paths)
    rows, headers = (
        [[str(path), label] for path, label in zip(paths, classes, strict=True)],
        ["picture", "class"],
    )
    table = Table.from_rows(name, headers, rows, types={0: "picture", 1: "category"}, roles={1: "class"})
    table = replace(table, attached={0: attached}, folder=folder, notes=tuple(filter(None, [note, pooled])))
    return table.take(np.flatnonzero(is_read)).select([0, 1] if any(classes) else [0])


def _classes(paths: list[PurePosixPath]) -> tuple[list[str], str]:
    """The first level of folders that neither wraps all the rest nor splits it for testing. And a note."""
    folders, note = [path.parent.parts for path in paths], ""
    while tops := sorted({parts[0] for parts in folders if parts}):
        is_split = {top.lower() for top in tops} <= _PARTS
        if not (is_split or (len(tops) == 1 and any(len(parts) > 1 for parts in folders))):
            break
        if len(tops) > 1:
            note = (
                f"The folders {listed(tops)} are read as one set. To keep them apart, open one of them, "
                "and give the other as the test rows (--test FOLDER)."
            )
        folders = [parts[1:] for parts in folders]
    return [parts[0] if parts else "" for parts in folders], note


def require_empty_folder(path: Destination) -> Path:
    folder = Path(os.path.abspath(os.path.expanduser(path)))
    if folder.exists() and not (folder.is_dir() and not os.listdir(folder)):
        raise InputError(f"{path} is there already. Choose a new or empty folder for the pictures.")
    return folder


def write_folder(sources: list[str], classes: list[str], path: Destination) -> None:
    """Copies of the files, in a subfolder for each class. The folder appears whole or not at all."""
    folder, taken = require_empty_folder(path), set[str]()
    try:
        with TemporaryDirectory(prefix=".casesculpt-", dir=folder.parent) as temporary:
            subfolders = {label: _unused(_as_name(label), "", taken) for label in dict.fromkeys(classes)}
            for source, label in zip(sources, classes, strict=True):
                checkpoint("Copying the pictures", len(taken) / (len(sources) + len(subfolders)))
                name = _unused(f"{subfolders[label]}/{Path(source).stem}", Path(source).suffix, taken)
                (copy := Path(temporary, "kept", name)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
            if folder.exists():
                folder.rmdir()
            os.rename(Path(temporary, "kept"), folder)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {cause_of(error)} ({error.filename}).") from error


def _as_name(label: str) -> str:
    """A class may be called anything, even "../x"."""
    safe = "".join(letter if letter.isprintable() and letter not in '<>:"/\\|?*' else "_" for letter in label)
    return safe[:60].strip(". ") or "_"


def _unused(stem: str, suffix: str, taken: set[str]) -> str:
    name, copy = stem + suffix, 1
    while name.casefold() in taken:
        name = f"{stem} ({(copy := copy + 1)}){suffix}"
    taken.add(name.casefold())
    return name
