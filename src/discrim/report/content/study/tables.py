"""The study's tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools, Floats
from discrim.report.content.facts import Facts
from discrim.report.content.layout import column, columns, group_column, in_own_units, limit_columns
from discrim.report.content.study.curves import StudyCurves, rule_label
from discrim.report.content.vocabulary import METRICS, PRIORS, style_of
from discrim.report.document import Grid, Item, Series, Text
from discrim.report.text import COUNT, FRACTION, P_VALUE, PERCENT, Number, Style, shorten
from discrim.tables import Table

MOST_GROUP_PANELS = 6
_MOST_GROUP_COLUMNS = 3
_MOST_GROUP_TABLES = 30
_LONGEST_HEADING = 20
_FLAG_NOTE = _("† Over 10% of the fits failed here; the figures are of the rest.")


def _flagged(values: Floats, flags: Bools, style: Style) -> list[Number]:
    return [
        Number(value, style, flagged=bool(flag)) for value, flag in zip(values, flags, strict=True)
    ]


def at_largest_size(curves: StudyCurves) -> Grid:
    """Every method under every kind of priors, on the most data."""
    facts, flags = curves.facts, curves.unreliable[:, -1]
    series = [
        Series(_("Method"), [rule.method_name for rule in curves.rules]),
        Series(_("Priors"), [PRIORS.get(rule.priors or "") for rule in curves.rules]),
    ]

    def add(heading: Text, values: Floats, style: Style) -> None:
        if np.isfinite(values).any() or flags.all():
            series.append(Series(heading, _flagged(values, flags, style), style))

    def add_metric(name: str) -> None:
        add(METRICS[name][0], curves.values(name, "mean")[:, -1], METRICS[name][1])

    add_metric("accuracy")
    shown = curves.smallest_groups(
        1 if len(facts.groups) > _MOST_GROUP_COLUMNS else len(facts.groups)
    )
    for group, recalls in zip(facts.groups, curves.last_recalls().T, strict=True):
        if group in shown:
            add(_("In '{group}'", group=shorten(group, _LONGEST_HEADING)), recalls, PERCENT)
    add_metric("expected_cost" if facts.settings.get("costs") else "balanced_accuracy")
    add_metric("auc")
    return Grid(
        "",
        _("Means at the largest training size ({size})", size=COUNT(curves.sizes[-1])),
        _("Compare methods in rows with the same priors, and priors in rows with the same method."),
        series,
        (_FLAG_NOTE,) if flags.any() else (),
    )


def by_fraction(curves: StudyCurves, metric: str, title: Message, group: str | None = None) -> Grid:
    style = style_of(metric)
    series = [
        Series(_("Fraction"), [FRACTION(fraction) for fraction in curves.fractions]),
        Series("n", [COUNT(size) for size in curves.sizes]),
    ]
    mean, least, most = (curves.values(metric, name, group) for name in ("mean", "min", "max"))
    for index, rule in enumerate(curves.rules):
        means = _flagged(mean[index], curves.unreliable[index], style)
        series += [
            Series(_("Mean"), means, style, rule.label()),
            Series(_("Min"), least[index], style, rule.label()),
            Series(_("Max"), most[index], style, rule.label()),
        ]
    reading = _("The mean, minimum and maximum over the repeats, for each training sample size.")
    return Grid("study", title, reading, series, (_FLAG_NOTE,) if curves.unreliable.any() else ())


def by_group(curves: StudyCurves) -> Iterator[Item]:
    groups = curves.facts.groups
    if len(groups) > _MOST_GROUP_COLUMNS:
        flags = curves.unreliable[:, -1]
        series = [Series(_("Group"), groups)]
        for rule, recalls, flag in zip(curves.rules, curves.last_recalls(), flags, strict=True):
            cells = _flagged(recalls, np.full(len(groups), flag), PERCENT)
            series.append(Series(rule.label(), cells, PERCENT))
        title = _("Accuracy by group at the largest training size")
        reading = _("The mean share of each group's test cases that are classified correctly.")
        yield Grid("study", title, reading, series, (_FLAG_NOTE,) if flags.any() else ())
    for group in curves.smallest_groups(_MOST_GROUP_TABLES):
        title = _("Accuracy in '{group}' by training size", group=group)
        grid = by_fraction(curves, "recall", title, group)
        yield replace(grid, auxiliary=len(groups) > MOST_GROUP_PANELS)
    if len(groups) > _MOST_GROUP_TABLES:
        yield _("The figures for the larger groups are in the JSON report.")


def _in_own_units(table: Table, name: str, heading: Text, span: Message | None = None) -> Series:
    return in_own_units(heading, table["metric"], table[name], span)


def data_needed(facts: Facts) -> Iterator[Grid]:
    if table := facts.table("enough_data"):
        near, largest = _("Near its best from"), _("On the most data")
        series = [
            *columns(facts, table, "method priors metric"),
            Series("n", table["train_size"], COUNT, near),
            _in_own_units(table, "value", _("Mean"), near),
            Series("n", table["largest_size"], COUNT, largest),
            _in_own_units(table, "largest_value", _("Mean"), largest),
        ]
        reading = _("A curve has levelled off if it nears its best on half of the data or less.")
        yield Grid("enough_data", _("How much data each rule needs"), reading, series)
    if table := facts.table("failures"):
        series = columns(facts, table, "method fraction train_size failed")
        reading = _("The repeats in which a method could not be fitted to its training sample.")
        yield Grid("failures", _("Failed fits"), reading, series)


def _comparisons(facts: Facts, table: Table) -> list[Series]:
    rows = table.rows()
    return [
        Series(_("Rule"), [rule_label(row) for row in rows]),
        Series(_("Other rule"), [rule_label(row, "other_") for row in rows]),
        _in_own_units(table, "difference", _("Difference")),
        *limit_columns(table["metric"], table, _("95% CI")),
        column(facts, table, "p"),
    ]


def effects(facts: Facts) -> Iterator[Grid]:
    if table := facts.table("method_effects"):
        series = [
            column(facts, table, "metric"),
            *_comparisons(facts, table),
            Series(_("Holm's p"), table["p_holm"], P_VALUE),
            column(facts, table, "train_size", "n"),
        ]
        reading = _(
            "The first rule minus the other. The test is Nadeau and Bengio's, which allows for the "
            "cases that repeats share; Holm's p allows for the number of rows."
        )
        yield Grid("differences", _("Methods under like priors"), reading, series)
    if table := facts.table("prior_effects"):
        series = [
            column(facts, table, "method", _("With proportional priors")),
            column(facts, table, "other_method", _("With equal priors")),
            group_column(table, _("All cases")),
            _in_own_units(table, "gap", _("Difference")),
            _in_own_units(table, "due_to_priors", _("From the priors")),
            _in_own_units(table, "due_to_method", _("From the method")),
        ]
        reading = _("The first method's accuracy minus the second's, when their priors differ too.")
        yield Grid("prior_effects", _("What the priors explain"), reading, series)


def everything(facts: Facts) -> Iterator[Item]:
    """The largest samples come first, since a page cuts these tables short."""

    def largest_first(table: Table) -> Table:
        return table.take(np.argsort(-table.numbers("fraction"), kind="stable"))

    table = largest_first(facts.tables["study"])
    headings = {"mean": _("Mean"), "sd": _("SD"), "min": _("Min"), "max": _("Max")}
    series = [
        *columns(facts, table, "method priors metric group fraction train_size"),
        *(_in_own_units(table, name, heading) for name, heading in headings.items()),
        *columns(facts, table, "fits failed firth_fits"),
    ]
    reading = _("Every measure of every rule at every training size.")
    yield Grid("study", _("All measures"), reading, series, auxiliary=True)
    if differences := facts.table("differences"):
        table = largest_first(differences)
        series = [*columns(facts, table, "metric group"), *_comparisons(facts, table)]
        series.insert(4, column(facts, table, "fraction"))
        reading = _(
            "The first rule minus the other. These p-values are not adjusted for their number."
        )
        yield Grid("differences", _("All differences"), reading, series, auxiliary=True)
