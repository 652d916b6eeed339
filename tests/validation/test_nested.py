"""The batch engine against one fit at a time through the public estimators."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import discrim
from discrim.fitting import samples
from discrim.validation import nested

ESTIMATORS = {
    "linear": discrim.LinearDiscriminant,
    "quadratic": discrim.QuadraticDiscriminant,
    "fisher": discrim.FisherDiscriminant,
    "distance": discrim.DistanceDiscriminant,
    "logistic": discrim.LogisticClassifier,
}
FRACTIONS = [0.03, 0.1, 0.5, 1]


def splits(experiment, repeat):
    design = experiment.design
    draw, population, tested = design.draw(repeat), design.population, design.tested
    for size, test_size in zip(design.sizes, draw.test_sizes, strict=True):
        train, test = draw.train[:size], draw.test[:test_size]
        yield population.block(train).x, population.y[train], tested.block(test).x, tested.y[test]


def estimator_for(entry, **options):
    estimator = ESTIMATORS[entry.method]()
    options["priors"] = entry.priors
    return estimator.set_params(**{k: v for k, v in options.items() if k in estimator.get_params()})


def check_against_refits(experiment, make, adjust=lambda x, test: test, repeats=(0, 1)):
    """Returns how many fits agreed on their counts, and how many on failing."""
    agreed = failed = 0
    for repeat in repeats:
        counted, result = experiment.classify(repeat)
        for point, (x, y, test, actual) in enumerate(splits(experiment, repeat)):
            for row, entry in enumerate(experiment.entries):
                try:
                    predicted = make(entry).fit(x, y).predict(adjust(x, test))
                except ValueError:
                    assert result.failed[entry.position, point], (entry, point)
                    failed += 1
                    continue
                expected = metrics.confusion_matrix(actual, predicted, labels=np.unique(y))
                assert counted[row, point, :, :-1].tolist() == expected.tolist(), entry
                agreed += 1
    return agreed, failed


@pytest.mark.parametrize("design", ["holdout", "bootstrap", "resubstitution"])
@pytest.mark.parametrize("counts", [(120, 60), (70, 50, 40)])
def test_confusion_counts_equal_those_of_single_fits(spy, generated, design, counts):
    options = {"methods": list(ESTIMATORS), "fractions": FRACTIONS, "design": design}
    _, experiment = spy(generated(counts), repeats=1, **options)
    agreed, failed = check_against_refits(experiment, estimator_for)
    assert agreed >= 36
    assert failed >= 3


@pytest.mark.parametrize(
    ("methods", "options"),
    [
        (["linear", "quadratic", "fisher", "distance"], {"shrinkage": "auto"}),
        (["quadratic", "distance"], {"pooling": 0.5}),
        (["fisher"], {"functions": 1, "covariance": "average"}),
        (["distance"], {"covariance": "identity"}),
        (["distance"], {"covariance": "pooled", "shrinkage": 0.3}),
        (["logistic"], {"firth": True}),
    ],
)
def test_options_reach_the_methods_that_take_them(spy, generated, methods, options):
    data = generated((70, 50, 40))
    _, experiment = spy(data, methods=methods, fractions=FRACTIONS, repeats=1, **options)
    agreed, _ = check_against_refits(experiment, lambda entry: estimator_for(entry, **options))
    assert agreed >= 6


@pytest.mark.parametrize("counts", [(120, 60), (70, 50, 40)])
def test_costs_change_the_decisions(spy, generated, counts):
    data, costs = generated(counts), {("g01", "g00"): 5}
    _, experiment = spy(data, costs=costs, fractions=[0.5, 1], repeats=1)
    agreed, _ = check_against_refits(experiment, lambda e: estimator_for(e, costs={(1, 0): 5}))
    assert agreed == 16


def test_stepwise_selection_is_redone_in_each_fit(spy, generated):
    data, methods = generated(p=12), ["linear", "quadratic"]
    _, experiment = spy(data, methods=methods, stepwise="both", fractions=[0.3, 0.6, 1], repeats=1)
    chosen = {
        tuple(discrim.StepwiseSelector().fit(x, y).get_support())
        for repeat in (0, 1)
        for x, y, *_ in splits(experiment, repeat)
    }
    assert len(chosen) > 1
    agreed, _ = check_against_refits(
        experiment, lambda entry: make_pipeline(discrim.StepwiseSelector(), estimator_for(entry))
    )
    assert agreed == 24


def test_logistic_selection_equals_that_of_an_analysis(spy, generated):
    options = {"stepwise": "both", "priors": "equal"}
    _, experiment = spy(
        generated(p=8), methods="logistic", fractions=[0.4, 1], repeats=1, **options
    )
    counted, _ = experiment.classify(0)
    for point, (x, y, test, actual) in enumerate(splits(experiment, 0)):
        train, test = (
            pl.DataFrame(values, orient="row").with_columns(group=codes)
            for values, codes in ((x, y), (test, actual))
        )
        analysis = discrim.analyze(train, "group", method="logistic", test=test, folds=2, **options)
        counts = analysis.tables["confusion"].filter(validation="test")["count"].to_list()
        assert counted[0, point, :, :-1].ravel().tolist() == counts


def test_with_nothing_selected_the_priors_decide(generated):
    options = {"stepwise": "forward", "p_enter": 1e-9, "priors": "proportional"}
    study = discrim.compare(generated(gap=0), "group", fractions=0.5, repeats=3, **options)
    table = study.tables["study"]
    assert table.filter(metric="recall")["mean"].to_list() == [1, 0, 1, 0]
    assert table.filter(metric="auc")["mean"].to_list() == pytest.approx([0.5, 0.5])


def test_wide_data_with_shrinkage(spy, generated):
    data = generated((30, 30), p=400)
    _, experiment = spy(data, shrinkage="auto", fractions=[0.5, 1], repeats=1)
    assert experiment.whole.moments.form == "factored"
    tally = check_against_refits(experiment, lambda entry: estimator_for(entry, shrinkage="auto"))
    assert tally == (8, 8)  # logistic takes no shrinkage, and fails


def at_means_if_unseen(x, test, span):
    seen, test = {tuple(row) for row in x[:, span]}, test.copy()
    test[[tuple(row) not in seen for row in test[:, span]], span] = x[:, span].mean(axis=0)
    return test


def test_a_level_absent_from_training_takes_the_training_means(spy, generated):
    levels = ["a"] * 4 + ["b", "c"] * 86 + ["d"] * 4
    data = generated().with_columns(kind=pl.Series(levels))
    study, experiment = spy(data, fractions=[0.15, 0.3, 1], repeats=4)

    neutralize = partial(at_means_if_unseen, span=slice(4, None))
    assert check_against_refits(experiment, estimator_for, neutralize, range(4)) == (48, 0)
    assert "absent_level" in study.tables["notes"]["code"]


def test_separated_and_singular_samples_of_german_credit(spy, shared):
    data = pl.read_csv(shared / "data/german_credit.csv").rename({"risk": "group"})
    study, experiment = spy(data, fractions=[0.05, 0.1, 0.2, 0.5, 1], repeats=2)

    def neutralize(x, test):
        for term in experiment.whole.terms:
            if term.categorical:
                test = at_means_if_unseen(x, test, term.span)
        return test

    assert check_against_refits(experiment, estimator_for, neutralize) == (32, 8)
    assert study.tables["study"]["firth_fits"].max() == 2


def test_a_fixed_test_set(spy, generated):
    test = generated((25, 35), seed=1)
    study, experiment = spy(generated(), test=test, fractions=[0.3, 1], repeats=2)
    assert experiment.design.sizes.tolist() == [54, 180]
    _, _, rows, _ = next(splits(experiment, 1))
    assert sorted(rows[:, 0]) == sorted(test["x0"])
    assert check_against_refits(experiment, estimator_for) == (16, 0)
    assert study.tables["differences"]["p"].is_null().all()


def test_outside_classifiers_see_the_same_samples(spy, generated):
    outside = {"KNeighborsClassifier": KNeighborsClassifier(6), "LinearSVC": LinearSVC()}
    options = {"priors": "proportional", "fractions": FRACTIONS, "repeats": 1}
    _, experiment = spy(generated((70, 50, 40)), methods=list(outside.values()), **options)
    assert [entry.priors for entry in experiment.entries] == ["proportional", None]
    assert not hasattr(outside["LinearSVC"], "coef_")
    assert check_against_refits(experiment, lambda entry: outside[entry.method]) == (14, 2)


def test_outside_probabilities_are_shifted_by_the_priors(generated):
    methods = ["linear", {"copy": discrim.LinearDiscriminant()}]
    study = discrim.compare(generated(), "group", methods=methods, fractions=[0.5, 1], repeats=3)
    ours, theirs = (study.repeats.filter(method=name)["value"] for name in ("linear", "copy"))
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize("design", ["holdout", "bootstrap"])
@pytest.mark.parametrize("counts", [(120, 60), (70, 50, 40)])
@pytest.mark.parametrize("decimals", [0, 9])
def test_metrics_equal_scikit_learn_s(spy, generated, design, counts, decimals):
    data = generated(counts, p=2).with_columns(pl.selectors.float().round(decimals))
    study, experiment = spy(data, methods="linear", design=design, fractions=[0.4, 1], repeats=2)
    shares, repeats = np.divide(counts, sum(counts)), study.repeats
    for fraction, (x, y, test, actual) in zip([0.4, 1], splits(experiment, 1), strict=True):
        for entry in experiment.entries:
            model = estimator_for(entry).fit(x, y)
            predicted, posteriors = model.predict(test), model.predict_proba(test)
            scores = posteriors.round(13)[:, 1 if len(counts) == 2 else slice(None)]
            recall = metrics.recall_score(actual, predicted, average=None)
            expected = [
                metrics.accuracy_score(actual, predicted),
                metrics.balanced_accuracy_score(actual, predicted),
                np.bincount(actual).max() / len(actual),
                metrics.cohen_kappa_score(actual, predicted),
                *[shares @ (1 - recall)] * 2,
                metrics.roc_auc_score(actual, scores, multi_class="ovo"),
                metrics.log_loss(actual, posteriors),
                metrics.brier_score_loss(actual, posteriors),
                *recall,
            ]
            found = repeats.filter(repeat=2, fraction=fraction, priors=entry.priors)["value"]
            np.testing.assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize("design", ["holdout", "bootstrap"])
def test_batch_sizes_change_nothing(generated, monkeypatch, design):
    data = generated((70, 50, 40)).with_columns(kind=pl.Series(["a"] * 5 + ["b"] * 155))
    options = {"methods": list(ESTIMATORS), "fractions": FRACTIONS, "design": design, "repeats": 2}
    whole = discrim.compare(data, "group", **options).repeats["value"]
    monkeypatch.setattr(samples, "_BATCH_SCATTER", 230)
    monkeypatch.setattr(nested, "_BATCH_VALUES", 250)
    pieces = discrim.compare(data, "group", **options).repeats["value"]
    np.testing.assert_allclose(pieces, whole, rtol=1e-6)


def test_units_and_origin_change_nothing(generated):
    data = generated().with_columns((pl.selectors.float() * 1024).round() / 1024)
    moved = data.with_columns(pl.col("x0") + 1e9, pl.col("x1") * 1e-5, flat=0.1)
    options = {"methods": list(ESTIMATORS), "fractions": [0.3, 1], "repeats": 3}
    study = discrim.compare(moved, "group", **options)
    plain = discrim.compare(data, "group", **options)
    np.testing.assert_allclose(study.repeats["value"], plain.repeats["value"], atol=1e-5)
    assert study.tables["dropped"]["variable"].to_list() == ["flat"]
