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

SHARED = Path(os.environ.get("CASESCULPT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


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
