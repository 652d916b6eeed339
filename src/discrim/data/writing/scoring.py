"""The columns that a model adds to a table's rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.columns.design_matrix import (
    AuxiliaryFields,
    DesignMatrix,
    count_missing,
    most_missing,
    undefined,
)
from discrim.data.columns.fields import Field, bind_all, needs_text, shorten
from discrim.data.columns.missingness import costliest
from discrim.data.columns.ranges import FAR, NOTED, RangeCounts
from discrim.data.columns.schema import Column, Schema
from discrim.data.columns.testing import examples, merge_examples
from discrim.data.sources.table import DataTable, Request
from discrim.data.values.cells import Values, as_text
from discrim.errors import DataError, some_of
from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools, Floats, Ints

Scorer = Callable[[Floats, Bools | None], dict[str, np.ndarray[Any, Any]]]
"""From complete rows (m, p), and the mask of their filled values, to the added columns.

The first, `predicted`, holds group codes, and any reasons hold positions of variables, or -1. One
that says `takes_missing` uses no filled value.
"""

SCORING = _("Classifying")
_MOST_CAUSES_IN_NOTE = 3


@dataclass(frozen=True)
class ScoredCounts:
    rows: int = 0
    unscored: int = 0
    gaps: Counter[str] = field(default_factory=Counter)  # missing values by column
    unusable: Sequence[str] = ()  # some unseen levels and mistyped numbers, as column=value
    remarks: tuple[Message, ...] = ()  # what writing the file changed
    filled: int = 0  # rows that were scored though incomplete
    out_of_range: int = 0  # rows that were scored with a note on the training range
    too_far: int = 0  # rows that the range rule left unscored
    ranges: RangeCounts = field(default_factory=RangeCounts)
    undecided: int = 0  # rows that have probabilities, but too much doubt for a group

    def __add__(self, later: "ScoredCounts") -> "ScoredCounts":
        return ScoredCounts(
            self.rows + later.rows,
            self.unscored + later.unscored,
            self.gaps + later.gaps,
            merge_examples(self.unusable, later.unusable),
            self.remarks + tuple(note for note in later.remarks if note not in self.remarks),
            self.filled + later.filled,
            self.out_of_range + later.out_of_range,
            self.too_far + later.too_far,
            self.ranges + later.ranges,
            self.undecided + later.undecided,
        )

    @property
    def notes(self) -> tuple[Message, ...]:
        notes = list(self.ranges.mostly_outside(self.rows))
        if self.too_far:
            text = _(
                "Rows that lie too far outside the training range to be scored: {count:,}. The "
                "columns are: {columns}. To score them all the same, use {--extrapolate}.",
                count=self.too_far,
                columns=costliest(self.ranges.far),
            )
            notes.append(text)
        if self.out_of_range:
            text = _(
                "Rows that were scored though well outside the training range: {count:,}. The "
                "columns are: {columns}.",
                count=self.out_of_range,
                columns=costliest(self.ranges.noted),
            )
            notes.append(text)
        if self.filled:
            notes.append(
                _("Rows that were scored though incomplete: {count:,}.", count=self.filled)
            )
        if self.undecided:
            notes.append(_("Rows that stay undecided: {count:,}.", count=self.undecided))
        if self.gaps:
            notes.append(_("Values are missing in: {columns}.", columns=costliest(self.gaps)))
        if self.unusable:
            values = some_of(self.unusable)
            notes.append(_("The model cannot use these values: {values}.", values=values))
        return (*notes, *self.remarks)


class PreparedChunk(NamedTuple):
    """A chunk, ready to be scored. The masks and counts have an entry for each of its rows."""

    values: Sequence[Values]  # of each column
    rows: Ints  # those that can be scored
    design: DesignMatrix  # of those rows
    lacking: Ints
    too_far: Bools
    noted: Bools
    ranges: RangeCounts
    notes: "_Notes"


@dataclass(frozen=True)
class ChunkScorer:
    schema: Schema
    fields: Sequence[Field]
    auxiliary: AuxiliaryFields
    scorer: Scorer
    lang: str
    extrapolate: bool

    @classmethod
    def bind(
        cls, table: DataTable, schema: Schema, scorer: Scorer, lang: str, extrapolate: bool
    ) -> "ChunkScorer":
        fields = bind_all(table, schema.predictors, schema.missing)
        return cls(schema, fields, AuxiliaryFields.bind(table, schema), scorer, lang, extrapolate)

    def prepare(self, chunk: pl.DataFrame, wanted: Bools | None = None) -> PreparedChunk:
        """Which of the `wanted` rows (default: all) can be scored."""
        read = [field.read(chunk) for field in self.fields]
        columns = [values.array for values in read]
        notes = _Notes(chunk, self.lang, wanted)
        gappy = [position for position, x in enumerate(columns) if not np.isfinite(x).all()]
        for position in gappy:
            notes.refuse_unusable(self.fields[position], read[position])
        for variable, name, outside in undefined(self.schema, columns):
            notes.refuse_undefined(self.fields[self.schema.position[name]], variable.name, outside)
        ranges, too_far, noted = self._check_ranges(columns, notes)
        lacking = count_missing(columns, gappy, chunk.height)
        notes.refused |= lacking > most_missing(self.schema)
        for position in gappy:
            text = self._missing_text(self.schema.predictors[position], self.fields[position].name)
            notes.add_missing(self.fields[position], read[position], text)

        rows = np.flatnonzero(~notes.refused)
        index = range(chunk.height) if len(rows) == chunk.height else rows
        design = DesignMatrix(self.schema, columns, index)
        if lacking[rows].any():
            design = DesignMatrix(self.schema, columns, index, gappy, self.auxiliary.read(chunk))
        return PreparedChunk(read, rows, design, lacking, too_far, noted, ranges, notes)

    def __call__(self, number: int, chunk: pl.DataFrame) -> tuple[pl.DataFrame, ScoredCounts]:
        _values, rows, design, lacking, too_far, noted, ranges, notes = self.prepare(chunk)
        added = pl.concat(pl.DataFrame(part) for part in self._score(design))
        undecided = np.zeros(chunk.height, dtype=bool)
        undecided[rows] = added["predicted"].to_numpy() < 0
        notes.add(undecided, _("undecided: no group is probable enough"))
        reasons = added.select("^reason_[0-9]$")
        added = added.with_columns(
            _named(added["predicted"], self.schema.groups),
            *(_named(reason, self.schema.whole_names) for reason in reasons),
        )
        if len(rows) < chunk.height:
            places = _nulls(chunk.height, pl.Int64).scatter(rows, np.arange(len(rows)))
            added = added.select(pl.all().gather(places))
        counts = ScoredCounts(
            chunk.height,
            chunk.height - len(rows),
            notes.gaps,
            notes.unusable,
            filled=int(np.count_nonzero(lacking[rows])),
            out_of_range=int(np.count_nonzero(noted[rows])),
            too_far=int(np.count_nonzero(too_far)),
            ranges=ranges,
            undecided=int(np.count_nonzero(undecided)),
        )
        return added.with_columns(note=notes.finish()), counts

    def _check_ranges(
        self, columns: Sequence[Floats], notes: "_Notes"
    ) -> tuple[RangeCounts, Bools, Bools]:
        """The counts by column, the rows that are refused, and those that get a note."""
        ranges = RangeCounts()
        too_far, noted = np.zeros((2, notes.chunk.height), dtype=bool)
        found = zip(self.fields, map(ranges.count, self.schema.predictors, columns), strict=True)
        outside = [(column.name, beyond) for column, beyond in found if beyond is not None]
        for name, beyond in outside:
            notes.add(beyond > FAR, _("{column} is far outside the training range", column=name))
            too_far |= (beyond > FAR) & (not self.extrapolate)
        for name, beyond in outside:
            rows = (beyond > NOTED) & (beyond <= FAR)
            notes.add(rows, _("{column} is outside the training range", column=name))
            noted |= beyond > NOTED
        notes.refused |= too_far
        return ranges, too_far, noted

    def _missing_text(self, column: Column, name: str) -> Message:
        if (column.levels and column.indicator) or getattr(self.scorer, "takes_missing", False):
            return _("missing value in {column} taken as a category", column=name)
        return _("missing value in {column} filled in", column=name)

    def _score(self, design: DesignMatrix) -> Iterator[dict[str, np.ndarray[Any, Any]]]:
        height, width = design.shape
        step = max(1, limits.CHUNK_BYTES // (8 * max(width, 1)))
        for start in range(0, max(height, 1), step):
            part = slice(start, start + step)
            filled = design.filled(part) if design.gappy else None
            yield self.scorer(design[part], filled)


def _named(codes: pl.Series, names: Sequence[str]) -> pl.Series:
    """The code -1 has no name."""
    return pl.Series(codes.name, [*names, None], dtype=pl.String).gather(codes)


def _nulls(length: int, dtype: type[pl.DataType]) -> pl.Series:
    return pl.repeat(None, length, dtype=dtype, eager=True)


class _Notes:
    """Collects why rows of a chunk cannot be scored, and what is doubtful in those that can."""

    def __init__(self, chunk: pl.DataFrame, lang: str, wanted: Bools | None) -> None:
        self.chunk, self.lang = chunk, lang
        self.wanted = np.ones(chunk.height, dtype=bool) if wanted is None else wanted
        self.refused = ~self.wanted
        self.causes = np.zeros(chunk.height, dtype=np.intp)
        self.gaps: Counter[str] = Counter()
        self.unusable: list[str] = []
        self.rows: list[Ints] = []
        self.texts: list[pl.Series] = []

    def add(self, among: Bools, text: Message) -> None:
        if len(rows := np.flatnonzero(among)):
            self._note(rows, pl.repeat(text.text(self.lang), len(rows), eager=True))

    def add_missing(self, column: Field, values: Values, if_scored: Message) -> None:
        missing = values.is_missing()
        self.gaps += Counter({column.name: int(np.count_nonzero(missing))})
        self.add(missing & self.refused, _("missing value in {column}", column=column.name))
        self.add(missing & ~self.refused, if_scored)

    def refuse_undefined(self, column: Field, variable: str, rows: Bools) -> None:
        self.add(rows & ~self.refused, _("{term} is undefined", term=variable))
        self.refused |= rows
        found = examples(column, self.chunk, np.flatnonzero(rows & self.wanted))
        self.unusable = merge_examples(self.unusable, found)

    def refuse_unusable(self, column: Field, values: Values) -> None:
        column.check_finite(self.chunk, values, self.wanted)
        if len(rows := values.unusable[self.wanted[values.unusable]].astype(np.intp)):
            self.refused[rows] = True
            cells = as_text(self.chunk.get_column(column.name).gather(rows))
            texts = {
                cells[at]: self._cause(column, shorten(cells[at]), int(rows[at])).text(self.lang)
                for at in cells.arg_unique()
            }
            self._note(rows, cells.replace_strict(texts, return_dtype=pl.String))
            self.unusable = merge_examples(self.unusable, examples(column, self.chunk, rows))

    @staticmethod
    def _cause(column: Field, cell: str, row: int) -> Message:
        if column.categorical:
            return _("unseen level '{cell}' in {column}", cell=cell, column=column.name)
        if column.date:
            return _("'{cell}' in {column} is not a date", cell=cell, column=column.name)
        if column.in_doubt(cell):
            raise DataError(column.not_a_number(cell, row))
        return _("'{cell}' in {column} is not a number", cell=cell, column=column.name)

    def _note(self, rows: Ints, texts: pl.Series) -> None:
        # A row that is scored names all that was filled in.
        told = (self.causes[rows] < _MOST_CAUSES_IN_NOTE) | ~self.refused[rows]
        self.causes[rows] += 1
        self.rows.append(rows[told].astype(np.intp))
        self.texts.append(texts.filter(told).alias("text"))

    def finish(self) -> pl.Series:
        notes = _nulls(self.chunk.height, pl.String)
        if not self.rows:
            return notes
        causes = pl.DataFrame({"row": np.concatenate(self.rows), "text": pl.concat(self.texts)})
        joined = causes.group_by("row").agg(pl.col("text").str.join("; ")).sort("row")
        return notes.scatter(joined["row"], joined["text"])


def score_frame(
    table: DataTable, schema: Schema, scorer: Scorer, lang: str = "en", extrapolate: bool = False
) -> pl.DataFrame:
    """The added columns, with one row for each of the table's."""
    visit = ChunkScorer.bind(table, schema, scorer, lang, extrapolate)
    fields = [*visit.fields, *visit.auxiliary.present]
    request = Request([column.name for column in fields] or table.columns[:1], needs_text(fields))
    return pl.concat(added for added, _counts in table.scan(SCORING, visit, request))
