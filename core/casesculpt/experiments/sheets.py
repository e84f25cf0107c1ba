"""A table of results, and its spellings: plain text, CSV, Markdown and LaTeX."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from casesculpt.arrays import Floats
from casesculpt.errors import InputError
from casesculpt.experiments.design import Cell
from casesculpt.files.writing import SUFFIXES, Destination, replacing, write_table
from casesculpt.words import figure, listed

_IN_HUNDREDTHS = {"share": " (%)", "points": " (points)", "deviation": " (points)"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "−": "$-$", "±": r"$\pm$",
    "–": "--",
}  # fmt: skip


@dataclass(frozen=True)
class SheetColumn:
    """`kind` is "text", "count", "p", "figure", or for a fraction "share", "points" or "deviation"."""

    key: str
    title: str
    kind: str = "text"
    hint: str = ""

    def spell(self, value: Any) -> str:
        if self.kind in ("text", "count"):
            return " ".join(str(value).split())
        if math.isnan(value):
            return "–"
        if self.kind == "figure":
            return figure(value)
        if self.kind == "p":
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        form = {"share": "{:.1f}%", "points": "{:+z.1f}", "deviation": "±{:.1f}"}[self.kind]
        return form.format(100 * value).replace("-", "−")

    def plain(self, value: Any) -> Any:
        return round(100 * value, 4) if self.kind in _IN_HUNDREDTHS else value


@dataclass(frozen=True, eq=False)
class Row:
    """`cell` is the run that the row stands for."""

    values: dict[str, Any]
    cell: Cell | None
    stands_out: bool = False


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    note: str
    columns: Sequence[SheetColumn]
    rows: Sequence[Row]
    protocol: str = ""
    data: tuple[str, ...] = ()

    @property
    def lines(self) -> list[list[str]]:
        """The header, then each row, as people read them."""
        body = [[column.spell(row.values[column.key]) for column in self.columns] for row in self.rows]
        return [[column.title for column in self.columns], *body]

    @property
    def figures(self) -> Floats:
        """All but the first column, for a sheet whose others are numbers."""
        return np.array([[row.values[column.key] for column in self.columns[1:]] for row in self.rows])

    @property
    def _caption(self) -> str:
        protocol = f"Protocol: {self.protocol.replace(' · ', '; ')}." if self.protocol else ""
        data = f"Data: {listed(self.data, 24)}." if self.data else ""
        return " ".join(filter(None, [self.note, data, protocol]))

    def text(self) -> str:
        lines = self.lines
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        sides = ["<" if column.kind == "text" else ">" for column in self.columns]
        form = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
        return "\n".join([self.title, self.note, "", *(form.format(*line) for line in lines)])

    def markdown(self) -> str:
        header, *body = [[_MARKDOWN.sub(r"\\\g<0>", cell) for cell in line] for line in self.lines]
        rule = ["---" if column.kind == "text" else "---:" for column in self.columns]
        table = (f"| {' | '.join(line)} |" for line in (header, rule, *body))
        return "\n".join([f"### {self.title}", "", _MARKDOWN.sub(r"\\\g<0>", self._caption), "", *table])

    def latex(self) -> str:
        """Needs no package."""
        escapes = str.maketrans(_LATEX)
        header, *body = [" & ".join(cell.translate(escapes) for cell in line) + r" \\" for line in self.lines]
        sides = "".join("l" if column.kind == "text" else "r" for column in self.columns)
        caption = f"{self.title}. {self._caption}"
        caption = re.sub(r"^(Table|Figure) \d: (.)", lambda found: found[2].upper(), caption)
        return "\n".join([
            r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{caption.translate(escapes)}}}",
            rf"\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline", *body, r"\hline",
            r"\end{tabular}", r"\end{table}",
        ])  # fmt: skip


_DOCUMENTS = {".md": Sheet.markdown, ".tex": Sheet.latex}


def holds_many(path: Destination) -> bool:
    """Whether a file of this name can hold several tables. It refuses a name that can hold none."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_DOCUMENTS, *SUFFIXES):
        raise InputError(f"{path} cannot be written: its name must end in .csv, .xlsx, .md or .tex.")
    return suffix in _DOCUMENTS


def write_sheets(sheets: Sequence[Sheet], path: Destination) -> None:
    """Markdown and LaTeX take every sheet. A spreadsheet takes one, with its figures as plain numbers."""
    if holds_many(path):
        with replacing(path) as temporary:
            spell = _DOCUMENTS[temporary.suffix.lower()]
            temporary.write_text("\n\n".join(map(spell, sheets)) + "\n", "utf-8", "replace")
        return
    if len(sheets) != 1:
        raise InputError(f"{path} can hold one table, not {len(sheets)}. Choose one, or write .md or .tex.")
    sheet = sheets[0]
    headers = [column.title + _IN_HUNDREDTHS.get(column.kind, "") for column in sheet.columns]
    rows = [[column.plain(row.values[column.key]) for column in sheet.columns] for row in sheet.rows]
    if protocol := sheet.protocol.replace(" · ", "; "):
        headers, rows = [*headers, "Protocol"], [[*row, protocol] for row in rows]
    write_table(path, headers, rows)
