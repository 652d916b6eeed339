"""The measures on new cases with known groups, beside the validated ones from training."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from discrim.errors import some_of
from discrim.i18n import _
from discrim.model import FittedModel
from discrim.numerics.intervals import Z_95
from discrim.numerics.survey import Sampling
from discrim.tables import Note, Output, Table, as_column, as_counts, collect
from discrim.validation.measures import measures
from discrim.workflows.design_diagnostics import design_diagnostics
from discrim.workflows.diagnostic_tables import DiagnosticTables
from discrim.workflows.evaluation.gathering import Scores

NEW = "new"  # the new cases, in a `validation` column
# Below it, probabilities are near 0 and 1 without cause, and their intercept is erratic.
_LEAST_SLOPE = 0.5
_Z_99 = 2.5758293035489004
# The measures that are tested, each with the least change that matters.
_MATERIAL = {
    "accuracy": 0.02,
    "auc": 0.02,
    "sensitivity": 0.02,
    "specificity": 0.02,
    "calibration_intercept": 0.2,
}


def accuracy_tables(model: FittedModel, scores: Scores, sampling: Sampling | None) -> Output:
    """`sampling` is None if the rows are independent and equally weighted."""
    tally, decision, summary = scores.tally, model.decision, model.training
    sizes, groups = tally.classified, as_column(model.groups)
    counts = summary.counts if summary else sizes
    priors = counts / counts.sum() if decision.priors is None else decision.priors
    confusion = as_counts(tally.confusion[:, :-1])
    yield (
        "confusion",
        Table.of(validation=NEW, actual=groups[:, None], predicted=groups, count=confusion),
    )
    found = measures(tally, priors, decision.costs, has_probabilities=decision.priors is not None)
    output = list(DiagnosticTables(model.groups, decision, priors)({NEW: tally}))
    if sampling is not None:
        output += _allowing_for_design(collect(output), model, scores, sampling)
    yield from (item for item in output if isinstance(item, Note))
    tables = {"performance": Table.of(validation=NEW, **found)}
    tables |= dict(item for item in output if not isinstance(item, Note))
    if summary:
        changes = list(_changes(tables["diagnostics"], summary.tables["diagnostics"], model))
        names = ("measure", "validated", "value", "difference", "low", "high", "change")
        tables["changes"] = Table.from_rows(names, changes)
        for source, table in summary.tables.items():
            if "validation" in table.columns:
                tables[source] = Table.stack([tables[source], table])
            else:
                tables[f"validated_{source}"] = table
    yield from tables.items()
    if not sizes.all():
        text = _(
            "{validation}: measures that need every group are undefined. No cases of: {groups}.",
            validation=_("New cases"),
            groups=some_of(groups[sizes == 0]),
        )
        yield Note("performance", "missing_group", text)


def _allowing_for_design(
    tables: Mapping[str, Table], model: FittedModel, scores: Scores, sampling: Sampling
) -> Output:
    """Intervals allow for the design, or else are withheld."""
    for source, table in tables.items():
        if "low" in table.columns:
            yield source, table.replacing(low=np.nan, high=np.nan)
    rows = [part.rows for part in scores.cases]
    units = sum(len(block.y) for block in rows)
    if sampling.clustered and rows:
        units = len(np.unique(np.concatenate([block.subjects for block in rows])))
    if units > 1:
        table, sampling = tables["diagnostics"], replace(sampling, units=(units,))
        yield from design_diagnostics(table, NEW, scores.cases, model.groups, sampling)


def _changes(new: Table, validated: Table, model: FittedModel) -> Iterator[tuple[Any, ...]]:
    """Each difference, with 99% limits from the two measures' own intervals (Zou and Donner 2008).

    The lower is d - sqrt((new - its lower)^2 + (the old one's upper - old)^2), and so the upper.
    """
    positive = model.decision.positive
    slopes = validated.where(measure="calibration_slope").numbers("value")
    for measure, material in _MATERIAL.items():
        if measure == "calibration_intercept" and not (slopes >= _LEAST_SLOPE).all():
            continue
        pair = [table.where(measure=measure) for table in (new, validated)]
        if measure != "accuracy":
            pair = [t.where(group="" if positive is None else model.groups[positive]) for t in pair]
        if not all(pair):
            continue
        now, then = (np.array([t.numbers(n)[0] for n in ("value", "low", "high")]) for t in pair)
        if not np.isfinite(difference := now[0] - then[0]):
            continue
        reach = np.hypot(now[1:] - now[0], then[:0:-1] - then[0]) * _Z_99 / Z_95
        low, high = difference - reach[0], difference + reach[1]
        gain = abs(then[0]) - abs(now[0]) if measure == "calibration_intercept" else difference
        change = "none" if np.isfinite(reach).all() else "unknown"
        if (low > 0 or high < 0) and abs(gain) >= material:
            change = "better" if gain > 0 else "worse"
        yield measure, then[0], now[0], difference, low, high, change
