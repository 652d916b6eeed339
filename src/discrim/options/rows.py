"""Which rows are used, and where the test set comes from."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, TypedDict

from discrim.errors import OptionError
from discrim.i18n import Message, _
from discrim.options.declaration import Option, Options, declarations, topic
from discrim.options.kinds import Share
from discrim.options.table import COLUMNS, Reading, ReadingOptions
from discrim.options.validation import VALIDATION
from discrim.options.values import flag, not_both

FIXED_TEST_SETS = ("test", "test_where", "test_sheet")


@topic(COLUMNS)
class FilterOptions(TypedDict, total=False):
    where: Annotated[
        str | None,
        Option(_("Only rows where"), _("Use only these rows: age >= 18 and region = 'north'.")),
    ]


@topic(VALIDATION)
class HoldoutOptions(TypedDict, total=False):
    test_where: Annotated[
        str | None,
        Option(_("Test rows"), _("The test set is these rows, as in year = 2024.")),
    ]


@topic(VALIDATION)
class HoldoutShareOptions(TypedDict, total=False):
    """A study has an option of this name too, and draws that share in each repeat."""

    test_size: Annotated[
        float | None,
        Option(_("Test share"), _("The test set is this random share of each group."), Share()),
    ]


def _for_test_file(name: str, label: Message) -> Option:
    option = declarations(ReadingOptions)[name]
    return replace(
        option,
        label=label,
        help=_("As {option}, for the test file.", option=flag(name)),
        topic=None,
    )


@topic(_("Reading the test file"))
class HoldoutReadingOptions(TypedDict, total=False):
    test_sheet: Annotated[str | None, _for_test_file("sheet", _("Test sheet"))]
    test_encoding: Annotated[str | None, _for_test_file("encoding", _("Test file's encoding"))]
    test_separator: Annotated[str | None, _for_test_file("separator", _("Test file's separator"))]
    test_decimal: Annotated[str | None, _for_test_file("decimal", _("Test file's decimal mark"))]
    test_header_row: Annotated[
        int | None, _for_test_file("header_row", _("Test file's header row"))
    ]


def check_one_test_set(options: Options) -> None:
    for name in FIXED_TEST_SETS:
        if options[name] is not None and options["test_size"] is not None:
            raise not_both(name, "test_size", at_fault="test_size")


@dataclass(frozen=True)
class Holdout:
    """Where the test set comes from."""

    source: Any  # another table, or None
    reading: Reading
    condition: str | None
    share: float | None
    seed: int

    @classmethod
    def of(cls, options: Options, data: Any, share: float | None = None) -> "Holdout":
        given = {one.name: options[f"test_{one.name}"] for one in fields(Reading)}
        source, condition = options["test"], options["test_where"]
        if source is None and given["sheet"] is not None:
            source = data
        check_one_test_set(options)
        for name, value in given.items():
            if value is not None and source is None:
                message = _(
                    "{option} needs a test file. Name it with {--test}.",
                    option=flag(f"test_{name}"),
                )
                raise OptionError(message, f"test_{name}")
        return cls(source, Reading(**given), condition, share, options["seed"])
