"""The columns that a condition names, read as an analysis reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from discrim.data.columns.detection.kinds import Kind
from discrim.data.columns.detection.missing_cells import detect_missing
from discrim.data.columns.detection.profile import ColumnProfile
from discrim.data.columns.detection.roles import roles_of_groups
from discrim.data.columns.fields import TRUTH_NUMBERS, Field
from discrim.data.columns.levels import case_may_matter, find_levels
from discrim.data.sources.table import DataTable
from discrim.data.values.cells import NO_ROWS, factorize, spelling
from discrim.data.values.names import value_key
from discrim.numerics.arrays import Ints
from discrim.options.table import Columns


@dataclass(frozen=True)
class Operand:
    field: Field  # reads numbers, days or minutes, unless the kind is categorical
    kind: Kind
    values: dict[str, str] | None  # the levels' names by their keys, unless they are very many
    truth: bool  # it holds truth values, or 0 and 1

    def numbers(self, chunk: pl.DataFrame) -> tuple[pl.Series, Ints]:
        """Null where a cell is missing or is no number, and the rows of the latter."""
        values = self.field.read(chunk)
        numbers = pl.Series(values.array)
        if numbers.dtype == pl.Float32:
            # By its digits, so that 77.7 is still 77.7.
            numbers = numbers.cast(pl.String)
        return numbers.cast(pl.Float64).fill_nan(None), values.unusable

    def keys(self, chunk: pl.DataFrame) -> tuple[pl.Series, Ints]:
        positions, texts = factorize(chunk.get_column(self.field.name))
        found = (spelling(text, self.field.notation) for text in texts)
        keys = [None if text is None else value_key(text, self.field.cased) for text in found]
        return pl.Series(keys, dtype=pl.String).gather(positions), NO_ROWS

    def gaps(self, chunk: pl.DataFrame) -> tuple[pl.Series, Ints]:
        cells, unusable = (self.keys if self.kind == "categorical" else self.numbers)(chunk)
        return cells.is_null().scatter(unusable, False), NO_ROWS

    def keys_of(self, text: str) -> set[str]:
        """Those of the cells that a value or a value label stands for."""
        if self.field.cased:
            return {value_key(text, cased=True)}
        labels = self.field.notation.labels.items()
        codes = {code for code, label in labels if value_key(label) == value_key(text)}
        return codes or self.field.notation.keys_of([text])


def find_operands(table: DataTable, columns: Columns, names: Sequence[str]) -> dict[str, Operand]:
    """One pass over these columns alone."""
    roles = roles_of_groups(table, replace(columns, groups={}), weighted=False)
    fields = {field.name: field for field in (roles.grouping.group, *roles.candidates)}
    roles = replace(roles, candidates=[fields[name] for name in names])
    roles, found = detect_missing(table, roles)
    return {
        field.name: _operand(field, profile, roles.kind_of(field, profile), roles.declared)
        for field, profile in zip(roles.candidates, found.columns.values(), strict=True)
    }


def _operand(field: Field, profile: ColumnProfile, kind: Kind, declared: frozenset[str]) -> Operand:
    spellings, values = profile.spellings, None
    cased = (
        field.name in declared and not field.notation.labels and case_may_matter(spellings or {})
    )
    if spellings is not None and kind == "categorical":
        values = {level.key: level.name for level in find_levels(spellings, field.notation, cased)}
    words = set(map(value_key, profile.some_words))
    # Codes and truth values have an order, even where they stand for categories.
    if kind == "categorical" and not profile.dates and words <= TRUTH_NUMBERS.keys():
        kind = "numeric"
    field = Field(
        field.name,
        field.notation,
        named=TRUTH_NUMBERS,
        date=kind == "date",
        cased=cased,
        duration=kind == "duration",
    )
    truth = kind == "numeric" and not profile.fractions and profile.some_numbers <= {0, 1}
    return Operand(field, kind, values, truth)
