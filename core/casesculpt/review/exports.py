"""What a review gives back: the suspects, the corrected table, and a log of the changes."""

from collections.abc import Mapping
from itertools import repeat
from pathlib import Path

import numpy as np

from casesculpt.data.correcting import corrected_table
from casesculpt.data.dataset import Dataset, Decisions
from casesculpt.errors import InputError
from casesculpt.files.amending import amended, own_suffix
from casesculpt.files.writing import SUFFIXES, Destination, cells_for, replacing, write_rows, write_table
from casesculpt.review.findings import Findings


def decisions_in(data: Dataset) -> Decisions:
    """A class that was changed during a run is a decision too."""
    return data.decisions | data.corrections


def action_on(data: Dataset, row: int) -> str:
    """For a row that is decided: "fixed", "kept" or "dropped"."""
    return "dropped" if data.is_dropped[row] else "fixed" if data.is_changed[row] else "kept"


def suffix_for(data: Dataset) -> str:
    """That of the corrected table in the input's own format, or else in the nearest one."""
    table, is_binned = data.table, data.codings[str(data.target_column)].edges is not None
    if not is_binned and (suffix := own_suffix(table)) is not None:
        return suffix
    if (suffix := Path(table.name).suffix.lower()) in SUFFIXES:
        return suffix
    return ".xlsx" if suffix in (".xls", ".xlsm", ".xlsb", ".ods") else ".csv"


def write_corrected(data: Dataset, path: Destination) -> None:
    """Every row but the dropped ones. Under the input's own suffix, the other bytes stay as they were."""
    table, dropped = data.table.as_it_came(), np.flatnonzero(data.is_dropped)
    suffix, raw = Path(path).suffix.lower(), None
    if (
        table.original is not None
        and suffix == suffix_for(data).lower()
        and (like := _donors(data)) is not None
    ):
        raw = amended(table, table.find(str(data.target_column)), like, frozenset(dropped.tolist()))
    if raw is not None:
        with replacing(path) as temporary:
            temporary.write_bytes(raw)
    elif not table.headers:
        raise InputError(f"{table.name} has only vectors. Save the log of the changes instead.")
    else:
        write_rows(corrected_table(data), np.setdiff1d(np.arange(len(data)), dropped), path)


def _donors(data: Dataset) -> Mapping[int, int | str] | None:
    """For each fixed row, one that spells its new class as most do, or its number written out.

    None if some class has no spelling.
    """
    read, target = data.as_read, str(data.target_column)
    if data.is_numeric:
        texts = corrected_table(data).column(data.table.find(target))
        return {row: texts[row] for row in np.flatnonzero(data.is_changed & data.target.known).tolist()}
    if data.codings[target].edges is not None or data.outcomes.max() >= len(read.classes):
        return None
    cells, fixed = (
        data.table.cells[data.table.find(target)],
        np.flatnonzero(data.is_changed & (data.outcomes >= 0)),
    )
    donors = {}
    for code in np.unique(data.outcomes[fixed]).tolist():
        if not len(members := np.flatnonzero(read.outcomes == code)):
            return None
        _, firsts, counts = np.unique(cells[members], return_index=True, return_counts=True)
        donors[code] = int(members[firsts[counts.argmax()]])
    return {row: donors[data.outcomes[row]] for row in fixed.tolist()}


def write_log(data: Dataset, path: Destination) -> None:
    """A line for each decision, in the table's order."""
    before, after = data.as_read.target, data.target
    lines = (
        [row + 1, data.label(row), action_on(data, row), data.target_column]
        + [each.cell(each.y[row]) for each in (before, after)]
        for row in sorted(decisions_in(data))
    )
    write_table(
        path,
        ["row number", "case", "decision", "column", "was", "is now"],
        lines,
        data.table,
        data.decimal_mark,
    )


def write_suspects(findings: Findings, path: Destination) -> None:
    """Every row that has a class, the most suspect first, and then its own columns."""
    found, table = findings.table(with_kinds=True), findings.data.table.as_it_came()
    data = findings.data
    cells = cells_for(path, table.take(found.index.to_numpy())) if table.headers else repeat([])
    words = dict(zip(data.typed(data.classes).tolist(), data.classes.tolist(), strict=True))
    word = data.target.cell if data.is_numeric else words.__getitem__
    lines = (
        [row + 1, word(label), word(suggested), round(suspicion, 4), findings.titles.get(kind, ""), *own]
        for (row, label, suggested, suspicion, kind), own in zip(found.itertuples(), cells, strict=False)
    )
    headers = [
        "row number",
        "value used" if data.is_numeric else "label used",
        "suggested",
        "suspicion",
        "finding",
        *table.names,
    ]
    write_table(path, headers, lines, table, data.decimal_mark)
