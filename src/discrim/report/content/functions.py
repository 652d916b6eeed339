"""The fitted discriminant functions, as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.report.content.equations import (
    classification_reading,
    fisher_reading,
    sizes_of,
    working_styles,
)
from discrim.report.content.facts import Facts
from discrim.report.content.layout import columns, matrix_columns, ranked_variables, variable_column
from discrim.report.content.vocabulary import function_name
from discrim.report.document import Grid, Item, Series, Text
from discrim.report.text import COEFFICIENT, PRECISE, RATIO, Number

_MOST_FUNCTIONS_SIDE_BY_SIDE = 3
_MOST_WORKING_CELLS = 50_000
_KINDS = {
    "structure": (
        _("Structure coefficients"),
        _("Correlations of the variables with the scores, within groups."),
    ),
    "standardized": (
        _("Standardized coefficients"),
        _("Weights for variables with a within-group standard deviation of 1."),
    ),
    "raw": (
        _("Raw coefficients"),
        _("Multiply a case's values by these and add the constant to get its scores."),
    ),
    "structure_total": (
        _("Total-sample structure"),
        _("Correlations of the variables with the scores, over all cases."),
    ),
    "structure_between": (
        _("Between-group structure"),
        _("Correlations of the group means with the centroids."),
    ),
    "standardized_total": (
        _("Total-sample standardized"),
        _("Weights for variables with a standard deviation of 1 over all cases."),
    ),
}
_SHORT_TITLES = {
    "structure": _("Structure"),
    "structure_between": _("Between-group structure"),
    "standardized": _("Standardized"),
    "raw": _("Raw"),
}


def _coefficient_columns(
    facts: Facts, variables: Sequence[str | None], headings: Sequence[Text], matrix: Floats
) -> list[Series]:
    """Columns of coefficients to compute with, if a page could show them; else plain ones."""
    if matrix.size > _MOST_WORKING_CELLS:
        return matrix_columns(headings, matrix, COEFFICIENT)
    styles = working_styles(sizes_of(facts, variables))
    return [
        Series(heading, list(map(Number, values, styles)), COEFFICIENT)
        for heading, values in zip(headings, matrix.T, strict=True)
    ]


def canonical_tables(facts: Facts) -> Iterator[Item]:
    if table := facts.table("canonical"):
        series = columns(facts, table, "function eigenvalue share cumulative_share correlation se")
        reading = _(
            "Each function separates the groups as well as it can, uncorrelated with those before."
        )
        yield Grid("canonical", _("Eigenvalues"), reading, series)
        series = [
            *columns(facts, table, "function wilks"),
            *columns(facts, table, "chi2 df chi2_p", _("Bartlett's test")),
            *columns(facts, table, "f df1 df2 f_p", _("Rao's test")),
        ]
        reading = _("Each row tests whether this function and the later ones separate the groups.")
        yield Grid("canonical", _("Tests of the functions"), reading, series)
    yield from _coefficients(facts, "canonical_coefficients")
    yield from _centroids(facts, "centroids")


def rotated_tables(facts: Facts) -> list[Item]:
    table, shares = facts.table("rotation"), facts.table("rotated_shares")
    if not table or not shares:
        return [*facts.notes(table="rotation")]
    numbers = table.distinct("function")
    matrix = table.matrix("value", function=numbers, original=numbers)
    headings = [function_name(number) for number in numbers]
    series = columns(facts, shares, "function share")
    series += matrix_columns(headings, matrix, RATIO, _("Before rotation"))
    reading = _(
        "Each rotated function is this mixture of the original ones, chosen so that it follows a "
        "few variables. The classification does not change."
    )
    grids = [*_coefficients(facts, "rotated_coefficients"), *_centroids(facts, "rotated_centroids")]
    return [
        Grid("rotation", _("Varimax rotation"), reading, series),
        *(replace(grid, title=_("{title}, rotated", title=grid.title)) for grid in grids),
    ]


def _coefficients(facts: Facts, source: str) -> list[Grid]:
    table = facts.table(source)
    if not table:
        return []
    variables, numbers = ranked_variables(facts, table), table.distinct("function")
    headings = [f"z{number}" for number in numbers]

    def grid(title: Message, reading: Message, *shown: str) -> Grid:
        rows = variables if "raw" in shown else [name for name in variables if name is not None]
        series = [variable_column(facts, rows)]
        for kind in shown:
            matrix = table.matrix(kind, variable=rows, function=numbers)
            own = matrix_columns(headings, matrix, RATIO)
            if kind == "raw":
                own = _coefficient_columns(facts, rows, headings, matrix)
            if len(shown) > 1:
                name = _SHORT_TITLES[kind.removesuffix("_total")]
                alone = len(own) == 1
                own = [replace(c, heading=name) if alone else replace(c, span=name) for c in own]
            series += own
        return Grid(source, title, reading, series, auxiliary="_" in shown[0])

    if len(numbers) > _MOST_FUNCTIONS_SIDE_BY_SIDE:
        return [grid(*captions, kind) for kind, captions in _KINDS.items()]
    within = _(
        "Structure coefficients are within-group correlations with the score. Standardized ones "
        "compare the variables' weights, and raw ones compute the score."
    )
    total = _(
        "The same, with correlations and standard deviations taken over all cases. The "
        "between-group structure correlates the group means with the centroids."
    )
    of_all_cases = "structure_total", "standardized_total", "structure_between"
    return [
        grid(_("Canonical coefficients"), within, "structure", "standardized", "raw"),
        grid(_("Total-sample coefficients"), total, *of_all_cases),
    ]


def _centroids(facts: Facts, source: str) -> Iterator[Grid]:
    if table := facts.table(source):
        numbers = table.distinct("function")
        matrix = table.matrix("value", group=facts.groups, function=numbers)
        series = matrix_columns([function_name(number) for number in numbers], matrix, RATIO)
        reading = _("Each group's mean score, in within-group standard deviations.")
        series.insert(0, Series(_("Group"), facts.groups))
        yield Grid(source, _("Group centroids"), reading, series)


def rule_tables(facts: Facts) -> Iterator[Item]:
    if table := facts.table("fisher_coefficients"):
        variables = ranked_variables(facts, table)
        matrix = table.matrix("coefficient", variable=variables)[:, None]
        series = _coefficient_columns(facts, variables, [_("Coefficient")], matrix)
        series.insert(0, variable_column(facts, variables))
        reading = _("Multiply a case's values by these and add them up to get its y.")
        title = _("Fisher's discriminant function")
        yield Grid("fisher_coefficients", title, reading, series)
    if point := facts.row("fisher_cutoff"):
        rows = {
            "mean_first": _("Mean of y in '{group}'", group=facts.groups[0]),
            "mean_second": _("Mean of y in '{group}'", group=facts.groups[1]),
            "d2": _("Squared distance between the means"),
            "midpoint": _("Discrimination constant"),
            "cutoff": _("Cut-off"),
        }
        series = [
            Series(_("Measure"), list(rows.values())),
            Series(_("Value"), [point[name] for name in rows], PRECISE),
        ]
        title = _("Cut-off of Fisher's function")
        yield Grid("fisher_cutoff", title, fisher_reading(facts, point), series)
    if table := facts.table("classification_functions"):
        variables = ranked_variables(facts, table)
        matrix = table.matrix("coefficient", variable=variables, group=facts.groups)
        series = _coefficient_columns(facts, variables, facts.groups, matrix)
        series.insert(0, variable_column(facts, variables))
        title, reading = _("Classification functions"), classification_reading(facts)
        yield Grid("classification_functions", title, reading, series)
