"""The architecture page's own examples, each added as one module and one registry line."""

import re
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from casesculpt import (
    InputError,
    Settings,
    StreamSettings,
    View,
    load,
    open_workspace,
    replay,
    run,
)
from casesculpt.choices import Registered
from casesculpt.compress.examining import Examiner
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.space.registry import SPACES
from casesculpt.workspace import Workspace, save_workspace
from tests.core import test_contract as contract

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")


@pytest.fixture
def toys(monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    for source, line, registry in ((*blocks[:2], PREDICTORS), (*blocks[2:4], SPACES)):
        ((name, entry),) = eval(f"{{{line}}}", {"Registered": Registered}).items()
        module = ModuleType(f"casesculpt.{entry.path.rpartition('.')[0]}")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(source, vars(module))
        monkeypatch.setitem(registry, name, entry)


@pytest.fixture
def noisy():
    random = np.random.default_rng(0)
    y = np.arange(240) % 2
    return from_arrays(np.c_[y + random.normal(0, 0.25, 240), random.normal(size=(240, 40))], y)


def accuracy(result, step=0):
    return (result.predict(result.dataset, step) == result.dataset.y)[result.test].mean()


def test_the_toy_predictor_compresses_and_explains(toys, cli):
    result = run(load("iris"), Settings("centroid"))
    assert len(result.kept()) < 30 and accuracy(result, result.step) > 0.7
    examiner, case = Examiner(result.trace), result.trace.order[5]
    influence = examiner.consequences(5, case).influence
    assert influence @ result.trace.weights() == pytest.approx(examiner.competence(5)[case])
    assert cli("compress", "iris", "--predictor", "centroid")[1].startswith(f"{len(result.kept())} of 112")


def test_the_toy_predictor_keeps_the_contract(toys):
    contract.test_a_predictor_still_answers_with_one_case_or_none("centroid")
    contract.test_a_predictor_picks_the_lowest_energy_and_survives_pickling("centroid")
    contract.test_every_predictor_can_be_compressed_for("centroid")


def test_the_toy_space_serves_compress_stream_and_compare(toys, noisy):
    plain, learnt = (run(noisy, Settings(similarity=name)) for name in ("given", "spread"))
    assert accuracy(learnt) > max(0.9, accuracy(plain))
    trial = compare([noisy], Design("whole", ("knn",), (), 1, similarity="spread")).trials[0]
    assert trial.before.accuracy == accuracy(learnt)
    streamed = replay(noisy, StreamSettings(similarity="spread", rivals=()))
    assert streamed.space.learnt["weights"].argmax() == 0 and len(streamed.kept)
    assert run(noisy, Settings(similarity="spread", learn_in=View("pca"))).X.shape == (240, 2)
    with pytest.raises(InputError, match="rows that have an outcome"):
        replay(from_arrays(noisy.X, None), StreamSettings(similarity="spread"))


def test_test_rows_teach_a_space_nothing(toys, noisy):
    first = run(noisy, Settings(similarity="spread"))
    X = noisy.X.copy()
    X[first.test] = 99
    second = run(from_arrays(X, noisy.y), first.settings)
    assert second.test.tolist() == first.test.tolist()
    np.testing.assert_array_equal(second.space.learnt["weights"], first.space.learnt["weights"])


def test_a_workspace_keeps_what_its_space_had_learnt(toys, noisy, tmp_path, monkeypatch):
    result = run(noisy, Settings(similarity="spread"))
    save_workspace(Workspace(result.sources, result), tmp_path / "saved.casesculpt")
    monkeypatch.setattr(type(result.space), "learn", None)
    reopened = open_workspace(tmp_path / "saved.casesculpt").run
    np.testing.assert_array_equal(
        reopened.space.distance(result.X, result.X), result.space.distance(result.X, result.X)
    )
