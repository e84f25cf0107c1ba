"""Small sets of texts, pictures and vectors, and a model hub on this computer."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from casesculpt.assets import asset

MINILM = "Xenova/all-MiniLM-L6-v2"


def help_desk():
    return pd.read_csv(asset("data", "help-desk.csv"))


def clusters(rows=120, width=12, seed=0):
    """Vectors whose columns differ a hundredfold in spread, and their classes."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 3
    vectors = (rng.normal(size=(rows, width)) + 4 * np.eye(3, width)[y]) * np.geomspace(1, 0.01, width) ** 0.5
    return vectors.astype(np.float32), np.array(["ash", "elm", "oak"])[y]


def drawn(kind, rng, size=(40, 30)):
    picture = Image.new("RGB", size, "white")
    box = np.tile(size, 2) * (np.array([0.15, 0.15, 0.85, 0.85]) + rng.uniform(-0.1, 0.1, 4))
    pen, shade = ImageDraw.Draw(picture), int(rng.integers(150, 255))
    if kind == "disc":
        pen.ellipse(box.tolist(), (shade, 0, 0))
    else:
        pen.rectangle(box.tolist(), outline=(0, 0, shade), width=max(size) // 10)
    return picture


def shapes_folder(folder, each=14):
    rng = np.random.default_rng(0)
    for kind in ("box", "disc"):
        (folder / kind).mkdir(parents=True)
        for number in range(each):
            size = (40, 30) if number % 2 else (150, 200)
            drawn(kind, rng, size).save(folder / kind / f"{number:02}.{'png' if number % 3 else 'JPG'}")
    return folder


def digits_folder(folder):
    from sklearn.datasets import load_digits

    digits = load_digits()
    for number, (pixels, digit) in enumerate(zip(digits.images, digits.target, strict=True)):
        (folder / str(digit)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((pixels * 15).astype(np.uint8)).save(folder / str(digit) / f"{number}.png")
    return folder


@contextmanager
def local_hub(monkeypatch, cache, models):
    """Serves `models`, each a mapping of names to paths. Yields the requests, as (method, path)."""
    from huggingface_hub import constants

    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.command, self.path))
            model, _, name = self.path[1:].partition("/resolve/main/")
            path = models.get(model, {}).get(name)
            body = path.read_bytes() if path else json.dumps({"error": "Not found"}).encode()
            self.send_response(200 if path else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10)  # The environment's is for the real hub.
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield requests
        server.shutdown()
