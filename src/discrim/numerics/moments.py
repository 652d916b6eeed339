"""Counts, means and centred scatter per group: gathered in one pass, merged exactly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from discrim.errors import DataError, VariableIndex
from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints, is_row_major, product, take_rows, take_variables
from discrim.numerics.cases import Block, Cases

Form = Literal["separate", "pooled", "factored"]
# Rounded group means, what the true means exceed them by, and the scatter about those.
_Scatter = tuple[Floats, Floats, Floats]

# A spread of a few units in the last place, as between 0.1 + 0.2 and 0.3, is no variation.
_ROUNDING = 8 * np.finfo(np.float64).eps
_MOST_GROUPS_FOR_DENSE_SUMS = 24
# Squared mean over variance up to which raw cross-products lose under three digits.
_HARMLESS_OFFSET = 256.0
_PROBED_ROWS = 64
_FEWEST_ROWS_TO_PROBE = 2048


@dataclass(frozen=True)
class Moments:
    """The `scatter` about the group means is kept in one of three forms.

    separate: (..., g, p, p), each W_k. pooled: (..., p, p), their sum W.
    factored: (r, p), rows D with W = D'D, for more variables than cases.
    """

    counts: Floats  # (..., g)
    origin: Floats  # (..., p): a point inside the data, so that a large offset costs no digits
    means: Floats  # (..., g, p), measured from the origin; 0 for an empty group
    scatter: Floats
    form: Form

    @property
    def n_variables(self) -> int:
        return int(self.means.shape[-1])

    @cached_property
    def total_count(self) -> Floats:
        return np.asarray(self.counts.sum(axis=-1))

    @cached_property
    def groups_present(self) -> Ints:
        return np.asarray((self.counts > 0).sum(axis=-1))

    @cached_property
    def within_df(self) -> Floats:
        return np.asarray(self.total_count - self.groups_present)

    @cached_property
    def _centre(self) -> Floats:
        return (self.counts / self.total_count[..., None])[..., None, :] @ self.means

    @cached_property
    def grand_mean(self) -> Floats:
        """(..., p), in the data's own coordinates."""
        return self.origin + self._centre[..., 0, :]

    @cached_property
    def between_factor(self) -> Floats:
        """(..., g, p): rows F with B = F'F."""
        return np.sqrt(self.counts)[..., None] * (self.means - self._centre)

    @cached_property
    def within(self) -> Floats:
        if self.form == "factored":
            return self.scatter.T @ self.scatter
        return self.scatter if self.form == "pooled" else self.scatter.sum(axis=-3)

    @cached_property
    def between(self) -> Floats:
        return self.between_factor.mT @ self.between_factor

    @cached_property
    def total(self) -> Floats:
        return self.within + self.between

    @cached_property
    def within_diagonal(self) -> Floats:
        if self.form == "factored":
            return np.asarray(np.einsum("rp,rp->p", self.scatter, self.scatter))
        return self.within.diagonal(axis1=-2, axis2=-1)

    @cached_property
    def total_diagonal(self) -> Floats:
        return np.asarray(self.within_diagonal + np.square(self.between_factor).sum(axis=-2))

    @cached_property
    def rounding_variance(self) -> Floats:
        """(..., p): the variance that rounding alone could give each variable."""
        size = np.abs(self.origin) + np.abs(self.means).max(axis=-2)
        return np.asarray(np.square(_ROUNDING * size))

    def means_about(self, point: Floats) -> Floats:
        """(..., g, p): the group means measured from `point`."""
        return self.means + (self.origin - point)[..., None, :]

    def times_within(self, vectors: Floats) -> Floats:
        """`vectors @ W`, with no p x p matrix in the factored form."""
        if self.form == "factored":
            return (vectors @ self.scatter.T) @ self.scatter
        return vectors @ self.within

    def subset(self, variables: Ints) -> "Moments":
        scatter = take_variables(self.scatter, variables)
        if self.form != "factored":
            scatter = take_variables(scatter, variables, axis=-2)
        origin, means = self.origin[..., variables], self.means[..., variables]
        return Moments(self.counts, origin, means, scatter, self.form)

    def part(self, span: slice) -> "Moments":
        return self.subset(np.arange(span.start, span.stop))

    def pooled(self) -> "Moments":
        return replace(self, scatter=self.within, form="pooled")

    def scaled(self, factor: float) -> "Moments":
        """As if every weight were multiplied by `factor`."""
        growth = np.sqrt(factor) if self.form == "factored" else factor
        return replace(self, counts=self.counts * factor, scatter=self.scatter * growth)

    def __getitem__(self, index: int | slice | Ints | tuple[int | slice, ...]) -> "Moments":
        """Index the batch axes."""
        parts = self.counts, self.origin, self.means, self.scatter
        counts, origin, means, scatter = (part[index] for part in parts)
        return Moments(counts, origin, means, scatter, self.form)


@np.errstate(invalid="ignore", over="ignore")
def merge_moments(first: Moments, second: Moments) -> Moments:
    """The moments of two samples together (Chan, Golub and LeVeque 1983).

    A group's scatter is W_1 + W_2 + dd' n_1 n_2 / (n_1 + n_2), where d is the gap between its
    means.
    """
    assert first.form == second.form
    origin = np.where(first.counts.any(axis=-1, keepdims=True), first.origin, second.origin)
    counts = first.counts + second.counts
    share = second.counts / np.where(counts > 0, counts, 1.0)
    gap = second.means_about(origin) - first.means
    step = np.sqrt(first.counts * share)[..., None] * gap
    if first.form == "factored":
        scatter = np.concatenate([first.scatter, second.scatter, step[step.any(axis=-1)]])
    else:
        separate = first.form == "separate"
        scatter = step[..., :, None] * step[..., None, :] if separate else step.mT @ step
        scatter += first.scatter
        scatter += second.scatter
    return Moments(counts, origin, first.means + share[..., None] * gap, scatter, first.form)


def gather_moments(cases: Cases, form: Form) -> Moments:
    """One pass. A value that is not finite shows in the result, so it needs no pass of its own."""
    moments = cases.map_merge(
        partial(block_moments, n_groups=cases.n_groups, form=form), merge_moments
    )
    if not (finite := np.isfinite(moments.within_diagonal)).all():
        raise not_finite(int(finite.argmin()))
    return moments


def not_finite(variable: int) -> DataError:
    message = _(
        "The variable '{variable}' holds NaN, infinity or a number too large to square. "
        "Correct those values or leave their rows out.",
        variable=VariableIndex(variable),
    )
    return DataError(message)


@np.errstate(invalid="ignore", over="ignore")
def block_moments(block: Block, n_groups: int, form: Form) -> Moments:
    counts = np.bincount(block.y, block.weights, n_groups).astype(np.float64)
    centres, remainders, scatter = _SCATTERS[form](block, counts)
    origin = centres[counts.argmax()]
    means = (centres - origin + remainders) * (counts > 0)[:, None]
    return Moments(counts, origin, means, scatter, form)


def _pooled_scatter(block: Block, counts: Floats) -> _Scatter:
    x, y = block.x, block.y
    group_sums = _group_summer(block, len(counts))
    divisor = np.where(counts > 0, counts, 1.0)[:, None]
    centres = group_sums(x) / divisor
    if _may_skip_centring(block):
        probe = x[:_PROBED_ROWS] - centres[y[:_PROBED_ROWS]]
        if _is_harmless(centres, np.einsum("mp,mp->p", probe, probe) / _PROBED_ROWS):
            return centres, np.zeros_like(centres), product(x.T, x) - (centres.T * counts) @ centres
    # The deviations follow x's memory order, so that the subtraction runs straight through.
    z = centres.take(y, axis=0) if is_row_major(x) else centres.T.take(y, axis=1).T
    np.subtract(x, z, out=z)
    remainders = group_sums(z) / divisor
    if block.weights is not None:
        z *= np.sqrt(block.weights)[:, None]
    return centres, remainders, product(z.T, z) - (remainders.T * counts) @ remainders


def _factored_scatter(block: Block, counts: Floats) -> _Scatter:
    weights = block.weight_array()
    order = np.flatnonzero(weights)
    order = order[block.y[order].argsort(kind="stable")]
    z, y, weights = take_rows(block.x, order), block.y[order], weights[order]
    centres, remainders = np.zeros((2, len(counts), z.shape[1]))
    for k in np.flatnonzero(counts).tolist():
        rows = slice(*y.searchsorted([k, k + 1]))
        for means in (centres, remainders):
            means[k] = weights[rows] / counts[k] @ z[rows]
            z[rows] -= means[k]
    if (weights != 1).any():
        z *= np.sqrt(weights)[:, None]
    return centres, remainders, z


def _separate_scatter(block: Block, counts: Floats) -> _Scatter:
    x, n_groups = block.x, len(counts)
    # Stable sorting of small integers is a radix sort.
    order = block.y.astype(np.min_scalar_type(n_groups)).argsort(kind="stable")
    by_group = take_rows(x, order)
    stops = np.bincount(block.y, minlength=n_groups).cumsum().tolist()
    rows = list(map(slice, [0, *stops], stops))
    groups = [by_group[part] for part in rows]
    weights = None if block.weights is None else [block.weights[order[part]] for part in rows]
    if _may_skip_centring(block):
        probe = groups[counts.argmax()][:_PROBED_ROWS]
        if _is_harmless(probe.mean(axis=0), probe.var(axis=0)):
            zeros, means, scatter = _scatter_of_each(groups, None, counts, centre=False)
            variances = scatter.diagonal(axis1=1, axis2=2) / np.maximum(counts, 1)[:, None]
            if _is_harmless(means, variances):
                return zeros, means, scatter
    return _scatter_of_each(groups, weights, counts, centre=True)


def _scatter_of_each(
    groups: list[Floats], weights: list[Floats] | None, counts: Floats, centre: bool
) -> _Scatter:
    """With `centre`, it overwrites the groups' rows."""
    p = groups[0].shape[1]
    centres, remainders = np.zeros((2, len(groups), p))
    scatter = np.zeros((len(groups), p, p))
    for k in np.flatnonzero(counts).tolist():
        z = groups[k]
        shares = np.full(len(z), 1 / counts[k]) if weights is None else weights[k] / counts[k]
        if centre:
            centres[k] = product(shares, z)
            z -= centres[k]
        remainders[k] = product(shares, z)
        if weights is not None:
            z *= np.sqrt(weights[k])[:, None]
        scatter[k] = product(z.T, z)
    scatter -= (counts[:, None] * remainders)[:, :, None] * remainders[:, None, :]
    return centres, remainders, scatter


_SCATTERS = {
    "separate": _separate_scatter,
    "pooled": _pooled_scatter,
    "factored": _factored_scatter,
}


def group_squares(block: Block, origin: Floats, means: Floats) -> Floats:
    """(g, p): the diagonals of the W_k, for when the matrices themselves are not kept."""
    deviations = block.x - origin
    deviations -= means[block.y]
    return _group_summer(block, len(means))(np.square(deviations, out=deviations))


def _group_summer(block: Block, n_groups: int) -> Callable[[Floats], Floats]:
    """Weighted sums by group, as a product with the membership matrix."""
    if n_groups > _MOST_GROUPS_FOR_DENSE_SUMS:
        from scipy.sparse import csc_array

        m = len(block.y)
        sparse = csc_array((block.weight_array(), block.y, np.arange(m + 1)), shape=(n_groups, m))
        return lambda values: np.asarray(sparse @ values)
    member = block.y == np.arange(n_groups, dtype=block.y.dtype)[:, None]
    dense = member.astype(np.float64) if block.weights is None else member * block.weights
    return partial(product, dense)


def _may_skip_centring(block: Block) -> bool:
    """Centring is a fifth of the pass, and worth a look at whether it is needed."""
    return block.weights is None and len(block.y) >= _FEWEST_ROWS_TO_PROBE


def _is_harmless(means: Floats, variances: Floats) -> bool:
    return bool((np.square(means) <= _HARMLESS_OFFSET * variances).all())
