"""The report of an analysis, in reading order.

A fit that gives the table of a scorecard, or of a logistic or an ordinal model, is reported by
that table. Any other is reported as a discriminant analysis.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from discrim.i18n import _
from discrim.report.content import (
    accuracy,
    assumptions,
    confusion,
    data,
    diagnostics,
    equations,
    functions,
    logistic,
    matrices,
    ordinal,
    permutation,
    rules,
    scorecard,
    separation,
)
from discrim.report.content.captions import analysis_charts as charts
from discrim.report.content.facts import Facts
from discrim.report.document import Chart, Figures, Finding, Grid, Item, Overview, Section

__all__ = ["charts", "overview", "sections"]


def overview(facts: Facts) -> Overview:
    title = replace(facts.method.title, values={"group": facts.named(facts.settings["group"])})
    return Overview(title, data.subtitle(facts), list(_findings(facts)), confusion.key_table(facts))


def _findings(facts: Facts) -> Iterator[Finding]:
    is_logistic, is_ordinal = bool(facts.table("logistic_fit")), bool(facts.table("ordinal_fit"))
    yield accuracy.accuracy_finding(facts, of_probabilities=is_logistic)
    yield permutation.permutation_finding(facts)
    if facts.table("scorecard"):
        yield scorecard.card_finding(facts)
        yield scorecard.columns_finding(facts)
    elif is_logistic:
        yield logistic.model_finding(facts)
        yield logistic.terms_finding(facts)
        yield logistic.calibration_finding(facts)
    elif is_ordinal:
        yield ordinal.model_finding(facts)
        yield ordinal.variables_finding(facts)
        yield ordinal.assumption_finding(facts)
    else:
        yield separation.difference_finding(facts)
        yield separation.variables_finding(facts)
        yield assumptions.assumptions_finding(facts)
    yield rules.rule_finding(facts, uses_order=is_ordinal)
    yield data.data_finding(facts)


def sections(facts: Facts, figures: Figures) -> list[Section]:
    steps = [*separation.selection_tables(facts), *figures("stepwise")]
    selection = Section("selection", _("Selection of variables"), steps)
    deciding = [
        *facts.results.rule_in_words,
        *functions.rule_tables(facts),
        *rules.own_tables(facts),
    ]
    deciding += figures("effects", "territorial", "boundary", "components", "robust_distances")
    rule = Section("rule", _("Classification rule"), deciding)
    measures = [*confusion.accuracy_tables(facts), *figures("confusion", "roc", "calibration")]
    measures += [*diagnostics.cutoff_grid(facts), *figures("cost", "gains")]
    measures += [*permutation.permutation_grid(facts), *confusion.misclassified_grid(facts)]
    validation = Section("accuracy", _("Accuracy"), measures)
    canonical = [*functions.canonical_tables(facts), *figures("loadings", "canonical_3d")]
    canonical += functions.rotated_tables(facts)  # The figures are of the original functions.
    if canonical and not facts.method.uses_canonical_functions:
        canonical.insert(0, _("These functions describe the groups. The rule does not use them."))
    describing = [
        Section("differences", _("How the groups differ"), [*separation.difference_tables(facts)]),
        Section("canonical", _("Canonical functions"), canonical),
    ]
    by_hand = [*matrices.matrix_tables(facts), *separation.indicator_tables(facts)]
    closing = [
        Section("assumptions", _("Assumptions"), [*assumptions.assumption_tables(facts)]),
        Section("matrices", _("Matrices"), by_hand),
    ]

    def opening(*items: Item) -> list[Section]:
        return [Section("findings", _("Findings"), items), data.data_section(facts), selection]

    appendix = _appendix(facts, [*describing, *closing], figures("canonical"))
    if facts.table("scorecard"):
        bins = [scorecard.information_grid(facts), *figures("bins", "effects", "boundary")]
        model = Section("model", _("Bins"), bins)
        return [*opening(*scorecard.card_items(facts)), model, validation, *appendix]
    if facts.table("logistic_fit"):
        first = opening(*equations.logistic_equations(facts), *figures("probabilities"))
        tables = [*logistic.logistic_tables(facts), *figures("odds_ratios")]
        model = Section("model", _("Logistic model"), tables)
        return _for_a_paper(facts, [*first, model, rule, validation, *appendix])
    first = opening(*figures("canonical"), *equations.discriminant_equations(facts))
    return [*first, *describing, rule, validation, *closing]


def _for_a_paper(facts: Facts, sections: Sequence[Section]) -> list[Section]:
    """Of a logistic model, what repeats a table or answers no option that was given is optional."""
    settings = facts.settings
    needed = {
        **dict.fromkeys(("probabilities", "territorial", "confusion", "gains"), False),
        "effects": settings.get("terms"),
        "cost": settings.get("costs") or settings.get("cutoff"),
        "misclassified": settings.get("id"),
        "hosmer_lemeshow": facts.has("hosmer_lemeshow", "p"),
    }

    def marked(item: Item) -> Item:
        if isinstance(item, Chart):
            return replace(item, optional=not needed.get(item.name, True))
        if isinstance(item, Grid):
            headline = item.source == "confusion" and not item.auxiliary
            return replace(item, optional=not (headline or needed.get(item.source, True)))
        return item

    return [replace(section, items=list(map(marked, section.items))) for section in sections]


def _appendix(facts: Facts, sections: Sequence[Section], scores: list[Item]) -> list[Section]:
    """The discriminant analysis beside a model that owes nothing to it."""
    preface = _(
        "What follows describes the groups by discriminant analysis. The logistic model does "
        "not use it, and assumes neither normality nor equal covariances."
    )
    rotated = facts.settings.get("rotate") or facts.settings.get("rotate_coefficients")
    more: dict[str, list[Item]] = {"differences": [preface], "canonical": scores}
    return [
        Section(
            section.id,
            _("Appendix: {title}", title=section.title),
            [*more.get(section.id, []), *section.items],
            optional=not (section.id == "canonical" and rotated),
        )
        for section in sections
    ]
