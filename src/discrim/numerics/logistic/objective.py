"""What a fit maximises: the log likelihood l, perhaps with a penalty or under constraints."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.logistic import likelihood
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.rows import Subsample
from discrim.numerics.whitening import invert_lower

# A squared pivot of a correlation matrix below this is mostly rounding.
_SINGULAR, _SINGULAR_IN_FLOAT32 = 1e-13, 1e-4


class InverseInformation(NamedTuple):
    root: Floats  # (b, q, q): root @ root' is the inverse, with zeros for absent coefficients
    log_determinant: Floats  # (b,), of the information; -inf where it is singular
    tolerance: float  # the least squared pivot of the correlation matrices


def invert(information: Floats, free: Bools, damping: float = 0.0) -> InverseInformation:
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
    tolerance = 0.0 if singular.any() else float(pivots.min())
    if not tolerance:
        lower[singular], pivots[singular] = np.eye(free.shape[1]), 1.0
    log_determinant = np.where(singular, -np.inf, np.log(pivots * variances).sum(axis=1))
    inverse = invert_lower(lower)
    inverse *= scale[:, None, :]
    return InverseInformation(inverse.mT, log_determinant, tolerance)


def _cholesky(matrices: Floats) -> Floats:
    """Zeros for a matrix that has no factor."""
    try:
        return np.asarray(np.linalg.cholesky(matrices), dtype=np.float64)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.zeros_like(matrices)
        return np.concatenate([_cholesky(matrix[None]) for matrix in matrices])


class Derivatives(NamedTuple):
    value: Floats  # (b,); -inf where the information is singular
    gradient: Floats  # (b, q)
    root: Floats | None  # of the inverse information, if it was computed


@dataclass(frozen=True)
class Objective:
    """l - linear @ beta - ridge @ beta^2 / 2, or else Firth's l + ln det(I) / 2."""

    problem: LogisticProblem
    firth: bool = False
    ridge: Floats | None = None  # (b, q)
    linear: Floats | None = None  # (b, q)
    fixed: Floats | None = None  # (b, q, c): functions of beta that keep their starting values
    # Whether the information may come from float32 or a subsample. It only steers the search.
    approximate: bool = False

    def __getitem__(self, fits: Ints | Bools | slice) -> "Objective":
        arrays = self.ridge, self.linear, self.fixed
        ridge, linear, fixed = (None if array is None else array[fits] for array in arrays)
        return replace(self, problem=self.problem[fits], ridge=ridge, linear=linear, fixed=fixed)

    def __call__(self, beta: Floats, with_information: bool = True) -> Derivatives:
        if self.firth:
            return self._penalised(beta)
        rows = self.problem.rows
        value, gradient = rows.total(likelihood.value_and_score, beta, light=self.approximate)
        if self.ridge is not None:
            value -= np.vecdot(self.ridge * beta, beta) / 2
            gradient -= self.ridge * beta
        if self.linear is not None:
            value -= np.vecdot(self.linear, beta)
            gradient -= self.linear
        if not with_information:
            return Derivatives(value, gradient, None)
        root, log_determinant, _ = self.inverse_information(beta)
        value[log_determinant == -np.inf] = -np.inf
        return Derivatives(value, gradient, self._constrain(root))

    def _penalised(self, beta: Floats) -> Derivatives:
        problem = self.problem
        root, log_determinant, _ = self.inverse_information(beta)
        variances = likelihood.pair_variances(root @ root.mT, problem.n_groups, problem.width)
        value, gradient = problem.rows.total(likelihood.value_and_firth_score, beta, variances)
        return Derivatives(value + log_determinant / 2, gradient, self._constrain(root))

    def inverse_information(self, beta: Floats) -> InverseInformation:
        sample = self.problem.rows.sample if self.approximate else None
        rows = self.problem.rows.held if self.approximate else self.problem.rows
        inverse = None
        if self.approximate and self.problem.coordinates.moderate:
            inverse = self._invert(*rows.total(partial(likelihood.grams, float32=True), beta))
        if inverse is None or inverse.tolerance < _SINGULAR_IN_FLOAT32:
            inverse = self._invert(*rows.total(likelihood.grams, beta))
        return inverse if sample is None else self._corrected(inverse, sample)

    def _invert(self, packed: Floats) -> InverseInformation:
        problem = self.problem
        information = likelihood.information_matrix(packed, problem.n_groups, problem.width)
        if self.ridge is not None:
            np.einsum("bii->bi", information)[...] += self.ridge
        return invert(information, problem.free)

    def _corrected(self, inverse: InverseInformation, sample: Subsample) -> InverseInformation:
        """The null model's information, which the moments give, serves as a control variate."""
        shares = self.problem.counts[0, 1:] / self.problem.counts[0].sum()
        among_groups, root = np.diag(shares) - np.outer(shares, shares), inverse.root
        null, error = (
            root.mT @ np.kron(among_groups, squares) @ root
            for squares in (sample.squares, sample.shortfall)
        )
        # The multiple of the null model's information that is closest to this one.
        multiple = np.einsum("bii->b", null) / np.einsum("bij,bij->b", null, null)
        truth = np.eye(root.shape[1]) + multiple[:, None, None] * error
        correction = invert(truth, np.ones_like(self.problem.free))
        sound = np.isfinite(correction.log_determinant)[:, None, None]
        return inverse._replace(root=np.where(sound, root @ correction.root, root))

    def _constrain(self, root: Floats) -> Floats:
        """Projected in place, so that Newton's steps leave the `fixed` functions alone."""
        if self.fixed is None:
            return root
        basis = root.mT @ self.fixed
        if basis.shape[2] == 1:  # for which LAPACK and matmul are slow
            root -= (root @ basis) * (basis.mT / (basis.mT @ basis))
        else:
            basis = np.linalg.qr(basis).Q
            root -= (root @ basis) @ basis.mT
        return root
