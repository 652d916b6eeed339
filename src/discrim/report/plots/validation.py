"""How the validated predictions turned out."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from discrim.i18n import Message, _
from discrim.numerics.intervals import wilson
from discrim.report.content.captions import MOST_GROUPS, MOST_HISTOGRAMS, MOST_PANELS
from discrim.report.content.diagnostics import estimate
from discrim.report.content.facts import Facts
from discrim.report.plots.plot import COLOURS, INK, LETTER, MUTED, WIDTH, Plot
from discrim.report.text import AUC, COUNT, PERCENT, Style, columns_taken

_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#9cc8e4", "#08477a"])
_WHOLE_PERCENT = Style(0, percent=True)


def confusion(plot: Plot, facts: Facts) -> None:
    groups = facts.largest_groups(MOST_GROUPS)
    counts = facts.confusion[np.ix_(groups, groups)]
    shares = counts / np.maximum(facts.confusion[groups].sum(axis=1, keepdims=True), 1)
    names = plot.names([facts.groups[group] for group in groups], 20)
    longest, few = max(map(columns_taken, names)), len(groups) <= MOST_PANELS
    side = min(1.5 + 0.45 * len(groups), 4.9)
    slanted = longest * 0.085 > side / len(groups)
    axes = plot.axes(
        side + 0.5 + 0.045 * longest * slanted,
        _("Predicted group"),
        _("Actual group"),
        width=min(side + 1.5 + LETTER * longest, WIDTH),
    )
    edges = np.arange(len(groups) + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, shares, cmap=_SHADES, vmin=0, vmax=1, rasterized=not few)
    axes.set_xticks(range(len(groups)), names)
    if slanted:
        axes.tick_params("x", labelrotation=45 if few else 90, labelrotation_mode="xtick")
    axes.set_yticks(range(len(groups)), names)
    axes.invert_yaxis()
    axes.spines[:].set_visible(True)
    axes.tick_params(length=0, labelsize=9 if len(groups) <= MOST_HISTOGRAMS else 7.5)
    for row, column in np.argwhere(counts > 0) if len(groups) <= MOST_HISTOGRAMS else []:
        share = shares[row, column]
        label = plot.text(_WHOLE_PERCENT(share))
        if few:
            label = f"{plot.text(PERCENT(share))}\n{plot.text(COUNT(counts[row, column]))}"
        ink = "white" if share > 0.68 else INK
        axes.text(column, row, label, ha="center", va="center", color=ink, size=8.5 if few else 7.5)
    scale = plot.figure.colorbar(mesh, aspect=25, label=plot.text(_("Share of the group")))
    plot.percent_axis(scale.ax.yaxis)


def unit_square(plot: Plot, x: Message, y: Message) -> Axes:
    axes = plot.axes(3.9, x, y, width=4.3)
    axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=0.9)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid()
    plot.percent_axis(axes.xaxis)
    plot.percent_axis(axes.yaxis)
    return axes


def roc(plot: Plot, facts: Facts) -> None:
    table = facts.tables["roc"]
    positive = plot.name(str(facts.positive), 18)
    axes = unit_square(
        plot,
        _("Other cases taken for '{group}' (1 − specificity)", group=positive),
        _("'{group}' correct (sensitivity)", group=positive),
    )
    (curve,) = axes.plot(
        table.numbers("false_positive_rate"), table.numbers("true_positive_rate"), color=COLOURS[0]
    )
    specificity, sensitivity, area = (
        estimate(facts, measure, facts.positive)["value"]
        for measure in ("specificity", "sensitivity", "auc")
    )
    (point,) = axes.plot(1 - specificity, sensitivity, "o", color=COLOURS[1], mec="white", ms=8)
    labels = [f"AUC = {plot.text(AUC(area))}", plot.text(_("Rule in force"))]
    axes.legend([curve, point], labels, loc="lower right")


def calibration(plot: Plot, facts: Facts) -> None:
    table = facts.tables["calibration"]
    group = plot.name(table["group"][0], 18)
    axes = unit_square(
        plot,
        _("Probability of '{group}'", group=group),
        _("Observed share of '{group}'", group=group),
    )
    predicted, observed, count = map(table.numbers, ("predicted", "observed", "count"))
    if facts.independent:
        _share, low, high = wilson(observed * count, count)
        axes.vlines(predicted, low, high, color=COLOURS[0], linewidth=0.9)
    axes.plot(predicted, observed, "o-", color=COLOURS[0], markersize=4.5, linewidth=1.1)
