"""The lessons are TOML files among the assets; their names give their order."""

import tomllib
from functools import cache
from typing import Any

from casesculpt.assets import asset


@cache
def lessons() -> dict[str, dict[str, Any]]:
    files = sorted(
        (file for file in asset("lessons").iterdir() if file.name.endswith(".toml")),
        key=lambda file: file.name,
    )
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8")) for file in files
    }


def lesson_titles() -> dict[str, str]:
    return {
        name: f"{number}. {lesson['title']}" for number, (name, lesson) in enumerate(lessons().items(), 1)
    }
