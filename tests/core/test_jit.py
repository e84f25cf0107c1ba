import os
import subprocess
import sys

import pytest

PARTS = """
from typing import NamedTuple

from casesculpt.jit import kernel
from toy.constants import OFFSET


class Pair(NamedTuple):
    first: int
    second: int


@kernel
def doubled(number):
    return 2 * number + OFFSET
"""
WHOLE = """
from casesculpt.jit import kernel
{imports}


@kernel
def total(pair):
    return {prefix}doubled({prefix}Pair(pair[0], pair[1]).first)
"""
REPORT = (
    "from toy import parts, whole\nprint(whole.total(parts.Pair(1, 10)), bool(whole.total.stats.cache_hits))"
)


@pytest.fixture
def toy(tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    whole = WHOLE.format(imports="from toy.parts import (\n    Pair,\n    doubled,\n)", prefix="")
    for name, source in {"__init__": "", "constants": "OFFSET = 0", "parts": PARTS, "whole": whole}.items():
        (package / f"{name}.py").write_text(source)
    return package


def start(toy, **environment):
    """The kernel's result in a new process, and whether it came from the cache."""
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    command = [sys.executable, "-B", "-c", REPORT]
    ended = subprocess.run(command, cwd=toy.parent, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_a_kernel_follows_what_it_uses_from_other_files_and_leaves_no_old_files(toy):
    assert start(toy) == "2 False"
    files = len(list(toy.rglob("*.nb[ic]")))
    (toy / "unrelated.py").write_text("OFFSET = 7")
    assert start(toy) == "2 True"
    edit(toy / "parts.py", "2 * number", "3 * number")
    assert start(toy) == "3 False"
    edit(toy / "constants.py", "0", "100")
    assert start(toy) == "103 False"
    edit(toy / "parts.py", "first: int\n    second: int", "second: int\n    first: int")
    assert start(toy) == "130 False"
    assert len(list(toy.rglob("*.nb[ic]"))) == files > 0


@pytest.mark.parametrize("imports", ["from . import parts", "import toy.parts as parts"])
def test_other_forms_of_import_count_too(toy, imports):
    (toy / "whole.py").write_text(WHOLE.format(imports=imports, prefix="parts."))
    assert start(toy) == "2 False"
    edit(toy / "constants.py", "0", "100")
    assert start(toy) == "102 False"


def test_an_old_index_is_never_read(toy):
    """It may name a class that has since moved."""
    assert start(toy) == "2 False"
    for index in toy.rglob("*.nbi"):
        index.write_bytes(b"cannot be unpickled")
    edit(toy / "constants.py", "0", "100")
    assert start(toy) == "102 False"


@pytest.mark.skipif(sys.platform != "linux", reason="Moves the user's cache by an XDG variable.")
def test_kernels_run_where_nothing_can_be_written(toy):
    blocked = toy / "__pycache__"
    blocked.write_text("A file, so no folder can be made here.")
    assert [start(toy, XDG_CACHE_HOME=str(blocked)) for _ in range(2)] == ["2 False", "2 False"]
