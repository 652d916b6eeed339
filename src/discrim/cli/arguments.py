"""How options are typed on a command line. `discrim.options` checks their values."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

Words = Annotated[list[str] | None, Parameter(consume_multiple=1)]
Numbers = Annotated[list[float] | None, Parameter(consume_multiple=1)]

COLUMNS = Group.create_ordered("Columns and rows")
METHOD = Group.create_ordered("Method")
STUDY = Group.create_ordered("Study")
SELECTION = Group.create_ordered("Stepwise selection")
VALIDATION = Group.create_ordered("Validation")
OUTPUT = Group.create_ordered("Output")
READING = Group.create_ordered("Reading (ordinary files need none of these)")
RUNNING = Group.create_ordered("Running")


@Parameter(name="*", group=COLUMNS)
@dataclass(kw_only=True)
class ColumnOptions:
    variables: Words = None
    """The predictors. By default, every usable column."""
    exclude: Words = None
    """Columns to leave out."""
    categorical: Words = None
    """Numeric columns whose values are categories."""
    groups: Words = None
    """Merge or choose groups, as in happy=4,5 unhappy=1,2,3."""
    missing: Words = None
    """A code that means missing: --missing=-8 for all columns, or age=99 for one."""
    weights: str | None = None
    """A column of frequency weights."""


@Parameter(name="*", group=METHOD)
@dataclass(kw_only=True)
class MethodOptions:
    costs: Annotated[
        list[tuple[str, str, str]] | None,
        Parameter(name="--cost", metavar="ACTUAL PREDICTED VALUE"),
    ] = None
    """The cost of one kind of error; repeat it for others. Unnamed errors cost 1."""
    covariance: str | None = None
    """For fisher: pooled or average. For distance: separate, pooled or identity."""
    functions: int | None = None
    """For fisher: how many canonical functions classify. By default, all."""
    shrinkage: str | None = None
    """Pull correlations toward zero: 0 to 1, or auto."""
    pooling: float | None = None
    """Pull each group's covariance toward the pooled one: 0 to 1."""
    reference: str | None = None
    """For logistic: the reference group. By default, the first."""
    firth: bool = False
    """For logistic: Firth's estimate even without separation."""


@Parameter(name="*", group=SELECTION)
@dataclass(kw_only=True)
class SelectionOptions:
    stepwise: str | None = None
    """Select variables: both, forward or backward."""
    p_enter: float | None = None
    """The largest p that enters. By default, 0.05."""
    p_remove: float | None = None
    """The largest p that stays. By default, 0.10."""
    f_enter: float | None = None
    """The least F that enters, in place of p. SPSS uses 3.84."""
    f_remove: float | None = None
    """The least F that stays, in place of p. SPSS uses 2.71."""
    keep: Words = None
    """Columns that stay in."""


@Parameter(name="*", group=VALIDATION)
@dataclass(kw_only=True)
class ValidationOptions:
    test: str | None = None
    """A file of other cases with known groups."""
    seed: int = 0
    """Fixes every random choice."""


@Parameter(name="*", group=READING)
@dataclass(kw_only=True)
class ReadingOptions:
    sheet: str | None = None
    """A workbook's sheet."""
    encoding: str | None = None
    """A text file's encoding, such as windows-1251 or gb18030."""
    separator: str | None = None
    """The character between cells."""
    decimal: str | None = None
    """The decimal mark: a point or a comma."""
    header_row: int | None = None
    """The row of column names, from 1; 0 if there is none."""


@Parameter(name="*", group=RUNNING)
@dataclass(kw_only=True)
class RunningOptions:
    lang: str = "en"
    """The language of reports and messages: en, ru or zh."""
    scheduler: str | None = None
    """Run on Dask: local, or a scheduler's address."""
