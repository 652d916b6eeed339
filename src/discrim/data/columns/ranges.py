"""The training range of a numeric column, and new values that lie outside it."""

import math
import operator
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from discrim.data.columns.schema import Column
from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats

# In widths of the training range beyond its nearer end.
NOTED = 1
FAR = 10

MOSTLY_OUTSIDE = "mostly_outside_range"  # the code of the note

_FEWEST_FOR_FINDING = 5


def rounded_outward(low: float, high: float) -> tuple[float, float] | None:
    """To two digits of the width, and strictly outward, so that neither end is a case's value."""
    if not 0 < (width := high - low) < math.inf:
        return None
    digits = 1 - math.floor(math.log10(width))
    step, below, above = 10.0**-digits, round(low, digits), round(high, digits)
    if below >= low:
        below = round(below - step, digits)
    if above <= high:
        above = round(above + step, digits)
    return below, above


def widths_beyond(values: np.ndarray[Any, Any], limits: tuple[float, float]) -> Floats:
    """Negative inside the range, and NaN for NaN."""
    low, high = limits
    x = np.asarray(values, dtype=np.float64)
    with np.errstate(over="ignore"):
        return np.maximum(low - x, x - high) / (high - low)


def least_and_greatest(values: np.ndarray[Any, Any]) -> tuple[float, float]:
    """Passing over NaN."""
    if not len(values):
        return math.nan, math.nan
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def percentiles(values: Floats, weights: Floats) -> Floats:
    """The 0th to the 100th, each one of the values, passing over NaN. Zeros if all are NaN."""
    present = ~np.isnan(values)
    if not present.any():
        return np.zeros(101)
    ranks = np.arange(101)
    return np.percentile(values[present], ranks, weights=weights[present], method="inverted_cdf")


@dataclass(frozen=True)
class RangeCounts:
    """New values by column. `outside` includes `noted`, which includes `far`."""

    absent: Counter[str] = field(default_factory=Counter)
    outside: Counter[str] = field(default_factory=Counter)
    noted: Counter[str] = field(default_factory=Counter)
    far: Counter[str] = field(default_factory=Counter)

    def count(self, column: Column, values: np.ndarray[Any, Any]) -> Floats | None:
        """Add a column's values. Returns their `widths_beyond`, unless all are in range."""
        if column.range is None:
            return None
        if absent := int(np.count_nonzero(np.isnan(values))):
            self.absent[column.name] += absent
        low, high = least_and_greatest(values)
        if not (low < column.range[0] or high > column.range[1]):
            return None
        beyond = widths_beyond(values, column.range)
        for counts, widths in ((self.outside, 0), (self.noted, NOTED), (self.far, FAR)):
            counts += Counter({column.name: int(np.count_nonzero(beyond > widths))})
        return beyond

    def __add__(self, other: "RangeCounts") -> "RangeCounts":
        return RangeCounts(*map(operator.add, vars(self).values(), vars(other).values()))

    def mostly_outside(self, rows: int) -> Iterator[Message]:
        """A warning, if most values of some columns lie outside their range."""
        shares = [
            _("{column} ({share:.0%})", column=name, share=count / (rows - self.absent[name]))
            for name, count in self.outside.most_common()
            if count >= _FEWEST_FOR_FINDING and 2 * count > rows - self.absent[name]
        ]
        if shares:
            yield _(
                "Most values lie outside the training range in: {columns}. Check that the units "
                "are those of the training data.",
                columns=some_of(shares),
            )
