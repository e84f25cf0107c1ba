"""The kept cases, with all that it takes to predict a raw row."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from casesculpt.arrays import Array, Floats, Ints, Mask
from casesculpt.compress.settings import Settings
from casesculpt.data.bare import bare_table
from casesculpt.data.correcting import corrected_table
from casesculpt.data.dataset import Dataset
from casesculpt.data.finding import Source, read_table
from casesculpt.data.matching import matched
from casesculpt.data.media import blank_rows
from casesculpt.data.schema import Schema
from casesculpt.display import as_html
from casesculpt.errors import InputError
from casesculpt.files.cells import pack
from casesculpt.files.options import ImportOptions
from casesculpt.files.table import Table
from casesculpt.predictors.base import Predictor
from casesculpt.predictors.local import LocalPredictor
from casesculpt.space.base import Space
from casesculpt.space.neighbours import index_of, nearest
from casesculpt.words import count, listed

_NEAREST_FOR_OTHERS = 5


class NewRows(NamedTuple):
    """A table, its rows in the space, those that have nothing to go by, and notes on how it was read."""

    table: Table
    X: Floats
    is_blank: Mask
    notes: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Rows may be a frame, a file's path or a data set. Their columns are matched by name.

    A model of one text, picture or vector also takes those bare, one or many.

    The schema's table has the kept cases, with all but their features and class left blank. `ids` are
    their rows in the table that they came from.
    """

    schema: Schema
    ids: Ints
    names: list[str]
    settings: Settings
    space: Space
    predictor: Predictor

    @classmethod
    def of(cls, data: Dataset, kept: Ints, settings: Settings, space: Space, predictor: Predictor) -> Self:
        table = corrected_table(data).select(range(len(data.table.cells))).take(kept)
        shown, blank = (
            {c.index for c in data.columns if c.role in ("feature", "class")},
            pack([""] * len(kept)),
        )
        table = replace(
            table,
            cells=[cells if i in shown else blank for i, cells in enumerate(table.cells)],
            cell_types=[],
            notes=(),
            levels={},
            attached={},
        )
        schema = Schema(table, data.options, data.columns, data.codings, data.target_column, False)
        return cls(schema, kept, list(map(data.label, kept.tolist())), settings, space, predictor)

    @property
    def is_numeric(self) -> bool:
        return is_regressor(self.predictor)

    @cached_property
    def classes_(self) -> Array:
        return self.schema.typed(self.predictor.cases_.target.labels)

    @property
    def features(self) -> list[str]:
        """The columns that rows must have."""
        return self.schema.feature_names

    @property
    def description(self) -> list[str]:
        size = f"{count(len(self.ids), 'case')} that predict {self.schema.target_column}"
        return [f"{size}, for {self.settings.describe(self.space, self.voters)}."]

    @property
    def voters(self) -> int | None:
        return self.predictor.k_for(len(self.ids)) if isinstance(self.predictor, LocalPredictor) else None

    def read(self, rows: Dataset | Source, own: ImportOptions | None = None) -> NewRows:
        if isinstance(rows, Dataset):
            table, own = rows.table, rows.options
        else:
            table = bare_table(self.schema, rows) or read_table(rows, own, self.schema.table.encoding)
        found, values, _, notes = matched(self.schema, table, own, with_class=False)
        is_blank = blank_rows(values, bool(found.media))
        if gaps := int(np.isnan(values[~is_blank]).sum()):
            notes.append(f"{gaps:,} of its {values.size:,} feature cells are missing, and are filled.")
        notes = [f"{table.name}: {note}" for note in notes]
        return NewRows(found.table, self.space.place(values, found.media).astype(float), is_blank, notes)

    def _placed(self, rows: Dataset | Source) -> Floats:
        read = self.read(rows)
        if read.is_blank.any():
            empty = listed([f"{row:,}" for row in np.flatnonzero(read.is_blank).tolist()])
            message = (
                f"These rows, counted from 0, have nothing to go by, so their answers mean nothing: {empty}."
            )
            warnings.warn(message, stacklevel=3)
        return read.X

    def predict(self, rows: Dataset | Source) -> Array:
        """Each row's class, or its number."""
        return self._outcomes(self.predictor.answers(self._placed(rows)))

    def _outcomes(self, y: Array) -> Array:
        return y if self.is_numeric else self.classes_[y]

    def predict_proba(self, rows: Dataset | Source) -> Floats:
        """(rows, `classes_`). They are shares of a vote, and not calibrated."""
        if self.is_numeric:
            raise InputError(
                f"{self.schema.target_column} is a number, so there are no classes to give chances of."
            )
        return self.predictor.probabilities(self._placed(rows))

    def neighbours(self, rows: Dataset | Source, most: int | None = None) -> pd.DataFrame:
        """For each row, the cases that vote, nearest first. Other predictors give five, with no share."""
        cases, distances, shares = self.nearest(self._placed(rows), most)
        places = np.indices(cases.shape).reshape(2, -1)
        cases, own = cases.ravel(), self.predictor.cases_.target
        found = {
            "id": self.ids[cases],
            "name": np.array(self.names)[cases],
            own.noun: self._outcomes(own.y[cases]),
        }
        measures = {"distance": distances.ravel(), "share": shares.ravel()}
        return pd.DataFrame({"row": places[0], "rank": places[1] + 1} | found | measures)

    def nearest(self, X: Floats, most: int | None = None) -> tuple[Ints, Floats, Floats]:
        """(rows, neighbours) of places among the kept cases, of distances, and of shares of the vote."""
        if most is not None and most < 1:
            raise InputError(f"The number of neighbours must be 1 or more, not {most}.")
        cases, wanted = self.predictor.cases_, self.voters or most or _NEAREST_FOR_OTHERS
        found, distances = nearest(index_of(cases.X, cases.distance, cases.ranks), X, min(wanted, len(cases)))
        local = self.predictor if isinstance(self.predictor, LocalPredictor) else None
        shares = local.shares(distances) if local else np.full(found.shape, np.nan)
        return found[:, :most], distances[:, :most], shares[:, :most]

    def __repr__(self) -> str:
        return f"<Model from {self.schema.name!r}: {self.description[0][:-1]}>"

    def _repr_html_(self) -> str:
        target = self.predictor.cases_.target
        counts = pd.DataFrame({"Cases": target.counts()}, target.group_names)
        return as_html(f"Model from {self.schema.name}", self.description, counts)
