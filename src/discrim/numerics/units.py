"""Rows in the order of their sampling units, for many totals of products over each unit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, row_slices


@dataclass(frozen=True)
class Units:
    """A unit's weighted total of (a'u)(b'u) is a'U'Ub, with U its rows times their root weights.

    Any rows with the same U'U serve, so a subject with many rows keeps only R of U = QR.
    """

    rows: Floats  # (m, q), a stratum after another
    bounds: Ints  # where each unit's rows begin, and then m
    strata: Ints  # of each unit
    between: Floats  # (units, q): rows whose scatter is that between the units

    @classmethod
    def of(cls, block: Block, values: Floats) -> "Units":
        """With the (m, q) `values` u of the block's rows, whose weights are positive."""
        keys = np.arange(len(values)) if block.subjects is None else block.subjects
        strata = np.zeros(len(keys), dtype=np.intp) if block.strata is None else block.strata
        order = np.lexsort((keys, strata))
        keys, weights, rows = keys[order], block.weight_array()[order, None], values[order]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        between = np.add.reduceat(rows * weights, starts) / np.add.reduceat(weights, starts) ** 0.5
        rows *= np.sqrt(weights)

        q, sizes = rows.shape[1], np.diff(starts, append=len(rows))
        kept = np.ones(len(rows), dtype=bool)
        for unit in np.flatnonzero(sizes > 2 * q).tolist():
            start, stop = starts[unit], starts[unit] + sizes[unit]
            rows[start : start + q] = np.linalg.qr(rows[start:stop], mode="r")
            kept[start + q : stop], sizes[unit] = False, q
        return cls(rows[kept], np.append(0, sizes.cumsum()), strata[order[starts]], between)

    @property
    def design_df(self) -> int:
        return len(self.strata) - int(np.count_nonzero(np.bincount(self.strata)))

    @cached_property
    def scatter(self) -> Floats:
        return self.rows.T @ self.rows

    def blocks(self, width: int) -> Iterator[tuple[Floats, Ints, Ints]]:
        """Whole units, for work on `width` numbers a row: their rows, first rows and strata."""
        stops = [part.stop for part in row_slices(len(self.rows), width)]
        for first, last in pairwise(np.unique([0, *self.bounds.searchsorted(stops)])):
            start, stop = self.bounds[[first, last]]
            yield self.rows[start:stop], self.bounds[first:last] - start, self.strata[first:last]
