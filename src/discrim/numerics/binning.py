"""Cut each column into a few bins that differ in their share of the positive group."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from scipy.special import xlogy

from discrim.numerics.arrays import Floats, Ints

# The bins are unions of this many fine classes, of about equal size.
_FINE_CLASSES = 20
# A bin holds at least this share of the cases, and this many: in a small sample, a tenth or five.
_LEAST_SHARE = 0.01
_LEAST_CASES = 20.0
# What a bin must add to the log likelihood: this much, and this share of its column's total.
_BIN_PENALTY = 0.25
_BIN_PENALTY_SHARE = 0.002
# What a peak or a valley must add to the log likelihood of the best monotone bins.
_TURN_PENALTY = 10.0
_TURN_PENALTY_SHARE = 0.05
# A level's share of positives is drawn toward the overall share, as by this many more cases.
_LEVEL_PRIOR_CASES = 10.0
_RARE_LEVEL = 10.0
# Of the smaller group.
_ADDED_CASES = 2.0
# A value this near to an edge, for its size, is on it: a computer makes 0.3 / 0.1 less than 3.
ON_EDGE = 1e-13

_RISING, _FALLING, _PEAK, _VALLEY = range(4)


@dataclass(frozen=True)
class Intervals:
    """Bin b holds `edges[b - 1] <= x < edges[b]`. One more bin, the last, holds missing values."""

    edges: Floats

    @property
    def n_bins(self) -> int:
        return len(self.edges) + 2

    def __call__(self, values: Floats) -> Ints:
        bins = np.zeros(len(values), dtype=np.uint8)
        # With so few edges, this is several times faster than a binary search.
        for edge in self.edges - ON_EDGE * np.abs(self.edges):
            bins += values >= edge
        bins[np.isnan(values)] = self.n_bins - 1
        return bins


@dataclass(frozen=True)
class LevelSets:
    """The bin of each level. One more bin, the last, holds missing values."""

    bins: Ints

    @property
    def n_bins(self) -> int:
        return int(self.bins.max()) + 2

    def __call__(self, codes: Floats) -> Ints:
        lookup = np.append(self.bins, self.n_bins - 1)
        return np.asarray(lookup[np.nan_to_num(codes, nan=len(self.bins)).astype(np.intp)])


Binning = Intervals | LevelSets


def bin_counts(bins: Ints, n_bins: int, positive: Ints, weights: Floats | None) -> Floats:
    """(n_bins, 2): the other cases and the positive ones."""
    cells = 2 * bins.astype(np.intp) + positive
    return np.bincount(cells, weights, 2 * n_bins).reshape(-1, 2).astype(np.float64)


def weights_of_evidence(counts: Floats) -> Floats:
    """ln(a bin's share of the other group / its share of the positive one) (Siddiqi 2006).

    A bin that lacks a group, and a small last bin of missing values, first get a few more cases in
    the groups' own proportions. So no weight is infinite, and that of an empty bin is 0.
    """
    totals = counts.sum(axis=0)
    thin = counts.min(axis=1) == 0
    thin[-1] |= counts[-1].sum() < _LEAST_CASES
    shares = counts / totals + thin[:, None] * _ADDED_CASES / totals.min()
    weights: Floats = np.log(shares[:, 0] / shares[:, 1])
    # The added cases must not change the bins' order of risk.
    ranged = weights[:-1]
    ranged[counts[:-1, 1] == 0] = ranged.max()
    ranged[counts[:-1, 0] == 0] = ranged.min()
    return weights


def fit_bins(
    columns: Sequence[Floats], levels: Sequence[int], positive: Ints, weights: Floats | None
) -> list[Binning]:
    """A column holds numbers or, where `levels` is not 0, level codes; NaN is missing.

    Levels are put in order of their share of positives, and then cut as numbers are.
    """
    ranks = [
        _level_shares(column, count, positive, weights) if count else None
        for column, count in zip(columns, levels, strict=True)
    ]
    fine, counts = [], np.zeros((len(columns), _FINE_CLASSES, 2))
    for index, (column, shares) in enumerate(zip(columns, ranks, strict=True)):
        if shares is not None:
            column = np.append(shares, np.nan)[np.nan_to_num(column, nan=-1).astype(np.intp)]
        below, above = _fine_edges(column, weights)
        classes = Intervals(above)
        found = bin_counts(classes(column), classes.n_bins, positive, weights)[:-1]
        counts[index, : len(found)] = found
        fine.append((below, above))
    size = len(positive) if weights is None else float(weights.sum())
    chosen = best_cuts(counts, max(_LEAST_SHARE * size, min(_LEAST_CASES, size / 10), 5))
    binnings: list[Binning] = []
    for (below, above), cuts, shares in zip(fine, chosen, ranks, strict=True):
        if shares is None:
            edges = [_short_edge(below[cut - 1], above[cut - 1]) for cut in cuts]
            binnings.append(Intervals(np.array(edges)))
        else:
            binnings.append(LevelSets(Intervals(above[cuts - 1])(shares).astype(np.intp)))
    return binnings


def _level_shares(codes: Floats, n_levels: int, positive: Ints, weights: Floats | None) -> Floats:
    """Rare levels count as one. If that is rare too, it joins the level of the nearest share."""
    counts = bin_counts(LevelSets(np.arange(n_levels))(codes), n_levels + 1, positive, weights)
    overall, counts = counts[:, 1].sum() / counts.sum(), counts[:-1]
    rare = counts.sum(axis=1) < _RARE_LEVEL
    counts[rare] = counts[rare].sum(axis=0)
    sizes = counts.sum(axis=1)
    shares = (counts[:, 1] + _LEVEL_PRIOR_CASES * overall) / (sizes + _LEVEL_PRIOR_CASES)
    shares = shares.round(12)  # so that rounding does not order equal shares
    if len(common := np.sort(shares[sizes >= _RARE_LEVEL])) and rare.any():
        shares[rare] = common[np.abs(common - shares[rare][0]).argmin()]
    return np.asarray(shares)


def _fine_edges(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The values on either side of the gaps that lie nearest to the quantiles."""
    present = len(values) - np.count_nonzero(np.isnan(values))
    if weights is None:
        ordered, cumulative = np.sort(values)[:present], np.arange(1.0, present + 1)
    else:
        order = np.argsort(values)[:present]
        ordered, cumulative = values[order], weights[order].cumsum()
    gaps = np.flatnonzero(ordered[:-1] < ordered[1:] - 4 * ON_EDGE * np.abs(ordered[1:]))
    if len(gaps) >= _FINE_CLASSES:
        quantiles = cumulative[-1] * np.arange(1, _FINE_CLASSES) / _FINE_CLASSES
        before = cumulative[gaps]
        gaps = gaps[np.unique(np.searchsorted((before[1:] + before[:-1]) / 2, quantiles))]
    return ordered[gaps], ordered[gaps + 1]


def _short_edge(below: float, above: float) -> float:
    """The roundest number between two values, so that a card can print it and lists neither.

    It may be `above` if that is whole. Not so 5.2, which single precision makes 5.1999998.
    """
    middle, margin = below / 2 + above / 2, max((above - below) / 100, 2 * ON_EDGE * abs(above))
    first = Decimal(max(abs(below), abs(above))).adjusted() + 1
    for place in range(first, first - 18, -1):
        nearest = round(Decimal(middle).scaleb(-place))
        for edge in (float(Decimal(n).scaleb(place)) for n in (nearest, nearest + 1)):
            if below + margin < edge < above - margin or (edge == above and place >= 0):
                return edge
    return float(middle)


def _log_likelihood(counts: Floats) -> Floats:
    """Of (..., 2) counts under their own share of positives."""
    size = counts.sum(axis=-1)
    return np.asarray(xlogy(counts, counts).sum(axis=-1) - xlogy(size, size))


def best_cuts(counts: Floats, least_size: float) -> list[Ints]:
    """For each column of (c, m, 2) fine classes, the classes at which a new bin starts.

    The bins maximise the binomial log likelihood less a penalty for each bin, among those whose
    shares rise, fall or, at a further penalty, turn once. Dynamic programming (Fisher 1958) finds
    the maximum: `best[shape, c, i, j]` is that of classes 0 to j - 1, if the last bin starts at i.
    """
    n_columns, m, _ = counts.shape
    running = np.concatenate([np.zeros((n_columns, 1, 2)), counts.cumsum(axis=1)], axis=1)
    spans = np.maximum(running[:, None, :] - running[:, :, None], 0)
    sizes = spans.sum(axis=-1)
    shares = (spans[..., 1] / np.where(sizes > 0, sizes, 1)).round(12)
    attainable = _log_likelihood(counts).sum(axis=1) - _log_likelihood(running[:, -1])
    penalty = np.maximum(_BIN_PENALTY, _BIN_PENALTY_SHARE * attainable)
    gains = np.where(sizes >= least_size, _log_likelihood(spans) - penalty[:, None, None], -np.inf)

    best = np.full((4, *gains.shape), -np.inf)
    best[[_RISING, _FALLING], :, 0] = gains[:, 0]
    for i in range(1, m):
        change = shares[:, i, None, i + 1 :] - shares[:, :i, i, None]
        rising, falling, peak, valley = best[:, :, :i, i]
        earlier = np.stack([rising, falling, np.maximum(rising, peak), np.maximum(falling, valley)])
        allowed = np.stack([change > 0, change < 0, change < 0, change > 0])
        reached = np.where(allowed, earlier[..., None], -np.inf).max(axis=2)
        best[:, :, i, i + 1 :] = reached + gains[:, i, i + 1 :]
    turn = np.maximum(_TURN_PENALTY, _TURN_PENALTY_SHARE * attainable)
    return [_trace_back(best[:, c], shares[c], turn[c]) for c in range(n_columns)]


def _trace_back(best: Floats, shares: Floats, turn_penalty: float) -> Ints:
    stop = len(shares) - 1
    last = best[:, :, stop] - np.array([0, 0, turn_penalty, turn_penalty])[:, None]
    cuts: list[int] = []
    while True:
        # Rounding must not choose between equally good bins, or the order of rows could.
        shape, start = divmod(int(np.argmax(last >= last.max() - 1e-7)), len(shares))
        if start == 0:
            return np.array(cuts[::-1], dtype=np.intp)
        cuts.append(start)
        change = shares[start, stop] - shares[:, start]
        allowed = change > 0 if shape in (_RISING, _VALLEY) else change < 0
        sources = [shape, shape % 2]  # before a peak the shares rise, and before a valley they fall
        last = np.full_like(last, -np.inf)
        last[sources] = np.where(allowed, best[sources, :, start], -np.inf)
        stop = start
