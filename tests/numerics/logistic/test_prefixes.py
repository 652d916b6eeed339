import numpy as np
import pytest
from logistic_cases import fit, outcomes, prepared, separated_problem
from numpy.testing import assert_allclose

from discrim.numerics.cases import Block
from discrim.numerics.logistic import fit_logistic_prefixes
from discrim.numerics.moments import Moments
from discrim.numerics.screening import screen


def assert_equals_single_fits(x, y, sizes, weights=None, firth=False):
    def prefix(size):
        return x[:size], y[:size], None if weights is None else weights[:size], y.max() + 1

    each = [prepared(*prefix(size))[1] for size in sizes]
    names = "counts", "origin", "means", "scatter"
    moments = Moments(*(np.stack([getattr(m, name) for m in each]) for name in names), "pooled")
    screening = screen(moments)
    rows = Block(x, y, weights, range(len(y)))
    batch = fit_logistic_prefixes(
        rows, np.array(sizes), moments, screening.kept, firth=firth, skip=screening.failed
    )
    assert (batch.failed == screening.failed).all()
    evidence = batch.rule(x[:300])
    assert np.isfinite(evidence[batch.failed]).all()
    for index in np.flatnonzero(~batch.failed):
        single = fit(*prefix(sizes[index]), firth=firth)
        assert batch.firth[index] == single.firth
        assert_allclose(evidence[index], single.rule(x[:300]), atol=2e-5, rtol=1e-5)
    return batch


def mixed_table(seed, n, g):
    """Numbers, and two categorical columns whose rare levels small samples lack."""
    rng = np.random.default_rng(seed)
    levels = [np.eye(5)[rng.choice(5, n, p=[0.03, 0.5, 0.3, 0.15, 0.02])][:, 1:] for _ in range(2)]
    x = np.column_stack([rng.normal(size=(n, 3)), *levels])
    return x, outcomes(rng, x, g, 0.4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("g", [2, 3, 7])
def test_nested_samples(seed, g):
    x, y = mixed_table(seed, 1500, g)
    batch = assert_equals_single_fits(x, y, [3, 12, 25, 40, 40, 70, 150, 300, 700, 1500])
    assert batch.failed[0]
    assert batch.firth.any()


@pytest.mark.parametrize("seed", range(12))
def test_small_separated_samples_reach_the_same_of_their_maxima(seed):
    x, y = separated_problem(seed)
    assert assert_equals_single_fits(x, y, [len(y) // 2, len(y) * 3 // 4, len(y)]).firth.any()


@pytest.mark.parametrize("firth", [False, True])
def test_weights(firth):
    x, y = mixed_table(5, 600, 2)
    weights = 1.0 * np.random.default_rng(0).integers(0, 3, 600)
    assert_equals_single_fits(x, y, list(range(60, 601, 60)), weights, firth)


def test_many_groups_one_sample_after_another():
    rng = np.random.default_rng(7)
    x = rng.normal(size=(3000, 5))
    batch = assert_equals_single_fits(x, outcomes(rng, x, 12, 0.5), list(range(300, 3001, 300)))
    assert not batch.firth[1:].any()


def test_samples_too_large_to_copy():
    x, y = mixed_table(6, 70_000, 2)
    assert not assert_equals_single_fits(x, y, [2000, 20_000, 50_000, 70_000]).firth.any()
