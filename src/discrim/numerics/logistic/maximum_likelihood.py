"""Maxima of the concave objectives: where each search starts, and what is tried when it fails."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.logistic.likelihood import value_and_score
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.search import Maximum, maximize

_APPROXIMATE_STEPS, _EXACT_STEPS, _STEPS_FROM_NULL = 14, 60, 200
# The error in a value is the square of that in the coefficients.
VALUE_TOLERANCE = 1e-5
_START_TOLERANCE = 1e-3
# In log odds per spread of a variable.
_PRIOR_SD, _LARGEST_STARTING_EFFECT = 2.0, 8.0
_LARGEST_CORRECTION = 0.05  # as a share of the null log likelihood
_FAINT_RIDGE, _FAINT_RIDGE_PER_CASE = 1e-7, 1e-13


@dataclass(frozen=True)
class StartingValues:
    beta: Floats  # (b, q)
    near: bool = False  # whether they come from a fit to similar cases
    root: Floats | None = None  # (b, q, q), of that fit's inverse information

    def __getitem__(self, fits: Bools) -> "StartingValues":
        root = None if self.root is None else self.root[fits]
        return StartingValues(self.beta[fits], self.near, root)


def maximum_likelihood(
    problem: LogisticProblem, start: StartingValues, tolerance: float
) -> Maximum:
    """Each fit converges, or finds a separating direction, or does neither."""
    beta = start.beta
    if not start.near:  # Larger effects would saturate the probabilities.
        null = problem.null_coefficients()
        largest = (np.abs(beta - null) * problem.spread).max(axis=1, keepdims=True)
        beta = null + (beta - null) / np.maximum(largest / _LARGEST_STARTING_EFFECT, 1)
        if problem.rows.sample is not None:
            beta = _subsample_fit(problem, beta)
    return _concave_maximum(Objective(problem), beta, tolerance, start.root, detect=True)


def _subsample_fit(problem: LogisticProblem, start: Floats) -> Floats:
    """A weak normal prior makes the maximum exist, even if the subsample is separated."""
    sample = problem.rows.sample
    assert sample is not None
    ridge = np.square(problem.spread / _PRIOR_SD)
    ridge[:, :: problem.width] = 0.0
    plain, error = Objective(replace(problem, rows=sample.rows), ridge=ridge), sample.score_error
    fit = _concave_maximum(replace(plain, linear=error[None]), start, _START_TOLERANCE)
    # Where the probabilities are far from linear, that correction takes over the fit.
    excessive = abs((fit.beta - start) @ error) > -_LARGEST_CORRECTION * problem.null_likelihood()
    if excessive or not fit.converged:
        fit = _concave_maximum(plain, start, _START_TOLERANCE)
    return fit.beta if fit.converged else problem.null_coefficients()


def smoothed_fit(problem: LogisticProblem, pseudo_counts: Floats) -> Floats:
    """The estimate after adding (b,) pseudo-observations for each coefficient.

    They have the cases' values and fall evenly into the groups (compare Clogg and others 1991),
    so the maximum always exists. They change the log likelihood by a factor and a linear term.
    """
    g, null = problem.n_groups, problem.null_coefficients()
    added = pseudo_counts * problem.free.sum(axis=1) * g / (g - 1)
    share = added / (added + problem.counts.sum(axis=1))
    # At zero, the score is each group's sum of the cases' values less the mean of those sums.
    _, score = problem.rows.total(value_and_score, np.zeros_like(null), light=True)
    fit = _concave_maximum(
        Objective(problem, linear=share[:, None] * score), null, _START_TOLERANCE
    )
    return np.where(fit.converged[:, None], fit.beta, null)


def likelihood_supremum(problem: LogisticProblem, start: Floats) -> Maximum:
    """The least upper bound of the log likelihood, which exists under separation too.

    A faint ridge stops diverging coefficients where they have nothing left to gain.
    """
    faint = _FAINT_RIDGE + _FAINT_RIDGE_PER_CASE * problem.counts.sum(axis=1, keepdims=True)
    objective = Objective(problem, ridge=faint * np.square(problem.spread))
    result = Maximum.unknown(start.shape)
    for batch in problem.batches():
        result[batch] = _concave_maximum(objective[batch], start[batch], VALUE_TOLERANCE)
    penalty = faint[:, 0] * np.square(problem.spread * result.beta).sum(axis=1) / 2
    return replace(result, value=result.value + penalty)


def _concave_maximum(
    objective: Objective,
    start: Floats,
    tolerance: float,
    root: Floats | None = None,
    detect: bool = False,
) -> Maximum:
    """Approximate information first, then exact, and at last a fresh start from the null model."""
    problem, search = objective.problem, partial(maximize, detect_separation=detect)
    approximate = replace(objective, approximate=True)
    result = search(approximate, start, tolerance, _APPROXIMATE_STEPS, root=root)
    if len(again := result.undecided):
        result[again] = search(objective[again], result.beta[again], tolerance, _EXACT_STEPS)
    if len(again := result.undecided):
        null = problem[again].null_coefficients()
        result[again] = search(objective[again], null, tolerance, _STEPS_FROM_NULL)
    return result
