"""The penalised likelihood has several maxima, and the estimate should be the highest."""

import json
from pathlib import Path

import numpy as np
import pytest
from logistic_cases import equations, fit, penalised, prepared, separated_problem
from numpy.testing import assert_allclose
from scipy import optimize

from discrim.numerics.logistic.inference import Inference

HERE = Path(__file__).parent


def test_a_sample_whose_nearest_maximum_is_the_lower():
    table = np.loadtxt(HERE / "firth_local.csv", delimiter=",", skiprows=1)
    estimate = equations(fit(table[:, :-1], table[:, -1].astype(int)))
    assert_allclose(estimate[0, 4:], [0.75, -0.10], atol=0.005)


def test_the_penalised_likelihood_is_never_below_brglm2s():
    """Both estimates are put into one textbook formula. brglm2.R made the other's."""
    gains = []
    for seed, theirs in enumerate(json.loads((HERE / "brglm2.json").read_text())):
        x, y = separated_problem(seed)
        ours = equations(fit(x, y))
        gains.append(penalised(ours, x, y) - penalised(np.reshape(theirs, ours.shape), x, y))
    assert len(gains) == 300
    assert min(gains) > -1e-9
    # Mostly the two are the same maximum, which shows that the problems are the same too.
    assert 200 < np.sum(np.abs(gains) < 1e-6) < 270


@pytest.mark.parametrize(
    ("seed", "point"),
    [
        (12, [[-11.62, -1.67, 5.72, -41.94], [-27.27, 16.14, -7.45, -78.19]]),
        (
            5,
            [
                [1.066, 1.305, 2.149, 2.081, -2.848, 1.164, -3.141, -4.739],
                [0.384, -0.87, -1.162, 0.618, 0.11, -2.063, -1.204, -2.098],
            ],
        ),
    ],
)
def test_the_intervals_hold_a_point_that_fits_well_enough_on_a_far_branch(seed, point):
    x, y = separated_problem(seed)
    found = Inference(prepared(x, y)[0], fit(x, y), 0).coefficients()
    assert 2 * (penalised(found.estimate, x, y) - penalised(np.array(point), x, y)) < 3.8414
    assert ((found.low <= point) & (point <= found.high)).all()


def test_a_term_is_tested_against_the_highest_maximum_without_it():
    x, y = separated_problem(14)
    estimate, random = equations(fit(x, y)), np.random.default_rng(0)

    def without_the_term(others):
        return -penalised(np.insert(others, 5, 0.0)[None], x, y)

    starts = np.delete(estimate[0], 5) * random.uniform(0, 3, (16, 7))
    best = min(optimize.minimize(without_the_term, start).fun for start in starts)
    tests = Inference(prepared(x, y)[0], fit(x, y), 0).term_tests([np.array([4])])
    assert_allclose(tests.chi2, 2 * (penalised(estimate, x, y) + best), atol=1e-4)


@pytest.mark.parametrize("far", [1e6, 1e12])
def test_one_wild_value_does_not_hold_a_slope_at_zero_in_a_large_table(far):
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=(20_000, 8)), np.zeros(20_000)])
    y = (x[:, 0] > random.logistic(size=len(x))).astype(int)
    x[np.flatnonzero(y)[:3], 8] = 1
    wild = fit(np.vstack([x, far * np.eye(9)[0]]), np.append(y, 1))
    assert wild.firth
    assert_allclose(equations(wild), equations(fit(x, y)), atol=1e-5)


def test_of_two_equally_high_maxima_the_same_one_is_taken_in_any_order_of_rows():
    """The two cases of a level are far apart and of different groups, so either can hold it."""
    random = np.random.default_rng(1)
    x = np.column_stack([random.normal(size=200), np.zeros(200)])
    y = (2 * x[:, 0] > random.logistic(size=200)).astype(int)
    x[:2], y[:2] = [[-3, 1], [3, 1]], [0, 1]
    orders = [random.permutation(200) for _ in range(6)]
    estimates = np.array([equations(fit(x[rows], y[rows], firth=True))[0] for rows in orders])
    assert abs(estimates[0, 2]) > 1
    assert_allclose(estimates - estimates[0], 0, atol=1e-6)
