"""A scorecard's rule: whole points for each bin of each column, whose sum gives the odds."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress, pairwise
from typing import Any

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.binning import ON_EDGE, Binning, Intervals, LevelSets
from discrim.numerics.formula import (
    Argument,
    Formula,
    Input,
    Step,
    Value,
    any_of,
    call,
    first_of,
    greatest,
    total,
)
from discrim.numerics.rules import Rule
from discrim.numerics.saved import read_array, require
from discrim.numerics.terms import Term

REASONS = ("reason_1", "reason_2", "reason_3")
MISSING_BIN = "(missing)"


def n_levels(term: Term) -> int:
    """0 for a number."""
    return term.stop - term.start + 1 - term.flags if term.categorical else 0


def term_values(x: Floats, term: Term) -> Floats:
    """Numbers or level codes, with NaN where one is missing."""
    if not term.categorical:
        return np.ascontiguousarray(x[:, term.start])
    codes = x[:, term.span] @ np.arange(1.0, term.stop - term.start + 1)
    return np.where(codes == n_levels(term), np.nan, codes)


def in_full(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


@dataclass(frozen=True)
class Characteristic:
    """A column of the card: one numeric variable, or the indicators of one column's levels."""

    term: Term
    binning: Binning
    points: Ints  # for each bin

    def labels(self, levels: Sequence[str], show: Callable[[float], str] = in_full) -> list[str]:
        """What each bin holds."""
        if isinstance(self.binning, LevelSets):
            bins = range(self.binning.n_bins - 1)
            sets = [", ".join(compress(levels, self.binning.bins == one)) for one in bins]
            return [*sets, MISSING_BIN]
        if not (edges := [show(edge) for edge in self.binning.edges]):
            return ["x", MISSING_BIN]
        middle = [f"{low} ≤ x < {high}" for low, high in pairwise(edges)]
        return [f"x < {edges[0]}", *middle, f"x ≥ {edges[-1]}", MISSING_BIN]

    def formula(self, x: Input, name: str) -> Step:
        labels = zip(self.labels(list(x.levels)), self.points.tolist(), strict=True)
        *points, missing = (Step(f"{name}: {label}", value) for label, value in labels)
        if isinstance(self.binning, LevelSets):
            bins = self.binning.bins
            held = [any_of(compress(x.levels.values(), bins == b)) for b in range(len(points))]
            value = first_of(zip(held, points, strict=True), missing)
        else:
            nudged = first_of([(call("present", x), x + ON_EDGE * call("abs", x))])
            binned = Step(f"{name} past rounding error", nudged)
            below = [call("<", binned, edge) for edge in self.binning.edges.tolist()]
            cases = zip([call("empty", x), *below], [missing, *points], strict=False)
            value = first_of(cases, points[-1])
        return Step(f"points for {name}", value)


@dataclass(frozen=True)
class Card(Rule):
    """The evidence for the positive group is (neutral - points) / factor, and for the other 0."""

    kind = "scorecard"
    takes_missing = True
    characteristics: tuple[Characteristic, ...]
    positive: int
    neutral: float  # the points of a case that says nothing about its group
    factor: float  # points for each unit of the log odds

    def _points(self, x: Floats) -> Ints:
        """(c, m): what each characteristic gives."""
        points = np.empty((len(self.characteristics), len(x)), dtype=np.int64)
        for row, one in zip(points, self.characteristics, strict=True):
            one.points.take(one.binning(term_values(x, one.term)), out=row)
        return points

    def __call__(self, x: Floats) -> Floats:
        evidence = np.zeros((2, len(x)))
        evidence[self.positive] = (self.neutral - self._points(x).sum(axis=0)) / self.factor
        return evidence

    def columns(self, x: Floats) -> dict[str, Ints]:
        """A reason is the position of a variable on which the case lost most points, or -1."""
        points = self._points(x)
        lost = np.array([[one.points.max()] for one in self.characteristics]) - points
        starts = np.array([one.term.start for one in self.characteristics])
        columns, cases = {"points": points.sum(axis=0)}, np.arange(len(x))
        for name in REASONS:
            worst = lost.argmax(axis=0)
            columns[name] = np.where(lost[worst, cases] > 0, starts[worst], -1)
            lost[worst, cases] = 0
        return columns

    def formula(self, variables: Sequence[Input]) -> Formula:
        names, parts = [], []
        for one in self.characteristics:
            x = variables[one.term.start]
            names.append(x.column if one.term.categorical else x.name)
            parts.append(one.formula(x, names[-1]))
        points = Input("points", total(parts))
        evidence: list[Value] = [0.0, 0.0]
        neutral = Step("points at which the evidence is even", self.neutral)
        evidence[self.positive] = Step("log odds per point", 1 / self.factor) * (neutral - points)
        return Formula(evidence, {"points": points, **self._reasons(names, parts)})

    def _reasons(self, names: Sequence[str], parts: Sequence[Step]) -> dict[str, Argument]:
        """A fraction of a point sets equal losses apart, in favour of the earlier column."""
        losses = []
        for index, (one, name) in enumerate(zip(self.characteristics, names, strict=True)):
            most = int(one.points.max()) - index / 2 ** (len(names).bit_length() + 1)
            losses.append(Step(f"lost on {name}", most - parts[index]))
        reasons: dict[str, Argument] = {}
        remaining: Sequence[Value] = losses
        for column in REASONS:
            worst = Step(f"lost for {column}", greatest([*remaining, 0.5]))
            matches = (call("=", loss, worst) for loss in losses)
            reasons[column] = first_of(zip(matches, names, strict=True))
            remaining = [call("case", call("<", loss, worst), loss, 0.0) for loss in losses]
        return reasons

    def subset(self, variables: Ints) -> "Card":
        moved = []
        for one in self.characteristics:
            start = int(variables.searchsorted(one.term.start))
            stop = start + one.term.stop - one.term.start
            moved.append(replace(one, term=replace(one.term, start=start, stop=stop)))
        return replace(self, characteristics=tuple(moved))

    def to_dict(self) -> dict[str, Any]:
        columns = [
            {"term": asdict(one.term), **asdict(one.binning), "points": one.points}
            for one in self.characteristics
        ]
        scale = {"positive": self.positive, "neutral": self.neutral, "factor": self.factor}
        return {"characteristics": columns, **scale}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "Card":
        neutral, factor = read_array([saved["neutral"], saved["factor"]], 2).tolist()
        characteristics = tuple(_read_characteristic(one, p) for one in saved["characteristics"])
        require(g == 2 and factor > 0 and characteristics)
        return cls(characteristics, (0, 1).index(saved["positive"]), neutral, factor)


def _read_characteristic(saved: dict[str, Any], p: int) -> Characteristic:
    term = Term(**saved["term"])
    require(type(term.start) is type(term.stop) is int and 0 <= term.start < term.stop <= p)
    binning: Binning
    if term.categorical:
        binning = LevelSets(read_array(saved["bins"], n_levels(term)).astype(np.intp))
        require(np.array_equal(np.unique(binning.bins), np.arange(binning.n_bins - 1)))
    else:
        binning = Intervals(read_array(saved["edges"], None))
        require((np.diff(binning.edges) > 0).all() and binning.n_bins <= 256)
    points = read_array(saved["points"], binning.n_bins)
    require((np.abs(points) < 2**50).all())
    return Characteristic(term, binning, points.astype(np.int64))
