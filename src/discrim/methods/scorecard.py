"""A scorecard (Siddiqi 2006): bins, their weights of evidence, a logistic fit and whole points.

A bin's weight of evidence is w = ln(its share of the other group / its share of the positive one).
The fit is ln(odds against the positive group) = a + sum_j b_j w_j, with every b_j positive.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from discrim.errors import FitError, some_of
from discrim.fitting.method import Fit, Method, Names
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.numerics import logistic
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.binning import bin_counts, fit_bins, weights_of_evidence
from discrim.numerics.cases import ArrayCases
from discrim.numerics.decision import positive_group
from discrim.numerics.moments import gather_moments
from discrim.numerics.scorecard import Card, Characteristic, in_full, n_levels, term_values
from discrim.numerics.screening import screen
from discrim.numerics.terms import Term, numeric_terms
from discrim.references import Reference
from discrim.tables import Note, Output, Table

_SIDDIQI = Reference(
    "Siddiqi, N. (2006). Credit risk scorecards: Developing and implementing intelligent credit "
    "scoring. Hoboken: Wiley."
)


@dataclass(frozen=True)
class BinnedColumn:
    characteristic: Characteristic
    counts: Floats  # (bins, 2): the other cases and the positive ones
    woe: Floats
    on_card: bool

    @property
    def information_value(self) -> float:
        """sum (share of the other group - share of the positive one) w, by bin (Siddiqi 2006)."""
        shares = self.counts / self.counts.sum(axis=0)
        return float((shares[:, 0] - shares[:, 1]) @ self.woe)

    @property
    def separates(self) -> bool:
        return not self.counts.min(axis=1).any()

    def name(self, names: Names) -> str:
        return names.schema.whole_names[self.characteristic.term.start]

    def table(self, names: Names) -> Table:
        name, schema, sizes = self.name(names), names.schema, self.counts.sum(axis=1)
        column = schema.column(name) if name in schema.columns else None
        levels, is_date = (column.levels, column.date) if column else (None, False)
        table = Table.of(
            variable=name,
            bin=self.characteristic.labels(levels or (), _as_date if is_date else in_full),
            count=np.rint(sizes).astype(np.int64),
            share_positive=self.counts[:, 1] / np.where(sizes > 0, sizes, np.nan),
            woe=self.woe,
            points=self.characteristic.points,
        )
        return table if schema.fills else table.take(slice(-1))


def _as_date(days: float) -> str:
    return str(datetime(1970, 1, 1) + timedelta(days)).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class ScorecardFit(Fit):
    columns: tuple[BinnedColumn, ...]
    firth: bool

    @property
    def penalised(self) -> bool:
        return self.firth

    def tables(self, training: Training, names: Names) -> Output:
        yield "scorecard", Table.stack([one.table(names) for one in self.columns if one.on_card])
        ranked = sorted(self.columns, key=lambda one: -one.information_value)
        rows = [(one.name(names), one.information_value) for one in ranked]
        yield "information", Table.from_rows(("variable", "iv"), rows)
        if left := [one.name(names) for one in ranked if not one.on_card]:
            text = _(
                "These columns are not on the card, because beside the others they give no "
                "points, or give more to their riskier bins: {columns}.",
                columns=some_of(left),
            )
            yield Note("information", "not_on_card", text)
        if telling := [one.name(names) for one in ranked if one.on_card and one.separates]:
            text = _(
                "'{column}' tells the groups apart without error. If it is known only once the "
                "group is, leave it out with {--exclude}.",
                column=telling[0],
            )
            yield Note("scorecard", "separation", text)
        elif self.firth:
            text = _("Some bins separate the groups, so the points are from Firth's estimate.")
            yield Note("scorecard", "separation", text)


@dataclass(frozen=True)
class Scorecard(Method):
    name = "scorecard"
    label = _("Scorecard")
    about = _("Two groups. Whole points for each column's bins, to add up by hand.")
    title = _("Scorecard for {group}")
    takes_missing = True
    most_groups = 2

    points: int = 600
    odds: float = 50
    double: float = 20

    def described(self) -> list[Message]:
        message = _(
            "A scorecard ({source}) cut each predictor into bins, fitted a logistic regression to "
            "their weights of evidence and rounded it to whole points: {points} at odds of {odds} "
            "to 1, and {double} more for twice the odds.",
            source=_SIDDIQI,
            points=self.points,
            odds=self.odds,
            double=self.double,
        )
        return [message]

    def check(self, training: Training, *, selecting: bool) -> None:
        if (count := len(training.moments.counts)) > self.most_groups:
            message = _(
                "A scorecard tells two groups apart, and there are {count}. Choose or merge them "
                "with {--groups}, or use the logistic method.",
                count=count,
            )
            raise FitError(message)

    def fit(self, training: Training, start: Fit | None = None) -> ScorecardFit:
        self.check(training, selecting=False)
        screening, rows = training.screen(drop_collinear=False), training.rows()
        positive = training.decision.positive
        if positive is None:
            positive = positive_group(training.moments.counts, None, ordered=False) or 0
        x, y = rows.unfilled, (rows.y == positive).astype(np.intp)

        terms = list(_terms_to_bin(training, screening.kept))
        values = [term_values(x, term) for term in terms]
        binnings = fit_bins(values, list(map(n_levels, terms)), y, rows.weights)
        counts, woe, coded = [], [], np.empty((len(y), len(terms)), order="F")
        for j, binning in enumerate(binnings):
            bins = binning(values[j])
            counts.append(bin_counts(bins, binning.n_bins, y, rows.weights))
            woe.append(weights_of_evidence(counts[j]))
            woe[j].take(bins, out=coded[:, j])
        evidence, slopes, firth = _fit_to_evidence(ArrayCases(coded, y, 2, rows.weights))

        factor = self.double / math.log(2)
        points = [
            np.rint(factor * b * w).astype(np.int64) for b, w in zip(slopes, woe, strict=True)
        ]
        on_card = np.array([one.any() for one in points], dtype=bool)
        on_card[:1] |= not on_card.any()  # The constant needs a column to stand in.
        base, neutral = self._base_points(training, positive, evidence, factor)
        for rank, j in enumerate(used := np.flatnonzero(on_card).tolist()):
            points[j] += (base + rank) // len(used)
        parts = map(Characteristic, terms, binnings, points)
        columns = tuple(map(BinnedColumn, parts, counts, woe, on_card.tolist()))
        characteristics = tuple(columns[j].characteristic for j in used)
        kept = np.zeros_like(screening.kept)
        for one in characteristics:
            kept[one.term.span] = screening.kept[one.term.span]
            kept[one.term.start] |= not kept[one.term.span].any()
        card = Card(characteristics, positive, neutral if characteristics else 0.0, factor)
        return ScorecardFit(card, training.moments, replace(screening, kept=kept), columns, firth)

    def _base_points(
        self, training: Training, positive: int, evidence: float, factor: float
    ) -> tuple[int, float]:
        """The points of a case whose weights are all 0, and of one that gives no evidence.

        Priors move both by the same whole number, so that they leave the evidence as it is.
        """
        counts, priors = training.moments.counts, training.decision.priors
        odds = counts[1 - positive] / counts[positive]
        neutral = self.points + factor * math.log(odds / self.odds)
        shift = 0
        if priors is not None and priors.all():
            shift = round(factor * math.log(priors[1 - positive] / priors[positive] / odds))
        return round(neutral + factor * evidence) + shift, neutral + shift


def _terms_to_bin(training: Training, usable: Bools) -> Iterator[Term]:
    """Each categorical column, and each number by itself. The bins stand for the missing flags."""
    for term in training.terms or numeric_terms(len(usable)):
        if term.categorical and usable[term.span].any():
            yield term
        elif usable[term.span].any():
            yield from (Term(j, j + 1) for j in range(term.start, term.stop - term.flags))


def _fit_to_evidence(cases: ArrayCases) -> tuple[float, Floats, bool]:
    """The evidence against the positive group where all weights are 0, the b_j, and if Firth's.

    A negative b_j would give more points for more risk, so the most negative is left out in turn.
    """
    slopes = np.zeros(cases.n_variables)
    if not cases.n_variables:
        return 0.0, slopes, False
    moments, fit = gather_moments(cases, "pooled"), None
    candidates = screen(moments, drop_collinear=False).kept
    # n cases support n - 2 variables.
    strongest: Ints = np.argsort(-moments.total_diagonal, kind="stable")
    candidates[strongest[max(int(moments.within_df), 0) :]] = False
    while (kept := screen(moments, candidates).kept).any():
        fit = logistic.fit_logistic(cases, moments, kept, start=fit)
        slopes = fit.rule.weights[0] - fit.rule.weights[1]
        if slopes.min() >= 0:
            return float(fit.rule.constants[0] - fit.rule.constants[1]), slopes, fit.firth
        candidates[slopes.argmin()] = False
    return 0.0, np.zeros_like(slopes), False
