"""Whether new cases are spread over a column's classes as the training cases were."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from discrim.numerics.arrays import Floats, search_rows, sort_weighted
from discrim.numerics.tails import chi2_tail

_CLASSES = 10
FEWEST_IN_CLASS = 5  # Narrower classes would come close to listing the cases.
_TIE = 1e-12


class Distribution(NamedTuple):
    """The shares of classes. The last two hold missing values, and values that cannot be used."""

    edges: Floats | None  # between the classes of numbers; None for levels
    shares: Floats


def deciles(values: Floats, weights: Floats | None) -> list[tuple[Floats, Floats]]:
    """For each row of the (p, m) values, the edges of its tenths and their shares; NaN is skipped.

    Tied values stay together, so there may be fewer. An edge is a round number strictly between
    two neighbouring values.
    """
    m = values.shape[1]
    ordered, through = sort_weighted(values, np.ones(m) if weights is None else weights)
    rows = np.arange(len(values))[:, None]
    present = m - np.count_nonzero(np.isnan(ordered), axis=1, keepdims=True)
    totals = through[rows, present - 1]
    classes = (totals // FEWEST_IN_CLASS).clip(1, _CLASSES)
    targets = totals * np.minimum(np.arange(1, _CLASSES) / classes, 1 - 1 / classes) * (1 - _TIE)
    quantiles = ordered[rows, search_rows(through, targets)]
    reach = _TIE * np.abs(quantiles)
    around = search_rows(
        ordered, np.hstack([quantiles - reach, np.nextafter(quantiles + reach, np.inf)])
    )
    before, after = np.hsplit(around, 2)
    # Nothing lies above the greatest value, so its class is cut off from below.
    cuts = np.sort(np.where(after < present, after, before) * (classes > 1) * (present > 0))
    edges = _round_between(ordered[rows, cuts - 1], ordered[rows, np.minimum(cuts, m - 1)])
    below, new = through[rows, cuts - 1] / totals, np.diff(cuts, prepend=0) > 0
    # A repeated cut makes an empty class, which is dropped.
    shares = np.diff(np.where(cuts > 0, below, 0), prepend=0, append=1)
    kept = np.column_stack([new, np.ones(len(new), dtype=bool)])
    return [(edges[j][new[j]], shares[j][kept[j]]) for j in range(len(values))]


@np.errstate(all="ignore")
def _round_between(low: Floats, high: Floats) -> Floats:
    """The middle, to the first digit of half the gap."""
    middle, digits = low / 2 + high / 2, -np.floor(np.log10(high / 2 - low / 2))
    scale = 10.0 ** np.abs(digits)
    rounded = np.where(digits > 0, np.rint(middle * scale) / scale, np.rint(middle / scale) * scale)
    return np.where(np.isfinite(rounded), rounded, middle)


def weight_of(rows: NDArray[np.bool_], weights: Floats | None) -> float:
    return float(np.count_nonzero(rows) if weights is None else weights @ rows)


def count_between(values: NDArray[Any], edges: Floats, weights: Floats | None) -> Floats:
    """The cases in each class; NaN is in none. A few comparisons are quicker than a search."""
    values = np.ascontiguousarray(values)
    return np.diff([0.0, *(weight_of(values <= edge, weights) for edge in (*edges, np.inf))])


def stability_index(first: Floats, second: Floats) -> float:
    """PSI = sum (a - b) ln(a / b) over the classes' shares, from their counts (Siddiqi 2006).

    An empty class is given half a case, though no larger a share than it has in the other sample.
    """
    used = (first > 0) | (second > 0)
    a, b = first[used] / first.sum(), second[used] / second.sum()
    a, b = (
        np.where(own > 0, own, np.minimum(0.5 / counts.sum(), other))
        for own, other, counts in ((a, b, first), (b, a, second))
    )
    return float((a - b) @ np.log(a / b))


def homogeneity_p(first: Floats, second: Floats) -> float:
    """That both samples have one distribution, by the smaller of two statistics (Agresti 2013).

    G = 2 sum O ln(O / E) runs too high where every class has few cases, and Pearson's
    sum (O - E)^2 / E where a rare class has one. Either is chi-square on classes - 1.
    """
    observed = np.array([first, second])[:, (first > 0) | (second > 0)]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    ratio = 2 * xlogy(observed, observed / expected).sum()
    pearson = (np.square(observed - expected) / expected).sum()
    df = observed.shape[1] - 1
    return float(chi2_tail(min(ratio, pearson), df)) if df else 1.0
