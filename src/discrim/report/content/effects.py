"""How the groups' probabilities move with one column, for a case that is otherwise typical."""

from dataclasses import dataclass

import numpy as np

from discrim.data.columns.design_matrix import DesignMatrix
from discrim.data.columns.ranges import percentiles
from discrim.data.columns.schema import Column, Schema
from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.numerics.cases import ArrayCases, Block
from discrim.numerics.moments import gather_moments
from discrim.report.content.facts import Facts
from discrim.report.document import Text

MOST_EFFECTS = 24
MOST_LINES = 7
MOST_LEVELS = 8
_POINTS = 60


@dataclass(frozen=True)
class Effect:
    column: Column
    values: Floats  # (m,) numbers, or level codes with NaN for the missing level
    probabilities: Floats  # (lines, g, m)
    lines: tuple[str, ...] = ()  # of two groups, the levels of a column that it interacts with


def effects(facts: Facts) -> list[Effect]:
    schema = facts.model.schema
    spreads = [_percentiles(schema, column, facts.sample) for column in schema.predictors]
    typical = [_typical(*pair) for pair in zip(schema.predictors, spreads, strict=True)]

    def probabilities(changed: dict[int, Floats], length: int) -> Floats:
        """(g, length), with NaN where a term is undefined, as a ratio is at zero."""
        columns = [np.broadcast_to(changed.get(j, x), length) for j, x in enumerate(typical)]
        x = DesignMatrix(schema, columns, range(length))[:]
        defined = np.isfinite(x).all(axis=1)
        found = np.full((len(facts.groups), length), np.nan)
        if defined.any():
            found[:, defined] = facts.model.decision.posteriors(facts.model.rule(x[defined]))
        return found

    def effect(position: int) -> Effect:
        column = schema.predictors[position]
        values = _grid(column, spreads[position])
        other = _partner(schema, column) if len(facts.groups) == 2 else None
        if other is None:
            return Effect(column, values, probabilities({position: values}, len(values))[None])
        partner = schema.predictors[other]
        codes = _grid(partner, spreads[other])[:MOST_LINES]
        lines = [probabilities({position: values, other: code}, len(values)) for code in codes]
        labels = tuple(f"{partner.name}={level}" for level in level_names(partner, codes))
        return Effect(column, values, np.array(lines), labels)

    return [effect(position) for position in _strongest(schema, facts.sample)]


def _strongest(schema: Schema, sample: Block) -> list[int]:
    """Positions of columns, in order. Those with derived variables have no other description."""
    if len(schema.predictors) <= MOST_EFFECTS:
        return list(range(len(schema.predictors)))
    cases = ArrayCases(sample.x, sample.y, len(schema.groups), sample.weights)
    moments = gather_moments(cases, "factored")
    wilks = moments.within_diagonal / np.where(
        moments.total_diagonal, moments.total_diagonal, np.nan
    )
    ranks = [
        -1.0 if column.percentiles else np.fmin.reduce(wilks[schema.variables_from[column.name]])
        for column in schema.predictors
    ]
    return sorted(np.argsort(ranks, kind="stable")[:MOST_EFFECTS].tolist())


def _percentiles(schema: Schema, column: Column, sample: Block) -> Floats:
    """The percentiles of a column's numbers or level codes."""
    if column.percentiles:
        return np.array(column.percentiles)
    x = sample.x[:, schema.variables_from[column.name]]
    values = x[:, 0]
    if column.levels:
        codes = x @ np.arange(1.0, x.shape[1] + 1)
        values = np.where(codes < len(column.levels), codes, np.nan)
    return percentiles(values, sample.weight_array())


def _typical(column: Column, spread: Floats) -> float:
    if column.levels:
        return float(np.bincount(spread.astype(np.intp)).argmax())
    return float(spread[len(spread) // 2])


def _grid(column: Column, spread: Floats) -> Floats:
    if column.levels is None:
        low, high = spread[[1, -2] if spread[1] < spread[-2] else [0, -1]]
        return np.linspace(low, high, _POINTS)
    shares = np.bincount(spread.astype(np.intp), minlength=len(column.levels))
    commonest = np.argsort(-shares, kind="stable")[: MOST_LEVELS - column.indicator]
    return np.append(np.sort(commonest), [np.nan] * column.indicator)


def _partner(schema: Schema, column: Column) -> int | None:
    """The position of a categorical column that this one interacts with."""
    joined = (v.columns for v in schema.derived if column.name in v.columns)
    others = (name for names in joined for name in names if name != column.name)
    return next((schema.position[name] for name in others if schema.levels(name)), None)


def level_names(column: Column, codes: Floats) -> list[Text]:
    levels = column.levels or ()
    return [_("(missing)") if np.isnan(code) else levels[int(code)] for code in codes]
