"""Which of the candidate columns are predictors, and why the others are left out."""

from collections.abc import Sequence, Set
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import polars as pl

from discrim.data import limits
from discrim.data.columns.detection.identifiers import lies_in_groups
from discrim.data.columns.detection.kinds import (
    check_not_measurements,
    check_one_scale,
    reason_to_leave_out,
)
from discrim.data.columns.detection.profile import ColumnProfile
from discrim.data.columns.detection.roles import Roles
from discrim.data.columns.detection.table_profile import TableProfile
from discrim.data.columns.fields import Field
from discrim.data.columns.membership import Grouping, request_for
from discrim.data.sources.table import READING, DataTable
from discrim.errors import LEAVE_OUT_OF_TABLE, DataError
from discrim.i18n import Message, _
from discrim.numerics.arrays import Floats


def choose_predictors(
    table: DataTable, roles: Roles, found: TableProfile, incomplete: str, in_terms: Set[str]
) -> tuple[list[Field], dict[str, Message]]:
    """The predictors, each read as its kind, and the reason for each column that is left out."""
    predictors, dropped = [], {}
    named = roles.declared | roles.numeric | in_terms
    for field in roles.candidates:
        profile = found.columns[field.name]
        kind = roles.kind_of(field, profile)
        if kind == "categorical" and not (field.categorical or profile.declared):
            check_not_measurements(field.name, profile)
        if not (roles.chosen or field.name in named):
            if reason := reason_to_leave_out(field.name, kind, profile, field.notation):
                dropped[field.name] = reason
                continue
        elif kind == "other":
            message = _(
                "Column '{column}' holds neither numbers nor text, so it cannot be a predictor.",
                column=field.name,
            )
            raise DataError(message)
        if kind != "numeric":
            field = replace(
                field,
                categorical=kind == "categorical",
                date=kind == "date",
                duration=kind == "duration",
            )
        predictors.append(field)
    if not roles.chosen:
        dropped |= _mostly_missing(table, roles.grouping, predictors, found, incomplete, in_terms)
    predictors = [field for field in predictors if field.name not in dropped]
    for field in predictors:
        check = _check_levels if field.categorical else check_one_scale
        check(field.name, found.columns[field.name])
    return predictors, dropped


def may_lack_values(field: Field, profile: ColumnProfile) -> bool:
    """Whether some row may have no usable value."""
    mistyped = not field.categorical and (profile.words or profile.dates or profile.faults)
    return bool(profile.missing or mistyped or field.date or field.duration)


def _check_levels(name: str, profile: ColumnProfile) -> None:
    if profile.spellings is None and profile.n_values > 2 * limits.LEVELS:
        raise limits.too_many_levels(name)
    # Some methods would refuse such a column, and the others would validate at 100%.
    if profile.numbering and lies_in_groups(profile.numbering):
        message = _(
            "'{column}' gives the answer away: each of its {count:,} values lies in one group. "
            "{remedy}",
            remedy=LEAVE_OUT_OF_TABLE,
            column=name,
            count=profile.numbering.n_values,
        )
        raise DataError(message)


def _mostly_missing(
    table: DataTable,
    grouping: Grouping,
    predictors: Sequence[Field],
    found: TableProfile,
    incomplete: str,
    in_terms: Set[str],
) -> dict[str, Message]:
    """The columns that most cases lack; under `drop`, further ones until half are complete."""
    missing = {
        name: profile.missing
        for name, profile in found.columns.items()
        if profile.missing and name not in in_terms
    }
    gappy = sorted((f for f in predictors if f.name in missing), key=lambda f: -missing[f.name])
    labelled = found.tally.used
    if sum(missing[field.name] for field in gappy) <= labelled / 2:
        return {}
    if incomplete == "drop":
        visit = partial(_complete_cases, grouping, gappy)
        complete = reduce(np.add, table.scan(READING, visit, request_for(grouping, gappy)))
        count = int(np.argmax(complete >= labelled / 2))
    else:
        count = sum(missing[field.name] > labelled / 2 for field in gappy)
    return {
        field.name: _("missing in {share:.0%} of the cases", share=missing[field.name] / labelled)
        for field in gappy[: min(count, len(predictors) - 1)]
    }


def _complete_cases(
    grouping: Grouping, fields: Sequence[Field], number: int, chunk: pl.DataFrame
) -> Floats:
    """The labelled cases that are complete once the first 0, 1, 2, ... fields are left out."""
    members = grouping.read(chunk)
    last_gap = np.zeros(chunk.height, dtype=np.intp)
    for position, field in enumerate(fields, 1):
        last_gap[field.read(chunk).is_missing()] = position
    weights = members.labelled * (1.0 if members.weights is None else members.weights)
    return np.bincount(last_gap, weights, len(fields) + 1).cumsum(dtype=np.float64)
