"""How a training table's columns became variables, frozen so that new tables are read alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise

import numpy as np

from discrim.data.columns.variables import Transform, Variable, missing_name
from discrim.data.values.names import value_key
from discrim.numerics.arrays import Ints
from discrim.numerics.filling import Normal
from discrim.numerics.moments import Moments
from discrim.numerics.terms import Term


@dataclass(frozen=True)
class Column:
    name: str
    levels: tuple[str, ...] | None = None  # None for numbers
    # The cells that stand for a level, where they are not just its name: codes, or merged groups.
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A numeric column's value labels, by their code.
    labels: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    date: bool = False
    cased: bool = False  # letter case tells levels apart, as in the genotypes Aa and aa
    range: tuple[float, float] | None = None  # of the training values, rounded outward
    indicator: bool = False  # the variable column=(missing) marks the cases that lack it
    filled: bool = False  # training cases that lack it were filled in
    replaced: bool = False  # it enters through derived variables alone
    # Of a column in a term, whose values the cases may not show. For plots; never saved.
    percentiles: tuple[float, ...] = field(default=(), compare=False)
    shares: tuple[float, ...] = field(default=(), compare=False)  # likewise, of its levels
    duration: bool = False  # read as minutes
    percent: bool = False  # its cells were written as 12%, and so hold 0.12
    label: str = ""  # what the file calls it besides its name
    literal: tuple[str, ...] = ()  # marks and codes that are values

    def own_variables(self) -> Iterator[Variable]:
        """Its value, or the indicators of its levels after the first."""
        if self.replaced:
            return
        if self.levels is None:
            yield Variable(self.name, (Transform(self.name),))
        for level in (self.levels or ())[1:]:
            yield Variable(f"{self.name}={level}", (Transform(self.name, "level", level=level),))

    def lookup(self) -> dict[str, int]:
        """The position of each level, by the keys of the cells that stand for it."""
        return {
            value_key(value, self.cased): position
            for position, level in enumerate(self.levels or ())
            for value in self.values.get(level, (level,))
        }


@dataclass(frozen=True)
class Schema:
    target: Column
    predictors: tuple[Column, ...]
    missing: tuple[str, ...] = ()  # codes that mean missing in every column
    derived: tuple[Variable, ...] = ()  # what --terms adds
    fills: bool = field(default=False, compare=False)  # whether it is to have a `normal`
    normal: Normal | None = None  # of the variables, and then of the auxiliary ones
    # Columns outside the model that helped to fill training cases. New cases may lack them.
    auxiliary: "Schema | None" = None

    @property
    def group(self) -> str:
        return self.target.name

    @property
    def groups(self) -> tuple[str, ...]:
        return self.target.levels or ()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.predictors)

    @cached_property
    def position(self) -> dict[str, int]:
        """Of each column among the `predictors`."""
        return {name: position for position, name in enumerate(self.columns)}

    def column(self, name: str) -> Column:
        return self.predictors[self.position[name]]

    def levels(self, column: str) -> tuple[str, ...] | None:
        return self.column(column).levels

    @cached_property
    def term_columns(self) -> tuple[tuple[str, ...], ...]:
        """Each term's columns: one, or all that products and ratios join."""
        joined: dict[str, tuple[str, ...]] = {}
        for variable in self.derived:
            names = {other for name in variable.columns for other in joined.get(name, (name,))}
            joined |= dict.fromkeys(names, tuple(sorted(names, key=self.position.__getitem__)))
        return tuple(dict.fromkeys(joined.get(name, (name,)) for name in self.columns))

    @cached_property
    def term_names(self) -> tuple[str, ...]:
        return tuple(" & ".join(names) for names in self.term_columns)

    def _variables_of(self, names: Sequence[str]) -> Iterator[Variable]:
        columns = list(map(self.column, names))
        for column in columns:
            yield from column.own_variables()
        yield from (variable for variable in self.derived if variable.columns[0] in names)
        for column in columns:
            if column.indicator:
                yield Variable(missing_name(column.name), (Transform(column.name, "missing"),))

    @cached_property
    def encoding(self) -> tuple[Variable, ...]:
        """What each variable is made of, in the order of the cases' matrix."""
        return tuple(found for names in self.term_columns for found in self._variables_of(names))

    @cached_property
    def _in_derived(self) -> frozenset[str]:
        return frozenset(name for variable in self.derived for name in variable.columns)

    @cached_property
    def _term_variables(self) -> list[tuple[str, ...]]:
        """Their names. A plain number has that of its column, which is quick for very many."""
        special = self._in_derived | {c.name for c in self.predictors if c.levels or c.indicator}
        return [
            tuple(v.name for v in self._variables_of(names)) if names[0] in special else names
            for names in self.term_columns
        ]

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(chain.from_iterable(self._term_variables))

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        spans = pairwise(accumulate(map(len, self._term_variables), initial=0))
        return tuple(map(self._term, spans, self.term_columns))

    def _term(self, span: tuple[int, int], names: Sequence[str]) -> Term:
        if names[0] not in self._in_derived:
            column = self.column(names[0])
            return Term(*span, column.levels is not None, int(column.indicator))
        columns = list(map(self.column, names))
        flags = sum(column.indicator for column in columns)
        own = sum(len(list(column.own_variables())) for column in columns)
        return Term(*span, False, flags, max(span[1] - span[0] - flags - max(own, 1), 0))

    @cached_property
    def whole_names(self) -> tuple[str, ...]:
        """For each variable its own name or, if it indicates a level, that of its column."""
        return tuple(
            name if term.categorical else variable
            for term, name in zip(self.terms, self.term_names, strict=True)
            for variable in self.variables[term.span]
        )

    @cached_property
    def variables_from(self) -> dict[str, list[int]]:
        """The positions of the variables that each column enters."""
        positions: dict[str, list[int]] = {name: [] for name in self.columns}
        for j, variable in enumerate(self.encoding):
            for name in variable.columns:
                positions[name].append(j)
        return positions

    @cached_property
    def flags(self) -> Ints:
        """The positions of the variables that mark a number as missing."""
        names = {missing_name(c.name) for c in self.predictors if c.indicator and not c.levels}
        return np.flatnonzero([name in names for name in self.variables])

    @cached_property
    def entangled(self) -> frozenset[str]:
        """The variables that cannot change while all others stay, as x cannot beside x^2."""
        if not self.derived:
            return frozenset()
        names: set[str] = set()
        for positions in self.variables_from.values():
            variables = [self.encoding[j] for j in positions]
            entering = [v for v in variables if v.factors[0].kind != "missing"]
            if len(entering) > 1 and not set(entering).isdisjoint(self.derived):
                names.update(variable.name for variable in entering)
        return frozenset(names)

    @cached_property
    def linkable(self) -> Ints:
        """The variables to fill from each other, numbers first. A flag says nothing of a value."""
        sizes = [term.stop - term.start for term in self.terms]
        order = np.repeat([term.categorical for term in self.terms], sizes).argsort(kind="stable")
        return order[~np.isin(order, self.flags)]

    def with_moments(self, moments: Moments) -> "Schema":
        """Complete training cases need no EM: their moments say how to fill new cases."""
        if not self.fills or self.normal is not None:
            return self
        schema = replace(self, normal=Normal.of(moments, self.linkable))
        # No cached property depends on `normal`, and those of a wide table are slow to find.
        vars(schema).update(vars(self), normal=schema.normal)
        return schema

    def subset(self, term_names: Iterable[str]) -> "Schema":
        """The schema of these terms alone, in the order given."""
        numbers = {name: term for term, name in enumerate(self.term_names)}
        chosen = [numbers[name] for name in term_names]
        if chosen == list(range(len(self.terms))):
            return self
        schema = self._of_terms(chosen)
        if self.normal is None:
            return replace(schema, fills=self.fills)
        helping: list[int] = []
        if any(column.filled for column in schema.predictors):
            owners = np.searchsorted([t.stop for t in self.terms], self.normal.linked, "right")
            helping = np.setdiff1d(owners, chosen).tolist()
        spans = [self.terms[term] for term in chosen + helping]
        variables = [j for span in spans for j in range(span.start, span.stop)]
        normal = self.normal.marginal(np.array(variables, dtype=np.intp))
        auxiliary = self._of_terms(helping) if helping else None
        return replace(schema, fills=True, normal=normal, auxiliary=auxiliary)

    def _of_terms(self, terms: Sequence[int]) -> "Schema":
        columns = {name: self.column(name) for term in terms for name in self.term_columns[term]}
        derived = tuple(variable for variable in self.derived if variable.columns[0] in columns)
        return Schema(self.target, tuple(columns.values()), self.missing, derived)
