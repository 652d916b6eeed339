"""Writing a run of chunks as CSV or Parquet."""

import contextvars
import errno
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from discrim.data.values.cells import as_text, is_flat
from discrim.data.values.notation import number_pattern
from discrim.i18n import Message, _

Remarks = tuple[Message, ...]

# A plain negative number does not match, which spares most cells the second pattern.
_FORMULA_START = r"^(?:[\t\r]|\s*(?:[=@+]|-[0-9.,]*[^0-9.,]))"
_HARMLESS = rf"^\s*[+\-]+\s*$|{number_pattern('.')}|{number_pattern(',')}"
_ROW_GROUP = 131_072


class Writer(Protocol):
    @property
    def keeps_types(self) -> bool: ...

    def pack(self, chunk: pl.DataFrame, number: int) -> tuple[Any, Remarks]:
        """The part of the work that is done where the chunk is."""

    def write(self, pieces: Iterator[Any], path: Path) -> None: ...


def flat(cells: pl.Series) -> pl.Series:
    """As numbers, dates, truth values or plain text."""
    dtype = cells.dtype
    if dtype.is_float():
        return cells.fill_nan(None)
    if isinstance(dtype, pl.Categorical | pl.Enum | pl.Duration) or not is_flat(dtype):
        return as_text(cells)
    return cells


def _formulas(texts: pl.Series) -> pl.Series:
    """The positions of the cells that a spreadsheet would open as formulas."""
    rows = texts.str.contains(_FORMULA_START).arg_true()
    return rows.filter(~texts.gather(rows).str.strip_chars(" ").str.contains(_HARMLESS))


def _without_formulas(columns: list[pl.Series]) -> tuple[list[pl.Series], bool]:
    """The columns with apostrophes where they are needed, and whether any is."""
    texts = [at for at, cells in enumerate(columns) if isinstance(cells.dtype, pl.String)]
    # One search of all the text is much quicker than one for each column of a wide table.
    found = _formulas(pl.concat([columns[at] for at in texts]))
    for number in (found // max(len(columns[0]), 1)).unique():
        rows = _formulas(cells := columns[texts[number]])
        columns[texts[number]] = cells.clone().scatter(rows, "'" + cells.gather(rows))
    return columns, not found.is_empty()


@dataclass(frozen=True)
class CsvWriter:
    separator: str
    decimal: str
    one_chunk: bool
    keeps_types = False

    def pack(self, chunk: pl.DataFrame, number: int) -> tuple[bytes, Remarks]:
        safe, cells_changed = _without_formulas([flat(cells) for cells in chunk.get_columns()])
        [header], names_changed = _without_formulas([pl.Series(chunk.columns)])
        buffer = io.BytesIO()
        if number == 0:
            row = header.to_frame().transpose()
            row.write_csv(buffer, include_header=False, separator=self.separator)
        pl.DataFrame(safe).write_csv(
            buffer,
            include_header=False,
            separator=self.separator,
            decimal_comma=self.decimal == ",",
            datetime_format="%Y-%m-%d %H:%M:%S%.f",
            time_format="%H:%M:%S%.f",
        )
        data = buffer.getvalue()
        # Without the mark, Excel reads UTF-8 in the system's code page.
        if number == 0 and not (self.one_chunk and data.isascii()):
            data = "\ufeff".encode() + data
        if not (cells_changed or names_changed):
            return data, ()
        return data, (_("Text that would open as a formula was given a leading apostrophe."),)

    def write(self, pieces: Iterator[bytes], path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(pieces)


class ParquetWriter:
    keeps_types = True

    def pack(self, chunk: pl.DataFrame, number: int) -> tuple[pl.DataFrame, Remarks]:
        # Each partition of a Dask frame may have categories of its own.
        return chunk.cast({pl.selectors.enum(): pl.Categorical}), ()

    def write(self, pieces: Iterator[pl.DataFrame], path: Path) -> None:
        from polars.io.plugins import register_io_source

        first = next(pieces)
        context = contextvars.copy_context()
        failures: list[BaseException] = []

        def following() -> pl.DataFrame | None:
            """Runs in a thread of polars, which would turn our errors into its own."""
            try:
                return context.run(next, pieces, None)
            except BaseException as error:
                failures.append(error)
                return None

        def chunks(*_hints: Any) -> Iterator[pl.DataFrame]:
            # Closing it must run no code, or a pending Ctrl-C would be raised there and printed.
            yield first
            while (chunk := following()) is not None:
                yield chunk

        with path.open("wb") as file:
            try:
                source = register_io_source(chunks, schema=first.schema)
                source.sink_parquet(file, row_group_size=_ROW_GROUP)
            except pl.exceptions.ComputeError as error:
                raise OSError(errno.EIO, str(error).splitlines()[0]) from error
        if failures:
            raise failures[0]
