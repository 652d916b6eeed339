"""Whether the group column names groups, and whether two of them are left."""

from collections.abc import Iterator, Mapping, Sequence

from discrim.data import limits
from discrim.data.columns.fields import Field
from discrim.data.columns.levels import Level
from discrim.data.columns.missingness import Missingness
from discrim.data.columns.schema import Column
from discrim.data.values.names import as_number, is_total, value_key
from discrim.errors import DataError, OptionError, some_of, suggestion
from discrim.i18n import Message, _


def check_group_values(
    field: Field, levels: Sequence[Level], groups: Mapping[str, Sequence[str]]
) -> None:
    """`levels` are those of the whole table, and `groups` is the value of --groups."""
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


def check_two_groups(target: Column, missingness: Missingness) -> None:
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


def note_lost_groups(target: Column, labelled: Sequence[str]) -> Iterator[tuple[str, Message]]:
    kept = set(map(value_key, target.levels or ()))
    if lost := [group for group in labelled if value_key(group) not in kept]:
        text = _(
            "These groups are left out, because each of their rows has a missing value: {groups}.",
            groups=some_of(lost),
        )
        yield "group_lost", text
