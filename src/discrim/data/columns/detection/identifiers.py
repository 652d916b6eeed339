"""Columns that number the cases or name their subjects. They tell the groups only by accident."""

import math

from discrim.data.columns.detection.column_names import Hint, hint_of
from discrim.data.columns.detection.numbering import Numbering
from discrim.i18n import Message, _

_MANY_VALUES = 10
# A file that is sorted by a dozen regions is no sample of regions.
_FEWEST_SUBJECTS = {"id": 4, "unit": 4, "number": _MANY_VALUES, "count": _MANY_VALUES, "code": 30}
_FEWEST_NUMBERED_ROWS = 20
# Neither the years at school nor the size of a family run through every number up to this.
_BEYOND_AMOUNTS = 30


def _numbers_the_cases(hint: Hint | None, numbering: Numbering, row_names: bool) -> bool:
    """Of whole numbers. Shuffled ones are a rank, unless they were given out group by group."""
    if hint == "rank" or numbering.count < 2:
        return False
    many = numbering.n_values >= _FEWEST_NUMBERED_ROWS
    if not numbering.distinct:
        return many and (
            row_names or numbering.restarts or (hint is not None and numbering.counting)
        )
    if row_names or hint in ("id", "number"):
        return True
    if hint in ("unit", "count") and (numbering.dense or (hint == "count" and numbering.rising)):
        return True
    in_order = numbering.counting or (numbering.dense and numbering.rising)
    return many and (in_order or (numbering.dense and numbering.follows_groups))


def _names_subjects(hint: Hint | None, numbering: Numbering, numeric: bool) -> bool:
    """Whether the name and the values agree that the column tells whose rows these are."""
    count = numbering.n_values
    if hint == "id" and count >= _MANY_VALUES:
        return True
    if hint is None or count < _FEWEST_SUBJECTS.get(hint, math.inf):
        return False
    if not numeric:
        # Text such as a school's name makes sound categories, if the groups share them.
        return lies_in_groups(numbering)
    numbered = numbering.low == 1 and numbering.dense and count >= _BEYOND_AMOUNTS
    return numbering.in_runs or (hint == "unit" and numbered)


def lies_in_groups(numbering: Numbering) -> bool:
    """Each group has several values, which no other group has."""
    return numbering.nested and numbering.n_values > 2 * numbering.n_groups


def identifier_reason(
    name: str, numbering: Numbering, numeric: bool, row_names: bool
) -> Message | None:
    hint = hint_of(name)
    if is_subject(name, numbering, numeric):
        return _("identifiers that repeat")
    if numeric and _numbers_the_cases(hint, numbering, row_names):
        return _("case numbers")
    if _names_subjects(hint, numbering, numeric):
        return _("identifiers")
    if numeric and hint == "code" and numbering.n_values >= _MANY_VALUES:
        return _("codes of categories")
    # A measurement may well separate the groups, but its values are not given out in turn.
    labels = not numeric or (numbering.dense and numbering.in_runs)
    if labels and numbering.n_values >= _MANY_VALUES and lies_in_groups(numbering):
        return _("each of its values lies in one group")
    return None


def is_subject(name: str, numbering: Numbering, numeric: bool) -> bool:
    return numbering.shared > 0.5 and _names_subjects(hint_of(name), numbering, numeric)
