"""A labelled test table, read under a training table's schema."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import polars as pl

from discrim.data.columns.design_matrix import count_missing, most_missing, undefined
from discrim.data.columns.detection.roles import roles_of_groups
from discrim.data.columns.encoding import Encoder, make_cases, with_unseen
from discrim.data.columns.fields import Field, bind_all, shorten
from discrim.data.columns.membership import CaseCounts, Grouping, Rows, request_for
from discrim.data.columns.missingness import costliest
from discrim.data.columns.ranges import MOSTLY_OUTSIDE, RangeCounts
from discrim.data.columns.schema import Schema
from discrim.data.columns.training import Labelled, Note
from discrim.data.sources.table import READING, DataTable, no_rows
from discrim.data.values.cells import as_text
from discrim.errors import DataError, some_of
from discrim.i18n import _
from discrim.numerics.arrays import Ints
from discrim.options.table import Columns

UNWEIGHTED_TEST = "test_unweighted", _("The test table has no weights, so each row is one case.")

_MOST_EXAMPLES = 13


def examples(field: Field, chunk: pl.DataFrame, rows: Ints) -> list[str]:
    """A few of the different values in these rows, each as column=value."""
    cells = as_text(chunk.get_column(field.name).gather(rows)).unique(maintain_order=True)
    return [f"{field.name}={shorten(cell)}" for cell in cells.head(_MOST_EXAMPLES)]


def merge_examples(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))[:_MOST_EXAMPLES]


@dataclass(frozen=True)
class _Findings:
    tally: CaseCounts
    gaps: Counter[str]  # missing values by column
    unseen_levels: list[str]
    unknown_groups: list[str]
    undefined: list[str]  # values outside a term's domain
    filled: float
    labelled_rows: int
    ranges: RangeCounts

    def merge(self, later: "_Findings") -> "_Findings":
        return _Findings(
            self.tally + later.tally,
            self.gaps + later.gaps,
            merge_examples(self.unseen_levels, later.unseen_levels),
            merge_examples(self.unknown_groups, later.unknown_groups),
            merge_examples(self.undefined, later.undefined),
            self.filled + later.filled,
            self.labelled_rows + later.labelled_rows,
            self.ranges + later.ranges,
        )


def prepare_test(table: DataTable, schema: Schema, columns: Columns) -> Labelled:
    """A level that training did not have makes its column's indicators NaN, and the row stays.

    The training table's weights column is used if the test table has it too.
    """
    group, *fields = bind_all(table, [schema.target, *schema.predictors], schema.missing)
    grouping = replace(roles_of_groups(table, columns).grouping, group=group)
    visit = partial(_examine, schema, grouping, fields)
    found = reduce(_Findings.merge, table.scan(READING, visit, request_for(grouping, fields)))
    if not sum(table.heights):
        raise no_rows(table.name)
    notes = tuple(_notes(found, grouping.weights is None and columns.weights is not None))
    if not found.tally.used_rows:
        message = _(
            "No row of {table} can be used as a test case. {reason}",
            table=table.name,
            reason=notes[0][1] if notes else _("No row has a group."),
        )
        raise DataError(message)
    gappy = [position for position, field in enumerate(fields) if field.name in found.gaps]
    encoder = Encoder.bind(table, schema, grouping, gappy, most_missing(schema))
    cases = make_cases(table, encoder, found.tally.used_rows)
    counts = found.tally.counts() | {"filled": round(found.filled)}
    return Labelled(schema, cases, counts, notes=notes)


def _examine(
    schema: Schema, grouping: Grouping, fields: Sequence[Field], number: int, chunk: pl.DataFrame
) -> _Findings:
    members = grouping.read(chunk)
    labelled = Rows(members.labelled)
    gaps: Counter[str] = Counter()
    levels: list[str] = []
    columns, gappy, ranges = [], [], RangeCounts()
    for position, (field, column) in enumerate(zip(fields, schema.predictors, strict=True)):
        values = field.read(chunk)
        ranges.count(column, labelled.of(values.array))
        if not np.isfinite(values.array).all():
            field.check_numbers(chunk, values, members.labelled)
            new = values.unusable[members.labelled[values.unusable]]
            levels = merge_examples(levels, examples(field, chunk, new))
            lacking = np.isnan(with_unseen(values)) & members.labelled
            gaps += Counter({field.name: math.ceil(members.total(lacking))})
            gappy.append(position)
        columns.append(values.array)
    missing = count_missing(columns, gappy, chunk.height)
    used = members.labelled & (missing <= most_missing(schema))
    outside: list[str] = []
    for _variable, name, rows in undefined(schema, columns):
        found = examples(fields[schema.position[name]], chunk, np.flatnonzero(rows & used))
        outside, used = merge_examples(outside, found), used & ~rows
    return _Findings(
        CaseCounts.of(members, used),
        gaps,
        levels,
        examples(grouping.group, chunk, grouping.group.read(chunk).unusable),
        outside,
        members.total(used & (missing > 0)),
        int(np.count_nonzero(members.labelled)),
        ranges,
    )


def _notes(found: _Findings, unweighted: bool) -> Iterator[Note]:
    if found.unknown_groups:
        text = _(
            "Test cases of groups that training did not use are left out ({count:,}): {groups}.",
            count=round(found.tally.other_group),
            groups=some_of(found.unknown_groups),
        )
        yield "test_other_groups", text
    if found.unseen_levels:
        text = _(
            "The test table has levels that training did not have: {levels}.",
            levels=some_of(found.unseen_levels),
        )
        yield "test_unseen_levels", text
    if found.undefined:
        text = _(
            "Test cases are left out where a term is undefined: {values}.",
            values=some_of(found.undefined),
        )
        yield "test_undefined_terms", text
    if found.filled:
        text = _(
            "Incomplete test cases were classified: {count:,}. The most values are missing in: "
            "{columns}.",
            count=round(found.filled),
            columns=costliest(found.gaps),
        )
        yield "test_filled_values", text
    elif found.gaps:
        text = _(
            "Missing values cost the most test cases in: {columns}.", columns=costliest(found.gaps)
        )
        yield "test_missing_values", text
    for text in found.ranges.mostly_outside(found.labelled_rows):
        yield MOSTLY_OUTSIDE, text
    if found.ranges.noted:
        text = _(
            "Test cases were classified though well outside the training range in: {columns}.",
            columns=costliest(found.ranges.noted),
        )
        yield "test_out_of_range", text
    if unweighted:
        yield UNWEIGHTED_TEST
