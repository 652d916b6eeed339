"""Standard errors and Wald tests of a logistic model under a survey design or with subjects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from discrim.data.columns.design_matrix import columns_among
from discrim.fitting.method import Fit, Names
from discrim.fitting.training import Training
from discrim.i18n import _
from discrim.methods.wald import correction_note, design_notes, wald_columns
from discrim.numerics.cases import Block
from discrim.numerics.decision import Decision
from discrim.numerics.design_coefficients import Derivative, Sandwich, sandwich
from discrim.tables import Note, Output

_OF_RATIOS = ("penalised_test", "plain_test", "not_converged")  # notes on the tests replaced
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


def with_design(
    output: Output, fit: Fit, reference: int, training: Training, names: Names
) -> Output:
    """The same tables, with their inference replaced."""
    items = list(output)
    tables = dict(item for item in items if not isinstance(item, Note))
    estimates = tables["logistic_coefficients"].numbers("estimate")
    design = _sandwich(fit, reference, training)
    places = np.arange(len(estimates))
    df = np.array([design.df(place) for place in places[:, None]])
    slopes = places.reshape(len(names.groups) - 1, -1)[:, 1:]
    columns = columns_among(names.schema, np.flatnonzero(fit.kept)).values()
    terms = [design.term_test(estimates, slopes[:, members].ravel()) for members in columns]
    chi2, p = design.model_test(estimates, slopes.ravel())
    replacements: dict[str, dict[str, Any]] = {
        "logistic_coefficients": wald_columns(estimates, design.covariance.diagonal() ** 0.5, df),
        "logistic_terms": dict(zip(("chi2", "p"), np.transpose(terms), strict=True)),
        "logistic_fit": {"chi2": chi2, "p": p, "aic": np.nan, "bic": np.nan},
    }
    for source, table in tables.items():
        yield source, table.replacing(**replacements.get(source, {}))
    yield from (item for item in items if isinstance(item, Note) and item.code not in _OF_RATIOS)
    for source, text in _REPLACED.items():
        yield from design_notes(source, text, replacements[source]["p"])
    yield from correction_note("logistic_coefficients", design)


def _sandwich(fit: Fit, reference: int, training: Training) -> Sandwich:
    """A case of group y has the score (e_y - p) (x) z, for standardised values z after a 1."""
    rule, moments, kept = fit.rule, fit.moments, np.flatnonzero(fit.kept)
    mean, sd = moments.grand_mean[kept], np.sqrt(moments.total_diagonal[kept] / moments.total_count)
    plain = Decision.of(moments.counts)
    modelled = np.delete(np.arange(len(moments.counts)), reference)

    def derivatives(block: Block) -> Iterator[Derivative]:
        z = np.column_stack([np.ones(len(block.y)), (block.x[:, kept] - mean) / sd])
        p = plain.posteriors(rule(block.x))
        for group, probability in enumerate(p):
            residuals = (modelled == group) - p[modelled].T
            score = (residuals[:, :, None] * z[:, None]).reshape(len(z), len(uncentring))
            yield Derivative(score, 1.0 * (block.y == group), probability)

    equation = np.diag(np.append(1.0, 1 / sd))
    equation[0, 1:] = -mean / sd
    uncentring = np.kron(np.eye(len(modelled)), equation).astype(np.float64)
    return sandwich(training.cases, training.sampling, derivatives, uncentring, len(kept))
