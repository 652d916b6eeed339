"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.decoding import not_a_table
from discrim.data.reading.footer import SAMPLED_LAST_ROWS, count_notes
from discrim.data.reading.layout import (
    SAMPLED_ROWS,
    Layout,
    find_layout,
    holds_row_names,
    layout_notes,
    name_columns,
)
from discrim.data.reading.parsing import filled_rows
from discrim.data.reading.sheet_formatting import SheetFormatting, column_number, read_formatting
from discrim.data.reading.store import Store, damaged, first_line, too_large_unpacked
from discrim.data.reading.table_body import Row
from discrim.data.sources.table import DataTable, NoRows, in_memory, no_rows
from discrim.data.values.cells import as_text, narrowed
from discrim.data.values.names import fold
from discrim.data.values.notation import Notation, frame_notations
from discrim.errors import DataError, OptionError, some_of, suggestion
from discrim.i18n import Message, _, _n

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?:v|is|f)\b')


@dataclass(frozen=True)
class _Sheet:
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


class _Book:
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


def sheet_names(store: Store) -> list[str]:
    return _Book(store).sheet_names


def read_workbook(store: Store, context: ReadContext) -> DataTable:
    book = _Book(store)
    sheet = _choose_sheet(book, context)
    layout, texts = sheet.layout, sheet.texts.slice(sheet.layout.first_row)
    if (filled := filled_rows(texts)) is not None and filled.any():
        texts = texts.head(filled.arg_true()[-1] + 1)
    last_rows = _rows(texts.tail(SAMPLED_LAST_ROWS))
    notes = last_rows[len(last_rows) - count_notes(last_rows, layout.body) :]
    texts = texts.head(texts.height - len(notes))
    if texts.is_empty():
        raise no_rows(store.name)
    empty = [cells.null_count() == texts.height for cells in texts.get_columns()]
    texts.columns = name_columns(layout.header, empty)
    rows = range(layout.first_row, layout.first_row + texts.height)
    # Both unpack the whole sheet, and neither holds Python's lock meanwhile.
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(book.formatting, sheet.name, any(map(pl.Series.has_nulls, texts)))
        frame, default, notations = _typed(book, sheet.name, rows, texts, context.reading.decimal)
    formatting = pending.result()
    frame, merged = formatting.fill_merged(frame, rows.start, sheet.first_column)

    named = [bool(name) for name in layout.header] or [False] * len(empty)
    frame = frame[:, [at for at in range(frame.width) if named[at] or not empty[at]]]
    row_numbers = np.array(rows) + 1
    if (kept := filled_rows(texts)) is not None:
        frame, row_numbers = frame.filter(kept), row_numbers[kept.to_numpy()]
    if holds_row_names(layout.header, frame.columns):
        notations[frame.columns[0]] = replace(default, row_names=True)
    told = _sheet_notes(
        book, sheet, merged, int(np.isin(row_numbers - 1, formatting.hidden_rows).sum())
    )
    return DataTable(
        store.name,
        tuple(frame.columns),
        in_memory(frame),
        notes=(*told, *layout_notes(layout, frame.columns, notes)),
        default_notation=default,
        notations=notations,
        untyped=True,
        row_numbers=row_numbers,
    )


def _sheet_notes(
    book: _Book, sheet: _Sheet, merged: Sequence[str], hidden_rows: int
) -> Iterator[Message]:
    if sheet.visible:
        yield _("{name} was read from its sheet '{sheet}'.", name=book.name, sheet=sheet.name)
    else:
        yield _(
            "{name} was read from its hidden sheet '{sheet}'.", name=book.name, sheet=sheet.name
        )
    if merged:
        yield _(
            "A merged cell's value was given to all its rows, in: {columns}.",
            columns=some_of(merged),
        )
    if hidden_rows:
        yield _n(
            "{count:,} row is hidden in the sheet, by a filter or by hand. It was read too.",
            "{count:,} rows are hidden in the sheet, by a filter or by hand. They were read too.",
            count=hidden_rows,
        )


def _rows(texts: pl.DataFrame) -> list[Row]:
    return [[(cell or "").strip() for cell in row] for row in texts.iter_rows()]


def _look_at(book: _Book, name: str, context: ReadContext) -> _Sheet:
    texts, loaded = book.load(name, dtypes="string")
    header_row = context.reading.header_row
    rows = _rows(texts.head(SAMPLED_ROWS + (header_row or 0)))
    layout = find_layout(rows, context.wanted, header_row, book.name)
    first_column = loaded.selected_columns[0].absolute_index
    return _Sheet(name, texts, layout, loaded.visible == "visible", first_column)


def _choose_sheet(book: _Book, context: ReadContext) -> _Sheet:
    if context.reading.sheet is not None:
        return _look_at(book, _named_sheet(book, context.reading.sheet), context)
    best: list[_Sheet] = []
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


def _named_sheet(book: _Book, given: str) -> str:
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


def _typed(
    book: _Book, sheet: str, rows: range, texts: pl.DataFrame, decimal: str | None
) -> tuple[pl.DataFrame, Notation, dict[str, Notation]]:
    """Columns of one type keep it. In the others numbers become text, with all their digits."""

    def load(dtypes: str | dict[int, str] | None) -> pl.DataFrame:
        frame = book.load(sheet, rows, dtypes)[0]
        frame.columns = texts.columns
        return frame

    columns = {}
    # Left to guess the type of an empty column, fastexcel would log a warning.
    empty = {at: "string" for at, cells in enumerate(texts) if cells.null_count() == len(cells)}
    for cells in load(empty or None).get_columns():
        # fastexcel takes text such as "None" for a missing number.
        whole = cells.null_count() == texts[cells.name].null_count()
        columns[cells.name] = narrowed(_without_day_zero(cells)) if whole else texts[cells.name]
    mixed = [
        name
        for name, cells in columns.items()
        if cells.dtype == pl.String and cells.str.contains(r"^-?(?:0|\d+\.\d+)$").any()
    ]
    exact = {}
    if mixed:
        # Text never converts to a truth value, and a number always does.
        native, numbers = load("boolean"), load("float")
        for name in mixed:
            is_number = native[name].is_not_null() & texts[name].str.contains(r"\d").fill_null(
                False
            )
            exact[name] = numbers[name].set(~is_number, None)
            columns[name] = columns[name].set(is_number, None)
    default, notations = frame_notations(pl.DataFrame(columns), decimal)
    for name, values in exact.items():
        notation = notations.get(name, default)
        notations[name] = replace(notation, doubtful=notation.doubtful.replace(".", ""))
        written = as_text(values).str.replace(".", notation.decimal, literal=True)
        columns[name] = columns[name].fill_null(written)
    return pl.DataFrame(columns), default, notations


def _without_day_zero(cells: pl.Series) -> pl.Series:
    """A spreadsheet keeps a bare time as a moment of the day before its first date."""
    bare = cells.dtype == pl.Datetime and (cells.dt.year() < 1900).all()
    return cells.dt.time() if bare and (cells.dt.date() >= date(1899, 12, 30)).all() else cells
