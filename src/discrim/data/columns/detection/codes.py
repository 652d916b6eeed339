"""Whether a number such as 999 or -8 is a code for no answer, a value, or in doubt."""

from collections.abc import Container, Set
from typing import NamedTuple

import numpy as np

from discrim.data.columns.detection.column_names import named_like_age, named_like_price
from discrim.data.columns.detection.extremes import CODES, Extremes, written
from discrim.data.columns.detection.profile import EXAMPLES
from discrim.data.values.names import as_number

# A dearest price may be a hundred times the next. No list of amounts has a step of a thousand.
_RATIO_OF_PRICES, _RATIO_BEYOND_DOUBT = 100, 1000


class FoundCodes(NamedTuple):
    sure: Set[float] = frozenset()
    doubtful: Set[float] = frozenset()


NO_CODES = FoundCodes()


def codes_among_numbers(
    name: str, extremes: Extremes, examples: Set[float], elsewhere: Container[float] = ()
) -> FoundCodes:
    """A far code is sure beside a scale, ages or many values. Among a few amounts it may be one.

    `examples` are the column's smallest different numbers, and `elsewhere` are the table's sure
    codes.
    """
    others, far = examples - extremes.ends, set(extremes.far_codes(examples))
    size = max(-extremes.inner_low, extremes.inner_high)
    sure = {x for x in far if x < 0 <= extremes.inner_low or abs(x) > _RATIO_BEYOND_DOUBT * size}
    prices = {x for x in far - sure if x > 0 and _ends_in_nine(x)}
    if 2 * sum(map(_ends_in_nine, others)) > len(others):
        far -= {x for x in prices if x <= _RATIO_OF_PRICES * size}
    plain = len(examples) >= EXAMPLES or extremes.on_scale(examples) or _nearly_consecutive(others)
    likely = far - prices if named_like_price(name) else far
    sure |= {x for x in likely if plain or named_like_age(name) or x in elsewhere}
    if any(x in elsewhere for x in extremes.negative_codes()):
        sure.update(extremes.negative_codes())
    return FoundCodes(sure, far - sure)


def codes_among_groups(name: str, keys: Set[str], labelled: Set[str]) -> FoundCodes:
    """Of the `keys` of a group column's values. A positive number with a label is a group."""
    numbers = {float(key) for key in keys if as_number(key) is not None}
    named = {float(key) for key in keys & labelled if as_number(key) is not None}
    if words := len(keys) - len(numbers):
        # An export that spells out value labels leaves the codes that have none.
        coded = all(x in CODES and (x < 0 or x > 100) for x in numbers - named)
        return FoundCodes(numbers - named) if coded and words > 1 else NO_CODES
    unnamed = numbers - named
    far = codes_among_numbers(name, Extremes.of(np.array(list(unnamed))), unnamed)
    groups = numbers - far.sure - far.doubtful
    negative = _negative_codes(groups)
    # After a gap, as in 1, 2, 9, a nine is often no answer too.
    others = {x for x in groups - {9} if x >= 0}
    nine = (groups - named) & {9} if _numbered(others) and max(others) < 8 else set()
    return FoundCodes(far.sure | negative.sure, far.doubtful | negative.doubtful | nine)


def _negative_codes(groups: Set[float]) -> FoundCodes:
    """-8 and -3 beside groups that are numbered from 0 or 1, unless all are points of one scale."""
    negative = {x for x in groups if x < 0}
    others = groups - negative
    mirrored = {-x for x in negative} == others - {0}
    scale = (mirrored and 0 in others) or groups in ({-1, 0}, {-1, 1})
    if scale or not (negative and others and negative <= CODES):
        return NO_CODES
    consecutive = max(groups) - min(groups) == len(groups) - 1
    balanced = mirrored or (0 in others and max(groups) == -min(groups))
    if consecutive or balanced or not _numbered(others - {9}):
        return FoundCodes(doubtful=negative)
    return FoundCodes(sure=negative)


def _numbered(groups: Set[float]) -> bool:
    return _nearly_consecutive(groups) and min(groups) <= 1


def _nearly_consecutive(numbers: Set[float]) -> bool:
    whole = len(numbers) > 1 and all(x % 1 == 0 for x in numbers)
    return whole and max(numbers) - min(numbers) < 2 * len(numbers)


def _ends_in_nine(number: float) -> bool:
    """As prices do: 49, 4.99, 1990."""
    return written(number).rstrip("0").endswith("9")
