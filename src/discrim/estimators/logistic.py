"""Logistic regression as a classifier."""

from dataclasses import dataclass
from typing import Any

from discrim.estimators.base import LinearCoefficients
from discrim.methods.logistic import LogisticModel
from discrim.numerics.arrays import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class LogisticClassifier(LinearCoefficients):
    """Unpenalised logistic regression, binary or multinomial.

    Where the classes are separated, no maximum-likelihood estimate exists. The fit is then
    Firth's, and `firth_` says so.

    priors: "proportional" (the default), "equal", a dict by class, or a list in sorted order.
        They shift the fitted log odds by ln(prior / sample share).
    costs: a dict by (actual, predicted), in which other errors cost 1, or the whole matrix.
    reference: with more than two classes, the one whose row of `coef_` is zero (default: first).
    firth: use Firth's estimate even without separation.
    """

    _method_name = "logistic"

    reference: Any = None
    firth: bool = False

    def _per_class(self, values: Floats) -> Floats:
        return super()._per_class(values - values[self._logistic.reference])

    @property
    def _logistic(self) -> LogisticModel:
        assert isinstance(self._fit, LogisticModel)
        return self._fit

    @property
    def firth_(self) -> bool:
        """Whether the estimate is Firth's."""
        return self._logistic.estimate.firth

    @property
    def separated_(self) -> bool:
        """Whether some direction tells classes apart without error in some or all cases."""
        return self._logistic.estimate.separation is not None
