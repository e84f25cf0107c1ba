"""How a result looks in a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd


def as_html(title: str, lines: Iterable[str], table: pd.DataFrame) -> str:
    """The table goes through pandas, which escapes it and styles it like the notebook's own."""
    text = "<br>".join(escape(line) for line in lines if line)
    cells = table.to_html(max_rows=20, border=0, float_format="{:.3g}".format, na_rep="–")
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b><p>{text}</p>{cells}</div>'
