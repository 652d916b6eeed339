"""The rule to fit and how its variables are selected."""

from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from discrim.errors import OptionError
from discrim.i18n import _
from discrim.options.declaration import Option, Options, check_options, topic
from discrim.options.kinds import Choice, ColumnNames, GroupName, RealNumber, Switch, WholeNumber
from discrim.options.values import Names, choice, flag

DIRECTIONS = {
    "both": _("Enter and remove"),
    "forward": _("Forward: enter only"),
    "backward": _("Backward: remove only"),
}
METHOD = _("Method")

# The defaults. Those of F are SPSS's.
THRESHOLDS = {"f_enter": 3.84, "f_remove": 2.71, "p_enter": 0.05, "p_remove": 0.10}


@topic(METHOD)
class MethodOptions(TypedDict, total=False):
    """Each is taken by some methods only, which have their own defaults."""

    covariance: Annotated[
        str | None,
        Option(
            _("Covariance"),
            _(
                "Fisher's rule takes pooled or average, the kernel rule pooled or separate, and "
                "the distance rule all but average."
            ),
            Choice(
                {
                    "pooled": _("Pooled"),
                    "average": _("Average of the groups (Fisher)"),
                    "separate": _("Separate (distance, kernel)"),
                    "identity": _("None: Euclidean (distance)"),
                }
            ),
        ),
    ]
    functions: Annotated[
        int | None,
        Option(
            _("Canonical functions"),
            _("How many canonical functions classify. By default, all."),
            WholeNumber(1, 10_000),
        ),
    ]
    shrinkage: Annotated[
        float | str | None,
        Option(
            _("Shrinkage"),
            _("From 0 to 1, or auto. It helps when there are many predictors and few cases."),
            RealNumber(0, 1, auto=True),
        ),
    ]
    pooling: Annotated[
        float | str | None,
        Option(
            _("Pooling"),
            _("From 0 to 1, or auto. It pulls each group's covariance toward the pooled one."),
            RealNumber(0, 1, auto=True),
        ),
    ]
    robust: Annotated[
        bool,
        Option(
            _("Robust"),
            _("Set outliers aside when estimating the means and covariances."),
            Switch(),
        ),
    ]
    neighbors: Annotated[
        int | str | None,
        Option(
            _("Neighbours"),
            _("How many of the nearest cases decide. By default, auto."),
            WholeNumber(1, 100_000, auto=True),
        ),
    ]
    bandwidth: Annotated[
        float | str | None,
        Option(
            _("Bandwidth"),
            _("The kernel's width, in standard deviations within groups. By default, auto."),
            RealNumber(0.001, 1000, auto=True),
        ),
    ]
    components: Annotated[
        int | str | None,
        Option(
            _("Components"),
            _("How many normal components make up each group. By default, auto."),
            WholeNumber(1, 100, auto=True),
        ),
    ]
    reference: Annotated[
        Any,
        Option(
            _("Reference group"),
            _(
                "The group that the others are compared with. By default, the first, or of two "
                "the one that is not positive."
            ),
            GroupName(),
        ),
    ]
    firth: Annotated[
        bool,
        Option(
            _("Firth's estimate"),
            _("Use Firth's estimate even when the groups are not separated."),
            Switch(),
        ),
    ]
    points: Annotated[
        int | None,
        Option(
            _("Points"),
            _("A scorecard's total at the given odds. By default, 600."),
            WholeNumber(0, 1_000_000),
        ),
    ]
    odds: Annotated[
        float | None,
        Option(
            _("Odds"),
            _("The odds against the positive group at those points. By default, 50 to 1."),
            RealNumber(1e-6, 1_000_000),
        ),
    ]
    double: Annotated[
        float | None,
        Option(
            _("Points to double the odds"),
            _("By default, 20. With few, whole points are a coarse scale."),
            RealNumber(1, 1_000_000),
        ),
    ]


def _parse_direction(stepwise: str | bool) -> str | None:
    if isinstance(stepwise, bool):
        return "both" if stepwise else None
    return choice("stepwise", stepwise, list(DIRECTIONS))


@topic(_("Stepwise selection"))
class SelectionOptions(TypedDict, total=False):
    stepwise: Annotated[
        str | bool | None,
        Option(
            _("Stepwise selection"),
            _("Select the predictors step by step."),
            Choice(DIRECTIONS),
            check=_parse_direction,
        ),
    ]
    f_enter: Annotated[
        float | None,
        Option(
            _("F to enter"),
            _("The least F that enters, in place of p. SPSS uses 3.84."),
            RealNumber(0),
        ),
    ]
    f_remove: Annotated[
        float | None,
        Option(
            _("F to remove"),
            _("The least F that stays, in place of p. SPSS uses 2.71."),
            RealNumber(0),
        ),
    ]
    p_enter: Annotated[
        float | None,
        Option(
            _("p to enter"), _("The largest p that enters. By default, 0.05."), RealNumber(0, 1)
        ),
    ]
    p_remove: Annotated[
        float | None,
        Option(
            _("p to remove"), _("The largest p that stays. By default, 0.10."), RealNumber(0, 1)
        ),
    ]
    keep: Annotated[
        Names | None, Option(_("Always keep"), _("Columns that stay in."), ColumnNames())
    ]


@dataclass(frozen=True)
class Stepwise:
    direction: str = "both"
    by_f: bool = False  # whether the thresholds are values of F or of p
    enter: float = THRESHOLDS["p_enter"]
    remove: float = THRESHOLDS["p_remove"]
    keep: tuple[str, ...] = ()

    @property
    def settings(self) -> dict[str, float]:
        """The thresholds in force, given or not."""
        scale = "f" if self.by_f else "p"
        return {f"{scale}_enter": self.enter, f"{scale}_remove": self.remove}

    @classmethod
    def parse(cls, stepwise: Any, **given: Any) -> "Stepwise | None":
        return cls.of(check_options(SelectionOptions, {"stepwise": stepwise, **given}))

    @classmethod
    def of(cls, options: Options) -> "Stepwise | None":
        """None when no selection is asked for."""
        thresholds = [name for name in THRESHOLDS if options[name] is not None]
        if (direction := options["stepwise"]) is None:
            if given := thresholds or (["keep"] if options["keep"] else []):
                message = _("{option} needs {--stepwise}.", option=flag(given[0]))
                raise OptionError(message, given[0])
            return None
        idle = {"forward": "remove", "backward": "enter"}.get(direction)
        if idle and thresholds and all(option.endswith(idle) for option in thresholds):
            message = _(
                "{option} has no effect with {direction}. Set {other} instead.",
                option=flag(thresholds[0]),
                direction=flag("stepwise", direction),
                other=flag(thresholds[0][:2] + ("enter" if idle == "remove" else "remove")),
            )
            raise OptionError(message, thresholds[0])
        scale, *others = {name[0] for name in thresholds} or {"p"}
        if others:
            raise OptionError(_("Give thresholds of F or of p, not of both."), thresholds[0])
        limits = THRESHOLDS | {name: options[name] for name in thresholds}
        by_f, enter, remove = scale == "f", limits[f"{scale}_enter"], limits[f"{scale}_remove"]
        if direction == "both" and (remove > enter if by_f else remove < enter):
            message = _(
                "With {enter} to enter and {remove} to remove, a variable could enter and leave "
                "for ever. Make entering at least as hard as staying.",
                enter=enter,
                remove=remove,
            )
            raise OptionError(message, thresholds[0])
        return cls(direction, by_f, enter, remove, options["keep"])
