"""The named settings and their plain-word labels. Light to import, so front ends list them at once."""

from dataclasses import dataclass, field
from importlib import import_module
from inspect import signature
from typing import Any


@dataclass(frozen=True, eq=False)
class Registered:
    """A line of a registry. What it names is imported only when it is wanted."""

    label: str
    summary: str
    path: str
    """`package.module.Name` within casesculpt: a class, or a function that makes one."""
    fixed: dict[str, Any] = field(default_factory=dict)
    takes_k: bool = False
    similarity: str = "given"
    """What a predictor uses unless it is told otherwise."""

    def load(self) -> Any:
        module, _, name = self.path.rpartition(".")
        return getattr(import_module(f"casesculpt.{module}"), name)

    def accepted(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Those of the parameters that it has."""
        own = signature(self.load()).parameters
        return {name: value for name, value in parameters.items() if name in own}

    def make(self, **offered: Any) -> Any:
        return self.load()(**self.fixed, **self.accepted(offered))


DISTANCES = {"euclidean": "Euclidean", "manhattan": "Manhattan", "cosine": "Cosine", "gower": "Gower"}
SCALINGS = {"standard": "Standardise", "range": "Range 0 to 1", "robust": "Quartiles", "none": "None"}
STOP_RULES = {
    "checked": "Checked out of fold",
    "guarded": "Near the best, checked",
    "one_se": "Near the best",
    "best": "Best accuracy",
    "loss": "Lowest loss",
    "size": "Target size",
}
VIEWS = {"pca": "PCA", "lda": "LDA", "features": "Two features", "tsne": "t-SNE"}

PAGE_SUFFIXES = (".html", ".htm")
