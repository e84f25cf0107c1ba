import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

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
    if report.skipped and "shared" in item.fixturenames and (BESIDE.is_dir() or SHARED.is_dir()):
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
