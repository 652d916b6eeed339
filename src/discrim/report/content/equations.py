"""The fitted functions written out, with digits enough to work a case by hand."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.numerics.formula import Formula, Input, Polynomial, Step, Value, multiplied_out
from discrim.report.content.facts import Facts
from discrim.report.document import Equation, Formulas, Item, Text
from discrim.report.text import COEFFICIENT, PRECISE, Number, Style
from discrim.tables import Table

_MOST_EQUATIONS = 6
_MOST_CANONICAL_EQUATIONS = 3
_MOST_QUADRATIC_VARIABLES = 5
_MOST_TERMS, _MOST_TERMS_IN_ALL = 60, 150


def sizes_of(facts: Facts, variables: Sequence[str | None]) -> Floats:
    """About the largest value that each variable takes."""
    means, sds = facts.spreads(variables)
    return np.abs(means) + 3 * sds


def working_styles(sizes: Floats) -> list[Style]:
    """Decimals enough for each coefficient that a score worked out by hand is right to 0.001.

    Four would not do for a variable such as a year, whose terms are large and nearly cancel.
    """
    magnitudes = np.log10(np.maximum(sizes, 1.0))
    return [replace(COEFFICIENT, decimals=int(size) + 4, working=True) for size in magnitudes]


def equation(facts: Facts, left: Text, right: Polynomial) -> Equation:
    """The constant, the variables in the model's order, and then their products."""
    variables = facts.model.schema.variables
    order = {name: position for position, name in enumerate(variables)}
    products = {tuple(sorted(names, key=order.__getitem__)): c for names, c in right.items() if c}
    ranked = sorted(products, key=lambda names: (len(names), [order[name] for name in names]))
    size = dict(zip(variables, sizes_of(facts, variables), strict=True))
    sizes = np.array([math.prod(size[name] for name in names) for names in ranked])
    return written(left, {names: products[names] for names in ranked}, sizes)


def written(left: Text, right: Polynomial, sizes: Floats) -> Equation:
    styles = [replace(style, trimmed=True) for style in working_styles(sizes)]
    terms = list(zip(map(Number, right.values(), styles), right, strict=True))
    return Equation(left, terms or [(COEFFICIENT(0), ())])


def _tabled(table: Table, coefficient: str) -> Polynomial:
    names = [() if name is None else (name,) for name in table.cells("variable")]
    return dict(zip(names, table.numbers(coefficient).tolist(), strict=True))


def _formula_of(facts: Facts) -> Formula | None:
    """Of variables that are names only."""
    schema = facts.model.schema
    levels = {c.name: {level: Step(level) for level in c.levels or ()} for c in schema.predictors}
    names = zip(schema.variables, schema.whole_names, strict=True)
    inputs = [Input(name, None, column, levels.get(column, {})) for name, column in names]
    return facts.model.rule.formula(inputs)


def _scores_of(facts: Facts) -> dict[str, Value]:
    """Each group's evidence with its log prior, as the model that scores has them."""
    formula, decision = _formula_of(facts), facts.model.decision
    assert formula is not None
    scores = list(formula.evidence)
    if decision.priors is not None:
        scores = list(map(operator.add, scores, decision.log_priors.tolist()))
    return dict(zip(facts.groups, scores, strict=True))


def _possible_groups(facts: Facts) -> list[str]:
    """A group with a prior of 0 has no probability, and so no equation."""
    priors = facts.model.decision.priors
    return facts.groups if priors is None else list(compress(facts.groups, priors > 0))


def log_odds(facts: Facts, group: str, reference: str) -> tuple[str, Polynomial]:
    """The two sides of an equation."""
    scores = _scores_of(facts)
    return f"ln(P({group}) / P({reference}))", multiplied_out(scores[group] - scores[reference])


def _formulas(title: Message, reading: Message, equations: Sequence[Equation]) -> list[Item]:
    """Equations too long to read are left to their table."""
    sizes = [len(one.terms) for one in equations]
    if max(sizes) > _MOST_TERMS or sum(sizes) > _MOST_TERMS_IN_ALL:
        return [
            _("{title}: too long to write out; the coefficients are tabled below.", title=title)
        ]
    return [Formulas(title, reading, equations)]


def logistic_equations(facts: Facts) -> list[Item]:
    reference, groups = facts.row("logistic_fit")["reference"], _possible_groups(facts)
    reference = reference if reference in groups else groups[0]
    groups = [group for group in groups if group != reference]
    if len(groups) > _MOST_EQUATIONS:
        return []
    equations = [equation(facts, *log_odds(facts, group, reference)) for group in groups]
    reading = _("P is a case's probability of being in the group, and ln the natural logarithm.")
    if not np.allclose(_prior_factors(facts), 1):
        reading = _(
            "These are the log odds under the given priors, as cases are scored. The constants in "
            "the table of coefficients are for groups as common as they are in the data."
        )
    items = [*_formulas(_("Logistic model"), reading, equations), *decision_in_words(facts)]
    return [*items, *_missing_values(facts, items)]


def _missing_values(facts: Facts, items: Sequence[Item]) -> Iterator[Message]:
    """What to put into the equations among these items for a value that a case lacks."""
    if not any(isinstance(item, Formulas) for item in items):
        return
    if any(column.filled for column in facts.model.schema.predictors):
        yield _("A missing value is first filled in from the others, as the saved model does it.")
    if any(column.indicator for column in facts.model.schema.predictors):
        yield _(
            "A term marked {mark} is 1 if the case lacks that value, and 0 otherwise.",
            mark=_("(missing)"),
        )


def _prior_factors(facts: Facts) -> Floats:
    """Each group's prior over its share of the cases."""
    return np.asarray(facts.model.decision.priors / (facts.counts / facts.counts.sum()))


def discriminant_equations(facts: Facts) -> list[Item]:
    # With two groups the one canonical function is Fisher's, rescaled.
    if facts.table("fisher_coefficients"):
        reading = fisher_reading(facts, facts.row("fisher_cutoff"))
        y = equation(facts, "y", log_odds(facts, *facts.groups)[1] | {(): 0.0})
        items = [*_formulas(_("Fisher's discriminant function"), reading, [y]), *_doubt(facts)]
    else:
        items = [*_rule_equations(facts), *_canonical_equations(facts)]
    return [*items, *_missing_values(facts, items)]


def _rule_equations(facts: Facts) -> list[Item]:
    n_variables = len(facts.model.schema.variables)
    table = facts.table("classification_functions")
    if len(facts.groups) > _MOST_EQUATIONS or (not table and n_variables > _MOST_TERMS):
        return []
    if (formula := _formula_of(facts)) is None:
        return []
    if formula.cumulative_logits:
        return _cumulative_equations(facts, formula)
    if not table and n_variables > _MOST_QUADRATIC_VARIABLES:
        return []
    groups, scores = _possible_groups(facts), _scores_of(facts)
    functions = [multiplied_out(scores[group]) for group in groups]
    if table:  # The tabled functions differ from the rule's by a term that all groups share.
        tabled, first = _tabled(table.where(group=groups[0]), "coefficient"), functions[0]
        functions = [
            {names: tabled[names] + (own.get(names, 0) - first.get(names, 0)) for names in tabled}
            for own in functions
        ]
    pairs = zip(groups, functions, strict=True)
    equations = [equation(facts, f"f({group})", function) for group, function in pairs]
    items = _formulas(_("Classification functions"), classification_reading(facts), equations)
    return [*items, *(decision_in_words(facts) if _is_moved(facts) else _doubt(facts))]


def _cumulative_equations(facts: Facts, formula: Formula) -> list[Item]:
    equations = [
        equation(facts, f"ln(P(≤ {group}) / P(> {group}))", multiplied_out(logit))
        for group, logit in zip(facts.groups[:-1], formula.cumulative_logits, strict=True)
    ]
    reading = _("A group's probability is P(≤ it) less that of the group before.")
    factors = _prior_factors(facts)
    if not np.allclose(factors, 1):
        reading = _(
            "A group's probability is P(≤ it) less that of the group before. To apply the priors, "
            "multiply the probabilities by these numbers and divide them by their sum: {factors}.",
            factors=[
                Message("{group} × {factor}", {"group": group, "factor": PRECISE(factor)})
                for group, factor in zip(facts.groups, factors, strict=True)
            ],
        )
    return [*_formulas(_("Ordinal model"), reading, equations), *decision_in_words(facts)]


def _canonical_equations(facts: Facts) -> list[Item]:
    table = facts.table("canonical_coefficients")
    if not table:
        return []
    numbers = table.distinct("function")[:_MOST_CANONICAL_EQUATIONS]
    equations = [equation(facts, f"z{n}", _tabled(table.where(function=n), "raw")) for n in numbers]
    whole = len(numbers) == facts.n_functions
    title = _("Canonical functions") if whole else _("Leading canonical functions")
    return _formulas(
        title, _("They give a case's canonical scores, the axes of the plots."), equations
    )


def fisher_reading(facts: Facts, point: dict[str, float | None]) -> Message:
    midpoint, cutoff = PRECISE(point["midpoint"]), PRECISE(point["cutoff"])
    if point["cutoff"] is None:
        return _(
            "The discrimination constant, midway between the groups' means, is {midpoint}.",
            midpoint=midpoint,
        )
    groups = {"first": facts.groups[0], "second": facts.groups[1]}
    if cutoff.text("en") == midpoint.text("en"):
        return _(
            "A case goes to '{first}' if y is above the discrimination constant, {midpoint}, and "
            "to '{second}' if it is below.",
            midpoint=midpoint,
            **groups,
        )
    return _(
        "A case goes to '{first}' if y is above {cutoff}, and to '{second}' if it is below. This "
        "is the discrimination constant, {midpoint}, moved by the priors and by any costs or "
        "cut-off.",
        cutoff=cutoff,
        midpoint=midpoint,
        **groups,
    )


def _is_moved(facts: Facts) -> bool:
    """Whether a case can go to another group than its most probable."""
    return facts.model.decision.costs is not None or facts.model.decision.cutoff is not None


def classification_reading(facts: Facts) -> Message:
    if _is_moved(facts):
        return _(
            "A group's probability is exp(f) over the sum of that for all groups. The costs or the "
            "cut-off can assign a case to another group than its most probable."
        )
    return _("A case goes to the group whose function is largest.")


def decision_in_words(facts: Facts) -> list[Message]:
    """How a case's probabilities give its group."""
    decision = facts.model.decision
    if decision.positive is not None and (cutoff := decision.cutoff_in_force) is not None:
        values = {"group": facts.groups[decision.positive], "cutoff": PRECISE(cutoff)}
        rule = _("A case goes to '{group}' when its probability is above {cutoff}.", **values)
        if decision.cutoff is not None:
            rule = _("A case goes to '{group}' when its probability is {cutoff} or more.", **values)
    elif decision.costs is not None:
        rule = _("A case goes to the group of least expected cost.")
    else:
        rule = _("A case goes to its most probable group.")
    return [rule, *_doubt(facts)]


def _doubt(facts: Facts) -> list[Message]:
    if (doubt := facts.model.decision.doubt) is None:
        return []
    return [_("A case whose largest probability is below {doubt} stays undecided.", doubt=doubt)]
