"""The options that say how a table is read, shared by every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from casesculpt.data.options import ROLES, SEPARATORS, TYPES, ImportOptions
from casesculpt.errors import InputError

File = Annotated[str, typer.Argument(metavar="FILE", help="A table, or a built-in name such as iris.")]


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


def _import_options(
    target: Annotated[
        str | None, _option("--target", "COL", "The class column: a name, a number from 1, or none.")
    ] = None,
    sheet: Annotated[
        str | None, _option("--sheet", "SHEET", "A workbook's sheet, by name or number.")
    ] = None,
    header: Annotated[
        bool | None, _option("--header/--no-header", None, "Whether the first row names the columns.")
    ] = None,
    separator: Annotated[
        str | None, _option("--separator", "MARK", f"One character, or {', '.join(SEPARATORS)}.")
    ] = None,
    decimal: Annotated[str | None, _option("--decimal", "MARK", "The decimal mark: point or comma.")] = None,
    column_roles: Annotated[
        list[str] | None, _option("--role", "COL=ROLE", f"A column's role: {', '.join(ROLES)}. Repeatable.")
    ] = None,
    column_types: Annotated[
        list[str] | None, _option("--type", "COL=TYPE", f"A column's type: {' or '.join(TYPES)}. Repeatable.")
    ] = None,
    bins: Annotated[int | None, _option("--bins", "N", "Cut a continuous class into N bins.")] = None,
    unmerge: Annotated[
        list[str] | None, _option("--unmerge", "COL=LABEL", "Keep this label's spellings apart. Repeatable.")
    ] = None,
    missing: Annotated[
        list[str] | None, _option("--missing", "TEXT", "Also count this as a missing cell. Repeatable.")
    ] = None,
    not_missing: Annotated[
        list[str] | None, _option("--not-missing", "TEXT", "Count this as a real category. Repeatable.")
    ] = None,
) -> ImportOptions:
    return ImportOptions(
        target=target,
        sheet=sheet,
        header=header,
        separator=separator,
        decimal=decimal,
        roles=dict(_pairs("--role", column_roles, str.rpartition)),
        types=dict(_pairs("--type", column_types, str.rpartition)),
        bins=bins,
        unmerged=tuple(_pairs("--unmerge", unmerge, str.partition)),
        missing=tuple(missing or ()),
        not_missing=tuple(not_missing or ()),
    )


def _pairs(
    flag: str, given: list[str] | None, cut: Callable[[str, str], tuple[str, ...]]
) -> list[tuple[str, str]]:
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{flag} takes a column, an equals sign and a value, not {text!r}.")
    return [(column, value) for column, _, value in (cut(text, "=") for text in given or ())]


def with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the shared options in place of the command's `options: ImportOptions` parameter."""
    shared = inspect.signature(_import_options).parameters
    own = inspect.signature(command, eval_str=True).parameters
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *shared.values())
        if parameter.name != "options"
    ]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        options = _import_options(**{name: arguments.pop(name) for name in shared if name in arguments})
        command(**arguments, options=options)

    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options
