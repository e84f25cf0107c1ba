"""Which view to open in: the one that agrees best with the model."""

from typing import Protocol

from casesculpt.arrays import Floats
from casesculpt.data.target import Target
from casesculpt.maps.projection import Projection, is_curve
from casesculpt.space.base import Space
from casesculpt.space.views import View

GOOD_ENOUGH = 0.9
"""Above this agreement, t-SNE is not worth its time and its distortion."""
NOISE = 0.03
_WORTH_THE_DISTORTION = 0.08
Judged = tuple[Projection, float]


class Mappable(Protocol):
    """A run or a replay."""

    @property
    def X(self) -> Floats: ...
    @property
    def space(self) -> Space: ...
    @property
    def target(self) -> Target: ...
    def project(self, view: View) -> Projection: ...
    def agreement(self, projection: Projection) -> float: ...


def quick_view(subject: Mappable) -> Judged:
    """The better linear view, and its agreement. PCA, the plainer one, wins when it is close."""
    is_plain = subject.X.shape[1] == len(subject.space.weights) and not subject.space.distance.levels.any()
    if is_plain and (subject.X.shape[1] == 2 or is_curve(subject.space, subject.target)):
        return subject.project(View("features")), 1.0
    pca = subject.project(View("pca"))
    best = pca, subject.agreement(pca)
    return (
        best
        if best[1] >= 1 - NOISE or len(subject.target.group_names) < 2
        else _better(subject, best, "lda", NOISE)
    )


def best_view(subject: Mappable, quick: Judged) -> Judged:
    """`quick`, or t-SNE if that is poor and t-SNE does better. This can take seconds."""
    return quick if quick[1] >= GOOD_ENOUGH else _better(subject, quick, "tsne", _WORTH_THE_DISTORTION)


def _better(subject: Mappable, current: Judged, kind: str, margin: float) -> Judged:
    projection = subject.project(View(kind))
    score = subject.agreement(projection)
    return (projection, score) if score > current[1] + margin else current
