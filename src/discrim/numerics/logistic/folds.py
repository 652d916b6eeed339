"""The folds of a large table, which differ so little that they can share each pass over it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.cases import Cases, Reweighted
from discrim.numerics.logistic.fitting import LOOSER_TOLERANCE, LogisticFit
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.problem import LogisticProblem, can_hold, single_problem
from discrim.numerics.logistic.quadratic import Expansion
from discrim.numerics.logistic.rows import FoldWeights, PassedRows
from discrim.numerics.logistic.search import Maximum, maximize
from discrim.numerics.logistic.separation import from_pure_levels
from discrim.numerics.moments import Moments
from discrim.numerics.screening import varies
from discrim.numerics.threads import single_threaded_blas
from discrim.numerics.whitening import factorize

_MOST_FOLDS, _MOST_MATRIX_VALUES, _STEPS = 50, 10_000_000, 8


class SharedFolds:
    """Whatever one fold asks for is computed for all, with a column of each product for each."""

    def __init__(self, cases: Cases, moments: Moments, count: int, weigh: FoldWeights) -> None:
        self._cases, self._count, self._weigh = cases, count, weigh
        self._share = 1 - 1 / count
        self.moments = moments.scaled(self._share)  # those of an average fold
        self.live = varies(moments.total_diagonal, moments)
        self.expansions: dict[bytes, Expansion] = {}
        self._fits: dict[bytes, Maximum] = {}

    def suit(self, moments: Moments) -> bool:
        """Whether the fold with these moments gains by sharing."""
        cases, present = self._cases, moments.counts > 0
        size = self._count * (present.sum() * cases.n_variables) ** 2
        return bool(
            not can_hold(cases.n_rows, cases.n_variables)
            and self._count <= _MOST_FOLDS
            and size <= _MOST_MATRIX_VALUES
            and (present == (self.moments.counts > 0)).all()
        )

    @cached_property
    def problem(self) -> LogisticProblem:
        """A fit for each fold. One subsample, weighted as an average fold, guides them all."""
        share = self._share
        average = Reweighted(self._cases, lambda block: share * block.weight_array())
        problem = single_problem(average, self.moments, self.live, self._count)
        assert isinstance(problem.rows, PassedRows)
        folds = np.arange(self._count)
        rows = replace(problem.rows, cases=self._cases, weigh=self._weigh, folds=folds)
        return replace(problem.repeated(self._count), rows=rows)

    def information_error(self, moments: Moments) -> float:
        """By how much a fold's variance in some direction departs from that of an average one."""
        whitening = factorize(self.moments.total, self.live).whitening().matrix
        whitening = whitening[:, whitening.any(axis=0)]
        ratios = np.linalg.eigvalsh(whitening.T @ moments.total @ whitening)
        ratios = np.append(ratios, (moments.counts + 1e-300) / (self.moments.counts + 1e-300))
        return float(max(ratios.max(), 1 / max(ratios.min(), 1e-9)) - 1)

    def fit(
        self, fold: int, moments: Moments, kept: Bools, start: LogisticFit
    ) -> LogisticFit | None:
        """The fold's maximum-likelihood estimate, or None if it needs a fit of its own."""
        if start.firth or not self.suit(moments) or (kept & ~self.live).any():
            return None
        with single_threaded_blas():
            free = self.problem.restricted(kept[None, self.live]).free
            problem = replace(self.problem, free=free.repeat(self._count, axis=0))
            counts = moments.counts[None, problem.coordinates.groups]
            own = replace(problem[fold : fold + 1], counts=counts)
            if from_pure_levels(own, moments).any():
                return None
            if (key := kept.tobytes()) not in self._fits:
                self._fits[key] = _fit_together(problem, problem.coefficients(start.rule))
        if not (fits := self._fits[key]).converged[fold]:
            return None
        return LogisticFit(own.rule(fits.beta[[fold]], moments)[0], False, None, moments, kept)


def _fit_together(problem: LogisticProblem, start: Floats) -> Maximum:
    """All start from one point, and so from one information matrix."""
    objective = Objective(problem, approximate=True)
    root = objective[:1].inverse_information(start[:1]).root.repeat(len(start), axis=0)
    return maximize(objective, start, LOOSER_TOLERANCE, _STEPS, detect_separation=True, root=root)
