"""Whether missingness still differs between groups when a subject's rows count together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import polars as pl

from discrim.data.columns.fields import Field
from discrim.data.columns.membership import Grouping, request_for
from discrim.data.columns.missingness import Missingness
from discrim.data.columns.sampling_fields import SamplingFields
from discrim.data.sources.table import READING, DataTable
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.survey import merge_by_key
from discrim.numerics.tails import chi2_tail

_MOST_COLUMNS = 10


def tested_by_subject(
    found: Missingness,
    table: DataTable,
    grouping: Grouping,
    fields: Sequence[Field],
    sampling: SamplingFields,
) -> Missingness:
    """The strongest differences must also pass the generalized score test (Boos 1992).

    It is U' V^- U on g - 1 degrees of freedom. Subject i has the total u_i of its rows' scores
    ([y = k] - n_k / n)(missing - the share missing); U = sum u_i, and V = sum u_i u_i'.
    """
    if not (columns := found.differing[:_MOST_COLUMNS]):
        return found
    fields = [fields[j] for j in columns]
    request = request_for(grouping, fields)
    request = replace(request, columns=list({*(request.columns or ()), *sampling.columns}))
    shares = found.counts[columns].sum(axis=1) / found.sizes.sum()
    visit = partial(_scores, grouping, fields, sampling, shares, found.sizes / found.sizes.sum())
    _keys, totals = reduce(merge_by_key, table.scan(READING, visit, request))
    confirmed = set()
    for field, scores in zip(fields, np.split(totals, len(fields), axis=1), strict=True):
        total = scores.sum(axis=0)
        chi2 = total @ np.linalg.pinv(scores.T @ scores, hermitian=True) @ total
        if chi2_tail(chi2, len(total)) < found.level:
            confirmed.add(field.name)
    return replace(found, unconfirmed=frozenset(found.columns) - confirmed)


def _scores(
    grouping: Grouping,
    fields: Sequence[Field],
    sampling: SamplingFields,
    missing_shares: Floats,
    group_shares: Floats,
    number: int,
    chunk: pl.DataFrame,
) -> tuple[Ints, Floats]:
    members = grouping.read(chunk)
    rows = np.flatnonzero(members.labelled)
    missing = np.column_stack([np.isnan(field.read(chunk).array[rows]) for field in fields])
    groups = (members.codes[rows, None] == np.arange(1, len(group_shares))) - group_shares[1:]
    groups *= 1.0 if members.weights is None else members.weights[rows, None]
    scores = (missing - missing_shares)[:, :, None] * groups[:, None, :]
    # Rows with no subject are told apart by a position, which each chunk counts from its own.
    keys = sampling.subject_keys(chunk, number << 32)[rows]
    return merge_by_key((keys, scores.reshape(len(rows), len(fields) * groups.shape[1])))
