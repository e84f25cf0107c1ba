"""The controls of Compress mode. Each change recomputes by itself."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame

from casesculpt.choices import DISTANCES, SCALINGS, STOP_RULES
from casesculpt.compress.recipes import RECIPES
from casesculpt.files.options import MEDIA
from casesculpt.predictors.registry import PREDICTORS, TAKE_K
from casesculpt.space.views import View
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.compression import Compression
from casesculpt_app.state.notices import Notices
from casesculpt_app.widgets.controls import (
    Amount,
    Choice,
    Foldout,
    check,
    field,
    label,
    sample_box,
)
from casesculpt_app.widgets.features import SimilarityPanel
from casesculpt_app.widgets.layouts import column, having, row
from casesculpt_app.widgets.pickers import ViewPicker, registry_choice

_SELF_SCALING = ("weights", "discriminant")
_HINTS = {
    "recipe": "“Paper” is EnergyCompress as published. “Recommended” is ours: each case is scored "
    "without its own row, rare classes count for more, no class is lost, and ties go by lot.",
    "stop": "Which step to keep; the test rows never have a say. “Checked out of fold” repeats the whole job "
    "without some training rows, and keeps the fewest cases that do about as well on those as the best size "
    "does. “Near the best” takes the last step whose reference accuracy is as close to the best as luck "
    "could explain (one standard error); checked, it also stops before any real loss out of fold.",
    "margin": "How clearly a reference case must be right before it stops counting. The paper's λ, in "
    "loss = max(0, λ + gap).",
    "test": "The share of rows held out to check the result. They never steer scaling, deleting or stopping.",
    "scaling": "How columns are brought to one scale, using the training rows only.",
    "distance": "How far apart two rows are. Categories count as equal or different. Gower averages "
    "differences over each column's range.",
    "colours": "Any column. The marks' shapes still give the class.",
    "view": "How the rows are laid out. The model itself always works on all the features.",
}


class CompressControls(QFrame):
    def __init__(self, compression: Compression, viewing: CompressViewing, notices: Notices) -> None:
        super().__init__()
        self._compression, self._viewing = compression, viewing

        def setter(name: str) -> Callable[[object], None]:
            return lambda value: compression.set(**{name: value})

        self.predictor = registry_choice(
            "Predictor",
            PREDICTORS,
            lambda name: compression.set(predictor=name, margin=None, recipe=self._recipe()),
        )
        self.similarity = SimilarityPanel(compression.set, notices.say)
        self.k = Amount("Neighbours", 1, 100, setter("k"))
        self.view = ViewPicker(_HINTS["view"], viewing.set_view)
        self.recipe = Choice(
            "Recipe",
            {name: name.title() for name in RECIPES},
            lambda name: compression.set(recipe=name, margin=None, stop=None, tolerance=None),
        )
        self.stop = Choice("Stop rule", STOP_RULES, self._set_stop)
        self.target_size = Amount(
            "Cases to keep", 1, 1_000_000, lambda size: compression.set(stop=size, tolerance=None)
        )
        self.margin = Amount("Margin", 0, 1000, setter("margin"), decimals=2, step=0.05)
        self.test_share = Amount(
            "Test share", 0, 90, lambda percent: compression.set(test_share=percent / 100), step=5, suffix="%"
        )
        self.test_share.setSpecialValueText("No test")
        self.seed = Amount("Seed", 0, 2**32 - 1, setter("seed"))
        self.sample = sample_box("All rows", setter("sample"))
        self.scaling = Choice("Scaling", SCALINGS, setter("scaling"))
        self.distance = Choice("Distance", DISTANCES, setter("distance"))
        self.learn = check(
            "Learn in the 2D view",
            self._set_learning,
            "The model sees only the two axes of the map, which makes the map exact.",
        )
        self.colours = Choice("Colour by", {}, viewing.set_colours)
        self.notes = having(label(role="muted", wrap=True), alignment=Qt.AlignmentFlag.AlignTop)

        self._k_field = field("k", self.k, "How many of the nearest cases vote.")
        self._k_field.setFixedWidth(self.k.fontMetrics().horizontalAdvance("100") + 44)
        self._size_field = field("Cases to keep", self.target_size)
        self.more = Foldout("More settings", self._rare_settings())
        predictor = field("Predictor", self.predictor)
        self.setLayout(
            column(
                row(predictor, self._k_field, grow=predictor),
                self.similarity,
                row(self.view.parts[0], field("Colour by", self.colours, _HINTS["colours"]), gap=4),
                self.view.parts[1],
                self.more,
                self.notes,
            )
        )
        for signal in (compression.changed, compression.started, viewing.changed):
            signal.connect(self._follow)
        self._follow()

    def _rare_settings(self) -> QBoxLayout:
        return column(
            field("Recipe", self.recipe, _HINTS["recipe"]),
            field("Stop rule", self.stop, _HINTS["stop"]),
            self._size_field,
            row(
                field("Margin", self.margin, _HINTS["margin"]),
                field("Test share", self.test_share, _HINTS["test"]),
            ),
            row(
                field("Seed", self.seed, "Decides the split."),
                field("Sample", self.sample, "Use at most this many training rows."),
            ),
            field("Scaling", self.scaling, _HINTS["scaling"]),
            field("Distance", self.distance, _HINTS["distance"]),
            self.learn,
        )

    def _recipe(self) -> str:
        """The recipe's name. A workspace brings the recipe itself, as it was when saved."""
        recipe = self._compression.settings.recipe
        return recipe if isinstance(recipe, str) else recipe.family

    def _view_in_use(self) -> View:
        viewing = self._viewing
        shown = viewing.projection.view if viewing.projection else View()
        view = self._compression.settings.learn_in or viewing.view or shown
        sources = self._compression.sources
        if view.kind == "features" or sources is None:
            return view
        numbers_first = [
            *(sources.main.categorical | sources.main.is_medium).argsort(kind="stable").tolist(),
            0,
            0,
        ]
        return replace(view, features=(numbers_first[0], numbers_first[1]))

    def _set_learning(self, learns: bool) -> None:
        view = self._view_in_use()
        self._viewing.view = view if view.kind == "features" else View(view.kind)
        self._compression.set(learn_in=self._viewing.view if learns else None)

    def _set_stop(self, rule: str) -> None:
        run = self._compression.run
        size = len(run.kept()) if run and run.is_decided else 10
        self._compression.set(stop=size if rule == "size" else rule, tolerance=None)

    def _follow(self) -> None:
        settings, run, sources = self._compression.settings, self._compression.run, self._compression.sources
        data, view = sources.main if sources else None, self._view_in_use()
        stop = run.rule if run else settings.stop or self.stop.values[max(self.stop.currentIndex(), 0)]
        stop = RECIPES[self._recipe()].stop if stop == "size" else stop
        self.similarity.follow(
            data,
            settings.space.similarity,
            settings.weights,
            run.space if run else None,
        )
        for control, value in (
            (self.predictor, settings.predictor),
            (self.k, settings.k),
            (self.recipe, self._recipe()),
            (self.stop, stop if isinstance(stop, str) else "size"),
            (self.test_share, 100 * settings.test_share),
            (self.seed, settings.seed),
            (self.sample, settings.sample or 0),
            (self.scaling, settings.scaling),
            (self.distance, settings.distance),
        ):
            control.show_value(value)  # type: ignore[attr-defined,arg-type]
        if run:
            self.margin.show_value(run.problem.recipe.margin)
        if not isinstance(stop, str):
            self.target_size.show_value(
                stop if isinstance(stop, int) or not run else round(stop * len(run.cases))
            )
        self.view.show_view(view, data)
        columns = (
            [each.name for each in sources.main.columns if each.role != "class" and each.kind not in MEDIA]
            if sources
            else []
        )
        is_numeric = data is not None and data.is_numeric
        self.margin.setEnabled(not is_numeric)
        self.colours.set_options(
            {None: "Value" if is_numeric else "Class"} | {name: name for name in columns}
        )
        self.colours.show_value(self._viewing.colour_by if self._viewing.colour_by in columns else None)
        self.learn.setChecked(settings.learn_in is not None)
        has_columns = data is None or not data.is_medium.all()
        self.scaling.setEnabled(
            has_columns and settings.distance != "gower" and settings.similarity not in _SELF_SCALING
        )
        self.distance.setEnabled(settings.similarity != "discriminant")
        self.test_share.setEnabled(
            settings.protocol != "paper" and not (sources and sources.test is not None)
        )
        self._k_field.setVisible(settings.predictor in TAKE_K)
        self._size_field.setVisible(not isinstance(stop, str))
