"""The regions in which the rule predicts each group."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.report.content.captions import plane_variables
from discrim.report.content.facts import Facts
from discrim.report.plots.groups import group_legend, label_groups, scatter_cases
from discrim.report.plots.plot import INK, Plot, colour
from discrim.report.plots.scores import case_scores, centroids, function_label
from discrim.report.plots.slices import score_slice

_GRID = 240
_COARSE_GRID = 110  # for a rule that must be asked at each point
# The circle that holds half of a standard normal pair.
_HALF_RADIUS = float(np.sqrt(2 * np.log(2)))


def territorial(plot: Plot, facts: Facts) -> None:
    scores = case_scores(facts, 2)
    centres = centroids(facts, range(len(facts.groups)), 2)
    axes = plot.axes(4.2, function_label(facts, 1), function_label(facts, 2))
    x, y = _mesh(facts, np.hstack([scores, centres.T]))
    grid = np.array([x.ravel(), y.ravel()])
    margins = score_slice(facts, scores).margins(grid)
    _shade(axes, x, y, margins, 0.22)
    places = np.array([_middle(grid[:, margin > 0]) for margin in margins])
    label_groups(plot, axes, facts.groups, centres, places)


def _middle(region: Floats) -> Floats:
    """The region's point nearest its mean, which a curved region need not hold; NaN if empty."""
    if not region.size:
        return np.full(2, np.nan)
    offsets = region - region.mean(axis=1, keepdims=True)
    return region[:, np.square(offsets).sum(axis=0).argmin()]


def boundary(plot: Plot, facts: Facts) -> None:
    plane, names = plane_variables(facts), facts.model.schema.variables
    across, up = plot.names([facts.named(names[j]) for j in plane], 50)
    axes = plot.axes(4.2, across, up)
    _cases_on_regions(plot, axes, facts, facts.sample.x.T[plane])


def components(plot: Plot, facts: Facts) -> None:
    across, up = (_("Function {number} of the components", number=j) for j in (1, 2))
    axes = plot.axes(4.6, across, up)
    _cases_on_regions(plot, axes, facts, _component_scores(facts, facts.sample.x))
    table, variables = facts.tables["component_means"], facts.model.schema.variables
    for index, group in enumerate(facts.groups):
        own = table.where(group=group)
        means = own.matrix("mean", component=own.distinct("component"), variable=variables)
        for number, centre in enumerate(_component_scores(facts, means).T.tolist(), 1):
            axes.add_patch(Circle(centre, _HALF_RADIUS, fill=False, color=colour(index), zorder=3))
            box = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": colour(index)}
            axes.annotate(str(number), centre, ha="center", va="center", size=8, bbox=box)


def _component_scores(facts: Facts, x: Floats) -> Floats:
    """(functions, m): the scores of cases on the canonical functions of a mixture's components."""
    table = facts.tables["component_functions"]
    variables = [*facts.model.schema.variables, None]
    weights = table.matrix("coefficient", function=table.distinct("function"), variable=variables)
    return np.asarray(np.nan_to_num(weights[:, :-1]) @ np.nan_to_num(x).T + weights[:, -1:])


def _cases_on_regions(plot: Plot, axes: Axes, facts: Facts, points: Floats) -> None:
    x, y = _mesh(facts, points)
    middle, reach = np.array([[x.mean()], [y.mean()]]), np.array([[np.ptp(x)], [np.ptp(y)]])
    places = (np.array([x.ravel(), y.ravel()]) - middle) / reach
    _shade(axes, x, y, score_slice(facts, (points - middle) / reach).margins(places), 0.12)
    scatter_cases(axes, points, facts.sample.y, range(len(facts.groups)))
    group_legend(plot, plot.names(facts.groups))


def _mesh(facts: Facts, points: Floats) -> tuple[Floats, Floats]:
    """A grid over the (2, m) points, with a margin."""
    size = _GRID if facts.model.rule.at_most_quadratic else _COARSE_GRID
    reach = np.ptp(points, axis=1)
    margin = np.where(reach > 0, 0.06 * reach, 1.0)
    edges = np.linspace(points.min(axis=1) - margin, points.max(axis=1) + margin, size)
    x, y = np.meshgrid(*edges.T)
    return x, y


def _shade(axes: Axes, x: Floats, y: Floats, margins: Floats, opacity: float) -> None:
    for group, margin in enumerate(margins.reshape(-1, *x.shape)):
        if (best := margin.max()) > 0:
            axes.contourf(x, y, margin, [0, 2 * best], colors=[colour(group)], alpha=opacity)
            if margin.min() < 0:
                axes.contour(x, y, margin, [0], colors=[INK], linewidths=0.7)
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
