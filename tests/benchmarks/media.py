"""Texts, pictures and vectors through `load`, the commands and the window. It needs the reference data."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from casesculpt import View, load
from tests.benchmarks.measuring import best_time, command
from tests.benchmarks.window import Bench
from tests.conftest import SHARED

TEXTS, PICTURES = SHARED / "texts" / "banking77_train.csv", SHARED / "pictures"


def embeddings(folder, rows, width=384, classes=20):
    """Unit vectors that vary along few directions, as real ones do: a table, its .npy, and a Parquet."""
    rng = np.random.default_rng(3)
    y = rng.integers(0, classes, rows)
    latent = rng.normal(size=(classes, 32))[y] * 0.6 + rng.normal(size=(rows, 32))
    vectors = (latent @ rng.normal(size=(32, width)) + rng.normal(size=(rows, width))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = [f"topic {code}" for code in y]
    np.save(folder / "vectors.npy", vectors)
    (folder / "labels.csv").write_text("\n".join(["label", *labels]))
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), width)
    pq.write_table(pa.table({"vector": lists, "label": labels}), folder / "lists.parquet")
    return folder / "labels.csv", folder / "vectors.npy", folder / "lists.parquet"


def vectors(folder, rows=100_000):
    table, beside, lists = embeddings(folder, rows)
    size = f"{rows:,} × 384"
    peer = {"peer": "numpy.load", "peer_seconds": best_time(np.load, beside)}
    yield {
        "feature": "load",
        "input": f"{size}, .npy",
        "seconds": best_time(load, table, vectors=beside),
        **peer,
    }
    peer = {"peer": "pyarrow", "peer_seconds": best_time(pq.read_table, lists)}
    yield {"feature": "load", "input": f"{size}, Parquet", "seconds": best_time(load, lists), **peer}
    for predictor in ("knn", "vote"):
        took, _ = command("compress", table, "--vectors", beside, "--predictor", predictor)
        yield {"feature": f"compress, {predictor}", "input": size, **took}


def encoders(folder):
    for size, source, names in (
        ("10,003 texts", TEXTS, ("ngrams", "minilm", "minilm")),
        ("800 pictures", PICTURES, ("pixels", "dinov2", "dinov2")),
    ):
        for name, note in zip(names, ("", "", "from the cache of vectors"), strict=True):
            took, _ = command("compress", source, "--encoder", name, "--download")
            yield {"feature": f"compress, {name}", "input": size, **took, "note": note}


def window(folder):
    bench = Bench(folder)
    user, page, view = bench.user, bench.page, bench.page.stage.map
    bench.window.resize(1920, 1080)
    bench.open("iris", "iris")
    for size, source in (("10,003 texts", TEXTS), ("800 pictures", PICTURES), ("digits", "digits")):
        yield bench.open(size, source)
        bench.window.files.save_to(saved := str(folder / f"{size}.casesculpt"))
        bench.open("iris", "iris")
        yield bench.open(size, saved) | {"feature": "Open a workspace"}
        if source == PICTURES:  # A quarter held out would leave fewer than 500 in view.
            page.compression.set(test_share=0)
            user.settle()
        page.viewing.set_view(View("tsne"))
        page.playback.go_to(0)
        user.settle()
        counts = []
        page.viewing.scene_changed.connect(count := lambda c=counts: c.append(len(view.overlays._boxes)))
        played = bench.play("Play a frame", view)
        page.viewing.scene_changed.disconnect(count)
        if counts[0]:
            played["note"] += f"; {counts[0]:,} to {counts[-1]:,} thumbnails in view"
        yield played
        page.compression.set(test_share=0.25)


def measure():
    with tempfile.TemporaryDirectory() as name:
        os.environ["CASESCULPT_CACHE"] = name
        for part in (window, encoders, vectors):
            yield from part(Path(name))
