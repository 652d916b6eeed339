"""Rules give each case's evidence for each group: a log density, up to a term common to all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from discrim.numerics.arrays import Floats, Ints, take_variables
from discrim.numerics.formula import Formula, Input, LinearForm, Value, square, total
from discrim.numerics.moments import not_finite
from discrim.numerics.saved import read_array, require
from discrim.numerics.whitening import LowRankWhitening, MatrixWhitening, Scaling, Whitening

# Up to this size of weights @ origin, folding the origin into the constants loses under 1e-12.
_FOLDABLE = 1e3
_PANEL_ROWS = 64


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


@dataclass(frozen=True)
class SharedDistances:
    """Squared distances to the group means, in one metric for all groups."""

    origin: Floats  # (..., p)
    means: Floats  # (..., g, p), from the origin
    whitening: Whitening

    @cached_property
    def _whitened_means(self) -> Floats:
        return self.whitening.apply(self.means)

    @cached_property
    def _mean_lengths(self) -> Floats:
        return np.asarray(np.square(self._whitened_means).sum(axis=-1))

    def __call__(self, x: Floats) -> Floats:
        """(..., m, p) to (..., g, m)."""
        return self._from_whitened(self.whitening.apply(x - self.origin[..., None, :]))

    @cached_property
    def between_means(self) -> Floats:
        """(..., g, g)."""
        return self._from_whitened(self._whitened_means)

    def _from_whitened(self, z: Floats) -> Floats:
        squared = (-2 * self._whitened_means) @ z.mT
        squared += np.einsum("...mr,...mr->...m", z, z)[..., None, :]
        squared += self._mean_lengths[..., None]
        return np.asarray(np.maximum(squared, 0, out=squared))

    def subset(self, variables: Ints) -> "SharedDistances":
        origin, means = self.origin[..., variables], self.means.take(variables, axis=-1)
        return SharedDistances(origin, means, self.whitening.subset(variables))

    def rule(self, offsets: Floats) -> LinearFunctions:
        """`offsets - d^2 / 2`, less the quadratic term that the groups share."""
        weights = self.whitening.apply_transposed(self._whitened_means)
        return LinearFunctions(self.origin, weights, offsets - self._mean_lengths / 2)


@dataclass(frozen=True)
class SeparateDistances:
    """Squared distances to the group means, each in its group's own metric."""

    origin: Floats  # (..., p)
    means: Floats  # (..., g, p), from the origin
    whitening: MatrixWhitening  # (..., g, p, r)

    @cached_property
    def _maps(self) -> Floats:
        """(..., g, r, p + 1): the first column subtracts the mean, inside the same product."""
        shifts = self.whitening.apply(self.means[..., None, :])
        return np.concatenate([-shifts.mT, self.whitening.matrix.mT], axis=-1)

    @cached_property
    def _panels(self) -> list[tuple[slice, slice]]:
        """Rows of the maps and the columns that they use: a triangle is half zeros."""
        *_batch, height, width = self._maps.shape
        if height <= _PANEL_ROWS:
            return [(slice(None), slice(None))]
        used = np.asarray(self._maps.reshape(-1, height, width).any(axis=0))
        panels = [slice(start, start + _PANEL_ROWS) for start in range(0, height, _PANEL_ROWS)]
        return [(rows, slice(used[rows].nonzero()[1].max(initial=0) + 1)) for rows in panels]

    def __call__(self, x: Floats) -> Floats:
        n_groups, p = self.means.shape[-2:]
        batch = np.broadcast_shapes(x.shape[:-2], self.origin.shape[:-1])
        rows = np.empty((*batch, x.shape[-2], p + 1))
        rows[..., 0] = 1.0
        np.subtract(x, self.origin[..., None, :], out=rows[..., 1:])
        squared = np.empty((*batch, n_groups, x.shape[-2]))
        z = np.empty((*batch, self._maps.shape[-2], x.shape[-2]))
        for group in range(n_groups):
            for panel, used in self._panels:
                maps = self._maps[..., group, panel, used]
                np.matmul(maps, rows[..., used].mT, out=z[..., panel, :])
            np.einsum("...pm,...pm->...m", z, z, out=squared[..., group, :])
        return squared

    def subset(self, variables: Ints) -> "SeparateDistances":
        origin, means = self.origin[..., variables], self.means.take(variables, axis=-1)
        return SeparateDistances(origin, means, self.whitening.subset(variables))

    def rule(self, offsets: Floats) -> "QuadraticFunctions":
        return QuadraticFunctions(self, offsets)


@dataclass(frozen=True)
class QuadraticFunctions(Rule):
    """`offsets - d^2 / 2` for each group."""

    kind = "quadratic"
    at_most_quadratic = True
    distances: SeparateDistances
    offsets: Floats  # (..., g)

    def __call__(self, x: Floats) -> Floats:
        values = self.distances(x)
        values *= -0.5
        values += self.offsets[..., None]
        return values

    def formula(self, variables: Sequence[Input]) -> Formula:
        """d^2 is the sum of the squares of a case's whitened deviations from the group's mean."""
        metric, evidence = self.distances, list[Value]()
        for group, offset in enumerate(self.offsets.tolist()):
            matrix = metric.whitening.matrix[group]
            whitened = LinearFunctions(metric.origin, matrix.T, -metric.means[group] @ matrix)
            squares = map(square, whitened.formula(variables).evidence)
            evidence.append(offset + -0.5 * total(squares))
        return Formula(evidence)

    def subset(self, variables: Ints) -> "QuadraticFunctions":
        return QuadraticFunctions(self.distances.subset(variables), self.offsets)

    def __getitem__(self, fits: slice) -> "QuadraticFunctions":
        whole = self.distances
        whitening = MatrixWhitening(whole.whitening.matrix[fits])
        distances = SeparateDistances(whole.origin[fits], whole.means[fits], whitening)
        return QuadraticFunctions(distances, self.offsets[fits])

    def to_dict(self) -> dict[str, Any]:
        return {"metric": saved_distances(self.distances), "offsets": self.offsets}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "QuadraticFunctions":
        distances = read_distances(saved["metric"], g, p)
        if not isinstance(distances, SeparateDistances):
            raise TypeError("a quadratic rule needs separate metrics")
        return cls(distances, read_array(saved["offsets"], g))


Distances = SharedDistances | SeparateDistances


def saved_distances(metric: Distances) -> dict[str, Any]:
    whitening = metric.whitening
    common = {"origin": metric.origin, "means": metric.means}
    if isinstance(whitening, LowRankWhitening):
        scaling = {"scale": whitening.scaling.factors, "blocks": whitening.scaling.blocks}
        mixing = {"basis": whitening.basis, "gains": whitening.gains}
        return {"form": "low_rank", **common, **scaling, **mixing}
    form = "shared" if isinstance(metric, SharedDistances) else "separate"
    return {"form": form, **common, "whitening": whitening.matrix}


def read_distances(saved: dict[str, Any], g: int, p: int) -> Distances:
    origin, means = read_array(saved["origin"], p), read_array(saved["means"], g, p)
    if saved["form"] == "separate":
        matrices = read_array(saved["whitening"], g, p, None)
        return SeparateDistances(origin, means, MatrixWhitening(matrices))
    if saved["form"] == "shared":
        matrix = read_array(saved["whitening"], p, None)
        return SharedDistances(origin, means, MatrixWhitening(matrix))
    require(saved["form"] == "low_rank")
    gains = read_array(saved["gains"], None)
    basis = read_array(saved["basis"] or np.empty((0, p)), len(gains), p)
    blocks = tuple((at, read_array(rows, len(rows), len(rows))) for at, rows in saved["blocks"])
    require(all(type(at) is int and 0 <= at <= p - len(rows) for at, rows in blocks))
    scaling = Scaling(read_array(saved["scale"], p), blocks)
    return SharedDistances(origin, means, LowRankWhitening(scaling, basis, gains))


@np.errstate(invalid="ignore", over="ignore")
def finite_values(functions: Rule, x: Floats) -> Floats:
    """Every function involves every variable, so a bad number shows with no pass of its own."""
    values = functions(x)
    # An empty group's evidence is infinite by right.
    if not np.isfinite(values[0].sum()) and not np.isfinite(values.max(axis=0)).all():
        raise not_finite(int(np.abs(x).max(axis=0).argmax()))
    return values
