"""A few rows of the design matrix, and the four products that a fit takes with them."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from discrim.core.arrays import Floats, Ints
from discrim.core.cases import Block

# From this many weightings on, forming every product of two variables once is the cheaper way.
_FEWEST_WEIGHTINGS_TO_PAIR = 12
_MOST_VARIABLES_TO_PAIR = 64
_TILE_VALUES = 160_000
_FEWEST_TILE_ROWS, _MOST_TILE_ROWS = 128, 8192


@dataclass(frozen=True)
class Frame:
    """The coordinates of a fit."""

    variables: Ints  # (d - 1,) the columns in play
    origin: Floats  # (d - 1,) a point among the bulk of the cases
    groups: Ints  # the groups that have cases, the reference first
    near_zero: bool  # whether products with uncentred rows keep enough digits

    @cached_property
    def _codes(self) -> Ints:
        codes = np.zeros(self.groups.max() + 1, dtype=np.intp)
        codes[self.groups] = np.arange(len(self.groups))
        return codes

    def recode(self, y: Ints) -> Ints:
        """A group with no cases has rows of weight 0 only, so any code will do for it."""
        return self._codes.take(y, mode="clip")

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
def packed_position(size: int) -> Ints:
    """(size, size): where each entry of a symmetric matrix lies in its packed upper triangle."""
    position = np.empty((size, size), dtype=np.intp)
    first, second = upper_triangle(size)
    position[first, second] = position[second, first] = np.arange(len(first))
    return position


@dataclass(frozen=True)
class Tiling:
    """How to cut rows so that a tile and its temporaries stay in cache."""

    rows: int
    paired: bool

    @classmethod
    def of(cls, width: int, n_groups: int, n_fits: int) -> "Tiling":
        weightings = n_fits * n_groups * (n_groups - 1) // 2
        paired = weightings >= _FEWEST_WEIGHTINGS_TO_PAIR and width <= _MOST_VARIABLES_TO_PAIR
        per_row = max(weightings, width * (width + 1) // 2 if paired else width)
        return cls(min(max(_TILE_VALUES // per_row, _FEWEST_TILE_ROWS), _MOST_TILE_ROWS), paired)


class Tile:
    """Rows in a fit's coordinates. Whatever is derived from them is computed on first use."""

    def __init__(self, block: Block, frame: Frame, paired: bool = False) -> None:
        self.x, self.frame, self.paired = block.x, frame, paired
        self.y, self.weights = frame.recode(block.y), block.weights
        self._design: Floats | None = None
        self._pairs: Floats | None = None

    # functools.cached_property is avoided here: before Python 3.12 it locks out other threads.
    @property
    def design(self) -> Floats:
        if self._design is None:
            self._design = self.frame.design(self.x)
        return self._design

    @property
    def pairs(self) -> Floats:
        """(d (d + 1) / 2, m): the packed outer product of each row."""
        if self._pairs is None:
            design, position = self.design, packed_position(len(self.design))
            self._pairs = np.empty((position[-1, -1] + 1, len(self.y)))
            for j, start in enumerate(position.diagonal().tolist()):
                np.multiply(design[j], design[j:], out=self._pairs[start : start + len(design) - j])
        return self._pairs

    def predictors(self, beta: Floats) -> Floats:
        """(b, q) to (b, k, m)."""
        flat = self._times(beta.reshape(-1, len(self.frame.variables) + 1))
        return flat.reshape(len(beta), -1, len(self.y))

    def sums(self, residuals: Floats) -> Floats:
        """(b, k, m) to (b, q)."""
        return self._sums(residuals.reshape(-1, len(self.y))).reshape(len(residuals), -1)

    def _times(self, coefficients: Floats) -> Floats:
        return coefficients @ self.design

    def _sums(self, residuals: Floats) -> Floats:
        return residuals @ self.design.T

    def grams(self, weights: Floats) -> Floats:
        """Non-negative (b, r, m) to the packed weighted cross-products (b, r, d (d + 1) / 2)."""
        flat = weights.reshape(-1, len(self.y))
        if self.paired:
            return (flat @ self.pairs.T).reshape(*weights.shape[:2], -1)
        first, second = upper_triangle(len(self.design))
        packed = np.empty((len(flat), len(first)))
        scaled = np.empty_like(self.design)
        for row, roots in zip(packed, np.sqrt(flat), strict=True):
            np.multiply(self.design, roots, out=scaled)
            row[:] = (scaled @ scaled.T)[first, second]
        return packed.reshape(*weights.shape[:2], -1)

    def quadratic_forms(self, packed: Floats) -> Floats:
        """Packed symmetric matrices, with doubled off-diagonal entries, to (b, r, m)."""
        flat = packed.reshape(-1, packed.shape[-1])
        if self.paired:
            return (flat @ self.pairs).reshape(*packed.shape[:2], -1)
        forms = np.empty((len(flat), len(self.y)))
        triangle = np.zeros((len(self.design),) * 2)
        for row, entries in zip(forms, flat, strict=True):
            triangle[upper_triangle(len(triangle))] = entries
            np.einsum("dm,dm->m", triangle @ self.design, self.design, out=row)
        return forms.reshape(*packed.shape[:2], -1)


class UncentredTile(Tile):
    """Multiplies the caller's rows where they lie, since a copy costs more than the products."""

    def _times(self, coefficients: Floats) -> Floats:
        slopes = np.zeros((len(coefficients), self.x.shape[1]))
        slopes[:, self.frame.variables] = coefficients[:, 1:]
        values = slopes @ self.x.T
        values += (coefficients[:, 0] - coefficients[:, 1:] @ self.frame.origin)[:, None]
        return values

    def _sums(self, residuals: Floats) -> Floats:
        totals = residuals.sum(axis=1, keepdims=True)
        products = (residuals @ self.x)[:, self.frame.variables]
        return np.concatenate([totals, products - totals * self.frame.origin], axis=1)
