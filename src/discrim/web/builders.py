"""Controls that build an option's syntax from lists, so that nobody has to learn it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Any

from discrim.data import ColumnSummary
from discrim.data.rows.syntax import quote_name, quote_text
from discrim.errors import OptionError
from discrim.i18n import Message, _
from discrim.options.decision import parse_cutoff
from discrim.report.content.vocabulary import with_value
from discrim.web.controls import Boxes, Control, NumberInput, PercentInput, Select, by_name
from discrim.web.entries import Entries, field_name
from discrim.web.typed import is_decimal, localised


@dataclass(frozen=True)
class Builder(Control):
    """Rows of controls. Choosing in the last row's first list completes it, and adds a row."""

    widget = "rows"

    columns: Mapping[str, ColumnSummary] = field(default_factory=dict)

    def row(self, prefix: str, entries: Entries) -> list[Control]:
        """Its first control is named `prefix`."""
        raise NotImplementedError

    def rows(self, entries: Entries) -> list[list[Control]]:
        return [*self.begun(entries), self.row(self._prefixes(entries)[-1], Entries())]

    def begun(self, entries: Entries) -> list[list[Control]]:
        rows = (self.row(prefix, entries) for prefix in self._prefixes(entries))
        return [row for row in rows if row[0].value(entries) is not None]

    def values(self, entries: Entries) -> Iterator[Any]:
        return ([part.value(entries) for part in row] for row in self.begun(entries))

    def unanswered(self, entries: Entries) -> Message | None:
        complete = all(None not in row for row in self.values(entries))
        return (
            None
            if complete
            else _("Complete each row. To remove one, pick the first entry of its first list.")
        )

    def in_use(self, entries: Entries) -> bool:
        return bool(self.begun(entries))

    def _prefixes(self, entries: Entries) -> list[str]:
        """Up to the first one after all that are in use."""
        names = (f"{self.name}-{number}" for number in count())
        sent = list(takewhile(entries.values.__contains__, names))
        used = max((number for number, name in enumerate(sent, 1) if entries.text(name)), default=0)
        return [f"{self.name}-{number}" for number in range(used + 1)]

    def of_kind(self, *kinds: str) -> dict[str, str]:
        return by_name(name for name, column in self.columns.items() if column.kind in kinds)


def _required_choice(name: str, label: Any, choices: Mapping[str, Any], entries: Entries) -> Select:
    """It starts at its first choice. An entry that is no longer a choice leaves it blank."""
    is_lost = name in entries.values and entries.text(name) not in choices
    first = None if is_lost else next(iter(choices), None)
    return Select(name, label, choices=choices, default=first)


_EQUALITIES = {"=": _("is"), "<>": _("is not")}
_ORDERS = {
    ">=": _("is at least"),
    ">": _("is more than"),
    "<=": _("is at most"),
    "<": _("is less than"),
}
_GAPS = {"is null": _("is missing"), "is not null": _("is not missing")}


class ConditionBuilder(Builder):
    def row(self, prefix: str, entries: Entries) -> list[Control]:
        first = Select(
            prefix, _("Column"), choices=by_name(self.columns), blank=_("Choose a column")
        )
        if (name := first.value(entries)) is None:
            return [first]
        column = self.columns[name]
        levels = by_name(column.values or ()) if column.kind == "categorical" else {}
        more = {"in": _("is one of")} if levels else {} if column.kind == "categorical" else _ORDERS
        # Another column starts afresh.
        own = field_name(prefix, name)
        relation = _required_choice(own, _("Condition"), _EQUALITIES | more | _GAPS, entries)
        value: Control
        if (chosen := relation.value(entries)) in _GAPS:
            return [first, relation]
        if chosen == "in":
            value = Boxes(f"{own}-values", _("Values"), choices=levels)
        elif levels:
            value = _required_choice(f"{own}-value", _("Value"), levels, entries)
        elif column.percent:
            value = PercentInput(f"{own}-value", with_value(_("Value"), "%"))
        elif column.kind == "numeric":
            value = NumberInput(f"{own}-value", _("Value"))
        else:
            value = Control(
                f"{own}-value", _("Value"), blank="2024-01-31" * (column.kind == "date")
            )
        return [first, relation, value]

    def rows(self, entries: Entries) -> list[list[Control]]:
        rows = super().rows(entries)
        return [[self._join(entries)], *rows] if len(rows) > 2 else rows

    def _join(self, entries: Entries) -> Select:
        choices = {"and": _("All the conditions"), "or": _("Any of the conditions")}
        return _required_choice(f"{self.name}-join", _("A row must meet"), choices, entries)

    def value(self, entries: Entries) -> str | None:
        conditions = [
            " ".join([quote_name(name), relation, *(self._written(name, one) for one in value)])
            for name, relation, *value in self.values(entries)
            if relation
        ]
        return f" {self._join(entries).value(entries)} ".join(conditions) or None

    def _written(self, name: str, value: str | list[str] | None) -> str:
        if isinstance(value, list):
            return f"({', '.join(map(quote_text, value))})"
        value = value or ""
        is_number = self.columns[name].kind == "numeric" and is_decimal(value)
        return value if is_number else quote_text(value)


_TERMS = {
    "log({0})": _("Logarithm"),
    "log({0}+1)": _("Logarithm of the value plus 1"),
    "sqrt({0})": _("Square root"),
    "{0}^2": _("Square"),
    "spline({0})": _("Smooth curve (spline)"),
    "{0}:{1}": _("Interaction of two columns"),
    "{0}/{1}": _("Ratio of two columns"),
}


class TermBuilder(Builder):
    def row(self, prefix: str, entries: Entries) -> list[Control]:
        first = Select(prefix, _("Add"), choices=_TERMS, blank=_("Choose a kind"))
        if (form := first.value(entries)) is None:
            return [first]
        names = self.of_kind("numeric", *(["categorical"] if ":" in form else []))
        column = _required_choice(f"{prefix}-column", _("Column"), names, entries)
        row: list[Control] = [first, column]
        if "{1}" in form:
            others = by_name(name for name in names if name != column.value(entries))
            row.append(_required_choice(f"{prefix}-other", _("Second column"), others, entries))
        return row

    def value(self, entries: Entries) -> list[str] | None:
        rows = self.values(entries)
        return [form.format(*columns) for form, *columns in rows if all(columns)] or None


class BaseLevelBuilder(Builder):
    def row(self, prefix: str, entries: Entries) -> list[Control]:
        listed = by_name(name for name in self.of_kind("categorical") if self.columns[name].values)
        first = Select(prefix, _("Column"), choices=listed, blank=_("Choose a column"))
        if (column := first.value(entries)) is None:
            return [first]
        levels = by_name(self.columns[column].values or ())
        name = field_name(prefix, column)
        return [first, _required_choice(name, _("Base level"), levels, entries)]

    def value(self, entries: Entries) -> dict[str, str] | None:
        return dict(self.values(entries)) or None


_CUTOFFS = {
    "{0}": _("At a probability"),
    "youden": _("Where sensitivity plus specificity is greatest"),
    "sensitivity={0}": _("For a sensitivity"),
    "specificity={0}": _("For a specificity"),
}


class CutoffBuilder(Builder):
    """It has one row."""

    def rows(self, entries: Entries) -> list[list[Control]]:
        return self.begun(entries) or [self.row(f"{self.name}-0", entries)]

    def row(self, prefix: str, entries: Entries) -> list[Control]:
        first = Select(prefix, _("Where"), choices=_CUTOFFS, blank=_("The more probable group"))
        if "{0}" not in (first.value(entries) or ""):
            return [first]
        return [first, NumberInput(f"{prefix}-number", _("From 0 to 1"))]

    def value(self, entries: Entries) -> str | None:
        rows = self.values(entries)
        return next((form.format(*number) for form, *number in rows), None)

    def unanswered(self, entries: Entries) -> Message | None:
        try:
            parse_cutoff(self.value(entries) or 0.5)
        except OptionError:  # Its message would speak of the command's syntax.
            return _("Give a number between 0 and 1, such as 0.9 or 90%.")
        return None

    @staticmethod
    def label_of(cutoff: str, lang: str) -> Message | str:
        """A value of the option, as the list names it."""
        measure, _sign, target = cutoff.partition("=")
        if target:
            return with_value(_CUTOFFS[f"{measure}={{0}}"], localised(target, lang))
        return _CUTOFFS.get(cutoff) or localised(cutoff, lang)

    def at(self, probability: float, entries: Entries) -> Entries:
        row = [(f"{self.name}-0", "{0}"), (f"{self.name}-0-number", repr(probability))]
        return entries.updated(row, "en")
