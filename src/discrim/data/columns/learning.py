"""What a schema learns from the cases without their groups: spline knots, and how to fill values.

Both come from a sample of bounded size, which is every case in all but large tables.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from discrim.data.columns.design_matrix import Array, DesignMatrix, undefined
from discrim.data.columns.encoding import Encoder
from discrim.data.columns.missingness import FEWEST_FOR_INDICATOR, Missingness
from discrim.data.columns.ranges import percentiles
from discrim.data.columns.schema import Schema
from discrim.data.columns.terms import DerivedTerm, columns_of, spline_knots, with_terms
from discrim.data.columns.variables import Transform, Variable, missing_name
from discrim.data.sources.table import READING, DataTable, RowInChunk
from discrim.errors import DataError
from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import ArrayCases
from discrim.numerics.filling import MOST_LINKED, fit_normal
from discrim.numerics.moments import gather_moments
from discrim.numerics.sampling import Sampler, uniform_hash
from discrim.numerics.screening import varies
from discrim.numerics.threads import single_threaded_blas
from discrim.numerics.whitening import TOLERANCE, factorize

# With this many rows, sampling adds about p / 20,000 to the variance of a filled value's error.
_SAMPLE_ROWS = 20_000
_FEWEST_SAMPLE_ROWS = 2_000
_SAMPLE_VALUES = 4_000_000
_MOST_SCATTER_VALUES = 8_000_000
_GIVES_ANSWER_AWAY = _("gives the answer away")


@dataclass(frozen=True)
class _ColumnSample:
    columns: Sequence[Array]
    y: Ints
    weights: Floats  # the cases that a row stands for

    def design(self, schema: Schema, gappy: Sequence[int] = ()) -> DesignMatrix:
        return DesignMatrix(schema, self.columns, range(len(self.y)), gappy)


def learn(
    table: DataTable,
    encoder: Encoder,
    terms: Sequence[DerivedTerm],
    missingness: Missingness,
    n_rows: int,
) -> tuple[Encoder, dict[str, Message]]:
    """The encoder with its schema finished, and the reason for each indicator that is left out."""
    if not (terms or encoder.fills):
        return encoder, {}
    plain = encoder.schema
    draft = with_terms(plain, terms, lambda factor: factor.knots)
    sizes = missingness.sizes if encoder.fills else np.ones(len(plain.groups))
    sample = _take_sample(table, replace(encoder, schema=draft), sizes, n_rows)

    values = {
        name: sample.columns[plain.position[name]].astype(np.float64) for name in columns_of(terms)
    }
    columns = list(plain.predictors)
    for name, x in values.items():
        found = tuple(percentiles(x, sample.weights).tolist())
        column = plain.column(name)
        counts = np.array([sample.weights @ (x == k) for k in range(len(column.levels or ()))])
        shares = tuple((counts / (counts.sum() or 1)).tolist())
        columns[plain.position[name]] = replace(column, percentiles=found, shares=shares)

    def knots_of(factor: Transform) -> list[float]:
        return spline_knots(factor, values[factor.column], sample.weights)

    schema = with_terms(replace(plain, predictors=tuple(columns)), terms, knots_of)
    left_out: dict[str, Message] = {}
    if encoder.fills:
        with single_threaded_blas():
            schema, left_out = _learn_filling(schema, sample, encoder.gappy, missingness)
    return replace(encoder, schema=schema), left_out


def _take_sample(table: DataTable, encoder: Encoder, sizes: Floats, n_rows: int) -> _ColumnSample:
    size = np.clip(
        _SAMPLE_VALUES // len(encoder.schema.variables), _FEWEST_SAMPLE_ROWS, _SAMPLE_ROWS
    )
    rates = Sampler.of_about(int(size), n_rows, sizes, seed=0).rates

    def sample(number: int, chunk: pl.DataFrame) -> list[Array]:
        members = encoder.grouping.read(chunk)
        rows = np.flatnonzero(members.labelled)
        y = members.codes[rows].astype(np.intp)
        drawn = uniform_hash(rows + encoder.starts[number], seed=0) < rates[y]
        if encoder.schema.derived:
            drawn &= _check_domains(encoder, chunk, members.labelled)[rows]
        rows, y = rows[drawn], y[drawn]
        weights = (1.0 if members.weights is None else members.weights[rows]) / rates[y]
        few = chunk[rows]
        return [y, weights, *(field.read(few).array for field in encoder.fields)]

    parts = table.scan(READING, sample, encoder.request)
    y, weights, *columns = map(np.concatenate, zip(*parts, strict=True))
    return _ColumnSample(columns, y, weights)


def _check_domains(encoder: Encoder, chunk: pl.DataFrame, labelled: Bools) -> Bools:
    """Refuse a value outside a term's domain, in the rows that are used, which it returns."""
    columns = [field.read(chunk).array for field in encoder.fields]
    used = encoder.complete_enough(columns, labelled)
    for variable, name, outside in undefined(encoder.schema, columns):
        if (wrong := outside & used).any():
            row = int(wrong.argmax())
            cell = encoder.fields[encoder.schema.position[name]].cell(chunk, row)
            raise DataError(_outside_domain(variable, name, cell, row))
    return used


def _outside_domain(variable: Variable, column: str, cell: str, row: int) -> Message:
    factor = next(factor for factor in variable.factors if factor.column == column)
    remedy = _("Correct the value, name it with {--missing}, or leave the term out.")
    if factor.kind == "log" and not factor.shift and factor.power > 0 and not cell.strip("0.,"):
        remedy = _(
            "If zeros are real values, use log({column}+1) or sqrt({column}).", column=column
        )
    return _(
        "{place}: {term} is undefined where '{column}' is {cell}. {remedy}",
        place=RowInChunk(row),
        term=variable.name,
        column=column,
        cell=cell,
        remedy=remedy,
    )


def _learn_filling(
    schema: Schema, sample: _ColumnSample, gappy: Sequence[int], missingness: Missingness
) -> tuple[Schema, dict[str, Message]]:
    counts = missingness.by_column()
    marked = {
        name: by_group
        for name, by_group in counts.items()
        if by_group.sum() >= (1 if schema.levels(name) else FEWEST_FOR_INDICATOR)
        and missing_name(name) not in schema.variables
    }
    left_out = dict(_constant_in_a_group(marked, missingness))
    while True:
        columns = list(schema.predictors)
        for name in counts:
            indicator = name in marked and name not in left_out
            filled = not (indicator and schema.levels(name))
            column = replace(schema.column(name), indicator=indicator, filled=filled)
            columns[schema.position[name]] = column
        schema = replace(schema, predictors=tuple(columns))
        normal = fit_normal(sample.design(schema)[:], sample.weights, schema.linkable)
        schema = replace(schema, normal=normal)
        if not (singular := _singular_in_a_group(schema, sample, gappy)):
            return schema, {missing_name(name): reason for name, reason in left_out.items()}
        left_out |= singular


def _fixed_within(group: str) -> Message:
    return _("within '{group}', constant or a combination of other variables", group=group)


def _constant_in_a_group(
    counts: Mapping[str, Floats], missingness: Missingness
) -> Iterator[tuple[str, Message]]:
    for name, by_group in counts.items():
        constant = (by_group == 0) | (by_group >= missingness.sizes)
        if constant.all():
            yield name, _GIVES_ANSWER_AWAY
        elif constant.any():
            yield name, _fixed_within(missingness.groups[constant.argmax()])


def _singular_in_a_group(
    schema: Schema, sample: _ColumnSample, gappy: Sequence[int]
) -> dict[str, Message]:
    """The columns whose indicator follows from the other variables within groups, but not overall.

    A covariance that has too few cases for the other variables is singular in any case.
    """
    marked = {missing_name(c.name): c.name for c in schema.predictors if c.indicator}
    p, g = len(schema.variables), len(schema.groups)
    if not marked or p > 2 * MOST_LINKED or g * p * p > _MOST_SCATTER_VALUES:
        return {}
    order = np.argsort([name in marked for name in schema.variables], kind="stable")
    x = sample.design(schema, gappy)[:][:, order]
    moments = gather_moments(ArrayCases(x, sample.y, g, sample.weights), "separate")
    scatter = np.concatenate([[moments.total, moments.within], moments.scatter])
    live = varies(scatter.diagonal(axis1=1, axis2=2), moments)
    follows = factorize(scatter, live).tolerance < TOLERANCE
    dfs = np.array([len(x) - g, *(np.bincount(sample.y, minlength=g) - 1)])
    others = p - len(marked)
    singular = follows[1:] & ~follows[0] & (dfs >= others)[:, None]
    reasons = [_GIVES_ANSWER_AWAY, *map(_fixed_within, schema.groups)]
    return {
        marked[schema.variables[order[j]]]: reasons[singular[:, j].argmax()]
        for j in range(others, p)
        if singular[:, j].any()
    }
