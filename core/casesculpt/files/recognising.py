"""Tell our own files from tables. Light to import, since the window asks before it opens either."""

import os
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

from casesculpt.files.options import WORKSPACE_SUFFIX


class OwnFormat(NamedTuple):
    noun: str
    suffix: str
    version: int

    @property
    def member(self) -> str:
        """The index, within the zip."""
        return f"{self.noun}.json"

    def holds(self, path: str | os.PathLike[str]) -> bool:
        """By its content. One that is too damaged to tell goes by its name."""
        try:
            if os.path.isfile(path) and is_zipfile(path):
                with ZipFile(path) as archive:
                    return self.member in archive.namelist()
        except (OSError, BadZipFile, NotImplementedError, ValueError):
            pass
        return str(path).lower().endswith(self.suffix)


WORKSPACE, MODEL = OwnFormat("workspace", WORKSPACE_SUFFIX, 4), OwnFormat("model", ".casemodel", 2)
is_workspace = WORKSPACE.holds
