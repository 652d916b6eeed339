"""Fit one sample: by maximum likelihood if that estimate exists, and otherwise by Firth's."""

from dataclasses import dataclass

import numpy as np

from discrim.errors import FitError
from discrim.i18n import _
from discrim.numerics.arrays import Bools
from discrim.numerics.cases import Cases, counted_rows
from discrim.numerics.logistic.firth import firth_estimate
from discrim.numerics.logistic.maximum_likelihood import StartingValues, maximum_likelihood
from discrim.numerics.logistic.newton import newton
from discrim.numerics.logistic.problem import LogisticProblem, single_problem
from discrim.numerics.logistic.search import Maximum
from discrim.numerics.logistic.separation import Separation, from_pure_levels, separating_direction
from discrim.numerics.moments import Moments
from discrim.numerics.rules import LinearFunctions
from discrim.numerics.threads import single_threaded_blas

# The information matrix then takes 200 MB, and a fit holds a few.
MOST_COEFFICIENTS = 5000
# On a coefficient's error: in log odds per standard deviation, or relative if it is above 1. The
# looser one is for where each step is a pass over many rows, and for fits that only classify.
_TOLERANCE, LOOSER_TOLERANCE = 1e-9, 2e-7
# Rows times variables squared. Beyond this, approximate information saves time.
_LARGEST_PLAIN_FIT = 1_000_000


@dataclass(frozen=True)
class LogisticFit:
    rule: LinearFunctions  # evidence: the log odds, less the log of the group's share
    firth: bool
    separation: Separation | None
    moments: Moments
    kept: Bools


def fit_logistic(
    cases: Cases,
    moments: Moments,
    kept: Bools,
    *,
    firth: bool = False,
    start: LogisticFit | None = None,
) -> LogisticFit:
    """Maximum likelihood; Firth's estimate if asked for, or if the groups are separated.

    `start`, a fit to similar cases, saves time and changes nothing else.
    """
    small = cases.n_rows * cases.n_variables**2 <= _LARGEST_PLAIN_FIT
    if small and not firth and (rule := _plain_fit(cases, moments, kept)) is not None:
        return LogisticFit(rule, False, None, moments, kept)
    check_size(moments, int(kept.sum()))
    with single_threaded_blas():
        problem = single_problem(cases, moments, kept)
        if start is not None and start.moments.counts[problem.coordinates.groups].all():
            values = StartingValues(problem.coefficients(start.rule), near=True)
        else:
            values = StartingValues(problem.discriminant_coefficients(moments))
        tolerance = _TOLERANCE if problem.rows.sample is None else LOOSER_TOLERANCE
        fit = estimate(problem, moments, values, firth, tolerance)
    if not fit.converged[0]:
        raise not_converged()
    separation = Separation.along(problem, fit.direction[0]) if fit.separated[0] else None
    rule = problem.rule(fit.beta, moments)[0]
    return LogisticFit(rule, firth or separation is not None, separation, moments, kept)


def _plain_fit(cases: Cases, moments: Moments, kept: Bools) -> LinearFunctions | None:
    """Two groups, by `newton` from the linear discriminant function."""
    counts = moments.counts
    if len(counts) != 2 or not counts.all():
        return None
    block, origin = counted_rows(cases), moments.origin
    variables = slice(None) if kept.all() else kept
    first, second = moments.means[:, variables]
    try:
        slopes = np.linalg.solve(moments.within[variables][:, variables], second - first)
    except np.linalg.LinAlgError:
        return None
    slopes *= moments.total_count
    log_shares = np.log(counts / moments.total_count)
    constant = log_shares[1] - log_shares[0] - slopes @ (first + second) / 2
    design = np.ones((len(slopes) + 1, len(block.y)))
    np.subtract(block.x.T[variables], origin[variables, None], out=design[1:])
    design *= 2.0 * block.y - 1.0
    if (beta := newton(design, block.weights, np.concatenate([[constant], slopes]))) is None:
        return None
    weights, offsets = np.zeros((2, len(kept))), -log_shares
    weights[1, variables] = beta[1:]
    offsets[1] += beta[0]
    return LinearFunctions(origin, weights, offsets)


def estimate(
    problem: LogisticProblem, moments: Moments, start: StartingValues, firth: bool, tolerance: float
) -> Maximum:
    """Any batch of fits. The linear programme is the last resort in deciding on separation."""
    fit = Maximum.unknown(problem.free.shape)
    fit.direction[:] = from_pure_levels(problem, moments)
    if (open_ := ~fit.separated).any():
        fit[open_] = maximum_likelihood(problem[open_], start[open_], tolerance)
    for index in fit.undecided.tolist():
        fit.direction[index] = separating_direction(problem[index : index + 1])[0]
        # The maximum exists, but so flat a one that rounding hides just where it is.
        fit.converged[index] = not fit.separated[index] and fit.value[index] > -np.inf
    if (penalised := fit.separated | firth).any():
        finite = firth_estimate(problem[penalised], tolerance)
        fit.beta[penalised], fit.converged[penalised] = finite.beta, finite.converged
    return fit


def check_size(moments: Moments, n_variables: int) -> None:
    coefficients = (int(moments.groups_present) - 1) * (n_variables + 1)
    if coefficients > MOST_COEFFICIENTS:
        message = _(
            "This logistic model would have {coefficients:,} coefficients; the limit is "
            "{limit:,}. Use fewer variables or groups, or the linear method.",
            coefficients=coefficients,
            limit=MOST_COEFFICIENTS,
        )
        raise FitError(message)


def not_converged() -> FitError:
    message = _(
        "The logistic fit did not converge. Look for variables that nearly repeat each other "
        "and for wild values, such as codes for missing answers ({--missing}), or use the "
        "linear method."
    )
    return FitError(message)
