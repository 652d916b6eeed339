"""A scorecard as a clerk would use it: the card, what its total means, and where to cut."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from discrim.i18n import Message, _, with_marks
from discrim.numerics.decision import TIE
from discrim.numerics.scorecard import MISSING_BIN
from discrim.report.content.equations import decision_in_words, log_odds, written
from discrim.report.content.facts import Facts
from discrim.report.content.layout import columns, variable_names
from discrim.report.document import Finding, Formulas, Grid, Item, Series, Text
from discrim.report.text import COUNT, PERCENT, RATIO
from discrim.tables import Table

_LEADING = 5
_MOST_ROWS = 200
_POINTS = replace(COUNT, grouped=False)


def positive_and_other(facts: Facts) -> tuple[str, str]:
    positive = facts.model.decision.positive
    assert positive is not None
    return facts.groups[positive], facts.groups[1 - positive]


def card_columns(facts: Facts) -> dict[str, Table]:
    """Each column's part of the card, the most informative first."""
    card = facts.tables["scorecard"]
    ranked = facts.tables["information"].cells("variable")
    return {name: part for name in ranked if len(part := card.where(variable=name))}


def bin_names(facts: Facts, name: str, labels: Sequence[str]) -> list[Text]:
    schema = facts.model.schema
    named = str if name in schema.columns and schema.levels(name) else _Interval
    return [_("(missing)") if label == MISSING_BIN else named(label) for label in labels]


@dataclass(frozen=True)
class _Interval:
    """Its edges take the language's decimal mark."""

    english: str

    def text(self, lang: str) -> str:
        return with_marks(self.english, lang)


def _extremes(facts: Facts) -> tuple[int, int]:
    points = [part["points"] for part in card_columns(facts).values()]
    return sum(int(one.min()) for one in points), sum(int(one.max()) for one in points)


def _cutoff_in_points(facts: Facts) -> Iterator[Message]:
    """The equation is monotone in the points, so the decision turns at one total."""
    decision, (positive, other) = facts.model.decision, positive_and_other(facts)
    if (cutoff := decision.cutoff_in_force) is None or not 0 < cutoff < 1:
        return
    right = log_odds(facts, other, positive)[1]
    turn = (math.log((1 - cutoff) / cutoff) - right.get((), 0.0)) / right["points",]
    # A case just at the turn is positive by a cut-off, and else goes to the first group.
    tie = TIE * abs(turn) * (1 if decision.cutoff is not None or decision.positive == 0 else -1)
    yield _(
        "A case with {points} points or fewer goes to '{positive}', and one with more to "
        "'{other}'.",
        points=_POINTS(math.floor(turn + tie)),
        positive=positive,
        other=other,
    )


def card_finding(facts: Facts) -> Finding:
    (positive, other), (least, most) = positive_and_other(facts), _extremes(facts)
    scale = _(
        "Totals run from {least} to {most} points. At {points} the odds of '{other}' against "
        "'{positive}' are {odds} to 1, and every {double} points more double them.",
        least=_POINTS(least),
        most=_POINTS(most),
        positive=positive,
        other=other,
        **facts.method.options(),
    )
    if least == most:
        scale = _("No column tells the groups apart, so every case gets the same points.")
    cautions = facts.notes(code="separation")[:1]
    return Finding(_("Scorecard"), [scale, *_cutoff_in_points(facts)], cautions)


def columns_finding(facts: Facts) -> Finding:
    on_card, information = card_columns(facts), facts.tables["information"]
    leading = [
        Message("{name} ({iv})", {"name": facts.named(row["variable"]), "iv": RATIO(row["iv"])})
        for row in information.rows()
        if row["variable"] in on_card
    ]
    message = _(
        "Columns on the card: {count} of {candidates}. By information value, the strongest are: "
        "{names}.",
        count=len(on_card),
        candidates=len(information),
        names=leading[:_LEADING],
    )
    return Finding(_("Variables"), [message])


def card_items(facts: Facts) -> list[Item]:
    (positive, other), parts = positive_and_other(facts), card_columns(facts)
    card = Table.stack(list(parts.values()))
    bins = [
        one for name, part in parts.items() for one in bin_names(facts, name, part["bin"].tolist())
    ]
    series = [
        Series(_("Variable"), variable_names(facts, card.cells("variable"))),
        Series(_("Bin"), bins),
        Series(_("Points"), card["points"], _POINTS),
        *columns(facts, card, "count"),
        Series(_("Share of '{group}'", group=positive), card["share_positive"], PERCENT),
        Series(_("Weight of evidence"), card["woe"], RATIO),
    ]
    reading = _(
        "For each variable, find the bin that holds the case's value x, and add up the points. "
        "More points mean less risk of '{group}'.",
        group=positive,
    )
    left, right = log_odds(facts, other, positive)
    sizes = np.array([max(map(abs, _extremes(facts))) if names else 1.0 for names in right])
    decision, *doubt = decision_in_words(facts)
    odds = Formulas(_("From points to odds"), decision, [written(left, right, sizes)])
    # The formats cut a long table short, and a card is of no use unless it is whole.
    pages = [slice(start, start + _MOST_ROWS) for start in range(0, len(card), _MOST_ROWS)]
    paged = [[replace(one, values=one.values[page]) for one in series] for page in pages]
    grids = [Grid("scorecard", _("Scorecard"), reading, page) for page in paged]
    return [*grids, odds, *doubt]


def information_grid(facts: Facts) -> Grid:
    table = facts.tables["information"]
    series = [
        *columns(facts, table, "variable"),
        Series(_("Information value"), table["iv"], RATIO),
    ]
    reading = _(
        "How well a column's bins tell the groups apart by themselves, in the training cases. By "
        "custom, under 0.02 is useless and over 0.3 is strong."
    )
    return Grid("information", _("Information values"), reading, series)
