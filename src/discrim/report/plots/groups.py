"""Show which group is which: points, labels at the centres, and a legend."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from discrim.numerics.arrays import Floats, Ints
from discrim.report.content.captions import MOST_PANELS, MOST_POINTS
from discrim.report.plots.plot import INK, Plot, colour, marker
from discrim.report.text import columns_taken

MOST_VECTOR_POINTS = 600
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
            rasterized=drawn > MOST_VECTOR_POINTS,
        )


def group_legend(plot: Plot, labels: Sequence[str]) -> None:
    handles = [
        Line2D([], [], linestyle="none", marker=marker(index), color=colour(index))
        for index in range(len(labels))
    ]
    plot.legend(handles, labels)


def label_groups(
    plot: Plot,
    axes: Axes,
    names: Sequence[str],
    centres: Floats,
    places: Floats | None = None,
    cases: Sequence[tuple[str, Floats]] = (),
) -> None:
    """Mark the (groups, 2) centres, and name each group beside its centre or at its place.

    A group whose place is NaN gets no label. Names too long for labels are numbered in the legend.
    `cases` are single points, which are ringed and named too.
    """
    tags = legend = plot.names(names)
    room = _LONGEST_DIRECT_LABEL if len(names) <= MOST_PANELS else _LONGEST_CROWDED_LABEL
    if max(map(columns_taken, tags)) > room:
        tags = [str(number) for number in range(1, len(names) + 1)]
        legend = [f"{tag}. {plot.name(name)}" for tag, name in zip(tags, names, strict=True)]
    places = centres if places is None else places
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    points = np.reshape([point for _name, point in cases], (-1, 2))
    axes.plot(*points.T, "o", ms=8, mfc="none", mec=INK, mew=0.8)
    tags = [*tags, *(plot.name(name, 16) for name, _point in cases)]
    places = np.vstack([places, points])
    marks, anchors = (
        (each - limits[:, 0]) / np.diff(limits).T for each in (np.vstack([centres, points]), places)
    )
    for index, centre in enumerate(centres):
        axes.plot(*centre, marker=marker(index), color=colour(index), mec=INK, zorder=4)
    for index, (tag, spot) in enumerate(zip(tags, _free_spots(anchors, tags, marks), strict=True)):
        edge = colour(index) if index < len(centres) else "none"
        if spot is None:
            continue
        axes.annotate(
            tag,
            tuple(places[index]),
            spot,
            textcoords="axes fraction",
            ha="center",
            va="center",
            size=8,
            bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": edge, "alpha": 0.9},
            arrowprops={"arrowstyle": "-", "lw": 0.5, "color": INK, "shrinkA": 0, "shrinkB": 2},
            zorder=5,
        ).set_in_layout(False)
    group_legend(plot, legend)


def _free_spots(
    anchors: Floats, tags: Sequence[str], marks: Floats
) -> Iterator[tuple[float, float] | None]:
    """For each label in turn, the nearest place that covers no mark and no earlier label."""
    angles = np.pi / 2 + np.arange(12) * np.pi / 6
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = np.concatenate([ring * radius for radius in (0, *np.arange(0.055, 0.5, 0.025))])
    taken, halves = marks, np.full_like(marks, 0.012)
    for anchor, tag in zip(anchors, tags, strict=True):
        if np.isnan(anchor).any():
            yield None
            continue
        half = np.array([_LETTER * (columns_taken(tag) + 1.2), _LINE]) / 2
        spots = np.clip(anchor + offsets, half, 1 - half)
        clashes = (np.abs(spots[:, None] - taken) < halves + half).all(axis=-1).sum(axis=-1)
        x, y = spots[clashes.argmin()]
        taken, halves = np.vstack([taken, [x, y]]), np.vstack([halves, half])
        yield x, y
