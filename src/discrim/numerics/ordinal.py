"""The proportional odds model, logit P(Y <= k) = theta_k - b'x (McCullagh 1980).

The parameters are the thresholds and then the slopes, both for centred variables.
"""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from discrim import progress
from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats, Ints, product, take_variables
from discrim.numerics.cases import Block, Cases
from discrim.numerics.design_coefficients import Derivative
from discrim.numerics.formula import Formula, Input, Step, Value, softplus
from discrim.numerics.moments import Moments
from discrim.numerics.rules import LinearFunctions, Rule
from discrim.numerics.saved import read_array, require
from discrim.numerics.whitening import factorize

_MOST_STEPS = 100
# Newton's step in standard deviations of the linear predictor. The next would be its square.
_CONVERGED = 1e-6
# Under separation the gain of a step vanishes, while its length does not.
_NO_GAIN, _LONG_STEP = 1e-9, 1e-2
# Under separation each sphered variable's slope has a normal prior with this standard deviation.
PRIOR_SD = 2.5
_MOST_TESTED_PARAMETERS = 1000


@dataclass(frozen=True)
class OrdinalRule(Rule):
    """ln P(Y = k | x) - ln(n_k / n), so that priors apply as they do to a density."""

    kind = "ordinal"
    origin: Floats  # (p,)
    slopes: Floats  # (p,)
    thresholds: Floats  # (t,), between the t + 1 groups that have cases
    shares: Floats  # (g,): n_k / n

    @np.errstate(invalid="ignore")
    def __call__(self, x: Floats) -> Floats:
        """F(u) - F(v) = F(u) F(-v) (1 - e^(v - u)) for the logistic F, and loses no digits."""
        cuts = self.thresholds[:, None] - (x - self.origin) @ self.slopes
        below = special.log_expit(cuts)
        logs = np.zeros((len(cuts) + 1, len(x)))
        logs[:-1] = below
        logs[1:] += below - cuts
        present = self.shares > 0
        evidence = np.full((len(present), len(x)), -np.inf)
        evidence[present] = logs + self.constants[:, None]
        return evidence

    @cached_property
    def constants(self) -> Floats:
        """(t + 1,): ln(1 - e^(theta_(k-1) - theta_k)) - ln(n_k / n)."""
        return np.asarray(np.log(_gap_factors(self.thresholds) / self.shares[self.shares > 0]))

    @property
    def uncentred_thresholds(self) -> Floats:
        return np.asarray(self.thresholds + self.origin @ self.slopes)

    def formula(self, variables: Sequence[Input]) -> Formula:
        """ln F(u) = -softplus(-u)."""
        function = LinearFunctions(self.origin, self.slopes[None], np.zeros(1)).formula(variables)
        predictor = Step("linear predictor", function.evidence[0])
        evidence: list[Value] = self.constants.tolist()
        logits = []
        for k, threshold in enumerate(self.thresholds.tolist()):
            logits.append(Step(f"logit {k + 1}", Step(f"threshold {k + 1}", threshold) - predictor))
            evidence[k] -= softplus(-logits[k])
            evidence[k + 1] -= softplus(logits[k])
        return Formula(evidence, cumulative_logits=logits)

    def subset(self, variables: Ints) -> "OrdinalRule":
        return replace(self, origin=self.origin[variables], slopes=self.slopes[variables])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any], g: int, p: int) -> "OrdinalRule":
        origin, slopes = read_array(saved["origin"], p), read_array(saved["slopes"], p)
        thresholds, shares = read_array(saved["thresholds"], g - 1), read_array(saved["shares"], g)
        require((np.diff(thresholds) > 0).all() and (shares > 0).all())
        return cls(origin, slopes, thresholds, shares)


def _gap_factors(thresholds: Floats) -> Floats:
    return -np.expm1(-np.diff(thresholds, prepend=-np.inf, append=np.inf))


@dataclass(frozen=True)
class OrdinalEstimate:
    rule: OrdinalRule
    variables: Ints  # those in the model
    covariance: Floats  # of the parameters: the inverse of the observed information
    log_likelihood: float
    # The variables with no finite estimate, the strongest first. If any, the slopes are penalized.
    separating: Ints

    @property
    def parameters(self) -> Floats:
        return np.append(self.rule.thresholds, self.rule.slopes[self.variables])


class _Likelihood(NamedTuple):
    """The log likelihood and its derivatives."""

    value: float
    gradient: Floats
    information: Floats


def _centred(rule: OrdinalRule, variables: Ints, block: Block) -> tuple[Floats, Ints]:
    """The model's variables, and each case's rank among the groups that have cases."""
    ranks = np.maximum((rule.shares > 0).cumsum() - 1, 0)
    return take_variables(block.x, variables) - rule.origin[variables], ranks[block.y]


def _tails(x: Floats, y: Ints, parameters: Floats) -> tuple[Floats, Floats, Floats]:
    """Each case's P(Y > y) and P(Y < y), and ln[(1 - the first)(1 - the second)]."""
    t = len(parameters) - x.shape[1]
    bounds, predictor = np.r_[-np.inf, parameters[:t], np.inf], x @ parameters[t:]
    margins = np.stack([predictor - bounds[y + 1], bounds[y] - predictor])
    odds = np.exp(np.minimum(margins, 700, out=margins), out=margins)
    above, below = odds / (1 + odds)
    return above, below, -np.log1p(odds).sum(axis=0)


def _likelihood(x: Floats, y: Ints, w: Floats, parameters: Floats) -> _Likelihood:
    """Of sum w [ln F(u) + ln F(-v) + ln(1 - e^(v - u))], u and v being theta - b'x at y, y - 1."""
    t = len(parameters) - x.shape[1]
    above, below, logs = _tails(x, y, parameters)
    upper, lower = w * above * (1 - above), w * below * (1 - below)
    counts, factors = np.bincount(y, w, t + 1), _gap_factors(parameters[:t])
    pull = counts * (1 - factors) / factors
    bend = pull / factors

    def by_group(values: Floats) -> Floats:
        return np.bincount(y, values, t + 1).astype(np.float64)

    gradient = np.r_[
        (by_group(w * above) + pull)[:-1] - (by_group(w * below) + pull)[1:],
        product(w * (below - above), x),
    ]
    curvatures = np.zeros((t + 2, len(y)))
    curvatures[y + 1, np.arange(len(y))], curvatures[y, np.arange(len(y))] = upper, lower
    mixed = -product(curvatures[1:-1], x)
    thresholds = np.diag(curvatures[1:-1].sum(axis=1) + bend[:-1] + bend[1:])
    thresholds -= np.diag(bend[1:-1], 1) + np.diag(bend[1:-1], -1)
    x *= np.sqrt(upper + lower)[:, None]
    information = np.block([[thresholds, mixed], [mixed.T, product(x.T, x)]])
    return _Likelihood(float(w @ logs + counts @ np.log(factors)), gradient, information)


def fit_ordinal(cases: Cases, moments: Moments, kept: Bools) -> OrdinalEstimate:
    """Newton's method on the `kept` variables, of which none may follow from the others."""
    variables, counts = np.flatnonzero(kept), moments.counts
    t, total = int(np.count_nonzero(counts)) - 1, float(counts.sum())
    covariance = moments.subset(variables).total / total
    # Newton's steps are taken among sphered variables, where their lengths have a meaning.
    basis = np.eye(t + len(variables))
    basis[t:, t:] = factorize(covariance, kept[variables]).whitening().matrix
    start = np.zeros(len(basis))
    start[:t] = special.logit(counts[counts > 0].cumsum()[:-1] / total)
    null = OrdinalRule(moments.grand_mean, np.zeros(len(kept)), start[:t], counts / total)

    def likelihood(point: Floats, penalty: float) -> _Likelihood:
        parameters = basis @ point
        sums = cases.map_merge(
            lambda b: _likelihood(*_centred(null, variables, b), b.weight_array(), parameters),
            lambda first, second: _Likelihood(*map(operator.add, first, second)),
        )
        ridge = penalty * (np.arange(len(point)) >= t)
        return _Likelihood(
            sums.value - ridge @ np.square(point) / 2,
            sums.gradient @ basis - ridge * point,
            basis.T @ sums.information @ basis + np.diag(ridge),
        )

    def newton(penalty: float) -> tuple[Floats, _Likelihood, Floats]:
        """The last point, its derivatives, and the step that would follow."""
        point, here = start, likelihood(start, penalty)
        for done in range(_MOST_STEPS):
            progress.advance(_("Fitting the ordinal model"), done, _MOST_STEPS)
            step = np.linalg.solve(here.information + 1e-13 * np.eye(len(point)), here.gradient)
            length = np.abs(step).max()
            if length < _CONVERGED or (length > _LONG_STEP and step @ here.gradient < _NO_GAIN):
                break
            least = here.value - 1e-12 * total
            for _halving in range(60):
                if (np.diff((point + step)[:t]) > 0).all():
                    there = likelihood(point + step, penalty)
                    if there.value >= least:
                        point, here = point + step, there
                        break
                step = step / 2
        return point, here, np.asarray(step, dtype=np.float64)

    point, here, step = newton(0.0)
    separating, log_likelihood = variables[:0], here.value
    if np.abs(step).max() >= _CONVERGED:
        growth = np.abs(basis @ step)[t:] * np.sqrt(covariance.diagonal())
        separating = variables[(-growth).argsort()[: (growth > 1e-3 * growth.max()).sum()]]
        point, here, step = newton(PRIOR_SD**-2)
        log_likelihood = here.value + np.square(point[t:] / PRIOR_SD).sum() / 2
    parameters, slopes = basis @ (point + step), np.zeros(len(kept))
    slopes[variables] = parameters[t:]
    rule = replace(null, slopes=slopes, thresholds=parameters[:t])
    inverse = basis @ np.linalg.inv(here.information) @ basis.T
    return OrdinalEstimate(rule, variables, inverse, float(log_likelihood), separating)


def case_derivatives(estimate: OrdinalEstimate, block: Block) -> Iterator[Derivative]:
    """Along u, v and u - v, for a likelihood of F(u) F(-v) (1 - e^(v - u))."""
    rule, t = estimate.rule, len(estimate.rule.thresholds)
    x, y = _centred(rule, estimate.variables, block)
    above, below, _logs = _tails(x, y, estimate.parameters)
    u, v = (np.hstack([rank[:, None] == np.arange(t), -x]) for rank in (y, y - 1))
    factor = _gap_factors(rule.thresholds)[y]
    yield Derivative(u, above, above * (1 - above))
    yield Derivative(v, -below, below * (1 - below))
    yield Derivative(u - v, 1 / factor - 1, (1 / factor - 1) / factor)


def proportional_odds_test(cases: Cases, estimate: OrdinalEstimate) -> tuple[float, int] | None:
    """The score test against a model with its own slopes at each threshold: chi2 and its df.

    It is U' I^-1 U, with that model's score and observed information at this fit (Peterson and
    Harrell 1990). None where there is nothing to test, or too much.
    """
    t, p = len(estimate.rule.thresholds), len(estimate.variables)
    if t < 2 or not p or t * (p + 1) > _MOST_TESTED_PARAMETERS or len(estimate.separating):
        return None
    sums = cases.map_merge(partial(_score_sums, estimate), operator.add)
    score, information = sums[0], sums[1:]
    factor = factorize(information, information.diagonal() > 0)
    return float(np.square(factor.whitening().apply(score)).sum()), (t - 1) * p


def _score_sums(estimate: OrdinalEstimate, block: Block) -> Floats:
    """The score in the first row, and the information below it.

    A case of group k involves the coefficients at thresholds k - 1 and k alone.
    """
    rule, w = estimate.rule, block.weight_array()
    x, y = _centred(rule, estimate.variables, block)
    t, width = len(rule.thresholds), x.shape[1] + 1
    above, below, _logs = _tails(x, y, estimate.parameters)
    score, information = np.zeros((t + 2, width)), np.zeros((t + 2, width, t + 2, width))
    for k, factor in enumerate(_gap_factors(rule.thresholds)):
        members, pull = y == k, 1 / factor - 1
        rows = np.column_stack([np.ones(members.sum()), x[members]])
        weighted = rows.T * w[members]
        bend = pull / factor * weighted @ rows
        information[k, :, k + 1] = information[k + 1, :, k] = -bend
        for bound, sign, tail in ((k, -1, below[members]), (k + 1, 1, above[members])):
            score[bound] += sign * weighted @ (tail + pull)
            information[bound, :, bound] += bend + (weighted * (tail * (1 - tail))) @ rows
    return np.vstack([score[1:-1].ravel(), information[1:-1, :, 1:-1].reshape(t * width, -1)])
