"""How many different values a column has, in fixed room."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from discrim.numerics.arrays import Ints

MOST_HASHES = 4096


@dataclass(frozen=True)
class DistinctCount:
    """The k smallest hashes of a set, in order: the k-minimum-values estimator.

    If the largest of them is the share u of all hashes, the set has about (k - 1) / u values,
    within 2% or so. A set of fewer than k is counted exactly.
    """

    hashes: Ints

    @classmethod
    def of(cls, values: pl.Series) -> "DistinctCount":
        return cls(np.sort(values.hash().unique().to_numpy())[:MOST_HASHES].copy())

    def __or__(self, other: "DistinctCount") -> "DistinctCount":
        return DistinctCount(np.union1d(self.hashes, other.hashes)[:MOST_HASHES])

    @property
    def estimate(self) -> int:
        if len(self.hashes) < MOST_HASHES:
            return len(self.hashes)
        return round((MOST_HASHES - 1) * 2**64 / int(self.hashes[-1]))


NO_VALUES = DistinctCount(np.empty(0, dtype=np.uint64))
