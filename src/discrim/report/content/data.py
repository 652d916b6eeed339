"""What was read, used and left out, and the groups as they stand."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from discrim.data.columns.ranges import MOSTLY_OUTSIDE
from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.layout import columns, matrix_columns, ranked_variables, variable_column
from discrim.report.content.vocabulary import with_value
from discrim.report.document import Finding, Grid, Item, Section, Series, Text
from discrim.report.text import COUNT, MEASURE, PERCENT, PRECISE

_MOST_REASONS_LISTED = 4
_MOST_GROUPS_SIDE_BY_SIDE = 4


def data_finding(facts: Facts) -> Finding:
    lead = []
    read, used = (facts.row("cases", status=status).get("count") for status in ("read", "used"))
    if read != used:
        lead.append(_("Cases used: {used} of {read}.", used=COUNT(used), read=COUNT(read)))
    lead += facts.notes(table="cases")
    if dropped := facts.table("dropped"):
        names = dropped.cells("variable")
        if len(dropped) <= _MOST_REASONS_LISTED:
            names = list(map(with_value, names, dropped.cells("reason")))
        lead.append(_("Variables left out: {names}.", names=some_of(names)))
    return Finding(_("Data"), lead)


def range_finding(facts: Facts) -> Finding:
    """It comes first, since no accuracy means anything on a test set in other units."""
    return Finding(_("Range"), [], facts.notes(code=f"test_{MOSTLY_OUTSIDE}")[:1])


def subtitle(facts: Facts) -> Message:
    sizes = {"cases": COUNT(facts.counts.sum()), "groups": COUNT(len(facts.groups))}
    if data := facts.settings.get("data"):
        return _(
            "Data: {file}. Cases: {cases}. Groups: {groups}.", file=PurePath(data).name, **sizes
        )
    return _("Cases: {cases}. Groups: {groups}.", **sizes)


def data_section(facts: Facts) -> Section:
    parts = _cases, _missingness, _labels, _levels, _groups, _costs, _means
    return Section("data", _("Data"), [grid for part in parts for grid in part(facts)])


def _cases(facts: Facts) -> Iterator[Item]:
    table = facts.tables["cases"]
    series = columns(facts, table.take(table.numbers("count") > 0), "status count")
    yield Grid("cases", _("Cases"), _("What became of the rows that were read."), series)
    if dropped := facts.table("dropped"):
        series = columns(facts, dropped, "variable reason")
        reading = _("These took no part in the results.")
        yield Grid("dropped", _("Variables left out"), reading, series)


def _missingness(facts: Facts) -> Iterator[Item]:
    if table := facts.table("missingness"):
        variables, groups = table.distinct("variable"), table.distinct("group")
        counts = table.matrix("count", variable=variables, group=groups)
        shares = table.matrix("share", variable=variables, group=groups)
        series = [
            variable_column(facts, variables),
            Series(_("Cases"), counts.sum(axis=1), COUNT),
            *matrix_columns(groups, shares, PERCENT, _("Share of the group")),
        ]
        reading = _("Among all cases that have a group, whether or not they were used.")
        yield Grid("missingness", _("Missing values"), reading, series)


def _levels(facts: Facts) -> Iterator[Item]:
    model = facts.results.model
    firsts = {c.name: c.levels[0] for c in model.schema.predictors if c.levels} if model else {}
    if not firsts:
        return
    series = [variable_column(facts, list(firsts)), Series(_("Base level"), list(firsts.values()))]
    reading = _(
        "Every other level has an indicator, named column=level, which is 1 at that level and 0 "
        "elsewhere. Its coefficients compare it with the base level."
    )
    yield Grid("", _("Categorical variables"), reading, series)


def _labels(facts: Facts) -> Iterator[Item]:
    labels = facts.results.variable_labels
    if means := facts.table("means"):
        used = {facts.settings["group"], *means.distinct("variable"), *facts.model.schema.columns}
        labels = {name: label for name, label in labels.items() if name in used}
    if labels:
        series = [Series(_("Variable"), list(labels)), Series(_("Label"), list(labels.values()))]
        yield Grid("", _("Variable labels"), _("As the data file gives them."), series)


def _groups(facts: Facts) -> Iterator[Item]:
    table = facts.tables["groups"]
    series = columns(facts, table, "group count")
    if "rows" in table.columns:
        rows = Series(_("Rows"), table["rows"], COUNT)
        series[1:] = [rows, Series(_("Weighted cases"), table["count"], COUNT)]
    series.append(Series(_("Share"), facts.counts / facts.counts.sum(), PERCENT))
    reading = _("The size of each group among the cases used.")
    if facts.results.kind == "analysis" and any(table.cells("prior")):
        series += columns(facts, table, "prior")
        reading = _("The prior is how likely a case is to be in a group before it is measured.")
    yield Grid("groups", _("Groups"), reading, series)


def _costs(facts: Facts) -> Iterator[Item]:
    if costs := facts.settings.get("costs"):
        actual, predicted, values = zip(*costs, strict=True)
        series = [
            Series(_("Actual group"), actual),
            Series(_("Predicted group"), predicted),
            Series(_("Cost"), values, PRECISE),
        ]
        reading = _("Any other error costs 1. A case goes to the group of least expected cost.")
        yield Grid("", _("Costs of errors"), reading, series)


def _means(facts: Facts) -> Iterator[Item]:
    table = facts.table("means")
    if not table:
        return
    variables = ranked_variables(facts, table)
    totals = facts.tables["total_means"]
    both = [
        np.c_[
            table.matrix(name, variable=variables, group=facts.groups),
            totals.matrix(name, variable=variables),
        ]
        for name in ("mean", "sd")
    ]
    groups: list[Text] = [*facts.groups, _("All cases")]
    stub = variable_column(facts, variables)
    reading = _("Means that lie far apart, for their standard deviations, separate the groups.")
    if len(facts.groups) > _MOST_GROUPS_SIDE_BY_SIDE:
        means, sds = ([stub, *matrix_columns(groups, m, MEASURE, _("Group"))] for m in both)
        spread = _("How widely each variable varies within each group.")
        yield Grid("means", _("Means"), reading, means)
        yield Grid("means", _("Standard deviations"), spread, sds)
        return
    series = [stub]
    for group, mean, sd in zip(groups, both[0].T, both[1].T, strict=True):
        series += [Series(_("Mean"), mean, MEASURE, group), Series(_("SD"), sd, MEASURE, group)]
    yield Grid("means", _("Means and standard deviations"), reading, series)
