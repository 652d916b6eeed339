"""Permutation tests: the whole procedure again, on shuffled groups (Ojala and Garriga 2010)."""

from dataclasses import replace
from functools import partial

import numpy as np

from discrim.errors import FitError, OptionError
from discrim.fitting.method import Fitted
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import ArrayCases, Block, SharedPass
from discrim.numerics.decision import Decision
from discrim.numerics.moments import gather_moments
from discrim.numerics.permutation import Shuffler, wilks_lambda
from discrim.numerics.threads import single_threaded_blas
from discrim.progress import advance, listening
from discrim.validation.schemes import (
    internal_scheme,
    tally_of,
)
from discrim.validation.splits import make_folds

_MOST_VALUES = 20_000_000
# Shuffles are taken together while their evidence stays in cache.
_EVIDENCE_AT_ONCE = 60_000
_SHUFFLING = _("Shuffling the groups")


def check_permutable(n_cases: float, n_variables: int) -> None:
    if n_cases * n_variables > _MOST_VALUES:
        message = _(
            "{--permutations} takes at most {most:,} cases with this many variables, and there are "
            "{cases:,}. Leave it out: with so many cases, the usual tests serve.",
            most=_MOST_VALUES // n_variables,
            cases=round(n_cases),
        )
        raise OptionError(message, "permutations")


def shuffled_statistics(
    procedure: Procedure, fitted: Fitted, n_folds: int | None, count: int
) -> Floats:
    """(1 + count, 2): Wilks' lambda and the validated accuracy, first with the groups as they are.

    Without `n_folds`, validation is by leave-one-out. NaN marks a shuffle whose fit stopped.
    """
    training = replace(fitted.training, candidates=None)
    rows, g = _each_case(training.rows()), len(training.moments.counts)
    refit = partial(_refit, procedure, training, rows, n_folds)
    closed_form = None if n_folds else fitted.fit.under_shuffles(rows.x)
    shuffler, rng = Shuffler.of(rows.y, rows.subjects), np.random.default_rng(training.seed)
    found, step = np.empty((1 + count, 2)), max(_EVIDENCE_AT_ONCE // (g * len(rows.y)), 1)
    with single_threaded_blas():
        found[0] = refit(rows.y)
        for start in range(1, 1 + count, step):
            advance(_SHUFFLING, start - 1, count)
            part = found[start : start + step]
            y, left = shuffler(rng, len(part)), np.ones(len(part), dtype=bool)
            if closed_form is not None:
                part[:, 0], evidence, left = closed_form(y)
                part[:, 1] = (training.decision.assign(evidence) == y).mean(axis=1)
            for index in np.flatnonzero(left).tolist():
                advance(_SHUFFLING, start - 1 + index, count)
                part[index] = refit(y[index])
    advance(_SHUFFLING, count, count)
    return found


def _each_case(rows: Block) -> Block:
    """The cases that a weighted row stands for are shuffled one by one."""
    if rows.weights is None:
        return rows
    repeated = rows.take(np.arange(len(rows.y)).repeat(rows.weights.astype(np.intp)))
    return replace(repeated, weights=None)


def _refit(
    procedure: Procedure, unshuffled: Training, rows: Block, n_folds: int | None, y: Ints
) -> tuple[float, float]:
    before = unshuffled.moments.counts
    cases = ArrayCases.of(replace(rows, y=y), len(before))
    moments = gather_moments(cases, procedure.scatter_form(cases))
    decision = _follow_shares(unshuffled.decision, before, moments.counts)
    training = replace(unshuffled, source=cases, moments=moments, decision=decision)
    with listening(lambda *_step: None):  # The shuffles are the progress, not their folds.
        try:
            fit = procedure.fit(training).fit
        except FitError:
            return np.nan, np.nan
        folds = make_folds(training, n_folds) if n_folds else None
        scheme = internal_scheme(procedure, training, fit, folds)
        confusion = tally_of(scheme, SharedPass(cases), losses=False)().confusion
    return wilks_lambda(moments, fit.kept), confusion.trace() / confusion.sum()


def _follow_shares(decision: Decision, before: Floats, counts: Floats) -> Decision:
    """Shuffling whole subjects changes the groups' sizes, and with them proportional priors."""
    if decision.priors is None or not np.array_equal(decision.priors, before / before.sum()):
        return decision
    return replace(decision, priors=counts / counts.sum())
