"""The roles that the options and the file give to columns: group, weights, predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from discrim.data.columns.detection.kinds import Kind, kind_of
from discrim.data.columns.detection.profile import ColumnProfile
from discrim.data.columns.fields import Field, bind
from discrim.data.columns.levels import merged_groups
from discrim.data.columns.membership import Grouping
from discrim.data.columns.schema import Column
from discrim.data.sources.table import DataTable
from discrim.data.values.notation import Notation
from discrim.errors import OptionError
from discrim.i18n import Message, _
from discrim.options.table import Columns

Codes = Sequence[tuple[str | None, str]]


@dataclass(frozen=True)
class Roles:
    """The options, with their column names found in the table."""

    grouping: Grouping
    merged: Column | None  # what --groups makes of the group column
    candidates: list[Field]
    chosen: bool  # the user named the predictors
    declared: frozenset[str]  # the user named them as categorical
    numeric: frozenset[str]  # or as numbers
    # Those of --missing and of --literal, each with its column or with None for all.
    named_codes: Codes
    literal_codes: Codes
    named_groups: tuple[str, ...]  # other options speak of them as groups
    guessed: Mapping[str, frozenset[str]]  # by column, the keys of the codes that were found in it

    @property
    def common_missing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(code for name, code in self.named_codes if name is None))

    def kind_of(self, field: Field, profile: ColumnProfile) -> Kind:
        if field.name in self.numeric and not (profile.nested or profile.dates > profile.numbers):
            return "numeric"
        if field.name in self.numeric and profile.clocks:
            return "duration"
        return kind_of(field.name, profile, field.categorical)

    def literal_keys(self, field: Field) -> set[str]:
        return field.notation.keys_of(_codes_for(field.name, self.literal_codes))


def _codes_for(column: str, codes: Codes) -> list[str]:
    return [code for name, code in codes if name in (None, column)]


def assign_roles(table: DataTable, columns: Columns) -> Roles:
    find = table.finder.find
    group = find(columns.group)
    weights = None if columns.weights is None else find(columns.weights)
    variables = list(dict.fromkeys(map(find, columns.variables)))
    excluded, declared = set(map(find, columns.exclude)), frozenset(map(find, columns.categorical))
    numeric = frozenset(map(find, columns.numeric))
    _check_one_role(group, weights, variables, excluded)
    if both := numeric & declared:
        message = _(
            "'{column}' is in both {--numeric} and {--categorical}. Remove it from one of them.",
            column=min(both),
        )
        raise OptionError(message, "numeric")
    missing, literal = (
        [(None if name is None else find(name), code) for name, code in codes]
        for codes in (columns.missing, columns.literal)
    )

    def field(name: str) -> Field:
        notation = table.notation(name)
        if missing:
            notation = notation.with_missing(_codes_for(name, missing))
        nominal = notation.nominal and name not in numeric
        return Field(name, notation, name == group or name in declared or nominal)

    target, merged = field(group), None
    target = replace(target, notation=target.notation.with_literal(_codes_for(group, literal)))
    if columns.groups:
        merged = merged_groups(group, columns.groups, target.notation)
        target = bind(merged, group, target.notation)
    counts = None if weights is None else Field(weights, named_notation(table, columns, weights))
    grouping = Grouping(target, counts)
    excluded |= set(grouping.columns)
    if columns.id is not None and (case_names := find(columns.id)) not in variables:
        excluded.add(case_names)
    candidates = [field(name) for name in variables or table.columns if name not in excluded]
    return Roles(
        grouping,
        merged,
        candidates,
        bool(variables),
        declared,
        numeric,
        missing,
        literal,
        columns.named_groups,
        {},
    )


def named_notation(table: DataTable, columns: Columns, name: str) -> Notation:
    """Of a column in which nothing is guessed, with the codes that the options name."""
    missing, literal = (
        [code for column, code in codes if column is None or table.finder.get(column) == name]
        for codes in (columns.missing, columns.literal)
    )
    return table.notation(name).with_missing(missing).with_literal(literal)


def roles_of_groups(table: DataTable, columns: Columns, *, weighted: bool = True) -> Roles:
    """By the options that say how to read cells, so a table need not have the columns they name."""

    def here(name: str | None) -> bool:
        return name is None or table.finder.get(name) is not None

    weights = with_file_weights(table, columns)[0].weights if weighted else None
    plain = Columns(
        columns.group,
        groups=columns.groups,
        weights=weights if here(weights) else None,
        categorical=tuple(filter(here, columns.categorical)),
        numeric=tuple(filter(here, columns.numeric)),
        missing=tuple(pair for pair in columns.missing if here(pair[0])),
        literal=tuple(pair for pair in columns.literal if here(pair[0])),
    )
    return assign_roles(table, plain)


def _check_one_role(
    group: str, weights: str | None, variables: Sequence[str], excluded: set[str]
) -> None:
    if weights == group:
        message = _("'{column}' is the group column, so it cannot hold the weights.", column=group)
        raise OptionError(message, "weights")
    for name in variables:
        if name in (group, weights):
            message = _(
                "'{column}' holds the groups or the weights, so it cannot be a predictor. "
                "Remove it from {--variables}.",
                column=name,
            )
            raise OptionError(message, "variables")
        if name in excluded:
            message = _(
                "'{column}' is in both {--variables} and {--exclude}. Remove it from one of them.",
                column=name,
            )
            raise OptionError(message, "exclude")


def _unclaimed_weights(table: DataTable, columns: Columns) -> str | None:
    """The file's weight variable, unless the options give that column a role."""
    named = (columns.group, columns.weights, *columns.variables, *columns.exclude)
    claimed = {table.finder.get(other) for other in named if other}
    return None if table.weights in claimed else table.weights


def with_file_survey_weights(table: DataTable, columns: Columns) -> Columns:
    """Fractions are no counts of cases, so they are survey weights."""
    name = _unclaimed_weights(table, columns)
    if name is None or columns.weights or columns.survey_weights:
        return columns
    whole = table.source.head(1)[name].dtype.is_integer()
    return columns if whole and not columns.strata else replace(columns, survey_weights=name)


def with_file_weights(table: DataTable, columns: Columns) -> tuple[Columns, Message | None]:
    if (name := _unclaimed_weights(table, columns)) is None:
        return columns, None
    if columns.weights or columns.survey_weights:
        return replace(columns, exclude=(*columns.exclude, name)), None
    note = _(
        "The file is weighted by '{column}', so a row counts as that many cases. "
        "To count each row once, name that column with {--exclude}.",
        column=name,
    )
    return replace(columns, weights=name), note
