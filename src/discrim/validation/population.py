"""The cases that a study draws from, in memory."""

from dataclasses import dataclass, replace

import numpy as np

from discrim.errors import DataError
from discrim.i18n import _
from discrim.numerics.arrays import Floats, Ints
from discrim.numerics.cases import Block, Cases, counted_rows

_MOST_CASES = 20_000_000
_MOST_VALUES = 400_000_000
# Rows are gathered faster from a row-major copy. A larger table stays column-major, as it came.
_MOST_VALUES_COPIED = 25_000_000


@dataclass(frozen=True)
class Population:
    """A row of frequency w is w cases in succession, so weights give the study of repeated rows."""

    table: Block  # whose weights, if any, are survey weights
    rows: Ints  # (n,): each case's row of the table
    y: Ints  # (n,)
    counts: Floats  # (g,)

    @classmethod
    def collect(cls, cases: Cases, survey_weights: bool = False) -> "Population":
        _check_size(cases.n_rows, cases.n_variables)
        table = counted_rows(cases)
        frequencies = np.ones(len(table.y)) if survey_weights else table.weight_array()
        _check_size(int(frequencies.sum()), cases.n_variables)
        rows = np.repeat(np.arange(len(frequencies)), frequencies.astype(np.intp))
        counts = np.bincount(table.y, table.weight_array(), cases.n_groups).astype(np.float64)
        table = replace(
            table,
            x=np.ascontiguousarray(table.x) if table.x.size <= _MOST_VALUES_COPIED else table.x,
            weights=table.weights if survey_weights else None,
        )
        return cls(table, rows, table.y.astype(np.intp)[rows], counts)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.counts / self.counts.sum())

    def block(self, cases: Ints) -> Block:
        x, rows = self.table.x, self.rows.take(cases)
        values = x.take(rows, axis=0) if x.flags.c_contiguous else x.T.take(rows, axis=1).T
        rest = replace(self.table, x=x[:, :0], rows=np.broadcast_to(0, len(x))).take(rows)
        return replace(rest, x=values, rows=range(len(rows)))


def _check_size(n_cases: int, n_variables: int) -> None:
    most = min(_MOST_CASES, _MOST_VALUES // n_variables)
    if n_cases > most:
        message = _(
            "A study holds its cases in memory, and takes at most {most:,} with this many "
            "variables; there are {cases:,}, counting weights. Study a random sample of them.",
            most=most,
            cases=n_cases,
        )
        raise DataError(message)
