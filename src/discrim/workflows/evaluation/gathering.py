"""Score a table's rows as `predict` does, and keep only counts that merge."""

import operator
from collections import Counter
from dataclasses import dataclass, fields, replace
from functools import partial, reduce

import numpy as np
import polars as pl

from discrim.data import DataTable
from discrim.data.columns.fields import UNSEEN, needs_text
from discrim.data.columns.schema import Column
from discrim.data.columns.testing import examples, merge_examples
from discrim.data.rows.new_cases import NewCaseFields, NewRows
from discrim.data.sources.table import READING, Request
from discrim.data.values.cells import Values
from discrim.data.writing.scoring import SCORING, ChunkScorer, PreparedChunk
from discrim.model import FittedModel
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, row_slices
from discrim.numerics.drift import Distribution, count_between, weight_of
from discrim.numerics.metrics import ranking_scores
from discrim.numerics.ranking import log_odds_of
from discrim.numerics.tally import Predictions, Tallier, Tally
from discrim.numerics.threads import parallel_map
from discrim.validation.record import CasePredictions, can_hold_predictions, case_predictions


@dataclass(frozen=True)
class Scores:
    """Of the rows that are scored."""

    classes: Floats  # the cases in each class of the score
    undecided: float
    tally: Tally  # of those with a known group
    cases: list[CasePredictions]  # each of those, where intervals must allow for a design

    def __add__(self, later: "Scores") -> "Scores":
        return Scores(*(getattr(self, f.name) + getattr(later, f.name) for f in fields(self)))


@dataclass(frozen=True)
class Gathered:
    cases: Counter[str]  # by status
    squared_weights: float
    subjects: list[Ints]
    classes: list[Floats]  # for each column, the cases in its classes and then those out of range
    scores: Scores
    unusable: list[str]  # some values that the model cannot use, as column=value
    other_groups: list[str]

    def __add__(self, later: "Gathered") -> "Gathered":
        return Gathered(
            self.cases + later.cases,
            self.squared_weights + later.squared_weights,
            self.subjects + later.subjects,
            list(map(np.add, self.classes, later.classes)),
            self.scores + later.scores,
            merge_examples(self.unusable, later.unusable),
            merge_examples(self.other_groups, later.other_groups),
        )


def gather(
    model: FittedModel, table: DataTable, rows: NewCaseFields, extrapolate: bool
) -> Gathered:
    """One pass, after one over the groups and weights alone if the table has them."""
    scorer = ChunkScorer.bind(table, model.schema, model.scoring, "en", extrapolate)
    n_groups = len(model.groups)
    sizes, n_rows = np.zeros(n_groups), 0
    if rows.group or rows.sampling.weights:
        request = Request(rows.columns, needs_text(rows.fields))
        totals = np.sum(
            [*table.scan(READING, partial(_weigh_rows, rows, n_groups), request)], axis=0
        )
        sizes, n_rows = totals[2:], round(totals[0])
        if rows.sampling.weights and n_rows:  # Survey weights add up to the number of rows.
            rows = replace(rows, sampling=rows.sampling.scaled(n_rows / totals[1]))
    tallier = Tallier.for_rows(n_rows, sizes, table.source.remote)
    holds_cases = bool(rows.sampling.columns) and can_hold_predictions(n_rows, n_groups)
    read = [*scorer.fields, *scorer.auxiliary.present]
    names = list(dict.fromkeys([*(field.name for field in read), *rows.columns]))
    visit = _GatherChunk(model, scorer, rows, tallier, holds_cases)
    request = Request(names, needs_text([*read, *rows.fields]))
    return reduce(operator.add, table.scan(SCORING, visit, request))


def _weigh_rows(fields: NewCaseFields, n_groups: int, number: int, chunk: pl.DataFrame) -> Floats:
    """The chosen rows, their weight, and that of each group."""
    rows = fields.read(number, chunk)
    sizes = _count_codes(rows.groups, n_groups, rows.weights)
    return np.array([np.count_nonzero(rows.chosen), weight_of(rows.chosen, rows.weights), *sizes])


def _count_codes(codes: Floats, size: int, weights: Floats | None) -> Floats:
    places = (np.fmax(codes, -1) + 1).astype(np.intp)
    return np.bincount(places, weights, size + 1)[1:].astype(np.float64)


@dataclass(frozen=True)
class _GatherChunk:
    model: FittedModel
    scorer: ChunkScorer
    fields: NewCaseFields
    tallier: Tallier
    holds_cases: bool

    def __call__(self, number: int, chunk: pl.DataFrame) -> Gathered:
        rows = self.fields.read(number, chunk)
        prepared, weights = self.scorer.prepare(chunk, rows.chosen), rows.weights
        scored = np.zeros(chunk.height, dtype=bool)
        scored[prepared.rows] = True
        parts = row_slices(
            len(prepared.rows), max(prepared.design.shape[1], len(self.model.groups))
        )
        scores = parallel_map(partial(self._score, prepared, rows), parts or [slice(0, 0)])
        total = reduce(operator.add, scores)
        unknown = rows.chosen & (rows.groups == UNSEEN)
        statuses = {
            "used": scored,
            "unscored": rows.chosen & ~scored,
            "too_far": rows.chosen & prepared.too_far,
            "filled": scored & (prepared.lacking > 0),
            "no_group": scored & np.isnan(rows.groups),
            "other_group": scored & unknown,
        }
        cases = {status: weight_of(among, weights) for status, among in statuses.items()}
        columns = zip(self.model.schema.predictors, prepared.values, strict=True)
        group = self.fields.group
        return Gathered(
            Counter({**cases, "filtered": rows.left_out, "undecided": total.undecided}),
            float(np.count_nonzero(rows.chosen) if weights is None else weights @ weights),
            [] if rows.subjects is None else [np.unique(rows.subjects[rows.chosen])],
            list(parallel_map(lambda pair: self._classes(*pair, rows), list(columns))),
            total,
            prepared.notes.unusable,
            examples(group, chunk, np.flatnonzero(unknown)) if group and unknown.any() else [],
        )

    def _classes(self, column: Column, values: Values, rows: NewRows) -> Floats:
        """Rows that are not scored count too, since drift is often the cause."""
        x, weights, summary = values.array, rows.weights, self.model.training
        spread = summary.columns.get(column.name) if summary else None
        outside = 0.0
        if column.levels:
            counts = _count_codes(x, len(column.levels), weights)
        else:
            edges = np.empty(0) if spread is None or spread.edges is None else spread.edges
            counts = count_between(x, edges, weights)
            if column.range:
                outside = weight_of((x < column.range[0]) | (x > column.range[1]), weights)
        unusable = len(values.unusable) if weights is None else weights[values.unusable].sum()
        missing = weight_of(values.is_missing(), weights)
        return np.append(counts, [missing, unusable, outside + unusable])

    def _score(self, prepared: PreparedChunk, rows: NewRows, part: slice) -> Scores:
        design, index, decision = prepared.design, prepared.rows[part], self.model.decision
        x, filled = design[part], design.filled(part) if design.gappy else None
        evidence = self.model.scoring.evidence(x, filled)
        weights = None if rows.weights is None else rows.weights[index]
        subjects = None if rows.subjects is None else rows.subjects[index]
        y = np.fmax(rows.groups[index], -1).astype(np.intp)
        block = Block(np.empty((len(y), 0)), y, weights, index, subjects=subjects)
        predictions = known = Predictions(block, evidence, decision)
        undecided = 0.0
        if decision.doubt is not None:
            undecided = weight_of(decision.undecided(decision.posteriors(evidence)), weights)
        if len(labelled := np.flatnonzero(y >= 0)) < len(y):
            known = Predictions(block.take(labelled), evidence[:, labelled], decision)
        if not len(labelled):
            known = replace(known, evidence=None)
        summary = self.model.training
        return Scores(
            _score_classes(predictions, summary.score if summary else None),
            undecided,
            self.tallier(known),
            [case_predictions(known, len(evidence))] if self.holds_cases and len(labelled) else [],
        )


def _score_classes(predictions: Predictions, spread: Distribution | None) -> Floats:
    weights, positive = predictions.block.weights, predictions.decision.positive
    assert predictions.evidence is not None
    if spread is None or spread.edges is None or positive is None:
        counts = np.bincount(predictions.assigned, weights, len(predictions.evidence))
        return np.append(counts, [0.0, 0.0])
    log_odds = log_odds_of(ranking_scores(predictions.log_posteriors), positive)
    return np.append(count_between(log_odds, spread.edges, weights), [0.0, 0.0])
