"""The findings of an ordinal model."""

from discrim.errors import some_of
from discrim.i18n import _
from discrim.report.content.facts import Facts, is_significant, strongest_first
from discrim.report.content.logistic import cite_model_test
from discrim.report.content.separation import selection_result
from discrim.report.content.vocabulary import cite_chi2
from discrim.report.document import Finding

_MOST_NAMED = 6


def model_finding(facts: Facts) -> Finding:
    fit = facts.row("ordinal_fit")
    order = _(
        "The groups are taken in this order, from the lowest: {groups}. If that is not their "
        "order, give it with {--groups}.",
        groups=some_of(facts.groups),
    )
    lead = [order]
    if fit["p"] is not None:
        test = {"test": cite_model_test(facts, "ordinal_fit")}
        lead.append(
            _("The variables are related to that order: {test}.", **test)
            if is_significant(fit["p"])
            else _(
                "The data do not show that the variables are related to that order: {test}.", **test
            )
        )
    return Finding(_("Model"), lead, facts.notes(code="separation")[:1])


def variables_finding(facts: Facts) -> Finding:
    """A variable with no odds ratio of its own has no one direction either."""
    rows = strongest_first(facts.tables["ordinal_coefficients"], "z").rows()
    rows = [row for row in rows if is_significant(row["p"]) and row["odds_ratio"]][:_MOST_NAMED]
    lead = selection_result(facts)
    if names := [facts.named(row["variable"]) for row in rows if row["estimate"] > 0]:
        lead.append(_("Given the others, these point to higher groups: {names}.", names=names))
    if names := [facts.named(row["variable"]) for row in rows if row["estimate"] < 0]:
        lead.append(_("Given the others, these point to lower groups: {names}.", names=names))
    return Finding(_("Variables"), lead)


def assumption_finding(facts: Facts) -> Finding:
    if (test := facts.row("proportional_odds")).get("p") is None:
        return Finding(_("Assumptions"), [])
    message = _("The score test does not reject proportional odds: {test}.", test=cite_chi2(test))
    if is_significant(test["p"]):
        message = _(
            "The score test rejects proportional odds: {test}. Compare {--method logistic}, "
            "which does not assume them.",
            test=cite_chi2(test),
        )
    return Finding(_("Assumptions"), [message])
