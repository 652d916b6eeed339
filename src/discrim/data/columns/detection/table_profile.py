"""One pass over a labelled table, which counts its groups and profiles its columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.columns.detection.profile import (
    MOST_SPELLINGS,
    ColumnProfile,
    count_spellings,
    profile_columns,
    profile_text,
)
from discrim.data.columns.fields import Field
from discrim.data.columns.membership import CaseCounts, Grouping, Membership, Rows, request_for
from discrim.data.sources.table import READING, DataTable


@dataclass(frozen=True)
class TableProfile:
    tally: CaseCounts
    groups: Counter[str]  # the cases of each spelling
    all_groups: Counter[str]  # the rows of each, in the whole table
    group_marks: Counter[str]  # the text of the cells that name no group
    columns: Mapping[str, ColumnProfile]

    def merge(self, later: "TableProfile") -> "TableProfile":
        for name, profile in self.columns.items():
            profile.add(later.columns[name])
        groups, all_groups = self.groups + later.groups, self.all_groups + later.all_groups
        marks = self.group_marks + later.group_marks
        return TableProfile(self.tally + later.tally, groups, all_groups, marks, self.columns)


def profile_table(
    table: DataTable, grouping: Grouping, fields: Sequence[Field], complete_in: Sequence[Field] = ()
) -> TableProfile:
    """Of the rows that have a group, and a value in each field of `complete_in`."""
    group, whole_table = grouping.group, table.source.n_chunks == 1

    def visit(number: int, chunk: pl.DataFrame) -> TableProfile:
        cells, every_row = chunk.get_column(group.name), Rows(np.ones(chunk.height, dtype=bool))
        if (all_groups := count_spellings(cells, group.notation, every_row)) is None:
            raise limits.too_many_groups(group.name)
        unlabelled = all_groups.total() < chunk.height
        marks = Counter(profile_text(cells, group.notation, every_row).marks if unlabelled else ())
        if grouping.weights or group.lookup or unlabelled:
            members = grouping.read(chunk)
        else:
            members = Membership(np.zeros(chunk.height), None, every_row.chosen, 0, 0)
        chosen = members.labelled
        for field in complete_in:
            chosen = chosen & ~np.isnan(field.read(chunk).array)
        hash_groups = None if complete_in else lambda at: grouping.hash_groups(cells[at].to_frame())
        rows, groups = Rows(chosen, members.weights, whole_table, hash_groups), all_groups
        if grouping.weights or rows.count < all_groups.total():
            groups = count_spellings(cells, group.notation, rows) or Counter()
        columns = profile_columns(chunk, fields, rows)
        return TableProfile(CaseCounts.of(members, chosen), groups, all_groups, marks, columns)

    chunks = table.scan(READING, visit, request_for(grouping, [*fields, *complete_in]))
    profile = next(chunks)
    for later in chunks:
        profile = profile.merge(later)
        if len(profile.all_groups) > MOST_SPELLINGS:
            raise limits.too_many_groups(group.name)
    return profile
