"""A column that enters as several variables, such as indicators, is also tested as one."""

from collections.abc import Mapping

import numpy as np

from discrim.data.columns.design_matrix import columns_among
from discrim.i18n import _
from discrim.numerics.arrays import Ints
from discrim.numerics.column_tests import contributions, separate_tests
from discrim.numerics.moments import Moments
from discrim.tables import Column, Note, Output, Table, as_column
from discrim.workflows.analysis.context import Context

_ODDS = ("odds_ratio", "odds_low", "odds_high")


def by_column(context: Context, variables: Ints) -> tuple[Column, list[Ints]]:
    """The names of these variables' columns, and each column's positions among the variables."""
    places = columns_among(context.schema, variables)
    return as_column(places), list(places.values())


def has_coded_columns(context: Context) -> bool:
    """If every variable is a column as it stands, tests by column would say nothing new."""
    return not np.array_equal(context.schema.variables, context.schema.columns)


def column_tests(context: Context, moments: Moments, shown: Ints) -> Output:
    """The `moments` are those of the `shown` variables."""
    if not has_coded_columns(context):
        return
    names, sets = by_column(context, shown)
    wilks, test = separate_tests(moments, sets)
    table = Table.of(variable=names, wilks=wilks, **test.columns())
    yield "column_tests", table
    if not np.isfinite(test.f).all():
        text = _("A variable that is constant within every group has no F.")
        yield Note("column_tests", "no_variation", text)


def contribution_tables(context: Context) -> Output:
    """The variables one by one and then, if that differs, the columns."""
    count, coded = len(context.kept), has_coded_columns(context)
    names, sets = context.variables[context.kept], list(np.arange(count)[:, None])
    if coded:
        columns, members = by_column(context, context.kept)
        names, sets = np.concatenate([names, columns]), sets + members
    found = None if context.plain is None else contributions(context.moments, sets)
    whole = Table.of(
        variable=names,
        partial_wilks=found.partial_wilks if found else np.nan,
        f_remove=found.removal.f if found else np.nan,
        p=found.removal.p if found else np.nan,
        tolerance=found.tolerance if found else np.nan,
        tolerance_within=found.tolerance_within if found else np.nan,
        df1=found.removal.df1 if found else np.nan,
        df2=found.removal.df2 if found else np.nan,
    )
    yield "contributions", whole.take(slice(count))
    if coded:
        yield "column_contributions", whole.take(slice(count, None))


def without_single_odds_ratios(tables: Mapping[str, Table], context: Context) -> Output:
    """An odds ratio holds all other variables still, which x^2 does not while x moves."""
    text = _(
        "A column that enters through several terms has no single odds ratio. The plot of effects "
        "describes it."
    )
    for source, table in tables.items():
        if "odds_ratio" in table.columns:
            entangled = [name in context.schema.entangled for name in table["variable"]]
            if any(entangled):
                odds = {name: np.where(entangled, np.nan, table[name]) for name in _ODDS}
                yield source, table.replacing(**odds)
                yield Note(source, "several_terms", text)
