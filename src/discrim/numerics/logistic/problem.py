"""A batch of fits in shared coordinates, and the way from those back to the data's own."""

from dataclasses import dataclass, replace

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block, Cases, counted_rows
from discrim.numerics.logistic.rows import HeldRows, PassedRows, Rows
from discrim.numerics.logistic.subsample import calibrated, guiding_sample, sample_size
from discrim.numerics.logistic.tiles import Coordinates
from discrim.numerics.moments import Moments
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.whitening import factorize

_MOST_VALUES_HELD = 400_000
_PROBED_ROWS = 64
# Origin over spread up to which uncentred products lose under three digits.
_HARMLESS_OFFSET = 500.0
_WILD = 100.0  # a variable's root mean square over its spread
_SMALL_FOR_FLOAT32, _LARGE_FOR_FLOAT32 = 1e-6, 1e30
_MOST_WEIGHTINGS_AT_ONCE, _MOST_WEIGHTS_AT_ONCE, _MOST_MATRIX_VALUES_AT_ONCE = 64, 120_000, 250_000


@dataclass(frozen=True)
class LogisticProblem:
    coordinates: Coordinates
    rows: Rows
    counts: Floats  # (b, g), in the order of `coordinates.groups`
    free: Bools  # (b, q): the coefficients that each fit has
    # (b, q), for each coefficient's variable. A few wild values do not move `spread`, so it
    # bounds steps; they do move `rms`, so it judges whether a step is negligible.
    spread: Floats
    rms: Floats

    @property
    def n_groups(self) -> int:
        return len(self.coordinates.groups)

    @property
    def width(self) -> int:
        return len(self.coordinates.variables) + 1

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, fits: Ints | Bools | slice) -> "LogisticProblem":
        arrays = self.counts[fits], self.free[fits], self.spread[fits], self.rms[fits]
        return LogisticProblem(self.coordinates, self.rows[fits], *arrays)

    def batches(self) -> list[slice]:
        """As many fits at a time as gain by sharing the products."""
        size = _batch_size(self.n_groups, self.width, self.rows.n_rows)
        return [slice(start, start + size) for start in range(0, len(self), size)]

    def per_coefficient(self, values: Floats | Bools, constant: float) -> Floats:
        """(b, d - 1) to (b, q)."""
        return _per_coefficient(values, constant, self.n_groups)

    def firth_cost(self, n_rows: int | None = None) -> Floats:
        """(b,): about how many arithmetic operations one evaluation of Firth's objective takes."""
        g, q = self.n_groups, self.free.sum(axis=1)
        per_row = g * (g - 1) / 2 * (3 * (q / (g - 1)) ** 2 + 300)
        n = self.counts.sum(axis=1) if n_rows is None else n_rows
        return np.asarray(n * per_row + 4 * q**3 + 200 * q**2 + 1e5)

    def repeated(self, count: int) -> "LogisticProblem":
        """A single fit, `count` times over."""
        return self[np.zeros(count, dtype=np.intp)]

    def restricted(self, variables: Bools) -> "LogisticProblem":
        """A single fit, repeated for each row of `variables` (b, d - 1)."""
        free = self.per_coefficient(variables, 1) > 0
        return replace(self.repeated(len(variables)), free=free)

    def null_coefficients(self) -> Floats:
        beta = np.zeros(self.free.shape)
        beta[:, :: self.width] = np.log(self.counts[:, 1:] / self.counts[:, :1])
        return beta

    def null_likelihood(self) -> Floats:
        return np.asarray((self.counts * self._log_shares()).sum(axis=1))

    def _log_shares(self) -> Floats:
        return np.asarray(np.log(self.counts / self.counts.sum(axis=1, keepdims=True)))

    def rule(self, beta: Floats, moments: Moments) -> LinearFunctions:
        """The (b,) rules over all groups and variables: log odds less the log of the share."""
        coordinates, b = self.coordinates, len(beta)
        n_groups, p = moments.means.shape[-2:]
        equations = beta.reshape(b, -1, self.width)
        origin, weights = np.zeros((b, p)), np.zeros((b, n_groups, p))
        origin[:, coordinates.variables] = coordinates.origin
        weights[:, coordinates.groups[1:, None], coordinates.variables] = equations[..., 1:]
        offsets = np.full((b, n_groups), -np.inf)
        offsets[:, coordinates.groups] = -self._log_shares()
        offsets[:, coordinates.groups[1:]] += equations[..., 0]
        return LinearFunctions(origin, weights, offsets)

    def coefficients(self, rule: LinearFunctions) -> Floats:
        """(b, q): the reverse of `rule`, for one rule or one per fit."""
        coordinates = self.coordinates
        weights = rule.weights[..., coordinates.groups[:, None], coordinates.variables]
        shift = coordinates.origin - rule.origin[..., coordinates.variables]
        constants = rule.offsets[..., coordinates.groups] + (weights @ shift[..., None])[..., 0]
        equations = np.empty((len(self), self.n_groups, self.width))
        equations[..., 0], equations[..., 1:] = constants + self._log_shares(), weights
        return np.asarray((equations[:, 1:] - equations[:, :1]).reshape(len(self), -1) * self.free)

    def discriminant_coefficients(self, moments: Moments) -> Floats:
        """The linear discriminant rule, which saves Newton's method a step or two."""
        coordinates = self.coordinates
        moments = moments.subset(coordinates.variables)
        live = self.free[:, 1 : self.width] & (moments.within_diagonal > 0)
        covariance = moments.within / moments.total_count[..., None, None]
        whitening = factorize(np.broadcast_to(covariance, (*live.shape, live.shape[1])), live)
        matrix = whitening.whitening().matrix
        means = moments.means_about(coordinates.origin)[..., coordinates.groups, :] @ matrix
        constants = self._log_shares() - np.square(means).sum(axis=-1) / 2
        equations = np.concatenate([constants[..., None], means @ matrix.mT], axis=-1)
        return np.asarray((equations[:, 1:] - equations[:, :1]).reshape(len(self), -1))


def _batch_size(n_groups: int, width: int, n_rows: int) -> int:
    most = _MOST_MATRIX_VALUES_AT_ONCE // ((n_groups - 1) * width) ** 2
    weightings = max(_MOST_WEIGHTINGS_AT_ONCE, _MOST_WEIGHTS_AT_ONCE // n_rows)
    return max(min(2 * weightings // (n_groups * (n_groups - 1)), most), 1)


def can_hold(n_rows: int, n_variables: int) -> bool:
    return n_rows * (n_variables + 1) <= _MOST_VALUES_HELD or (
        n_rows <= 2 * sample_size(n_rows, n_variables)
    )


def single_problem(cases: Cases, moments: Moments, kept: Bools, n_fits: int = 1) -> LogisticProblem:
    """`n_fits` is how many variants of it will be fitted side by side."""
    groups = np.flatnonzero(moments.counts)
    if can_hold(cases.n_rows, cases.n_variables):
        block = counted_rows(cases)
        return _held_problem(block, None, moments, kept[None], groups, n_fits)
    block, sampled = guiding_sample(cases, moments, kept)
    problem = _held_problem(block, None, moments, kept[None], groups, n_fits)
    assert isinstance(problem.rows, HeldRows)
    sample = calibrated(problem.rows, problem.coordinates, sampled, moments)
    return replace(problem, rows=PassedRows(cases, problem.coordinates, sample))


def prefix_problem(block: Block, sizes: Ints, moments: Moments, kept: Bools) -> LogisticProblem:
    """Every group must have cases in every prefix."""
    groups = np.arange(moments.counts.shape[-1])
    return _held_problem(block.take(slice(sizes[-1])), sizes, moments, kept, groups, len(sizes))


def _held_problem(
    block: Block, sizes: Ints | None, moments: Moments, kept: Bools, groups: Ints, n_fits: int
) -> LogisticProblem:
    variables = np.flatnonzero(kept.any(axis=0))
    shared = block.x if sizes is None else block.x[: sizes[0]]
    # A median is an indicator's common value exactly, and a wild value cannot drag it away.
    probe = np.sort(shared[:: -(-len(shared) // _PROBED_ROWS), variables], axis=0)
    origin = probe[len(probe) // 2]
    offset = moments.grand_mean[..., variables] - origin
    squares = moments.total_diagonal[..., variables] + moments.total_count[..., None] * offset**2
    squares = np.where(kept[:, variables], squares, 1.0)
    mean_square = squares / moments.total_count[..., None]
    # Where the probe saw one value only: the gap to the other, if there are just two.
    gap = mean_square / np.maximum(np.abs(offset), mean_square / np.sqrt(squares))
    spread = _typical_distance(np.abs(probe - origin))
    spread = np.where(spread > 0, spread, gap)
    near_zero = bool((np.abs(origin) <= _HARMLESS_OFFSET * spread).all())
    moderate = bool(((spread > _SMALL_FOR_FLOAT32) & (squares < _LARGE_FOR_FLOAT32)).all())
    rms = np.maximum(spread, np.sqrt(mean_square))
    if len(groups) > 2 and (wildness := (rms / spread).max(axis=0)).max(initial=0) > _WILD:
        # A wild row can tie its group to another far more tightly than either is known against
        # a third. The information keeps its digits only if one of the two is the reference.
        wildest = wildness.argmax()
        row = np.abs(block.x[:, variables[wildest]] - origin[wildest]).argmax()
        groups = groups[np.argsort(groups != block.y[row], kind="stable")]
    coordinates, g = Coordinates(variables, origin, groups, near_zero, moderate), len(groups)
    n_fits = min(n_fits, _batch_size(g, len(variables) + 1, len(block.y)))
    return LogisticProblem(
        coordinates,
        HeldRows.of(block, coordinates, n_fits, sizes),
        np.atleast_2d(moments.counts[..., groups]),
        _per_coefficient(kept[:, variables], 1, g) > 0,
        _per_coefficient(spread, 1, g),
        _per_coefficient(rms, 1, g),
    )


def _typical_distance(distances: Floats) -> Floats:
    """The median of each column's positive values, or 0."""
    ordered = np.sort(distances, axis=0)
    zeros = (ordered == 0).sum(axis=0)
    return np.asarray(ordered[(len(ordered) - 1 + zeros) // 2, np.arange(ordered.shape[1])])


def _per_coefficient(values: Floats | Bools, constant: float, n_groups: int) -> Floats:
    equations = np.empty((len(values), n_groups - 1, values.shape[1] + 1))
    equations[..., 0], equations[..., 1:] = constant, values[:, None]
    return equations.reshape(len(values), -1)
