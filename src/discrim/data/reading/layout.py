"""Finding the table among a sheet's or a text file's rows: its header and first row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from discrim.data.reading.table_body import Row, TableBody, is_quantity, n_filled
from discrim.data.sources.table import no_rows
from discrim.data.values.names import as_number, default_name, fold, tidy, unique_names
from discrim.data.values.notation import is_number
from discrim.errors import OptionError, some_of
from discrim.i18n import Message, _, _n

SAMPLED_ROWS = 200
_SEARCHED_ROWS = 100
_MOST_EXTRA_HEADERS = 3
_DATA_RUN = 3
_ROWS_TO_KNOW_VALUES = 10

_DEFAULT_NAME = re.compile(r"column_\d+")
_UNIT = re.compile(r"[^\W\d_]|[%°$€£¥₽]")


class WantedColumns:
    """The column names that the caller will ask for."""

    def __init__(self, names: Sequence[str]) -> None:
        self.exact = set(names)
        self.folded = set(map(fold, self.exact))

    def positions(self, row: Row) -> list[int]:
        """Where a row holds one of them, counting each name once."""
        found: dict[str, int] = {}
        for position, cell in enumerate(row if self.exact else ()):
            # Folding the cells of a wide table would be slow, and numbers need none.
            if cell in self.exact or (
                cell and not _ends_number(cell) and fold(cell) in self.folded
            ):
                found.setdefault(cell, position)
        return list(found.values())


def _ends_number(cell: str) -> bool:
    return cell[-1].isdigit() and (cell[0].isdigit() or cell[0] == "-")


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]  # "" for a column with no name; empty if there is no header
    header_row: int | None  # from 0
    first_row: int  # of the data
    body: TableBody
    matches: int = 0  # how many wanted names the header has


def find_layout(
    rows: Sequence[Row], wanted: WantedColumns, header_row: int | None, name: str
) -> Layout:
    """`header_row` is the user's choice, from 1, or 0 for none."""
    if not any(map(n_filled, rows)):
        raise no_rows(name)
    if header_row:
        return _chosen_layout(rows, wanted, header_row - 1, name)
    body = TableBody(rows)
    main_row = None
    if header_row is None:
        main_row = _row_with_names(rows, body, wanted)
        if main_row is None:
            main_row = _row_like_header(rows, body, wanted)
    if main_row is None:
        first = next(
            number
            for number, row in enumerate(rows)
            if body.is_full(row) or (body.is_data(row) and not body.count_cells(row).heading)
        )
        return Layout((), None, first, body)
    block = _header_block(rows, body, main_row)
    named = [number for number in block if number == main_row or not _counts_up(rows[number])]
    headers = {number: _completed(rows, named, number) for number in named}

    def score(number: int) -> tuple[int, ...]:
        header = headers[number]
        own = len(set(rows[number]) - {""})
        # Units follow complete names, and names follow headings that span several columns.
        order = len(rows) - number if own == n_filled(header) else number - len(rows)
        # A title may fill every column too, as in "Exported:", "2024-01-31".
        details = sum(is_quantity(cell) or cell.endswith((":", "：")) for cell in header)
        # Of two complete rows, a title or the questions' wording has more phrases than the names.
        phrases = sum(" " in cell for cell in header) if own == body.widest else body.widest
        return len(wanted.positions(header)), len(set(header) - {""}), -details, -phrases, order

    best = max(named, key=score)
    return Layout(headers[best], best, block[-1] + 1, body, score(best)[0])


def _chosen_layout(rows: Sequence[Row], wanted: WantedColumns, number: int, name: str) -> Layout:
    if number >= len(rows) or not n_filled(rows[number]):
        message = _(
            "Row {row} of {name} is empty, so it cannot hold the column names.",
            row=number + 1,
            name=name,
        )
        raise OptionError(message, "header_row")
    body = TableBody(rows[number:])
    first = number + 1 + _extra_headers(rows[number + 1 :], body)
    return Layout(tuple(rows[number]), number, first, body, len(wanted.positions(rows[number])))


def _row_with_names(rows: Sequence[Row], body: TableBody, wanted: WantedColumns) -> int | None:
    """The row with the most wanted names, unless they are merely values under another header."""
    best, best_score, header_above = None, (0, 0), False
    for number, row in enumerate(_before_data(rows, body)):
        alone = n_filled(row) == 1 < body.widest and len(row) < body.widest
        found = [] if alone else wanted.positions(row)
        if body.is_data(row):
            words = [at for at in found if not is_number(row[at]) and not body.repeats(at, row[at])]
            if header_above or not (words or len(found) == len(wanted.exact) > 1):
                continue
        else:
            header_above |= n_filled(row) >= body.widest - 1 and body.is_full(row)
        if found and (len(found), min(n_filled(row), body.widest - 1)) > best_score:
            best, best_score = number, (len(found), min(n_filled(row), body.widest - 1))
    return best


def _before_data(rows: Sequence[Row], body: TableBody) -> Iterator[Row]:
    """The first rows, until data has begun beyond doubt."""
    run = 0
    for row in rows[:_SEARCHED_ROWS]:
        yield row
        solid = body.is_full(row) and body.is_data(row) and not body.count_cells(row).words
        run = run + 1 if solid and n_filled(row) >= body.widest - 1 else 0
        if run == _DATA_RUN:
            return


def _row_like_header(rows: Sequence[Row], body: TableBody, wanted: WantedColumns) -> int | None:
    """The first full row that is not data, unless a better one follows details of the export."""
    best, widest = None, 0
    headless = any(map(_DEFAULT_NAME.fullmatch, wanted.exact))
    for number, row in enumerate(_before_data(rows, body)):
        if not body.is_full(row):
            continue
        cells = body.count_cells(row)
        if not widest:
            if not body.is_data(row) or (not headless and _numbered(row, body)):
                best = number
        elif (
            cells.heading
            and not cells.data
            and n_filled(row) + (not n_filled(rows[number - 1])) > widest
        ):
            best = number
        widest = max(widest, n_filled(row))
    return best


def _numbered(row: Row, body: TableBody) -> bool:
    """Whether a row names its columns by numbers: years, wavelengths, or 0, 1, 2."""
    numbers = [number for cell in row if (number := as_number(cell)) is not None]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    cells = body.count_cells(row)
    if cells.heading and not cells.known_levels:
        return bool(steps) and (min(steps) > 0 or max(steps) < 0)
    return len(numbers) == n_filled(row) > 3 and steps == {1}


def _header_block(rows: Sequence[Row], body: TableBody, main_row: int) -> range:
    """The main header row and the rows of headings or units that touch it."""
    above = (
        main_row > 0
        and n_filled(rows[main_row - 1]) > 1
        and not body.count_cells(rows[main_row - 1]).numbers
    )
    return range(main_row - above, main_row + 1 + _extra_headers(rows[main_row + 1 :], body))


def _extra_headers(rows: Sequence[Row], body: TableBody) -> int:
    for count, row in enumerate(rows[:_MOST_EXTRA_HEADERS]):
        if _numbers_columns(row, body):
            continue
        cells = body.count_cells(row)
        # One word among numbers may be a mistyped cell, which must not vanish.
        enough = cells.words > 1 or (cells.words and not cells.free_text and body.widest > 1)
        named = any(_UNIT.search(row[at]) for at in body.numeric if at < len(row))
        # Header rows may repeat each other's cells, but only a case has a common level.
        common = any(
            body.counts[at][row[at]] > _MOST_EXTRA_HEADERS + 1
            for at in body.categorical
            if at < len(row)
        )
        if (
            cells.numbers
            or common
            or cells.known_levels > (cells.words > 2)
            or not (enough and named)
        ):
            return count
    return min(len(rows), _MOST_EXTRA_HEADERS)


def _numbers_columns(row: Row, body: TableBody) -> bool:
    """Official tables put 1, 2, 3 under the names. A case would have its columns' usual values."""
    if body.height < _ROWS_TO_KNOW_VALUES or n_filled(row) < body.widest or not _counts_up(row):
        return False
    unusual = [at for at, cell in enumerate(row) if cell and not body.repeats(at, cell)]
    among_text = any(at in body.categorical for at in unusual)
    return n_filled(row) > 2 if among_text else n_filled(row) > 3 and len(unusual) > 1


def _counts_up(row: Row) -> bool:
    return all(cell == str(number) for number, cell in enumerate(filter(None, row), 1))


def _completed(rows: Sequence[Row], block: Sequence[int], number: int) -> tuple[str, ...]:
    """A header row, with its blanks filled from the nearest other rows of the block."""
    nearest = sorted(block, key=lambda other: (abs(other - number), -other))
    columns = zip_longest(*(rows[other] for other in nearest), fillvalue="")
    return tuple(next(filter(None, cells), "") for cells in columns)


def name_columns(header: Sequence[str], empty: Sequence[bool]) -> list[str]:
    """Distinct names. Blank margins, which are `empty` and unnamed, take no place in the count."""
    given = [" ".join(tidy(cell).split()) for cell in header]
    given += [""] * (len(empty) - len(given))
    order = sorted(range(len(given)), key=lambda at: empty[at] and not given[at])
    names = dict(zip(order, unique_names([given[at] for at in order]), strict=True))
    return [names[at] for at in range(len(given))]


def holds_row_names(header: Sequence[str], columns: Sequence[str]) -> bool:
    """R and pandas write row names as a first column with no name."""
    return bool(header) and columns[0] == default_name(0) and default_name(0) not in header


def layout_notes(layout: Layout, columns: Sequence[str], notes: Sequence[Row]) -> Iterator[Message]:
    if layout.header_row is None:
        yield _("There is no row of column names, so the columns are column_1, column_2 and so on.")
    if layout.first_row > (layout.header_row is not None):
        if layout.header_row is None or layout.first_row > layout.header_row + 1:
            yield _("The data starts in row {row}.", row=layout.first_row + 1)
        if layout.header_row is not None:
            yield _("The column names are from row {row}.", row=layout.header_row + 1)
    given = {" ".join(tidy(cell).split()) for cell in layout.header}
    renamed = [name for name in columns if name not in given and not _DEFAULT_NAME.fullmatch(name)]
    if renamed:
        yield _("Repeated column names were numbered: {names}.", names=some_of(renamed))
    if remarks := [next(filter(None, row)) for row in notes if n_filled(row)]:
        yield _n(
            "{count} row of notes or totals under the table was left out, from '{cell}'.",
            "{count} rows of notes or totals under the table were left out, from '{cell}'.",
            count=len(remarks),
            cell=" ".join(remarks[0].split())[:40],
        )
