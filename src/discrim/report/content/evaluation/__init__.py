"""The report of a saved model on new cases, in reading order."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.report.content import confusion, diagnostics
from discrim.report.content.captions import validation_charts
from discrim.report.content.evaluation import drift
from discrim.report.content.evaluation.tables import (
    accuracy_tables,
    calibration_grid,
    case_counts,
    case_grid,
    cutoff_grid,
)
from discrim.report.content.facts import Facts
from discrim.report.content.vocabulary import COLUMNS, METRICS, style_of, with_value
from discrim.report.document import Chart, Figures, Finding, Item, Overview, Section
from discrim.report.text import COUNT, PERCENT
from discrim.tables import Table

_MANY_UNSCORED = 0.1
_TOLERABLE_LOSS = 0.05  # of accuracy: it "holds" only if a larger one is ruled out


def overview(facts: Facts) -> Overview:
    data, cases = facts.settings["data"], case_counts(facts)
    count = COUNT(cases["used"] + cases["unscored"])
    subtitle = _("Cases: {cases}.", cases=count)
    if data:
        subtitle = _("Data: {file}. Cases: {cases}.", file=PurePath(data).name, cases=count)
    verdict = [*_accuracy_verdict(facts), drift.drift_verdict(facts)]
    # Good figures for the rest mean little once many cases get no score.
    many = cases["unscored"] > _MANY_UNSCORED * count.value
    verdict = [*_coverage(facts), *verdict] if many else [*verdict, *_coverage(facts)]
    findings = [
        Finding(_("Verdict"), verdict),
        _accuracy_finding(facts),
        drift.drift_finding(facts),
        Finding(_("Data"), facts.notes(table="cases")),
    ]
    key_table = drift.drift_grid(facts, brief=True) if facts.model.training else None
    if key_table is None and facts.table("confusion"):
        key_table = confusion.key_table(facts)
    title = _("The model of {group} on new cases", group=facts.named(facts.model.schema.group))
    return Overview(title, subtitle, findings, key_table)


def _accuracy_verdict(facts: Facts) -> Iterator[Message]:
    if facts.settings["group"] is None:
        yield _(
            "Accuracy cannot be measured, because there is no column '{column}' of known groups; "
            "if it has another name, give {--group}.",
            column=facts.model.schema.group,
        )
    elif not facts.table("performance"):
        yield _(
            "Accuracy cannot be measured, because no scored case has one of the model's groups."
        )
    elif changes := facts.table("changes"):
        yield from _changes(facts, changes)
    else:
        yield _(
            "{accuracy} of the scored cases with a known group are classified correctly; this "
            "model holds no validated figure to compare.",
            accuracy=PERCENT(facts.performance["accuracy"]),
        )


def _changes(facts: Facts, changes: Table) -> Iterator[Message]:
    worse = {row["measure"]: row for row in changes.where(change="worse").rows()}
    miscalibrated = worse.pop("calibration_intercept", None)
    if worse:
        falls = [_fall(row) for row in worse.values()]
        yield _("The model does worse than in validation: {measures}.", measures=falls)
    elif not facts.counts.all():
        absent = [name for name, count in zip(facts.groups, facts.counts, strict=True) if not count]
        yield _(
            "No loss of accuracy is shown, but there are no cases of: {groups}.",
            groups=some_of(absent),
        )
    elif (overall := facts.row("changes", measure="accuracy"))["low"] is None:
        yield _("Whether accuracy has changed cannot be tested on these cases.")
    elif overall["low"] < -_TOLERABLE_LOSS:
        yield _(
            "No loss of accuracy is shown, though one of up to {points} percentage points cannot "
            "be ruled out.",
            points=COUNT(np.ceil(100 * min(-overall["low"], overall["validated"]))),
        )
    else:
        yield _("The model's accuracy holds.")
    if miscalibrated and miscalibrated["value"] > 0:
        yield _("Its probabilities of '{group}' are now too low.", group=facts.positive)
    elif miscalibrated:
        yield _("Its probabilities of '{group}' are now too high.", group=facts.positive)


def _fall(row: Mapping[str, Any]) -> Message:
    style = style_of(row["measure"])
    values = _("from {old} to {new}", old=style(row["validated"]), new=style(row["value"]))
    return with_value(COLUMNS[row["measure"]][0], values)


def _coverage(facts: Facts) -> Iterator[Message]:
    cases = case_counts(facts)
    if not cases["unscored"]:
        return
    yield _(
        "The model cannot score {share} of the cases (n = {count}); they count only for the "
        "columns' drift.",
        count=COUNT(cases["unscored"]),
        share=PERCENT(cases["unscored"] / (cases["unscored"] + cases["used"])),
    )


def _accuracy_finding(facts: Facts) -> Finding:
    lead = []
    if facts.table("performance"):
        row = facts.row("diagnostics", validation=facts.validation, measure="accuracy")
        message = _(
            "{accuracy} of the scored cases with a known group (n = {cases}) are classified "
            "correctly, against {baseline} from always choosing their largest group.",
            accuracy=diagnostics.with_interval(row, PERCENT),
            cases=COUNT(facts.counts.sum()),
            baseline=PERCENT(facts.performance["baseline"]),
        )
        lead += [message, *_validated(facts), *diagnostics.sensitivity_and_specificity(facts)]
        lead += diagnostics.doubt_in_words(facts)
    elif undecided := case_counts(facts)["undecided"]:
        lead.append(_("Rows that stay undecided: {count:,}.", count=undecided))
    details = [*diagnostics.calibration(facts), *diagnostics.cutoff_in_words(facts)] if lead else []
    return Finding(_("Accuracy"), lead, details=details)


def _validated(facts: Facts) -> Iterator[Message]:
    old = facts.row("performance", validation=facts.settings["validated"])
    if old:
        yield _("In validation it was {accuracy}.", accuracy=PERCENT(old["accuracy"]))
    for name in ("auc", *(() if facts.model.decision.costs is None else ("expected_cost",))):
        label, style = METRICS[name]
        if (new := facts.performance[name]) is not None and old.get(name) is not None:
            values = {"measure": label, "new": style(new), "old": style(old[name])}
            yield _("{measure}: {new}, and {old} in validation.", **values)
        elif new is not None:
            yield _("{measure}: {value}.", measure=label, value=style(new))


def charts(facts: Facts) -> list[Chart]:
    measured = validation_charts(facts) if facts.table("performance") else []
    return [*drift.drift_charts(facts), *measured]


def sections(facts: Facts, figures: Figures) -> list[Section]:
    measures: list[Item] = []
    if facts.table("performance"):
        measures += [*accuracy_tables(facts), *figures("confusion", "roc", "calibration")]
        measures += [*calibration_grid(facts), *cutoff_grid(facts), *figures("cost", "gains")]
    moved = [drift.drift_grid(facts), *drift.class_grid(facts)] if facts.model.training else []
    return [
        Section("findings", _("Findings"), figures("drift")),
        Section("data", _("Data"), [case_grid(facts)]),
        Section("accuracy", _("Accuracy"), measures),
        Section("drift", _("Drift"), moved),
    ]
