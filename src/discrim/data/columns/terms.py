"""--terms and --base-level: from what the user wrote to variables. Nothing is evaluated."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import cast

import numpy as np

from discrim.data import limits
from discrim.data.columns.fields import bind
from discrim.data.columns.schema import Column, Schema
from discrim.data.columns.variables import Transform, TransformKind, Variable
from discrim.data.sources.table import DataTable
from discrim.data.values.names import ColumnFinder
from discrim.errors import OptionError, suggestion
from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.options.table import Columns

# The quantiles at which Harrell (2015) puts the knots, by their number.
_QUANTILES = {
    3: (0.1, 0.5, 0.9),
    4: (0.05, 0.35, 0.65, 0.95),
    5: (0.05, 0.275, 0.5, 0.725, 0.95),
    6: (0.05, 0.23, 0.41, 0.59, 0.77, 0.95),
    7: (0.025, 0.1833, 0.3417, 0.5, 0.6583, 0.8167, 0.975),
}
_DEFAULT_KNOTS = 4
_MOST_FACTORS = 4
_LONGEST_TERM = 1000
_POWER = re.compile(r"(.+)\^\s*([2-9])")
_CALL = re.compile(r"(log|sqrt|spline)\s*\((.+)\)", re.IGNORECASE)
_SHIFT = re.compile(r"(.+)([+-]\s*[0-9]{1,15}(?:\.[0-9]{1,15})?)")
_KNOTS = re.compile(r"(.+),\s*([3-7])")


@dataclass(frozen=True)
class DerivedTerm:
    """One item of --terms. Until the data are seen, a spline's `knots` are their quantiles."""

    text: str
    factors: tuple[Transform, ...]

    @property
    def replaces(self) -> str | None:
        """The column whose place it takes."""
        (first, *others) = self.factors
        return None if others or first.kind == "value" or first.power != 1 else first.column


def parse_terms(texts: Sequence[str], finder: ColumnFinder) -> list[DerivedTerm]:
    terms: dict[frozenset[Transform], DerivedTerm] = {}
    for text in texts:
        factors = _factors(text, finder, _MOST_FACTORS) if len(text) <= _LONGEST_TERM else None
        if factors is None:
            raise OptionError(_not_a_term(text, finder), "terms")
        if len({factor.column for factor in factors}) < len(factors):
            message = _("The term '{term}' names a column twice. Write a power as x^2.", term=text)
            raise OptionError(message, "terms")
        terms.setdefault(frozenset(factors), DerivedTerm(text, factors))
    return list(terms.values())


def _factors(text: str, finder: ColumnFinder, most: int) -> tuple[Transform, ...] | None:
    """A column's own name may hold any of the marks, so each way to split the text is tried."""
    if factor := _factor(text.strip(), finder):
        return (factor,)
    for mark in re.finditer("[:*/]", text) if most > 1 else ():
        first = _factor(text[: mark.start()].strip(), finder)
        if first and (rest := _factors(text[mark.end() :], finder, most - 1)):
            if mark[0] != "/":
                return first, *rest
            if rest[0].kind != "spline":
                return first, replace(rest[0], power=-rest[0].power), *rest[1:]
    return None


def _factor(text: str, finder: ColumnFinder) -> Transform | None:
    if found := _function(text, finder):
        return found
    power = _POWER.fullmatch(text)
    if power and (found := _function(power[1].strip(), finder)) and found.kind != "spline":
        return replace(found, power=int(power[2]))
    return None


def _function(text: str, finder: ColumnFinder) -> Transform | None:
    if column := finder.get(text):
        return Transform(column)
    if not (call := _CALL.fullmatch(text)):
        return None
    kind, inside, amount = cast(TransformKind, call[1].lower()), call[2].strip(), None
    column = finder.get(inside)
    if not column and (more := (_KNOTS if kind == "spline" else _SHIFT).fullmatch(inside)):
        column, amount = finder.get(more[1].strip()), float("".join(more[2].split()))
    if not column:
        return None
    if kind == "spline":
        return Transform(column, kind, knots=_QUANTILES[int(amount or _DEFAULT_KNOTS)])
    return Transform(column, kind, shift=amount or 0.0)


def _not_a_term(text: str, finder: ColumnFinder) -> Message:
    words = map(str.strip, re.split(r"\w+\s*\(|[():*/^+,]", text))
    unknown = [word for word in words if re.search(r"[^\W\d]", word) and not finder.get(word)]
    if unknown:
        return _(
            "The term '{term}' names '{name}', which is not a column. {hint}",
            term=text,
            name=unknown[0],
            hint=suggestion(unknown[0], finder.columns),
        )
    return _(
        "'{term}' is not a term. The forms are log(x), log(x+1), sqrt(x), spline(x), "
        "spline(x,5), x^2, a:b and a/b.",
        term=text,
    )


def columns_of(terms: Sequence[DerivedTerm]) -> dict[str, str]:
    """The columns that the terms need, each with a term that needs it."""
    return {factor.column: term.text for term in terms for factor in term.factors}


def reading_terms(columns: Columns, terms: Sequence[DerivedTerm], finder: ColumnFinder) -> Columns:
    """The options with every column that a term needs among the predictors."""
    needed = columns_of(terms)
    exclude = tuple(name for name in columns.exclude if finder.find(name) not in needed)
    variables = (*columns.variables, *needed) if columns.variables else ()
    return replace(columns, variables=variables, exclude=exclude)


def check_term_columns(terms: Sequence[DerivedTerm], usable: Container[str]) -> None:
    for column, term in columns_of(terms).items():
        if column not in usable:
            message = _(
                "The term '{term}' needs column '{column}', which is constant or is not a "
                "predictor. Leave the term out.",
                term=term,
                column=column,
            )
            raise OptionError(message, "terms")


def with_terms(
    schema: Schema, terms: Sequence[DerivedTerm], knots_of: Callable[[Transform], Sequence[float]]
) -> Schema:
    """Add the terms' variables. A column that is itself named as a term keeps its place."""
    plain = {term.factors[0].column for term in terms if _is_plain(term)}
    replaced = {term.replaces for term in terms} - plain
    derived: list[Variable] = []
    for term in terms:
        if not _is_plain(term):
            choices = [list(_expand(factor, term, schema, knots_of)) for factor in term.factors]
            limits.check_variables(len(derived) + prod(map(len, choices)))
            derived += [Variable(_name(factors), factors) for factors in product(*choices)]
    # A spline's straight part is the column itself, which is then listed once.
    replaced |= {variable.name for variable in derived if _is_plain(variable)}
    columns = (replace(c, replaced=c.replaced or c.name in replaced) for c in schema.predictors)
    if len({variable.name for variable in derived}) < len(set(derived)):
        raise OptionError(_("Give each column one spline, with one number of knots."), "terms")
    return replace(schema, predictors=tuple(columns), derived=tuple(dict.fromkeys(derived)))


def _is_plain(term: DerivedTerm | Variable) -> bool:
    return term.factors == (Transform(term.factors[0].column),)


def _expand(
    factor: Transform,
    term: DerivedTerm,
    schema: Schema,
    knots_of: Callable[[Transform], Sequence[float]],
) -> Iterator[Transform]:
    """A factor for each level after the first, or for each function of a spline."""
    if levels := schema.levels(factor.column):
        if factor != Transform(factor.column):
            message = _(
                "The term '{term}' needs numbers, but column '{column}' holds categories.",
                term=term.text,
                column=factor.column,
            )
            raise OptionError(message, "terms")
        yield from (Transform(factor.column, "level", level=level) for level in levels[1:])
    elif factor.kind == "spline":
        knots = tuple(knots_of(factor))
        yield Transform(factor.column)
        yield from (replace(factor, knots=knots, knot=j) for j in range(len(knots) - 2))
    else:
        yield factor


def _name(factors: Sequence[Transform]) -> str:
    name = ""
    for factor in factors:
        text = factor.column + (f"{factor.shift:+.15g}" if factor.shift else "")
        if factor.kind == "level":
            text = f"{text}={factor.level}"
        elif factor.kind != "value":
            text = f"{factor.kind}({text})"
        if factor.kind == "spline":
            text += str(factor.knot + 1)
        if abs(factor.power) > 1:
            text += f"^{abs(factor.power)}"
        name += text if not name else "/" + text if factor.power < 0 else ":" + text
    return name


def spline_knots(factor: Transform, values: Floats, weights: Floats) -> list[float]:
    """Quantiles as R's type 7 gives them. Where ties merge them, those of the different values."""
    present = ~np.isnan(values)
    distinct, inverse = np.unique(values[present], return_inverse=True)
    if len(distinct) < min(_QUANTILES):
        message = _(
            "Column '{column}' has fewer than three different values, too few for a spline.",
            column=factor.column,
        )
        raise OptionError(message, "terms")
    ranks = np.bincount(inverse, weights[present]).cumsum()
    places = (ranks[-1] - 1) * np.array(factor.knots)
    below, above = (
        distinct[ranks[:-1].searchsorted(np.floor(places) + k, "right")] for k in (0, 1)
    )
    knots = np.unique(below + places % 1 * (above - below))
    if len(knots) < min(_QUANTILES):
        knots = np.quantile(distinct, _QUANTILES[min(len(distinct), len(factor.knots))])
    return [float(knot) for knot in knots]


def with_base_levels(
    columns: Sequence[Column], bases: Sequence[tuple[str, str]], table: DataTable
) -> tuple[Column, ...]:
    """Put first the level that the others are compared with."""
    by_name = {column.name: column for column in columns}
    for given, value in bases:
        column = by_name.get(name := table.finder.find(given))
        if column is None or column.levels is None:
            message = _(
                "'{column}' is not a categorical predictor, so it has no base level. Name it "
                "with {--categorical}.",
                column=name,
            )
            raise OptionError(message, "base_level")
        code = int(bind(column, name, table.notation(name)).code(value))
        if code < 0:
            message = _(
                "Column '{column}' has no level '{value}'. {hint}",
                column=name,
                value=value,
                hint=suggestion(value, column.levels),
            )
            raise OptionError(message, "base_level")
        levels = (column.levels[code], *column.levels[:code], *column.levels[code + 1 :])
        by_name[name] = replace(column, levels=levels)
    return tuple(by_name.values())
