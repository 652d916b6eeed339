"""From a fit to the model and all the tables, in as few passes over the cases as possible."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from discrim.model.scoring import Scoring
from discrim.model.training_summary import TrainingSummary
from discrim.numerics.arrays import take_variables
from discrim.numerics.cases import Block, Cases, SharedPass, join_blocks
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.sampling import Sampler
from discrim.numerics.tally import Tally
from discrim.tables import Result, collect
from discrim.validation.folds import Folds
from discrim.validation.record import CasePredictions, Record, can_hold_predictions, record_of
from discrim.validation.schemes import (
    OnTestSet,
    Resubstitution,
    Scheme,
    internal_scheme,
    tally_of,
)
from discrim.validation.splits import SubjectFolds
from discrim.workflows.analysis.assumption_tables import box_test, least_typical, normality_tests
from discrim.workflows.analysis.case_tables import misclassified
from discrim.workflows.analysis.column_tables import without_single_odds_ratios
from discrim.workflows.analysis.context import Context
from discrim.workflows.analysis.descriptive_tables import (
    descriptive_tables,
    gather_squares,
)
from discrim.workflows.analysis.design_tables import with_design
from discrim.workflows.analysis.discriminant_tables import discriminant_tables
from discrim.workflows.analysis.filled_tables import allowing_for_filling, gather_observed
from discrim.workflows.analysis.permutation_table import permutation_tests
from discrim.workflows.analysis.stepwise_tables import stepwise_tables
from discrim.workflows.analysis.summarizing import ScoreDistributions, score_distribution
from discrim.workflows.analysis.validation_tables import (
    rule_comparison,
    validation_tables,
)
from discrim.workflows.design_diagnostics import design_diagnostics
from discrim.workflows.model import Model

_BOX_LEVEL = 0.05
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class Validation:
    """How an analysis is validated. The test set gives the headline, if there is one."""

    folds: Folds | None  # None: leave-one-out in closed form
    test: Cases | None
    permutations: int | None = None
    each_case: bool = False  # whether to keep every training case's validated prediction

    @property
    def internal(self) -> str:
        if isinstance(self.folds, SubjectFolds):
            return "subject"
        return "loo" if self.folds is None else "kfold"

    @property
    def headline(self) -> str:
        return self.internal if self.test is None else "test"

    def scheme(self, name: str, context: Context) -> Scheme:
        training, fit = context.training, context.fit
        if name == "training":
            return Resubstitution(training, fit.rule)
        if name == "test" and self.test is not None:
            terms = context.model_schema.terms
            return OnTestSet.of(self.test, terms, context.model_variables, context.fitted)
        return internal_scheme(context.procedure, training, fit, self.folds)

    def record(self, name: str, context: Context, shared: SharedPass) -> Callable[[], Record]:
        headline = name == self.headline
        cases = self.test if name == "test" and self.test is not None else context.cases
        for_intervals = headline and not context.training.sampling.independent
        each_case = for_intervals or (name == self.internal and self.each_case)
        each_case &= can_hold_predictions(cases.n_rows, cases.n_groups)
        return record_of(self.scheme(name, context), shared, errors=headline, each_case=each_case)


def analysis_tables(
    context: Context, validation: Validation
) -> tuple[list[Result], Block, list[CasePredictions], ScoreDistributions]:
    """The tables and notes, a sample of the cases, the validated predictions and the scores."""
    shared, seed = SharedPass(context.cases), context.training.seed
    names = dict.fromkeys(["training", validation.internal, validation.headline])
    pending = {name: validation.record(name, context, shared) for name in names}
    box = list(box_test(context))
    alternative = _alternative(context, validation, shared) if _rejects(box) else {}
    squares = gather_squares(shared, context.fit.moments)
    observed = gather_observed(shared, context, squares) if context.has_filled_cases else None
    sampler = Sampler.of_about(_SAMPLE_ROWS, context.cases.n_rows, context.counts, seed)
    sampled: Callable[[], list[Block]] = shared.add(lambda block: [sampler(block)], operator.add)
    atypical = list(least_typical(context, shared))

    sample = join_blocks(sampled())
    records = {name: record() for name, record in pending.items()}
    tallies = {name: record.tally for name, record in records.items()}
    output = [
        *descriptive_tables(context, squares()),
        *box,
        *normality_tests(context, sample, seed),
        *atypical,
        *stepwise_tables(context),
        *discriminant_tables(context),
        *validation_tables(context, tallies),
        *misclassified(records[validation.headline], context.schema.groups, context.decision),
        *context.fit.tables(context.fitted.training, context),
    ]
    if alternative:
        both = {name: tally() for name, tally in alternative.items()}
        both[context.method.name] = tallies[validation.headline]
        output += rule_comparison(context, validation.headline, dict(sorted(both.items())))
    if validation.permutations:
        n_folds = None if validation.folds is None else validation.folds.count
        output += permutation_tests(context, validation.internal, n_folds, validation.permutations)
    if (sampler.rates < 1).any():
        sample = replace(sample, weights=sample.weight_array() / sampler.rates[sample.y])
    if observed is not None:
        output += allowing_for_filling(collect(output), context, observed(), sample)
    if context.schema.entangled:
        output += without_single_odds_ratios(collect(output), context)
    if not context.training.sampling.independent:
        if predicted := records[validation.headline].cases:
            table, sampling = collect(output)["diagnostics"], context.training.sampling
            output += design_diagnostics(
                table, validation.headline, predicted, context.schema.groups, sampling
            )
        output = list(with_design(output, context))
    variables = context.model_variables
    x, filled = take_variables(sample.x, variables), sample.filled
    filled = None if filled is None else filled[:, variables]
    return (
        output,
        replace(sample, x=x, rows=sample.row_array(), filled=filled),
        records[validation.internal].cases,
        score_distribution(tallies["training"], tallies[validation.internal], context.decision),
    )


def _rejects(box: list[Result]) -> bool:
    return bool(collect(box)["box_m"]["chi2_p"][0] < _BOX_LEVEL)


def _alternative(
    context: Context, validation: Validation, shared: SharedPass
) -> dict[str, Callable[[], Tally]]:
    if (method := context.method.alternative()) is None:
        return {}
    procedure = replace(context.procedure, method=method)
    other = Context(context.schema, procedure, procedure.fit(context.training))
    return {
        method.name: tally_of(validation.scheme(validation.headline, other), shared, losses=False)
    }


def build_model(context: Context, training: TrainingSummary, inputs: tuple[Path, ...]) -> Model:
    fit, variables, metric = context.fit, context.model_variables, context.mahalanobis
    rule = fit.rule.subset(variables)
    shared = vars(rule).get("distances") if fit.gaussian else None
    mahalanobis = shared or (metric and metric.subset(variables))
    own = fit.distances
    distances = mahalanobis if own and own is metric else own and own.subset(variables)
    projection = None
    if context.canonical is not None:
        scores, kept = context.canonical.scores, fit.kept[variables]
        weights = np.zeros((len(scores.weights), len(variables)))
        weights[:, kept] = scores.weights
        used = slice(context.method.functions)
        origin = fit.moments.grand_mean[variables]
        origin[kept] = scores.origin
        projection = LinearFunctions(origin, weights[used], scores.offsets[used])
    groups, rank = context.schema.groups, len(context.kept)
    scoring = Scoring(groups, rule, context.decision, distances, projection, mahalanobis, rank)
    return Model(context.model_schema, context.rule_method.name, scoring, training, inputs)
