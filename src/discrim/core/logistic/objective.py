"""What a fit maximises: the log likelihood, perhaps with Firth's penalty or a ridge."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from discrim.core.arrays import Bools, Floats, Ints
from discrim.core.logistic import kernels
from discrim.core.logistic.problem import Problem
from discrim.core.whitening import invert_lower

# A squared pivot of a correlation matrix below this is mostly rounding.
_SINGULAR = 1e-13


class Curvature(NamedTuple):
    root: Floats  # (b, q, q): root @ root' is the inverse, with zeros for absent coefficients
    log_determinant: Floats  # (b,); -inf where the matrix is singular


def invert(information: Floats, free: Bools, damping: float = 0.0) -> Curvature:
    """Overwrites `information`. It is factored as a correlation matrix, so units do not matter."""
    diagonal = np.einsum("bii->bi", information)
    usable = free & (diagonal > 0)
    variances = np.where(usable, diagonal, 1.0)
    scale = usable / np.sqrt(variances)
    information *= scale[:, :, None]
    information *= scale[:, None, :]
    diagonal[...] = 1.0 + damping
    lower = _cholesky(information)
    pivots = np.einsum("bii->bi", lower) ** 2
    singular = ((pivots < _SINGULAR) | (usable != free)).any(axis=1)
    lower[singular], pivots[singular] = np.eye(free.shape[1]), 1.0
    log_determinant = np.where(singular, -np.inf, np.log(pivots * variances).sum(axis=1))
    inverse = invert_lower(lower)
    inverse *= scale[:, None, :]
    return Curvature(inverse.mT, log_determinant)


def _cholesky(matrices: Floats) -> Floats:
    """Zeros for a matrix that has no factor."""
    try:
        return np.asarray(np.linalg.cholesky(matrices), dtype=np.float64)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.zeros_like(matrices)
        return np.concatenate([_cholesky(matrix[None]) for matrix in matrices])


class Point(NamedTuple):
    value: Floats  # (b,); -inf where the information is singular
    gradient: Floats  # (b, q)
    root: Floats | None  # of the inverse information, if it was computed


@dataclass(frozen=True)
class Objective:
    problem: Problem
    firth: bool = False
    ridge: Floats | None = None  # (b, q): half of ridge @ beta^2 is subtracted
    fixed: Floats | None = None  # (b, q, c): functions of beta that keep their starting values
    guided: bool = False  # whether the sample's information stands in for the exact one

    def __getitem__(self, fits: Ints | Bools | slice) -> "Objective":
        ridge = None if self.ridge is None else self.ridge[fits]
        fixed = None if self.fixed is None else self.fixed[fits]
        return replace(self, problem=self.problem[fits], ridge=ridge, fixed=fixed)

    def __call__(self, beta: Floats, curvature: bool = True) -> Point:
        if self.firth:
            return self._penalised(beta)
        rows = self.problem.rows
        if curvature and not self.guided:
            value, gradient, packed = rows.total(kernels.value_score_and_grams, beta)
        else:
            value, gradient = rows.total(kernels.value_and_score, beta, light=True)
        if self.ridge is not None:
            value -= np.vecdot(self.ridge * beta, beta) / 2
            gradient -= self.ridge * beta
        if not curvature:
            return Point(value, gradient, None)
        if self.guided:
            assert rows.sample is not None
            (packed,) = rows.sample.total(kernels.grams, beta)
        root, log_determinant = self._invert(packed)
        value[log_determinant == -np.inf] = -np.inf
        return Point(value, gradient, self._constrain(root))

    def _penalised(self, beta: Floats) -> Point:
        problem = self.problem
        root, log_determinant = self._invert(*problem.rows.total(kernels.grams, beta))
        variances = kernels.pair_variances(root @ root.mT, problem.n_groups, problem.width)
        value, gradient = problem.rows.total(kernels.value_and_firth_score, beta, variances)
        return Point(value + log_determinant / 2, gradient, self._constrain(root))

    def _invert(self, packed: Floats) -> Curvature:
        problem = self.problem
        information = kernels.information_matrix(packed, problem.n_groups, problem.width)
        if self.ridge is not None:
            np.einsum("bii->bi", information)[...] += self.ridge
        return invert(information, problem.free)

    def _constrain(self, root: Floats) -> Floats:
        if self.fixed is None:
            return root
        basis = np.linalg.qr(root.mT @ self.fixed).Q
        return np.asarray(root - (root @ basis) @ basis.mT)
