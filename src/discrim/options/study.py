"""What a comparison study compares, and how it draws its samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from discrim.errors import OptionError
from discrim.i18n import _
from discrim.options.declaration import FromOptions, Option, Options, topic
from discrim.options.kinds import Choice, MethodNames, Share, Texts, WholeNumber
from discrim.options.method import METHOD
from discrim.options.rows import FIXED_TEST_SETS, check_one_test_set
from discrim.options.values import Names, as_float, as_list, flag

DESIGNS = {
    "holdout": _("Holdout"),
    "bootstrap": _("Bootstrap"),
    "resubstitution": _("Resubstitution"),
}
DEFAULT_METHODS = ("linear", "logistic")
DEFAULT_FRACTIONS = tuple(step / 20 for step in range(1, 21))
DEFAULT_REPEATS = 200
DEFAULT_TEST_SIZE = 0.25

_MOST_FRACTIONS = 1000


def _parse_fractions(fractions: float | Iterable[float]) -> tuple[float, ...]:
    given = as_list(fractions)
    if not 0 < len(given) <= _MOST_FRACTIONS:
        raise OptionError(_("Give from 1 to {most} fractions.", most=_MOST_FRACTIONS), "fractions")
    for value in given:
        if not 0 < as_float(value) <= 1:
            message = _(
                "Each of {--fractions} must be above 0 and at most 1, such as 0.25 for 25%, not "
                "'{value}'.",
                value=str(value),
            )
            raise OptionError(message, "fractions")
    return tuple(sorted({as_float(value) for value in given}))


@topic(METHOD)
class ComparedOptions(TypedDict, total=False):
    methods: Annotated[
        Any,
        Option(
            _("Methods"),
            _("The methods to compare. By default, linear and logistic."),
            MethodNames(),
        ),
    ]
    priors: Annotated[
        Names | None,
        Option(
            _("Priors"),
            _("The priors to score each method under: proportional, equal or, by default, both."),
            Texts(),
            check=as_list,
        ),
    ]


@topic(_("Study"))
class ResamplingOptions(TypedDict, total=False):
    design: Annotated[
        str,
        Option(_("Design"), _("How the test cases are chosen."), Choice(DESIGNS), "holdout"),
    ]
    fractions: Annotated[
        float | Iterable[float] | None,
        Option(
            _("Training fractions"),
            _("Shares of the training cases. By default, 0.05 0.1 ... 1."),
            Texts(),
            check=_parse_fractions,
        ),
    ]
    repeats: Annotated[
        int,
        Option(
            _("Repeats"),
            _("Random samples of each size."),
            WholeNumber(1, 100_000),
            DEFAULT_REPEATS,
        ),
    ]
    test_size: Annotated[
        float | None,
        Option(_("Test share"), _("The share that holdout sets aside. By default, 0.25."), Share()),
    ]


@dataclass(frozen=True)
class Resampling(FromOptions):
    design: str
    fractions: tuple[float, ...]  # rising
    repeats: int
    test_size: float | None  # None unless each repeat sets its own test cases aside
    seed: int

    @property
    def has_valid_test(self) -> bool:
        """Whether the repeats show how results vary from one set of test cases to another."""
        return self.design == "bootstrap" or self.test_size is not None

    @classmethod
    def of(cls, options: Options, **others: Any) -> "Resampling":
        design, test_size = options["design"], options["test_size"]
        given = [name for name in FIXED_TEST_SETS if options[name] is not None]
        if design != "holdout" and (given or test_size):
            option = given[0] if given else "test_size"
            message = _(
                "{option} applies to the holdout design only. Leave it out, or leave out "
                "{--design}.",
                option=flag(option),
            )
            raise OptionError(message, option)
        check_one_test_set(options)
        if design == "holdout" and not given:
            test_size = test_size or DEFAULT_TEST_SIZE
        fractions = options["fractions"] or DEFAULT_FRACTIONS
        return super().of(options, fractions=fractions, test_size=test_size, **others)
