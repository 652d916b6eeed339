"""What all our classifiers share."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from discrim.core.arrays import Floats
from discrim.core.cases import ArrayCases, fill_rows
from discrim.core.decision import Decision
from discrim.core.moments import Moments, gather_moments, not_finite
from discrim.core.rules import LinearFunctions
from discrim.errors import OptionError, naming
from discrim.estimators.inputs import as_cases, as_matrix, at_least_one_each, variable_names
from discrim.estimators.labels import Labels
from discrim.i18n import _
from discrim.options.decision import cost_matrix, prior_weights
from discrim.options.method import Method
from discrim.options.values import label
from discrim.procedure.fitting import Fitted, Recipe, fit


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass declares its keywords in `__init__` and turns them into a `_method`."""

    classes_: Labels
    n_features_in_: int
    _fitted: Fitted | None = None
    _decision: Decision

    def _method(self) -> Method:
        raise NotImplementedError

    def _decide(self, counts: Floats) -> Decision:
        return Decision(None)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Weights count as repeated rows; if they average under 1, they are scaled to 1."""
        self._fitted = None
        recipe = Recipe(self._method())
        cases, self.classes_ = as_cases(self, X, y, sample_weight, None, reset=True)
        self._learn(cases, recipe)
        return self

    def _learn(self, cases: ArrayCases, recipe: Recipe) -> None:
        cases = at_least_one_each(cases)
        self._adopt(cases, self._gather(cases, recipe), recipe)

    def _gather(self, cases: ArrayCases, recipe: Recipe) -> Moments:
        with naming(variable_names(self), self.classes_):
            form = recipe.scatter_form(cases.n_rows, cases.n_variables, cases.n_groups)
            return gather_moments(cases, form)

    def _adopt(self, cases: ArrayCases | None, moments: Moments, recipe: Recipe) -> None:
        self._decision = self._decide(moments.counts)
        with naming(variable_names(self), self.classes_):
            self._fitted = fit(cases, moments, recipe)

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    @property
    def _fit(self) -> Fitted:
        if self._fitted is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def means_(self) -> Floats:
        """(n_classes, n_features)."""
        return self._fit.moments.origin + self._fit.moments.means

    @property
    def support_(self) -> NDArray[np.bool_]:
        """Which features count: constant and collinear ones do not."""
        return self._fit.kept

    def _apply(
        self,
        X: Any,
        functions: Callable[[Floats], Floats],
        finish: Callable[[Floats], Any],
        shape: tuple[int, ...],
        dtype: Any = np.float64,
    ) -> NDArray[Any]:
        """`finish(functions(block))` for all rows, each of which gives an array of `shape`."""
        x = as_matrix(self, X, reset=False)

        @np.errstate(invalid="ignore", over="ignore")
        def compute(block: Floats) -> Any:
            values = functions(block)
            # Each function involves every feature; only an empty class is infinite by right.
            if not np.isfinite(values[0].sum()) and not np.isfinite(values.max(axis=0)).all():
                raise not_finite(int(np.abs(block).max(axis=0).argmax()))
            return finish(values)

        out = np.empty((x.shape[0], *shape), dtype=dtype)
        with naming(variable_names(self), self.classes_):
            fill_rows(out, x, compute)
        return out

    def predict(self, X: Any) -> Labels:
        codes = self._apply(X, self._fit.rule, self._decision.assign, (), np.intp)
        return self.classes_.take(codes)

    def decision_function(self, X: Any) -> Floats:
        """Scores whose largest marks the class; for two, the second's less the first's."""
        rule, merits = self._fit.rule, self._decision.merits
        if len(self.classes_) == 2:
            return self._apply(X, rule, lambda values: np.diff(merits(values), axis=0)[0], ())
        return self._apply(X, rule, merits, self.classes_.shape)


class BayesClassifier(Classifier):
    """A classifier with probabilities, and so with `priors` and `costs`."""

    priors: Any
    costs: Any

    def _decide(self, counts: Floats) -> Decision:
        if self.priors is None and self.costs is None:
            return Decision.of(counts)
        groups = [label(group) for group in self.classes_.tolist()]
        priors = self.priors
        if np.ndim(priors) == 1 and not hasattr(priors, "items") and not isinstance(priors[0], str):
            if len(priors) != len(groups):
                raise OptionError(_("Give one prior for each class, in sorted order."), "priors")
            priors = dict(zip(groups, priors, strict=True))
        return Decision.of(counts, prior_weights(priors, groups), cost_matrix(self.costs, groups))

    @property
    def priors_(self) -> Floats:
        check_is_fitted(self)
        assert self._decision.priors is not None
        return self._decision.priors

    def predict_proba(self, X: Any) -> Floats:
        return self._apply(X, self._fit.rule, self._decision.posteriors, self.classes_.shape)

    def predict_log_proba(self, X: Any) -> Floats:
        return self._apply(X, self._fit.rule, self._decision.log_posteriors, self.classes_.shape)


class LinearCoefficients(BayesClassifier):
    """`coef_` and `intercept_` as in scikit-learn: one row per class, or one for two classes."""

    def _per_class(self, values: Floats) -> Floats:
        return np.diff(values, axis=0) if len(self.classes_) == 2 else values

    @property
    def _linear_rule(self) -> LinearFunctions:
        rule = self._fit.rule
        assert isinstance(rule, LinearFunctions)
        return rule

    @property
    def coef_(self) -> Floats:
        return self._per_class(self._linear_rule.weights)

    @property
    def intercept_(self) -> Floats:
        return self._per_class(self._linear_rule.constants + self._decision.log_priors)
