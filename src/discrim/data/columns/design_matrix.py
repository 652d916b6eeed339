"""From columns of numbers and level codes to the complete matrix of a schema's variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from discrim.data.columns.fields import UNSEEN, Field, bind_all
from discrim.data.columns.ranges import FAR, widths_beyond
from discrim.data.columns.schema import Schema
from discrim.data.columns.variables import Transform, Variable
from discrim.data.sources.table import DataTable
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import row_slices
from discrim.numerics.threads import parallel_map

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class DesignMatrix:
    """The (m, p) matrix of some rows, kept as one array per column until a slice is asked for."""

    schema: Schema
    columns: Sequence[Array]  # numbers, or level codes; NaN where missing
    rows: Ints | range  # positions in the columns
    gappy: Sequence[int] = ()  # the columns that may be missing in these rows
    auxiliary: Sequence[Array] = ()  # the columns of `schema.auxiliary`, if any is `gappy`

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.schema.variables)

    def __getitem__(self, part: slice) -> Floats:
        out = np.empty((len(self.rows[part]), self.shape[1]), order="F")
        self._write(out, part)
        return out

    def write_all(self, out: Floats) -> None:
        # Filling takes whole rows at once, and encoding one column at a time.
        parts = row_slices(len(out), self.shape[1] if self.gappy else 1)
        list(parallel_map(lambda part: self._write(out[part], part), parts))

    def filled(self, part: slice) -> Bools:
        """(m, p): the values that are filled in."""
        schema, index = self.schema, self._index(part)
        mask = np.zeros((len(self.rows[part]), self.shape[1]), dtype=bool, order="F")
        for position in self.gappy:
            column = schema.predictors[position]
            if not (column.levels and column.indicator):
                missing = np.isnan(self.columns[position][index])
                mask[:, schema.variables_from[column.name]] |= missing[:, None]
        mask[:, schema.flags] = False
        return mask

    def _index(self, part: slice) -> slice | Ints:
        rows = self.rows[part]
        return slice(rows.start, rows.stop) if isinstance(rows, range) else rows

    def _write(self, out: Floats, part: slice) -> None:
        schema, index = self.schema, self._index(part)
        for names, term in zip(schema.term_columns, schema.terms, strict=True):
            values = self.columns[schema.position[names[0]]][index]
            if term.categorical:
                _encode_levels(values, schema.column(names[0]).indicator, out[:, term.span])
            elif schema.variables[term.start : term.stop] == names:
                out[:, term.start] = values
            else:
                for j in range(term.start, term.stop):
                    out[:, j] = self._product(schema.encoding[j], index)
        if self.gappy:
            self._fill(out, part)

    def _product(self, variable: Variable, index: slice | Ints) -> Floats:
        factors = [_evaluate(f, self.schema, self.columns, index) for f in variable.factors]
        with np.errstate(over="ignore", invalid="ignore"):
            return reduce(np.multiply, factors)

    def _fill(self, out: Floats, part: slice) -> None:
        schema, x = self.schema, out
        assert schema.normal is not None
        if schema.auxiliary is not None:
            others = DesignMatrix(schema.auxiliary, self.auxiliary, self.rows[part])[:]
            x = np.hstack([out, np.where(np.isfinite(others), others, np.nan)])
        schema.normal.fill(x)
        if x is not out:
            out[...] = x[:, : out.shape[1]]
        for names, term in zip(schema.term_columns, schema.terms, strict=True):
            if term.categorical:
                column = schema.column(names[0])
                codes = self.columns[schema.position[column.name]][self._index(part)]
                if not column.indicator:
                    _to_likeliest_level(out[:, term.span], np.flatnonzero(np.isnan(codes)))
                out[codes == UNSEEN, term.span] = np.nan


def _encode_levels(codes: Array, has_missing_level: bool, out: Floats) -> None:
    """An unseen level is NaN, and so is a missing one that is not the last level."""
    if has_missing_level:
        codes = np.nan_to_num(codes, nan=out.shape[1])
    np.equal(np.arange(1, out.shape[1] + 1)[:, None], codes, out=out.T)
    out[np.flatnonzero(~(codes >= 0))] = np.nan


def _to_likeliest_level(indicators: Floats, rows: Ints) -> None:
    """The conditional mean of an indicator estimates the probability of its level."""
    means = indicators[rows]
    likeliest = np.column_stack([1 - means.sum(axis=1), means]).argmax(axis=1)
    indicators[rows] = likeliest[:, None] == np.arange(1, indicators.shape[1] + 1)


def _evaluate(
    factor: Transform, schema: Schema, columns: Sequence[Array], index: slice | Ints = slice(None)
) -> Floats:
    column, values = schema.column(factor.column), columns[schema.position[factor.column]][index]
    if factor.kind == "level" and column.indicator:
        values = np.nan_to_num(values, nan=0.0)
    return factor(values, column.levels or ())


def undefined(schema: Schema, columns: Sequence[Array]) -> Iterator[tuple[Variable, str, Bools]]:
    """Each derived variable and column, with the rows whose value there is outside its domain."""
    for variable in schema.derived:
        for factor in variable.factors:
            values = columns[schema.position[factor.column]]
            if factor.kind == "level":
                rows = values == UNSEEN
            else:
                rows = ~np.isfinite(_evaluate(factor, schema, columns)) & ~np.isnan(values)
            if rows.any():
                yield variable, factor.column, rows


def columns_among(schema: Schema, variables: Ints) -> dict[str, Ints]:
    """The columns that these variables come from, and where each one's stand among them.

    A product or a ratio counts for each of its columns.
    """
    places = np.full(len(schema.variables), -1)
    places[variables] = np.arange(len(variables))
    each = ((name, places[own]) for name, own in schema.variables_from.items())
    return {name: own[own >= 0] for name, own in each if own.max() >= 0}


def count_missing(columns: Sequence[Array], gappy: Sequence[int], height: int) -> Ints:
    """How many of its columns each row lacks."""
    counts = np.zeros(height, dtype=np.int32)
    for position in gappy:
        counts += np.isnan(columns[position])
    return counts


def most_missing(schema: Schema) -> int:
    """How many columns a new case may lack: half of them, if the model fills values in."""
    return 0 if schema.normal is None else len(schema.predictors) // 2


@dataclass(frozen=True)
class AuxiliaryFields:
    """Reads the columns that only help to fill others. What cannot be used counts as missing."""

    fields: Sequence[Field | None]
    ranges: Sequence[tuple[float, float] | None]

    @classmethod
    def bind(cls, table: DataTable, schema: Schema) -> "AuxiliaryFields":
        columns = schema.auxiliary.predictors if schema.auxiliary else ()
        present = [column for column in columns if table.finder.get(column.name)]
        fields = bind_all(table, present, schema.missing)
        found = {column.name: field for column, field in zip(present, fields, strict=True)}
        return cls([found.get(c.name) for c in columns], [column.range for column in columns])

    @property
    def present(self) -> list[Field]:
        return [field for field in self.fields if field is not None]

    def read(self, chunk: pl.DataFrame) -> list[Array]:
        columns = []
        for field, limits in zip(self.fields, self.ranges, strict=True):
            values = np.full(chunk.height, np.nan) if field is None else field.read(chunk).array
            if limits is not None:
                values = np.where(widths_beyond(values, limits) > FAR, np.nan, values)
            columns.append(values)
        return columns
