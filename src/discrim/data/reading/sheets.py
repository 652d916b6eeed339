"""Opening an Excel or OpenDocument workbook, and choosing its sheet."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.decoding import not_a_table
from discrim.data.reading.layout import (
    SAMPLED_ROWS,
    Layout,
    find_layout,
)
from discrim.data.reading.sheet_formatting import SheetFormatting, column_number, read_formatting
from discrim.data.reading.store import Store, damaged, first_line, too_large_unpacked
from discrim.data.reading.table_body import Row
from discrim.data.sources.table import NoRows, no_rows
from discrim.data.values.names import fold
from discrim.errors import DataError, OptionError, some_of, suggestion
from discrim.i18n import _

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?:v|is|f)\b')


@dataclass(frozen=True)
class Sheet:
    name: str
    texts: pl.DataFrame  # every cell as text, with numbers rounded
    layout: Layout
    visible: bool
    first_column: int  # of the sheet, from 0

    @property
    def score(self) -> tuple[int, bool, bool, bool]:
        """A code book names the columns too, but not above numbers."""
        body = self.layout.body
        is_table = body.widest > 1 and self.texts.height > self.layout.first_row
        return self.layout.matches, is_table, self.visible, is_table and bool(body.numeric)


class Book:
    def __init__(self, store: Store) -> None:
        import fastexcel

        self.name = store.name
        if store.size > limits.UNPACKED_BYTES:
            raise too_large_unpacked(store.name)
        self.data = store.read()
        with self._reading():
            if self.data.startswith(b"PK"):
                _check_archive(zipfile.ZipFile(io.BytesIO(self.data)), store.name)
            self.reader = fastexcel.read_excel(self.data)
        self.sheet_names: list[str] = self.reader.sheet_names

    @contextmanager
    def _reading(self, sheet: str | None = None) -> Iterator[None]:
        try:
            yield
        except (DataError, KeyboardInterrupt):
            raise
        except BaseException as error:  # a panic of the Rust reader is no Exception
            if sheet is None:
                raise damaged(self.name, error) from error
            message = _(
                "Sheet '{sheet}' of {name} cannot be read ({reason}). Correct that and save the "
                "file again, or choose another sheet with {--sheet}.",
                sheet=sheet,
                name=self.name,
                reason=first_line(error).rpartition("error: ")[2],
            )
            raise DataError(message) from error

    def load(
        self, sheet: str, rows: range | None = None, dtypes: Any = None
    ) -> tuple[pl.DataFrame, Any]:
        """The cells, and fastexcel's description of the sheet."""
        with self._reading(sheet):
            loaded = self.reader.load_sheet(
                sheet,
                header_row=None,
                skip_rows=rows.start if rows else 0,
                n_rows=len(rows) if rows else None,
                schema_sample_rows=None,
                dtypes=dtypes,
            )
            return pl.DataFrame(loaded) if loaded.width else pl.DataFrame(), loaded

    def formatting(self, sheet: str, has_blanks: bool) -> SheetFormatting:
        with self._reading(sheet):
            return read_formatting(self.data, sheet, has_blanks)


def _check_archive(archive: zipfile.ZipFile, name: str) -> None:
    members = archive.infolist()
    if not any(re.match(r"xl/|content\.xml", member.filename) for member in members):
        raise not_a_table(name)
    if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
        raise too_large_unpacked(name)
    for member in members:
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
            with archive.open(member) as file:
                claimed = _area(_DIMENSION.findall(file.read(4096)))
            # The claim counts empty cells that have a format, and the reader skips those.
            if claimed > limits.SHEET_CELLS < _area(_FILLED_CELL.findall(archive.read(member))):
                message = _(
                    "A sheet of {name} spans more than {limit:,} cells. "
                    "Delete any stray cells far to the right of the table or far below it.",
                    name=name,
                    limit=limits.SHEET_CELLS,
                )
                raise DataError(message)


def _area(cells: Sequence[tuple[bytes, bytes]]) -> int:
    """The cells from A1 to the last row and column that these references reach."""
    columns = max(map(column_number, {letters for letters, _row in cells}), default=0)
    return columns * max((int(row) for _letters, row in cells), default=0)


def text_rows(texts: pl.DataFrame) -> list[Row]:
    return [[(cell or "").strip() for cell in row] for row in texts.iter_rows()]


def _look_at(book: Book, name: str, context: ReadContext) -> Sheet:
    texts, loaded = book.load(name, dtypes="string")
    header_row = context.reading.header_row
    rows = text_rows(texts.head(SAMPLED_ROWS + (header_row or 0)))
    layout = find_layout(rows, context.wanted, header_row, book.name)
    first_column = loaded.selected_columns[0].absolute_index
    return Sheet(name, texts, layout, loaded.visible == "visible", first_column)


def choose_sheet(book: Book, context: ReadContext) -> Sheet:
    if context.reading.sheet is not None:
        return _look_at(book, _named_sheet(book, context.reading.sheet), context)
    best: list[Sheet] = []
    failure: DataError | OptionError = no_rows(book.name)
    for name in book.sheet_names:
        try:
            sheet = _look_at(book, name, context)
        except (NoRows, OptionError) as error:  # an empty or short sheet, or a chart
            failure = error
            continue
        if not best or sheet.score >= best[0].score:
            best = [*best, sheet] if best and sheet.score == best[0].score else [sheet]
    if not best:
        raise failure
    if len(best) == 1 or not context.wanted.exact:
        return best[0]
    if best[0].layout.matches:
        message = _(
            "Several sheets of {name} have the columns needed: {sheets}. Choose one with "
            "{--sheet}.",
            name=book.name,
            sheets=some_of(sheet.name for sheet in best),
        )
    else:
        message = _(
            "No sheet of {name} has a column '{column}'. Check the spelling, or choose one of "
            "these with {--sheet}: {sheets}.",
            name=book.name,
            column=min(context.wanted.exact),
            sheets=some_of(book.sheet_names),
        )
    raise OptionError(message, "sheet")


def _named_sheet(book: Book, given: str) -> str:
    """A sheet by its name, or else by its number from 1."""
    names = book.sheet_names
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {fold(name): name for name in names}
    if found := (given if given in names else known.get(fold(given))):
        return found
    message = _(
        "{name} has no sheet '{sheet}'. {hint}",
        name=book.name,
        sheet=given,
        hint=suggestion(given, names),
    )
    raise OptionError(message, "sheet")
