"""One small table, and ways to save it."""

import csv
import io
import zipfile

import numpy as np
from python_calamine import CalamineWorkbook

from casesculpt.files.options import ImportOptions
from casesculpt.files.reading import table_from_text
from casesculpt.loading import loaded

HEADERS = ["length", "weight", "colour", "class"]


def sample_rows(count=40, seed=0):
    random = np.random.default_rng(seed)
    return [
        [
            f"{random.normal(0, 5):.2f}",
            str(random.integers(100, 900)),
            str(random.choice(["red", "green", "bleu-été"])),
            ["cat", "dog", "émeu"][row % 3],
        ]
        for row in range(count)
    ]


def as_text(rows, separator=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n", **style}).writerows(rows)
    return text.getvalue()


def read(text, **choices):
    options = ImportOptions(**choices)
    return loaded(table_from_text(text, "sample", options), options)


def of_columns(options=None, **columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return read(as_text(rows), **{"header": True, **(options or {})})


def assert_same_meaning(found, expected):
    np.testing.assert_array_equal(found.values, expected.values)
    np.testing.assert_array_equal(found.outcomes, expected.outcomes)
    assert found.classes.tolist() == expected.classes.tolist()
    assert found.categories == expected.categories


def write_opendocument(path, rows):
    """`rows` is the XML of a sheet's rows."""
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="Data">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )


def sheet_of(path):
    rows = CalamineWorkbook.from_path(str(path)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [[(type(cell), cell) for cell in row] for row in rows]
