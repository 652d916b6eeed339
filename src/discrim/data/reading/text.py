"""CSV, TSV and other delimited text."""

import codecs
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, zip_longest

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.decoding import decode, not_a_table, undecodable
from discrim.data.reading.dialect import SPACES, TextSample, find_separator, take_sample
from discrim.data.reading.footer import SAMPLED_LAST_ROWS, count_notes
from discrim.data.reading.layout import (
    SAMPLED_ROWS,
    Layout,
    WantedColumns,
    find_layout,
    holds_row_names,
    layout_notes,
    name_columns,
)
from discrim.data.reading.parsing import Format, TextPart, chunk_starts
from discrim.data.reading.spool import Spool
from discrim.data.reading.store import Store
from discrim.data.reading.table_body import Row, n_filled, outer_columns
from discrim.data.sources.table import DataTable, Part, Parts, no_rows
from discrim.data.values.notation import (
    MISSING_MARKS,
    Notation,
    column_notations,
    count_decimal_marks,
    is_number,
    sample_cells,
    table_notation,
)
from discrim.i18n import Message, _

_SAMPLED_BYTES = 2**18
_FEWEST_SAMPLED_LINES = 8
_MOST_LINES_IN_NOTE = 10
_TYPED_CELLS = 50_000
_MARKUP = re.compile(r'\s*(?:<[!?]|<html|<table|[\[{]\s*[\[{]|\{\s*"|%PDF-|\{\\rtf)', re.IGNORECASE)
# Leading zeros and long runs of digits mark codes, which a float would spoil.
_PLAIN = {
    mark: re.compile(rf"[+-]?(?:(?:0|[1-9]\d{{0,14}})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]\d+)?")
    for mark in ".,"
}
_QUOTED_NUMBER = re.compile(r'"([-+.,]*[0-9][-+.,0-9]*)"')
_SEPARATOR_NAMES = {
    ",": _("commas"),
    ";": _("semicolons"),
    "\t": _("tabs"),
    SPACES: _("spaces"),
}


def read_text(store: Store, context: ReadContext) -> DataTable:
    reading = context.reading
    text = decode(store, reading.encoding)
    cuts = chunk_starts(text.store, context.chunk_bytes)
    start = len(codecs.BOM_UTF8) * (text.store.read(0, 3) == codecs.BOM_UTF8)
    lines = _first_lines(text.store, start, reading.header_row or 0)
    if _MARKUP.match("".join(lines[:2])):
        raise not_a_table(store.name)
    separator = reading.separator or find_separator(lines, context.wanted)
    sample = take_sample(lines, separator, SAMPLED_ROWS + (reading.header_row or 0), store.name)
    limits.check_columns(max(map(len, sample.rows), default=0), store.name)
    _align_header(sample, lines, context.wanted)
    layout = find_layout(sample.rows, context.wanted, reading.header_row, store.name)
    above = lines[: sample.lines_before[layout.first_row]]
    start += sum(len(line.encode()) for line in above)
    stop, last_rows, notes = _end_of_data(text.store, start, separator, layout)
    if stop <= start:
        raise no_rows(store.name)

    rows = [row for row in sample.rows[layout.first_row :] if n_filled(row) and row not in notes]
    # In a sorted table the first rows may have no fractions.
    cells = {cell for row in (*rows, *last_rows) for cell in outer_columns(row)}
    notation = table_notation(count_decimal_marks(cells), reading.decimal, separator)
    padded = any(f'{separator} "' in line for line in lines) and separator != SPACES
    form = _format(layout, rows, separator, notation, padded)
    held = context.holds(stop - start)
    bounds = [start, *(cut for cut in cuts if start < cut < stop and not held), stop]
    pieces = [TextPart(text.store, *span, form) for span in pairwise(bounds)]
    table = _table_of(pieces, held, layout, context)
    told = (_how_read(store.name, text.encoding, form), *text.notes)
    return replace(table, notes=(*told, *layout_notes(layout, table.columns, notes)))


def _first_lines(store: Store, start: int, at_least: int) -> list[str]:
    lines: list[bytes] = []
    with store.open() as file:
        file.seek(start)
        for line in file:
            lines.append(line)
            beyond = len(lines) - at_least
            if beyond >= _FEWEST_SAMPLED_LINES and (
                file.tell() > _SAMPLED_BYTES or beyond > 2 * SAMPLED_ROWS
            ):
                break
    try:
        return [line.decode() for line in lines]
    except UnicodeError as error:
        raise undecodable(store.name, "UTF-8") from error


def _align_header(sample: TextSample, lines: Sequence[str], wanted: WantedColumns) -> None:
    """R leaves out the cell above its row names, and NumPy starts the header with #."""
    rows = [row for row in sample.rows if row]
    widths = set(map(len, rows[1:]))
    if len(rows) < 3 or len(widths) > 1:
        return
    header, width, at = rows[0], widths.pop(), sample.rows.index(rows[0])
    if len(header) == width + 1 and header[0] == "#" and sample.separator == SPACES:
        sample.rows[at] = header[1:]
    names = {row[0] for row in rows[1:]}
    # Unquoted decimal commas make rows too long as well, but they would not always by one cell.
    if 1 < len(header) == n_filled(header) == width - 1 and len(names) == len(rows) - 1:
        split_number = sample.separator == "," and all(
            row[0].lstrip("-").isdigit() and row[1].isdigit() for row in rows[1:]
        )
        shifted = any(row[-1] for row in rows[1:]) or _has_row_numbers(rows, lines, wanted)
        if shifted and not split_number:
            sample.rows[at] = ["", *header]


def _has_row_numbers(rows: Sequence[Row], lines: Sequence[str], wanted: WantedColumns) -> bool:
    """Tells R's row names before an empty last column from rows that end in a separator.

    R quotes its row numbers and no other number. And nobody asks for a column of 1, 2, 3.
    """
    quoted = [_QUOTED_NUMBER.findall(line) for line in lines[1 : len(rows)]]
    if quoted == [[row[0]] for row in rows[1:]]:
        return any(map(is_number, rows[1][1:]))
    counts = all(row[0] == str(number) for number, row in enumerate(rows[1:], 1))
    return counts and 0 in wanted.positions(rows[0])


def _end_of_data(
    store: Store, start: int, separator: str, layout: Layout
) -> tuple[int, list[Row], list[Row]]:
    """The offset at which the data ends, its last rows, and the notes under it."""
    tail_start = max(start, store.size - _SAMPLED_BYTES)
    lines = io.BytesIO(store.read(tail_start)).readlines()[tail_start > start :]
    end = store.size
    while lines and not lines[-1].strip(f"{separator} \t\r\n\x1a".encode()):
        end -= len(lines.pop())
    rows: list[Row] = []
    sizes = []
    while lines and len(rows) < SAMPLED_LAST_ROWS:
        count = _lines_in_last_record(lines)
        record, lines = lines[-count:], lines[:-count]
        decoded = [line.decode(errors="replace").strip("\r\n\x1a") + "\n" for line in record]
        if any("\r" in line for line in decoded):
            break
        rows.insert(0, take_sample(decoded, separator, 1, store.name).rows[0])
        sizes.append(sum(map(len, record)))
    count = count_notes(rows, layout.body)
    return end - sum(sizes[:count]), rows[: len(rows) - count], rows[len(rows) - count :]


def _lines_in_last_record(lines: Sequence[bytes]) -> int:
    quotes = 0
    for count, line in enumerate(reversed(lines[-_MOST_LINES_IN_NOTE:]), 1):
        quotes += line.count(b'"')
        if quotes % 2 == 0:
            return count
    return 1


def _format(
    layout: Layout, rows: Sequence[Row], separator: str, notation: Notation, padded: bool
) -> Format:
    width = max([len(layout.header), *map(len, rows)])
    n_columns = len(layout.header) or width
    typed_rows = [[""] * width, *rows[: max(2, _TYPED_CELLS // width)]]
    columns = [set(cells) for cells in zip_longest(*typed_rows, fillvalue="")]
    names = name_columns(layout.header, [cells == {""} for cells in columns])
    plain = _PLAIN[notation.decimal].fullmatch
    numeric, marks = set(), set()
    for name, cells in zip(names[:n_columns], columns, strict=False):
        if (values := cells - MISSING_MARKS) and all(map(plain, values)):
            numeric.add(name)
            marks |= cells - values
    found = sorted(marks - {""})
    return Format(separator, names, n_columns, notation, frozenset(numeric), found, padded)


def _table_of(
    pieces: Sequence[TextPart], held: bool, layout: Layout, context: ReadContext
) -> DataTable:
    form = pieces[0].format
    first, kept = pieces[0].parse(verbatim=False)
    columns = first.columns
    parts: Sequence[Part] = pieces
    row_numbers = None
    if len(pieces) == 1:
        columns = _without_margins(first, layout.header)
        rows = np.arange(first.height) if kept is None else np.flatnonzero(kept.to_numpy())
        row_numbers = rows + layout.first_row + 1
    if held:
        parts = [lambda request: pieces[0](request) if request.verbatim else first]
    elif not context.cluster:
        spool = context.spool or Spool()
        spool.put(pieces[0], first)
        parts = [partial(spool.read, piece) for piece in pieces]
    notations = _notations(first, form, context.reading.decimal)
    if holds_row_names(layout.header, columns):
        notations[columns[0]] = replace(notations.get(columns[0], form.notation), row_names=True)
    return DataTable(
        pieces[0].store.name,
        tuple(columns),
        Parts(parts, context.cluster),
        default_notation=form.notation,
        notations=notations,
        separator=form.separator,
        untyped=True,
        row_numbers=row_numbers,
    )


def _without_margins(frame: pl.DataFrame, header: Sequence[str]) -> list[str]:
    return [
        name
        for name, given in zip_longest(frame.columns, header)
        if given or frame.get_column(name).null_count() < frame.height
    ]


def _notations(frame: pl.DataFrame, form: Format, decimal: str | None) -> dict[str, Notation]:
    # Among points in a comma-separated file, 1,2 is more likely a list of answers than a number.
    points = form.separator == "," and form.notation.decimal == "."
    samples = sample_cells(frame)
    notations = column_notations(samples, form.notation, fixed=decimal is not None or points)
    return {name: notation for name, notation in notations.items() if name not in form.numeric}


def _how_read(name: str, encoding: str, form: Format) -> Message:
    separator = _SEPARATOR_NAMES.get(form.separator, form.separator)
    if form.notation.decimal == ",":
        message = _(
            "{name} was read as {encoding} text, split at {separator}, with decimal commas."
        )
    else:
        message = _("{name} was read as {encoding} text, split at {separator}.")
    return replace(message, values={"name": name, "encoding": encoding, "separator": separator})
