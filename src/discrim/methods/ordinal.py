"""Proportional odds: logit P(Y <= k) = theta_k - b'x, in the order of the groups (McCullagh 1980).

The evidence is the fitted log probability less ln(n_k / n), so that other priors can be applied.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from discrim.fitting.method import Fit, Method, Names
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.methods.wald import correction_note, design_notes, wald_columns
from discrim.numerics.design_coefficients import has_sandwich, sandwich
from discrim.numerics.ordinal import (
    PRIOR_SD,
    OrdinalEstimate,
    case_derivatives,
    fit_ordinal,
    proportional_odds_test,
)
from discrim.numerics.tails import chi2_tail
from discrim.numerics.threads import single_threaded_blas
from discrim.references import Reference
from discrim.tables import Note, Output, Table

_SANDWICH = _("The standard errors allow for the subjects and the survey's design.")
_WALD_TEST = _(
    "This is a Wald test that allows for the subjects or the survey design, with p from the F "
    "distribution."
)
_MCCULLAGH = Reference(
    "McCullagh, P. (1980). Regression models for ordinal data. Journal of the Royal Statistical "
    "Society B, 42, 109–142."
)


@dataclass(frozen=True)
class OrdinalFit(Fit):
    estimate: OrdinalEstimate

    def rule_in_words(self) -> list[Message]:
        message = _(
            "The log odds that a case is in a given group or a lower one are that group's "
            "threshold less the sum of the coefficients times the case's values."
        )
        return [message]

    def tables(self, training: Training, names: Names) -> Output:
        estimate, rule = self.estimate, self.estimate.rule
        t, variables, overall = len(rule.thresholds), estimate.variables, self._model_fit()
        # The thresholds were fitted for centred variables.
        uncentring = np.eye(t + len(variables))
        uncentring[:t, t:] = rule.origin[variables]
        values = np.r_[rule.uncentred_thresholds, rule.slopes[variables]]
        places = np.arange(len(values))
        # Under separation a sandwich is far too small, so that inference is withheld.
        if len(estimate.separating) or not has_sandwich(training.sampling, len(values)):
            se = np.sqrt((uncentring @ estimate.covariance * uncentring).sum(axis=1))
            se[:t] = np.nan if len(estimate.separating) else se[:t]
            se[t:][np.isin(variables, estimate.separating)] = np.nan
            columns = wald_columns(values, se, np.inf)
        else:
            each = partial(case_derivatives, estimate)
            design = sandwich(training.cases, training.sampling, each, uncentring, len(variables))
            df = np.array([design.df(place) for place in places[:, None]])
            columns = wald_columns(values, np.sqrt(design.covariance.diagonal()), df)
            chi2, p = design.model_test(values, places[t:])
            overall = overall.replacing(chi2=chi2, p=p)
            yield from design_notes("ordinal_coefficients", _SANDWICH, columns["p"][t:])
            yield from correction_note("ordinal_coefficients", design)
            yield from design_notes("ordinal_thresholds", _SANDWICH, columns["p"][:t])
            yield from design_notes("ordinal_fit", _WALD_TEST, p)
        slopes = {name: column[t:] for name, column in columns.items()}
        yield "ordinal_coefficients", Table.of(variable=names.variables[variables], **slopes)
        thresholds = Table.of(group=names.groups[:-1], threshold=values[:t], se=columns["se"][:t])
        yield "ordinal_thresholds", thresholds
        if len(estimate.separating):
            text = _(
                "Separation: '{variable}', alone or with others, orders some or all cases without "
                "error, so no maximum-likelihood estimate exists. The coefficients are held finite "
                "by a normal prior with a standard deviation of {sd} for each standard deviation "
                "of the variables. Those that it holds have no tests.",
                variable=names.variables[estimate.separating[0]],
                sd=PRIOR_SD,
            )
            yield Note("ordinal_coefficients", "separation", text)
        yield "ordinal_fit", overall
        yield from self._assumption(training)

    def _model_fit(self) -> Table:
        """chi2 = 2 (l - l0), AIC = 2 q - 2 l (Akaike 1974), R^2 = 1 - l / l0 (McFadden 1974)."""
        counts, estimate = self.moments.counts, self.estimate
        null = float(special.xlogy(counts, counts / counts.sum()).sum())
        chi2, df = 2 * (estimate.log_likelihood - null), len(estimate.variables)
        size = df + len(estimate.rule.thresholds)
        return Table.of(
            log_likelihood=estimate.log_likelihood,
            chi2=chi2,
            df=df,
            p=chi2_tail(chi2, df),
            aic=2 * size - 2 * estimate.log_likelihood,
            mcfadden=1 - estimate.log_likelihood / null,
        )

    def _assumption(self, training: Training) -> Output:
        if len(self.moments.counts) == 2:
            return
        chi2, df = proportional_odds_test(training.cases, self.estimate) or (np.nan, np.nan)
        yield "proportional_odds", Table.of(chi2=chi2, df=df, p=chi2_tail(chi2, df))
        if np.isnan(chi2):
            text = _("The test is not made under separation, nor for a model this large.")
            yield Note("proportional_odds", "not_tested", text)


@dataclass(frozen=True)
class Ordinal(Method):
    name = "ordinal"
    label = _("Ordinal")
    about = _("Proportional odds, for groups in an order, such as grades or stages.")
    title = _("Ordinal logistic regression of {group}")
    captions = {  # noqa: RUF012
        "ordinal_coefficients": (
            _("Coefficients of the ordinal model"),
            _(
                "An odds ratio above 1 points to the higher groups: one unit more multiplies the "
                "odds of being above any threshold by it. The limits are Wald's, at 95%."
            ),
        ),
        "ordinal_thresholds": (
            _("Thresholds"),
            _("Each parts its group and the lower ones from the higher."),
        ),
        "ordinal_fit": (
            _("Fit of the ordinal model"),
            _("The test compares the model with one that has no variables."),
        ),
        "proportional_odds": (
            _("Score test of proportional odds"),
            _(
                "A small p says that the effects differ between thresholds. In large samples it "
                "reacts to slight differences."
            ),
        ),
    }

    def described(self) -> list[Message]:
        message = _(
            "Ordinal logistic regression ({source}) took the odds of being in a higher group as "
            "proportional.",
            source=_MCCULLAGH,
        )
        return [message]

    def fit(self, training: Training, start: Fit | None = None) -> OrdinalFit:
        moments, screening = training.moments, training.screen()
        with single_threaded_blas():
            estimate = fit_ordinal(training.cases, moments, screening.kept)
        return OrdinalFit(estimate.rule, moments, screening, estimate)
