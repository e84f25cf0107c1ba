"""Headers of several rows: groups over their parts, or questions over their options."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

Row = list[str]

_FILLERS = {"response", "open-ended response"}  # What survey tools put under a question with one answer.


def is_for_machines(row: Row) -> bool:
    """Such as the {"ImportId": …} row of a survey's export."""
    return 2 * sum(cell.startswith('{"') for cell in row) > len(row)


def has_fillers(row: Row) -> bool:
    return any(cell.strip().lower() in _FILLERS for cell in row)


def is_incomplete(names: Row) -> bool:
    """Whether some names are blank or alike. The first may be blank, as over row names."""
    filled = [name.strip() for name in names if name.strip()]
    return len(set(filled)) < len(filled) or not all(name.strip() for name in names[1:])


def continues(upper: Row, lower: Row, body: Sequence[Row]) -> bool:
    """Whether `lower` is more of the header, though no word of it need stand above numbers."""
    upper, lower = ([cell.strip() for cell in row] for row in (upper, lower))
    pairs = list(zip(upper, lower, strict=False))
    spanned = [
        index > 0 and name in ("", upper[index - 1]) and name.lower() not in _FILLERS
        for index, name in enumerate(upper)
    ]
    grouped = [own or following for own, following in pairwise([*spanned, False])]
    alone = [cell for (name, cell), in_group in zip(pairs, grouped, strict=False) if name and not in_group]
    parts = [cell for (_, cell), is_part in zip(pairs, spanned, strict=False) if is_part]
    if parts and all(parts) and alone and not any(alone):
        return True
    # A survey's export says "Response" under a question, and under a list of options leaves the id blank.
    columns = [{other.strip().lower() for other in cells} for cells in zip(*body, strict=False)]
    if any(cell.lower() in _FILLERS - values for cell, values in zip(lower, columns, strict=False)):
        return True
    has_options = "" in upper[1:] and all(cell for name, cell in pairs[1:] if not name)
    return has_options and bool(upper[0] and not lower[0] and columns and "" not in columns[0])


def joined(upper: Row, lower: Row) -> Row:
    """ "Leaf" over "length" and "width" gives "Leaf length" and "Leaf width"."""
    lower = ["" if cell.strip().lower() in _FILLERS else cell.strip() for cell in lower]
    counts, names, group = Counter(lower), [], ""
    # With no gap in the lower row, a name that is not a part of any group stands there too.
    parts_only = "" in lower
    for above, cell in zip(map(str.strip, upper), lower, strict=True):
        group = above or (group if cell else "")
        is_clear = counts[cell] == 1 and (group.endswith("?") or len(group.split()) > 3)
        if is_clear or cell == group or not (above or parts_only or counts[cell] > 1):
            names.append(cell)
        else:
            names.append(f"{group} {cell}".strip())
    return names
