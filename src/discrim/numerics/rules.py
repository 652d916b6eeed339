"""Rules give each case's evidence for each group: a log density, up to a term common to all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from discrim.numerics.arrays import Floats, Ints, take_variables
from discrim.numerics.formula import Formula, Input, LinearForm
from discrim.numerics.moments import not_finite
from discrim.numerics.saved import read_array, require

# Up to this size of weights @ origin, folding the origin into the constants loses under 1e-12.
_FOLDABLE = 1e3


class Rule:
    """A subclass names its `kind`, by which a model file finds it."""

    kind: ClassVar[str]
    linear = False  # in x, so that the canonical scores show its boundaries
    at_most_quadratic = False  # in x, which lets a plot interpolate its evidence
    takes_missing = False  # whether it is given NaN in place of values that were filled in
    holds_cases = False  # and so a model file gives their values away
    kinds: ClassVar[dict[str, type["Rule"]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Rule.kinds[cls.kind] = cls

    def __call__(self, x: Floats) -> Floats:
        """(m, p) to a new (g, m) array of evidence."""
        raise NotImplementedError

    def columns(self, x: Floats) -> dict[str, Ints]:
        """What the rule itself adds to a scored file."""
        return {}

    def formula(self, variables: Sequence[Input]) -> Formula | None:
        """The same as arithmetic, if it can be written so."""
        return None

    def subset(self, variables: Ints) -> "Rule":
        """The same rule of fewer variables, which include all that it uses."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """JSON values and arrays."""
        raise NotImplementedError

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "Rule":
        """Raises LookupError, TypeError or ValueError if the content is damaged."""
        raise NotImplementedError


def saved_rule(rule: Rule) -> dict[str, Any]:
    return {"kind": rule.kind, **rule.to_dict()}


def read_rule(saved: dict[str, Any], g: int, p: int) -> Rule:
    return Rule.kinds[saved["kind"]].from_dict(saved, g, p)


@dataclass(frozen=True)
class OnVariables(Rule):
    """A rule that was fitted to some of the variables. It needs no `subset` of its own."""

    kind = "on_variables"
    rule: Rule
    variables: Ints  # increasing positions

    def __post_init__(self) -> None:
        for trait in ("linear", "at_most_quadratic", "takes_missing", "holds_cases"):
            vars(self)[trait] = getattr(self.rule, trait)

    def __call__(self, x: Floats) -> Floats:
        return self.rule(take_variables(x, self.variables))

    def columns(self, x: Floats) -> dict[str, Ints]:
        return self.rule.columns(take_variables(x, self.variables))

    def formula(self, variables: Sequence[Input]) -> Formula | None:
        return self.rule.formula([variables[j] for j in self.variables])

    def subset(self, variables: Ints) -> "OnVariables":
        return OnVariables(self.rule, variables.searchsorted(self.variables))

    def to_dict(self) -> dict[str, Any]:
        return {"variables": self.variables, "rule": saved_rule(self.rule)}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "OnVariables":
        variables = np.arange(p)[saved["variables"]]
        require((np.diff(variables) > 0).all())
        return cls(read_rule(saved["rule"], g, len(variables)), variables)


@dataclass(frozen=True)
class LinearFunctions(Rule):
    """k functions `weights @ (x - origin) + offsets`: a rule when there is one per group."""

    kind = "linear"
    linear = at_most_quadratic = True
    origin: Floats  # (..., p)
    weights: Floats  # (..., k, p)
    offsets: Floats  # (..., k)

    @cached_property
    def constants(self) -> Floats:
        """(..., k): the constant terms in the data's own coordinates."""
        return self.offsets - (self.weights @ self.origin[..., None])[..., 0]

    @cached_property
    def _origin_is_foldable(self) -> bool:
        return bool((np.abs(self.weights) @ np.abs(self.origin)[..., None] < _FOLDABLE).all())

    def __call__(self, x: Floats) -> Floats:
        """(..., m, p) to a new (..., k, m) array."""
        if self._origin_is_foldable:
            values = _products(self.weights, x)
            values += self.constants[..., None]
        else:
            values = self.weights @ (x - self.origin[..., None, :]).mT
            values += self.offsets[..., None]
        return values

    def formula(self, variables: Sequence[Input]) -> Formula:
        origin = np.zeros_like(self.origin)
        if not self._origin_is_foldable:  # A spreadsheet holds only 15 digits.
            origin[:] = [float(f"{value:.14g}") for value in self.origin]
        constants = self.offsets + self.weights @ (origin - self.origin)
        rows = zip(constants.tolist(), self.weights, strict=True)
        return Formula(
            [LinearForm(constant, weights, variables, origin) for constant, weights in rows]
        )

    def subset(self, variables: Ints) -> "LinearFunctions":
        weights = self.weights.take(variables, axis=-1)
        return LinearFunctions(self.origin[..., variables], weights, self.offsets)

    def __getitem__(self, fits: int | slice) -> "LinearFunctions":
        """Part of a batch."""
        return LinearFunctions(self.origin[fits], self.weights[fits], self.offsets[fits])

    def to_dict(self) -> dict[str, Any]:
        return {"origin": self.origin, "weights": self.weights, "offsets": self.offsets}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "LinearFunctions":
        origin, weights = read_array(saved["origin"], p), read_array(saved["weights"], g, p)
        return cls(origin, weights, read_array(saved["offsets"], g))


def _products(weights: Floats, x: Floats) -> Floats:
    """`weights @ x.mT`. On shared rows, a batch makes one product instead of many thin ones."""
    if x.ndim > 2 or weights.ndim == 2:
        return weights @ x.mT
    return (weights.reshape(-1, x.shape[1]) @ x.T).reshape(*weights.shape[:-1], len(x))


@np.errstate(invalid="ignore", over="ignore")
def finite_values(functions: Rule, x: Floats) -> Floats:
    """Every function involves every variable, so a bad number shows with no pass of its own."""
    values = functions(x)
    # An empty group's evidence is infinite by right.
    if not np.isfinite(values[0].sum()) and not np.isfinite(values.max(axis=0)).all():
        raise not_finite(int(np.abs(x).max(axis=0).argmax()))
    return values
