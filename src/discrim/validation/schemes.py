"""Ways to give every case a prediction, and with that an honest accuracy.

A scheme adds its work to a shared pass over the cases. What is kept of the predictions, such as a
tally, is for the caller to say.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Protocol, TypeVar

import numpy as np

from discrim.fitting.method import Fit, Fitted, LeftOutEvidence
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, Cases, Reweighted, SharedPass, join_blocks, rule_input
from discrim.numerics.moments import Form, Moments, block_moments, gather_moments, merge_moments
from discrim.numerics.rules import Rule
from discrim.numerics.tally import Predictions, Tallier, Tally
from discrim.numerics.terms import Term
from discrim.progress import advance
from discrim.validation.folds import Folds
from discrim.validation.prediction import TrainedRule
from discrim.validation.splits import make_folds

Summary = TypeVar("Summary")
Summarize = Callable[[Predictions], Summary]
Merge = Callable[[Summary, Summary], Summary]

_VALIDATING = _("Validating")


class Scheme(Protocol):
    def tallier(self) -> Tallier:
        """For the cases that it predicts."""

    def summarize(
        self, shared: SharedPass, summarize: Summarize[Summary], merge: Merge[Summary]
    ) -> Callable[[], Summary]:
        """`shared` is a pass over the training cases. Predictions come in no fixed row order."""


def tally_of(scheme: Scheme, shared: SharedPass, *, losses: bool = True) -> Callable[[], Tally]:
    return scheme.summarize(shared, replace(scheme.tallier(), losses=losses), operator.add)


@dataclass(frozen=True)
class _OfTrainingCases:
    training: Training

    def tallier(self) -> Tallier:
        return Tallier.of(self.training.cases, self.training.moments.counts)


@dataclass(frozen=True)
class Resubstitution(_OfTrainingCases):
    rule: Rule

    def summarize(
        self, shared: SharedPass, summarize: Summarize[Summary], merge: Merge[Summary]
    ) -> Callable[[], Summary]:
        rule, decision = self.rule, self.training.decision

        def on_own_cases(block: Block) -> Summary:
            x = rule_input(rule, block.x, block.filled)
            evidence = block.once(rule) if x is block.x else rule(x)
            return summarize(Predictions(block, evidence, decision))

        return shared.add(on_own_cases, merge)


@dataclass(frozen=True)
class OnTestSet:
    """A test set has only the columns that the model uses."""

    cases: Cases
    trained: TrainedRule

    @classmethod
    def of(
        cls, cases: Cases, terms: Sequence[Term], variables: Ints, fitted: Fitted
    ) -> "OnTestSet":
        """`variables` are the positions of the test set's among the training variables."""
        whole = TrainedRule.of(fitted.training, fitted.fit.rule.subset(variables))
        return cls(cases, replace(whole, terms=terms, mean=whole.mean[variables]))

    def tallier(self) -> Tallier:
        n_groups = self.cases.n_groups
        sizes: Floats = self.cases.map_merge(
            lambda block: np.bincount(block.y, block.weights, n_groups).astype(float), operator.add
        )
        return Tallier.of(self.cases, sizes)

    def summarize(
        self, shared: SharedPass, summarize: Summarize[Summary], merge: Merge[Summary]
    ) -> Callable[[], Summary]:
        trained = self.trained
        return SharedPass(self.cases).add(lambda block: summarize(trained(block)), merge)


@dataclass(frozen=True)
class ClosedFormLeaveOneOut(_OfTrainingCases):
    """The few rows whose removal changes the groups, the levels or the rank are refitted."""

    procedure: Procedure
    without_case: LeftOutEvidence

    def summarize(
        self, shared: SharedPass, summarize: Summarize[Summary], merge: Merge[Summary]
    ) -> Callable[[], Summary]:
        without_case, decision = self.without_case, self.training.decision

        def in_closed_form(block: Block) -> tuple[Summary, list[Block]]:
            evidence, refit, alone = without_case(block)
            neutralized = float(block.weight_array()[alone & ~refit].sum())
            if not refit.any():
                return summarize(Predictions(block, evidence, decision, neutralized)), []
            others = replace(block, weights=block.weight_array() * ~refit)
            left = block.take(np.flatnonzero(refit))
            return summarize(Predictions(others, evidence, decision, neutralized)), [left]

        pending = shared.add(in_closed_form, lambda a, b: (merge(a[0], b[0]), a[1] + b[1]))

        def finish() -> Summary:
            summary, left = pending()
            refitted = self._refit_each(join_blocks(left)) if left else ()
            return reduce(merge, map(summarize, refitted), summary)

        return finish

    def _refit_each(self, left: Block) -> Iterator[Predictions]:
        """The moments are built up afresh, because subtracting such a row leaves only rounding."""
        cases, rows, weights = self.training.cases, left.row_array(), left.weight_array()
        form = self.procedure.scatter_form(cases)
        rest = gather_moments(
            Reweighted(cases, lambda block: block.weight_array() * ~np.isin(block.rows, rows)), form
        )
        for index in range(len(rows)):
            advance(_VALIDATING, index, len(rows))
            others = replace(left, weights=weights - (rows == rows[index]))
            moments = merge_moments(rest, block_moments(others, cases.n_groups, form))
            training = replace(self.training, source=None, moments=moments)
            yield TrainedRule.fit(self.procedure, training, None)(left.take(np.array([index])))


@dataclass(frozen=True)
class CrossValidation(_OfTrainingCases):
    """The whole procedure, selection included, is redone in each fold (Stone 1974)."""

    folds: Folds
    trained: Sequence[TrainedRule]

    @classmethod
    def fit(
        cls, procedure: Procedure, training: Training, folds: Folds, start: Fit | None = None
    ) -> "CrossValidation":
        cases, trained = training.cases, []
        form = procedure.scatter_form(cases)
        methods = procedure.method.in_folds(training, folds.count, folds.training_weights)
        for fold, part in enumerate(fold_trainings(training, folds, form)):
            advance(_VALIDATING, fold, folds.count)
            trained.append(TrainedRule.fit(replace(procedure, method=methods[fold]), part, start))
        advance(_VALIDATING, folds.count, folds.count)
        return cls(training, folds, trained)

    def summarize(
        self, shared: SharedPass, summarize: Summarize[Summary], merge: Merge[Summary]
    ) -> Callable[[], Summary]:
        folds, trained = self.folds, self.trained

        def by_fold(block: Block) -> Summary:
            return reduce(merge, map(summarize, map(operator.call, trained, folds.split(block))))

        return shared.add(by_fold, merge)


def internal_scheme(
    procedure: Procedure, training: Training, fit: Fit, folds: Folds | None
) -> Scheme:
    """By these folds, or else by leave-one-out in closed form, or else by the usual folds."""
    if folds is None and (without_case := fit.leave_one_out(training)):
        return ClosedFormLeaveOneOut(training, procedure, without_case)
    return CrossValidation.fit(procedure, training, folds or make_folds(training), fit)


def fold_trainings(training: Training, folds: Folds, form: Form) -> Iterator[Training]:
    """What each fold trains on. One pass gives every fold's moments."""
    cases, n_groups = training.cases, training.cases.n_groups
    sources = [
        Reweighted(cases, partial(folds.training_weights, folds=fold))
        for fold in range(folds.count)
    ]
    if form == "factored":  # These are as large as the data, so only one is made at a time.
        each: Iterator[Moments] = (gather_moments(source, form) for source in sources)
    else:
        parts = cases.map_merge(
            lambda block: [block_moments(part, n_groups, form) for part in folds.split(block)],
            lambda left, right: list(map(merge_moments, left, right)),
        )
        each = _all_but_each(parts, [])
    for source, moments in zip(sources, each, strict=True):
        yield replace(training, source=source, moments=moments)


def _all_but_each(parts: list[Moments], outside: list[Moments]) -> Iterator[Moments]:
    """By halves, so that few merges are made and few of them are held at a time."""
    if len(parts) == 1:
        yield from outside
        return
    first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for inside, others in ((first, second), (second, first)):
        yield from _all_but_each(inside, [reduce(merge_moments, others + outside)])
