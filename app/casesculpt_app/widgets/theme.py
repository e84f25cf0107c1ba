"""Colours, type and the style sheet. Light and dark follow the system unless the user chooses."""

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from casesculpt.assets import asset
from casesculpt.scenes.shapes import FIRST_SHADED, FIRST_TINTED, LEVELS, NO_TINT, SHADES, SHAPES
from casesculpt_app.widgets.fonts import provide_text_font

_BASE_PIXELS = 13


@dataclass(frozen=True)
class Theme:
    dark: bool
    window: str
    surface: str
    raised: str
    line: str
    ink: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    help: str
    harm: str
    warning: str
    warning_fill: str
    shades: tuple[str, ...]
    """From low to high, after viridis."""
    classes: tuple[str, ...]
    """After Okabe and Ito. Nine colours and seven shapes give 63 different marks."""

    def class_colour(self, code: int) -> QColor:
        """A negative code stands for a row with no class."""
        if code >= FIRST_SHADED:
            return self.shade((code - FIRST_SHADED) // SHAPES / (LEVELS - 1))
        if code >= FIRST_TINTED:
            tint = (code - FIRST_TINTED) // SHAPES
            if tint <= NO_TINT:
                return QColor((*self.shades, *self.classes[: NO_TINT - SHADES], self.muted)[tint])
        return QColor(self.muted if code < 0 else self.classes[code % len(self.classes)])

    def shade(self, place: float) -> QColor:
        """From 0 to 1, along `shades`."""
        step, part = divmod(min(place, 1 - 1e-9) * (len(self.shades) - 1), 1)
        below, above = (QColor(each).getRgb() for each in self.shades[int(step) : int(step) + 2])
        return QColor(*(round(a + (b - a) * part) for a, b in zip(below, above, strict=True)))  # type: ignore[call-overload]


LIGHT = Theme(
    dark=False,
    window="#f3f4f7",
    surface="#ffffff",
    raised="#e8eaf0",
    line="#d9dce4",
    ink="#1c2130",
    muted="#5f6678",
    accent="#2563c9",
    on_accent="#ffffff",
    selection="#dde8fb",
    help="#6a4be0",
    harm="#d12c4a",
    warning="#7a4b00",
    warning_fill="#fff2d6",
    shades=("#d9c81f", "#5ec962", "#21918c", "#3b528b", "#440154"),
    classes=(
        "#2379c8",
        "#eb9412",
        "#12a07a",
        "#cc6fa8",
        "#8a5a3b",
        "#52b8e6",
        "#aaa614",
        "#55627a",
        "#d9601c",
    ),
)
DARK = Theme(
    dark=True,
    window="#14161c",
    surface="#1d2028",
    raised="#2b2f3b",
    line="#343947",
    ink="#e8eaf0",
    muted="#9aa2b5",
    accent="#6ea6ff",
    on_accent="#0e1524",
    selection="#27385a",
    help="#a893ff",
    harm="#ff6b81",
    warning="#ffd48a",
    warning_fill="#3a2f18",
    shades=("#8a4fb5", "#4f78c4", "#24a6a0", "#6bd66e", "#fde725"),
    classes=(
        "#4c9ff0",
        "#f5a833",
        "#2fc49a",
        "#e58fc3",
        "#bb8a66",
        "#93dcf7",
        "#d6d245",
        "#a3afc7",
        "#f07c3c",
    ),
)


class Appearance(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scheme, self.text_size, self.reduced_motion, self.presenting = "system", 1.0, False, False
        self.theme, self._sheet, self.presenting_scale = LIGHT, "", 1.45
        self.room = 1.0
        """Above 1 in a large window."""
        QGuiApplication.styleHints().colorSchemeChanged.connect(lambda: self.set())

    @property
    def scale(self) -> float:
        return self.text_size * (self.presenting_scale if self.presenting else self.room)

    def set(self, **changes: object) -> None:
        vars(self).update(changes)
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.theme = DARK if self.scheme == "dark" or (self.scheme == "system" and system_is_dark) else LIGHT
        application, sheet = QApplication.instance(), _style_sheet(self.theme, self.scale)
        if isinstance(application, QApplication) and sheet != self._sheet:
            if not self._sheet:
                provide_text_font()
                application.setStyle("Fusion")
            self._sheet = sheet
            application.setPalette(_palette(self.theme))
            application.setStyleSheet(sheet)
        self.changed.emit()


@cache
def appearance() -> Appearance:
    return Appearance()


def theme() -> Theme:
    return appearance().theme


def px(length: float) -> int:
    """A length that grows with the text."""
    return round(length * appearance().scale)


def font(pixels: float = _BASE_PIXELS, bold: bool = False) -> QFont:
    made = QFont(QApplication.font())
    made.setPixelSize(px(pixels))
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def faded(colour: str | QColor, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def _palette(t: Theme) -> QPalette:
    palette, role = QPalette(QColor(t.raised), QColor(t.window)), QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), t.ink),
        ((role.Base, role.ToolTipBase, role.Button), t.surface),
        ((role.AlternateBase,), t.window),
        ((role.Highlight, role.Link, role.Accent), t.accent),
        ((role.HighlightedText,), t.on_accent),
        ((role.PlaceholderText,), t.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(t.muted, 0.6))
    return palette


def _style_sheet(t: Theme, scale: float) -> str:
    pixels = {"small": 11.5, "body": _BASE_PIXELS, "caption": 14.5, "headline": 17, "control": 20}
    sizes = {name: f"{round(size * scale)}px" for name, size in pixels.items()}
    folder = str(asset("style")).replace("\\", "/")
    values = {**vars(t), **sizes, "folder": folder, "tick": "tick-dark" if t.dark else "tick"}
    return Template(asset("style", "app.qss").read_text()).substitute(values)
