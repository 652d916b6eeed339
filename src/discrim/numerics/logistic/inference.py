"""Standard errors, intervals and likelihood-ratio tests of a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Cases
from discrim.numerics.intervals import Z_95
from discrim.numerics.logistic.firth import affordable_starts, highest_maxima
from discrim.numerics.logistic.fitting import LogisticFit
from discrim.numerics.logistic.maximum_likelihood import VALUE_TOLERANCE, likelihood_supremum
from discrim.numerics.logistic.objective import Objective
from discrim.numerics.logistic.problem import single_problem
from discrim.numerics.logistic.profile import ProfileLikelihood
from discrim.numerics.logistic.search import maximize_values
from discrim.numerics.logistic.separation import Separation, explain_separation
from discrim.progress import advance

# Penalised fits are dear. These budgets are in arithmetic operations, of which a core does about
# 4e10 in a second: for all intervals or all tests; for the intervals that Wald's method would get
# badly wrong; and for the searches for other branches, while those keep moving limits.
_BUDGET, _BUDGET_FOR_SEPARATING, _BUDGET_FOR_BRANCHES = 1e11, 1.5e11, 6e11
_EVALUATIONS_PER_INTERVAL, _EVALUATIONS_PER_FIT = 90, 40
_PRECISE_GAIN = 1e-10


@dataclass(frozen=True)
class Coefficients:
    """(k, d) each, in the data's own coordinates."""

    estimate: Floats
    se: Floats
    low: Floats
    high: Floats
    profiled: Bools  # the others have Wald's interval
    settled: bool  # False if the search for far branches of the profiles had to be cut short


@dataclass(frozen=True)
class ModelFit:
    log_likelihood: float  # never penalised
    chi2: float
    df: int
    aic: float
    bic: float
    mcfadden: float
    nagelkerke: float


@dataclass(frozen=True)
class TermRemovals:
    chi2: Floats
    df: Ints
    penalised: bool


class Inference:
    """For the odds of each other group against `reference`."""

    def __init__(self, cases: Cases, fit: LogisticFit, reference: int) -> None:
        self._n_rows, self._fit, self._reference = cases.n_rows, fit, reference
        self._problem = single_problem(cases, fit.moments, fit.kept, int(fit.kept.sum()))
        coordinates = self._problem.coordinates
        self.groups = np.setdiff1d(coordinates.groups, reference)
        self.variables = coordinates.variables
        # The fit's own equations may have another reference.
        own = coordinates.groups[1:]
        self._contrasts = 1.0 * (self.groups[:, None] == own) - (own == reference)
        self._beta = self._problem.coefficients(fit.rule)
        self._penalised = Objective(self._problem, firth=True)
        value, _gradient, root = Objective(self._problem)(self._beta)
        self._likelihood, self._root = float(value[0]), root[0]

    @cached_property
    def _peak(self) -> float:
        return float(self._penalised(self._beta).value[0])

    @cached_property
    def separations(self) -> list[Separation]:
        if (separation := self._fit.separation) is None:
            return []
        return explain_separation(self._problem) or [separation]

    def _affordable(self, budget: float) -> float:
        """How many evaluations of the penalised likelihood."""
        return budget / float(self._problem.firth_cost(self._n_rows)[0])

    def coefficients(self, *, profile: bool = True) -> Coefficients:
        """se = sqrt(diag I^-1). Wald's interval is the estimate +- 1.96 se (Wald 1943).

        With `profile`, Firth's estimate has profile intervals instead, as far as their cost allows.
        """
        problem = self._problem
        own = np.eye(problem.width)
        own[0, 1:] = -problem.coordinates.origin
        functions = np.kron(self._contrasts, own).astype(np.float64)
        estimate = functions @ self._beta[0]
        se = np.linalg.norm(functions @ self._root, axis=1)
        distances, settled = np.tile(Z_95 * se, (2, 1)), True
        if (profiled := self._to_profile() & profile).any():
            both_ways = np.concatenate([-functions[profiled], functions[profiled]])
            likelihood = ProfileLikelihood(self._penalised, self._beta[0], Z_95)
            fits = self._affordable(_BUDGET_FOR_BRANCHES) / _EVALUATIONS_PER_FIT
            found, settled = likelihood.distances(both_ways, int(fits / len(both_ways)))
            distances[:, profiled] = found.reshape(2, -1)
        shape = -1, problem.width
        numbers = estimate, se, estimate - distances[0], estimate + distances[1]
        estimate, se, low, high = (values.reshape(shape) for values in numbers)
        return Coefficients(estimate, se, low, high, profiled.reshape(shape), settled)

    def _to_profile(self) -> Bools:
        q = self._beta.size
        if not self._fit.firth or q * _EVALUATIONS_PER_INTERVAL <= self._affordable(_BUDGET):
            return np.full(q, self._fit.firth)
        chosen = np.zeros((len(self.groups), self._problem.width), dtype=bool)
        for found in self.separations:
            equations = np.isin(self.groups, found.groups) | (self._reference in found.groups)
            chosen[:, 1:] |= equations[:, None] & np.isin(self.variables, found.variables)
        evaluations = chosen.sum() * _EVALUATIONS_PER_INTERVAL
        return np.asarray(
            chosen.ravel() & (evaluations <= self._affordable(_BUDGET_FOR_SEPARATING))
        )

    def model_fit(self) -> ModelFit:
        """With l0 the log likelihood of the model with no variables, and n cases:

        chi2 = 2 (l - l0) (Wilks 1938); AIC = 2 q - 2 l (Akaike 1974); BIC = q ln n - 2 l (Schwarz
        1978); R^2 = 1 - l / l0 (McFadden 1974), or (1 - e^(2 (l0 - l) / n)) / (1 - e^(2 l0 / n))
        (Nagelkerke 1991).
        """
        likelihood, null = self._likelihood, float(self._problem.null_likelihood()[0])
        n, q = float(self._problem.counts.sum()), self._beta.size
        gain = 2 * (likelihood - null)
        everything = np.ones((1, len(self.variables)), dtype=bool)
        return ModelFit(
            likelihood,
            float(self._penalised_chi2(everything)[0]) if self._fit.firth else max(gain, 0.0),
            q - len(self.groups),
            2 * q - 2 * likelihood,
            float(q * np.log(n) - 2 * likelihood),
            1 - likelihood / null,
            float(np.expm1(-gain / n) / np.expm1(2 * null / n)),
        )

    def term_tests(self, sets: Sequence[Ints]) -> TermRemovals:
        """chi2 = 2 (l - l without the term) (Wilks 1938), for sets of positions in `variables`.

        For Firth's estimate, l is the penalised likelihood (Heinze and Schemper 2002).
        """
        members = np.zeros((len(sets), len(self.variables)), dtype=bool)
        for row, positions in zip(members, sets, strict=True):
            row[positions] = True
        evaluations = len(sets) * _EVALUATIONS_PER_FIT
        penalised = self._fit.firth and evaluations <= self._affordable(_BUDGET)
        chi2 = self._penalised_chi2(members) if penalised else self._plain_chi2(members)
        return TermRemovals(chi2, members.sum(axis=1) * len(self.groups), penalised)

    def _without(self, removed: Bools) -> Floats:
        """(b, q): the estimate with some coefficients at zero, by the normal approximation."""
        beta, covariance = self._beta[0], self._root @ self._root.T
        pulls = [
            covariance[:, gone] @ np.linalg.solve(covariance[np.ix_(gone, gone)], beta[gone])
            for gone in removed
        ]
        return np.asarray((beta - np.array(pulls)) * ~removed)

    def _plain_chi2(self, members: Bools) -> Floats:
        reduced = self._problem.restricted(~members)
        values = likelihood_supremum(reduced, self._without(~reduced.free)).value
        full = self._likelihood
        if self._fit.firth:
            full = likelihood_supremum(self._problem, self._beta).value[0]
        return _chi2(full, values)

    def _penalised_chi2(self, members: Bools) -> Floats:
        """The penalty stays that of the whole model, so here too there can be several maxima."""
        removed = self._problem.per_coefficient(members, 0) > 0
        values, sizes = np.empty(len(removed)), removed.sum(axis=1)
        for size in np.unique(sizes):
            gone = removed[sizes == size]
            problem = self._problem.repeated(len(gone))
            fixed = np.stack([np.eye(len(row))[:, row] for row in gone])
            objective = Objective(problem, firth=True, fixed=fixed)
            best = maximize_values(objective, problem.null_coefficients(), _PRECISE_GAIN)
            guesses, counts = self._without(gone)[:, None], affordable_starts(problem)
            best = highest_maxima(objective, best, guesses, counts, VALUE_TOLERANCE)
            values[sizes == size] = best.value
            advance(_("Refitting the model"), int((sizes <= size).sum()), len(sizes))
        return _chi2(self._peak, values)


def _chi2(full: float, reduced: Floats) -> Floats:
    """NaN where a fit failed."""
    sound = np.isfinite(reduced) & np.isfinite(full)
    return np.where(sound, np.maximum(2 * (full - np.where(sound, reduced, 0)), 0), np.nan)
