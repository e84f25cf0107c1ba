"""How texts and pictures are compared: which column, and by which encoder."""

from pathlib import Path

from PySide6.QtWidgets import QFrame, QInputDialog

from casesculpt.space.encoders.registry import encoders_for, listed_name
from casesculpt_app.state.library import Library
from casesculpt_app.widgets import paths
from casesculpt_app.widgets.controls import Choice, field
from casesculpt_app.widgets.layouts import column

_BY_NAME, _FROM_FOLDER = "\0name", "\0folder"
_ENCODER_HINT = "The encoder: what turns each case into a vector, so that two can be compared."
_COLUMN_HINT = "A column of texts or pictures to compare the rows by, beside any other features."


class MediaPicker(QFrame):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library = library
        self.column = Choice("Texts or pictures", {}, self._choose_column)
        self.encoder = Choice("Compare by", {}, self._choose_encoder)
        self._fields = (
            field("Texts or pictures", self.column, _COLUMN_HINT),
            field("Compare by", self.encoder, _ENCODER_HINT),
        )
        self.setLayout(column(*self._fields))

    def follow(self) -> None:
        data = self._library.dataset
        columns = (
            []
            if data is None
            else [c for c in data.columns if c.kind in ("text", "picture") and c.role != "class"]
        )
        used = sorted(
            (each for each in columns if each.role == "feature"), key=lambda each: each.kind != "text"
        )
        is_a_choice = (
            data is not None and bool(columns) and (len(columns) > 1 or len(data.feature_names) > len(used))
        )
        self.setVisible(bool(columns))
        self._fields[0].setVisible(is_a_choice and len(used) < 2)
        self._fields[1].setVisible(bool(used))
        if data is None or not columns:
            return
        unused = {None: "Not compared"} if len(data.feature_names) > len(used) else {}
        self.column.set_options(unused | {each.name: each.name for each in columns})
        self.column.show_value(used[0].name if used else None)
        if used:
            entries, asked = encoders_for(used[0].kind), data.options.encoder
            current = listed_name(used[0].kind, asked) or str(asked)
            titles = {name: entry.label for name, entry in entries.items()}
            titles |= {} if current in titles else {current: Path(current).name}
            titles |= {_BY_NAME: "Another model, by name…", _FROM_FOLDER: "A model in a folder…"}
            self.encoder.set_options(titles, {name: entry.summary for name, entry in entries.items()})
            self.encoder.show_value(current)

    def _choose_column(self, name: str | None) -> None:
        if (data := self._library.dataset) is not None:
            kinds = {each.name: each.kind for each in data.columns if each.kind in ("text", "picture")}
            idle = {
                other: "name" if kind == "picture" or data.medium("vector") else "ignored"
                for other, kind in kinds.items()
            }
            roles = data.options.roles | idle | ({} if name is None else {name: "feature"})
            roles.pop(data.target_column or "", None)
            self._library.reinterpret(roles=roles, text=None, types=data.options.types | kinds, encoder=None)

    def _choose_encoder(self, name: str) -> None:
        self.follow()  # Until the choice has taken effect.
        if name == _BY_NAME:
            name = QInputDialog.getText(
                self, "Another model", "Its name on the Hugging Face hub, as owner/name:"
            )[0]
        elif name == _FROM_FOLDER:
            name = paths.folder_to_open(self.window(), "Choose the model's folder")
        if name.strip():
            self._library.reinterpret(encoder=name.strip())
