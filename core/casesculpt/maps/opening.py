"""Which view to open a run in: the one that agrees best with the model."""

import numpy as np

from casesculpt.compress.runs import Run
from casesculpt.maps.decision import agreement, agreement_rows
from casesculpt.maps.projection import Projection
from casesculpt.space.views import View

GOOD_ENOUGH = 0.9
"""Above this agreement, t-SNE is not worth its time and its distortion."""
NOISE = 0.03


def opening_agreement(run: Run, projection: Projection) -> float:
    rows, predictor = agreement_rows(run.test, run.train), run.problem.predictor
    queries = np.vstack([projection.cases_at(projection.xy[rows]), run.X[rows]])
    return agreement(*np.split(predictor.state(queries).predictions(), 2))


def quick_view(run: Run) -> tuple[Projection, float]:
    """The better linear view, and its agreement. PCA, the plainer one, wins when it is close."""
    if run.X.shape[1] == 2 and not run.distance.levels.any():
        return run.project(View("features")), 1.0
    pca = run.project(View("pca"))
    best = pca, opening_agreement(run, pca)
    return best if best[1] >= 1 - NOISE else _better(run, best, View("lda"))


def best_view(run: Run, quick: tuple[Projection, float]) -> tuple[Projection, float]:
    """`quick`, or t-SNE if that is poor and t-SNE does better. This can take seconds."""
    return quick if quick[1] >= GOOD_ENOUGH else _better(run, quick, View("tsne"))


def _better(run: Run, current: tuple[Projection, float], view: View) -> tuple[Projection, float]:
    projection = run.project(view)
    score = opening_agreement(run, projection)
    return (projection, score) if score > current[1] + NOISE else current
