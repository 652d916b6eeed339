"""Intervals from the profile of Firth's penalised likelihood (Heinze and Schemper 2002).

A limit for the linear function c'beta is the value t at which the maximum of the objective, given
c'beta = t, lies z^2 / 2 below its peak. That maximum need not be unique, so the profile can have
several branches. The one that leads away from the estimate is followed first. Any point that is
met above the limits' level and beyond a limit is on a higher branch, which is followed in turn.
"""

from dataclasses import replace

import numpy as np

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.search import explore, maximize_values
from discrim.numerics.logistic.starts import MOST_STARTS, neighbours

_MOST_TRIALS, _MOST_ROUNDS = 40, 8
# In the root of twice the drop. One more Newton step, which needs no fit, squares this error.
_CLOSE = 1e-3
# Fits are rough until one comes this near to the limit, or passes it.
_NEAR, _ROUGH_GAIN, _PRECISE_GAIN = 0.3, 1e-3, 1e-7
_CLEARLY, _SAME_PLACE = 1e-3, 1e-6
_FIRST_STARTS = 2, 12  # the fewest and most for each limit in the first search
_SETTLED = 0.01  # a search that moves no limit by this share of its distance is the last
# For starts far from the estimate: standard errors, and the range of shares added to its effects.
_FAR_SCALES, _STEEPNESS = (4.0, 7.0, 12.0), (-1.0, 1.0)


class ProfileLikelihood:
    """Of one fit, whose `objective` has its maximum at `beta` (q,)."""

    def __init__(self, objective: Objective, beta: Floats, z: float) -> None:
        value, _, root = objective(beta[None])
        self._objective, self._beta, self._z = objective, beta, z
        self._peak, self._root = float(value[0]), root[0]
        # The points met so far that fit well enough, and their margins above the level.
        self._points, self._margins = beta[None], np.zeros(1)

    def distances(self, functions: Floats, affordable: int) -> tuple[Floats, bool]:
        """How far each of the (b, q) functions rises from the estimate to its limit, or NaN.

        Ever larger searches for other branches follow until the limits stay put. The flag says
        whether that happened within the `affordable` number of starts for each limit.
        """
        first = self._z * np.linalg.norm(functions @ self._root, axis=1) / 2
        found = self._follow(functions, np.tile(self._beta, (len(functions), 1)), first)
        random, n_starts = np.random.default_rng(0), int(np.clip(affordable // 12, *_FIRST_STARTS))
        while True:
            before, found = found, self._extended(functions, found, n_starts, random)
            affordable -= n_starts
            if (settled := not (found > (1 + _SETTLED) * before).any()) or affordable < n_starts:
                return found, settled
            n_starts = min(3 * n_starts, affordable, 2 * MOST_STARTS)

    def _extended(
        self, functions: Floats, found: Floats, n_starts: int, random: np.random.Generator
    ) -> Floats:
        """A limit that moves to another branch is searched about again."""
        found, moved = found.copy(), np.isfinite(found)
        for _ in range(_MOST_ROUNDS):
            if moved.any():
                starts = self._starts(functions, moved, n_starts, random)
                each = np.flatnonzero(moved).repeat(n_starts)
                shortfall = found[each] - np.vecdot(functions[each], starts - self._beta)
                starts += shortfall[:, None] * self._paths(functions[each])
                self._keep_inside(*explore(self._given(functions[each]), starts))
            points, margins = self._farthest(functions)
            reached = np.vecdot(functions, points - self._beta)
            # A point on the level must lie clearly beyond a limit; one clearly above it need not.
            moved = reached * (1 + margins) > (1 + _CLEARLY - _SAME_PLACE) * found
            if not moved.any():
                break
            farther = self._follow(functions[moved], points[moved], 1.1 * reached[moved])
            found[moved] = np.fmax(found[moved], farther)
        return found

    def _farthest(self, functions: Floats) -> tuple[Floats, Floats]:
        best = (functions @ (self._points - self._beta).T * (1 + self._margins)).argmax(axis=1)
        return self._points[best], self._margins[best]

    def _starts(
        self, functions: Floats, limits: Bools, n_starts: int, random: np.random.Generator
    ) -> Floats:
        """`n_starts` for each of the `limits`. Half lie about the point at which it was reached.

        What leads far for one function often does so for another, so the rest draw on the points
        at other limits, the far ones more often, or lie anywhere far from the estimate.
        """
        ends, _ = self._farthest(functions)
        shape, steps = (int(limits.sum()), n_starts // 8 + 1), ends - self._beta
        lengths = np.linalg.norm(np.linalg.solve(self._root, steps.T), axis=0)
        others = steps[random.choice(len(ends), (2, *shape), p=lengths**2 / (lengths @ lengths))]
        normal = random.standard_normal((*shape, len(self._beta))) @ self._root.T
        effects = self._beta - self._objective.problem.null_coefficients()[0]
        kinds = [
            others[0],
            others[1] + steps[limits, None],
            normal * random.choice(_FAR_SCALES, (*shape, 1)),
            effects * random.uniform(*_STEEPNESS, (*shape, 1)),
        ]
        far = self._beta + np.stack(kinds, axis=2).reshape(shape[0], -1, len(self._beta))
        given, seed = self._given(functions[limits]), int(random.integers(2**32))
        near = neighbours(given, ends[limits], n_starts - n_starts // 2, seed)
        return np.concatenate(np.hstack([near, far])[:, :n_starts])

    def _given(self, functions: Floats) -> Objective:
        problem = self._objective.problem.repeated(len(functions))
        return replace(self._objective, problem=problem, fixed=functions[:, :, None])

    def _paths(self, functions: Floats) -> Floats:
        """Each moves its function by 1, and the rest as the normal approximation would."""
        paths = functions @ self._root @ self._root.T
        return np.asarray(paths / np.vecdot(paths, functions)[:, None])

    def _keep_inside(self, points: Floats, values: Floats) -> None:
        margins = np.minimum(values - self._peak + self._z**2 / 2, _CLEARLY)
        inside = margins > -2 * _CLEARLY
        self._points = np.vstack([self._points, points[inside]])
        self._margins = np.append(self._margins, margins[inside])

    def _follow(self, functions: Floats, anchors: Floats, trial: Floats) -> Floats:
        """The limits on the branches through the `anchors`.

        Newton's method on the root of twice the drop, which is nearly linear, inside a bracket.
        """
        z, paths = self._z, self._paths(functions)
        anchored_at = np.vecdot(functions, anchors - self._beta)
        inside, outside = anchored_at.copy(), np.full(len(paths), np.inf)
        found, near = np.full(len(paths), np.nan), np.zeros(len(paths), dtype=bool)
        for _trial in range(_MOST_TRIALS):
            if not len(open_ := np.flatnonzero(np.isnan(found))):
                break
            at, moved = trial[open_], (trial - anchored_at)[open_, None]
            starts = anchors[open_] + moved * paths[open_]
            precise = near[open_]
            enough = np.where(precise, _PRECISE_GAIN, _ROUGH_GAIN)
            fit = maximize_values(self._given(functions[open_]), starts, enough)
            self._keep_inside(fit.beta, fit.value)
            root = np.sqrt(2 * np.maximum(self._peak - fit.value, 0))
            inside[open_] = low = np.where(root < z, at, inside[open_])
            outside[open_] = high = np.where(precise & (root >= z), at, outside[open_])
            with np.errstate(divide="ignore", invalid="ignore"):
                newton = at - (z - root) * root / np.vecdot(fit.gradient, paths[open_])
            usable = (low <= newton) & (newton <= np.minimum(high, 4 * at)) & (root > 0)
            halfway = (low + np.where(root < z, high, at)) / 2
            trial[open_] = np.where(usable, newton, np.minimum(halfway, 4 * at))
            near[open_] |= root > z - _NEAR
            done = (precise & usable & (np.abs(root - z) < _CLOSE)) | (high - low < 1e-8 * at)
            found[open_[done]] = trial[open_[done]]
            # A point far outside the interval may have slipped to a lower branch.
            sound = fit.converged & (root < z + 0.1)
            paths[open_[sound]] = ((fit.beta - anchors[open_]) / moved)[sound]
            anchors[open_[sound]], anchored_at[open_[sound]] = fit.beta[sound], at[sound]
        return found
