"""Scored cases as a workbook, with a key to the added columns on a second sheet."""

import io
import math
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from discrim.data.values.cells import as_text
from discrim.data.writing.writers import Remarks, flat
from discrim.errors import OutputError
from discrim.i18n import Message, _

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_576, 16_384, 32_767
_SHEET_NAME = 31  # characters
_LARGEST_EXACT_INTEGER = 10**15 - 1
_SERIES = re.compile(r"(p|d2|score|reason|cv_p)_(.*)", re.DOTALL)


@dataclass(frozen=True)
class WorkbookWriter:
    n_inputs: int  # the columns after these are the added ones
    lang: str
    keeps_types = True

    def pack(self, chunk: pl.DataFrame, number: int) -> tuple[pl.DataFrame, Remarks]:
        return pl.DataFrame([_for_sheet(flat(cells)) for cells in chunk.get_columns()]), ()

    def write(self, pieces: Iterator[pl.DataFrame], path: Path) -> None:
        import xlsxwriter

        # Holding a sheet's worth of chunks refuses too many rows before any slow writing.
        chunks, rows = [], 1
        for chunk in pieces:
            chunks.append(chunk)
            rows += chunk.height
            _check_fits(chunk, rows)
        with tempfile.TemporaryDirectory() as scratch:
            packed = io.BytesIO()
            book = xlsxwriter.Workbook(
                packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": rows > 100_000}
            )
            _fill_sheet(book, chunks)
            _fill_key(book, chunks[0].columns[self.n_inputs :], self.lang)
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None
        path.write_bytes(packed.getbuffer())


def _for_sheet(cells: pl.Series) -> pl.Series:
    dtype = cells.dtype
    if dtype.is_integer() and (cells.cast(pl.Float64).abs() > _LARGEST_EXACT_INTEGER).any():
        return as_text(cells)
    if isinstance(dtype, pl.Date | pl.Datetime) and (cells.dt.year() < 1900).any():
        return as_text(cells)
    return cells.dt.replace_time_zone(None) if isinstance(dtype, pl.Datetime) else cells


def _check_fits(chunk: pl.DataFrame, rows: int) -> None:
    texts = chunk.select(pl.col(pl.String)).get_columns()
    too_long = any((cells.str.len_chars() > _SHEET_CHARACTERS).any() for cells in texts)
    if rows > _SHEET_ROWS or chunk.width > _SHEET_COLUMNS or too_long:
        message = _(
            "An Excel sheet holds at most {rows:,} rows, {columns:,} columns and {characters:,} "
            "characters in a cell. Write the scored cases as .csv or .parquet instead.",
            rows=_SHEET_ROWS,
            columns=_SHEET_COLUMNS,
            characters=_SHEET_CHARACTERS,
        )
        raise OutputError(message)


def _fill_sheet(book: Any, chunks: list[pl.DataFrame]) -> None:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    for column, name in enumerate(chunks[0].columns):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        sheet.write_string(0, column, name, bold)
    start = 1
    for chunk in chunks:
        writers = [_cell_writer(book, sheet, cells) for cells in chunk.get_columns()]
        for row, cells in enumerate(chunk.iter_rows(), start):
            for column, cell in enumerate(cells):
                if cell is not None:
                    writers[column](row, column, cell)
        start += chunk.height


def _cell_writer(book: Any, sheet: Any, cells: pl.Series) -> Any:
    """Never `sheet.write`, which turns text into formulas and links."""
    dtype = cells.dtype
    if dtype.is_numeric():
        return lambda row, column, value: (
            sheet.write_number(row, column, value)
            if math.isfinite(value)
            else sheet.write_string(row, column, str(value))
        )
    if dtype.is_temporal():
        shown = "hh:mm:ss" if dtype == pl.Time else "yyyy-mm-dd"
        if dtype == pl.Datetime and (cells.dt.truncate("1d") != cells).any():
            shown = "yyyy-mm-dd hh:mm"
        style = book.add_format({"num_format": shown})
        return lambda row, column, value: sheet.write_datetime(row, column, value, style)
    return sheet.write_boolean if dtype == pl.Boolean else sheet.write_string


def _fill_key(book: Any, names: list[str], lang: str) -> None:
    sheet = book.add_worksheet(_("Key to the columns").text(lang)[:_SHEET_NAME])
    sheet.set_column(0, 0, 24)
    sheet.set_column(1, 1, 80)
    headings = [_("Column").text(lang), _("Meaning").text(lang)]
    sheet.write_row(0, 0, headings, book.add_format({"bold": True}))
    known = [(name, meaning) for name in names if (meaning := _meaning(name))]
    for row, (name, meaning) in enumerate(known, 1):
        sheet.write_string(row, 0, name)
        sheet.write_string(row, 1, meaning.text(lang))


def _meaning(name: str) -> Message | None:
    prefix, rest = found.groups() if (found := _SERIES.fullmatch(name)) else (name, "")
    return {
        "predicted": _("The group that the model assigns the case to."),
        "p": _("The probability that the case belongs to '{group}'.", group=rest),
        "d2": _("The squared distance to the group '{group}'.", group=rest),
        "score": _("The score on canonical function {number}.", number=rest),
        "typicality": _("Near 0 for a case that is unlike the others in its assigned group."),
        "points": _("The scorecard's total. More points mean less risk."),
        "reason": _("The column with rank {number} in points lost.", number=rest),
        "cv_predicted": _("The group that a rule fitted without this case assigns it to."),
        "cv_p": _("The probability of '{group}' under that rule.", group=rest),
        "note": _("Why the case has no group, or what was filled in or is out of range."),
    }.get(prefix)
