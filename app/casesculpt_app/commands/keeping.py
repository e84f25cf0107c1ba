"""The options that take kept vectors and pictures away, for every command that keeps rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from casesculpt_app import engine
from casesculpt_app.commands.console import option

OutVectors = Annotated[Path | None, option("FILE", "Write the kept rows' own vectors (.npy).")]
OutPictures = Annotated[Path | None, option("FOLDER", "Copy the kept pictures to a new folder, by class.")]


class KeptMedia(NamedTuple):
    vectors: Path | None
    pictures: Path | None

    def require_room(self) -> None:
        if self.vectors:
            engine.require_vector_suffix(self.vectors)
        if self.pictures:
            engine.require_empty_folder(self.pictures)

    def require_in(self, dataset: "engine.Dataset") -> None:
        for kind, path in zip(("vector", "picture"), self, strict=True):
            if path:
                engine.exports.require_medium(dataset, kind)

    def write(self, dataset: "engine.Dataset", kept: "Sequence[int] | engine.Ints") -> None:
        if self.vectors:
            engine.exports.write_kept_vectors(dataset, kept, self.vectors)
        if self.pictures:
            engine.exports.write_kept_pictures(dataset, kept, self.pictures)
