"""The words for the tables' codes and columns, and tests as a journal cites them."""

from collections.abc import Mapping
from typing import Any

from discrim.i18n import Message, _
from discrim.methods import METHOD_LABELS
from discrim.numerics.cutoffs import CutoffAim
from discrim.report.document import Text
from discrim.report.text import (
    AUC,
    COEFFICIENT,
    COUNT,
    DF,
    FRACTION,
    MEASURE,
    P_VALUE,
    PERCENT,
    RATIO,
    STATISTIC,
    Style,
)

PRIORS = {"proportional": _("Proportional"), "equal": _("Equal")}
VALIDATIONS = {
    "training": _("Training cases"),
    "loo": _("Leave-one-out"),
    "kfold": _("Cross-validation"),
    "subject": _("New subjects"),
    "test": _("Test set"),
    "new": _("New cases"),
}
METRICS: dict[str, tuple[Text, Style]] = {
    "accuracy": (_("Accuracy"), PERCENT),
    "balanced_accuracy": (_("Balanced accuracy"), PERCENT),
    "baseline": (_("Largest group's share"), PERCENT),
    "kappa": (_("Cohen's kappa"), RATIO),
    "prior_error": (_("Error rate weighted by the priors"), PERCENT),
    "expected_cost": (_("Expected cost"), MEASURE),
    "auc": ("AUC", AUC),
    "log_loss": (_("Log loss"), MEASURE),
    "brier": (_("Brier score"), MEASURE),
}
# Columns whose cells are codes.
CODES: dict[str, Mapping[str, Text]] = {
    "status": {
        "read": _("Read"),
        "used": _("Used"),
        "filtered": _("Left out: not chosen"),
        "zero_weight": _("Left out: a survey weight of 0"),
        "test": _("Set aside as the test set"),
        "no_group": _("Left out: no group"),
        "other_group": _("Left out: a group that was not chosen"),
        "missing": _("Left out: a missing value"),
        "filled": _("Among those used: incomplete"),
    },
    "test": {
        "wilks": _("Wilks' lambda"),
        "pillai": _("Pillai's trace"),
        "hotelling_lawley": _("Hotelling-Lawley trace"),
        "roy": _("Roy's largest root"),
        "skewness": _("Skewness"),
        "kurtosis": _("Kurtosis"),
    },
    "position": {"in": _("Yes"), "out": _("No")},
    "action": {"enter": _("Entered"), "remove": _("Removed")},
    "option": {
        "neighbors": _("Neighbours"),
        "bandwidth": _("Bandwidth"),
        "components": _("Components"),
        "pooling": _("Pooling"),
    },
    "validation": VALIDATIONS,
    "method": METHOD_LABELS,
    "other_method": METHOD_LABELS,
    "priors": PRIORS,
}
# The heading of each column, and its style unless it holds labels.
COLUMNS: dict[str, tuple[Text, Style | None]] = {
    **METRICS,
    "action": (_("Action"), None),
    "aic": ("AIC", STATISTIC),
    "amount": (_("Amount"), DF),
    "ascc": (_("Average squared canonical correlation"), RATIO),
    "bic": ("BIC", STATISTIC),
    "calibration_intercept": (_("Calibration intercept"), RATIO),
    "calibration_slope": (_("Calibration slope"), RATIO),
    "chi2": ("χ²", STATISTIC),
    "chi2_p": ("p", P_VALUE),
    "classical_distance": (_("Classical distance"), STATISTIC),
    "coefficient": (_("Coefficient"), COEFFICIENT),
    "component": (_("Component"), None),
    "correlation": (_("Canonical correlation"), RATIO),
    "count": (_("Cases"), COUNT),
    "cumulative_share": (_("Cumulative share"), PERCENT),
    "d2": ("D²", MEASURE),
    "df": ("df", DF),
    "df1": ("df1", DF),
    "df2": ("df2", DF),
    "eigenvalue": (_("Eigenvalue"), COEFFICIENT),
    "estimate": (_("Coefficient"), COEFFICIENT),
    "f": ("F", STATISTIC),
    "f_p": ("p", P_VALUE),
    "f_remove": (_("F to remove"), STATISTIC),
    "failed": (_("Failed fits"), COUNT),
    "firth_fits": (_("Firth's fits"), COUNT),
    "fits": (_("Fits"), COUNT),
    "fraction": (_("Fraction"), FRACTION),
    "function": (_("Function"), None),
    "gini": (_("Gini coefficient"), AUC),
    "group": (_("Group"), None),
    "high": (_("Upper"), AUC),
    "id": (_("Case"), None),
    "ks": (_("Kolmogorov-Smirnov statistic"), AUC),
    "log_determinant": (_("Log determinant"), RATIO),
    "log_likelihood": (_("Log likelihood"), STATISTIC),
    "low": (_("Lower"), AUC),
    "lr_negative": (_("Negative likelihood ratio"), MEASURE),
    "lr_positive": (_("Positive likelihood ratio"), MEASURE),
    "m": (_("Box's M"), STATISTIC),
    "mcfadden": (_("McFadden's R²"), RATIO),
    "mean": (_("Mean"), COEFFICIENT),
    "method": (_("Method"), None),
    "metric": (_("Measure"), None),
    "nagelkerke": (_("Nagelkerke's R²"), RATIO),
    "npv": (_("Negative predictive value"), PERCENT),
    "odds_high": (_("Upper"), MEASURE),
    "odds_low": (_("Lower"), MEASURE),
    "odds_ratio": (_("Odds ratio"), MEASURE),
    "option": (_("Option"), None),
    "other": (_("Other group"), None),
    "other_function": (_("With function"), None),
    "other_method": (_("Method"), None),
    "p": ("p", P_VALUE),
    "partial_wilks": (_("Partial lambda"), RATIO),
    "position": (_("In the model"), None),
    "ppv": (_("Positive predictive value"), PERCENT),
    "predicted": (_("Predicted group"), None),
    "prior": (_("Prior probability"), MEASURE),
    "priors": (_("Priors"), None),
    "probability": (_("Its probability"), AUC),
    "proportion": (_("Share of the group"), PERCENT),
    "reason": (_("Reason"), None),
    "recall": (_("Accuracy in the group"), PERCENT),
    "robust_distance": (_("Robust distance"), STATISTIC),
    "row": (_("Data row"), None),
    "score": (_("Score"), MEASURE),
    "se": (_("Standard error"), COEFFICIENT),
    "sensitivity": (_("Sensitivity"), PERCENT),
    "share": (_("Share of separation"), PERCENT),
    "share_positive": (_("Called positive"), PERCENT),
    "specificity": (_("Specificity"), PERCENT),
    "statistic": (_("Statistic"), STATISTIC),
    "status": (_("Status"), None),
    "step": (_("Step"), None),
    "test": (_("Test"), None),
    "threshold": (_("Threshold"), COEFFICIENT),
    "tolerance": (_("Tolerance"), MEASURE),
    "tolerance_within": (_("Within-group tolerance"), MEASURE),
    "train_size": (_("Training size"), COUNT),
    "typicality": (_("Typicality"), P_VALUE),
    "validation": (_("Validation"), None),
    "value": (_("Value"), COEFFICIENT),
    "variable": (_("Variable"), None),
    "weight": (_("Weight"), PERCENT),
    "wilks": (_("Wilks' lambda"), MEASURE),
    "z": ("z", STATISTIC),
}


def style_of(measure: str) -> Style:
    return COLUMNS[measure][1] or RATIO


def function_name(number: int) -> Message:
    return _("Function {number}", number=number)


def cite_p(p: float) -> Text:
    if p < 0.001:
        return Message("p {bound}", {"bound": P_VALUE(p)})
    return Message("p = {p}", {"p": P_VALUE(p)})


def cite_f(row: Mapping[str, Any], p: str = "p") -> Message:
    return _(
        "F({df1}, {df2}) = {f}, {p}",
        df1=DF(row["df1"]),
        df2=DF(row["df2"]),
        f=STATISTIC(row["f"]),
        p=cite_p(row[p]),
    )


def cite_chi2(row: Mapping[str, Any], p: str = "p") -> Message:
    return _(
        "χ²({df}) = {chi2}, {p}",
        df=DF(row["df"]),
        chi2=STATISTIC(row["chi2"]),
        p=cite_p(row[p]),
    )


def aim_in_words(aim: CutoffAim, youden: Message) -> Message:
    """What a cut-off was chosen for. Youden's index is named in a paper and explained elsewhere."""
    return {
        "youden": youden,
        "sensitivity": _("a sensitivity of {target}", target=FRACTION(aim.target)),
        "specificity": _("a specificity of {target}", target=FRACTION(aim.target)),
    }[aim.measure]


def group_with(group: str, value: Any) -> Message:
    """Quoted, since groups are often numbers themselves."""
    return _("'{group}' ({value})", group=group, value=value)


def with_value(name: Text, value: Any) -> Message:
    """An item of a list, such as a variable and its F."""
    return _("{name} ({value})", name=name, value=value)
