"""Sums over the rows of a batch of fits, from memory or by passes over the cases."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from discrim.core.arrays import Bools, Floats, Ints
from discrim.core.cases import Block, Cases
from discrim.core.logistic.tiles import Frame, Tile, Tiling, UncentredTile

Sums = tuple[Floats, ...]
Kernel = Callable[..., Sums]
"""Takes a tile, weights that broadcast to (b, m) or None, and arrays with a row per fit."""


def _cut(block: Block, size: int) -> list[Block]:
    x, y, weights = block.x, block.y, block.weights
    parts = [slice(start, start + size) for start in range(0, len(y), size)]
    return [
        Block(x[part], y[part], None if weights is None else weights[part], block.rows[part])
        for part in parts
    ]


def _add(left: Sums, right: Sums) -> Sums:
    return tuple(map(operator.add, left, right))


@dataclass(frozen=True)
class HeldRows:
    """Rows in memory. Each fit uses the first `sizes[i]` of them, or all."""

    block: Block
    tiles: list[Tile]
    sizes: Ints | None  # (b,), non-decreasing
    sample = None

    @classmethod
    def of(cls, block: Block, frame: Frame, n_fits: int, sizes: Ints | None = None) -> "HeldRows":
        tiling = Tiling.of(len(frame.variables) + 1, len(frame.groups), n_fits)
        tiles = [Tile(part, frame, tiling.paired) for part in _cut(block, tiling.rows)]
        return cls(block, tiles, sizes)

    def __getitem__(self, fits: Ints | Bools | slice) -> "HeldRows":
        return self if self.sizes is None else HeldRows(self.block, self.tiles, self.sizes[fits])

    def of_fit(self, fit: int) -> Block:
        return self.block if self.sizes is None else _cut(self.block, self.sizes[fit])[0]

    def total(self, kernel: Kernel, *arrays: Floats, light: bool = False) -> Sums:
        if self.sizes is None:
            return reduce(_add, (kernel(tile, tile.weights, *arrays) for tile in self.tiles))
        totals: Sums = ()
        start = 0
        for tile in self.tiles:
            first = self.sizes.searchsorted(start, side="right")
            if first == len(self.sizes):
                break
            weights, stop = tile.weights, start + len(tile.y)
            if self.sizes[first] < stop:
                used = np.arange(start, stop) < self.sizes[first:, None]
                weights = used.astype(np.float64) if weights is None else used * weights
            sums = kernel(tile, weights, *(array[first:] for array in arrays))
            for total, part in zip(totals, sums, strict=False):
                total[first:] += part
            totals, start = totals or sums, stop
        return totals


@dataclass(frozen=True)
class PassedRows:
    """Too many rows to copy. All fits use all of them; a weighted `sample` guides the search."""

    cases: Cases
    frame: Frame
    sample: HeldRows

    def __getitem__(self, fits: Ints | Bools | slice) -> "PassedRows":
        return self

    def of_fit(self, fit: int) -> Block:
        return self.sample.block

    def total(self, kernel: Kernel, *arrays: Floats, light: bool = False) -> Sums:
        """A `light` kernel takes no cross-products, and so can have whole blocks."""
        tiling = Tiling.of(len(self.frame.variables) + 1, len(self.frame.groups), len(arrays[0]))
        summarize = partial(_block_total, kernel, self.frame, None if light else tiling, arrays)
        return self.cases.map_merge(summarize, _add)


Rows = HeldRows | PassedRows


def _block_total(
    kernel: Kernel, frame: Frame, tiling: Tiling | None, arrays: Sums, block: Block
) -> Sums:
    if tiling is None:
        tile = UncentredTile(block, frame) if frame.near_zero else Tile(block, frame)
        return kernel(tile, tile.weights, *arrays)
    tiles = (Tile(part, frame, tiling.paired) for part in _cut(block, tiling.rows))
    return reduce(_add, (kernel(tile, tile.weights, *arrays) for tile in tiles))
