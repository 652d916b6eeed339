"""The notes and totals under a table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from discrim.data.reading.table_body import Row, TableBody, n_filled, outer_columns
from discrim.data.values.names import fold, is_total
from discrim.data.values.notation import is_number

SAMPLED_LAST_ROWS = 40  # above any blank rows at the very end
_ROWS_TO_KNOW_LEVELS = 30

# These may as well be levels or names: average, SD, Max.
_STATISTIC = re.compile(
    r"mean|average|avg|median|count|n=?|sd|std\.?(dev\.?)?|stdev|min(imum)?|max(imum)?"
    r"|standarddeviation|variance|среднее(значение)?|медиана|ст(анд(артное)?)?\.?откл(\.|онение)?"
    r"|ско|дисперсия|мин(имум|\.)?|макс(имум|\.)?|平均[值数]?|均值|中位数|标准差|方差|最[大小]值"
)
_SUMMARY = re.compile(r"summary.*|(group)?(means|averages)|итоги|средние(значения)?|汇总|统计")
_REMARK = re.compile(
    r"[*#†(\[`©]|.*[:：]|.*[.。]$|notes?\b|source|data from"
    r"|примечани|источник|注|备注|(数据|资料)?来源",
    re.IGNORECASE,
)


def count_notes(last_rows: Sequence[Row], body: TableBody) -> int:
    """How many of a table's last rows are blank, totals or remarks."""
    stop = next(
        (
            number
            for number, (above, row) in enumerate(pairwise(last_rows))
            if not n_filled(above)
            and n_filled(row) == 1
            and _SUMMARY.fullmatch(_word("".join(row)))
        ),
        len(last_rows),
    )
    body = body.with_values_of([row for row in last_rows[:stop] if body.is_full(row)])
    while stop and (
        not n_filled(row := last_rows[stop - 1])
        or _is_note(row, body, _set_apart(last_rows[:stop], body))
    ):
        stop -= 1
    return len(last_rows) - stop


def _word(cell: str) -> str:
    return fold(cell).rstrip(":")


def _set_apart(rows: Sequence[Row], body: TableBody) -> bool:
    """Whether a blank row lies between the last row and the data above it."""
    for row in reversed(rows[:-1]):
        if not n_filled(row):
            return True
        statistic = _STATISTIC.fullmatch(_word(next(filter(None, row))))
        if body.is_full(row) and body.is_data(row) and not statistic:
            return False
    return False


def _names_total(row: Row, position: int, body: TableBody) -> bool:
    """A word that its column repeats is a level, and one in a sparse column is a remark."""
    if not is_total(row[position]):
        return False
    word = fold(row[position])
    uses = sum(count for cell, count in body.counts.get(position, {}).items() if fold(cell) == word)
    return uses <= 1 and (not any(row[:position]) or body.is_dense(position))


def _is_note(row: Row, body: TableBody, set_apart: bool) -> bool:
    position, first = next((at, cell) for at, cell in enumerate(row) if cell)
    cells = body.count_cells(row)
    if any(_names_total(row, at, body) for at in outer_columns(range(len(row)))):
        return not cells.known_levels
    if body.repeats(position, first) or is_number(first):
        return False
    if _STATISTIC.fullmatch(_word(first)) and not cells.known_levels:
        out_of_place = position in body.categorical and body.height >= _ROWS_TO_KNOW_LEVELS
        return set_apart or position in body.numeric or out_of_place
    if cells.known_levels or not (cells.heading or cells.free_text or position not in body.counts):
        return False
    remark = bool(_REMARK.match(first))
    if cells.numbers:
        return set_apart and (remark or not body.is_full(row))
    if body.widest == 1:
        return set_apart and remark
    if n_filled(row) == 1 or not body.is_full(row):
        # A name or a level with nothing beside it is a case with missing values.
        phrase = first.count(" ") > (3 if cells.free_text else 0)
        return set_apart or remark or phrase or len(row) == 1
    return set_apart or (remark and not cells.free_text)
