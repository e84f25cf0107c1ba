"""The predictors by name. Light to import: each one loads when it is built."""

from typing import TYPE_CHECKING, Any

from casesculpt.choices import Entry
from casesculpt.errors import require_choice

if TYPE_CHECKING:
    from casesculpt.predictors.base import Predictor

PREDICTORS = {
    "knn": Entry("k-NN", "The k nearest cases vote.", "predictors.knn.KNN"),
    "knn-shrinking": Entry(
        "k-NN, shrinking k",
        "k falls as cases go, so far fewer are needed.",
        "predictors.shrinking_knn.ShrinkingKNN",
    ),
    "coat": Entry(
        "CoAT", "Picks the class that adds the fewest similarity inversions.", "predictors.coat.CoAT"
    ),
    "ctcoat": Entry("CtCoAT", "CoAT with each inversion weighed by its size.", "predictors.ctcoat.CtCoAT"),
    "ap": Entry(
        "Analogical proportions",
        "Triples vote: a is to b as c is to t.",
        "predictors.analogy.AnalogicalProportions",
    ),
    "svm-linear": Entry(
        "SVM, linear", "Straight boundaries of widest margin.", "predictors.svm.SVM", {"kernel": "linear"}
    ),
    "svm-poly": Entry(
        "SVM, polynomial", "Cubic boundaries of widest margin.", "predictors.svm.SVM", {"kernel": "poly"}
    ),
    "svm-rbf": Entry(
        "SVM, RBF", "Smooth boundaries of widest margin.", "predictors.svm.SVM", {"kernel": "rbf"}
    ),
    "logistic": Entry(
        "Logistic regression", "Refitted without each case.", "predictors.probabilistic.Probabilistic"
    ),
    "naive-bayes": Entry(
        "Naive Bayes", "Gaussian; refitted without each case.", "predictors.probabilistic.naive_bayes"
    ),
    "forest": Entry(
        "Random forest", "Ten trees, regrown without each case.", "predictors.probabilistic.small_forest"
    ),
}
TAKE_K = ("knn", "knn-shrinking")


def make_predictor(name: str, k: int = 7, **offered: Any) -> "Predictor":
    """The predictor takes those of the offered parameters that it has."""
    require_choice("predictor", name, PREDICTORS)
    return PREDICTORS[name].make(n_neighbors=k, **offered)
