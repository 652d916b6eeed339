"""The permutation tests, and when a reader should ask for them."""

from collections.abc import Iterator

from discrim.i18n import Message, _
from discrim.report.content.facts import ALPHA, Facts
from discrim.report.content.layout import columns, in_own_units
from discrim.report.content.vocabulary import VALIDATIONS, cite_p
from discrim.report.document import Finding, Grid, Item, Series
from discrim.report.text import COUNT, MEASURE, PERCENT

# Below these, the usual tests lean hard on normality. Above the last, shuffles take a while.
_FEW_CASES, _FEW_PER_VARIABLE, _MANY_CASES = 20, 5, 1000


def permutation_finding(facts: Facts) -> Finding:
    wilks, accuracy = (facts.row("permutation", statistic=name) for name in ("wilks", "accuracy"))
    if accuracy.get("p") is None:
        return Finding(_("Chance"), facts.notes(table="permutation") or _advice(facts))
    values = {
        "accuracy": PERCENT(accuracy["value"]),
        "validation": VALIDATIONS[accuracy["validation"]],
        "chance": PERCENT(accuracy["chance"]),
        "count": COUNT(accuracy["permutations"]),
        "p": cite_p(accuracy["p"]),
    }
    lead = [
        _(
            "{validation}: the accuracy, {accuracy}, is better than chance, which gives {chance} "
            "on average in {count} shuffles of the groups ({p}).",
            **values,
        )
        if _rejects(accuracy["p"])
        else _(
            "{validation}: the accuracy, {accuracy}, could be chance, which gives {chance} on "
            "average in {count} shuffles of the groups ({p}).",
            **values,
        )
    ]
    if wilks["p"] is not None:
        test = {"wilks": MEASURE(wilks["value"]), "p": cite_p(wilks["p"])}
        lead.append(
            _("By the same shuffles, the group means differ: Wilks' lambda = {wilks}, {p}.", **test)
            if _rejects(wilks["p"])
            else _(
                "The shuffles do not show that the group means differ: Wilks' lambda = {wilks}, "
                "{p}.",
                **test,
            )
        )
    details = [_("These tests repeat the whole procedure, and do not assume normality.")]
    too_few = _(
        "So few shuffles cannot reach p ≤ 0.05, whatever the data. Use {--permutations 999}."
    )
    cautions = [] if _rejects(1 / (1 + accuracy["permutations"])) else [too_few]
    return Finding(_("Chance"), lead, cautions, details)


def _rejects(p: float) -> bool:
    """A permutation p is discrete, and it is p <= 0.05 that chance gives one time in twenty."""
    return p <= ALPHA


def worth_shuffling(facts: Facts) -> bool:
    """Whether to suggest the tests: they were not asked for, apply, and would be quick."""
    survey = facts.settings.get("survey_weights") or facts.settings.get("strata")
    return not (facts.table("permutation") or survey) and facts.counts.sum() <= _MANY_CASES


def _advice(facts: Facts) -> list[Message]:
    if not worth_shuffling(facts):
        return []
    if facts.settings.get("stepwise"):
        return [_("{--permutations 999} gives tests that allow for the selection of variables.")]
    wide = facts.counts.sum() < _FEW_PER_VARIABLE * len(facts.model.schema.variables)
    if wide or facts.counts.min() < _FEW_CASES:
        return [_("A group is small or the variables are many: test with {--permutations 999}.")]
    return []


def permutation_grid(facts: Facts) -> Iterator[Item]:
    table = facts.table("permutation")
    if not table:
        return
    statistics = table["statistic"]
    series = [
        Series(_("Statistic"), [_("Wilks' lambda"), _("Accuracy")]),
        *columns(facts, table, "validation"),
        in_own_units(_("Value"), statistics, table["value"]),
        in_own_units(_("Mean of the shuffles"), statistics, table["chance"]),
        Series(_("Shuffles"), table["permutations"], COUNT),
        *columns(facts, table, "p"),
    ]
    reading = _(
        "The groups were shuffled and the whole procedure was done again. A small p says that "
        "chance seldom does as well."
    )
    yield Grid("permutation", _("Permutation tests"), reading, series)
