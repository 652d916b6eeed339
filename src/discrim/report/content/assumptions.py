"""The checks of equal covariances and of normality, and what they imply for the rule."""

from collections.abc import Iterator

from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.report.content.facts import ALPHA, Facts, is_significant
from discrim.report.content.layout import columns, group_column
from discrim.report.content.permutation import worth_shuffling
from discrim.report.content.vocabulary import cite_chi2
from discrim.report.document import Finding, Grid, Item
from discrim.report.text import MEASURE, PERCENT, STATISTIC


def assumptions_finding(facts: Facts) -> Finding:
    if not facts.method.assumes_normality:
        return Finding(_("Assumptions"), [])
    lead, rejected = _covariances(facts)
    details = []
    if rejected:
        lead += _other_rule(facts)
        details.append(
            _(
                "Box's test also reacts to data that are not normal, and to slight differences "
                "in large samples."
            )
        )
    if isinstance(used := facts.settings.get("shrinkage_used"), int | float):  # not one per group
        details.append(
            _("The rule shrinks the correlations toward zero by {amount}.", amount=PERCENT(used))
        )
    normality, rejected_too = _normality(facts)
    details += normality
    if rejected or rejected_too:
        details.append(
            _(
                "The validated accuracy does not rest on these assumptions, but p-values and "
                "posterior probabilities do, so read those as approximate."
            )
        )
        if "method_used" not in facts.settings:
            advice = _("{--method best} finds out whether a rule that assumes less does better.")
            (lead if rejected else details).append(advice)
        if worth_shuffling(facts):
            details.append(_("{--permutations 999} gives tests that do not assume normality."))
    return Finding(_("Assumptions"), lead, details=details)


def _covariances(facts: Facts) -> tuple[list[Message], bool]:
    box = facts.row("box_m")
    if box.get("chi2_p") is None:
        return _untested(facts), False
    test = {"m": STATISTIC(box["m"]), "test": cite_chi2(box, "chi2_p")}
    if is_significant(box["chi2_p"]):
        return [_("Box's test rejects equal covariances: M = {m}, {test}.", **test)], True
    found = [_("Box's test does not reject equal covariances: M = {m}, {test}.", **test)]
    if _has_separate_covariances(facts):
        found.append(_("The linear rule, which estimates less, may do as well."))
    return found, False


def _untested(facts: Facts) -> list[Message]:
    if not facts.notes(table="box_m", code="not_independent"):
        return facts.notes(table="box_m")[-1:]
    message = _(
        "Equal covariances and normality are not tested, since those tests assume independent "
        "rows of equal weight."
    )
    return [message, *(_other_rule(facts) if facts.table("rule_comparison") else [])]


def _has_separate_covariances(facts: Facts) -> bool:
    pooling = facts.settings.get("pooling_used", facts.settings.get("pooling"))
    return bool(facts.settings["covariance"] == "separate" and pooling != 1)


def _other_rule(facts: Facts) -> list[Message]:
    rows, measure = {row["method"]: row for row in facts.rows("rule_comparison")}, facts.criterion
    if not rows or any(row[measure] is None for row in rows.values()):
        if _has_separate_covariances(facts):
            return [_("This rule does not assume them.")]
        return facts.notes(table="rule_comparison")[:1]
    if measure == "expected_cost":
        message = _(
            "The quadratic rule, which does not assume them, validates at an expected cost of "
            "{quadratic}, and the linear rule at {linear}.",
            **{name: MEASURE(row[measure]) for name, row in rows.items()},
        )
    else:
        message = _(
            "The quadratic rule, which does not assume them, validates at {quadratic} correct, "
            "and the linear rule at {linear}.",
            **{name: PERCENT(row[measure]) for name, row in rows.items()},
        )
    return [message]


def _normality(facts: Facts) -> tuple[list[Message], bool]:
    tested = [row for row in facts.rows("normality") if row["p"] is not None]
    if not tested:
        return [], False
    # Two tests in each of many groups would otherwise reject somewhere by chance.
    failing = list(dict.fromkeys(row["group"] for row in tested if row["p"] < ALPHA / len(tested)))
    if not failing:
        return [_("Mardia's tests, allowing for their number, do not reject normality.")], False
    if len(failing) == len(facts.groups):
        return [_("Mardia's tests reject normality in every group.")], True
    return [_("Mardia's tests reject normality in: {groups}.", groups=some_of(failing))], True


def assumption_tables(facts: Facts) -> Iterator[Item]:
    if table := facts.table("box_m"):
        series = [
            *columns(facts, table, "m"),
            *columns(facts, table, "chi2 df chi2_p", _("Chi-square approximation")),
            *columns(facts, table, "f df1 df2 f_p", _("F approximation")),
        ]
        reading = _("A small p points to unequal covariances, or to data that are not normal.")
        yield Grid("box_m", _("Box's test of equal covariances"), reading, series)
    if table := facts.table("log_determinants"):
        series = [group_column(table, _("Pooled")), *columns(facts, table, "log_determinant")]
        reading = _("The larger the log determinant, the more widely the group is spread.")
        yield Grid("log_determinants", _("Spread of the groups"), reading, series)
    if table := facts.table("rule_comparison"):
        names = "method validation accuracy balanced_accuracy prior_error expected_cost"
        series = columns(facts, table, names)
        reading = _("Both are validated on the same cases. A small gap may be chance.")
        yield Grid("rule_comparison", _("Linear and quadratic rules"), reading, series)
    if table := facts.table("normality"):
        series = columns(facts, table, "group test statistic p")
        reading = _("A small p says that the group is not multivariate normal.")
        yield Grid("normality", _("Mardia's tests of normality"), reading, series)
    if table := facts.table("least_typical"):
        case = "row id" if facts.settings.get("id") else "row"
        series = columns(facts, table, f"{case} group predicted d2 typicality")
        reading = _(
            "These lie farthest from the group they are assigned to. Check them for errors."
        )
        yield Grid("least_typical", _("Least typical training cases"), reading, series)
