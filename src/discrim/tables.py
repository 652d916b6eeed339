"""Long tables of plain values, and the notes that go with them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discrim.i18n import Message

Column = NDArray[Any]
_NUMBERS = (int, float, np.number)


def as_column(values: Any) -> Column:
    """Numbers stay a numeric array, with NaN for null; anything else is an object array."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiuO":
        return values
    cells = list(values)
    if cells and all(issubclass(kind, _NUMBERS) for kind in set(map(type, cells))):
        return np.array(cells)
    return np.fromiter(cells, object, len(cells))


def as_counts(values: NDArray[np.float64]) -> Column:
    """Whole numbers, unless survey weights have made them fractions."""
    return values if (values % 1).any() else values.astype(np.int64)


@dataclass(frozen=True)
class Table:
    """Columns of one length. A cell is a number, users' text, a code, a Message or null."""

    columns: Mapping[str, Column]

    @classmethod
    def of(cls, **columns: Any) -> "Table":
        """Broadcast the columns against each other and unroll them, last axis fastest."""
        arrays = [
            as_column(values if isinstance(values, (list, tuple, np.ndarray)) else [values])
            for values in columns.values()
        ]
        shape = np.broadcast(*arrays).shape
        whole = (a if a.shape == shape else np.full(shape, a, a.dtype) for a in arrays)
        return cls(dict(zip(columns, map(np.ravel, whole), strict=True)))

    @classmethod
    def from_rows(cls, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
        listed = list(rows)
        return cls({name: as_column([row[i] for row in listed]) for i, name in enumerate(names)})

    @classmethod
    def stack(cls, tables: Sequence["Table"]) -> "Table":
        names = tables[0].columns
        return cls({name: np.concatenate([table[name] for table in tables]) for name in names})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def where(self, **equal_to: Any) -> "Table":
        chosen = np.logical_and.reduce([self[name] == value for name, value in equal_to.items()])
        return self.take(chosen)

    def cells(self, name: str) -> list[Any]:
        """Python values, with None for whatever is undefined or infinite."""
        return [
            None if isinstance(cell, float) and not math.isfinite(cell) else cell
            for cell in self[name].tolist()
        ]

    def rows(self) -> list[dict[str, Any]]:
        cells = zip(*map(self.cells, self.columns), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in cells]

    def take(self, index: Any) -> "Table":
        """The rows at these positions, or under this mask."""
        return Table({name: column[index] for name, column in self.columns.items()})

    def replacing(self, **columns: Any) -> "Table":
        """With these columns in place of its own. A single value fills its column."""
        return Table.of(**{**self.columns, **columns})

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A numeric column, with NaN for null."""
        return np.asarray(self[name], dtype=np.float64)

    def distinct(self, name: str) -> list[Any]:
        """A column's values, in the order of their first appearance."""
        return list(dict.fromkeys(self.cells(name)))

    def matrix(self, value: str, **axes: Sequence[Any]) -> NDArray[np.float64]:
        """`value` laid out with an axis per named column, over these keys; NaN where absent."""
        places, positions = [], []
        for name, keys in axes.items():
            place = {key: index for index, key in enumerate(keys)}
            places.append([place.get(cell, -1) for cell in self.cells(name)])
            positions.append([place[key] for key in keys])  # A key may be asked for twice.
        index = np.array(places, dtype=np.intp)
        wanted = (index >= 0).all(axis=0)
        matrix = np.full([len(keys) for keys in axes.values()], np.nan)
        matrix[tuple(index[:, wanted])] = self.numbers(value)[wanted]
        return matrix[np.ix_(*positions)]


@dataclass(frozen=True)
class Note:
    """A row of the `notes` table. `code` is stable for programs; `text` is for people."""

    table: str
    code: str
    text: Message


# The code of the note that says that a table's inference allows for subjects and survey weights.
DESIGN_BASED = "design_based"

Result = tuple[str, Table] | Note
Output = Iterator[Result]
"""What a builder of results yields: tables with their ids, and notes."""


def collect(output: Iterable[Result]) -> dict[str, Table]:
    """The tables by id, with the notes as one more, after those that account for the input.

    A later table takes the place of an earlier one with its id.
    """
    items = list(output)
    notes = [(item.table, item.code, item.text) for item in items if isinstance(item, Note)]
    tables = dict(item for item in items if not isinstance(item, Note))
    accounts = {name: tables[name] for name in ("cases", "dropped") if name in tables}
    return accounts | {"notes": Table.from_rows(("table", "code", "text"), notes)} | tables
