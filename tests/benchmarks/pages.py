"""Web pages: writing them, their size, and opening and playing them in Chromium, with no graphics card."""

import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageOps

from tests.app.browsing import DESKTOP, PHONE, Visitor, chromium
from tests.benchmarks.measuring import classes, command, write_csv
from tests.conftest import SHARED

_PLAY = """() => new Promise((done) => {
    const times = [];
    const tick = (now) =>
        times.push(now) && (now - times[0] < 4000 ? requestAnimationFrame(tick) : done(times));
    document.getElementById("start").click();
    document.getElementById("play").click();
    requestAnimationFrame(tick);
})"""


def photographs(folder, count):
    """The shared ones, and as many of their mirror images as it takes. Each fills a thumbnail."""
    paths = sorted((SHARED / "pictures").glob("*/*"))
    for number in range(count):
        path = paths[number * 7 % len(paths)]
        picture = Image.open(path).convert("RGB").resize((96, 96), Image.Resampling.LANCZOS)
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        (ImageOps.mirror(picture) if number >= len(paths) else picture).save(
            folder / path.parent.name / f"{number}.png"
        )
    return folder


def measure():
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        inputs = {
            "Iris, CoAT": ["iris", "--predictor", "coat"],
            "1,000 photographs": [photographs(folder / "photographs", 1334)],
            "20,000 × 10": [write_csv(folder / "large.csv", *classes(20_000)), "--view", "pca"],
            "a stream of 1,250": ["holidays", "--mode", "stream"],
            "lesson 1": ["1"],
        }
        for title, arguments in inputs.items():
            timing, said = command("render", *arguments, "--out", path := folder / "page.html")
            assert not said, said
            yield {
                "feature": "render a page",
                "input": title,
                **timing,
                "note": f"{path.stat().st_size / 1e6:.2f} MB",
            }
            for screen, shape in (("desktop", DESKTOP), ("phone", PHONE)):
                opening = []
                for _ in range(3):
                    visitor = Visitor(browser, path, **shape, reduced_motion="no-preference").ready()
                    opening.append(
                        visitor.page.evaluate("performance.getEntriesByName('ready')[0].startTime") / 1000
                    )
                    if len(opening) < 3:
                        visitor.leave()
                gaps = np.diff(visitor.page.evaluate(_PLAY))
                note = f"plays at {1000 / gaps.mean():.0f} frames a second"
                yield {
                    "feature": f"open it, {screen}",
                    "input": title,
                    "seconds": median(opening),
                    "note": note,
                }
                visitor.leave()
