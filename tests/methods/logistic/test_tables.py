import numpy as np
import polars as pl
import pytest
from helpers import analyze, assert_same_tables, confusion, frame, note_codes, random_cases, values
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris

import discrim
from discrim.numerics import tally
from discrim.numerics.logistic import inference

OWN = ["logistic_coefficients", "logistic_fit", "logistic_terms", "hosmer_lemeshow"]


def logistic(data, **options):
    return analyze(data, method="logistic", folds=2, **options)


def two_groups(n=150):
    return frame(*random_cases(4, (2 * n, n), gap=0.5))


def separation_notes(analysis):
    return list(values(analysis, "notes", "text", code="separation"))


def with_pure_level(level):
    data = two_groups()
    jobs = np.random.default_rng(0).choice(["a", "b", "c"], len(data))
    jobs[(jobs == level) & (data["group"] == 0).to_numpy()] = "c"
    return data.with_columns(job=jobs)


def test_vowel(shared):
    train, test = (shared / "data" / f"vowel_{part}.csv" for part in ("train", "test"))
    analysis = discrim.analyze(train, group="y", method="logistic", test=test)
    errors = [m.sum() - m.trace() for m in (confusion(analysis, v) for v in ("training", "test"))]
    assert errors == [118, 237]
    assert_allclose(values(analysis, "logistic_fit", "log_likelihood"), -338.498924, atol=1e-6)


def test_one_binary_variable_by_hand():
    analysis = logistic(frame([[0], [0], [1], [1]], [0, 1, 0, 1], n=[30, 10, 15, 25]), weights="n")
    slope = values(analysis, "logistic_coefficients", "odds_ratio", "se", variable="x1")
    assert_allclose(slope, [[5, np.sqrt(1 / 30 + 1 / 10 + 1 / 15 + 1 / 25)]])
    full = np.log([0.75, 0.25, 0.375, 0.625]) @ [30, 10, 15, 25]
    null = np.log([45 / 80, 35 / 80]) @ [45, 35]
    nagelkerke = (1 - np.exp((null - full) / 40)) / (1 - np.exp(null / 40))
    measures = values(analysis, "logistic_fit", "mcfadden", "nagelkerke", "bic")
    assert_allclose(measures, [[1 - full / null, nagelkerke, 2 * np.log(80) - 2 * full]])
    assert note_codes(analysis, "hosmer_lemeshow") == ["too_few_classes"]


def test_priors_and_costs_leave_the_model_alone():
    shifted = logistic(two_groups(), priors="equal", costs={("1", "0"): 5})
    assert_same_tables(logistic(two_groups()), shifted, OWN)


@pytest.mark.parametrize("firth", [False, True])
def test_another_reference_turns_the_odds_over(firth):
    data = frame(*random_cases(0, (40, 40, 40), gap=0.4))
    first, last = logistic(data, firth=firth), logistic(data, firth=firth, reference="2")
    assert values(last, "logistic_fit", "reference").tolist() == ["2"]
    assert_allclose(
        values(first, "logistic_coefficients", "odds_ratio", "odds_low", "odds_high", group="2"),
        1 / values(last, "logistic_coefficients", "odds_ratio", "odds_high", "odds_low", group="0"),
        rtol=1e-6,
    )
    assert_same_tables(first, last, ["logistic_terms"], tolerance=1e-6)


@pytest.mark.parametrize(("level", "named"), [("b", "is job=b."), ("a", "is job.")])
def test_the_note_names_the_level_or_its_column(level, named):
    (note,) = separation_notes(logistic(with_pure_level(level)))
    assert named in note
    assert "x1" not in note


def test_the_note_names_the_group_that_is_split_off():
    x, y = random_cases(0, (40, 40, 40), gap=0.3)
    x[y == 1, 2] += 30
    (note,) = separation_notes(logistic(frame(x, np.array(["ash", "elm", "oak"])[y])))
    assert "tell elm from the other groups" in note
    assert note.endswith("is x3.")


def test_a_large_model_profiles_the_separating_variable_only(monkeypatch):
    data = with_pure_level("b")
    limits = "logistic_coefficients", "estimate", "se", "odds_high"
    whole = values(logistic(data), *limits)
    monkeypatch.setattr(inference, "_BUDGET", 0)
    analysis = logistic(data)
    estimate, se, high = values(analysis, *limits).T
    profiled = values(analysis, "logistic_coefficients", "variable") == "job=b"
    assert_allclose(high, np.where(profiled, whole[:, 2], np.exp(estimate + 1.959964 * se)), 1e-6)
    assert note_codes(analysis, "logistic_terms") == ["plain_test"]


def test_a_note_says_when_the_search_for_far_limits_is_cut_short(monkeypatch):
    iris = frame(*load_iris(return_X_y=True))
    assert "profile_unsettled" not in note_codes(logistic(iris), "logistic_coefficients")
    monkeypatch.setattr(inference, "_BUDGET_FOR_BRANCHES", 0)
    assert "profile_unsettled" in note_codes(logistic(iris), "logistic_coefficients")


def test_binned_scores_give_nearly_the_exact_tests(monkeypatch):
    data = two_groups(10_000)
    exact = logistic(data)
    monkeypatch.setattr(tally, "_MOST_SCORES_KEPT", 0)
    binned = logistic(data)
    assert note_codes(binned, "hosmer_lemeshow") == ["binned"]
    assert_same_tables(exact, binned, ["auc_interval"], tolerance=1e-4)
    statistics = [values(analysis, "hosmer_lemeshow", "chi2") for analysis in (exact, binned)]
    assert_allclose(*statistics, rtol=0.05)


def test_the_auc_interval_is_about_the_reported_auc():
    analysis = logistic(two_groups(), test=two_groups(60))
    intervals = analysis.tables["auc_interval"]
    assert intervals["validation"].to_list() == ["training", "kfold", "test"]
    assert_allclose(intervals["auc"], values(analysis, "performance", "auc"))
    assert intervals.select((pl.col("low") < pl.col("auc")).all()).item()


@pytest.mark.parametrize("code", [87_654_321, 1e13])
def test_a_wild_value_in_two_groups_that_are_not_the_reference(code):
    """Such rows force two slopes to be equal; moving them still farther changes nothing."""
    random = np.random.default_rng(3)
    x = random.normal(size=150)
    y = (np.outer(x, [0, 1, 1]) + random.gumbel(size=(150, 3))).argmax(axis=1)

    def coefficients(far):
        data = pl.DataFrame({"x": [*x, far, far], "group": [*y, 1, 2]})
        analysis = logistic(data)
        return [values(analysis, "logistic_coefficients", name) for name in ("estimate", "se")]

    assert_allclose(coefficients(code), coefficients(1e5), atol=1e-4)


@pytest.mark.parametrize("seed", [0, 5, 8])
def test_profile_limits_with_several_ridges_ignore_units_and_repetition(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(35, 3))
    y = (5 * x @ random.normal(size=(3, 2)) + random.gumbel(size=(35, 2))).argmax(axis=1)
    levels = random.choice(list("pqrs"), 35, p=[0.5, 0.3, 0.17, 0.03])
    data = pl.DataFrame(x, schema=list("abc")).with_columns(level=levels, group=y)
    weights = np.random.default_rng(seed).integers(1, 4, 35)
    repeated = logistic(data[np.repeat(np.arange(35), weights)])
    weighted = logistic(data.with_columns(pl.col("a") * 1000, w=weights), weights="w")
    for limit in ("odds_low", "odds_high"):
        both = (values(one, "logistic_coefficients", limit)[2:] for one in (repeated, weighted))
        assert_allclose(*(np.log(odds.astype(float)) for odds in both), atol=1e-4)
