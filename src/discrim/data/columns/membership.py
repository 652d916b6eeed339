"""Which group each row of a chunk is in, and how many cases it stands for."""

import operator
import zlib
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from discrim.data.columns.fields import Field, needs_text
from discrim.data.sources.table import Request, RowInChunk
from discrim.data.values.cells import factorize, spelling
from discrim.data.values.names import value_key
from discrim.errors import DataError
from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints

GROUP_BITS = np.uint64(2**24 - 1)  # of a group's hash
_MOST_WEIGHT = 1e12
# This many rows from all over a chunk clear most columns of being case numbers or subjects.
SAMPLED_ROWS = 2048


def _total(rows: Bools, weights: Floats | None) -> float:
    return float(np.count_nonzero(rows) if weights is None else weights[rows].sum())


@dataclass(frozen=True)
class Membership:
    """Which rows of a chunk belong to a group, and how many cases each stands for."""

    codes: Floats
    weights: Floats | None
    labelled: Bools
    no_group: float
    other_group: float

    def total(self, rows: Bools) -> float:
        return _total(rows, self.weights)


@dataclass(frozen=True)
class Grouping:
    group: Field
    weights: Field | None

    @property
    def columns(self) -> list[str]:
        return [self.group.name, *([self.weights.name] if self.weights else [])]

    def hash_groups(self, chunk: pl.DataFrame) -> Ints:
        """For each row, a number that is the same for its group in every chunk, and never 0."""
        group = self.group
        positions, texts = factorize(chunk.get_column(group.name))
        keys = [value_key(spelling(text, group.notation) or "", group.cased) for text in texts]
        names = [str((group.lookup or {}).get(key, key)).encode() for key in keys]
        hashes = np.array([zlib.crc32(name) for name in names], dtype=np.uint64)
        return (hashes % GROUP_BITS + np.uint64(1))[positions]

    def read(self, chunk: pl.DataFrame) -> Membership:
        group = self.group.read(chunk)
        labelled = ~np.isnan(group.array)
        if self.weights is None:
            other = len(group.unusable)
            none = chunk.height - np.count_nonzero(labelled) - other
            return Membership(group.array, None, labelled, float(none), other)
        weights = read_weights(self.weights, chunk, labelled)
        other = weights[group.unusable].sum()
        none = weights[~labelled].sum() - other
        return Membership(group.array, weights, labelled & (weights > 0), none, other)


def read_weights(field: Field, chunk: pl.DataFrame, labelled: Bools) -> Floats:
    values = field.read(chunk)
    weights = values.array.astype(np.float64)
    valid = (weights >= 0) & (weights <= _MOST_WEIGHT) & (weights == np.floor(weights))
    if (wrong := labelled & ~valid).any():
        row = int(wrong.argmax())
        cell = field.cell(chunk, row)
        if field.in_doubt(cell) and row in values.unusable:
            raise DataError(field.not_a_number(cell, row))
        if 0 < weights[row] < _MOST_WEIGHT:
            message = _(
                "{place}: the weight {cell} in column '{column}' is a fraction. Weights must be "
                "whole counts of cases. If these are sampling weights, name them with "
                "{--survey-weights}."
            )
        elif np.isnan(weights[row]) and row not in values.unusable:
            message = _(
                "{place}: the weight in column '{column}' is missing. "
                "Give the number of cases, or 0 to leave the row out."
            )
        else:
            message = _(
                "{place}: '{cell}' in column '{column}' cannot be a weight. "
                "Weights are whole counts of cases, neither negative nor infinite."
            )
        place = RowInChunk(row)
        raise DataError(
            replace(message, values={"place": place, "cell": cell, "column": field.name})
        )
    return np.where(valid, weights, 1.0)


def request_for(grouping: Grouping, fields: Sequence[Field], others: Sequence[str] = ()) -> Request:
    names = [*grouping.columns, *(field.name for field in fields), *others]
    return Request(list(dict.fromkeys(names)), verbatim=needs_text([grouping.group, *fields]))


@dataclass(frozen=True)
class CaseCounts:
    """Cases by what became of them, and the rows that are used."""

    used: float
    no_group: float
    other_group: float
    missing: float
    used_rows: int

    @classmethod
    def of(cls, members: Membership, used: Bools) -> "CaseCounts":
        cases = members.total(used)
        missing = members.total(members.labelled) - cases
        return cls(
            cases, members.no_group, members.other_group, missing, int(np.count_nonzero(used))
        )

    def __add__(self, other: "CaseCounts") -> "CaseCounts":
        return CaseCounts(*map(operator.add, astuple(self), astuple(other)))

    def counts(self) -> dict[str, int]:
        parts = {name: round(cases) for name, cases in vars(self).items() if name != "used_rows"}
        return {"read": sum(parts.values()), **parts}


@dataclass(frozen=True)
class Rows:
    """The rows of a chunk that a summary counts."""

    chosen: Bools
    weights: Floats | None = None
    whole_table: bool = False  # there is no other chunk
    # Hashes some rows' groups, if identifiers are looked for. Tables of measurements never ask.
    hash_groups: Callable[[Ints | slice], Ints] | None = None

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.chosen))

    @cached_property
    def positions(self) -> Ints:
        return np.flatnonzero(self.chosen)

    @cached_property
    def groups(self) -> Ints:
        """The hashes, with 0 for the rows that are not chosen."""
        assert self.hash_groups is not None
        return self.chosen * self.hash_groups(slice(None))

    @cached_property
    def sample(self) -> tuple[Ints, Ints]:
        """The positions of chosen rows from all over the chunk, and their groups' hashes."""
        assert self.hash_groups is not None
        positions = self.positions[:: max(1, self.count // SAMPLED_ROWS)]
        return positions, self.hash_groups(positions)

    def total(self, among: Bools) -> float:
        return _total(among & self.chosen, self.weights)

    def of(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.count == len(values) else values.take(self.positions)
