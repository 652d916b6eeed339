"""What a column holds, in a summary that merges across chunks and does not grow with the rows."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from discrim.data import limits
from discrim.data.columns.detection.distinct_count import EMPTY_SKETCH, Hashes, Sketch
from discrim.data.columns.detection.extent import NO_EXTENT, Extent
from discrim.data.columns.detection.numbering import Numbering
from discrim.numerics.arrays import Bools, Floats

# Several spellings may be one level.
MOST_SPELLINGS = 5 * limits.LEVELS
# So many different numbers, or words, are enough to tell that a column has many.
EXAMPLES = 12
# This many rows from all over a chunk clear most columns of being case numbers or subjects.
GLANCE = 2048

Array = np.ndarray[Any, Any]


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
    nested: bool = False
    declared: bool = False  # its type says that it holds categories
    some_numbers: frozenset[float] = frozenset()
    some_words: frozenset[str] = frozenset()
    marks: Mapping[str, int] = field(default_factory=dict)  # the text of the missing cells
    # None if they are too many, or were not counted because a chunk held only numbers.
    spellings: Counter[str] | None = None
    sketch: Sketch = EMPTY_SKETCH
    extent: Extent = NO_EXTENT
    # None if the column plainly neither numbers the cases nor names their subjects.
    numbering: Numbering | None = None

    @property
    def present(self) -> int:
        return self.numbers + self.words + self.dates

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
        self.some_numbers = frozenset(sorted(self.some_numbers | other.some_numbers)[:EXAMPLES])
        self.some_words = frozenset(sorted(self.some_words | other.some_words)[:EXAMPLES])
        if other.marks:
            self.marks = Counter(self.marks) + Counter(other.marks)
        if other.sketch is not EMPTY_SKETCH:
            self.sketch |= other.sketch
        self.extent |= other.extent
        self.numbering = self.numbering and other.numbering and self.numbering | other.numbering
        if self.spellings is not None and other.spellings is not None:
            self.spellings.update(other.spellings)
        if other.spellings is None or len(self.spellings or ()) > MOST_SPELLINGS:
            self.spellings = None


@dataclass(frozen=True)
class Rows:
    """The rows of a chunk that a profile counts."""

    chosen: Bools
    weights: Floats | None
    count: int
    # Hashes each row's group for `Numbering`. Most tables of measurements never ask.
    hash_groups: Callable[[], Hashes] | None = None
    whole_table: bool = False

    @classmethod
    def where(cls, chosen: Bools, weights: Floats | None = None) -> "Rows":
        return cls(chosen, weights, int(np.count_nonzero(chosen)))

    @cached_property
    def groups(self) -> Hashes:
        return self.chosen * (self.hash_groups() if self.hash_groups else np.uint64(0))

    @cached_property
    def positions(self) -> Array:
        return np.flatnonzero(self.chosen)

    @cached_property
    def glance(self) -> Array:
        return self.positions[:: max(1, self.count // GLANCE)]

    def total(self, among: Bools) -> float:
        among = among & self.chosen
        return float(np.count_nonzero(among) if self.weights is None else self.weights[among].sum())

    def of(self, values: Array) -> Array:
        return values if self.count == len(values) else values.take(self.positions)
