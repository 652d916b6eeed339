"""Stepwise selection as a step of a pipeline."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from discrim.errors import naming
from discrim.estimators.inputs import as_cases, at_least_one_each, variable_names
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training, scatter_form
from discrim.methods.choice import make_method
from discrim.numerics.arrays import Bools
from discrim.numerics.decision import Decision
from discrim.numerics.moments import gather_moments
from discrim.numerics.terms import numeric_terms
from discrim.options.method import THRESHOLDS, Stepwise
from discrim.options.values import as_list


@dataclass(kw_only=True, eq=False, repr=False)
class StepwiseSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select features by Wilks' lambda or, with method="logistic", by likelihood ratio.

    stepwise: "both", "forward" or "backward".
    p_enter, p_remove: 0.05 and 0.10 by default. Or give f_enter and f_remove.
    keep: names, positions or a mask of features that stay in.

    After `fit`, `support_` marks the chosen features and `steps_` lists each step's `action`,
    `term` (the feature's position), `statistic`, `p` and `wilks`.
    """

    stepwise: str = "both"
    method: str = "linear"
    f_enter: float | None = None
    f_remove: float | None = None
    p_enter: float | None = None
    p_remove: float | None = None
    keep: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        method = make_method(self.method)
        cases, classes = as_cases(self, X, y, sample_weight, None, reset=True)
        cases = at_least_one_each(cases)
        names = [str(name) for name in variable_names(self)]
        keep = as_list(self.keep)
        if np.asarray(keep).dtype == bool:
            keep = np.flatnonzero(keep).tolist()
        by_position = dict(enumerate(names))
        options = Stepwise.parse(
            self.stepwise or "both",
            **{name: getattr(self, name) for name in THRESHOLDS},
            keep=[by_position.get(feature, feature) for feature in keep],
        )
        procedure = Procedure.of(method, options, [[name] for name in names])
        terms = numeric_terms(len(names))
        with naming(names, classes):
            shape = cases.n_rows, cases.n_variables, cases.n_groups
            moments = gather_moments(cases, scatter_form(*shape, separate=False, selecting=True))
            selection = procedure.select(Training(cases, moments, Decision(None), terms=terms))
        assert selection is not None
        self.support_, self.steps_ = selection.variables, selection.steps
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
