"""What a column holds, in a summary that merges across chunks and does not grow with the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from discrim.data import limits
from discrim.data.columns.detection.distinct_count import NO_VALUES, DistinctCount
from discrim.data.columns.detection.extremes import CODES, NO_NUMBERS, Extremes, written
from discrim.data.columns.detection.numbering import (
    Numbering,
    numbering_of_numbers,
    numbering_of_text,
)
from discrim.data.columns.fields import Field
from discrim.data.columns.membership import Rows
from discrim.data.values.cells import (
    as_text,
    is_flat,
    is_missing,
    plain_numbers,
    read_numbers,
    spelled_numbers,
    spelling,
    strip,
    without_codes,
)
from discrim.data.values.names import value_key
from discrim.data.values.notation import DATE_PATTERN, Notation, number_pattern
from discrim.data.values.times import (
    DURATION_PATTERN,
    SMALLEST_COMPACT_DATE,
    is_compact_date,
    read_minutes,
)
from discrim.numerics.arrays import Floats
from discrim.numerics.threads import parallel_map

# Several spellings may be one level.
MOST_SPELLINGS = 5 * limits.LEVELS
# So many different numbers, or words, are enough to tell that a column has many.
EXAMPLES = 12

_BLOCK_VALUES = 100_000  # they stay in cache
_ANY_NUMBER = f"{number_pattern('.')}|{number_pattern(',')}"
_MAY_BE_NUMBER = re.compile(r"\d|∞|^[+-]?(?i:inf)")
_PAST_A_DAY = r"^(?:2[5-9]|[3-9]\d|\d{3,}):"


@dataclass(slots=True)
class ColumnProfile:
    """Counts are of the chosen rows, and only `missing` and `spellings` are weighted."""

    missing: float = 0.0
    numbers: int = 0
    percents: int = 0
    zeros: int = 0
    faults: int = 0  # numbers that are infinite, ambiguous or written with the other decimal mark
    compact_dates: int = 0  # numbers such as 20210301
    words: int = 0
    dates: int = 0
    clocks: int = 0  # cells such as 10:30, which may be times of day
    elapsed: bool = False  # its type, or a cell such as 45:30, says that it holds durations
    fractions: bool = False
    nested: bool = False  # its cells are lists or objects
    declared: bool = False  # its type says that it holds categories
    some_numbers: frozenset[float] = frozenset()
    some_words: frozenset[str] = frozenset()
    marks: Mapping[str, int] = field(default_factory=dict)  # the text of the missing cells
    # None if they are too many, or were not counted because a chunk held only numbers.
    spellings: Counter[str] | None = None
    distinct: DistinctCount = NO_VALUES  # for want of `spellings`
    extremes: Extremes = NO_NUMBERS
    # None if the column plainly neither numbers the cases nor names their subjects.
    numbering: Numbering | None = None

    @property
    def present(self) -> int:
        return self.numbers + self.words + self.dates

    @property
    def n_values(self) -> int:
        if self.spellings is not None:
            return len(set(map(value_key, self.spellings)))
        return min(self.distinct.estimate, self.present)

    def add(self, other: "ColumnProfile") -> None:
        self.missing += other.missing
        self.numbers += other.numbers
        self.percents += other.percents
        self.zeros += other.zeros
        self.faults += other.faults
        self.compact_dates += other.compact_dates
        self.words += other.words
        self.dates += other.dates
        self.clocks += other.clocks
        self.elapsed |= other.elapsed
        self.fractions |= other.fractions
        self.nested |= other.nested
        self.declared |= other.declared
        self.some_numbers = _first(self.some_numbers | other.some_numbers)
        self.some_words = _first(self.some_words | other.some_words)
        if other.marks:
            self.marks = Counter(self.marks) + Counter(other.marks)
        self.extremes |= other.extremes
        self.numbering = self.numbering and other.numbering and self.numbering | other.numbering
        if other.distinct is not NO_VALUES:
            self.distinct |= other.distinct
        if self.spellings is not None and other.spellings is not None:
            self.spellings.update(other.spellings)
        if other.spellings is None or len(self.spellings or ()) > MOST_SPELLINGS:
            self.spellings = None


def _first(values: Iterable[Any]) -> frozenset[Any]:
    return frozenset(sorted(values)[:EXAMPLES])


def profile_columns(
    chunk: pl.DataFrame, fields: Sequence[Field], rows: Rows
) -> dict[str, ColumnProfile]:
    """Long columns are taken one to a thread, and short ones many at a time."""
    step = max(1, _BLOCK_VALUES // max(chunk.height, 1))
    blocks = [fields[start : start + step] for start in range(0, len(fields), step)]
    found = (parallel_map if step == 1 else map)(partial(_profile_block, chunk, rows), blocks)
    return dict(chain.from_iterable(found))


def _profile_block(
    chunk: pl.DataFrame, rows: Rows, fields: Sequence[Field]
) -> list[tuple[str, ColumnProfile]]:
    cells = {field.name: chunk.get_column(field.name) for field in fields}
    floats = {
        field.name: rows.of(cells[field.name].to_numpy())
        for field in fields
        if isinstance(cells[field.name].dtype, pl.Float64)
        and not (field.categorical or field.notation.missing)
    }
    done = _profile_measurements(floats, rows) if floats and rows.count else {}
    return [
        (f.name, done.get(f.name) or profile_column(cells[f.name], f.notation, rows, f.categorical))
        for f in fields
    ]


@np.errstate(all="ignore")
def _profile_measurements(floats: Mapping[str, Floats], rows: Rows) -> dict[str, ColumnProfile]:
    """Of the columns that have fractions, and neither gaps nor codes: the bulk of a wide table."""
    first, *others = floats.values()
    x = np.array([first, *others]) if others else first[None]
    sums = np.array([np.einsum("ij->i", x), np.einsum("ij,ij->i", x, x), x.min(1), x.max(1)])
    sample = _sample(x)
    plain = np.isfinite(sums[0]) & (sample != np.floor(sample)).any(axis=1)
    # Examples tell only beside words or codes, which another chunk may bring.
    examples = repeat(frozenset[float]()) if rows.whole_table else map(frozenset, sample.tolist())
    columns = zip(floats, examples, *sums.tolist(), strict=False)
    return {
        name: ColumnProfile(
            numbers=rows.count,
            fractions=True,
            some_numbers=numbers,
            extremes=Extremes(rows.count, total, squares, low, high, low, high),
        )
        for name, numbers, total, squares, low, high in compress(columns, plain)
        if low not in CODES and high not in CODES
    }


def _sample(values: NDArray[Any]) -> NDArray[Any]:
    return values[..., :: max(1, values.shape[-1] // (3 * EXAMPLES))]


def profile_column(
    cells: pl.Series, notation: Notation, rows: Rows, categorical: bool
) -> ColumnProfile:
    dtype = cells.dtype
    if (dtype.is_numeric() or isinstance(dtype, pl.Null)) and not categorical:
        return _profile_numbers(cells, notation, rows)
    if not is_flat(dtype):
        return ColumnProfile(nested=True)
    if dtype.is_temporal() and not categorical:
        absent = cells.is_null().to_numpy()
        profile = ColumnProfile(rows.total(absent), dates=int(np.count_nonzero(~rows.of(absent))))
        if isinstance(dtype, pl.Duration | pl.Time):
            profile.clocks, profile.elapsed = profile.dates, isinstance(dtype, pl.Duration)
    else:
        profile = profile_text(cells, notation, rows)
        profile.declared = isinstance(dtype, pl.Boolean | pl.Categorical | pl.Enum)
        if (categorical or not profile.fractions) and _may_be_identifiers(profile, rows):
            profile.numbering = numbering_of_text(cells, notation, rows, profile.missing > 0)
    if (profile.numbers or profile.clocks) and not categorical:
        read = read_numbers if profile.numbers else read_minutes
        _measure(profile, rows.of(read(cells, notation).array))
    return profile


def _may_be_identifiers(profile: ColumnProfile, rows: Rows) -> bool:
    """Words can be so only with over two of them for each of two groups."""
    everything = rows.whole_table and rows.count == len(rows.chosen)
    few_words = profile.words == profile.present and len(profile.some_words) < 5
    return rows.hash_groups is not None and not (everything and few_words)


def _profile_numbers(cells: pl.Series, notation: Notation, rows: Rows) -> ColumnProfile:
    values = read_numbers(cells, notation).array
    profile = ColumnProfile(numbers=rows.count)
    _measure(profile, rows.of(values))
    if profile.extremes.count < rows.count:
        absent = np.isnan(values)
        profile.missing = rows.total(absent)
        profile.numbers -= int(np.count_nonzero(absent & rows.chosen))
        profile.faults = profile.numbers - profile.extremes.count
        if notation.missing:
            coded = cells.filter(absent & rows.chosen).drop_nulls().drop_nans().alias("cell")
            profile.marks = {written(code): n for code, n in coded.value_counts().rows()}
    if rows.hash_groups and not profile.fractions:
        width = profile.extremes.high - profile.extremes.low
        profile.numbering = numbering_of_numbers(cells.name, values, notation, rows, width)
    return profile


def _measure(profile: ColumnProfile, values: NDArray[Any]) -> None:
    """Add what the chosen rows' numbers show."""
    if values.dtype.kind == "f":
        if not (finite := np.isfinite(values)).all():
            values = values[finite]
        profile.fractions = bool((values != np.floor(values)).any())
    profile.extremes = Extremes.of(values)
    # The others decide whether an end is a code, and the order of the rows must not.
    examples = np.unique(values)[:EXAMPLES] if profile.extremes.ends else _sample(values)
    profile.some_numbers = profile.some_numbers.union(examples.tolist())
    if not profile.fractions and profile.extremes.high >= SMALLEST_COMPACT_DATE:
        profile.compact_dates = int(np.count_nonzero(is_compact_date(values)))


def _count_cells(cells: pl.Series, rows: Rows) -> tuple[pl.Series, Floats, Floats]:
    """The different cells of the chosen rows as text, with their rows and their cases."""
    chosen = cells.alias("cell")
    if rows.count < len(cells):
        chosen = chosen.filter(rows.chosen)
    if rows.weights is None:
        counts = chosen.value_counts(name="rows")
    else:
        frame = pl.DataFrame({"cell": chosen, "cases": rows.of(rows.weights)})
        counts = frame.group_by("cell").agg(pl.col("cases").sum(), rows=pl.len())
    sizes = counts["rows"].to_numpy().astype(np.float64)
    cases = sizes if rows.weights is None else counts["cases"].to_numpy()
    return as_text(counts["cell"]), sizes, cases


def count_spellings(cells: pl.Series, notation: Notation, rows: Rows) -> Counter[str] | None:
    """The cases of each spelling, unless the spellings are too many."""
    texts, _rows, cases = _count_cells(cells, rows)
    return _spellings(texts, cases, notation)


def _spellings(texts: pl.Series, cases: Floats, notation: Notation) -> Counter[str] | None:
    if len(texts) > MOST_SPELLINGS:
        return None
    spellings: Counter[str] = Counter()
    for text, count in zip(texts.to_list(), cases.tolist(), strict=True):
        if (found := spelling(text, notation)) is not None:
            spellings[found] += round(count)
    return spellings


def profile_text(cells: pl.Series, notation: Notation, rows: Rows) -> ColumnProfile:
    distinct, counts, cases = _count_cells(cells, rows)
    spellings = _spellings(distinct, cases, notation)
    # A level's code is found by its spelling, so a cell that has none must count as missing.
    unspelled = 0.0 if spellings is None else cases.sum() - spellings.total()
    # Most categories have no digit, and need none of the patterns.
    if spellings and not unspelled and not any(map(_MAY_BE_NUMBER.search, spellings)):
        words, count = _first(spellings), DistinctCount.of(distinct)
        return ColumnProfile(
            words=rows.count, some_words=words, spellings=spellings, distinct=count
        )
    texts = strip(distinct.fill_null(""))
    missing = is_missing(texts, notation).to_numpy(writable=True)
    values = plain_numbers(texts, notation).to_numpy(writable=True)
    number = ~np.isnan(values)
    date, clock, percent = np.zeros((3, len(texts)), dtype=bool)
    unsure = ~number & ~missing & texts.str.contains(_MAY_BE_NUMBER.pattern).to_numpy()
    if unsure.any():
        rest = texts.filter(unsure)
        values[unsure] = spelled_numbers(rest, notation).to_numpy()
        number[unsure] = ~np.isnan(values[unsure]) | rest.str.contains(_ANY_NUMBER).to_numpy()
        clock[unsure] = rest.str.contains(DURATION_PATTERN).to_numpy()
        date[unsure] = rest.str.contains(DATE_PATTERN).to_numpy() & ~number[unsure] | clock[unsure]
        percent[unsure] = rest.str.contains("[%％]").to_numpy()
    missing |= np.isnan(without_codes(values, notation)) & ~np.isnan(values)
    number &= ~missing
    word, finite = ~(missing | number | date), values[number & np.isfinite(values)]
    marks: Counter[str] = Counter()
    for text, count in zip(texts.filter(missing), counts[missing].tolist(), strict=True):
        marks[text] += round(count)
    return ColumnProfile(
        missing=float(max(cases[missing].sum(), unspelled)),
        numbers=int(counts[number].sum()),
        percents=int(counts[number & percent].sum()),
        zeros=int(counts[number & ~percent & (values == 0)].sum()),
        faults=int(counts[number & ~np.isfinite(values)].sum()),
        words=int(counts[word].sum()),
        dates=int(counts[date].sum()),
        clocks=int(counts[clock].sum()),
        elapsed=bool(clock.any() and texts.filter(clock).str.contains(_PAST_A_DAY).any()),
        fractions=bool((finite != np.floor(finite)).any()),
        some_numbers=frozenset(np.unique(finite)[:EXAMPLES].tolist()),
        some_words=frozenset(texts.filter(word).unique().bottom_k(EXAMPLES)),
        marks=marks,
        spellings=spellings,
        distinct=DistinctCount.of(texts.filter(~missing)),
    )
