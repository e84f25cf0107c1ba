"""One pass over a table of any size, with no trace: what `casesculpt stream` runs."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from casesculpt.arrays import Array, Ints
from casesculpt.data.dataset import Dataset
from casesculpt.data.interpreting import interpret
from casesculpt.data.quantities import Quantities
from casesculpt.data.target import Classes
from casesculpt.errors import InputError
from casesculpt.files.limits import require_shape, require_texts
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import Table
from casesculpt.stream.disk import sorted_on_disk
from casesculpt.stream.opening import Opening
from casesculpt.stream.ordering import SAMPLE, Keys, require_streamable, shuffle_keys, sort_keys
from casesculpt.stream.registry import METHODS
from casesculpt.stream.settings import StreamSettings
from casesculpt.work import checkpoint

Batches = Iterator[Array]
"""Records of `id` (the row's place in the file), `label`, `values` and a sort `key`."""

Text = tuple[Ints, Table]
"""Rows as they came, with their ids."""


@dataclass(frozen=True, eq=False)
class PassResult:
    seen: int
    ids: Ints
    """The kept rows' places in the file, rising."""
    rows: Table
    """Those rows, as they came."""
    opening: Opening
    head: Dataset
    """The first chunk, which decided what each column is."""
    notes: list[str]


def one_pass(chunks: Iterable[Table], options: ImportOptions, settings: StreamSettings) -> PassResult:
    """Run `settings.method` alone, holding no row out. It keeps what `replay` keeps with `held_out=0`."""
    try:
        with ExitStack() as stack:
            spool = None if settings.order == "file" else stack.enter_context(TemporaryFile())
            return _run(_Source(iter(chunks), options, spool), settings)
    except OSError as error:
        raise InputError(
            f"The stream failed: {error.strerror or error}. Any order but the file's needs room for two "
            "copies of the rows in the folder for temporary files (TMPDIR)."
        ) from error


def _run(source: "_Source", settings: StreamSettings) -> PassResult:
    require_streamable(source.head, settings)
    first, batches = _peek(_ordered(source, settings), settings.lookahead)
    labels = first["label"]
    target = Quantities(labels) if source.head.is_numeric else Classes(labels, np.array([*source.classes]))
    opening = Opening.of(source.head, first["values"], target, settings)
    method = METHODS[settings.method]
    model = method.make(distance=opening.case_distance, **settings.parameters(source.head.name))
    model.begin(opening.W, skip_identical=True)

    seen, arrived = 0, np.empty(0, np.int64)
    held, positions = first[:0].copy(), np.empty(0, np.int64)
    del first, labels, target
    for batch in batches:
        if source.spool:
            checkpoint("Streaming", seen / min(source.count, settings.length or source.count))
        model.offer(
            opening.cases(opening.space.place(batch["values"], source.head.media), batch["label"]),
            batch["label"],
        )
        candidates = model.candidates()
        still = np.isin(positions, candidates)
        held = np.concatenate([held[still], batch[candidates[candidates >= seen] - seen]])
        positions, seen = candidates, seen + len(batch)
        if source.classes:
            arrived = np.union1d(arrived, batch["label"])
        if not source.spool:
            source.forget_all_but(held["id"], seen)
    kept = held[np.isin(positions, model.members())]
    ids, rows = source.rows(kept["id"])
    notes = [*opening.notes(list(source.classes), arrived, kept["label"]), *source.notes]
    return PassResult(seen, ids, rows, opening, source.head, notes)


def _ordered(source: "_Source", settings: StreamSettings) -> Batches:
    if settings.order == "file":
        return _limited(source.batches(), settings.length)
    size = len(source.head)
    shuffled = sorted_on_disk(_keyed(source.batches(), shuffle_keys(settings)), size)
    shuffled = _limited(shuffled, settings.length)
    if settings.order == "shuffled":
        return shuffled
    sample, shuffled = _peek(shuffled, SAMPLE)
    again = sort_keys(source.head, sample["values"][:SAMPLE], settings)
    return sorted_on_disk(_keyed(shuffled, again), size)


def _keyed(batches: Batches, keys: Keys) -> Batches:
    for batch in batches:
        batch["key"] = keys(batch["values"], batch["label"])
        yield batch


def _limited(batches: Batches, length: int | None) -> Batches:
    for batch in batches:
        yield batch[:length]
        if length is not None and (length := length - len(batch)) <= 0:
            return


def _peek(batches: Batches, count: int) -> tuple[Array, Batches]:
    """At least `count` records if there are so many, and all the batches again."""
    first: list[Array] = []
    while sum(map(len, first)) < count and (batch := next(batches, None)) is not None:
        first.append(batch)
    return np.concatenate(first), chain(first, batches)


class _Source:
    """Turns chunks into records, and keeps their text: in the `spool` file, or else in memory."""

    def __init__(self, chunks: Iterator[Table], options: ImportOptions, spool: IO[bytes] | None) -> None:
        first = next(chunks, None)
        if first is None:
            raise InputError("The stream is empty.")
        self.head, self.spool, self._chunks = interpret(first, options), spool, chunks
        if not self.head.feature_names:  # Identical rows: in part of a stream, constant columns still count.
            self.head = interpret(replace(first, partial=True), options)
        if self.head.media:  # Rows stand for their texts or pictures by keys, so these must stay at hand.
            has_texts = any(parts[0].kind == "text" for parts in self.head.media.values())
            limit = partial(require_texts, first.name) if has_texts else None
            self.head = interpret(whole_table(chain([first], chunks), limit), options)
        self.count = 0
        self.classes: dict[str, int] = {}
        self.notes: dict[str, None] = {}
        self._texts: list[Text] = []

    def batches(self) -> Batches:
        width = self.head.values.shape[1]
        record = [
            ("key", float),
            ("id", np.int64),
            ("label", self.head.outcomes.dtype),
            ("values", float, (width,)),
        ]
        for chunk in chain([self.head], map(self.head.read_like, self._chunks)):
            checkpoint("Reading the rows")
            codes = [self.classes.setdefault(name, len(self.classes)) for name in chunk.classes.tolist()]
            batch = np.zeros(len(chunk), record)
            batch["id"], batch["values"] = self.count + np.arange(len(chunk)), chunk.values
            batch["label"] = chunk.outcomes if chunk.is_numeric else np.array([*codes, -1])[chunk.outcomes]
            self.count += len(chunk)
            self.notes |= {note: None for note in chunk.table.notes if note not in self.head.reading_notes}
            text = batch["id"].copy(), chunk.table
            if self.spool:
                pickle.dump(text, self.spool)
            else:
                self._texts.append(text)
            yield batch[~chunk.is_blank] if chunk.media else batch

    def forget_all_but(self, ids: Ints, first_waiting: int) -> None:
        self._texts = [_pick(self._texts, np.r_[ids, first_waiting : self.count])]

    def rows(self, ids: Ints) -> Text:
        return _pick(self._spooled(self.spool) if self.spool else self._texts, ids)

    @staticmethod
    def _spooled(spool: IO[bytes]) -> Iterator[Text]:
        end = spool.tell()
        spool.seek(0)
        while spool.tell() < end:
            yield pickle.load(spool)


def _pick(texts: Iterable[Text], wanted: Ints) -> Text:
    found, tables = [], []
    for ids, table in texts:
        places = np.flatnonzero(np.isin(ids, wanted))
        found.append(ids[places])
        tables.append(table.take(places))
    return np.concatenate(found), Table.joined(tables)


def whole_table(chunks: Iterable[Table], limit: Callable[[int], None] | None = None) -> Table:
    """`limit` may refuse the number of rows read so far."""
    parts = []
    for chunk in chunks:
        parts.append(chunk)
        if limit:
            limit(chunk.first_row + len(chunk))
        require_shape(chunk.name, chunk.first_row + len(chunk), len(chunk.headers))
    return replace(parts[0] if len(parts) == 1 else Table.joined(parts), streamed=False, partial=False)
