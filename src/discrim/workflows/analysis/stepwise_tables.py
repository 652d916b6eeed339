"""The steps that chose among the columns."""

import numpy as np

from discrim.i18n import _
from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.selection import Selection
from discrim.numerics.sweep import WilksCriterion
from discrim.tables import DESIGN_BASED, Note, Output, Table
from discrim.workflows.analysis.context import Context

_NOT_TESTABLE = _(
    "A variable has no test if it is constant, follows from those in the model, or needs more "
    "cases than there are."
)
_BY_DESIGN = _(
    "Each statistic is divided by its design effect, to allow for the subjects or the survey "
    "design."
)


def stepwise_tables(context: Context) -> Output:
    if (selection := context.fitted.selection) is None:
        return
    columns = context.columns
    table = Table.from_rows(
        ("step", "action", "variable", "f", "p", "wilks"),
        (
            (number, step.action, columns[step.term], step.statistic, step.p, step.wilks)
            for number, step in enumerate(selection.steps, start=1)
        ),
    )
    yield "stepwise", table
    tests = selection.left_out()
    table = Table.of(
        variable=columns[~selection.chosen],
        f=tests.statistic,
        p=np.exp(tests.log_p),
        tolerance=tests.tolerance,
    )
    yield "stepwise_left_out", table
    if context.method.selects_by_f:
        yield from _at_each_step(context, selection)
    text = _(
        "The variables were chosen on these same cases, so their p-values are optimistic. "
        "The validation repeats the selection in each fold, and is not."
    )
    yield Note("stepwise", "optimistic", text)
    if not context.method.selects_by_f:
        text = _("Logistic selection has no F or Wilks' lambda: it tests likelihood ratios.")
        yield Note("stepwise", "likelihood_ratio", text)
    if not context.training.sampling.independent:
        sources = ["stepwise", "stepwise_left_out"]
        sources += ["stepwise_variables"] * context.method.selects_by_f
        yield from (Note(source, DESIGN_BASED, _BY_DESIGN) for source in sources)
    if np.isnan(tests.log_p).any():
        yield Note("stepwise_left_out", "not_testable", _NOT_TESTABLE)


def _at_each_step(context: Context, selection: Selection) -> Output:
    """Step 0 is the start. The steps are taken again, so that no fold need record as much."""
    criterion = context.method.criterion(context.training)
    assert isinstance(criterion, WilksCriterion)
    inside = selection.chosen.copy()
    for step in reversed(selection.steps):
        inside[step.term] = step.action == "remove"
    criterion.start_with(np.flatnonzero(inside).tolist())
    states, models = [_state(criterion, inside)], []
    for number, step in enumerate(selection.steps, start=1):
        inside[step.term] = step.action == "enter"
        (criterion.enter if inside[step.term] else criterion.remove)(step.term)
        states.append(_state(criterion, inside))
        test, ascc = criterion.model_statistics()
        models.append((number, step.wilks, *map(float, (test.f, test.df1, test.df2, test.p)), ascc))
    yield (
        "stepwise_models",
        Table.from_rows(("step", "wilks", "f", "df1", "df2", "p", "ascc"), models),
    )
    is_in, f, p, within, total = np.stack(states, axis=1)
    table = Table.of(
        step=np.arange(len(states))[:, None],
        variable=context.columns,
        position=np.where(is_in, "in", "out").astype(object),
        f=f,
        p=p,
        tolerance=total,
        tolerance_within=within,
    )
    yield "stepwise_variables", table
    if np.isnan(p).any():
        yield Note("stepwise_variables", "not_testable", _NOT_TESTABLE)


def _state(criterion: WilksCriterion, inside: Bools) -> Floats:
    """(5, terms): whether it is in, its F and p to leave or to enter, and its two tolerances."""
    tests = np.empty((2, len(inside)))
    tests[:, inside] = criterion.removal_tests(np.flatnonzero(inside))[:2]
    tests[:, ~inside] = criterion.entry_tests(np.flatnonzero(~inside))[:2]
    return np.vstack([inside, tests[0], np.exp(tests[1]), criterion.tolerances()])
