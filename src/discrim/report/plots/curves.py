"""The study's learning curves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from discrim.i18n import _
from discrim.report.content.facts import Facts
from discrim.report.content.study.curves import StudiedRule, StudyCurves
from discrim.report.content.study.tables import MOST_GROUP_PANELS
from discrim.report.content.vocabulary import METRICS
from discrim.report.plots.plot import INK, Plot, colour, marker


def learning_curves(plot: Plot, facts: Facts) -> None:
    curves = StudyCurves(facts)
    _overall(plot, curves, "accuracy", curves.baseline)


def balanced_curves(plot: Plot, facts: Facts) -> None:
    _overall(plot, StudyCurves(facts), "balanced_accuracy", 1 / len(facts.groups))


def cost_curves(plot: Plot, facts: Facts) -> None:
    _overall(plot, StudyCurves(facts), "expected_cost", None)


def _overall(plot: Plot, curves: StudyCurves, metric: str, baseline: float | None) -> None:
    heading, style = METRICS[metric]
    axes = plot.axes(3.4, _("Training size"), heading)
    handles, labels = _draw(axes, curves, metric, None), _labels(plot, curves.rules)
    if style.percent:
        plot.percent_axis(axes.yaxis)
    if baseline is not None:
        handles.append(axes.axhline(baseline, color=INK, linestyle=":", linewidth=1.2))
        labels.append(plot.text(_("Always the largest group")))
    plot.legend(handles, labels)


def group_curves(plot: Plot, facts: Facts) -> None:
    curves = StudyCurves(facts)
    groups = curves.smallest_groups(MOST_GROUP_PANELS)
    columns = 2 if len(groups) in (2, 4) else 3
    rows = -(-len(groups) // columns)
    panels = plot.panels(1.2 + 1.9 * rows, rows, columns, sharey=True)
    names = plot.names(groups, 66 // columns)
    for axes, group, name in zip(panels, groups, names, strict=False):
        handles = _draw(axes, curves, "recall", group)
        axes.set_title(name)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        plot.percent_axis(axes.yaxis)
    for axes in panels[len(groups) :]:
        axes.set_visible(False)
    for axes in panels[len(groups) - columns : len(groups)]:
        axes.set_xlabel(plot.wrapped(_("Training size"), 60 // columns))
    for axes in panels[::columns]:
        axes.set_ylabel(plot.text(_("Accuracy")))
    plot.legend(handles, _labels(plot, curves.rules))


def _labels(plot: Plot, rules: Sequence[StudiedRule]) -> list[str]:
    return [plot.text(rule.label(plot.name(rule.method_name))) for rule in rules]


def _draw(axes: Axes, curves: StudyCurves, metric: str, group: str | None) -> list[Line2D]:
    """A method keeps its colour and marker; equal priors are dashed and hollow."""
    methods = list(dict.fromkeys(rule.method for rule in curves.rules))
    mean, sd, least, most = (
        curves.values(metric, name, group) for name in ("mean", "sd", "min", "max")
    )
    low, high = np.maximum(mean - sd, least), np.minimum(mean + sd, most)
    # Methods take turns to mark the points, so that curves that coincide all show.
    stride = len(methods) if len(curves.sizes) >= 5 * len(methods) else 1
    lines = []
    for row, rule in enumerate(curves.rules):
        index, equal = methods.index(rule.method), rule.priors == "equal"
        axes.fill_between(curves.sizes, low[row], high[row], color=colour(index), alpha=0.11, lw=0)
        lines += axes.plot(
            curves.sizes,
            mean[row],
            color=colour(index),
            linestyle="--" if equal else "-",
            linewidth=1.3,
            marker=marker(index),
            markevery=(index % stride, stride),
            markersize=3.8,
            markerfacecolor="white" if equal else colour(index),
            markeredgewidth=0.8,
        )
        flagged = curves.unreliable[row]
        axes.plot(curves.sizes[flagged], mean[row, flagged], "x", color=INK, ms=7, zorder=3)
    axes.set_xlim(0, curves.sizes[-1] * 1.04)
    axes.grid(axis="y")
    return lines
