"""Which marks and codes mean missing in this table, and what the summary says of them."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

from discrim.data.columns.detection.codes import (
    NO_CODES,
    FoundCodes,
    codes_among_groups,
    codes_among_numbers,
)
from discrim.data.columns.detection.extremes import written
from discrim.data.columns.detection.profile import ColumnProfile
from discrim.data.columns.detection.roles import Roles
from discrim.data.columns.detection.table_profile import TableProfile, profile_table
from discrim.data.columns.fields import Field
from discrim.data.sources.table import DataTable
from discrim.data.values.names import as_number, value_key
from discrim.data.values.notation import MISSING_MARKS, UNKNOWN_WORDS, Notation
from discrim.errors import DataError, some_of
from discrim.i18n import Message, _

# A format with nulls of its own has no need of this mark, which is also North America and Namibia.
_AMBIGUOUS_MARK = "NA"
_NULL = "null"


def detect_missing(table: DataTable, roles: Roles) -> tuple[Roles, TableProfile]:
    """Profile the table, and again if that shows that a column's missing values were misjudged."""
    found = profile_table(table, roles.grouping, roles.candidates)
    fields = [roles.grouping.group, *roles.candidates]
    notations = [_group_notation(table, roles, found)]
    # A survey uses its codes throughout, so those that are sure anywhere settle the doubts.
    sure = {
        float(key) for key in notations[0].missing - fields[0].notation.missing if as_number(key)
    }
    sure.update(*(_codes(name, profile).sure for name, profile in found.columns.items()))
    notations += [_notation(table, roles, f, found.columns[f.name], sure) for f in roles.candidates]
    if notations == [field.notation for field in fields]:
        return roles, found
    pairs = list(zip(fields, notations, strict=True))
    guessed = {field.name: notation.missing - field.notation.missing for field, notation in pairs}
    group, *candidates = (replace(field, notation=notation) for field, notation in pairs)
    grouping = replace(roles.grouping, group=group)
    roles = replace(roles, grouping=grouping, candidates=candidates, guessed=guessed)
    return roles, profile_table(table, grouping, candidates)


def _group_notation(table: DataTable, roles: Roles, found: TableProfile) -> Notation:
    group = roles.grouping.group
    if roles.merged is not None:
        return group.notation
    keys = set(map(value_key, found.all_groups))
    # Beside a single other group, "unknown" is what that one is told from.
    unknown = keys & UNKNOWN_WORDS if len(keys - UNKNOWN_WORDS) > 1 else set()
    named = group.notation.keys_of(roles.named_groups)
    notation = group.notation.with_missing(unknown - named)
    if None in map(as_number, keys - notation.missing):
        notation = _beside_one_value(notation, found.group_marks, len(keys))
        notation = _among_words(table, notation, found.group_marks)
    codes = codes_among_groups(group.name, keys - notation.missing, notation.labels.keys())
    return notation.with_missing(set(map(written, codes.sure)) - named)


def _notation(
    table: DataTable, roles: Roles, field: Field, profile: ColumnProfile, sure: Set[float]
) -> Notation:
    if not (profile.extremes.ends or profile.words or profile.marks or roles.literal_codes):
        return field.notation
    notation, kind = field.notation, roles.kind_of(field, profile)
    literal = roles.literal_keys(field)
    if kind == "categorical" or not profile.present:
        notation = notation.with_literal(literal)
    else:
        notation = notation.with_literal(literal & notation.missing)
    if kind == "categorical" and profile.words:
        notation = _among_words(table, notation, profile.marks)
        notation = _beside_one_value(notation, profile.marks, profile.n_values)
    if field.categorical or profile.declared:
        return notation
    words = set(map(value_key, profile.some_words))
    # Even a few grades are numbers, if their only words say that the number is not known.
    unknown = words & UNKNOWN_WORDS
    if kind == "categorical" and (words != unknown or len(profile.some_numbers) < 2):
        return notation
    codes = _codes(field.name, profile, sure).sure
    return notation.with_missing({*unknown, *map(written, codes)} - literal)


def _codes(name: str, profile: ColumnProfile, elsewhere: Container[float] = ()) -> FoundCodes:
    if not (profile.extremes.ends and profile.numbers):
        return NO_CODES
    return codes_among_numbers(name, profile.extremes, profile.some_numbers, elsewhere)


def _among_words(table: DataTable, notation: Notation, marks: Container[str]) -> Notation:
    named = value_key(_AMBIGUOUS_MARK) in notation.missing
    if table.untyped or named or _AMBIGUOUS_MARK not in marks:
        return notation
    return notation.with_literal([_AMBIGUOUS_MARK])


def _beside_one_value(notation: Notation, marks: Iterable[str], n_values: int) -> Notation:
    """A genotype is present or null. Without that word, such a column would tell nothing."""
    contrast = n_values == 1 and _NULL in notation.keys_of(marks) - notation.missing
    return notation.with_literal([_NULL]) if contrast else notation


def check_no_doubtful_codes(roles: Roles, found: TableProfile, predictors: Sequence[Field]) -> None:
    """Taking a price for a code would be as wrong as the reverse, so the user must say."""
    for field in predictors:
        profile = found.columns[field.name]
        for code in map(written, sorted(_codes(field.name, profile).doubtful)):
            if not (field.categorical or code in roles.literal_keys(field)):
                message = _(
                    "In column '{column}', {code} lies far from the other values, which run from "
                    "{low} to {high}. If it means a missing value, give '{column}={code}' to "
                    "{--missing}. If it is a real value, give that to {--literal}.",
                    column=field.name,
                    code=code,
                    low=written(profile.extremes.inner_low),
                    high=written(profile.extremes.inner_high),
                )
                raise DataError(message)


def notes_on_missing(
    roles: Roles, found: TableProfile, predictors: Sequence[Field]
) -> Iterator[tuple[str, Message]]:
    # A guess that empties most of a column may be why it is left out.
    kept = {field.name for field in predictors}
    emptied = [
        field
        for field in roles.candidates
        if field.name not in kept and 2 * found.columns[field.name].missing > found.tally.used
    ]
    cells = {name: profile.marks for name, profile in found.columns.items() if profile.marks}
    cells[roles.grouping.group.name] = found.group_marks
    marks, codes = [], []
    for field in (f for f in (roles.grouping.group, *predictors, *emptied) if f.name in cells):
        for cell, count in sorted(cells[field.name].items()):
            text = _("'{cell}' in {column} ({count:,})", cell=cell, column=field.name, count=count)
            keys = field.notation.keys_of([cell])
            if not keys.isdisjoint(roles.guessed.get(field.name, ())):
                codes.append(text)
            elif field.categorical and cell and keys.isdisjoint(field.notation.missing):
                marks.append(text)
    if marks:
        text = _(
            "These cells were taken as missing: {cells}. If one is a value, name it with "
            "{--literal}.",
            cells=some_of(marks),
        )
        yield "missing_marks", text
    if codes:
        text = _(
            "These look like codes for a missing value, and were taken as such: {cells}. If one "
            "is a value, name it with {--literal}.",
            cells=some_of(codes),
        )
        yield "missing_codes", text
    yield from _doubtful_groups(roles, found)
    yield from _unmatched_codes(roles, cells)
    numeric = [field for field in predictors if not field.categorical]
    yield from _negative_codes(roles, found, numeric)
    yield from _outliers(roles, found, numeric)


def _doubtful_groups(roles: Roles, found: TableProfile) -> Iterator[tuple[str, Message]]:
    group = roles.grouping.group
    keys = set(map(value_key, found.groups)) - group.notation.literal
    codes = codes_among_groups(group.name, keys, group.notation.labels.keys()).doubtful
    if codes and roles.merged is None:
        text = _(
            "These values of '{column}' were taken as groups, but may be codes for no answer: "
            "{codes}. If they are, name them with {--missing}.",
            column=group.name,
            codes=list(map(written, sorted(codes))),
        )
        yield "doubtful_groups", text


def _unmatched_codes(
    roles: Roles, cells: Mapping[str, Iterable[str]]
) -> Iterator[tuple[str, Message]]:
    unmatched = []
    for name, code in roles.named_codes:
        columns = [f for f in (roles.grouping.group, *roles.candidates) if name in (None, f.name)]
        met = any(
            field.notation.keys_of([code]) & field.notation.keys_of(cells.get(field.name, ()))
            for field in columns
        )
        # A reader may have emptied the usual marks already.
        if columns and not met and code not in MISSING_MARKS:
            unmatched.append(code if name is None else f"{name}={code}")
    if unmatched:
        text = _(
            "These codes of {--missing} match no cell of the cases: {codes}.",
            codes=some_of(unmatched),
        )
        yield "unmatched_codes", text


def _negative_codes(
    roles: Roles, found: TableProfile, numeric: Sequence[Field]
) -> Iterator[tuple[str, Message]]:
    columns = defaultdict(list)
    for field in numeric:
        for code in map(written, found.columns[field.name].extremes.negative_codes()):
            if code not in roles.literal_keys(field):
                columns[code].append(field.name)
    if recurring := {code: names for code, names in columns.items() if len(names) > 1}:
        text = _(
            "These columns have no negative values but {codes}, which surveys use for no answer: "
            "{columns}. They were taken as numbers. If they are codes, name them with {--missing}.",
            codes=sorted(recurring, key=float),
            columns=some_of(dict.fromkeys(name for names in recurring.values() for name in names)),
        )
        yield "negative_codes", text


def _outliers(
    roles: Roles, found: TableProfile, numeric: Sequence[Field]
) -> Iterator[tuple[str, Message]]:
    values = [
        f"{field.name}={written(value)}"
        for field in numeric
        if (value := found.columns[field.name].extremes.outlier()) is not None
        and written(value) not in roles.literal_keys(field)
    ]
    if values:
        text = _(
            "A single value makes most of its column's variance, and may decide the result: "
            "{values}. If it is a slip, correct it or name it with {--missing}.",
            values=some_of(values),
        )
        yield "far_value", text
