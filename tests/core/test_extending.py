"""The architecture page's own examples, each added as one module and one registry line."""

import pickle
import re
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from casesculpt import (
    EnergyCompress,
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
from casesculpt.compress import stopping
from casesculpt.compress.case_base import merits_along
from casesculpt.compress.examining import Examiner
from casesculpt.experiments.design import Design
from casesculpt.experiments.results import compare
from casesculpt.loading import from_arrays
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.space.registry import SPACES
from casesculpt.workspace import Workspace, save_workspace
from tests.conftest import FAULTS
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
    with pytest.raises(InputError, match="rows that have a class"):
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
    monkeypatch.delattr(type(result.space), "learn")
    np.testing.assert_array_equal(open_workspace(tmp_path / "saved.casesculpt").run.X, result.X)


@pytest.fixture
def folds_seen(monkeypatch):
    """Adds a stop rule that keeps the share of cases that does best out of fold."""
    seen, shares = [], np.array([1, 0.5, 0.25])

    def best_out_of_fold(evidence):
        seen[:] = [evidence.folds.fold(number, 3) for number in range(3)]
        merits = [
            merits_along(map(trace.at, (trace.steps * (1 - shares)).astype(int)), X, target)
            for trace, X, target in seen
        ]
        wanted = evidence.trace.steps * (1 - shares[np.hstack(merits).mean(axis=1).argmax()])
        return stopping.StopChoice(int(evidence.steps[evidence.steps <= wanted][-1]))

    monkeypatch.setitem(stopping.RULES, "folds", best_out_of_fold)
    return seen


def test_a_stop_rule_can_repeat_the_whole_job_in_folds(toys, noisy, folds_seen):
    result = run(noisy, Settings(similarity="spread", stop="folds"))
    assert result.step in (0, 90, 135)
    assert [(len(fold.X), len(fold.trace.problem.cases)) for fold in folds_seen] == [(60, 120)] * 3
    for fold in folds_seen:  # Each has a space of its own, so no row lies where it does in the run's.
        assert not np.isin(fold.X[:, 0], result.X[:, 0]).any()


def test_folds_keep_copies_together(folds_seen):
    data = load(FAULTS / "copies.csv")
    model = pickle.loads(pickle.dumps(EnergyCompress().fit(data.X, data.y)))
    assert model.trace_.choose("folds").step >= 0
    assert sum(len(fold.X) for fold in folds_seen) == len(data.X)
    for fold in folds_seen:
        assert not {*map(bytes, fold.X)} & {*map(bytes, fold.trace.problem.X)}
