"""What kind of column a profile shows, and whether it is a predictor by default."""

import re
from typing import Literal

from discrim.data.columns.detection.column_names import (
    counts_from_an_origin,
    named_like_duration,
    named_like_survey_weight,
)
from discrim.data.columns.detection.identifiers import identifier_reason
from discrim.data.columns.detection.profile import EXAMPLES, ColumnProfile
from discrim.data.columns.fields import shorten
from discrim.data.values.notation import Notation, is_number
from discrim.errors import DataError
from discrim.i18n import Message, _

Kind = Literal["numeric", "duration", "categorical", "date", "other"]

_SHARE_OF_KIND = 0.9
# With more different numbers than this, a column holds measurements and not grades.
_MOST_LEVELS = 20
_FEWEST_GRADES = 4
# Spreadsheets, SAS and Unix count days or seconds from an origin that is decades back.
_SMALLEST_DATE_SERIAL = 10_000

# As R exports them; those of a reshaped table read 1.1, 1.2, 2.1.
_ROW_NAMES = "rownames"
_DILUTION = re.compile(r"[<>≤≥]?=?1:\d+")
_NAMES_A_CLASS = re.compile(r"\d|^[A-Z]$")
# Times that all lie before six in the morning are lengths of time.
_BEFORE_DAWN, _DAWN_MINUTES = re.compile(r"0?[0-5]:"), 360
_WITH_UNIT = re.compile(r"[+-]?\d[\d\s.,]*?\s?([^\W\d_][^\d]{0,7}|°.?)")


def kind_of(name: str, profile: ColumnProfile, declared: bool) -> Kind:
    """The kind that the sound cells show. Dirty cells do not change it: they are refused later."""
    if profile.nested:
        return "other"
    if declared or profile.declared:
        return "categorical"
    present = profile.present
    if 2 * profile.dates > present:
        return _kind_of_times(name, profile)
    numeric = profile.numbers >= _SHARE_OF_KIND * present or _numbers_among_words(profile)
    return "numeric" if numeric else "categorical"


def _kind_of_times(name: str, profile: ColumnProfile) -> Kind:
    clocks = 2 * profile.clocks > profile.present
    if clocks and named_like_duration(name):
        return "duration"
    cells = [text for text in profile.spellings or () if ":" in text]
    if 0 < len(cells) <= EXAMPLES and all(map(_DILUTION.fullmatch, cells)):
        return "categorical"  # Titres: 1:20, 1:40, 1:80.
    short = all(map(_BEFORE_DAWN.match, cells)) if cells else profile.extremes.high < _DAWN_MINUTES
    return "duration" if clocks and (profile.elapsed or short) else "date"


def _numbers_among_words(profile: ColumnProfile) -> bool:
    """Whether the words are remarks such as <LOD, and not levels or codes like the numbers."""
    numbers, words = len(profile.some_numbers), profile.some_words
    if numbers >= EXAMPLES:
        most = 2 * profile.numbers > profile.present
        return len(words) < EXAMPLES or (profile.fractions and most)
    # Among a few grades, 5+ or "10 or more" is the last of the classes, and so is the X of a stage.
    classes = any(map(_NAMES_A_CLASS.search, words))
    few_words = not classes and 2 * len(words) < numbers
    return numbers >= _FEWEST_GRADES and few_words and 2 * profile.numbers > profile.present


def reason_to_leave_out(
    name: str, kind: Kind, profile: ColumnProfile, notation: Notation
) -> Message | None:
    if kind == "other":
        return _("holds neither numbers nor text")
    if kind == "date" or (kind == "numeric" and _numbers_are_dates(name, profile)):
        return _("times of day") if 2 * profile.clocks > profile.present else _("dates")
    if not profile.present:
        return _("no values")
    if profile.fractions and name == _ROW_NAMES:
        return _("case numbers")
    if kind == "numeric" and profile.extremes.low >= 0 and named_like_survey_weight(name):
        return _("survey weights, for {--survey-weights}")
    numbering, numeric = None if kind == "duration" else profile.numbering, kind == "numeric"
    if numbering and (reason := identifier_reason(name, numbering, numeric, notation.row_names)):
        return reason
    if kind == "categorical" and profile.n_values > max(2, profile.present / 2):
        return _("text that is mostly unique")
    return None


def _numbers_are_dates(name: str, profile: ColumnProfile) -> bool:
    low, high = profile.extremes.low, profile.extremes.high
    if high <= max(low, _SMALLEST_DATE_SERIAL):
        return False
    compact = not profile.fractions and 2 * profile.compact_dates > profile.numbers
    return compact or counts_from_an_origin(name, low, high)


def check_not_measurements(name: str, profile: ColumnProfile) -> None:
    """Measurements typed with their unit would silently become categories, or be left out."""
    spellings = [text for text in profile.spellings or () if not is_number(text)]
    if len(spellings) <= max(_MOST_LEVELS, len(profile.spellings or ()) / 2):
        return
    units = {match[1] if (match := _WITH_UNIT.fullmatch(text)) else None for text in spellings}
    if len(units) == 1 and None not in units:
        message = _(
            "Column '{column}' holds numbers with a unit, such as '{cell}'. Remove the unit "
            "from the cells, or name the column with {--categorical} or {--exclude}.",
            column=name,
            cell=min(spellings),
        )
        raise DataError(message)


def mixed_column_note(name: str, profile: ColumnProfile) -> Message | None:
    """A column that is mostly numbers has been taken for text."""
    if not profile.some_words or 2 * profile.numbers < profile.present:
        return None
    return _(
        "Column '{column}' was read as text, because it mixes numbers with cells such as "
        "'{cell}'. If these mean a missing value, name them with {--missing}.",
        column=name,
        cell=shorten(min(profile.some_words)),
    )


def check_one_scale(name: str, profile: ColumnProfile) -> None:
    if 0 < profile.percents < profile.numbers - profile.zeros:
        message = _(
            "Only some numbers in column '{column}' have a percent sign, so 5 could mean 5% or "
            "500%. Write all of them in the same way.",
            column=name,
        )
        raise DataError(message)
