"""Standard errors and Wald tests of a logistic model under a survey design or with subjects.

They are those of R's `svyglm` and `regTermTest`: t and F on the design's degrees of freedom, less
the number of slopes in an equation.
"""

import numpy as np
from scipy import special

from discrim.data.columns.design_matrix import columns_among
from discrim.fitting.method import Fit, Names
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.numerics.decision import Decision
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.significance import FTest
from discrim.numerics.survey import adjusted_wald_test, logistic_covariance, wald_statistic
from discrim.tables import DESIGN_BASED, Note, Output, Table


def with_design(
    output: Output, fit: Fit, reference: int, training: Training, names: Names
) -> Output:
    """The same tables, with their inference replaced."""
    rule, moments, kept = fit.rule, fit.moments, np.flatnonzero(fit.kept)
    assert isinstance(rule, LinearFunctions)
    groups = np.delete(np.arange(len(names.groups)), reference)
    mean, sd = moments.grand_mean[kept], np.sqrt(moments.total_diagonal[kept] / moments.total_count)
    plain = Decision.of(moments.counts)
    standard, df = logistic_covariance(
        training.cases,
        training.sampling,
        lambda x: plain.posteriors(rule(x)),
        lambda x: np.column_stack([np.ones(len(x)), (x[:, kept] - mean) / sd]),
        groups,
    )
    to_raw = np.diag(np.append(1.0, 1 / sd))
    to_raw[0, 1:] = -mean / sd
    to_raw = np.kron(np.eye(len(groups)), to_raw)
    covariance = to_raw @ standard @ to_raw.T
    slopes = (rule.weights[groups] - rule.weights[reference])[:, kept]
    places = np.arange(len(covariance)).reshape(len(groups), -1)[:, 1:]
    residual_df = df - len(kept) if df > len(kept) else np.nan

    def part(variables: np.ndarray) -> tuple[Floats, Floats]:
        index = places[:, variables].ravel()
        return slopes[:, variables].ravel(), covariance[np.ix_(index, index)]

    columns = columns_among(names.schema, kept)
    wald = np.array([wald_statistic(*part(members)) for members in columns.values()])
    sizes = np.array([len(members) * len(groups) for members in columns.values()])
    p = FTest.of(wald / sizes, sizes, residual_df).p
    overall = part(np.ones(len(kept), dtype=bool))
    for item in output:
        source, table = (None, None) if isinstance(item, Note) else item
        if table is None or source not in _REPLACED:
            yield item
            continue
        if source == "logistic_coefficients":
            table = _coefficients(table, np.sqrt(covariance.diagonal()), residual_df)
        elif source == "logistic_terms":
            table = Table.of(variable=list(columns), chi2=wald, df=sizes, p=p)
        else:
            test = {"chi2": wald_statistic(*overall), "p": adjusted_wald_test(*overall, df).p}
            table = table.replacing(**test, aic=np.nan, bic=np.nan)
        yield source, table
        yield Note(source, DESIGN_BASED, _REPLACED[source] if residual_df > 0 else _TOO_FEW_UNITS)


_REPLACED = {
    "logistic_coefficients": _(
        "The standard errors allow for the subjects or the survey design, and z is referred to "
        "Student's t on the design's degrees of freedom."
    ),
    "logistic_terms": _("These Wald tests allow for the subjects or the survey design."),
    "logistic_fit": _(
        "This Wald test allows for the subjects or the survey design, under which AIC and BIC do "
        "not apply."
    ),
}
_TOO_FEW_UNITS = _("The subjects or sampling units are too few to test so many coefficients.")


def _coefficients(table: Table, se: Floats, df: float) -> Table:
    estimate = table.numbers("estimate")
    margin = special.stdtrit(df, 0.975) * se
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        t, low, high = estimate / se, estimate - margin, estimate + margin
        odds = {"odds_low": np.exp(low), "odds_high": np.exp(high)}
    p = 2 * special.stdtr(df, -np.abs(t))
    return table.replacing(se=se, z=t, p=p, low=low, high=high, **odds)
