"""How a column writes its numbers, dates and missing values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import polars as pl

from discrim.data.values.names import value_key

DASHES = frozenset("-–—−－")
# Letter case counts here: Na is sodium, and Nan is a name.
MISSING_MARKS = frozenset(
    {"", ".", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NULL"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
    | {"н/д", "Н/Д", "#Н/Д", "#ДЕЛ/0!", "#ЗНАЧ!", "#ЧИСЛО!", "#ССЫЛКА!", "#ИМЯ?", "#ПУСТО!"}
    | {"?", "？", "null", "Null", "(null)", "\\N", "NaT", "н.д.", "Н.Д.", "н/а", "нет данных"}
    | {"Нет данных", "НЕТ ДАННЫХ", "пропуск", "Пропуск"}
    | {"缺失", "缺失值", "空值", "无数据", "暂无数据"}
)
# These keys make a sound level of a categorical predictor, but neither a number nor a group.
UNKNOWN_WORDS = frozenset(
    {"unknown", "missing", "nodata", "неизвестно", "неуказано", "нетответа", "нетданных", "нд"}
    | {"未知", "不详", "不明", "暂无", "暂缺", "未填", "未测", "未查", "/", "--", "——"}
)

# These patterns are read by both Python and polars.
_GAP = "[ \u00a0\u202f\u2009'’]"
CURRENCY = "[$€£¥₽₹￥]"


def unsigned_number(mark: str) -> str:
    decimal, thousands = re.escape(mark), re.escape("," if mark == "." else ".")
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:{decimal}[0-9]*)?|{decimal}[0-9]+)"
    return digits + "(?:[eE][+-]?[0-9]+)?"


def number_pattern(mark: str) -> str:
    amount = rf"(?:{CURRENCY}\s?)?{unsigned_number(mark)}(?:\s?(?:%|{CURRENCY}))?"
    signed = rf"[+\-−–]?{amount}|{CURRENCY}\s?[\-−]{unsigned_number(mark)}"
    return rf"^(?:{signed}|{CURRENCY}?\({amount}\)|{amount}-)$"


def doubtful_pattern(marks: str) -> str:
    """Numbers such as 1,234, which read differently under the two decimal marks."""
    return rf"^[^0-9.,]*[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}[^0-9.,eE]*$"


_MONTH = (
    "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
    r"|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)[a-zа-я]{0,6}\.?"
)
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
        r"\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}/\d{1,2}/\d\d|\d\d[-.]\d\d[-.]\d\d",
        r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
        r"\d{2,4}年\d{1,2}月(?:\d{1,2}日)?",
        rf"\d{{1,2}}[- ]?{_MONTH}[- ,]*\d{{2,4}}(?: ?г\.?)?",
        rf"{_MONTH}[- ](?:\d{{1,2}},? )?\d{{2,4}}",
    ]
)
DATE_PATTERN = rf"^(?:(?:{_DAY})(?:[T ,]+{_CLOCK})?|{_CLOCK})$"

_NUMBER_WITH = {mark: re.compile(number_pattern(mark)) for mark in ".,"}
_SAMPLED_CELLS = 2000


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    # Marks that may as well separate thousands, since nothing in the table tells.
    doubtful: str = ","
    # Keys of the codes that mean missing, besides the usual marks.
    missing: frozenset[str] = frozenset()
    # Keys of the marks and codes that are values all the same.
    literal: frozenset[str] = frozenset()
    # Beside a plus, a dash is a test result and no missing mark.
    dash_is_value: bool = False
    # The file's value labels, by the key of their code.
    labels: Mapping[str, str] = field(default_factory=dict)
    # What the file itself says of the column.
    nominal: bool = False
    row_names: bool = False

    @property
    def marks(self) -> frozenset[str]:
        return _marks(self.dash_is_value, self.literal)

    def with_missing(self, codes: Iterable[str]) -> "Notation":
        keys = self.keys_of(codes) - self.literal
        return replace(self, missing=self.missing | keys) if keys else self

    def with_literal(self, codes: Iterable[str]) -> "Notation":
        if not (keys := self.keys_of(codes)):
            return self
        return replace(self, missing=self.missing - keys, literal=self.literal | keys)

    def keys_of(self, codes: Iterable[str]) -> set[str]:
        """Codes may be given by their value labels, or with a decimal comma."""
        keys = {value_key(code) for code in codes}
        if self.decimal == ",":
            keys |= {value_key(key.replace(",", ".")) for key in keys}
        if keys:
            keys |= {code for code, label in self.labels.items() if value_key(label) in keys}
        return keys


@lru_cache(maxsize=256)
def _marks(dash_is_value: bool, literal: frozenset[str]) -> frozenset[str]:
    marks = MISSING_MARKS if dash_is_value else MISSING_MARKS | DASHES
    return frozenset(mark for mark in marks if not mark or value_key(mark) not in literal)


def is_number(cell: str) -> bool:
    """Under either decimal mark."""
    return bool(_NUMBER_WITH["."].match(cell) or _NUMBER_WITH[","].match(cell))


def count_decimal_marks(cells: Iterable[str]) -> dict[str, int]:
    """How many of the cells are numbers under one decimal mark only."""
    counts = {".": 0, ",": 0}
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark, number in _NUMBER_WITH.items() if number.match(cell.strip())]
            if len(marks) == 1:
                counts[marks[0]] += 1
    return counts


def table_notation(counts: Mapping[str, int], decimal: str | None, separator: str = "") -> Notation:
    """The notation of the columns that give no evidence of their own."""
    if decimal:
        return Notation(decimal, doubtful="")
    if counts["."] and counts[","]:
        if separator == ",":
            return Notation(".", doubtful=",")
        return Notation(max(counts, key=counts.__getitem__), doubtful=",.")
    if counts["."] or counts[","]:
        return Notation("." if counts["."] else ",", doubtful="")
    # Semicolons come from the countries where a point may separate thousands.
    return Notation(".", doubtful=",." if separator == ";" else ",")


def sample_cells(frame: pl.DataFrame) -> dict[str, list[str]]:
    """Different cells from all over each text column."""
    step = max(1, frame.height // _SAMPLED_CELLS)
    return {
        name: list(set(frame[name].gather_every(step).drop_nulls().to_list()))
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True)
        if isinstance(dtype, pl.String)
    }


def column_notations(
    samples: Mapping[str, list[str]], default: Notation, *, fixed: bool
) -> dict[str, Notation]:
    """The columns that depart from `default`. With `fixed`, none has a decimal mark of its own."""
    notations = {}
    for name, cells in samples.items():
        notation = default
        counts = count_decimal_marks(() if fixed else cells)
        if any(counts.values()):
            notation = Notation(max(counts, key=counts.__getitem__), doubtful="")
        if any(cell.strip() in ("+", "++", "＋") for cell in cells):
            notation = replace(notation, dash_is_value=True)
        if notation != default:
            notations[name] = notation
    return notations


def frame_notations(
    frame: pl.DataFrame, decimal: str | None
) -> tuple[Notation, dict[str, Notation]]:
    """The default notation and the exceptions, for a table whose real numbers are typed."""
    samples = sample_cells(frame)
    counts = count_decimal_marks(cell for cells in samples.values() for cell in cells)
    default = table_notation(counts, decimal)
    return default, column_notations(samples, default, fixed=decimal is not None)
