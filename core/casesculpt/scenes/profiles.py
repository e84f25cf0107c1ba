"""How one group of rows differs from another, in the data's own features and in words."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.scenes.keywords import telling_words, words_in
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.neighbourhood import AROUND, Neighbours
from casesculpt.words import brief, count, figure, listed, out_of, percent
from casesculpt.work import checkpoint

_MOST_ROWS, _MOST_FEATURES, _TOLD, _CLASSES_TOLD = 2000, 40, 2, 3
_MOST_WORDS, _CLEAR_FOR_A_WORD = 8, 4  # Among thousands of words, some differ by chance.
_NO_GROUP = {"kept": "No case is kept.", "deleted": "No case has been deleted yet."}
_CLEAR, _SIZEABLE = 2.5, 0.12  # standard errors; and a share of the pairs, or of the rows


class Contrast(NamedTuple):
    """One feature. Each of `spans` is a group's (lowest, quartile, median, quartile, highest) from 0 to 1.

    For a category they run from 0 to the share of the group that has it.
    """

    name: str
    is_category: bool
    spans: tuple[Floats, Floats]
    texts: tuple[str, str]
    lean: float
    """From −1 to 1: how much higher or commoner it is in the first group."""
    is_clear: bool


@dataclass(frozen=True, eq=False)
class GroupProfile:
    names: tuple[str, str]
    sizes: tuple[int, int]
    contrasts: list[Contrast]
    """The clearest first."""
    sentences: list[str]

    @classmethod
    def of(
        cls,
        naming: Naming,
        neighbours: Neighbours,
        y: Array,
        groups: tuple[Ints, Ints],
        names: tuple[str, str],
    ) -> Self:
        """`y` has every row's outcome. Large groups are judged by an even sample."""
        sizes = len(groups[0]), len(groups[1])
        if not all(sizes):
            return cls(names, sizes, [], [_NO_GROUP.get(names[bool(sizes[0])], "Every case is selected.")])
        ours, theirs = (rows[:: 1 + len(rows) // _MOST_ROWS] for rows in groups)
        contrasts = [_contrast(naming, at, ours, theirs) for at in naming.ranking[:_MOST_FEATURES]]
        contrasts += _word_contrasts(naming, ours, theirs)
        found = sorted(filter(None, contrasts), key=lambda each: (not each.is_clear, -abs(each.lean)))
        if naming.is_numeric:
            sentences = _values(naming, y[groups[0]], y[groups[1]], names)
        else:
            at_borders = [neighbours.at_a_border(rows, y) for rows in (ours, theirs)]
            sentences = [_classes(naming, groups[0], y[groups[0]], names[0]), _borders(at_borders, names)]
        if naming.exhibits.kind == "text" or len(naming.ranking):
            sentences.append(_features(found, names, "feature" if len(naming.ranking) else "word"))
        if names[0] == "kept" and len(ours) == sizes[0]:
            sentences.append(_copies(naming, ours))
        return cls(names, sizes, found, sentences)


def _classes(naming: Naming, rows: Ints, y: Ints, name: str) -> str:
    counts = np.bincount(y[y >= 0])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    total = count(len(y), f"{name} case")
    if len(order) > _CLASSES_TOLD:
        return f"{total}, of {len(order):,} classes; the commonest is {naming.kind(order[0])}."
    parts = (
        f"{counts[code]:,} of {brief(naming.kind(code))}"
        + (f" ({_typical(naming, rows[y == code])})" if naming.telling else "")
        for code in order
    )
    return f"{total}: {listed([*parts])}." if len(order) else ""


def _values(naming: Naming, ours: Floats, theirs: Floats, names: tuple[str, str]) -> list[str]:
    total, ours, theirs = count(len(ours), f"{names[0]} case"), ours[ours == ours], theirs[theirs == theirs]
    if not (len(ours) and len(theirs)):
        return [f"{total}."]
    middles = [
        " to ".join(dict.fromkeys(map(naming.target.rough, np.percentile(each, [25, 75]))))
        for each in (ours, theirs)
    ]
    low, high = np.percentile(np.r_[ours, theirs], [10, 90])
    here, there = ((each < low) | (each > high) for each in (ours, theirs))
    (lean, is_clear), name = _share_test(here, there), brief(naming.sources.main.target_column)
    said = [f"{total}: their {name} is mostly {middles[0]}, against {middles[1]} for the {names[1]}."]
    if is_clear:
        said.append(
            f"They lean to the {'extremes' if lean > 0 else 'middle'}: {out_of(here.sum(), len(here))} "
            f"are in the top or bottom tenth, against {percent(there.mean())} of the {names[1]}."
        )
    return said


def _typical(naming: Naming, rows: Ints) -> str:
    """The middle half, or the commonest value, of the features that say most."""
    parts = []
    for at, column in zip(naming.ranking, naming.telling, strict=False):
        values, labels = (
            pd.Series(naming.sources.values[rows, at]).dropna(),
            naming.sources.main.categories[at],
        )
        name = brief(column.name.partition(" (")[0])
        if len(values) and labels is None:
            ends = values.quantile(0.25, "lower"), values.quantile(0.75, "higher")
            parts.append(f"{name} {' to '.join(dict.fromkeys(map(figure, ends)))}")
        elif labels and len(values) and (code := int(values.mode()[0])) < len(labels):
            parts.append(f"{name} {brief(labels[code])}")
    return f"{'mostly ' if len(rows) > 2 else ''}{', '.join(parts) or 'unknown'}"


def _copies(naming: Naming, rows: Ints) -> str:
    twins = int(pd.DataFrame(naming.sources.values[rows]).duplicated(keep=False).sum())
    return f"{twins:,} have an identical twin, so their marks overlap; a copy adds weight." if twins else ""


def _borders(at_borders: list[np.ndarray], names: tuple[str, str]) -> str:
    ours, theirs = at_borders
    lean, is_clear = _share_test(ours, theirs)
    lead = "They are ordinary cases, not clearly nearer to a border than the rest"
    if is_clear:
        lead = (
            "They lean to the borders between classes"
            if lean > 0
            else "They lean to the middle of their class"
        )
    elif ours.mean() < 0.25:
        lead = "Most lie well inside their own class"
    return (
        f"{lead}: {out_of(ours.sum(), len(ours))} have another class among their {AROUND} nearest, "
        f"against {percent(theirs.mean())} of the {names[1]}."
    )


def _features(contrasts: list[Contrast], names: tuple[str, str], part: str) -> str:
    def clause(each: Contrast) -> str:
        if each.is_category:
            return (
                f"{each.name} is {'commoner' if each.lean > 0 else 'rarer'} ({' against '.join(each.texts)})"
            )
        way = "higher" if each.lean > 0 else "lower"
        return f"{each.name} is {way} (typically {' against '.join(each.texts)})"

    if not (clear := [each for each in contrasts if each.is_clear][:_TOLD]):
        return f"No single {part} clearly sets them apart from the {names[1]}."
    return f"Among them, {listed([clause(each) for each in clear])}."


def _contrast(naming: Naming, feature: int, *groups: Ints) -> Contrast | None:
    checkpoint()
    sources, name = naming.sources, brief(naming.features[feature].name, 32)
    ours, theirs = (
        values[~np.isnan(values)] for values in (sources.values[rows, feature] for rows in groups)
    )
    if not (len(ours) and len(theirs)):
        return None
    if (labels := sources.main.categories[feature]) is not None:
        shares = [pd.Series(each).value_counts(normalize=True) for each in (ours, theirs)]
        code = shares[0].sub(shares[1], fill_value=0).idxmax()
        has, label = (ours == code, theirs == code), labels[int(code)] if code < len(labels) else "another"
        return _share_contrast(f"{name} = {brief(label)}", *has)
    first, second = (np.percentile(each, [5, 25, 50, 75, 95]) for each in (ours, theirs))
    low, reach = min(first[0], second[0]), np.ptp([first, second]) or 1
    # Mann and Whitney's: of all pairs, the share in which ours is higher, less that in which it is lower.
    ranks = pd.Series(np.r_[ours, theirs]).rank().to_numpy()
    lean = 2 * (ranks[: len(ours)].mean() - ranks[len(ours) :].mean()) / len(ranks)
    error = 2 * ranks.std() / len(ranks) * np.sqrt(1 / len(ours) + 1 / len(theirs))
    texts = figure(first[2]), figure(second[2])
    is_clear = (
        abs(lean) > max(_CLEAR * error, _SIZEABLE)
        and lean * (first[2] - second[2]) > 0
        and len(set(texts)) > 1
    )
    return Contrast(name, False, ((first - low) / reach, (second - low) / reach), texts, lean, bool(is_clear))


def _word_contrasts(naming: Naming, *groups: Ints) -> list[Contrast | None]:
    if naming.exhibits.kind != "text":
        return []
    ours, theirs = ([words_in(naming.exhibits.text(row)) for row in rows.tolist()] for rows in groups)

    def contrast(word: str) -> Contrast:
        here, there = (np.array([word in words for words in texts]) for texts in (ours, theirs))
        return _share_contrast(f"“{word}”", here, there, _CLEAR_FOR_A_WORD if here.sum() > 4 else np.inf)

    found = map(contrast, telling_words(ours, theirs, _MOST_WORDS))
    return [each for each in found if each.lean > _SIZEABLE]


def _share_contrast(name: str, ours: np.ndarray, theirs: np.ndarray, clear: float = _CLEAR) -> Contrast:
    first, second = (np.array([0, 0, *[each.mean()] * 3]) for each in (ours, theirs))
    texts = percent(first[2]), percent(second[2])
    return Contrast(name, True, (first, second), texts, *_share_test(ours, theirs, clear))


def _share_test(ours: np.ndarray, theirs: np.ndarray, clear: float = _CLEAR) -> tuple[float, bool]:
    lean, error = (
        ours.mean() - theirs.mean(),
        np.r_[ours, theirs].std() * np.sqrt(1 / len(ours) + 1 / len(theirs)),
    )
    return float(lean), bool(abs(lean) > max(clear * error, _SIZEABLE))
