"""Each case's evidence under the rule fitted without it, in closed form.

Leaving out x from group k, with d = x - m_k and c = n_k / (n_k - 1), moves x's deviation from
m_k to c d and takes c dd' from W_k. So each covariance becomes A - beta dd', where A depends on
the groups alone, and Sherman and Morrison's formula gives the new distances
(Lachenbruch 1967; Fukunaga and Kessell 1971).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block
from discrim.numerics.distances import QuadraticFunctions, SharedDistances
from discrim.numerics.gaussian import GaussianFit, average_covariance, own_weights
from discrim.numerics.rules import Rule
from discrim.numerics.terms import Term, has_rare_level, neutralize_absent_levels
from discrim.numerics.whitening import TOLERANCE, factorize

# Below this share of the determinant left, the formula has lost digits that a refit keeps.
_LEAST_SHARE_LEFT = 1e-4
_ROUNDING = 1e-9


def _least_share(tolerance: Floats | float) -> Floats:
    """No pivot shrinks by more than the determinant does."""
    return np.asarray(np.clip(TOLERANCE / tolerance, _LEAST_SHARE_LEFT, 0.5))


class _Downdate:
    """Distances to all the means under A - beta dd'. `beta` and `stretch` (c) are per group.

    A is the `covariance`, or else the fit's own.
    """

    def __init__(
        self, fit: GaussianFit, covariance: Floats | None, beta: Floats, stretch: Floats
    ) -> None:
        self.beta, self.stretch = beta, stretch
        factor, distances = fit.factor, fit.metric
        if covariance is not None:
            factor = factorize(covariance, fit.kept)
            distances = SharedDistances(fit.metric.origin, fit.metric.means, factor.whitening())
        assert isinstance(distances, SharedDistances)
        self.distances = distances
        self.log_determinant = float(factor.log_determinant) if factor else 0.0
        self.least_share = _least_share(factor.tolerance.min() if factor else 1.0)

    def __call__(self, block: Block) -> tuple[Floats, Floats, Bools]:
        """(g, m) squared distances, (m,) log determinants, and which rows need a refit."""
        squared, y = block.once(self.distances), block.y
        own_cell = y, np.arange(len(y))
        own, beta = squared[own_cell], self.beta[y]
        share_left = 1 - beta * own
        refit = share_left < self.least_share
        share_left[refit] = 1.0
        new = squared - self.distances.between_means.take(y, axis=1)
        new += own  # twice the product of d and the deviation from each mean
        new *= new
        new *= beta / (4 * share_left)
        new += squared
        new[own_cell] = np.square(self.stretch[y]) * own / share_left
        return new, self.log_determinant + np.log(share_left), refit


class LeaveOneOut:
    """Marks for a refit the rows whose removal it cannot follow, as when a group empties."""

    def __init__(
        self, fit: GaussianFit, rule: Rule, terms: Sequence[Term], uses_determinant: bool = False
    ) -> None:
        moments, kind = fit.moments, fit.model.kind
        counts, df = moments.counts, float(moments.within_df)
        self._kind, self._uses_determinant = kind, uses_determinant
        self._fit, self._rule, self._scale = fit, rule, 1.0
        self._categorical = [term for term in terms if term.categorical]
        self._mean, self._total = moments.grand_mean, moments.total_count
        no_room = (fit.kept | fit.screening.collinear).sum() == df
        self._refitted_groups = (counts < (3 if kind == "average" else 2)) | no_room
        stretch = counts / np.maximum(counts - 1, 1)
        per_df = 1 / max(df - 1, 1)
        self._for_others: list[_Downdate] = []
        self._changes_rank: Callable[[Block], Bools] | None = None
        if kind == "identity":
            self._for_own = [_Downdate(fit, None, np.zeros_like(counts), stretch)]
            self._changes_rank = _rank_guard(fit, stretch)
        elif kind == "pooled":
            # The new covariance is a multiple of S - c dd' / df, so distances under S serve again.
            self._for_own = [_Downdate(fit, None, stretch / df, stretch)]
            self._scale = 1 / (df * per_df)
        elif kind == "average":
            share = 1 / (len(counts) * np.maximum(counts - 2, 1))
            growth = share - 1 / (len(counts) * (counts - 1))
            average = average_covariance(moments)
            self._for_own = [
                _Downdate(fit, average + extra * scatter, stretch * share, stretch)
                for extra, scatter in zip(growth, moments.scatter, strict=True)
            ]
        elif fit.model.pooling:
            self._for_own = _separate_downdates(fit, stretch, per_df, own=True)
            self._for_others = _separate_downdates(fit, stretch, per_df, own=False)
        else:
            self._for_own = []
            self._refitted_groups |= counts - 1 <= fit.kept.sum()

    def __call__(self, block: Block) -> tuple[Floats, Bools, Bools]:
        """(g, m) evidence, the (m,) rows in which it needs a refit, and those alone in a level."""
        x, y = block.x, block.y
        evidence, refit = self._downdated(block)
        alone = np.zeros(len(y), dtype=bool)
        for term in self._categorical:
            alone |= has_rare_level(x, term, self._mean, self._total, fewer_than=2)
        refit |= alone
        rows = np.flatnonzero(alone & ~self._refitted_groups[y])
        if self._kind == "pooled" and len(rows):
            squared, refit[rows] = self._without_levels(x[rows], y[rows])
            evidence[:, rows] = squared * (-0.5 * self._scale)
        if self._changes_rank is not None:
            refit |= self._changes_rank(block)
        return evidence, refit | self._refitted_groups[y], alone

    def _downdated(self, block: Block) -> tuple[Floats, Bools]:
        if not self._for_own:
            return self._own_group_alone(block)
        if len(self._for_own) == 1:
            return self._evidence(self._for_own[0], block)
        evidence = np.empty((len(self._for_own), len(block.y)))
        refit = np.zeros(len(block.y), dtype=bool)
        for group, downdate in enumerate(self._for_others):
            # A copy, so that the block does not keep the distances in every group's metric.
            values, degenerate = self._evidence(downdate, replace(block))
            evidence[group] = values[group]
            refit |= degenerate
        for group, downdate in enumerate(self._for_own):
            if len(rows := np.flatnonzero(block.y == group)):
                values, degenerate = self._evidence(downdate, block.take(rows))
                changed = slice(group, group + 1) if self._kind == "separate" else slice(None)
                evidence[changed, rows] = values[changed]
                refit[rows] |= degenerate
        return evidence, refit

    def _own_group_alone(self, block: Block) -> tuple[Floats, Bools]:
        """Unpooled, only S_k changes: to (S_k - c dd' / (n_k - 1)) (n_k - 1) / (n_k - 2)."""
        fit, rule, y = self._fit, self._rule, block.y
        assert isinstance(rule, QuadraticFunctions)
        assert fit.factor is not None
        n = np.maximum(fit.moments.counts, 3)
        stretch, growth = n / (n - 1), (n - 1) / (n - 2)
        evidence, own_cell = block.once(rule).copy(), (y, np.arange(len(y)))
        own = 2 * (rule.offsets[y] - evidence[own_cell])
        share_left = 1 - (stretch / (n - 1))[y] * own
        refit = share_left < _least_share(fit.factor.tolerance.min(axis=-1))[y]
        share_left[refit] = 1.0
        values = (np.square(stretch) / growth)[y] * own / share_left
        if self._uses_determinant:
            values += (fit.kept.sum() * np.log(growth))[y] + np.log(share_left)
        evidence[own_cell] = rule.offsets[y] - values / 2
        return evidence, refit

    def _evidence(self, downdate: _Downdate, block: Block) -> tuple[Floats, Bools]:
        values, log_determinants, refit = downdate(block)
        if self._uses_determinant:
            values += log_determinants
        values *= -0.5 * self._scale
        return values, refit

    def _without_levels(self, x: Floats, y: Ints) -> tuple[Floats, Bools]:
        """(g, m) squared distances of cases that take a level with them, and where they fail.

        W - c dd' is then singular, and W^-1 is a generalized inverse of it. That measures every
        deviation u with u'W^-1 d = 0, as those of the case are once its level gives no evidence.
        """
        fit, moments, metric = self._fit, self._fit.moments, self._for_own[0].distances
        own_cell, others = (y, np.arange(len(y))), np.full(len(y), self._total - 1)
        rest = self._mean + (self._mean - x) / others[:, None]
        neutral = neutralize_absent_levels(x[:, None], self._categorical, rest, others)[0][:, 0]
        means = metric.whitening.apply(metric.means)
        u = metric.whitening.apply(neutral - metric.origin)
        d = metric.whitening.apply(x - metric.origin) - means[y]
        squared, products = metric(neutral), np.vecdot(u, d) - means @ d.T
        u += d / (moments.counts[y, None] - 1) - means[y]
        squared[own_cell], products[own_cell] = np.vecdot(u, u), np.vecdot(u, d)
        # A variable that only this case's extreme value made collinear returns in a refit.
        extreme = np.square(neutral - self._mean) > moments.total_diagonal / 2
        returns = (extreme & fit.screening.collinear).any(axis=1)
        return squared, returns | (np.abs(products) > _ROUNDING * moments.within_df).any(axis=0)


def _rank_guard(fit: GaussianFit, stretch: Floats) -> Callable[[Block], Bools]:
    """Euclidean distance never inverts W, but its refit is screened by W all the same."""
    moments = fit.moments
    if (fit.kept | fit.screening.collinear).sum() <= moments.within_df:
        downdate = _Downdate(fit, moments.within, stretch, stretch)
        return lambda block: downdate(block)[2]
    origin, means = moments.origin, moments.means
    most = np.where(fit.kept, (1 - _LEAST_SHARE_LEFT) * moments.within_diagonal, np.inf)

    def takes_a_whole_variance(block: Block) -> Bools:
        x, y = block.x, block.y
        return np.asarray((np.square(x - origin - means[y]) * stretch[y, None] > most).any(axis=1))

    return takes_a_whole_variance


def _separate_downdates(
    fit: GaussianFit, stretch: Floats, per_df: float, own: bool
) -> list[_Downdate]:
    """Each group's covariance after the loss of a case of its `own`, or of another group."""
    moments = fit.moments
    weights, pulls = own_weights(moments.counts - own, fit.model.pooling)
    return [
        _Downdate(
            fit,
            weight * scatter + pull * per_df * moments.within,
            stretch * (weight * own + pull * per_df),
            stretch,
        )
        for weight, pull, scatter in zip(weights, pulls, moments.scatter, strict=True)
    ]
