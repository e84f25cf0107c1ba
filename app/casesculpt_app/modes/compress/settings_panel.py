"""The controls of Compress mode. Each change recomputes by itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QFrame

from casesculpt.choices import DISTANCES, SCALINGS, STOP_RULES
from casesculpt.compress.recipes import RECIPES
from casesculpt.predictors.registry import PREDICTORS, TAKE_K
from casesculpt.space.views import View
from casesculpt_app.state.compress_viewing import CompressViewing
from casesculpt_app.state.compression import Compression
from casesculpt_app.widgets.controls import (
    Amount,
    Choice,
    Foldout,
    Line,
    Slider,
    check,
    field,
    label,
    sample_box,
)
from casesculpt_app.widgets.layouts import column, panel, row
from casesculpt_app.widgets.pickers import ViewPicker, registry_choice, similarity_field

_MOST_WEIGHTS = 100
_HINTS = {
    "recipe": "“Paper” is EnergyCompress as published. “Recommended” is ours: each case is scored "
    "without its own row, rare classes count for more, no class is lost, and ties go by lot.",
    "stop": "Which step to keep, judged on the reference set and never on the test rows. “Near "
    "the best” takes the last step within one standard error, √(p(1−p)/m), of the best accuracy p. "
    "The recommended recipe passes over steps that lose plain accuracy for no real gain.",
    "margin": "How clearly a reference case must be right before it stops counting. The paper's λ, in "
    "loss = max(0, λ + gap).",
    "test": "The share of rows held out to check the result. They never steer scaling, deleting or stopping.",
    "scaling": "How columns are brought to one scale, using the training rows only.",
    "distance": "How far apart two rows are. Categories count as equal or different. Gower averages "
    "differences over each column's range.",
    "view": "How the rows are laid out. The model itself always works on all the features.",
}


class CompressControls(QFrame):
    def __init__(self, compression: Compression, viewing: CompressViewing) -> None:
        super().__init__()
        self._compression, self._viewing = compression, viewing

        def setter(name: str) -> Callable[[object], None]:
            return lambda value: compression.set(**{name: value})

        self.predictor = registry_choice(
            "Predictor",
            PREDICTORS,
            lambda name: compression.set(predictor=name, margin=None, recipe=self._recipe()),
        )
        self.similarity, self._similarity_field = similarity_field(setter("similarity"))
        self.k = Amount("Neighbours", 1, 100, setter("k"))
        self.view = ViewPicker(_HINTS["view"], viewing.set_view)
        self.recipe = Choice(
            "Recipe",
            {name: name.title() for name in RECIPES},
            lambda name: compression.set(recipe=name, margin=None, stop=None),
        )
        self.stop = Choice("Stop rule", STOP_RULES, self._set_stop)
        self.target_size = Amount("Cases to keep", 1, 1_000_000, setter("stop"))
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
        self.weights: list[Slider] = []
        self._weight_names: list[str] = []
        self._weights_box = column(panel(column()))
        self.weights_fold = Foldout("Feature weights", self._weights_box)
        self.weights_fold.toggle.toggled.connect(self._follow)
        self.notes = label(role="muted", wrap=True)

        self._k_field = field("k", self.k, "How many of the nearest cases vote.")
        self._k_field.setFixedWidth(self.k.fontMetrics().horizontalAdvance("100") + 44)
        self._size_field = field("Cases to keep", self.target_size)
        self.more = Foldout("More settings", self._rare_settings())
        predictor = field("Predictor", self.predictor)
        self.setLayout(
            column(row(predictor, self._k_field, grow=predictor), *self.view.parts, self.more, self.notes)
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
            self._similarity_field,
            self.learn,
            self.weights_fold,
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
        numbers_first = [*sources.main.categorical.argsort(kind="stable").tolist(), 0, 0]
        return replace(view, features=(numbers_first[0], numbers_first[1]))

    def _set_learning(self, learns: bool) -> None:
        view = self._view_in_use()
        self._viewing.view = view if view.kind == "features" else View(view.kind)
        self._compression.set(learn_in=self._viewing.view if learns else None)

    def _set_stop(self, rule: str) -> None:
        run = self._compression.run
        self._compression.set(stop=rule if rule != "size" else len(run.kept()) if run else 10)

    def _set_weight(self, feature: int, weight: float) -> None:
        weights = list(self._compression.settings.weights or [1.0] * len(self._weight_names))
        weights[feature] = weight
        self._compression.set(weights=None if set(weights) == {1} else tuple(weights))

    def _follow(self) -> None:
        settings, run, sources = self._compression.settings, self._compression.run, self._compression.sources
        names, view = sources.main.feature_names if sources else [], self._view_in_use()
        stop = settings.stop or RECIPES[self._recipe()].stop
        for control, value in (
            (self.predictor, settings.predictor),
            (self.k, settings.k),
            (self.similarity, settings.similarity),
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
        self.view.show_view(view, names)
        self.learn.setChecked(settings.learn_in is not None)
        self.scaling.setEnabled(settings.distance != "gower")
        self.test_share.setEnabled(
            settings.protocol != "paper" and not (sources and sources.test is not None)
        )
        self._k_field.setVisible(settings.predictor in TAKE_K)
        self._size_field.setVisible(not isinstance(stop, str))
        if self.weights_fold.toggle.isChecked():
            self._show_weights(names, settings.weights)

    def _show_weights(self, names: list[str], weights: tuple[float, ...] | None) -> None:
        if names != self._weight_names:
            self._weight_names, self.weights, self._weight_lines, rows = names, [], [], []
            for feature, name in enumerate(names[:_MOST_WEIGHTS]):
                self.weights.append(Slider(name, 0, 3, 0.1, partial(self._set_weight, feature)))
                self._weight_lines.append(Line("muted"))
                rows.append(column(self._weight_lines[-1], self.weights[-1], gap=0))
            more = (
                [label(f"The first {_MOST_WEIGHTS} of {len(names):,} features.", "muted")]
                if len(names) > _MOST_WEIGHTS
                else []
            )
            self._weights_box.takeAt(0).widget().deleteLater()  # type: ignore[union-attr]
            self._weights_box.addWidget(panel(column(*rows, *more, gap=4)))
        for slider, line, name, weight in zip(
            self.weights, self._weight_lines, names, weights or [1.0] * len(names), strict=False
        ):
            slider.show_value(weight)
            line.setText(f"{weight:g} × {name}")
