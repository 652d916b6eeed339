"""Design effects, against their definition worked out by least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from discrim.numerics.cases import ArrayCases, counted_rows
from discrim.numerics.design_effects import DesignEffects
from discrim.numerics.moments import gather_moments
from discrim.numerics.survey import Sampling
from discrim.numerics.sweep import WilksCriterion
from discrim.numerics.terms import Term, numeric_terms

TERMS = (Term(0, 1), Term(1, 3), Term(3, 4))


def by_definition(x, y, w, units, strata, model, term):
    def residuals(values, given):
        root = np.sqrt(w)[:, None]
        left = values - given @ np.linalg.lstsq(root * given, root * values)[0]
        return left @ np.linalg.inv(np.linalg.qr(root * left).R)

    def totals(values):
        return np.array([np.bincount(units, w * column) for column in values.T]).T

    one, groups = np.ones((len(y), 1)), np.eye(3)[y][:, 1:]
    given = np.hstack([one, x[:, model]])
    e, d = residuals(x[:, term.span], given), residuals(groups, given)
    u = totals((e[:, :, None] * d[:, None]).reshape(len(y), -1))
    stratum = strata[np.unique(units, return_index=True)[1]]
    variances = sum((stratum == h).sum() * u[stratum == h].var(axis=0, ddof=1) for h in (0, 1))
    regressors = np.hstack([residuals(x[:, model], one), residuals(groups, one)])
    df = len(u) - 2 - (np.square(totals(regressors)) / totals(one)).sum()
    about_mean, explained = (len(u) - 2) * variances.sum(), np.square(u.sum(axis=0)).sum()
    scatter = min(about_mean + explained, about_mean / (1 - explained / e.shape[1]))
    return scatter / u.shape[1] * (w.sum() - 3 - len(model)) / df, df


@pytest.mark.parametrize(("n", "n_units"), [(120, 120), (120, 30), (420, 30), (40_000, 4000)])
def test_a_term_has_one_effect_on_entry_and_on_removal(n, n_units):
    """Also with subjects of more rows than are kept, and with rows for several blocks."""
    rng, clustered = np.random.default_rng(0), n_units < n
    units = rng.permutation(np.append(np.arange(n_units), rng.integers(n_units, size=n - n_units)))
    y, w, strata = rng.integers(3, size=n), rng.uniform(0.2, 1.8, n), units % 2
    x = (rng.normal(size=(n, 4)) + rng.normal(size=(n, 4))[units] + y[:, None]) * [1, 1e6, 1, 2]
    cases = ArrayCases(x, y, 3, w, subjects=units if clustered else None, strata=strata)
    sampling = Sampling(clustered, True, (len(set(units)) // 2,) * 2)
    design = DesignEffects(counted_rows(cases), sampling, gather_moments(cases, "pooled"), TERMS)
    removal = np.transpose(design(np.ones(4, dtype=bool), np.arange(3), removing=True))
    for position, term in enumerate(TERMS):
        others = np.ones(4, dtype=bool)
        others[term.span] = False
        expected = by_definition(x, y, w, units, strata, np.flatnonzero(others), term)
        assert_allclose(np.ravel(design(others, np.array([position]), removing=False)), expected)
        assert_allclose(removal[position], expected)


@pytest.mark.parametrize("rare", [False, True])
def test_subject_noise_enters_no_more_often_than_the_threshold_says(rare):
    """With 10 subjects against 50. A rare trait is often absent from the 10."""
    units, p = np.arange(300) // 5, 600
    x = np.random.default_rng(0).normal(size=(60, p))[units]
    cases = ArrayCases(1.0 * (x > 1) if rare else x, 1 * (units < 10), 2, subjects=units)
    moments, terms = gather_moments(cases, "pooled"), numeric_terms(p)
    design = DesignEffects(counted_rows(cases), Sampling(True, units=(60,)), moments, terms)
    tests = WilksCriterion(moments, terms, design).entry_tests(np.arange(p))
    assert 0 < np.mean(tests.log_p < np.log(0.05)) < 0.065
