"""Tell a workspace from a table. Light to import, since the window asks before it opens either."""

import os
from zipfile import BadZipFile, ZipFile, is_zipfile

from casesculpt.files.options import WORKSPACE_SUFFIX

WORKSPACE_INDEX = "workspace.json"


def is_workspace(path: str | os.PathLike[str]) -> bool:
    """By its content. One that is too damaged to tell goes by its name."""
    try:
        if os.path.isfile(path) and is_zipfile(path):
            with ZipFile(path) as archive:
                return WORKSPACE_INDEX in archive.namelist()
    except (OSError, BadZipFile, NotImplementedError, ValueError):
        pass
    return str(path).lower().endswith(WORKSPACE_SUFFIX)
