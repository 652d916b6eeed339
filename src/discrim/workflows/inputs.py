"""The labelled cases of a workflow, and those of its test set."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from discrim.data import Cluster, DataTable, Labelled, Schema, open_table, prepare, prepare_test
from discrim.data.columns.detection.roles import with_file_survey_weights
from discrim.data.columns.sampling import with_sampling, with_sampling_columns, with_test_sampling
from discrim.data.rows.holdout import open_test_table
from discrim.data.rows.overlap import check_overlap
from discrim.data.rows.selection import ChosenRows
from discrim.errors import DataError
from discrim.i18n import _
from discrim.numerics.cases import Cases
from discrim.options.decision import groups_named
from discrim.options.declaration import Options
from discrim.options.rows import Holdout
from discrim.options.table import Columns, Reading
from discrim.tables import Note
from discrim.workflows.accounting import input_notes, notes_on_test_set


@dataclass(frozen=True)
class Inputs:
    table: DataTable  # with all its rows
    labelled: Labelled
    columns: Columns
    test_rows: ChosenRows | None
    notes: list[Note]

    @property
    def paths(self) -> tuple[Path, ...]:
        """Files that no output may replace."""
        return self.table.paths + (self.test_rows.table.paths if self.test_rows else ())

    @property
    def settings(self) -> dict[str, str | None]:
        """The columns of the design that are in force, named or found."""
        subject = self.columns.subject if self.labelled.sampling.clustered else None
        return {"subject": subject, "survey_weights": self.columns.survey_weights}

    def column_of(self, variable: int) -> str:
        """For advice to leave a variable out, which only a whole column can be."""
        return self.labelled.schema.encoding[variable].columns[-1]

    def read_test_cases(self, schema: Schema) -> Cases | None:
        """Adds to the `notes`. Rows are lost only to gaps in the columns of this schema."""
        if self.test_rows is None:
            return None
        table = self.test_rows.table
        tested = self.test_rows.account(prepare_test(table, schema, self.columns))
        tested = with_test_sampling(tested, table, self.columns, self.labelled)
        self.notes.extend(notes_on_test_set(table, tested))
        return tested.cases


def read_inputs(
    data: Any, columns: Columns, holdout: Holdout, options: Options, cluster: Cluster | None = None
) -> Inputs:
    reading, where = Reading.of(options), options["where"]
    wanted = (columns.group, *columns.variables)
    table = open_table(data, reading, wanted=wanted, cluster=cluster)
    columns = with_file_survey_weights(table, replace(columns, named_groups=groups_named(options)))
    rows = ChosenRows(table) if where is None else ChosenRows(table).where(where, columns)
    named, columns = columns.subject is not None, with_sampling_columns(rows.table, columns)
    rows, test_rows = rows.weighted(columns, training=True), None
    if holdout.share is not None:
        rows, test_rows = rows.split_share(holdout.share, holdout.seed, columns)
    elif holdout.source is None and holdout.condition is not None:
        rows, test_rows = rows.split_where(holdout.condition, columns)

    labelled = rows.account(prepare(rows.table, columns))
    _check_replicates(labelled)
    labelled = with_sampling(labelled, rows.table, columns, named)
    if holdout.source is not None:
        test_rows = ChosenRows(open_test_table(holdout, reading, wanted, cluster))
        if holdout.condition is not None:
            test_rows = test_rows.where(holdout.condition, columns, "test_where")
        elif where is not None:
            test_rows = test_rows.where_as_in(table, where, columns)
        test_rows = test_rows.weighted(columns, training=False)
        shared = check_overlap(rows.table, test_rows.table, labelled.schema, columns)
        labelled = replace(labelled, notes=(*labelled.notes, *shared))
    return Inputs(table, labelled, columns, test_rows, input_notes(table, labelled))


def _check_replicates(labelled: Labelled) -> None:
    if labelled.counts["used"] == len(labelled.schema.groups):
        message = _(
            "Each group of '{column}' has one case, so nothing shows how cases vary within a "
            "group. Choose a column whose values several cases share, or add cases.",
            column=labelled.schema.group,
        )
        raise DataError(message)
