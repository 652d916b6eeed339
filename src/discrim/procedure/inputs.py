"""The labelled cases of a workflow, and those of its test set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from discrim.core.cases import Cases
from discrim.data import Cluster, Labelled, Table, open_table, prepare, prepare_test
from discrim.options.table import Columns, Reading
from discrim.procedure.accounting import input_notes, notes_on_test_set
from discrim.report.results import Note


@dataclass(frozen=True)
class Inputs:
    table: Table
    labelled: Labelled
    test: Cases | None
    notes: list[Note]
    paths: tuple[Path, ...]  # files that no output may replace


def read_inputs(
    data: Any, test: Any, reading: Reading, columns: Columns, cluster: Cluster | None = None
) -> Inputs:
    wanted = (columns.group, *columns.variables)
    table = open_table(data, reading, wanted=wanted, cluster=cluster)
    labelled = prepare(table, columns)
    notes = input_notes(table, labelled)
    if test is None:
        return Inputs(table, labelled, None, notes, table.paths)
    test_table = open_table(test, reading, wanted=wanted, cluster=cluster)
    tested = prepare_test(test_table, labelled.schema, columns)
    notes += notes_on_test_set(test_table, tested)
    return Inputs(table, labelled, tested.cases, notes, table.paths + test_table.paths)
