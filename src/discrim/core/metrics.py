"""How well cases were classified. Every formula takes batch axes."""

from dataclasses import dataclass

import numpy as np

from discrim.core.arrays import Floats, Ints
from discrim.core.threads import parallel_map

# Scores this close in relative terms come from equal rows and count as tied.
_TIE = 1e-12
_TIE_NEAR_ZERO = 1e-15


def confusion_counts(
    actual: Ints, predicted: Ints, n_groups: int, weights: Floats | None = None
) -> Floats:
    """(..., m) to (..., g, g + 1). The last column holds cases that could not be classified."""
    cells = actual.astype(np.intp) * (n_groups + 1) + predicted
    batch, size = cells.shape[:-1], n_groups * (n_groups + 1)
    fits = int(np.prod(batch))
    cells += size * np.arange(fits).reshape(*batch, 1)
    flat_weights = None if weights is None else np.broadcast_to(weights, cells.shape).ravel()
    counts = np.bincount(cells.ravel(), flat_weights, fits * size)
    return counts.reshape(*batch, n_groups, n_groups + 1).astype(np.float64)


@dataclass(frozen=True)
class Accuracy:
    """NaN where a measure needs a group that has no cases."""

    recall: Floats  # (..., g)
    accuracy: Floats
    balanced_accuracy: Floats
    baseline: Floats
    kappa: Floats
    prior_error: Floats
    expected_cost: Floats


@np.errstate(invalid="ignore", divide="ignore")
def accuracy_measures(confusion: Floats, priors: Floats, costs: Floats | None) -> Accuracy:
    """A case that could not be classified is an error, at its group's highest cost."""
    sizes = confusion.sum(axis=-1)
    total = sizes.sum(axis=-1)
    right = confusion.diagonal(axis1=-2, axis2=-1)
    recall = right / sizes
    accuracy = right.sum(axis=-1) / total
    chance = (sizes * confusion[..., :-1].sum(axis=-2)).sum(axis=-1) / np.square(total)
    prior_error = (priors * (1 - recall)).sum(axis=-1)
    expected_cost = prior_error
    if costs is not None:
        charges = np.column_stack([costs, costs.max(axis=-1)])
        expected_cost = (priors * (confusion * charges).sum(axis=-1) / sizes).sum(axis=-1)
    return Accuracy(
        recall,
        accuracy,
        np.nansum(recall, axis=-1) / (sizes > 0).sum(axis=-1),
        sizes.max(axis=-1) / total,
        (accuracy - chance) / (1 - chance),
        prior_error,
        expected_cost,
    )


def case_losses(log_posteriors: Floats, actual: Ints) -> tuple[Floats, Floats]:
    """(..., m) each: the log loss, and the Brier score summed over the groups."""
    index = np.broadcast_to(actual, (*log_posteriors.shape[:-2], actual.shape[-1]))
    own = np.take_along_axis(log_posteriors, index[..., None, :], axis=-2)[..., 0, :]
    posteriors = np.exp(log_posteriors)
    squares = np.einsum("...gm,...gm->...m", posteriors, posteriors)
    return -own, squares - 2 * np.exp(own) + 1


def ranking_scores(log_posteriors: Floats) -> Floats:
    """(..., k, m): finite scores that rank cases for each group; two groups need one row."""
    finite = np.maximum(log_posteriors, -1e300)
    return finite[..., :1, :] - finite[..., 1:, :] if finite.shape[-2] == 2 else finite


@np.errstate(invalid="ignore", divide="ignore")
def hand_till_auc(scores: Floats, actual: Ints, sizes: Floats, weights: Floats | None) -> Floats:
    """The mean, over ordered pairs of groups, of the chance that a case outranks the other's.

    `scores` come from `ranking_scores`; `actual` and `weights` are (m,); `sizes` (g,) are the
    groups' total weights. Weighting each case by 1 / size sums all pairs in one sort per group.
    """
    shares = (1.0 if weights is None else weights) / np.where(sizes > 0, sizes, 1.0)[actual]

    def outranking(group: int) -> Floats:
        values = scores[..., group, :]
        order = values.argsort(axis=-1)
        signed = np.where(actual == group, shares, -shares).take(order)
        own = np.maximum(signed, 0)
        return share_outranked(own, own - signed, np.take_along_axis(values, order, axis=-1))

    groups = np.flatnonzero(sizes[: scores.shape[-2]]).tolist()
    pairs = len(groups) * (np.count_nonzero(sizes) - 1)
    run = parallel_map if len(actual) > 20_000 else map
    return np.asarray(sum(run(outranking, groups), np.zeros(scores.shape[:-2])) / pairs)


def share_outranked(own: Floats, others: Floats, values: Floats | None = None) -> Floats:
    """The sum of own x others below it, with ties as halves; the last axis is sorted by value."""
    through = others.cumsum(axis=-1)
    before = through - others
    if values is not None:
        tied = np.diff(values, axis=-1) <= _TIE * np.abs(values[..., 1:]) + _TIE_NEAR_ZERO
        if tied.any():
            # Spread each run's ends over the whole run.
            before[..., 1:][tied] = 0.0
            np.maximum.accumulate(before, axis=-1, out=before)
            through[..., :-1][tied] = np.inf
            through = np.minimum.accumulate(through[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(np.einsum("...m,...m->...", own, before + through) / 2)
