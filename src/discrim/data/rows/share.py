"""A random share of each group as the test set. It depends on the seed, not on the chunks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import polars as pl

from discrim.data.columns.membership import Grouping
from discrim.data.rows.views import Choice
from discrim.data.sources.table import READING, DataTable, Request
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.sampling import uniform_hash

SubjectKeys = Callable[[pl.DataFrame, int], Ints]
"""From a chunk and the number of its first row to a key for each row's subject."""

# Rows are hashed into this many buckets, which are drawn whole. That bounds the memory.
_BUCKETS = 2**18


@dataclass(frozen=True)
class _Draw:
    grouping: Grouping
    subjects: SubjectKeys | None
    seed: int
    starts: Sequence[int]

    def uniform(self, number: int, chunk: pl.DataFrame) -> Floats:
        start = self.starts[number]
        rows = np.arange(start, start + chunk.height)
        # Samples of the training rows use the seed itself, and would all fall in the test set.
        return uniform_hash(self.subjects(chunk, start) if self.subjects else rows, ~self.seed)

    def buckets(self, number: int, chunk: pl.DataFrame) -> Ints:
        """Each group has buckets of its own, unless subjects may cross the groups."""
        buckets = (self.uniform(number, chunk) * _BUCKETS).astype(np.int64)
        if self.subjects is None:
            buckets += _BUCKETS * self.grouping.hash_groups(chunk).astype(np.int64)
        return buckets

    def sizes(self, number: int, chunk: pl.DataFrame) -> pl.DataFrame:
        members, buckets = self.grouping.read(chunk), self.buckets(number, chunk)
        groups = self.grouping.hash_groups(chunk) if self.subjects else buckets // _BUCKETS
        rows = pl.DataFrame({"bucket": buckets, "group": groups})
        rows = rows.with_columns(cases=1.0 if members.weights is None else members.weights)
        return _added(rows.filter(members.labelled))

    def rows_in(self, buckets: Ints, number: int, chunk: pl.DataFrame) -> Bools:
        drawn = pl.Series(self.buckets(number, chunk)).is_in(pl.Series(buckets).implode())
        return np.asarray(drawn.to_numpy() & self.grouping.read(chunk).labelled, dtype=np.bool_)

    def cases_in(self, share: float, number: int, chunk: pl.DataFrame) -> Floats:
        """Each case that a row stands for is drawn by itself, or test rows would all be unseen."""
        from scipy.stats import binom

        members = self.grouping.read(chunk)
        assert members.weights is not None
        cases = binom.ppf(1 - self.uniform(number, chunk), members.weights, share)
        return np.where(members.labelled, cases, 0.0)


def _added(*parts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(parts).group_by("bucket", "group").agg(pl.col("cases").sum())


def draw_share(
    table: DataTable,
    grouping: Grouping,
    subjects: SubjectKeys | None,
    needs: Request,
    share: float,
    seed: int,
) -> Choice:
    """For a table that has been through a pass. A subject counts toward its smallest group."""
    draw = _Draw(grouping, subjects, seed, table.starts)
    if grouping.weights is not None and subjects is None:
        return partial(draw.cases_in, share)
    cases = pl.col("cases")
    buckets = reduce(_added, table.scan(READING, draw.sizes, needs))
    if subjects:
        smallest_first = buckets.sort(cases.sum().over("group"), "group")
        buckets = smallest_first.group_by("bucket").agg(pl.col("group").first(), cases.sum())
    nearest = cases.cum_sum() - cases / 2 < share * cases.sum()
    one_stays = cases.cum_sum() < cases.sum()
    drawn = buckets.sort("bucket").filter((nearest & one_stays).over("group"))
    return partial(draw.rows_in, drawn.get_column("bucket").to_numpy())
