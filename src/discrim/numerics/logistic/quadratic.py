"""What a quadratic approximation of the log likelihood says about neighbouring models.

Its gain from adding a term is half of Rao's score statistic, and its loss from dropping one is
half of Wald's. Selection uses them to see which models are not worth fitting.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.logistic import likelihood
from discrim.numerics.logistic.inversion import invert
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.rows import Sums
from discrim.numerics.logistic.tiles import Tile

# A step that changes log odds by more may gain without bound, as under separation.
_LARGEST_TRUSTED_CHANGE, _ANY = 0.8, 1e18


class PredictedMaxima(NamedTuple):
    beta: Floats  # (b, q)
    gain: Floats  # (b,) over the point of the expansion
    change: Floats  # (b,): about how far the step moves the log odds that it moves at all


@dataclass(frozen=True)
class Expansion:
    """l(beta + s) ~ value + gradient's - s' information s / 2, over all the variables in play."""

    beta: Floats  # (q,)
    values: Floats  # (f,): one for each fit of the problem, such as each fold
    gradients: Floats  # (f, q)
    information: Floats  # (q, q)
    _steps: dict[bytes, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: LogisticProblem, beta: Floats) -> "Expansion":
        values, gradients = problem.rows.total(likelihood.value_and_score, beta[None], light=True)
        (packed,) = problem.rows.held.total(likelihood.grams, beta[None])
        information = likelihood.information_matrix(packed, problem.n_groups, problem.width)
        return cls(beta, values, gradients, information[0])

    def predict(self, problem: LogisticProblem, fit: int, models: Bools) -> PredictedMaxima:
        """For (b, d - 1) sets of variables. The gain is NaN where the information is singular."""
        if (key := models.tobytes()) not in self._steps:
            self._steps[key] = self._newton_steps(problem.restricted(models))
        steps = self._steps[key][:, fit]
        gains = np.vecdot(steps, self.gradients[fit] - steps @ self.information / 2)
        squares, cubes = problem.rows.held.total(_powers_of_change, steps)
        return PredictedMaxima(self.beta + steps, gains, cubes / np.maximum(squares, 1e-300))

    def _newton_steps(self, models: LogisticProblem) -> Floats:
        """(b, f, q): each zeroes the coefficients that its model lacks, and fits the others."""
        steps = np.repeat((-self.beta * ~models.free)[:, None], len(self.values), axis=1)
        for batch in models.batches():
            free = models.free[batch]
            root, log_determinant, _ = invert(np.tile(self.information, (len(free), 1, 1)), free)
            steps[batch] += (self.gradients - steps[batch] @ self.information) @ root @ root.mT
            steps[batch][log_determinant == -np.inf] = np.nan
        return steps


def _powers_of_change(tile: Tile, weights: Floats | None, steps: Floats) -> Sums:
    spans = np.ptp(likelihood.with_reference(tile.predictors(steps)), axis=1)
    squares = np.square(spans)
    weights = np.ones(len(tile.y)) if weights is None else weights
    return squares @ weights, (squares * spans) @ weights


def error_bounds(predicted: Floats, change: Floats, information_error: float) -> Floats:
    """(2, b): the least and most that a predicted gain or loss can be taken to be.

    Along a step that changes log odds by c, the curvature changes by a factor of at most e^c
    (Bach 2010), which makes the prediction's relative error about c / 3. Here c is an average, so
    the bounds allow for more.
    """
    trusted = (change <= _LARGEST_TRUSTED_CHANGE) & np.isfinite(predicted + information_error)
    factor = (1 + information_error) * (1 + np.where(trusted, change / 2, 1 + 4 * change))
    size = np.fmax(predicted, 0)
    with np.errstate(invalid="ignore"):
        return np.array([np.fmax(size / factor, 0), np.where(trusted, size * factor, _ANY)])
