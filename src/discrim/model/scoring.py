"""The numbers of a model, and the columns that they add to a case."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.cases import row_slices, rule_input
from discrim.numerics.decision import Decision
from discrim.numerics.distances import Distances
from discrim.numerics.rules import LinearFunctions, Rule, finite_values
from discrim.numerics.tails import chi2_tails
from discrim.numerics.threads import parallel_map


@dataclass(frozen=True)
class Scoring:
    groups: tuple[str, ...]
    rule: Rule
    decision: Decision
    distances: Distances | None  # what a rule with no probabilities compares
    projection: LinearFunctions | None  # to the canonical scores
    mahalanobis: Distances | None  # for typicality
    rank: int  # the variables that count: typicality's degrees of freedom

    @property
    def takes_missing(self) -> bool:
        return self.rule.takes_missing

    def __call__(self, x: Floats, filled: Bools | None = None) -> dict[str, NDArray[Any]]:
        """The added columns for encoded rows; `predicted` holds group codes, or -1 for doubt."""
        parts = row_slices(len(x), max(x.shape[1], len(self.groups))) or [slice(0)]
        given = rule_input(self.rule, x, filled)
        scored = list(parallel_map(lambda part: self._score(x[part], given[part]), parts))
        return {name: np.concatenate([part[name] for part in scored]) for name in scored[0]}

    def evidence(self, x: Floats, filled: Bools | None) -> Floats:
        """(g, m), for one block of encoded rows."""
        x = np.asfortranarray(x)
        return self._evidence(x, rule_input(self.rule, x, filled))

    def _evidence(self, x: Floats, given: Floats) -> Floats:
        return self.rule(given) if self.takes_missing else finite_values(self.rule, x)

    def _score(self, x: Floats, given: Floats) -> dict[str, NDArray[Any]]:
        # BLAS rounds differently by memory order, and a case must score the same from any file.
        x = np.asfortranarray(x)
        evidence = self._evidence(x, given)
        predicted = self.decision.assign(evidence)
        columns: dict[str, NDArray[Any]] = {"predicted": predicted}
        if self.decision.priors is not None:
            columns |= self._by_group("p", posteriors := self.decision.posteriors(evidence))
            if self.decision.doubt is not None:
                columns["predicted"] = np.where(self.decision.undecided(posteriors), -1, predicted)
        columns |= self.rule.columns(given)
        if self.distances is not None:
            columns |= self._by_group("d2", distances := self.distances(x))
        if self.projection is not None:
            columns |= {f"score_{k}": row for k, row in enumerate(self.projection(x), start=1)}
        if self.mahalanobis is None:
            columns["typicality"] = np.full(len(x), np.nan)
        else:
            squared = distances if self.mahalanobis is self.distances else self.mahalanobis(x)
            columns["typicality"] = chi2_tails(squared[predicted, np.arange(len(x))], self.rank)
            if self.distances is None:
                columns |= self._by_group("d2", squared)
        return columns

    def _by_group(self, prefix: str, values: Floats) -> dict[str, Floats]:
        return {f"{prefix}_{name}": row for name, row in zip(self.groups, values, strict=True)}
