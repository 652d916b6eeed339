"""Logistic regression: ln P(k | x) / P(reference | x) = a_k + b_k'x (Cox 1958; Anderson 1972).

The evidence is the fitted log odds less ln(n_k / n), so that other priors can be applied.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from discrim.fitting.method import Fit, Method, Names
from discrim.fitting.samples import Batch, Samples
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.numerics import logistic
from discrim.numerics.arrays import Bools
from discrim.numerics.design_coefficients import has_sandwich
from discrim.numerics.logistic.fitting import LogisticFit, check_size
from discrim.numerics.logistic.rows import FoldWeights
from discrim.numerics.screening import screen
from discrim.numerics.selection import Criterion
from discrim.options.decision import group_index
from discrim.references import Reference
from discrim.tables import Output

_COX = Reference(
    "Cox, D. R. (1958). The regression analysis of binary sequences. Journal of the Royal "
    "Statistical Society B, 20, 215–242."
)


@dataclass(frozen=True)
class LogisticModel(Fit):
    estimate: LogisticFit
    reference: int

    @property
    def penalised(self) -> bool:
        return self.estimate.firth

    def tables(self, training: Training, names: Names) -> Output:
        from discrim.methods.logistic.design import with_design
        from discrim.methods.logistic.tables import logistic_tables

        output = logistic_tables(self.estimate, self.reference, training, names)
        size = int(self.kept.sum() + 1) * (len(names.groups) - 1)
        # Under separation a sandwich is far too small, so that inference is withheld.
        if self.estimate.separation is not None or not has_sandwich(training.sampling, size):
            return output
        return with_design(output, self, self.reference, training, names)


@dataclass(frozen=True)
class Logistic(Method):
    name = "logistic"
    label = _("Logistic")
    about = _("Logistic regression, with odds ratios. It does not assume normality.")
    title = _("Logistic regression of {group}")
    selects_by_f = False

    reference: str | None = None
    firth: bool = False

    def described(self) -> list[Message]:
        message = _(
            "Logistic regression ({source}) took the log odds of the groups as linear in the "
            "model's terms.",
            source=_COX,
        )
        return [message]

    def _reference(self, training: Training) -> int:
        present = np.flatnonzero(training.moments.counts)
        if self.reference is None:
            # Two groups' odds are those of the positive one.
            positive = training.decision.positive if len(present) == 2 else None
            return int(present[present != positive][0])
        groups = [training.groups[group] for group in present.tolist()]
        return int(present[group_index("reference", self.reference, groups)])

    def fit(self, training: Training, start: Fit | None = None) -> LogisticModel:
        # A fold needs no reference of its own, and may lack that group.
        whole = start if isinstance(start, LogisticModel) else None
        reference = whole.reference if whole else self._reference(training)
        screening = training.screen()
        estimate = self._estimate(training, screening.kept, whole.estimate if whole else None)
        return LogisticModel(estimate.rule, training.moments, screening, estimate, reference)

    def _estimate(self, training: Training, kept: Bools, start: LogisticFit | None) -> LogisticFit:
        cases, moments = training.cases, training.moments
        return logistic.fit_logistic(cases, moments, kept, firth=self.firth, start=start)

    def in_folds(self, training: Training, count: int, weigh: FoldWeights) -> Sequence[Method]:
        shared = logistic.SharedFolds(training.cases, training.moments, count, weigh)
        return [
            _LogisticInFold(self.reference, self.firth, shared=shared, fold=fold)
            for fold in range(count)
        ]

    def fit_samples(self, samples: Samples, candidates: Bools | None, skip: Bools) -> Batch:
        screening = screen(samples.moments, candidates)
        kept, skip = screening.kept, screening.failed | skip
        batch = logistic.fit_logistic_prefixes(
            samples.rows, samples.sizes, samples.moments, kept, firth=self.firth, skip=skip
        )
        return Batch(batch.rule, batch.failed, batch.firth)

    def criterion(self, training: Training) -> Criterion:
        cases, moments, design = training.cases, training.moments, training.design_effects
        return logistic.LikelihoodCriterion(cases, moments, training.terms, design=design)

    def check(self, training: Training, *, selecting: bool) -> None:
        self._reference(training)
        if not selecting and not (screening := screen(training.moments)).failed:
            check_size(training.moments, int(screening.kept.sum()))


@dataclass(frozen=True, kw_only=True)
class _LogisticInFold(Logistic):
    shared: logistic.SharedFolds
    fold: int

    def _estimate(self, training: Training, kept: Bools, start: LogisticFit | None) -> LogisticFit:
        together = start and self.shared.fit(self.fold, training.moments, kept, start)
        return together or super()._estimate(training, kept, start)

    def criterion(self, training: Training) -> Criterion:
        fold = (self.shared, self.fold) if self.shared.suit(training.moments) else None
        cases, moments, design = training.cases, training.moments, training.design_effects
        return logistic.LikelihoodCriterion(cases, moments, training.terms, fold, design)
