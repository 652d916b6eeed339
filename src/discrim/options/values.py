"""Checks that all options share. An option is known by its Python keyword."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from discrim.errors import OptionError, suggestion
from discrim.i18n import Mention, _

Names = str | Iterable[str]


def flag(option: str, value: Any = None) -> Mention:
    """An option as a message's value, for one that is not known when the message is written."""
    return Mention(option, None if value is None else label(value))


def label(value: Any) -> str:
    """A group or level as text: 4, 4.0 and "4" are one label."""
    if isinstance(value, str | int | Integral) or not isinstance(value, Real):
        return str(value)
    return str(int(float(value)) if float(value).is_integer() else value)


def as_list(value: Any) -> list[Any]:
    """One value or several, as a list."""
    if value is None:
        return []
    if isinstance(value, str | os.PathLike | Mapping) or not isinstance(value, Iterable):
        return [value]
    return list(value)


def names(value: Names | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(name) for name in as_list(value)))


def choice(option: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        message = _(
            "{option} cannot be '{value}'. {hint}",
            option=flag(option),
            value=str(value),
            hint=suggestion(str(value), choices),
        )
        raise OptionError(message, option)
    return value


def as_float(value: Any) -> float:
    """The number that a value spells, or NaN."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return math.nan


def whole_number(option: str, value: Any, low: int, high: int) -> int:
    result = as_float(value)
    if result.is_integer() and low <= result <= high:
        return int(result)
    raise wrong_value(option, value, _("a whole number from {low} to {high}", low=low, high=high))


def wrong_value(option: str, value: Any, allowed: Any) -> OptionError:
    message = _(
        "{option} must be {allowed}, not '{value}'.",
        option=flag(option),
        allowed=allowed,
        value=str(value),
    )
    return OptionError(message, option)


def not_both(first: str, second: str, *, at_fault: str) -> OptionError:
    message = _("Give {first} or {second}, not both.", first=flag(first), second=flag(second))
    return OptionError(message, at_fault)
