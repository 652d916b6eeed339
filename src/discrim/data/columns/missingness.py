"""Which values are missing in which groups, and whether incomplete cases are kept."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from discrim.data.columns.fields import Field
from discrim.data.columns.membership import Grouping, Rows, request_for
from discrim.data.columns.ranges import least_and_greatest
from discrim.data.columns.sampling_fields import SamplingFields
from discrim.data.sources.table import READING, DataTable
from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.survey import merge_by_key
from discrim.numerics.tails import chi2_tail
from discrim.tables import Table, as_column

FEWEST_FOR_INDICATOR = 10

_MOST_LOST_SHARE = 0.05
_COSTLIEST_COLUMNS = 5
_FEWEST_TO_TEST = 5
_MOST_DIFFERENCES_TOLD = 3
_MOST_TESTED_BY_SUBJECT = 10
_ALPHA = 0.05


@dataclass(frozen=True)
class Missingness:
    """Of the labelled cases, in the columns that may lack a value."""

    columns: tuple[str, ...]
    groups: tuple[str, ...]
    counts: Floats  # (c, g) cases that lack the column
    incomplete: Floats  # (g,) cases that lack any
    sizes: Floats  # (g,)
    ranges: Floats  # (c, 2): the least and the greatest value
    # The columns whose differences between groups may be those of a few subjects.
    unconfirmed: frozenset[str] = frozenset()

    def merge(self, later: "Missingness") -> "Missingness":
        ends = np.stack([self.ranges, later.ranges])
        return replace(
            self,
            counts=self.counts + later.counts,
            incomplete=self.incomplete + later.incomplete,
            sizes=self.sizes + later.sizes,
            ranges=np.column_stack([np.fmin(*ends[..., 0]), np.fmax(*ends[..., 1])]),
        )

    def keeps(self, incomplete: str, binned: bool) -> bool:
        """Whether there are incomplete cases to fit, under this value of --incomplete."""
        most = {"keep": 0.0, "auto": 0.0 if binned else _MOST_LOST_SHARE, "drop": 1.0}[incomplete]
        return bool((self.incomplete > most * self.sizes).any())

    def by_column(self) -> dict[str, Floats]:
        pairs = zip(self.columns, self.counts, strict=True)
        return {name: counts for name, counts in pairs if counts.any()}

    @property
    def costliest(self) -> list[Message]:
        return costliest({name: counts.sum() for name, counts in self.by_column().items()})

    def lacking_in_a_group(self) -> dict[str, Message]:
        """The columns that say nothing of some group, except that they are missing there."""
        return {
            name: _("missing in every case of '{group}'", group=self.groups[whole.argmax()])
            for name, counts in self.by_column().items()
            if (whole := (counts >= self.sizes) & (self.sizes >= FEWEST_FOR_INDICATOR)).any()
        }

    def table(self) -> Table:
        gappy = self.counts.any(axis=1)
        return Table.of(
            variable=as_column(self.columns)[gappy, None],
            group=as_column(self.groups),
            count=np.rint(self.counts[gappy]).astype(np.int64),
            share=self.counts[gappy] / self.sizes,
        )

    @property
    def _tested(self) -> Ints:
        return np.flatnonzero(self.counts.sum(axis=1) >= _FEWEST_TO_TEST)

    @property
    def level(self) -> float:
        """Of each column's test, by Bonferroni's bound."""
        return _ALPHA / len(self._tested)

    @property
    def differing(self) -> list[int]:
        """The columns whose share of missing values differs between groups, strongest first.

        The likelihood-ratio test of independence, G = 2 sum O ln(O / E) on g - 1 degrees of
        freedom (Agresti 2013).
        """
        if not len(tested := self._tested):
            return []
        observed = np.stack([self.counts[tested], self.sizes - self.counts[tested]])
        expected = observed.sum(axis=2, keepdims=True) * self.sizes / self.sizes.sum()
        ratio = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
        g = np.maximum(2 * (observed * np.log(ratio)).sum(axis=(0, 2)), 0.0)
        differs = chi2_tail(g, len(self.groups) - 1) < self.level
        return [int(tested[j]) for j in np.argsort(-g, kind="stable") if differs[j]]

    def _difference(self, column: int) -> Message:
        shares = self.counts[column] / self.sizes
        return _(
            "{column} ({most:.1%} of '{first}', {least:.1%} of '{second}')",
            column=self.columns[column],
            most=float(shares.max()),
            first=self.groups[shares.argmax()],
            least=float(shares.min()),
            second=self.groups[shares.argmin()],
        )

    def notes(self, kept: bool, binned: bool) -> Iterator[tuple[str, Message]]:
        columns = self.costliest
        if kept and binned:
            text = _(
                "Incomplete cases were kept: {count:,}. Missing values have a bin of their own, "
                "and are most common in: {columns}.",
                count=round(self.incomplete.sum()),
                columns=columns,
            )
            yield "binned_values", text
        elif kept:
            text = _(
                "Incomplete cases were kept: {count:,}. A missing number was filled in from the "
                "case's other values. The most values are missing in: {columns}.",
                count=round(self.incomplete.sum()),
                columns=columns,
            )
            yield "filled_values", text
        elif columns:
            text = _("Missing values cost the most cases in: {columns}.", columns=columns)
            yield "missing_values", text
        if shown := [j for j in self.differing if self.columns[j] not in self.unconfirmed]:
            text = _(
                "Values are missing more often in some groups than in others: {columns}. {advice}",
                columns=list(map(self._difference, shown[:_MOST_DIFFERENCES_TOLD])),
                advice=_("Check that they would be missing too before a case's group is known.")
                if kept
                else _("The complete cases are not typical; {--incomplete keep} uses all."),
            )
            yield "missingness_differs", text


def count_missingness(
    table: DataTable, grouping: Grouping, groups: tuple[str, ...], fields: Sequence[Field]
) -> Missingness:
    """Also refuses bad numbers in the `fields`. With none of them it needs no pass."""
    if not fields:
        none = np.zeros(len(groups))
        return Missingness((), groups, np.zeros((0, len(groups))), none, none, np.zeros((0, 2)))

    def count(number: int, chunk: pl.DataFrame) -> Missingness:
        members = grouping.read(chunk)
        rows = Rows(members.labelled)
        y = rows.of(members.codes).astype(np.intp)
        weights = np.ones(len(y)) if members.weights is None else rows.of(members.weights)

        def by_group(among: Bools) -> Floats:
            return np.bincount(y[among], weights[among], len(groups)).astype(np.float64)

        counts, ends, incomplete = [], [], np.zeros(len(y), dtype=bool)
        for field in fields:
            values = field.read(chunk)
            field.check_numbers(chunk, values, members.labelled)
            missing = np.isnan(labelled := rows.of(values.array))
            incomplete |= missing
            counts.append(by_group(missing))
            ends.append(least_and_greatest(labelled))
        names, sizes = tuple(field.name for field in fields), by_group(np.ones(len(y), dtype=bool))
        return Missingness(
            names, groups, np.array(counts), by_group(incomplete), sizes, np.array(ends)
        )

    return reduce(Missingness.merge, table.scan(READING, count, request_for(grouping, fields)))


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
    if not (sampling.subject and (columns := found.differing[:_MOST_TESTED_BY_SUBJECT])):
        return found
    fields, n = [fields[j] for j in columns], found.sizes.sum()
    missing_shares, group_shares = found.counts[columns].sum(axis=1) / n, found.sizes[1:] / n

    def subject_totals(number: int, chunk: pl.DataFrame) -> tuple[Ints, Floats]:
        members = grouping.read(chunk)
        rows = np.flatnonzero(members.labelled)
        missing = np.column_stack([np.isnan(field.read(chunk).array[rows]) for field in fields])
        groups = (members.codes[rows, None] == np.arange(1, len(found.groups))) - group_shares
        groups *= 1.0 if members.weights is None else members.weights[rows, None]
        scores = (missing - missing_shares)[:, :, None] * groups[:, None, :]
        # Rows with no subject are told apart by a position, which each chunk counts from its own.
        keys = sampling.subject_keys(chunk, number << 32)[rows]
        return merge_by_key((keys, scores.reshape(len(rows), len(fields) * len(group_shares))))

    request = request_for(grouping, fields, sampling.columns)
    _keys, totals = reduce(merge_by_key, table.scan(READING, subject_totals, request))
    confirmed = set()
    for field, scores in zip(fields, np.split(totals, len(fields), axis=1), strict=True):
        total = scores.sum(axis=0)
        chi2 = total @ np.linalg.pinv(scores.T @ scores, hermitian=True) @ total
        if chi2_tail(chi2, len(total)) < found.level:
            confirmed.add(field.name)
    return replace(found, unconfirmed=frozenset(found.columns) - confirmed)


def costliest(counts: Mapping[str, float]) -> list[Message]:
    """The columns with the largest counts, for a message."""
    ranked = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    return [
        _("{column} ({count:,})", column=name, count=round(counts[name]))
        for name in ranked[:_COSTLIEST_COLUMNS]
    ]
