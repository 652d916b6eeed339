"""The cases on their canonical scores, or on their fitted probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.report.content.captions import (
    MOST_GROUPS,
    MOST_HISTOGRAMS,
    MOST_PANELS,
    has_cutoff,
    n_scores,
    named_errors,
)
from discrim.report.content.facts import Facts
from discrim.report.content.vocabulary import function_name, with_value
from discrim.report.plots.groups import group_legend, label_groups, scatter_cases
from discrim.report.plots.plot import INK, WIDTH, Plot, colour
from discrim.report.plots.slices import Slice, score_slice
from discrim.report.text import COUNT, PERCENT, RATIO

_MOST_CUTOFFS_LABELLED = 2


def case_scores(facts: Facts, count: int) -> Floats:
    """(count, cases)."""
    assert facts.model.projection is not None
    return facts.model.projection(facts.sample.x)[:count]


def centroids(facts: Facts, groups: Sequence[int], count: int) -> Floats:
    """(groups, count)."""
    names, functions = [facts.groups[group] for group in groups], range(1, count + 1)
    return facts.tables["centroids"].matrix("value", group=names, function=functions)


def function_label(facts: Facts, number: int) -> Message:
    share = facts.row("canonical", function=number).get("share")
    if share is None or facts.n_functions == 1:
        return function_name(number)
    return with_value(function_name(number), PERCENT(share))


def canonical(plot: Plot, facts: Facts) -> None:
    if n_scores(facts) == 1:
        _score_histograms(plot, facts)
        return
    sample, groups = facts.sample, facts.largest_groups(MOST_GROUPS)
    scores, centres = case_scores(facts, 2), centroids(facts, groups, 2)
    height, weight = (4.2, 1.1) if len(groups) <= MOST_HISTOGRAMS else (5.0, 0.5)
    axes = plot.axes(height, function_label(facts, 1), function_label(facts, 2))
    scatter_cases(axes, scores, sample.y, groups)
    coverage = 0.95 if len(facts.groups) <= MOST_PANELS else 0.5
    for index, group in enumerate(groups):
        own = sample.y == group
        if own.sum() > 2:
            outline = ellipse(scores[:, own], sample.weight_array()[own], coverage)
            axes.plot(*(centres[index] + outline).T, color=colour(index), linewidth=weight)
    cases = [(name, scores[:, case]) for case, name in named_errors(facts).items()]
    label_groups(plot, axes, [facts.groups[group] for group in groups], centres, cases=cases)


def ellipse(points: Floats, weights: Floats, coverage: float) -> Floats:
    """The outline, about the origin, that holds `coverage` of a normal group like these points."""
    centred = points - np.average(points, axis=1, weights=weights)[:, None]
    variances, directions = np.linalg.eigh((centred * weights) @ centred.T / (weights.sum() - 1))
    radius = np.sqrt(-2 * np.log(1 - coverage) * np.maximum(variances, 0))
    angles = np.linspace(0, 2 * np.pi, 73)
    return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) * radius @ directions.T)


def canonical_3d(plot: Plot, facts: Facts) -> None:
    groups = facts.largest_groups(MOST_GROUPS)
    plot.figure.set_size_inches(WIDTH, 4.8)
    axes: Any = plot.figure.add_subplot(projection="3d")
    scatter_cases(axes, case_scores(facts, 3), facts.sample.y, groups)
    for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), 1):
        axis.set_label_text(plot.text(function_label(facts, number)))
        axis.set_major_locator(MaxNLocator(5))
        axis.set_pane_color("white")
        plot.number_axis(axis)
    axes.view_init(elev=20, azim=-55)
    axes.set_box_aspect((1.3, 1.2, 1))
    group_legend(plot, plot.names([facts.groups[group] for group in groups]))


def _score_histograms(plot: Plot, facts: Facts) -> None:
    groups, (scores,) = facts.largest_groups(MOST_HISTOGRAMS), case_scores(facts, 1)
    cutoffs = score_cutoffs(facts) if has_cutoff(facts) else np.empty(0)
    panels = _histograms(plot, facts, groups, scores, (scores.min(), scores.max()))
    for axes, (centroid,) in zip(panels, centroids(facts, groups, 1), strict=True):
        axes.plot(centroid, 0, marker="^", color=INK, mec="white", ms=9, clip_on=False, zorder=4)
    _mark_cutoffs(plot, panels, cutoffs)
    panels[-1].set_xlabel(plot.text(_("Canonical score")))


def score_cutoffs(facts: Facts) -> Floats:
    """Where the predicted group changes, within reach of the cases' scores."""
    (scores,) = case_scores(facts, 1)
    margin = np.ptp(scores) / 2
    return _changes(score_slice(facts, scores[None]), scores.min() - margin, scores.max() + margin)


def _changes(line: Slice, low: float, high: float, refinements: int = 2) -> Floats:
    places = np.linspace(low, high, 1001)
    steps = np.flatnonzero(np.diff(line.assign(places[None])))
    if not refinements:
        return np.asarray(places[steps])
    found = [_changes(line, places[i], places[i + 1], refinements - 1)[:1] for i in steps]
    return np.concatenate([np.empty(0), *found])


def probabilities(plot: Plot, facts: Facts) -> None:
    model, sample = facts.model, facts.sample
    chances = model.decision.posteriors(model.rule(sample.x))[model.decision.positive]
    panels = _histograms(plot, facts, [0, 1], chances, (0.0, 1.0))
    cutoff = model.decision.cutoff_in_force
    _mark_cutoffs(plot, panels, np.array([] if cutoff is None else [cutoff]))
    label = _("Probability of '{group}'", group=plot.name(str(facts.positive)))
    panels[-1].set_xlabel(plot.text(label))


def _histograms(
    plot: Plot, facts: Facts, groups: Sequence[int], values: Floats, span: tuple[float, float]
) -> list[Axes]:
    """A panel per group, in shares of the group so that a small one shows as well as a large."""
    sample = facts.sample
    edges = np.histogram_bin_edges(values, int(np.clip(len(values) ** 0.5 * 1.3, 10, 50)), span)
    height = max(3.3, 0.75 * len(groups) + 0.6)
    panels = plot.panels(height, rows=len(groups), sharex=True, sharey=True)
    names = plot.names([facts.groups[group] for group in groups], 50)
    for index, (axes, group) in enumerate(zip(panels, groups, strict=True)):
        own = sample.y == group
        weights = sample.weight_array()[own]
        shares = np.histogram(values[own], edges, weights=weights / weights.sum())[0]
        axes.stairs(shares, edges, fill=True, color=colour(index))
        axes.vlines(edges[:-1], 0, shares, "white", linewidth=0.4, zorder=1)
        size = f"n = {plot.text(COUNT(facts.counts[group]))}"
        axes.set_title(plot.text(with_value(names[index], size)), pad=3)
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        plot.percent_axis(axes.yaxis)
    plot.figure.supylabel(plot.text(_("Share of the group")), size="medium")
    return panels


def _mark_cutoffs(plot: Plot, panels: Sequence[Axes], cutoffs: Floats) -> None:
    lines = [
        axes.axvline(cutoff, color=INK, linestyle="--", linewidth=1)
        for cutoff in cutoffs
        for axes in panels
    ]
    if lines:
        label = _("Cut-off")
        if len(cutoffs) <= _MOST_CUTOFFS_LABELLED:
            label = with_value(label, "; ".join(plot.text(RATIO(cutoff)) for cutoff in cutoffs))
        plot.legend(lines[:1], [plot.text(label)])
