"""Single cases: those that were misclassified, their names, and their validated predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from discrim.data import ScoredCounts, write_scored
from discrim.errors import naming
from discrim.files import PathLike, check_outputs
from discrim.i18n import _
from discrim.numerics.decision import Decision
from discrim.tables import Note, Output, Table, as_column
from discrim.validation.record import MOST_ERRORS, CasePredictions, Record
from discrim.workflows.inputs import Inputs
from discrim.workflows.model import Model


def misclassified(record: Record, groups: Sequence[str], decision: Decision) -> Output:
    errors, names = record.errors.listed(), as_column(groups)
    rows, actual, predicted = errors.cases
    table = Table.of(
        row=rows + 1,
        id=np.full(len(rows), None),
        group=names[actual],
        predicted=names[predicted],
        probability=np.nan if decision.priors is None else np.exp(errors.confidence),
    )
    yield "misclassified", table
    if len(table) == MOST_ERRORS:
        text = _("At most {most:,} errors are listed.", most=MOST_ERRORS)
        yield Note("misclassified", "most_confident", text)


def with_ids(tables: Mapping[str, Table], inputs: Inputs) -> dict[str, Table]:
    """The lists of cases get `id` after `row`. A test set need not have the column."""
    named, column = dict(tables), inputs.columns.id
    tested = inputs.test_rows.table if inputs.test_rows else inputs.table
    sources = {"least_typical": inputs.table, "misclassified": tested}
    for name, source in sources.items():
        if column is not None and name in tables and (found := source.finder.get(column)):
            cases = tables[name]
            ids = as_column(source.cells_at(found, cases["row"] - 1))
            rest = {key: cells for key, cells in cases.columns.items() if key != "id"}
            named[name] = Table({"row": cases["row"], "id": ids} | rest)
    return named


def write_scores(
    model: Model, inputs: Inputs, validated: Sequence[CasePredictions], path: PathLike, lang: str
) -> ScoredCounts:
    """The input's rows as the model scores them, and as validation did."""
    check_outputs([path], inputs.paths)
    n_rows, beside = sum(inputs.table.heights), None
    if validated:
        beside = _validated_columns(CasePredictions.join(validated), model, n_rows)
    with naming(model.schema.variables, model.groups):
        counts = write_scored(inputs.table, model.schema, model.scoring, path, lang, beside=beside)
    if not validated:
        remark = _("With this many rows, the scored file has no validated predictions.")
        counts = replace(counts, remarks=(*counts.remarks, remark))
    return counts


def _validated_columns(cases: CasePredictions, model: Model, n_rows: int) -> pl.DataFrame:
    """For each row of the table; null in those that took no part."""
    predicted, chances = cases.predicted, {}
    if cases.log_posteriors is not None:
        posteriors = np.exp(cases.log_posteriors)
        predicted = np.where(model.decision.undecided(posteriors), -1, predicted)
        chances = {f"cv_p_{name}": row for name, row in zip(model.groups, posteriors, strict=True)}
    names = pl.Series([*model.groups, None], dtype=pl.String).gather(predicted)
    # A row of several cases keeps its first fold.
    rows, first = np.unique(cases.rows.row_array(), return_index=True)
    places = pl.repeat(None, n_rows, dtype=pl.Int64, eager=True).scatter(rows, first)
    columns = pl.DataFrame({"cv_predicted": names, **chances}, nan_to_null=True)
    return columns.select(pl.all().gather(places))
