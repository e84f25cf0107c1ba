"""The words that set some texts apart from others."""

import re
from collections import Counter
from collections.abc import Sequence

# Scripts without spaces go by pairs of letters.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{2}|[^\W\d_]{3,}")


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text[:2000].casefold()))


def telling_words(ours: Sequence[set[str]], theirs: Sequence[set[str]], most: int) -> list[str]:
    """Those that ours have most surely more often than theirs, by the test for two shares."""
    here, there = (Counter(word for words in texts for word in words) for texts in (ours, theirs))

    def lead(word: str) -> float:
        share = (here[word] + there[word]) / (len(ours) + len(theirs))
        gap = here[word] / len(ours) - there[word] / max(len(theirs), 1)
        return gap / ((share * (1 - share)) ** 0.5 or 1)

    repeated = sorted(word for word, texts in here.items() if texts > 1 and lead(word) > 0)
    return sorted(repeated, key=lead, reverse=True)[:most]
