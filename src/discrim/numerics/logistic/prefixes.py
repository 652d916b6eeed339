"""The nested samples of a study, fitted side by side so that they share each product."""

from dataclasses import dataclass

import numpy as np

from discrim.errors import FitError
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import ArrayCases, Block
from discrim.numerics.logistic.fitting import (
    LOOSER_TOLERANCE,
    MOST_COEFFICIENTS,
    estimate,
    fit_logistic,
)
from discrim.numerics.logistic.maximum_likelihood import StartingValues
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.problem import LogisticProblem, can_hold, prefix_problem
from discrim.numerics.logistic.search import Maximum
from discrim.numerics.moments import Moments
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.threads import single_threaded_blas

# Information is computed anew when the cases have grown by this factor.
_STALE_GROWTH = 1.5


@dataclass(frozen=True)
class LogisticBatch:
    """Where `failed`, the rule gives no evidence."""

    rule: LinearFunctions
    failed: Bools
    firth: Bools

    def store(self, fits: Ints | int, rule: LinearFunctions, firth: Bools | bool) -> None:
        self.rule.origin[fits], self.rule.weights[fits] = rule.origin, rule.weights
        self.rule.offsets[fits], self.firth[fits], self.failed[fits] = rule.offsets, firth, False


def fit_logistic_prefixes(
    rows: Block, sizes: Ints, moments: Moments, kept: Bools, *, firth: bool, skip: Bools
) -> LogisticBatch:
    """Fit i is that of the first `sizes[i]` rows, with `moments[i]` and `kept[i]`.

    The sizes do not decrease. Fits marked in `skip` are not attempted. It never raises.
    """
    f, g, p = moments.means.shape
    nothing = LinearFunctions(np.zeros((f, p)), np.zeros((f, g, p)), np.zeros((f, g)))
    result = LogisticBatch(nothing, np.ones(f, dtype=bool), np.zeros(f, dtype=bool))
    wanted = (moments.groups_present > 1) & ~skip
    together = wanted & (moments.groups_present == g) & ((g - 1) * (p + 1) <= MOST_COEFFICIENTS)
    together &= [can_hold(size, p) for size in sizes.tolist()]
    with single_threaded_blas():
        if len(fits := np.flatnonzero(together)):
            whole, last = prefix_problem(rows, sizes[fits], moments[fits], kept[fits]), _LastFit()
            for batch in whole.batches():
                problem, members = whole[batch], fits[batch]
                own, start = moments[members], last.starting_values(problem)
                start = start or StartingValues(problem.discriminant_coefficients(own))
                fit = estimate(problem, own, start, firth, LOOSER_TOLERANCE)
                if (done := fit.converged).any():
                    rule = problem[done].rule(fit.beta[done], moments)
                    result.store(members[done], rule, fit.separated[done] | firth)
                    last.fit = problem[done][-1:], fit[done][-1:]
        single = None
        for i in np.flatnonzero(wanted & ~together).tolist():
            cases = ArrayCases.of(rows.take(slice(sizes[i])), g)
            try:
                single = fit_logistic(cases, moments[i], kept[i], firth=firth, start=single)
            except FitError:
                continue
            result.store(i, single.rule, single.firth)
    return result


class _LastFit:
    """Models too large to fit side by side start from the fit to the prefix before."""

    def __init__(self) -> None:
        self.fit: tuple[LogisticProblem, Maximum] | None = None
        self._root: Floats | None = None
        self._cases_at_root = 0.0

    def starting_values(self, problem: LogisticProblem) -> StartingValues | None:
        if self.fit is None:
            return None
        before, fit = self.fit
        beta, cases = fit.beta * problem.free, float(problem.counts.sum())
        # More cases cannot separate the same model, so stale information cannot hide that.
        if len(problem) > 1 or fit.separated[0] or (problem.free != before.free).any():
            self._root = None
        elif self._root is None or cases > _STALE_GROWTH * self._cases_at_root:
            inverse = Objective(problem, approximate=True).inverse_information(beta)
            self._root, self._cases_at_root = inverse.root if inverse.tolerance else None, cases
        root = None if self._root is None else self._root * np.sqrt(self._cases_at_root / cases)
        return StartingValues(beta, True, root)
