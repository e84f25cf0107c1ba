"""Tell columns of sentences, of pictures' paths and of vectors, and decide which of them are features."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from casesculpt.data.contents import Contents
from casesculpt.data.guessing import is_named_as_identifier, is_named_as_remark
from casesculpt.files.cells import holds_vectors
from casesculpt.files.options import MEDIA, PICTURE_SUFFIXES
from casesculpt.files.pictures import located
from casesculpt.files.table import Table
from casesculpt.files.vectors import spells_vectors

_SAMPLE = 50
_NOT_WORDS = re.compile(r"\S*[\d/\\@_]\S*")  # A code, a path or an address.


def pictures_or_vectors(column: Contents, table: Table) -> str | None:
    """The kind of a column of either."""
    if holds_vectors(column.cells) or column.declared in ("picture", "vector"):
        return column.declared
    if column.numbers or column.declared == "category" or not column.filled:
        return None
    if spells_vectors(column.cells):
        return "vector"
    if "digests" in table.attached.get(column.index, ()):
        return "picture"
    found = (os.path.isfile(located(table.folder, text)) for text in _picture_names(column))
    return "picture" if any(found) else None


def _picture_names(column: Contents) -> list[str]:
    texts = list(column.texts)[:: 1 + len(column.texts) // _SAMPLE]
    names = [text for text in texts if text.strip().lower().endswith(PICTURE_SUFFIXES)]
    return names if len(names) >= 0.8 * len(texts) else []


def lost_pictures(contents: Sequence[Contents], table: Table) -> str:
    """A message, if a column names pictures of which none is there."""
    for column in contents:
        if not column.numbers and (names := _picture_names(column)):
            return (
                f"{column.name} names pictures, such as “{names[0].strip()[:80]}”, but they are not there. "
                f"Their paths must start from {table.folder or 'the current folder'}, or be whole."
            )
    return ""


def could_be_short_texts(column: Contents) -> bool:
    """For a column that passes for an identifier since its cells all differ, when nothing else is left."""
    if column.numbers or (is_named_as_identifier(column) and "name" not in column.name.lower()):
        return False
    texts = [text.strip() for text in islice(column.texts, _SAMPLE)]
    is_wordy = [any(map(str.isalpha, _NOT_WORDS.sub("", text))) or not text.isascii() for text in texts]
    return bool(np.mean(is_wordy) > 0.7) and not _picture_names(column)


def media_roles(
    contents: Sequence[Contents], kinds: Sequence[str], roles: Sequence[str], decided: Collection[int]
) -> dict[int, str]:
    """Vectors are features. Pictures, or else texts, become features only where there is no other."""
    free = [column for column in contents if kinds[column.index] in MEDIA and column.index not in decided]
    of_kind = {kind: [column.index for column in free if kinds[column.index] == kind] for kind in MEDIA}
    texts = [index for index in of_kind["text"] if not is_named_as_remark(contents[index])] or of_kind["text"]
    found = dict.fromkeys(of_kind["vector"], "feature") | dict.fromkeys(of_kind["picture"], "name")
    if of_kind["vector"] or ("vector", "feature") in zip(kinds, roles, strict=True):
        return found | dict.fromkeys(texts[:1], "name")  # The vectors stand for them.
    if "feature" not in roles:
        found |= dict.fromkeys(of_kind["picture"] or texts, "feature")
    return found
