"""The data set and its class column, at the top of every mode's settings."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from casesculpt.data.catalogue import BUILT_IN, CONTROL_RANGES
from casesculpt.files.options import NO_CLASS
from casesculpt_app.state.library import Library
from casesculpt_app.widgets.controls import Amount, Choice, Slider, Tool, field, tip
from casesculpt_app.widgets.layouts import column, row
from casesculpt_app.widgets.media_picker import MediaPicker

_OPEN, _FOLDER, _CURRENT = "\0open", "\0folder", "\0current"


class DataPicker(QFrame):
    """A mode that can do without classes says `classless`."""

    open_requested = Signal()
    folder_requested = Signal()
    columns_requested = Signal()

    def __init__(self, library: Library, classless: bool = False) -> None:
        super().__init__()
        self._library, self._classless = library, classless
        self.data = Choice("Data", {}, self._choose)
        self.data.setPlaceholderText("None yet")
        self.target = Choice("Column to predict", {}, library.choose_target)
        self.controls: dict[str, Amount | Slider] = {
            "size": Amount(
                "Size", CONTROL_RANGES["size"][0], CONTROL_RANGES["size"][1], self._control("size"), step=50
            ),
            "overlap": Slider("Overlap", *CONTROL_RANGES["overlap"], 0.05, self._control("overlap")),
            "noise": Slider("Noise", *CONTROL_RANGES["noise"], 0.02, self._control("noise")),
            "label_noise": Slider(
                "Label noise", *CONTROL_RANGES["label_noise"], 0.02, self._control("label_noise")
            ),
        }
        hints = {
            "overlap": "How far the classes blur into each other.",
            "noise": "How far the values scatter.",
            "label_noise": "The share of labels that are flipped.",
        }
        self._fields = {
            name: field(box.accessibleName(), box, hints.get(name, "")) for name, box in self.controls.items()
        }
        self._target_field = field("Predict", self.target, "The column to predict: a class, or a number.")
        self.columns = Tool(
            "table-cog", "Columns", self.columns_requested.emit, "See and change how each column is used"
        )
        heading = row(data := field("Data", self.data), column(None, self.columns), gap=2, grow=data)
        noise = row(self._fields["overlap"], self._fields["label_noise"], self._fields["noise"])
        self.media = MediaPicker(library)
        self.setLayout(column(heading, self._target_field, self.media, self._fields["size"], noise))
        library.changed.connect(self._follow)
        library.refused.connect(self._follow)
        self._follow()

    def _choose(self, name: str) -> None:
        if name in (_OPEN, _FOLDER):
            self._follow()
            (self.open_requested if name == _OPEN else self.folder_requested).emit()
        elif name != _CURRENT:
            self._library.open(name)

    def _control(self, name: str) -> Callable[[float], None]:
        def change(value: float) -> None:
            if (dataset := self._library.dataset) and dataset.source:
                self._library.open(dataset.source, **{**self._library.controls, name: value})

        return change

    def _follow(self) -> None:
        dataset, controls = self._library.dataset, self._library.controls
        source = dataset.source if dataset is not None else None
        entries = {
            name: entry
            for name, entry in BUILT_IN.items()
            if entry.has_classes or self._classless or name == source
        }
        own = {_CURRENT: dataset.name} if dataset is not None and source not in BUILT_IN else {}
        titles = {
            **own,
            _OPEN: "Open a file…",
            _FOLDER: "Open a folder of pictures…",
            **{name: entry.title for name, entry in entries.items()},
        }
        self.data.set_options(titles, {name: entry.credit for name, entry in entries.items()})
        self.data.show_value(_CURRENT if own else source)
        self.data.setToolTip(tip(BUILT_IN[source].credit if source in BUILT_IN else source or ""))
        for name, box in self.controls.items():
            self._fields[name].setVisible(name in controls)
            box.show_value(controls.get(name, 0))
        self.media.follow()
        self.columns.setEnabled(dataset is not None)
        self._target_field.setVisible(
            dataset is not None
            and (source not in BUILT_IN or self._classless or not BUILT_IN[source].has_classes)
        )
        if dataset is not None:
            names = {column.name: column.name for column in dataset.columns}
            if dataset.target_is_guess and dataset.target_column:
                names[dataset.target_column] += " (a guess)"
            self.target.set_options(
                {**({NO_CLASS: "No class"} if self._classless or not dataset.target_column else {}), **names}
            )
            self.target.show_value(dataset.target_column or NO_CLASS)
