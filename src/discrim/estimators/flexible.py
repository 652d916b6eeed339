"""The classifiers for groups that are not normal."""

from dataclasses import dataclass

from discrim.estimators.base import BayesClassifier
from discrim.options.values import whole_number


@dataclass(kw_only=True, eq=False, repr=False)
class NeighborsDiscriminant(BayesClassifier):
    """The nearest-neighbour rule, in Mahalanobis distance. Ties at the edge all count.

    neighbors: k, or "auto" to choose it by leave-one-out.
    priors, costs, shrinkage: as for `LinearDiscriminant`.
    """

    _method_name = "knn"

    neighbors: int | str = "auto"
    shrinkage: float | str | None = None

    @property
    def neighbors_(self) -> int:
        return int(self._fit.settings()["neighbors_used"])


@dataclass(kw_only=True, eq=False, repr=False)
class KernelDiscriminant(BayesClassifier):
    """The Bayes rule for densities that are smoothed from the cases by normal kernels.

    bandwidth: r, or "auto" to choose it by leave-one-out.
    covariance: "pooled" or "separate"; a kernel has this covariance times r squared.
    priors, costs, shrinkage, pooling: as for `QuadraticDiscriminant`.
    """

    _method_name = "kernel"

    bandwidth: float | str = "auto"
    covariance: str = "pooled"
    shrinkage: float | str | None = None
    pooling: float | str | None = None

    @property
    def bandwidth_(self) -> float:
        return float(self._fit.settings()["bandwidth_used"])


@dataclass(kw_only=True, eq=False, repr=False)
class MixtureDiscriminant(BayesClassifier):
    """The Bayes rule for groups that are mixtures of normal components with one covariance.

    components: how many make up each group, or "auto" to choose by cross-validation.
    priors, costs: as for `LinearDiscriminant`.
    random_state: the seed of the starts, a whole number. None is 0.
    """

    _method_name = "mixture"

    components: int | str = "auto"
    random_state: int | None = None

    def _seed(self) -> int:
        return whole_number("random_state", self.random_state or 0, 0, 2**32 - 1)

    @property
    def components_(self) -> int:
        """The most that a group has."""
        return int(self._fit.settings()["components_used"])
