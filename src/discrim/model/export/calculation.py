"""A whole model as expressions: from the cells, through the rule's formula, to the decision."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from discrim.data import Schema
from discrim.errors import OutputError
from discrim.i18n import Message, _
from discrim.model.export.inputs import InputFormulas
from discrim.model.scoring import Scoring
from discrim.numerics.arrays import Floats
from discrim.numerics.decision import TIE, Decision
from discrim.numerics.formula import (
    Argument,
    Call,
    Input,
    LinearForm,
    Step,
    Value,
    call,
    exp,
    first_of,
    greatest,
    ln,
    total,
)
from discrim.options.values import flag

_MOST_NOTES = 30
_LOG_OF_ZERO = -1e100


@dataclass(frozen=True)
class Calculation:
    inputs: Mapping[str, Sequence[str]]  # the table's columns, with their levels
    variables: Sequence[Input]  # those that are used
    # Each step needs only those of the stages before. The first alone reads the table.
    stages: Sequence[Sequence[Step]]
    problem: Step  # why the row is not scored; empty if it is
    outputs: Mapping[str, Argument]


def steps_of(values: Iterable[Argument]) -> dict[Step, int]:
    """The steps that these values need, with their stages. A named constant is no step."""
    stages: dict[Step, int] = {}

    def first_stage(value: Argument) -> int:
        match value:
            case Step(value=int() | float()) if not isinstance(value, Input):
                return 0
            case Step():
                if value not in stages:
                    stages[value] = first_stage(value.value)
                return stages[value] + 1
            case LinearForm(weights=weights, variables=variables):
                used = [variables[j] for j in weights.nonzero()[0].tolist()]
                return max(map(first_stage, used), default=0)
            case Call():
                return max(map(first_stage, value.arguments))
        return 0

    for value in values:
        first_stage(value)
    return stages


def calculation_of(schema: Schema, scoring: Scoring, method: str, lang: str) -> Calculation:
    inputs = InputFormulas(schema, scoring.rule.takes_missing)
    formula = scoring.rule.formula(inputs.variables)
    if formula is None:
        message = _(
            "The rule of {method} is not a formula, so it cannot be exported. Score cases with "
            "the model itself, or fit one that is, as with {--method logistic}.",
            method=flag("method", method),
        )
        raise OutputError(message)
    results, doubts = _decided(formula.evidence, scoring.decision, schema.groups)
    problem = Step("problem", _first_note("problem", list(inputs.refusals()), lang))
    scored = call("empty", problem)
    outputs = {
        name: first_of([(scored, value)]) for name, value in {**results, **formula.columns}.items()
    }
    remarks = [
        *((doubt, _("undecided: no group is probable enough")) for doubt in doubts),
        *inputs.remarks(),
    ]
    remark = _first_note("remark", remarks, lang)
    outputs["note"] = first_of([(scored, remark)], problem)
    levels = {column.name: column.levels or () for column in schema.predictors}
    steps = steps_of(outputs.values())
    stages = [[step for step in steps if steps[step] == n] for n in range(max(steps.values()) + 1)]
    used = [variable for variable in inputs.variables if variable in steps]
    return Calculation(levels, used, stages, problem, outputs)


def _first_note(name: str, notes: Sequence[tuple[Value, Message]], lang: str) -> Argument:
    """Many notes take several steps, because a spreadsheet's formula is of limited length."""
    texts = [(condition, text.text(lang)) for condition, text in notes]
    parts = [first_of(texts[at : at + _MOST_NOTES]) for at in range(0, len(texts), _MOST_NOTES)]
    if len(parts) < 2:
        return first_of(texts)
    steps = [Step(f"{name} {number}", part) for number, part in enumerate(parts, start=1)]
    return first_of((call("present", step), step) for step in steps)


def _decided(
    evidence: Sequence[Value], decision: Decision, groups: Sequence[str]
) -> tuple[dict[str, Argument], list[Value]]:
    """`Decision`, step by step: the columns, and the condition for staying undecided if any."""
    if decision.priors is None:
        scores = [Step(f"score of {g}", value) for g, value in zip(groups, evidence, strict=True)]
        return {"predicted": _best(scores, groups, Step("best score", greatest(scores)))}, []
    scores = [
        Step(f"score of {g}", value + (ln(Step(f"prior of {g}", prior)) if prior else _LOG_OF_ZERO))
        for g, value, prior in zip(groups, evidence, decision.priors.tolist(), strict=True)
    ]
    best = Step("best score", greatest(scores))
    odds = [
        Step(f"odds of {g}", exp(score - best)) for g, score in zip(groups, scores, strict=True)
    ]
    whole = Step("sum of odds", total(odds))
    posteriors = [part / whole for part in odds]
    if decision.cutoff is not None and decision.positive is not None:
        positive = call(">=", posteriors[decision.positive], Step("cut-off", decision.cutoff) - TIE)
        predicted = first_of([(positive, groups[decision.positive])], groups[1 - decision.positive])
    elif decision.costs is not None:
        held = decision.priors.nonzero()[0].tolist()
        costs = decision.costs[held][:, held]
        predicted = _cheapest(costs, [posteriors[k] for k in held], [groups[k] for k in held])
    else:
        predicted = _best(scores, groups, best)
    doubts: list[Value] = []
    if decision.doubt is not None:
        doubts.append(call("<", call("/", 1.0, whole), Step("doubt", decision.doubt) - TIE))
        predicted = first_of([(doubts[0], None)], predicted)
    columns = {f"p_{g}": value for g, value in zip(groups, posteriors, strict=True)}
    return {"predicted": predicted, **columns}, doubts


def _cheapest(costs: Floats, posteriors: Sequence[Value], groups: Sequence[str]) -> Argument:
    """The group of least expected cost. A tie goes to the first."""
    expected = []
    for choice, column in zip(groups, costs.T.tolist(), strict=True):
        outcomes = zip(groups, column, posteriors, strict=True)
        terms = (Step(f"cost of {g} as {choice}", cost) * p for g, cost, p in outcomes if cost)
        expected.append(Step(f"expected cost of {choice}", total(terms)))
    least = Step("least cost", call("min", *expected))
    most = least + TIE * call("abs", least)
    reached = [(call(">=", most, cost), g) for cost, g in zip(expected, groups, strict=True)]
    return first_of(reached[:-1], groups[-1])


def _best(merits: Sequence[Value], groups: Sequence[str], best: Value) -> Argument:
    """A tie goes to the first group."""
    least = best - TIE * call("abs", best)
    reached = [(call(">=", merit, least), g) for merit, g in zip(merits, groups, strict=True)]
    return first_of(reached[:-1], groups[-1])
