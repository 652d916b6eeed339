"""Wald's tests and intervals, as the tables of coefficients show them."""

import numpy as np
from scipy import special

from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats
from discrim.numerics.design_coefficients import CorrectedSandwich, Sandwich
from discrim.tables import DESIGN_BASED, Note, Output

_TOO_FEW_UNITS = _("The subjects or sampling units are too few to test so many coefficients.")
_SOME_UNTESTED = _("A test is left empty where it would rest on too few subjects.")


@np.errstate(over="ignore", divide="ignore", invalid="ignore")
def wald_columns(estimate: Floats, se: Floats, df: Floats | float) -> dict[str, Floats]:
    """z = b / se is referred to Student's t, and the limits are b ± t se (Wald 1943)."""
    se = np.where(np.isnan(df), np.nan, se)
    z, margin = estimate / se, special.stdtrit(df, 0.975) * se
    return {
        "estimate": estimate,
        "se": se,
        "z": z,
        "p": 2 * special.stdtr(df, -np.abs(z)),
        "odds_ratio": np.exp(estimate),
        "odds_low": np.exp(estimate - margin),
        "odds_high": np.exp(estimate + margin),
        "low": estimate - margin,
        "high": estimate + margin,
    }


def design_notes(source: str, text: Message, p: Floats | float) -> Output:
    """For a table whose p-values allow for the subjects or the survey design."""
    untested = np.isnan(p)
    yield Note(source, DESIGN_BASED, _TOO_FEW_UNITS if untested.all() else text)
    if untested.any() and not untested.all():
        yield Note(source, "too_few_units", _SOME_UNTESTED)


def correction_note(source: str, design: Sandwich) -> Output:
    if isinstance(design, CorrectedSandwich):
        text = _(
            "The standard errors are corrected for few subjects, and each has its own degrees of "
            "freedom."
        )
        yield Note(source, "small_sample", text)
