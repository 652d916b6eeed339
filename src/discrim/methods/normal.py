"""What the rules that need only moments share. Each says how distances become evidence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from discrim.errors import OptionError
from discrim.fitting.method import Fit, LeftOutEvidence, Method, Names
from discrim.fitting.procedure import check_functions
from discrim.fitting.samples import Batch, Samples
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.methods.descriptions import covariance_described
from discrim.methods.robust import ROBUST_CAPTIONS, Trimming
from discrim.methods.tuning import TUNING_CAPTION, tuning_table, validate_pooling
from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.distances import Distances, QuadraticFunctions, SharedDistances
from discrim.numerics.gaussian import CovarianceModel, GaussianFit, fit_gaussian
from discrim.numerics.leave_one_out import LeaveOneOut
from discrim.numerics.permutation import ShuffledLinearRule
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.screening import gives_answer_away
from discrim.numerics.tuning import Tuning
from discrim.options.values import flag
from discrim.tables import Note, Output, Table


class NormalMethod(Method):
    """The evidence for group k is `offsets[k] - d_k^2 / 2`."""

    assumes_normality = True
    captions = ROBUST_CAPTIONS | {"tuning": TUNING_CAPTION}
    pooling: float | str = 0.0
    robust = False
    uses_determinant = False

    def distances(self, model: GaussianFit) -> Distances:
        return model.metric

    def offsets(self, model: GaussianFit) -> Floats:
        return model.empty_groups

    def described(self) -> list[Message]:
        """A subclass puts its own sentence before these."""
        return covariance_described(self.shrinkage, self.pooling, robust=self.robust)

    def rule_in_words(self, n_functions: int) -> list[Message]:
        return []

    def tables(self, fit: "NormalFit", training: Training, names: Names) -> Output:
        if isinstance(fit.rule, LinearFunctions) and len(names.groups) == 2:
            yield from fisher_function(fit, fit.rule, training, names)

    def geometry(self, model: GaussianFit) -> GaussianFit | None:
        return None

    @property
    def needs_rows(self) -> bool:
        """Whether the cases' moments are not enough."""
        return self.robust or self.pooling == "auto"

    def _model(self, training: Training, pooling: float) -> GaussianFit:
        model = CovarianceModel(self.covariance, self.shrinkage, pooling, self.robust)
        if self.covariance != "pooled":
            model = replace(model, mean_weights=training.sampling.mean_weights)
        return fit_gaussian(training.moments, model, training.candidates, training.terms)

    def _rule(self, model: GaussianFit) -> tuple[Distances, LinearFunctions | QuadraticFunctions]:
        distances = self.distances(model)
        return distances, distances.rule(self.offsets(model))

    def fit(self, training: Training, start: Fit | None = None) -> "NormalFit":
        def pooled_by(part: Training, amount: float) -> GaussianFit:
            return self._model(part, amount).check()

        trimming = Trimming.of(training) if self.robust else None
        kept, tuning = trimming.kept(training) if trimming else training, None
        if isinstance(pooling := self.pooling, str):
            pooled_by(kept, 1.0)  # What stops this stops every amount.
            tuning = validate_pooling(kept, lambda *given: self._rule(pooled_by(*given))[1])
            pooling = tuning.amount
        model = pooled_by(kept, pooling)
        distances, rule = self._rule(model)
        return NormalFit(
            rule, training.moments, model.screening, self, model, distances, trimming, tuning
        )

    def fit_samples(self, samples: Samples, candidates: Bools | None, skip: Bools) -> Batch:
        if self.needs_rows:
            return super().fit_samples(samples, candidates, skip)
        batch = replace(samples.whole, moments=samples.moments, candidates=candidates)
        model = self._model(batch, float(self.pooling))
        failed = model.failed | skip
        return Batch(None if failed.all() else self._rule(model)[1], failed)

    def check(self, training: Training, *, selecting: bool) -> None:
        moments = Trimming.of(training).moments if self.robust else training.moments
        model = self._model(replace(training, moments=moments), 0.0)
        if model.leaks.any() and not model.screening.failed:
            raise gives_answer_away(int(model.leaks.argmax()))
        check_functions(Fit(self._rule(model)[1], model.moments, model.screening), self.functions)


@dataclass(frozen=True)
class NormalFit(Fit):
    method: NormalMethod
    model: GaussianFit
    compared: Distances
    trimming: Trimming | None
    tuning: Tuning | None

    @property
    def gaussian(self) -> GaussianFit:
        return self.model

    @property
    def geometry(self) -> GaussianFit | None:
        own, model = self.method.geometry(self.model), self.model
        if own or not self.trimming:
            return own
        pooled = fit_gaussian(model.moments, CovarianceModel(robust=True), self.kept)
        return None if pooled.failed or pooled.screening.collinear.any() else pooled

    @property
    def distances(self) -> Distances | None:
        return None if self.method.has_probabilities else self.compared

    def tables(self, training: Training, names: Names) -> Output:
        yield from self.method.tables(self, training, names)
        yield from tuning_table("pooling", self.tuning, len(names.groups))
        if self.trimming:
            yield from self.trimming.tables(self.model, training, names)

    def settings(self) -> dict[str, Any]:
        used = {"shrinkage_used": self.model.shrinkage.tolist()} if self.method.shrinkage else {}
        return used | ({"pooling_used": self.tuning.amount} if self.tuning else {})

    def findings(self) -> list[Message]:
        found = self.trimming.in_words(self.moments) if self.trimming else []
        if self.tuning:
            message = _(
                "Validation chose how far each group's covariance is pulled toward the pooled "
                "one: {amount:.0%}.",
                amount=self.tuning.amount,
            )
            found.append(message)
        return found

    def rule_in_words(self) -> list[Message]:
        return self.method.rule_in_words(self.method.functions or self.n_functions)

    def leave_one_out(self, training: Training) -> LeftOutEvidence | None:
        method = self.method
        fewer_functions = (method.functions or self.n_functions) < self.n_functions
        if method.shrinkage or method.needs_rows or fewer_functions:
            return None
        return LeaveOneOut(self.model, self.rule, training.terms, method.uses_determinant)

    def under_shuffles(self, x: Floats) -> ShuffledLinearRule | None:
        if self.method.covariance != "pooled":
            return None
        return ShuffledLinearRule(x[:, self.kept], len(self.moments.counts))


def fisher_function(
    fit: NormalFit, rule: LinearFunctions, training: Training, names: Names
) -> Output:
    """Two groups: b = S^-1 (m_1 - m_2), cut at b'(m_1 + m_2) / 2 (Fisher 1936).

    Priors q and costs c move the cut-off by ln(q_2 c(2, 1) / q_1 c(1, 2)).
    """
    coefficients = (rule.weights[0] - rule.weights[1])[fit.kept]
    moments, decision = fit.model.moments, training.decision
    first, second = (moments.origin + moments.means)[:, fit.kept] @ coefficients
    midpoint = (first + second) / 2
    shifts = np.zeros(2) if decision.priors is None else decision.shifts
    if shifts is None:
        text = _("There is no cut-off, because an error costs no more than a right answer.")
        yield Note("fisher_cutoff", "no_cutoff", text)
    assert isinstance(fit.model.metric, SharedDistances)
    function = Table.of(variable=names.variables[fit.kept], coefficient=coefficients)
    point = Table.of(
        mean_first=first,
        mean_second=second,
        midpoint=midpoint,
        d2=fit.model.metric.between_means[0, 1],
        cutoff=np.nan if shifts is None else midpoint + shifts[1] - shifts[0],
    )
    yield "fisher_coefficients", function
    yield "fisher_cutoff", point


def not_with_covariance(option: str, covariance: str) -> OptionError:
    message = _(
        "{option} does not apply with {other}. Leave one of them out.",
        option=flag(option),
        other=flag("covariance", covariance),
    )
    return OptionError(message, option)
