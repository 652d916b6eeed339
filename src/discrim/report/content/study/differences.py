"""What the study shows of the differences between methods, and between priors."""

from collections.abc import Mapping, Sequence
from typing import Any

from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.study.curves import StudiedRule, rule_label
from discrim.report.content.vocabulary import cite_p
from discrim.report.document import Finding
from discrim.report.text import COUNT, MEASURE, STATISTIC, Number

Row = Mapping[str, Any]

_MOST_LISTED = 3
_NO_GAP = 5e-5  # It would print as 0.00 points.
METRIC_WORDS = {
    "accuracy": _("accuracy"),
    "balanced_accuracy": _("balanced accuracy"),
    "expected_cost": _("expected cost"),
}


def _gap(metric: str, difference: float) -> Number:
    """Shares differ by percentage points, and costs by their own units."""
    return MEASURE(difference) if metric == "expected_cost" else STATISTIC(100 * difference)


def with_unit(metric: str, difference: float) -> Message | Number:
    gap = _gap(metric, difference)
    return gap if metric == "expected_cost" else _("{gap} percentage points", gap=gap)


def methods_finding(facts: Facts) -> Finding:
    rows = [row for row in facts.rows("method_effects") if row["difference"] is not None]
    if not rows:
        none = _("No two methods were fitted reliably under like priors, so none are compared.")
        return Finding(_("Methods"), [none] if len(facts.settings["methods"]) > 1 else [])
    rows.sort(key=lambda row: -abs(row["difference"]))
    if clear := [row for row in rows if row["verdict"] in ("better", "worse")]:
        lead = [_("Under like priors, the methods differ by more than chance."), _lead_of(clear[0])]
        details = list(map(_lead_of, clear[1:_MOST_LISTED]))
        details.append(
            _(
                "Comparisons that are significant after Holm's adjustment: {clear} of {all}.",
                clear=len(clear),
                all=len(rows),
            )
        )
        return Finding(_("Methods"), lead, details=[*details, *_why_balanced(rows)])
    if all(row["verdict"] == "untested" for row in rows):
        verdict = _("Whether the methods differ by more than chance cannot be tested here.")
    else:
        verdict = _("Under like priors, the study does not show that the methods differ.")
    largest, cautions = rows[0], []
    if abs(largest["difference"]) < _NO_GAP:
        return Finding(_("Methods"), [_("Under like priors, the methods score the same.")])
    if largest["low"] is not None and largest["low"] * largest["high"] > 0:
        cautions.append(_("The p allows for the number of comparisons; the interval does not."))
    lead = [verdict, _("The largest gap: {gap}", gap=_lead_of(largest))]
    return Finding(_("Methods"), lead, cautions, _why_balanced(rows))


def _why_balanced(rows: Sequence[Row]) -> list[Message]:
    if all(row["metric"] != "balanced_accuracy" for row in rows):
        return []
    return [_("Rules that treat the groups equally are judged by balanced accuracy, their aim.")]


def _lead_of(row: Row) -> Message:
    """One comparison, turned so that the rule that is ahead comes first."""
    metric, sign = row["metric"], -1 if row["difference"] < 0 else 1
    first_is_ahead = (sign > 0) != (metric == "expected_cost")
    ahead, behind = (rule_label(row), rule_label(row, "other_"))[:: 1 if first_is_ahead else -1]
    values = {
        "ahead": ahead,
        "behind": behind,
        "metric": METRIC_WORDS[metric],
        "gap": with_unit(metric, abs(row["difference"])),
        "size": COUNT(row["train_size"]),
    }
    if row["p_holm"] is None:
        return _("{ahead} leads {behind} in {metric} by {gap} on {size} training cases.", **values)
    low, high = sorted((sign * row["low"], sign * row["high"]))
    return _(
        "{ahead} leads {behind} in {metric} by {gap} on {size} training cases (95% CI {low} to "
        "{high}; adjusted {p}).",
        low=_gap(metric, low),
        high=_gap(metric, high),
        p=cite_p(row["p_holm"]),
        **values,
    )


def priors_finding(facts: Facts) -> Finding:
    overall, in_group = (facts.row("prior_effects", metric=name) for name in ("accuracy", "recall"))
    if overall.get("gap") is None:
        return Finding(_("Priors"), [])
    if facts.counts.min() == facts.counts.max():
        message = _("The groups are equal in size, so the priors do not matter.")
        return Finding(_("Priors"), [message])
    rules = {
        "rule": StudiedRule(overall["method"], "proportional").label(),
        "other": StudiedRule(overall["other_method"], "equal").label(),
    }
    if overall["method"] == overall["other_method"]:
        message = _(
            "In accuracy, {rule} minus {other} is {gap}.",
            gap=with_unit("accuracy", overall["gap"]),
            **rules,
        )
        return Finding(_("Priors"), [message])
    lead = [
        _(
            "In accuracy, {rule} minus {other} is {gap}: {priors} from the priors and {method} "
            "from the method.",
            **rules,
            **_split(overall),
        )
    ]
    by_priors, by_method = abs(overall["due_to_priors"]), abs(overall["due_to_method"])
    if by_priors > 2 * by_method:
        lead.append(_("The priors, not the method, account for most of it."))
    details = []
    if in_group.get("gap") is not None:
        message = _(
            "In the group '{group}' it is {gap}: {priors} from the priors and {method} from the "
            "method.",
            group=in_group["group"],
            **_split(in_group),
        )
        details.append(message)
    details.append(_("So compare methods only under the same priors."))
    return Finding(_("Priors"), lead, details=details)


def _split(row: Row) -> dict[str, Any]:
    return {
        "gap": with_unit("accuracy", row["gap"]),
        "priors": _gap("accuracy", row["due_to_priors"]),
        "method": _gap("accuracy", row["due_to_method"]),
    }
