"""For the methods section: how cases were assigned, and how the rule was validated and tested."""

from collections.abc import Iterator

from discrim.i18n import Message, _
from discrim.numerics.cutoffs import CutoffAim
from discrim.report.content.facts import Facts
from discrim.report.content.methods import bibliography as works
from discrim.report.content.study import design_in_words
from discrim.report.content.vocabulary import aim_in_words
from discrim.report.text import COUNT, CUTOFF, DF, FRACTION
from discrim.tables import DESIGN_BASED


def decision(facts: Facts) -> Iterator[Message]:
    in_force = facts.model.decision
    if in_force.cutoff_in_force is not None and not facts.settings.get("costs"):
        yield _(
            "A case was classified as '{group}', the positive group, at a cut-off probability of "
            "{cutoff}.",
            group=facts.positive,
            cutoff=CUTOFF(in_force.cutoff_in_force),
        )
    elif facts.positive is not None:
        yield _("The positive group was '{group}'.", group=facts.positive)
    if aim := CutoffAim.of(facts.settings.get("cutoff")):
        words = aim_in_words(aim, _("the largest Youden index ({source})", source=works.YOUDEN))
        yield _("That cut-off was chosen in the training cases for {aim}.", aim=words)
    if in_force.doubt is not None:
        yield _(
            "A case stayed undecided if no group's probability reached {doubt} ({source}).",
            doubt=CUTOFF(in_force.doubt),
            source=works.CHOW,
        )


def scheme(facts: Facts) -> Iterator[Message]:
    settings = facts.settings
    schemes = facts.tables["performance"].cells("validation")
    folds = {"folds": settings["folds"], "source": works.STONE}
    if "loo" in schemes:
        yield _("The rule was validated by leave-one-out ({source}).", source=works.LACHENBRUCH)
    elif "subject" in schemes:
        yield _("The rule was cross-validated in {folds} folds of subjects ({source}).", **folds)
    else:
        yield _("The rule was cross-validated in {folds} folds ({source}).", **folds)
    if "loo" not in schemes:
        yield _("Whatever had been fitted or chosen from the outcome was redone in each fold.")
    if "test" in schemes:
        yield _(
            "The reported performance is that on {cases} test cases, {source}, which took no part "
            "in the fit.",
            cases=COUNT(facts.confusion.sum()),
            source=_test_source(facts),
        )
    yield from _intervals(facts)


def _test_source(facts: Facts) -> Message:
    if condition := facts.settings.get("test_where"):
        return _("those with {condition}", condition=condition)
    if share := facts.settings.get("test_size"):
        return _("a random {share} of the data", share=FRACTION(share))
    return _("from a separate table")


def _intervals(facts: Facts) -> Iterator[Message]:
    def has_interval(measure: str) -> bool:
        row = facts.row("diagnostics", validation=facts.validation, measure=measure)
        return row.get("low") is not None

    if by_design := facts.notes(table="diagnostics", code=DESIGN_BASED):
        yield _(
            "The 95% intervals of accuracy, sensitivity, specificity and the area under the ROC "
            "curve (AUC) allowed for the subjects or the survey design."
        )
    if has_interval("accuracy") and not by_design:
        yield _(
            "Accuracy, sensitivity and specificity have 95% score intervals ({source}).",
            source=works.WILSON,
        )
    if has_interval("auc") and not by_design:
        yield _(
            "The area under the ROC curve (AUC) has DeLong's interval ({source}).",
            source=works.DELONG,
        )
    if has_interval("calibration_slope"):
        yield _(
            "Calibration was measured by the slope of a logistic regression of the outcome on the "
            "validated log odds, and by its intercept with the slope held at 1."
        )
    if len(facts.groups) > 2 and facts.performance.get("auc") is not None:
        yield _("The overall AUC is the mean over pairs of groups ({source}).", source=works.HAND)


def tests(facts: Facts, shown: set[str]) -> Iterator[Message]:
    def printed(source: str, p: str = "p") -> bool:
        return source in shown and facts.has(source, p)

    adjusted = facts.tables["notes"].where(code=DESIGN_BASED).cells("table")
    by_wald = {source for source in adjusted if not source.startswith("stepwise")}
    if shown & by_wald - {"permutation", "diagnostics"}:
        yield _(
            "Standard errors and Wald tests allowed for the subjects or the survey design, by "
            "linearization ({source}).",
            source=works.BINDER,
        )
    elif printed("logistic_terms"):
        yield _("Each predictor was tested by the likelihood ratio, given the others.")
    if printed("design_test") and not any(map(facts.settings.get, ("strata", "survey_weights"))):
        yield _(
            "Tests of group means had a small-sample correction for the subjects ({source}).",
            source=works.PUSTEJOVSKY,
        )
    if facts.row("notes", code="small_sample").get("table") in shown:
        yield _(
            "The coefficients' standard errors and tests had a small-sample correction for the "
            "subjects ({source}).",
            source=works.PUSTEJOVSKY,
        )
    if printed("logistic_coefficients", "odds_low"):
        yield from _odds_ratios(facts)
    if printed("manova"):
        yield _("Group means were compared by Wilks' lambda ({source}).", source=works.WILKS)
    if printed("box_m", "chi2_p"):
        yield _("Covariance matrices were compared by Box's test ({source}).", source=works.BOX)
    if printed("normality"):
        yield _("Normality was checked by Mardia's tests ({source}).", source=works.MARDIA)
    if printed("hosmer_lemeshow"):
        yield _(
            "The fit to the training cases was checked by the Hosmer-Lemeshow test ({source}).",
            source=works.HOSMER,
        )
    if "rotation" in shown:
        rotated = _("structure coefficients")
        if facts.settings["rotate_coefficients"]:
            rotated = _("standardized coefficients")
        yield _(
            "The canonical functions were rotated by varimax of their {coefficients}, with "
            "Kaiser's normalization ({source}).",
            coefficients=rotated,
            source=works.KAISER,
        )
    if permutations := facts.row("permutation").get("permutations"):
        yield _(
            "Permutation tests repeated the whole procedure on {count} shuffles of the outcome "
            "({source}).",
            count=COUNT(permutations),
            source=works.OJALA,
        )


def _odds_ratios(facts: Facts) -> Iterator[Message]:
    source = "logistic_coefficients"
    slopes = len(facts.tables[source].distinct("variable")) - 1
    if not facts.weighted:
        yield _(
            "The smallest group had {ratio} cases for each slope of an equation.",
            ratio=DF(facts.counts.min() / slopes),
        )
    profiled = facts.notes(table=source, code="intervals")
    yield profiled[0] if profiled else _("Odds ratios have 95% Wald intervals.")
    if facts.notes(table=source, code="filling_bias"):
        yield _(
            "The intervals were widened by the bias that filled values cause, as regression "
            "calibration estimates it ({source}).",
            source=works.CARROLL,
        )


def study(facts: Facts) -> Iterator[Message]:
    yield from design_in_words(facts)
    if priors := facts.settings["priors"]:
        kinds = {"proportional": _("the groups' shares"), "equal": _("equal")}
        yield _("The prior probabilities were: {priors}.", priors=[kinds[kind] for kind in priors])
    if facts.has("method_effects", "p"):
        yield _(
            "Methods were compared under like priors by the corrected resampled t-test ({test}), "
            "with Holm's adjustment for the number of comparisons ({adjustment}).",
            test=works.NADEAU,
            adjustment=works.HOLM,
        )
