"""The report as every format sees it: findings, then sections of tables and figures."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from discrim.i18n import Message, Translatable, _
from discrim.report.text import COUNT, Number, Style, plain, show
from discrim.tables import Column

Text = Translatable | str  # a str is users' text or a symbol, the same in every language

_FOLDED_MATRIX_CELLS = 45
_FOLDED_TABLE_CELLS = 1200


@dataclass(frozen=True)
class Series:
    """A column of a grid. Without a `style` it holds labels; with one, numbers or Numbers."""

    heading: Text
    values: Sequence[Any] | Column
    style: Style | None = None
    span: Text | None = None  # a heading shared with the neighbouring columns

    def cells(self) -> list[Any]:
        """Labels or Numbers."""
        if self.style is None:
            return list(self.values)
        return [cell if isinstance(cell, Number) else self.style(cell) for cell in self.values]


@dataclass(frozen=True)
class Grid:
    """A wide table. `source` is the id of the long table that holds all of its numbers."""

    source: str
    title: Message
    reading: Message
    columns: Sequence[Series]
    notes: tuple[Message, ...] = ()
    auxiliary: bool = False  # a matrix that few readers need
    optional: bool = False  # printed only if `sections` asks for its section

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def n_cells(self) -> int:
        return self.n_rows * len(self.columns)

    @property
    def n_stubs(self) -> int:
        """How many columns at the left name the rows."""
        styled = (index for index, column in enumerate(self.columns) if column.style)
        return next(styled, len(self.columns))

    @property
    def folded(self) -> bool:
        return self.n_cells > (_FOLDED_MATRIX_CELLS if self.auxiliary else _FOLDED_TABLE_CELLS)

    @property
    def is_blank(self) -> bool:
        """Whether it has columns for numbers, and not one number in them."""
        numeric = [column for column in self.columns if column.style]
        cells = (cell for column in numeric for cell in column.cells())
        return bool(numeric) and not any(math.isfinite(cell.value) for cell in cells)

    def spans(self) -> list[tuple[Text | None, int]]:
        """The upper header row as headings and their widths; empty if there is none."""
        runs = groupby(column.span for column in self.columns)
        spans = [(span, len(list(run))) for span, run in runs]
        return spans if any(span is not None for span, _width in spans) else []

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(column.cells() for column in self.columns), strict=True)

    def within(self, most_rows: int, most_columns: int, most_cells: int) -> "Grid":
        """The part that a format can hold, with a note of what is cut."""
        width = min(len(self.columns), most_columns)
        height = min(self.n_rows, most_rows, most_cells // width)
        if (height, width) == (self.n_rows, len(self.columns)):
            return self
        note = _(
            "Only part is shown (rows: {rows} of {all_rows}; columns: {columns} of "
            "{all_columns}). The whole table is '{table}' in the JSON report.",
            rows=COUNT(height),
            all_rows=COUNT(self.n_rows),
            columns=COUNT(width),
            all_columns=COUNT(len(self.columns)),
            table=self.source,
        )
        columns = [replace(c, values=c.values[:height]) for c in self.columns[:width]]
        return replace(self, columns=columns, notes=(*self.notes, note))


@dataclass(frozen=True)
class Chart:
    """A figure's caption. `report.plots` draws it by its name."""

    name: str
    title: Message
    reading: Message
    notes: tuple[Message, ...] = ()
    optional: bool = False  # printed only if `sections` asks for its section


@dataclass(frozen=True)
class Equation:
    """`left = constant + coefficient × variable + ...`"""

    left: Text
    terms: Sequence[tuple[Number, tuple[str, ...]]]  # each with the variables that it multiplies

    def parts(self, lang: str) -> list[str]:
        """The pieces between which a line may break."""
        parts = [f"{show(self.left, lang)} ="]
        for index, (coefficient, variables) in enumerate(self.terms):
            negative = coefficient.value < 0
            sign = ("− " if negative else "+ ") if index else ("−" if negative else "")
            factor = "".join(f" × {_as_factor(show(name, lang))}" for name in variables)
            parts.append(f"{sign}{coefficient.style.text(abs(coefficient.value), lang)}{factor}")
        return parts

    def text(self, lang: str) -> str:
        return " ".join(self.parts(lang))


def _as_factor(name: str) -> str:
    return name if name.isidentifier() else f"[{name}]"


@dataclass(frozen=True)
class Formulas:
    title: Message
    reading: Message
    equations: Sequence[Equation]


@dataclass(frozen=True)
class Code:
    """Something to type."""

    title: Message
    text: str

    @property
    def lines(self) -> str:
        """Unlike a sentence, it keeps its line breaks and is the same in every language."""
        return "\n".join(map(plain, self.text.split("\n")))


@dataclass(frozen=True)
class Finding:
    """A short paragraph. The terminal has no room for the `details`."""

    topic: Message
    lead: Sequence[Message]
    cautions: Sequence[Message] = ()
    details: Sequence[Message] = ()
    closing: Sequence[Message] = ()  # about the paragraphs that follow

    @property
    def sentences(self) -> list[Message]:
        return [*self.lead, *self.cautions, *self.details, *self.closing]


Item = Message | Grid | Chart | Formulas | Code
Figures = Callable[..., list[Item]]  # Of the charts that it is given by name, those that apply.


@dataclass(frozen=True)
class Section:
    id: str
    title: Message
    items: Sequence[Item]
    optional: bool = False  # printed only if `sections` asks for it

    @property
    def essentials(self) -> "Section":
        kept = (
            item for item in self.items if not (isinstance(item, Grid | Chart) and item.optional)
        )
        return replace(self, items=list(kept))


@dataclass(frozen=True)
class Overview:
    """What every rendering opens with, and all that the terminal shows."""

    title: Message
    subtitle: Message
    findings: Sequence[Finding]
    key_table: Grid | None


@dataclass(frozen=True)
class Document:
    overview: Overview
    sections: Sequence[Section]

    def numbered(self) -> list[tuple[Section, list[tuple[Item, Message | None]]]]:
        """Each section's items with their labels, which are the same in every format."""
        tables = figures = 0
        sections = []
        for section in self.sections:
            items: list[tuple[Item, Message | None]] = []
            for item in section.items:
                label = None
                if isinstance(item, Grid):
                    label = _("Table {number}.", number=(tables := tables + 1))
                elif isinstance(item, Chart):
                    label = _("Figure {number}.", number=(figures := figures + 1))
                items.append((item, label))
            sections.append((section, items))
        return sections


def paragraph(sentences: Sequence[Message], lang: str) -> str:
    """Chinese puts no space between sentences."""
    return ("" if lang == "zh" else " ").join(show(sentence, lang) for sentence in sentences)
