"""`discrim.analyze`."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from discrim.data import (
    Labelled,
    ScoredCounts,
    check_scored_path,
    connect,
    frames_like,
)
from discrim.errors import OptionError, naming
from discrim.files import check_outputs
from discrim.fitting.method import Method
from discrim.fitting.procedure import Procedure, check_functions, require_variables
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.methods.choice import applies_to_none, choose_method
from discrim.model.file import cannot_be_saved
from discrim.numerics.cutoffs import CutoffAim
from discrim.numerics.moments import gather_moments
from discrim.options.commands import AnalyzeOptions
from discrim.options.decision import (
    parse_priors,
)
from discrim.options.declaration import Options, check_options, shows_keywords
from discrim.options.method import Stepwise
from discrim.options.rows import Holdout
from discrim.options.table import Columns
from discrim.options.values import as_list
from discrim.report.outcome import Outcome, check_report_path
from discrim.report.results import Results
from discrim.tables import Output, collect
from discrim.validation.cutoff import choose_cutoff
from discrim.validation.folds import Folds
from discrim.validation.permutation import check_permutable
from discrim.validation.splits import make_folds
from discrim.workflows.accounting import (
    cases_table,
    dropped_table,
    missingness_table,
    shared_settings,
)
from discrim.workflows.analysis.assembly import Validation, analysis_tables, build_model
from discrim.workflows.analysis.case_tables import with_ids, write_scores
from discrim.workflows.analysis.context import Context
from discrim.workflows.analysis.decision import decision_of
from discrim.workflows.analysis.descriptive_tables import dropped_variables
from discrim.workflows.analysis.discriminant_tables import rotated_tables
from discrim.workflows.analysis.summarizing import summarize_training
from discrim.workflows.inputs import Inputs, read_inputs
from discrim.workflows.model import Model, check_model_path

# Up to this many numbers, each group's scatter is kept for Box's M even if the rule needs none.
_MOST_OPTIONAL_SCATTER = 8_000_000


class Analysis(Outcome):
    """The tables, plots and reports of an analysis, and its fitted `model`."""

    scored: ScoredCounts | None = None  # what `scores=` wrote

    @property
    def model(self) -> Model:
        assert isinstance(self.results.model, Model)
        return self.results.model


@shows_keywords(AnalyzeOptions)
def analyze(data: Any, group: str, **given: Unpack[AnalyzeOptions]) -> Analysis:
    """Explain how the groups differ, fit a rule and validate it.

    `data` and `test` are paths, or pandas, polars, Arrow or Dask frames. `group` names the column
    of known groups. The keywords are the options of `discrim analyze`; `priors` may be a dict by
    group, and `costs` a dict by (actual, predicted). Bad input raises `DiscrimError`.
    """
    options = check_options(AnalyzeOptions, given)
    holdout = Holdout.of(options, data, options["test_size"])
    method, stepwise = choose_method(options["method"], options), Stepwise.of(options)
    columns = Columns.of(options, group=str(group), bins_missing=method.takes_missing)
    if stepwise and method.external:
        raise applies_to_none("stepwise", [method])
    _check_outputs(options, method, sources=[data, options["test"]])

    with connect(options["scheduler"]) as cluster:
        inputs = read_inputs(data, columns, holdout, options, cluster)
        schema = inputs.labelled.schema
        procedure = Procedure.of(method, stepwise, schema.term_columns)
        if aim := CutoffAim.of(options["cutoff"]):
            procedure = replace(procedure, choose_cutoff=partial(choose_cutoff, aim))
        with naming(schema.variables, schema.groups, inputs.column_of):
            context = _fit(inputs.labelled, procedure, options)
            test_cases = inputs.read_test_cases(context.model_schema)
            folds, scores = _folds(context, options["folds"]), options["scores"]
            validation = Validation(folds, test_cases, options["permutations"], scores is not None)
            output, sample, validated, score = analysis_tables(context, validation)
        if options["rotate"] or options["rotate_coefficients"]:
            output += rotated_tables(context, options["rotate_coefficients"])
        settings = (
            shared_settings(AnalyzeOptions, options, data, columns.group, stepwise)
            | _settings(context, validation, options)
            | inputs.settings
        )
        tables = with_ids(collect([*_accounts(inputs, context), *output]), inputs)
        training = summarize_training(context, sample, score, tables, settings)
        results = Results(
            "analysis",
            settings,
            tables,
            inputs.table.variable_labels,
            inputs.paths,
            build_model(context, training, inputs.paths),
            context.rule_method,
            context.fit.rule_in_words(),
            sample,
            context.fit.findings(),
            schema.predictors,
            context.fit.described(method),
        )
        analysis = Analysis(results, lang=options["lang"], to_frame=frames_like(data))
        if scores is not None:
            analysis.scored = write_scores(analysis.model, inputs, validated, scores, analysis.lang)
    if options["save"] is not None:
        analysis.model.save(options["save"])
    for report in as_list(options["out"]):
        analysis.save(report)
    return analysis


def _check_outputs(options: Options, method: Method, sources: list[Any]) -> None:
    reports, save, scores = as_list(options["out"]), options["save"], options["scores"]
    for report in reports:
        check_report_path(report)
    if scores is not None:
        check_scored_path(scores)
    if save is not None:
        check_model_path(save)
        if method.external:
            raise cannot_be_saved(method.name)
    check_outputs([*reports, *as_list(save), *as_list(scores)], sources)


def _fit(labelled: Labelled, procedure: Procedure, options: Options) -> Context:
    cases, schema = labelled.cases, labelled.schema
    form = procedure.scatter_form(cases)
    if form == "pooled" and cases.n_groups * cases.n_variables**2 <= _MOST_OPTIONAL_SCATTER:
        form = "separate"
    moments = gather_moments(cases, form)
    if options["permutations"]:
        check_permutable(float(moments.total_count), cases.n_variables)
    decision = decision_of(options, procedure.method, schema, moments.counts)
    training = Training(cases, moments, decision, schema.groups, schema.terms, options["seed"])
    fitted = procedure.fit(replace(training, sampling=labelled.sampling))
    require_variables(fitted)
    check_functions(fitted.fit, procedure.method.functions)
    return Context(schema.with_moments(moments), procedure, fitted)


def _folds(context: Context, asked: int | None) -> Folds | None:
    """None where leave-one-out has a closed form."""
    n_cases, training = round(context.counts.sum()), context.training
    if asked is not None and asked > n_cases:
        message = _(
            "{cases} cases cannot fill {folds} folds. Use fewer.", cases=n_cases, folds=asked
        )
        raise OptionError(message, "folds")
    refits = (
        context.procedure.stepwise
        or context.procedure.choose_cutoff
        or not training.sampling.independent
    )
    if not (asked or refits) and context.fit.leave_one_out(training):
        return None
    return make_folds(training, asked)


def _settings(context: Context, validation: Validation, options: Options) -> dict[str, Any]:
    method, positive = context.method, context.decision.positive
    return {
        "method": method.name,
        **({"classifiers": [method.name]} if method.external else {}),
        "covariance": context.rule_method.covariance,
        "shrinkage_used": None,
        **context.fit.settings(),
        "priors": parse_priors(options["priors"]) if method.has_probabilities else None,
        "positive_group": None if positive is None else context.schema.groups[positive],
        "validation": validation.headline,
        "folds": validation.folds and validation.folds.count,
    }


def _accounts(inputs: Inputs, context: Context) -> Output:
    """What became of every row and column of the input."""
    by_rank = [(context.variables[j], why) for j, why in dropped_variables(context).items()]
    yield "cases", cases_table(inputs.labelled)
    yield "dropped", dropped_table([*inputs.labelled.dropped, *by_rank])
    yield "missingness", missingness_table(inputs.labelled)
    yield from inputs.notes
