"""What a case is to the case base, in one sentence that agrees with its bar."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from casesculpt.arrays import Array, Mask
from casesculpt.compress.inspection import Worth
from casesculpt.scenes.naming import Naming
from casesculpt.scenes.neighbourhood import AROUND, Neighbours
from casesculpt.words import brief, count


@dataclass(frozen=True, eq=False)
class Role:
    """`around` are its nearest cases, kept or not; `cover` is its nearest kept classmate, if it has one."""

    worth: Worth
    own: Any
    around: Array
    classmates: int
    cover: int | None
    is_twin: bool
    is_doubted: bool

    @classmethod
    def of(
        cls, worth: Worth, y: Array, alive: Mask, neighbours: Neighbours, is_doubted: bool = False
    ) -> Self:
        """`y` and `alive` are those of the worth's own step."""
        own, away = int(y[worth.row]), neighbours.away(worth.row)
        cover = neighbours.nearest(away, 1, alive & (y == own))
        classmates = int((y[neighbours.run.cases] == own).sum()) - 1
        values, around = neighbours.run.sources.values, y[neighbours.nearest(away, AROUND)]
        is_twin = np.array_equal(values[cover], values[[worth.row]], equal_nan=True)
        return cls(worth, own, around, classmates, next(map(int, cover), None), is_twin, bool(is_doubted))

    @property
    def rival(self) -> int | None:
        others = self.around[self.around != self.own]
        return int(np.bincount(others).argmax()) if len(others) else None

    @property
    def name(self) -> str:
        kind, is_stray = self.worth.kind, (self.around != self.own).all() and self.classmates >= AROUND
        if self.cover is None:
            return "last"
        if self.is_doubted:
            return "doubted"
        if is_stray:
            return "outpost" if kind == "useful" else "mislabelled"
        if kind in ("redundant", "neutral"):
            return "covered"
        if self.rival is None:
            return "typical" if kind == "useful" else "odd" if self._harms_its_own else "overreaching"
        return "holding" if kind == "useful" else "blurring"

    @property
    def _harms_its_own(self) -> bool:
        harm = np.minimum(self.worth.sway, 0)
        return bool(harm[self.worth.truth == self.own].sum() < harm.sum() / 2)

    def about_a_twin(self, naming: Naming) -> str:
        return (
            f"{brief(naming.case(self.cover))} is identical."
            if self.is_twin and self.cover is not None
            else ""
        )

    def sentence(self, naming: Naming, in_full: bool = True) -> str:
        own, rival = (brief(naming.kind(-1 if code is None else code)) for code in (self.own, self.rival))
        near = f"its {len(self.around)} nearest cases are " + (
            f"all {rival}" if len(set(self.around.tolist())) == 1 else "all of other classes"
        )
        cover = "" if self.cover is None else brief(naming.case(self.cover))
        claim, ground = {
            "last": (f"It is the only case left of {own}", ""),
            "doubted": ("Its label may be wrong", "such cases go first, whatever their competence"),
            "outpost": ("It is an outpost that earns its place", near),
            "mislabelled": ("It looks mislabelled, or an exception", near),
            "covered": ("A neighbour covers it", f"{cover} is {own} too"),
            "typical": (f"It is typical of {own}", "it speaks for the cases round it"),
            "odd": (f"It makes {own} harder to recognise", "it is unlike some of its own class"),
            "overreaching": (f"It pulls other classes toward {own}", ""),
            "holding": (f"It holds the border with {rival}", ""),
            "blurring": (f"It blurs the border with {rival}", ""),
        }[self.name]
        return f"{claim}: {ground}." if ground and in_full else f"{claim}."

    def doubt(self, name: str) -> str:
        return f"Doubtful labels go first. That of {name} may be wrong."

    def consequence(self, naming: Naming, past: bool = False) -> str:
        """What would change without it."""
        return without_it(self.worth, past)

    def aftermath(self) -> str:
        """What has changed, now that it has gone."""
        return flips(self.worth, "became") or "No prediction became right or wrong"


def balance(worth: Worth, past: bool = False) -> str:
    """The side that weighs more comes first; where it is the smaller number, say why it still wins."""
    helps, harms = ("helped", "harmed") if past else ("helps", "harms")
    if worth.kind == "redundant":
        return f"It {'did' if past else 'does'} next to nothing for any prediction."
    sides = [(helps, worth.helped), (harms, worth.harmed)]
    is_harm_first = worth.kind == "harmful" or not worth.helped
    (verb, number), (other_verb, other) = sides[:: -1 if is_harm_first else 1]
    if worth.kind == "neutral":
        ending = "which cancels out" if other else "too little to count"
        return f"It {verb} {count(number, 'prediction')} and {other_verb} {_some(other)}, {ending}."
    more, less = (" a lot", " a little") if other >= number else ("", "")
    return f"It {verb} {count(number, 'prediction')}{more} and {other_verb} {_some(other)}{less}."


def flips(worth: Worth, verb: str) -> str:
    """ "" if no prediction changes from right to wrong or back."""
    changes = [
        (number, word) for number, word in ((worth.broken, "wrong"), (worth.mended, "right")) if number
    ]
    if not changes:
        return ""
    (number, word), *rest = changes
    return f"{count(number, 'prediction')} {verb} {word}" + "".join(f" and {n:,} {w}" for n, w in rest)


def without_it(worth: Worth, past: bool = False) -> str:
    if not (changes := flips(worth, "became" if past else "would become")):
        return ""
    is_against = {"harmful": worth.broken > worth.mended, "useful": worth.mended > worth.broken}.get(
        worth.kind
    )
    return f"{'Even so, without it' if is_against else 'Without it,'} {changes}."


def _some(number: int) -> str:
    return f"{number:,}" if number else "none"
