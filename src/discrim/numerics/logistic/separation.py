"""Whether the groups are separated, and by which variables.

A direction's margins are, for each case and group, how much it raises the case's own predictor
above that group's. The groups are separated exactly when some direction has no negative margin
and a positive one (Albert and Anderson 1984). A direction comes from a pure level, from a diverging
fit or, as a last resort, from a linear programme, and `_verified` checks it on every row.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block
from discrim.numerics.logistic import likelihood
from discrim.numerics.logistic.inversion import invert
from discrim.numerics.logistic.problem import LogisticProblem
from discrim.numerics.logistic.rows import Merge, Sums
from discrim.numerics.logistic.tiles import Coordinates, Tile
from discrim.numerics.moments import Moments

# For a direction whose largest effect is 1: what counts as zero, and what as clearly positive.
_ZERO, _POSITIVE = 1e-9, 1e-6
# A margin that Newton's method, left to run, would take past this is thought to be unbounded.
_UNBOUNDED = 5.0
_DAMPING, _PROJECTIONS = 1e-11, 3
_NEW_CONSTRAINTS, _MOST_ROUNDS = 400, 200
_MOST_COEFFICIENTS_EXPLAINED, _MOST_FINDINGS = 300, 10


@dataclass(frozen=True)
class Separation:
    """The `variables` split off the `groups` from the others, or from each other if all are."""

    variables: tuple[int, ...]
    groups: tuple[int, ...]

    @classmethod
    def along(cls, problem: LogisticProblem, direction: Floats) -> "Separation":
        coordinates = problem.coordinates
        effects = (direction * problem.spread[0]).reshape(-1, problem.width)
        effects = np.concatenate([np.zeros_like(effects[:1]), effects])
        variables = coordinates.variables[np.abs(effects[:, 1:]).max(axis=0) > _POSITIVE]
        alike = np.array([np.abs(effects - row).max(axis=1) <= _POSITIVE for row in effects])
        majority = alike[alike.sum(axis=1).argmax()]
        groups = coordinates.groups[~majority] if majority.sum() > 1 else coordinates.groups
        return cls(tuple(variables.tolist()), tuple(sorted(groups.tolist())))


def margins(tile: Tile, directions: Floats) -> Floats:
    """(b, g, m)."""
    scores = likelihood.with_reference(tile.predictors(directions))
    own = scores[:, tile.y, np.arange(len(tile.y))]
    return np.asarray(np.subtract(own[:, None], scores, out=scores))


def _normalized(problem: LogisticProblem, directions: Floats) -> Floats:
    """Scaled to a largest effect of 1, with the traces of rounding removed."""
    effects = np.abs(directions) * problem.spread
    largest = effects.max(axis=1, keepdims=True)
    return np.asarray(directions * (effects > _ZERO / 100 * largest) / np.maximum(largest, 1e-300))


def _verified(problem: LogisticProblem, directions: Floats) -> Floats:
    """The (b, q) directions that separate, and zeros for the others."""
    directions = _normalized(problem, directions)
    negative, positive = problem.rows.total(_count_signs, directions, light=True)
    return np.asarray(directions * ((negative == 0) & (positive > 0))[:, None])


def _count_signs(tile: Tile, weights: Floats | None, directions: Floats) -> Sums:
    values = margins(tile, directions)
    if weights is not None:
        values *= weights[..., None, :] > 0
    flat = values.reshape(len(values), -1)
    return 1.0 * (flat.min(axis=1) < -_ZERO), 1.0 * (flat.max(axis=1) > _POSITIVE)


def from_pure_levels(problem: LogisticProblem, moments: Moments) -> Floats:
    """A group that never leaves a variable's common value, such as a level that it never has."""
    coordinates, slopes = problem.coordinates, slice(1, problem.width)
    means = moments.subset(coordinates.variables).means_about(coordinates.origin)
    effects = means[..., coordinates.groups, :] / problem.spread[:, None, slopes]
    largest = np.abs(effects).max(axis=1, keepdims=True)
    pure: Bools = (np.abs(effects) <= _ZERO * largest) & problem.free[:, None, slopes]
    equations = np.zeros((len(problem), problem.n_groups, problem.width))
    side = np.sign(effects.sum(axis=1, keepdims=True))
    equations[..., slopes] = -side * pure / problem.spread[:, None, slopes]
    directions = (equations[:, 1:] - equations[:, :1]).reshape(len(problem), -1)
    if len(likely := np.flatnonzero(directions.any(axis=1))):
        directions[likely] = _verified(problem[likely], directions[likely])
    return directions


def from_divergence(problem: LogisticProblem, beta: Floats) -> Floats:
    """Project a diverging fit's coefficients so that the margins that stay small become zero."""
    (packed,) = problem.rows.total(_grams_of_small_margins, beta)
    gram = likelihood.information_matrix(packed, problem.n_groups, problem.width)
    diagonal = np.einsum("bii->bi", gram)
    # A coefficient that no such margin involves is left as it is.
    involved = problem.free & (diagonal > 0)
    damping = _DAMPING * diagonal
    root = invert(gram, involved, _DAMPING).root
    # Inverse iteration keeps the part in the null space and shrinks the rest to nothing.
    projected = beta
    for _ in range(_PROJECTIONS):
        projected = np.matvec(root, np.vecmat(damping * projected, root))
    return _verified(problem, np.where(involved, projected, beta))


def _grams_of_small_margins(tile: Tile, weights: Floats | None, beta: Floats) -> Sums:
    small = margins(tile, beta) < _UNBOUNDED
    if weights is not None:
        small &= weights[..., None, :] > 0
    return (tile.grams(likelihood.pair_products(small.astype(np.float64))),)


def separating_direction(problem: LogisticProblem, found: Floats | None = None) -> Floats:
    """(1, q), or zeros if there is none: the largest sum of margins for a unit sum of effects.

    That is the programme of Konis (2007), who bounds each effect instead. Margins that are
    positive along `found` do not count. A constraint joins the programme only once a solution has
    broken it, so the programme stays small however many rows there are.
    """
    nothing = np.zeros(problem.free.shape)
    free, spread = problem.free[0], problem.spread[0]
    (gains,) = problem.rows.total(_margin_sums, nothing if found is None else found, light=True)
    gains = (gains[0] / spread)[free]
    # Constants are nearly free, so that a threshold on one variable beats a mixture.
    prices = np.where(np.arange(len(free)) % problem.width, 1.0, 1e-3)[free]
    constraints = np.empty((0, len(gains)))
    for _ in range(_MOST_ROUNDS):
        effects = _solve(gains, prices, constraints)
        if not gains @ effects > _POSITIVE:
            break
        direction = nothing.copy()
        direction[0, free] = effects / spread[free]
        direction = _normalized(problem, direction)
        check = partial(_broken, problem.coordinates, direction)
        _, broken = problem.rows.map_merge(check, _worst_of)
        if not len(broken):
            return _verified(problem, direction)
        known = len(constraints)
        constraints = np.unique(np.concatenate([constraints, (broken / spread)[:, free]]), axis=0)
        if len(constraints) == known:
            break
    return nothing


def _solve(gains: Floats, prices: Floats, constraints: Floats) -> Floats:
    from scipy.optimize import linprog

    limits = np.zeros(len(constraints) + 1)
    limits[-1] = 1.0
    solution = linprog(
        np.concatenate([-gains, gains]),
        A_ub=np.block([[-constraints, constraints], [prices, prices]]),
        b_ub=limits,
        method="highs-ds",
        options={"primal_feasibility_tolerance": _ZERO / 10},
    )
    if solution.x is None:
        return np.zeros_like(gains)
    return np.asarray(solution.x[: len(gains)] - solution.x[len(gains) :])


def _margin_sums(tile: Tile, weights: Floats | None, found: Floats) -> Sums:
    counted = np.where(margins(tile, found) <= _POSITIVE, -1.0, 0.0)
    if weights is not None:
        counted *= weights[..., None, :] > 0
    counted[:, tile.y, np.arange(len(tile.y))] -= counted.sum(axis=1)
    return (tile.sums(counted[:, 1:]),)


def _broken(coordinates: Coordinates, direction: Floats, block: Block) -> tuple[Floats, Floats]:
    """The lowest negative margins, and their (r, q) constraints."""
    tile = Tile(block, coordinates)
    values = margins(tile, direction)[0] * (block.weight_array() > 0)
    lowest = values.min(axis=0)
    rows = _lowest(lowest)
    signs = np.zeros((len(rows), len(values)))
    signs[np.arange(len(rows)), tile.y[rows]] = 1.0
    signs[np.arange(len(rows)), values[:, rows].argmin(axis=0)] = -1.0
    constraints = signs[:, 1:, None] * tile.design.T[rows, None, :]
    return lowest[rows], constraints.reshape(len(rows), direction.size)


def _lowest(values: Floats) -> Ints:
    negative = np.flatnonzero(values < -_ZERO)
    return negative[values[negative].argsort(kind="stable")[:_NEW_CONSTRAINTS]]


def _worst_of(left: tuple[Floats, Floats], right: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    values, constraints = (np.concatenate(pair) for pair in zip(left, right, strict=True))
    worst = _lowest(values)
    return values[worst], constraints[worst]


def explain_separation(problem: LogisticProblem) -> list[Separation]:
    """Sparse separating directions, each for cases that the earlier ones left alone.

    Empty where the model is too large for that to be quick.
    """
    findings: list[Separation] = []
    found = np.zeros(problem.free.shape)
    if found.size > _MOST_COEFFICIENTS_EXPLAINED:
        return findings
    # The programme favours few variables, but may add some to one that needs none.
    alone = np.eye(problem.width - 1, dtype=bool)[_separating_alone(problem)]
    searches = chain((problem.restricted(only[None]) for only in alone), repeat(problem))
    for search in searches:
        if len(findings) >= _MOST_FINDINGS:
            break
        if not (direction := separating_direction(search, found)).any():
            if search is problem:
                break
            continue
        findings.append(Separation.along(problem, direction[0]))
        # A solution leaves cases on its boundary. The same variables may settle those too.
        named = problem.restricted(
            np.isin(problem.coordinates.variables, findings[-1].variables)[None]
        )
        for _ in range(_MOST_FINDINGS):
            found += direction
            if not (direction := separating_direction(named, found)).any():
                break
            other = Separation.along(problem, direction[0])
            if other.groups != findings[-1].groups:
                findings.append(other)
    return list(dict.fromkeys(findings))


def _separating_alone(problem: LogisticProblem) -> Bools:
    """(d - 1,): whether a threshold on the variable has whole groups on its two sides."""
    greater: Merge[Floats] = np.maximum
    extremes = problem.rows.map_merge(partial(_extremes, problem.coordinates), greater)
    highest, lowest = extremes[0], -extremes[1]
    below, above = highest <= highest[:, None], lowest >= highest[:, None]
    # The group whose highest value is the threshold cannot stand for the other side too.
    others = ~np.eye(len(highest), dtype=bool)[:, :, None]
    return np.asarray(((below | above).all(axis=1) & (above & others).any(axis=1)).any(axis=0))


def _extremes(coordinates: Coordinates, block: Block) -> Floats:
    """(2, g, d - 1): each group's highest values, and its lowest negated."""
    counted = block.weight_array() > 0
    parts = (
        block.x[counted & (block.y == group)][:, coordinates.variables]
        for group in coordinates.groups
    )
    return np.stack([np.max([part, -part], axis=1, initial=-np.inf) for part in parts], axis=1)
