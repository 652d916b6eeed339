"""Normal kernels (Parzen 1962): group t's density is the mean of N(x; x_i, r^2 C) over its cases.

C is the pooled covariance S, or the group's own S_t.
"""

from dataclasses import dataclass, replace

import numpy as np

from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.methods.descriptions import METRICS, amount_in_words, covariance_described
from discrim.methods.nonparametric import NonparametricMethod
from discrim.methods.normal import not_with_covariance
from discrim.methods.quadratic import Quadratic
from discrim.numerics.arrays import Floats
from discrim.numerics.distances import SeparateDistances
from discrim.numerics.distinct import DistinctCases
from discrim.numerics.nonparametric.kernel import KernelRule, validate_bandwidth
from discrim.numerics.nonparametric.sphering import Sphering
from discrim.numerics.rules import Rule
from discrim.numerics.tuning import Tuning
from discrim.options.values import choice
from discrim.references import Reference

_IN_WORDS = {
    "pooled": _("Each has the pooled covariance times r²."),
    "separate": _("Each has its group's covariance times r²."),
}
_PARZEN = Reference(
    "Parzen, E. (1962). On estimation of a probability density function and mode. Annals of "
    "Mathematical Statistics, 33, 1065–1076."
)


@dataclass(frozen=True)
class Kernel(NonparametricMethod):
    name = "kernel"
    label = _("Kernel")
    about = _("Each group's density is smoothed from its cases. It assumes no distribution.")
    title = _("Kernel discriminant analysis of {group}")
    option = "bandwidth"
    covariances = tuple(_IN_WORDS)

    bandwidth: float | str = "auto"
    covariance: str = "pooled"
    shrinkage: float | str = 0.0
    pooling: float | str = 0.0

    def __post_init__(self) -> None:
        choice("covariance", self.covariance, self.covariances)
        if self.pooling and self.covariance != "separate":
            raise not_with_covariance("pooling", self.covariance)

    def described(self) -> list[Message]:
        message = _(
            "Kernel discriminant analysis estimated each group's density with normal kernels "
            "({source}; covariance: {covariance}; bandwidth: {bandwidth}).",
            source=_PARZEN,
            covariance=METRICS[self.covariance],
            bandwidth=amount_in_words(self.bandwidth),
        )
        return [message, *covariance_described(self.shrinkage, self.pooling)]

    def learn(
        self, training: Training, sphering: Sphering, cases: DistinctCases
    ) -> tuple[Rule, float, Tuning | None]:
        rule, tuning = KernelRule(sphering, cases, 1.0, self._own_metrics(training, sphering)), None
        if isinstance(r := self.bandwidth, str):
            tuning = validate_bandwidth(rule)
            r = tuning.amount
        return replace(rule, cases=cases.without_subjects(), bandwidth=r), r, tuning

    def in_words(self, amount: float) -> list[Message]:
        return [
            _("A case is classified by normal kernels with the bandwidth r = {r:.4g}.", r=amount),
            _("A group's density is the mean of normal densities about its training cases."),
            _IN_WORDS[self.covariance],
        ]

    def _own_metrics(self, training: Training, sphering: Sphering) -> Floats | None:
        """The quadratic rule's whitenings, as maps from the sphered variables."""
        if self.covariance == "pooled":
            return None
        fit = Quadratic(self.shrinkage, self.pooling).fit(training)
        metric = fit.model.metric
        assert isinstance(metric, SeparateDistances)
        kept = np.flatnonzero(fit.kept)
        own = metric.whitening.matrix[:, kept][..., kept]
        return np.asarray(np.linalg.solve(sphering.matrix[kept], own), dtype=np.float64)
