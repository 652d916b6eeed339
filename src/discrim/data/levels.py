"""From the spellings that a column holds to its levels, named and in order."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from discrim.data.names import as_number, value_key
from discrim.data.notation import Notation
from discrim.data.schema import Column
from discrim.errors import OptionError
from discrim.i18n import _

_ZERO_FRACTION = re.compile(r"[+-]?[0-9]+\.0*|[0-9.]+e\+[0-9]+")


@dataclass(frozen=True)
class Level:
    key: str
    name: str
    count: int
    spellings: tuple[str, ...]  # those that differ by more than the way to write a number


def _written(spelling: str) -> str:
    return value_key(spelling) if _ZERO_FRACTION.fullmatch(spelling) else spelling


def _order(level: Level) -> tuple[bool, Decimal, str]:
    number = as_number(level.key)
    return number is None, number or Decimal(), level.name


def find_levels(counts: Mapping[str, float], notation: Notation) -> list[Level]:
    """A level is named by its value label, or else by its commonest spelling."""
    variants: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for spelling, count in counts.items():
        variants[value_key(spelling)][_written(spelling)] += count
    levels = []
    for key, seen in variants.items():
        spellings = tuple(sorted(seen, key=lambda text: (-seen[text], text)))
        name = notation.labels.get(key, spellings[0])
        levels.append(Level(key, name, round(sum(seen.values())), spellings))
    return sorted(_with_distinct_names(levels), key=_order)


def _with_distinct_names(levels: Sequence[Level]) -> list[Level]:
    """Two codes may carry one label, and stay two levels."""
    sharing: dict[str, int] = defaultdict(int)
    for level in levels:
        sharing[value_key(level.name)] += 1
    return [
        level
        if sharing[value_key(level.name)] == 1
        else replace(level, name=f"{level.name} ({level.spellings[0]})")
        for level in levels
    ]


def categorical_column(name: str, levels: Sequence[Level], missing: tuple[str, ...]) -> Column:
    names = {value_key(level.name) for level in levels}
    values = {
        level.name: (level.name, level.spellings[0]) for level in levels if level.key not in names
    }
    return Column(name, tuple(level.name for level in levels), values, missing=missing)


def merged_groups(name: str, groups: Mapping[str, Sequence[str]], notation: Notation) -> Column:
    """The group column that --groups asks for. A value may be a code or its label."""
    codes = {value_key(label): code for code, label in notation.labels.items()}
    owners: dict[str, str] = {}
    values = {}
    for group, members in groups.items():
        cells: dict[str, None] = {}
        for member in members:
            key = value_key(member)
            code = key if key in notation.labels else codes.get(key, key)
            if owners.setdefault(code, group) != group:
                message = _(
                    "The value '{value}' is in two groups, '{first}' and '{second}'. "
                    "Give it to one of them.",
                    value=member,
                    first=owners[code],
                    second=group,
                )
                raise OptionError(message, "groups")
            label = notation.labels.get(code)
            if label is None:
                cells[member] = None
            elif as_number(label) is None:
                cells |= dict.fromkeys([label, code])
            else:
                cells[code] = None
        values[group] = tuple(cells)
    merged = {group: cells for group, cells in values.items() if cells != (group,)}
    return Column(name, tuple(values), merged)
