"""What a fit maximises: the log likelihood l, perhaps with a penalty or under constraints."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.logistic import likelihood
from discrim.numerics.logistic.inversion import InverseInformation, invert
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.subsample import corrected_root

# A squared pivot of a correlation matrix below this is mostly the rounding of float32.
_SINGULAR_IN_FLOAT32 = 1e-4


class Derivatives(NamedTuple):
    value: Floats  # (b,); -inf where the information is singular
    gradient: Floats  # (b, q)
    root: Floats  # (b, q, q), of the inverse information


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

    def __call__(self, beta: Floats, root: Floats | None = None) -> Derivatives:
        """A `root` from nearby spares computing the information, except for Firth's penalty."""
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
        if root is not None:
            return Derivatives(value, gradient, root)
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
        if sample is None:
            return inverse
        return inverse._replace(root=corrected_root(sample, inverse.root, self.problem.counts[0]))

    def _invert(self, packed: Floats) -> InverseInformation:
        problem = self.problem
        information = likelihood.information_matrix(packed, problem.n_groups, problem.width)
        if self.ridge is not None:
            np.einsum("bii->bi", information)[...] += self.ridge
        return invert(information, problem.free)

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
