"""The study's conclusions in words."""

from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.study.curves import StudiedRule, StudyCurves, rule_label
from discrim.report.content.study.differences import METRIC_WORDS, Row, with_unit
from discrim.report.content.vocabulary import style_of
from discrim.report.document import Finding, Text
from discrim.report.text import COUNT, PERCENT

_MOST_PREDICTORS_LISTED = 25
_SLIGHT_GAIN = 0.005


def advice_finding(curves: StudyCurves) -> Finding:
    """One sentence, which claims no more than the tests below it show."""
    facts, metric = curves.facts, curves.facts.criterion
    best = facts.row("best_rules", metric=metric)
    if not best:
        advice = _("Get more cases or use fewer predictors, because no method could be relied on.")
    elif facts.settings["design"] == "resubstitution":
        advice = _("Choose no method by these figures: run the study with {--design holdout}.")
    elif metric == "accuracy" and _is_near_baseline(curves):
        advice = _(
            "Look for better predictors, or set costs if a small group matters most: no rule is "
            "clearly more accurate than always choosing the largest group."
        )
    elif rivals := _rivals(facts, best):
        advice = _(
            "Use {rule}, which did best, or {rivals}, which the study cannot tell from it.",
            rule=rule_label(best),
            rivals=rivals,
        )
    else:
        words = METRIC_WORDS[metric]
        advice = _("Use {rule}, which had the best {metric}.", rule=rule_label(best), metric=words)
    return Finding(_("Advice"), [advice])


def _rivals(facts: Facts, best: Row) -> list[Text]:
    """The methods that were compared with the best rule, and not found to differ from it."""
    return [
        rule_label(row, other)
        for row in facts.rows("method_effects")
        for own, other in (("", "other_"), ("other_", ""))
        if (row[f"{own}method"], row[f"{own}priors"]) == (best["method"], best["priors"])
        and row["difference"] is not None
        and row["verdict"] not in ("better", "worse")
    ]


def predictors_finding(facts: Facts) -> Finding:
    names = [column.name for column in facts.predictors]
    listed = some_of(names) if len(names) > _MOST_PREDICTORS_LISTED else names
    message = _("{count} in all: {names}.", count=COUNT(len(names)), names=listed)
    return Finding(_("Predictors"), [message])


def best_finding(curves: StudyCurves) -> Finding:
    facts = curves.facts
    best = {row["metric"]: [_best(row)] for row in facts.rows("best_rules")}
    baseline = PERCENT(curves.baseline)
    accuracy = [
        *best.get("accuracy", []),
        _("Always choosing the largest group is {baseline} correct.", baseline=baseline),
        *(
            [_("No rule beats that by more than half a point.")]
            if _is_near_baseline(curves)
            else []
        ),
        *best.get("balanced_accuracy", []),
    ]
    cautions = []
    if not best:
        cautions.append(_("No method could be fitted reliably at any training size."))
    if facts.settings["design"] == "resubstitution":
        cautions.append(
            _("The test cases include the training cases, so all figures are optimistic.")
        )
    if "expected_cost" in best:
        return Finding(_("Cost"), best["expected_cost"], cautions, accuracy)
    return Finding(_("Accuracy"), accuracy, cautions)


def _is_near_baseline(curves: StudyCurves) -> bool:
    """Whether the most accurate rule does about as well as always choosing the largest group."""
    value = curves.facts.row("best_rules", metric="accuracy").get("value")
    return value is not None and value <= curves.baseline + _SLIGHT_GAIN


def _best(row: Row) -> Message:
    return _(
        "Best mean {metric}: {value}, by {rule} on {size} training cases.",
        metric=METRIC_WORDS[row["metric"]],
        value=style_of(row["metric"])(row["value"]),
        rule=rule_label(row),
        size=COUNT(row["train_size"]),
    )


def smallest_group_finding(facts: Facts) -> Finding:
    rows = [row for row in facts.rows("smallest_group") if row["recall"] is not None]
    if not rows or facts.counts.min() == facts.counts.max():
        return Finding(_("Smallest group"), [])
    worst, best = (pick(rows, key=lambda row: row["recall"]) for pick in (min, max))
    group = {"group": best["group"], "share": PERCENT(best["share"])}
    if worst is best:
        message = _(
            "The accuracy in '{group}' ({share} of cases) is {recall}.",
            recall=PERCENT(best["recall"]),
            **group,
        )
    else:
        message = _(
            "The accuracy in '{group}' ({share} of cases) runs from {low}, by {worst}, to {high}, "
            "by {best}.",
            low=PERCENT(worst["recall"]),
            worst=rule_label(worst),
            high=PERCENT(best["recall"]),
            best=rule_label(best),
            **group,
        )
    return Finding(_("Smallest group"), [message])


def enough_data_finding(curves: StudyCurves) -> Finding:
    """For the rules that somebody would train, that which needs the most cases first."""
    facts = curves.facts
    best = facts.rows("best_rules")
    if facts.settings.get("costs"):
        best = [row for row in best if row["metric"] == "expected_cost"]
    elif _is_near_baseline(curves):
        best = [row for row in best if row["metric"] != "accuracy"]
    rules = dict.fromkeys(StudiedRule(row["method"], row["priors"]) for row in best)
    rows = [row for rule in rules if (row := facts.row("enough_data", **rule._asdict()))]
    sentences = [_enough(row) for row in sorted(rows, key=lambda row: -row["train_size"])]
    return Finding(_("Sample size"), sentences[:1], details=sentences[1:])


def _enough(row: Row) -> Message:
    values = {
        "rule": rule_label(row),
        "metric": METRIC_WORDS[row["metric"]],
        "size": COUNT(row["train_size"]),
        "largest": COUNT(row["largest_size"]),
        "margin": with_unit(row["metric"], row["margin"]),
    }
    if row["levelled"]:
        return _(
            "For {rule}, more data stops helping at about {size} training cases: from there to "
            "{largest}, its mean {metric} stays within {margin} of its best.",
            **values,
        )
    return _(
        "For {rule}, the study does not show the mean {metric} levelling off by {largest} "
        "training cases, so more data may still help.",
        **values,
    )


def failures_finding(curves: StudyCurves) -> Finding:
    facts, lead = curves.facts, []
    table = facts.tables["failures"]
    causes = {note.values["method"]: note for note in facts.notes(code="failed_fits")}
    for method in table.distinct("method"):
        own = table.where(method=method)
        message = _(
            "{method}: {failed} of {fits} fits failed, at training sizes up to {size}.",
            method=StudiedRule(method, None).label(),
            failed=COUNT(own.numbers("failed").sum()),
            fits=COUNT(facts.settings["repeats"] * len(curves.fractions)),
            size=COUNT(own.numbers("train_size").max()),
        )
        # Small samples often fail. If the largest do too, the reader needs to know why.
        persistent = own.where(fraction=curves.fractions[-1], unreliable=True)
        lead.append(causes[method] if persistent else message)
    detail = _(
        "Failed fits are not averaged in. A point at which over 10% failed is marked, and no "
        "conclusion rests on it."
    )
    return Finding(_("Failed fits"), lead, details=[detail] if lead else [])
