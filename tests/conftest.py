import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # Few users there may make links, and Wine only pretends to.
    os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS", "1")

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

BESIDE = Path(__file__).parents[2] / "shared" / "data"
SHARED = Path(os.environ.get("CASESCULPT_TEST_DATA", BESIDE))
FAULTS = Path(__file__).parent / "fixtures" / "faults"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where the reference data is at hand, a test of it that is skipped has failed."""
    report = yield
    lacks_the_extra = "dinov2" in item.fixturenames and not find_spec("torch")
    has_its_data = "shared" in item.fixturenames and (BESIDE.is_dir() or SHARED.is_dir())
    if report.skipped and has_its_data and not lacks_the_extra:
        report.outcome, report.longrepr = "failed", f"The reference data is there, yet: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """Real data sets that the project may not redistribute."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data: set CASESCULPT_TEST_DATA to its folder")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; returns (status, standard output, standard error)."""
    from casesculpt_app.cli import main

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return (ended.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CASESCULPT_CACHE", str(tmp_path / "cache"))


def real_model(source):
    """Its files by name, downloaded once. A computer that cannot reach the hub skips the test."""
    from casesculpt.errors import InputError
    from casesculpt.space.encoders.registry import ENCODERS

    encoder = ENCODERS[source].make()
    try:
        encoder.require_runnable()
        if not encoder.files.is_here:
            encoder.files.download(encoder.files.sizes())
    except InputError as error:
        pytest.skip(str(error))
    names = (name for choices in encoder.files.needed for name in choices)
    return {name: path for name in names if (path := encoder.files.local(name))}


@pytest.fixture(scope="session")
def minilm():
    return real_model("minilm")


@pytest.fixture(scope="session")
def dinov2():
    return real_model("dinov2")


@pytest.fixture
def hub(minilm, monkeypatch, tmp_path):
    """MiniLM is on a hub, and not yet on this computer. Gives the requests that are made."""
    from tests.media import MINILM, local_hub

    models = {MINILM: minilm, "some/other": {"tokenizer.json": minilm["tokenizer.json"]}}
    with local_hub(monkeypatch, tmp_path / "models", models) as requests:
        yield requests
