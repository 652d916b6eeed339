"""From a labelled table to a schema and its cases."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from discrim.data import limits
from discrim.data.columns.detection.kinds import mixed_column_note
from discrim.data.columns.detection.missing_codes import detect_missing, notes_on_marks
from discrim.data.columns.detection.predictors import Predictor, choose_predictors
from discrim.data.columns.detection.roles import Roles, assign_roles, with_file_weights
from discrim.data.columns.detection.table_profile import Census, TableProfile, take_census
from discrim.data.columns.encoding import Encoder, make_cases
from discrim.data.columns.fields import Field, bind_all
from discrim.data.columns.learning import learn
from discrim.data.columns.levels import (
    Level,
    case_may_matter,
    categorical_column,
    find_levels,
    spelling_notes,
)
from discrim.data.columns.missing_by_subject import tested_by_subject
from discrim.data.columns.missingness import Missingness, count_missing_values
from discrim.data.columns.ranges import rounded_outward
from discrim.data.columns.sampling_fields import SamplingFields
from discrim.data.columns.schema import Column, Schema
from discrim.data.columns.terms import (
    check_term_columns,
    columns_of,
    parse_terms,
    reading_terms,
    with_base_levels,
)
from discrim.data.sources.table import DataTable, no_rows
from discrim.data.values.names import as_number, is_total, value_key
from discrim.errors import DataError, OptionError, some_of, suggestion
from discrim.i18n import Message, _
from discrim.numerics.cases import Cases
from discrim.numerics.survey import INDEPENDENT, Sampling
from discrim.options.table import Columns
from discrim.tables import Table

Note = tuple[str, Message]

_CONSTANT = _("constant")


@dataclass(frozen=True)
class Labelled:
    schema: Schema
    cases: Cases
    counts: Mapping[str, int]
    dropped: tuple[tuple[str, Message], ...] = ()
    notes: tuple[Note, ...] = ()
    missingness: Table | None = None
    sampling: Sampling = INDEPENDENT


def prepare(table: DataTable, columns: Columns) -> Labelled:
    columns, note = with_file_weights(table, columns)
    labelled = _prepare(table, columns)
    return replace(labelled, notes=(("file_weights", note), *labelled.notes)) if note else labelled


def _prepare(table: DataTable, columns: Columns) -> Labelled:
    terms = parse_terms(columns.terms, table.finder)
    check_term_columns(terms, set(table.columns) - {table.finder.find(columns.group)})
    roles = assign_roles(table, reading_terms(columns, terms, table.finder))
    roles, inventory = detect_missing(table, roles)
    if not sum(table.heights):
        raise no_rows(table.name)
    _check_group_values(roles, inventory, columns.groups)
    in_terms = columns_of(terms).keys()
    predictors, dropped = choose_predictors(table, roles, inventory, columns.incomplete, in_terms)

    missingness = _missingness(table, columns, roles, inventory, predictors)
    if keeps := missingness.keeps(columns.incomplete, columns.bins_missing):
        lacking = {
            k: why for k, why in missingness.lacking_in_a_group().items() if k not in in_terms
        }
        if len(lacking) == len(predictors):
            raise _no_predictors(table, dropped | lacking)
        if lacking and not roles.chosen:
            return _without(table, columns, lacking, dropped)
    census = _count_used(table, roles, inventory, predictors, keeps)
    target = _group_column(roles, census.groups)
    _check_groups(target, missingness)

    levels = _levels(roles, census, predictors)
    constant = {name: _CONSTANT for name, found in levels.items() if len(found) < 2}
    kept = [predictor for predictor in predictors if predictor.field.name not in constant]
    check_term_columns(terms, {predictor.field.name for predictor in kept})
    if constant.keys() & missingness.by_column():
        # Such a column adds nothing, so it must not cost the rows that lack it.
        return _without(table, columns, constant, dropped)
    dropped |= constant
    if not kept:
        raise _no_predictors(table, dropped)

    described = _predictor_columns(table, columns, roles, kept, levels, missingness)
    schema = Schema(target, described, roles.common_missing, fills=columns.incomplete != "drop")
    limits.check_variables(len(schema.variables))
    gappy = [schema.position[name] for name in missingness.by_column()]
    encoder = Encoder.bind(table, schema, roles.grouping, gappy, len(kept) if keeps else 0)
    encoder, indicators = learn(table, encoder, terms, missingness, census.tally.used_rows)
    group = roles.grouping.group
    levels[group.name] = _levels_of(group, census.groups, roles)
    notes = (
        *missingness.notes(keeps, columns.bins_missing),
        *_lost_groups(missingness.groups, schema),
        *notes_on_marks(roles, inventory, kept),
        *_mixed_notes(roles, inventory),
        *spelling_notes(levels),
    )
    return Labelled(
        encoder.schema,
        make_cases(table, encoder, census.tally.used_rows),
        census.tally.counts() | {"filled": round(missingness.incomplete.sum()) * keeps},
        (*_in_order(table, dropped), *(() if columns.bins_missing else indicators.items())),
        notes,
        missingness.table(),
    )


def _missingness(
    table: DataTable,
    columns: Columns,
    roles: Roles,
    inventory: TableProfile,
    predictors: Sequence[Predictor],
) -> Missingness:
    target = _group_column(roles, inventory.groups)
    (group,) = bind_all(table, [target], roles.common_missing)
    checked = [predictor.field for predictor in predictors if predictor.needs_check]
    grouping = replace(roles.grouping, group=group)
    found = count_missing_values(table, grouping, target.levels or (), checked)
    if columns.subject is None:
        return found
    sampling = SamplingFields(columns.subject, columns.strata)
    return tested_by_subject(found, table, grouping, checked, sampling)


def _predictor_columns(
    table: DataTable,
    columns: Columns,
    roles: Roles,
    predictors: Sequence[Predictor],
    levels: Mapping[str, Sequence[Level]],
    missingness: Missingness,
) -> tuple[Column, ...]:
    excluded = set(map(table.finder.find, columns.exclude))  # A term may still need them.
    checked = dict(zip(missingness.columns, missingness.extremes.tolist(), strict=True))
    described = []
    for predictor in predictors:
        name, profile = predictor.field.name, predictor.profile
        more: dict[str, Any] = {
            "label": table.variable_labels.get(name, ""),
            "replaced": name in excluded,
        }
        if not predictor.field.categorical:
            ends = checked.get(name) or (profile.extent.low, profile.extent.high)
            more |= {"range": rounded_outward(*ends), "percent": profile.percents > 0}
        described.append(_describe(predictor.field, levels, roles, **more))
    return with_base_levels(described, columns.base_level, table)


def _levels_of(field: Field, spellings: Counter[str], roles: Roles) -> list[Level]:
    """Letter case counts where --groups lists both spellings, or --categorical asks for it."""
    asked = field.name in roles.declared and not field.notation.labels
    return find_levels(
        spellings, field.notation, field.cased or (asked and case_may_matter(spellings))
    )


def _levels(
    roles: Roles, census: Census, predictors: Sequence[Predictor]
) -> dict[str, list[Level]]:
    levels = {}
    for field in (predictor.field for predictor in predictors if predictor.field.categorical):
        levels[field.name] = _levels_of(field, census.levels[field.name], roles)
        if len(levels[field.name]) > limits.LEVELS:
            raise limits.too_many_levels(field.name)
    return levels


def _without(
    table: DataTable, columns: Columns, useless: dict[str, Message], dropped: dict[str, Message]
) -> Labelled:
    reasons = dropped | useless
    variables = tuple(name for name in columns.variables if table.finder.find(name) not in reasons)
    if columns.variables and not variables:
        raise _no_predictors(table, reasons)
    fewer = replace(columns, variables=variables, exclude=(*columns.exclude, *reasons))
    result = _prepare(table, fewer)
    reasons |= dict(result.dropped)
    return replace(result, dropped=tuple((dict(_in_order(table, reasons)) | reasons).items()))


def _in_order(table: DataTable, dropped: Mapping[str, Message]) -> tuple[tuple[str, Message], ...]:
    return tuple((name, dropped[name]) for name in table.columns if name in dropped)


def _count_used(
    table: DataTable,
    roles: Roles,
    inventory: TableProfile,
    predictors: Sequence[Predictor],
    keeps: bool,
) -> Census:
    checked = [predictor.field for predictor in predictors if predictor.needs_check and not keeps]
    categorical = [predictor for predictor in predictors if predictor.field.categorical]
    levels = {
        predictor.field.name: predictor.profile.spellings
        for predictor in categorical
        if predictor.profile.spellings is not None
    }
    if not checked and len(levels) == len(categorical):
        return Census(inventory.tally, inventory.groups, levels)
    fields = [predictor.field for predictor in categorical]
    return take_census(table, roles.grouping, checked, fields)


def _with_codes(column: Column, field: Field, roles: Roles) -> Column:
    """The column with what new tables must know of its missing values."""
    notation = field.notation
    if not (notation.missing or notation.literal):
        return column
    own = notation.missing - set(map(value_key, roles.common_missing))
    return replace(column, missing=tuple(sorted(own)), literal=tuple(sorted(notation.literal)))


def _describe(
    field: Field, levels: Mapping[str, Sequence[Level]], roles: Roles, **more: Any
) -> Column:
    if field.categorical:
        column = replace(categorical_column(field.name, levels[field.name]), **more)
        return _with_codes(column, field, roles)
    labels = field.notation.labels
    numbered = {code: label for code, label in labels.items() if as_number(code) is not None}
    column = Column(field.name, labels=numbered, date=field.date, duration=field.duration, **more)
    return _with_codes(column, field, roles)


def _group_column(roles: Roles, spellings: Counter[str]) -> Column:
    field, merged = roles.grouping.group, roles.merged
    if merged is None:
        return _describe(field, {field.name: _levels_of(field, spellings, roles)}, roles)
    present = {field.code(spelling) for spelling in spellings}
    names = tuple(name for code, name in enumerate(merged.levels or ()) if code in present)
    values = {name: cells for name, cells in merged.values.items() if name in names}
    return _with_codes(replace(merged, levels=names, values=values), field, roles)


def _check_group_values(
    roles: Roles, inventory: TableProfile, groups: Mapping[str, Sequence[str]]
) -> None:
    field = roles.grouping.group
    levels = _levels_of(field, inventory.all_groups, roles)
    if not levels:
        raise DataError(_("The group column '{column}' has no values.", column=field.name))
    known = {key for level in levels for key in (level.key, value_key(level.name, field.cased))}
    for members in groups.values():
        # A merged group may list a code that this sample lacks, but a word is likely mistyped.
        absent = [member for member in members if value_key(member, field.cased) not in known]
        words = [member for member in absent if as_number(member) is None]
        if words or len(absent) == len(members):
            value = (words or absent)[0]
            message = _(
                "The group column '{column}' has no value '{value}'. {hint}",
                column=field.name,
                value=value,
                hint=suggestion(value, [level.name for level in levels]),
            )
            raise OptionError(message, "groups")
    numbers = [as_number(level.key) for level in levels]
    fractions = [level.name for level in levels if "." in level.key]
    if fractions and None not in numbers and not groups and not field.notation.labels:
        message = _(
            "The group column '{column}' holds fractions, such as {value}, so it looks like a "
            "measurement. Choose a column that names each case's group.",
            column=field.name,
            value=fractions[0],
        )
        raise DataError(message)
    if (len(groups) or len(levels)) > limits.GROUPS:
        raise limits.too_many_groups(field.name)
    if not groups:
        _check_no_totals(field.name, levels)


def _check_no_totals(column: str, levels: Sequence[Level]) -> None:
    """Subtotals inside a table would be fitted as cases. There is about one for each group."""
    totals = [level for level in levels if is_total(level.name)]
    others = [level.count for level in levels if level not in totals]
    if totals and len(others) > 1 and totals[0].count <= min(len(others) + 1, max(others) / 2):
        message = _(
            "The group column '{column}' has the value '{value}', which looks like a row of "
            "totals. Delete such rows, or name the groups to keep with {--groups}.",
            column=column,
            value=totals[0].name,
        )
        raise DataError(message)


def _check_groups(target: Column, missingness: Missingness) -> None:
    labelled = missingness.groups
    if len(target.levels or ()) > 1:
        return
    if len(labelled) > 1:
        message = _(
            "Fewer than two groups have a row with no missing value. The most values are missing "
            "in: {columns}. Leave such columns out, or use {--incomplete keep}.",
            columns=missingness.costliest,
        )
    elif labelled:
        message = _(
            "Column '{column}' gives only one group, '{group}'. At least two groups are needed.",
            column=target.name,
            group=labelled[0],
        )
    else:
        message = _("Every row that has a group has a weight of 0, so no cases are left.")
    raise DataError(message)


def _no_predictors(table: DataTable, dropped: Mapping[str, Message]) -> DataError:
    if not dropped:
        return DataError(
            _("{table} has no column left to predict the groups from.", table=table.name)
        )
    reasons = [_("{column} ({reason})", column=name, reason=why) for name, why in dropped.items()]
    message = _(
        "{table} has no usable predictor. These columns were left out: {columns}. Name the "
        "predictors with {--variables}.",
        table=table.name,
        columns=some_of(reasons),
    )
    return DataError(message)


def _lost_groups(labelled: Sequence[str], schema: Schema) -> Iterator[Note]:
    kept = set(map(value_key, schema.groups))
    if lost := [group for group in labelled if value_key(group) not in kept]:
        text = _(
            "These groups are left out, because each of their rows has a missing value: {groups}.",
            groups=some_of(lost),
        )
        yield "group_lost", text


def _mixed_notes(roles: Roles, inventory: TableProfile) -> Iterator[Note]:
    for field, profile in zip(roles.candidates, inventory.profiles, strict=True):
        guessed = profile.words and not (field.categorical or profile.declared)
        is_text = guessed and roles.kind_of(field, profile) == "categorical"
        if is_text and (text := mixed_column_note(field.name, profile)):
            yield "mixed_column", text
