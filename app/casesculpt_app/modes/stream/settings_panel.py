"""The controls of Stream mode. Each change recomputes by itself."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from casesculpt.choices import DISTANCES, SCALINGS
from casesculpt.space.views import View
from casesculpt.stream.registry import METHODS
from casesculpt.stream.settings import LONGEST_REPLAY, MOST_EVALUATION_CASES, ORDERS
from casesculpt_app import engine
from casesculpt_app.state.streaming import Streaming
from casesculpt_app.widgets.controls import Amount, Choice, Foldout, Tool, check, field, label, tip
from casesculpt_app.widgets.features import SimilarityPanel
from casesculpt_app.widgets.layouts import column, row
from casesculpt_app.widgets.pickers import ViewPicker, registry_choice

_HINTS = {
    "capacity": "k: the most cases that the case base may hold.",
    "epsilon": "Each sieve's guess is 1 + ε times the one below. A smaller ε means more sieves, and a better "
    "guarantee: ½ − ε of the best possible utility.",
    "order": "The order in which the rows arrive.",
    "length": "The most cases that arrive, the initial ones included.",
    "seed": "Decides the order, the held-out rows and the evaluation set.",
    "initial": "The first cases of the stream. They alone give the scales and the evaluation set. "
    "By default a quarter of the stream, from 50 to 1,000.",
    "evaluation": "The most initial cases in the evaluation set, on which utility is measured.",
    "held_out": "Rows that never arrive, and only measure coverage. With 0, every row can be kept.",
    "window": "Swap judges by this many of the latest cases, to follow drift. 0 is the evaluation set.",
    "distance": "How far apart two rows are. By default Gower if there are categories, otherwise Euclidean.",
    "scaling": "How columns are brought to one scale, using the initial cases only.",
}
_MOST_NOTES = 4


class StreamControls(QFrame):
    def __init__(self, streaming: Streaming) -> None:
        super().__init__()
        self._streaming = streaming

        def setter(name: str) -> Callable[[object], None]:
            return lambda value: streaming.set(**{name: value})

        self.method = registry_choice("Method", METHODS, setter("method"))
        self.similarity = SimilarityPanel(streaming.set, streaming.notices.say)
        self.capacity = Amount("Capacity", 1, LONGEST_REPLAY, setter("capacity"))
        self.epsilon = Amount("ε", 0.001, 0.999, setter("epsilon"), decimals=3, step=0.05)
        self.order = Choice("Order", ORDERS, setter("order"))
        self.length = Amount("Length", 0, LONGEST_REPLAY, lambda n: streaming.set(length=n or None), step=100)
        self.length.setSpecialValueText("All")
        self.seed = Amount("Seed", 0, 2**32 - 1, setter("seed"))
        self.initial = Amount(
            "Initial cases", 0, LONGEST_REPLAY, lambda n: streaming.set(initial=n or None), step=10
        )
        self.initial.setSpecialValueText("Auto")
        self.evaluation = Amount("Evaluation", 1, MOST_EVALUATION_CASES, setter("evaluation"), step=50)
        self.held_out = Amount(
            "Held out", -1, MOST_EVALUATION_CASES, lambda n: streaming.set(held_out=None if n < 0 else n)
        )
        self.held_out.setSpecialValueText("Auto")
        self.use_classes = check(
            "Care for each class",
            setter("use_classes"),
            "A case serves its own class better than others, so that rare classes are kept; "
            "for a number, it serves like values better. "
            "The paper's utility ignores classes.",
        )
        self.sliding = Amount("Swap's window", 0, MOST_EVALUATION_CASES, setter("window"), step=50)
        self.distance = Choice("Distance", {None: "Automatic", **DISTANCES}, setter("distance"))
        self.scaling = Choice("Scaling", SCALINGS, setter("scaling"))
        hint = "How the rows are laid out. The methods work on all the features."
        self.view = ViewPicker(hint, streaming.viewing.set_view)
        self.summary = label(role="muted", wrap=True)

        self._controls: dict[str, Amount | Choice] = {
            name: getattr(self, "sliding" if name == "window" else name) for name in ("method", *_HINTS)
        }
        self._fields = fields = {
            name: field(control.accessibleName(), control, _HINTS.get(name, ""))
            for name, control in self._controls.items()
        }
        self.more = Foldout("More settings", column(
            row(fields["initial"], fields["evaluation"]), fields["held_out"], fields["window"],
            self.use_classes, *self.view.parts, fields["distance"], fields["scaling"],
        ))  # fmt: skip
        self.setLayout(column(
            fields["method"], row(fields["capacity"], fields["epsilon"]), fields["order"],
            row(fields["length"], fields["seed"]), self.similarity, self.more, self.summary,
        ))  # fmt: skip
        streaming.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        streaming = self._streaming
        settings, dataset, viewing = streaming.settings, streaming.dataset, streaming.viewing
        has_classes = len(dataset.target.group_names) if dataset else 0
        is_numeric = bool(dataset and dataset.is_numeric)
        orders = ORDERS | ({"class": "From low to high"} if is_numeric else {})
        self.use_classes.setText("Care for each value" if is_numeric else "Care for each class")
        view = viewing.view or (
            viewing.projection.view if viewing.projection and streaming.replay else View()
        )
        self.order.set_options({key: name for key, name in orders.items() if has_classes or key != "class"})
        self.view.show_view(view, dataset, bool(has_classes))
        self.similarity.follow(
            dataset,
            settings.similarity,
            settings.weights,
            streaming.replay.space if streaming.replay else None,
        )
        self.similarity.kind.setEnabled(has_classes > 1)
        values: dict[str, Any] = vars(settings) | settings.parameters(dataset.name if dataset else "")
        for name, control in self._controls.items():
            is_unset = isinstance(control, Amount) and values[name] is None
            control.show_value(-1 if is_unset else values[name])  # A box stops at its lowest, which says so.
        self.use_classes.setChecked(settings.use_classes)
        self.use_classes.setVisible(has_classes > 1)
        self.epsilon.setEnabled(any(name.startswith("sieve") for name in settings.methods))
        self._fields["window"].setVisible("swap" in settings.methods)
        self._fields["method"].setToolTip(tip(METHODS[settings.method].summary))
        self.summary.setText(self._summary())

    def _summary(self) -> str:
        if (replay := self._streaming.replay) is None:
            return ""
        arrivals = replay.arrivals
        sample = (
            f"{len(arrivals.evaluation):,} of " if len(arrivals.evaluation) < arrivals.opening.count else ""
        )
        text = (
            f"Utility is measured on {sample}the first {arrivals.opening.count:,} "
            f"cases, read ahead, and coverage on {len(arrivals.held_out):,} held out, "
            f"by {DISTANCES[replay.space.distance.kind]} distance."
        )
        return "\n\n".join([text, *engine.reading_notes(replay.dataset)[:_MOST_NOTES]])


class RivalsButton(Tool):
    """A menu of the methods that run on the same stream."""

    def __init__(self, streaming: Streaming) -> None:
        super().__init__("playlist-plus", "Rivals", hint="Choose the methods that run on the same stream")
        self._streaming, self.choices = streaming, QMenu(self, toolTipsVisible=True)
        for name, method in METHODS.items():
            action = self.choices.addAction(method.label)
            action.setCheckable(True)
            action.setData(name)
            action.setToolTip(tip(method.summary))
            action.triggered.connect(lambda _=False, name=name: self._toggle(name))
        self.with_text().setMenu(self.choices)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        streaming.changed.connect(self._follow)

    def _toggle(self, name: str) -> None:
        rivals = {*self._streaming.settings.rivals} ^ {name}
        self._streaming.set(rivals=tuple(each for each in METHODS if each in rivals))

    def _follow(self) -> None:
        settings = self._streaming.settings
        for action in self.choices.actions():
            action.setChecked(action.data() in settings.methods)
            action.setEnabled(action.data() != settings.method)
