"""How a column's values recur, down the rows and across the groups, which tells `identifiers`."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from discrim.data.columns.detection.column_names import hint_of
from discrim.data.columns.detection.distinct_count import MOST_HASHES, DistinctCount
from discrim.data.columns.membership import GROUP_BITS, SAMPLED_ROWS, Rows
from discrim.data.values.cells import (
    as_text,
    is_missing,
    plain_numbers,
    strip,
    without_codes,
)
from discrim.data.values.notation import Notation
from discrim.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Pairs:
    """A sample by hash of the different (value, group) pairs, with all the rows of each.

    A pair's hash is that of its value, with its group's in the lowest bits; 0 there is no group.
    """

    hashes: Ints
    rows: Ints
    numbers: Floats  # NaN for text

    @classmethod
    def of(cls, hashes: Ints, numbers: Floats, rows: Ints | None = None) -> "Pairs":
        if len(hashes) > 2 * MOST_HASHES:
            ordered = np.sort(hashes)
            distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
            small = hashes <= distinct[:MOST_HASHES][-1]
            hashes, numbers = hashes[small], numbers[small]
        distinct, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        counts = np.bincount(inverse, rows, len(distinct)).astype(np.intp)
        return cls(distinct[:MOST_HASHES], counts[:MOST_HASHES], numbers[first[:MOST_HASHES]])

    def __or__(self, other: "Pairs") -> "Pairs":
        return Pairs.of(
            np.append(self.hashes, other.hashes),
            np.append(self.numbers, other.numbers),
            np.append(self.rows, other.rows),
        )

    @cached_property
    def rows_by_value(self) -> Ints:
        values = np.unique(self.hashes & ~GROUP_BITS, return_inverse=True)[1]
        return np.bincount(values, self.rows).astype(np.intp)

    @cached_property
    def labelled(self) -> "Pairs":
        chosen = self.hashes & GROUP_BITS > 0
        return Pairs(self.hashes[chosen], self.rows[chosen], self.numbers[chosen])

    @property
    def groups(self) -> Ints:
        return self.hashes & GROUP_BITS


@dataclass(frozen=True)
class Numbering:
    """Of all the rows that have a value: a filter does not undo a file's numbering."""

    pairs: Pairs
    count: int = 0
    low: float = math.inf
    high: float = -math.inf
    # The rows whose value equals the one before, is next to it, or is larger.
    repeats: int = 0
    steps: int = 0
    rises: int = 0
    # The hash and the number of the first value and of the last, by which chunks are joined.
    edges: tuple[tuple[int, float], ...] = ()

    @classmethod
    def of(cls, hashes: Ints, numbers: Floats, groups: Ints) -> "Numbering":
        pairs = Pairs.of(hashes & ~GROUP_BITS | groups, numbers)
        if not len(hashes):
            return cls(pairs)
        change = np.diff(numbers)
        return cls(
            pairs,
            len(hashes),
            float(np.fmin.reduce(numbers, initial=math.inf)),
            float(np.fmax.reduce(numbers, initial=-math.inf)),
            int(np.count_nonzero(hashes[1:] == hashes[:-1])),
            int(np.count_nonzero(np.abs(change) == 1)),
            int(np.count_nonzero(change > 0)),
            tuple((hashes.item(row), numbers.item(row)) for row in (0, -1)),
        )

    def __or__(self, later: "Numbering") -> "Numbering":
        if not (self.count and later.count):
            return self if self.count else later
        last, first = self.edges[-1], later.edges[0]
        return Numbering(
            self.pairs | later.pairs,
            self.count + later.count,
            min(self.low, later.low),
            max(self.high, later.high),
            self.repeats + later.repeats + (first[0] == last[0]),
            self.steps + later.steps + (abs(first[1] - last[1]) == 1),
            self.rises + later.rises + (first[1] > last[1]),
            (self.edges[0], later.edges[-1]),
        )

    @cached_property
    def n_values(self) -> int:
        """Exact for up to a few thousand values, and beyond that within 2% or so."""
        pairs = self.pairs
        share = len(pairs.rows_by_value) / max(len(pairs.hashes), 1)
        return round(share * DistinctCount(pairs.hashes).estimate)

    @property
    def shared(self) -> float:
        """The share of the rows whose value another row has too."""
        rows = self.pairs.rows_by_value
        return float(rows[rows > 1].sum() / max(rows.sum(), 1))

    @property
    def distinct(self) -> bool:
        """But for a few slips, each row has a value of its own."""
        return _nearly_all(len(self.pairs.rows_by_value), self.pairs.rows.sum())

    @property
    def dense(self) -> bool:
        """The values are nearly all the whole numbers of their range."""
        return self.low < self.high and _nearly_all(self.n_values, self.high - self.low + 1)

    @property
    def counting(self) -> bool:
        """Most rows count on from the row before."""
        return 2 * self.steps > self.count

    @property
    def rising(self) -> bool:
        return _nearly_all(self.rises + 1, self.count)

    @property
    def in_runs(self) -> bool:
        """The rows of a value stand together."""
        return self.shared > 0.5 and _nearly_all(self.n_values, self.count - self.repeats)

    @property
    def n_groups(self) -> int:
        return len(np.unique(self.pairs.labelled.groups))

    @property
    def nested(self) -> bool:
        """Values recur, and each of them lies in one group."""
        pairs = self.pairs.labelled
        apart = len(pairs.rows_by_value) == len(pairs.hashes)
        return (
            apart and 2 * pairs.rows[pairs.rows > 1].sum() > pairs.rows.sum() and self.n_groups > 1
        )

    @property
    def restarts(self) -> bool:
        """Each group counts its cases from 1, so the high numbers tell the large groups."""
        pairs = self.pairs.labelled
        once = _nearly_all(len(pairs.hashes), pairs.rows.sum())
        even = len(pairs.hashes) == len(pairs.rows_by_value) * self.n_groups
        return self.low == 1 and self.dense and once and not (even or self.distinct)

    @property
    def follows_groups(self) -> bool:
        """In the order of the values, the groups come one after another."""
        pairs = self.pairs.labelled
        groups = pairs.groups[np.argsort(pairs.numbers)]
        return 0 < int(np.count_nonzero(groups[1:] != groups[:-1])) < 2 * self.n_groups


def _nearly_all(part: float, whole: float) -> bool:
    return bool(part >= 0.9 * whole)


def numbering_of_numbers(
    name: str, values: NDArray[Any], notation: Notation, rows: Rows, width: float
) -> Numbering | None:
    """Of whole numbers with a range of this `width`. None for plain amounts and grades."""
    if not (notation.row_names or hint_of(name)):
        # Amounts are far apart, and in no order. One chunk among several cannot tell.
        sparse = rows.whole_table and width > 2 * len(values)
        if sparse and (np.abs(np.diff(values[:SAMPLED_ROWS])) == 1).mean() <= 0.25:
            return None
        sample, groups = rows.sample
        if _shared_by_groups(values[sample], groups):
            return None
    present = np.isfinite(values)
    numbers = values[present]
    return Numbering.of(_hash_whole(numbers), numbers.astype(np.float64), rows.groups[present])


def numbering_of_text(
    cells: pl.Series, notation: Notation, rows: Rows, gappy: bool
) -> Numbering | None:
    """None for plain categories."""
    if not (notation.row_names or hint_of(cells.name)):
        sample, groups = rows.sample
        some = cells.gather(sample)
        hashes = some.hash().to_numpy()
        if gappy:  # Missing cells recur and cross the groups in any column.
            hashes = np.where(_hash_cells(some, notation)[2], hashes, np.nan)
        if _shared_by_groups(hashes, groups):
            return None
    hashes, numbers, present = _hash_cells(cells, notation)
    return Numbering.of(hashes[present], numbers[present], rows.groups[present])


def _shared_by_groups(values: NDArray[Any], groups: Ints) -> bool:
    """Whether values both recur within a group and cross the groups, as no identifier's do."""
    order = np.lexsort((groups, values))
    values, groups = values[order], groups[order]
    same = values[1:] == values[:-1]
    crossing = np.count_nonzero(same & (groups[1:] != groups[:-1]))
    return bool(crossing and np.count_nonzero(same) - crossing > 2 + len(values) / 10)


def _hash_whole(numbers: NDArray[Any]) -> Ints:
    """Whole numbers hash alike, whether a chunk holds them as integers, floats or text."""
    return pl.Series(numbers).cast(pl.Int64, strict=False).hash().to_numpy()


def _hash_cells(cells: pl.Series, notation: Notation) -> tuple[Ints, Floats, Bools]:
    """Each cell's hash, its value if it is a whole number, and whether it is not missing."""
    texts = strip(as_text(cells).fill_null(""))
    numbers = plain_numbers(texts, notation).to_numpy()
    whole = (np.abs(numbers) < 2**53) & (numbers == np.floor(numbers))
    coded = whole & np.isnan(without_codes(numbers, notation))
    hashes = np.where(whole, _hash_whole(numbers), texts.hash().to_numpy())
    missing = is_missing(texts, notation).to_numpy() | coded
    return hashes, np.where(whole, numbers, np.nan), ~missing
