"""Which encoder reads each of a table's texts, pictures and vectors, and fetching those that are missing."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from casesculpt.data.schema import Schema
from casesculpt.errors import InputError, NotDownloaded
from casesculpt.space.encoders.base import Encoder
from casesculpt.space.encoders.hub import ModelFiles, megabytes
from casesculpt.space.encoders.pretrained import Pretrained
from casesculpt.space.encoders.registry import ENCODERS, PRETRAINED, encoders_for, listed_name

Consent = bool | Callable[[str, str], bool]
"""Whether a model may be downloaded, or a function that is given its name and size, and asks."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def settled(encoder: str | None) -> str | None:
    """A folder by its whole path, which still holds in a saved file and in another working folder."""
    if (
        encoder
        and encoder.lower() not in (*ENCODERS, PRETRAINED)
        and os.path.isdir(folder := os.path.expanduser(encoder))
    ):
        return os.path.abspath(folder)
    return encoder


def encoders_of(schema: Schema) -> dict[int, Encoder]:
    """By feature. Where there are both, a model that is not listed is for the texts, not the pictures."""
    asked, kinds = settled(schema.options.encoder), {at: parts[0].kind for at, parts in schema.media.items()}
    encoded = [kind for kind in ("text", "picture") if kind in kinds.values()]
    names = {kind: listed_name(kind, asked) for kind in encoded}
    chosen = {
        kind: ENCODERS[names.get(kind) or next(iter(encoders_for(kind)))].make() for kind in kinds.values()
    }
    if asked and encoded and not any(names.values()):
        offered = encoders_for(encoded[0])
        if not (os.path.isabs(asked) or _HUB_NAME.fullmatch(asked)):
            raise InputError(
                f"Unknown encoder {asked!r} for {encoded[0]}s. Choose {', '.join(offered)}, a model on the "
                "hub by its owner/name, or a model's folder."
            )
        chosen[encoded[0]] = next(entry for entry in offered.values() if entry.source).load()(asked)
    return {at: chosen[kind] for at, kind in kinds.items()}


class Download(NamedTuple):
    files: ModelFiles
    sizes: dict[str, int]

    @property
    def size(self) -> str:
        return megabytes(self.sizes)

    def fetch(self) -> None:
        self.files.download(self.sizes)


def absent_models(schema: Schema, for_new_rows: bool = False) -> list[ModelFiles]:
    """Those that must be downloaded first. This asks nothing of the network."""
    absent = []
    for at, encoder in encoders_of(schema).items():
        if isinstance(encoder, Pretrained) and (for_new_rows or not encoder.has_read(schema.media[at][0])):
            encoder.require_runnable()
            if not encoder.files.is_here and encoder.files not in absent:
                absent.append(encoder.files)
    return absent


def encode_now(schema: Schema) -> None:
    """Before the data goes to other processes, which would each do it again."""
    for at, encoder in encoders_of(schema).items():
        encoder.contents(schema.media[at][0])


def downloads_for(schema: Schema, for_new_rows: bool = False) -> list[Download]:
    return [Download(files, files.sizes()) for files in absent_models(schema, for_new_rows)]


def fetch_models(schema: Schema, consent: Consent, for_new_rows: bool = False) -> None:
    """Without consent, nothing happens here, and whatever needs the model is refused."""
    for download in downloads_for(schema, for_new_rows) if consent else ():
        if callable(consent) and not consent(download.files.source, download.size):
            raise NotDownloaded(download.files.source)
        download.fetch()
