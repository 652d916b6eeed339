"""Inference for rows that are clustered in subjects, stratified or unequally weighted.

An estimate's variance is that of the total of its rows' influences (Binder 1983), with sampling
units drawn with replacement inside strata, as in R's survey package (Lumley 2004).
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, Cases
from discrim.numerics.significance import FTest
from discrim.numerics.whitening import TOLERANCE, factorize

# The estimates whose covariance is computed, and the sums that the subjects hold of them.
_MOST_ESTIMATES, _MOST_SUBJECT_SUMS = 3000, 200_000_000


@dataclass(frozen=True)
class Sampling:
    """How the rows were sampled. A unit is a subject, or else a row."""

    clustered: bool = False
    weighted: bool = False  # by survey weights, which are not counts of cases
    units: tuple[int, ...] = ()  # in each stratum of the whole table, left-out rows included
    # Of each group's rows. A group that was oversampled has more rows than its weights add up to.
    mean_weights: tuple[float, ...] = (1.0,)

    @property
    def independent(self) -> bool:
        return not self.units

    @property
    def survey(self) -> bool:
        """Whether the units were drawn with unequal chances, or in strata."""
        return self.weighted or len(self.units) > 1

    def rows_in(self, counts: Floats) -> Floats:
        """The groups' sizes in rows, or in cases if the weights are counts."""
        return counts / self.mean_weights

    def can_estimate(self, n_estimates: int) -> bool:
        sums = self.clustered * sum(self.units) * n_estimates
        return n_estimates <= _MOST_ESTIMATES and sums <= _MOST_SUBJECT_SUMS


INDEPENDENT = Sampling()


def sums_by_key(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The position of each distinct key's first row, in key order, and the sum of its rows."""
    distinct, codes = np.unique(keys, return_inverse=True)
    first = np.full(len(distinct), len(keys))
    np.minimum.at(first, codes, np.arange(len(keys)))
    sums = np.empty((values.shape[1], len(distinct)))
    for total, column in zip(sums, values.T, strict=True):
        total[:] = np.bincount(codes, column)
    return first, sums.T


@dataclass(frozen=True)
class Subjects:
    """The subjects that have a case, in the order of their keys."""

    keys: Ints
    first_rows: Ints
    counts: Floats  # (subjects, g)

    @classmethod
    def of(cls, cases: Cases) -> "Subjects":
        groups = np.arange(cases.n_groups)

        def of_block(block: Block) -> list[tuple[Any, ...]]:
            assert block.subjects is not None
            used = np.flatnonzero(weights := block.weight_array())
            counts = (block.y[used, None] == groups) * weights[used, None]
            return [merge_by_key((block.subjects[used], block.row_array()[used], counts))]

        return cls(*merge_by_key(*cases.map_merge(of_block, operator.add)))

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def groups(self) -> Ints:
        """Each subject's group if all have one; else one stratum for all."""
        nested = np.count_nonzero(self.counts) == len(self)
        return np.asarray(self.counts.argmax(axis=1) * nested)


def total_covariance(
    cases: Cases, sampling: Sampling, influence: Callable[[Block], Floats]
) -> tuple[Floats, int]:
    """The covariance of the weighted total of the (m, q) influences, and its degrees of freedom.

    V = sum over strata of n_h / (n_h - 1) sum_i (u_hi - mean u_h)(u_hi - mean u_h)', where u_hi is
    the total of unit i. The degrees of freedom are the units that are used, less their strata.
    """
    sizes = np.array(sampling.units, dtype=np.float64)

    def summarize(strata: Ints, totals: Floats) -> list[Floats]:
        return [
            (totals.T * (sizes / (sizes - 1))[strata]) @ totals,
            _sums_by_stratum(len(sizes), strata, totals),
            np.bincount(strata, minlength=len(sizes)).astype(np.float64),
        ]

    if sampling.clustered:
        products, sums, counts = summarize(*subject_totals(cases, influence))
    else:
        products, sums, counts = cases.map_merge(
            lambda block: summarize(*_of_rows(influence, block)[1:]),
            lambda a, b: list(map(np.add, a, b)),
        )
    df = int(counts.sum()) - int(np.count_nonzero(counts))
    return products - (sums.T / (sizes - 1)) @ sums, df


def subject_totals(cases: Cases, influence: Callable[[Block], Floats]) -> tuple[Ints, Floats]:
    """The stratum of each of `Subjects`, and the weighted total of its rows' influences."""
    _keys, strata, totals = cases.map_merge(
        lambda b: merge_by_key(_of_rows(influence, b)), merge_by_key
    )
    return strata, totals


def _of_rows(influence: Callable[[Block], Floats], block: Block) -> tuple[Ints, Ints, Floats]:
    used = block.counted()
    strata = np.zeros(len(used.y), dtype=np.intp) if used.strata is None else used.strata
    keys = used.row_array() if used.subjects is None else used.subjects
    return keys, strata, influence(used) * used.weight_array()[:, None]


def merge_by_key(*parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """Of tuples of keys, any labels, and values: each key once, with its values' sum."""
    *labels, values = map(np.concatenate, zip(*parts, strict=True))
    first, totals = sums_by_key(labels[0], values)
    return *(label[first] for label in labels), totals


def _sums_by_stratum(n_strata: int, strata: Ints, totals: Floats) -> Floats:
    sums = np.zeros((n_strata, totals.shape[1]))
    first, present = sums_by_key(strata, totals)
    sums[strata[first]] = present
    return sums


def wald_statistic(estimates: Floats, covariance: Floats) -> float:
    """e' V^-1 e; NaN if V is singular."""
    varying = covariance.diagonal() > 0
    factor = factorize(covariance, varying)
    if not varying.all() or (factor.tolerance < TOLERANCE).any():
        return np.nan
    return float(np.square(factor.whitening().apply(estimates)).sum())


def adjusted_wald_test(estimates: Floats, covariance: Floats, df: float) -> FTest:
    """F = (d - q + 1) W / (d q), on q and d - q + 1 degrees of freedom (Korn and Graubard 1990)."""
    q = len(estimates)
    if not 0 < q < df + 1:
        return FTest.of(np.nan, q, np.nan)
    return FTest.of(wald_statistic(estimates, covariance) * (df - q + 1) / (df * q), q, df - q + 1)
