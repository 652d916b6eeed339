"""Whether the groups differ, and in which variables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from discrim.errors import some_of
from discrim.i18n import Message, _, _n
from discrim.report.content.facts import ALPHA, Facts, is_significant, strongest_first
from discrim.report.content.layout import MANY_VARIABLES, column, columns
from discrim.report.content.vocabulary import cite_f, with_value
from discrim.report.document import Finding, Grid, Item
from discrim.report.text import MEASURE, PERCENT, RATIO, STATISTIC
from discrim.tables import Table

_MOST_NAMED = 4
_MOST_PAIRS = 28  # of eight groups
_BY_COLUMN = {"univariate": "column_tests", "contributions": "column_contributions"}


def _by_column(facts: Facts, source: str) -> str:
    """The table that tests each column as one. It is absent where that makes no difference."""
    return _BY_COLUMN[source] if facts.table(_BY_COLUMN[source]) else source


def selection_caution(facts: Facts) -> list[Message]:
    if not facts.settings.get("stepwise"):
        return []
    return [_("The variables were selected on these cases, so the p-values are optimistic.")]


def difference_finding(facts: Facts) -> Finding:
    wilks, caution = facts.row("manova", test="wilks"), selection_caution(facts)
    if (design := facts.row("design_test")).get("p") is not None:
        return Finding(_("Groups"), [_design_test(design)], caution, _closest_pair(facts))
    if wilks.get("p") is None:
        why = facts.notes(table="design_test")[:1] or facts.notes(table="manova")
        return Finding(_("Groups"), why or [_("Whether the group means differ was not tested.")])
    test = {"wilks": MEASURE(wilks["value"]), "test": cite_f(wilks)}
    if not is_significant(wilks["p"]):
        message = _(
            "The data do not show that the group means differ: Wilks' lambda = {wilks}, {test}.",
            **test,
        )
        return Finding(_("Groups"), [message], caution)
    message = _("The group means differ: Wilks' lambda = {wilks}, {test}.", **test)
    return Finding(_("Groups"), [message], caution, [*_dimensions(facts), *_closest_pair(facts)])


def _design_test(test: dict[str, float]) -> Message:
    if is_significant(test["p"]):
        return _("The group means differ: design-adjusted Wald {test}.", test=cite_f(test))
    return _(
        "The data do not show that the group means differ: design-adjusted Wald {test}.",
        test=cite_f(test),
    )


def _dimensions(facts: Facts) -> list[Message]:
    table = facts.table("canonical")
    first = facts.row("canonical")
    if not table or first["correlation"] is None:
        return []
    correlation = RATIO(first["correlation"])
    if len(table) == 1:
        message = _(
            "The canonical correlation is {correlation}: the groups account for {share} of the "
            "variance of the discriminant score.",
            correlation=correlation,
            share=PERCENT(first["correlation"] ** 2),
        )
        return [message]
    # The tests are sequential: counting stops at the first that fails.
    significant = int(np.cumprod(table.numbers("f_p") < ALPHA).sum())
    message = _(
        "Canonical functions significant at the 5% level: {significant} of {functions}. The first "
        "carries {share} of the separation, with a canonical correlation of {correlation}.",
        significant=significant,
        functions=len(table),
        share=PERCENT(first["share"]),
        correlation=correlation,
    )
    return [message]


def _closest_pair(facts: Facts) -> list[Message]:
    table = facts.table("distances")
    if not table or len(table) == 1 or np.isnan(table.numbers("d2")).all():
        return []
    pair = table.take([np.nanargmin(table.numbers("d2"))]).rows()[0]
    message = _(
        "The closest groups are '{group}' and '{other}' (squared Mahalanobis distance {d2}).",
        group=pair["group"],
        other=pair["other"],
        d2=STATISTIC(pair["d2"]),
    )
    return [message]


def leading_variables(facts: Facts, table: Table, statistic: str) -> list[Message]:
    """The strongest of the variables that pass their test, each with its statistic."""
    ranked = strongest_first(table, statistic).take(slice(_MOST_NAMED))
    return [
        with_value(facts.named(row["variable"]), STATISTIC(row[statistic]))
        for row in ranked.rows()
        if is_significant(row["p"])
    ]


def many_tests_caution(table: Table) -> list[Message]:
    """Among many tests some pass by chance; this speaks if none survives Bonferroni's bound."""
    p = table.numbers("p")
    if not (p < ALPHA).any() or (p < ALPHA / len(p)).any():
        return []
    return [_("With so many variables tested, this could be chance.")]


def variables_finding(facts: Facts) -> Finding:
    lead, cautions = selection_result(facts), []
    details: list[Message] = []
    alone, source = facts.table(_by_column(facts, "univariate")), _by_column(facts, "contributions")
    together = facts.table(source) if facts.has(source, "p") else None
    if together and (names := leading_variables(facts, together, "f_remove")):
        lead.append(
            _("Given the others, these variables add most (F to remove): {names}.", names=names)
        )
        cautions = many_tests_caution(together)
    elif together:
        lead.append(_("No single variable adds significantly to the others."))
    single = together and len(together) == 1  # Then both tests are the same.
    if alone and not single and (names := leading_variables(facts, alone, "f")):
        message = _("On their own, these separate the groups best (F): {names}.", names=names)
        (details if together else lead).append(message)
        cautions = cautions if together else many_tests_caution(alone)
    return Finding(_("Variables"), lead, cautions, details)


def selection_result(facts: Facts) -> list[Message]:
    if not facts.settings.get("stepwise"):
        return []
    kept = list(facts.model.schema.columns)
    message = _n(
        "Stepwise selection kept {count} variable: {names}.",
        "Stepwise selection kept {count} variables: {names}.",
        count=len(kept),
        names=some_of(kept),
    )
    return [message]


def selection_tables(facts: Facts) -> Iterator[Item]:
    heading = "F" if facts.selected_by_f else "χ²"
    if table := facts.table("stepwise"):
        series = [
            *columns(facts, table, "step action variable"),
            column(facts, table, "f", heading),
            *columns(facts, table, "p wilks" if facts.selected_by_f else "p"),
        ]
        reading = _("Each test is of the step's variable, given those in the model at that step.")
        yield Grid("stepwise", _("Steps of the selection"), reading, series)
    if table := facts.table("stepwise_left_out"):
        table = strongest_first(table, "f")
        series = [
            column(facts, table, "variable"),
            column(facts, table, "f", heading),
            *columns(facts, table, "p tolerance" if any(table.cells("tolerance")) else "p"),
        ]
        reading = _("What each would add to the final model, the strongest first.")
        yield Grid("stepwise_left_out", _("Variables not selected"), reading, series)
    if table := facts.table("stepwise_models"):
        series = columns(facts, table, "step wilks f df1 df2 p ascc")
        reading = _("The test is of all its variables together. The last column runs from 0 to 1.")
        yield Grid("stepwise_models", _("The model after each step"), reading, series)
    if table := facts.table("stepwise_variables"):
        table = table.take(np.lexsort((table["position"], table["step"])))
        series = columns(facts, table, "step position variable f p tolerance tolerance_within")
        reading = _(
            "After each step, the F to remove of the variables in the model and the F to enter of "
            "the others. Step 0 is the start."
        )
        title = _("Variables in and out at each step")
        yield Grid("stepwise_variables", title, reading, series, auxiliary=True)


def _alone(facts: Facts, source: str, title: Message) -> Iterator[Grid]:
    reading = _("The smaller the lambda and the larger the F, the better it separates the groups.")
    if table := facts.table(source):
        table = strongest_first(table, "f") if len(table) > MANY_VARIABLES else table
        yield Grid(source, title, reading, columns(facts, table, "variable wilks f df1 df2 p"))


def _together(facts: Facts, source: str, title: Message) -> Iterator[Grid]:
    reading = _(
        "A large F to remove marks a variable that the others cannot replace. A tolerance near 0 "
        "marks one that nearly repeats them."
    )
    names = "variable partial_wilks f_remove df1 df2 p tolerance tolerance_within"
    if table := facts.table(source):
        table = strongest_first(table, "f_remove") if len(table) > MANY_VARIABLES else table
        yield Grid(source, title, reading, columns(facts, table, names))


def indicator_tables(facts: Facts) -> list[Item]:
    """What other programs print for a column that was coded by hand."""
    grids = [
        *_alone(facts, "univariate", _("Each indicator or term on its own")),
        *_together(facts, "contributions", _("Each indicator or term given the others")),
    ]
    return [replace(grid, auxiliary=True) for grid in grids if facts.table("column_tests")]


def difference_tables(facts: Facts) -> Iterator[Item]:
    reading = _("A small p says that the groups differ on the variables taken together.")
    if table := facts.table("design_test"):
        series = columns(facts, table, "f df1 df2 p")
        yield Grid("design_test", _("Design-based test of equal group means"), reading, series)
    if table := facts.table("manova"):
        series = columns(facts, table, "test value f df1 df2 p")
        yield Grid("manova", _("Tests of equal group means"), reading, series)
    yield from _alone(facts, _by_column(facts, "univariate"), _("Each variable on its own"))
    source = _by_column(facts, "contributions")
    yield from _together(facts, source, _("Each variable given the others"))
    if table := facts.table("distances"):
        table = table.take(np.argsort(table.numbers("d2"), kind="stable"))
        reading = _(
            "Squared Mahalanobis distances between the group means, the closest pair first. The "
            "p-values are not adjusted for the number of pairs."
        )
        title = _("Distances between groups")
        series = columns(facts, table, "group other d2 f df1 df2 p")
        yield Grid("distances", title, reading, series, auxiliary=len(table) > _MOST_PAIRS)
