"""Intervals from the profile of Firth's penalised likelihood (Heinze and Schemper)."""

from dataclasses import dataclass, replace

import numpy as np

from discrim.core.arrays import Floats
from discrim.core.logistic.estimates import VALUE_TOLERANCE
from discrim.core.logistic.newton import Maximum, maximize
from discrim.core.logistic.objective import Objective

_MOST_TRIALS = 40
# One more Newton step, which needs no fit, squares this error.
_CLOSE = 1e-4
_MOST_BRANCHES, _BETTER_BRANCH = 4, 1e-3
_RANDOM_STARTS, _SCATTER = 13, 2.0


@dataclass(frozen=True)
class Profile:
    """Of one fit, whose objective has its maximum `peak` at `beta` (q,)."""

    objective: Objective
    beta: Floats
    peak: float
    covariance: Floats

    def reach(self, functions: Floats, z: float, thorough: bool) -> Floats:
        """How far each of the (b, q) linear functions can rise before the profile drops z^2 / 2.

        NaN where no limit was found. Under separation, the ridge that leads away from the
        estimate is not always the highest; a `thorough` search looks for others at each limit.
        """
        first = z * np.sqrt(np.vecdot(functions @ self.covariance, functions)) / 2
        found = self._follow(functions, z, np.tile(self.beta, (len(functions), 1)), first)
        doubtful = np.flatnonzero(np.isfinite(found))
        for _ in range(_MOST_BRANCHES if thorough else 0):
            if not len(doubtful):
                break
            rival = self._best_of_many_starts(functions[doubtful], found[doubtful])
            higher = rival.value > self.peak - z * z / 2 + _BETTER_BRANCH
            doubtful, anchors = doubtful[higher], rival.beta[higher]
            farther = self._follow(functions[doubtful], z, anchors, 1.1 * found[doubtful])
            found[doubtful] = np.fmax(found[doubtful], farther)
        return found

    def _maximize(self, functions: Floats, starts: Floats) -> Maximum:
        problem = self.objective.problem[np.zeros(len(functions), dtype=np.intp)]
        objective = replace(self.objective, problem=problem, fixed=functions[:, :, None])
        result = Maximum.unknown(starts.shape)
        for batch in problem.batches():
            result[batch] = maximize(objective[batch], starts[batch], VALUE_TOLERANCE)
        return result

    def _paths(self, functions: Floats) -> Floats:
        """Each moves its function by 1, and the rest as the normal approximation would."""
        paths = functions @ self.covariance
        return np.asarray(paths / np.vecdot(paths, functions)[:, None])

    def _best_of_many_starts(self, functions: Floats, distances: Floats) -> Maximum:
        noise = np.random.default_rng(0).standard_normal((_RANDOM_STARTS, len(self.beta)))
        roots, axes = np.linalg.eigh(self.covariance)
        scattered = self.beta + _SCATTER * (noise * np.sqrt(np.maximum(roots, 0))) @ axes.T
        null = self.objective.problem.null_coefficients()[0]
        points = np.vstack([self.beta, null, (self.beta + null) / 2, scattered])
        shortfall = distances[:, None] + functions @ (self.beta - points).T
        starts = points + shortfall[:, :, None] * self._paths(functions)[:, None]
        fits = self._maximize(functions.repeat(len(points), axis=0), np.concatenate(starts))
        best = fits.value.reshape(-1, len(points)).argmax(axis=1)
        return fits[best + len(points) * np.arange(len(best))]

    def _follow(self, functions: Floats, z: float, anchors: Floats, trial: Floats) -> Floats:
        """Newton's method on the root of the drop, which is nearly linear, inside a bracket."""
        paths, anchored_at = self._paths(functions), np.vecdot(functions, anchors - self.beta)
        inside, outside = anchored_at.copy(), np.full(len(paths), np.inf)
        found = np.full(len(paths), np.nan)
        for _ in range(_MOST_TRIALS):
            if not len(open_ := np.flatnonzero(np.isnan(found))):
                break
            at, moved = trial[open_], (trial - anchored_at)[open_, None]
            fit = self._maximize(functions[open_], anchors[open_] + moved * paths[open_])
            root = np.sqrt(2 * np.maximum(self.peak - fit.value, 0))
            inside[open_] = low = np.where(root < z, at, inside[open_])
            outside[open_] = high = np.where(root < z, outside[open_], at)
            with np.errstate(divide="ignore", invalid="ignore"):
                newton = at - (z - root) * root / np.vecdot(fit.gradient, paths[open_])
            usable = (low <= newton) & (newton <= np.minimum(high, 4 * at)) & (root > 0)
            trial[open_] = np.where(usable, newton, np.minimum((low + high) / 2, 4 * at))
            done = (usable & (np.abs(root - z) < _CLOSE)) | (high - low < _CLOSE**2 * at)
            found[open_[done]] = trial[open_[done]]
            # A point far outside the interval may have slipped to a lower ridge.
            sound = fit.converged & (root < z + 0.1)
            paths[open_[sound]] = ((fit.beta - anchors[open_]) / moved)[sound]
            anchors[open_[sound]], anchored_at[open_[sound]] = fit.beta[sound], at[sound]
        return found
