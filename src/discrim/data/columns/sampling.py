"""Subjects, strata and survey weights: which columns hold them, and what they make of the cases."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from discrim.data.columns.detection.column_names import hint_of
from discrim.data.columns.detection.identifiers import is_subject
from discrim.data.columns.detection.roles import assign_roles, named_notation
from discrim.data.columns.detection.table_profile import profile_table
from discrim.data.columns.encoding import TableCases
from discrim.data.columns.fields import Field, bind_all
from discrim.data.columns.membership import Grouping, request_for
from discrim.data.columns.sampling_fields import NO_VALUE, SamplingFields
from discrim.data.columns.schema import Schema
from discrim.data.columns.testing import UNWEIGHTED_TEST
from discrim.data.columns.training import Labelled, Note
from discrim.data.sources.table import READING, DataTable, Request
from discrim.data.values.cells import as_text
from discrim.errors import DataError, OptionError
from discrim.i18n import _
from discrim.numerics.arrays import Floats
from discrim.numerics.cases import ArrayCases, Block, Cases
from discrim.numerics.survey import Sampling, Subjects
from discrim.options.table import Columns
from discrim.options.values import flag, not_both

_ROLES = ("subject", "strata", "survey_weights")
_MOST_ROWS = 2**40  # A smaller key is the position of a row that has no subject.
# Among this many rows of true counts, some would be small.
_MANY_ROWS, _LARGE_WEIGHT = 100, 20


def with_sampling_columns(table: DataTable, columns: Columns) -> Columns:
    """The options with those columns found in the table, and kept from being predictors."""
    find = table.finder.find
    named = {role: find(name) for role in _ROLES if (name := getattr(columns, role)) is not None}
    for role, name in named.items():
        if name == find(columns.group) and role != "strata":
            message = _(
                "'{column}' is the group column, so it cannot be named in {option}.",
                column=name,
                option=flag(role),
            )
            raise OptionError(message, role)
        conflict = "independent" if role == "subject" else "weights"
        if getattr(columns, conflict):
            raise not_both(role, conflict, at_fault=role)
    unwanted = set(named.values()) - set(map(find, columns.variables))
    columns = replace(columns, exclude=(*columns.exclude, *sorted(unwanted)))
    if "subject" not in named and not columns.independent:
        named |= _default_subject(table, columns, set(named.values()))
    return replace(
        columns,
        subject=named.get("subject"),
        strata=named.get("strata"),
        survey_weights=named.get("survey_weights"),
    )


def _default_subject(table: DataTable, columns: Columns, taken: set[str]) -> dict[str, str]:
    """A column that plainly names subjects. Of several, the finest whose rows stand together."""
    wanted = (*columns.variables, *columns.categorical, *columns.numeric, columns.group)
    taken = taken | set(map(table.finder.find, filter(None, (*wanted, columns.weights))))
    if not (hinted := tuple(n for n in table.columns if n not in taken and hint_of(n))):
        return {}
    roles = assign_roles(table, replace(columns, variables=hinted, exclude=()))
    profiles = profile_table(table, roles.grouping, roles.candidates).columns
    sizes = {
        field.name: (profile.numbering.in_runs, profile.numbering.n_values)
        for field, profile in zip(roles.candidates, profiles.values(), strict=True)
        if profile.numbering
        and is_subject(field.name, profile.numbering, roles.kind_of(field, profile) == "numeric")
    }
    return {"subject": max(sizes, key=sizes.__getitem__)} if sizes else {}


def with_sampling(labelled: Labelled, table: DataTable, columns: Columns, named: bool) -> Labelled:
    """The training cases with their design. `named` says that the user chose the subject."""
    fields = _fields(table, columns)
    if not fields.columns:
        return labelled.noting(*_rounded_weights(labelled.cases, columns))
    strata, units = _count_units(table, fields, labelled.schema)
    designed = _attach(labelled, table, replace(fields, known_strata=strata))
    sampling = replace(designed.sampling, clustered=fields.subject is not None, units=units)
    notes = list(_design_notes(fields, sampling))
    if fields.subject is not None:
        subjects = Subjects.of(designed.cases)
        try:
            _check_subjects(subjects, fields.subject, labelled.schema.groups)
        except DataError:
            if named:
                raise
            rest = with_sampling(labelled, table, replace(columns, subject=None), named)
            text = _(
                "Column '{column}' looks like a subject, but some group lies wholly in one of its "
                "values. So the rows are taken as independent, and the results may not hold for "
                "new subjects.",
                column=fields.subject,
            )
            return rest.noting(("subject_unusable", text))
        notes.insert(0, _subject_note(fields.subject, len(subjects), named))
    return replace(designed, sampling=sampling, notes=(*notes, *designed.notes))


def with_test_sampling(
    tested: Labelled, table: DataTable, columns: Columns, training: Labelled
) -> Labelled:
    """The test cases with their subjects and survey weights, where their table has them."""
    subject, strata, weights = (
        table.finder.get(name) if name else None
        for name in (columns.subject, columns.strata, columns.survey_weights)
    )
    # Strata only tell apart the subjects that have the same number.
    present = replace(columns, subject=subject, strata=subject and strata, survey_weights=weights)
    fields = _fields(table, present)
    if columns.survey_weights and not weights:
        tested = tested.noting(UNWEIGHTED_TEST)
    if not fields.columns:
        return tested
    tested = _attach(tested, table, fields)
    if subject and training.sampling.clustered and bool(strata) == bool(columns.strata):
        keys = [Subjects.of(one.cases).keys for one in (tested, training)]
        if shared := np.count_nonzero(np.intersect1d(keys[0], keys[1]) > _MOST_ROWS):
            text = _(
                "Of the {subjects:,} subjects, {count:,} are in the training set too, so this is "
                "not the accuracy for new subjects.",
                count=int(shared),
                subjects=len(keys[0]),
            )
            tested = tested.noting(("shared_subjects", text))
    return tested


def _fields(table: DataTable, columns: Columns) -> SamplingFields:
    return SamplingFields(columns.subject, columns.strata, survey_weights_field(table, columns))


def survey_weights_field(table: DataTable, columns: Columns) -> Field | None:
    """None also for a test table that lacks the column."""
    name = table.finder.get(columns.survey_weights) if columns.survey_weights else None
    return None if name is None else Field(name, named_notation(table, columns, name))


def _count_units(
    table: DataTable, fields: SamplingFields, schema: Schema
) -> tuple[list[int], tuple[int, ...]]:
    """The keys and sizes of the strata that have a case. Their other rows are in the design too."""
    (group,) = bind_all(table, [schema.target], schema.missing)

    def units(number: int, chunk: pl.DataFrame) -> pl.DataFrame:
        """A row for each subject; without subjects, for each stratum with its number of rows."""
        rows = pl.DataFrame({"stratum": fields.stratum_keys(chunk)}).with_columns(
            name=as_text(chunk.get_column(fields.strata or fields.columns[0])),
            unit=fields.subject_keys(chunk, number * _MOST_ROWS) if fields.subject else 1,
            used=~np.isnan(group.read(chunk).array),
        )
        rows = rows.filter(pl.col("stratum") != NO_VALUE)
        if fields.subject:
            return rows.unique(["unit", "used"])
        return rows.group_by("stratum", "used").agg(pl.col("name").first(), pl.col("unit").sum())

    request = request_for(Grouping(group, None), [], fields.columns)
    found = pl.concat(table.scan(READING, units, request))
    found = found.filter(pl.col("used").any().over("stratum"))
    size = pl.col("unit").n_unique() if fields.subject else pl.col("unit").sum()
    strata = found.group_by("stratum").agg(size, pl.col("name").first()).sort("stratum")
    if fields.strata is not None and len(lone := strata.filter(unit=1)):
        message = _(
            "The stratum '{stratum}' in column '{column}' has one sampling unit, which gives no "
            "variance. Merge it with a similar stratum, or leave out {--strata}.",
            stratum=lone["name"][0],
            column=fields.strata,
        )
        raise DataError(message)
    return strata["stratum"].to_list(), tuple(strata["unit"])


def _attach(labelled: Labelled, table: DataTable, fields: SamplingFields) -> Labelled:
    """Survey weights are scaled to add up to the number of rows."""
    cases = _with_fields(labelled.cases, table, fields)
    if fields.weights is None:
        return replace(labelled, cases=cases)
    sums: Floats = cases.map_merge(partial(_weights_by_group, cases.n_groups), operator.add)
    totals, rows = sums
    scale = rows.sum() / totals.sum()
    mean_weights = tuple((scale * totals / np.maximum(rows, 1)).tolist())
    return replace(
        labelled,
        cases=_with_fields(labelled.cases, table, fields.scaled(scale)),
        sampling=Sampling(weighted=True, mean_weights=mean_weights),
    )


def _weights_by_group(n_groups: int, block: Block) -> Floats:
    return np.array([np.bincount(block.y, each, n_groups) for each in (block.weights, None)])


def _with_fields(cases: Cases, table: DataTable, fields: SamplingFields) -> Cases:
    if isinstance(cases, TableCases):
        return replace(cases, encoder=replace(cases.encoder, sampling=fields))
    assert isinstance(cases, ArrayCases)
    starts, rows = table.starts, np.asarray(cases.rows)

    def read(number: int, chunk: pl.DataFrame) -> dict[str, Any]:
        first, last = rows.searchsorted(starts[number : number + 2])
        return fields.read(chunk, starts[number], rows[first:last] - starts[number])

    parts = list(table.scan(READING, read, Request(fields.columns)))
    joined: dict[str, Any] = {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}
    return replace(cases, **joined)


def _check_subjects(subjects: Subjects, column: str, groups: tuple[str, ...]) -> None:
    if len(subjects) < 2:
        message = _(
            "Column '{column}' names one subject, so none is left to validate on. Choose another "
            "column for {--subject}, or leave it out.",
            column=column,
        )
        raise DataError(message)
    if (lone := np.count_nonzero(subjects.counts, axis=0) == 1).any():
        message = _(
            "The group '{group}' lies wholly in one subject of '{column}', so nothing can show "
            "that it is recognised in another. Leave the group out with {--groups}, or leave out "
            "{--subject}.",
            group=groups[int(lone.argmax())],
            column=column,
        )
        raise DataError(message)


def _subject_note(column: str, count: int, named: bool) -> Note:
    values = {"column": column, "count": count}
    if named:
        return "subject", _("Subjects in '{column}': {count:,}.", **values)
    text = _(
        "Rows with the same '{column}' are taken as one subject's ({count:,} subjects), and are "
        "validated and tested together. If they are unrelated, use {--independent}.",
        **values,
    )
    return "subject", text


def _design_notes(fields: SamplingFields, sampling: Sampling) -> Iterator[Note]:
    if fields.weights is not None:
        text = _(
            "The survey weights in '{column}', scaled to the number of rows, weight the fit, the "
            "groups' sizes and the measures.",
            column=fields.weights.name,
        )
        yield "survey_weights", text
    if fields.strata is not None:
        count = len(sampling.units)
        yield "strata", _("Strata in '{column}': {count:,}.", column=fields.strata, count=count)


def _rounded_weights(cases: Cases, columns: Columns) -> Iterator[Note]:
    if columns.weights is None or cases.n_rows < _MANY_ROWS:
        return
    if cases.map_merge(lambda block: block.weight_array().min(), min) >= _LARGE_WEIGHT:
        text = _(
            "The weights in '{column}' are all so large that they look like rounded survey "
            "weights. As counts of cases they make every p-value too small; if they are sampling "
            "weights, name them with {--survey-weights} instead.",
            column=columns.weights,
        )
        yield "rounded_weights", text
