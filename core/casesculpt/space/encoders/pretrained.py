"""What pretrained encoders share: files that may need a download, and vectors that are worth keeping."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.data.media import Medium
from casesculpt.errors import InputError
from casesculpt.space.encoders.base import Encoder, of_unit_length
from casesculpt.space.encoders.hub import ModelFiles
from casesculpt.space.encoders.remembering import recalled, remember
from casesculpt.work import Cancelled, checkpoint

_SAVED_AT_A_TIME = 500


class Pretrained(Encoder):
    """`source` is a name on the hub, or a folder's whole path."""

    files: ModelFiles

    def __init__(self, source: str) -> None:
        self.source, self.phrase = source, f"as {Path(source).name} reads it"

    @abstractmethod
    def encode(self, medium: Medium, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        """These rows with their vectors, in batches, in any order."""

    def require_runnable(self) -> None:
        """Asked before anything is downloaded."""

    def has_read(self, medium: Medium) -> bool:
        return self._attachment in medium.attached

    @property
    def _attachment(self) -> str:
        return f"vectors of {self.source}"

    @property
    def _editions(self) -> str:
        return f"edition of {self.source}"

    def contents(self, medium: Medium) -> Array:
        if not self.has_read(medium):
            self.require_runnable()
            used = [*self.files.paths(), *filter(None, map(self.files.local, self.files.optional))]
            model = _fingerprint(tuple((path, path.stat().st_mtime_ns) for path in used))
            editions = np.tile(np.frombuffer(model, np.uint8), (len(medium.table), 1))
            medium.attached.update({self._editions: editions, self._attachment: self._read(medium, model)})
        return medium.attached[self._attachment]

    def edition(self, medium: Medium) -> Array:
        self.contents(medium)
        return medium.attached[self._editions][:1].ravel()

    def _read(self, medium: Medium, model: bytes) -> Floats:
        digests = [digest.tobytes() for digest in medium.digests]
        rows = np.unique(medium.rows_with(medium.keys[~np.isnan(medium.keys)]))
        known, unsaved = recalled(model, [digests[row] for row in rows]), dict[bytes, Floats]()
        new, stage = (
            np.array([row for row in rows if digests[row] not in known], int),
            f"Reading the {medium.kind}s with {Path(self.source).name}",
        )
        try:
            checkpoint(stage, len(known) / max(len(rows), 1))
            for batch, vectors in self.encode(medium, new) if len(new) else ():
                if not np.isfinite(vectors).all():
                    raise ValueError("it gives no numbers")
                unsaved.update(zip([digests[row] for row in batch], of_unit_length(vectors), strict=True))
                checkpoint(stage, (len(known) + len(unsaved)) / len(rows))
                if len(unsaved) >= _SAVED_AT_A_TIME:
                    remember(model, unsaved)
                    known, unsaved = known | unsaved, {}
        except (InputError, Cancelled, MemoryError):
            raise
        except Exception as error:  # Each library has errors of its own, with no common base.
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(f"The model {self.source} cannot encode {medium.kind}s: {cause}") from error
        finally:
            remember(model, unsaved)
        known |= unsaved
        blank = np.zeros_like(next(iter(known.values()), np.empty(0)))
        return np.array([known.get(digest, blank) for digest in digests], np.float32)


@lru_cache(8)
def _fingerprint(files: tuple[tuple[Path, int], ...]) -> bytes:
    """Of the files' contents, so that a model that changes under its name starts afresh."""
    whole = hashlib.sha256()
    for path, _ in files:
        with path.open("rb") as stream:
            whole.update(hashlib.file_digest(stream, "sha256").digest())
    return whole.digest()[:8]
