"""A table with the outcomes that were changed by hand written into it."""

import numpy as np

from casesculpt.data.dataset import Dataset
from casesculpt.files.amounts import written_like
from casesculpt.files.cells import TEXT, pack
from casesculpt.files.labels import UNTICKED
from casesculpt.files.table import Table


def corrected_table(dataset: Dataset) -> Table:
    """The rows as they leave: as they came, but for the classes that were changed. Dropped rows are still in.

    A class is spelled as it mostly is in the table. One that is a bin of numbers goes in a column of its own.
    """
    table, target, codes = dataset.table, dataset.target_column, dataset.outcomes
    rows = np.flatnonzero(dataset.is_changed & dataset.target.known)
    if not len(rows) or target is None:
        return table
    if dataset.codings[target].edges is not None:
        return table.with_column(f"{target} class", pack([*dataset.classes.tolist(), ""])[codes])
    column = table.find(target)
    texts = table.column(column)
    if dataset.is_numeric:
        for row in rows.tolist():
            texts[row] = written_like(codes[row], texts[row], dataset.codings[target].decimal)
        corrected = table.with_column(table.headers[column], pack(texts), column)
        if table.cell_types:
            corrected.cell_types[column][:] = table.cell_types[column]
        return corrected
    examples = {text.strip(): row for row, text in enumerate(texts)}
    for row, label in zip(rows.tolist(), dataset.classes[codes[rows]].tolist(), strict=True):
        texts[row] = "" if label == UNTICKED else label
    corrected = table.with_column(table.headers[column], pack(texts), column)
    if table.cell_types:  # Another row of the new class shows how the workbook stores it.
        letters, before = corrected.cell_types[column], table.cell_types[column]
        letters[:] = before
        letters[rows] = [before[examples[texts[row]]] if texts[row] in examples else TEXT for row in rows]
    return corrected
