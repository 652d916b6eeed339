"""How well the rule classifies cases that it was not fitted to, in words."""

from collections.abc import Iterator

import numpy as np

from discrim.i18n import Message, _
from discrim.report.content import diagnostics
from discrim.report.content.facts import Facts, recalls
from discrim.report.content.vocabulary import group_with
from discrim.report.document import Finding
from discrim.report.text import AUC, COUNT, MEASURE, PERCENT

_MOST_GROUPS_LISTED = 4
_FEW_CASES = 20


def accuracy_finding(facts: Facts, *, of_probabilities: bool = False) -> Finding:
    """A model of probabilities is known by its AUC, and has a finding on its calibration."""
    accuracy, cost = [_headline(facts), *_by_group(facts)], _cost(facts)
    lead = [*cost, *accuracy] if facts.settings.get("costs") else [*accuracy, *cost]
    lead += [*diagnostics.cutoff_in_words(facts), *diagnostics.doubt_in_words(facts)]
    cautions = [*_shortcomings(facts), *facts.notes(table="confusion")]
    ranking, calibration = list(_auc(facts)), list(diagnostics.calibration(facts))
    if of_probabilities:
        lead, ranking, calibration = lead + ranking[:1], ranking[1:], []
    details = [*diagnostics.predictive_values(facts), *ranking, *_optimism(facts), *calibration]
    closing = [_("The next paragraphs are from the training cases, unless they name the test set.")]
    return Finding(
        _("Accuracy"), lead, cautions, details, closing if facts.validation == "test" else ()
    )


def _headline(facts: Facts) -> Message:
    accuracy = facts.row("diagnostics", validation=facts.validation, measure="accuracy")
    shares = {
        "accuracy": diagnostics.with_interval(accuracy, PERCENT),
        "baseline": PERCENT(facts.performance["baseline"]),
    }
    if facts.validation == "loo":
        return _(
            "{accuracy} of cases are classified correctly in leave-one-out validation, against "
            "{baseline} from always choosing the largest group.",
            **shares,
        )
    if facts.validation == "subject":
        return _(
            "{accuracy} of cases are classified correctly when their subjects are left out, in "
            "{folds} folds, against {baseline} from always choosing the largest group.",
            folds=facts.settings["folds"],
            **shares,
        )
    if facts.validation == "kfold":
        return _(
            "{accuracy} of cases are classified correctly in {folds}-fold cross-validation, "
            "against {baseline} from always choosing the largest group.",
            folds=facts.settings["folds"],
            **shares,
        )
    return _(
        "{accuracy} of the test cases (n = {cases}) are classified correctly, against "
        "{baseline} from always choosing their largest group.",
        cases=COUNT(facts.confusion.sum()),
        **shares,
    )


def _by_group(facts: Facts) -> list[Message]:
    of_positive = list(diagnostics.sensitivity_and_specificity(facts))
    return of_positive if of_positive and len(facts.groups) == 2 else _recalls(facts) + of_positive


def _recalls(facts: Facts) -> list[Message]:
    shares = recalls(facts.confusion)
    known = np.flatnonzero(np.isfinite(shares))
    named = {index: group_with(facts.groups[index], PERCENT(shares[index])) for index in known}
    if len(known) <= _MOST_GROUPS_LISTED:
        return [_("Correct by group: {groups}.", groups=list(named.values()))]
    worst, best = np.nanargmin(shares), np.nanargmax(shares)
    if shares[worst] == shares[best]:
        return []
    return [_("By group it runs from {worst} to {best}.", worst=named[worst], best=named[best])]


def _baseline_cost(facts: Facts) -> float:
    """The expected cost of the best rule that puts every case in one group."""
    decision = facts.model.decision
    assert decision.priors is not None
    if decision.costs is None:
        return float(1 - decision.priors.max())
    return float((decision.priors @ decision.costs)[decision.priors > 0].min())


def _aims_at_accuracy(facts: Facts) -> bool:
    other_aim = facts.settings.get("costs") or facts.settings.get("cutoff")
    return not other_aim and facts.settings.get("priors") == "proportional"


def _cost(facts: Facts) -> Iterator[Message]:
    """Priors and costs give up accuracy on purpose, so the rule is judged by its own aim too."""
    if (cost := facts.performance.get("expected_cost")) is None:
        return
    if facts.settings.get("costs"):
        yield _(
            "The rule aims at low cost, not at accuracy: its validated expected cost per case is "
            "{cost}, against {blind} from putting every case in the cheapest group.",
            cost=MEASURE(cost),
            blind=MEASURE(_baseline_cost(facts)),
        )
    elif facts.has_given_priors:
        yield _(
            "In a population that has the given priors, its error rate would be {error}, against "
            "{blind} from always choosing the likeliest group.",
            error=PERCENT(cost),
            blind=PERCENT(_baseline_cost(facts)),
        )


def _shortcomings(facts: Facts) -> Iterator[Message]:
    shares, sizes = recalls(facts.confusion), facts.confusion.sum(axis=1)
    smallest = int(facts.counts.argmin())
    outdone = facts.performance["accuracy"] <= facts.performance["baseline"]
    if _aims_at_accuracy(facts):
        if outdone:
            yield _("The rule does no better than always choosing the largest group.")
        minority = facts.counts[smallest] < facts.counts.max() / 1.5
        if minority and shares[smallest] <= 0.5 and len(shares) <= _MOST_GROUPS_LISTED:
            yield _(
                "The rule finds at most half of the smallest group, '{group}'. If missing its "
                "cases matters more, set costs or equal priors.",
                group=facts.groups[smallest],
            )
    elif not facts.settings.get("priors") and outdone:
        yield _(
            "This rule ignores the groups' sizes. Its balanced accuracy is {accuracy}, where "
            "chance gives {chance}.",
            accuracy=PERCENT(facts.performance["balanced_accuracy"]),
            chance=PERCENT(1 / np.count_nonzero(sizes)),
        )
    if (fewest := sizes[sizes > 0].min()) < _FEW_CASES and not facts.weighted:
        yield _(
            "Figures for small groups are rough: '{group}' has n = {cases}.",
            group=facts.groups[int((sizes == fewest).argmax())],
            cases=COUNT(fewest),
        )


def _auc(facts: Facts) -> Iterator[Message]:
    if (auc := facts.performance.get("auc")) is None:
        return
    if len(facts.groups) > 2:
        # The positive group's comes first, since the ROC curve shows that one.
        if own := diagnostics.cited(facts, "auc"):
            yield _("The AUC of '{group}' against the rest is {auc}.", group=facts.positive, **own)
        yield _(
            "The mean AUC over pairs of groups is {auc}, where 0.5 is chance and 1 is perfect.",
            auc=AUC(auc),
        )
        return
    cited = diagnostics.cited(facts, "auc", "gini", "ks")
    area = cited.get("auc", AUC(auc))
    yield _("The AUC is {auc}, where 0.5 is chance and 1 is perfect.", auc=area)
    if cited:
        yield _(
            "The Gini coefficient, 2 × AUC − 1, is {gini}, and the Kolmogorov-Smirnov statistic "
            "{ks}.",
            gini=AUC(diagnostics.estimate(facts, "gini", facts.positive)["value"]),
            ks=AUC(diagnostics.estimate(facts, "ks", facts.positive)["value"]),
        )


def _optimism(facts: Facts) -> Iterator[Message]:
    training = facts.row("performance", validation="training").get("accuracy")
    if training is not None and training >= facts.performance["accuracy"] + 0.02:
        yield _(
            "On the cases it was fitted to, the rule gets {accuracy} right, which overstates it.",
            accuracy=PERCENT(training),
        )
