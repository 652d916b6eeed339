"""Robust against classical distances (Rousseeuw and Van Driessen 1999)."""

from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter

from discrim.i18n import _
from discrim.report.content.facts import Facts
from discrim.report.plots.groups import MOST_VECTOR_POINTS
from discrim.report.plots.plot import MUTED, Plot, colour

# Far outliers would squeeze all the other cases into a corner of linear axes.
_LONGEST_LINEAR_AXIS = 30


def robust_distances(plot: Plot, facts: Facts) -> None:
    table = facts.tables["robust_distances"]
    points = np.array([table["classical_distance"], table["robust_distance"]])
    aside = np.isin(table["row"], facts.tables["set_aside"]["row"])
    axes = plot.axes(4.2, _("Classical distance"), _("Robust distance"))
    many = len(aside) > MOST_VECTOR_POINTS
    style: dict[str, Any] = {"linestyle": "none", "ms": 3.5, "alpha": 0.65, "rasterized": many}
    handles = [
        *axes.plot(*points[:, ~aside], marker="o", mew=0, color=colour(0), **style),
        *axes.plot(*points[:, aside], marker="x", color=colour(1), **style),
    ]
    axes.plot(*np.tile(np.linspace(0, points[0].max()), (2, 1)), color=MUTED, linewidth=0.8)
    if points[1].max() > _LONGEST_LINEAR_AXIS:
        axes.set_yscale("log")
        axes.set_ylim(bottom=max(points[1].min() / 1.5, 0.1))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        plot.log_axis(axes.yaxis)
        axes.yaxis.set_minor_formatter(NullFormatter())
    plot.legend(handles, [plot.text(_("Kept")), plot.text(_("Set aside"))])
