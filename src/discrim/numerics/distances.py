"""Squared distances to the group means, and the linear or quadratic rule that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.formula import Formula, Input, Value, square, total
from discrim.numerics.rules import LinearFunctions, Rule
from discrim.numerics.saved import read_array, require
from discrim.numerics.whitening import LowRankWhitening, MatrixWhitening, Scaling, Whitening

_PANEL_ROWS = 64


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
