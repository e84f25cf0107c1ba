"""The controls of Compare mode. Only those that bear on the view in sight are shown."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFrame, QGridLayout, QMenu, QWidgetAction

from casesculpt.choices import STOP_RULES, VIEWS
from casesculpt.compress.recipes import RECIPES
from casesculpt.data.catalogue import BUILT_IN
from casesculpt.experiments.design import MOST_SPLITS, PROTOCOLS, SAME_SIZE
from casesculpt.predictors.registry import FOR_NUMBERS, PREDICTORS
from casesculpt.selectors.registry import SELECTORS
from casesculpt_app.state.comparison import ACROSS, DATA, Comparison
from casesculpt_app.state.library import Library
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.controls import (
    Amount,
    Choice,
    Foldout,
    button,
    check,
    field,
    label,
    sample_box,
    tip,
)
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.layouts import column, panel, row
from casesculpt_app.widgets.pickers import registry_choice

_FILES, _FOLDER = "choose files", "choose a folder"
_FIGURE_ONE = (
    "All 150 flowers, in their four unscaled features, are both the cases and the reference set. Each "
    "predictor keeps a different few.\n\nThe accuracy is on those same flowers, as in the paper, so it is "
    "not a test."
)


class Ticks(QFrame):
    """Picks some of the options, each a title and a hint. The last tick stays, unless `may_be_empty`."""

    def __init__(
        self,
        options: Mapping[str, tuple[str, str]],
        chosen: Callable[[tuple[str, ...]], Any],
        columns: int = 1,
        may_be_empty: bool = False,
    ) -> None:
        super().__init__()

        def report(name: str) -> Callable[[bool], None]:
            def tell(_: bool) -> None:
                ticked = tuple(key for key, box in self.boxes.items() if box.isChecked())
                chosen(ticked if ticked or may_be_empty else (name,))

            return tell

        self.boxes = {name: check(title, report(name), hint) for name, (title, hint) in options.items()}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setHorizontalSpacing(14)
        for place, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(place, columns))

    def show_values(self, ticked: Iterable[str]) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in ticked)


class CompareControls(QFrame):
    def __init__(self, comparison: Comparison, library: Library) -> None:
        super().__init__()
        self._comparison, self.picker = comparison, DataPicker(library)

        def setter(name: str) -> Callable[[Any], None]:
            return lambda value: comparison.set(**{name: value})

        def designer(name: str) -> Callable[[Any], None]:
            return lambda value: comparison.redesign(**{name: value})

        def described(entries: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
            return {name: (entry.label, entry.summary) for name, entry in entries.items()}

        self.across = Choice("Compare", ACROSS, setter("across"))
        self.data = Choice("Run on", {}, self._choose_data)
        sets = {
            name: (entry.title, entry.credit)
            for name, entry in BUILT_IN.items()
            if entry.has_classes and not entry.is_numeric
        }
        self.sets, self.sets_button = Ticks(sets, setter("sets"), 2), button("")
        menu = QMenu(self)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(panel(column(self.sets), margins=(8, 6)))
        menu.addAction(holder)
        self.sets_button.setMenu(menu)
        self.protocol = registry_choice(
            "Protocol",
            PROTOCOLS,
            lambda name: comparison.redesign(protocol=name, splits=0, recipe="", stop=None, sample=None),
        )
        self.predictor = registry_choice("Predictor", PREDICTORS, setter("predictor"))
        self.predictors = Ticks(described(PREDICTORS), designer("predictors"))
        self.rivals = Ticks(described(SELECTORS), designer("rivals"), 2, may_be_empty=True)
        views = {name: title for name, title in VIEWS.items() if name != "features"}
        self.projection = Choice("View", {"": "PCA or LDA", **views}, setter("projection"))
        self.recipe = Choice("Recipe", {name: name.title() for name in RECIPES}, designer("recipe"))
        rules = {name: title for name, title in STOP_RULES.items() if name != "size"}
        self.stop = Choice("Stop rule", {None: "The recipe's", **rules}, designer("stop"))
        self.splits = Amount("Splits", 1, MOST_SPLITS, designer("splits"))
        self.k = Amount("Neighbours", 1, 100, designer("k"))
        self.seed = Amount("Seed", 0, 2**32 - MOST_SPLITS, designer("seed"))
        self.sample = sample_box("Default", designer("sample"))
        self._about = label(_FIGURE_ONE, "muted", wrap=True)
        self._fields = fields = {
            name: field(title, getattr(self, name))
            for name, title in {
                "across": "Compare", "data": "Run on", "protocol": "Protocol", "predictor": "Predictor",
                "predictors": "Predictors", "rivals": "Rivals", "projection": "View", "recipe": "Recipe",
                "stop": "Stop rule", "splits": "Splits", "k": "Neighbours", "seed": "Seed",
                "sample": "Sample",
            }.items()
        }  # fmt: skip
        rare = column(fields["stop"], row(fields["k"], fields["seed"]), fields["sample"])
        self.more = Foldout("More settings", rare)
        order = ("protocol", "predictor", "predictors", "rivals", "projection", "recipe", "splits")
        self.setLayout(column(
            fields["across"], fields["data"], self.sets_button, self.picker, self._about,
            *(fields[name] for name in order), self.more,
        ))  # fmt: skip
        comparison.changed.connect(self._follow)
        self._follow()

    def _choose_data(self, name: str) -> None:
        if name in DATA:
            self._comparison.set(data=name)
            return
        chosen = paths.tables_to_open(self, "Tables to compare on", folder=name != _FILES)
        if chosen:
            self._comparison.set(data="files", paths=tuple(chosen))
        else:
            self._follow()

    def _follow(self) -> None:
        choices = self._comparison.choices
        design, paths = choices.design, choices.paths
        is_maps, is_tables = choices.view == "maps", choices.view == "tables"
        is_preset = is_maps and choices.across == "figure1"
        by_predictor = is_maps and choices.across == "predictors"
        shown = {
            "across": is_maps, "projection": is_maps, "data": is_tables, "protocol": is_tables,
            "predictor": not (is_tables or by_predictor), "predictors": is_tables or by_predictor,
            "rivals": not by_predictor, "splits": not is_maps, "sample": design.protocol != "paper",
        }  # fmt: skip
        for name, box in self._fields.items():
            box.setVisible(name == "across" if is_preset else shown.get(name, True))
        self._about.setVisible(is_preset)
        self.more.setVisible(not is_preset)
        self.picker.setVisible(choices.data == "current" if is_tables else not is_preset)
        self.sets_button.setVisible(is_tables and choices.data == "built_in")
        self.sets_button.setText(f"{len(choices.sets)} of {len(self.sets.boxes)} sets")
        files = {"files": Path(paths[0]).name if len(paths) == 1 else f"{len(paths)} files"} if paths else {}
        others = {name: title for name, title in DATA.items() if name != "files"}
        self.data.set_options({**others, **files, _FILES: "Choose files…", _FOLDER: "Choose a folder…"})
        self.protocol.setToolTip(tip(PROTOCOLS[design.protocol].summary))
        for name in ("across", "data", "predictor", "projection"):
            getattr(self, name).show_value(getattr(choices, name))
        for name in ("protocol", "recipe", "stop", "splits", "k", "seed"):
            getattr(self, name).show_value(getattr(design, name))
        self.sample.show_value(design.sample or 0)
        self.sets.show_values(choices.sets)
        self.predictors.show_values(design.predictors)
        self.rivals.show_values(design.rivals)
        for ticks, able in ((self.predictors, FOR_NUMBERS), (self.rivals, SAME_SIZE)):
            for name, tick in ticks.boxes.items():
                tick.setEnabled(name in able or not self._comparison.is_numeric)
