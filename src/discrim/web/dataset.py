"""A data file as the page shows it, and the columns that were chosen from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from discrim.data import ColumnSummary, DataTable, Labelled, describe, open_table, preview
from discrim.errors import DiscrimError, OptionError
from discrim.i18n import Message, _
from discrim.options.commands import AnalyzeOptions
from discrim.options.declaration import check_options
from discrim.options.rows import Holdout
from discrim.options.table import Columns, Reading
from discrim.report.content.vocabulary import with_value
from discrim.report.text import COUNT, RATIO, shorten
from discrim.web.uploads import NamedFile
from discrim.workflows.inputs import read_inputs

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_CELL_WIDTH = 5, 60, 60
_TABLES_IN_MEMORY = 4


@dataclass(frozen=True)
class DataFile:
    file: NamedFile
    reading: Reading
    wanted: tuple[str, ...] = ()  # columns that tell which sheet is meant

    def table(self) -> DataTable:
        return _opened(self)


@lru_cache(_TABLES_IN_MEMORY)
def _opened(source: DataFile) -> DataTable:
    """A run need not read its file again, and a day's uploads need not all stay in memory."""
    return open_table(source.file, source.reading, wanted=source.wanted)


@dataclass(frozen=True)
class Preview:
    headings: Sequence[Any]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Preview":
        shown = frame[:, :_PREVIEW_COLUMNS]
        more = ["…"] if frame.width > shown.width else []
        rows = [[*map(_cell, row), *more] for row in shown.rows()]
        return cls([*map(_cell, shown.columns), *more], rows)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return RATIO(value)
    return "" if value is None else shorten(str(value), _PREVIEW_CELL_WIDTH)


@dataclass(frozen=True)
class Dataset:
    source: DataFile
    codes: Mapping[str, Any]  # the options that say which cells are missing
    n_rows: int
    columns: Sequence[ColumnSummary]
    notes: Sequence[Message]
    preview: Preview

    @classmethod
    def read(cls, source: DataFile, codes: Mapping[str, Any]) -> "Dataset":
        table = source.table()
        # Codes for a missing value are guessed only among the rows that have a group.
        group = codes["group"] if codes["group"] in table.columns else ""
        try:
            columns = describe(table, Columns.parse(**{**codes, "group": group}))
        except DiscrimError:  # The choices are at fault, which the next step will say.
            columns = describe(table)
        first_rows = Preview.of(preview(table, _PREVIEW_ROWS))
        return cls(source, codes, sum(table.heights), columns, table.notes, first_rows)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def usable(self) -> list[str]:
        """The columns that are ticked at first."""
        return [column.name for column in self.columns if column.reason is None]

    @cached_property
    def coded(self) -> set[str]:
        """The columns that are not taken for numbers, but may be: labelled codes, and dates."""
        table = self.source.table()
        return {c.name for c in self.columns if c.kind == "date" or table.notation(c.name).labels}

    @property
    def sheet(self) -> str | None:
        """The sheet that was read, if the file is a workbook."""
        return next((note.values["sheet"] for note in self.notes if "sheet" in note.values), None)

    def with_reasons(self, dropped: Mapping[str, Message]) -> "Dataset":
        """Some reasons to leave a column out show only once the group column is known."""
        columns = [replace(c, reason=c.reason or dropped.get(c.name)) for c in self.columns]
        return replace(self, columns=columns)

    def values(self, name: str) -> dict[str, int]:
        """The rows with each value of a column. Empty if it has too many to list."""
        for column in self.columns:
            if column.name == name:
                return dict(zip(column.values or (), column.counts or (), strict=True))
        return {}


@dataclass(frozen=True)
class ColumnChoices:
    """All that the data page asks."""

    file: NamedFile
    reading: Mapping[str, Any]
    keywords: Mapping[str, Any]
    ticked: Sequence[str]  # the predictors


@dataclass(frozen=True)
class ChosenColumns:
    """The choices, as the workflows' keywords and as what they come to."""

    choices: ColumnChoices  # less the ticks of columns that turned out to be of no use
    keywords: Mapping[str, Any]
    groups: Sequence[str]
    predictors: Sequence[str]
    dropped: Mapping[str, Message]
    notes: Sequence[Message]

    @classmethod
    def of(cls, dataset: Dataset, choices: ColumnChoices, roles: Sequence[str]) -> "ChosenColumns":
        """`roles` are the columns that have another use, such as the weights."""
        if "group" not in choices.keywords:
            raise OptionError(_("Choose the column that holds each case's group."), "group")
        if not choices.ticked:  # To the workflows, no predictors would mean all of them.
            raise OptionError(_("Tick at least one predictor."), "variables")
        if choices.keywords.get("groups") == {}:
            raise OptionError(_("Give a name to at least two values."), "groups")
        usable = [name for name in dataset.usable if name not in roles]
        keywords, labelled = _request(dataset.source.table(), choices, usable)
        counts = {status: COUNT(labelled.counts[status]) for status in ("used", "read")}
        notes = [_("{used} of {read} can be used.", **counts)]
        # What becomes of the gaps depends on the method, which is not chosen yet.
        incomplete = COUNT(labelled.counts.get("filled"))
        kept = _("Cases with a missing predictor were kept ({count}).", count=incomplete)
        notes += [kept if code == "filled_values" else text for code, text in labelled.notes]
        schema, columns = labelled.schema, set(dataset.names)
        dropped = {name: why for name, why in dict(labelled.dropped).items() if name in columns}
        left = replace(choices, ticked=[name for name in choices.ticked if name not in dropped])
        return cls(left, keywords, schema.groups, schema.columns, dropped, notes)

    @property
    def left_out(self) -> list[Message]:
        return [with_value(name, reason) for name, reason in self.dropped.items()]


def _request(
    table: DataTable, choices: ColumnChoices, usable: list[str]
) -> tuple[dict[str, Any], Labelled]:
    """Unticking a few columns is `exclude`, which keeps the default's care for the others.

    Picking a few, or ticking one that the default leaves out, is `variables`.
    """
    chosen = set(choices.ticked)
    unticked = [name for name in usable if name not in chosen]
    if chosen <= set(usable) and len(unticked) < len(chosen):
        keywords = {**choices.keywords, "exclude": unticked}
        labelled = _labelled(table, **keywords)
        if chosen.issuperset(labelled.schema.columns):
            return keywords, labelled
    keywords = {**choices.keywords, "variables": choices.ticked}
    return keywords, _labelled(table, **keywords)


def _labelled(table: DataTable, group: str, **given: Any) -> Labelled:
    options = check_options(AnalyzeOptions, given)
    columns = Columns.of(options, group=group)
    return read_inputs(table, columns, Holdout.of(options, table), options).labelled
