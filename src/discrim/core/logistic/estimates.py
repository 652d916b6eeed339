"""Where each kind of fit starts, and what is tried when that fails."""

from dataclasses import replace

import numpy as np

from discrim.core.arrays import Bools, Floats
from discrim.core.logistic.newton import Maximum, maximize
from discrim.core.logistic.objective import Objective
from discrim.core.logistic.problem import Problem

_MOST_STEPS_FROM_A_GUESS, _MOST_STEPS_FROM_NOTHING = 40, 100
# The error in a value is the square of that in the coefficients.
VALUE_TOLERANCE = 1e-5
_ROUGH_TOLERANCE = 1e-2
_PRIOR_SD = 2.5
_LARGEST_GUESSED_EFFECT = 8.0
_FAINT_RIDGE, _FAINT_RIDGE_PER_CASE = 1e-7, 1e-13
# Local maxima of Firth's objective that differ by less than this are the same one.
_SAME_VALUE = 1e-7


def maximum_likelihood(problem: Problem, guess: Floats, near: bool, tolerance: float) -> Maximum:
    """Converged, separated or neither. A `near` guess is taken as it is."""
    guess = guess if near else _tamed(problem, guess)
    if not near and (sample := problem.rows.sample) is not None:
        guess = _shrunk_fit(replace(problem, rows=sample.rows), guess, 1e-3, sample.tilt)
    return _concave_maximum(Objective(problem), guess, tolerance, watch=True)


def likelihood_supremum(problem: Problem, guess: Floats) -> Maximum:
    """The least upper bound of the log likelihood, which exists under separation too.

    A faint ridge stops runaway coefficients where they have nothing left to gain.
    """
    faint = _FAINT_RIDGE + _FAINT_RIDGE_PER_CASE * problem.counts.sum(axis=1, keepdims=True)
    ridge = faint * np.square(problem.spread)
    result = Maximum.unknown(guess.shape)
    for batch in problem.batches():
        objective = Objective(problem[batch], ridge=ridge[batch])
        result[batch] = _concave_maximum(objective, guess[batch], VALUE_TOLERANCE, watch=False)
    return replace(result, value=result.value + np.vecdot(ridge * result.beta, result.beta) / 2)


def _concave_maximum(objective: Objective, guess: Floats, tolerance: float, watch: bool) -> Maximum:
    problem = objective.problem
    rough, steps = replace(objective, rough=True), _MOST_STEPS_FROM_A_GUESS
    result = maximize(rough, guess, tolerance, watch=watch, most_steps=steps)
    if (again := ~result.converged & ~result.separated).any():
        null, steps = problem[again].null_coefficients(), _MOST_STEPS_FROM_NOTHING
        result[again] = maximize(objective[again], null, tolerance, watch=watch, most_steps=steps)
    return result


def _tamed(problem: Problem, guess: Floats) -> Floats:
    """Pulled toward the model with no variables, if it would saturate the probabilities."""
    null = problem.null_coefficients()
    largest = (np.abs(guess - null) * problem.spread).max(axis=1, keepdims=True)
    return np.asarray(null + (guess - null) / np.maximum(largest / _LARGEST_GUESSED_EFFECT, 1))


def _shrunk_fit(
    problem: Problem, guess: Floats, tolerance: float, tilt: Floats | None = None
) -> Floats:
    """A rough fit under a weak normal prior, which has one maximum whatever the data."""
    ridge = np.square(problem.spread / _PRIOR_SD)
    ridge[:, :: problem.width] = 0.0
    fit = _concave_maximum(
        Objective(problem, ridge=ridge, tilt=tilt), guess, tolerance, watch=False
    )
    return np.where(fit.converged[:, None], fit.beta, problem.null_coefficients())


def firth_estimate(problem: Problem, tolerance: float) -> Maximum:
    """The objective can have several maxima, so nothing here depends on a guess or on row order.

    A few far-out values add a second maximum near zero, where they hold all the information.
    The search starts from a shrunk fit, which ignores that, and with such values from zero too.
    """
    spread, far_out = _bulk(problem)
    problem = replace(problem, spread=spread)
    null, objective = problem.null_coefficients(), Objective(problem, firth=True)
    best = maximize(objective, _shrunk_fit(problem, null, _ROUGH_TOLERANCE), tolerance)
    if len(again := np.flatnonzero(far_out | ~best.converged)):
        other = maximize(objective[again], null[again], tolerance)
        better = other.value > best.value[again] + _SAME_VALUE
        best[again[better]] = other[better]
    return best


def _bulk(problem: Problem) -> tuple[Floats, Bools]:
    """(b, q) the interquartile ranges of distinct values, and (b,) whether any lies far outside."""
    variables = problem.frame.variables
    spreads = np.empty((len(problem), len(variables)))
    far_out = np.empty(len(problem), dtype=bool)
    for fit, counts in enumerate(problem.counts):
        block = problem.rows.of_fit(fit)
        rows = block.x if block.weights is None else block.x[block.weights > 0]
        values = np.sort(rows.T[variables], axis=1)
        new = np.ones(values.shape, dtype=bool)
        np.not_equal(values[:, 1:], values[:, :-1], out=new[:, 1:])
        distinct, sizes = values[new], new.sum(axis=1)
        last = sizes.cumsum() - 1
        first, quarter = last - sizes + 1, (sizes - 1) // 4
        spread = distinct[last - quarter] - distinct[first + quarter]
        spreads[fit] = np.where(spread > 0, spread, problem.spread[fit, 1 : problem.width])
        far = distinct[last] - distinct[first] > np.sqrt(counts.sum()) * spreads[fit]
        far_out[fit] = (far & problem.free[fit, 1 : problem.width]).any()
    return problem.per_coefficient(spreads, 1), far_out
