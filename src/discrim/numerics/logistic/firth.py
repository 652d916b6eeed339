"""Firth's estimate: the maximum of l + ln det(I) / 2, which is finite under separation too.

That objective is not concave. In about one in five small separated samples it has a higher
maximum than the one nearest to the usual start, so the search starts from many points. They depend
on a fit's own cases alone: a fold's estimate owes nothing to the cases held out, and a sample has
the same estimate in a study as by itself.
"""

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.logistic.maximum_likelihood import smoothed_fit
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.search import Maximum, explore, maximize
from discrim.numerics.logistic.starts import MOST_STARTS, CaseInfluence, neighbours

# Pseudo-observations for each coefficient. The usual amount is tried first; the others find the
# maxima at which a few far-out values do not hold all the information.
_USUAL_SMOOTHING, _OTHER_SMOOTHINGS = 0.5, np.array([0.01, 0.15])
# Arithmetic operations for a round of further starts. Two groups have far fewer maxima.
_BUDGET, _BUDGET_FOR_TWO_GROUPS, _EVALUATIONS_PER_START = 8e8, 2e8, 20
_MOST_ROUNDS = 4
_NUDGE = 0.1  # in log odds
# Maxima whose values differ by less than this are equally good.
_SAME_VALUE = 3e-4
# Beyond these, moving one case may lead to another maximum: see `CaseInfluence`.
_LARGE_SHIFT, _LARGE_GAIN = 3.0, 0.25


def firth_estimate(problem: LogisticProblem, tolerance: float) -> Maximum:
    """Firth (1993); for several groups, Bull, Mak and Greenwood (2002)."""
    start = _smoothed_start(problem, np.full(len(problem), _USUAL_SMOOTHING))
    objective = Objective(problem, firth=True)
    best = maximize(objective, start, tolerance)
    counts = affordable_starts(problem) - len(_OTHER_SMOOTHINGS)
    doubtful = counts >= 0
    if doubtful.any() and problem.n_groups == 2:
        doubtful[doubtful] = _rests_on_few_cases(problem[doubtful], best.beta[doubtful])
    wildness = _wildness(problem)
    if len(fits := np.flatnonzero(doubtful | (wildness > 1) | ~best.converged)):
        each = problem[fits.repeat(len(_OTHER_SMOOTHINGS))]
        starts = _smoothed_start(each, (_OTHER_SMOOTHINGS / wildness[fits, None]).ravel())
        starts = starts.reshape(len(fits), len(_OTHER_SMOOTHINGS), -1)
        counts = counts[fits].clip(min=0)
        best[fits] = highest_maxima(objective[fits], best[fits], starts, counts, tolerance)
    return best


def _smoothed_start(problem: LogisticProblem, pseudo_counts: Floats) -> Floats:
    """A level with two cases of different groups can have two maxima of equal height.

    The smoothed fit lies exactly between them. Moved a little, it leads to the same one each time.
    """
    start = smoothed_fit(problem, pseudo_counts)
    start[:, :: problem.width] += _NUDGE * np.arange(1, problem.n_groups)
    return start


def affordable_starts(problem: LogisticProblem) -> Ints:
    """(b,), for each round. They depend on a fit's size, and not on the machine."""
    budget = _BUDGET_FOR_TWO_GROUPS if problem.n_groups == 2 else _BUDGET
    starts = budget / (_EVALUATIONS_PER_START * problem.firth_cost())
    return starts.clip(max=MOST_STARTS).astype(np.intp)


def _rests_on_few_cases(problem: LogisticProblem, beta: Floats) -> Bools:
    """Whether the groups hardly overlap, or one case has much influence.

    Under complete separation, l is about -1/2 for each coefficient. If neither holds, as when a
    rare level is all that separates two groups, a higher maximum is too rare to seek.
    """
    likelihood, _, root = Objective(problem)(beta)
    cases = CaseInfluence.at(problem, beta, root)
    influential = ((cases.shift > _LARGE_SHIFT) | (cases.gain > _LARGE_GAIN)).any(axis=1)
    return np.asarray(influential | (likelihood > -problem.free.sum(axis=1)))


def _wildness(problem: LogisticProblem) -> Floats:
    """(b,): 1, or by how many times a value lies farther out than about n spreads.

    From there, one case can hold a coefficient at 0 against all the others.
    """
    ratios = (problem.rms / problem.spread * problem.free).max(axis=1)
    return np.asarray(ratios / np.sqrt(problem.counts.sum(axis=1))).clip(min=1)


def highest_maxima(
    objective: Objective, best: Maximum, others: Floats, counts: Ints, tolerance: float
) -> Maximum:
    """Basin hopping (Wales and Doye 1997): starts about the best maximum, until none is better.

    A fit has `counts` (b,) of them in each round. The first round also tries `others` (b, s, q).
    """
    fits = np.arange(len(counts))
    for seed in range(_MOST_ROUNDS):
        most = counts[fits].max(initial=0)
        tried = np.arange(-others.shape[1], most) < counts[fits, None]
        if not tried.any():
            break
        own, values = objective[fits], np.full(tried.shape, -np.inf)
        starts = np.hstack([others, neighbours(own, best.beta[fits], most, seed)])
        starts[tried], values[tried] = explore(own[tried.nonzero()[0]], starts[tried])
        top = values.max(axis=1)
        if not (higher := top > best.value[fits] + _SAME_VALUE).any():
            break
        # Of equally high maxima, the earliest start's is taken, so that rounding does not choose.
        chosen = (values >= top[:, None] - _SAME_VALUE).argmax(axis=1)
        other = maximize(own[higher], starts[higher, chosen[higher]], tolerance)
        fits = fits[higher][other.converged]
        best[fits], others = other[other.converged], starts[: len(fits), :0]
    return best
