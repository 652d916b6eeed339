"""The page's names for options and their choices."""

import re

from discrim.i18n import Message, _
from discrim.options.values import flag

# Each in its own language, so that it can be found from any other.
LANGUAGE_NAMES = {"en": "English", "ru": "Русский", "zh": "中文"}

LABELS = {
    "sheet": _("Sheet"),
    "encoding": _("Encoding"),
    "separator": _("Separator"),
    "decimal": _("Decimal mark"),
    "header_row": _("Header row"),
    "group": _("Group column"),
    "variables": _("Predictors"),
    "categorical": _("As categories"),
    "groups": _("Merge or choose groups"),
    "missing": _("Missing-value codes"),
    "weights": _("Frequency weights"),
    "method": _("Method"),
    "methods": _("Methods"),
    "priors": _("Priors"),
    "costs": _("Costs of errors"),
    "covariance": _("Covariance"),
    "functions": _("Canonical functions"),
    "shrinkage": _("Shrinkage"),
    "pooling": _("Pooling"),
    "reference": _("Reference group"),
    "firth": _("Firth's estimate"),
    "stepwise": _("Stepwise selection"),
    "p_enter": _("p to enter"),
    "p_remove": _("p to remove"),
    "f_enter": _("F to enter"),
    "f_remove": _("F to remove"),
    "keep": _("Always keep"),
    "test": _("Test file"),
    "folds": _("Folds"),
    "seed": _("Random seed"),
    "design": _("Design"),
    "fractions": _("Training fractions"),
    "repeats": _("Repeats"),
    "test_size": _("Test share"),
}
ABOUT_METHODS = {
    "linear": _("The usual discriminant analysis. The groups share one covariance matrix."),
    "quadratic": _("Each group has its own covariance matrix. It needs more cases."),
    "fisher": _("The nearest group centre on the canonical functions. No probabilities."),
    "distance": _("The nearest group mean, by Mahalanobis distance. No probabilities."),
    "logistic": _("Logistic regression, with odds ratios. It does not assume normality."),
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

_LABEL_OF_FLAG = {flag(option): label for option, label in LABELS.items()}
_LABEL_OF_FLAG[flag("exclude")] = LABELS["variables"]
_FLAG = re.compile(r"(?<![a-z-])--[a-z]+(?:-[a-z]+)*")


def with_labels(message: Message, lang: str) -> str:
    """Messages name the command's options, which people on the page know by their labels."""

    def labelled(found: re.Match[str]) -> str:
        label = _LABEL_OF_FLAG.get(found[0])
        return _("“{label}”", label=label).text(lang) if label else found[0]

    return _FLAG.sub(labelled, message.text(lang))
