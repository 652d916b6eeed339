"""A calculation as one SELECT. sqlglot quotes every name and level, and spells the functions."""

from collections.abc import Callable, Sequence
from functools import reduce

from sqlglot import exp

from discrim.data.values.names import unique_names
from discrim.model.export.calculation import Calculation
from discrim.model.export.sql_cells import CellReader, Node
from discrim.numerics.formula import Argument, Call, LinearForm, Step

_OPERATORS: dict[str, Callable[..., Node]] = {
    "+": exp.Add, "-": exp.Sub, "*": exp.Mul, "/": exp.Div,
    "<": exp.LT, ">=": exp.GTE, "=": exp.EQ, "and": exp.And, "or": exp.Or,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Node]] = {
    "abs": exp.Abs, "exp": exp.Exp, "ln": exp.Ln, "sqrt": exp.Sqrt, "lower": exp.Lower,
}  # fmt: skip
# SQLite takes 127 arguments, and it and DuckDB nest expressions 1,000 deep.
_MOST_OPERANDS = 100
# PostgreSQL cuts names at 63 bytes. This leaves room to number the repeats.
_NAME_BYTES = 56
_READERS = {
    "text": CellReader.text, "number": CellReader.number,
    "days": CellReader.days, "minutes": CellReader.minutes,
}  # fmt: skip
_CASES, _ROW = "new_case", "whole_row"


def sql_text(calculation: Calculation, dialect: str, table: Sequence[str]) -> str:
    """Each step is worked out once, in the first stage that has all that it needs.

    The result must hold the table's columns, which are unknown, and none of the steps. Standard SQL
    does that with lateral joins; DuckDB would lose the rows' order in them, and SQLite has none.
    The added columns come first, because of two with one name a database means the first.
    """
    parts = [exp.to_identifier(part, quoted=True) for part in reversed(table)]
    source = exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False))).as_(_CASES)
    writer = _QueryWriter(calculation, dialect)
    assemble = {"duckdb": writer.carried, "sqlite": writer.nested}.get(dialect, writer.lateral)
    return assemble(source).sql(dialect, pretty=True, copy=False, max_text_width=100) + "\n"


class _QueryWriter:
    def __init__(self, calculation: Calculation, dialect: str) -> None:
        self.calculation, self.dialect = calculation, dialect
        self.stages = {f"step_{n}": steps for n, steps in enumerate(calculation.stages, start=1)}
        self.stage_of = {step: name for name, steps in self.stages.items() for step in steps}
        self.names = _distinct_names(list(self.stage_of))
        self.joined = dialect not in ("duckdb", "sqlite")

    def lateral(self, source: Node) -> exp.Select:
        query = exp.select(*self._outputs(), _all_of(_CASES), copy=False).from_(source)
        for name, steps in self.stages.items():
            stage = exp.select(*self._columns(steps), copy=False)
            if self.dialect == "postgres":  # or else it copies a step into each place that uses it
                stage = stage.offset(0, copy=False)
            lateral = exp.Lateral(this=stage.subquery(name, copy=False))
            if self.dialect == "tsql":
                lateral.set("cross_apply", True)
            query.append("joins", exp.Join(this=lateral, kind=self.dialect != "tsql" and "CROSS"))
        return query

    def carried(self, source: Node) -> exp.Select:
        """The table's row travels through the stages as one value."""
        row = _all_of(_ROW)
        names = [(exp.column(name, quoted=True), name) for name in self.calculation.outputs]
        # DuckDB passes over the names that the table lacks.
        row.this.set("rename", [_named(column, f"{name}_input") for column, name in names])
        query = self._chain([*self._outputs(), row])
        first = query.ctes[0].this.from_(source, copy=False)
        first.select(exp.column(_CASES).as_(_ROW), copy=False)
        return query

    def nested(self, source: Node) -> exp.Select:
        """A subquery gives one value for each row, so the results come as a JSON array."""
        outputs = self.calculation.outputs
        results = _json("ARRAY", *map(self.write, outputs.values()))
        inner = self._chain([_json("ARRAY", results)])
        for stage in inner.ctes:
            stage.set("materialized", True)
        scored = exp.Table(this=_json("EACH", inner.subquery(copy=False)))
        columns = [
            _named(_json("EXTRACT", exp.column("value", "scored"), exp.convert(f"$[{at}]")), name)
            for at, name in enumerate(outputs)
        ]
        query = exp.select(*columns, _all_of(_CASES)).from_(source)
        query.join(scored.as_("scored"), join_type="cross", copy=False)
        # Only a subquery numbers a repeated name.
        return exp.select("*").from_(query.subquery(copy=False), copy=False)

    def _chain(self, results: Sequence[Node]) -> exp.Select:
        query, earlier = exp.select(*results, copy=False), None
        for name, steps in self.stages.items():
            columns = self._columns(steps)
            stage = exp.select(*[exp.Star()] * bool(earlier), *columns, copy=False)
            query.with_(name, stage.from_(earlier, copy=False) if earlier else stage, copy=False)
            earlier = name
        return query.from_(list(self.stages)[-1], copy=False)

    def _columns(self, steps: Sequence[Step]) -> list[Node]:
        return [_named(self.write(step.value), self.names[step]) for step in steps]

    def _outputs(self) -> list[Node]:
        return [_named(self.write(value), name) for name, value in self.calculation.outputs.items()]

    def write(self, value: Argument) -> Node:
        match value:
            case None:
                return exp.Null()
            case str():
                national = self.dialect == "tsql" and not value.isascii()
                return exp.National(this=value) if national else exp.convert(value)
            case int() | float():
                return _number(value)
            case Step() if value in self.names:
                stage = self.stage_of[value] if self.joined else None
                return exp.column(self.names[value], stage, quoted=True)
            case Step():
                return self.write(value.value)
            case LinearForm():
                return self.write(value.written_out())
            case Call(function, arguments):
                return self._call(function, arguments)
        raise TypeError(value)

    def _call(self, function: str, arguments: Sequence[Argument]) -> Node:
        if function in _READERS:
            cell = exp.column(exp.to_identifier(str(arguments[0]), quoted=True), _CASES)
            return _READERS[function](CellReader(cell, self.dialect))
        if function in ("+", "max", "min") and len(arguments) > _MOST_OPERANDS:
            half = len(arguments) // 2
            parts = (tuple(arguments[:half]), tuple(arguments[half:]))
            arguments = [Call(function, part) for part in parts]
        nodes = [self.write(argument) for argument in arguments]
        first, *rest = nodes
        if function in _OPERATORS:
            return reduce(lambda left, right: _operation(function, left, right), nodes)
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](this=first)
        match function:
            case "power":
                return exp.Pow(this=first, expression=rest[0])
            case "max" | "min":
                kind = exp.Greatest if function == "max" else exp.Least
                # Nulls reach these only in rows that are left unscored, so any treatment will do.
                native = self.dialect not in ("sqlite", "mysql")
                return kind(this=first, expressions=rest, ignore_nulls=native)
            case "not":
                return exp.Not(this=_bracketed(first, exp.And, exp.Or))
            case "present":
                return exp.Not(this=exp.Is(this=first, expression=exp.Null()))
            case "empty":
                return exp.Is(this=first, expression=exp.Null())
            case "between":
                return exp.Between(this=first, low=rest[0], high=rest[1])
            case "among":
                return exp.In(this=first, expressions=rest)
            case "spelled":
                return exp.In(this=self._exactly(first), expressions=rest)
            case "case":
                pairs = zip(nodes[:-1:2], nodes[1::2], strict=True)
                cases = [exp.If(this=condition, true=result) for condition, result in pairs]
                return exp.Case(ifs=cases, default=None if arguments[-1] is None else nodes[-1])
        raise ValueError(function)

    def _exactly(self, text: Node) -> Node:
        """By default, MySQL and SQL Server take 'a', 'A' and 'á' for the same."""
        if self.dialect == "mysql":
            return exp.cast(text, "binary")
        if self.dialect == "tsql":
            return exp.Collate(this=text, expression=exp.var("Latin1_General_BIN2"))
        return text


def _operation(symbol: str, left: Node, right: Node) -> Node:
    if symbol == "+" and (positive := _without_minus(right)):
        symbol, right = "-", positive
    if symbol in ("*", "/", "and"):
        left = _bracketed(left, exp.Add, exp.Sub, exp.Or)
    if symbol in ("+", "-", "*", "/", "and"):
        right = _bracketed(right, exp.Add, exp.Sub, exp.Or)
    if symbol == "/":
        return exp.Div(this=left, expression=_bracketed(right, exp.Mul, exp.Div), typed=True)
    return _OPERATORS[symbol](this=left, expression=right)


def _without_minus(term: Node) -> Node | None:
    """So that a sum reads a - 2 * x, and not a + -2 * x."""
    if isinstance(term, exp.Mul) and isinstance(term.this, exp.Neg):
        return exp.Mul(this=term.this.this, expression=term.expression)
    return term.this if isinstance(term, exp.Neg) else None


def _bracketed(node: Node, *looser: type[Node]) -> Node:
    return exp.Paren(this=node) if isinstance(node, looser) else node


def _number(value: float) -> Node:
    """An exponent makes a literal a double, where 0.1 would be a decimal of limited range."""
    size = abs(float(value))
    digits = str(int(size)) if size.is_integer() and size < 1e9 else repr(size)
    literal = exp.Literal(
        this=digits + "e0" * ("." in digits and "e" not in digits), is_string=False
    )
    return exp.Neg(this=literal) if value < 0 else literal


def _json(function: str, *arguments: Node) -> Node:
    """One of SQLite's own functions."""
    return exp.Anonymous(this=f"JSON_{function}", expressions=list(arguments))


def _named(node: Node, name: str) -> Node:
    return exp.Alias(this=node, alias=exp.to_identifier(name, quoted=True))


def _all_of(table: str) -> Node:
    return exp.Column(this=exp.Star(), table=exp.to_identifier(table))


def _distinct_names(steps: Sequence[Step]) -> dict[Step, str]:
    """Most databases do not tell names apart by letter case."""
    names = [step.name.encode()[:_NAME_BYTES].decode(errors="ignore").strip() for step in steps]
    keys = unique_names([name.lower() for name in names], taken=[_ROW])
    return {
        step: name + key[len(name.lower()) :]
        for step, name, key in zip(steps, names, keys, strict=True)
    }
