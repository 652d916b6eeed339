"""The fitted discriminant functions, as tables and as equations."""

from collections.abc import Sequence

from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.layout import (
    columns,
    listing,
    matrix_columns,
    ranked_variables,
    variable_column,
)
from discrim.report.content.vocabulary import function_name
from discrim.report.document import Equation, Formulas, Grid, Item, Series, Text
from discrim.report.results import Table
from discrim.report.text import COEFFICIENT, PRECISE, RATIO

_MOST_TERMS = 60
_MOST_TERMS_IN_ALL = 150
_MOST_EQUATIONS = 6
_MOST_CANONICAL_EQUATIONS = 3


def equation(left: Text, table: Table, coefficient: str) -> Equation:
    """With the constant first, and without the variables that have no part in it."""
    terms = zip(table.cells(coefficient), table.cells("variable"), strict=True)
    present = [(value, name) for value, name in terms if value or (name is None and value == 0)]
    return Equation(left, sorted(present, key=lambda term: term[1] is not None) or [(0.0, None)])


def formulas(title: Message, reading: Message, equations: Sequence[Equation]) -> list[Item]:
    """Equations too long to read are left to their table."""
    sizes = [len(written.terms) for written in equations]
    if max(sizes) > _MOST_TERMS or sum(sizes) > _MOST_TERMS_IN_ALL:
        return [
            _("{title}: too long to write out; the coefficients are tabled below.", title=title)
        ]
    return [Formulas(title, reading, equations)]


def discriminant_equations(facts: Facts) -> list[Item]:
    items: list[Item] = []
    if (fisher := facts.table("fisher_coefficients")) and (point := facts.row("fisher_cutoff")):
        equations = [equation("y", fisher, "coefficient")]
        items += formulas(
            _("Fisher's discriminant function"), _fisher_reading(facts, point), equations
        )
    elif (table := facts.table("classification_functions")) and len(
        facts.groups
    ) <= _MOST_EQUATIONS:
        equations = [
            equation(f"f({group})", table.where(group=group), "coefficient")
            for group in facts.groups
        ]
        items += formulas(_("Classification functions"), _classification_reading(facts), equations)
    table = facts.table("canonical_coefficients")
    # With two groups the one canonical function is Fisher's, rescaled.
    if table and not fisher and facts.method != "logistic":
        numbers = table.distinct("function")[:_MOST_CANONICAL_EQUATIONS]
        equations = [equation(f"z{n}", table.where(function=n), "raw") for n in numbers]
        reading = _("They give a case's canonical scores, the axes of the plots.")
        items += formulas(
            _("Leading canonical functions")
            if len(numbers) < facts.n_functions
            else _("Canonical functions"),
            reading,
            equations,
        )
    return items


def _fisher_reading(facts: Facts, point: dict[str, float | None]) -> Message:
    midpoint, cutoff = PRECISE(point["midpoint"]), PRECISE(point["cutoff"])
    if point["cutoff"] is None:
        return _(
            "The discrimination constant, midway between the groups' means, is {midpoint}.",
            midpoint=midpoint,
        )
    groups = {"first": facts.groups[0], "second": facts.groups[1]}
    if cutoff.text("en") == midpoint.text("en"):
        return _(
            "A case goes to '{first}' if y is above the discrimination constant, {midpoint}, and "
            "to '{second}' if it is below.",
            midpoint=midpoint,
            **groups,
        )
    return _(
        "A case goes to '{first}' if y is above {cutoff}, and to '{second}' if it is below. This "
        "cut-off is the discrimination constant, {midpoint}, moved by the priors and costs.",
        cutoff=cutoff,
        midpoint=midpoint,
        **groups,
    )


def _classification_reading(facts: Facts) -> Message:
    if facts.settings.get("costs"):
        return _(
            "The largest function marks a case's most probable group. The costs can assign the "
            "case to another."
        )
    return _("A case goes to the group whose function is largest.")


def canonical_tables(facts: Facts) -> list[Item]:
    items = listing(
        facts,
        "canonical",
        "function eigenvalue share correlation",
        _("Eigenvalues"),
        _("Each function separates the groups as well as it can, uncorrelated with those before."),
    )
    if table := facts.table("canonical"):
        series = [
            *columns(facts, table, "function wilks"),
            *columns(facts, table, "chi2 df chi2_p", _("Bartlett's test")),
            *columns(facts, table, "f df1 df2 f_p", _("Rao's test")),
        ]
        reading = _("Each row tests whether this function and the later ones separate the groups.")
        items.append(Grid("canonical", _("Tests of the functions"), reading, series))
    return [*items, *_coefficients(facts), *_centroids(facts)]


def _coefficients(facts: Facts) -> list[Item]:
    table = facts.table("canonical_coefficients")
    if not table:
        return []
    kinds = {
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
        "standardized_total": (
            _("Total-sample standardized"),
            _("Weights for variables with a standard deviation of 1 over all cases."),
        ),
    }
    source = "canonical_coefficients"
    variables, numbers = ranked_variables(facts, table), table.distinct("function")
    if len(numbers) == 1:
        series = [variable_column(facts, variables)]
        for kind, (title, _reading) in kinds.items():
            style = COEFFICIENT if kind == "raw" else RATIO
            series.append(Series(title, table.matrix(kind, variable=variables), style))
        reading = _(
            "Structure coefficients are correlations with the score. Standardized coefficients "
            "compare the variables' weights, and raw ones compute the score."
        )
        return [Grid(source, _("Canonical coefficients"), reading, series)]
    items: list[Item] = []
    for kind, (title, reading) in kinds.items():
        rows = variables if kind == "raw" else [name for name in variables if name is not None]
        matrix = table.matrix(kind, variable=rows, function=numbers)
        style = COEFFICIENT if kind == "raw" else RATIO
        series = matrix_columns([str(number) for number in numbers], matrix, style, _("Function"))
        series.insert(0, variable_column(facts, rows))
        items.append(Grid(source, title, reading, series, auxiliary=kind.endswith("total")))
    return items


def _centroids(facts: Facts) -> list[Item]:
    table = facts.table("centroids")
    if not table:
        return []
    numbers = table.distinct("function")
    matrix = table.matrix("value", group=facts.groups, function=numbers)
    series = matrix_columns([function_name(number) for number in numbers], matrix, RATIO)
    reading = _("Each group's mean score, in within-group standard deviations.")
    return [
        Grid(
            "centroids", _("Group centroids"), reading, [Series(_("Group"), facts.groups), *series]
        )
    ]


def rule_tables(facts: Facts) -> list[Item]:
    items = listing(
        facts,
        "fisher_coefficients",
        "variable coefficient",
        _("Fisher's discriminant function"),
        _("Multiply a case's values by these and add them up to get its y."),
    )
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
            Series(_("Value"), [point[name] for name in rows], COEFFICIENT),
        ]
        title = _("Cut-off of Fisher's function")
        items.append(Grid("fisher_cutoff", title, _fisher_reading(facts, point), series))
    if table := facts.table("classification_functions"):
        variables = ranked_variables(facts, table)
        matrix = table.matrix("coefficient", variable=variables, group=facts.groups)
        series = [
            variable_column(facts, variables),
            *matrix_columns(facts.groups, matrix, COEFFICIENT),
        ]
        title, reading = _("Classification functions"), _classification_reading(facts)
        items.append(Grid("classification_functions", title, reading, series))
    return items
