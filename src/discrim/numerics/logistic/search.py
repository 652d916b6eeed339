"""Newton's method for a batch of fits, each with its own line search and its own end.

Each iteration evaluates one trial point for every fit still under way. Where the information is
not the true curvature (it is out of date, comes from a subsample, or lacks Firth's penalty),
limited-memory BFGS corrects it from the last few steps (Nocedal and Wright 2006, chapter 7).
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.logistic.objective import Derivatives, Objective
from discrim.numerics.logistic.separation import from_divergence
from discrim.numerics.threads import parallel_map
from discrim.progress import advance

MOST_ITERATIONS = 400
_EXPLORING_GAIN, _EXPLORING_STEPS = 1e-4, 40
_MOST_BACKTRACKS = 25
_REMEMBERED_STEPS = 20
# In log odds per spread of a variable, and in standard errors.
_LONGEST_STEP, _LONGEST_IN_ERRORS = 4.0, 3.0
# Approximate information is kept until the coefficients have drifted this far.
_LONGEST_DRIFT = 2.0
# Convergence is never assumed to be faster than this.
_BEST_RATE, _RATES_JUDGED = 0.02, 3
_ROUNDING, _NO_GAIN = 1e-9, 1e-16
# With a variance like this, a score that is only rounding could pass for convergence.
_FLAT_VARIANCE = 1e8
_SEPARATION_CHECKS = frozenset([3, 6, 9, *range(13, MOST_ITERATIONS, 5)])
_DIVERGING_STEP, _DIVERGING_RATE, _STEPS_AHEAD = 0.3, 0.4, 10.0


@dataclass(frozen=True)
class Maximum:
    """Where each fit of a batch ended."""

    beta: Floats  # (b, q)
    value: Floats  # (b,); -inf unless converged, or with nothing left to gain
    gradient: Floats  # (b, q), one step before the end
    converged: Bools  # (b,)
    direction: Floats  # (b, q): one that separates the groups, or zeros

    @classmethod
    def unknown(cls, shape: tuple[int, ...]) -> Self:
        value, converged = np.full(shape[0], -np.inf), np.zeros(shape[0], dtype=bool)
        return cls(np.zeros(shape), value, np.zeros(shape), converged, np.zeros(shape))

    @property
    def separated(self) -> Bools:
        return np.asarray(self.direction.any(axis=1))

    @property
    def undecided(self) -> Ints:
        return np.flatnonzero(~self.converged & ~self.separated)

    def __getitem__(self, fits: Ints | Bools | slice) -> "Maximum":
        return Maximum(*(getattr(self, field.name)[fits] for field in fields(self)))

    def __setitem__(self, fits: Ints | Bools | slice, other: "Maximum") -> None:
        for field in fields(self):
            getattr(self, field.name)[fits] = getattr(other, field.name)


def maximize(
    objective: Objective,
    start: Floats,
    tolerance: float,
    most_iterations: int = MOST_ITERATIONS,
    *,
    detect_separation: bool = False,
    root: Floats | None = None,
    enough: Floats | None = None,
) -> Maximum:
    """With `detect_separation`, a fit stops as soon as its steps reveal a separating direction.

    A `root` of the inverse information of a similar fit spares computing it at the start. Where
    only the maximum's value matters, a predicted gain below `enough` (b,) also ends a fit.
    """
    result = Maximum.unknown(start.shape)
    fits = _Iterates(objective, start, objective(start, root))
    for iteration in range(1, most_iterations + 1):
        failed = ~(fits.value > -np.inf) | (fits.backtracks > _MOST_BACKTRACKS)
        converged = fits.errors() <= tolerance
        if enough is not None:
            converged |= np.abs(fits.gains()) < enough[fits.index]
        converged &= ~failed
        stop = converged | failed | (iteration == most_iterations)
        if detect_separation and iteration - 1 in _SEPARATION_CHECKS:
            stop |= fits.find_separation()
        if stop.any():
            if detect_separation and objective.approximate:
                converged &= ~fits.is_flat()
            result[fits.index[stop]] = fits.outcome(converged)[stop]
            if stop.all():
                break
            fits.keep(~stop)
        fits.try_step()
    return result


def maximize_values(
    objective: Objective,
    starts: Floats,
    enough: Floats | float,
    most_iterations: int = MOST_ITERATIONS,
) -> Maximum:
    """For any number of fits, each to within about `enough` (b,) of its maximum value."""
    gains = np.broadcast_to(enough, len(starts))

    def fit(batch: slice) -> Maximum:
        return maximize(objective[batch], starts[batch], 0, most_iterations, enough=gains[batch])

    result, batches = Maximum.unknown(starts.shape), objective.problem.batches()
    for batch, part in zip(batches, parallel_map(fit, batches), strict=True):
        result[batch] = part
        if len(batches) > 1:
            advance(_("Refitting the model"), min(batch.stop, len(starts)), len(starts))
    return result


def explore(objective: Objective, starts: Floats) -> tuple[Floats, Floats]:
    """Points near the maxima that the starts lead to, and the objective there."""
    points = maximize_values(objective, starts, _EXPLORING_GAIN, _EXPLORING_STEPS).beta
    values = [objective[batch](points[batch]).value for batch in objective.problem.batches()]
    return points, np.concatenate(values)


class _SecantPairs:
    """BFGS's last steps S and falls in the gradient Y, both (b, r, q), and triu(S Y')^-1."""

    def __init__(self, steps: Floats, changes: Floats, inverse: Floats) -> None:
        self.steps, self.changes, self.inverse = steps, changes, inverse

    @classmethod
    def none(cls, b: int, q: int) -> Self:
        return cls(np.empty((b, 0, q)), np.empty((b, 0, q)), np.empty((b, 0, 0)))

    def __getitem__(self, fits: Bools) -> "_SecantPairs":
        return _SecantPairs(self.steps[fits], self.changes[fits], self.inverse[fits])

    def after(self, step: Floats, change: Floats, taken: Bools) -> "_SecantPairs":
        """A step not `taken` adds zeros. One along which the objective is convex clears all."""
        recent, curvature = slice(1 - _REMEMBERED_STEPS, None), np.vecdot(step, change)
        steps = np.concatenate([self.steps[:, recent], step[:, None]], axis=1)
        changes = np.concatenate([self.changes[:, recent], change[:, None]], axis=1)
        inverse = np.zeros((len(step), steps.shape[1], steps.shape[1]))
        inverse[:, :-1, :-1], inverse[:, -1, -1] = self.inverse[:, recent, recent], 1.0
        inverse[:, :-1, -1] = -np.matvec(inverse[:, :-1], np.matvec(steps, change))
        inverse[:, :, -1] /= np.where(taken & (curvature > 0), curvature, np.inf)[:, None]
        inverse[taken & ~(curvature > 0)] = 0.0
        return _SecantPairs(steps, changes, inverse)

    def newton_step(self, root: Floats, gradient: Floats, rescale: bool) -> Floats:
        """By the compact form of the update (Byrd, Nocedal and Schnabel 1994)."""
        if not self.steps.shape[1]:
            return np.asarray(np.matvec(root, np.vecmat(gradient, root)))
        first = np.matvec(self.inverse, np.matvec(self.steps, gradient))
        step = np.matvec(root, np.vecmat(gradient - np.vecmat(first, self.changes), root))
        curvatures = np.vecdot(self.steps, self.changes)
        if rescale:  # to agree with the curvature along the latest step
            predicted = np.square(np.vecmat(self.changes[:, -1], root)).sum(axis=1)
            known = (curvatures[:, -1] > 0) & (predicted > 0)
            step[known] *= (curvatures[known, -1] / predicted[known])[:, None]
        second = np.vecmat(curvatures * first - np.matvec(self.changes, step), self.inverse)
        return np.asarray(step + np.vecmat(second, self.steps))


class _Iterates:
    """The fits that are still under way. Every attribute has a row for each."""

    def __init__(self, objective: Objective, start: Floats, first: Derivatives) -> None:
        b, q = start.shape
        self.objective, self.index, self.beta = objective, np.arange(b), start.copy()
        self.value, self.gradient, self.root = first.value, first.gradient, first.root.copy()
        self.pairs = _SecantPairs.none(b, q)
        self.step, self.direction = np.zeros((2, b, q))
        self.length = np.ones(b)  # the share of the step to try next
        self.size = np.full(b, np.inf)  # of the step, relative to the coefficients
        self.rates = np.zeros((b, _RATES_JUDGED))  # of the last steps' sizes to those before
        self.drift, self.backtracks = np.zeros((2, b))
        self._plan(np.ones(b, dtype=bool))

    def keep(self, chosen: Bools) -> None:
        for name, value in vars(self).items():
            setattr(self, name, value[chosen])

    def _plan(self, moved: Bools) -> None:
        """The next step of the fits that have moved."""
        problem = self.objective.problem
        step = self.pairs.newton_step(self.root, self.gradient, rescale=self.objective.firth)
        size = (np.abs(step) * problem.rms / (1 + np.abs(self.beta) * problem.rms)).max(axis=1)
        rates = np.column_stack([size / np.maximum(self.size, 1e-300), self.rates[:, :-1]])
        self.length[moved] = 1 / np.maximum(self._excess(step), 1)[moved]
        self.step[moved], self.size[moved] = step[moved], size[moved]
        self.rates[moved] = rates[moved]

    def _excess(self, step: Floats) -> Floats:
        """How many times too long each step is."""
        objective, problem = self.objective, self.objective.problem
        in_errors = np.sqrt(np.abs(np.vecdot(self.gradient, step))) / _LONGEST_IN_ERRORS
        if objective.firth and objective.fixed is None:
            # The path chooses among the maxima, so it must not depend on a batch's coordinates.
            return np.asarray(in_errors)
        # A full step can throw a rare indicator's cases to where they have no curvature left.
        excess = np.abs(step) / (_LONGEST_STEP / problem.spread + np.abs(self.beta))
        excess[:, :: problem.width] = 0.0
        return np.asarray(np.maximum(excess.max(axis=1), in_errors if objective.firth else 0.0))

    def try_step(self) -> None:
        """Move where the objective does not fall; elsewhere shorten the step for next time."""
        objective, step = self.objective, self.step * self.length[:, None]
        drift = self.drift + (np.abs(step) * objective.problem.rms).max(axis=1)
        refresh = not objective.approximate or bool((drift > _LONGEST_DRIFT).any())
        trial = objective(self.beta + step, None if refresh else self.root)
        taken = trial.value >= self.value - _ROUNDING * (1 + np.abs(self.value))
        self.backtracks = (self.backtracks + 1) * ~taken
        if not taken.all():  # to the top of the parabola through what is known
            slope = np.vecdot(self.gradient, step)[~taken]
            shortfall = np.abs(slope) + (self.value - trial.value)[~taken]
            self.length[~taken] *= np.fmax(slope / shortfall / 2, 0.2)
        if objective.firth or not refresh:
            change = np.where(taken[:, None], self.gradient - trial.gradient, 0.0)
            self.pairs = self.pairs.after(step, change, taken)
        else:
            self.pairs = _SecantPairs.none(*step.shape)
        if refresh:
            trial.root[~taken], drift[:] = self.root[~taken], 0.0
            self.root = trial.root
        self.beta[taken] += step[taken]
        self.value[taken], self.gradient[taken] = trial.value[taken], trial.gradient[taken]
        self.drift[taken] = drift[taken]
        self._plan(taken)

    def errors(self) -> Floats:
        """What the next step would leave. BFGS shrinks steps unevenly, so its worst rate counts."""
        rate = self.rates.max(axis=1) if self.pairs.steps.shape[1] else self.rates[:, 0]
        return np.asarray(self.size * np.where(rate > 0, rate.clip(_BEST_RATE, 1), 1.0))

    def gains(self) -> Floats:
        """What the next step is predicted to add to the objective."""
        return np.asarray(np.vecdot(self.gradient, self.step) / 2)

    def is_flat(self) -> Bools:
        variances = np.vecdot(self.root, self.root) * np.square(self.objective.problem.spread)
        return np.asarray(variances.max(axis=1) > _FLAT_VARIANCE)

    def find_separation(self) -> Bools:
        """Among the fits whose steps do not die down."""
        problem = self.objective.problem
        long = (np.abs(self.step) * problem.spread).max(axis=1) > _DIVERGING_STEP
        if (diverging := long & (self.rates[:, 0] > _DIVERGING_RATE)).any():
            ahead = self.beta + _STEPS_AHEAD * self.step
            self.direction[diverging] = from_divergence(problem[diverging], ahead[diverging])
        return np.asarray(self.direction.any(axis=1))

    def outcome(self, converged: Bools) -> Maximum:
        gain = self.gains()
        at_top = converged | (np.abs(gain) <= _NO_GAIN * np.abs(self.value))
        beta = self.beta + self.step * converged[:, None]
        value = np.where(at_top, self.value + gain, -np.inf)
        return Maximum(beta, value, self.gradient, converged, self.direction)
