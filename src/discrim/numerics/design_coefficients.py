"""The sandwich covariance of a regression's coefficients, for subjects or a survey.

It is I^-1 V I^-1, with I the information and V the covariance of the total of the rows' scores.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from discrim import progress
from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block, Cases
from discrim.numerics.significance import FTest
from discrim.numerics.survey import (
    Sampling,
    Subjects,
    adjusted_wald_test,
    subject_totals,
    total_covariance,
    wald_statistic,
)
from discrim.numerics.threads import single_threaded_blas
from discrim.numerics.whitening import TOLERANCE

# The correction holds q^2 numbers for each subject. It is made if that is cheap, or if the subjects
# are too few to do without it.
_CHEAP_VALUES, _MOST_VALUES, _SUBJECTS_PER_COEFFICIENT = 1_000_000, 20_000_000, 20
# Pairs of subjects add little to a test of many coefficients, and only there do they cost much.
_MOST_VALUES_PAIRED = 1000
_SUBJECTS_AT_A_TIME = 100


class Derivative(NamedTuple):
    """Of each row's unweighted log likelihood, along a linear function d'b of the coefficients.

    A row's score is the sum of its `slope` d, and its information that of its `curvature` d d'.
    """

    direction: Floats  # (m, q): d
    slope: Floats  # (m,)
    curvature: Floats  # (m,)


Derivatives = Callable[[Block], Iterator[Derivative]]


def has_sandwich(sampling: Sampling, q: int) -> bool:
    """Whether the design calls for one, and that of q coefficients can be had."""
    if sampling.independent or not sampling.can_estimate(q):
        return False
    return sampling.survey or _has_many_units(sampling, q) or _is_corrected(sampling, q)


def _has_many_units(sampling: Sampling, q: int) -> bool:
    return sum(sampling.units) >= _SUBJECTS_PER_COEFFICIENT * q


def _is_corrected(sampling: Sampling, q: int) -> bool:
    most = _CHEAP_VALUES if _has_many_units(sampling, q) else _MOST_VALUES
    return sampling.clustered and not sampling.survey and sum(sampling.units) * q**2 <= most


@single_threaded_blas()
def sandwich(
    cases: Cases, sampling: Sampling, derivatives: Derivatives, uncentring: Floats, n_slopes: int
) -> "Sandwich":
    """Of the coefficients `uncentring @ b`. Each equation has `n_slopes`."""
    scores = partial(_scores, derivatives)
    if _is_corrected(sampling, len(uncentring)):
        each = partial(_subject_information, derivatives, Subjects.of(cases).keys)
        information = cases.map_merge(each, operator.add)
        return CorrectedSandwich.of(subject_totals(cases, scores)[1], information, uncentring)
    information = cases.map_merge(partial(_information, derivatives), operator.add)
    bread = uncentring @ np.linalg.inv(information)
    covariance, df = total_covariance(cases, sampling, scores)
    return SurveySandwich(bread @ covariance @ bread.T, df, n_slopes)


def _scores(derivatives: Derivatives, block: Block) -> Floats:
    return np.asarray(sum(d * slope[:, None] for d, slope, _curvature in derivatives(block)))


def _information(derivatives: Derivatives, block: Block) -> Floats:
    w = block.weight_array()
    return np.asarray(sum((d.T * (w * curvature)) @ d for d, _, curvature in derivatives(block)))


def _subject_information(derivatives: Derivatives, keys: Ints, block: Block) -> Floats:
    """(subjects, q, q). A sparse matrix takes each row's d to the q places of its subject."""
    from scipy.sparse import csc_array

    block = block.counted()
    assert block.subjects is not None
    subjects, w = keys.searchsorted(block.subjects), block.weight_array()

    def products(d: Floats, curvature: Floats) -> Floats:
        m, q = d.shape
        places = (q * subjects[:, None] + np.arange(q)).ravel()
        spread = csc_array((d.ravel(), places, q * np.arange(m + 1)), (len(keys) * q, m))
        return np.asarray(spread @ (d * (w * curvature)[:, None])).reshape(-1, q, q)

    return np.asarray(sum(products(d, curvature) for d, _, curvature in derivatives(block)))


@dataclass(frozen=True)
class SurveySandwich:
    """As in R's `svyglm` and `regTermTest` (Lumley 2004)."""

    covariance: Floats
    design_df: int
    n_slopes: int

    def df(self, tested: Ints) -> float:
        return self.design_df - self.n_slopes if self.design_df > self.n_slopes else np.nan

    def term_test(self, estimates: Floats, tested: Ints) -> tuple[float, float]:
        """Wald's W, and the p of F = W / k for k coefficients."""
        wald = wald_statistic(estimates[tested], self.covariance[np.ix_(tested, tested)])
        return wald, float(FTest.of(wald / len(tested), len(tested), self.df(tested)).p)

    def model_test(self, estimates: Floats, tested: Ints) -> tuple[float, float]:
        return _adjusted_test(estimates, self.covariance, tested, self.design_df)


@dataclass(frozen=True)
class CorrectedSandwich:
    """CR2 and the test HTZ (Pustejovsky and Tipton 2018), for the likelihood's linear model.

    Among coefficients whose information is 1, subject i has the information H_i, its leverage.
    Its score counts (1 - H_i)^-1/2 times, which makes V unbiased if the rows are independent.
    """

    covariance: Floats
    contrasts: Floats  # (q, q): each reported coefficient, in terms of those of information 1
    own: Floats  # (q, subjects, q): H_i^1/2 c for each of the contrasts c, in any rotation
    shared: Floats  # (q, subjects, q): H_i (1 - H_i)^-1/2 c
    untestable: Bools  # (q,): one subject alone decides the coefficient, and has no residual

    @classmethod
    def of(cls, scores: Floats, information: Floats, uncentring: Floats) -> "CorrectedSandwich":
        """From each subject's totals."""
        whitening = np.linalg.inv(np.linalg.cholesky(information.sum(axis=0))).T
        contrasts, (n, q) = uncentring @ whitening, scores.shape
        influences, (own, shared), alone = np.empty((n, q)), np.empty((2, q, n, q)), np.zeros(q)
        for start in range(0, n, _SUBJECTS_AT_A_TIME):
            progress.advance(_("Allowing for the subjects"), start, n)
            part = slice(start, start + _SUBJECTS_AT_A_TIME)
            h, axes = np.linalg.eigh(whitening.T @ information[part] @ whitening)
            h, along = h.clip(0, 1)[:, None], contrasts @ axes
            exact = h > 1 - TOLERANCE
            inflation = np.where(exact, np.inf, 1 - h) ** -0.5
            score = (scores[part] @ whitening)[:, None] @ axes
            influences[part] = (along * inflation * score).sum(axis=2)
            own[:, part] = (along * np.sqrt(h)).swapaxes(0, 1)
            shared[:, part] = ((along * h * inflation) @ axes.mT).swapaxes(0, 1)
            alone += np.square(along * exact).sum(axis=(0, 2))
        untestable = alone > TOLERANCE * np.square(contrasts).sum(axis=1)
        return cls(influences.T @ influences, contrasts, own, shared, untestable)

    @single_threaded_blas()
    def df(self, tested: Ints) -> float:
        """Of the Wishart matrix that varies as much as the covariance of k coefficients does.

        It is k (k + 1) / sum_ij [tr(P_ij^2) + (tr P_ij)^2] over pairs of subjects. With C an
        orthonormal basis of the contrasts, P_ii = C' H_i C, P_ij = -R_i' R_j and
        R_i = H_i (1 - H_i)^-1/2 C.
        """
        q, k = len(self.contrasts), len(tested)
        if not k or self.untestable[tested].any():
            return np.nan
        to_basis = np.linalg.inv(np.linalg.qr(self.contrasts[tested].T).R)
        variance = _own_terms(np.tensordot(self.own[tested], to_basis, (0, 0)))
        if q * k <= _MOST_VALUES_PAIRED:
            r = np.tensordot(self.shared[tested], to_basis, (0, 0))
            sums = np.tensordot(r, r, (0, 0))
            variance += (sums * (sums + sums.swapaxes(1, 3))).sum() - _own_terms(r)
        return float(k * (k + 1) / variance)

    def term_test(self, estimates: Floats, tested: Ints) -> tuple[float, float]:
        return _adjusted_test(estimates, self.covariance, tested, self.df(tested))

    model_test = term_test


Sandwich = SurveySandwich | CorrectedSandwich


def _own_terms(roots: Floats) -> float:
    """The sum of tr(P^2) + (tr P)^2 for P = A'A, over the (subjects, q, k) matrices A."""
    p = roots.mT @ roots
    return float(np.square(p).sum() + np.square(np.linalg.trace(p)).sum())


def _adjusted_test(
    estimates: Floats, covariance: Floats, tested: Ints, df: float
) -> tuple[float, float]:
    part = estimates[tested], covariance[np.ix_(tested, tested)]
    return wald_statistic(*part), float(adjusted_wald_test(*part, df).p)
