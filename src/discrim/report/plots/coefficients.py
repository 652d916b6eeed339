"""Figures with a row per variable: structure, odds ratios and the path of the selection."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator

from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints
from discrim.report.content.captions import MOST_VARIABLES, with_odds_ratios
from discrim.report.content.facts import Facts
from discrim.report.content.logistic import modelled_groups, reference_group
from discrim.report.content.vocabulary import function_name
from discrim.report.plots.plot import COLOURS, INK, Plot

_MOST_COLUMNS = 3
_WIDEST_LOG_ODDS = 60


def _row_panels(plot: Plot, labels: Sequence[str], count: int, **options: bool) -> list[Axes]:
    panels = plot.panels(0.9 + 0.21 * max(len(labels), 4), columns=count, sharey=True, **options)
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set_ylim(len(labels) - 0.4, -0.6)
    for axes in panels:
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    return panels


def _strongest(sizes: Floats) -> Ints:
    """The rows with the largest entries, the largest first."""
    return np.argsort(-np.nan_to_num(np.abs(sizes)).max(axis=1), kind="stable")[:MOST_VARIABLES]


def loadings(plot: Plot, facts: Facts) -> None:
    table = facts.tables["canonical_coefficients"]
    variables = [name for name in table.distinct("variable") if name is not None]
    functions = table.distinct("function")[:_MOST_COLUMNS]
    structure = np.nan_to_num(table.matrix("structure", variable=variables, function=functions))
    rows = _strongest(structure)
    rows = rows[np.argsort(np.abs(structure[rows]).argmax(axis=1), kind="stable")]
    panels = _row_panels(plot, plot.names([variables[row] for row in rows]), len(functions))
    for axes, number, values in zip(panels, functions, structure[rows].T, strict=True):
        colours = np.where(values < 0, COLOURS[1], COLOURS[0]).tolist()
        axes.hlines(range(len(rows)), 0, values, colours, linewidth=11, zorder=1)
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.set(xlim=(-1.05, 1.05), xticks=np.linspace(-1, 1, 5 if len(panels) < 3 else 3))
        if len(panels) > 1:
            axes.set_title(plot.text(function_name(number)), loc="center")
    _shared_label(plot, panels, plot.text(_("Correlation with the score")))


def _shared_label(plot: Plot, panels: Sequence[Axes], label: str) -> None:
    if len(panels) % 2:
        panels[len(panels) // 2].set_xlabel(label)
    else:
        plot.figure.supxlabel(label, size="medium")


def odds_ratios(plot: Plot, facts: Facts) -> None:
    table = facts.tables["logistic_coefficients"]
    variables = with_odds_ratios(facts, table)
    groups = modelled_groups(facts)[:_MOST_COLUMNS]
    z, estimate, low, high = (
        table.matrix(name, variable=variables, group=groups)
        for name in ("z", "estimate", "low", "high")
    )
    rows = np.sort(_strongest(z))
    schema = facts.model.schema
    indicators = {*facts.first_levels, *(schema.variables[j] for j in schema.flags)}
    steps = np.where([name in indicators for name in variables], 1.0, facts.spreads(variables)[1])
    logs = np.array([estimate, low, high]) * steps[:, None]
    ratio, low, high = np.exp(np.clip(logs, -_WIDEST_LOG_ODDS, _WIDEST_LOG_ODDS))
    panels = _row_panels(plot, plot.names([variables[row] for row in rows]), len(groups))
    for index, (axes, group) in enumerate(zip(panels, groups, strict=True)):
        _forest(plot, axes, ratio[rows, index], low[rows, index], high[rows, index], len(groups))
        title = _(
            "'{group}' against '{reference}'",
            group=plot.name(group, 16),
            reference=plot.name(reference_group(facts), 16),
        )
        axes.set_title(plot.wrapped(title, 56 // len(groups)), loc="center")
    _shared_label(plot, panels, plot.text(_("Odds ratio (log scale)")))


def _forest(plot: Plot, axes: Axes, ratio: Floats, low: Floats, high: Floats, panels: int) -> None:
    rows = np.arange(len(ratio))
    axes.set_xscale("log")
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.hlines(rows, low, high, color=COLOURS[0], linewidth=1.4)
    fills = np.where((low > 1) | (high < 1), COLOURS[0], "white")
    axes.scatter(ratio, rows, s=24, c=fills, edgecolors=COLOURS[0], zorder=3)
    left, right = axes.get_xlim()
    if right / left < 4:
        axes.xaxis.set_major_locator(MaxNLocator(6 // panels))
    elif right / left < 1000 ** (1 / panels):
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        # Whole powers of ten, counted from 1 so that it is always marked.
        step = math.ceil(math.log10(right / left) * panels / 7)
        axes.xaxis.set_major_locator(FixedLocator([10.0 ** (step * k) for k in range(-7, 8)]))
    axes.xaxis.set_minor_locator(NullLocator())
    plot.log_axis(axes.xaxis)


def stepwise(plot: Plot, facts: Facts) -> None:
    steps = facts.tables["stepwise"].take(slice(MOST_VARIABLES))
    entered = steps["action"] == "enter"
    names = plot.names(steps.cells("variable"))
    labels = [
        f"{'+' if enters else '−'} {name}" for enters, name in zip(entered, names, strict=True)
    ]
    (axes,) = _row_panels(plot, labels, 1)
    rows, colours = np.arange(len(steps)), np.where(entered, *COLOURS[:2])
    if not facts.selected_by_f:
        axes.barh(rows, steps.numbers("f"), 0.7, color=colours)
        axes.set_xlabel(plot.text(_("Likelihood-ratio chi-square")))
        return
    axes.plot(steps.numbers("wilks"), rows, color=COLOURS[0])
    axes.scatter(steps.numbers("wilks"), rows, s=24, c=colours, zorder=3)
    axes.set_xlabel(plot.text(_("Wilks' lambda")))
