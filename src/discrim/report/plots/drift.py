"""The population stability index of the score and of each column."""

import numpy as np

from discrim.i18n import _
from discrim.report.content.evaluation.drift import MOST_BARS, SHIFTED, drift_name, ranked_drift
from discrim.report.content.facts import Facts
from discrim.report.plots.plot import COLOURS, INK, MUTED, Plot
from discrim.report.text import RATIO


def drift(plot: Plot, facts: Facts) -> None:
    table = ranked_drift(facts)
    table = table.take(np.flatnonzero(np.isfinite(table.numbers("psi")))[:MOST_BARS])
    rows, psi = np.arange(len(table)), table.numbers("psi")
    axes = plot.axes(0.9 + 0.22 * len(table), _("Population stability index"))
    # One wild column must not shrink the others to nothing.
    longest = float(np.clip(psi.max(), 0.3, 1.0))
    colours = np.where(np.isin(table["shift"], SHIFTED), COLOURS[1], MUTED)
    bars = axes.barh(rows, np.minimum(psi, longest), 0.65, color=colours)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    labels = [plot.text(RATIO(value)) for value in psi]
    axes.bar_label(bars, labels, padding=3, fontsize=8, color=INK, bbox=backing)
    for limit in (0.1, 0.25):
        axes.axvline(limit, color=MUTED, linewidth=0.8, linestyle="--", zorder=0)
    axes.set_yticks(rows, plot.names([drift_name(facts, name) for name in table.cells("variable")]))
    axes.set(xlim=(0, 1.12 * longest), ylim=(len(table) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
