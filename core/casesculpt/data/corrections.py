"""A data set's rows as they leave: as they came, but for the classes that were changed by hand."""

from casesculpt.data.dataset import Dataset
from casesculpt.files.cells import pack
from casesculpt.files.labels import UNTICKED
from casesculpt.files.table import Table
from casesculpt.files.typed import TEXT


def corrected_table(dataset: Dataset) -> Table:
    """A class that is a bin of numbers goes in a column of its own, and the numbers stay."""
    table, target = dataset.table, dataset.target_column
    if not dataset.corrections or target is None:
        return table
    if dataset.codings[target].edges is not None:
        labels = pack([*dataset.classes.tolist(), ""])[dataset.codes]
        return table.with_column(f"{target} class", labels)
    column, rows = table.find(target), list(dataset.corrections)
    texts = table.column(column)
    examples = {text.strip(): row for row, text in enumerate(texts)}
    for row, label in dataset.corrections.items():
        texts[row] = "" if label == UNTICKED else label
    corrected = table.with_column(table.headers[column], pack(texts), column)
    if table.cell_types:  # Another row of the new class shows how the workbook stores it.
        letters, before = corrected.cell_types[column], table.cell_types[column]
        letters[:] = before
        letters[rows] = [before[examples[texts[row]]] if texts[row] in examples else TEXT for row in rows]
    return corrected
