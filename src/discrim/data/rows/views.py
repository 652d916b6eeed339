"""A table with only some of its cases. The other rows stay in place, with no group.

So every later pass, in memory or not, ignores them, and rows keep their numbers.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from discrim.data.columns.membership import Grouping
from discrim.data.sources.table import READING, DataTable, Request, Visit
from discrim.numerics.arrays import Bools, Floats

Choice = Visit[Bools | Floats]
"""The rows of a chunk that are chosen, or how many cases of each row."""


@dataclass(frozen=True)
class Subset:
    """The cases that are chosen or, if `inverted`, the others."""

    grouping: Grouping
    choose: Choice
    needs: Request  # for `grouping` and `choose`
    inverted: bool = False

    @classmethod
    def of(cls, table: DataTable, grouping: Grouping, choose: Choice, needs: Request) -> "Subset":
        """In a table of one chunk the choice is made once, and not again in each pass."""
        if table.source.n_chunks > 1:
            return cls(grouping, choose, needs)
        (choice,) = table.scan(READING, choose, needs)
        return cls(grouping, lambda _number, _chunk: choice, needs)

    def __invert__(self) -> "Subset":
        return replace(self, inverted=not self.inverted)

    def view(self, table: DataTable) -> DataTable:
        def alter(number: int, chunk: pl.DataFrame) -> pl.DataFrame:
            return self._keep(chunk, self.choose(number, chunk))

        return table.altered(alter, self.needs)

    def count(self, table: DataTable) -> tuple[int, int, int]:
        """The cases that stay, those that go, and those that then seem to have no group.

        This pass also tells any bad cell that the choice meets.
        """
        staying, going, groupless = sum(table.scan(READING, self._count, self.needs), np.zeros(3))
        return round(staying), round(going), round(groupless)

    def _keep(self, chunk: pl.DataFrame, choice: Bools | Floats) -> pl.DataFrame:
        if choice.dtype == bool:
            rows = pl.Series(np.arange(chunk.height)).set(pl.Series(choice == self.inverted), None)
            return chunk.with_columns(chunk.get_column(self.grouping.group.name).gather(rows))
        weights = self.grouping.read(chunk).weights
        assert self.grouping.weights is not None
        assert weights is not None
        cases = weights - choice if self.inverted else choice
        return chunk.with_columns(pl.Series(self.grouping.weights.name, cases))

    def _count(self, number: int, chunk: pl.DataFrame) -> Floats:
        choice = self.choose(number, chunk)
        members = self.grouping.read(self._keep(chunk, choice))
        staying = members.total(members.labelled)
        if choice.dtype != bool:
            return np.array([staying, choice.sum(), 0])
        going = members.total(choice == self.inverted)
        return np.array([staying, going, going])
