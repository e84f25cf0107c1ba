"""How a result looks in a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from casesculpt.arrays import Array


def as_html(title: str, lines: Iterable[str], classes: Array, counts: dict[str, Array]) -> str:
    """The classes' table goes through pandas, which escapes it and styles it like the notebook's own."""
    text = "<br>".join(escape(line) for line in lines if line)
    table = pd.DataFrame(counts, index=classes).to_html(max_rows=20, border=0)
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b><p>{text}</p>{table}</div>'
