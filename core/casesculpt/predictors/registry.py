"""The predictors by name. Light to import: each one loads when it is built."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from casesculpt.errors import require_choice

if TYPE_CHECKING:
    from casesculpt.predictors.base import Predictor


@dataclass(frozen=True)
class Entry:
    label: str
    summary: str
    maker: str
    parameters: dict[str, Any] = field(default_factory=dict)
    takes_k: bool = False


PREDICTORS = {
    "knn": Entry("k-NN", "The k nearest cases vote.", "knn.KNN", takes_k=True),
    "knn-shrinking": Entry(
        "k-NN, shrinking k",
        "k falls as cases go, so far fewer are needed.",
        "shrinking_knn.ShrinkingKNN",
        takes_k=True,
    ),
    "coat": Entry("CoAT", "Picks the class that adds the fewest similarity inversions.", "coat.CoAT"),
    "ctcoat": Entry("CtCoAT", "CoAT with each inversion weighed by its size.", "ctcoat.CtCoAT"),
    "ap": Entry(
        "Analogical proportions", "Triples vote: a is to b as c is to t.", "analogy.AnalogicalProportions"
    ),
    "svm-linear": Entry(
        "SVM, linear", "Straight boundaries of widest margin.", "svm.SVM", {"kernel": "linear"}
    ),
    "svm-poly": Entry("SVM, polynomial", "Cubic boundaries of widest margin.", "svm.SVM", {"kernel": "poly"}),
    "svm-rbf": Entry("SVM, RBF", "Smooth boundaries of widest margin.", "svm.SVM", {"kernel": "rbf"}),
    "logistic": Entry("Logistic regression", "Refitted without each case.", "probabilistic.Probabilistic"),
    "naive-bayes": Entry("Naive Bayes", "Gaussian; refitted without each case.", "probabilistic.naive_bayes"),
    "forest": Entry("Random forest", "Ten trees, regrown without each case.", "probabilistic.small_forest"),
}


def make_predictor(name: str, k: int = 7, **parameters: Any) -> "Predictor":
    require_choice("predictor", name, PREDICTORS)
    entry = PREDICTORS[name]
    module, maker = entry.maker.split(".")
    if entry.takes_k:
        parameters["n_neighbors"] = k
    return getattr(import_module(f"casesculpt.predictors.{module}"), maker)(**entry.parameters, **parameters)
