"""A panel for each predictor: probability against its value."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from discrim.i18n import _
from discrim.report.content.effects import MOST_LINES, Effect, effects, level_names
from discrim.report.content.facts import Facts
from discrim.report.plots.plot import Plot, colour, marker

_MOST_UPRIGHT_LETTERS = 18


def effect_panels(plot: Plot, facts: Facts) -> None:
    found = effects(facts)
    columns = len(found) if len(found) < 4 else 2 if len(found) == 4 else 3
    rows = -(-len(found) // columns)
    panels = plot.panels(min(1.0 + 1.6 * rows, 9.5), rows, columns, sharey=True)
    positive = facts.model.decision.positive
    groups = facts.largest_groups(MOST_LINES)
    if len(groups) == 2:
        groups = [1 if positive is None else positive]
    titles = plot.names([effect.column.name for effect in found], 66 // columns)
    for axes, effect, title in zip(panels, found, titles, strict=False):
        handles = _draw(plot, axes, effect, groups, columns)
        axes.set_title(title)
        if effect.lines:
            axes.legend(handles, plot.names(effect.lines, 20), fontsize=6.5, handlelength=1.2)
    for axes in panels[len(found) :]:
        axes.set_visible(False)
    top = min(max(1.1 * np.nanmax(effect.probabilities[:, groups]) for effect in found), 1.0) or 1.0
    panels[0].set_ylim(-0.02 * top, 1.02 * top)
    for axes in panels:
        plot.percent_axis(axes.yaxis)
    names = plot.names([facts.groups[group] for group in groups])
    label = _("Probability of '{group}'", group=names[0]) if len(groups) == 1 else _("Probability")
    plot.figure.supylabel(plot.text(label), size="medium")
    if len(groups) > 1:
        plot.legend([Line2D([], [], color=colour(index)) for index in range(len(groups))], names)


def _draw(plot: Plot, axes: Axes, effect: Effect, groups: list[int], columns: int) -> list[Line2D]:
    curves = effect.probabilities[:, groups].reshape(-1, len(effect.values))
    axes.grid(axis="y")
    if effect.column.levels is None:
        bins = 2 if effect.column.date else 12 // columns
        axes.xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
        if effect.column.date:
            axes.xaxis.set_major_formatter(FuncFormatter(_date_tick))
        return [axes.plot(effect.values, y, color=colour(k))[0] for k, y in enumerate(curves)]
    labels = plot.names(level_names(effect.column, effect.values), 12)
    slanted = sum(map(len, labels)) * columns > 3 * _MOST_UPRIGHT_LETTERS
    places = np.arange(len(labels))
    axes.set_xticks(places, labels, rotation=40 * slanted, ha="right" if slanted else "center")
    axes.set_xlim(-0.5, len(labels) - 0.5)
    return [
        axes.plot(places, y, color=colour(k), marker=marker(k), markersize=4, linestyle="none")[0]
        for k, y in enumerate(curves)
    ]


def _date_tick(days: float, _position: int) -> str:
    return str(np.datetime64(round(days), "D"))
