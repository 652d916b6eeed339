"""Folds that a block can work out for itself, so that no list of rows is kept."""

import operator
from dataclasses import dataclass, field, replace

import numpy as np

from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, Cases, join_blocks
from discrim.numerics.sampling import uniform_hash

_MOST_BLOCKS_KNOWN = 1000


@dataclass(frozen=True)
class Folds:
    count: int

    def of_rows(self, block: Block) -> Ints:
        """(m,): the fold of each row."""
        raise NotImplementedError

    def held_out(self, block: Block, folds: Ints) -> Floats:
        """(len(folds), m): how many of each row's cases are in each of these folds."""
        return np.asarray((self.of_rows(block) == folds[:, None]) * block.weight_array())

    def split(self, block: Block) -> list[Block]:
        """The block's part in each fold; it may be empty."""
        if block.weights is None:
            folds = self.of_rows(block)
            return [block.take(np.flatnonzero(folds == fold)) for fold in range(self.count)]
        return [
            replace(block, weights=held).take(np.flatnonzero(held))
            for held in self.held_out(block, np.arange(self.count))
        ]

    def parts(self, cases: Cases) -> list[Block]:
        """Each fold's cases, in memory."""
        by_block = cases.map_merge(lambda block: [self.split(block)], operator.add)
        return list(map(join_blocks, zip(*by_block, strict=True)))

    def training_weights(self, block: Block, folds: Ints | int) -> Floats:
        """(len(folds), m), or (m,) for one fold."""
        held = self.held_out(block, np.atleast_1d(folds))
        return np.subtract(block.weight_array(), held, out=held).reshape(*np.shape(folds), -1)


@dataclass(frozen=True)
class StratifiedFolds(Folds):
    """Each group's cases are dealt to the folds in rounds, and each round starts at a random fold.

    A row of weight w is w cases in succession, so weights give the folds of repeated rows.
    """

    seed: int
    sizes: Ints  # (g,)
    first_cases: Ints  # (g,): each group's first case number, with groups in order of appearance
    dealt_before: dict[int, Ints]  # by a block's first row: the cases of each group before it
    # By a block's first row too: its rows' folds, for a fit that makes many passes.
    _known: dict[int, Ints] = field(default_factory=dict)

    @classmethod
    def deal(cls, cases: Cases, count: int, seed: int) -> "StratifiedFolds":
        n_groups = cases.n_groups

        def count_groups(block: Block) -> list[tuple[int, Ints, Ints]]:
            present, first = np.unique(block.y, return_index=True)
            sizes = np.bincount(block.y, block.weights, n_groups).astype(np.int64)
            return [(int(block.rows[0]), sizes, present[first.argsort()])]

        first_rows, block_sizes, appearances = zip(
            *cases.map_merge(count_groups, operator.add), strict=True
        )
        through = np.cumsum(block_sizes, axis=0)
        sizes = through[-1]
        # Ordering by appearance keeps the folds the same when groups are renamed.
        order = list(dict.fromkeys(np.concatenate(appearances).tolist()))
        first_cases = np.zeros(n_groups, dtype=np.int64)
        first_cases[order] = sizes[order].cumsum() - sizes[order]
        before = dict(zip(first_rows, through - block_sizes, strict=True))
        return cls(count, seed, sizes, first_cases, before)

    def of_rows(self, block: Block) -> Ints:
        """The fold of each row's last case."""
        first = int(block.rows[0])
        if (folds := self._known.get(first)) is None:
            rounds, rest = np.divmod(self._dealt_through(block) - 1, self.count)
            folds = (self._start(rounds, block.y) + rest) % self.count
            if len(self._known) < _MOST_BLOCKS_KNOWN:
                self._known[first] = folds.astype(np.min_scalar_type(self.count))
        return folds

    def held_out(self, block: Block, folds: Ints) -> Floats:
        if block.weights is None:
            return super().held_out(block, folds)
        through = self._dealt_through(block)
        held = self._among_first(through, block.y, folds)
        held -= self._among_first(through - block.weights.astype(np.int64), block.y, folds)
        return held.astype(np.float64)

    def _dealt_through(self, block: Block) -> Ints:
        """(m,): how many of its group's cases have been dealt by the end of each row."""
        weights = block.weight_array().astype(np.int64)
        # Stable sorting of small integers is a radix sort.
        order = block.y.astype(np.min_scalar_type(len(self.sizes))).argsort(kind="stable")
        sizes = np.bincount(block.y, weights, len(self.sizes)).astype(np.int64)
        offsets = self.dealt_before[int(block.rows[0])] - (sizes.cumsum() - sizes)
        through = np.empty_like(weights)
        through[order] = weights[order].cumsum()
        return np.asarray(through + offsets[block.y])

    def _start(self, rounds: Ints, y: Ints) -> Ints:
        """The fold at which these rounds of these groups start."""
        first = self.first_cases[y]
        random = (uniform_hash(first + rounds, self.seed) * self.count).astype(np.int64)
        # A last, short round goes on where the previous group's ended, to even out the folds.
        last = (self.first_cases % self.count)[y]
        return np.where(rounds < (self.sizes // self.count)[y], random, last)

    def _among_first(self, n_cases: Ints, y: Ints, folds: Ints) -> Ints:
        """How many of a group's first `n_cases` go to each fold."""
        rounds, rest = np.divmod(n_cases, self.count)
        place = folds[:, None] - self._start(rounds, y)
        place += self.count * (place < 0)
        return np.asarray(rounds + (place < rest))
