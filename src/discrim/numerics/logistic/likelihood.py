"""The log likelihood and its derivatives, summed over the rows of a tile.

A case has values z (with a leading 1), weight w, group y and probabilities p = softmax(B z). With
e_a the unit vector of group a, and (x) the Kronecker product:

    l = sum w ln p_y        U = sum w (e_y - p) (x) z
    I = sum w sum_{a < b} p_a p_b (e_a - e_b)(e_a - e_b)' (x) z z'

No term of this form of I is a difference, so it keeps its digits where probabilities are close
to 1. The gradient of ln det(I) / 2 is sum_{a < b} h_ab ((e_a + e_b) / 2 - p) (x) z over the cases,
where the leverage h_ab is w p_a p_b times the variance of the log odds of a against b (Firth 1993;
Kosmidis and Firth 2011).
"""

from functools import cache

import numpy as np

from discrim.numerics.arrays import Floats
from discrim.numerics.logistic.rows import Sums
from discrim.numerics.logistic.tiles import Tile, pack, packed_position, upper_triangle

# Log odds are cut off here, and float32 probabilities there, so that no product of them becomes
# a slow subnormal number.
_FAR, _NEGLIGIBLE = 150.0, 1e-14
_SIGNS = np.array([1.0, -1.0])


def _weighted_sum(values: Floats, weights: Floats | None) -> Floats:
    return np.asarray(values.sum(axis=-1) if weights is None else np.vecdot(values, weights))


def _weigh(values: Floats, weights: Floats | None) -> Floats:
    """In place for (b, r, m) values, unless they are one fit's that several weightings share."""
    if weights is None:
        return values
    weights = weights.astype(values.dtype, copy=False)[..., None, :]
    return np.multiply(values, weights, out=values if len(weights) <= len(values) else None)


def _is_far(log_odds: Floats) -> bool:
    return bool(log_odds.max() > _FAR or log_odds.min() < -_FAR)


class _TwoGroups:
    """Works with the odds against each case's own group."""

    def __init__(self, tile: Tile, beta: Floats) -> None:
        self._sign = _SIGNS.take(tile.y)
        log_odds = tile.predictors(beta)
        log_odds *= self._sign
        self._excess: Floats | None = None
        if _is_far(log_odds):
            self._excess = np.maximum(log_odds - _FAR, 0)
            log_odds.clip(-_FAR, _FAR, out=log_odds)
        self._other = np.exp(log_odds, out=log_odds)
        self._total = self._other + 1.0
        self._other /= self._total

    def losses(self) -> Floats:
        losses = np.log(self._total)
        return (losses if self._excess is None else losses + self._excess)[:, 0]

    def negative_residuals(self) -> Floats:
        """p - e_y. It overwrites the probabilities, so it is called last."""
        self._other *= self._sign
        return self._other

    def pair_weights(self, float32: bool = False) -> Floats:
        weights = self._other / self._total
        return _single_precision(weights) if float32 else weights

    def firth_adjustments(self, leverages: Floats) -> Floats:
        return np.asarray((0.5 - self._other) * self._sign * leverages)


class _ManyGroups:
    def __init__(self, tile: Tile, beta: Floats) -> None:
        b, g, m = len(beta), len(tile.coordinates.groups), len(tile.y)
        reference = np.zeros((b, beta.shape[1] // (g - 1)))
        scores = tile.predictors(np.concatenate([reference, beta], axis=1))
        if far := _is_far(scores):
            scores -= scores.max(axis=1, keepdims=True)
        self._own = (tile.y * m + np.arange(m)) + g * m * np.arange(b)[:, None]
        self._own_scores = scores.take(self._own)
        if far:
            scores.clip(min=-_FAR, out=scores)
        self._shares = np.exp(scores, out=scores)
        self._total = scores.sum(axis=1)
        self._shares *= 1 / self._total[:, None]

    def losses(self) -> Floats:
        return np.asarray(np.log(self._total) - self._own_scores)

    def negative_residuals(self) -> Floats:
        """The own group's is minus the others' sum, which keeps its digits when that is tiny."""
        self._shares.put(self._own, 0.0)
        self._shares.put(self._own, -self._shares.sum(axis=1))
        return self._shares[:, 1:]

    def pair_weights(self, float32: bool = False) -> Floats:
        return pair_products(_single_precision(self._shares) if float32 else self._shares)

    def firth_adjustments(self, leverages: Floats) -> Floats:
        shared = _incidence(self._shares.shape[1]) @ leverages
        return np.asarray(shared / 2 - self._shares[:, 1:] * leverages.sum(axis=1, keepdims=True))


def _single_precision(shares: Floats) -> Floats:
    single: Floats = shares.astype(np.float32)
    single *= single > _NEGLIGIBLE
    return single


def _response(tile: Tile, beta: Floats) -> _TwoGroups | _ManyGroups:
    return _TwoGroups(tile, beta) if len(tile.coordinates.groups) == 2 else _ManyGroups(tile, beta)


def with_reference(predictors: Floats) -> Floats:
    """(b, k, m) to (b, g, m)."""
    return np.concatenate([np.zeros_like(predictors[:, :1]), predictors], axis=1)


def pair_products(values: Floats) -> Floats:
    """(b, g, m) to (b, g (g - 1) / 2, m)."""
    first, second = upper_triangle(values.shape[1], 1)
    return values.take(first, axis=1) * values.take(second, axis=1)


@cache
def _incidence(n_groups: int) -> Floats:
    """(k, pairs): 1 where a pair holds the equation's group."""
    first, second = upper_triangle(n_groups, 1)
    groups = np.arange(1, n_groups)[:, None]
    return np.asarray((first == groups) | (second == groups), dtype=np.float64)


def value_and_score(tile: Tile, weights: Floats | None, beta: Floats) -> Sums:
    return _value_and_score(tile, weights, _response(tile, beta))


def grams(tile: Tile, weights: Floats | None, beta: Floats, float32: bool = False) -> Sums:
    """The information, packed by pairs of groups."""
    return (tile.grams(_weigh(_response(tile, beta).pair_weights(float32), weights)),)


def value_and_firth_score(
    tile: Tile, weights: Floats | None, beta: Floats, variances: Floats
) -> Sums:
    """The log likelihood, and the gradient of it plus half the information's log determinant."""
    response = _response(tile, beta)
    leverages = tile.quadratic_forms(variances, _weigh(response.pair_weights(), weights))
    return _value_and_score(tile, weights, response, response.firth_adjustments(leverages))


def _value_and_score(
    tile: Tile,
    weights: Floats | None,
    response: _TwoGroups | _ManyGroups,
    adjustments: Floats | None = None,
) -> Sums:
    negated = _weigh(response.negative_residuals(), weights)
    if adjustments is not None:
        negated -= adjustments
    return -_weighted_sum(response.losses(), weights), -tile.sums(negated)


def information_matrix(packed: Floats, n_groups: int, width: int) -> Floats:
    """The (b, q, q) matrix of the pairs' packed cross-products."""
    k = n_groups - 1
    blocks = np.empty((len(packed), k, k, packed.shape[-1]))
    first, second = upper_triangle(k, 1)
    blocks[:, first, second] = blocks[:, second, first] = -packed[:, k:]
    blocks[:, np.arange(k), np.arange(k)] = _incidence(n_groups) @ packed
    square = blocks.take(packed_position(width), axis=-1)
    return square.transpose(0, 1, 3, 2, 4).reshape(len(packed), k * width, k * width)


def pair_variances(covariance: Floats, n_groups: int, width: int) -> Floats:
    """For `quadratic_forms`: the covariance of each pair of groups' difference in coefficients."""
    k = n_groups - 1
    blocks = pack(covariance.reshape(-1, k, width, k, width).transpose(0, 1, 3, 2, 4))
    own = blocks[:, np.arange(k), np.arange(k)]
    first, second = upper_triangle(k, 1)
    among = own[:, first] + own[:, second] - blocks[:, first, second] - blocks[:, second, first]
    return np.concatenate([own, among], axis=1)
