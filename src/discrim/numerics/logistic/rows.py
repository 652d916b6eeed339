"""Sums over the rows of a batch of fits, from memory or by passes over the cases."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block, Cases, Summary
from discrim.numerics.logistic.tiles import Coordinates, Tile, UncentredTile, tile_slices

Merge = Callable[[Summary, Summary], Summary]
Sums = tuple[Floats, ...]
Kernel = Callable[..., Sums]
"""Takes a tile, weights that broadcast to (b, m) or None, and arrays with a row per fit."""
FoldWeights = Callable[[Block, Ints], Floats]
"""The (b, m) weights of a block's rows in the training parts of b folds."""


def _add(left: Sums, right: Sums) -> Sums:
    return tuple(map(operator.add, left, right))


@dataclass(frozen=True)
class HeldRows:
    """Rows in memory. Each fit uses the first `sizes[i]` of them, or all."""

    block: Block
    tiles: list[tuple[slice, Tile]]
    sizes: Ints | None  # (b,), non-decreasing
    sample = None

    @classmethod
    def of(
        cls, block: Block, coordinates: Coordinates, n_fits: int, sizes: Ints | None
    ) -> "HeldRows":
        parts = tile_slices(coordinates, len(block.y), n_fits, light=False)
        return cls(block, [(rows, Tile(block, coordinates, rows)) for rows in parts], sizes)

    def __getitem__(self, fits: Ints | Bools | slice) -> "HeldRows":
        if self.sizes is None:
            return self
        sizes, (rows, tile) = self.sizes[fits], self.tiles[0]
        if 2 * (used := sizes.max(initial=1)) > rows.stop:
            return HeldRows(self.block, self.tiles, sizes)
        # Small samples would spend most of their time on rows of weight 0.
        rows = slice(0, used)
        return HeldRows(self.block, [(rows, Tile(self.block, tile.coordinates, rows))], sizes)

    @property
    def n_rows(self) -> int:
        return len(self.block.y)

    @property
    def held(self) -> "HeldRows":
        return self

    def map_merge(self, summarize: Callable[[Block], Summary], merge: Merge[Summary]) -> Summary:
        """Over the rows of the first fit."""
        return summarize(self.block.take(slice(None if self.sizes is None else self.sizes[0])))

    def weights(self, rows: slice, first: int = 0) -> Floats | None:
        """Those of the fits from `first` on, with 0 for the rows that a fit does not use."""
        weights = None if self.block.weights is None else self.block.weights[rows]
        if self.sizes is None or self.sizes[first] >= rows.stop:
            return weights
        used = np.arange(rows.start, rows.stop) < self.sizes[first:, None]
        return used.astype(np.float64) if weights is None else used * weights

    def total(self, kernel: Kernel, *arrays: Floats, light: bool = False) -> Sums:
        totals: Sums = ()
        for rows, tile in self.tiles:
            first = 0 if self.sizes is None else int(self.sizes.searchsorted(rows.start, "right"))
            if first == len(arrays[0]):
                break
            sums = kernel(tile, self.weights(rows, first), *(array[first:] for array in arrays))
            for total, part in zip(totals, sums, strict=False):
                total[first:] += part
            totals = totals or sums
        return totals


@dataclass(frozen=True)
class Subsample:
    """Weighted rows that stand for all, and what their moments are known to get wrong."""

    rows: HeldRows
    squares: Floats  # (d, d): the cross-products of all the cases
    shortfall: Floats  # (d, d): those less the sample's
    score_error: Floats  # (q,): the error in the sample's score, as far as least squares can tell


@dataclass(frozen=True)
class PassedRows:
    """Too many rows to copy. A `sample` guides the search. Each fit uses all, or one fold's."""

    cases: Cases
    coordinates: Coordinates
    sample: Subsample
    weigh: FoldWeights | None = None
    folds: Ints | None = None  # (b,)

    def __getitem__(self, fits: Ints | Bools | slice) -> "PassedRows":
        return self if self.folds is None else replace(self, folds=self.folds[fits])

    @property
    def n_rows(self) -> int:
        return self.cases.n_rows

    @property
    def held(self) -> HeldRows:
        """The rows in memory that stand for these."""
        return self.sample.rows

    def map_merge(self, summarize: Callable[[Block], Summary], merge: Merge[Summary]) -> Summary:
        return self.cases.map_merge(summarize, merge)

    def total(self, kernel: Kernel, *arrays: Floats, light: bool = False) -> Sums:
        """A `light` kernel takes no cross-products, and may multiply uncentred rows."""
        # The function must not carry the cases or the sample to a worker.
        coordinates, weigh, folds = self.coordinates, self.weigh, self.folds
        return self.cases.map_merge(
            partial(_block_total, kernel, coordinates, weigh, folds, light, arrays), _add
        )


Rows = HeldRows | PassedRows


def _block_total(
    kernel: Kernel,
    coordinates: Coordinates,
    weigh: FoldWeights | None,
    folds: Ints | None,
    light: bool,
    arrays: Sums,
    block: Block,
) -> Sums:
    kind = UncentredTile if light and coordinates.near_zero else Tile
    weights = block.weights if weigh is None or folds is None else weigh(block, folds)
    n_fits = len(arrays[0] if folds is None else folds)
    sums = (
        kernel(
            kind(block, coordinates, rows), None if weights is None else weights[..., rows], *arrays
        )
        for rows in tile_slices(coordinates, len(block.y), n_fits, light)
    )
    return reduce(_add, sums)
