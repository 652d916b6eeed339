"""Selection by Wilks' lambda: sweeping W and T gives every F without another look at the data."""

from collections.abc import Sequence

import numpy as np

from discrim.errors import FitError
from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.column_tests import tolerance
from discrim.numerics.design_effects import DesignEffects
from discrim.numerics.moments import Moments
from discrim.numerics.screening import gives_answer_away, varies
from discrim.numerics.selection import TermTests
from discrim.numerics.significance import FTest, rao_f
from discrim.numerics.tails import log_f_tail
from discrim.numerics.terms import Term
from discrim.numerics.whitening import TOLERANCE, cholesky_in_order

# With fewer spare degrees of freedom, noise alone can separate the groups perfectly.
_FEWEST_DF_TO_BLAME = 3
_PERFECT_SEPARATION = 1e-6
_SMALLEST = np.finfo(np.float64).tiny


def sweep(matrices: Floats, pivot: int, reverse: bool = False) -> Floats:
    """Swept variables hold minus their inverse block; the others, their residual scatter.

    On pivot k, a_ij becomes a_ij - a_ik a_kj / a_kk (Goodnight 1979).
    """
    row = matrices[:, pivot]
    inverse = 1 / row[:, pivot]
    scaled = row * inverse[:, None]
    result = np.einsum("ki,kj->kij", scaled, row)
    np.subtract(matrices, result, out=result)
    result[:, pivot] = result[:, :, pivot] = -scaled if reverse else scaled
    result[:, pivot, pivot] = -inverse
    return np.asarray(result)


class WilksCriterion:
    """A `Criterion` over one set of moments.

    A term's partial lambda is det W* / det T*, of the scatter that the model's other terms leave
    unexplained. Its F to enter or remove is Rao's (Jennrich 1977).
    """

    def __init__(
        self, moments: Moments, terms: Sequence[Term], design: DesignEffects | None = None
    ) -> None:
        self._moments, self._terms, self._design = moments, terms, design
        self._starts = np.array([term.start for term in terms])
        self._sizes = np.array([term.stop - term.start for term in terms])
        self._live = varies(moments.total_diagonal, moments)
        scale = self._live / np.sqrt(np.where(self._live, moments.total_diagonal, 1.0))
        self._swept = np.stack([moments.within, moments.total]) * np.outer(scale, scale)
        self._unswept = self._swept
        self._variances = self._swept.diagonal(axis1=1, axis2=2).copy()
        self._variances[0, ~varies(moments.within_diagonal, moments)] = np.inf
        self._inside = np.zeros(moments.n_variables, dtype=bool)
        self._entered: set[int] = set()
        self._log_wilks = 0.0

    @property
    def wilks(self) -> float:
        return float(np.exp(self._log_wilks))

    @property
    def _spare_df(self) -> float:
        return float(self._moments.within_df) - np.count_nonzero(self._inside)

    def entry_tests(self, terms: Ints, threshold: float | None = None) -> TermTests:
        starts = self._starts[terms]
        within, total = self._swept[:, starts, starts]
        sizes = (total >= TOLERANCE).astype(np.float64)
        log_partial = np.log(np.maximum(within, _SMALLEST) / np.maximum(total, TOLERANCE))
        for position in np.flatnonzero(self._sizes[terms] > 1):
            span = self._terms[terms[position]].span
            pivots = cholesky_in_order(self._swept[1, span, span])[1]
            usable = span.start + np.flatnonzero(pivots >= TOLERANCE)
            sizes[position], total[position] = len(usable), pivots.min()
            log_partial[position] = self._log_ratio(usable)
        tests = self._tests(terms, log_partial, sizes, removing=False)
        return TermTests(*tests, np.maximum(total, 0))

    def removal_tests(self, terms: Ints, threshold: float | None = None) -> TermTests:
        starts = self._starts[terms]
        within, total = np.maximum(-self._swept[:, starts, starts], _SMALLEST)
        sizes = self._inside[starts].astype(np.float64)
        log_partial = np.log(total) - np.log(within)
        for position in np.flatnonzero(self._sizes[terms] > 1):
            members = self._members(int(terms[position]))
            sizes[position], log_partial[position] = len(members), -self._log_ratio(members)
        tests = TermTests(*self._tests(terms, log_partial, sizes, removing=True), 1 / total)
        # A term that the others determine is in by name only, and leaves first.
        tests.statistic[sizes == 0] = tests.log_p[sizes == 0] = 0.0
        return tests

    def model_statistics(self) -> tuple[FTest, float]:
        """Rao's F for the model's lambda, and its average squared canonical correlation.

        That is Pillai's trace, p - tr(W T^-1), over g - 1.
        """
        block, size = np.ix_(self._inside, self._inside), np.count_nonzero(self._inside)
        pillai = size + (self._unswept[0][block] * self._swept[1][block]).sum()
        between_df, df = self._moments.groups_present - 1, self._moments.within_df
        test = rao_f(np.asarray(self._log_wilks), size or np.nan, between_df, df)
        return test, float(pillai / between_df)

    @np.errstate(divide="ignore")
    def tolerances(self) -> Floats:
        """(2, terms): in W and in T, each term's tolerance given the model's other terms."""
        diagonal = self._swept.diagonal(axis1=1, axis2=2)
        unexplained = np.where(self._inside, -1 / diagonal, diagonal)
        found = (unexplained / np.where(self._live, self._variances, np.inf))[:, self._starts]
        for term in np.flatnonzero(self._sizes > 1).tolist():
            members, span = self._members(term), self._terms[term].span
            own = members if len(members) else span.start + np.flatnonzero(self._live[span])
            block = self._swept[:, own[:, None], own]
            block = np.asarray(-np.linalg.inv(block), float) if len(members) else block
            found[:, term] = tolerance(block, self._unswept[:, own[:, None], own])
        return np.asarray(found.clip(0, 1))

    def _members(self, term: int) -> Ints:
        span = self._terms[term].span
        return np.asarray(span.start + np.flatnonzero(self._inside[span]))

    def _log_ratio(self, variables: Ints) -> float:
        within, total = np.linalg.slogdet(self._swept[:, variables[:, None], variables])[1]
        return float(max(within - total, np.log(_SMALLEST)))

    @np.errstate(over="ignore")
    def _tests(
        self, terms: Ints, log_partial: Floats, sizes: Floats, *, removing: bool
    ) -> tuple[Floats, Floats]:
        """F and ln p."""
        df = self._spare_df + removing * sizes
        testable = (sizes > 0) & (sizes <= df)
        log_partial = np.where(testable, np.minimum(log_partial, 0), np.nan)
        test = rao_f(log_partial, np.maximum(sizes, 1), self._moments.groups_present - 1, df)
        if self._design:
            effects, design_df = self._design(self._inside, terms, removing=removing, by_f=True)
            test = FTest(test.f / effects, test.df1, design_df)
        return test.f, log_f_tail(test.f, test.df1, test.df2)

    def start_with(self, terms: Sequence[int]) -> None:
        wanted = sum(int(self._live[self._terms[term].span].sum()) for term in terms)
        if wanted > self._spare_df:
            message = _(
                "Selection cannot start with {variables} variables, because the cases support "
                "at most {most}. Use {--stepwise both} or forward, and {--keep} fewer.",
                variables=wanted,
                most=max(int(self._spare_df), 0),
            )
            raise FitError(message)
        for term in terms:
            if (leak := self._sweep_in(term)) is not None:
                raise gives_answer_away(leak)

    def enter(self, term: int) -> bool:
        before = self._swept, self._inside.copy(), self._entered.copy(), self._log_wilks
        leak = self._sweep_in(term)
        if leak is None and self._is_well_conditioned():
            return True
        if leak is not None and self._spare_df >= _FEWEST_DF_TO_BLAME:
            within, total = self._swept[:, leak, leak]
            if within < _PERFECT_SEPARATION * total:
                raise gives_answer_away(leak)
        self._swept, self._inside, self._entered, self._log_wilks = before
        return False

    def _sweep_in(self, term: int) -> int | None:
        """Stops at a variable with no residual variation within groups, and returns it."""
        self._entered.add(term)
        for variable in range(self._terms[term].start, self._terms[term].stop):
            within, total = self._swept[:, variable, variable]
            if self._inside[variable] or total < TOLERANCE:
                continue
            if within < TOLERANCE * self._variances[0, variable]:
                return variable
            self._swept = sweep(self._swept, variable)
            self._inside[variable] = True
            self._log_wilks += np.log(within / total)
        return None

    def _is_well_conditioned(self) -> bool:
        """Whether each variable keeps its tolerance given all the others, and so in any order."""
        inverses = -self._swept.diagonal(axis1=1, axis2=2)[:, self._inside]
        return bool((inverses * self._variances[:, self._inside] <= 1 / TOLERANCE).all())

    def remove(self, term: int) -> None:
        members = self._members(term)
        self._log_wilks += self._log_ratio(members)
        for variable in members.tolist():
            self._swept = sweep(self._swept, variable, reverse=True)
        self._inside[members] = False
        self._entered.remove(term)
        if np.count_nonzero(self._inside) < self._sizes[list(self._entered)].sum():
            # Variables that the departed ones determined can now count.
            for other in sorted(self._entered):
                self._sweep_in(other)
