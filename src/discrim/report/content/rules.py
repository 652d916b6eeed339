"""What a fit says of its own rule, and the findings that lead to other rules."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from discrim.i18n import Message, _
from discrim.numerics.robust.outliers import far_cases
from discrim.options.values import flag
from discrim.report.content.facts import Facts
from discrim.report.content.layout import column
from discrim.report.content.odds import odds_columns, odds_notes, per_step
from discrim.report.document import Finding, Grid, Item

# The chance that normal groups give a case so far out, anywhere in the table.
_ATYPICAL = 0.001


def rule_finding(facts: Facts, *, uses_order: bool = False) -> Finding:
    lead = [*facts.results.findings, *_outliers(facts), *(() if uses_order else _order(facts))]
    caution = facts.model.caution
    return Finding(_("Rule"), lead, details=[caution] if caution else [])


def own_tables(facts: Facts) -> Iterator[Item]:
    """The tables that the method has captioned, each as it is but for readable odds ratios."""
    for source, (title, reading) in facts.method.captions.items():
        if not (table := facts.table(source)):
            continue
        names = takewhile(lambda name: name != "odds_ratio", table.columns)
        series = [column(facts, table, name) for name in names]
        notes: tuple[Message, ...] = ()
        if "odds_ratio" in table.columns:
            table = per_step(facts, table)
            series, notes = series + odds_columns(table), odds_notes(facts, table)
        yield Grid(source, title, reading, series, notes)


def _outliers(facts: Facts) -> Iterator[Message]:
    if "robust" not in facts.method.option_names() or facts.settings.get("robust"):
        return
    sample, cases = facts.sample, facts.table("least_typical")
    if cases and (facts.has_given_priors or facts.settings["costs"] or facts.settings["cutoff"]):
        # These can assign an ordinary case to a group that it is far from.
        cases = cases.take(cases["group"] == cases["predicted"])
    farthest = cases.cells("typicality")[0] if cases else None
    # A rare level is atypical by itself, and robust estimates would not set it aside.
    indicators = any(term.categorical for term in facts.model.schema.terms)
    atypical = farthest is not None and farthest * facts.counts.sum() < _ATYPICAL
    if (atypical and not indicators) or far_cases(sample.x, sample.y, sample.weight_array()).any():
        with_method = _("{method} with {--robust}", method=flag("method", facts.method.name))
        yield _(
            "Some cases lie far from their group, and can distort its mean and covariance. "
            "{robust} lists such outliers and fits the rule without them.",
            robust=with_method if "method_used" in facts.settings else flag("robust"),
        )


def _order(facts: Facts) -> Iterator[Message]:
    """Groups that are numbers or were put in an order, and whose centroids keep that order."""
    groups, centroids = facts.groups, facts.table("centroids")
    if len(groups) < 3 or not centroids:
        return
    numbered = all(group.lstrip("-").replace(".", "", 1).isdigit() for group in groups)
    ordered = numbered or facts.settings.get("groups") or groups != sorted(groups)
    steps = np.diff(centroids.matrix("value", group=groups, function=[1])[:, 0])
    if ordered and ((steps > 0).all() or (steps < 0).all()):
        yield _(
            "The groups lie in their own order along the first canonical function. If they are "
            "ranks, such as grades or stages, {--method ordinal} uses that order."
        )
