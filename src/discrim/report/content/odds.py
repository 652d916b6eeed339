"""Odds ratios, each per a step of its variable that makes it readable."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.report.content.diagnostics import with_interval
from discrim.report.content.facts import Facts
from discrim.report.content.vocabulary import COLUMNS
from discrim.report.document import Series, Text
from discrim.report.text import MEASURE, PRECISE, Number, Style
from discrim.tables import Table

_MOST_NAMED = 4
_LIMITS = {"odds_ratio": "estimate", "odds_low": "low", "odds_high": "high"}


def _steps(facts: Facts, variables: list[str | None]) -> Floats:
    """One unit, or else the power of ten just below the standard deviation.

    That is where one unit is more than the variable's whole range, or under a hundredth of its
    standard deviation.
    """
    sds = facts.spreads(variables)[1]
    ranges = dict(zip(facts.model.schema.variables, np.ptp(facts.sample.x, axis=0), strict=True))
    narrow = np.array([0 < ranges.get(name or "", 0) < 1 for name in variables])
    return np.asarray(10 ** np.floor(np.log10(np.where(narrow | (sds >= 100), sds, 1))))


def per_step(facts: Facts, coefficients: Table) -> Table:
    """The table with each variable's `step`, and its odds ratio and limits for that step."""
    variables = coefficients.cells("variable")
    entangled = [name in facts.model.schema.entangled for name in variables]
    scale = np.where(entangled, np.nan, _steps(facts, variables))
    with np.errstate(over="ignore"):
        odds = {name: np.exp(coefficients.numbers(log) * scale) for name, log in _LIMITS.items()}
    return Table({**coefficients.columns, **odds, "step": np.nan_to_num(scale, nan=1.0)})


def _style(row: dict[str, float]) -> Style:
    """Enough decimals that a narrow interval does not read 1.00 to 1.00."""
    error = (row["se"] or 1.0) * row["step"]
    usual = 2 if (row["odds_ratio"] or 0) < 10 else 1
    decimals = min(max(-math.floor(math.log10(error)), usual), 12)
    return replace(MEASURE, decimals=decimals, significant=2)


def odds_columns(table: Table) -> list[Series]:
    """Of a table from `per_step`. The constant's odds are no ratio, and are left out."""
    rows = table.rows()
    series = [Series(_("Per"), table["step"], PRECISE)] if (table["step"] != 1).any() else []
    for name in _LIMITS:
        cells = [_style(row)(row[name] if row["variable"] else None) for row in rows]
        span = None if name == "odds_ratio" else _("95% CI")
        series.append(Series(COLUMNS[name][0], cells, MEASURE, span))
    return series


def odds_notes(facts: Facts, table: Table) -> tuple[Message, ...]:
    notes = []
    if (table["step"] != 1).any():
        notes.append(_("Each odds ratio is per the stated number of units, not per one."))
    if any(column.indicator for column in facts.model.schema.predictors):
        message = _(
            "A row marked {mark} compares a case that lacks the value with one that has the "
            "value that was filled in.",
            mark=_("(missing)"),
        )
        notes.append(message)
    return tuple(notes)


def _ratio(row: dict[str, float]) -> Message | Number:
    limits = {"low": row["odds_low"], "high": row["odds_high"]}
    return with_interval(row | limits, _style(row), "odds_ratio")


def leading_odds_ratios(facts: Facts, coefficients: Table, reference: str) -> Iterator[Message]:
    """Those farthest from 1 for their standard errors, of the positive group or else of one."""
    table = per_step(facts, coefficients)
    rows = table.take(np.argsort(-np.abs(table.numbers("z")), kind="stable")).rows()
    comparisons = _comparisons(facts)
    rows = [row for row in rows if row["variable"] in comparisons and row["odds_ratio"]]
    if not rows:
        return
    rows = [row for row in rows if row["group"] == facts.positive] or rows
    named = []
    for row in [row for row in rows if row["group"] == rows[0]["group"]][:_MOST_NAMED]:
        values = {"variable": facts.named(row["variable"]), "ratio": _ratio(row)}
        if other := comparisons[row["variable"]]:
            named.append(_("{ratio} for {variable} against {other}", other=other, **values))
        elif row["step"] == 1:
            named.append(_("{ratio} per unit of {variable}", **values))
        else:
            named.append(_("{ratio} per {step} of {variable}", step=PRECISE(row["step"]), **values))
    yield _(
        "The odds ratios of '{group}' against '{reference}', other variables being equal, are: "
        "{ratios}.",
        group=rows[0]["group"],
        reference=reference,
        ratios=named,
    )


def _comparisons(facts: Facts) -> dict[str, Text | None]:
    """The variables whose effect one ratio tells, each with the level that it is compared with."""
    schema, found = facts.model.schema, dict[str, Text | None]()
    for term in schema.terms:
        names = schema.variables[term.start : term.stop - term.flags]
        if term.categorical or len(names) == 1:
            found |= {name: facts.first_levels.get(name) for name in names}
    return found
