"""The report of a comparison study, in reading order."""

from collections.abc import Iterator

from discrim.i18n import Message, _
from discrim.report.content import data
from discrim.report.content.facts import Facts
from discrim.report.content.study import differences, findings, tables
from discrim.report.content.study.curves import StudyCurves
from discrim.report.content.study.tables import MOST_GROUP_PANELS
from discrim.report.document import Chart, Figures, Overview, Section
from discrim.report.text import COUNT, FRACTION


def overview(facts: Facts) -> Overview:
    curves = StudyCurves(facts)
    found = [
        findings.advice_finding(curves),
        findings.best_finding(curves),
        differences.methods_finding(facts),
        differences.priors_finding(facts),
        findings.smallest_group_finding(facts),
        findings.enough_data_finding(curves),
        findings.failures_finding(curves),
        findings.predictors_finding(facts),
        data.data_finding(facts),
    ]
    title = _("Comparison of classifiers for {group}", group=facts.named(facts.settings["group"]))
    return Overview(title, data.subtitle(facts), found, tables.at_largest_size(curves))


def charts(facts: Facts) -> Iterator[Chart]:
    band = _("Lines are means over the repeats, and bands reach one standard deviation each way.")
    flags = (_("A cross marks a point at which over 10% of the fits failed."),)
    notes = flags if StudyCurves(facts).unreliable.any() else ()
    cut = _("Only the {shown} smallest groups are drawn.", shown=MOST_GROUP_PANELS)
    by_group = (*notes, cut) if len(facts.groups) > MOST_GROUP_PANELS else notes
    yield Chart("learning_curves", _("Learning curves: accuracy"), band, notes)
    yield Chart("group_curves", _("Learning curves: accuracy in each group"), band, by_group)
    yield Chart("balanced_curves", _("Learning curves: balanced accuracy"), band, notes)
    if facts.settings.get("costs"):
        yield Chart("cost_curves", _("Learning curves: expected cost"), band, notes)


def sections(facts: Facts, figures: Figures) -> list[Section]:
    curves = StudyCurves(facts)
    overall = [
        *design_in_words(facts),
        tables.by_fraction(curves, "accuracy", _("Accuracy by training size")),
        *figures("balanced_curves"),
        tables.by_fraction(curves, "balanced_accuracy", _("Balanced accuracy by training size")),
    ]
    if cost := figures("cost_curves"):
        title = _("Expected cost by training size")
        overall += [*cost, tables.by_fraction(curves, "expected_cost", title)]
    opening = [tables.at_largest_size(curves), *figures("learning_curves")]
    groups = [*figures("group_curves"), *tables.by_group(curves)]
    return [
        Section("findings", _("Findings"), opening),
        Section("curves", _("Accuracy by training size"), [*overall, *tables.data_needed(facts)]),
        Section("groups", _("Accuracy by group"), groups),
        Section("differences", _("Methods and priors"), [*tables.effects(facts)]),
        data.data_section(facts),
        Section("everything", _("All measures"), [*tables.everything(facts)]),
    ]


def design_in_words(facts: Facts) -> Iterator[Message]:
    settings = facts.settings
    repeats = COUNT(settings["repeats"])
    if settings["design"] == "bootstrap":
        yield _(
            "Repeats: {repeats}. Each draws its training cases with replacement, and tests on the "
            "cases not drawn. All methods see the same samples.",
            repeats=repeats,
        )
    elif settings["design"] == "resubstitution":
        yield _(
            "Repeats: {repeats}. Each draws its training cases without replacement, and tests on "
            "all cases. All methods see the same samples.",
            repeats=repeats,
        )
    elif settings["test_size"] is None:
        yield _(
            "Repeats: {repeats}. Each trains on growing samples of the data, and tests on the "
            "given test set. All methods see the same samples.",
            repeats=repeats,
        )
    else:
        yield _(
            "Repeats: {repeats}. Each sets {share} of the cases aside for testing, and trains on "
            "growing samples of the rest. All methods see the same samples.",
            repeats=repeats,
            share=FRACTION(settings["test_size"]),
        )
    if settings.get("subject"):
        yield _(
            "Whole subjects are drawn, so shares are of the subjects, and a training size is a "
            "sample's cases on average."
        )
