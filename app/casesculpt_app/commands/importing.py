"""The options that say how a table is read, shared by every command that reads one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from casesculpt.errors import InputError
from casesculpt.files.options import ROLES, SEPARATORS, TYPES, ImportOptions
from casesculpt_app.commands.console import option

File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A table, a folder of pictures, or a built-in name such as iris."),
]
_ENCODERS = (
    "For texts: ngrams (the default) or minilm. For pictures: pixels (the default) or dinov2. "
    "Or a pretrained model, by its name on the Hugging Face hub or its folder."
)


def _import_options(
    target: Annotated[
        str | None, option("COL", "The column to predict: a name, a number from 1, or none.", "--target")
    ] = None,
    sheet: Annotated[
        str | None, option("SHEET", "A workbook's sheet or an archive's table, by name or number.", "--sheet")
    ] = None,
    header: Annotated[
        bool | None, option(None, "Whether the first row names the columns.", "--header/--no-header")
    ] = None,
    separator: Annotated[
        str | None, option("MARK", f"One character, or {', '.join(SEPARATORS)}.", "--separator")
    ] = None,
    decimal: Annotated[str | None, option("MARK", "The decimal mark: point or comma.", "--decimal")] = None,
    column_roles: Annotated[
        list[str] | None, option("COL=ROLE", f"A column's role: {', '.join(ROLES)}. Repeatable.", "--role")
    ] = None,
    column_types: Annotated[
        list[str] | None, option("COL=TYPE", f"A column's type: {', '.join(TYPES)}. Repeatable.", "--type")
    ] = None,
    outcome: Annotated[
        str | None, option("KIND", "Read the target's numbers as a class or as a number.", "--outcome")
    ] = None,
    bins: Annotated[int | None, option("N", "Cut a numeric target into N classes.", "--bins")] = None,
    unmerge: Annotated[
        list[str] | None, option("COL=LABEL", "Keep this label's spellings apart. Repeatable.", "--unmerge")
    ] = None,
    missing: Annotated[
        list[str] | None, option("TEXT", "Also count this as a missing cell. Repeatable.", "--missing")
    ] = None,
    not_missing: Annotated[
        list[str] | None, option("TEXT", "Count this as a real category. Repeatable.", "--not-missing")
    ] = None,
    encoding: Annotated[
        str | None, option("NAME", "The text's encoding, such as cp1250 or gbk.", "--encoding")
    ] = None,
    text: Annotated[str | None, option("COL", "A column of sentences to compare rows by.", "--text")] = None,
    vectors: Annotated[
        str | None, option("FILE", "A .npy or .npz file with a vector for each row.", "--vectors")
    ] = None,
    encoder: Annotated[str | None, option("NAME", _ENCODERS, "--encoder")] = None,
) -> ImportOptions:
    return ImportOptions(
        target=target,
        sheet=sheet,
        header=header,
        separator=separator,
        decimal=decimal,
        roles=dict(_pairs("--role", column_roles, str.rpartition)),
        types=dict(_pairs("--type", column_types, str.rpartition)),
        outcome=outcome,
        bins=bins,
        unmerged=tuple(_pairs("--unmerge", unmerge, str.partition)),
        missing=tuple(missing or ()),
        not_missing=tuple(not_missing or ()),
        encoding=encoding,
        text=text,
        vectors=vectors,
        encoder=encoder,
    )


def _pairs(
    flag: str, given: list[str] | None, cut: Callable[[str, str], tuple[str, ...]]
) -> list[tuple[str, str]]:
    for text in given or ():
        if "=" not in text:
            raise InputError(f"{flag} takes a column, an equals sign and a value, not {text!r}.")
    return [(column, value) for column, _, value in (cut(text, "=") for text in given or ())]


def with_import_options(command: Callable[..., None], only: tuple[str, ...] = ()) -> Callable[..., None]:
    """Put the shared options in place of the command's `options: ImportOptions` parameter."""
    shared = {
        name: each
        for name, each in inspect.signature(_import_options).parameters.items()
        if name in (only or [name])
    }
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
