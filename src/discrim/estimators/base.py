"""What all our classifiers share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from discrim.errors import OptionError, naming
from discrim.estimators.inputs import as_cases, as_matrix, at_least_one_each, variable_names
from discrim.estimators.labels import Labels
from discrim.fitting.method import Fit, Method
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.methods import METHODS
from discrim.numerics.arrays import Floats
from discrim.numerics.cases import ArrayCases, fill_rows
from discrim.numerics.decision import Decision
from discrim.numerics.moments import Form, Moments, gather_moments
from discrim.numerics.rules import LinearFunctions, Rule, finite_values
from discrim.options.decision import cost_matrix, prior_weights
from discrim.options.declaration import declarations
from discrim.options.method import MethodOptions
from discrim.options.values import label

_OPTIONS = declarations(MethodOptions)


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass is a dataclass of its keywords. Those that are its method's options go to it."""

    _method_name: ClassVar[str]
    classes_: Labels
    n_features_in_: int
    _fitted: Fit | None = None
    _decision: Decision

    def _method(self) -> Method:
        kind = METHODS[self._method_name]
        given = ((option.name, getattr(self, option.name)) for option in fields(kind))
        return kind(**{k: _OPTIONS[k].checked(v) for k, v in given if v is not None})

    def _decide(self, counts: Floats) -> Decision:
        return Decision(None)

    def _seed(self) -> int:
        return 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Weights count as repeated rows; if they average under 1, they are scaled to 1."""
        self._fitted = None
        procedure = Procedure(self._method())
        cases, self.classes_ = as_cases(self, X, y, sample_weight, None, reset=True)
        self._learn(cases, procedure)
        return self

    def _learn(self, cases: ArrayCases, procedure: Procedure) -> None:
        cases = at_least_one_each(cases)
        form = procedure.scatter_form(cases)
        self._adopt(cases, self._gather(cases, form), procedure)

    def _gather(self, cases: ArrayCases, form: Form) -> Moments:
        with naming(variable_names(self), self.classes_):
            return gather_moments(cases, form)

    def _adopt(self, cases: ArrayCases | None, moments: Moments, procedure: Procedure) -> None:
        self._decision = self._decide(moments.counts)
        training = Training(cases, moments, self._decision, self._groups, seed=self._seed())
        with naming(variable_names(self), self.classes_):
            self._fitted = procedure.fit(training).fit

    @property
    def _groups(self) -> list[str]:
        return [label(group) for group in self.classes_.tolist()]

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    @property
    def _fit(self) -> Fit:
        if self._fitted is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def means_(self) -> Floats:
        """(n_classes, n_features); NaN for a class with no cases."""
        moments = (self._fit.gaussian or self._fit).moments
        return np.where(moments.counts[:, None] > 0, moments.origin + moments.means, np.nan)

    @property
    def support_(self) -> NDArray[np.bool_]:
        """Which features count: constant and collinear ones do not."""
        return self._fit.kept

    def _apply(
        self,
        X: Any,
        functions: Rule,
        finish: Callable[[Floats], Any],
        shape: tuple[int, ...],
        dtype: Any = np.float64,
    ) -> NDArray[Any]:
        """`finish(functions(block))` for all rows, each of which gives an array of `shape`."""
        x = as_matrix(self, X, reset=False)
        out = np.empty((x.shape[0], *shape), dtype=dtype)
        with naming(variable_names(self), self.classes_):
            fill_rows(out, x, lambda block: finish(finite_values(functions, block)))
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


@dataclass(kw_only=True, eq=False, repr=False)
class BayesClassifier(Classifier):
    """A classifier with probabilities, and so with `priors` and `costs`."""

    priors: Any = None
    costs: Any = None

    def _decide(self, counts: Floats) -> Decision:
        if self.priors is None and self.costs is None:
            return Decision.of(counts)
        groups = self._groups
        priors = prior_weights(_priors_by_group(self.priors, groups), groups)
        return Decision.of(counts, priors, cost_matrix(_costs_by_pair(self.costs, groups), groups))

    @property
    def priors_(self) -> Floats:
        check_is_fitted(self)
        assert self._decision.priors is not None
        return self._decision.priors

    def predict_proba(self, X: Any) -> Floats:
        return self._apply(X, self._fit.rule, self._decision.posteriors, self.classes_.shape)

    def predict_log_proba(self, X: Any) -> Floats:
        return self._apply(X, self._fit.rule, self._decision.log_posteriors, self.classes_.shape)


def _priors_by_group(priors: Any, groups: list[str]) -> Any:
    if np.ndim(priors) != 1 or hasattr(priors, "items"):
        return priors
    if len(priors) != len(groups):
        raise OptionError(_("Give one prior for each class, in sorted order."), "priors")
    return dict(zip(groups, priors, strict=True))


def _costs_by_pair(costs: Any, groups: list[str]) -> Any:
    """From a dict, a matrix, or a pandas frame. One with no labels has them numbered from 0."""
    if costs is None:
        return None
    positions = [str(position) for position in range(len(groups))]
    axes = (costs.index, costs.columns) if hasattr(costs, "iloc") and costs.ndim == 2 else ()
    if any(list(map(label, axis)) != positions for axis in axes):
        costs = dict(zip(product(*axes), costs.to_numpy().flat, strict=True))
    if isinstance(costs, Mapping):
        return costs
    matrix = np.array(costs, dtype=object)
    if matrix.shape != (len(groups), len(groups)):
        message = _("Give costs as a dict, or as a matrix of actual by predicted class.")
        raise OptionError(message, "costs")
    return dict(zip(product(groups, groups), matrix.flat, strict=True))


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
