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
from discrim.numerics.arrays import Floats, Ints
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
from discrim.numerics.whitening import TOLERANCE

# The numbers in all the subjects' information matrices. Beyond that there is no correction, and
# so the subjects must be many enough to need none.
_MOST_CORRECTED_VALUES, _SUBJECTS_PER_COEFFICIENT = 20_000_000, 20
# Pairs of subjects add little to a test of many coefficients, and only there do they cost much.
_MOST_VALUES_PAIRED = 1000
_SUBJECTS_AT_A_TIME = 500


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
    many = sum(sampling.units) >= _SUBJECTS_PER_COEFFICIENT * q
    return sampling.survey or many or _is_corrected(sampling, q)


def _is_corrected(sampling: Sampling, q: int) -> bool:
    small = sum(sampling.units) * q**2 <= _MOST_CORRECTED_VALUES
    return sampling.clustered and not sampling.survey and small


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
    leverages: Floats  # (subjects, q): the eigenvalues of H_i
    axes: Floats  # (subjects, q, q): its eigenvectors, in the columns

    @classmethod
    def of(cls, scores: Floats, information: Floats, uncentring: Floats) -> "CorrectedSandwich":
        """From each subject's totals. The `information` is overwritten."""
        whitening = np.linalg.inv(np.linalg.cholesky(information.sum(axis=0))).T
        leverages, axes = np.empty_like(scores), information
        for start in range(0, len(scores), _SUBJECTS_AT_A_TIME):
            progress.advance(_("Allowing for the subjects"), start, len(scores))
            part = slice(start, start + _SUBJECTS_AT_A_TIME)
            leverages[part], axes[part] = np.linalg.eigh(whitening.T @ axes[part] @ whitening)
        along = np.einsum("iq,iqa->ia", scores @ whitening, axes) * _inflation(leverages)
        contrasts = uncentring @ whitening
        influences = np.einsum("ia,iqa->iq", along, axes) @ contrasts.T
        return cls(influences.T @ influences, contrasts, leverages, axes)

    def df(self, tested: Ints) -> float:
        """Of the Wishart matrix that varies as much as the covariance of k coefficients does.

        It is k (k + 1) / sum_ij [tr(P_ij^2) + (tr P_ij)^2] over pairs of subjects. With C an
        orthonormal basis of the contrasts, P_ii = C' H_i C, P_ij = -R_i' R_j and
        R_i = H_i (1 - H_i)^-1/2 C. It is NaN where one subject alone decides a coefficient.
        """
        basis = np.linalg.qr(self.contrasts[tested].T).Q
        (q, k), along, inflation = basis.shape, self.axes.mT @ basis, _inflation(self.leverages)
        if not k or np.square(along[inflation == 0]).sum() > TOLERANCE:
            return np.nan
        variance = _variance_of(along.mT @ (self.leverages[:, :, None] * along))
        if q * k <= _MOST_VALUES_PAIRED:
            r = self.axes @ ((self.leverages * inflation)[:, :, None] * along)
            flat = r.reshape(len(r), q * k)
            sums = (flat.T @ flat).reshape(q, k, q, k)
            variance += (sums * (sums + sums.swapaxes(1, 3))).sum() - _variance_of(r.mT @ r)
        return float(k * (k + 1) / variance)

    def term_test(self, estimates: Floats, tested: Ints) -> tuple[float, float]:
        return _adjusted_test(estimates, self.covariance, tested, self.df(tested))

    model_test = term_test


Sandwich = SurveySandwich | CorrectedSandwich


def _inflation(leverages: Floats) -> Floats:
    """(1 - h)^-1/2, or 0 where a subject is fitted exactly and so has no residual."""
    return np.asarray(np.where(leverages < 1 - TOLERANCE, 1 - leverages, np.inf) ** -0.5)


def _variance_of(p: Floats) -> float:
    """The sum of tr(P^2) + (tr P)^2 over symmetric matrices."""
    return float(np.square(p).sum() + np.square(np.linalg.trace(p)).sum())


def _adjusted_test(
    estimates: Floats, covariance: Floats, tested: Ints, df: float
) -> tuple[float, float]:
    part = estimates[tested], covariance[np.ix_(tested, tested)]
    return wald_statistic(*part), float(adjusted_wald_test(*part, df).p)
