"""Intervals from the profile of Firth's penalised likelihood (Heinze and Schemper)."""

from dataclasses import replace

import numpy as np

from discrim.core.arrays import Floats
from discrim.core.logistic.estimates import VALUE_TOLERANCE
from discrim.core.logistic.newton import maximize
from discrim.core.logistic.objective import Objective

_MOST_TRIALS = 40
# One more Newton step, which needs no fit, squares this error.
_CLOSE = 1e-4


def profile_distances(
    objective: Objective, beta: Floats, peak: float, covariance: Floats, functions: Floats, z: float
) -> Floats:
    """How far each of the (b, q) linear `functions` can rise before the profile drops by z^2 / 2.

    `objective` holds one fit, whose maximum is `peak` at `beta` (q,). NaN where none was found.
    """
    problem = objective.problem[np.zeros(len(functions), dtype=np.intp)]
    constrained = replace(objective, problem=problem, fixed=functions[:, :, None])
    return np.concatenate(
        [_search(constrained[batch], beta, peak, covariance, z) for batch in problem.batches()]
    )


def _search(
    objective: Objective, beta: Floats, peak: float, covariance: Floats, z: float
) -> Floats:
    """Newton's method on the signed root of the drop, which is nearly linear, inside a bracket."""
    assert objective.fixed is not None
    functions = objective.fixed[:, :, 0]
    variances = np.vecdot(functions @ covariance, functions)
    # `path` moves its function by 1, and the other coefficients as the profile last did.
    path = functions @ covariance / variances[:, None]
    anchor, anchored_at = np.tile(beta, (len(path), 1)), np.zeros(len(path))
    inside, outside = np.zeros(len(path)), np.full(len(path), np.inf)
    trial, found = z * np.sqrt(variances) / 2, np.full(len(path), np.nan)
    for _ in range(_MOST_TRIALS):
        if not len(open_ := np.flatnonzero(np.isnan(found))):
            break
        at, moved = trial[open_], (trial - anchored_at)[open_, None]
        fit = maximize(objective[open_], anchor[open_] + moved * path[open_], VALUE_TOLERANCE)
        root = np.sqrt(2 * np.maximum(peak - fit.value, 0))
        slope = -np.vecdot(fit.gradient, path[open_])
        inside[open_] = low = np.where(root < z, at, inside[open_])
        outside[open_] = high = np.where(root < z, outside[open_], at)
        with np.errstate(divide="ignore", invalid="ignore"):
            newton = at + (z - root) * root / slope
        usable = (low <= newton) & (newton <= np.minimum(high, 4 * at)) & (root > 0)
        trial[open_] = np.where(usable, newton, np.minimum((low + high) / 2, 4 * at))
        done = (usable & (np.abs(root - z) < _CLOSE)) | (high - low < _CLOSE**2 * at)
        found[open_[done]] = trial[open_[done]]
        sound = open_[fit.converged]
        path[sound] = ((fit.beta - anchor[open_]) / moved)[fit.converged]
        anchor[sound], anchored_at[sound] = fit.beta[fit.converged], at[fit.converged]
    return found
