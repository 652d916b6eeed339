"""Show which group is which: points, labels at the centres, and a legend."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from discrim.core.arrays import Floats, Ints
from discrim.report.content.captions import MOST_PANELS, MOST_POINTS
from discrim.report.plots.pen import INK, Pen, colour, marker
from discrim.report.text import columns_taken

_MOST_VECTOR_POINTS = 600
_LONGEST_DIRECT_LABEL, _LONGEST_CROWDED_LABEL = 16, 4
# A label's size as a share of the axes: the width of a letter, and the height of a line.
_LETTER, _LINE = 0.0135, 0.055


def scatter_cases(axes: Axes, points: Floats, codes: Ints, groups: Sequence[int]) -> None:
    """`points` is (dimensions, cases). Large groups are thinned and go under the small ones."""
    members = [np.flatnonzero(codes == group) for group in groups]
    total = sum(map(len, members))
    drawn = min(total, MOST_POINTS)
    size = float(np.interp(drawn, [100, 1000, MOST_POINTS], [4.5, 3.2, 2.2]))
    for index in sorted(range(len(groups)), key=lambda index: -len(members[index])):
        rows = members[index]
        kept = max(len(rows) * drawn // total, 100)
        axes.plot(
            *points[:, np.random.default_rng(0).permutation(rows)[:kept]],
            linestyle="none",
            marker=marker(index),
            markersize=size,
            markeredgewidth=0,
            color=colour(index),
            alpha=0.65 if drawn < 2000 else 0.45,
            rasterized=drawn > _MOST_VECTOR_POINTS,
        )


def group_legend(pen: Pen, labels: Sequence[str]) -> None:
    handles = [
        Line2D([], [], linestyle="none", marker=marker(index), color=colour(index))
        for index in range(len(labels))
    ]
    pen.legend(handles, labels)


def label_centres(pen: Pen, axes: Axes, centres: Floats, names: Sequence[str]) -> None:
    """Mark and name the (groups, 2) centres. Names too long for that are numbered in the legend."""
    tags = legend = pen.names(names)
    room = _LONGEST_DIRECT_LABEL if len(names) <= MOST_PANELS else _LONGEST_CROWDED_LABEL
    if max(map(columns_taken, tags)) > room:
        tags = [str(number) for number in range(1, len(names) + 1)]
        legend = [f"{tag}. {pen.name(name)}" for tag, name in zip(tags, names, strict=True)]
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    spots = _free_spots((centres - limits[:, 0]) / np.diff(limits).T, tags)
    for index, (centre, spot, tag) in enumerate(zip(centres, spots, tags, strict=True)):
        axes.plot(*centre, marker=marker(index), color=colour(index), mec=INK, ms=6.5, zorder=4)
        axes.annotate(
            tag,
            centre,
            spot,
            textcoords="axes fraction",
            ha="center",
            va="center",
            size=8,
            bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour(index), "alpha": 0.9},
            arrowprops={"arrowstyle": "-", "lw": 0.5, "color": INK, "shrinkA": 0, "shrinkB": 3},
            zorder=5,
        ).set_in_layout(False)
    group_legend(pen, legend)


def _free_spots(anchors: Floats, tags: Sequence[str]) -> list[tuple[float, float]]:
    """For each label in turn, the nearest place that covers no centre and no earlier label."""
    angles = np.pi / 2 + np.arange(12) * np.pi / 6
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = np.concatenate([ring * radius for radius in np.arange(0.055, 0.5, 0.025)])
    centres, halves = anchors, np.full_like(anchors, 0.012)
    for anchor, tag in zip(anchors, tags, strict=True):
        half = np.array([_LETTER * (columns_taken(tag) + 1.2), _LINE]) / 2
        spots = np.clip(anchor + offsets, half, 1 - half)
        clashes = (np.abs(spots[:, None] - centres) < halves + half).all(axis=-1).sum(axis=-1)
        centres, halves = np.vstack([centres, spots[clashes.argmin()]]), np.vstack([halves, half])
    return [(x, y) for x, y in centres[len(anchors) :].tolist()]
