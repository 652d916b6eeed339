"""Inner validation of several methods on the same folds, for `best` and `combined`."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from discrim.errors import DataError, FitError, OptionError
from discrim.fitting.method import Fit, Method
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.methods import METHODS
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import ArrayCases, Block, join_blocks
from discrim.numerics.decision import Decision
from discrim.numerics.moments import Form, gather_moments
from discrim.numerics.sampling import Sampler
from discrim.numerics.survey import sums_by_key
from discrim.options.values import choice
from discrim.tables import Note, Output, Table
from discrim.validation.prediction import TrainedRule
from discrim.validation.schemes import fold_trainings
from discrim.validation.splits import inner_folds

# More cases than this would not change the choice enough to pay for them.
_MOST_ROWS_VALIDATED = 10_000
CANDIDATES_CAPTION = (
    _("Candidate methods"),
    _(
        "The score is the Brier score in an inner validation: the smaller, the better. The weight "
        "is the method's share of the rule."
    ),
)


def possible_candidates() -> list[str]:
    return [
        name
        for name, kind in METHODS.items()
        if kind.has_probabilities and "methods" not in kind.option_names()
    ]


def named_candidates(names: Sequence[str]) -> list[Method]:
    return [METHODS[choice("methods", name, possible_candidates())]() for name in names]


def with_options(method: Method, **options: Any) -> Method:
    return type(method)(**method.options() | options)


def variants(method: Method) -> list[Method]:
    """Separate covariances are pooled as validation says. Shrinkage is a last resort."""
    if method.covariance == "separate":
        method = with_options(method, pooling="auto")
    shrinks = "shrinkage" in method.option_names()
    return [method, with_options(method, shrinkage="auto")] if shrinks else [method]


def fit_candidate(method: Method, training: Training) -> Fit | Message:
    """Or why it cannot be fitted."""
    try:
        return method.fit(_with_moments_for(method, training))
    except (DataError, FitError, OptionError) as error:
        return error.message


def _form(method: Method, training: Training) -> Form:
    needed = Procedure(method).scatter_form(training.cases)
    return "separate" if "separate" in (needed, training.moments.form) else training.moments.form


def _with_moments_for(method: Method, training: Training) -> Training:
    if (form := _form(method, training)) == training.moments.form:
        return training
    return replace(training, moments=gather_moments(training.cases, form))


def mixing_decision(training: Training) -> Decision:
    """The priors in force, unless one is zero: then no evidence could be had back."""
    priors, counts = training.decision.priors, training.moments.counts
    return Decision(priors) if priors is not None and priors.all() else Decision.of(counts)


@dataclass(frozen=True)
class Comparison:
    """The candidates that could be fitted, and their errors on the same held-out cases."""

    methods: list[Method]
    fits: list[Fit]  # to all the cases that were validated
    whole: bool  # whether those are all the training cases
    errors: Floats  # (c, g, m): each probability less the truth
    weights: Floats  # (m,), adding up to 1 and giving each group its prior
    units: Ints | None  # (m,) subjects
    frequencies: Floats  # (m,): the independent cases that each column stands for
    passed_over: list[tuple[Message, Message]]

    @property
    def losses(self) -> Floats:
        """(c, m): the squared errors, summed over the groups (Brier 1950)."""
        return np.asarray(np.square(self.errors).sum(axis=1))

    @property
    def scores(self) -> Floats:
        return self.losses @ self.weights

    @property
    def quoted_scores(self) -> Floats:
        """With two groups, the Brier score counts one group's error."""
        return self.scores / (2 if self.errors.shape[1] == 2 else 1)

    @property
    def labels(self) -> list[Message]:
        return [method.label for method in self.methods]

    @property
    def n_subjects(self) -> float:
        """Infinite where the cases are independent."""
        return np.inf if self.units is None else len(np.unique(self.units))

    def refit(self, position: int, training: Training) -> Fit | Message:
        """A candidate's fit to all the training cases."""
        return (
            self.fits[position] if self.whole else fit_candidate(self.methods[position], training)
        )

    def standard_errors(self, reference: int) -> Floats:
        """(c,): of each score's difference from that of the reference, on the same cases."""
        gaps = self.losses - self.losses[reference]
        parts = (gaps - (gaps @ self.weights)[:, None]) * self.weights
        if self.units is not None:
            totals = sums_by_key(self.units, parts.T)[1]
            return np.asarray(np.sqrt(len(totals)) * totals.std(axis=0, ddof=1))
        return np.asarray(np.sqrt(np.square(parts) @ (1 / self.frequencies)))

    def described(self) -> list[Message]:
        """What the methods section must add to the list of those that were scored."""
        names = [name for name, _reason in self.passed_over]
        found = [_("These could not be fitted: {methods}.", methods=names)] if names else []
        if not self.whole:
            message = _(
                "The candidates were scored on a random sample of {count:,} rows.",
                count=len(self.weights),
            )
            found.append(message)
        return found

    def tables(self, shares: Floats) -> Output:
        names = [method.name for method in self.methods]
        yield "candidates", Table.of(method=names, score=self.quoted_scores, weight=shares)
        for name, reason in self.passed_over:
            text = _("Passed over: {method}. {reason}", method=name, reason=reason)
            yield Note("candidates", "passed_over", text)


def compare_candidates(alternatives: Sequence[Sequence[Method]], training: Training) -> Comparison:
    """Each candidate is the first of its alternatives that can be fitted."""
    sample = _sample(training)
    methods, fits, passed_over = [], [], []
    for options in alternatives:
        for method in options:
            if isinstance(found := fit_candidate(method, sample), Fit):
                methods.append(method)
                fits.append(found)
                break
        else:
            assert isinstance(found, Message)
            passed_over.append((method.label, found))
    if not methods:
        raise FitError(_("No candidate method can be fitted. {reason}", reason=passed_over[0][1]))

    inner, folds = inner_folds(sample)
    decision = mixing_decision(sample)
    parts = folds.parts(inner.cases)

    @cache
    def trainings(form: Form) -> list[Training]:
        return list(fold_trainings(inner, folds, form))

    errors = []
    for method, fit in zip(methods, fits, strict=True):
        procedure = Procedure(_as_tuned(method, fit))
        rules = [TrainedRule.fit(procedure, part, fit) for part in trainings(_form(method, sample))]
        errors.append(
            np.hstack([_errors(*pair, decision) for pair in zip(rules, parts, strict=True)])
        )

    cases, counts = join_blocks(parts), sample.moments.counts
    assert decision.priors is not None
    weights = cases.weight_array() * decision.priors[cases.y] / counts[cases.y]
    frequencies = np.ones(len(weights)) if inner.sampling.weighted else cases.weight_array()
    return Comparison(
        methods,
        fits,
        sample is training,
        np.array(errors),
        weights / weights.sum(),
        cases.subjects,
        frequencies,
        passed_over,
    )


def _sample(training: Training) -> Training:
    cases, moments = training.cases, training.moments
    if cases.n_rows <= _MOST_ROWS_VALIDATED:
        return training
    sampler = Sampler.of_about(_MOST_ROWS_VALIDATED, cases.n_rows, moments.counts, training.seed)
    rows = join_blocks(cases.map_merge(lambda block: [sampler(block)], operator.add))
    drawn = ArrayCases.of(rows, cases.n_groups)
    return replace(training, source=drawn, moments=gather_moments(drawn, moments.form))


def _as_tuned(method: Method, fit: Fit) -> Method:
    """With the amounts that `auto` chose, so that the inner folds need no folds of their own."""
    used = fit.settings()
    amounts = {
        name: used[f"{name}_used"]
        for name, value in method.options().items()
        if value == "auto" and np.ndim(used.get(f"{name}_used", [])) == 0
    }
    return with_options(method, **amounts)


def _errors(trained: TrainedRule, block: Block, decision: Decision) -> Floats:
    """(g, m). A fold that could not be fitted gives the true group no probability."""
    assert decision.priors is not None
    truth = block.y == np.arange(len(decision.priors))[:, None]
    if (evidence := trained(block).evidence) is None:
        return np.asarray(np.roll(truth, 1, axis=0) * 1.0 - truth)
    return np.asarray(decision.posteriors(evidence) - truth)
