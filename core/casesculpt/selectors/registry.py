"""The rival selectors by name. Light to import: each one loads when it is built."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from casesculpt.errors import require_choice

if TYPE_CHECKING:
    from casesculpt.selectors.base import Selector


@dataclass(frozen=True)
class Entry:
    label: str
    summary: str
    maker: str


SELECTORS = {
    "cnnr": Entry("CNNR", "Keeps the cases that the kept ones get wrong.", "cnnr.CNNR"),
    "enn": Entry("ENN", "Drops the cases that their three nearest get wrong.", "enn.ENN"),
    "xldis": Entry("XLDIS", "Keeps the densest case of each neighbourhood.", "xldis.XLDIS"),
    "lssm": Entry("LSSm", "Drops the cases that are more often an enemy than a friend.", "lssm.LSSm"),
    "ib3": Entry("IB3", "One pass, trusting only the cases with a good record.", "ib3.IB3"),
    "random": Entry(
        "Random", "The control: a stratified sample of EnergyCompress's size.", "random.RandomSelector"
    ),
}


def make_selector(name: str, **offered: Any) -> "Selector":
    """The selector takes those of the offered parameters that it has."""
    require_choice("selector", name, SELECTORS)
    module, maker = SELECTORS[name].maker.split(".")
    selector = getattr(import_module(f"casesculpt.selectors.{module}"), maker)()
    return selector.set_params(**{key: offered[key] for key in selector.get_params() if key in offered})
