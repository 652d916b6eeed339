"""The passes over a labelled table that come before its schema."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.columns.detection.profile import MOST_SPELLINGS, ColumnProfile, Rows
from discrim.data.columns.detection.profiling import (
    count_cells,
    count_spellings,
    profile_column,
    profile_text,
)
from discrim.data.columns.fields import Field
from discrim.data.columns.membership import CaseCounts, Grouping, Membership, request_for
from discrim.data.sources.table import READING, DataTable
from discrim.errors import DataError
from discrim.numerics.arrays import Floats


@dataclass(frozen=True)
class TableProfile:
    """The labelled rows, before any is left out for a missing value."""

    tally: CaseCounts
    groups: Counter[str]
    all_groups: Counter[str]  # those that --groups leaves out too
    group_marks: Counter[str]  # the text of the cells that name no group
    profiles: list[ColumnProfile]

    def merge(self, later: "TableProfile") -> "TableProfile":
        for profile, other in zip(self.profiles, later.profiles, strict=True):
            profile.add(other)
        groups, all_groups = self.groups + later.groups, self.all_groups + later.all_groups
        marks = self.group_marks + later.group_marks
        return TableProfile(self.tally + later.tally, groups, all_groups, marks, self.profiles)


@dataclass(frozen=True)
class Census:
    """The rows that are used."""

    tally: CaseCounts
    groups: Counter[str]
    levels: dict[str, Counter[str]]

    def merge(self, later: "Census") -> "Census":
        levels = {name: counts + later.levels[name] for name, counts in self.levels.items()}
        for name, counts in levels.items():
            if len(counts) > MOST_SPELLINGS:
                raise limits.too_many_levels(name)
        return Census(self.tally + later.tally, self.groups + later.groups, levels)


def spellings_of(field: Field, chunk: pl.DataFrame, rows: Rows, refusal: DataError) -> Counter[str]:
    texts, _rows, cases = count_cells(chunk.get_column(field.name), rows)
    spellings = count_spellings(texts, cases, field.notation)
    if spellings is None:
        raise refusal
    return spellings


def profile_table(table: DataTable, grouping: Grouping, fields: Sequence[Field]) -> TableProfile:
    visit = partial(_inventory_chunk, grouping, fields, table.source.n_chunks == 1)
    chunks = table.scan(READING, visit, request_for(grouping, fields))
    inventory = next(chunks)
    for later in chunks:
        inventory = inventory.merge(later)
        if len(inventory.all_groups) > MOST_SPELLINGS:
            raise limits.too_many_groups(grouping.group.name)
    return inventory


def _inventory_chunk(
    grouping: Grouping, fields: Sequence[Field], whole: bool, number: int, chunk: pl.DataFrame
) -> TableProfile:
    group, refusal = grouping.group, limits.too_many_groups(grouping.group.name)
    all_rows = Rows.where(np.ones(chunk.height, dtype=bool))
    all_groups = spellings_of(group, chunk, all_rows, refusal)
    if grouping.weights is None and group.lookup is None and all_groups.total() == chunk.height:
        members = Membership(np.zeros(chunk.height), None, all_rows.chosen, 0, 0)
    else:
        members = grouping.read(chunk)
    rows = Rows.where(members.labelled, members.weights)
    rows = replace(rows, hash_groups=partial(grouping.hash_groups, chunk), whole_table=whole)
    everyone = members.weights is None and not members.other_group
    groups = all_groups if everyone else spellings_of(group, chunk, rows, refusal)
    profiles = [
        profile_column(chunk.get_column(field.name), field.notation, rows, field.categorical)
        for field in fields
    ]
    marks: Counter[str] = Counter()
    if all_groups.total() < chunk.height:
        marks.update(profile_text(chunk.get_column(group.name), group.notation, all_rows).marks)
    return TableProfile(CaseCounts.of(members, rows.chosen), groups, all_groups, marks, profiles)


def complete_cases(table: DataTable, grouping: Grouping, fields: Sequence[Field]) -> Floats:
    """The labelled cases that are complete once the first 0, 1, 2, ... fields are left out."""
    visit = partial(_last_gaps, grouping, fields)
    return np.cumsum(reduce(np.add, table.scan(READING, visit, request_for(grouping, fields))))


def _last_gaps(
    grouping: Grouping, fields: Sequence[Field], number: int, chunk: pl.DataFrame
) -> Floats:
    members = grouping.read(chunk)
    last = np.zeros(chunk.height, dtype=np.intp)
    for position, field in enumerate(fields, 1):
        values = field.read(chunk)
        missing = np.isnan(values.array)
        missing[values.unusable] = False
        last[missing] = position
    weights = members.labelled * (1.0 if members.weights is None else members.weights)
    return np.bincount(last, weights, len(fields) + 1).astype(np.float64)


def take_census(
    table: DataTable, grouping: Grouping, checked: Sequence[Field], categorical: Sequence[Field]
) -> Census:
    """Refuse bad numbers in the `checked` fields, and count the rows that have all of them."""
    visit = partial(_census_chunk, grouping, checked, categorical)
    request = request_for(grouping, [*checked, *categorical])
    return reduce(Census.merge, table.scan(READING, visit, request))


def _census_chunk(
    grouping: Grouping,
    checked: Sequence[Field],
    categorical: Sequence[Field],
    number: int,
    chunk: pl.DataFrame,
) -> Census:
    members = grouping.read(chunk)
    complete = members.labelled.copy()
    for field in checked:
        values = field.read(chunk)
        field.check_numbers(chunk, values, members.labelled)
        complete &= ~np.isnan(values.array)
    rows = Rows.where(complete, members.weights)
    group = grouping.group
    return Census(
        CaseCounts.of(members, rows.chosen),
        spellings_of(group, chunk, rows, limits.too_many_groups(group.name)),
        {
            field.name: spellings_of(field, chunk, rows, limits.too_many_levels(field.name))
            for field in categorical
        },
    )
