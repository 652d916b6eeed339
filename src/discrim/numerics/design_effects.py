"""Stepwise tests for subjects or a survey, by the first-order correction of Rao and Scott (1984).

A term's statistic is divided by its design effect: how many times more the design makes it vary
than independent rows would. Let e and d be the residuals of the term and of the groups, given the
model's other terms, each scaled to a scatter of 1. The effect is that of the totals of e (x) d, the
partial correlations, whose variances would be 1 / n for n independent rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block, Cases
from discrim.numerics.moments import Moments
from discrim.numerics.screening import varies
from discrim.numerics.survey import Sampling, over_units, sums_by_stratum
from discrim.numerics.terms import Term
from discrim.numerics.whitening import TOLERANCE, Scaling, factorize, inverse_sd


class Correction(NamedTuple):
    """For each tested term: F, or chi2 / df1, over its effect is referred to F on df1 and `df`."""

    effects: Floats
    df: Floats  # NaN, as the effect is, where the units are too few


@dataclass(frozen=True)
class DesignEffects:
    cases: Cases
    sampling: Sampling
    moments: Moments
    terms: Sequence[Term]

    def __call__(self, inside: Bools, tested: Ints, *, removing: bool) -> Correction:
        """For a model of the `inside` variables, of which none follows from the others."""
        if not len(tested):
            return Correction(np.empty(0), np.empty(0))
        spans = [np.arange(self.terms[term].start, self.terms[term].stop) for term in tested]
        owners = np.repeat(np.arange(len(spans)), list(map(len, spans)))
        by_term = partial(np.bincount, owners)
        influence, usable = _influence(self.moments, inside, spans, owners, removing)
        sizes, v = np.array(self.sampling.units), len(owners)
        k = int(self.moments.groups_present) - 1
        sums, squares, between, counts = over_units(
            self.cases, self.sampling, influence, partial(_summarize, len(sizes), v * k)
        )
        design_df, ranks = counts.sum() - np.count_nonzero(counts), np.maximum(by_term(usable), 1)
        of_d, of_e, of_model = np.split(between, [v * k, v * k + v])
        # The units lose a degree of freedom to each regressor, as far as it varies between them.
        df = design_df + 1 - of_model.sum() + removing * by_term(of_e)
        df = np.where(df > 1 - TOLERANCE, df, np.nan)

        variances = (sizes / (sizes - 1)) @ squares - (1 / (sizes - 1)) @ np.square(sums)
        about_mean = by_term(design_df * variances.reshape(v, k).sum(axis=1))
        explained = by_term(np.square(sums.sum(axis=0)).reshape(v, k).sum(axis=1))
        scatter = about_zero = about_mean + explained
        if not self.sampling.survey:
            # A small group can lack a rare value by chance, and then shows no variance. So the
            # scatter is at least what it would be if the subjects' e and d were paired at random.
            scatter = np.maximum(scatter, by_term(of_e * of_d.reshape(v, k).sum(axis=1)))
        # The hypothesis puts the mean at 0. F allows for the share that a real effect explains of
        # the rows' scatter, and here it is allowed for if that of the units' is larger.
        left_in_rows = np.maximum(1 - explained / np.minimum(ranks, k), TOLERANCE)
        left_in_units = about_mean / np.where(about_zero > 0, about_zero, 1)
        scatter = scatter * np.minimum(left_in_units / left_in_rows, 1)
        rows_df = self.moments.within_df - inside.sum() + removing * ranks
        return Correction(np.maximum(scatter / (ranks * k) * rows_df / df, TOLERANCE), df)


def _summarize(n_strata: int, n_products: int, strata: Ints, totals: Floats) -> list[Floats]:
    """Each stratum's sums, squares and units, and the regressors' scatter between units."""
    products, regressors, weights = totals[:, :n_products], totals[:, n_products:-1], totals[:, -1]
    return [
        sums_by_stratum(n_strata, strata, products),
        sums_by_stratum(n_strata, strata, np.square(products)),
        (1 / weights) @ np.square(regressors),
        np.bincount(strata, minlength=n_strata).astype(np.float64),
    ]


def _influence(
    moments: Moments, inside: Bools, spans: list[Ints], owners: Ints, removing: bool
) -> tuple[Callable[[Block], Floats], Bools]:
    """A row's e (x) d, then d, e, z, the groups and a 1; and which of e have a scatter.

    z is the model's variables, whitened. The residuals of a term in the model, given the others,
    span the same space as its columns of x T^-1.
    """
    model, tested, total = np.flatnonzero(inside), np.concatenate(spans), moments.total
    whitening = factorize(total[np.ix_(model, model)], inside[model]).whitening().matrix
    if removing:
        loadings = whitening.T @ (model[:, None] == tested)
        scatter, least = loadings.T @ loadings, np.zeros(len(tested))
    else:
        loadings = -whitening.T @ total[np.ix_(model, tested)]
        scatter = total[np.ix_(tested, tested)] - loadings.T @ loadings
        live = varies(moments.total_diagonal, moments)
        least = np.where(live, TOLERANCE * moments.total_diagonal, np.inf)[tested]
    scaling, usable = _whiten_each(scatter, scatter.diagonal() > least, spans)

    present = np.flatnonzero(moments.counts)
    counts, mean, n = moments.counts[present], moments.grand_mean, moments.total_count
    on_z = whitening.T @ (moments.between_factor[present][:, model].T * np.sqrt(counts))[:, 1:]
    unexplained = (np.diag(counts) - np.outer(counts, counts) / n)[1:, 1:] - on_z.T @ on_z
    # A removed term no longer explains its part of the groups.
    on_e = removing * scaling.apply(loadings).T @ on_z
    starts = owners.searchsorted(np.arange(len(spans)))
    unexplained = unexplained + np.add.reduceat(on_e[:, :, None] * on_e[:, None], starts)
    left = unexplained.diagonal(axis1=1, axis2=2) > TOLERANCE * counts[1:]
    to_d = factorize(unexplained, left).whitening().matrix

    def influence(block: Block) -> Floats:
        x, groups = block.x - mean, block.y[:, None] == present
        z = x[:, model] @ whitening
        e = scaling.apply(z @ loadings + (0 if removing else x[:, tested]))
        d = ((groups - counts / n)[:, 1:] - z @ on_z)[None]
        if removing:
            d = d + np.add.reduceat(e.T[:, :, None] * on_e[:, None], starts)
        d = (d @ to_d)[owners].swapaxes(0, 1).reshape(len(x), on_e.size)
        ones = np.ones((len(x), 1))
        return np.hstack(
            [e.repeat(len(present) - 1, axis=1) * d, d, e, z, groups / counts**0.5, ones]
        )

    return influence, usable


def _whiten_each(scatter: Floats, usable: Bools, spans: list[Ints]) -> tuple[Scaling, Bools]:
    """Each term apart from the others; and the variables that add to their term."""
    factors, blocks, start = inverse_sd(scatter.diagonal(), usable), [], 0
    for size in map(len, spans):
        if size > 1:
            own = slice(start, start + size)
            block = factorize(scatter[own, own], usable[own]).whitening().matrix
            factors[own], usable[own] = 1.0, block.any(axis=0)
            blocks.append((start, block))
        start += size
    return Scaling(factors, tuple(blocks)), usable
