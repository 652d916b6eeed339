"""A small weighted sample whose information matrix is close to that of all the cases.

It steers the search on a large table, where each pass over all the rows then gives only the exact
score. So the sample affects how many passes are needed, and not the estimate.
"""

import operator
from dataclasses import dataclass, replace

import numpy as np

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.cases import ArrayCases, Block, Cases, join_blocks
from discrim.numerics.logistic.inversion import invert
from discrim.numerics.logistic.rows import HeldRows, Subsample
from discrim.numerics.logistic.tiles import Coordinates
from discrim.numerics.moments import Moments, gather_moments
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.whitening import factorize

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_ROWS_PER_SAMPLED_ROW = 36
_FEWEST_ROWS, _MOST_ROWS, _FEWEST_ROWS_PER_VARIABLE = 4096, 32_768, 20
# A variance this much beyond the reach of sampling noise was misjudged for want of rare rows.
_MISJUDGED = 1.25


def sample_size(n_rows: int, n_variables: int) -> int:
    wanted = min(n_rows // _ROWS_PER_SAMPLED_ROW, _MOST_ROWS)
    return max(wanted, _FEWEST_ROWS, _FEWEST_ROWS_PER_VARIABLE * n_variables)


@dataclass(frozen=True)
class _PoissonSampling:
    """Takes a row with a chance in proportion to its weight, and divides the weight by that."""

    rates: Floats  # (g,) per unit of weight
    rarity: LinearFunctions | None = None  # their squares add to the rate

    def __call__(self, block: Block) -> list[Block]:
        chances = self.rates.take(block.y)
        if self.rarity is not None:
            chances += np.square(self.rarity(block.x)).sum(axis=0)
        if block.weights is not None:
            chances *= block.weights
        # Multiples of the golden ratio spread evenly, whatever the order of the rows.
        rows = block.row_array()
        turns = rows * _GOLDEN_RATIO
        drawn = (turns - np.floor(turns) < chances).nonzero()[0]
        weights = 1 / np.minimum(chances[drawn], 1.0)
        if block.weights is not None:
            weights *= block.weights[drawn]
        return [Block(block.x[drawn], block.y[drawn], weights, rows[drawn])]

    def sample(self, cases: Cases) -> tuple[Block, Moments]:
        block = join_blocks(cases.map_merge(self, operator.add))
        sample = ArrayCases(block.x, block.y, cases.n_groups, block.weights)
        return block, gather_moments(sample, "pooled")


def guiding_sample(cases: Cases, moments: Moments, kept: Bools) -> tuple[Block, Moments]:
    """Small groups get more than their share, and so do rows with rare values."""
    size = sample_size(cases.n_rows, int(kept.sum()))
    roots = np.sqrt(moments.counts)
    draw = _PoissonSampling(size / roots.sum() / np.where(roots > 0, roots, 1.0))
    block, sampled = draw.sample(cases)
    directions = _misjudged_directions(block.weight_array(), sampled, moments, kept)
    if not len(directions):
        return block, sampled
    # Each direction's squares sum to 1 over all cases.
    directions *= np.sqrt(size / 4 / len(directions))
    rarity = LinearFunctions(moments.grand_mean, directions, np.zeros(len(directions)))
    del block
    return replace(draw, rarity=rarity).sample(cases)


def _misjudged_directions(weights: Floats, sampled: Moments, whole: Moments, kept: Bools) -> Floats:
    whitening = factorize(whole.total, kept).whitening().matrix[:, kept]
    ratios, directions = np.linalg.eigh(whitening.T @ sampled.total @ whitening)
    noise = np.sqrt(len(ratios) * (weights @ weights)) / weights.sum()
    low, high = (1 - noise) ** 2 / _MISJUDGED, (1 + noise) ** 2 * _MISJUDGED
    return np.asarray((whitening @ directions[:, (ratios < low) | (ratios > high)]).T)


def calibrated(
    rows: HeldRows, coordinates: Coordinates, sampled: Moments, whole: Moments
) -> Subsample:
    """The least-squares score of all cases is zero, so the sample's is pure sampling error."""
    sums, squares = _raw_sums(whole, coordinates)
    sampled_sums, sampled_squares = _raw_sums(sampled, coordinates)
    whitening = factorize(squares, np.ones(len(squares), dtype=bool)).whitening().matrix
    score_error = sampled_sums - sums @ whitening @ whitening.T @ sampled_squares
    return Subsample(rows, squares, squares - sampled_squares, score_error[1:].ravel())


def corrected_root(sample: Subsample, root: Floats, counts: Floats) -> Floats:
    """The null model's information, which the moments give, serves as a control variate."""
    shares = counts[1:] / counts.sum()
    among_groups = np.diag(shares) - np.outer(shares, shares)
    null, error = (
        root.mT @ np.kron(among_groups, squares) @ root
        for squares in (sample.squares, sample.shortfall)
    )
    # The multiple of the null model's information that is closest to this one.
    multiple = np.einsum("bii->b", null) / np.einsum("bij,bij->b", null, null)
    truth = np.eye(root.shape[1]) + multiple[:, None, None] * error
    correction = invert(truth, np.ones(root.shape[:2], dtype=bool))
    sound = np.isfinite(correction.log_determinant)[:, None, None]
    return np.where(sound, root @ correction.root, root)


def _raw_sums(moments: Moments, coordinates: Coordinates) -> tuple[Floats, Floats]:
    """The design's (g, d) sums by group, and its (d, d) cross-products."""
    moments = moments.subset(coordinates.variables)
    means = np.insert(moments.means_about(coordinates.origin)[coordinates.groups], 0, 1.0, axis=1)
    sums = moments.counts[coordinates.groups, None] * means
    squares = means.T @ sums
    squares[1:, 1:] += moments.within
    return sums, squares
