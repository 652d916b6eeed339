"""From a chunk's cells to their profile."""

import math
from collections import Counter

import numpy as np
import polars as pl

from discrim.data.columns.detection.column_names import hint_of
from discrim.data.columns.detection.distinct_count import Hashes, Sketch
from discrim.data.columns.detection.extent import Extent, written
from discrim.data.columns.detection.numbering import Numbering
from discrim.data.columns.detection.profile import (
    EXAMPLES,
    GLANCE,
    MOST_SPELLINGS,
    Array,
    ColumnProfile,
    Rows,
)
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
from discrim.data.values.notation import DATE_PATTERN, Notation, number_pattern
from discrim.data.values.times import (
    DURATION_PATTERN,
    SMALLEST_COMPACT_DATE,
    is_compact_date,
    read_minutes,
)
from discrim.numerics.arrays import Bools, Floats

_ANY_NUMBER = f"{number_pattern('.')}|{number_pattern(',')}"
_PAST_A_DAY = r"^(?:2[5-9]|[3-9]\d|\d{3,}):"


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
        present = int(np.count_nonzero(rows.chosen & ~absent))
        profile = ColumnProfile(rows.total(absent), dates=present)
        if isinstance(dtype, pl.Duration | pl.Time):
            profile.clocks, profile.elapsed = present, isinstance(dtype, pl.Duration)
    else:
        profile = profile_text(cells, notation, rows)
        profile.declared = isinstance(dtype, pl.Boolean | pl.Categorical | pl.Enum)
        if categorical or not profile.fractions:
            profile.numbering = _numbering(cells, notation, rows)
    if profile.numbers and not categorical:
        _measure(profile, rows.of(read_numbers(cells, notation).array))
    elif profile.clocks and not categorical:
        _measure(profile, rows.of(read_minutes(cells, notation).array))
    return profile


def _profile_numbers(cells: pl.Series, notation: Notation, rows: Rows) -> ColumnProfile:
    values = read_numbers(cells, notation).array
    profile = ColumnProfile(numbers=rows.count)
    chosen = rows.of(values)
    _measure(profile, chosen)
    if profile.extent.count < rows.count:
        absent = np.isnan(values)
        profile.missing = rows.total(absent)
        profile.numbers -= int(np.count_nonzero(absent & rows.chosen))
        profile.faults = profile.numbers - profile.extent.count
        if notation.missing:
            coded = cells.filter(absent & rows.chosen).drop_nulls().drop_nans().alias("cell")
            profile.marks = {written(code): n for code, n in coded.value_counts().rows()}
    if profile.fractions or (
        _is_scattered(values, profile, rows) and not _is_named(cells, notation)
    ):
        return profile
    if _may_be_bookkeeping(values[rows.glance], rows) or _is_named(cells, notation):
        present = np.isfinite(values)
        numbers = values[present]
        profile.numbering = Numbering.of(
            _hash_whole(numbers), numbers.astype(np.float64), rows.groups[present]
        )
    return profile


def _measure(profile: ColumnProfile, values: Array) -> None:
    """Add what the chosen rows' numbers show."""
    floats = values.astype(np.float64, copy=False)
    if not math.isfinite(total := float(np.einsum("i->", floats))):
        values = floats = floats[np.isfinite(floats)]
        total = float(np.einsum("i->", floats))
    profile.extent = Extent.of(floats, total)
    some = values[:: max(1, len(values) // (3 * EXAMPLES))].tolist()
    profile.some_numbers = profile.some_numbers.union(some)
    if values.dtype.kind == "f":
        whole = all(map(float.is_integer, some)) and (values == np.floor(values)).all()
        profile.fractions = not whole
    if not profile.fractions and profile.extent.high >= SMALLEST_COMPACT_DATE:
        profile.compact_dates = int(np.count_nonzero(is_compact_date(values)))


def _hash_whole(numbers: Array) -> Hashes:
    """Whole numbers hash alike, whether a chunk holds them as integers, floats or text."""
    return pl.Series(numbers).cast(pl.Int64, strict=False).hash().to_numpy()


def _is_named(cells: pl.Series, notation: Notation) -> bool:
    return notation.row_names or hint_of(cells.name) is not None


def _is_scattered(values: Array, profile: ColumnProfile, rows: Rows) -> bool:
    """As amounts are: far apart, and in no order. One chunk among several cannot tell."""
    sparse = profile.extent.high - profile.extent.low > 2 * len(values)
    return rows.whole_table and sparse and not (np.abs(np.diff(values[:GLANCE])) == 1).mean() > 0.25


def _may_be_bookkeeping(values: Array, rows: Rows) -> bool:
    """Not if, in these rows of the glance, values both recur in a group and cross the groups."""
    order = np.lexsort((groups := rows.groups[rows.glance], values))
    values, groups = values[order], groups[order]
    same = values[1:] == values[:-1]
    crossing = np.count_nonzero(same & (groups[1:] != groups[:-1]))
    recurring = int(np.count_nonzero(same) - crossing)
    return not crossing or recurring <= 2 + len(values) / 10


def _numbering(cells: pl.Series, notation: Notation, rows: Rows) -> Numbering | None:
    hashes, _numbers, present = _hash_cells(cells.gather(rows.glance), notation)
    glance = np.where(present, hashes, np.nan)
    if not (_may_be_bookkeeping(glance, rows) or _is_named(cells, notation)):
        return None
    hashes, numbers, present = _hash_cells(cells, notation)
    return Numbering.of(hashes[present], numbers[present], rows.groups[present])


def _hash_cells(cells: pl.Series, notation: Notation) -> tuple[Hashes, Floats, Bools]:
    """Each cell's hash, its value if it is a whole number, and whether it is not missing."""
    texts = strip(as_text(cells).fill_null(""))
    numbers = plain_numbers(texts, notation).to_numpy()
    whole = (np.abs(numbers) < 2**53) & (numbers == np.floor(numbers))
    coded = whole & np.isnan(without_codes(numbers, notation))
    hashes = np.where(whole, _hash_whole(numbers), texts.hash().to_numpy())
    return (
        hashes,
        np.where(whole, numbers, np.nan),
        ~(is_missing(texts, notation).to_numpy() | coded),
    )


def count_cells(cells: pl.Series, rows: Rows) -> tuple[pl.Series, Floats, Floats]:
    """The different cells of the chosen rows as text, with their rows and their cases."""
    chosen = (
        cells.alias("cell") if rows.count == len(cells) else cells.alias("cell").filter(rows.chosen)
    )
    if rows.weights is None:
        counts = chosen.value_counts(name="rows")
    else:
        frame = pl.DataFrame({"cell": chosen, "cases": rows.weights[rows.chosen]})
        counts = frame.group_by("cell").agg(pl.col("cases").sum(), rows=pl.len())
    sizes = counts["rows"].to_numpy().astype(np.float64)
    return (
        as_text(counts["cell"]),
        sizes,
        sizes if rows.weights is None else counts["cases"].to_numpy(),
    )


def count_spellings(texts: pl.Series, cases: Floats, notation: Notation) -> Counter[str] | None:
    if len(texts) > MOST_SPELLINGS:
        return None
    spellings: Counter[str] = Counter()
    for text, count in zip(texts.to_list(), cases.tolist(), strict=True):
        if (found := spelling(text, notation)) is not None:
            spellings[found] += round(count)
    return spellings


def profile_text(cells: pl.Series, notation: Notation, rows: Rows) -> ColumnProfile:
    distinct, counts, cases = count_cells(cells, rows)
    texts = strip(distinct.fill_null(""))
    missing = is_missing(texts, notation).to_numpy(writable=True)
    values = plain_numbers(texts, notation).to_numpy(writable=True)
    number = ~np.isnan(values)
    date, clock, percent = (np.zeros_like(number) for _kind in range(3))
    # Most categories have no digit, and need none of the patterns.
    unsure = np.flatnonzero(~number & ~missing & texts.str.contains(r"\d|∞|^(?i:inf)").to_numpy())
    if len(unsure):
        rest = texts.gather(unsure)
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
    spellings = count_spellings(distinct, cases, notation)
    # A level's code is found by its spelling, so a cell that has none must count as missing.
    unspelled = 0.0 if spellings is None else cases.sum() - spellings.total()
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
        sketch=Sketch.of(texts.filter(~missing).unique()),
    )
