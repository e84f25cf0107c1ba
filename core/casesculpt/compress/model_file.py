"""A model to and from its file. docs/formats.md has the format; every released version stays readable."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from casesculpt.arrays import Array
from casesculpt.compress.model import Model
from casesculpt.compress.settings import Settings
from casesculpt.data.columns import Coding, Column, Habits
from casesculpt.data.quantities import Quantities
from casesculpt.data.schema import Schema
from casesculpt.data.target import Classes, Target
from casesculpt.data.weights import as_weights
from casesculpt.errors import InputError
from casesculpt.files.archive import Archive, reading_archive, within, write_archive
from casesculpt.files.options import ImportOptions
from casesculpt.files.recognising import MODEL, WORKSPACE
from casesculpt.files.writing import Destination
from casesculpt.predictors.base import Cases
from casesculpt.predictors.registry import make_predictor
from casesculpt.space.base import Space
from casesculpt.space.blocks import owners_of
from casesculpt.space.distance import Distance
from casesculpt.space.encoders.choosing import Consent, fetch_models, settled
from casesculpt.space.encoding import Encoding
from casesculpt.space.fitting import axes_of, restored, saved_blocks


class _Coding(BaseModel):
    decimal: str
    labels: list[str] | None
    of_text: dict[str, int]
    blanks: frozenset[str]
    by_value: bool
    habits: Habits


class _Index(BaseModel):
    predictor: str
    k: int
    scaling: str
    distance: str
    similarity: str
    target: str
    classes: list[str]
    names: list[str]
    columns: list[Column]
    codings: dict[str, _Coding]
    missing: tuple[str, ...]
    encoding: str | None
    categorical: list[int]
    encoder: str | None = None
    outcome: str = "class"


def save_model(model: Model, path: Destination) -> None:
    schema, space, cases, settings = model.schema, model.space, model.predictor.cases_, model.settings
    if settings.learn_in:
        raise InputError("A model learnt in the 2D view cannot place new rows. Turn that option off first.")
    if not len(cases):
        raise InputError("No case is left at this step, so there is no model to save.")
    require_room_for_model(path)
    codings, fill = {name: schema.codings[name] for name in schema.feature_names}, space.encoding.fill.copy()
    for column, known in space.encoding.known.items():
        name, codes = schema.feature_names[column], known.astype(int).tolist()
        codings[name], fill[column] = _with_only(codings[name], codes), codes.index(fill[column])
    index = _Index(
        **{name: getattr(settings, name) for name in ("predictor", "k", "scaling", "distance")},
        similarity=space.similarity,
        target=schema.target_column or "",
        outcome="number" if model.is_numeric else "class",
        classes=cases.target.labels.tolist(),
        names=model.names,
        columns=[replace(column, missing=0, reason="") for column in schema.columns],
        codings={name: _Coding.model_validate(vars(coding)) for name, coding in codings.items()},
        missing=schema.options.missing,
        encoding=schema.table.encoding,
        categorical=list(space.encoding.known),
        encoder=settled(schema.options.encoder) if space.blocks else None,
    )
    arrays = {"ids": model.ids, "X": cases.X, "y": cases.y, "ranks": cases.ranks.argsort().argsort()}
    arrays |= {"favoured": np.empty(0, int) if model.is_numeric else cases.classes.favoured}
    arrays |= {"fill": fill, "weights": space.weights}
    arrays |= {"centre": space.given.centre, "scale": space.given.scale}
    arrays |= {f"space/{name}": each for name, each in space.saved.items()}
    arrays |= {f"predictor/{name}": each for name, each in model.predictor.fixed.items()}
    write_archive(Archive(dict(index), {"cases": schema.table}, arrays), path, MODEL)


def require_room_for_model(path: Destination) -> None:
    if (
        Path(path).expanduser().is_file()
        and Path(path).expanduser().stat().st_size
        and not MODEL.holds(Path(path).expanduser())
    ):
        raise InputError(f"{path} is not a model, and would be overwritten. Choose another name.")


def _with_only(coding: Coding, codes: list[int]) -> Coding:
    """The categories of the training rows. Those of other rows count as unseen either way."""
    renumbered, labels = {code: place for place, code in enumerate(codes)} | {-1: -1}, coding.labels or [""]
    of_text = {text: renumbered[code] for text, code in coding.of_text.items() if code in renumbered}
    return replace(coding, labels=[labels[code] for code in codes], of_text=of_text)


def load_model(path: Destination, download: Consent = False) -> Model:
    """Read a saved model.

    Parameters:
        path: A `.casemodel` file, from `save_model`, `--model` or the window's Export menu.
        download: Whether to fetch the pretrained encoder that it names, if that is not on this computer.
    Returns:
        The model, whose `predict`, `predict_proba` and `neighbours` take a frame or a file of raw rows.
    Example:
        >>> from casesculpt import load_model
        >>> load_model("birds.casemodel").predict("new birds.csv")  # doctest: +SKIP
    """
    if WORKSPACE.holds(path):
        raise InputError(f"{Path(path).name} is a workspace, not a model. Open it, and export its model.")
    with reading_archive(path, MODEL) as (facts, tables, arrays):
        index, table = _Index.model_validate(facts), tables["cases"]
        settings = Settings(
            index.predictor,
            index.k,
            scaling=index.scaling,
            distance=index.distance,
            similarity=index.similarity,
        )
        codings = {name: Coding(**dict(coding)) for name, coding in index.codings.items()}
        codings[index.target] = Coding(".", index.classes or None)
        schema = Schema(
            replace(table, encoding=index.encoding),
            ImportOptions(missing=index.missing, encoder=index.encoder),
            index.columns,
            codings,
            index.target,
            False,
        )
        space, rows = _space(index, schema, arrays), len(table)
        if not np.isnan(weights := space.weights).all():
            settings = replace(settings, weights=as_weights(weights))
        X, ranks = _checked(arrays["X"], float, rows, len(space.owners)), _order(arrays["ranks"], rows)
        if len(index.names) != rows:
            raise ValueError("The cases do not match.")
        cases = Cases(X, _target(index, arrays, rows), space.distance, np.ones(rows, bool), ranks)
        predictor = make_predictor(index.predictor, index.k, index.outcome).measuring(space.distance)
        predictor.restore(cases, within("predictor", arrays)).answers(X[:1])
        model = Model(schema, _checked(arrays["ids"], int, rows), index.names, settings, space, predictor)
    fetch_models(schema, download, for_new_rows=True)
    return model


def _target(index: _Index, arrays: dict[str, Array], rows: int) -> Target:
    if index.outcome == "number":
        return Quantities(_checked(arrays["y"], float, rows), name=index.target)
    y, favoured = _checked(arrays["y"], int, rows), _order(arrays["favoured"], len(index.classes))
    if not 0 <= y.min() <= y.max() < len(favoured):
        raise ValueError("The cases do not match.")
    return Classes(y, np.array(index.classes), favoured)


def _space(index: _Index, schema: Schema, arrays: dict[str, Array]) -> Space:
    width = len(schema.feature_names)
    saved = {name: _checked(each, each.dtype, *each.shape) for name, each in within("space", arrays).items()}
    blocks, learnt = saved_blocks(schema, saved)
    owners, fill = owners_of(width, blocks), _checked(arrays["fill"], float, width)
    centre, scale = (_checked(arrays[name], float, len(owners)) for name in ("centre", "scale"))
    weights = arrays["weights"].astype(float).reshape(width)
    encoding = Encoding(
        fill,
        {
            column: np.arange(len(schema.categories[column] or ()), dtype=float)
            for column in index.categorical
        },
    )
    distance = Distance(index.distance, centre, scale, encoding.levels[owners])
    given = Space(axes_of(schema, encoding), encoding, distance, weights, blocks=blocks)
    return restored(given, index.similarity, {name: each.astype(float) for name, each in learnt.items()})


def _checked(array: Array, kind: Any, *shape: int) -> Array:
    """Kernels trust their arrays."""
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError("An array does not fit.")
    return np.array(array, kind, order="C")


def _order(array: Array, size: int) -> Array:
    if sorted(array.tolist()) != list(range(size)):
        raise ValueError("An order does not fit.")
    return array.astype(int)
