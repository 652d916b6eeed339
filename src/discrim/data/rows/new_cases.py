"""Which rows of a new table count, with their weights, subjects and any known groups."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from discrim.data.columns.encoding import with_unseen
from discrim.data.columns.fields import Field, bind_all
from discrim.data.columns.membership import read_weights
from discrim.data.columns.sampling_fields import SamplingFields
from discrim.data.columns.schema import Schema
from discrim.data.sources.table import DataTable, Request
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.drift import weight_of
from discrim.options.table import Columns

if TYPE_CHECKING:
    from discrim.data.rows.conditions import Condition

_EVERY_ROW = "\0every row"  # no table has a column of this name


@dataclass(frozen=True)
class NewRows:
    """The rows of a chunk."""

    chosen: Bools
    weights: Floats | None  # 0 for a row that is not chosen; None if every row is one case
    groups: Floats  # codes; NaN for none, and `UNSEEN` for one that the model lacks
    subjects: Ints | None
    left_out: float


@dataclass(frozen=True)
class NewCaseFields:
    group: Field | None
    counts: Field | None
    sampling: SamplingFields
    condition: "Condition | None"

    @classmethod
    def bind(
        cls, table: DataTable, schema: Schema, columns: Columns, where: str | None
    ) -> "NewCaseFields":
        """The table need not have the group column."""

        def numbers(name: str | None) -> Field | None:
            return None if name is None else Field(name, table.notation(name))

        group = None
        if table.finder.get(columns.group):
            (group,) = bind_all(table, [replace(schema.target, name=columns.group)], schema.missing)
        # As in a test set, strata only tell apart the units that have the same number.
        strata = columns.subject and columns.strata
        sampling = SamplingFields(columns.subject, strata, numbers(columns.survey_weights))
        condition = None if where is None else _condition(where, table, schema)
        return cls(group, numbers(columns.weights), sampling, condition)

    @property
    def fields(self) -> list[Field]:
        return [
            *filter(None, (self.group, self.counts)),
            *(self.condition.fields if self.condition else ()),
        ]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*(f.name for f in self.fields), *self.sampling.columns]))

    def read(self, number: int, chunk: pl.DataFrame) -> NewRows:
        chosen = np.ones(chunk.height, dtype=bool)
        if self.condition:
            chosen = self.condition.holds(chunk, chosen)
        weights = read_weights(self.counts, chunk, chosen) if self.counts else None
        # Rows with no subject are told apart by a position, which each chunk counts from its own.
        design = self.sampling.read(chunk, number << 32, np.flatnonzero(chosen))
        subjects = None
        if "subjects" in design:
            subjects = np.zeros(chunk.height, dtype=np.uint64)
            subjects[chosen] = design["subjects"]
        if "weights" in design:
            weights = np.zeros(chunk.height)
            weights[chosen] = design["weights"]
        kept = chosen if weights is None else chosen & (weights > 0)
        left_out = weight_of(~kept, weights if self.counts else None)
        if weights is not None or self.condition:
            weights = np.where(kept, 1.0 if weights is None else weights, 0.0)
        groups = with_unseen(self.group.read(chunk)) if self.group else np.full(len(kept), np.nan)
        return NewRows(kept, weights, groups, subjects, left_out)


def _condition(text: str, table: DataTable, schema: Schema) -> "Condition":
    """A condition learns its columns from the rows that have a group, so every row gets one."""
    from discrim.data.rows.conditions import Condition

    whole = replace(table, columns=(*table.columns, _EVERY_ROW)).altered(_grouped, Request(()))
    described = (schema.target, *schema.predictors)
    columns = Columns(
        _EVERY_ROW,
        missing=(
            *((None, code) for code in schema.missing),
            *((column.name, code) for column in described for code in column.missing),
        ),
        literal=tuple((column.name, code) for column in described for code in column.literal),
    )
    return Condition.bind(text, whole, columns, "where")


def _grouped(number: int, chunk: pl.DataFrame) -> pl.DataFrame:
    return chunk.with_columns(pl.lit(1).alias(_EVERY_ROW))
