"""A scorecard's bins: a panel for each column."""

import numpy as np

from discrim.report.content.captions import MOST_CARD_COLUMNS
from discrim.report.content.facts import Facts
from discrim.report.content.scorecard import bin_names, card_columns, positive_and_other
from discrim.report.plots.plot import COLOURS, INK, MUTED, Plot
from discrim.report.text import COUNT

_ROW_INCHES, _TITLE_ROWS = 0.16, 2.0


def bins(plot: Plot, facts: Facts) -> None:
    parts = list(card_columns(facts).items())[:MOST_CARD_COLUMNS]
    parts = [(name, part.take(part["count"] > 0)) for name, part in parts]
    width = min(len(parts), 2)
    sizes = [len(part) for _name, part in parts]
    heights = [max(sizes[at : at + width]) for at in range(0, len(parts), width)]
    inches = 0.4 + _ROW_INCHES * sum(height + _TITLE_ROWS for height in heights)
    panels = plot.panels(inches, len(heights), width, sharex=True, height_ratios=heights)
    overall = facts.counts[facts.groups.index(positive_and_other(facts)[0])] / facts.counts.sum()
    for index, (axes, (name, part)) in enumerate(zip(panels, parts, strict=False)):
        rows, shares = np.arange(len(part)), part.numbers("share_positive")
        labels = bin_names(facts, name, part.cells("bin"))
        bars = axes.barh(
            rows, shares, 0.7, color=np.where(shares > overall, COLOURS[1], COLOURS[0])
        )
        figures = [f"{row['points']} ({plot.text(COUNT(row['count']))})" for row in part.rows()]
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.bar_label(bars, figures, padding=3, fontsize=7, color=INK, bbox=backing)
        axes.axvline(overall, color=MUTED, linewidth=0.8, linestyle="--", zorder=0)
        axes.set_yticks(rows, plot.names(labels, 20), fontsize=7.5)
        axes.set_ylim(heights[index // width] - 0.4, -0.6)
        axes.set_title(plot.name(name), pad=3)
        axes.tick_params(axis="y", length=0)
        plot.percent_axis(axes.xaxis)
    highest = max(part.numbers("share_positive").max() for _name, part in parts)
    panels[0].set_xlim(0, right := 1.45 * highest)  # with room for the bars' labels
    panels[0].set_xticks([tick for tick in panels[0].get_xticks() if tick <= min(1, right)])
    if len(parts) % width:
        panels[-1].set_visible(False)
        panels[-1 - width].tick_params(labelbottom=True)
