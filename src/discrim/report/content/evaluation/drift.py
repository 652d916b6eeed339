"""How far the new cases have moved from the training cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.vocabulary import with_value
from discrim.report.document import Chart, Finding, Grid, Item, Series, Text
from discrim.report.text import COUNT, MEASURE, P_VALUE, PERCENT, PRECISE, RATIO
from discrim.tables import Table

MOST_BARS = 25
_MOST_NAMED, _MOST_IN_SUMMARY = 5, 12
_SHIFTS = {
    "large": _("Large"),
    "moderate": _("Moderate"),
    "unclear": _("Within chance"),
    "none": _("Slight or none"),
    "unknown": _("Not known"),
}
SHIFTED = ("large", "moderate")


def ranked_drift(facts: Facts) -> Table:
    """The score, then the columns: those that have shifted first, and each kind by its index."""
    table = facts.tables["drift"]
    shifted = np.isin(table["shift"], SHIFTED)
    return table.take(np.lexsort((-table.numbers("psi"), ~shifted, np.arange(len(table)) > 0)))


def drift_name(facts: Facts, variable: str | None) -> Text:
    if variable is not None:
        return facts.named(variable)
    summary, group = facts.model.training, facts.positive
    by_group = summary is None or summary.score.edges is None
    return _("Predicted group") if by_group else _("Probability of '{group}'", group=group)


def _listed(rows: list[dict[str, Any]]) -> list[Text]:
    names = [_("the score") if row["variable"] is None else row["variable"] for row in rows]
    named = [with_value(name, RATIO(row["psi"])) for name, row in zip(names, rows, strict=True)]
    more = [_("{count} more", count=COUNT(len(named) - _MOST_NAMED))]
    return [*named[:_MOST_NAMED], *(more if len(named) > _MOST_NAMED else [])]


def drift_verdict(facts: Facts) -> Message:
    if facts.model.training is None:
        return _(
            "Drift cannot be measured, because this model does not describe its training cases."
        )
    score, *columns = ranked_drift(facts).rows()
    moved = sum(row["shift"] in SHIFTED for row in columns)
    counts = {"moved": COUNT(moved), "columns": COUNT(len(columns))}
    if moved and score["shift"] in SHIFTED:
        return _(
            "The cases have drifted: in the score, and in {moved} of {columns} columns.", **counts
        )
    if moved:
        return _("The cases have drifted in {moved} of {columns} columns.", **counts)
    if score["shift"] in SHIFTED:
        return _("The score has drifted, though no single column shows it.")
    if any(row["shift"] == "unclear" for row in (score, *columns)):
        return _("The cases differ from the training cases by no more than chance allows.")
    return _("The cases resemble the training cases.")


def drift_finding(facts: Facts) -> Finding:
    table = ranked_drift(facts)
    rows = [row for row in table.rows() if row["psi"] is not None]
    if not rows:
        text = _("To measure it, make the model again with this version of discrim.")
        return Finding(_("Drift"), [text])
    shifted = [row for row in rows if row["shift"] in SHIFTED]
    unclear = [row for row in rows if row["shift"] == "unclear"]
    lead, cautions = [], []
    if shifted:
        names = _listed(shifted)
        lead.append(
            _("By the population stability index (PSI), these have shifted: {names}.", names=names)
        )
    elif not unclear:
        names = _listed([max(rows, key=lambda row: row["psi"])])
        lead.append(
            _(
                "Every population stability index (PSI) is below 0.1; the largest is in {names}.",
                names=names,
            )
        )
    if unclear:
        message = _(
            "The PSI reaches 0.1 in {names}, but so few cases can give that by chance.",
            names=_listed(unclear),
        )
        lead.append(message)
    for row in table.take(table.numbers("share_outside") > 0.5).rows()[:_MOST_NAMED]:
        message = _(
            "In {column}, {share} of the values are outside the training range or levels. Check "
            "its units and coding.",
            column=facts.named(row["variable"]),
            share=PERCENT(row["share_outside"]),
        )
        cautions += [message] if row["shift"] != "unclear" else []
    return Finding(_("Drift"), lead, cautions)


def drift_grid(facts: Facts, *, brief: bool = False) -> Grid:
    whole = ranked_drift(facts)
    table = whole.take(slice(_MOST_IN_SUMMARY)) if brief else whole
    series = [
        Series(_("Column"), [drift_name(facts, name) for name in table.cells("variable")]),
        Series(_("Shift"), [_SHIFTS[code] for code in table["shift"]]),
        Series("PSI", table["psi"], RATIO),
        Series("p", table["p"], P_VALUE),
        Series(_("Outside"), table["share_outside"], PERCENT),
    ]
    reading = _(
        "A shift is moderate from a PSI of 0.1 and large from 0.25, if p times the number of "
        "tests is below 0.01. Outside is the share of values beyond the training range or levels."
    )
    title = _("Drift from the training cases")
    if len(table) < len(whole):
        title = _("The most drift ({shown} of {rows})", shown=len(table), rows=COUNT(len(whole)))
    return Grid("drift", title, reading, series)


def _class_name(row: dict[str, Any]) -> Text:
    if row["kind"] != "interval":
        others = {"missing": _("Missing"), "unusable": _("Unseen or unreadable")}
        return others.get(row["kind"], row["level"])
    style = MEASURE if row["variable"] is None else PRECISE
    low, high = style(row["from"]), style(row["to"])
    if row["from"] is None:
        return _("Any value") if row["to"] is None else _("up to {high}", high=high)
    if row["to"] is None:
        return _("over {low}", low=low)
    return _("{low} to {high}", low=low, high=high)


def class_grid(facts: Facts) -> Iterator[Item]:
    """Where the cases went, for the score and for the columns that have shifted."""
    whole = facts.table("drift_classes")
    if not whole:
        return
    score, *columns = ranked_drift(facts).rows()
    shown = [score, *(row for row in columns[:MOST_BARS] if row["shift"] in SHIFTED)]
    rows = [row for one in shown for row in whole.where(variable=one["variable"]).rows()]
    series = [
        Series(_("Column"), [drift_name(facts, row["variable"]) for row in rows]),
        Series(_("Class"), list(map(_class_name, rows))),
        Series(_("Training cases"), [row["training_share"] for row in rows], PERCENT),
        Series(_("New cases"), [row["share"] for row in rows], PERCENT),
    ]
    reading = _("The share of the cases in each class, for the score and any column that shifted.")
    yield Grid("drift_classes", _("Where the cases lie"), reading, series, auxiliary=True)


def drift_charts(facts: Facts) -> Iterator[Chart]:
    if not facts.table("drift_classes"):
        return
    reading = _(
        "The longer the bar, the more has changed. The lines mark a moderate and a large shift; a "
        "grey bar that passes them is within chance for so few cases."
    )
    notes: tuple[Message, ...] = ()
    if len(facts.tables["drift"]) > MOST_BARS:
        notes = (_("Only the first {rows} rows of the table are drawn.", rows=MOST_BARS),)
    yield Chart("drift", _("Drift of the score and of each column"), reading, notes)
