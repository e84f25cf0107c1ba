"""The stream methods by name. Light to import, so front ends list them at once."""

from casesculpt.choices import Registered

METHODS = {
    "sieve": Registered(
        "Sieve-Streaming",
        "Fills one sieve for each guess at the best utility, and uses the best sieve.",
        "stream.sieve.SieveStreaming",
    ),
    "sieve++": Registered(
        "Sieve-Streaming++",
        "Gives each sieve a fixed threshold, and drops the sieves that ask too little.",
        "stream.sieve.SieveStreamingPlusPlus",
    ),
    "swap": Registered(
        "Swap",
        "Keeps one set, and trades a member for the arriving case whenever that helps.",
        "stream.swap.Swap",
    ),
    "cnn-fp": Registered(
        "CNN-FP",
        "Adds every case; when full, keeps the earliest cases that the others do not solve.",
        "stream.footprint.CNNFootprint",
    ),
    "rc-fp": Registered(
        "RC-FP",
        "Adds every case; when full, favours the cases that solve what few others do.",
        "stream.footprint.RCFootprint",
    ),
    "cov-fp": Registered(
        "COV-FP",
        "Adds every case; when full, favours the cases that solve the most.",
        "stream.footprint.COVFootprint",
    ),
    "rfc-fp": Registered(
        "RFC-FP",
        "Adds every case; when full, favours the cases that are hardest to solve.",
        "stream.footprint.RFCFootprint",
    ),
    "footprint-deletion": Registered(
        "Footprint deletion",
        "Adds every case; when full, deletes auxiliary cases first and pivotal ones last.",
        "stream.deletion.FootprintDeletion",
    ),
}

REFERENCE = Registered(
    "Offline greedy",
    "Sees the whole stream at once and takes the best case each time: a yardstick, not a stream method.",
    "stream.greedy.OfflineGreedy",
)

MEASURES = {
    "seconds": "Maintenance time (s)",
    "size": "Case base size",
    "competence": "Coverage",
    "retrieval_distance": "Accumulated retrieval distance",
}
"""The paper's four measures. Its competence is not EnergyCompress's, so it is shown as coverage."""
COVERAGE = (
    "How well the kept cases stand in for rows that never arrive: 0 is no better than one central case, "
    "and 1 is a kept case on every row. The paper calls it competence."
)
_DASHES = ((), (9, 2), (6, 2, 1, 2), (4, 2), (1, 2), (1, 1, 1, 4), (3, 4), (8, 4))


def dashes_of(method: str) -> tuple[float, ...]:
    """A method has the same line in every chart."""
    return _DASHES[list(METHODS).index(method) % len(_DASHES)]
