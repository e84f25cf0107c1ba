"""The control: cases kept by chance."""

from dataclasses import dataclass
from numbers import Integral, Real

from casesculpt.arrays import Floats, Ints, Mask
from casesculpt.data.split import stratified
from casesculpt.errors import InputError
from casesculpt.selectors.base import Selector
from casesculpt.validation import seed_from


@dataclass(eq=False, repr=False)
class RandomSelector(Selector):
    """A stratified sample.

    Parameters:
        size: a number of cases, or a share of them between 0 and 1.
        random_state: seeds the sample; None is 0.
    Attributes:
        sample_indices_: the rows that are kept.
    Example:
        >>> from casesculpt import RandomSelector
        >>> sorted(RandomSelector(size=4).fit_resample([[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1])[1])
        [0, 0, 1, 1]
    """

    size: int | float = 0.5
    random_state: int | None = 0

    def select(self, X: Floats, y: Ints) -> Mask:
        if isinstance(self.size, Integral) and int(self.size) >= 1:
            count = int(self.size)
        elif isinstance(self.size, Real) and 0 < float(self.size) <= 1:
            count = max(1, round(float(self.size) * len(y)))
        else:
            raise InputError(
                f"The size must be a number of cases, or a share between 0 and 1, not {self.size!r}."
            )
        return stratified(y, count, seed_from(self.random_state))
