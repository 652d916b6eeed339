"""From a table's cells to a model's variables, as expressions.

A database or a spreadsheet cannot read cells as freely as `predict` does. So a cell is used only
in a form that `predict` is known to read alike, and any other leaves its row unscored.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce

import numpy as np

from discrim.data.columns.design_matrix import most_missing
from discrim.data.columns.fields import bind
from discrim.data.columns.ranges import FAR, NOTED, widths_beyond
from discrim.data.columns.schema import Column, Schema
from discrim.data.columns.variables import Transform, Variable
from discrim.data.values.cells import spelling
from discrim.data.values.names import as_number
from discrim.data.values.notation import Notation
from discrim.data.values.times import coded_times, read_days, read_minutes
from discrim.i18n import Message, _
from discrim.numerics.formula import (
    Argument,
    Input,
    Step,
    Value,
    any_of,
    call,
    first_of,
    greatest,
    ln,
    total,
)

Notes = Iterator[tuple[Value, Message]]
"""Conditions, each with what to say of a row that meets it."""

# The commonest of the missing marks. With all of them, the SQL would be unreadable.
_MARKS = ("", "NA", "NaN", "nan")
# For a column without a training range. It keeps out infinity, and squares from overflowing.
_LARGEST = 1e100


class ColumnCells:
    """What the cells of one column come to."""

    def __init__(self, column: Column, schema: Schema, takes_missing: bool) -> None:
        self.column, self.name = column, column.name
        self.field = bind(column, column.name, Notation().with_missing(schema.missing))
        self.codes = sorted(self.field.notation.missing)
        has_level = bool(column.levels and column.indicator)
        self.may_lack = most_missing(schema) > 0 and (takes_missing or has_level)
        self.text = Step(f"{self.name} as text", call("text", self.name))
        self.number = Step(f"{self.name} as read", call(self._reader, self.name))

    @property
    def _reader(self) -> str:
        return "days" if self.column.date else "minutes" if self.column.duration else "number"

    def _meaning(self, text: str) -> str | None:
        return spelling(text, self.field.notation)

    @cached_property
    def _coded_numbers(self) -> list[float]:
        """Among dates, the code 9999 is not the 9,999th day."""
        if self._reader != "number":
            read = read_days if self.column.date else read_minutes
            return list(coded_times(read, self.field.notation).tolist())
        numbers = [float(code) for code in self.codes if as_number(code) is not None]
        return [] if self.column.levels else numbers

    @cached_property
    def _coded(self) -> list[Value]:
        return [call("among", self.number, *self._coded_numbers)] if self._coded_numbers else []

    @cached_property
    def _lacking(self) -> Value:
        marks = [text for text in _spellings([*_MARKS, *self.codes]) if not self._meaning(text)]
        return any_of([call("spelled", self.text, *marks), *self._coded])

    def _perhaps_lacking(self) -> Iterator[Value]:
        """Whether these are codes depends on a type that an export cannot see."""
        if self._reader == "number":
            single = {float(np.float32(code)) for code in self._coded_numbers if abs(code) < 1e38}
            if rounded := sorted(single.difference(self._coded_numbers)):
                yield call("among", self.number, *rounded)
        elif numbers := [code for code in self.codes if as_number(code) is not None]:
            # To a spreadsheet, 9999 is also a day in 1927.
            yield call("and", call("spelled", self.text, *numbers), call("present", self.number))

    @cached_property
    def missing(self) -> Value:
        """1 or 0, in a row that is scored."""
        if not self.may_lack:
            return 0.0
        return Step(f"{self.name} is missing", first_of([(self._lacking, 1.0)], 0.0))

    @cached_property
    def value(self) -> Input:
        """The number, or nothing."""
        cases: list[tuple[Value, Argument]] = [(coded, None) for coded in self._coded]
        return Input(self.name, first_of([*cases, (self._within(FAR), self.number)]))

    def _within(self, widths: int) -> Value:
        if (limits := self.column.range) is None:
            return call("between", self.number, -_LARGEST, _LARGEST)
        low, high = limits
        reach = widths * (high - low)
        ends = np.array([float(f"{end:.15g}") for end in (low - reach, high + reach)])
        while (beyond := widths_beyond(ends, limits) > widths).any():
            ends[beyond] = np.nextafter(ends[beyond], low)
        return call("between", self.number, *ends.tolist())

    @cached_property
    def levels(self) -> dict[str, Value]:
        """The condition for each level."""
        column = self.column
        given = [*(column.levels or ()), *(self.field.lookup or ())]
        given += [cell for cells in column.values.values() for cell in cells]
        # Letter case counts in a missing mark: NA is one, and Na is sodium.
        marks = {mark.lower() for mark in self.field.notation.marks}
        cased = column.cased or any(text.lower() in marks for text in given)
        text = self.text if cased else call("lower", self.text)
        if not cased:  # Some databases lower the Latin letters only.
            given = [low for one in given for low in (one.lower(), one.encode().lower().decode())]
        codes = {one: self.field.code(self._meaning(one)) for one in _spellings(given)}
        return {
            level: call("spelled", text, *(one for one, code in codes.items() if code == position))
            for position, level in enumerate(column.levels or ())
        }

    def refusals(self) -> Notes:
        name = self.name
        if self.column.levels:
            unusable: Value = call("not", any_of(self.levels.values()))
            cause = _("unseen level in {column}", column=name)
        else:
            unusable = call("empty", self.number)
            cause = _("{column} is not a number", column=name)
            if self.column.date:
                cause = _("{column} is not a date", column=name)
            elif self.column.duration:
                cause = _("{column} is not a duration", column=name)
        checks = [(unusable, cause)]
        if not self.column.levels:
            far = _("{column} is far outside the training range", column=name)
            checks.append((call("empty", self.value), far))
        for condition in self._perhaps_lacking():
            yield condition, _("{column} may hold a code for a missing value", column=name)
        if self.may_lack:
            present = call("=", self.missing, 0.0)
            yield from ((call("and", present, condition), text) for condition, text in checks)
        else:
            yield self._lacking, _("missing value in {column}", column=name)
            yield from checks

    def remarks(self) -> Notes:
        if self.column.range is not None:
            outside = call("and", call("present", self.value), call("not", self._within(NOTED)))
            yield outside, _("{column} is outside the training range", column=self.name)


def _spellings(texts: Iterable[str]) -> list[str]:
    """A database may write the whole number 4 as 4.0, and a spreadsheet trims inner spaces."""
    found: dict[str, None] = {}
    for text in texts:
        found |= dict.fromkeys([text, " ".join(text.split())])
        if text.removeprefix("-").isdecimal():
            found[f"{text}.0"] = None
    return list(found)


class InputFormulas:
    """A schema's variables, and the rows for which they cannot be had."""

    def __init__(self, schema: Schema, takes_missing: bool) -> None:
        self.schema, self.takes_missing = schema, takes_missing
        self.columns = {c.name: ColumnCells(c, schema, takes_missing) for c in schema.predictors}
        self.variables = [self._variable(variable) for variable in schema.encoding]

    def _variable(self, variable: Variable) -> Input:
        cells = self.columns[variable.columns[0]]
        if variable.factors == (Transform(cells.name),):
            return cells.value
        product: Value = reduce(
            lambda left, right: left * right, map(self._factor, variable.factors)
        )
        # The guards also keep a database from stopping at the logarithm of 0.
        guards = [guard for factor in variable.factors for guard in self._guards(factor)]
        value = first_of([(any_of(guards), None)], product) if guards else product
        return Input(variable.name, value, cells.name, cells.levels)

    def _factor(self, factor: Transform) -> Value:
        cells = self.columns[factor.column]
        if factor.kind == "missing":
            return cells.missing
        if factor.kind == "level":
            return call("case", cells.levels[str(factor.level)], 1.0, 0.0)
        x = cells.value + factor.shift
        if factor.kind == "spline":
            x = _restricted_cubic(x, factor.knots, factor.knot)
        elif factor.kind != "value":
            x = ln(x) if factor.kind == "log" else call("sqrt", x)
        return x if factor.power == 1 else call("power", x, float(factor.power))

    def _guards(self, factor: Transform) -> Iterator[Value]:
        """When a factor has no value."""
        cells = self.columns[factor.column]
        if not cells.column.levels and factor.kind != "missing":
            yield call("empty", cells.value)
            yield from self._outside_domain(factor)
        elif cells.may_lack and factor.kind == "level" and not cells.column.indicator:
            yield call("=", cells.missing, 1.0)

    def _outside_domain(self, factor: Transform) -> Iterator[Value]:
        x, zero = self.columns[factor.column].value, -factor.shift
        if factor.kind in ("log", "sqrt"):
            yield call("<", x, zero)
        if factor.kind == "log" or factor.power < 0:
            yield call("=", x, zero)
        if factor.kind == "log" and factor.power < 0:
            yield call("=", x, zero + 1)

    def refusals(self) -> Notes:
        for cells in self.columns.values():
            yield from cells.refusals()
        for variable in self.schema.derived:
            numbers = [factor for factor in variable.factors if factor.kind != "level"]
            if outside := [rows for factor in numbers for rows in self._outside_domain(factor)]:
                yield any_of(outside), _("{term} is undefined", term=variable.name)
        lacking = [cells.missing for cells in self.columns.values() if cells.may_lack]
        if len(lacking) > (most := most_missing(self.schema)):
            yield call("<", float(most), total(lacking)), _("over half of the values are missing")

    def remarks(self) -> Notes:
        for cells in self.columns.values():
            yield from cells.remarks()


def _restricted_cubic(x: Value, knots: tuple[float, ...], j: int) -> Value:
    """As `restricted_cubic` defines it."""
    t, (a, b) = knots[j], knots[-2:]
    weights = {t: 1.0, a: -(b - t) / (b - a), b: (a - t) / (b - a)}
    scale = math.pow(b - knots[0], 2)
    return total(
        weight / scale * call("power", greatest([x - knot, 0.0]), 3.0)
        for knot, weight in weights.items()
    )
