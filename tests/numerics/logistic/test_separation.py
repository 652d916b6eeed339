import numpy as np
import pytest
from logistic_cases import fit, is_separated, outcomes, prepared, small_problem
from sklearn.datasets import load_iris

from discrim.numerics.logistic import Separation
from discrim.numerics.logistic.problem import single_problem
from discrim.numerics.logistic.separation import explain_separation, separating_direction


def explained(x, y):
    cases, moments, kept = prepared(x, y)
    return explain_separation(single_problem(cases, moments, kept))


def test_the_fit_and_our_programme_agree_with_the_whole_programme():
    verdicts = []
    for seed in range(150):
        x, y = small_problem(seed)
        truth = is_separated(x, y)
        cases, moments, kept = prepared(x * 10.0 ** (seed % 7 - 3) + seed % 2 * 128, y)
        assert (fit(cases.x, y).separation is not None) == truth, seed
        assert separating_direction(single_problem(cases, moments, kept)).any() == truth, seed
        verdicts.append(truth)
    assert 30 < sum(verdicts) < 120


@pytest.mark.parametrize(("overlap", "separated"), [(1e-6, False), (0, True), (-1e-6, True)])
def test_the_least_overlap_decides(overlap, separated):
    assert fit([1, 2, 3, 4 + overlap, 4, 5, 6, 7], [0] * 4 + [1] * 4).firth == separated


def test_a_variable_that_separates_alone_is_named_alone():
    x = np.random.default_rng(0).normal(size=(200, 5))
    assert explained(x, (x[:, 3] > 0.4).astype(int)) == [Separation((3,), (0, 1))]


def test_variables_that_separate_only_together():
    x = np.random.default_rng(0).integers(0, 9, size=(300, 4))
    assert explained(x, (x[:, 0] > x[:, 2]).astype(int)) == [Separation((0, 2), (0, 1))]


def test_each_pure_level_is_found():
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=(200, 2)), np.zeros((200, 2))])
    y = outcomes(rng, x, 2, 0.5)
    x[np.flatnonzero(y)[:3], 2] = x[np.flatnonzero(y == 0)[:5], 3] = 1
    assert fit(x, y).separation == Separation((2, 3), (0, 1))
    assert {variable for found in explained(x, y) for variable in found.variables} == {2, 3}


def test_only_setosa_is_separated():
    x, y = load_iris(return_X_y=True)
    assert fit(x, y).separation.groups == (0,)
    assert [(len(found.variables), found.groups) for found in explained(x, y)] == [(1, (0,))]


def test_one_of_many_groups_behind_a_narrow_margin():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(900, 5))
    y = outcomes(rng, x, 8)
    y[x @ [1, -1, 0.5, 2, 1] > 4] = 8
    assert fit(x, y).separation.groups == (8,)


def test_a_giveaway_is_named_alone_among_strong_variables():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(40, 3))
        y = outcomes(rng, x, 2 + seed % 2, 5.0)
        found = explained(np.column_stack([x, (y + 1) / 10]), y)
        assert all(len(separation.variables) == 1 for separation in found), seed
