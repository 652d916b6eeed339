"""What the methods with an `auto` amount share."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from discrim.errors import FitError
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.numerics.arrays import Ints
from discrim.numerics.cases import Block
from discrim.numerics.decision import Decision
from discrim.numerics.rules import Rule
from discrim.numerics.tuning import Tuning, brier_scores
from discrim.progress import advance
from discrim.tables import Output, Table
from discrim.validation.prediction import TrainedRule
from discrim.validation.schemes import fold_trainings
from discrim.validation.splits import inner_folds

TUNING_CAPTION = (
    _("Choice of the amount"),
    _(
        "Each amount was tried on training cases that were held out; a lower Brier score is "
        "better. The validation of the accuracy makes this choice again in each fold."
    ),
)
_POOLINGS = (1.0, 0.75, 0.5, 0.25, 0.1, 0.03, 0.0)


def tuning_table(option: str, tuning: Tuning | None, n_groups: int) -> Output:
    """With two groups the Brier score is halved, to its usual scale."""
    if tuning is not None:
        scores = tuning.scores / (2 if n_groups == 2 else 1)
        yield "tuning", Table.of(option=option, amount=tuning.amounts, brier=scores)


def validation_units(training: Training, rows: Block) -> Ints | None:
    """What inner validation must keep whole: subjects, or rows whose weights are not counts."""
    if training.sampling.clustered:
        return rows.subjects
    if training.sampling.weighted or (rows.weight_array() % 1).any():
        return np.arange(len(rows.y))
    return None


def validate_pooling(training: Training, fit: Callable[[Training, float], Rule]) -> Tuning:
    """By inner folds, in which a `fit` that fails has the worst score."""
    try:
        inner, folds = inner_folds(training)
    except FitError:  # One subject: nothing shows that the covariances differ.
        return Tuning(np.array([1.0]), np.array([np.nan]), 0)
    counts, sums = training.moments.counts, np.zeros(len(_POOLINGS))
    parts = zip(fold_trainings(inner, folds, "separate"), folds.parts(inner.cases), strict=True)
    for fold, (part, held) in enumerate(parts):
        advance(_("Choosing the pooling"), fold, folds.count)
        for index, pooling in enumerate(_POOLINGS):
            scores = np.full(len(held.y), 2.0)
            with suppress(FitError):
                evidence = TrainedRule.of(part, fit(part, pooling))(held).evidence
                if evidence is not None and training.decision.priors is None:
                    scores = 2.0 * (evidence.argmax(axis=0) != held.y)
                elif evidence is not None:
                    scores = brier_scores(Decision.of(counts).posteriors(evidence), held.y)
            sums[index] += scores @ held.weight_array()
    return Tuning.lowest(np.array(_POOLINGS), sums / counts.sum())
