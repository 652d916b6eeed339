"""A table is a run of chunks, in memory, in files or on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import polars as pl

from discrim.data.sources.cluster import Cluster
from discrim.data.values.names import ColumnFinder
from discrim.data.values.notation import Notation
from discrim.errors import DataError
from discrim.i18n import Message, _
from discrim.numerics.arrays import Ints
from discrim.numerics.threads import parallel_map
from discrim.progress import advance

Result = TypeVar("Result")

READING = _("Reading the data")


class RowInChunk(int):
    """The `place` of an error's message, which `DataTable.scan` turns into a row of the table."""


@dataclass(frozen=True)
class Request:
    """What a pass needs. A chunk may hold more columns than were asked for."""

    columns: Sequence[str] | None = None
    verbatim: bool = False  # the cells of a text file stay text


class Part(Protocol):
    """Reads one chunk, in any thread or process."""

    def read(self, request: Request) -> pl.DataFrame: ...


class ChunkSource(Protocol):
    @property
    def n_chunks(self) -> int: ...

    @property
    def remote(self) -> bool: ...

    def map(
        self, function: Callable[[int, pl.DataFrame], Result], request: Request
    ) -> Iterator[Result]:
        """`function(number, chunk)` for each chunk, in order."""

    def head(self, rows: int) -> pl.DataFrame: ...


@dataclass(frozen=True)
class Loaded:
    frame: pl.DataFrame

    def read(self, request: Request) -> pl.DataFrame:
        return self.frame


@dataclass(frozen=True)
class Parts:
    parts: Sequence[Part]
    cluster: Cluster | None = None

    @property
    def n_chunks(self) -> int:
        return len(self.parts)

    @property
    def remote(self) -> bool:
        return self.cluster is not None

    def map(
        self, function: Callable[[int, pl.DataFrame], Result], request: Request
    ) -> Iterator[Result]:
        numbered = list(enumerate(self.parts))
        if self.cluster is None:
            return parallel_map(partial(_read_and_apply, (function, request)), numbered)
        return self.cluster.map(_read_and_apply, numbered, (function, request))

    def head(self, rows: int) -> pl.DataFrame:
        return self.parts[0].read(Request(verbatim=True)).head(rows)


def _read_and_apply(
    job: tuple[Callable[[int, pl.DataFrame], Result], Request], numbered: tuple[int, Part]
) -> Result:
    function, request = job
    return function(numbered[0], numbered[1].read(request))


@dataclass(frozen=True)
class _Visit(Generic[Result]):
    """Returns bad input instead of raising it, so that the first fault in the table is told."""

    function: Callable[[int, pl.DataFrame], Result]

    def __call__(self, number: int, chunk: pl.DataFrame) -> tuple[int, Result | DataError]:
        try:
            return chunk.height, self.function(number, chunk)
        except DataError as error:
            return chunk.height, error


@dataclass(frozen=True, eq=False)
class DataTable:
    name: str
    columns: tuple[str, ...]
    source: ChunkSource
    paths: tuple[Path, ...] = ()
    notes: tuple[Message, ...] = ()
    variable_labels: Mapping[str, str] = field(default_factory=dict)
    default_notation: Notation = field(default_factory=Notation)
    notations: Mapping[str, Notation] = field(default_factory=dict)
    # The column that the file itself names as its weights.
    weights: str | None = None
    # The separator of a text file.
    separator: str | None = None
    # Whether text cells may be numbers whose type the file could not keep.
    untyped: bool = False
    # The number that a spreadsheet shows beside each row, where that is known.
    row_numbers: Ints | None = None
    # The rows of each chunk, as the first pass found them.
    heights: list[int] = field(default_factory=list, init=False)

    @cached_property
    def finder(self) -> ColumnFinder:
        return ColumnFinder(self.columns, self.name)

    def notation(self, column: str) -> Notation:
        return self.notations.get(column, self.default_notation)

    def scan(
        self, task: Message, function: Callable[[int, pl.DataFrame], Result], request: Request
    ) -> Iterator[Result]:
        """One pass: `function(number, chunk)` for each chunk, in order."""
        start, total = 0, self.source.n_chunks
        for number, (height, result) in enumerate(self.source.map(_Visit(function), request)):
            if number == len(self.heights):
                self.heights.append(height)
            if height != self.heights[number]:
                raise changed(self.name)
            if isinstance(result, DataError):
                raise self._located(result, start)
            start += height
            if total > 1:
                advance(task, number + 1, total)
            yield result

    def _located(self, error: DataError, start: int) -> DataError:
        row = error.message.values.get("place")
        if not isinstance(row, RowInChunk):
            return error
        if self.row_numbers is None:
            place = _("{table}, data row {row}", table=self.name, row=start + row + 1)
        else:
            place = _("{table}, row {row}", table=self.name, row=int(self.row_numbers[start + row]))
        return DataError(replace(error.message, values={**error.message.values, "place": place}))


def changed(name: str) -> DataError:
    return DataError(
        _("{name} changed while it was being read. Try again when it is complete.", name=name)
    )


class NoRows(DataError):
    """A table is empty, which is no fault in one file of a folder."""


def no_rows(name: str) -> NoRows:
    return NoRows(_("{name} is empty: it has no rows of data.", name=name))


def in_memory(frame: pl.DataFrame) -> Parts:
    return Parts([Loaded(frame)])
