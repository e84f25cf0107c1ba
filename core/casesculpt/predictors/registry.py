"""The predictors by name. Light to import: each one loads when it is built."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from casesculpt.choices import Registered
from casesculpt.errors import InputError, require_choice

if TYPE_CHECKING:
    from casesculpt.predictors.base import Predictor

PREDICTORS = {
    "vote": Registered(
        "Weighted vote",
        "Near cases vote, the nearer the louder. It needs the fewest cases.",
        "predictors.vote.WeightedVote",
        similarity="auto",
    ),
    "knn": Registered("k-NN", "The k nearest cases vote.", "predictors.knn.KNN", takes_k=True),
    "knn-shrinking": Registered(
        "k-NN, shrinking k",
        "k falls as cases go, so far fewer are needed.",
        "predictors.shrinking_knn.ShrinkingKNN",
        takes_k=True,
    ),
    "coat": Registered(
        "CoAT", "Picks the class that adds the fewest similarity inversions.", "predictors.coat.CoAT"
    ),
    "ctcoat": Registered(
        "CtCoAT", "CoAT with each inversion weighed by its size.", "predictors.ctcoat.CtCoAT"
    ),
    "ap": Registered(
        "Analogical proportions",
        "Triples vote: a is to b as c is to t.",
        "predictors.analogy.AnalogicalProportions",
    ),
    "svm-linear": Registered(
        "SVM, linear", "Straight boundaries of widest margin.", "predictors.svm.SVM", {"kernel": "linear"}
    ),
    "svm-poly": Registered(
        "SVM, polynomial", "Cubic boundaries of widest margin.", "predictors.svm.SVM", {"kernel": "poly"}
    ),
    "svm-rbf": Registered(
        "SVM, RBF", "Smooth boundaries of widest margin.", "predictors.svm.SVM", {"kernel": "rbf"}
    ),
    "logistic": Registered(
        "Logistic regression", "Refitted without each case.", "predictors.probabilistic.Probabilistic"
    ),
    "naive-bayes": Registered(
        "Naive Bayes", "Gaussian; refitted without each case.", "predictors.probabilistic.naive_bayes"
    ),
    "forest": Registered(
        "Random forest", "Ten trees, regrown without each case.", "predictors.probabilistic.small_forest"
    ),
}
FOR_NUMBERS = ("vote", "knn")
TAKE_K = tuple(name for name, entry in PREDICTORS.items() if entry.takes_k)


def needs_classes(title: str) -> str:
    return (
        f"{title} needs classes, and the outcome is a number. Use the weighted vote or k-NN, "
        "or cut the outcome into bins (--bins 3)."
    )


def make_predictor(name: str, k: int = 7, outcome: str = "class", **offered: Any) -> "Predictor":
    """The predictor takes those of the offered parameters that it has."""
    require_choice("predictor", name, PREDICTORS)
    entry = PREDICTORS[name]
    if outcome == "number":
        if name not in FOR_NUMBERS:
            raise InputError(needs_classes(entry.label))
        entry = replace(entry, path=f"predictors.regressors.{entry.path.rpartition('.')[2]}Regressor")
    return entry.make(**offered, **({"n_neighbors": k} if name in TAKE_K else {}))
