"""The rule of a fitted mixture."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.distances import SharedDistances
from discrim.numerics.distinct import read_groups
from discrim.numerics.mixture.em import normalize
from discrim.numerics.rules import LinearFunctions, Rule


@dataclass(frozen=True)
class MixtureRule(Rule):
    """ln sum_r exp(l_kr(x)), with a linear function l_kr for each component of group k."""

    kind = "mixture"
    functions: LinearFunctions
    groups: Ints  # (K,): each component's group
    n_groups: int

    @np.errstate(invalid="ignore")
    def __call__(self, x: Floats) -> Floats:
        values = self.functions(x)
        evidence = np.full((self.n_groups, len(x)), -np.inf)
        for group in np.unique(self.groups):
            evidence[group] = normalize(values[self.groups == group])
        return evidence

    def subset(self, variables: Ints) -> "MixtureRule":
        return replace(self, functions=self.functions.subset(variables))

    def to_dict(self) -> dict[str, Any]:
        return {"groups": self.groups, **self.functions.to_dict()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "MixtureRule":
        count = len(saved["groups"])
        functions = LinearFunctions.from_dict(saved, count, p)
        return cls(functions, read_groups(saved["groups"], count, g), g)


@dataclass(frozen=True)
class Mixture:
    """The components, group by group and the largest first."""

    groups: Ints  # (K,)
    shares: Floats  # (K,), summing to 1 in each group
    distances: SharedDistances  # to the K means, in C
    n_groups: int
    log_likelihood: float  # of the cases given their groups, at its maximum

    @property
    def rule(self) -> MixtureRule:
        return MixtureRule(self.distances.rule(np.log(self.shares)), self.groups, self.n_groups)

    def canonical_scores(self, counts: Floats, most: int) -> LinearFunctions:
        """The canonical functions of the components, as if each were a group.

        Within a component their scores are uncorrelated and of variance 1.
        """
        whitening, sizes = self.distances.whitening, counts[self.groups] * self.shares
        between = np.sqrt(sizes)[:, None] * whitening.apply(self.distances.means)
        axes = np.linalg.svd(between, full_matrices=False)[2][: min(most, len(sizes) - 1)]
        axes *= np.where(axes @ between[0] > 0, -1, 1)[:, None]
        weights = whitening.apply_transposed(axes)
        return LinearFunctions(self.distances.origin, weights, np.zeros(len(axes)))
