"""What moving the cut-off would cost and gain."""

import numpy as np

from discrim.i18n import _
from discrim.report.content.facts import Facts
from discrim.report.content.vocabulary import with_value
from discrim.report.plots.plot import COLOURS, INK, MUTED, Plot
from discrim.report.plots.validation import unit_square
from discrim.report.text import CUTOFF


def cost(plot: Plot, facts: Facts) -> None:
    table, in_force = facts.tables["cutoffs"], facts.model.decision.cutoff_in_force
    cutoffs = table.numbers("cutoff")
    costs, rates = plot.panels(4.4, rows=2, sharex=True)
    costs.plot(cutoffs, table.numbers("expected_cost"), color=INK)
    costs.set(ylabel=plot.wrapped(_("Expected cost"), 24), ylim=(0, None))
    handles = rates.plot(cutoffs, table.numbers("sensitivity"), color=COLOURS[0])
    handles += rates.plot(cutoffs, table.numbers("specificity"), "-.", color=COLOURS[1])
    labels = [plot.text(_("Sensitivity")), plot.text(_("Specificity"))]
    label = _("Cut-off for the probability of '{group}'", group=plot.name(str(facts.positive)))
    rates.set(xlabel=plot.text(label), xlim=(0, 1), ylim=(-0.02, 1.02))
    plot.percent_axis(rates.yaxis)
    for axes in (costs, rates):
        axes.grid()
    if in_force is not None:
        lines = [axes.axvline(in_force, color=MUTED, ls="--", lw=1) for axes in (costs, rates)]
        handles.append(lines[0])
        labels.append(plot.text(with_value(_("Cut-off"), CUTOFF(in_force))))
    plot.legend(handles, labels)


def gains(plot: Plot, facts: Facts) -> None:
    roc, table = facts.tables["roc"], facts.tables["cutoffs"]
    group, prevalence = plot.name(str(facts.positive), 18), facts.prevalence
    axes = unit_square(
        plot,
        _("Share of all cases above the cut-off"),
        _("Share of '{group}' above the cut-off", group=group),
    )
    found = roc.numbers("true_positive_rate")
    taken = prevalence * found + (1 - prevalence) * roc.numbers("false_positive_rate")
    axes.plot(taken, found, color=COLOURS[0])
    handles = axes.plot([0, prevalence, 1], [0, 1, 1], color=MUTED, linestyle=":", linewidth=1)
    labels = [plot.text(_("Perfect ranking"))]
    cutoffs, in_force = table.numbers("cutoff"), facts.model.decision.cutoff_in_force
    points = np.column_stack([table.numbers("share_positive"), table.numbers("sensitivity")])
    labelled = [np.zeros(2), np.ones(2)]
    for own in points[cutoffs == in_force]:
        handles += axes.plot(*own, "o", color=COLOURS[1], mec="white", ms=8, zorder=3)
        labels.append(plot.text(with_value(_("Cut-off"), CUTOFF(in_force))))
        labelled.append(own)
    for cutoff in (0.5, 0.2, 0.1, 0.05, 0.8, 0.02, 0.01, 0.3):
        (point,) = points[cutoffs == cutoff]
        if np.linalg.norm(labelled - point, axis=1).min() > 0.1:
            labelled.append(point)
            axes.plot(*point, "o", color=COLOURS[0], ms=3.5)
            text = plot.text(CUTOFF(cutoff))
            axes.annotate(text, tuple(point), (4, -9), textcoords="offset points", size=8)
    axes.legend(handles, labels, loc="lower right")
