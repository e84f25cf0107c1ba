"""Vectors on disk, by content and model, so that nothing is encoded twice. It holds no text or picture."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from casesculpt.arrays import Floats


def cache_file() -> Path:
    return Path(os.environ.get("CASESCULPT_CACHE") or user_cache_path("casesculpt", False), "vectors.sqlite")


def recalled(model: bytes, digests: list[bytes]) -> dict[bytes, Floats]:
    found = {}
    with _doing_without(), _opened() as database:
        for digest in digests:
            for (vector,) in database.execute("SELECT vector FROM vectors WHERE key = ?", [model + digest]):
                found[digest] = np.frombuffer(vector, "<f4")
    return found


def remember(model: bytes, vectors: dict[bytes, Floats]) -> None:
    rows = [(model + digest, vector.astype("<f4").tobytes()) for digest, vector in vectors.items()]
    with _doing_without(), _opened() as database, database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    cache_file().parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_file())) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        yield database


@contextmanager
def _doing_without() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).info("The cache of vectors cannot be used: %s", error)
