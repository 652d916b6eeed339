"""Intervals for the measures of accuracy, where rows are clustered or unequally weighted.

Each measure is linearised: its variance is that of the total of the rows' influences on it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.cases import ArrayCases, Block
from discrim.numerics.intervals import Z_95, Estimate, wilson
from discrim.numerics.ranking import Ranking, placements
from discrim.numerics.survey import Sampling, total_covariance

_ROUNDING = 1e-20


@dataclass(frozen=True)
class DesignIntervals:
    rows: Block  # their weights, subjects and strata
    sampling: Sampling

    def proportion(self, right: Bools, among: Bools) -> Estimate:
        """Wilson's interval at the effective size p (1 - p) / var p (Kott and Carr 1997).

        That size is at most the rows, and is the sampling units where p shows no variance. It
        is then cut by (z / t)^2 for the design's degrees of freedom (Korn and Graubard 1998).
        """
        weights = self.rows.weight_array() * among
        if not weights.any():
            return Estimate(np.nan)
        share = weights @ right / weights.sum()
        variance, t = self._variance_and_t(among * (right - share) / weights.sum())
        size = float(np.count_nonzero(among) if self.sampling.weighted else weights.sum())
        if variance > _ROUNDING:
            size = min(share * (1 - share) / variance, size)
        elif self.rows.subjects is not None:
            size = len(np.unique(self.rows.subjects[among]))
        size *= (Z_95 / t) ** 2
        return Estimate(share, *wilson(np.asarray(share * size), np.asarray(size))[1:])

    def auc(self, log_odds: Floats, positive: Bools) -> Estimate:
        """DeLong's placements, summed over each unit (Obuchowski 1997). NaN is not ranked.

        Units are often few, and limits on the logit scale then cover better.
        """
        known = ~np.isnan(log_odds)
        ranked = Ranking.of(log_odds, positive, self.rows.weight_array() * known)
        if not ranked.sizes.all():
            return Estimate(np.nan)
        area, rightly_ranked = placements(ranked)
        group, order = positive.astype(np.intp), log_odds.argsort()
        place = np.empty_like(order)
        # In order, the search stays in cache.
        place[order] = ranked.log_odds.searchsorted(log_odds[order], "right") - 1
        influence = known * (rightly_ranked[group, place] - area) / ranked.sizes[group]
        variance, t = self._variance_and_t(influence)
        if not variance > _ROUNDING:
            return Estimate(area)
        margin = t * np.sqrt(variance) / (area * (1 - area))
        return Estimate(area, *special.expit(special.logit(area) + np.array([-margin, margin])))

    def _variance_and_t(self, influence: Floats) -> tuple[float, float]:
        if min(self.sampling.units) < 2:
            return np.nan, np.nan
        cases = ArrayCases.of(replace(self.rows, x=influence[:, None]), 1)
        covariance, df = total_covariance(cases, self.sampling, lambda block: block.x)
        return float(covariance[0, 0]), float(special.stdtrit(df, 0.975))
