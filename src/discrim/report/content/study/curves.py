"""The study's long table as curves: a row per rule and a column per training fraction."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from discrim.i18n import _
from discrim.methods import METHOD_LABELS
from discrim.numerics.arrays import Bools, Floats
from discrim.report.content.facts import Facts
from discrim.report.document import Text
from discrim.tables import Table


class StudiedRule(NamedTuple):
    method: str
    priors: str | None

    @property
    def method_name(self) -> Text:
        return METHOD_LABELS.get(self.method, self.method)

    def label(self, method_name: Text | None = None) -> Text:
        method = method_name or self.method_name
        if self.priors == "proportional":
            return _("{method} (proportional priors)", method=method)
        return method if self.priors is None else _("{method} (equal priors)", method=method)


def rule_label(row: Mapping[str, Any], prefix: str = "") -> Text:
    """Of a table's row. The second rule of a comparison has the prefix "other_"."""
    return StudiedRule(row[f"{prefix}method"], row[f"{prefix}priors"]).label()


@dataclass(frozen=True)
class StudyCurves:
    facts: Facts

    @cached_property
    def _overall(self) -> Table:
        return self.facts.tables["study"].where(metric="accuracy")

    @cached_property
    def rules(self) -> list[StudiedRule]:
        pairs = map(StudiedRule, self._overall.cells("method"), self._overall.cells("priors"))
        return list(dict.fromkeys(pairs))

    @cached_property
    def fractions(self) -> list[float]:
        return sorted(self._overall.distinct("fraction"))

    @cached_property
    def sizes(self) -> Floats:
        return self._overall.matrix("train_size", fraction=self.fractions)

    @cached_property
    def baseline(self) -> float:
        """The accuracy of always choosing the largest group."""
        means = self.values("baseline", "mean")
        known = means[np.isfinite(means)]
        return float(known[-1] if len(known) else self.facts.counts.max() / self.facts.counts.sum())

    @cached_property
    def unreliable(self) -> Bools:
        """(rules, fractions): where too many fits failed."""
        failures = self.facts.tables["failures"]
        methods = list(dict.fromkeys(rule.method for rule in self.rules))
        flags = failures.matrix("unreliable", method=methods, fraction=self.fractions) == 1
        return np.asarray(flags[[methods.index(rule.method) for rule in self.rules]])

    def values(self, metric: str, statistic: str, group: str | None = None) -> Floats:
        """(rules, fractions)."""
        tables = self._by_rule(metric=metric, group=group)
        return np.array([table.matrix(statistic, fraction=self.fractions) for table in tables])

    def last_recalls(self) -> Floats:
        """(rules, groups): the mean accuracy in each group, at the largest fraction."""
        tables = self._by_rule(metric="recall", fraction=self.fractions[-1])
        return np.array([table.matrix("mean", group=self.facts.groups) for table in tables])

    def _by_rule(self, **equal_to: Any) -> list[Table]:
        table = self.facts.tables["study"].where(**equal_to)
        return [table.where(**rule._asdict()) for rule in self.rules]

    def smallest_groups(self, most: int) -> list[str]:
        """In the groups' own order."""
        chosen = np.sort(np.argsort(self.facts.counts, kind="stable")[:most])
        return [self.facts.groups[index] for index in chosen]
