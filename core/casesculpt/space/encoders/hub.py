"""A pretrained model's files: in a folder, or from the Hugging Face hub. Only `download` fetches any."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from casesculpt.errors import InputError, NotDownloaded
from casesculpt.work import Cancelled, checkpoint

# Otherwise the hub's client describes this computer in its requests.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_PATIENCE = 15  # seconds
_REFUSALS = (401, 403, 404)


@dataclass(frozen=True)
class ModelFiles:
    """Each of `needed` has the places where that file may be. The weights come last."""

    source: str
    needed: tuple[tuple[str, ...], ...]
    optional: tuple[str, ...]
    advice: str
    """For a model that lacks a needed file."""

    @property
    def is_here(self) -> bool:
        return all(any(map(self.local, names)) for names in self.needed)

    def local(self, name: str) -> Path | None:
        if os.path.isabs(self.source):
            return path if (path := Path(self.source, name)).is_file() else None
        from huggingface_hub import try_to_load_from_cache

        try:
            found = try_to_load_from_cache(self.source, name)
        except ValueError as error:
            raise self._unknown() from error
        return Path(found) if isinstance(found, str) else None

    def paths(self) -> list[Path]:
        """Of the needed files."""
        found = []
        for names in self.needed:
            if path := next(filter(None, map(self.local, names)), None):
                found.append(path)
            elif not os.path.isabs(self.source):
                raise NotDownloaded(self.source)
            else:
                raise self._lacking(names) if os.path.isdir(self.source) else self._unknown()
        return found

    def sizes(self) -> dict[str, int]:
        """What there is to download, in bytes. The hub is told only the model's name."""
        if os.path.isabs(self.source) and self.paths():
            return {}
        sizes = {name: size for name in self.optional if (size := self._size(name)) is not None}
        for names in self.needed:
            found = next(((name, size) for name in names if (size := self._size(name)) is not None), None)
            if found is None:
                raise self._lacking(names) if sizes else self._unknown()
            sizes.update([found])
        return sizes

    def download(self, sizes: dict[str, int]) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        stage, total, done = f"Downloading {self.source} ({megabytes(sizes)})", sum(sizes.values()) or 1, 0

        class Progress(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(file=StringIO(), disable=True)

            def update(self, n: Any = 1) -> None:
                nonlocal done
                checkpoint(stage, min((done := done + n) / total, 1))

        checkpoint(stage)
        with self._reaching():
            for name in sizes:
                hf_hub_download(self.source, name, etag_timeout=_PATIENCE, tqdm_class=Progress)

    def _size(self, name: str) -> int | None:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url
        from huggingface_hub.errors import HfHubHTTPError

        checkpoint("Asking for the model's size")
        with self._reaching():
            try:
                return get_hf_file_metadata(hf_hub_url(self.source, name), timeout=_PATIENCE).size or 0
            except HfHubHTTPError as error:
                if error.response.status_code not in _REFUSALS:
                    raise
        return None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:  # The hub's client changes its HTTP library, and its errors, by release.
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS):
                raise InputError(f"{self.source} cannot be saved: {error.strerror}.") from error
            raise InputError(
                f"{self.source} cannot be downloaded: the model hub does not answer, or this computer is "
                "offline. Try again when it is online, or choose a folder that holds the model."
            ) from error

    def _unknown(self) -> InputError:
        return InputError(f"There is no encoder {self.source}: no such folder, and no such model on the hub.")

    def _lacking(self, names: tuple[str, ...]) -> InputError:
        return InputError(f"The model {self.source} has no {names[-1]}. {self.advice}")


def megabytes(sizes: dict[str, int]) -> str:
    return f"{max(sum(sizes.values()) / 1e6, 1):,.0f} MB"
