"""Priors and costs, keyed by group, and the cut-off and doubt."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypedDict

from discrim.errors import OptionError, suggestion
from discrim.i18n import _
from discrim.options.declaration import Option, topic
from discrim.options.kinds import GroupName, Share, Text, Texts, word
from discrim.options.method import METHOD
from discrim.options.values import as_float, as_list, choice, flag, label, wrong_value

Priors = str | Mapping[Any, float] | Sequence[str]
Costs = Mapping[tuple[Any, Any], float] | Iterable[tuple[Any, Any, Any]]

PRIOR_KINDS = ("proportional", "equal")


def group_index(option: str, group: Any, groups: Sequence[str]) -> int:
    """The position of a group that an option names, whatever its letter case or number style."""
    name = label(group)
    if name in groups:
        return groups.index(name)
    for index, known in enumerate(groups):
        if known.casefold() == name.strip().casefold() or as_float(known) == as_float(name):
            return index
    message = _(
        "{option} names the group '{group}', which is not in the data. {hint}",
        option=flag(option),
        group=name,
        hint=suggestion(name, groups),
    )
    raise OptionError(message, option)


def parse_priors(priors: Priors | None) -> str | dict[str, float]:
    """One of `PRIOR_KINDS`, or a number per group."""
    if priors is None:
        return PRIOR_KINDS[0]
    if hasattr(priors, "items"):
        pairs = [(label(group), value) for group, value in priors.items()]
    else:
        words = [str(word) for word in as_list(priors)]
        if len(words) == 1 and "=" not in words[0]:
            return choice("priors", words[0], PRIOR_KINDS)
        if not all("=" in word for word in words):
            message = _("Give each prior with its group, as in good=0.9 bad=0.1.")
            raise OptionError(message, "priors")
        pairs = [(word.rpartition("=")[0], word.rpartition("=")[2]) for word in words]
    parsed: dict[str, float] = {}
    for group, value in pairs:
        if group in parsed:
            raise _named_twice(group)
        parsed[group] = as_float(value)
        if not 0 <= parsed[group] < math.inf:
            message = _(
                "The prior of '{group}' must be a number of at least 0, not '{value}'.",
                group=group,
                value=str(value),
            )
            raise OptionError(message, "priors")
    if len(parsed) > 1 and sum(map(bool, parsed.values())) < 2:
        raise OptionError(_("Give at least two groups a prior above 0."), "priors")
    return parsed


def _named_twice(group: str) -> OptionError:
    return OptionError(_("The group '{group}' has two priors. Give one.", group=group), "priors")


def prior_weights(priors: Priors | None, groups: Sequence[str]) -> list[float] | None:
    """Unscaled priors in the order of `groups`; None stands for the sample's shares."""
    parsed = parse_priors(priors)
    if isinstance(parsed, str):
        return [1.0] * len(groups) if parsed == "equal" else None
    weights: dict[int, float] = {}
    for group, value in parsed.items():
        if (index := group_index("priors", group, groups)) in weights:
            raise _named_twice(group)
        weights[index] = value
    if missing := [group for index, group in enumerate(groups) if index not in weights]:
        message = _("Give a prior for every group. Missing: {groups}.", groups=missing)
        raise OptionError(message, "priors")
    return [weights[index] for index in range(len(groups))]


def parse_costs(costs: Costs | None) -> list[tuple[str, str, float]]:
    """Triples of the actual group, the predicted group and the cost."""
    if isinstance(costs, Mapping):
        entries = [[*as_list(pair), value] for pair, value in costs.items()]
    else:
        entries = [as_list(entry) for entry in as_list(costs)]
        # With three numbered groups, a matrix would pass for three costs.
        if len(entries) == 3 and not any(isinstance(cell, str) for row in entries for cell in row):
            message = _("Give the costs as a dict by (actual, predicted), not as a matrix.")
            raise OptionError(message, "costs")
    parsed = []
    for entry in entries:
        if len(entry) != 3:
            message = _("Give each cost as the actual group, the predicted group and a number.")
            raise OptionError(message, "costs")
        actual, predicted, cost = label(entry[0]), label(entry[1]), as_float(entry[2])
        if not 0 <= cost < math.inf:
            message = _(
                "The cost of assigning '{actual}' to '{predicted}' must be a number of at least "
                "0, not '{value}'.",
                actual=actual,
                predicted=predicted,
                value=str(entry[2]),
            )
            raise OptionError(message, "costs")
        parsed.append((actual, predicted, cost))
    return parsed


def cost_matrix(costs: Costs | None, groups: Sequence[str]) -> list[list[float]] | None:
    """Rows are actual groups and columns predicted ones; None when every error costs 1."""
    if not (entries := parse_costs(costs)):
        return None
    matrix = [[float(actual != predicted) for predicted in groups] for actual in groups]
    given: dict[tuple[int, int], float] = {}
    for actual, predicted, cost in entries:
        row, column = group_index("costs", actual, groups), group_index("costs", predicted, groups)
        if given.setdefault((row, column), cost) != cost:
            message = _(
                "Assigning '{actual}' to '{predicted}' has two costs. Give one.",
                actual=actual,
                predicted=predicted,
            )
            raise OptionError(message, "costs")
        matrix[row][column] = cost
    return matrix


def groups_named(options: Mapping[str, Any]) -> tuple[str, ...]:
    """In a workflow's checked options."""
    priors = options["priors"] if isinstance(options["priors"], Mapping) else ()
    in_costs = (group for *pair, _cost in options["costs"] or () for group in pair)
    single = (options.get(name) for name in ("positive", "reference"))
    return tuple(label(group) for group in (*priors, *in_costs, *single) if group is not None)


def parse_cutoff(cutoff: Any) -> float | str:
    """A probability, or the words that say how to choose one."""
    measure, sign, target = (part.strip() for part in str(cutoff).casefold().rpartition("="))
    if not sign and target == "youden":
        return target
    if not sign and 0 < as_float(target) < 1:
        return as_float(target)
    if measure in ("sensitivity", "specificity") and 0 < as_float(target) <= 1:
        return f"{measure}={word(as_float(target))}"
    expected = _("a probability such as 0.3, or youden, sensitivity=0.9 or specificity=0.9")
    raise wrong_value("cutoff", cutoff, expected)


class GroupPriors(Text):
    """One of `PRIOR_KINDS`, or a number for each group."""

    many = True

    def check(self, option: str, value: Any) -> str | dict[str, float]:
        return parse_priors(value)

    def words(self, setting: Any) -> list[str]:
        if isinstance(setting, str):
            return [setting]
        return [f"{group}={word(prior)}" for group, prior in setting.items()]


class ErrorCosts(Texts):
    """A cost for some pairs of an actual and a predicted group."""

    metavar = "ACTUAL PREDICTED VALUE"

    def check(self, option: str, value: Any) -> list[tuple[str, str, float]]:
        return parse_costs(value)

    def setting(self, value: Any) -> list[list[Any]]:
        return [list(entry) for entry in value]


@topic(METHOD)
class PriorOptions(TypedDict, total=False):
    """The decision's options that `analyze` alone takes."""

    priors: Annotated[
        Priors | None,
        Option(
            _("Priors"),
            _("proportional (the default), equal, or one for each group: good=0.9 bad=0.1."),
            GroupPriors(),
        ),
    ]
    positive: Annotated[
        Any,
        Option(
            _("Positive group"),
            _("The group that sensitivity, the ROC curve and the cut-off speak of."),
            GroupName(),
        ),
    ]
    cutoff: Annotated[
        float | str | None,
        Option(
            _("Cut-off"),
            _(
                "Two groups: the probability from which a case is positive. To choose it from the "
                "data: youden, sensitivity=0.9 or specificity=0.9."
            ),
            check=parse_cutoff,
        ),
    ]
    doubt: Annotated[
        float | None,
        Option(
            _("Doubt"),
            _("A case whose largest probability is lower than this stays undecided."),
            Share(),
        ),
    ]


@topic(METHOD)
class CostOptions(TypedDict, total=False):
    """Those of both `analyze` and `compare`."""

    costs: Annotated[
        Costs | None,
        Option(
            _("Costs of errors"),
            _("The cost of assigning one group's case to another. Errors not named cost 1."),
            ErrorCosts(),
        ),
    ]
