"""Where values were filled in, no description, test or interval may take them for observed."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.attenuation import attenuation
from discrim.numerics.cases import Block, SharedPass
from discrim.numerics.column_tests import separate_tests
from discrim.numerics.moments import Moments, block_moments, merge_moments
from discrim.numerics.observed import ObservedSums, filled_sums
from discrim.numerics.significance import FTest
from discrim.numerics.tails import two_sided_normal_tail
from discrim.tables import Note, Output, Table
from discrim.workflows.analysis.context import Context

_OBSERVED = _("Filled values are not counted here: each variable has the cases that had a value.")
_WITH_FILLED = _("Filled values are counted here, as they are in the rule.")
_WIDENED = _(
    "Filled values draw the estimates toward zero. The standard errors and intervals are widened "
    "by that bias."
)


@dataclass(frozen=True)
class Observed:
    sums: ObservedSums
    # Of the columns that have several variables besides their indicator.
    columns: dict[str, Moments]


def gather_observed(
    shared: SharedPass, context: Context, squares: Callable[[], Floats]
) -> Callable[[], Observed]:
    schema, moments = context.schema, context.fit.moments
    centres = moments.origin + moments.means
    filled = shared.add(partial(filled_sums, centres), operator.add)
    pending = {
        column.name: shared.add(partial(_observed_moments, own, len(schema.groups)), merge_moments)
        for column in schema.predictors
        if len(own := _own_variables(context, column.name)) > 1
    }
    return lambda: Observed(
        ObservedSums.of(moments.counts, centres, squares(), filled()),
        {name: found() for name, found in pending.items()},
    )


def _own_variables(context: Context, column: str) -> Ints:
    """None if nothing that the column enters was filled."""
    schema = context.schema
    own = np.array(schema.variables_from[column])
    own = own[[schema.encoding[j].factors[0].kind != "missing" for j in own]]
    filled = any(schema.column(name).filled for j in own for name in schema.encoding[j].columns)
    return own if filled else own[:0]


def _observed_moments(variables: Ints, n_groups: int, block: Block) -> Moments:
    assert block.filled is not None
    weights = block.weight_array() * ~block.filled[:, variables].any(axis=1)
    return block_moments(
        Block(block.x[:, variables], block.y, weights, block.rows), n_groups, "pooled"
    )


def allowing_for_filling(
    tables: Mapping[str, Table], context: Context, observed: Observed, sample: Block
) -> Output:
    """The tables that change. `sample` holds all the variables, and stands for all the cases."""
    position = {name: j for j, name in enumerate(context.variables)}
    sums, (wilks, test) = observed.sums, observed.sums.univariate_tests()
    alone = _test_columns(wilks, test)
    by_variable = {
        "means": {"mean": sums.means, "sd": sums.sds(context.training.sampling.mean_weights)},
        "total_means": {"mean": sums.grand_mean, "sd": sums.total_sd},
        "univariate": alone,
    }
    for source, table in tables.items():
        if source in by_variable:
            shown = [position[name] for name in table.distinct("variable")]
            columns = {name: x[..., shown].ravel() for name, x in by_variable[source].items()}
            yield from ((source, table.replacing(**columns)), Note(source, "observed", _OBSERVED))
        elif source == "column_tests":
            yield source, _column_tests(table, context, observed, alone)
            yield Note(source, "observed", _OBSERVED)
        elif "odds_ratio" in table.columns:
            yield source, _widened(table, context, sample, position)
            yield Note(source, "filling_bias", _WIDENED)
    yield Note("covariance", "with_filled", _WITH_FILLED)


def _test_columns(wilks: Floats, test: FTest) -> dict[str, Floats]:
    columns = {"wilks": wilks, **test.columns()}
    return dict(zip(columns, np.broadcast_arrays(*columns.values()), strict=True))


def _column_tests(
    table: Table, context: Context, observed: Observed, alone: dict[str, Floats]
) -> Table:
    columns = {name: table.numbers(name).copy() for name in alone}
    for row, column in enumerate(table["variable"]):
        if len(own := _own_variables(context, column)) == 1:
            found = {name: values[own] for name, values in alone.items()}
        elif len(own):
            found = _test_columns(*separate_tests(observed.columns[column], [np.arange(len(own))]))
        else:
            continue
        for name, values in found.items():
            columns[name][row] = values[0]
    return table.replacing(**columns)


def _widened(table: Table, context: Context, sample: Block, position: dict[str, int]) -> Table:
    """The standard error becomes the root mean square error, and an interval grows with it.

    A table without a constant, as that of ordered groups is, is taken at even odds.
    """
    names = table.distinct("variable")
    variables = np.array([position[name] for name in names if name is not None], dtype=np.intp)
    estimate, se = table.numbers("estimate"), table.numbers("se")
    equations = estimate.reshape(-1, len(names))
    if None not in names:
        centre = context.fit.moments.grand_mean[variables]
        equations = np.column_stack([-equations @ centre, equations])
    assert context.schema.normal is not None
    bias = attenuation(sample, context.schema.normal, variables, equations)[:, -len(names) :]
    growth = np.hypot(1.0, bias.ravel() / se)
    z = estimate / (se * growth)

    def moved(limit: Floats) -> Floats:
        return estimate + (limit - estimate) * growth

    limits = {name: moved(table.numbers(name)) for name in ("low", "high") if name in table.columns}
    with np.errstate(all="ignore"):
        limits |= {
            name: np.exp(moved(np.log(table.numbers(name)))) for name in ("odds_low", "odds_high")
        }
    p = np.maximum(table.numbers("p"), two_sided_normal_tail(z))
    return table.replacing(se=se * growth, z=z, p=p, **limits)
