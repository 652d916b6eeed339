"""How a text file separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from discrim.data import limits
from discrim.data.reading.layout import SAMPLED_ROWS, WantedColumns
from discrim.data.reading.table_body import Row, n_filled, outer_columns
from discrim.data.values.notation import is_number

SPACES = " "
# In order of preference. The last ones are also common inside cells.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED = re.compile('"[^"]*"')
_SCORED_ROWS = 5
_EVEN_RUN = 3
_USUAL_SHARE = 0.5
# Tabs count as spaces too, which would hide empty cells. That must fit clearly better.
_TAB_ADVANTAGE = 0.2


def records(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each record's cells, and the count of lines read so far. Raises csv.Error."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield cells, reader.line_num


@dataclass(frozen=True)
class TextSample:
    separator: str
    rows: list[Row]
    lines_before: list[int]  # each row, and the end of the last


def take_sample(lines: Sequence[str], separator: str, count: int, name: str) -> TextSample:
    rows: list[Row] = []
    lines_before = [0]
    try:
        for cells, lines_read in islice(records(lines, separator), count):
            rows.append([cell.strip() for cell in cells])
            lines_before.append(lines_read)
    except csv.Error as error:
        raise limits.long_cell(name) from error
    if rows and _HINT.fullmatch(lines[0]):
        rows[0] = []
    return TextSample(separator, rows, lines_before)


def find_separator(lines: Sequence[str], wanted: WantedColumns) -> str:
    if lines and (hint := _HINT.fullmatch(lines[0])) and hint[1].isascii():
        return hint[1]
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if len(present) <= 1 and present not in ([SPACES], [","]):
        return present[0] if present else ","
    # A separator that is absent stands for a table of one column.
    absent = [mark for mark in (",", ";") if mark not in present][:1]
    return max([*present, *absent], key=lambda mark: _score(lines, mark, wanted))


def _score(lines: Sequence[str], separator: str, wanted: WantedColumns) -> tuple[float, ...]:
    """How well a separator makes a table of the lines. Earlier items count for more."""
    rows = _filled_rows(lines, separator)
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (widths[width] * min(width, 2), width))
    share = widths[usual] / len(rows)
    # Decimal commas split the rows evenly too, but not the header above them.
    even = [len(row) == usual for row in rows]
    start = next((at for at in range(len(rows)) if all(even[at : at + _EVEN_RUN])), len(rows))
    # A name in a title, or alone on its line, says little about the separator.
    headers = [row for row in rows[: len(rows) // 2 + 1] if len(row) >= usual - 1]
    found = [(len(wanted.positions(row)), len(row) > 1) for row in headers[:_SCORED_ROWS]]
    matches, split = max(found, default=(0, False))
    several = usual > 1 and (split or not matches)
    if separator == SPACES:
        if share < _USUAL_SHARE:
            return (-1,)
        first = "".join([line for line in lines if line.strip()][start : start + 1])
        several &= not any(mark in _QUOTED.sub("", first) for mark in ",;|")
        share -= _TAB_ADVANTAGE * any("\t" in line for line in lines)
    cells = [cell for row in rows[-_SCORED_ROWS:] for cell in outer_columns(row)]
    numbers = sum(map(is_number, cells)) / max(len(cells), 1)
    return matches, several, share >= _USUAL_SHARE, -start, share, numbers


def _filled_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """At least one row, which is empty if the lines cannot be split in this way."""
    rows: list[Row] = []
    with suppress(csv.Error):
        for cells, _lines in islice(records(lines, separator), SAMPLED_ROWS):
            if n_filled(row := [cell.strip() for cell in cells]):
                rows.append(row)
    return rows or [[]]
