"""A workbook's sheet as a table."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from discrim.data.reading.context import ReadContext
from discrim.data.reading.footer import SAMPLED_LAST_ROWS, count_notes
from discrim.data.reading.layout import holds_row_names, layout_notes, name_columns
from discrim.data.reading.parsing import filled_rows
from discrim.data.reading.sheets import Book, Sheet, choose_sheet, text_rows
from discrim.data.reading.store import Store
from discrim.data.sources.table import DataTable, in_memory, no_rows
from discrim.data.values.cells import as_text, narrowed
from discrim.data.values.notation import Notation, frame_notations
from discrim.errors import some_of
from discrim.i18n import Message, _, _n


def read_workbook(store: Store, context: ReadContext) -> DataTable:
    book = Book(store)
    sheet = choose_sheet(book, context)
    layout, texts = sheet.layout, sheet.texts.slice(sheet.layout.first_row)
    if (filled := filled_rows(texts)) is not None and filled.any():
        texts = texts.head(filled.arg_true()[-1] + 1)
    last_rows = text_rows(texts.tail(SAMPLED_LAST_ROWS))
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
    n_hidden = int(np.isin(row_numbers - 1, formatting.hidden_rows).sum())
    told = _sheet_notes(store.name, sheet, merged, n_hidden)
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


def _sheet_notes(name: str, sheet: Sheet, merged: list[str], hidden_rows: int) -> Iterator[Message]:
    if sheet.visible:
        yield _("{name} was read from its sheet '{sheet}'.", name=name, sheet=sheet.name)
    else:
        yield _("{name} was read from its hidden sheet '{sheet}'.", name=name, sheet=sheet.name)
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


def _typed(
    book: Book, sheet: str, rows: range, texts: pl.DataFrame, decimal: str | None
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
        as_truth, numbers = load("boolean"), load("float")
        for name in mixed:
            has_digit = texts[name].str.contains(r"\d").fill_null(False)
            is_number = as_truth[name].is_not_null() & has_digit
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
