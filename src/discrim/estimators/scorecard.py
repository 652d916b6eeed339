"""A scorecard as a classifier."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from discrim.errors import DataError
from discrim.estimators.base import BayesClassifier
from discrim.estimators.inputs import as_matrix, variable_names
from discrim.fitting.procedure import Procedure
from discrim.i18n import _
from discrim.methods.scorecard import ScorecardFit
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import ArrayCases
from discrim.numerics.decision import Decision
from discrim.options.decision import group_index
from discrim.options.values import label


@dataclass(kw_only=True, eq=False, repr=False)
class ScorecardClassifier(BayesClassifier):
    """Whole points for the bins of each feature, for two classes. NaN has a bin of its own.

    priors, costs: as in `LogisticClassifier`.
    positive: the class whose risk is scored; more points mean less of it (default: the second).
    points, odds, double: `points` stand for `odds` to 1 against the positive class, and `double`
        more for twice those odds.
    """

    _method_name = "scorecard"

    positive: Any = None
    points: int = 600
    odds: float = 50
    double: float = 20

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.input_tags.allow_nan = False, True
        return tags

    def _decide(self, counts: Floats) -> Decision:
        named = self.positive is not None
        positive = group_index("positive", label(self.positive), self._groups) if named else 1
        return replace(super()._decide(counts), positive=positive)

    def _learn(self, cases: ArrayCases, procedure: Procedure) -> None:
        if cases.n_groups > 2:
            raise DataError(_("Only binary classification is supported."))
        x = np.asarray(cases.x[:], dtype=np.float64)
        if (missing := np.isnan(x)).any():
            # The moments need a number in each cell. The card never sees it.
            means = np.nansum(x, axis=0) / np.maximum(len(x) - missing.sum(axis=0), 1)
            cases = replace(cases, x=np.where(missing, means, x), filled=missing)
        super()._learn(cases, procedure)

    def predict_points(self, X: Any) -> Ints:
        """Each row's total."""
        rule, x = self._fit.rule, as_matrix(self, X, reset=False)
        return rule.columns(np.asarray(x[:], dtype=np.float64))["points"]

    @property
    def _card(self) -> ScorecardFit:
        assert isinstance(self._fit, ScorecardFit)
        return self._fit

    @property
    def scorecard_(self) -> dict[Any, dict[str, int]]:
        """The points of each bin, by feature."""
        names = variable_names(self)
        parts = (column.characteristic for column in self._card.columns if column.on_card)
        return {
            names[one.term.start]: dict(zip(one.labels(()), one.points.tolist(), strict=True))
            for one in parts
        }

    @property
    def information_values_(self) -> Floats:
        """(n_features,)"""
        values = np.zeros(self.n_features_in_)
        for column in self._card.columns:
            values[column.characteristic.term.start] = column.information_value
        return values
