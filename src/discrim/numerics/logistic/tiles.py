"""A few rows of the design matrix, and the four products that a fit takes with them."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from discrim.numerics.arrays import Floats, Ints, product
from discrim.numerics.cases import Block

# From this many weightings on, forming every product of two variables once is the cheaper way.
_FEWEST_WEIGHTINGS_TO_PAIR, _WIDEST_PAIRED = 8, 64
_TILE_VALUES, _RUN_VALUES = 240_000, 40_000
_FEWEST_TILE_ROWS, _MOST_TILE_ROWS = 128, 8192


@dataclass(frozen=True)
class Coordinates:
    """The coordinates of a fit."""

    variables: Ints  # (d - 1,) the columns in play
    origin: Floats  # (d - 1,) a point among the bulk of the cases
    groups: Ints  # the groups that have cases, the reference first
    near_zero: bool  # whether products with uncentred rows keep enough digits
    moderate: bool  # whether the cross-products lie well within the range of float32

    def recode(self, y: Ints) -> Ints:
        """A group with no cases has rows of weight 0 only, so any code will do for it."""
        return self._codes.take(y, mode="clip")

    @cached_property
    def _codes(self) -> Ints:
        codes = np.zeros(self.groups.max() + 1, dtype=np.intp)
        codes[self.groups] = np.arange(len(self.groups))
        return codes

    def design(self, x: Floats) -> Floats:
        """(m, p) to (d, m)."""
        design = np.empty((len(self.variables) + 1, len(x)))
        design[0] = 1.0
        columns = x.T if len(self.variables) == x.shape[1] else x.T[self.variables]
        np.subtract(columns, self.origin[:, None], out=design[1:])
        return design


@cache
def upper_triangle(size: int, offset: int = 0) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(size, offset)
    return first, second


@cache
def packed_position(size: int, offset: int = 0) -> Ints:
    """(size, size): where each entry of a symmetric matrix lies in its packed upper triangle."""
    position = np.full((size, size), -1)
    first, second = upper_triangle(size, offset)
    position[first, second] = position[second, first] = np.arange(len(first))
    return position


@cache
def _multiplicity(size: int) -> Floats:
    first, second = upper_triangle(size)
    return np.where(first == second, 1.0, 2.0)


def pack(squares: Floats) -> Floats:
    """(..., d, d) to the upper triangles (..., d (d + 1) / 2)."""
    size = squares.shape[-1]
    first, second = upper_triangle(size)
    flat = squares.reshape(*squares.shape[:-2], -1)
    return np.asarray(flat.take(first * size + second, axis=-1))


def _worth_pairing(weightings: int, width: int) -> bool:
    return weightings >= max(_FEWEST_WEIGHTINGS_TO_PAIR, width // 2) and width <= _WIDEST_PAIRED


def tile_slices(coordinates: Coordinates, n_rows: int, n_fits: int, light: bool) -> list[slice]:
    """So few rows that the temporaries stay in cache. `light` work takes no cross-products."""
    g, width = len(coordinates.groups), len(coordinates.variables) + 1
    weightings = n_fits * g * (g - 1) // 2
    if light:
        per_row = max(4 * n_fits * (g - 1), width // 2)
    elif _worth_pairing(weightings, width):
        per_row = max(weightings, width * (width + 1) // 2)
    else:
        per_row = 2 * (weightings + width)
    size = min(max(_TILE_VALUES // per_row, _FEWEST_TILE_ROWS), _MOST_TILE_ROWS)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


class Tile:
    """Rows in a fit's coordinates. Whatever is derived from them is computed on first use."""

    def __init__(self, block: Block, coordinates: Coordinates, rows: slice = slice(None)) -> None:
        self.x, self.y = block.x[rows], coordinates.recode(block.y[rows])
        self.coordinates = coordinates
        self._design: Floats | None = None
        self._pairs: dict[np.dtype[Any], Floats] = {}

    # Before Python 3.12, functools.cached_property would lock out other threads.
    @property
    def design(self) -> Floats:
        if self._design is None:
            self._design = self.coordinates.design(self.x)
        return self._design

    def pairs(self, dtype: np.dtype[Any]) -> Floats:
        """(d (d + 1) / 2, m): the packed outer product of each row."""
        if dtype not in self._pairs:
            design, (first, second) = self.design.astype(dtype), upper_triangle(len(self.design))
            self._pairs[dtype] = design[first] * design[second]
        return self._pairs[dtype]

    def predictors(self, beta: Floats) -> Floats:
        """(b, q) to (b, k, m)."""
        flat = self._times(beta.reshape(-1, len(self.coordinates.variables) + 1))
        return flat.reshape(len(beta), -1, len(self.y))

    def sums(self, residuals: Floats) -> Floats:
        """(b, k, m) to (b, q)."""
        return self._sums(residuals.reshape(-1, len(self.y))).reshape(len(residuals), -1)

    def _times(self, coefficients: Floats) -> Floats:
        return coefficients @ self.design

    def _sums(self, residuals: Floats) -> Floats:
        return residuals @ self.design.T

    def grams(self, weights: Floats) -> Floats:
        """Non-negative (b, r, m) to packed weighted cross-products, in the weights' precision."""
        flat = weights.reshape(-1, len(self.y))
        if _worth_pairing(len(flat), len(self.design)):
            packed = flat @ self.pairs(flat.dtype).T
        else:
            design, roots = self.design.astype(flat.dtype, copy=False), np.sqrt(flat)[:, None]
            squares = np.empty((len(flat), len(design), len(design)), flat.dtype)
            for run, used in self._runs(flat):
                scaled = design[:, :used] * roots[run, :, :used]
                np.matmul(scaled, scaled.mT, out=squares[run])
            packed = pack(squares)
        return packed.reshape(*weights.shape[:2], -1)

    def quadratic_forms(self, packed: Floats, weights: Floats) -> Floats:
        """Packed symmetric matrices' values at the rows, times the (b, r, m) weights."""
        flat, design = packed.reshape(-1, packed.shape[-1]), self.design
        if _worth_pairing(len(flat), len(design)):
            forms = (flat * _multiplicity(len(design))) @ self.pairs(flat.dtype)
        else:
            squares = flat.take(packed_position(len(design)), axis=1)
            forms = np.zeros((len(flat), len(self.y)))
            for run, used in self._runs(weights.reshape(forms.shape)):
                rows = design[:, :used]
                np.einsum("rdm,dm->rm", squares[run] @ rows, rows, out=forms[run, :used])
        forms *= weights.reshape(forms.shape)
        return forms.reshape(weights.shape)

    def _runs(self, weights: Floats) -> list[tuple[slice, int]]:
        """A few weightings at a time, with the number of rows after which they are all zero."""
        extents = len(self.y) - (weights[:, ::-1] > 0).argmax(axis=1)
        runs: list[tuple[slice, int]] = []
        start = used = 0
        for index, extent in enumerate(extents.tolist()):
            if index and (index + 1 - start) * max(used, extent) * len(self.design) > _RUN_VALUES:
                runs.append((slice(start, index), used))
                start, used = index, 0
            used = max(used, extent)
        return [*runs, (slice(start, None), used)]


class UncentredTile(Tile):
    """Multiplies the caller's rows where they lie, since a copy costs more than the products."""

    def _times(self, coefficients: Floats) -> Floats:
        slopes = np.zeros((len(coefficients), self.x.shape[1]))
        slopes[:, self.coordinates.variables] = coefficients[:, 1:]
        values = slopes @ self.x.T
        values += (coefficients[:, 0] - coefficients[:, 1:] @ self.coordinates.origin)[:, None]
        return values

    def _sums(self, residuals: Floats) -> Floats:
        totals = residuals.sum(axis=1, keepdims=True)
        products = product(residuals, self.x)[:, self.coordinates.variables]
        return np.concatenate([totals, products - totals * self.coordinates.origin], axis=1)
