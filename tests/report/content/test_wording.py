"""What a referee would hold against a report: each sentence is true of the figures beside it."""

import re

import numpy as np
import polars as pl
import pytest
from helpers import analyze, frame, random_cases, values
from sklearn.datasets import load_iris

from discrim.report.content import document
from discrim.report.document import Chart, Grid, paragraph

X, Y = random_cases(3, (70, 50), gap=0.7)
TWO, THREE = frame(X, Y), frame(*random_cases(1, (40, 40, 40), gap=0.7))
LOGISTIC = {"method": "logistic", "folds": 2}


def items(analysis):
    return [item for part in document(analysis.results, "en").sections for item in part.items]


def words(analysis):
    """The findings, the captions and the methods."""
    findings = document(analysis.results, "en").overview.findings
    said = [sentence for finding in findings for sentence in finding.sentences]
    for item in items(analysis):
        if isinstance(item, Grid | Chart):
            said += [item.reading, *item.notes]
        elif not hasattr(item, "title"):
            said.append(item)
    return paragraph(said, "en")


def exhibits(**options):
    found = items(analyze(TWO.with_row_index("case"), variables=["x1", "x2", "x3"], **options))
    grids = [item.source for item in found if isinstance(item, Grid)]
    return grids, {item.name for item in found if isinstance(item, Chart)}


def test_a_logistic_report_is_short_unless_an_option_calls_for_more():
    grids, charts = exhibits(**LOGISTIC)
    assert charts == {"odds_ratios", "roc", "calibration"}
    assert (grids.count("confusion"), grids.count("misclassified")) == (1, 0)
    assert "sections='all'" in words(analyze(TWO, **LOGISTIC))
    grids, more = exhibits(**LOGISTIC, terms="x1^2", cutoff=0.3, id="case")
    assert (more - charts, grids.count("misclassified")) == ({"effects", "cost"}, 1)
    grids, charts = exhibits(**LOGISTIC, sections="accuracy")
    assert charts == {"confusion", "roc", "calibration", "cost", "gains"}
    assert (grids.count("confusion"), grids.count("misclassified")) == (2, 1)


@pytest.mark.parametrize("positive", ["1", "2"])
def test_of_three_groups_the_findings_speak_of_the_positive_one(positive):
    analysis = analyze(THREE, **LOGISTIC, positive=positive)
    area = values(analysis, "diagnostics", "value", group=positive, measure="auc")[-1]
    text = words(analysis)
    assert f"The AUC of '{positive}' against the rest is {area:.3f}" in text
    assert "The mean AUC over pairs of groups" in text
    assert f"The odds ratios of '{positive}' against '0'" in text
    assert re.findall(r"'(\d)' against the rest: the calibration slope", text) == [positive]


@pytest.mark.parametrize("options", [{"method": "fisher"}, {"costs": {(1, 0): 3}}])
def test_the_methods_name_the_positive_group_where_no_cutoff_does(options):
    assert "The positive group was '1'." in words(analyze(TWO, **options))


@pytest.mark.parametrize("names", [("positive", "negative"), ("Y", "N"), ("阳性", "阴性")])
def test_a_group_called_positive_is_positive_though_it_is_the_larger(names):
    named = TWO.with_columns(group=pl.Series(names).gather(Y))
    assert analyze(named).results.settings["positive_group"] == names[0]


def test_given_priors_are_blamed_for_the_calibration_intercept():
    assert "move the intercept" in words(analyze(TWO, priors={0: 0.95, 1: 0.05}))
    assert "move the intercept" not in words(analyze(TWO))


def test_no_cutoff_is_advised_beside_costs_which_refuse_one():
    assert "youden" in words(analyze(TWO))
    assert "youden" not in words(analyze(TWO, costs={(1, 0): 3}))


def test_a_rule_without_priors_has_none_in_its_predictive_values():
    assert "as the priors say" not in words(analyze(TWO, method="fisher"))


def test_weighted_counts_do_not_pass_for_cases():
    weights = np.where(Y, 0.11, 1.3) * np.random.default_rng(0).uniform(1, 2, len(Y))
    analysis = analyze(frame(X, Y, w=weights), **LOGISTIC, survey_weights="w", sections="all")
    text = words(analysis)
    assert "in 120 cases, with weighted counts" in text
    assert "by the F distribution" in text
    assert not re.search("for each slope|small groups are rough|random sample", text)
    assert "The counts are weighted" in analysis.summary()


def test_a_permutation_test_rejects_at_its_level_and_owns_up_to_too_few_shuffles():
    enough, too_few = (words(analyze(TWO, permutations=count)) for count in (19, 9))
    assert "is better than chance" in enough
    assert "p = 0.050" in enough
    assert ("So few shuffles" in enough, "So few shuffles" in too_few) == (False, True)


def test_the_methods_give_the_knots_of_a_spline():
    text = words(analyze(TWO, terms="spline(x1)"))
    knots = re.search(r"spline of x1 .*\(Harrell, 2015\), with knots at: (.*?)\. ", text)[1]
    expected = np.quantile(X[:, 0], [0.05, 0.35, 0.65, 0.95])
    assert list(map(float, knots.split(", "))) == pytest.approx(expected, abs=0.1)


def test_cases_that_a_zero_prior_sends_elsewhere_are_no_outliers():
    data = frame(*random_cases(2, (25, 25, 25), gap=8))
    assert "lie far from their group" not in words(analyze(data, priors={0: 0, 1: 1, 2: 1}))


def test_a_group_that_is_told_apart_for_certain_has_no_calibration_intercept():
    analysis = analyze(frame(*load_iris(return_X_y=True)))
    found = values(
        analysis, "diagnostics", "high", validation="loo", measure="calibration_intercept"
    )
    assert np.isnan(found).tolist() == [True, False, False]


def test_the_plot_of_the_original_functions_comes_before_the_rotated_ones():
    found = [item for item in items(analyze(THREE, rotate=True)) if isinstance(item, Grid | Chart)]
    names = [item.source if isinstance(item, Grid) else item.name for item in found]
    assert names.index("loadings") < names.index("rotation")


def with_gaps():
    return TWO.with_columns(pl.when(pl.int_range(len(TWO)) % 3 > 0).then("x1"))


@pytest.mark.parametrize("method", ["linear", "fisher", "logistic"])
def test_an_equation_says_what_stands_for_a_missing_value(method):
    said = words(analyze(with_gaps(), method=method, folds=2))
    assert "A missing value is first filled in" in said
    assert "A term marked (missing) is 1 if the case lacks that value" in said
    assert "missing" not in words(analyze(TWO, method=method, folds=2, sections=["findings"]))


def test_plotted_odds_ratios_are_per_the_deviation_of_the_observed_values():
    data = with_gaps()
    analysis = analyze(data, **LOGISTIC)
    slope = analysis.tables["logistic_coefficients"].filter(variable="x1")["estimate"].item()
    points = analysis.plot("odds_ratios").axes[0].collections[-1].get_offsets()
    assert points[0, 0] == pytest.approx(np.exp(slope * data["x1"].std()), rel=1e-9)


def test_a_test_sets_figures_are_not_said_to_be_the_training_cases():
    analysis = analyze(TWO, test_size=0.3, **LOGISTIC)
    accuracy = document(analysis.results, "en").overview.findings[0]
    assert str(accuracy.sentences[-1]).startswith("The next paragraphs are from the training")
    assert "the share called positive and the cost follow the priors" in words(analysis)
    assert "its intercept with the slope held at 1" in words(analysis)
