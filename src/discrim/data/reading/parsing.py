"""Ranges of a text file's bytes as frames. polars does the work, unless the text is untidy."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.reading.decoding import undecodable
from discrim.data.reading.dialect import SPACES, records
from discrim.data.reading.store import BLOCK_BYTES, Store
from discrim.data.sources.table import Request
from discrim.data.values.notation import Notation
from discrim.errors import DataError
from discrim.i18n import Message, _

_LIKELY_MARKS = ("NA", "#N/A", "NULL")


@dataclass(frozen=True)
class Format:
    separator: str
    names: Sequence[str]  # of every field of a row
    n_columns: int  # the fields after these must be blank
    notation: Notation
    numeric: frozenset[str]  # the columns that probably hold plain numbers
    marks: Sequence[str]  # the missing marks that they probably hold
    padded: bool  # spaces come before quotation marks


def chunk_starts(store: Store, chunk_bytes: int) -> list[int]:
    """Offsets at which a row starts, about a chunk apart."""
    starts, offset, quotes, line_start = [0], 0, 0, 0
    for block in store.blocks():
        if b"\n" in block or b"\r" in block:
            line_start = offset
        elif offset - line_start > limits.LINE_BYTES:
            raise limits.long_cell(store.name)
        overdue = offset + len(block) - starts[-1] - chunk_bytes
        if overdue >= 0 and b"\n" in block:
            cut = _row_start(block, quotes)
            # No cell is this long, so the quotation mark was part of some text, as in 5" disk.
            if cut is None and overdue > 2 * BLOCK_BYTES:
                cut, quotes = block.find(b"\n") + 1, quotes + 1
            if cut is not None:
                starts.append(offset + cut)
        if b'"' in block:
            quotes += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord('"')))
        offset += len(block)
    return starts


def _row_start(block: bytes, quotes: int) -> int | None:
    """The start of the block's first line that is outside quotation marks."""
    start = 0
    while (end := block.find(b"\n", start)) >= 0:
        quotes += block.count(b'"', start, end)
        start = end + 1
        if quotes % 2 == 0:
            return start
    return None


@dataclass(frozen=True, eq=False)
class TextPart:
    store: Store
    start: int
    stop: int
    format: Format

    def __call__(self, request: Request) -> pl.DataFrame:
        return self.parse(request.verbatim)[0]

    def parse(self, verbatim: bool) -> tuple[pl.DataFrame, pl.Series | None]:
        """The rows that are not blank, and if any is, which rows those are."""
        data = self.store.read(self.start, self.stop)
        notation = self.format.notation
        # Where a point may separate thousands, polars would still take it for a decimal mark.
        plain = (notation.decimal == "." and "." not in notation.doubtful) or b"." not in data
        numeric = frozenset() if verbatim else self.format.numeric
        frame = None
        if numeric and plain:
            frame = self._by_polars(data, numeric, self.format.marks)
            # Each mark slows the parser, so at first it is given only those that were seen.
            if frame is None:
                frame = self._by_polars(data, numeric, [*self.format.marks, *_LIKELY_MARKS])
        kept = None
        # Marks read as nulls could make a row of missing values pass for a blank one.
        if frame is None or filled_rows(frame) is not None:
            frame = self._by_polars(data, frozenset(), ())
            frame = self._line_by_line(data) if frame is None else frame
            if (kept := filled_rows(frame)) is not None:
                frame = frame.filter(kept)
            frame = _with_numbers(frame, numeric, self.format)
        _check_cells(frame, self.store.name)
        return frame, kept

    def _by_polars(
        self, data: bytes, numeric: frozenset[str], marks: Sequence[str]
    ) -> pl.DataFrame | None:
        form = self.format
        if form.separator == SPACES or form.padded:
            return None
        read = partial(
            pl.read_csv,
            data,
            has_header=False,
            separator=form.separator,
            schema={name: pl.Float64 if name in numeric else pl.String for name in form.names},
            decimal_comma=form.notation.decimal == ",",
            missing_columns="insert",
        )
        try:
            frame = read(null_values=list(marks) or None)
            # polars applies the marks to every column, but in text NA may be a value.
            texts = enumerate(frame.iter_columns() if marks else ())
            if again := [
                at for at, cells in texts if cells.dtype == pl.String and cells.has_nulls()
            ]:
                frame = frame.with_columns(read(columns=again))
        except pl.exceptions.PolarsError:
            return None
        for name in form.names[form.n_columns :]:
            if frame.drop_in_place(name).null_count() < frame.height:
                return None
        # A return alone ends a line too, which polars does not know.
        lone = b"\r" in data and _all_text(frame).str.contains(r"\r(?:[^\n]|$)").any()
        return None if lone else frame

    def _line_by_line(self, data: bytes) -> pl.DataFrame:
        try:
            lines = io.TextIOWrapper(io.BytesIO(data), "utf-8").readlines()
        except UnicodeError as error:
            raise undecodable(self.store.name, "UTF-8") from error
        separator, width = self.format.separator, self.format.n_columns
        rows, start = [], 0
        try:
            for cells, stop in records(lines, separator):
                if stop > start + 1:
                    self._check_closed(lines[start:stop], start)
                if len(cells) != width:
                    cells = self._fitted(cells, start)
                rows.append(cells)
                start = stop
        except csv.Error as error:
            raise limits.long_cell(self.store.name) from error
        schema = dict.fromkeys(self.format.names[:width], pl.String)
        return pl.DataFrame(rows, schema, orient="row").select(pl.all().replace("", None))

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        width = self.format.n_columns
        short = self.format.separator == SPACES and 0 < len(cells) < width
        if short or any(cell.strip() for cell in cells[width:]):
            message = _(
                "{place} has the wrong number of cells: {count}, where the table has {width}. "
                "Put text that holds the separator in quotation marks, or name the right "
                "separator with {--separator}.",
                place=self._place(line),
                count=len(cells),
                width=width,
            )
            raise DataError(message)
        return cells[:width] + [""] * (width - len(cells))

    def _check_closed(self, lines: list[str], line: int) -> None:
        """A cell of several lines must end properly, or it has swallowed rows."""
        separator = self.format.separator
        try:
            next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            message = _(
                "{place} opens a quotation mark that is not closed. Close it or remove it.",
                place=self._place(line),
            )
            raise DataError(message) from error

    def _place(self, line: int) -> Message:
        for offset in range(0, self.start, limits.CHUNK_BYTES):
            stop = min(offset + limits.CHUNK_BYTES, self.start)
            line += self.store.read(offset, stop).count(b"\n")
        return _("{table}, line {line}", table=self.store.name, line=line + 1)


def _all_text(frame: pl.DataFrame) -> pl.Series:
    """The text columns end to end, so that one call checks them however many they are."""
    types = zip(frame.columns, frame.dtypes, strict=True)
    texts = [frame.get_column(name) for name, dtype in types if isinstance(dtype, pl.String)]
    return pl.concat(texts) if texts else pl.Series(dtype=pl.String)


def _check_cells(frame: pl.DataFrame, name: str) -> None:
    texts = _all_text(frame)
    long = texts.filter(texts.str.len_bytes() > limits.CELL_CHARACTERS)
    if (long.str.len_chars() > limits.CELL_CHARACTERS).any():
        raise limits.long_cell(name)


def filled_rows(frame: pl.DataFrame) -> pl.Series | None:
    """Which rows are not blank, or None if all are. A lone column's blanks are missing values."""
    if frame.width == 1:
        return None
    filled = pl.repeat(False, frame.height, eager=True)
    for cells in frame.iter_columns():
        if cells.dtype == pl.String:
            filled |= cells.str.contains(r"\S").fill_null(False)
        else:
            filled |= cells.is_not_null()
        if filled.all():
            return None
    return filled


def _with_numbers(frame: pl.DataFrame, names: frozenset[str], form: Format) -> pl.DataFrame:
    """Convert, all at once, those of the columns that hold only plain numbers."""
    if not names:
        return frame
    texts = frame[[name for name in frame.columns if name in names]]
    cells = pl.all()
    if form.marks:
        texts = texts.select(cells.replace(list(form.marks), None))
    if form.notation.decimal == "," or "." in form.notation.doubtful:
        cells = cells.str.replace(".", "?", literal=True)
    if form.notation.decimal == ",":
        cells = cells.str.replace(",", ".", literal=True)
    numbers = texts.select(cells.cast(pl.Float64, strict=False))
    pairs = zip(numbers.get_columns(), texts.get_columns(), strict=True)
    converted = {new.name: new for new, old in pairs if new.null_count() == old.null_count()}
    return pl.DataFrame([converted.get(cells.name, cells) for cells in frame.get_columns()])
