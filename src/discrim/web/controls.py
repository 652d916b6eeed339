"""A form's controls. Each shows its entry, and reads it as the value of a keyword.

`widget` names the macro in `templates/controls.html` that draws it. A value of None says that the
option is not given. The workflows check the values.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import product
from typing import Any, ClassVar

from discrim.i18n import Message, _
from discrim.options.values import as_float
from discrim.report.text import plain
from discrim.web import typed
from discrim.web.entries import Entries, field_name

Label = Message | str


def by_name(names: Iterable[str]) -> dict[str, str]:
    """Choices that are their own labels."""
    return {name: name for name in names}


@dataclass(frozen=True)
class Control:
    """A line of text, and the base of the others."""

    widget: ClassVar[str] = "text"

    name: str
    label: Label
    _: KW_ONLY
    hint: Label | None = None
    blank: Any = ""  # what the control says while it is empty
    default: Any = None  # the entry that it starts with
    choices: Mapping[str, Label] = field(default_factory=dict)  # for text, suggestions

    def shown(self, entries: Entries, lang: str) -> str:
        return entries.text(self.name)

    def value(self, entries: Entries) -> Any:
        return entries.text(self.name).strip() or None

    def unanswered(self, entries: Entries) -> Message | None:
        """What is left unanswered, where the workflow could not tell that from the value."""
        return None

    def in_use(self, entries: Entries) -> bool:
        return bool(self.value(entries) != self.value(Entries()))


class NumberInput(Control):
    def shown(self, entries: Entries, lang: str) -> str:
        return typed.localised(entries.number(self.name, self.default or ""), lang)

    def value(self, entries: Entries) -> str | None:
        return (
            typed.evaluated(entries.number(self.name, self.default or "")) or self.default or None
        )


class PercentInput(NumberInput):
    """Its label says that it is in percent, so 20 and 20% are the same."""

    def value(self, entries: Entries) -> str | None:
        number = entries.number(self.name)
        return typed.evaluated(f"{number}%") if typed.is_decimal(number) else super().value(entries)


class NumberList(Control):
    def shown(self, entries: Entries, lang: str) -> str:
        return " ".join(typed.localised(number, lang) for number in entries.numbers(self.name))

    def value(self, entries: Entries) -> list[str] | None:
        return [typed.evaluated(number) for number in entries.numbers(self.name)] or None


class CodeList(Control):
    def shown(self, entries: Entries, lang: str) -> str:
        return typed.written_codes(entries.codes(self.name), lang)

    def value(self, entries: Entries) -> list[str] | None:
        return entries.codes(self.name) or None


class Select(Control):
    """An entry that is not among the choices now is neither shown nor used."""

    widget = "select"

    def value(self, entries: Entries) -> Any:
        return chosen if (chosen := entries.text(self.name)) in self.choices else self.default


@dataclass(frozen=True)
class Radios(Select):
    widget = "choices"
    type: ClassVar[str] = "radio"

    about: Mapping[str, Label] = field(default_factory=dict)  # a line on each choice
    rarer: Sequence[str] = ()  # the choices that are folded away

    def ticked(self, entries: Entries) -> list[str]:
        return [self.value(entries)]


class Boxes(Radios):
    type = "checkbox"

    def ticked(self, entries: Entries) -> list[str]:
        ticked = set(entries.ticked(self.name, self.default or ()))
        return [choice for choice in self.choices if choice in ticked]

    def value(self, entries: Entries) -> Any:
        return self.ticked(entries) or None

    def unanswered(self, entries: Entries) -> Message | None:
        """With none, the workflow would take those that are ticked at first."""
        return _("Tick at least one.") if self.default and not self.ticked(entries) else None


class Box(Boxes):
    def value(self, entries: Entries) -> bool | None:
        return bool(self.ticked(entries)) or None


@dataclass(frozen=True)
class PriorInputs(Radios):
    """The usual kinds, or under the choice "given" a number for each group."""

    widget = "priors"

    groups: Sequence[str] = ()

    def ticked(self, entries: Entries) -> list[str]:
        return [super().value(entries)]

    def inputs(self) -> list[NumberInput]:
        return [NumberInput(field_name(self.name, group), group) for group in self.groups]

    def value(self, entries: Entries) -> Any:
        if (kind := super().value(entries)) != "given":
            return kind
        return {one.label: prior for one in self.inputs() if (prior := one.value(entries))}


@dataclass(frozen=True)
class CostInputs(Control):
    widget = "costs"
    most_groups: ClassVar[int] = 30  # there is a field for each pair

    groups: Sequence[str] = ()

    def input(self, actual: str, predicted: str) -> NumberInput:
        usual = "0" if actual == predicted else "1"
        label = _("Cost of assigning {actual} to {predicted}", actual=actual, predicted=predicted)
        name = field_name(self.name, actual, predicted)
        return NumberInput(name, label, default=usual, blank=usual)

    def value(self, entries: Entries) -> list[tuple[Any, ...]] | None:
        if len(self.groups) > self.most_groups:
            return None
        inputs = {pair: self.input(*pair) for pair in product(self.groups, repeat=2)}
        costs = [(*pair, one.value(entries)) for pair, one in inputs.items() if one.in_use(entries)]
        return costs or None


@dataclass(frozen=True)
class GroupNames(Control):
    """A name and a place in the order for each value of the group column."""

    widget = "group_names"

    column: str = ""
    counts: Mapping[str, int] = field(default_factory=dict)  # the rows with each value

    def name_field(self, value: str) -> str:
        return field_name(self.name, self.column, value)

    def place(self, value: str) -> NumberInput:
        label, usual = _("Place of {value}", value=value), list(self.counts).index(value) + 1
        return NumberInput(field_name("place", self.column, value), label, blank=usual)

    def value(self, entries: Entries) -> dict[str, list[str]] | None:
        def position(value: str) -> tuple[float, bool]:
            place = self.place(value)
            given = as_float(place.value(entries))
            return (place.blank, True) if math.isnan(given) else (given, False)

        order = sorted(self.counts, key=position)
        names = {value: entries.text(self.name_field(value), plain(value)) for value in order}
        if order == list(self.counts) and all(plain(v) == name for v, name in names.items()):
            return None
        groups: dict[str, list[str]] = {}
        for value, name in names.items():
            if name.strip():
                groups.setdefault(name.strip(), []).append(value)
        return groups
