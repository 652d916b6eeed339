"""Stepwise tests for subjects or a survey, by the first-order correction of Rao and Scott (1984).

A term's statistic is divided by its design effect: how many times more the design makes it vary
than independent rows would. Let e and d be the residuals of the term and of the groups, given the
model's other terms, each scaled to a scatter of 1. The effect is that of the totals of e (x) d, the
partial correlations, whose variances would be 1 / n for n independent rows. With subjects alone,
e is also taken less its regression on d, so that a real effect does not count as variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from discrim import progress
from discrim.errors import FitError
from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block
from discrim.numerics.moments import Moments
from discrim.numerics.screening import varies
from discrim.numerics.survey import Sampling
from discrim.numerics.terms import Term
from discrim.numerics.threads import single_threaded_blas
from discrim.numerics.units import Units
from discrim.numerics.whitening import TOLERANCE, Scaling, factorize, inverse_sd


class Correction(NamedTuple):
    """For each tested term: F, or chi2 / df1, over its effect is referred to F on df1 and `df`."""

    effects: Floats
    df: Floats  # NaN, as the effect is, where the units are too few


@dataclass(frozen=True)
class DesignEffects:
    rows: Block  # in memory, since every step goes over them
    sampling: Sampling
    moments: Moments
    terms: Sequence[Term]

    @single_threaded_blas()
    def __call__(
        self, inside: Bools, tested: Ints, *, removing: bool, by_f: bool = False
    ) -> Correction:
        """For a model of the `inside` variables, of which none follows from the others."""
        if not len(tested):
            return Correction(np.empty(0), np.empty(0))
        progress.advance(_("Selecting variables"), int(inside.sum()), len(inside))
        residuals = _Residuals.of(self.moments, inside, [self.terms[t] for t in tested], removing)
        by_term, k = residuals.by_term, self.moments.groups_present - 1
        e_between, model_between = self._shares_between_units(residuals)
        ranks, design_df = np.maximum(by_term(residuals.usable), 1), self._units.design_df
        within_groups, left = residuals.within_groups(self._units.scatter)
        share_left = np.maximum(by_term(left) / ranks, TOLERANCE)
        if self.sampling.survey:
            # Under the hypothesis, the units' scatter is taken about 0. A real effect is part of
            # it, and is allowed for as far as its share among the units exceeds that among rows.
            about_mean = design_df * by_term(self._variances(residuals))
            scatter = np.minimum(about_mean + ranks * (1 - share_left), about_mean / share_left)
        else:
            # A small group's subjects can agree by chance, and then show no variance. Random
            # intercepts give a lower bound, which would not hold under a survey's weights.
            least = by_term(self._by_random_intercepts(within_groups, left))
            about_mean = design_df * by_term(self._variances(within_groups))
            scatter = np.maximum(about_mean, least) / share_left

        # The units lose a degree of freedom to each regressor, as far as it varies between them.
        # The error of an F also loses the tested term's variables, past the first.
        returned = removing * ranks - by_f * (ranks - 1)
        df = design_df + 1 - model_between + returned / ranks * by_term(e_between)
        df = np.where(df > 1 - TOLERANCE, df, np.nan)
        if removing and np.isnan(df).all():
            message = _(
                "The subjects or sampling units are too few for selection to start with so many "
                "variables. Use {--stepwise both} or forward, and {--keep} fewer."
            )
            raise FitError(message)
        rows_df = self.moments.within_df - inside.sum() + returned
        return Correction(np.maximum(scatter / (ranks * k) * rows_df / df, TOLERANCE), df)

    def _variances(self, residuals: "_Residuals") -> Floats:
        """Of the totals of e (x) d: the diagonal of `total_covariance`."""
        sizes, units = np.array(self.sampling.units), self._units
        width = residuals.d[..., 0].size
        sums, squares = np.zeros((len(sizes), width)), np.zeros(width)
        for rows, starts, strata in units.blocks(width):
            e, d = residuals(rows)
            d *= e[:, None]
            totals = d.reshape(width, len(rows))
            if len(starts) < len(rows):
                totals = np.add.reduceat(totals, starts, axis=1)
            present, firsts = np.unique(strata, return_index=True)
            sums[present] += np.add.reduceat(totals, firsts, axis=1).T
            squares += np.square(totals) @ (sizes / (sizes - 1))[strata]
        return np.asarray(squares - (1 / (sizes - 1)) @ np.square(sums))

    def _by_random_intercepts(self, residuals: "_Residuals", left: Floats) -> Floats:
        """The same times the units, if each adds a constant of its own to e.

        A variance is then s_w^2 + s_b^2 sum_i D_i^2, where D_i is unit i's total of d, and s_w^2
        and s_b^2 are the variances of e within and between the units.
        """
        between = self._units.between
        sizes = np.square(between[:, self.moments.n_variables :].sum(axis=1))
        e, d = map(np.square, residuals(between))
        within = (left - e.sum(axis=1)) / max(sizes.sum() - len(sizes), 1)
        intercepts = (e - within[:, None]) @ (1 / sizes)
        return np.asarray(len(sizes) * within[:, None] + intercepts[:, None] * (d @ sizes))

    def _shares_between_units(self, residuals: "_Residuals") -> tuple[Floats, float]:
        """Of the scatter of each e; and their sum for the model's variables and groups."""
        if not self.sampling.clustered:
            whole = residuals.usable.astype(np.float64)
            return whole, len(residuals.model) + int(self.moments.groups_present)
        e = residuals.e @ self._units.between.T
        x, groups = np.hsplit(self._units.between, [self.moments.n_variables])
        of_groups = np.square(groups).sum(axis=0) / np.maximum(self.moments.counts, TOLERANCE)
        of_model = np.square(x[:, residuals.model] @ residuals.whitening).sum()
        return np.square(e).sum(axis=1), float(of_model + of_groups.sum())

    @cached_property
    def _units(self) -> Units:
        rows, groups = self.rows, np.arange(len(self.moments.counts))
        return Units.of(
            rows, np.hstack([rows.x - self.moments.grand_mean, rows.y[:, None] == groups])
        )


@dataclass(frozen=True)
class _Residuals:
    """The coefficients of e and d, for the v variables of the tested terms and k = g - 1."""

    model: Ints  # (s,): its variables
    whitening: Floats  # (s, s): from those to z, of scatter 1
    owners: Ints  # (v,): each variable's place among the tested terms
    usable: Bools  # (v,): whether it has a residual
    # From the centred variables and the groups' indicators, q in all.
    e: Floats  # (v, q)
    d: Floats  # (v, k, q): of each variable's term

    @classmethod
    def of(
        cls, moments: Moments, inside: Bools, terms: Sequence[Term], removing: bool
    ) -> "_Residuals":
        sizes = np.array([term.stop - term.start for term in terms])
        owners, starts = np.arange(len(terms)).repeat(sizes), sizes.cumsum() - sizes
        tested = np.concatenate([np.arange(term.start, term.stop) for term in terms])
        model, total = np.flatnonzero(inside), moments.total
        whitening = factorize(total[np.ix_(model, model)], inside[model]).whitening().matrix

        variables = np.zeros((len(inside), len(tested)))
        if removing:  # A term's residuals, given the others, span what its columns of x T^-1 do.
            e_on_z = whitening.T @ (model[:, None] == tested)
            scatter, usable = e_on_z.T @ e_on_z, inside[tested]
        else:
            e_on_z = -whitening.T @ total[np.ix_(model, tested)]
            variables[tested, np.arange(len(tested))] = 1.0
            scatter = total[np.ix_(tested, tested)] - e_on_z.T @ e_on_z
            usable = varies(moments.total_diagonal, moments)[tested]
            usable &= scatter.diagonal() > TOLERANCE * moments.total_diagonal[tested]
        variables[model] += whitening @ e_on_z
        scaling, usable = _whiten_each(scatter, usable, starts, sizes)

        counts, n = moments.counts, moments.total_count
        others = np.flatnonzero(counts)[1:]
        centred = (np.eye(len(counts)) - counts / n)[:, others]
        on_z = whitening.T @ (moments.between_factor[:, model].T * np.sqrt(counts))[:, others]
        on_z = np.tile(on_z, (len(terms), 1, 1))
        if removing:  # The term no longer explains its part of the groups.
            axes = scaling.apply(e_on_z).T
            on_z -= np.add.reduceat(axes[:, :, None] * (axes @ on_z[0])[:, None], starts)
        unexplained = (centred.T * counts) @ centred - on_z.mT @ on_z
        left = unexplained.diagonal(axis1=1, axis2=2) > TOLERANCE * counts[others]
        to_d = factorize(unexplained, left).whitening().matrix
        d = np.zeros((len(terms), len(inside) + len(counts), len(others)))
        d[:, model], d[:, len(inside) :] = -whitening @ on_z, centred
        e = np.vstack([scaling.apply(variables), np.zeros((len(counts), len(tested)))])
        return cls(model, whitening, owners, usable, e.T, (d @ to_d).mT[owners])

    def __call__(self, rows: Floats) -> tuple[Floats, Floats]:
        """From (m, q) rows, e as (v, m) and d as (v, k, m)."""
        return self.e @ rows.T, np.tensordot(self.d, rows, (2, 1))

    def within_groups(self, scatter: Floats) -> tuple["_Residuals", Floats]:
        """With each e less its regression on d, and the scatter that is left of it."""
        r = np.einsum("vq,vkq->vk", self.e @ scatter, self.d)
        e = self.e - np.einsum("vk,vkq->vq", r, self.d)
        return replace(self, e=e), self.usable - np.square(r).sum(axis=1)

    def by_term(self, values: Floats | Bools) -> Floats:
        """The sums of values that come variable by variable."""
        each = values.reshape(len(self.owners), -1).sum(axis=1)
        return np.bincount(self.owners, each).astype(np.float64)


def _whiten_each(
    scatter: Floats, usable: Bools, starts: Ints, sizes: Ints
) -> tuple[Scaling, Bools]:
    """Each term apart from the others; and the variables that add to their term."""
    factors, blocks = inverse_sd(scatter.diagonal(), usable), []
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        own = slice(start, start + size)
        block = factorize(scatter[own, own], usable[own]).whitening().matrix
        factors[own], usable[own] = 1.0, block.any(axis=0)
        blocks.append((start, block))
    return Scaling(factors, tuple(blocks)), usable
