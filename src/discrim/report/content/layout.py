"""Turn long tables into the columns of a grid, and say what a figure leaves out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.report.content.facts import Facts
from discrim.report.content.vocabulary import CODES, COLUMNS, style_of
from discrim.report.document import Series, Text
from discrim.report.text import COUNT, MEASURE, RATIO, Style
from discrim.tables import Table

# A table of more variables than this is ranked, so that a page that cuts it keeps the best.
MANY_VARIABLES = 200


def column(facts: Facts, table: Table, name: str, heading: Text | None = None) -> Series:
    unlisted = name, None if table[name].dtype == object else MEASURE
    usual_heading, style = COLUMNS.get(name, unlisted)
    values: Any = table[name] if style else table.cells(name)
    if name == "variable":
        values = variable_names(facts, values)
    elif name in CODES:
        values = [CODES[name].get(code, code) for code in values]
    elif name == "metric":
        values = measure_column(values).values
    return Series(heading or usual_heading, values, style)


def columns(facts: Facts, table: Table, names: str, span: Text | None = None) -> list[Series]:
    """The columns in `names`, which are separated by spaces."""
    return [replace(column(facts, table, name), span=span) for name in names.split()]


def measure_column(measures: Iterable[str]) -> Series:
    return Series(_("Measure"), [COLUMNS[measure][0] for measure in measures])


def in_own_units(
    heading: Text, measures: Iterable[str], values: Iterable[Any], span: Text | None = None
) -> Series:
    """A column whose rows are different measures, each rounded in its own way."""
    cells = [style_of(measure)(value) for measure, value in zip(measures, values, strict=True)]
    return Series(heading, cells, RATIO, span)


def limit_columns(measures: Iterable[str], table: Table, span: Message) -> list[Series]:
    return [in_own_units(COLUMNS[end][0], measures, table[end], span) for end in ("low", "high")]


def group_column(table: Table, overall: Message, heading: Text | None = None) -> Series:
    """`overall` names the row that is of no one group."""
    names = [overall if name is None else name for name in table["group"]]
    return Series(heading or _("Group"), names)


def variable_names(facts: Facts, variables: Sequence[str | None]) -> list[Text]:
    return [_("Constant") if name is None else facts.named(name) for name in variables]


def variable_column(facts: Facts, variables: Sequence[str | None]) -> Series:
    return Series(_("Variable"), variable_names(facts, variables))


def ranked_variables(facts: Facts, table: Table) -> list[str | None]:
    """The table's variables in the data's order or, if they are many, by their own F."""
    variables = table.distinct("variable")
    univariate = facts.table("univariate")
    if len(variables) <= MANY_VARIABLES or not univariate:
        return variables
    strength = np.nan_to_num(univariate.matrix("f", variable=variables), nan=-1.0)
    strength[[name is None for name in variables]] = np.inf
    return [variables[index] for index in np.argsort(-strength, kind="stable")]


def matrix_columns(
    headings: Sequence[Text], matrix: Floats, style: Style, span: Text | None = None
) -> list[Series]:
    pairs = zip(headings, matrix.T, strict=True)
    return [Series(heading, values, style, span) for heading, values in pairs]


def groups_cut(facts: Facts, most: int) -> tuple[Message, ...]:
    sizes = {"shown": most, "groups": COUNT(len(facts.groups))}
    note = _("Only the largest groups are drawn: {shown} of {groups}.", **sizes)
    return (note,) if len(facts.groups) > most else ()


def variables_cut(count: int, most: int) -> tuple[Message, ...]:
    sizes = {"shown": most, "variables": COUNT(count)}
    note = _("Only the strongest variables are drawn: {shown} of {variables}.", **sizes)
    return (note,) if count > most else ()
