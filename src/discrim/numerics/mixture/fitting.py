"""Fit a mixture from several starts, and choose its number of components."""

from dataclasses import dataclass, replace

import numpy as np

from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.distances import SharedDistances
from discrim.numerics.distinct import DistinctCases
from discrim.numerics.mixture.em import EM, ComponentEstimates, kmeans
from discrim.numerics.mixture.rule import Mixture
from discrim.numerics.moments import Moments
from discrim.numerics.threads import single_threaded_blas
from discrim.numerics.tuning import Tuning, brier_scores
from discrim.numerics.whitening import MatrixWhitening, factorize

MOST_AUTO_COMPONENTS = 6
# `auto` gives a group no more than one component for this many cases.
_CASES_PER_COMPONENT = 5
_STARTS, _SAMPLED_CASES = 10, 2000
_SHORT_RUN, _LONG_RUN = 20, 100
_FOLDS, _STARTS_PER_FOLD = 5, 2


@dataclass(frozen=True)
class MixtureProblem:
    """The cases as sphered deviations from their group's mean, the discrete variables first."""

    cases: DistinctCases
    centres: Floats  # (g, r): the groups' sphered means
    origin: Floats  # (p,)
    sphering: Floats  # (p, r)
    unsphering: Floats  # (r, p)
    n_discrete: int
    standardizing: Floats  # (r, c): to the continuous variables, each of unit variance
    seed: int

    @classmethod
    def of(
        cls,
        x: Floats,
        y: Ints,
        weights: Floats,
        subjects: Ints | None,
        moments: Moments,
        kept: Bools,
        discrete: Bools,
        seed: int,
    ) -> "MixtureProblem":
        order = np.concatenate([np.flatnonzero(kept & discrete), np.flatnonzero(kept & ~discrete)])
        d, origin = int((kept & discrete).sum()), moments.grand_mean
        pooled = moments.within / moments.within_df
        factor = factorize(pooled[np.ix_(order, order)], kept[order])
        sphering = np.zeros((len(kept), len(order)))
        sphering[order] = factor.whitening().matrix
        centres = moments.means_about(origin) @ sphering
        cases = DistinctCases.of((x - origin) @ sphering, y, weights, len(centres), subjects)
        standardizing = factor.lower[d:].T.copy()
        standardizing[:d] = 0
        standardizing /= np.linalg.norm(standardizing, axis=0)
        cases = replace(cases, x=cases.x - centres[cases.y])
        return cls(cases, centres, origin, sphering, sphering.T @ pooled, d, standardizing, seed)

    def allowed(self, components: int) -> Ints:
        """(g,): each group's number of components when `auto` tries this many."""
        most = np.maximum(self.cases.counts // _CASES_PER_COMPONENT, 1)
        return np.minimum(components, most).astype(np.intp)


def _best_starts(
    problem: MixtureProblem, cases: DistinctCases, weights: Floats, sizes: Ints, starts: int
) -> ComponentEstimates:
    """For each row of `weights`, the likeliest of several short runs.

    Half start from k-means on the standardized variables and half on the sphered ones: sphering
    shrinks the very direction that parts clear clusters, but shows those that correlation hides.
    """
    half = np.tile(weights, (starts // 2, 1))
    draws = np.random.default_rng(problem.seed).random((2, sizes.max(), len(half)))
    views = cases.x @ problem.standardizing, cases.x[:, problem.n_discrete :]
    memberships = []
    for span, size in zip(cases.spans, sizes, strict=True):
        if span.stop > span.start:
            pairs = zip(views, draws, strict=True)
            clusters = np.vstack([kmeans(v[span], half[:, span], size, u) for v, u in pairs])
            memberships.append(1.0 * (clusters[:, None] == np.arange(sizes.max())[:, None]))
    em = EM(cases, np.vstack([half, half]), problem.n_discrete)
    estimates, likelihood = em.run(memberships, _SHORT_RUN)
    mean = (likelihood / em.total).reshape(starts, len(weights))
    best = (mean >= mean.max(axis=0) - 1e-9).argmax(axis=0)
    return estimates[best * len(weights) + np.arange(len(weights))]


def _sampled(cases: DistinctCases) -> DistinctCases:
    rows, weights = cases.sample(_SAMPLED_CASES)
    return replace(cases.take(rows), weights=weights)


@single_threaded_blas()
def fit_mixture(problem: MixtureProblem, sizes: Ints) -> Mixture:
    """With `sizes[k]` components in group k. C has the divisor n - g, as S has."""
    cases, d = problem.cases.without_subjects(), problem.n_discrete
    n, r = float(cases.counts.sum()), cases.x.shape[1]
    em = EM(cases, cases.weights[None], d)
    memberships = [np.ones((1, 1, z.shape[1])) for z, _weights in em.groups.values()]
    if d < r and sizes.max() > 1:
        sample = _sampled(cases)
        start = _best_starts(problem, sample, sample.weights[None], sizes, _STARTS)
        memberships = em.expect(start)[0]
    estimates, likelihood = em.run(memberships, _LONG_RUN)

    shares = estimates.shares[0] * (cases.counts > 0)[:, None]
    groups, places = np.nonzero(shares)
    order = np.lexsort((-shares[groups, places].round(9), groups))
    groups, places = groups[order], places[order]
    ml_over_s = (n - np.count_nonzero(cases.counts)) / n
    whitening = np.hstack([np.eye(r, d), estimates.whitening[0] * np.sqrt(ml_over_s)])
    shifts = np.zeros((len(groups), r))
    shifts[:, d:] = estimates.means[0, groups, places] * np.sqrt(ml_over_s)
    means = problem.centres[groups] + np.linalg.solve(whitening.T, shifts.T).T
    metric = MatrixWhitening(problem.sphering @ whitening)
    distances = SharedDistances(problem.origin, means @ problem.unsphering, metric)
    jacobian = np.linalg.slogdet(problem.sphering[problem.sphering.any(axis=1)])[1]
    constant = jacobian - (r * np.log(2 * np.pi) + d * (1 + np.log(ml_over_s))) / 2
    total = float(likelihood[0] + n * constant)
    return Mixture(groups, shares[groups, places], distances, cases.n_groups, total)


@single_threaded_blas()
def validate_components(problem: MixtureProblem) -> Tuning:
    """The fewest components whose five-fold score is within a standard error of the best.

    The search ends after two numbers that bring no gain.
    """
    cases = _sampled(problem.cases)
    held = cases.held_out(_FOLDS)
    held = held[held.any(axis=1) & (held != cases.weights).any(axis=1)]
    room = cases.counts.sum() * (1 - 1 / _FOLDS) - cases.x.shape[1]
    continuous = problem.n_discrete < cases.x.shape[1]
    if not continuous or not len(held):
        return Tuning(np.array([1]), np.array([np.nan]), 0)
    shares = cases.weights / cases.weights.sum()
    scores: list[Floats] = []
    for components in range(1, MOST_AUTO_COMPONENTS + 1):
        sizes = problem.allowed(components)
        if scores and (sizes.max() < components or sizes.sum() > room):
            break
        estimates = _best_starts(problem, cases, cases.weights - held, sizes, _STARTS_PER_FOLD)
        scores.append(_held_out_scores(problem, cases, held, estimates))
        if (scores @ shares).argmin() < len(scores) - 2:
            break
    gaps = np.array(scores) - scores[(scores @ shares).argmin()]
    variances = np.square(gaps - (gaps @ shares)[:, None]) @ shares
    errors = np.sqrt(variances / min(cases.weights.sum(), _SAMPLED_CASES))
    chosen = int((gaps @ shares <= errors + 1e-9).argmax())
    return Tuning(np.arange(1, len(scores) + 1), scores @ shares, chosen)


def _held_out_scores(
    problem: MixtureProblem, cases: DistinctCases, held: Floats, estimates: ComponentEstimates
) -> Floats:
    """(n,): each row's Brier score under the fits that did not see it."""
    d, centres = problem.n_discrete, problem.centres
    scores = np.zeros(len(cases.y))
    for fold, weights in enumerate(held):
        rows = np.flatnonzero(weights)
        whitening = np.hstack([np.eye(centres.shape[1], d), estimates.whitening[fold]])
        means = np.repeat((centres @ whitening)[:, None], estimates.shares.shape[-1], axis=1)
        means[..., d:] += estimates.means[fold]
        values = means @ ((cases.x[rows] + centres[cases.y[rows]]) @ whitening).T
        values -= np.square(means).sum(axis=-1, keepdims=True) / 2
        priors = (cases.counts[:, None] * estimates.shares[fold])[..., None]
        joint = (priors * np.exp(values - values.max(axis=(0, 1)))).sum(axis=1)
        scores[rows] += brier_scores(joint, cases.y[rows]) * weights[rows] / cases.weights[rows]
    return scores
