"""A table with only some of its cases. The other rows stay in place, with no group.

So every later pass, in memory or not, ignores them, and rows keep their numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl

from discrim.data.columns.membership import Grouping
from discrim.data.sources.table import READING, ChunkSource, DataTable, Request
from discrim.numerics.arrays import Bools, Floats

Result = TypeVar("Result")

Choice = Callable[[int, pl.DataFrame], Bools | Floats]
"""From a chunk and its number to the rows that are chosen, or to how many cases of each row."""


@dataclass(frozen=True)
class _Side:
    """The chosen cases of a chunk, or the others."""

    grouping: Grouping
    choose: Choice
    chosen: bool

    def __call__(self, number: int, chunk: pl.DataFrame) -> pl.DataFrame:
        return self._keep(chunk, self.choose(number, chunk), self.chosen)

    def _keep(self, chunk: pl.DataFrame, choice: Bools | Floats, chosen: bool) -> pl.DataFrame:
        if choice.dtype == bool:
            rows = pl.Series(np.arange(chunk.height)).set(pl.Series(choice != chosen), None)
            return chunk.with_columns(chunk.get_column(self.grouping.group.name).gather(rows))
        weights = self.grouping.read(chunk).weights
        assert self.grouping.weights is not None
        assert weights is not None
        cases = choice if chosen else weights - choice
        return chunk.with_columns(pl.Series(self.grouping.weights.name, cases))

    def count(self, number: int, chunk: pl.DataFrame) -> Floats:
        """The cases that stay, those that go, and those that then seem to have no group."""
        choice = self.choose(number, chunk)
        members = self.grouping.read(self._keep(chunk, choice, self.chosen))
        staying = members.total(members.labelled)
        if choice.dtype != bool:
            return np.array([staying, choice.sum(), 0])
        going = members.total(choice != self.chosen)
        return np.array([staying, going, going])


@dataclass(frozen=True)
class AlteredSource:
    """Another source's chunks, each altered where it is read."""

    whole: ChunkSource
    alter: Callable[[int, pl.DataFrame], pl.DataFrame]
    needs: Request  # for `alter`
    adds: tuple[str, ...] = ()  # the columns that `whole` lacks

    @property
    def n_chunks(self) -> int:
        return self.whole.n_chunks

    @property
    def remote(self) -> bool:
        return self.whole.remote

    def map(
        self, function: Callable[[int, pl.DataFrame], Result], request: Request
    ) -> Iterator[Result]:
        columns: Sequence[str] | None = None
        if request.columns is not None:
            asked = dict.fromkeys([*request.columns, *(self.needs.columns or ())])
            columns = [name for name in asked if name not in self.adds]
        wider = Request(columns, request.verbatim or self.needs.verbatim)
        return self.whole.map(partial(_on_altered, self.alter, function), wider)

    def head(self, rows: int) -> pl.DataFrame:
        head = self.whole.head(rows)
        return self.alter(0, head) if self.adds else head


def _same_choice(choice: Bools | Floats, number: int, chunk: pl.DataFrame) -> Bools | Floats:
    return choice


def _on_altered(
    alter: Callable[[int, pl.DataFrame], pl.DataFrame],
    function: Callable[[int, pl.DataFrame], Result],
    number: int,
    chunk: pl.DataFrame,
) -> Result:
    return function(number, alter(number, chunk))


@dataclass(frozen=True)
class Division:
    """A table's cases in two parts."""

    table: DataTable
    grouping: Grouping
    choose: Choice
    needs: Request  # for `grouping` and `choose`

    @classmethod
    def of(cls, table: DataTable, grouping: Grouping, choose: Choice, needs: Request) -> "Division":
        """A table of one chunk is divided once, and not again in each pass."""
        if table.source.n_chunks == 1:
            (choice,) = table.scan(READING, choose, needs)
            choose = partial(_same_choice, choice)
        return cls(table, grouping, choose, needs)

    def view(self, *, chosen: bool) -> DataTable:
        side = _Side(self.grouping, self.choose, chosen)
        return replace(self.table, source=AlteredSource(self.table.source, side, self.needs))

    def count(self, *, chosen: bool) -> tuple[int, int, int]:
        """One pass, which also tells any bad cell that the choice meets. See `_Side.count`."""
        side = _Side(self.grouping, self.choose, chosen)
        staying, going, groupless = np.sum([*self.table.scan(READING, side.count, self.needs)], 0)
        return round(staying), round(going), round(groupless)
