"""A small weighted sample whose information matrix is close to that of all the cases."""

import operator
from dataclasses import dataclass, replace

import numpy as np

from discrim.core.arrays import Bools, Floats
from discrim.core.cases import Block, Cases, join_blocks
from discrim.core.moments import Moments, block_moments
from discrim.core.rules import LinearFunctions
from discrim.core.sampling import uniform_hash
from discrim.core.whitening import factorize

_SEED = 0x10615
_ROWS_PER_SAMPLED_ROW = 40
_FEWEST_ROWS, _MOST_ROWS, _FEWEST_ROWS_PER_VARIABLE = 4096, 32_768, 20
# A variance this much beyond the reach of sampling noise was misjudged for want of rare rows.
_MISJUDGED = 1.25


def sample_size(n_rows: int, n_variables: int) -> int:
    wanted = min(n_rows // _ROWS_PER_SAMPLED_ROW, _MOST_ROWS)
    return max(wanted, _FEWEST_ROWS, _FEWEST_ROWS_PER_VARIABLE * n_variables)


@dataclass(frozen=True)
class _Draw:
    """Takes a row with a chance in proportion to its weight, and divides the weight by that."""

    rates: Floats  # (g,) per unit of weight
    rarity: LinearFunctions | None = None  # their squares add to the rate

    def __call__(self, block: Block) -> list[Block]:
        chances = self.rates.take(block.y)
        if self.rarity is not None:
            chances += np.square(self.rarity(block.x)).sum(axis=0)
        if block.weights is not None:
            chances *= block.weights
        drawn = np.flatnonzero(uniform_hash(block.row_array(), _SEED) < chances)
        part = block.take(drawn)
        return [replace(part, weights=part.weight_array() / np.minimum(chances[drawn], 1.0))]


def guiding_sample(cases: Cases, moments: Moments, kept: Bools) -> Block:
    """Small groups get more than their share, and so do rows with rare values."""
    size = sample_size(cases.n_rows, int(kept.sum()))
    roots = np.sqrt(moments.counts)
    draw = _Draw(size / roots.sum() / np.where(roots > 0, roots, 1.0))
    sample = join_blocks(cases.map_merge(draw, operator.add))
    directions = _misjudged_directions(sample, moments, kept)
    if not len(directions):
        return sample
    # Each direction's squares sum to 1 over all cases.
    directions *= np.sqrt(size / 4 / len(directions))
    rarity = LinearFunctions(moments.grand_mean, directions, np.zeros(len(directions)))
    del sample
    return join_blocks(cases.map_merge(replace(draw, rarity=rarity), operator.add))


def _misjudged_directions(sample: Block, moments: Moments, kept: Bools) -> Floats:
    whitening = factorize(moments.total, kept).whitening().matrix[:, kept]
    scatter = block_moments(sample, len(moments.counts), "pooled").total
    ratios, directions = np.linalg.eigh(whitening.T @ scatter @ whitening)
    weights = sample.weight_array()
    noise = np.sqrt(len(ratios) * (weights @ weights)) / weights.sum()
    low, high = (1 - noise) ** 2 / _MISJUDGED, (1 + noise) ** 2 * _MISJUDGED
    return np.asarray((whitening @ directions[:, (ratios < low) | (ratios > high)]).T)
