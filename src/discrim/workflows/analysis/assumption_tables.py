"""Checks of equal covariances and of normality, and the cases that fit no group."""

from functools import partial

import numpy as np

from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats, Ints, take_variables
from discrim.numerics.assumptions import Mardia, box_m, mardia
from discrim.numerics.cases import Block, SharedPass
from discrim.numerics.decision import Decision
from discrim.numerics.distances import Distances
from discrim.numerics.gaussian import CovarianceModel, fit_gaussian
from discrim.numerics.moments import Moments, block_moments, merge_moments
from discrim.numerics.rules import Rule
from discrim.numerics.sampling import Sampler
from discrim.numerics.screening import screen
from discrim.numerics.tails import chi2_tail
from discrim.numerics.threads import parallel_map
from discrim.tables import Note, Output, Table
from discrim.workflows.analysis.context import Context

_BOX_COLUMNS = ("m", "chi2", "df", "chi2_p", "f", "df1", "df2", "f_p")
_LEAST_TYPICAL = 10
_MARDIA_ROWS = 1000


def box_test(context: Context) -> Output:
    def undefined(code: str, text: Message) -> Output:
        yield "box_m", Table.of(**dict.fromkeys(_BOX_COLUMNS, np.nan))
        yield Note("box_m", code, text)

    moments, plain, sampling = context.moments, context.plain, context.training.sampling
    if context.has_filled_cases and plain is not None and moments.form == "separate":
        moments = _of_complete_cases(context)
        if not moments.n_variables or min(sampling.rows_in(moments.counts)) <= moments.n_variables:
            text = _("Box's M is undefined, because some group has too few complete cases.")
            yield from undefined("too_few_complete", text)
            return
        plain = fit_gaussian(moments, CovarianceModel())
        yield Note("box_m", "complete_cases", _complete_only(moments.total_count))
    if plain is None or plain.failed or plain.factor is None:
        yield from undefined(
            "singular", _("Box's M is undefined: the pooled covariance is singular.")
        )
        return
    if moments.form != "separate":
        text = _("Box's M is not computed for so many groups and variables.")
        yield from undefined("too_large", text)
        return
    separate = fit_gaussian(
        moments, CovarianceModel("separate", mean_weights=sampling.mean_weights)
    )
    assert separate.factor is not None
    own = np.where(separate.singular.any(axis=1), np.nan, separate.factor.log_determinant)
    pooled = float(plain.factor.log_determinant)
    table = Table.of(group=[*context.groups, None], log_determinant=np.append(own, pooled))
    if separate.failed:
        text = _(
            "Box's M is undefined, because these groups have a singular covariance (too few "
            "cases, or a variable that does not vary): {groups}.",
            groups=some_of(context.groups[separate.singular.any(axis=1)]),
        )
        yield from undefined("singular_group", text)
        yield "log_determinants", table
        text = _("A group whose covariance is singular has no log determinant.")
        yield Note("log_determinants", "singular_group", text)
        return
    test = box_m(own, pooled, sampling.rows_in(moments.counts), moments.n_variables)
    yield "box_m", Table.of(**test.columns())
    if np.isinf(test.f.f):
        yield Note("box_m", "beyond_f", _("M is too large for the F approximation."))
    yield "log_determinants", table


def _of_complete_cases(context: Context) -> Moments:
    """Filled values vary less than real ones, which tests of covariances and of shape detect."""
    variables, n_groups = np.setdiff1d(context.kept, context.schema.flags), len(context.groups)
    moments = context.cases.map_merge(
        partial(_complete_moments, variables, n_groups), merge_moments
    )
    if moments.total_count < 2:
        return moments
    return moments.subset(np.flatnonzero(screen(moments).kept))


def _complete_moments(variables: Ints, n_groups: int, block: Block) -> Moments:
    rows = np.flatnonzero(block.complete)
    weights = None if block.weights is None else block.weights[rows]
    x = block.x.T[variables].take(rows, axis=1).T
    return block_moments(Block(x, block.y[rows], weights, rows), n_groups, "separate")


def _complete_only(count: float | Floats) -> Message:
    return _("Only complete cases are tested: {count:,}.", count=round(float(count)))


def normality_tests(context: Context, sample: Block, seed: int) -> Output:
    """Mardia's skewness costs the square of the rows, so large data is tested on a sample."""
    sampled = len(sample.y) < context.cases.n_rows
    variables = context.kept
    if context.has_filled_cases:
        sample = sample.take(np.flatnonzero(sample.complete))
        varying = (sample.x[:, variables] != sample.x[:1, variables]).any(axis=0)
        variables = variables[varying] if varying.any() else variables
    if sampled:
        sizes = np.bincount(sample.y, minlength=len(context.groups))
        sample = Sampler(_MARDIA_ROWS / np.maximum(sizes, 1), seed + 1)(sample)
    x, weights = take_variables(sample.x, variables), sample.weight_array()

    def test(group: int) -> Mardia | None:
        return mardia(x[sample.y == group], weights[sample.y == group])

    run = parallel_map if len(x) > _MARDIA_ROWS else map
    tests = list(run(test, range(len(context.groups))))
    values = np.array(
        [
            [[found.skewness.chi2, found.kurtosis_z], [found.skewness.p, found.kurtosis_p]]
            if found
            else np.full((2, 2), np.nan)
            for found in tests
        ]
    )
    table = Table.of(
        group=context.groups[:, None],
        test=["skewness", "kurtosis"],
        statistic=values[:, 0],
        p=values[:, 1],
    )
    yield "normality", table
    if context.has_filled_cases:
        yield Note("normality", "complete_cases", _complete_only(weights.sum()))
    if sampled:
        text = _("Mardia's tests use a random sample of {rows} rows.", rows=len(x))
        yield Note("normality", "sampled", text)
    if untested := [name for name, found in zip(context.groups, tests, strict=True) if not found]:
        text = _(
            "Mardia's tests are undefined for groups whose tested rows have a singular "
            "covariance: {groups}.",
            groups=some_of(untested),
        )
        yield Note("normality", "singular_group", text)
    kept = context.fit.kept
    if any(term.categorical and kept[term.span].any() for term in context.schema.terms):
        text = _("Indicators are never normal, so with categorical predictors expect a rejection.")
        yield Note("normality", "indicators", text)


def _farthest(rule: Rule, decision: Decision, mahalanobis: Distances, block: Block) -> Floats:
    """Rows of: the distance to the assigned group, the row, its group, the assigned group."""
    assigned = decision.assign(block.once(rule))
    d2 = block.once(mahalanobis)[assigned, np.arange(len(assigned))]
    rank = max(len(d2) - _LEAST_TYPICAL, 0)
    far = np.flatnonzero(d2 >= np.partition(d2, rank)[rank] * (1 - 1e-6))
    return _top(np.column_stack([d2[far], block.row_array()[far], block.y[far], assigned[far]]))


def _top(cases: Floats) -> Floats:
    # Equal rows tie up to rounding, and single precision keeps them in row order.
    return cases[np.argsort(-cases[:, 0].astype(np.float32), kind="stable")[:_LEAST_TYPICAL]]


def least_typical(context: Context, shared: SharedPass) -> Output:
    """Typicality is P(chi2_p > d^2), at the distance to the assigned group (McLachlan 1992)."""
    if context.mahalanobis is None:
        text = _("Cases have no typicality, because the covariance cannot be inverted as it is.")
        yield Note("least_typical", "singular", text)
        return
    farthest = partial(_farthest, context.fit.rule, context.decision, context.mahalanobis)
    cases = shared.add(farthest, lambda left, right: _top(np.concatenate([left, right])))()
    rows, actual, assigned = cases[:, 1:].T.astype(np.int64)
    table = Table.of(
        row=rows + 1,
        group=context.groups[actual],
        predicted=context.groups[assigned],
        d2=cases[:, 0],
        typicality=chi2_tail(cases[:, 0], len(context.kept)),
    )
    yield "least_typical", table
