"""What a method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

from discrim.errors import DataError, FitError
from discrim.i18n import _
from discrim.numerics.arrays import Bools
from discrim.numerics.cases import ArrayCases, Block, Cases, counted_rows
from discrim.numerics.decision import Decision
from discrim.numerics.design_effects import DesignEffects
from discrim.numerics.moments import Form, Moments
from discrim.numerics.screening import Screening, screen
from discrim.numerics.survey import INDEPENDENT, Sampling
from discrim.numerics.terms import Term

# Numbers in all the scatter matrices of a fit: one of 10,000 variables, or 1,000 of 316.
MOST_SCATTER_VALUES = 100_000_000
MOST_VALUES_HELD = 400_000_000
_FEWEST_VARIABLES_TO_FACTOR = 300


@dataclass(frozen=True)
class Training:
    """A sample or a fold. Rows of weight 0 are not part of it."""

    source: Cases | None  # None where the method needs the moments alone
    moments: Moments
    decision: Decision  # the priors and costs that the rule will be used with
    groups: Sequence[str] = ()
    terms: tuple[Term, ...] = ()
    seed: int = 0
    candidates: Bools | None = None  # the variables that selection chose; None for all
    sampling: Sampling = INDEPENDENT

    @property
    def cases(self) -> Cases:
        assert self.source is not None
        return self.source

    @property
    def design_effects(self) -> DesignEffects | None:
        """What stepwise tests need if the rows are not independent."""
        if self.sampling.independent:
            return None
        return DesignEffects(self.rows(), self.sampling, self.moments, self.terms)

    def screen(self, *, drop_collinear: bool = True) -> Screening:
        """The candidates that a fit can use. Raises FitError if the cases are too few."""
        screening = screen(self.moments, self.candidates, drop_collinear=drop_collinear)
        screening.check(self.moments)
        return screening

    def rows(self, most_values: int = MOST_VALUES_HELD) -> Block:
        """The cases in memory, for a method that cannot take them a block at a time."""
        cases = self.cases
        if cases.n_rows * cases.n_variables > most_values:
            message = _(
                "This method holds its cases in memory, and takes at most {most:,} with this many "
                "variables; there are {cases:,}. Use a random sample of them, or the linear or "
                "logistic method.",
                most=most_values // cases.n_variables,
                cases=cases.n_rows,
            )
            raise DataError(message)
        if isinstance(cases, ArrayCases):
            return cases.block(slice(None)).counted()
        return counted_rows(cases)


def is_wide(n_cases: float, n_variables: int) -> bool:
    return n_variables > max(n_cases, _FEWEST_VARIABLES_TO_FACTOR)


def scatter_form(
    n_rows: int, n_variables: int, n_groups: int, *, separate: bool, selecting: bool
) -> Form:
    """The least that a fit needs, or a refusal if even that is too large."""
    form: Form = "pooled"
    values = n_variables**2
    if separate:
        form, values = "separate", n_groups * values
    elif is_wide(n_rows, n_variables) and not selecting:
        form, values = "factored", n_rows**2
    if values > MOST_SCATTER_VALUES:
        message = _(
            "With {variables} variables, this method needs covariance matrices of {values:,} "
            "numbers; the limit is {limit:,}. Use fewer variables, or the linear method with "
            "{--shrinkage auto} and no {--stepwise}.",
            variables=n_variables,
            values=values,
            limit=MOST_SCATTER_VALUES,
        )
        raise FitError(message)
    return form
