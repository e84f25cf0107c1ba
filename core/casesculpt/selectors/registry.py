"""The rival selectors by name. Light to import: each one loads when it is built."""

from typing import TYPE_CHECKING, Any

from casesculpt.choices import Registered
from casesculpt.errors import require_choice

if TYPE_CHECKING:
    from casesculpt.selectors.base import Selector

SELECTORS = {
    "cnnr": Registered("CNNR", "Keeps the cases that the kept ones get wrong.", "selectors.cnnr.CNNR"),
    "enn": Registered("ENN", "Drops the cases that their three nearest get wrong.", "selectors.enn.ENN"),
    "xldis": Registered("XLDIS", "Keeps the densest case of each neighbourhood.", "selectors.xldis.XLDIS"),
    "lssm": Registered(
        "LSSm", "Drops the cases that are more often an enemy than a friend.", "selectors.lssm.LSSm"
    ),
    "ib3": Registered("IB3", "One pass, trusting only the cases with a good record.", "selectors.ib3.IB3"),
    "medoids": Registered(
        "Medoids",
        "The most typical cases of each class, as many as EnergyCompress keeps.",
        "selectors.medoids.Medoids",
    ),
    "random": Registered(
        "Random",
        "The control: a stratified sample of EnergyCompress's size.",
        "selectors.random.RandomSelector",
    ),
}


def make_selector(name: str, **offered: Any) -> "Selector":
    """The selector takes those of the offered parameters that it has."""
    require_choice("selector", name, SELECTORS)
    return SELECTORS[name].make(**offered)
