"""A column's extreme numbers: codes for no answer, and outliers."""

import math
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What codebooks use for no answer: 99, 998, 9999.9, 7777, their negatives, and -1 to -9.
_LARGE_CODES = [
    *(f"{'9' * nines}{end}" for nines in range(1, 15) for end in ("7", "8", "9", "9.9", "9.99")),
    *(digit * length for digit in "78" for length in range(3, 10)),
]
# On a scale of up to ten points, these are no answer too. Elsewhere they are ordinary numbers.
_SCALE_CODES, _SCALE_TOP = {66, 77, 88}, 10
CODES = frozenset(
    float(kind(sign + code))
    for code in _LARGE_CODES
    for sign in "+-"
    for kind in ((float, np.float32) if len(code) < 8 else (float,))
) | {*range(-9, 0), -77, -88, *_SCALE_CODES}
# A code lies this many widths of the other values' range beyond it.
_WIDTHS_TO_CODE = 3
# A count may reach 99 by chance.
_WIDTHS_TO_SHORT_CODE = 10
_SHARE_OF_SCATTER = 0.8
_FEWEST_FOR_OUTLIER = 20
_RESOLUTION = 1e-10


def written(value: float) -> str:
    """As a user would type it, even if it was kept in single precision."""
    single = not float(value).is_integer() and float(np.float32(value)) == value
    return np.format_float_positional(np.float32(value)) if single else f"{value:.15g}"


@dataclass(eq=False, slots=True)
class Extremes:
    """Of finite numbers. Extreme values that look like codes are kept apart from the inner ones."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    low: float = math.inf
    high: float = -math.inf
    inner_low: float = math.inf
    inner_high: float = -math.inf
    ends: Set[float] = frozenset()

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> "Extremes":
        values = numbers.astype(np.float64, copy=False)
        sums = len(values), float(np.einsum("i->", values)), float(np.einsum("i,i", values, values))
        ends: set[float] = set()
        while True:
            low, high = float(values.min(initial=math.inf)), float(values.max(initial=-math.inf))
            if (end := low if low in CODES else high) not in CODES:
                return cls(*sums, min([low, *ends]), max([high, *ends]), low, high, ends)
            ends.add(end)
            values = values[values != end]

    def __or__(self, other: "Extremes") -> "Extremes":
        return Extremes(
            self.count + other.count,
            self.total + other.total,
            self.squares + other.squares,
            min(self.low, other.low),
            max(self.high, other.high),
            min(self.inner_low, other.inner_low),
            max(self.inner_high, other.inner_high),
            self.ends | other.ends,
        )

    def far_codes(self, examples: Set[float]) -> list[float]:
        """The codes that lie far beyond the other values, or are the only negative numbers.

        `examples` are the column's smallest different numbers.
        """
        low, high, found = self.inner_low, self.inner_high, []
        on_scale = self.on_scale(examples)
        # Outward, so that a 99 which is a value widens the range by which 999 is judged.
        for code in sorted(self.ends, key=abs) if low < high else ():
            widths = _WIDTHS_TO_SHORT_CODE if abs(code) < 100 else _WIDTHS_TO_CODE
            # The second bound spares a pressure of 999 among others near 1010.
            far = max(low - code, code - high) > max(widths * (high - low), abs(code) / 3)
            far = on_scale or (far and code not in _SCALE_CODES)
            if abs(code) > 9 and (far or (code < 0 <= self.inner_low)):
                found.append(code)
            elif code > 0 or self.inner_low < 0:
                low, high = min(low, code), max(high, code)
        return sorted(found)

    def on_scale(self, examples: Set[float]) -> bool:
        whole = all(number % 1 == 0 for number in examples - self.ends)
        return whole and self.inner_low >= 0 and self.inner_high <= _SCALE_TOP

    def negative_codes(self) -> list[float]:
        """The few small negative numbers of a column that is otherwise not negative.

        A scale such as -2 to 2 has no gap below zero, and reaches as far to either side.
        """
        codes = sorted(code for code in self.ends if code < 0)
        if not codes or not 0 <= self.inner_low < self.inner_high:
            return []
        gap = self.inner_low - codes[-1] > 1 or codes[-1] - codes[0] >= len(codes)
        lopsided = self.high > -5 * codes[0]
        return codes if (gap and self.high != -codes[0]) or lopsided else []

    def outlier(self) -> float | None:
        """The value of the one case that holds most of the column's sum of squares."""
        n = self.count
        if n < _FEWEST_FOR_OUTLIER:
            return None
        mean = self.total / n
        scatter = self.squares - self.total * mean
        rising = self.high - mean >= mean - self.low
        near, far = (self.low, self.high) if rising else (self.high, self.low)
        own = (far - mean) * (far - mean) * n / (n - 1)
        if not own >= _SHARE_OF_SCATTER * scatter or scatter <= _RESOLUTION * self.squares:
            return None
        # An indicator that marks one case is no slip.
        return None if math.isclose(self.total, far + (n - 1) * near, rel_tol=_RESOLUTION) else far


NO_NUMBERS = Extremes()
