"""Labelled cases, wherever they are kept, seen as blocks behind one map-and-merge call."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.threads import parallel_map, thread_count

Summary = TypeVar("Summary")

# A block and its temporaries stay in cache, yet outweigh the cost of a NumPy call.
_BLOCK_VALUES = 400_000
_FEWEST_BLOCK_ROWS = 2048
_MOST_BLOCK_ROWS = 32_768
# Consecutive blocks are merged inside a worker. The count is fixed so that rounding does not
# depend on the number of threads.
_RUNS = 16


@dataclass(frozen=True)
class Block:
    """Some cases. The arrays may be views of the caller's data: never write to them."""

    x: Floats  # (m, p), in either memory order
    y: Ints  # (m,) group codes
    weights: Floats | None  # (m,); None means ones, and 0 leaves a row out
    rows: Ints | range  # (m,) increasing positions in the table, from 0
    filled: Bools | None = None  # (m, p): the values that were missing; None if none can be
    subjects: Ints | None = None  # (m,) keys; rows with one key are not independent
    strata: Ints | None = None  # (m,) positions among a survey's strata

    @property
    def complete(self) -> Bools:
        """(m,): the rows in which nothing was filled."""
        if self.filled is None:
            return np.ones(len(self.y), dtype=bool)
        return np.asarray(~self.filled.any(axis=1))

    @property
    def unfilled(self) -> Floats:
        """`x` with NaN where a value was missing."""
        return self.x if self.filled is None else np.where(self.filled, np.nan, self.x)

    @cached_property
    def _computed(self) -> list[tuple[object, Floats]]:
        return []

    def once(self, function: Callable[[Floats], Floats]) -> Floats:
        """`function(x)`, shared by all the summaries of a pass: never write to it."""
        for known, values in self._computed:
            if known is function:
                return values
        self._computed.append((function, function(self.x)))
        return self._computed[-1][1]

    def take(self, index: Ints | slice) -> "Block":
        rows = self.rows[index] if isinstance(index, slice) else self.row_array()[index]
        parts = {name: part[index] for name, part in _per_row(self).items()}
        return replace(self, rows=rows, **parts)

    def counted(self) -> "Block":
        """The rows of positive weight."""
        if self.weights is None or self.weights.all():
            return self
        return self.take(np.flatnonzero(self.weights))

    def row_array(self) -> Ints:
        rows = self.rows
        return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows

    def weight_array(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights


def _per_row(holder: "Block | ArrayCases") -> dict[str, Any]:
    """The arrays that it has, but for the rows' positions."""
    names = ("x", "y", "weights", "filled", "subjects", "strata")
    return {name: part for name in names if (part := vars(holder)[name]) is not None}


def join_blocks(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    if any(block.weights is not None for block in blocks):
        blocks = [replace(block, weights=block.weight_array()) for block in blocks]
    parts = {name: np.concatenate([vars(b)[name] for b in blocks]) for name in _per_row(blocks[0])}
    return replace(blocks[0], rows=np.concatenate([block.row_array() for block in blocks]), **parts)


def rule_input(rule: object, x: Floats, filled: Bools | None) -> Floats:
    """A rule that says `takes_missing` is given NaN in place of filled values."""
    if filled is None or not getattr(rule, "takes_missing", False):
        return x
    return np.where(filled, np.nan, x)


class Cases(Protocol):
    """Memory, a file that is read again for each pass, or a cluster."""

    @property
    def n_rows(self) -> int: ...

    @property
    def n_variables(self) -> int: ...

    @property
    def n_groups(self) -> int: ...

    @property
    def remote(self) -> bool:
        """Whether summaries cross a network, and so must not grow with the rows."""

    def map_merge(
        self, summarize: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Summarize every block and merge neighbours, earlier rows on the left.

        Every pass sees the same non-empty blocks. Both functions may run in other threads or
        processes.
        """


def counted_rows(cases: Cases) -> Block:
    """Those of positive weight, in memory."""
    if isinstance(cases, ArrayCases):
        return cases.block(slice(None)).counted()
    return join_blocks(cases.map_merge(lambda block: [block.counted()], operator.add))


class Matrix(Protocol):
    """An (n, p) array, or anything that yields one for a slice of rows."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> Any: ...


def row_slices(n_rows: int, width: int) -> list[slice]:
    """Cut the rows into blocks, for work that holds `width` numbers per row."""
    size = min(max(_BLOCK_VALUES // max(width, 1), _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def _runs(slices: list[slice], count: int) -> list[list[slice]]:
    length = -(-len(slices) // count)
    return [slices[start : start + length] for start in range(0, len(slices), length)]


@dataclass(frozen=True)
class ArrayCases:
    """Cases in memory. Other number types become float64 a block at a time."""

    x: Matrix
    y: Ints
    n_groups: int
    weights: Floats | None = None
    rows: Ints | None = None
    filled: Matrix | None = None
    subjects: Ints | None = None
    strata: Ints | None = None
    remote = False

    @classmethod
    def of(cls, block: Block, n_groups: int) -> "ArrayCases":
        """The block's cases, numbered anew."""
        return cls(n_groups=n_groups, **_per_row(block))

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def n_variables(self) -> int:
        return self.x.shape[1]

    def block(self, part: slice) -> Block:
        optional: tuple[Any, ...] = self.weights, self.filled, self.subjects, self.strata
        weights, *others = [None if whole is None else whole[part] for whole in optional]
        rows = range(self.n_rows)[part] if self.rows is None else self.rows[part]
        x = np.asarray(self.x[part], dtype=np.float64)
        return Block(x, self.y[part], weights, rows, *others)

    def map_merge(
        self, summarize: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        def summarize_run(run: list[slice]) -> Summary:
            return reduce(merge, (summarize(self.block(part)) for part in run))

        slices = row_slices(self.n_rows, max(self.n_variables, self.n_groups))
        return reduce(merge, parallel_map(summarize_run, _runs(slices, _RUNS)))


@dataclass(frozen=True)
class Reweighted:
    """The same rows under other weights, such as the training part of a fold."""

    cases: Cases
    weigh: Callable[[Block], Floats]

    @property
    def n_rows(self) -> int:
        return self.cases.n_rows

    @property
    def n_variables(self) -> int:
        return self.cases.n_variables

    @property
    def n_groups(self) -> int:
        return self.cases.n_groups

    @property
    def remote(self) -> bool:
        return self.cases.remote

    def map_merge(
        self, summarize: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        weigh = self.weigh  # The closure must not carry the cases to a worker.
        return self.cases.map_merge(
            lambda block: summarize(replace(block, weights=weigh(block))), merge
        )


class SharedPass:
    """Several summaries for one reading of the cases, made when the first is asked for."""

    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self._jobs: list[tuple[Callable[[Block], Any], Callable[[Any, Any], Any]]] = []
        self._summaries: list[Any] = []

    def add(
        self, summarize: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Callable[[], Summary]:
        position = len(self._jobs)
        self._jobs.append((summarize, merge))
        return lambda: self._run()[position]

    def _run(self) -> list[Any]:
        if jobs := self._jobs[len(self._summaries) :]:
            self._summaries += self.cases.map_merge(
                lambda block: [summarize(block) for summarize, _ in jobs],
                lambda left, right: [
                    merge(first, second)
                    for (_, merge), first, second in zip(jobs, left, right, strict=True)
                ],
            )
        return self._summaries


def fill_rows(out: np.ndarray[Any, Any], x: Matrix, compute: Callable[[Floats], Any]) -> None:
    """Write `compute(block).T` into the block's rows of `out`, on all cores."""

    def fill(run: list[slice]) -> None:
        for part in run:
            out[part] = compute(np.asarray(x[part], dtype=np.float64)).T

    slices = row_slices(len(out), max(x.shape[1], *out.shape[1:], 1))
    if len(slices) <= 1:
        fill(slices)
    else:
        list(parallel_map(fill, _runs(slices, 4 * thread_count())))
