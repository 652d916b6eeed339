"""The rows that a test table shares with the training table."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from discrim.data.columns.detection.roles import roles_of_groups
from discrim.data.columns.fields import bind_all
from discrim.data.columns.membership import request_for
from discrim.data.columns.schema import Column, Schema
from discrim.data.columns.training import Note
from discrim.data.sources.table import READING, DataTable
from discrim.errors import DataError
from discrim.i18n import _
from discrim.options.table import Columns

# Of more different test rows than this, those with the smallest hashes stand for all.
_MOST_COMPARED = 2**20


@dataclass(frozen=True)
class _Fingerprint:
    """Of labelled rows, by a hash of the group and the predictors, however a file writes them."""

    cases: int
    checksum: int  # equal for tables that hold the same cases, in any order
    rows: pl.DataFrame  # some of the hashes, with the cases of each

    def merge(self, other: "_Fingerprint") -> "_Fingerprint":
        checksum = (self.checksum + other.checksum) % 2**64
        return _Fingerprint(self.cases + other.cases, checksum, _sample(self.rows, other.rows))


def _sample(*parts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(parts).group_by("hash").sum().bottom_k(_MOST_COMPARED, by="hash")


def _fingerprint(
    table: DataTable,
    columns: Sequence[Column],
    single: Set[str],
    schema: Schema,
    options: Columns,
    among: pl.Series | None = None,
) -> _Fingerprint:
    group, *fields = bind_all(table, [schema.target, *columns], schema.missing)
    grouping = replace(roles_of_groups(table, options).grouping, group=group)
    types = [pl.Float32 if column.name in single else pl.Float64 for column in columns]

    def visit(number: int, chunk: pl.DataFrame) -> _Fingerprint:
        members = grouping.read(chunk)
        values = [members.codes, *(field.read(chunk).array for field in fields)]
        cells = pl.DataFrame({str(at): column for at, column in enumerate(values)})
        cells = cells.cast(dict(zip(cells.columns, [pl.Float64, *types], strict=True)))
        hashes = cells.hash_rows().to_numpy()[members.labelled]
        weights = np.ones(chunk.height) if members.weights is None else members.weights
        cases = weights[members.labelled].astype(np.uint64)
        rows = pl.DataFrame({"hash": hashes, "cases": cases})
        if among is not None:
            rows = rows.filter(pl.col("hash").is_in(among.implode()))
        return _Fingerprint(int(cases.sum()), int(hashes @ cases), _sample(rows))

    return reduce(_Fingerprint.merge, table.scan(READING, visit, request_for(grouping, fields)))


def _in_single_precision(table: DataTable, columns: Sequence[Column]) -> set[str]:
    types = table.source.head(1).schema
    return {c.name for c in columns if types[table.finder.find(c.name)] == pl.Float32}


def check_overlap(
    training: DataTable, test: DataTable, schema: Schema, options: Columns
) -> Iterator[Note]:
    """Refuse a test set that is the training set, and count the cases that both have."""
    columns = [column for column in schema.predictors if test.finder.get(column.name)]
    if not columns:
        return
    # A copy in single precision, as Stata makes, holds the same cases.
    single = _in_single_precision(training, columns) | _in_single_precision(test, columns)
    tested = _fingerprint(test, columns, single, schema, options)
    trained = _fingerprint(training, columns, single, schema, options, tested.rows["hash"])
    if (tested.cases, tested.checksum) == (trained.cases, trained.checksum):
        message = _(
            "The test set in {table} is the training set, so it cannot show how the rule does on "
            "new cases. Name another sheet with {--test-sheet} or another file, or set cases "
            "aside with {--test-size} or {--test-where} in place of {--test}.",
            table=test.name,
        )
        raise DataError(message)
    shared = tested.rows.join(trained.rows, "hash", "semi")["cases"].sum()
    if shared:
        share = int(shared) / int(tested.rows["cases"].sum())
        count = _("{count:,}", count=round(share * tested.cases))
        text = _(
            "Test cases that equal a training case in the group and in every predictor: {count} "
            "of {total:,}. If they are the same cases, the test accuracy is too high.",
            count=count if len(tested.rows) < _MOST_COMPARED else _("about {count}", count=count),
            total=tested.cases,
        )
        yield "shared_cases", text
