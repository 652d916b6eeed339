"""The normal model: the group means, and a covariance in which to measure distances to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from discrim.errors import ColumnIndex, FitError, GroupIndex, VariableIndex
from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.canonical import Canonical, canonical_functions
from discrim.numerics.distances import Distances, SeparateDistances, SharedDistances
from discrim.numerics.moments import Moments
from discrim.numerics.screening import Screening, gives_answer_away, screen, varies
from discrim.numerics.shrinkage import low_rank_whitening, shrink
from discrim.numerics.terms import Term, indicator_sets
from discrim.numerics.whitening import (
    TOLERANCE,
    Factor,
    MatrixWhitening,
    Whitening,
    euclidean_whitening,
    factorize,
)


@dataclass(frozen=True)
class CovarianceModel:
    """S (pooled), each S_k (separate), their unweighted mean (average), or the identity.

    Pooling a replaces S_k by (1 - a) S_k + a S (Friedman 1989). Shrinkage then scales down the
    correlations.
    """

    kind: str = "pooled"
    shrinkage: float | str = 0.0  # or "auto"
    pooling: float = 0.0
    robust: bool = False  # whether the moments that it is fitted to are robust estimates
    mean_weights: tuple[float, ...] = (1.0,)  # of each group's rows, under survey weights


@dataclass(frozen=True)
class GaussianFit:
    """One fit or a batch. Where `failed`, the numbers are finite but mean nothing."""

    moments: Moments
    model: CovarianceModel
    screening: Screening
    metric: Distances  # in the model's covariance
    leaks: Bools  # (..., p): variables that give the answer away
    singular: Bools  # (..., g, p): variables with no variation of their own in a group
    factor: Factor | None  # of the covariance, unless it is the identity or low-rank
    shrinkage: Floats  # the amount used: (...), or (..., g) for separate covariances

    @property
    def kept(self) -> Bools:
        return self.screening.kept

    @property
    def failed(self) -> Bools:
        degenerate = self.leaks.any(axis=-1) | self.singular.any(axis=(-2, -1))
        return np.asarray(self.screening.failed | degenerate)

    def check(self) -> "GaussianFit":
        """Raise for a single fit that failed."""
        self.screening.check(self.moments, can_shrink=True)
        if self.leaks.any():
            raise gives_answer_away(int(self.leaks.argmax()))
        if self.singular.any():
            group, variable = np.argwhere(self.singular)[0]
            raise _singular_group(self, int(group), int(variable))
        return self

    @cached_property
    def canonical(self) -> Canonical:
        assert isinstance(self.metric, SharedDistances)
        return canonical_functions(self.moments, self.metric.whitening)

    @property
    def empty_groups(self) -> Floats:
        """(..., g): the evidence that rules out a group with no cases, and 0 for the others."""
        return np.where(self.moments.counts > 0, 0.0, -np.inf)


def fit_gaussian(
    moments: Moments,
    model: CovarianceModel,
    candidates: Bools | None = None,
    terms: Sequence[Term] = (),
) -> GaussianFit:
    """Fit on the `candidates` (default: all variables). It never raises: see `check`."""
    euclidean = model.kind == "identity"
    # Other rules are the same in any coding, and need not know which indicators go together.
    sets = indicator_sets(terms) if euclidean or model.shrinkage else []
    screening = screen(moments, candidates, drop_collinear=not model.shrinkage, sets=sets)
    invertible = ~screening.too_many[..., None] & (not model.shrinkage)
    if euclidean:
        screening = replace(screening, too_many=np.zeros_like(screening.too_many))
    df = np.where(moments.within_df > 0, moments.within_df, 1.0)
    leaks = _leaking_columns(moments, screening.kept, sets)
    live = screening.kept & ~leaks & ~screening.too_many[..., None]
    singular = np.zeros(moments.means.shape, dtype=bool)
    factor, shrinkage = None, np.zeros(())
    separate = model.kind == "separate"
    if separate:
        factor, shrinkage, singular = _separate_factors(moments, model, live, df, sets)
        if singular.any() and (spared := _flags_to_spare(singular, live, terms)).any():
            rest = ~spared if candidates is None else candidates & ~spared
            return fit_gaussian(moments, model, rest, terms)
    # W is sound if every group's covariance is, and is then not worth factoring.
    if invertible.any() and (not separate or singular.any()):
        pooled = factorize(moments.within / df[..., None, None], live & invertible)
        leaks |= pooled.tolerance < TOLERANCE
        factor = factor or pooled

    whitening: Whitening
    if euclidean or screening.too_many.all():
        whitening, factor = euclidean_whitening(live, sets), None
    elif moments.form == "factored" and model.shrinkage:
        whitening, shrinkage = low_rank_whitening(moments, live, model.shrinkage, df, sets)
    else:
        if model.kind == "average" or factor is None:
            if model.kind == "average":
                common = average_covariance(moments, model.mean_weights)
                rows = moments.counts / model.mean_weights
                singular = _too_small(rows, 2)[..., None] & live[..., None, :]
            else:
                common = moments.within / df[..., None, None]
            common, shrinkage = shrink(common, live, model.shrinkage, df, sets)
            factor = factorize(common, live)
            leaks |= factor.tolerance < TOLERANCE
        whitening = factor.whitening()

    means = moments.means_about(moments.grand_mean)
    metric: Distances = SharedDistances(moments.grand_mean, means, whitening)
    if separate and isinstance(whitening, MatrixWhitening):
        metric = SeparateDistances(moments.grand_mean, means, whitening)
    return GaussianFit(moments, model, screening, metric, leaks, singular, factor, shrinkage)


def _flags_to_spare(singular: Bools, live: Bools, terms: Sequence[Term]) -> Bools:
    """A fold or a small sample does without indicators of missing values, rather than fail.

    First go those that are singular in a group, and then, if that is not enough, the others.
    """
    flags = np.zeros_like(live)
    for term in terms:
        flags[..., term.stop - term.flags : term.stop] = True
    flags &= live
    at_fault = singular.any(axis=-2)
    first = flags & at_fault
    return np.where(
        first.any(axis=-1, keepdims=True), first, flags & at_fault.any(axis=-1, keepdims=True)
    )


def _leaking_columns(moments: Moments, kept: Bools, sets: Sequence[slice]) -> Bools:
    """What gives the answer away by itself, which shows even where W cannot be inverted."""
    leaks = kept & ~varies(moments.within_diagonal, moments)
    for span in sets:
        factor = factorize(moments.part(span).within, (kept & ~leaks)[..., span])
        leaks[..., span] |= factor.tolerance < TOLERANCE
    return leaks


def own_weights(
    counts: Floats, pooling: float, mean_weights: Sequence[float] = (1.0,)
) -> tuple[Floats, Floats]:
    """a and b in a W_k + b S, the pull of S_k toward S. A single case has no S_k and takes S.

    Estimating the mean costs one row, which weighs 1 unless the weights are a survey's.
    """
    dfs = counts - mean_weights
    pull = np.where(dfs > 0, pooling, 1.0)
    return (1 - pull) / np.where(dfs > 0, dfs, 1.0), pull


def group_covariances(
    moments: Moments, pooling: float = 0.0, mean_weights: Sequence[float] = (1.0,)
) -> Floats:
    """(..., g, p, p)."""
    own, pull = own_weights(moments.counts, pooling, mean_weights)
    covariances = moments.scatter * own[..., None, None]
    if pull.any():
        share = pull / np.where(moments.within_df > 0, moments.within_df, 1.0)[..., None]
        covariances += share[..., None, None] * moments.within[..., None, :, :]
    return covariances


def average_covariance(moments: Moments, mean_weights: Sequence[float] = (1.0,)) -> Floats:
    shares = (moments.counts > 0) / moments.groups_present[..., None]
    covariances = group_covariances(moments, 0.0, mean_weights)
    return np.asarray((covariances * shares[..., None, None]).sum(axis=-3))


def _too_small(counts: Floats, fewest: Floats | int) -> Bools:
    return np.asarray((counts > 0) & (counts <= fewest - 1))


def _separate_factors(
    moments: Moments, model: CovarianceModel, live: Bools, df: Floats, sets: Sequence[slice]
) -> tuple[Factor, Floats, Bools]:
    """Each group's factor, its amount of shrinkage, and where it is singular."""
    covariances = group_covariances(moments, model.pooling, model.mean_weights)
    rows = moments.counts / model.mean_weights
    variances = covariances.diagonal(axis1=-2, axis2=-1)
    wanted = live[..., None, :]
    varying = variances > moments.rounding_variance[..., None, :]
    own_df = (1 - model.pooling) * (rows - 1) + model.pooling * df[..., None]
    covariances, amount = shrink(covariances, wanted & varying, model.shrinkage, own_df, sets)
    factor = factorize(covariances, wanted & varying)
    singular = ~varying | (factor.tolerance < TOLERANCE)
    if not model.pooling:
        # n cases support n - 1 variables, even where rounding leaves a pivot above the tolerance.
        needed = 2 if model.shrinkage else wanted.cumsum(axis=-1) + 1.0
        singular |= _too_small(rows[..., None], needed)
    return factor, amount, singular & wanted


def _singular_group(fit: GaussianFit, group: int, variable: int) -> FitError:
    names = {"group": GroupIndex(group), "variable": VariableIndex(variable)}
    cases = round((fit.moments.counts / fit.model.mean_weights)[group])
    if fit.model.kind == "average":
        message = _(
            "The group '{group}' has one case, so it has no covariance to average. Use "
            "{--covariance pooled}, or leave the group out with {--groups}.",
            **names,
        )
    elif cases <= fit.kept.sum() and not fit.model.pooling:
        message = _(
            "The group '{group}' is too small for a covariance of its own (cases: {cases}, "
            "variables: {variables}); it becomes singular at '{variable}'. Borrow from the "
            "other groups with {--pooling auto}, or use the linear method.",
            cases=cases,
            variables=int(fit.kept.sum()),
            **names,
        )
    else:
        message = _(
            "Column '{column}' makes the covariance of the group '{group}' singular: there it, or "
            "one of its levels, is constant or follows from the columns before it. Borrow from "
            "the other groups with {--pooling auto}, or leave the column out.",
            column=ColumnIndex(variable),
            **names,
        )
    return FitError(message)
