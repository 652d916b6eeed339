"""The quadratic rule on the canonical scores: SPSS's classification by separate covariances.

With A the first canonical coefficients and C_k = A' S_k A, the evidence for group k is
-(x - m_k)' A C_k^-1 A' (x - m_k) / 2 - ln det C_k / 2 (Tatsuoka 1971).
"""

from dataclasses import dataclass

import numpy as np

from discrim.errors import FitError, GroupIndex
from discrim.fitting.method import Fit, Method, Names
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.methods.fisher import Fisher
from discrim.numerics.arrays import Floats
from discrim.numerics.assumptions import box_m
from discrim.numerics.distances import SeparateDistances
from discrim.numerics.gaussian import CovarianceModel, fit_gaussian, group_covariances
from discrim.numerics.whitening import TOLERANCE, MatrixWhitening, factorize
from discrim.references import Reference
from discrim.tables import Note, Output, Table

_TATSUOKA = Reference(
    "Tatsuoka, M. M. (1971). Multivariate analysis: Techniques for educational and psychological "
    "research. New York: Wiley."
)


@dataclass(frozen=True)
class CanonicalQuadratic(Method):
    name = "canonical_quadratic"
    label = _("Quadratic on scores")
    about = _("Each group has its own covariance of the canonical scores, as in SPSS.")
    title = _("Quadratic classification of {group} on canonical scores")
    captions = {  # noqa: RUF012
        "score_covariance": (
            _("Covariances of the canonical scores"),
            _("Pooled over the groups, the variances are 1 and the covariances 0."),
        ),
        "score_log_determinants": (
            _("Spread of the canonical scores"),
            _("The larger the log determinant, the more widely the group is spread."),
        ),
        "score_box_m": (
            _("Box's test on the canonical scores"),
            _("A small p points to unequal covariances, or to data that are not normal."),
        ),
    }
    covariance = "separate"
    assumes_normality = True
    uses_canonical_functions = True

    functions: int | None = None

    def described(self) -> list[Message]:
        message = _(
            "Quadratic classification on the canonical scores ({source}) took each group's scores "
            "as normal, with a covariance matrix of their own (functions used: {count}).",
            source=_TATSUOKA,
            count=self.functions or _("all"),
        )
        return [message]

    def check(self, training: Training, *, selecting: bool) -> None:
        Fisher(functions=self.functions).check(training, selecting=selecting)

    def fit(self, training: Training, start: Fit | None = None) -> "ScoresFit":
        moments = training.moments
        pooled = fit_gaussian(moments, CovarianceModel(), training.candidates).check()
        available = min(int(pooled.kept.sum()), int(moments.groups_present) - 1)
        raw = pooled.canonical.raw[:available][: self.functions]
        covariances = raw @ group_covariances(moments, 0.0, training.sampling.mean_weights) @ raw.T
        # The pooled variance of a score is 1, so this threshold has no units.
        varying = covariances.diagonal(axis1=1, axis2=2) >= TOLERANCE
        factor = factorize(covariances, varying)
        singular = (~varying | (factor.tolerance < TOLERANCE)).any(axis=1)
        rows = training.sampling.rows_in(moments.counts)
        if (singular := (singular | (rows <= len(raw))) & (rows > 0)).any():
            message = _(
                "The canonical scores of the group '{group}' have a singular covariance. Use "
                "fewer {--functions}, or the linear method.",
                group=GroupIndex(int(singular.argmax())),
            )
            raise FitError(message)
        whitening = MatrixWhitening(raw.T @ factor.whitening().matrix)
        distances = SeparateDistances(pooled.metric.origin, pooled.metric.means, whitening)
        rule = distances.rule(pooled.empty_groups - factor.log_determinant / 2)
        return ScoresFit(rule, moments, pooled.screening, covariances, factor.log_determinant)


@dataclass(frozen=True)
class ScoresFit(Fit):
    covariances: Floats  # (g, k, k)
    log_determinants: Floats  # (g,)

    def rule_in_words(self) -> list[Message]:
        message = _(
            "A case's most probable group has the largest ln q − ln(det C) / 2 − D² / 2, where q "
            "is the group's prior, C the covariance matrix of its canonical scores, and D² the "
            "squared Mahalanobis distance from the case's scores to its centroid. Functions used: "
            "{count}.",
            count=self.covariances.shape[1],
        )
        return [message]

    def tables(self, training: Training, names: Names) -> Output:
        functions = np.arange(1, self.covariances.shape[1] + 1)
        table = Table.of(
            group=names.groups[:, None, None],
            function=functions[:, None],
            other_function=functions,
            value=self.covariances,
        )
        yield "score_covariance", table
        table = Table.of(group=names.groups, log_determinant=self.log_determinants)
        yield "score_log_determinants", table
        rows = training.sampling.rows_in(self.moments.counts)
        test = box_m(self.log_determinants, 0.0, rows, len(functions))
        yield "score_box_m", Table.of(**test.columns())
        if np.isinf(test.f.f):
            yield Note("score_box_m", "beyond_f", _("M is too large for the F approximation."))
