"""The classifiers that need only moments, and so can learn in parts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from discrim.errors import DataError, FitError, OptionError
from discrim.estimators.base import BayesClassifier, Classifier, LinearCoefficients
from discrim.estimators.inputs import as_cases, rows_with_weight
from discrim.fitting.method import Fit
from discrim.fitting.procedure import Procedure, check_functions
from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.numerics.canonical import Canonical
from discrim.numerics.cases import ArrayCases
from discrim.numerics.moments import Moments, merge_moments
from discrim.options.declaration import declarations
from discrim.options.method import MethodOptions

_FUNCTIONS = declarations(MethodOptions)["functions"]


class _Incremental(Classifier):
    _moments: Moments | None = None
    _rows = 0
    _obstacle: FitError | None = None

    def _learn(self, cases: ArrayCases, procedure: Procedure) -> None:
        self._moments, self._rows, self._obstacle = None, 0, None
        if self._needs_rows():
            super()._learn(cases, procedure)
        else:
            self._adopt(None, self._absorb(cases, procedure), procedure)

    def _needs_rows(self) -> bool:
        return bool(getattr(self, "robust", False)) or getattr(self, "pooling", None) == "auto"

    def _absorb(self, cases: ArrayCases, procedure: Procedure) -> Moments:
        """Add the cases, and return the moments to fit."""
        form = procedure.scatter_form(cases, self._rows + cases.n_rows)
        earlier = self._moments
        if earlier is not None and earlier.form != form:
            if form == "separate":
                message = _("The covariance cannot change between calls to partial_fit.")
                raise OptionError(message, "covariance")
            earlier, form = earlier.pooled(), "pooled"
        moments = self._gather(cases, form)
        if earlier is not None:
            moments = merge_moments(earlier, moments)
        self._moments, self._fitted = moments, None
        self._rows += rows_with_weight(cases)
        shortfall = self._rows / float(moments.total_count)
        return moments.scaled(shortfall) if shortfall > 1 else moments

    @available_if(lambda self: not self._needs_rows())  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add cases. The result equals one `fit` on all the cases so far.

        `classes` lists every label; the first call needs it unless its y has them all. While the
        cases are too few for a rule, this succeeds and predicting raises.
        """
        first = self._moments is None
        known = None if classes is None else np.unique(classes)
        if not first:
            if known is not None and not np.array_equal(known, self.classes_):
                raise DataError(_("`classes` differs from that of the first call to partial_fit."))
            known = self.classes_
        procedure = Procedure(self._method())
        cases, self.classes_ = as_cases(self, X, y, sample_weight, known, reset=first)
        moments = self._absorb(cases, procedure)
        try:
            self._adopt(None, moments, procedure)
        except FitError as error:
            self._obstacle = error.with_traceback(None)
        return self

    @property
    def _fit(self) -> Fit:
        if self._fitted is None and self._obstacle is not None:
            raise NotFittedError(str(self._obstacle))
        return super()._fit


class _Projecting(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Incremental):  # type: ignore[misc]
    functions: int | None

    def _learn(self, cases: ArrayCases, procedure: Procedure) -> None:
        super()._learn(cases, procedure)
        self._wanted_functions()

    def _wanted_functions(self) -> int | None:
        """Checked at each use, since `set_params` and `partial_fit` can change the answer."""
        wanted: int | None = _FUNCTIONS.checked(self.functions)
        check_functions(self._fit, wanted)
        return wanted

    @property
    def _canonical(self) -> Canonical:
        assert self._fit.gaussian is not None
        return self._fit.gaussian.canonical

    @property
    def _n_features_out(self) -> int:
        return self._wanted_functions() or self._fit.n_functions

    @property
    def scalings_(self) -> Floats:
        """(n_features, n_functions): the raw canonical coefficients."""
        return self._canonical.raw[: self._n_features_out].T

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each function's share of all the eigenvalues."""
        eigenvalues = self._canonical.eigenvalues
        return np.asarray(eigenvalues[: self._n_features_out] / (eigenvalues.sum() or 1.0))

    def transform(self, X: Any) -> Floats:
        """Canonical scores, with a grand mean of 0 and a pooled within-group variance of 1."""
        count = self._n_features_out
        return self._apply(X, self._canonical.scores, lambda scores: scores[:count], (count,))


@dataclass(kw_only=True, eq=False, repr=False)
class LinearDiscriminant(_Projecting, LinearCoefficients):
    """The Bayes rule for normal groups with one covariance.

    priors: "proportional" (the default), "equal", a dict by class, or a list in sorted order.
    costs: a dict by (actual, predicted), in which other errors cost 1, or the whole matrix.
        A pandas frame is read by its labels.
    shrinkage: 0 to 1, or "auto": how far correlations are pulled toward zero.
    functions: how many canonical scores `transform` gives. It does not change predictions.
    robust: set outliers aside when estimating means and covariances. There is then no
        `partial_fit`.
    """

    _method_name = "linear"

    shrinkage: float | str | None = None
    functions: int | None = None
    robust: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class QuadraticDiscriminant(_Incremental, BayesClassifier):
    """The Bayes rule for normal groups, each with its own covariance.

    priors, costs, shrinkage, robust: as for `LinearDiscriminant`.
    pooling: 0 to 1, or "auto": how far each covariance is pulled toward the pooled one.
    """

    _method_name = "quadratic"

    shrinkage: float | str | None = None
    pooling: float | str | None = None
    robust: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class FisherDiscriminant(_Projecting):
    """The nearest centroid on the first canonical `functions` (default: all).

    covariance: "pooled", or "average" for the unweighted mean of the groups' covariances.
    """

    _method_name = "fisher"

    functions: int | None = None
    covariance: str = "pooled"
    shrinkage: float | str | None = None
    robust: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class DistanceDiscriminant(_Incremental):
    """The nearest mean.

    covariance: "separate" or "pooled" for Mahalanobis distance, "identity" for Euclidean.
    """

    _method_name = "distance"

    covariance: str = "separate"
    shrinkage: float | str | None = None
    pooling: float | str | None = None
    robust: bool = False
