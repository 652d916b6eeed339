"""What the page says and where, if an option's declaration is not enough."""

from collections.abc import Mapping
from typing import Any

from discrim.i18n import Mention, Message, _, as_flag
from discrim.methods import METHOD_LABELS
from discrim.options.commands import AnalyzeOptions, CompareOptions, PredictOptions
from discrim.options.decision import PRIOR_KINDS
from discrim.options.declaration import declarations
from discrim.options.export import SqlOptions
from discrim.options.kinds import Choice, MethodName
from discrim.options.method import THRESHOLDS, MethodOptions
from discrim.options.study import DEFAULT_METHODS, DEFAULT_TEST_SIZE
from discrim.options.table import GROUP
from discrim.report.content.vocabulary import PRIORS, with_value
from discrim.report.text import show
from discrim.web import builders, controls
from discrim.web.typed import localised

OPTIONS = {
    "group": GROUP,
    **declarations(CompareOptions),
    **declarations(AnalyzeOptions),
    **declarations(PredictOptions),
    **declarations(SqlOptions),
}

# The panels of options that do not go under their topic. None: the template has a place for it.
_PANELS: dict[str, Message | None] = {
    **dict.fromkeys(declarations(MethodOptions), _("Options of the method")),
    **dict.fromkeys(("group", "groups", "categorical", "numeric")),
    **dict.fromkeys(("method", "methods", "priors", "repeats", "fractions")),
    **dict.fromkeys(("missing", "literal", "incomplete"), _("Missing values")),
    **dict.fromkeys(
        ("weights", "subject", "independent", "survey_weights", "strata", "id"),
        _("Weights, subjects and surveys"),
    ),
    **dict.fromkeys(("design", "test_size", "test_sheet", "permutations"), _("Validation")),
    **dict.fromkeys(("terms", "base_level"), _("Derived predictors and base levels")),
    **dict.fromkeys(("positive", "cutoff", "doubt"), _("Cut-off and doubt")),
    "where": _("Use only some rows"),
    "costs": _("Costs of errors"),
    "criterion": OPTIONS["stepwise"].topic,
}

_PRIORS = {"proportional": _("From the group sizes"), "equal": _("All equal, as in SPSS")}

_SECTIONS = {"hint": _("With none ticked, the report has its usual parts.")}

# By the field's name: what its control has beyond, or in place of, what the declaration gives.
OVERRIDES: dict[str, dict[str, Any]] = {
    "encoding": {
        "choices": dict.fromkeys(["utf-8", "windows-1251", "gb18030", "windows-1252", "utf-16"], "")
    },
    "separator": {
        "widget": controls.Select,
        "choices": {
            ",": _("Comma"),
            ";": _("Semicolon"),
            "\t": _("Tab"),
            " ": _("Space"),
            "|": _("Vertical bar"),
        },
    },
    "missing": {"hint": _("For example -8; -3; age=99. The last of these is for one column.")},
    "priors": {
        "choices": _PRIORS | {"given": _("My own")},
        "default": PRIOR_KINDS[0],
        "hint": None,
    },
    "study-priors": {
        "widget": controls.Boxes,
        "choices": PRIORS,
        "default": PRIOR_KINDS,
        "hint": None,
    },
    "study-methods": {"default": DEFAULT_METHODS},
    "covariance": {"blank": _("The method's usual one"), "hint": None},
    "stepwise": {"label": _("Direction"), "blank": _("None: use all predictors"), "hint": None},
    **{name: {"default": str(value), "hint": None} for name, value in THRESHOLDS.items()},
    "cutoff": {"widget": builders.CutoffBuilder, "hint": None},
    "literal": {"hint": _("For example NA; x=9999. The last of these is for one column.")},
    "incomplete": {
        "hint": _(
            "Cases that are kept have their missing predictors filled in. Automatic leaves them "
            "out if no group loses more than 5% of its cases."
        )
    },
    "sections": _SECTIONS,
    "study-sections": _SECTIONS,
    "subject": {"blank": _("Automatic")},
    "fractions": {"widget": controls.NumberList},
    "study-test_size": {"blank": DEFAULT_TEST_SIZE},
    "design": {
        "widget": controls.Radios,
        "hint": None,
        "about": {
            "holdout": _("Test on cases that were set aside."),
            "bootstrap": _("Draw with replacement, and test on the cases not drawn."),
            "resubstitution": _("Test on all cases, the training ones included. It is optimistic."),
        },
    },
}
KINDS = {
    "numeric": _("Numbers"),
    "categorical": _("Categories"),
    "date": _("Dates"),
    "other": _("Other"),
}
STEPS = {
    "data": _("Data"),
    "method": _("Method"),
    "report": _("Report"),
    "classify": _("Classify"),
    "study": _("Compare methods"),
}


def panel_of(option: str) -> Message | None:
    return _PANELS[option] if option in _PANELS else OPTIONS[option].topic


def as_label(mention: Mention, lang: str) -> str:
    """People on the page know an option by its field's label."""
    if (option := OPTIONS.get(mention.keyword)) is None:
        return as_flag(mention)
    if mention.value is None:
        return _("“{label}”", label=option.label).text(lang)
    labels: Mapping[str, Any] = option.kind.labels if isinstance(option.kind, Choice) else {}
    if isinstance(option.kind, MethodName):
        labels = METHOD_LABELS
    if mention.keyword == "cutoff":
        labels = {mention.value: builders.CutoffBuilder.label_of(mention.value, lang)}
    value = labels.get(mention.value) or localised(mention.value, lang)
    if mention.bare:
        return show(value, lang)
    return _("“{label}”", label=with_value(option.label, value)).text(lang)
