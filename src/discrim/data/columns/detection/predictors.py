"""Which columns are the group, the weights and the predictors."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from discrim.data import limits
from discrim.data.columns.detection.identifiers import lies_in_groups
from discrim.data.columns.detection.kinds import (
    check_not_measurements,
    check_one_scale,
    distinct_values,
    reason_to_leave_out,
)
from discrim.data.columns.detection.profile import ColumnProfile
from discrim.data.columns.detection.roles import Roles
from discrim.data.columns.detection.table_profile import TableProfile, complete_cases
from discrim.data.columns.fields import Field
from discrim.data.columns.membership import Grouping
from discrim.data.sources.table import DataTable
from discrim.errors import LEAVE_OUT_OF_TABLE, DataError
from discrim.i18n import Message, _


@dataclass(frozen=True)
class Predictor:
    field: Field
    profile: ColumnProfile

    @property
    def needs_check(self) -> bool:
        """Whether a row may lack a usable value."""
        profile = self.profile
        mistyped = not self.field.categorical and (profile.words or profile.dates or profile.faults)
        return bool(profile.missing or mistyped or self.field.date or self.field.duration)


def choose_predictors(
    table: DataTable, roles: Roles, inventory: TableProfile, incomplete: str, in_terms: Set[str]
) -> tuple[list[Predictor], dict[str, Message]]:
    """The predictors, and the reason for each column that is left out."""
    predictors, dropped = [], {}
    named = roles.declared | roles.numeric | in_terms
    for field, profile in zip(roles.candidates, inventory.profiles, strict=True):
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
        predictors.append(Predictor(field, profile))
    if not roles.chosen:
        dropped |= _mostly_missing(
            table, roles.grouping, predictors, inventory.tally.used, incomplete, in_terms
        )
    predictors = [predictor for predictor in predictors if predictor.field.name not in dropped]
    for predictor in predictors:
        if not predictor.field.categorical:
            check_one_scale(predictor.field.name, predictor.profile)
        elif predictor.profile.spellings is None and (
            distinct_values(predictor.profile) > 2 * limits.LEVELS
        ):
            raise limits.too_many_levels(predictor.field.name)
        else:
            _check_not_nested(predictor)
    return predictors, dropped


def _check_not_nested(predictor: Predictor) -> None:
    """Some methods would refuse such a column, and the others would validate at 100%."""
    numbering = predictor.profile.numbering
    if numbering and lies_in_groups(numbering):
        message = _(
            "'{column}' gives the answer away: each of its {count:,} values lies in one group. "
            "{remedy}",
            remedy=LEAVE_OUT_OF_TABLE,
            column=predictor.field.name,
            count=numbering.n_values,
        )
        raise DataError(message)


def _mostly_missing(
    table: DataTable,
    grouping: Grouping,
    predictors: Sequence[Predictor],
    labelled: float,
    incomplete: str,
    in_terms: Set[str],
) -> dict[str, Message]:
    """The columns that most cases lack; under `drop`, further ones until half are complete."""
    gappy = sorted(
        (
            predictor
            for predictor in predictors
            if predictor.profile.missing and predictor.field.name not in in_terms
        ),
        key=lambda predictor: -predictor.profile.missing,
    )
    if sum(predictor.profile.missing for predictor in gappy) <= labelled / 2:
        return {}
    if incomplete == "drop":
        complete = complete_cases(table, grouping, [predictor.field for predictor in gappy])
        count = int(np.argmax(complete >= labelled / 2))
    else:
        count = sum(predictor.profile.missing > labelled / 2 for predictor in gappy)
    return {
        predictor.field.name: _(
            "missing in {share:.0%} of the cases", share=predictor.profile.missing / labelled
        )
        for predictor in gappy[: min(count, len(predictors) - 1)]
    }
