"""Whether a row of cells looks like data, judged by what its columns hold further down."""

import re
from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import TypeVar

from discrim.data.values.notation import DASHES, DATE_PATTERN, MISSING_MARKS, is_number

Row = Sequence[str]  # stripped cells; a blank is ""
Item = TypeVar("Item")

# In a wide table, the columns at both ends stand for all.
_COLUMNS_AT_EACH_END = 30
_DATE = re.compile(DATE_PATTERN)
_MARKS = MISSING_MARKS | DASHES


def n_filled(row: Row) -> int:
    return len(row) - row.count("")


def outer_columns(columns: Sequence[Item]) -> Sequence[Item]:
    if len(columns) <= 2 * _COLUMNS_AT_EACH_END:
        return columns
    return [*columns[:_COLUMNS_AT_EACH_END], *columns[-_COLUMNS_AT_EACH_END:]]


def is_quantity(cell: str) -> bool:
    return is_number(cell) or bool(_DATE.match(cell))


@dataclass(frozen=True)
class CellCounts:
    """A row's cells, by how they fit their columns."""

    numbers: int = 0  # numbers and dates where they belong
    known_levels: int = 0  # text that its column repeats
    words: int = 0  # text among numbers
    new_levels: int = 0  # new text among repeated categories
    free_text: int = 0  # text among names or remarks

    @property
    def data(self) -> int:
        return self.numbers + self.known_levels

    @property
    def heading(self) -> int:
        return self.words + self.new_levels


class TableBody:
    """What each column holds, from a sample of the first rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        widths = [n_filled(row) for row in rows]
        self.height = len(rows)
        self.widest = max(widths, default=0)
        several = [row for row, n in zip(rows, widths, strict=True) if n >= min(2, self.widest)]
        full = [row for row in several if self.is_full(row)]
        typical = full if len(full) > 2 else several
        lower = typical[len(typical) // 2 :]
        self.positions = outer_columns(range(max(map(len, typical), default=0)))
        self.numeric: set[int] = set()
        self.categorical: set[int] = set()
        self.counts: dict[int, Counter[str]] = {}
        for position in self.positions:
            self.counts[position] = Counter(_column(several, position))
            cells = _column(lower, position)
            if cells and 2 * sum(map(is_quantity, cells[-20:])) >= len(cells[-20:]):
                self.numeric.add(position)
            elif len(cells) > 3 and 2 * len(set(cells)) <= len(cells):
                self.categorical.add(position)

    def with_values_of(self, rows: Sequence[Row]) -> "TableBody":
        """A sorted table ends with levels that its first rows lack."""
        body = copy(self)
        # The rows may be in the sample already, so the counts are not added.
        body.counts = {at: seen | Counter(_column(rows, at)) for at, seen in self.counts.items()}
        return body

    def is_full(self, row: Row) -> bool:
        return 2 * n_filled(row) > self.widest

    def is_dense(self, position: int) -> bool:
        return position in self.counts and 2 * self.counts[position].total() > self.height

    def repeats(self, position: int, cell: str) -> bool:
        return position in self.counts and self.counts[position][cell] > 1

    def count_cells(self, row: Row) -> CellCounts:
        kinds = Counter(
            self._kind(position, row[position])
            for position in self.positions
            if position < len(row) and row[position] not in _MARKS
        )
        return CellCounts(**kinds)

    def _kind(self, position: int, cell: str) -> str:
        if position in self.numeric:
            return "numbers" if is_quantity(cell) else "words"
        if self.repeats(position, cell):
            return "known_levels"
        return "new_levels" if position in self.categorical else "free_text"

    def is_data(self, row: Row) -> bool:
        cells = self.count_cells(row)
        return cells.data > cells.heading


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row) and row[position] not in _MARKS]
