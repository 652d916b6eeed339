"""The new cases' tables, beside those of the model's validation."""

from collections.abc import Iterator, Mapping

import numpy as np

from discrim.i18n import _
from discrim.report.content import confusion, diagnostics
from discrim.report.content.facts import Facts
from discrim.report.content.layout import columns, in_own_units, limit_columns, measure_column
from discrim.report.content.vocabulary import CODES, COLUMNS, VALIDATIONS
from discrim.report.document import Grid, Item, Series, Text
from discrim.report.text import COUNT, PERCENT
from discrim.tables import Table

_STATUSES: Mapping[str, Text] = {
    **CODES["status"],
    "unscored": _("Left out: cannot be scored"),
    "used": _("Scored"),
    "filled": _("Among those scored: incomplete"),
    "undecided": _("Among those scored: undecided"),
    "no_group": _("Among those scored: no known group"),
    "other_group": _("Among those scored: a group that the model lacks"),
}
_CHANGES = {
    "worse": _("Worse"),
    "better": _("Better"),
    "none": _("Slight, or within chance"),
    "unknown": _("Not known"),
}


def case_counts(facts: Facts) -> dict[str, int]:
    return {row["status"]: row["count"] for row in facts.rows("cases")}


def case_grid(facts: Facts) -> Grid:
    cases = {name: count for name, count in case_counts(facts).items() if count or name == "used"}
    series = [
        Series(_("Status"), [_STATUSES[name] for name in cases]),
        Series(_("Cases"), list(cases.values()), COUNT),
    ]
    reading = _("Cases are scored as a prediction would score them, and nothing is refitted.")
    return Grid("cases", _("The new cases"), reading, series)


def _validations(facts: Facts) -> dict[str, Text]:
    """The new cases and any validation, each with its heading."""
    sides: dict[str, Text] = {facts.validation: VALIDATIONS[facts.validation]}
    if validated := facts.settings["validated"]:
        sides[validated] = _("In training: {validation}", validation=VALIDATIONS[validated])
    return sides


def accuracy_tables(facts: Facts) -> Iterator[Grid]:
    if table := facts.table("changes"):
        measures = table["measure"]
        series = [
            measure_column(measures),
            Series(_("Change"), [_CHANGES[change] for change in table["change"]]),
            in_own_units(_("Validated"), measures, table["validated"]),
            in_own_units(_("New cases"), measures, table["value"]),
            in_own_units(_("Difference"), measures, table["difference"]),
            *limit_columns(measures, table, _("99% CI")),
        ]
        reading = _(
            "A change counts if its interval excludes 0 and it reaches 0.02, or 0.2 for the "
            "intercept. Accuracy and the intercept also move when the groups' shares do."
        )
        yield Grid("changes", _("Changes since validation"), reading, series)
    series = confusion.performance_columns(facts, _validations(facts), cost=True)
    reading = _("The weighted error rate and the expected cost use the model's priors.")
    yield Grid("performance", _("Measures of performance"), reading, series)
    yield confusion.confusion_grid(facts, facts.validation)
    yield _diagnostic_grid(facts)
    yield from diagnostics.doubt_grid(facts)


def _diagnostic_grid(facts: Facts) -> Grid:
    rows = facts.rows("diagnostics")
    found = {(row["validation"], row["group"], row["measure"]): row for row in rows}
    keys = list(dict.fromkeys(key[1:] for key in found if key[1] is not None))
    measures = [measure for _group, measure in keys]
    series = [Series(_("Group"), [group for group, _measure in keys]), measure_column(measures)]
    for side, span in _validations(facts).items():
        for name in ("value", "low", "high"):
            values = [found.get((side, *key), {}).get(name) for key in keys]
            series.append(in_own_units(COLUMNS[name][0], measures, values, span))
    reading = _(
        "Each group is taken against the rest, with 95% limits. Predictive values hold for groups "
        "as common as the priors say."
    )
    title = _("Diagnostic measures")
    return Grid("diagnostics", title, reading, series, auxiliary=len(facts.groups) > 2)


def calibration_grid(facts: Facts) -> Iterator[Item]:
    tables = [facts.table("calibration"), facts.table("validated_calibration")]
    if not tables[0]:
        return
    height = max(len(table) for table in tables if table)
    series = [Series(_("Class"), [str(number + 1) for number in range(height)])]
    for span, table in zip(_validations(facts).values(), filter(None, tables), strict=False):
        for name, heading, style in (
            ("predicted", _("Predicted"), PERCENT),
            ("observed", _("Observed"), PERCENT),
            ("count", _("Cases"), COUNT),
        ):
            cells = np.pad(table.numbers(name), (0, height - len(table)), constant_values=np.nan)
            series.append(Series(heading, cells, style, span))
    title = _("Calibration for '{group}'", group=facts.positive)
    reading = _("Each set of cases is cut into tenths by probability; tied cases stay together.")
    yield Grid("calibration", title, reading, series, auxiliary=True)


def cutoff_grid(facts: Facts) -> Iterator[Item]:
    tables = [facts.table("cutoffs"), facts.table("validated_cutoffs")]
    if not tables[0]:
        return
    every, in_force = tables[0].numbers("cutoff"), facts.model.decision.cutoff_in_force
    cutoffs = every[np.isclose(every * 20, np.rint(every * 20)) | (every == in_force)].tolist()
    series = [diagnostics.cutoff_column(facts, cutoffs)]
    for span, table in zip(_validations(facts).values(), filter(None, tables), strict=False):
        names = ("sensitivity", "specificity", "expected_cost")
        shown = Table.of(**{name: table.matrix(name, cutoff=cutoffs) for name in names})
        series += columns(facts, shown, " ".join(names), span)
    title = _("Cut-offs for '{group}'", group=facts.positive)
    reading = _("A case is positive from this probability on; the cut-off in force is marked.")
    yield Grid("cutoffs", title, reading, series, auxiliary=True)
