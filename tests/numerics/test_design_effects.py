"""Design effects, against their definition worked out by least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from discrim.numerics.cases import ArrayCases, counted_rows
from discrim.numerics.design_effects import DesignEffects
from discrim.numerics.logistic.criterion import LikelihoodCriterion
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


def entry_p(x, y, units, terms=None):
    """By F, and by likelihood ratio."""
    cases, terms = ArrayCases(x, y, 2, subjects=units), terms or numeric_terms(x.shape[1])
    moments, sampling = gather_moments(cases, "pooled"), Sampling(True, units=(units.max() + 1,))
    design = DesignEffects(counted_rows(cases), sampling, moments, terms)
    criteria = (
        WilksCriterion(moments, terms, design),
        LikelihoodCriterion(cases, moments, terms, design=design),
    )
    return np.exp([one.entry_tests(np.arange(len(terms))).log_p for one in criteria])


def test_a_plain_effect_in_a_group_of_three_subjects_enters():
    rng, units = np.random.default_rng(0), np.arange(33).repeat(6)
    x = rng.normal(size=(33, 40))[units] + rng.normal(size=(198, 40)) + 3 * (units < 3)[:, None]
    assert (entry_p(x, 1 * (units < 3), units) < 0.05).mean(axis=1).min() > 0.9


def test_the_level_of_one_large_subject_is_not_taken_for_its_groups():
    rng, units = np.random.default_rng(0), np.arange(30).repeat([200] + [4] * 29)
    x = rng.normal(size=(30, 100))[units] + rng.normal(size=(316, 100))
    assert (entry_p(x, units % 2, units) < 0.05).mean(axis=1).max() < 0.08


def test_a_factor_of_equal_subjects_has_the_f_of_one_row_for_each():
    levels = np.eye(8)[np.random.default_rng(0).permutation(20) % 8][:, 1:]
    y, units, terms = np.arange(20) % 2, np.arange(20).repeat(6), [Term(0, 7)]
    once = WilksCriterion(gather_moments(ArrayCases(levels, y, 2), "pooled"), terms)
    expected = np.exp(once.entry_tests(np.arange(1)).log_p)
    assert_allclose(entry_p(levels[units], y[units], units, terms)[0], expected)
