"""The classification tables, the measures that come of them, and the cases in error."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.report.content import diagnostics
from discrim.report.content.facts import Facts, recalls
from discrim.report.content.layout import (
    columns,
    group_column,
    in_own_units,
    matrix_columns,
    measure_column,
)
from discrim.report.content.vocabulary import METRICS, VALIDATIONS, group_with
from discrim.report.document import Grid, Item, Series, Text
from discrim.report.text import COUNT, PERCENT

_MOST_TERMINAL_COLUMNS = 6
_MOST_TERMINAL_ROWS = 12
_MOST_ERRORS_SHOWN = 20
_MOST_MARKED = 50


def _margins(counts: Floats) -> list[Series]:
    return [
        Series(_("Total"), counts.sum(axis=1), COUNT),
        Series(_("Correct"), recalls(counts), PERCENT),
    ]


def confusion_grid(facts: Facts, validation: str) -> Grid:
    counts = facts.confusion_of(validation)
    span = _("Predicted group")
    predicted = matrix_columns(facts.groups, counts[:, :-1], COUNT, span)
    if len(facts.groups) <= _MOST_MARKED:
        predicted = [_with_marked_cell(series, row) for row, series in enumerate(predicted)]
    if counts[:, -1].any():
        predicted.append(Series(_("Not classified"), counts[:, -1], COUNT))
    # With many groups a page cuts the columns at the right, so the margins come first.
    many = len(facts.groups) > _MOST_TERMINAL_ROWS
    body = [*_margins(counts), *predicted] if many else [*predicted, *_margins(counts)]
    reading = _("Rows are actual groups and columns are predicted; the diagonal is correct.")
    if validation == "training":
        reading = _("The rule was fitted to these same cases, so this table flatters it.")
    return Grid(
        "confusion",
        _("Classification table: {validation}", validation=VALIDATIONS[validation]),
        reading,
        [Series(_("Actual group"), facts.groups), *body],
        (_("The counts are weighted, and then rounded."),) if facts.weighted else (),
        auxiliary=validation != facts.validation,
    )


def _with_marked_cell(series: Series, row: int) -> Series:
    cells = [COUNT(count, marked=index == row) for index, count in enumerate(series.values)]
    return Series(series.heading, cells, COUNT, series.span)


def key_table(facts: Facts) -> Grid:
    """The classification table or, if that is too wide, the groups and their usual mistakes."""
    if len(facts.groups) <= _MOST_TERMINAL_COLUMNS:
        grid = confusion_grid(facts, facts.validation)
        stub = Series(_("Actual \\ predicted"), facts.groups)
        return replace(grid, columns=[stub, *grid.columns[1:]])
    counts = facts.confusion
    order = np.argsort(recalls(counts), kind="stable")[:_MOST_TERMINAL_ROWS]
    errors = counts[:, :-1] - np.diag(counts.diagonal())
    mistakes = [
        group_with(facts.groups[row.argmax()], COUNT(row.max())) if row.any() else None
        for row in errors[order]
    ]
    series = [
        Series(_("Actual group"), [facts.groups[index] for index in order]),
        *(replace(one, values=np.take(one.values, order)) for one in _margins(counts)),
        Series(_("Most often taken for"), mistakes),
    ]
    title = _(
        "Groups from the hardest to classify ({shown} of {groups})",
        shown=len(order),
        groups=COUNT(len(facts.groups)),
    )
    return Grid("confusion", title, title, series)


def performance_columns(facts: Facts, headings: Mapping[str, Text], *, cost: bool) -> list[Series]:
    """The measures that are defined, with a column for each validation in `headings`."""
    rows = [facts.row("performance", validation=name) for name in headings]
    names = [name for name in METRICS if any(row.get(name) is not None for row in rows)]
    names = [name for name in names if cost or name != "expected_cost"]
    pairs = zip(headings.values(), rows, strict=True)
    values = [in_own_units(heading, names, map(row.get, names)) for heading, row in pairs]
    return [measure_column(names), *values]


def accuracy_tables(facts: Facts) -> Iterator[Item]:
    validations = facts.tables["performance"].cells("validation")
    headings = {name: VALIDATIONS[name] for name in (facts.validation, *validations)}
    # Without costs, the expected cost would repeat the error rate.
    series = performance_columns(facts, headings, cost=bool(facts.settings.get("costs")))
    reading = _(
        "Quote the first column of figures: it estimates how the rule will do on new cases. "
        "Balanced accuracy is the mean of the groups' accuracies."
    )
    yield Grid("performance", _("Measures of performance"), reading, series)
    yield from (confusion_grid(facts, validation) for validation in headings)
    yield from diagnostics.diagnostic_grids(facts)
    yield from diagnostics.doubt_grid(facts)
    yield from _posterior_error(facts)


def _posterior_error(facts: Facts) -> Iterator[Item]:
    whole = facts.table("posterior_error")
    if not whole or not facts.method.assumes_normality:
        return
    table = whole.where(validation=facts.validation)
    series = [
        group_column(table, _("Total")),
        Series(_("Stratified"), table["stratified"], PERCENT),
        Series(_("Unstratified"), table["unstratified"], PERCENT),
    ]
    validation = VALIDATIONS[facts.validation]
    title = _("Posterior error rates: {validation}", validation=validation)
    reading = _(
        "Estimated from the probabilities, not by counting errors. They vary less, but hold only "
        "if the probabilities are right, and a group's can be negative."
    )
    yield Grid("posterior_error", title, reading, series, auxiliary=True)


def misclassified_grid(facts: Facts) -> Iterator[Item]:
    if table := facts.table("misclassified"):
        shown = table.take(slice(_MOST_ERRORS_SHOWN))
        names = [name for name in table.columns if set(shown.cells(name)) != {None}]
        title = _("Misclassified cases: {validation}", validation=VALIDATIONS[facts.validation])
        reading = _(
            "The most confident errors come first. Check that their groups are recorded right."
        )
        grid = Grid("misclassified", title, reading, columns(facts, table, " ".join(names)))
        yield replace(grid.within(_MOST_ERRORS_SHOWN, len(names), sys.maxsize), auxiliary=True)
