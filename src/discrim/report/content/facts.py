"""Questions that findings, tables and plots all ask of the results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from discrim.data.columns.schema import Column
from discrim.fitting.method import Method
from discrim.i18n import Message
from discrim.model import FittedModel
from discrim.numerics.arrays import Floats
from discrim.numerics.cases import Block
from discrim.report.results import Results
from discrim.report.text import shorten
from discrim.tables import Table

ALPHA = 0.05
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Facts:
    results: Results

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.results.settings

    @property
    def tables(self) -> Mapping[str, Table]:
        return self.results.tables

    @property
    def model(self) -> FittedModel:
        assert self.results.model is not None
        return self.results.model

    @property
    def sample(self) -> Block:
        assert self.results.sample is not None
        return self.results.sample

    def table(self, table_id: str) -> Table | None:
        """None if the table is absent or empty."""
        return self.tables.get(table_id) or None

    def row(self, table_id: str, **equal_to: Any) -> dict[str, Any]:
        """The first matching row; empty if there is none."""
        table = self.table(table_id)
        if table and equal_to:
            table = table.where(**equal_to)
        return table.take(slice(1)).rows()[0] if table else {}

    def rows(self, table_id: str) -> list[dict[str, Any]]:
        return table.rows() if (table := self.table(table_id)) else []

    def has(self, table_id: str, column: str) -> bool:
        """Whether the table is there, with some value in this column."""
        table = self.table(table_id)
        return table is not None and any(cell is not None for cell in table.cells(column))

    def notes(self, **equal_to: Any) -> list[Message]:
        """Those of a `table`, or with a `code`."""
        return self.tables["notes"].where(**equal_to).cells("text")

    @cached_property
    def groups(self) -> list[str]:
        return self.tables["groups"].cells("group")

    @cached_property
    def counts(self) -> Floats:
        return self.tables["groups"].numbers("count")

    @cached_property
    def predictors(self) -> list[Column]:
        """The columns that could take part, whether or not selection chose them."""
        dropped = set(self.tables["dropped"].cells("variable"))
        return [column for column in self.results.predictors if column.name not in dropped]

    @property
    def method(self) -> Method:
        assert self.results.method is not None
        return self.results.method

    @property
    def selected_by_f(self) -> bool:
        """Whether stepwise selection tested F, and not likelihood ratios."""
        return not self.notes(table="stepwise", code="likelihood_ratio")

    @property
    def validation(self) -> str:
        """The validation behind the headline figures."""
        return str(self.settings["validation"])

    @property
    def weighted(self) -> bool:
        """Whether survey weights make the counts estimates, and not numbers of cases."""
        return bool(self.settings.get("survey_weights"))

    @property
    def independent(self) -> bool:
        """Whether the rows are independent, and of equal weight."""
        return not any(map(self.settings.get, ("subject", "survey_weights", "strata")))

    @property
    def criterion(self) -> str:
        """The measure by which rules are compared."""
        return "expected_cost" if self.settings.get("costs") else "accuracy"

    @property
    def has_given_priors(self) -> bool:
        return self.settings.get("priors") not in (None, "proportional")

    @property
    def positive(self) -> str | None:
        """The group that sensitivity, the curves and the cut-off speak of."""
        positive = self.model.decision.positive
        return None if positive is None else self.groups[positive]

    @property
    def prevalence(self) -> float:
        """The positive group's prior or, for a rule without priors, its share of the cases."""
        decision = self.model.decision
        priors = self.counts / self.counts.sum() if decision.priors is None else decision.priors
        return float(priors[decision.positive])

    @cached_property
    def performance(self) -> dict[str, Any]:
        return self.row("performance", validation=self.validation)

    @cached_property
    def confusion(self) -> Floats:
        return self.confusion_of(self.validation)

    def confusion_of(self, validation: str) -> Floats:
        """(g, g + 1): the last column holds the cases that could not be classified."""
        table = self.tables["confusion"].where(validation=validation)
        counts = table.matrix("count", actual=self.groups, predicted=[*self.groups, None])
        return np.nan_to_num(counts)

    @cached_property
    def n_functions(self) -> int:
        centroids = self.table("centroids")
        return len(centroids.distinct("function")) if centroids else 0

    def spreads(self, variables: Sequence[str | None]) -> tuple[Floats, Floats]:
        """Each variable's mean and standard deviation over all cases; 1 and 0 for the constant."""
        table = self.tables["total_means"]
        means, sds = (table.matrix(name, variable=variables) for name in ("mean", "sd"))
        return np.nan_to_num(means, nan=1.0), np.nan_to_num(sds)

    @cached_property
    def first_levels(self) -> dict[str, str]:
        """The level that each of the model's indicators is compared with, as column=level."""
        return {
            f"{column.name}={level}": f"{column.name}={column.levels[0]}"
            for column in self.model.schema.predictors
            if column.levels
            for level in (*column.levels[1:], "(missing)")
        }

    def named(self, variable: str) -> str:
        """With the file's label of the column, or of the column behind an indicator."""
        labels = self.results.variable_labels
        label = labels.get(variable) or labels.get(variable.partition("=")[0])
        return f"{variable} – {shorten(label, _LONGEST_LABEL)}" if label else variable

    def largest_groups(self, most: int) -> list[int]:
        """The positions of the largest groups, in the groups' own order."""
        return sorted(np.argsort(-self.counts, kind="stable")[:most].tolist())


def recalls(confusion: Floats) -> Floats:
    """Each group's share of correct cases; NaN for a group with none to classify."""
    sizes = confusion.sum(axis=1)
    return np.asarray(confusion.diagonal() / np.where(sizes > 0, sizes, np.nan))


def strongest_first(table: Table, statistic: str, p: str = "p") -> Table:
    """By p, and by the statistic among p-values too small to tell apart."""
    order = np.lexsort((-table.numbers(statistic), table.numbers(p)))
    return table.take(order)


def is_significant(p: float | None) -> bool:
    return p is not None and p < ALPHA
