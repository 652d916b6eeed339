"""The proportional odds model as a classifier."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from discrim.estimators.base import BayesClassifier
from discrim.fitting.method import Fit
from discrim.fitting.procedure import Procedure
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import ArrayCases
from discrim.numerics.ordinal import OrdinalRule
from discrim.numerics.rules import Rule


@dataclass(frozen=True)
class _InSortedOrder(Rule):
    """scikit-learn's metrics expect sorted classes, whatever their ranks."""

    ranked: OrdinalRule
    ranks: Ints

    def __call__(self, x: Floats) -> Floats:
        return self.ranked(x)[self.ranks]


class OrdinalClassifier(BayesClassifier):
    """logit P(y <= order_[k]) = thresholds_[k] - X @ coef_.

    The order is that of y's categories if y is an ordered pandas categorical or a polars Enum.
    Otherwise the classes rank as they sort.

    priors, costs: as for `LogisticClassifier`.
    """

    _method_name = "ordinal"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        dtype = getattr(y, "dtype", None)
        ordered = getattr(dtype, "ordered", type(dtype).__name__ == "Enum")
        self._categories = list(getattr(dtype, "categories", ())) if ordered else []
        return super().fit(X, y, sample_weight)

    def _learn(self, cases: ArrayCases, procedure: Procedure) -> None:
        classes = self.classes_.tolist()
        order = np.argsort([(self._categories or classes).index(name) for name in classes])
        self.order_, ranks = self.classes_[order], order.argsort()
        super()._learn(replace(cases, y=ranks[cases.y]), procedure)
        fit, ranked = self._fit, self._fit.moments
        assert isinstance(fit.rule, OrdinalRule)
        moments = replace(ranked, counts=ranked.counts[ranks], means=ranked.means[ranks])
        self._fitted = Fit(_InSortedOrder(fit.rule, ranks), moments, fit.screening)
        self._decision = self._decide(moments.counts)
        self.coef_, self.thresholds_ = fit.rule.slopes, fit.rule.uncentred_thresholds

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on classes that have no order
        return tags
