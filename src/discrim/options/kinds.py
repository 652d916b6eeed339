"""The kinds of value that options take.

A kind checks a value, records it in a report's settings and writes it as a command's words. The
page chooses a control by it. A check accepts text, as a command or a form gives it, and its own
result.
"""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from discrim.i18n import Message, _
from discrim.options.values import as_float, choice, label, names, whole_number, wrong_value


class Text:
    """Any text, and the base of the other kinds."""

    metavar: ClassVar[str] = "TEXT"  # stands for the value in --help
    many: ClassVar[bool] = False  # whether the command takes several words
    unset: ClassVar[Any] = None  # the value of an option that is not given and has no default

    def check(self, option: str, value: Any) -> Any:
        return str(value)

    def setting(self, value: Any) -> Any:
        """A checked value as JSON that `check` accepts again."""
        return list(value) if isinstance(value, tuple) else value

    def words(self, setting: Any) -> list[str]:
        return [word(item) for item in (setting if isinstance(setting, list) else [setting])]


def word(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


class Texts(Text):
    """One text or several, as a tuple without repeats."""

    many = True
    unset: ClassVar[Any] = ()

    def check(self, option: str, value: Any) -> Any:
        return names(value)


class ColumnName(Text):
    """A column of the table."""

    metavar = "COLUMN"


class ColumnNames(Texts):
    """Columns of the table."""

    metavar = "COLUMN"


class GroupName(Text):
    """One of the groups."""

    metavar = "GROUP"

    def check(self, option: str, value: Any) -> str:
        return label(value)


class Switch(Text):
    """On or off: a flag without a value."""

    metavar = ""
    unset = False

    def check(self, option: str, value: Any) -> bool:
        return bool(value)

    def words(self, setting: Any) -> list[str]:
        return []


@dataclass(frozen=True)
class Choice(Text):
    """One of a few words, each with its label for the page."""

    labels: Mapping[str, Message | str]

    def check(self, option: str, value: Any) -> Any:
        return choice(option, value, list(self.labels))


class Choices(Choice):
    """Several of a few words."""

    many = True
    unset: ClassVar[Any] = ()

    def check(self, option: str, value: Any) -> Any:
        return tuple(choice(option, name, list(self.labels)) for name in names(value))


@dataclass(frozen=True)
class RealNumber(Text):
    """From `low` to `high`, both included, or "auto" if that is allowed."""

    metavar = "NUMBER"

    low: float
    high: float = math.inf
    auto: bool = field(default=False, kw_only=True)

    def check(self, option: str, value: Any) -> float | str:
        return "auto" if self.auto and str(value) == "auto" else self._number(option, value)

    def _number(self, option: str, value: Any) -> float:
        if math.isfinite(number := as_float(value)) and self.low <= number <= self.high:
            return number
        allowed = _("a number from {low} to {high}", low=self.low, high=self.high)
        if math.isinf(self.high):
            allowed = _("a number of at least {low}", low=self.low)
        raise wrong_value(option, value, allowed)


class WholeNumber(RealNumber):
    high: int

    def _number(self, option: str, value: Any) -> int:
        return whole_number(option, value, int(self.low), self.high)


class Share(Text):
    """Above 0 and below 1."""

    metavar = "SHARE"

    def check(self, option: str, value: Any) -> float:
        if 0 < (share := as_float(value)) < 1:
            return share
        raise wrong_value(option, value, _("above 0 and below 1, such as 0.25 for 25%"))


class Unchecked(Text):
    """Passed on as it is, to the code that knows what it may be."""

    def check(self, option: str, value: Any) -> Any:
        return value


class MethodName(Unchecked):
    """A registered method or a scikit-learn classifier."""

    metavar = "NAME"


class MethodNames(MethodName):
    many = True


class Candidates(Texts):
    """Registered methods, by name."""


class TableSource(Unchecked):
    """A file or a frame. Only a file's name can be recorded."""

    metavar = "FILE"

    def setting(self, value: Any) -> str | None:
        if getattr(value, "paths", None):  # a file that is open already
            return str(value.name)
        return str(value) if isinstance(value, str | os.PathLike) else None


class Output(Unchecked):
    """A file to write."""

    metavar = "FILE"


class Outputs(Output):
    many = True
