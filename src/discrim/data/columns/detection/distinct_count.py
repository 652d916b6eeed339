"""A set of any size in fixed room: its smallest hashes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

SKETCH_SIZE = 4096

Hashes = np.ndarray[Any, np.dtype[np.uint64]]


@dataclass(frozen=True)
class Sketch:
    """The smallest hashes of a set. They give its size: exactly if small, else within 2% or so."""

    hashes: Hashes

    @classmethod
    def of(cls, distinct: pl.Series) -> "Sketch":
        hashes = distinct.hash().to_numpy()
        if len(hashes) > SKETCH_SIZE:
            hashes = np.partition(hashes, SKETCH_SIZE)[:SKETCH_SIZE]
        return cls(np.sort(hashes))

    def __or__(self, other: "Sketch") -> "Sketch":
        both = np.sort(np.concatenate([self.hashes, other.hashes]))
        return Sketch(np.delete(both, np.flatnonzero(both[1:] == both[:-1]))[:SKETCH_SIZE])

    @property
    def size(self) -> int:
        if len(self.hashes) < SKETCH_SIZE:
            return len(self.hashes)
        return round((SKETCH_SIZE - 1) * 2**64 / int(self.hashes[-1]))


EMPTY_SKETCH = Sketch(np.empty(0, dtype=np.uint64))
