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
_TICKS: dict[str, Any] = {"ls": "none", "ms": 3.5, "mew": 0.8, "color": MUTED, "clip_on": False}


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
    heights = np.array([-0.02, 1.02]) * top
    titles = plot.names([effect.column.name for effect in found], 66 // columns)
    for effect, scale, box, title in zip(found, scales, boxes, titles, strict=True):
        _write(axes, [(box.x0, box.y1)], [title], (0, 6))
        into_box = BboxTransform(Bbox(np.c_[scale.limits, heights]), box) + axes.transData
        lines = []
        for index, y in enumerate(effect.probabilities[:, groups].reshape(-1, len(scale.places))):
            points = {"marker": marker(index), "markersize": 4, "linestyle": "none"}
            look: dict[str, Any] = points if effect.column.levels else {}
            lines += axes.plot(scale.places, y, color=colour(index), transform=into_box, **look)
        if effect.lines:
            place: dict[str, Any] = {"bbox_to_anchor": box, "bbox_transform": axes.transData}
            names = plot.names(effect.lines, 20)
            axes.add_artist(Legend(axes, lines, names, fontsize=6.5, handlelength=1.2, **place))
    _draw_x_axes(axes, boxes, scales)
    _draw_y_axes(plot, axes, boxes, heights)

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
        spec = "z,.12g" if abs(limits).max() > 1e5 else "z.12g"  # Years have no separator.
        labels = [format_number(x, spec, plot.lang).replace("-", "−") for x in ticks]
        if is_date:
            labels = [str(np.datetime64(round(days), "D")) for days in ticks]
        # A long label at either end must not reach into the next panel.
        reach = np.array([*map(len, labels)]) * LETTER / 2 * np.ptp(limits) * columns / _WIDTH
        ends = np.r_[limits, ticks - reach, ticks + reach]
        limits = np.array([ends.min(), ends.max()])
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


def _write(
    axes: Axes, places: Any, texts: list[str], offset: tuple[float, float], **look: Any
) -> None:
    """The offset is in points."""
    beside = offset_copy(axes.transData, axes.get_figure(root=True), *offset, units="points")
    for (x, y), text in zip(places, texts, strict=True):
        axes.text(x, y, text, transform=beside, **look)


def _draw_x_axes(axes: Axes, boxes: list[Bbox], scales: list[_Scale]) -> None:
    ticks = []
    for box, scale in zip(boxes, scales, strict=True):
        own = [(x, box.y0) for x in np.interp(scale.ticks, scale.limits, box.intervalx)]
        align = "right" if scale.slant else "center"
        _write(axes, own, scale.labels, (0, -7), ha=align, va="top", rotation=scale.slant)
        ticks += own
    left, bottom, right, _top = np.transpose([box.extents for box in boxes])
    axes.hlines(bottom, left, right, MUTED, lw=0.8, clip_on=False)
    axes.plot(*np.transpose(ticks), marker=TICKDOWN, **_TICKS)


def _draw_y_axes(plot: Plot, axes: Axes, boxes: list[Bbox], limits: Floats) -> None:
    """With grid lines, and with labels at the left of each row."""
    shares = _round_values(0, limits[1], int(np.clip(4 * boxes[0].height, 3, 9)))
    labels, ticks = [plot.text(FRACTION(share)) for share in shares], []
    for box in boxes:
        own = [(box.x0, y) for y in np.interp(shares, limits, box.intervaly)]
        if box.x0 == 0:
            _write(axes, own, labels, (-7, 0), ha="right", va="center_baseline")
        ticks += own
    x, y = np.transpose(ticks)
    left, bottom, _right, top = np.transpose([box.extents for box in boxes])
    axes.hlines(y, x, x + boxes[0].width, FAINT, lw=0.8, zorder=1)
    axes.vlines(left, bottom, top, MUTED, lw=0.8, clip_on=False)
    axes.plot(x, y, marker=TICKLEFT, **_TICKS)
