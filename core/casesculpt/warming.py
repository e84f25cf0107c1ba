"""Load the compiled kernels, or compile them the first time, before anyone waits for them."""

from casesculpt.compress.examining import Examiner
from casesculpt.compress.runs import run
from casesculpt.compress.settings import Settings
from casesculpt.loading import load
from casesculpt.review.findings import Findings


def warm_up() -> None:
    data = load("blobs", size=60)
    Findings.of(data).is_sound  # noqa: B018
    Examiner(run(load("hills", size=60), Settings(predictor="vote")).trace).consequences(0, 0)
    for predictor in ("vote", "knn", "coat", "ctcoat"):
        Examiner(run(data, Settings(predictor=predictor)).trace).consequences(0, 0)
