"""The minimum covariance determinant estimate (Rousseeuw 1985), for weighted cases.

It is the mean and covariance of the h = (n + p + 1) // 2 cases whose covariance has the least
determinant. A concentration step replaces h cases by the h nearest in their own metric, and never
raises the determinant (Rousseeuw and Van Driessen 1999).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from discrim.numerics.arrays import Bools, Floats, Ints, search_rows, sort_weighted
from discrim.numerics.distinct import systematic_sample
from discrim.numerics.tuning import first_lowest
from discrim.numerics.whitening import TOLERANCE, factorize

_SAMPLED_CASES, _SAMPLED_PER_VARIABLE = 600, 10
_MOST_STARTS, _FEWEST_STARTS, _START_VALUES = 500, 10, 600_000
_MOST_STEPS = 50
# In the log determinant. On a sample, a gain this small is far below the sampling error.
_LEAST_GAIN = 1e-4


@dataclass(frozen=True)
class Subsets:
    """The estimates from a batch of b subsets."""

    means: Floats  # (b, p)
    whitening: Floats  # (b, p, p)
    log_determinants: Floats  # (b,)
    singular: Bools  # (b, p): variables that are constant, or follow from the earlier ones

    @classmethod
    def of(cls, x: Floats, weights: Floats) -> "Subsets":
        """From (p, n) cases near the origin and (b, n) weights."""
        total = weights.sum(axis=-1, keepdims=True)
        means = weights @ x.T / total
        scaled = x * np.sqrt(weights / total)[:, None, :]
        covariances = scaled @ scaled.mT - means[:, :, None] * means[:, None, :]
        varying = covariances.diagonal(axis1=1, axis2=2) > TOLERANCE
        factor = factorize(covariances, varying)
        singular = ~varying | (factor.tolerance < TOLERANCE)
        # Any singular subset beats any other.
        logs = factor.log_determinant - 1e3 * singular.sum(axis=-1)
        return cls(means, factor.whitening().matrix, logs, singular)

    def __getitem__(self, index: Ints) -> "Subsets":
        parts = self.means, self.whitening, self.log_determinants
        means, whitening, log_determinants = (part[index] for part in parts)
        return Subsets(means, whitening, log_determinants, self.singular[index])

    def distances(self, x: Floats) -> Floats:
        """(b, n), squared."""
        z = self.whitening.mT @ x
        z -= (self.means[:, None, :] @ self.whitening).mT
        return np.asarray(np.einsum("bpn,bpn->bn", z, z))


def minimum_determinant(x: Floats, weights: Floats, h: float, seed: int) -> Subsets:
    """A batch of one, from (p, n) cases scaled about their medians, in a reproducible order."""
    p, share = len(x), h / weights.sum()
    sampled = systematic_sample(weights, max(_SAMPLED_CASES, _SAMPLED_PER_VARIABLE * p))
    sample, sampled = x[:, sampled > 0], sampled[sampled > 0]
    size = share * sampled.sum()
    starts = np.vstack([_robust_starts(sample, sampled), _random_starts(sample, sampled, seed)])
    subsets = Subsets.of(sample, _nearest(starts, sampled, size))
    subsets = _concentrate(sample, sampled, size, subsets, 1)
    radius = quantiles(np.square(sample).sum(axis=0)[None], sampled, np.array([[0.5]]))[0, 0]

    def scores(subsets: Subsets) -> Floats:
        # A tight cluster of outliers can lower the determinant, but it drags the mean out of the
        # half of the cases nearest to the medians (Olive and Hawkins 2010).
        dragged = np.square(subsets.means).sum(axis=-1) > radius
        return np.asarray(subsets.log_determinants + 1e7 * dragged)

    finalists = subsets[scores(subsets).round(9).argsort(kind="stable")[: 2 + len(starts) // 10]]
    finalists = _concentrate(sample, sampled, size, finalists, _MOST_STEPS)
    best = finalists[np.array([first_lowest(scores(finalists))])]
    if len(sampled) == len(weights):
        return best
    return _concentrate(x, weights, h, _concentrate(x, weights, h, best, 1), _MOST_STEPS)


def _concentrate(x: Floats, weights: Floats, h: float, subsets: Subsets, steps: int) -> Subsets:
    for _ in range(steps):
        before = subsets.log_determinants
        subsets = Subsets.of(x, _nearest(subsets.distances(x), weights, h))
        if (before - subsets.log_determinants < _LEAST_GAIN).all():
            break
    return subsets


def _nearest(distances: Floats, weights: Floats, h: float) -> Floats:
    """(b, n): the weights of the nearest h cases; the last of them may be taken in part."""
    order = distances.argsort(axis=-1)
    ordered = weights[order]
    taken = np.empty_like(distances)
    np.put_along_axis(taken, order, np.clip(h - ordered.cumsum(axis=-1) + ordered, 0, ordered), -1)
    return taken


def _robust_starts(x: Floats, weights: Floats) -> Floats:
    """Distances from the medians, and along the principal axes of two bounded transforms.

    Those are the spatial sign and tanh (Hubert, Rousseeuw and Verdonck 2012).
    """
    distances = [np.square(x).sum(axis=0)]
    for bounded in (x / np.sqrt(np.maximum(distances[0], TOLERANCE)), np.tanh(x)):
        components = np.linalg.eigh((bounded * weights) @ bounded.T)[1].T @ x
        gaps = np.abs(components - medians(components, weights)[:, None])
        spreads = np.maximum(medians(gaps, weights), TOLERANCE)
        distances.append(np.square(gaps / spreads[:, None]).sum(axis=0))
    return np.array(distances)


def _random_starts(x: Floats, weights: Floats, seed: int) -> Floats:
    """Distances in the metrics of random sets of p + 1 rows."""
    count = int(np.clip(_START_VALUES // x.size, _FEWEST_STARTS, _MOST_STARTS))
    waits = np.random.default_rng(seed).exponential(size=(count, len(weights))) / weights
    return Subsets.of(x, _nearest(waits, np.ones(len(weights)), len(x) + 1)).distances(x)


def quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """(p, q) quantiles of (p, n) values at (p or 1, q) levels; midway where two values qualify."""
    ordered, through = sort_weighted(values, weights)
    targets = np.broadcast_to(levels, (len(values), levels.shape[1])) * weights.sum()
    places = search_rows(through, targets[..., None] * np.array([1 - 1e-10, 1 + 1e-10]))
    found = ordered[np.arange(len(values))[:, None, None], np.minimum(places, len(weights) - 1)]
    return np.asarray(found.mean(axis=-1))


def medians(values: Floats, weights: Floats) -> Floats:
    return quantiles(values, weights, np.array([[0.5]]))[:, 0]


def consistency_factor(share: float, p: int) -> float:
    """share / P(chi2_{p+2} <= q), with q that quantile of chi2_p (Croux and Haesbroeck 1999).

    It restores the covariance of a normal law from that of its central `share`.
    """
    return float(share / special.chdtr(p + 2, special.chdtri(p, 1 - share)))


def small_sample_factor(n: float, p: int, reweighted: bool) -> float:
    """1 / (1 - a / n^b), by the curves that Pison, Van Aelst and Willems (2002) fitted."""
    if p <= 2:
        log_a, b = _LOW_DIMENSIONS[reweighted][p - 1]
        return float(1 / (1 - np.exp(log_a) / n**b))
    # The shortfall is known at n = 2 p^2 and n = 3 p^2, and is taken as a power of n.
    at_two, at_three = (a / p**b for a, b in _HIGH_DIMENSIONS[reweighted])
    power = np.log(at_three / at_two) / np.log(3 / 2)
    return float(1 / (1 - min(at_two * (n / (2 * p * p)) ** power, 0.6)))


_LOW_DIMENSIONS = {
    False: ((0.262024, 0.604757), (0.673293, 0.691366)),
    True: ((1.110981, 1.518289), (3.111017, 1.914011)),
}
_HIGH_DIMENSIONS = {
    False: ((1.427646, 1.262633), (1.061411, 1.289080)),
    True: ((1.028426, 1.676599), (0.268003, 1.359686)),
}
