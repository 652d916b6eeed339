"""The dates and times of SPSS, Stata and SAS: plain numbers, marked only by a display format."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial

import polars as pl

Conversion = Callable[[pl.Series], pl.Series]

_SECOND, _DAY = 10**6, 86_400 * 10**6
_LAST_YEAR = 9999


def _microseconds(numbers: pl.Series, unit: int) -> pl.Series:
    return (numbers.cast(pl.Float64) * unit).round().cast(pl.Int64, strict=False)


def _moments(origin: date, unit: int, numbers: pl.Series) -> pl.Series:
    """Units of so many microseconds since an origin."""
    start = (origin - date(1970, 1, 1)).days * _DAY
    moments = (_microseconds(numbers, unit) + start).cast(pl.Datetime("us"))
    return moments.set(~moments.dt.year().is_between(1, _LAST_YEAR).fill_null(False), None)


def _dates(origin: date, unit: int, numbers: pl.Series) -> pl.Series:
    return _moments(origin, unit, numbers).cast(pl.Date)


def _durations(unit: int, numbers: pl.Series) -> pl.Series:
    """Times of day, unless some do not fit in a day."""
    lengths = _microseconds(numbers, unit)
    if lengths.is_between(0, _DAY, closed="left").all():
        return (lengths * 1000).cast(pl.Time)
    return lengths.cast(pl.Duration("us"))


def _periods(n_months: int, numbers: pl.Series) -> pl.Series:
    """Units of so many months since 1960, each as the day on which it starts."""
    months = numbers.cast(pl.Int64, strict=False) * n_months
    years = 1960 + months // 12
    years = years.set(~years.is_between(1, _LAST_YEAR).fill_null(False), None)
    starts = pl.date(pl.lit(years), pl.lit(months % 12 + 1), 1)
    return pl.select(starts.alias(numbers.name)).to_series()


_SPSS, _1960 = date(1582, 10, 14), date(1960, 1, 1)
# The first pattern that matches a whole format, but for its width, decides.
_FORMATS: dict[str, dict[str, Conversion]] = {
    "SPSS": {
        "[DM]?TIME": partial(_durations, _SECOND),
        "DATETIME|YMDHMS": partial(_moments, _SPSS, _SECOND),
        "[AEJS]?DATE|QYR|MOYR|WKYR": partial(_dates, _SPSS, _SECOND),
    },
    "Stata": {
        "%-?t[cC][Hh]+:MM(:SS)?$": partial(_durations, _SECOND // 1000),
        "%-?t[cC].*": partial(_moments, _1960, _SECOND // 1000),
        "%-?tm.*": partial(_periods, 1),
        "%-?tq.*": partial(_periods, 3),
        "%-?th.*": partial(_periods, 6),
        "%-?t?d.*": partial(_dates, _1960, _DAY),
    },
    "SAS": {
        "TIME|TIMEAMPM|HHMM|MMSS|TOD|(IS|[EB])8601TM": partial(_durations, _SECOND),
        "DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM": partial(_moments, _1960, _SECOND),
        "(IS|[EB])8601D[TNZ]": partial(_moments, _1960, _SECOND),
        "DATE|NLDATE|WEEKDAT[EX]|WORDDAT[EX]|MONYY|YYMON|JULIAN|(IS|[EB])8601DA"
        "|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ)[BCDNPS]?": partial(_dates, _1960, _DAY),
    },
}


def time_conversion(program: str, display_format: str) -> Conversion | None:
    """How to convert a column's numbers, if its format shows a date or a time."""
    for pattern, convert in _FORMATS[program].items():
        if re.fullmatch(rf"({pattern})[0-9]*\.?[0-9]*", display_format):
            return convert
    return None
