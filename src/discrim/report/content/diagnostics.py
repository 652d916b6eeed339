"""The rule as a diagnostic test: its measures with their intervals, its cut-off and its doubt."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from discrim.i18n import Message, _
from discrim.numerics.cutoffs import CutoffAim
from discrim.report.content.facts import Facts
from discrim.report.content.layout import (
    columns,
    group_column,
    in_own_units,
    limit_columns,
    measure_column,
)
from discrim.report.content.vocabulary import VALIDATIONS, aim_in_words, style_of
from discrim.report.document import Grid, Item, Series
from discrim.report.text import COUNT, CUTOFF, PERCENT, Number, Style
from discrim.tables import Table

_ROUND_CUTOFFS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def estimate(facts: Facts, measure: str, group: str | None) -> dict[str, Any]:
    """A row of `diagnostics` for the headline validation; empty if there is no value."""
    row = facts.row("diagnostics", validation=facts.validation, measure=measure, group=group)
    return {} if row.get("value") is None else row


def with_interval(row: Mapping[str, Any], style: Style, value: str = "value") -> Message | Number:
    if row.get("low") is None or row.get("high") is None:
        return style(row[value])
    limits = {name: style(row[name]) for name in ("low", "high")}
    return _("{value} (95% CI {low} to {high})", value=style(row[value]), **limits)


def cited(facts: Facts, *measures: str) -> dict[str, Message | Number]:
    """These measures of the positive group, ready for a sentence; none unless all are defined."""
    rows = {name: estimate(facts, name, facts.positive) for name in measures}
    if facts.positive is None or not all(rows.values()):
        return {}
    return {name: with_interval(row, style_of(name)) for name, row in rows.items()}


def sensitivity_and_specificity(facts: Facts) -> Iterator[Message]:
    if values := cited(facts, "sensitivity", "specificity"):
        yield _(
            "With '{group}' as the positive group, sensitivity is {sensitivity} and specificity "
            "{specificity}.",
            group=facts.positive,
            **values,
        )


def predictive_values(facts: Facts) -> Iterator[Message]:
    if values := cited(facts, "ppv", "npv"):
        yield _(
            "Where {share} of cases are '{group}', the positive predictive value is {ppv} and the "
            "negative {npv}.",
            share=PERCENT(facts.prevalence),
            group=facts.positive,
            **values,
        )


def calibration(facts: Facts) -> Iterator[Message]:
    if not (values := cited(facts, "calibration_slope", "calibration_intercept")):
        return
    cases = VALIDATIONS[facts.validation]
    if len(facts.groups) > 2:
        cases = _(
            "{validation}, '{group}' against the rest", validation=cases, group=facts.positive
        )
    yield _(
        "{validation}: the calibration slope is {calibration_slope} and the intercept "
        "{calibration_intercept}, where 1 and 0 are ideal.",
        validation=cases,
        **values,
    )
    if facts.has_given_priors:
        yield _(
            "Priors unlike the groups' shares move the intercept from 0, however good the rule."
        )


def cutoff_in_words(facts: Facts) -> Iterator[Message]:
    if (cutoff := facts.model.decision.cutoff) is None:
        return
    values = {"group": facts.positive, "cutoff": CUTOFF(cutoff)}
    yield _("A case goes to '{group}' when its probability is at least {cutoff}.", **values)
    if aim := CutoffAim.of(facts.settings.get("cutoff")):
        youden = _("the largest sum of sensitivity and specificity")
        yield _(
            "That cut-off was chosen for {aim} in the training cases, and each fold of their "
            "validation chose its own.",
            aim=aim_in_words(aim, youden),
        )


def doubt_in_words(facts: Facts) -> Iterator[Message]:
    row = facts.row("doubt", validation=facts.validation, group=None)
    if not row:
        return
    values = {"doubt": CUTOFF(facts.model.decision.doubt), "share": PERCENT(row["share_undecided"])}
    if row["accuracy"] is None:
        yield _("No case has a probability of {doubt}, so all stay undecided.", **values)
        return
    yield _(
        "{share} of cases stay undecided, because no group's probability reaches {doubt}; of the "
        "rest, {accuracy} are classified correctly. The other figures assign every case.",
        accuracy=with_interval(row, PERCENT, "accuracy"),
        **values,
    )


def diagnostic_grids(facts: Facts) -> Iterator[Grid]:
    """The headline validation's measures. The other validations' are in the result table."""
    whole = facts.table("diagnostics")
    if not whole:
        return
    table, validation = whole.where(validation=facts.validation), VALIDATIONS[facts.validation]
    reading = _(
        "Sensitivity is the share of the group that the rule finds, and specificity the share of "
        "the other cases that it clears."
    )
    notes = (_("Predictive values hold for groups as common as the priors say."),)
    if facts.model.decision.priors is None:
        notes = (_("Predictive values hold for groups as common as in the training cases."),)
    if (group := facts.positive) is not None:
        title = _(
            "Diagnostic measures for '{group}': {validation}", group=group, validation=validation
        )
        yield Grid("diagnostics", title, reading, _estimates(table.where(group=group)), notes)
    if len(facts.groups) > 2:
        table = table.take([name is not None for name in table["group"]])
        title = _("Each group against the rest: {validation}", validation=validation)
        series = [*columns(facts, table, "group"), *_estimates(table)]
        yield Grid("diagnostics", title, reading, series, notes, auxiliary=True)


def _estimates(table: Table) -> list[Series]:
    measures = table["measure"]
    values = in_own_units(_("Value"), measures, table["value"])
    return [measure_column(measures), values, *limit_columns(measures, table, _("95% CI"))]


def cutoff_column(facts: Facts, cutoffs: list[float]) -> Series:
    in_force = facts.model.decision.cutoff_in_force
    return Series(_("Cut-off"), [CUTOFF(c, marked=c == in_force) for c in cutoffs], CUTOFF)


def cutoff_grid(facts: Facts) -> Iterator[Item]:
    """Every tenth, some cut-offs beyond them and the one in force; the table has more."""
    table = facts.table("cutoffs")
    if not table:
        return
    cutoffs = table.numbers("cutoff")
    in_force = cutoffs == facts.model.decision.cutoff_in_force
    round_ones = np.isin(cutoffs, _ROUND_CUTOFFS) | (abs(cutoffs - 0.5) > 0.485)
    useful = (table.numbers("share_positive") > 0) & (table.numbers("share_positive") < 1)
    shown = in_force | (round_ones & useful)
    names = "sensitivity specificity ppv npv share_positive expected_cost"
    series = [
        cutoff_column(facts, cutoffs[shown].tolist()),
        *columns(facts, table.take(shown), names),
    ]
    title = _(
        "Cut-offs for '{group}': {validation}",
        group=facts.positive,
        validation=VALIDATIONS[facts.validation],
    )
    reading = _("A case is positive from this probability on; the cut-off in force is marked.")
    prevalence = _("Predictive values, the share called positive and the cost follow the priors.")
    notes: tuple[Message, ...] = (prevalence,)
    if not (facts.settings.get("costs") or facts.settings.get("cutoff")):
        advice = _(
            "The best row flatters itself: {--cutoff youden} or {--cutoff sensitivity=0.9} "
            "validates the choice."
        )
        notes += (advice,)
    if CutoffAim.of(facts.settings.get("cutoff")) and facts.validation != "test":
        notes += (
            _("Each fold chose its own cut-off, so the marked row is not the validated one."),
        )
    yield Grid("cutoffs", title, reading, series, notes, auxiliary=True)


def doubt_grid(facts: Facts) -> Iterator[Grid]:
    whole = facts.table("doubt")
    if not whole:
        return
    table = whole.where(validation=facts.validation)
    series = [
        group_column(table, _("All cases"), _("Actual group")),
        Series(_("Undecided"), table["undecided"], COUNT),
        Series(_("Share undecided"), table["share_undecided"], PERCENT),
        Series(_("Correct among the rest"), table["accuracy"], PERCENT),
        Series(_("Lower"), table["low"], PERCENT, _("95% CI")),
        Series(_("Upper"), table["high"], PERCENT, _("95% CI")),
    ]
    reading = _(
        "A case stays undecided when no group's probability reaches {doubt}.",
        doubt=CUTOFF(facts.model.decision.doubt),
    )
    title = _("Undecided cases: {validation}", validation=VALIDATIONS[facts.validation])
    yield Grid("doubt", title, reading, series)
