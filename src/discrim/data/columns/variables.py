"""What each of a model's variables is made of, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from discrim.numerics.arrays import Floats

TransformKind = Literal["value", "log", "sqrt", "spline", "level", "missing"]


@dataclass(frozen=True)
class Transform:
    """f(x)^power for a column's value x, where the `kind` names f. A log or root is of x + shift.

    level: 1 at `level` and 0 elsewhere. missing: 1 where the column has no value and 0 elsewhere.
    spline: the cubic function of `restricted_cubic`.
    """

    column: str
    kind: TransformKind = "value"
    power: int = 1  # a negative one divides
    shift: float = 0.0
    level: str | None = None
    knots: tuple[float, ...] = ()
    knot: int = 0

    @np.errstate(all="ignore")
    def __call__(self, values: np.ndarray[Any, Any], levels: Sequence[str]) -> Floats:
        """Of numbers or level codes. It is not finite for NaN, or outside the domain."""
        x = np.asarray(values, dtype=np.float64)
        match self.kind:
            case "missing":
                return np.isnan(x).astype(np.float64)
            case "level":
                return np.where(np.isnan(x), np.nan, x == levels.index(str(self.level)))
            case "log":
                x = np.log(x + self.shift)
            case "sqrt":
                x = np.sqrt(x + self.shift)
            case "spline":
                x = restricted_cubic(x, self.knots, self.knot)
        return x if self.power == 1 else x**self.power


@dataclass(frozen=True)
class Variable:
    """The product of its factors. If one of them lacks a value, the product is filled in."""

    name: str
    factors: tuple[Transform, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.column for factor in self.factors))


def missing_name(column: str) -> str:
    return f"{column}=(missing)"


def restricted_cubic(x: Floats, knots: Sequence[float], j: int) -> Floats:
    """With x itself, j = 0 .. k - 3 span the natural cubic splines on k knots (Harrell 2015).

    With t the knots, a and b the last two, and c(t) = max(x - t, 0)^3, it is
    [c(t_j) - c(a) (b - t_j) / (b - a) + c(b) (a - t_j) / (b - a)] / (b - t_0)^2.
    """
    t, (a, b) = knots[j], knots[-2:]
    at_t, at_a, at_b = (np.maximum(x - knot, 0.0) ** 3 for knot in (t, a, b))
    return np.asarray((at_t - (at_a * (b - t) - at_b * (a - t)) / (b - a)) / (b - knots[0]) ** 2)
