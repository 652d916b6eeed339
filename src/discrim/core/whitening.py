"""Maps that turn a covariance into the identity.

Everything is factored as a correlation matrix, so no threshold depends on units. Variables that
are out of play keep their place, with zero weight, so that fits in a batch share one shape.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from discrim.core.arrays import Bools, Floats, Ints, take_variables

# The share of a variable's variance that the earlier ones must leave unexplained.
TOLERANCE = 1e-8

# No tolerance is below the shrinkage, so from this amount on a shrunk matrix has full rank.
_LEAST_SHRINKAGE = 2 * TOLERANCE
_LARGEST_INVERTED_WHOLE = 48


@dataclass(frozen=True)
class MatrixWhitening:
    matrix: Floats  # (..., p, r), with matrix @ matrix' the inverse covariance

    def apply(self, vectors: Floats) -> Floats:
        """(..., k, p) to (..., k, r)."""
        return vectors @ self.matrix

    def apply_transposed(self, vectors: Floats) -> Floats:
        """Directions among whitened vectors, as coefficients of the variables."""
        return vectors @ self.matrix.mT

    def subset(self, variables: Ints) -> "MatrixWhitening":
        matrix = self.matrix.take(variables, axis=-2)
        used = matrix.any(axis=tuple(range(matrix.ndim - 1)))
        return MatrixWhitening(matrix.compress(used, axis=-1))


@dataclass(frozen=True)
class LowRankWhitening:
    """diag(scale) (I + basis' diag(gains) basis), without that p x p matrix."""

    scale: Floats  # (..., p)
    basis: Floats  # (r, p)
    gains: Floats  # (r,)

    def _mix(self, vectors: Floats) -> Floats:
        if not len(self.gains):
            return vectors
        return vectors + ((vectors @ self.basis.T) * self.gains) @ self.basis

    def apply(self, vectors: Floats) -> Floats:
        return self._mix(vectors * self.scale[..., None, :])

    def apply_transposed(self, vectors: Floats) -> Floats:
        return self._mix(vectors) * self.scale[..., None, :]

    def subset(self, variables: Ints) -> "LowRankWhitening":
        basis = take_variables(self.basis, variables)
        return LowRankWhitening(self.scale[..., variables], basis, self.gains)


Whitening = MatrixWhitening | LowRankWhitening


class Factor(NamedTuple):
    """A Cholesky factor of a correlation matrix, less the variables that add nothing."""

    lower: Floats  # (..., p, p); a variable that is left out has a row of the identity
    scale: Floats  # (..., p): 1 / sd, or 0 for a variable that is out of play
    tolerance: Floats  # (..., p): 1 - R^2 given the earlier variables; 1 when out of play
    shrinkage: Floats  # (...)

    @property
    def log_determinant(self) -> Floats:
        used = (self.scale > 0) & (self.tolerance >= TOLERANCE)
        variances_left = self.tolerance / np.where(used, np.square(self.scale), 1.0)
        return np.asarray(np.log(np.where(used, variances_left, 1.0)).sum(axis=-1))

    def whitening(self) -> MatrixWhitening:
        scale = self.scale * (self.tolerance >= TOLERANCE)
        return MatrixWhitening(scale[..., :, None] * invert_lower(self.lower).mT)


def factorize(
    covariance: Floats, live: Bools, shrinkage: float | str = 0.0, df: Floats | None = None
) -> Factor:
    """Factor the `live` variables, whose variances must be positive, in column order."""
    scale = _inverse_sd(covariance.diagonal(axis1=-2, axis2=-1), live)
    correlation = covariance * scale[..., :, None]
    correlation *= scale[..., None, :]
    amount = np.zeros(())
    if shrinkage:
        squares = np.einsum("...ij,...ij->...", correlation, correlation)
        amount = _shrinkage_amount(shrinkage, squares, live.sum(axis=-1), df)
        correlation *= (1 - amount)[..., None, None]
    np.einsum("...ii->...i", correlation)[...] = 1.0
    lower, tolerance = cholesky_in_order(correlation)
    return Factor(lower, scale, tolerance, amount)


def cholesky_in_order(matrix: Floats) -> tuple[Floats, Floats]:
    """The lower factor and the squared pivots, passing over pivots below the tolerance."""
    try:
        lower = np.linalg.cholesky(matrix)
        pivots = np.square(lower.diagonal(axis1=-2, axis2=-1))
        if (pivots >= TOLERANCE).all():
            return lower.astype(np.float64, copy=False), pivots
    except np.linalg.LinAlgError:
        pass
    lower, pivots = np.zeros_like(matrix), np.empty(matrix.shape[:-1])
    for j in range(matrix.shape[-1]):
        column = matrix[..., j:, j] - (lower[..., j:, :j] @ lower[..., j, :j, None])[..., 0]
        pivots[..., j] = column[..., 0]
        usable = column[..., :1] >= TOLERANCE
        lower[..., j:, j] = column * usable / np.sqrt(np.where(usable, column[..., :1], 1.0))
        lower[..., j, :j] *= usable
        lower[..., j, j] += ~usable[..., 0]
    return lower, pivots


def invert_lower(lower: Floats) -> Floats:
    """By halves: NumPy has no triangular solver, and its general one does six times the work."""
    p = lower.shape[-1]
    if p <= _LARGEST_INVERTED_WHOLE:
        return np.asarray(np.linalg.inv(lower), dtype=np.float64)
    half = p // 2
    inverse = np.zeros_like(lower)
    top = inverse[..., :half, :half] = invert_lower(lower[..., :half, :half])
    bottom = inverse[..., half:, half:] = invert_lower(lower[..., half:, half:])
    inverse[..., half:, :half] = -bottom @ (lower[..., half:, :half] @ top)
    return inverse


def _inverse_sd(variances: Floats, live: Bools) -> Floats:
    return np.asarray(live / np.sqrt(np.where(live, variances, 1.0)))


def _shrinkage_amount(
    shrinkage: float | str, squares: Floats, n_live: Floats, df: Floats | None
) -> Floats:
    """`auto` is Chen, Wiesel, Eldar and Hero's oracle approximation, on the correlations."""
    if not isinstance(shrinkage, str):
        return np.asarray(max(shrinkage, _LEAST_SHRINKAGE))
    assert df is not None
    p = np.maximum(n_live, 2)
    numerator = (1 - 2 / p) * squares + p * p
    return np.asarray(numerator / np.maximum((df + 1 - 2 / p) * (squares - p), numerator))


def low_rank_whitening(
    deviations: Floats, variances: Floats, df: Floats, live: Bools, shrinkage: float | str
) -> tuple[LowRankWhitening, Floats]:
    """Whiten the shrunk covariance of D'D / df through the r x r matrix DD'."""
    scale = _inverse_sd(variances, live)
    basis = deviations * (scale / np.sqrt(df))
    roots, vectors = np.linalg.eigh(basis @ basis.T)
    np.matmul(vectors.T, deviations, out=basis)
    basis *= scale / np.sqrt(df)
    amount = _shrinkage_amount(shrinkage, np.square(roots).sum(), live.sum(), df)
    ratio = (1 - amount) / amount
    stretch = np.sqrt(1 + ratio * np.maximum(roots, 0))
    gains = -ratio / (stretch * (stretch + 1))  # (1 / stretch - 1) / root, safe at a root of 0
    return LowRankWhitening(scale / np.sqrt(amount), basis, gains), amount


def euclidean_whitening(live: Bools) -> LowRankWhitening:
    return LowRankWhitening(live.astype(np.float64), np.empty((0, live.shape[-1])), np.empty(0))
