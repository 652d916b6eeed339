"""Which figures an analysis has, and their captions. Nothing here imports matplotlib."""

from collections.abc import Iterator

import numpy as np

from discrim.i18n import Message, _
from discrim.report.content.effects import MOST_EFFECTS, MOST_LEVELS, MOST_LINES
from discrim.report.content.facts import Facts, strongest_first
from discrim.report.content.layout import groups_cut, variables_cut
from discrim.report.content.scorecard import card_columns, positive_and_other
from discrim.report.content.vocabulary import VALIDATIONS
from discrim.report.document import Chart
from discrim.tables import Table

MOST_GROUPS = 30
MOST_HISTOGRAMS = 12
MOST_PANELS = 6
MOST_VARIABLES = 25
MOST_POINTS = 5000
MOST_CARD_COLUMNS = 24
_MOST_ERRORS_NAMED = 5


def analysis_charts(facts: Facts) -> Iterator[Chart]:
    kinds = _score_charts, _rule_charts, _coefficient_charts, _case_charts, _predictor_charts
    return (chart for kind in (*kinds, validation_charts) for chart in kind(facts))


def _sampled(facts: Facts, most: float = MOST_POINTS) -> tuple[Message, ...]:
    sample = facts.sample
    whole = np.isclose(sample.weight_array().sum(), facts.counts.sum(), rtol=1e-9)
    return () if whole and len(sample.y) <= most else (_("A random sample of the cases is drawn."),)


def n_scores(facts: Facts) -> int:
    """How many canonical scores can be drawn."""
    projection = facts.model.projection
    return 0 if projection is None else len(projection.offsets)


def has_cutoff(facts: Facts) -> bool:
    """Whether one score decides the group."""
    one_variable = len(facts.model.schema.variables) == 1
    one_covariance = facts.method.covariance in ("pooled", "average")
    linear = facts.method.assumes_normality and one_covariance
    return n_scores(facts) == 1 and (one_variable or linear)


def named_errors(facts: Facts) -> dict[int, str]:
    """The ids of the first misclassified cases, by their position among the plotted cases."""
    table = facts.table("misclassified")
    if not table or facts.validation == "test":
        return {}
    first, rows = table.take(slice(_MOST_ERRORS_NAMED)).rows(), facts.sample.row_array()
    named = (case for case in first if case["id"] is not None)
    return {int(at): case["id"] for case in named for at in np.flatnonzero(rows == case["row"] - 1)}


def plane_variables(facts: Facts) -> list[int]:
    """The model's two variables, or else its two numeric ones that best separate the groups."""
    schema, table = facts.model.schema, facts.table("univariate")
    if len(schema.variables) == 2:
        return [0, 1]
    if facts.model.rule.linear or not table:
        return []
    firsts = {schema.variables[t.start]: t.start for t in schema.terms if not t.categorical}
    ranked = [firsts[n] for n in strongest_first(table, "f").cells("variable") if n in firsts]
    return ranked[:2] if len(ranked) > 1 else []


def _score_charts(facts: Facts) -> Iterator[Chart]:
    count = n_scores(facts)
    if count == 0:
        return
    if count == 1:
        reading = _("The less the groups overlap, the better. Triangles mark the centroids.")
        if has_cutoff(facts):
            reading = _(
                "The less the groups overlap, the better. Triangles mark the centroids, and the "
                "predicted group changes at a dashed line."
            )
        notes = (*groups_cut(facts, MOST_HISTOGRAMS), *_sampled(facts, float("inf")))
        if has_cutoff(facts) and facts.table("fisher_coefficients"):
            notes += (_("The score is Fisher's y on another scale, so its cut-off differs too."),)
        yield Chart("canonical", _("Canonical scores"), reading, notes)
        return
    notes = (*groups_cut(facts, MOST_GROUPS), *_sampled(facts))
    reading = _(
        "Each point is a case, and each label a centroid. An ellipse holds 95% of a normal group."
    )
    if len(facts.groups) > MOST_PANELS:
        reading = _(
            "Each point is a case, and each label a centroid. An ellipse holds half of a normal "
            "group."
        )
    ringed = (_("Rings mark the most confident errors."),) if named_errors(facts) else ()
    yield Chart("canonical", _("Canonical scores"), reading, (*notes, *ringed))
    if count > 2:
        reading = _("The third function can part groups that the first two do not.")
        yield Chart("canonical_3d", _("Scores on three functions"), reading, notes)
    if len(facts.groups) <= MOST_GROUPS:
        reading = _(
            "The group that the rule predicts for each pair of scores, for a case that is "
            "otherwise average. Labels name the regions, and symbols mark the centroids."
        )
        yield Chart("territorial", _("Territorial map"), reading)


def _rule_charts(facts: Facts) -> Iterator[Chart]:
    if len(facts.model.schema.variables) == 2 and len(facts.groups) <= MOST_GROUPS:
        reading = _(
            "The cases in their own units. The shading is the group that the rule predicts."
        )
        yield Chart("boundary", _("Boundaries between groups"), reading, _sampled(facts))
    if facts.table("logistic_fit") and len(facts.groups) == 2:
        reading = _(
            "The fitted probabilities of each group's cases. The predicted group changes at the "
            "dashed line."
        )
        notes = _sampled(facts, float("inf"))
        yield Chart("probabilities", _("Fitted probabilities: training cases"), reading, notes)


def with_odds_ratios(facts: Facts, coefficients: Table) -> list[str]:
    """The variables that have one: not the constant, nor those of a column in several terms."""
    entangled = facts.model.schema.entangled
    return [name for name in coefficients.distinct("variable") if name and name not in entangled]


def _coefficient_charts(facts: Facts) -> Iterator[Chart]:
    if (table := facts.table("canonical_coefficients")) and any(table.cells("structure")):
        reading = _("The longer the bar, the more closely the variable follows the function.")
        notes = variables_cut(len(set(table.distinct("variable")) - {None}), MOST_VARIABLES)
        yield Chart("loadings", _("Structure coefficients"), reading, notes)
    table = facts.table("logistic_coefficients")
    if table and (variables := with_odds_ratios(facts, table)):
        reading = _(
            "Unlike the table's, these are per standard deviation of a numeric variable, so that "
            "units do not matter."
        )
        limits = (
            _("Lines are 95% intervals; at a filled point, one excludes 1.")
            if facts.has("logistic_coefficients", "low")
            else _("There are no intervals, so this does not show which differ from 1.")
        )
        notes = (limits, *variables_cut(len(variables), MOST_VARIABLES))
        if len(table.distinct("group")) > 3:
            notes += (_("Only the first three groups are drawn."),)
        yield Chart("odds_ratios", _("Odds ratios"), reading, notes)
    if table := facts.table("stepwise"):
        reading = _("Wilks' lambda after each step, from the top down. The smaller, the better.")
        if not facts.selected_by_f:
            reading = _("The likelihood-ratio chi-square that each step gained or gave up.")
        notes = ()
        if len(table) > MOST_VARIABLES:
            notes = (_("Only the first {steps} steps are drawn.", steps=MOST_VARIABLES),)
        yield Chart("stepwise", _("Path of the selection"), reading, notes)


def _case_charts(facts: Facts) -> Iterator[Chart]:
    shaded, sampled = len(facts.groups) <= MOST_GROUPS, _sampled(facts)
    if shaded and len(facts.model.schema.variables) > 2 and plane_variables(facts):
        reading = _(
            "The two numeric variables that best separate the groups. The shading is the group "
            "that the rule predicts for a case that is otherwise average, so some cases are "
            "classified otherwise."
        )
        yield Chart("boundary", _("Boundaries between groups"), reading, sampled)
    table = facts.table("robust_distances")
    if table and np.isfinite(table["classical_distance"] + table["robust_distance"]).all():
        reading = _(
            "Each case's Mahalanobis distance from its own group. Outliers draw the classical "
            "estimates toward themselves, so they lie above the line of equality."
        )
        notes = (_("A sample of the cases is drawn."),) if sampled else ()
        yield Chart("robust_distances", _("Robust and classical distances"), reading, notes)
    table = facts.table("component_functions")
    if shaded and table and len(table.distinct("function")) == 2:
        reading = _(
            "The cases in the plane that best parts the components. An outline holds half of a "
            "component's cases, and the shading is the group that the rule predicts."
        )
        yield Chart("components", _("Components of the mixture"), reading, sampled)


def _predictor_charts(facts: Facts) -> Iterator[Chart]:
    if facts.table("scorecard"):
        reading = _(
            "Bars give each bin's share of '{group}' in the training cases, and the dashed line "
            "that of all cases. The numbers are the bin's points and, in brackets, its cases.",
            group=positive_and_other(facts)[0],
        )
        notes = variables_cut(len(card_columns(facts)), MOST_CARD_COLUMNS)
        yield Chart("bins", _("Risk by bin"), reading, notes)
    if facts.model.decision.priors is not None:
        reading = _(
            "How the model's probability moves with one predictor, while the others stay at their "
            "median or commonest level. Numbers run from their 1st to their 99th percentile."
        )
        predictors = facts.model.schema.predictors
        notes = variables_cut(len(predictors), MOST_EFFECTS)
        if any(len(column.levels or ()) + column.indicator > MOST_LEVELS for column in predictors):
            notes += (_("Of a column with many levels, the commonest are drawn."),)
        notes += groups_cut(facts, MOST_LINES)
        yield Chart("effects", _("Effects of the predictors"), reading, notes)


def validation_charts(facts: Facts) -> Iterator[Chart]:
    validation = VALIDATIONS[facts.validation]
    title = _("Predicted groups: {validation}", validation=validation)
    reading = _("Each row shows where a group's cases went. A dark diagonal is a good rule.")
    yield Chart("confusion", title, reading, groups_cut(facts, MOST_GROUPS))
    if facts.table("roc"):
        reading = _(
            "Every cut-off trades one group's errors for the other's. The dot is the rule in "
            "force, and the diagonal is chance."
        )
        yield Chart("roc", _("ROC curve: {validation}", validation=validation), reading)
    if facts.table("calibration"):
        reading = _(
            "Cases are binned by probability. Near the diagonal, a probability can be taken at its "
            "word."
        )
        notes: tuple[Message, ...] = ()
        if facts.independent:
            notes += (_("The bars are 95% intervals."),)
        if facts.has_given_priors:
            notes += (_("Priors unlike the groups' shares move the points off the diagonal."),)
        title = _("Calibration: {validation}", validation=validation)
        yield Chart("calibration", title, reading, notes)
    if facts.table("cutoffs"):
        title = _("Cost and errors by cut-off: {validation}", validation=validation)
        reading = _(
            "The expected cost per case under the priors; an error costs 1 unless costs are "
            "given. Where the curve is flat, the cut-off matters little."
        )
        yield Chart("cost", title, reading)
        reading = _(
            "How much of the group is caught as the cut-off falls. The numbers are cut-offs, and "
            "the diagonal is chance."
        )
        yield Chart("gains", _("Gains: {validation}", validation=validation), reading)
