"""Wald tests of equal group means, for subjects or a survey."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, Cases
from discrim.numerics.moments import Moments
from discrim.numerics.observed import ObservedSums, filled_sums
from discrim.numerics.significance import FTest
from discrim.numerics.survey import (
    Sampling,
    Subjects,
    adjusted_wald_test,
    subject_totals,
    total_covariance,
)
from discrim.numerics.whitening import TOLERANCE, factorize


@dataclass(frozen=True)
class SubjectLeverages:
    """The small-sample correction for subjects (Pustejovsky and Tipton 2018).

    This is `CorrectedSandwich` in closed form, since the leverages of group means are diagonal.
    Without it, a group of few subjects makes a 5% test reject 20% or more of true hypotheses.
    """

    counts: Floats  # (g,)
    shares: Floats  # (subjects, g): h, each subject's share of each group

    @classmethod
    def of(cls, cases: Cases) -> "SubjectLeverages":
        counts = Subjects.of(cases).counts
        return cls(counts.sum(axis=0), counts / counts.sum(axis=0))

    def covariance(self, totals: Floats) -> Floats:
        """CR2: the cross-products of the subjects' (subjects, g p) totals over sqrt(1 - h)."""
        repeats = totals.shape[1] // len(self.counts)
        inflated = totals / np.sqrt(1 - self.shares).repeat(repeats, axis=1)
        return inflated.T @ inflated

    def df(self, groups: Ints, q: int) -> float:
        """Of the Wishart matrix that varies as much as the covariance of q differences does.

        It is q (q + 1) / sum_kl S_kl (p G_kl^2 + p^2 G_kk G_ll), for p variables. G = I - s s' with
        s^2 the groups' shares, and S_kl = sum_ij a_ijk a_ijl over pairs of subjects, where
        a_iik = h_ik, a_ijk = -r_ik r_jk and r = h / sqrt(1 - h).
        """
        h, counts, p = self.shares[:, groups], self.counts[groups], q / (len(groups) - 1)
        r, s = h / np.sqrt(1 - h), np.sqrt(counts / counts.sum())
        pairs = h.T @ h + np.square(r.T @ r) - np.square(r).T @ np.square(r)
        centring = np.eye(len(s)) - np.outer(s, s)
        own = centring.diagonal()
        variance = (pairs * (p * np.square(centring) + p**2 * np.outer(own, own))).sum()
        return float(q * (q + 1) / variance) if q else np.nan


@dataclass(frozen=True)
class GroupMeans:
    """The group means of some variables, with their design-based covariance."""

    means: Floats  # (g, p)
    covariance: Floats  # (g, p, g, p)
    df: int
    spreads: Floats  # (p,): the standard errors of the grand means, were the rows independent
    leverages: SubjectLeverages | None  # None for a survey, whose tests are those of R's survey

    @classmethod
    def of(
        cls,
        cases: Cases,
        sampling: Sampling,
        moments: Moments,
        variables: Ints,
        observed: bool = False,
    ) -> "GroupMeans":
        """A row of group k has the influence (x - m_k) / n_k on m_k, and none on the others.

        With `observed`, filled values do not count.
        """
        origin, means = moments.origin[variables], moments.means[:, variables]
        counts, (g, p) = moments.counts[:, None], means.shape
        if observed:
            gather = partial(filled_sums, moments.origin + moments.means)
            sums: Floats = cases.map_merge(gather, operator.add)
            left = ObservedSums.of(moments.counts, moments.means, np.zeros(()), sums)
            counts, means = left.counts[:, variables], left.means[:, variables]

        divisors = np.where(counts > 0, counts, np.nan)

        def influence(block: Block) -> Floats:
            x = block.unfilled if observed else block.x
            deviations = x[:, variables] - origin - means[block.y]
            own = np.ascontiguousarray(np.nan_to_num(deviations / divisors[block.y], copy=False).T)
            columns: Floats = (block.y == np.arange(g)[:, None, None]) * own
            return columns.reshape(g * p, len(block.y)).T

        leverages = None
        if sampling.survey or not sampling.clustered:
            covariance, df = total_covariance(cases, sampling, influence)
        else:
            leverages, totals = SubjectLeverages.of(cases), subject_totals(cases, influence)[1]
            covariance, df = leverages.covariance(totals), len(totals) - 1
        spreads = np.sqrt(moments.total_diagonal[variables]) / moments.total_count
        return cls(means, covariance.reshape(g, p, g, p), df, spreads, leverages)

    def equality_test(self, variables: Ints, groups: Ints | None = None) -> FTest:
        """That these groups (default: all) have the same means of these variables.

        A difference that the design fixes, such as that of a time at which every subject is
        measured, has no variance of its own and is not tested.
        """
        groups = np.arange(len(self.means)) if groups is None else groups
        means = self.means[np.ix_(groups, variables)]
        covariance = self.covariance[np.ix_(groups, variables, groups, variables)]
        covariance = covariance[1:] - covariance[:1]
        covariance = covariance[:, :, 1:] - covariance[:, :, :1]
        gaps = (means[1:] - means[0]).ravel()
        covariance = covariance.reshape(len(gaps), len(gaps))
        floor = TOLERANCE * np.tile(np.square(self.spreads[variables]), len(groups) - 1)
        free = covariance.diagonal() > floor
        if free.sum() <= self.df:
            free &= factorize(covariance, free).tolerance >= TOLERANCE
        df = self.leverages.df(groups, int(free.sum())) if self.leverages else self.df
        return adjusted_wald_test(gaps[free], covariance[np.ix_(free, free)], df)
