"""What --where, --test-where and --test-size make of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from discrim.data.columns.detection.missing_cells import detect_missing
from discrim.data.columns.detection.roles import roles_of_groups
from discrim.data.columns.detection.table_profile import profile_table
from discrim.data.columns.membership import Grouping, request_for
from discrim.data.columns.sampling import survey_weights_field
from discrim.data.columns.sampling_fields import SamplingFields
from discrim.data.columns.training import Labelled, Note
from discrim.data.rows.share import draw_share
from discrim.data.rows.views import Subset
from discrim.data.sources.table import DataTable, Request
from discrim.data.values.names import value_key
from discrim.errors import DataError, OptionError
from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools
from discrim.options.table import Columns
from discrim.options.values import flag


@dataclass(frozen=True)
class ChosenRows:
    table: DataTable  # in which only these rows have a group
    aside: Mapping[str, int] = field(default_factory=dict)  # the other cases, by their status
    # Those of them that `table` shows as having no group. None: every row with no group is one.
    groupless: int | None = 0
    notes: tuple[Note, ...] = ()

    def account(self, labelled: Labelled) -> Labelled:
        """The cases that were prepared from `table`, with the true status of the other rows."""
        counts = {**labelled.counts, **self.aside}
        groupless = counts["no_group"] if self.groupless is None else self.groupless
        counts["read"] += sum(self.aside.values()) - groupless
        counts["no_group"] -= groupless
        return replace(labelled, counts=counts, notes=(*self.notes, *labelled.notes))

    def _keeping(self, subset: Subset, status: str) -> "tuple[ChosenRows, int, int]":
        """These rows less the other cases, which get the status; the cases that stay and go."""
        staying, going, groupless = subset.count(self.table)
        aside, groupless = {**self.aside, status: going}, (self.groupless or 0) + groupless
        return ChosenRows(subset.view(self.table), aside, groupless, self.notes), staying, going

    def _noting(self, code: str, text: Message) -> "ChosenRows":
        return replace(self, notes=(*self.notes, (code, text)))

    def where(
        self, text: str, columns: Columns, option: str = "where", *, strict: bool = True
    ) -> "ChosenRows":
        table = self.table
        subset = _meeting(text, table, columns, option, strict=strict, labelled_only=False)
        rows, staying, going = self._keeping(subset, "filtered")
        if not staying and not strict:
            message = _(
                "No row of {table} meets {--where}. Choose its rows with {--test-where}.",
                table=table.name,
            )
            raise OptionError(message, option)
        if not staying:
            message = _(
                "No row of {table} that has a group meets {option}: {condition}. Loosen the "
                "condition.",
                table=table.name,
                option=flag(option),
                condition=text,
            )
            raise OptionError(message, option)
        note = _(
            "Only the cases where {condition} are used, which leaves out {count:,}.",
            condition=text,
            count=going,
        )
        return rows._noting("where", note)

    def weighted(self, columns: Columns, *, training: bool) -> "ChosenRows":
        """Less the rows whose survey weight is 0, from which nothing may be learnt."""
        if (weights := survey_weights_field(self.table, columns)) is None:
            return self
        grouping = _grouping(self.table, columns, settled=False)

        def choose(number: int, chunk: pl.DataFrame) -> Bools:
            return np.asarray((weights.read(chunk).array != 0) | ~grouping.read(chunk).labelled)

        subset = Subset.of(self.table, grouping, choose, request_for(grouping, [weights]))
        rows, staying, going = self._keeping(subset, "zero_weight")
        if not going:
            return self
        if not staying:
            message = _(
                "Every case of {table} has a survey weight of 0 in column '{column}'.",
                table=self.table.name,
                column=weights.name,
            )
            raise DataError(message)
        if training:
            _check_groups_have_weight(self.table, rows.table, grouping)
        note = _("Rows with a survey weight of 0 are left out: {count:,}.", count=going)
        return rows._noting("zero_weights", note)

    def where_as_in(self, training: DataTable, text: str, columns: Columns) -> "ChosenRows":
        """A test table is of the training table's population, so far as its columns can tell."""
        from discrim.data.rows.syntax import names_in, parse

        names = names_in(parse(text, training.finder, "where"))
        if not (absent := [name for name in names if self.table.finder.get(name) is None]):
            return self.where(text, columns, strict=False)
        note = _("It has no column '{column}', so {--where} leaves it whole.", column=absent[0])
        return self._noting("unfiltered", note)

    def split_where(self, text: str, columns: Columns) -> "tuple[ChosenRows, ChosenRows]":
        """The training rows and the test rows."""
        strict = not self.aside
        test = _meeting(text, self.table, columns, "test_where", strict=strict, labelled_only=True)
        note = _("The cases where {condition} are the test set.", condition=text)
        return self._split(test, "test_where", note)

    def split_share(
        self, share: float, seed: int, columns: Columns
    ) -> "tuple[ChosenRows, ChosenRows]":
        grouping = _grouping(self.table, columns, settled=True)
        sampling = SamplingFields(columns.subject, columns.strata, None)
        needs = request_for(grouping, []) | Request(sampling.columns)
        subjects = None if columns.subject is None else sampling.subject_keys
        choose = draw_share(self.table, grouping, subjects, needs, share, seed)
        if subjects is None:
            note = _("A random {share:.0%} of each group is the test set.", share=share)
        else:
            note = _(
                "Random subjects, about {share:.0%} of the cases, are the test set.", share=share
            )
        return self._split(Subset.of(self.table, grouping, choose, needs), "test_size", note)

    def _split(self, test: Subset, option: str, note: Message) -> "tuple[ChosenRows, ChosenRows]":
        training, staying, going = self._keeping(~test, "test")
        if not (staying and going):
            raise OptionError(self._one_sided(option, bool(staying)), option)
        tested = ChosenRows(replace(test.view(self.table), notes=()), groupless=None)
        return training._noting("test_set", note), tested

    def _one_sided(self, option: str, no_test: bool) -> Message:
        if not no_test:
            return _(
                "{option} leaves no case to fit the rule to. Choose fewer.", option=flag(option)
            )
        if "filtered" in self.aside:
            return _(
                "{option} chooses no case among those that {--where} keeps. Choose more, or let "
                "{--where} keep the test cases too.",
                option=flag(option),
            )
        return _("{option} chooses no case that has a group. Choose more.", option=flag(option))


def _grouping(table: DataTable, columns: Columns, *, settled: bool) -> Grouping:
    roles = replace(roles_of_groups(table, columns), candidates=[])
    return (detect_missing(table, roles)[0] if settled else roles).grouping


def _meeting(
    text: str, table: DataTable, columns: Columns, option: str, *, strict: bool, labelled_only: bool
) -> Subset:
    """The rows that meet a condition."""
    from discrim.data.rows.conditions import Condition

    condition = Condition.bind(text, table, columns, option, strict=strict)
    grouping = _grouping(table, columns, settled=labelled_only)

    def choose(number: int, chunk: pl.DataFrame) -> Bools:
        among = grouping.read(chunk).labelled if labelled_only else np.ones(chunk.height, bool)
        return condition.holds(chunk, among)

    return Subset.of(table, grouping, choose, request_for(grouping, condition.fields))


def _check_groups_have_weight(whole: DataTable, weighted: DataTable, grouping: Grouping) -> None:
    group = grouping.group

    def groups_of(table: DataTable) -> dict[float | str, str]:
        spellings = profile_table(table, grouping, []).groups
        return {group.code(s) if group.lookup else value_key(s, group.cased): s for s in spellings}

    kept = groups_of(weighted)
    if lost := [name for key, name in groups_of(whole).items() if key not in kept]:
        message = _(
            "Every row of the group '{group}' has a survey weight of 0. Leave the group out with "
            "{--groups}.",
            group=lost[0],
        )
        raise DataError(message)
