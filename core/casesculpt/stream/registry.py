"""The stream methods by name. Light to import, so front ends list them at once."""

from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import Any


@dataclass(frozen=True)
class Method:
    label: str
    description: str
    path: str
    """`module.Class`, inside this package."""

    def load(self) -> Any:
        module, name = self.path.split(".")
        return getattr(import_module(f"{__package__}.{module}"), name)

    def accepted(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Those of the parameters that this method has."""
        own = signature(self.load()).parameters
        return {name: value for name, value in parameters.items() if name in own}


METHODS = {
    "sieve": Method(
        "Sieve-Streaming",
        "Fills one sieve for each guess at the best utility, and uses the best sieve.",
        "sieve.SieveStreaming",
    ),
    "sieve++": Method(
        "Sieve-Streaming++",
        "Gives each sieve a fixed threshold, and drops the sieves that ask too little.",
        "sieve.SieveStreamingPlusPlus",
    ),
    "swap": Method(
        "Swap",
        "Keeps one set, and trades a member for the arriving case whenever that helps.",
        "swap.Swap",
    ),
    "cnn-fp": Method(
        "CNN-FP",
        "Adds every case; when full, keeps the earliest cases that the others do not solve.",
        "footprint.CNNFootprint",
    ),
    "rc-fp": Method(
        "RC-FP",
        "Adds every case; when full, favours the cases that solve what few others do.",
        "footprint.RCFootprint",
    ),
    "cov-fp": Method(
        "COV-FP",
        "Adds every case; when full, favours the cases that solve the most.",
        "footprint.COVFootprint",
    ),
    "rfc-fp": Method(
        "RFC-FP",
        "Adds every case; when full, favours the cases that are hardest to solve.",
        "footprint.RFCFootprint",
    ),
    "footprint-deletion": Method(
        "Footprint deletion",
        "Adds every case; when full, deletes auxiliary cases first and pivotal ones last.",
        "deletion.FootprintDeletion",
    ),
}

REFERENCE = Method(
    "Offline greedy",
    "Sees the whole stream at once and takes the best case each time: a yardstick, not a stream method.",
    "greedy.OfflineGreedy",
)

MEASURES = {
    "seconds": "Maintenance time (s)",
    "size": "Case base size",
    "competence": "Competence",
    "retrieval_distance": "Accumulated retrieval distance",
}
"""The paper's four measures."""
