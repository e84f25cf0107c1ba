"""Understand and shrink a case base.

Names load on first use, because scikit-learn and numba take seconds to import and the window
and `--help` must not wait for them.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_HOMES = {
    "CNNR": "selectors.cnnr",
    "ENN": "selectors.enn",
    "IB3": "selectors.ib3",
    "KNN": "predictors.knn",
    "SVM": "predictors.svm",
    "XLDIS": "selectors.xldis",
    "AnalogicalProportions": "predictors.analogy",
    "Cancelled": "work",
    "CoAT": "predictors.coat",
    "CtCoAT": "predictors.ctcoat",
    "Distance": "space.distance",
    "Edit": "compress.edits",
    "EnergyCompress": "compress.estimator",
    "EnergyCompressRegressor": "compress.estimator",
    "KNNRegressor": "predictors.regressors",
    "WeightedVoteRegressor": "predictors.regressors",
    "InputError": "errors",
    "LSSm": "selectors.lssm",
    "Medoids": "selectors.medoids",
    "Probabilistic": "predictors.probabilistic",
    "RandomSelector": "selectors.random",
    "Recipe": "compress.recipes",
    "WeightedVote": "predictors.vote",
    "View": "space.views",
    "Settings": "compress.settings",
    "ShrinkingKNN": "predictors.shrinking_knn",
    "SieveStreaming": "stream.sieve",
    "CNNFootprint": "stream.footprint",
    "COVFootprint": "stream.footprint",
    "FootprintDeletion": "stream.deletion",
    "OfflineGreedy": "stream.greedy",
    "RCFootprint": "stream.footprint",
    "RFCFootprint": "stream.footprint",
    "SieveStreamingPlusPlus": "stream.sieve",
    "StreamSettings": "stream.settings",
    "Swap": "stream.swap",
    "load": "loading",
    "load_model": "compress.model_file",
    "read_weights": "data.weights",
    "show": "showing",
    "review": "review.findings",
    "replay": "stream.replays",
    "open_workspace": "workspace",
    "run": "compress.runs",
}
__all__ = sorted(_HOMES)
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'casesculpt' has no attribute {name!r}")
    return getattr(import_module(f"casesculpt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        """`review` is a function, and importing the folder of that name must not put that in its place."""
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
