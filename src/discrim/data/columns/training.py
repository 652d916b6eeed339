"""From a labelled table to a schema and its cases."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from discrim.data import limits
from discrim.data.columns.detection.kinds import mixed_column_note
from discrim.data.columns.detection.missing_cells import (
    check_no_doubtful_codes,
    detect_missing,
    notes_on_missing,
)
from discrim.data.columns.detection.predictors import choose_predictors, may_lack_values
from discrim.data.columns.detection.roles import Roles, assign_roles, with_file_weights
from discrim.data.columns.detection.table_profile import TableProfile, profile_table
from discrim.data.columns.encoding import Encoder, make_cases
from discrim.data.columns.fields import Field, bind_all
from discrim.data.columns.group_checks import check_group_values, check_two_groups, note_lost_groups
from discrim.data.columns.learning import learn
from discrim.data.columns.levels import (
    Level,
    case_may_matter,
    categorical_column,
    find_levels,
    spelling_notes,
)
from discrim.data.columns.membership import Grouping
from discrim.data.columns.missingness import Missingness, count_missingness, tested_by_subject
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
from discrim.data.values.names import as_number, value_key
from discrim.errors import DataError, some_of
from discrim.i18n import Message, _
from discrim.numerics.cases import Cases
from discrim.numerics.survey import INDEPENDENT, Sampling
from discrim.options.table import Columns
from discrim.tables import Table

Note = tuple[str, Message]


@dataclass(frozen=True)
class Labelled:
    schema: Schema
    cases: Cases
    counts: Mapping[str, int]
    dropped: tuple[tuple[str, Message], ...] = ()
    notes: tuple[Note, ...] = ()
    missingness: Table | None = None
    sampling: Sampling = INDEPENDENT

    def noting(self, *notes: Note) -> "Labelled":
        return replace(self, notes=(*self.notes, *notes))


def prepare(table: DataTable, columns: Columns) -> Labelled:
    columns, weights_note = with_file_weights(table, columns)
    terms = parse_terms(columns.terms, table.finder)
    check_term_columns(terms, set(table.columns) - {table.finder.find(columns.group)})
    roles = assign_roles(table, reading_terms(columns, terms, table.finder))
    roles, found = detect_missing(table, roles)
    if not sum(table.heights):
        raise no_rows(table.name)
    group, in_terms = roles.grouping.group, columns_of(terms).keys()
    check_group_values(group, _levels(roles, group, found.all_groups), columns.groups)
    predictors, dropped = choose_predictors(table, roles, found, columns.incomplete, in_terms)

    # A column that is left out must not cost the rows that lack it, so they are counted again.
    while True:
        predictors = [field for field in predictors if field.name not in dropped]
        checked = [f for f in predictors if may_lack_values(f, found.columns[f.name])]
        missingness = _missingness(table, columns, roles, found, checked)
        keeps = missingness.keeps(columns.incomplete, columns.bins_missing)
        lacking = missingness.lacking_in_a_group() if keeps else {}
        lacking = {name: why for name, why in lacking.items() if name not in in_terms}
        if lacking and (not roles.chosen or len(lacking) == len(predictors)):
            dropped |= lacking
            continue
        categorical = [field for field in predictors if field.categorical]
        used = _profile_used(table, roles.grouping, found, categorical, [] if keeps else checked)
        target = _group_column(roles, used.groups)
        check_two_groups(target, missingness)
        levels = {f.name: _levels(roles, f, used.columns[f.name].spellings) for f in categorical}
        constant = [name for name in levels if len(levels[name]) < 2]
        gappy = missingness.by_column()
        costly = [name for name in constant if name in gappy]
        dropped |= dict.fromkeys(costly or constant, _("constant"))
        kept = [field for field in predictors if field.name not in dropped]
        check_term_columns(terms, {field.name for field in kept})
        if not kept:
            raise _no_predictors(table, dropped)
        if not costly:
            break

    check_no_doubtful_codes(roles, found, kept)
    described = _predictor_columns(table, columns, roles, found, kept, levels, missingness)
    schema = Schema(target, described, roles.common_missing, fills=columns.incomplete != "drop")
    limits.check_variables(len(schema.variables))
    positions = [schema.position[name] for name in gappy]
    encoder = Encoder.bind(table, schema, roles.grouping, positions, len(kept) if keeps else 0)
    encoder, indicators = learn(table, encoder, terms, missingness, used.tally.used_rows)
    dropped = {name: dropped[name] for name in table.columns if name in dropped}
    notes = (
        *([("file_weights", weights_note)] if weights_note else []),
        *missingness.notes(keeps, columns.bins_missing),
        *note_lost_groups(target, missingness.groups),
        *notes_on_missing(roles, found, kept),
        *_mixed_notes(roles, found),
        *spelling_notes(levels | {group.name: _levels(roles, group, used.groups)}),
    )
    return Labelled(
        encoder.schema,
        make_cases(table, encoder, used.tally.used_rows),
        used.tally.counts() | {"filled": round(missingness.incomplete.sum()) * keeps},
        (*dropped.items(), *(() if columns.bins_missing else indicators.items())),
        notes,
        missingness.table(),
    )


def _missingness(
    table: DataTable, columns: Columns, roles: Roles, found: TableProfile, checked: Sequence[Field]
) -> Missingness:
    target = _group_column(roles, found.groups)
    (group,) = bind_all(table, [target], roles.common_missing)
    grouping = replace(roles.grouping, group=group)
    counted = count_missingness(table, grouping, target.levels or (), checked)
    sampling = SamplingFields(columns.subject, columns.strata)
    return tested_by_subject(counted, table, grouping, checked, sampling)


def _profile_used(
    table: DataTable,
    grouping: Grouping,
    found: TableProfile,
    categorical: Sequence[Field],
    complete_in: Sequence[Field],
) -> TableProfile:
    """The groups and levels of the rows that are used. Mostly the first pass has counted them."""
    if complete_in or any(found.columns[field.name].spellings is None for field in categorical):
        return profile_table(table, grouping, categorical, complete_in)
    return found


def _levels(roles: Roles, field: Field, spellings: Counter[str] | None) -> list[Level]:
    """Letter case counts where --groups lists both spellings, or --categorical asks for it."""
    asked = field.name in roles.declared and not field.notation.labels
    cased = field.cased or (asked and case_may_matter(spellings or {}))
    levels = find_levels(spellings or {}, field.notation, cased)
    if spellings is None or (len(levels) > limits.LEVELS and field is not roles.grouping.group):
        raise limits.too_many_levels(field.name)
    return levels


def _group_column(roles: Roles, spellings: Counter[str]) -> Column:
    field, merged = roles.grouping.group, roles.merged
    if merged is None:
        column = categorical_column(field.name, _levels(roles, field, spellings))
    else:
        present = {field.code(spelling) for spelling in spellings}
        names = tuple(name for code, name in enumerate(merged.levels or ()) if code in present)
        values = {name: cells for name, cells in merged.values.items() if name in names}
        column = replace(merged, levels=names, values=values)
    return _with_codes(column, field, roles)


def _predictor_columns(
    table: DataTable,
    columns: Columns,
    roles: Roles,
    found: TableProfile,
    predictors: Sequence[Field],
    levels: Mapping[str, Sequence[Level]],
    missingness: Missingness,
) -> tuple[Column, ...]:
    excluded = set(map(table.finder.find, columns.exclude))  # A term may still need them.
    checked = dict(zip(missingness.columns, missingness.ranges.tolist(), strict=True))
    described = []
    for field in predictors:
        name, profile, labels = field.name, found.columns[field.name], field.notation.labels
        label, replaced = table.variable_labels.get(name, ""), name in excluded
        if field.categorical:
            column = replace(categorical_column(name, levels[name]), label=label, replaced=replaced)
        else:
            ends = checked.get(name) or (profile.extremes.low, profile.extremes.high)
            column = Column(
                name,
                labels=labels
                and {code: labels[code] for code in labels if as_number(code) is not None},
                date=field.date,
                duration=field.duration,
                percent=profile.percents > 0,
                range=rounded_outward(*ends),
                label=label,
                replaced=replaced,
            )
        described.append(_with_codes(column, field, roles))
    return with_base_levels(described, columns.base_level, table)


def _with_codes(column: Column, field: Field, roles: Roles) -> Column:
    """The column with what new tables must know of its missing values."""
    notation = field.notation
    if not (notation.missing or notation.literal):
        return column
    own = notation.missing - set(map(value_key, roles.common_missing))
    return replace(column, missing=tuple(sorted(own)), literal=tuple(sorted(notation.literal)))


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


def _mixed_notes(roles: Roles, found: TableProfile) -> Iterator[Note]:
    for field in roles.candidates:
        profile = found.columns[field.name]
        guessed = profile.words and not (field.categorical or profile.declared)
        is_text = guessed and roles.kind_of(field, profile) == "categorical"
        if is_text and (text := mixed_column_note(field.name, profile)):
            yield "mixed_column", text
