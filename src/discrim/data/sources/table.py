"""A table is a run of chunks, in memory, in files or on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Protocol, TypeVar

import polars as pl

from discrim.data import limits
from discrim.data.sources.cluster import Cluster
from discrim.data.values.cells import as_text
from discrim.data.values.names import ColumnFinder
from discrim.data.values.notation import Notation, frame_notations
from discrim.errors import DataError
from discrim.i18n import Message, _
from discrim.numerics.arrays import Ints
from discrim.numerics.threads import parallel_map
from discrim.progress import advance

Result = TypeVar("Result")
Visit = Callable[[int, pl.DataFrame], Result]
"""From a chunk's number and its rows to a result. It may be sent to a worker."""

READING = _("Reading the data")


class RowInChunk(int):
    """The `place` of an error's message, which `DataTable.scan` turns into a row of the table."""


@dataclass(frozen=True)
class Request:
    """What a pass needs. A chunk may hold more columns than were asked for."""

    columns: Sequence[str] | None = None
    verbatim: bool = False  # the cells of a text file stay text

    def __or__(self, more: "Request") -> "Request":
        both = list(dict.fromkeys([*(self.columns or ()), *(more.columns or ())]))
        return Request(None if self.columns is None else both, self.verbatim or more.verbatim)


Part = Callable[[Request], pl.DataFrame]
"""Reads one chunk, in any thread or process."""


class ChunkSource(Protocol):
    n_chunks: int
    remote: bool

    def map(self, visit: Visit[Result], request: Request) -> Iterator[Result]:
        """The chunks' results, in order."""

    def head(self, rows: int) -> pl.DataFrame: ...


class Parts:
    def __init__(self, parts: Sequence[Part], cluster: Cluster | None = None) -> None:
        self.parts, self.cluster = parts, cluster
        self.n_chunks, self.remote = len(parts), cluster is not None

    def map(self, visit: Visit[Result], request: Request) -> Iterator[Result]:
        def read_and_visit(numbered: tuple[int, Part]) -> Result:
            number, read = numbered
            return visit(number, read(request))

        run = parallel_map if self.cluster is None else self.cluster.map
        return run(read_and_visit, list(enumerate(self.parts)))

    def head(self, rows: int) -> pl.DataFrame:
        return self.parts[0](Request(verbatim=True)).head(rows)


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
    # What a pass first does to each chunk, and what that needs.
    alterations: tuple[Visit[pl.DataFrame], ...] = ()
    needs: Request = Request(())
    # The rows of each chunk, as the first pass found them.
    heights: list[int] = field(default_factory=list, init=False)

    @cached_property
    def finder(self) -> ColumnFinder:
        return ColumnFinder(self.columns, self.name)

    def notation(self, column: str) -> Notation:
        return self.notations.get(column, self.default_notation)

    @property
    def starts(self) -> list[int]:
        """The first row of each chunk, and the end of the last, once a pass has been made."""
        return list(accumulate(self.heights, initial=0))

    def altered(self, alter: Visit[pl.DataFrame], needs: Request) -> "DataTable":
        """A view of the table, whose chunks are altered where they are read."""
        return replace(self, alterations=(*self.alterations, alter), needs=self.needs | needs)

    def scan(self, task: Message, visit: Visit[Result], request: Request) -> Iterator[Result]:
        """One pass: the chunks' results, in order."""
        alterations = self.alterations  # These may travel to a worker, and the table must not.

        def attempt(number: int, chunk: pl.DataFrame) -> tuple[int, Result | DataError]:
            """Bad input is returned and not raised, so that the table's first fault is told."""
            try:
                for alter in alterations:
                    chunk = alter(number, chunk)
                return chunk.height, visit(number, chunk)
            except DataError as error:
                return chunk.height, error

        start, total = 0, self.source.n_chunks
        for number, (height, result) in enumerate(self.source.map(attempt, request | self.needs)):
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

    def cells_at(self, column: str, rows: Ints) -> list[str | None]:
        """As they are written, so that 007 stays 007. The table has been read before."""
        starts = self.starts

        def visit(number: int, chunk: pl.DataFrame) -> dict[int, str | None]:
            own = rows[(rows >= starts[number]) & (rows < starts[number + 1])]
            cells = as_text(chunk.get_column(column).gather(own - starts[number]))
            return dict(zip(own.tolist(), cells.to_list(), strict=True))

        parts = self.scan(READING, visit, Request([column], verbatim=True))
        found = {row: cell for part in parts for row, cell in part.items()}
        return [found[row] for row in rows.tolist()]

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
    return Parts([lambda _request: frame])


def typed_table(name: str, frame: pl.DataFrame, decimal: str | None, *notes: Message) -> DataTable:
    """A frame whose real numbers are typed as such, so only its text needs a notation."""
    limits.check_columns(frame.width, name)
    default, notations = frame_notations(frame, decimal)
    return DataTable(
        name,
        tuple(frame.columns),
        in_memory(frame),
        notes=notes,
        default_notation=default,
        notations=notations,
    )
