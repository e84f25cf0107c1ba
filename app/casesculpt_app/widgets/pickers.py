"""Controls that several modes have."""

from collections.abc import Callable, Mapping
from typing import Any

from casesculpt.choices import VIEWS
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.widgets.controls import Choice, field
from casesculpt_app.widgets.layouts import column, panel


def registry_choice(title: str, entries: Mapping[str, Any], chosen: Callable[[Any], None]) -> Choice:
    """Each entry's label, with its summary as a hint."""
    made = Choice(title, {}, chosen)
    made.set_options(
        *({name: getattr(it, part) for name, it in entries.items()} for part in ("label", "summary"))
    )
    return made


class ViewPicker:
    """The kind of view, and its two features if it has any. `parts` go in a layout."""

    def __init__(self, hint: str, chosen: Callable[[View], None]) -> None:
        self._chosen = chosen
        self.kind = Choice("View", VIEWS, self._choose)
        self.axes = [Choice(title, {}, self._choose) for title in ("Across", "Up")]
        features = panel(column(*(field(box.accessibleName(), box) for box in self.axes)))
        self.parts = field("View", self.kind, hint), features

    def show_view(self, view: View, data: "engine.Dataset | None", has_classes: bool = True) -> None:
        names = data.feature_names if data else []
        barred = {"lda": not has_classes, "features": data is not None and data.is_medium.all()}
        self.kind.set_options({kind: title for kind, title in VIEWS.items() if not barred.get(kind)})
        if data and data.is_numeric and len(names) == 1 and not (data.categorical[0] or data.media):
            self.kind.set_options({view.kind: "Curve"})
        self.kind.show_value(view.kind)
        for box, feature in zip(self.axes, view.features, strict=True):
            box.set_options(dict(enumerate(names)))
            box.show_value(min(feature, len(names) - 1))
        self.parts[1].setVisible(view.kind == "features" and len(names) > 2)

    def _choose(self, _: object) -> None:
        kind = self.kind.values[self.kind.currentIndex()]
        (across, up) = (box.currentIndex() for box in self.axes)
        self._chosen(View(kind, (max(across, 0), max(up, 0))) if kind == "features" else View(kind))
