"""A column's cells as numbers, or as the values that they spell."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from discrim.data.values.names import as_number, tidy, value_key
from discrim.data.values.notation import Notation, doubtful_pattern, number_pattern
from discrim.numerics.arrays import Bools, Floats, Ints

_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋％", "0123456789.,-+%", strict=True))
_COMMA_FRACTION = re.compile(r"[+-]?[0-9]+,[0-9]+")
NO_ROWS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Values:
    """Numbers or level codes. They are NaN where a cell is missing or cannot be used."""

    array: np.ndarray[Any, Any]
    unusable: Ints = field(default_factory=lambda: NO_ROWS)

    def is_missing(self) -> Bools:
        missing: Bools = np.isnan(self.array)
        missing[self.unusable] = False
        return missing


def as_text(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.String):
        return cells
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.String).str.to_titlecase()
    if cells.dtype == pl.Duration or not is_flat(cells.dtype):
        show = _in_hours if cells.dtype == pl.Duration else str
        shown = [None if cell is None else show(cell) for cell in cells.to_list()]
        return pl.Series(cells.name, shown, dtype=pl.String)
    texts = cells.cast(pl.String)
    return texts.str.strip_suffix(".0") if cells.dtype.is_float() else texts


def _in_hours(length: timedelta) -> str:
    """25:00:00, which spreadsheets and our own reader understand, for "1 day, 1:00:00"."""
    hours, rest = divmod(abs(length), timedelta(hours=1))
    return f"{'-' * (length.days < 0)}{hours}{str(rest)[1:]}"


def is_flat(dtype: pl.DataType) -> bool:
    return not (dtype.is_nested() or isinstance(dtype, pl.Object | pl.Binary))


@lru_cache
def _is_numpy_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() and not isinstance(dtype, pl.Decimal | pl.Int128 | pl.UInt128)


def narrowed(cells: pl.Series) -> pl.Series:
    """Some formats have only floats and moments, where their users see whole numbers and dates."""
    if cells.dtype == pl.Float64 and ((cells == cells.floor()) & (cells.abs() < 2**53)).all():
        return cells.cast(pl.Int64)
    if cells.dtype == pl.Datetime and (cells.dt.truncate("1d") == cells).all():
        return cells.cast(pl.Date)
    return cells


def strip(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars().str.strip_chars("\0\u200b\ufeff")


def spelling(text: str | None, notation: Notation) -> str | None:
    """A cell's text without stray spaces, or None if it means missing."""
    if text is None or (text := tidy(text)) in notation.marks:
        return None
    if notation.decimal == "," and _COMMA_FRACTION.fullmatch(text):
        text = text.replace(",", ".")
    return None if notation.missing and value_key(text) in notation.missing else text


def factorize(cells: pl.Series) -> tuple[Ints, list[str | None]]:
    """Each cell's position in a list of the different cells as text, which ends with None."""
    if _is_numpy_number(cells.dtype):
        distinct = cells.unique().drop_nulls().sort()
        codes = np.searchsorted(distinct.to_numpy(), cells.fill_null(0).to_numpy())
        if cells.has_nulls():
            codes[cells.is_null().to_numpy()] = len(distinct)
    else:
        texts = as_text(cells)
        distinct = texts.unique().drop_nulls()
        positions = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64)
        codes = positions.fill_null(len(distinct)).to_numpy()
    return codes, [*as_text(distinct).to_list(), None]


def spelled_numbers(texts: pl.Series, notation: Notation) -> pl.Series:
    """Stripped text as numbers: 1 234,5, 12%, (40), $3. Other text, and 1,234 in doubt, is null."""
    texts = texts.str.replace_many(_FULL_WIDTH)
    valid = texts.str.contains(number_pattern(notation.decimal))
    if notation.doubtful:
        valid &= ~texts.str.contains(doubtful_pattern(notation.doubtful))
    infinite = texts.str.contains(r"^[+-]?(?i:inf|infinity|∞)$")
    if not (valid | infinite).any():
        return pl.Series(dtype=pl.Float64).extend_constant(None, len(texts))
    text = pl.lit(texts)
    digits = (
        text.str.replace_all(rf"[^0-9eE+\-{notation.decimal}]", "")
        .str.strip_chars("+-")
        .str.replace(",", ".", literal=True)
    )
    # Moving the exponent, unlike dividing, gives the very number that 0.123 would.
    percent = (digits + "e-2").cast(pl.Float64, strict=False)
    size = pl.when(text.str.contains("%", literal=True)).then(percent)
    sign = pl.when(text.str.contains(r"^[^0-9]*[\-−–(]|-$")).then(-1.0).otherwise(1.0)
    number = pl.when(valid).then(sign * size.otherwise(digits.cast(pl.Float64, strict=False)))
    return pl.select(number.when(infinite).then(sign * np.inf)).to_series()


def plain_numbers(texts: pl.Series, notation: Notation) -> pl.Series:
    """The quick way for cells that hold digits and a decimal mark. The others are null."""
    if notation.decimal == "." and "." not in notation.doubtful:
        return texts.cast(pl.Float64, strict=False)
    unsure = "[.,]" if "," in notation.doubtful else r"\."
    sure = texts.set(texts.str.contains(unsure).fill_null(False), None)
    return sure.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def is_missing(texts: pl.Series, notation: Notation) -> pl.Series:
    """Whether stripped text is a missing mark or a code that is not a number."""
    missing = texts.is_in(list(notation.marks))
    if notation.missing:
        folded = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
        missing |= folded.is_in(list(notation.missing))
    return missing


@lru_cache(maxsize=256)
def _numeric_codes(keys: frozenset[str]) -> Floats:
    return np.array([float(key) for key in keys if as_number(key) is not None])


def without_codes(values: np.ndarray[Any, Any], notation: Notation) -> np.ndarray[Any, Any]:
    if not notation.missing:
        return values
    codes = _numeric_codes(notation.missing)
    found = np.isin(values, codes.astype(values.dtype) if values.dtype.kind == "f" else codes)
    return np.where(found, np.nan, values) if found.any() else values


def read_numbers(
    cells: pl.Series, notation: Notation, named: Mapping[str, float] | None = None
) -> Values:
    """`named` gives the numbers that value labels stand for, by the labels' keys."""
    dtype = cells.dtype
    if _is_numpy_number(dtype):
        return Values(without_codes(cells.to_numpy(), notation))
    if dtype.is_numeric() or isinstance(dtype, pl.Boolean | pl.Null):
        return Values(without_codes(cells.cast(pl.Float64).to_numpy(), notation))
    texts = as_text(cells)
    plain = plain_numbers(texts, notation)
    if plain.null_count() == texts.null_count():
        return Values(without_codes(plain.to_numpy(), notation))
    rows = (plain.is_null() & texts.is_not_null()).arg_true()
    rest = strip(texts.gather(rows))
    missing = is_missing(rest, notation)
    spelled = spelled_numbers(rest, notation).set(missing, None)
    if named:
        labels = {text: named.get(value_key(text)) for text in rest.filter(~missing).unique()}
        spelled = spelled.fill_null(
            rest.replace_strict(labels, default=None, return_dtype=pl.Float64)
        )
    values = plain.to_numpy(writable=True)
    values[rows.to_numpy()] = spelled.to_numpy()
    unusable = rows.filter(spelled.is_null() & ~missing).to_numpy()
    return Values(without_codes(values, notation), unusable)
