"""A first look at a table, before anyone has chosen a group column."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from discrim.data.columns.detection.distinct_count import DistinctCount
from discrim.data.columns.detection.kinds import Kind, kind_of, reason_to_leave_out
from discrim.data.columns.detection.missing_cells import detect_missing
from discrim.data.columns.detection.profile import ColumnProfile, count_spellings, profile_column
from discrim.data.columns.detection.roles import assign_roles
from discrim.data.columns.levels import find_levels
from discrim.data.columns.membership import Rows
from discrim.data.sources.table import READING, DataTable, Request
from discrim.data.values.cells import as_text, read_numbers
from discrim.data.values.names import value_key
from discrim.data.values.notation import Notation
from discrim.i18n import Message
from discrim.options.table import Columns

_MOST_VALUES_LISTED = 50


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    label: str | None
    kind: Kind
    missing: int
    distinct: int  # an estimate, for thousands of values
    values: tuple[str, ...] | None  # in order, as --groups takes them; None if there are many
    counts: tuple[int, ...] | None  # the rows of each of those values
    reason: Message | None  # why it is no predictor by default, whichever the group column
    percent: bool = False  # its cells are written as 12%


def describe(table: DataTable, columns: Columns | None = None) -> list[ColumnSummary]:
    """With `columns`, kinds and missing values are those that an analysis would find.

    If its group is "", which is no column, the codes that it names count but none is guessed.
    """
    notations = {name: table.notation(name) for name in table.columns}
    if columns is not None and not columns.group:
        for name, code in columns.missing:
            for column in notations if name is None else [table.finder.find(name)]:
                notations[column] = notations[column].with_missing([code])
    elif columns is not None:
        everything = replace(columns, variables=(), exclude=(), groups={})
        roles = detect_missing(table, assign_roles(table, everything))[0]
        for field in (roles.grouping.group, *roles.candidates):
            nominal = field.categorical and (field.notation.nominal or field.name in roles.declared)
            notations[field.name] = replace(field.notation, nominal=nominal)
    request = Request(verbatim=any(notation.literal for notation in notations.values()))
    chunks = table.scan(READING, partial(_profiles, notations), request)
    profiles = next(chunks)
    for later in chunks:
        for profile, other in zip(profiles, later, strict=True):
            profile.add(other)
    return [
        _summary(table, name, notations[name], profile)
        for name, profile in zip(table.columns, profiles, strict=True)
    ]


def preview(table: DataTable, n: int) -> pl.DataFrame:
    """The first `n` rows, with every cell as text or null, and value labels in place of codes."""
    head = table.source.head(n)

    def labelled(name: str) -> pl.Series:
        cells, labels = as_text(head.get_column(name)), table.notation(name).labels
        return pl.Series(name, [c and labels.get(value_key(c), c) for c in cells], pl.String)

    return pl.DataFrame([labelled(name) for name in table.columns])


def _profiles(
    notations: dict[str, Notation], number: int, chunk: pl.DataFrame
) -> list[ColumnProfile]:
    no_groups = np.zeros(chunk.height, np.uint64)
    rows = Rows(np.ones(chunk.height, bool), hash_groups=lambda at: no_groups[at])
    profiles = []
    for name, notation in notations.items():
        cells = chunk.get_column(name)
        profile = profile_column(cells, notation, rows, notation.nominal)
        if cells.dtype.is_temporal() and not notation.nominal:
            profile.distinct = DistinctCount.of(cells.drop_nulls())
        elif cells.dtype.is_numeric() and not notation.nominal:
            values = read_numbers(cells, notation).array
            distinct = np.unique(values[~np.isnan(values)])
            profile.distinct = DistinctCount.of(pl.Series(distinct).cast(pl.Float64))
            if len(distinct) <= _MOST_VALUES_LISTED:
                profile.spellings = count_spellings(cells, notation, rows)
        profiles.append(profile)
    return profiles


def _summary(
    table: DataTable, name: str, notation: Notation, profile: ColumnProfile
) -> ColumnSummary:
    kind, distinct = kind_of(name, profile, notation.nominal), profile.n_values
    values = counts = None
    if profile.spellings is not None and distinct <= _MOST_VALUES_LISTED:
        levels = find_levels(profile.spellings, notation)
        values = tuple(level.name for level in levels)
        counts = tuple(level.count for level in levels)
    reason = reason_to_leave_out(name, kind, profile, notation)
    label = table.variable_labels.get(name)
    shown = "numeric" if kind == "duration" else kind
    missing, percent = round(profile.missing), kind == "numeric" and profile.percents > 0
    return ColumnSummary(name, label, shown, missing, distinct, values, counts, reason, percent)
