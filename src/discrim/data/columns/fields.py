"""A schema's column bound to a table's column: reads a chunk's cells as numbers or level codes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from discrim.data.columns.schema import Column
from discrim.data.sources.table import DataTable, RowInChunk
from discrim.data.values.cells import Values, as_text, factorize, read_numbers, spelling
from discrim.data.values.names import value_key
from discrim.data.values.notation import (
    DASHES,
    DATE_PATTERN,
    MISSING_MARKS,
    Notation,
    doubtful_pattern,
    is_number,
)
from discrim.data.values.times import read_days, read_minutes
from discrim.errors import DataError
from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools

UNSEEN = -1.0
_SHOWN_CHARACTERS = 60
_TRUTH_VALUES = (("false", "0", "ложь"), ("true", "1", "истина"))
# SPSS and Stata keep truth values as 0 and 1, and text files spell them out.
TRUTH_NUMBERS = {word: float(truth) for truth in (0, 1) for word in _TRUTH_VALUES[truth]}


@dataclass(frozen=True)
class Field:
    name: str  # as the table spells it
    notation: Notation
    categorical: bool = False
    # The position of each level by key. None accepts any value, as level 0.
    lookup: Mapping[str, int] | None = None
    named: Mapping[str, float] | None = None
    date: bool = False
    cased: bool = False
    duration: bool = False

    def read(self, chunk: pl.DataFrame) -> Values:
        cells = chunk.get_column(self.name)
        if self.date:
            return read_days(cells, self.notation)
        if self.duration:
            return read_minutes(cells, self.notation)
        if not self.categorical:
            return read_numbers(cells, self.notation, self.named)
        positions, texts = factorize(cells)
        codes = np.array([self.code(spelling(text, self.notation)) for text in texts])
        values = codes[positions]
        if UNSEEN not in codes:
            return Values(values)
        unseen = np.flatnonzero(values == UNSEEN)
        values[unseen] = np.nan
        return Values(values, unseen)

    def code(self, text: str | None) -> float:
        if text is None:
            return np.nan
        if self.lookup is None:
            return 0.0
        return float(self.lookup.get(value_key(text, self.cased), UNSEEN))

    def cell(self, chunk: pl.DataFrame, row: int) -> str:
        return shorten(str(as_text(chunk.get_column(self.name).slice(row, 1))[0]))

    def check_finite(self, chunk: pl.DataFrame, values: Values, among: Bools | None) -> None:
        infinite = np.isinf(values.array) if among is None else np.isinf(values.array) & among
        if infinite.any():
            message = _(
                "{place}: column '{column}' holds infinity. "
                "Correct the value, or empty the cell to leave the row out.",
                place=RowInChunk(infinite.argmax()),
                column=self.name,
            )
            raise DataError(message)

    def check_numbers(self, chunk: pl.DataFrame, values: Values, among: Bools) -> None:
        """Refuse text and infinity in the given rows of a numeric column."""
        if self.categorical:
            return
        if len(rows := values.unusable[among[values.unusable]]):
            raise DataError(self.not_a_number(self.cell(chunk, int(rows[0])), int(rows[0])))
        self.check_finite(chunk, values, among)

    def in_doubt(self, cell: str) -> bool:
        marks = self.notation.doubtful
        return bool(marks and is_number(cell) and re.match(doubtful_pattern(marks), cell))

    def not_a_number(self, cell: str, row: int) -> Message:
        if self.date:
            message = _(
                "{place}: '{cell}' in column '{column}' is not a date that reads in only one way. "
                "Write dates as 2024-01-31, or leave the column out."
            )
        elif self.duration:
            message = _(
                "{place}: '{cell}' in column '{column}' is not a duration such as 45:30 or "
                "1:45:30. Correct it, or name it with {--missing} if it means a missing value."
            )
        elif re.match(DATE_PATTERN, cell):
            message = _(
                "{place}: '{cell}' in column '{column}' is a date among numbers. A spreadsheet "
                "may have made it from a number such as 5.1. Type the number again, or leave "
                "the column out with {--exclude}."
            )
        elif self.in_doubt(cell):
            message = _(
                "{place}: '{cell}' in column '{column}' is ambiguous, since its mark may "
                "separate decimals or thousands. Name the decimal mark: {--decimal} . or "
                "{--decimal} ,"
            )
        elif is_number(cell):
            message = _(
                "{place}: '{cell}' in column '{column}' does not have the decimal mark of the "
                "other numbers. Correct it, or name the mark with {--decimal}. If the column "
                "holds categories, name it with {--categorical}."
            )
        else:
            message = _(
                "{place}: '{cell}' in column '{column}' is not a number. Correct it, or name it "
                "with {--missing} if it means a missing value. If the column holds categories, "
                "name it with {--categorical}."
            )
        return replace(
            message, values={"place": RowInChunk(row), "cell": cell, "column": self.name}
        )


def needs_text(fields: Sequence[Field]) -> bool:
    """Among numbers, a text file's reader empties the marks before a field can see them."""
    return any(field.categorical and field.notation.literal for field in fields)


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"


def bind(column: Column, name: str, notation: Notation) -> Field:
    if column.missing or column.literal:
        notation = notation.with_missing(column.missing).with_literal(column.literal)
    if column.levels is None:
        named = {value_key(label): float(code) for code, label in column.labels.items()}
        named = TRUTH_NUMBERS | named if named else TRUTH_NUMBERS
        return Field(name, notation, named=named, date=column.date, duration=column.duration)
    lookup = column.lookup()
    # A level is no missing mark, whether --groups named it or it was a value in training.
    cells = [cell for level in column.levels for cell in column.values.get(level, (level,))]
    notation = notation.with_literal(MISSING_MARKS.intersection(cells) - {""})
    if not DASHES.isdisjoint(lookup):
        notation = replace(notation, dash_is_value=True)
    if lookup.keys() in [set(pair) for pair in zip(*_TRUTH_VALUES, strict=True)]:
        for spellings in _TRUTH_VALUES:
            lookup |= dict.fromkeys(spellings, next(lookup[s] for s in spellings if s in lookup))
    if lookup.keys() == {"no", "yes"}:  # Databases load such a column as truth values.
        lookup |= {"false": lookup["no"], "true": lookup["yes"]}
    return Field(name, notation, True, _by_code(lookup, notation.labels), cased=column.cased)


def _by_code(lookup: dict[str, int], labels: Mapping[str, str]) -> dict[str, int]:
    """A file's labels decide where they are known, since files may code them differently."""
    keys = {code: value_key(label) for code, label in labels.items()}
    known = {code: lookup[key] for code, key in keys.items() if key in lookup}
    trained_on_codes = lookup.keys() <= keys.keys() and not lookup.keys() <= set(keys.values())
    if trained_on_codes or not known:
        return lookup
    return {key: position for key, position in lookup.items() if key not in labels} | known


def bind_all(table: DataTable, columns: Sequence[Column], missing: Sequence[str]) -> list[Field]:
    """Match a schema's columns by name."""
    exact = table.finder.exact.intersection(column.name for column in columns)
    default = table.default_notation.with_missing(missing)
    fields, matched = [], set(exact)
    for column in columns:
        name = table.finder.get(column.name)
        if name is None or (name != column.name and name in matched):
            spare = [other for other in table.columns if other not in matched]
            raise table.finder.absent(column.name, spare)
        matched.add(name)
        own = table.notations.get(name)
        fields.append(bind(column, name, own.with_missing(missing) if own else default))
    return fields
