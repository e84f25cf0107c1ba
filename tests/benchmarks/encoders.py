"""`./run bench encoders`: how few texts and pictures will do, for each encoder, on held-out rows."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from casesculpt import Settings, load, run
from tests.conftest import SHARED
from tests.media import digits_folder


def print_row(name, data, share, seeds, test=None):
    """Means over the seeds, with the worst for the fixed share."""
    rows = []
    for seed in seeds:
        knn = run(data, Settings(stop=0.5, seed=seed), test=test)
        vote = run(data, Settings(predictor="vote", seed=seed), test=test)
        fixed = replace(vote, settings=replace(vote.settings, stop=share)).evaluation()
        usual, kept = vote.evaluation(), len(vote.kept()) / len(vote.cases)
        scores = (knn.evaluation().before, usual.before, usual.after, fixed.after)
        rows.append([*map(np.mean, scores), kept])
    knn, whole, usual, fixed, kept = 100 * np.mean(rows, axis=0)
    worst = f"; {100 * min(row[3] for row in rows):.1f} at worst" if len(rows) > 1 else ""
    cells = (
        name,
        f"{knn:.1f}",
        f"{whole:.1f}",
        f"{usual:.1f}, {kept:.1f}%",
        f"{fixed:.1f}, {share:.0%}{worst}",
    )
    print("| " + " | ".join(cells) + " |", flush=True)


def report():
    print(
        "| | 7-NN, all cases | Vote, all cases | Vote, default | Vote, a fixed share |\n" + "|---" * 5 + "|"
    )
    for encoder in ("ngrams", "minilm"):
        data = load(SHARED / "texts" / "banking77_train.csv", encoder=encoder)
        test = data.read_like(SHARED / "texts" / "banking77_test.csv")
        print_row(f"banking77, `{encoder}`", data, 0.05, [0], test)
    for encoder in ("pixels", "dinov2"):
        print_row(f"800 photographs, `{encoder}`", load(SHARED / "pictures", encoder=encoder), 0.2, range(10))
    with tempfile.TemporaryDirectory() as folder:
        print_row("1,797 digits as files, `pixels`", load(digits_folder(Path(folder))), 0.1, range(10))
