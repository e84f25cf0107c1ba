"""One HTML file that needs nothing else: the player's scripts and style, and its data, packed."""

import base64
import gzip
import hashlib
import html
from collections.abc import Mapping
from functools import cache
from string import Template

from casesculpt import __version__
from casesculpt.assets import asset
from casesculpt.scenes.shapes import FIRST_SHADED, LEVELS, SHAPES
from casesculpt_app.state.playback import SPEED_NAMES, TELLING
from casesculpt_app.web.cast import SPAN, Json, compact
from casesculpt_app.widgets.map_view import region_paint
from casesculpt_app.widgets.marks import GOLD, shape_of
from casesculpt_app.widgets.theme import DARK, LIGHT, Theme

_SCRIPTS = ("parts", "marks", "ground", "map", "chart", "panels", "player", "page")


def player_page(title: str, parts: Mapping[str, Json | bytes]) -> str:
    """Users' text is only ever in the parts, which are base 64, so none of it can be taken for markup."""
    packed = (
        f'<script type="text/plain" id="part-{name}">{_packed(part)}</script>'
        for name, part in ({"look": _look()} | dict(parts)).items()
    )
    script = '"use strict";\n' + "\n".join(_text(f"{name}.js") for name in _SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    body = "\n".join([_text("player.html"), *packed, f"<script>{script}</script>"])
    return document(title, body, f"script-src 'sha256-{digest}'")


def document(title: str, body: str, policy: str = "") -> str:
    style = Template(_text("page.css")).substitute(light=_variables(LIGHT), dark=_variables(DARK))
    values = {"title": html.escape(title), "version": __version__}
    return Template(_text("page.html")).substitute(values, body=body, style=style, policy=policy)


def _text(name: str) -> str:
    return asset("web", name).read_text(encoding="utf-8")


def _packed(part: Json | bytes) -> str:
    if not isinstance(part, bytes):
        part = gzip.compress(compact(part).encode(), 6, mtime=0)
    return base64.b64encode(part).decode()


def _colours(theme: Theme) -> dict[str, str]:
    named = {name: value for name, value in vars(theme).items() if isinstance(value, str)}
    return named | {"gold": GOLD, "scale": ",".join(theme.shades)}


def _variables(theme: Theme) -> str:
    return " ".join(f"--{name.replace('_', '-')}: {value};" for name, value in _colours(theme).items())


@cache
def _look() -> Json:
    """The window's own colours, shapes and speeds."""
    themes = {
        name: _colours(theme)
        | {
            "marks": [theme.class_colour(code).name() for code in range(FIRST_SHADED + SHAPES * LEVELS)],
            "palette": region_paint(theme).palette.astype(int).tolist(),
        }
        for name, theme in (("light", LIGHT), ("dark", DARK))
    }
    outlines = (shape_of(index, 100).toFillPolygon().toList() for index in range(SHAPES))
    shapes = [[[round(at.x()) / 100, round(at.y()) / 100] for at in each] for each in outlines]
    return {
        "themes": themes,
        "shapes": shapes,
        "span": SPAN,
        "speeds": [*SPEED_NAMES.items()],
        "telling": TELLING,
    }
