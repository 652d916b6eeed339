"""A panel for each predictor: probability against its value.

The panels are rectangles of one Axes. An Axes each, with its ticks, would take longer to draw than
all the report's other figures together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, BboxTransform, offset_copy

from discrim.i18n import _, format_number
from discrim.numerics.arrays import Floats
from discrim.report.content.effects import MOST_LINES, Effect, effects, level_names
from discrim.report.content.facts import Facts
from discrim.report.plots.plot import FAINT, LETTER, MUTED, Plot, colour, marker
from discrim.report.text import FRACTION, columns_taken

# In inches, as nearly as the layout allows: the width of all panels, and the room between them.
_WIDTH, _BETWEEN_COLUMNS, _BETWEEN_ROWS = 5.7, 0.15, 0.5
_SLANT = 40  # degrees


@dataclass(frozen=True)
class _Scale:
    """A panel's horizontal axis."""

    places: Floats  # of the effect's values
    limits: Floats
    ticks: Floats
    labels: list[str]
    slant: float

    @property
    def depth(self) -> float:
        """How much lower its labels reach than upright ones."""
        longest = max(map(columns_taken, self.labels), default=0)
        return float(LETTER * longest * np.sin(np.radians(self.slant)))


def effect_panels(plot: Plot, facts: Facts) -> None:
    found, groups = effects(facts), facts.largest_groups(MOST_LINES)
    if len(groups) == 2:
        positive = facts.model.decision.positive
        groups = [1 if positive is None else positive]
    columns = len(found) if len(found) < 4 else 2 if len(found) == 4 else 3
    inches = min(1.0 + 1.6 * -(-len(found) // columns), 9.5)
    axes = plot.axes(inches)
    axes.set_axis_off()
    scales = [_scale(plot, effect, columns) for effect in found]
    boxes = _boxes(scales, columns, inches)
    whole = Bbox.union(boxes)
    axes.set(xlim=whole.intervalx, ylim=whole.intervaly)

    top = min(max(1.1 * np.nanmax(effect.probabilities[:, groups]) for effect in found), 1.0) or 1.0
    shares = _round_values(0, 1.02 * top, int(np.clip(4 * boxes[0].height, 3, 9)))
    titles = plot.names([effect.column.name for effect in found], 66 // columns)
    x_ticks, y_ticks = [], []
    for effect, scale, box, title in zip(found, scales, boxes, titles, strict=True):
        into_box = BboxTransform(Bbox(np.c_[scale.limits, [-0.02 * top, 1.02 * top]]), box)
        x_ticks.append(
            into_box.transform(np.c_[scale.ticks, np.full_like(scale.ticks, -0.02 * top)])
        )
        y_ticks.append(into_box.transform(np.c_[np.full_like(shares, scale.limits[0]), shares]))
        curves = effect.probabilities[:, groups].reshape(-1, len(effect.values))
        lines = [
            axes.plot(scale.places, y, transform=into_box + axes.transData, **_look(effect, k))[0]
            for k, y in enumerate(curves)
        ]
        if effect.lines:
            place: dict[str, Any] = {"bbox_to_anchor": box, "bbox_transform": axes.transData}
            names = plot.names(effect.lines, 20)
            axes.add_artist(Legend(axes, lines, names, fontsize=6.5, handlelength=1.2, **place))
        _write(axes, [(box.x0, box.y1)], [title], (0, 6))
        align = "right" if scale.slant else "center"
        _write(axes, x_ticks[-1], scale.labels, (0, -7), ha=align, va="top", rotation=scale.slant)
    percentages = [plot.text(FRACTION(share)) for share in shares]
    for places in y_ticks[::columns]:
        _write(axes, places, percentages, (-7, 0), ha="right", va="center_baseline")
    _frame(axes, boxes, np.vstack(x_ticks), np.vstack(y_ticks))

    names = plot.names([facts.groups[group] for group in groups])
    label = _("Probability of '{group}'", group=names[0]) if len(groups) == 1 else _("Probability")
    plot.figure.supylabel(plot.text(label), size="medium")
    if len(groups) > 1:
        plot.legend([Line2D([], [], color=colour(index)) for index in range(len(groups))], names)


def _round_values(low: float, high: float, most_steps: int) -> Floats:
    values = MaxNLocator(most_steps, steps=[1, 2, 5, 10]).tick_values(low, high)
    return np.array([value for value in values if low <= value <= high])


def _scale(plot: Plot, effect: Effect, columns: int) -> _Scale:
    places, is_date = effect.values, effect.column.date
    if effect.column.levels:
        places = ticks = np.arange(float(len(places)))
        limits = np.array([-0.5, len(places) - 0.5])
        labels = plot.names(level_names(effect.column, effect.values), 12)
    else:
        limits = places[[0, -1]] + np.array([-0.05, 0.05]) * (np.ptp(places) or 1.0)
        ticks = _round_values(limits[0], limits[1], 2 if is_date else 12 // columns)
        labels = [format_number(x, "z.12g", plot.lang).replace("-", "−") for x in ticks]
        if is_date:
            labels = [str(np.datetime64(round(days), "D")) for days in ticks]
    spacing = _WIDTH / columns * np.diff(ticks).min(initial=np.inf) / np.ptp(limits)
    crowded = LETTER * (max(map(columns_taken, labels), default=0) + 1) > spacing
    return _Scale(places, limits, ticks, labels, _SLANT * crowded)


def _boxes(scales: list[_Scale], columns: int, inches: float) -> list[Bbox]:
    """Panels of one size, in rows from the top down, with room under each row for its labels."""
    rows = [scales[start : start + columns] for start in range(0, len(scales), columns)]
    gaps = [_BETWEEN_ROWS + max(scale.depth for scale in row) for row in rows]
    width, height = _WIDTH / columns, max((inches - sum(gaps)) / len(rows), 0.2)
    bottoms = -np.cumsum([0, *gaps[:-1]]) - height * np.arange(len(rows))
    return [
        Bbox.from_bounds(column * width, bottom, width - _BETWEEN_COLUMNS, height)
        for row, bottom in zip(rows, bottoms, strict=True)
        for column in range(len(row))
    ]


def _look(effect: Effect, line: int) -> dict[str, Any]:
    points = {"marker": marker(line), "markersize": 4, "linestyle": "none"}
    return {"color": colour(line), **(points if effect.column.levels else {})}


def _write(
    axes: Axes, places: Any, texts: list[str], offset: tuple[float, float], **look: Any
) -> None:
    """The offset is in points."""
    beside = offset_copy(axes.transData, axes.get_figure(root=True), *offset, units="points")
    for (x, y), text in zip(places, texts, strict=True):
        axes.text(x, y, text, transform=beside, **look)


def _frame(axes: Axes, boxes: list[Bbox], x_ticks: Floats, y_ticks: Floats) -> None:
    """All panels' grid lines, axes and tick marks."""
    left, bottom, right, top = np.transpose([box.extents for box in boxes])
    axes.hlines(
        y_ticks[:, 1], y_ticks[:, 0], y_ticks[:, 0] + boxes[0].width, FAINT, lw=0.8, zorder=1
    )
    axes.hlines(bottom, left, right, MUTED, lw=0.8, clip_on=False)
    axes.vlines(left, bottom, top, MUTED, lw=0.8, clip_on=False)
    for places, side in ((x_ticks, TICKDOWN), (y_ticks, TICKLEFT)):
        axes.plot(*places.T, ls="none", marker=side, ms=3.5, mew=0.8, color=MUTED, clip_on=False)
