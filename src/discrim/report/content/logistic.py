"""The logistic model: its fit, its terms and its odds ratios."""

from collections.abc import Iterator

from discrim.i18n import Message, _
from discrim.report.content.diagnostics import calibration
from discrim.report.content.facts import Facts, is_significant
from discrim.report.content.layout import columns, in_own_units, measure_column
from discrim.report.content.odds import leading_odds_ratios, odds_columns, odds_notes, per_step
from discrim.report.content.separation import (
    leading_variables,
    many_tests_caution,
    selection_caution,
    selection_result,
)
from discrim.report.content.vocabulary import cite_chi2
from discrim.report.document import Finding, Grid, Item
from discrim.report.text import CUTOFF, RATIO
from discrim.tables import DESIGN_BASED, Table

_MOST_COEFFICIENT_TABLES = 4


def reference_group(facts: Facts) -> str:
    return str(facts.row("logistic_fit")["reference"])


def modelled_groups(facts: Facts) -> list[str]:
    return facts.tables["logistic_coefficients"].distinct("group")


def _decision(facts: Facts) -> list[Message]:
    """A cut-off that the user set is told with the accuracy."""
    decision = facts.model.decision
    if decision.cutoff is not None or decision.cutoff_in_force is None:
        return []
    values = {"group": facts.positive, "cutoff": CUTOFF(decision.cutoff_in_force)}
    if facts.settings["priors"] == "proportional":
        return [_("A case goes to '{group}' when its probability is above {cutoff}.", **values)]
    message = _(
        "A case goes to '{group}' when its probability, under the given priors, is above {cutoff}.",
        **values,
    )
    return [message]


def _by_wald(facts: Facts, source: str = "logistic_fit") -> bool:
    """Under subjects or a survey design, Wald's tests stand in for likelihood ratios."""
    return bool(facts.notes(table=source, code=DESIGN_BASED))


def cite_model_test(facts: Facts, source: str) -> Message:
    test = cite_chi2(facts.row(source))
    if _by_wald(facts, source):
        return _("design-adjusted Wald {test} by the F distribution", test=test)
    return _("likelihood-ratio {test}", test=test)


def model_finding(facts: Facts) -> Finding:
    fit, groups = facts.row("logistic_fit"), modelled_groups(facts)
    names = {"group": groups[0], "reference": fit["reference"]}
    if len(groups) == 1:
        odds = _("The model gives the odds of '{group}' against '{reference}'.", **names)
    else:
        odds = _("The model gives the odds of each group against '{reference}'.", **names)
    lead = [odds, *_decision(facts)]
    if fit["p"] is not None:
        test = {"test": cite_model_test(facts, "logistic_fit"), "r2": RATIO(fit["nagelkerke"])}
        lead.append(
            _("The variables are related to the group: {test}, Nagelkerke's R² = {r2}.", **test)
            if is_significant(fit["p"])
            else _(
                "The data do not show that the variables are related to the group: "
                "{test}, Nagelkerke's R² = {r2}.",
                **test,
            )
        )
    cautions = facts.notes(code="separation")[:1]
    if fit["estimator"] == "firth":
        cautions.append(_("The estimates are Firth's, by penalised likelihood."))
    return Finding(_("Model"), lead, [*cautions, *selection_caution(facts)])


def terms_finding(facts: Facts) -> Finding:
    lead, cautions = selection_result(facts), []
    table = facts.table("logistic_terms")
    if table and (names := leading_variables(facts, table, "chi2")):
        message = _(
            "Given the others, these variables add most, in order of significance ({test} χ²): "
            "{names}.",
            test=_("Wald") if _by_wald(facts) else _("likelihood-ratio"),
            names=names,
        )
        lead.append(message)
        coefficients = facts.tables["logistic_coefficients"]
        lead += leading_odds_ratios(facts, coefficients, reference_group(facts))
        cautions = many_tests_caution(table)
    elif facts.has("logistic_terms", "p"):
        lead.append(_("No single variable adds significantly to the others."))
    return Finding(_("Variables"), lead, cautions)


def calibration_finding(facts: Facts) -> Finding:
    test, lead = facts.row("hosmer_lemeshow"), list(calibration(facts))
    if is_significant(test.get("p")):
        message = _(
            "In the training cases, the fitted probabilities depart from the observed shares: "
            "Hosmer-Lemeshow {test}. In a large sample even a slight departure is significant; "
            "see the calibration plot.",
            test=cite_chi2(test),
        )
        lead.append(message)
    elif test.get("p") is not None:
        message = _(
            "In the training cases, the Hosmer-Lemeshow test does not reject the fit: {test}.",
            test=cite_chi2(test),
        )
        lead.append(message)
    return Finding(_("Calibration"), lead)


def logistic_tables(facts: Facts) -> Iterator[Item]:
    names = ("chi2", "df", "p", "log_likelihood", "aic", "bic", "mcfadden", "nagelkerke")
    values = map(facts.row("logistic_fit").get, names)
    series = [measure_column(names), in_own_units(_("Value"), names, values)]
    title = _("Likelihood-ratio tests")
    reading = _("The likelihood-ratio test compares the model with one that has no variables.")
    if _by_wald(facts):
        title = _("Wald tests")
        reading = _(
            "The Wald test asks whether all the slopes are zero. Here and in the next table, p is "
            "from the F distribution, on the design's degrees of freedom."
        )
    yield Grid("logistic_fit", _("Fit of the model to the training cases"), reading, series)
    if table := facts.table("logistic_terms"):
        reading = _(
            "What the model loses without each variable. Its levels, its terms and its "
            "indicator of being missing are tested together."
        )
        yield Grid("logistic_terms", title, reading, columns(facts, table, "variable chi2 df p"))
    yield from _coefficient_tables(facts)
    if table := facts.table("hosmer_lemeshow"):
        title = _("Hosmer-Lemeshow test: training cases")
        reading = _(
            "A small p says that the fitted probabilities do not match the observed shares."
        )
        yield Grid("hosmer_lemeshow", title, reading, columns(facts, table, "chi2 df p"))


def _coefficient_tables(facts: Facts) -> Iterator[Item]:
    source = "logistic_coefficients"
    whole, reference = per_step(facts, facts.tables[source]), reference_group(facts)
    reading = _(
        "An odds ratio above 1 means higher odds per unit of the variable, the others being "
        "equal. A level is compared with its variable's base level."
    )

    def grid(title: Message, table: Table, stubs: str) -> Grid:
        series = [*columns(facts, table, f"{stubs} estimate se z p"), *odds_columns(table)]
        return Grid(source, title, reading, series, odds_notes(facts, table))

    groups = modelled_groups(facts)
    if len(groups) > _MOST_COEFFICIENT_TABLES:
        title = _("Coefficients: each group against '{reference}'", reference=reference)
        yield grid(title, whole, "group variable")
        return
    for group in groups:
        title = _("Coefficients: '{group}' against '{reference}'", group=group, reference=reference)
        yield grid(title, whole.where(group=group), "variable")
