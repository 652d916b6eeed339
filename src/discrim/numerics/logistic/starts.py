"""Points from which a search may reach another maximum of Firth's objective.

The penalty ln det(I) / 2 rewards keeping influential cases uncertain, and the maxima differ in
which cases are kept so. Good starts therefore push out a case that has much leverage, pull in one
that would have, or take a random step. None depends on units, origin or the order of the rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.logistic.likelihood import pair_variances
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.separation import margins
from discrim.numerics.logistic.tiles import Tile, packed_position

MOST_STARTS = 64
# In standard errors: the random steps, and the push that a case gets.
_SCALES, _PUSH = (2.0, 3.0, 1.5, 4.0), 8.0
# The log odds to which a case is pulled, and from which that is worth trying.
_UNCERTAIN, _CERTAIN = 1.0, 3.0
# A case that is alone in its level has a leverage of 1, and nothing to gain by moving.
_MOST_LEVERAGE = 0.999


class CaseInfluence(NamedTuple):
    """(b, g m), for each case's log odds of its own group against each other group.

    With p the probability of that other group, v the variance of the log odds and h the leverage:

        shift = (h (1/2 - p) - p) v / (1 - h)        gain = ln(1 + v / 4) / 2 - log_odds^2 / (2 v)

    `shift` is how far one Newton step would raise the log odds if the case were deleted (Pregibon
    1981), and `gain` is about what the objective would gain if they were pulled to 0.
    """

    tile: Tile
    log_odds: Floats
    variance: Floats
    shift: Floats
    gain: Floats

    @classmethod
    def at(cls, problem: LogisticProblem, beta: Floats, root: Floats) -> "CaseInfluence":
        held, g = problem.rows.held, problem.n_groups
        rows = slice(0, held.n_rows if held.sizes is None else held.sizes[-1])
        tile, cases = Tile(held.block, problem.coordinates, rows), np.arange(rows.stop)
        packed = pair_variances(root @ root.mT, g, problem.width)
        pairs = tile.quadratic_forms(packed, np.ones((*packed.shape[:2], len(cases))))
        pair = packed_position(g, 1)[:, tile.y]
        v, log_odds = pairs[:, pair, cases].clip(1e-12), margins(tile, beta)
        p = softmax(-log_odds, axis=1)
        h = p[:, None, tile.y, cases] * p * v
        shift = (h * (0.5 - p) - p) * v / (1 - h.clip(max=_MOST_LEVERAGE))
        gain = np.where(log_odds > _CERTAIN, np.log1p(v / 4) - log_odds**2 / v, -np.inf) / 2
        counted = pair >= 0
        if (weights := held.weights(rows)) is not None:
            counted = counted & (weights[..., None, :] > 0)
        parts = log_odds, v, np.where(counted, shift, -np.inf), np.where(counted, gain, -np.inf)
        return cls(tile, *(part.reshape(len(beta), -1) for part in parts))

    def steps(self, root: Floats, chosen: Ints, change: Floats) -> Floats:
        """(b, c, q): the shortest steps that change the (b, c) `chosen` log odds by so much."""
        tile, unit = self.tile, np.eye(len(self.tile.coordinates.groups))[:, 1:]
        other, case = np.divmod(chosen, len(tile.y))
        functions = (unit[tile.y[case]] - unit[other])[..., None] * tile.design.T[case, None]
        multiples = np.take_along_axis(change / self.variance, chosen, axis=1)
        functions = functions.reshape(*chosen.shape, root.shape[1])
        return np.asarray(multiples[..., None] * functions @ root @ root.mT)


def neighbours(objective: Objective, beta: Floats, count: int, seed: int) -> Floats:
    """(b, count, q) starts about the maxima `beta`. A smaller `count` gives the first of them.

    Of every four, one pushes a case out, one pulls a case in, and two are random.
    """
    if not count:
        return beta[:, None][:, :0]
    root = objective(beta).root
    steps = normal_steps(root, count, seed)
    cases = CaseInfluence.at(objective.problem, beta, root)
    pushes = cases.shift, _PUSH * np.sqrt(cases.variance)
    pulls = cases.gain, _UNCERTAIN - cases.log_odds
    for first, (promise, change) in enumerate([pushes, pulls]):
        chosen, exists = _highest_distinct(promise, len(steps[0, first::4]))
        places = steps[:, first::4][:, : chosen.shape[1]]
        places[exists] = cases.steps(root, chosen, change)[exists]
    return beta[:, None] + steps


def normal_steps(root: Floats, count: int, seed: int) -> Floats:
    """(b, count, q) steps of covariance scale^2 root root', in pairs of opposite sign.

    The root is triangular and absent coefficients use no draws, so a fit takes the same steps in
    any batch and any units.
    """
    draws = np.random.default_rng(seed).standard_normal((root.shape[1], MOST_STARTS // 2))
    draws *= np.resize(np.repeat(_SCALES, 2), MOST_STARTS // 2)
    both_ways = np.stack([draws, -draws], axis=-1).reshape(len(draws), -1)[:, :count]
    return np.asarray(root @ both_ways[root.any(axis=2).cumsum(axis=1) - 1]).mT


def _highest_distinct(values: Floats, count: int) -> tuple[Ints, Bools]:
    """Positions in each row, and whether their values are finite. Repeated rows count once."""
    order = np.argsort(-values, axis=1)
    ranked = np.take_along_axis(values, order, axis=1)
    fresh = np.isfinite(ranked)
    fresh[:, 1:] &= ranked[:, 1:] < ranked[:, :-1] - 1e-9
    first = np.argsort(~fresh, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(order, first, axis=1), np.take_along_axis(fresh, first, axis=1)
