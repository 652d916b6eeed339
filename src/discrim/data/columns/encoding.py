"""A table's usable rows as blocks of numbers, held in memory or encoded again for each pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.columns.design_matrix import (
    Array,
    AuxiliaryFields,
    DesignMatrix,
    count_missing,
    undefined,
)
from discrim.data.columns.fields import UNSEEN, Field, bind_all
from discrim.data.columns.membership import Grouping, request_for
from discrim.data.columns.sampling_fields import NO_DESIGN, SamplingFields
from discrim.data.columns.schema import Schema
from discrim.data.sources.table import READING, DataTable, Request
from discrim.data.values.cells import Values
from discrim.i18n import _
from discrim.numerics.arrays import Bools
from discrim.numerics.cases import ArrayCases, Block, Cases

Summary = TypeVar("Summary")

_COMPUTING = _("Computing")
# Indicators may take this many times the room of the columns before they are made on demand.
_MOST_EXPANSION = 8


@dataclass(frozen=True)
class _FilledValues:
    """A design matrix's mask, made a slice at a time like its values."""

    design: DesignMatrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.design.shape

    def __getitem__(self, part: slice) -> Bools:
        return self.design.filled(part)


@dataclass(frozen=True)
class Encoder:
    """Turns a chunk into cases."""

    schema: Schema
    grouping: Grouping
    fields: Sequence[Field]
    auxiliary: AuxiliaryFields
    # The positions of the fields that have missing values; the others need no look.
    gappy: Sequence[int]
    most_missing: int  # a row that lacks more columns is left out
    starts: Sequence[int]
    sampling: SamplingFields = NO_DESIGN

    @classmethod
    def bind(
        cls,
        table: DataTable,
        schema: Schema,
        grouping: Grouping,
        gappy: Sequence[int],
        most_missing: int,
    ) -> "Encoder":
        """For a table that has been through a pass."""
        group, *fields = bind_all(table, [schema.target, *schema.predictors], schema.missing)
        grouping, auxiliary = replace(grouping, group=group), AuxiliaryFields.bind(table, schema)
        return cls(schema, grouping, fields, auxiliary, gappy, most_missing, table.starts)

    @property
    def request(self) -> Request:
        fields = [*self.fields, *self.auxiliary.present]
        return request_for(self.grouping, fields, self.sampling.columns)

    @property
    def fills(self) -> bool:
        return bool(self.gappy and self.most_missing)

    def complete_enough(self, columns: Sequence[Array], among: Bools) -> Bools:
        if not self.gappy or self.most_missing >= len(columns):
            return among
        return among & (count_missing(columns, self.gappy, len(among)) <= self.most_missing)

    def encode(self, number: int, chunk: pl.DataFrame) -> tuple[DesignMatrix, ArrayCases]:
        members = self.grouping.read(chunk)
        columns = [with_unseen(field.read(chunk)) for field in self.fields]
        used = self.complete_enough(columns, members.labelled)
        for _variable, _column, outside in undefined(self.schema, columns):
            used = used & ~outside
        rows = np.flatnonzero(used)
        design = DesignMatrix(self.schema, columns, range(len(used)) if used.all() else rows)
        if self.fills:
            design = replace(design, gappy=self.gappy, auxiliary=self.auxiliary.read(chunk))
        cases = ArrayCases(
            design,
            members.codes[rows].astype(np.intp),
            len(self.schema.groups),
            None if members.weights is None else members.weights[rows],
            rows + self.starts[number],
            _FilledValues(design) if self.fills else None,
        )
        return design, replace(cases, **self.sampling.read(chunk, self.starts[number], rows))


def with_unseen(values: Values) -> Array:
    """Only a test table's levels get here: bad numbers in labelled rows have been refused."""
    if len(values.unusable):
        values.array[values.unusable] = UNSEEN
    return values.array


@dataclass(frozen=True)
class TableCases:
    """Cases that are read again for each pass, from a file or on a cluster's workers."""

    table: DataTable
    encoder: Encoder
    n_rows: int
    n_variables: int

    @property
    def n_groups(self) -> int:
        return len(self.encoder.schema.groups)

    @property
    def remote(self) -> bool:
        return self.table.source.remote

    def map_merge(
        self, summarize: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        encoder = self.encoder  # The closure must not carry the table to a worker.

        def visit(number: int, chunk: pl.DataFrame) -> list[Summary]:
            _design, cases = encoder.encode(number, chunk)
            return [cases.map_merge(summarize, merge)] if cases.n_rows else []

        return reduce(
            merge, chain.from_iterable(self.table.scan(_COMPUTING, visit, encoder.request))
        )


def make_cases(table: DataTable, encoder: Encoder, n_rows: int) -> Cases:
    n_variables = len(encoder.schema.variables)
    small = 8 * n_rows * n_variables <= limits.MEMORY_BYTES
    held = table.source.n_chunks == 1 and n_variables <= _MOST_EXPANSION * len(encoder.fields)
    if table.source.remote or not (small or held):
        return TableCases(table, encoder, n_rows, n_variables)
    chunks = table.scan(READING, encoder.encode, encoder.request)
    return _gather(chunks, (n_rows, n_variables), encoder)


def _gather(
    chunks: Iterator[tuple[DesignMatrix, ArrayCases]], shape: tuple[int, int], encoder: Encoder
) -> ArrayCases:
    x = np.empty(shape, order="F")
    y, rows = np.empty(len(x), dtype=np.intp), np.empty(len(x), dtype=np.intp)
    weights = np.empty(len(x)) if encoder.grouping.weights else None
    filled = np.empty(shape, dtype=bool, order="F") if encoder.fills else None
    start = 0
    for design, cases in chunks:
        part = slice(start, start + cases.n_rows)
        design.write_all(x[part])
        y[part], rows[part] = cases.y, np.asarray(cases.rows)
        if weights is not None:
            weights[part] = cases.weights
        if filled is not None:
            filled[part] = design.filled(slice(None))
        start = part.stop
    return ArrayCases(x, y, len(encoder.schema.groups), weights, rows, filled)
