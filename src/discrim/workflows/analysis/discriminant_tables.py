"""The variables together: multivariate tests, canonical functions and distances."""

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.numerics.canonical import Canonical, correlations_with_scores, leading_signs
from discrim.numerics.distances import SharedDistances
from discrim.numerics.gaussian import GaussianFit
from discrim.numerics.rotation import varimax
from discrim.numerics.significance import distance_tests, manova, root_tests
from discrim.tables import Note, Output, Table
from discrim.workflows.analysis.column_tables import contribution_tables, has_coded_columns
from discrim.workflows.analysis.context import Context

_TESTED_TABLES = ("contributions", "manova", "canonical", "distances")
# With eigenvalues below this, the means differ by rounding alone.
_ROUNDING = 1e-24


def discriminant_tables(context: Context) -> Output:
    roots = _plain_eigenvalues(context)
    yield from _covariance_notes(context)
    yield from contribution_tables(context)
    yield from _manova(context, roots)
    if context.geometry is not None and context.canonical is not None:
        yield from _roots(context, context.canonical, roots)
        yield from _coefficients(context, context.canonical)
        yield from _distances(context, context.geometry)


def _plain_eigenvalues(context: Context) -> Floats:
    """Those of W^-1 B, which the tests need whatever covariance the rule has; else NaN."""
    if context.plain is None:
        return np.full(context.fit.n_functions, np.nan)
    if context.canonical is not None and context.geometry is context.plain:
        return context.canonical.eigenvalues
    return context.canonical_of(context.plain).eigenvalues


def _covariance_notes(context: Context) -> Output:
    if context.plain is None:
        text = _(
            "The pooled covariance is singular, so there are no multivariate tests. Any canonical "
            "functions and distances shown use the shrunk covariance."
        )
        for table in _TESTED_TABLES + ("column_contributions",) * has_coded_columns(context):
            yield Note(table, "singular", text)
    elif context.geometry is not context.plain:
        text = _(
            "The functions and distances use the rule's own covariance; the tests use the pooled "
            "one."
        )
        yield Note("canonical", "rule_covariance", text)


def _manova(context: Context, roots: Floats) -> Output:
    tests = manova(roots, len(context.kept), len(context.groups), context.df)
    table = Table.from_rows(
        ("test", "value", "f", "df1", "df2", "p"),
        (
            (name, *np.array([value, test.f, test.df1, test.df2, test.p]))
            for name, (value, test) in tests.items()
        ),
    )
    yield "manova", table
    if context.plain is not None and np.isnan(table["f"]).any():
        yield Note("manova", "too_few_cases", _("There are too few cases for some of the Fs."))


def _roots(context: Context, canonical: Canonical, roots: Floats) -> Output:
    """A root's canonical correlation is r = sqrt(root / (1 + root)) (Hotelling 1936).

    Its large-sample standard error is (1 - r^2) / sqrt(n - 1).
    """
    tests = root_tests(roots, len(context.kept), len(context.groups), context.df)
    eigenvalues = canonical.eigenvalues
    separated = eigenvalues.sum() > _ROUNDING
    if not separated:
        text = _("The group means are equal, so there is no separation to share out.")
        yield Note("canonical", "equal_means", text)
    shares = eigenvalues / (eigenvalues.sum() if separated else np.nan)
    table = Table.of(
        function=np.arange(1, len(eigenvalues) + 1),
        eigenvalue=eigenvalues,
        share=shares,
        correlation=np.sqrt(eigenvalues / (1 + eigenvalues)),
        wilks=tests.wilks,
        chi2=tests.bartlett.chi2,
        df=tests.bartlett.df,
        chi2_p=tests.bartlett.p,
        **tests.rao.columns("f_p"),
        cumulative_share=np.minimum(shares.cumsum(), 1.0),
        se=1 / (1 + eigenvalues) / np.sqrt(context.counts.sum() - 1),  # of the correlation
    )
    yield "canonical", table


def _coefficients(context: Context, canonical: Canonical) -> Output:
    table = _coefficient_table(context, canonical.raw, canonical.scores.constants)
    yield "canonical_coefficients", table
    functions = np.arange(1, len(canonical.raw) + 1)[:, None]
    table = Table.of(function=functions, group=context.groups, value=canonical.centroids.T)
    yield "centroids", table


def _coefficient_table(context: Context, raw: Floats, constants: Floats) -> Table:
    """Standardized: a_j sd_j. Structure: variable j's correlation with the score (Klecka 1980)."""
    assert context.geometry is not None
    moments = context.moments_of(context.geometry)
    between = moments.between_factor
    times_within, times_between = moments.times_within(raw), (raw @ between.T) @ between
    coefficients = {
        "standardized": raw * np.sqrt(moments.within_diagonal / moments.within_df),
        "structure": correlations_with_scores(times_within, raw, moments.within_diagonal),
        "standardized_total": raw * np.sqrt(moments.total_diagonal / (moments.total_count - 1)),
        "structure_total": correlations_with_scores(
            times_within + times_between, raw, moments.total_diagonal
        ),
        "structure_between": correlations_with_scores(
            times_between, raw, np.square(between).sum(axis=0)
        ),
    }
    no_constant = np.full(len(raw), np.nan)
    return Table.of(
        function=np.arange(1, len(raw) + 1)[:, None],
        variable=np.append(context.variables[context.kept], np.array([None])),
        raw=np.column_stack([raw, constants]),
        **{name: np.column_stack([part, no_constant]) for name, part in coefficients.items()},
    )


def _between_means(fit: GaussianFit) -> Floats:
    assert isinstance(fit.metric, SharedDistances)
    return fit.metric.between_means


def _distances(context: Context, geometry: GaussianFit) -> Output:
    first, second = np.triu_indices(len(context.groups), 1)
    d2 = _between_means(geometry)[first, second]
    tested = d2 * np.nan if context.plain is None else _between_means(context.plain)[first, second]
    counts = context.counts
    test = distance_tests(tested, counts[first], counts[second], len(context.kept), context.df)
    table = Table.of(
        group=context.groups[first], other=context.groups[second], d2=d2, **test.columns()
    )
    yield "distances", table


def rotated_tables(context: Context, of_coefficients: bool) -> Output:
    """The functions in use, turned to simplify their structure or their standardized coefficients.

    Distances do not change.
    """
    canonical = context.canonical
    count = len(canonical.raw[: context.method.functions]) if canonical else 0
    if canonical is None or count < 2 or canonical.eigenvalues.sum() <= _ROUNDING:
        text = _("Nothing is rotated: that takes two canonical functions that part the groups.")
        yield Note("rotation", "too_few_functions", text)
        return
    # Varimax scales each variable's row to length 1, so raw coefficients turn as standardized ones.
    turn = varimax((canonical.raw if of_coefficients else canonical.structure)[:count].T).T
    separation = np.square(turn) @ canonical.eigenvalues[:count]
    order = np.argsort(-separation.round(12), kind="stable")
    turn = turn[order] * leading_signs(turn[order] @ canonical.structure[:count])
    functions, raw = np.arange(1, count + 1), turn @ canonical.raw[:count]
    yield "rotation", Table.of(function=functions[:, None], original=functions, value=turn)
    shares = separation[order] / canonical.eigenvalues.sum()
    yield "rotated_shares", Table.of(function=functions, share=shares)
    table = _coefficient_table(context, raw, turn @ canonical.scores.constants[:count])
    yield "rotated_coefficients", table
    centroids = turn @ canonical.centroids.T[:count]
    table = Table.of(function=functions[:, None], group=context.groups, value=centroids)
    yield "rotated_centroids", table
