"""Texts by their runs of two to five letters: TF-IDF, reduced to its main axes."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from casesculpt.arrays import Array, Floats
from casesculpt.data.media import Medium
from casesculpt.space.encoders.base import Encoder, Learnt, of_unit_length
from casesculpt.work import checkpoint, in_parallel, one_blas_thread

SHORTEST, LONGEST = 2, 5
BUCKET_BITS, MULTIPLIER = 22, 0x9E3779B97F4A7C15
"""Saved files hold buckets, so the hash must never change."""
_VOCABULARY, _AXES = 16_000, 384
_MOST_LETTERS, _LETTERS_AT_A_TIME = 3_000_000, 60_000
_FEW_TEXTS = 30  # Among so few, a run that occurs once may be all that there is to go by.


class NGrams(Encoder):
    phrase = "by its spelling (character n-grams)"

    def contents(self, medium: Medium) -> Array:
        return medium.texts

    def learn(self, contents: Array) -> Learnt:
        texts = contents[np.cumsum([*map(len, contents)]) <= _MOST_LETTERS]
        counts = vstack(in_parallel(count_runs, _batches(texts), "Reading the texts"), "csr")
        buckets, holders = np.unique(counts.indices, return_counts=True)
        common = np.argsort(-holders, kind="stable")[:_VOCABULARY]
        if len(texts) > _FEW_TEXTS and holders.max() > 1:
            common = common[holders[common] > 1]
        common.sort()
        rarity = np.log((1 + len(texts)) / (1 + holders[common])) + 1
        learnt: Learnt = {"buckets": buckets[common].astype(np.int32), "rarity": rarity.astype(np.float32)}
        weights = _weighted(counts, _places(learnt["buckets"]), learnt["rarity"])
        # With an axis for each text, a learnt similarity could put every class on one point.
        axes = main_axes(weights, min(_AXES, max(len(texts) // 2, _FEW_TEXTS)))
        return learnt | {"axes": axes.astype(np.float16)}

    def vectors(self, contents: Array, learnt: Learnt) -> Floats:
        places, axes = _places(learnt["buckets"]), learnt["axes"].astype(np.float32, order="C")

        def encode(texts: Sequence[str]) -> Floats:
            return of_unit_length(_weighted(count_runs(texts), places, learnt["rarity"]) @ axes)

        return np.vstack(in_parallel(encode, _batches(contents), "Reading the texts"))


def _batches(texts: Array) -> list[list[str]]:
    batch = np.cumsum([*map(len, texts)], dtype=np.int64) // _LETTERS_AT_A_TIME
    return [part.tolist() for part in np.split(texts, np.flatnonzero(np.diff(batch)) + 1)]


def count_runs(texts: Sequence[str]) -> csr_array:
    """(texts, buckets). A run's hash goes on from that of the run one letter shorter, for all at once."""
    padded = [f" {text.casefold()} " for text in texts]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64), [*map(len, padded)])
    hashes, found = np.zeros(len(letters), np.uint64), []
    for length in range(1, LONGEST + 1):
        hashes = hashes[: max(len(letters) - length + 1, 0)]
        hashes = (hashes ^ hashes >> np.uint64(32) ^ letters[length - 1 :]) * np.uint64(MULTIPLIER)
        if length >= SHORTEST:
            starts = owners[: len(hashes)]
            pairs = starts << np.uint64(BUCKET_BITS) | hashes >> np.uint64(64 - BUCKET_BITS)
            found.append(pairs[starts == owners[length - 1 :]])
    pairs, counts = np.unique(np.concatenate(found).astype(np.int64), return_counts=True)
    ends = np.searchsorted(pairs >> BUCKET_BITS, np.arange(len(texts) + 1)).astype(np.int32)
    buckets = (pairs & (1 << BUCKET_BITS) - 1).astype(np.int32)
    return csr_array((counts.astype(np.float32), buckets, ends), (len(texts), 1 << BUCKET_BITS))


def _places(buckets: Array) -> Array:
    """Each bucket's place in the vocabulary, from 1; 0 if it has none."""
    places = np.zeros(1 << BUCKET_BITS, np.int32)
    places[buckets] = np.arange(1, len(buckets) + 1)
    return places


def _weighted(counts: csr_array, places: Array, rarity: Floats) -> csr_array:
    """(texts, vocabulary) of (1 + log count) × rarity, in rows of unit length."""
    columns = places[counts.indices] - 1
    known, texts = columns >= 0, counts.shape[0]
    rows, columns = np.repeat(np.arange(texts), np.diff(counts.indptr))[known], columns[known]
    weights = (1 + np.log(counts.data[known])) * rarity[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2, texts))[rows].astype(np.float32)
    ends = np.searchsorted(rows, np.arange(texts + 1)).astype(np.int32)
    return csr_array((weights, columns, ends), (texts, len(rarity)))


def main_axes(rows: csr_array, most: int) -> Floats:
    """(columns, axes): the leading right singular vectors, roughly."""
    from sklearn.utils.extmath import randomized_svd

    checkpoint("Finding what the texts have in common")
    with one_blas_thread():
        _, spreads, axes = randomized_svd(rows, min(most, *rows.shape), n_iter=1, random_state=0)
    return axes[spreads > 1e-4 * spreads[0]].T
