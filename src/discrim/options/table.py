"""How a file is read and which of its columns and rows are used."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypedDict

from discrim.errors import OptionError
from discrim.i18n import _
from discrim.options.declaration import FromOptions, Option, check_options, topic
from discrim.options.kinds import Choice, ColumnName, ColumnNames, Texts, WholeNumber
from discrim.options.values import Names, as_list, label

Groups = Mapping[Any, Any] | Iterable[Any]
Missing = Mapping[str, Any] | Iterable[Any] | float

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _parse_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError) as error:
        message = _(
            "'{encoding}' is not a known encoding. Some that are: utf-8, cp1251, gb18030, cp1252.",
            encoding=str(encoding),
        )
        raise OptionError(message, "encoding") from error
    return encoding


def _parse_separator(separator: str) -> str:
    mark = _SEPARATOR_WORDS.get(str(separator).lower(), str(separator))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        message = _(
            "{--separator} must be one ASCII character, or the word tab or space, not '{value}'.",
            value=str(separator),
        )
        raise OptionError(message, "separator")
    return mark


@topic(_("Reading (ordinary files need none of these)"))
class ReadingOptions(TypedDict, total=False):
    sheet: Annotated[str | None, Option(_("Sheet"), _("A workbook's sheet."))]
    encoding: Annotated[
        str | None,
        Option(
            _("Encoding"),
            _("A text file's encoding, such as windows-1251 or gb18030."),
            check=_parse_encoding,
        ),
    ]
    separator: Annotated[
        str | None,
        Option(_("Separator"), _("The character between cells."), check=_parse_separator),
    ]
    decimal: Annotated[
        str | None,
        Option(
            _("Decimal mark"),
            _("The decimal mark: a point or a comma."),
            Choice({".": _("Point"), ",": _("Comma")}),
        ),
    ]
    header_row: Annotated[
        int | None,
        Option(
            _("Header row"),
            _("The row of column names, from 1; 0 if there is none."),
            WholeNumber(0, 10_000),
        ),
    ]


@dataclass(frozen=True)
class Reading(FromOptions):
    """Overrides; None leaves the matter to the reader."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # from 1; 0 says that there is no header

    @classmethod
    def parse(cls, **given: Any) -> "Reading":
        return cls.of(check_options(ReadingOptions, given))


class MergedGroups(Texts):
    """The values of each group. In the words `name=a,b`, a backslash escapes `,`, `=` or itself."""

    unset: ClassVar[Any] = {}

    def check(self, option: str, value: Groups) -> dict[str, tuple[str, ...]]:
        if isinstance(value, Mapping):
            pairs = [(label(name), as_list(values)) for name, values in value.items()]
        else:
            pairs = [self._pair(label(word)) for word in as_list(value)]
        parsed: dict[str, tuple[str, ...]] = {}
        for name, values in pairs:
            if not name or not values or name in parsed:
                message = _("Give each group once, with its values, as in happy=4,5 unhappy=1,2,3.")
                raise OptionError(message, option)
            parsed[name] = tuple(label(value) for value in values)
        return parsed

    @staticmethod
    def _pair(word: str) -> tuple[str, list[str]]:
        parts = [""]
        for token in re.findall(r"\\[\\,=]|.", word, re.DOTALL):
            if token == ("=" if len(parts) == 1 else ","):
                parts.append("")
            else:
                parts[-1] += token[-1]
        return parts[0], parts[1:] or parts

    def setting(self, value: Any) -> dict[str, list[str]] | None:
        return {name: list(values) for name, values in value.items()} or None

    def words(self, setting: Any) -> list[str]:
        def word(name: str, values: list[str]) -> str:
            escaped = re.sub(r"[\\=]", r"\\\g<0>", name)
            listed = ",".join(re.sub(r"[\\,]", r"\\\g<0>", value) for value in values)
            return escaped if values == [name] else f"{escaped}={listed}"

        return [word(name, values) for name, values in setting.items()]


class ColumnValues(Texts):
    """Pairs of a column and a value, from `age=99`. Without a column it is None: any column."""

    def check(self, option: str, value: Missing) -> tuple[tuple[str | None, str], ...]:
        if isinstance(value, Mapping):
            return tuple(
                (str(column), label(code))
                for column, codes in value.items()
                for code in as_list(codes)
            )
        words = [label(word).rpartition("=") for word in as_list(value)]
        return tuple((column or None, code) for column, _sign, code in words)

    def setting(self, value: Any) -> list[str]:
        return [code if column is None else f"{column}={code}" for column, code in value]


class BaseLevels(ColumnValues):
    """The first `=` ends the column's name, since a level may well hold one, as `>=65` does."""

    def check(self, option: str, value: Missing) -> tuple[tuple[str | None, str], ...]:
        if isinstance(value, Mapping):
            pairs = super().check(option, value)
        else:
            pairs = tuple(label(word).partition("=")[::2] for word in as_list(value))
        if not all(map(all, pairs)) or len(dict(pairs)) < len(pairs):
            raise OptionError(_("Give each column once, with a level, as in education=2."), option)
        return pairs


COLUMNS = _("Columns and rows")
# Python takes it by position.
GROUP = Option(
    _("Group column"), _("The column of known groups."), ColumnName(), name="group", topic=COLUMNS
)


@topic(COLUMNS)
class ColumnOptions(TypedDict, total=False):
    variables: Annotated[
        Names | None,
        Option(
            _("Predictors"), _("The predictors. By default, every usable column."), ColumnNames()
        ),
    ]
    exclude: Annotated[
        Names | None, Option(_("Predictors"), _("Columns to leave out."), ColumnNames())
    ]
    categorical: Annotated[
        Names | None,
        Option(
            _("As categories"), _("Numeric columns whose values are categories."), ColumnNames()
        ),
    ]
    numeric: Annotated[
        Names | None,
        Option(
            _("As numbers"),
            _("Columns that are numbers, despite their value labels or their look."),
            ColumnNames(),
        ),
    ]
    groups: Annotated[
        Groups | None,
        Option(
            _("Merge or choose groups"),
            _("Merge or choose groups, as in happy=4,5 unhappy=1,2,3."),
            MergedGroups(),
        ),
    ]
    missing: Annotated[
        Missing | None,
        Option(
            _("Missing-value codes"),
            _("Codes that mean a missing value: 99 in any column, or age=99 in one."),
            ColumnValues(),
        ),
    ]
    literal: Annotated[
        Missing | None,
        Option(
            _("Values, not missing"),
            _("Marks or codes that are values: NA in any column, or x=9999 in one."),
            ColumnValues(),
        ),
    ]
    incomplete: Annotated[
        str,
        Option(
            _("Incomplete cases"),
            _(
                "Keep cases with missing predictors and fill those in, or drop them. auto drops "
                "them if no group loses more than 5% of its cases."
            ),
            Choice({"auto": _("Automatic"), "keep": _("Keep"), "drop": _("Leave out")}),
            "auto",
        ),
    ]
    terms: Annotated[
        Names | None,
        Option(
            _("Derived predictors"),
            _("Derived predictors: log(x), sqrt(x), spline(x), x^2, a:b or a/b."),
            Texts(),
        ),
    ]
    base_level: Annotated[
        Mapping[str, Any] | Names | None,
        Option(
            _("Base levels"),
            _("The level that a column's others are compared with, as in education=2."),
            BaseLevels(),
        ),
    ]
    id: Annotated[
        str | None,
        Option(
            _("Case names"), _("A column that names the cases in lists and plots."), ColumnName()
        ),
    ]
    weights: Annotated[
        str | None,
        Option(
            _("Frequency weights"),
            _("A column that says how many cases each row stands for."),
            ColumnName(),
        ),
    ]


@dataclass(frozen=True)
class Columns(FromOptions):
    group: str
    variables: tuple[str, ...] = ()  # empty: every usable column
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # name: its values
    missing: tuple[tuple[str | None, str], ...] = ()  # (column or None for all, code)
    weights: str | None = None
    id: str | None = None
    numeric: tuple[str, ...] = ()
    literal: tuple[tuple[str | None, str], ...] = ()  # like `missing`
    incomplete: str = "auto"
    terms: tuple[str, ...] = ()
    base_level: tuple[tuple[str, str], ...] = ()  # (column, level)
    subject: str | None = None
    independent: bool = False
    survey_weights: str | None = None
    strata: str | None = None
    named_groups: tuple[str, ...] = ()  # in priors, costs and the like, and so no codes for missing
    bins_missing: bool = False  # the method gives missing values a bin, so none need be filled in

    @classmethod
    def parse(cls, group: str, **given: Any) -> "Columns":
        return cls.of(check_options(ColumnOptions, given), group=str(group))
