"""Selection by likelihood ratio: chi2 = 2 (l with the term - l without it) (Wilks 1938).

A separated model has no estimate, but its likelihood has a least upper bound, and the tests use
that. A step takes one term only, so the others' tests need just enough precision to rule them
out: a quadratic approximation bounds them all, and models are fitted where the bounds leave doubt.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Cases
from discrim.numerics.design_effects import DesignEffects
from discrim.numerics.logistic.fitting import check_size, not_converged
from discrim.numerics.logistic.folds import SharedFolds
from discrim.numerics.logistic.maximum_likelihood import likelihood_supremum
from discrim.numerics.logistic.problem import single_problem
from discrim.numerics.logistic.quadratic import Expansion, error_bounds
from discrim.numerics.moments import Moments
from discrim.numerics.screening import screen, too_many_variables, varies
from discrim.numerics.selection import TermTests
from discrim.numerics.tails import log_chi2_tail, log_f_tail
from discrim.numerics.terms import Term
from discrim.numerics.threads import single_threaded_blas
from discrim.numerics.whitening import TOLERANCE, factorize
from discrim.progress import advance

# The relative error allowed for in the information of all the rows, and of a subsample.
_ERROR, _SUBSAMPLE_ERROR = 0.01, 0.15


def _log_corrected_tail(effects: Floats, df1: Floats, df2: Floats, chi2: Floats) -> Floats:
    return log_f_tail(chi2 / (effects * df1), df1, df2)


class LikelihoodCriterion:
    """A `Criterion`. That of a `fold` chooses the same terms, but its statistics are rough."""

    def __init__(
        self,
        cases: Cases,
        moments: Moments,
        terms: Sequence[Term],
        fold: tuple[SharedFolds, int] | None = None,
        design: DesignEffects | None = None,
    ) -> None:
        self._design = design
        self._moments, self._live = moments, varies(moments.total_diagonal, moments)
        self._members = np.zeros((len(terms), moments.n_variables), dtype=bool)
        for members, term in zip(self._members, terms, strict=True):
            members[term.span] = self._live[term.span]
        check_size(moments, int(self._live.sum()))
        self._expansions: dict[bytes, Expansion] = {}
        self._in_fold, self._fold = fold is not None, 0
        with single_threaded_blas():
            if fold is None:
                self._problems = single_problem(cases, moments, self._live, len(terms))
                self._error = _ERROR if self._problems.rows.sample is None else _SUBSAMPLE_ERROR
            else:
                shared, self._fold = fold
                self._problems, self._expansions = shared.problem, shared.expansions
                self._error = _SUBSAMPLE_ERROR + shared.information_error(moments)
        self._problem = self._problems[self._fold : self._fold + 1]
        self._variables = self._problem.coordinates.variables
        self._inside = self._current = np.zeros(moments.n_variables, dtype=bool)
        # By set of usable variables: the best coefficients known, and the maximum once fitted.
        self._beta = {self._current.tobytes(): self._problem.null_coefficients()[0]}
        self._maximum: dict[bytes, float] = {}
        self._bounds: dict[bytes, Floats] = {}

    @property
    def wilks(self) -> float:
        return np.nan

    def entry_tests(self, terms: Ints, threshold: float | None = None) -> TermTests:
        members = self._members[terms]
        chi2, log_p, _sizes = self._tests(terms, self._inside | members, 1, threshold)
        unneeded = np.full(len(terms), np.nan)
        return TermTests(chi2, log_p, self._tolerances(members) if threshold is None else unneeded)

    def removal_tests(self, terms: Ints, threshold: float | None = None) -> TermTests:
        chi2, log_p, sizes = self._tests(terms, self._inside & ~self._members[terms], -1, threshold)
        # A term that the others determine is in by name only, and leaves first.
        chi2[sizes == 0] = log_p[sizes == 0] = 0.0
        return TermTests(chi2, log_p, np.full(len(terms), np.nan))

    def start_with(self, terms: Sequence[int]) -> None:
        variables = np.asarray(self._members[list(terms)].any(axis=0))
        if variables.sum() > self._moments.within_df:
            raise too_many_variables(int(variables.sum()), self._moments)
        if not self._move_to(variables):
            raise not_converged()

    def enter(self, term: int) -> bool:
        return self._move_to(self._inside | self._members[term])

    def remove(self, term: int) -> None:
        if not self._move_to(self._inside & ~self._members[term]):
            raise not_converged()

    def _move_to(self, variables: Bools) -> bool:
        model = screen(self._moments, variables).kept
        if not self._in_fold or model.tobytes() not in self._beta:
            with single_threaded_blas():
                if not np.isfinite(self._maxima(model[None])[0]):
                    return False
        if not self._in_fold:  # No other fold will need them.
            self._expansions.clear()
        advance(_("Selecting variables"), int(model.sum()), len(model))
        self._inside, self._current = variables, model
        return True

    def _tests(
        self, terms: Ints, wanted: Bools, sign: int, threshold: float | None
    ) -> tuple[Floats, Floats, Ints]:
        """Of (b, p) sets of variables: larger than the current one if `sign` is 1, else smaller."""
        screening = screen(self._moments, wanted)
        sizes = np.abs(screening.kept.sum(axis=1) - self._current.sum())
        df = np.maximum(sizes, 1.0) * (self._moments.groups_present - 1)
        chi2, log_p = np.full((2, len(wanted)), np.nan)
        if (testable := (sizes > 0) & ~screening.too_many).any():
            df = df[testable]
            effects, log_tail = np.ones(len(df)), partial(log_chi2_tail, df=df)
            if self._design:
                effects, df2 = self._design(self._current, terms[testable], removing=sign < 0)
                log_tail = partial(_log_corrected_tail, effects, df, df2)
            with single_threaded_blas():
                ratios = self._ratios(screening.kept[testable], log_tail, sign, threshold)
            chi2[testable], log_p[testable] = ratios / effects, log_tail(ratios)
        return chi2, log_p, sizes

    def _ratios(
        self,
        models: Bools,
        log_tail: Callable[[Floats], Floats],
        sign: int,
        threshold: float | None,
    ) -> Floats:
        """Each chi2 is made more precise for as long as its model may be the next step's."""
        if threshold is None:
            return np.asarray(self._fitted_bounds(models, sign)[0])
        bounds = self._predicted_bounds(models, sign)
        refinements = [self._expanded_bounds] * self._in_fold + [self._fitted_bounds]
        times_refined, needed = np.zeros(len(models), dtype=int), -sign * np.log(threshold)
        while True:
            # The step takes the greatest -ln p on entry, or ln p on removal, if that is enough.
            least, most = np.nan_to_num(-sign * log_tail(bounds), nan=-np.inf)[::sign]
            possible = most >= max(needed, least.max() - 1e-8)
            if self._in_fold and possible.sum() == 1 and least.max() > needed:
                break
            if (level := times_refined[possible].min(initial=len(refinements))) == len(refinements):
                break
            chosen = possible & (times_refined == level)
            bounds[:, chosen] = refinements[level](models[chosen], sign)
            times_refined += chosen
        return np.asarray(bounds[0])

    def _predicted_bounds(self, models: Bools, sign: int) -> Floats:
        """(2, b) from the expansion about the current model."""
        both = np.vstack([self._current, models])[:, self._variables]
        beta, gain, change = self._expansion(self._current).predict(self._problem, self._fold, both)
        # A long step is a poor start.
        for model, start in zip(models[change[1:] < 2], beta[1:][change[1:] < 2], strict=True):
            self._beta.setdefault(model.tobytes(), start)
        return error_bounds(2 * sign * (gain[1:] - gain[0]), change[1:] + change[0], self._error)

    def _expanded_bounds(self, models: Bools, sign: int) -> Floats:
        """(2, b) from an expansion about each model, which the other folds will need too."""
        maxima = np.column_stack([self._expanded(model) for model in [self._current, *models]])
        differences = 2 * (maxima[:, 1:] - maxima[::-1, :1])
        return np.asarray(np.maximum(sign * differences[::sign], 0))

    def _expanded(self, model: Bools) -> Floats:
        """(2,): bounds on the model's log likelihood."""
        if (key := model.tobytes()) not in self._bounds:
            expansion, own = self._expansion(model), model[None, self._variables]
            _beta, gain, change = expansion.predict(self._problem, self._fold, own)
            gains = error_bounds(gain, change, self._error)[:, 0]
            self._bounds[key] = expansion.values[self._fold] + gains
        return self._bounds[key]

    def _fitted_bounds(self, models: Bools, sign: int) -> Floats:
        """(2, b), both the same; NaN where a fit fails."""
        maxima = self._maxima(np.vstack([self._current, models]))
        return np.tile(np.maximum(2 * sign * (maxima[1:] - maxima[0]), 0), (2, 1))

    def _start(self, model: Bools) -> Floats:
        free = self._problem.per_coefficient(model[None, self._variables], 1)[0]
        known: Floats = self._beta.get(model.tobytes(), self._beta[self._current.tobytes()])
        return np.asarray(known * free)

    def _expansion(self, model: Bools) -> Expansion:
        if (key := model.tobytes()) not in self._expansions:
            self._expansions[key] = Expansion.of(self._problems, self._start(model))
        return self._expansions[key]

    def _maxima(self, models: Bools) -> Floats:
        """The log likelihoods of (b, p) sets of usable variables; NaN where a fit fails."""
        new = models[[model.tobytes() not in self._maximum for model in models]]
        if len(new):
            problem = self._problem.restricted(new[:, self._variables])
            fit = likelihood_supremum(problem, np.array([self._start(model) for model in new]))
            values = np.where(np.isfinite(fit.value), fit.value, np.nan)
            for model, beta, value in zip(new, fit.beta, values, strict=True):
                self._beta[model.tobytes()], self._maximum[model.tobytes()] = beta, value
        return np.array([self._maximum[model.tobytes()] for model in models])

    def _tolerances(self, members: Bools) -> Floats:
        """For each term, the least share of a variable that the model leaves unexplained."""
        total = self._moments.total
        explained = total @ factorize(total, self._current).whitening().matrix
        residual = total - explained @ explained.T
        shares = residual.diagonal() / np.where(self._live, total.diagonal(), np.inf)
        given_earlier = factorize(residual, members & (shares >= TOLERANCE)).tolerance
        least = np.where(members, shares * given_earlier, np.inf).min(axis=1)
        return np.where(np.isfinite(least), np.maximum(least, 0), 0.0)
