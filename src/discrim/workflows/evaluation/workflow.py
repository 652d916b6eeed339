"""`discrim.evaluate`."""

from collections import Counter
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from discrim.data import DataTable, connect, frames_like, open_table
from discrim.data.columns.detection.roles import with_file_survey_weights, with_file_weights
from discrim.data.rows.new_cases import NewCaseFields
from discrim.data.sources.table import no_rows
from discrim.errors import OptionError, naming, some_of
from discrim.files import PathLike, check_outputs
from discrim.i18n import _
from discrim.model import FittedModel
from discrim.model.training_summary import DESIGN_ROLES
from discrim.numerics.survey import Sampling
from discrim.options.commands import EvaluateOptions
from discrim.options.declaration import Options, check_options, shows_keywords
from discrim.options.table import Columns, Reading
from discrim.options.values import as_list, flag, not_both
from discrim.report.outcome import Outcome, check_report_path
from discrim.report.results import Results
from discrim.tables import Note, Output, Table, as_counts, collect
from discrim.workflows.accounting import shared_settings
from discrim.workflows.evaluation.accuracy_tables import NEW, accuracy_tables
from discrim.workflows.evaluation.drift_tables import drift_tables
from discrim.workflows.evaluation.gathering import Gathered, gather

_STATUSES = ("filtered", "unscored", "used", "filled", "undecided", "no_group", "other_group")


class Evaluation(Outcome):
    """The tables, plots and reports of a model on new cases."""


@shows_keywords(EvaluateOptions)
def evaluate(
    model: FittedModel | PathLike, data: Any, **given: Unpack[EvaluateOptions]
) -> Evaluation:
    """Say how a model does on new cases, and how far they have drifted. Nothing is refitted.

    `model` is a `Model` or its file, and `data` a path or a frame. Accuracy is measured on the
    rows whose group is known; drift needs no groups.
    """
    options = check_options(EvaluateOptions, given)
    model = model if isinstance(model, FittedModel) else FittedModel.read(model)
    schema, reports = model.schema, as_list(options["out"])
    for report in reports:
        check_report_path(report)
    with connect(options["scheduler"]) as cluster, naming(schema.variables, schema.groups):
        table = open_table(data, Reading.of(options), wanted=schema.columns, cluster=cluster)
        inputs = (*model.inputs, *table.paths)
        check_outputs(reports, inputs)
        columns = _columns(model, table, options)
        fields = NewCaseFields.bind(table, schema, columns, options["where"])
        found = gather(model, table, fields, options["extrapolate"])
    _check_cases(found, table, options)

    output = [
        *_accounts(model, table, found, columns),
        *drift_tables(model, found, _size(found, columns)),
    ]
    if found.scores.tally.classified.any():
        sampling = Sampling(columns.subject is not None, columns.survey_weights is not None)
        output += accuracy_tables(
            model, found.scores, sampling if fields.sampling.columns else None
        )
    settings = shared_settings(EvaluateOptions, options, data, "", None) | {
        **{role: getattr(columns, role) for role in DESIGN_ROLES},
        "group": fields.group and fields.group.name,
        "model": model.name,
        "method": model.method,
        "validation": NEW,
        "validated": model.training and model.training.validation,
    }
    results = Results("evaluation", settings, collect(output), table.variable_labels, inputs, model)
    evaluation = Evaluation(results, lang=options["lang"], to_frame=frames_like(data))
    for report in reports:
        evaluation.save(report)
    return evaluation


def _columns(model: FittedModel, table: DataTable, options: Options) -> Columns:
    """A column keeps the role that it had in training, unless the options say otherwise."""
    for first, second in (("weights", "survey_weights"), ("subject", "independent")):
        if options[first] and options[second]:
            raise not_both(first, second, at_fault=first)
    named = {r: table.finder.find(options[r]) for r in ("group", *DESIGN_ROLES) if options[r]}
    trained = dict(model.training.design) if model.training else {}
    if named.keys() & {"weights", "survey_weights"}:
        trained = {role: name for role, name in trained.items() if "weights" not in role}
    if options["independent"]:
        trained.pop("subject", None)
    roles: dict[str, Any] = {role: table.finder.get(name) for role, name in trained.items()} | named
    columns = replace(Columns(model.schema.group, model.schema.columns), **roles)
    return with_file_weights(table, with_file_survey_weights(table, columns))[0]


def _check_cases(found: Gathered, table: DataTable, options: Options) -> None:
    if found.cases["used"] or found.cases["unscored"]:
        return
    if options["where"] is None or not sum(table.heights):
        raise no_rows(table.name)
    message = _(
        "No row of {table} meets {--where}: {condition}. Loosen the condition.",
        table=table.name,
        condition=options["where"],
    )
    raise OptionError(message, "where")


def _size(found: Gathered, columns: Columns) -> float:
    """How many independent cases these are worth: by Kish (1965), and a subject counts once."""
    size = float(found.cases["used"] + found.cases["unscored"])
    if columns.survey_weights:
        size = size**2 / found.squared_weights
    return min(size, len(np.unique(np.concatenate(found.subjects)))) if found.subjects else size


def _accounts(model: FittedModel, table: DataTable, found: Gathered, columns: Columns) -> Output:
    """What became of every row."""
    cases: Counter[str] = found.cases
    counts = {"read": cases["filtered"] + cases["unscored"] + cases["used"]}
    counts |= {status: cases[status] for status in _STATUSES}
    yield "cases", Table.of(status=list(counts), count=[round(n) for n in counts.values()])
    trained = as_counts(model.training.counts) if model.training else np.nan
    sizes = as_counts(found.scores.tally.classified)
    yield "groups", Table.of(group=model.groups, count=sizes, training_count=trained)
    yield from (Note("cases", "reading", text) for text in table.notes)
    if found.unusable:
        text = _("The model cannot use these values: {values}.", values=some_of(found.unusable))
        yield Note("cases", "unusable", text)
    if cases["too_far"]:
        text = _(
            "Cases too far outside the training range to be scored: {count:,}. To score them all "
            "the same, use {--extrapolate}.",
            count=round(cases["too_far"]),
        )
        yield Note("cases", "too_far", text)
    if found.other_groups:
        text = _(
            "Cases of groups that the model lacks count for drift, but not for accuracy: {groups}.",
            groups=some_of(found.other_groups),
        )
        yield Note("cases", "other_groups", text)
    if weights := columns.weights or columns.survey_weights:
        yield Note("cases", "weights", _("The rows are weighted by '{column}'.", column=weights))
    if columns.subject:
        text = _(
            "Rows with the same '{column}' are one subject's, and the tests allow for that.",
            column=columns.subject,
        )
        yield Note("cases", "subject", text)
    for role, name in model.training.design.items() if model.training else ():
        if not (getattr(columns, role) or table.finder.get(name)):
            text = _(
                "In training, {option} was '{column}', but this table has no such column.",
                option=flag(role),
                column=name,
            )
            yield Note("cases", "design_absent", text)
