"""What the window remembers between sessions."""

from PySide6.QtCore import QSettings

from casesculpt_app.widgets.theme import appearance

_MOST_RECENT = 10
_LOOKS = {"scheme": str, "text_size": float, "reduced_motion": bool}


def store() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "CaseSculpt", "CaseSculpt")


def restore_appearance() -> None:
    saved = store()
    appearance().set(
        **{name: saved.value(name, type=kind) for name, kind in _LOOKS.items() if saved.contains(name)}
    )


def set_appearance(name: str, value: object) -> None:
    store().setValue(name, value)
    appearance().set(**{name: value})


def recent_files() -> list[str]:
    return [str(path) for path in store().value("recent", [], type=list)]  # type: ignore[attr-defined]


def remember_file(path: str) -> None:
    store().setValue("recent", [path, *(other for other in recent_files() if other != path)][:_MOST_RECENT])
