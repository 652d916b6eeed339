"""Classify a repeat's test cases with a batch of fits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from discrim.core.arrays import Floats, Ints
from discrim.core.decision import Decision
from discrim.core.metrics import case_losses, confusion_counts, hand_till_auc, ranking_scores
from discrim.core.terms import Term, neutralize_absent_levels
from discrim.study.samples import Samples

# Fits are scored a few at a time, so that their evidence stays in cache.
_BATCH_VALUES = 100_000
_MOST_NEUTRALIZED_VALUES = 1_000_000


@dataclass(frozen=True)
class Exam:
    """The test cases of some fits."""

    fits: slice  # within their batch
    x: Floats  # (m, p), or (f, m, p) where the fits lack levels
    y: Ints
    sizes: Floats  # (g,)
    neutralized: Ints  # (f,): cases with a level that the training sample lacks


def exams(
    samples: Samples, x: Floats, y: Ints, test_sizes: Ints, terms: Sequence[Term]
) -> Iterator[Exam]:
    """Fit i is tested on the first `test_sizes[i]` rows; the sizes do not rise."""
    (m, p), g = x.shape, samples.counts.shape[-1]
    step = _BATCH_VALUES // max(m * g, 1)
    if any(term.categorical for term in terms):
        step = min(step, _MOST_NEUTRALIZED_VALUES // max(m * p, 1))
    step = max(step, 1) if test_sizes[0] == test_sizes[-1] else 1
    for start in range(0, len(samples), step):
        fits, rows = slice(start, min(start + step, len(samples))), slice(test_sizes[start])
        totals = samples.sizes[fits].astype(np.float64)
        values, changed = neutralize_absent_levels(x[rows], terms, samples.mean[fits], totals)
        sizes = np.bincount(y[rows], minlength=g).astype(np.float64)
        yield Exam(fits, values, y[rows], sizes, changed.sum(axis=-1))


def grade(
    exam: Exam, evidence: Floats, decisions: Sequence[Decision]
) -> Iterator[tuple[Floats, Floats]]:
    """For each decision, the confusion (f, g, g + 1), and the AUC, log loss and Brier (f, 3)."""
    n_fits, g, _cases = evidence.shape
    auc = None
    for decision in decisions:
        confusion = confusion_counts(exam.y, decision.assign(evidence), g)
        scores = np.full((n_fits, 3), np.nan)
        if decision.priors is not None:
            log_posteriors = decision.log_posteriors(evidence)
            # With two groups, priors move every score alike and so change no rank.
            if auc is None or g > 2:
                auc = hand_till_auc(ranking_scores(log_posteriors), exam.y, exam.sizes, None)
            log_loss, brier = case_losses(log_posteriors, exam.y)
            scores.T[:] = auc, log_loss.mean(axis=-1), brier.mean(axis=-1)
        yield confusion, scores
