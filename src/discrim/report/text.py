"""Numbers and users' text as a reader sees them."""

import math
import re
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from discrim.i18n import _, format_number, with_marks

UNDEFINED, FLAG = "—", "†"
# Controls, marks that reorder text, and code points that XML or UTF-8 cannot hold.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_HAN, _OPENING, _CLOSING = "\u4e00-\u9fff", "（“", "，。、；：）”"
_IN_A_TEST = r" [=<] |[,;] (?=[\d.,]+\))"
_WORD = re.compile(
    f"[{_OPENING}]*(?:[{_HAN}]|(?:{_IN_A_TEST}|[^ {_HAN}{_OPENING}{_CLOSING}])+|.)[{_CLOSING}]* *"
)
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-6, 1e10


def plain(text: str) -> str:
    """One line that cannot drive a terminal or break a document: controls are spelled out."""
    return _UNSAFE.sub(lambda found: " " if found[0].isspace() else ascii(found[0])[1:-1], text)


def columns_taken(text: str) -> int:
    """The width in letters, where a Chinese character counts as two."""
    return len(text) if text.isascii() else cell_len(text)


def shorten(text: str, most: int) -> str:
    """Cut from the middle to about `most` columns, since long names tend to differ at the end."""
    width = columns_taken(text)
    if width <= most:
        return text
    letters = max(most * len(text) // width, 3)
    tail = letters // 3
    return f"{text[: letters - tail - 1]}…{text[-tail:]}"


def wrap(text: str, width: int) -> list[str]:
    """Break at spaces and between Chinese characters, but not at punctuation or in `p = 0.1`."""
    lines = [""]
    for word in _WORD.findall(text):
        if lines[-1] and columns_taken(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


@dataclass(frozen=True)
class Style:
    """How a kind of number is rounded. Calling a style attaches it to a value."""

    decimals: int
    significant: int = 0  # small values get more decimals, to keep this many digits
    percent: bool = False
    share: bool = False  # it runs from 0 to 1, and to reach either end means something
    bounded: bool = False  # what would round to zero is written as below the last decimal
    trimmed: bool = False  # no trailing zeros
    grouped: bool = True  # thousands are separated
    working: bool = False  # people compute with it, so scientific notation keeps the decimals too

    def __call__(self, value: float | None, *, marked: bool = False) -> "Number":
        return Number(math.nan if value is None else float(value), self, marked)

    def decimals_for(self, value: float) -> int | None:
        """None asks for scientific notation."""
        size = abs(value)
        if size >= _LARGEST_PLAIN or (self.significant and 0 < size < _SMALLEST_PLAIN):
            return None
        decimals = self.decimals
        if self.significant and size:
            decimals = max(decimals, self.significant - 1 - math.floor(math.log10(size)))
        if self.trimmed:
            digits = f"{size * 100 if self.percent else size:.{decimals}f}"
            return len(digits.partition(".")[2].rstrip("0"))
        # A share short of the whole must not read as 100%, nor a few cases as none.
        whole = 100 if self.percent else 1
        if (self.percent or self.share) and 0 < size < 1:
            more = range(decimals, decimals + 4)
            return next((n for n in more if 0 < round(whole * size, n) < whole), decimals)
        return decimals

    def text(self, value: float, lang: str) -> str:
        if not math.isfinite(value):
            return UNDEFINED
        if self.bounded and value < (least := 10.0**-self.decimals):
            return "< " + format_number(least, f".{self.decimals}f", lang)
        decimals = self.decimals_for(value)
        if decimals is None:
            digits = self.decimals + math.floor(math.log10(abs(value))) + 1 if self.working else 0
            return format_number(value, f".{min(max(digits, self.significant, 4), 17) - 1}e", lang)
        grouping = "," if self.grouped else ""
        return with_marks(f"{value:z{grouping}.{decimals}{'%' if self.percent else 'f'}}", lang)


COUNT = Style(0)
DF = Style(1, trimmed=True, grouped=False)  # An approximation can make it fractional.
PERCENT = Style(1, percent=True)
FRACTION = Style(2, percent=True, trimmed=True)  # a share that the user chose
STATISTIC = Style(2)
RATIO = Style(3)
AUC = Style(3, share=True)
CUTOFF = Style(3, significant=2, share=True)
P_VALUE = Style(3, bounded=True)
MEASURE = Style(3, significant=3)
COEFFICIENT = Style(4, significant=3)
PRECISE = Style(4, significant=4, trimmed=True, working=True)


@dataclass(frozen=True)
class Number:
    value: float
    style: Style
    marked: bool = False  # stands out in a table
    flagged: bool = False  # a note under the table warns of it

    def text(self, lang: str) -> str:
        return self.style.text(self.value, lang) + FLAG * self.flagged


def show(value: Any, lang: str) -> str:
    """A message, a number or users' text, ready for any renderer to escape."""
    if value is None:
        return UNDEFINED
    if isinstance(value, Number):
        return value.text(lang)
    text = value.text(lang) if hasattr(value, "text") else str(value)
    if "=(missing)" in text:  # Of an indicator's name, this part is ours.
        text = text.replace("=(missing)", "=" + _("(missing)").text(lang))
    return plain(text)
