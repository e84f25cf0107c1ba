"""The kept cases, with all that it takes to predict a raw row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from casesculpt.arrays import Array, Floats, Ints
from casesculpt.compress.settings import Settings
from casesculpt.data.dataset import Dataset, corrected_table
from casesculpt.data.finding import Source, read_table
from casesculpt.data.matching import matched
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
from casesculpt.words import count

_NEAREST_FOR_OTHERS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Rows may be a frame, a file's path or a data set. Their columns are matched by name.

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
        )
        schema = Schema(table, data.options, data.columns, data.codings, data.target_column, False)
        return cls(schema, kept, list(map(data.label, kept.tolist())), settings, space, predictor)

    @cached_property
    def classes_(self) -> Array:
        return self.schema.typed(self.predictor.classes_)

    @property
    def features(self) -> list[str]:
        """The columns that rows must have."""
        return self.schema.feature_names

    @property
    def description(self) -> list[str]:
        size = f"{count(len(self.ids), 'case')} that predict {self.schema.target_column}"
        return [f"{size}, for {self.settings.describe(self.space.similarity, self.voters)}."]

    @property
    def voters(self) -> int | None:
        return self.predictor.k_for(len(self.ids)) if isinstance(self.predictor, LocalPredictor) else None

    def read(
        self, rows: Dataset | Source, own: ImportOptions | None = None
    ) -> tuple[Table, Floats, list[str]]:
        """Their table, their place in the space, and notes on how they were read."""
        if isinstance(rows, Dataset):
            table, own = rows.table, rows.options
        else:
            table = read_table(rows, own, self.schema.table.encoding)
        found, values, _, notes = matched(self.schema, table, own, with_class=False)
        if gaps := int(np.isnan(values).sum()):
            notes.append(f"{gaps:,} of its {values.size:,} feature cells are missing, and are filled.")
        return found.table, self.space.place(values), [f"{table.name}: {note}" for note in notes]

    def predict(self, rows: Dataset | Source) -> Array:
        """Each row's class."""
        return self.classes_[self.predictor.answers(self.read(rows)[1])]

    def predict_proba(self, rows: Dataset | Source) -> Floats:
        """(rows, `classes_`). They are shares of a vote, and not calibrated."""
        return self.predictor.probabilities(self.read(rows)[1])

    def neighbours(self, rows: Dataset | Source, most: int | None = None) -> pd.DataFrame:
        """For each row, the cases that vote, nearest first. Other predictors give five, with no share."""
        cases, distances, shares = self.nearest(self.read(rows)[1], most)
        places = np.indices(cases.shape).reshape(2, -1)
        classes, cases = self.classes_[self.predictor.cases_.y], cases.ravel()
        found = {"id": self.ids[cases], "name": np.array(self.names)[cases], "class": classes[cases]}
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
        counts = pd.DataFrame({"Cases": self.predictor.cases_.target.counts()}, self.predictor.classes_)
        return as_html(f"Model from {self.schema.name}", self.description, counts)
