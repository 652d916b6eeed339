"""A scored file: the input's rows and cells, and the columns that a model adds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from discrim.data.columns.schema import Schema
from discrim.data.sources.table import READING, DataTable, Request, no_rows
from discrim.data.values.cells import as_text, is_flat, is_missing, plain_numbers
from discrim.data.values.names import unique_names
from discrim.data.values.notation import Notation
from discrim.data.writing.scoring import SCORING, ChunkScorer, ScoredCounts, Scorer
from discrim.data.writing.workbook import WorkbookWriter
from discrim.data.writing.writers import CsvWriter, ParquetWriter, Remarks, Writer
from discrim.errors import OutputError, some_of
from discrim.files import PathLike, atomic_path, check_outputs
from discrim.i18n import _

_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet")
# Codes such as 007, +1 or 1E3, and integers too long for a spreadsheet, must stay text.
_ONLY_A_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+(?:[eE][+-]?[0-9]+)?|[eE][+-][0-9]+)?$"


def check_scored_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _ENDINGS:
        message = _(
            "Scored cases cannot be written as {path}. End the name with one of: {endings}.",
            path=str(path),
            endings=_ENDINGS,
        )
        raise OutputError(message)


def write_scored(
    table: DataTable,
    schema: Schema,
    scorer: Scorer,
    path: PathLike,
    lang: str = "en",
    extrapolate: bool = False,
    beside: pl.DataFrame | None = None,
) -> ScoredCounts:
    """`beside` has more columns to add, with a row for each of the table's."""
    check_scored_path(path)
    check_outputs([path], table.paths)
    score = ChunkScorer.bind(table, schema, scorer, lang, extrapolate)
    writer = _writer(table, Path(path).suffix.lower(), lang)
    if table.untyped:
        types = _number_types(table) if writer.keeps_types else {}
    else:
        types = _common_types(table) if isinstance(writer, ParquetWriter) else {}
    columns = [(name, types.get(name), table.notation(name)) for name in table.columns]
    starts = table.starts

    def visit(number: int, chunk: pl.DataFrame) -> tuple[Any, ScoredCounts]:
        added, counts = score(number, chunk)
        if beside is not None:
            more = beside.slice(starts[number], chunk.height)
            added = added.drop("note").hstack([*more.get_columns(), added["note"]])
        kept = [_kept(chunk[name], dtype, notation) for name, dtype, notation in columns]
        scored, renamed = _side_by_side(kept, added)
        piece, changed = writer.pack(scored, number)
        return piece, replace(counts, remarks=renamed + changed)

    total = ScoredCounts()

    def pieces() -> Iterator[Any]:
        nonlocal total
        for piece, counts in table.scan(SCORING, visit, Request(verbatim=True)):
            total += counts
            yield piece
        if not total.rows:
            raise no_rows(table.name)

    with atomic_path(path) as draft:
        writer.write(pieces(), draft)
    return total


def _writer(table: DataTable, ending: str, lang: str) -> Writer:
    if ending == ".xlsx":
        return WorkbookWriter(len(table.columns), lang)
    if ending == ".parquet":
        return ParquetWriter()
    # The spreadsheet that saved the input expects the same separator and decimal mark.
    decimal = table.default_notation.decimal if table.separator else "."
    separator = ";" if table.separator == ";" or decimal == "," else ","
    return CsvWriter("\t" if ending == ".tsv" else separator, decimal, table.source.n_chunks == 1)


def _number_types(table: DataTable) -> dict[str, pl.DataType]:
    """The text columns that can be stored as numbers with nothing lost."""
    notations = {name: table.notation(name) for name in table.columns}

    def visit(number: int, chunk: pl.DataFrame) -> dict[str, bool]:
        whole = {}
        for cells in chunk.select(pl.col(pl.String)).get_columns():
            notation = notations[cells.name]
            present = cells.filter(~is_missing(cells, notation))
            only_numbers = present.str.contains(_ONLY_A_NUMBER).all()
            if only_numbers and not plain_numbers(present, notation).has_nulls():
                whole[cells.name] = not present.str.contains("[.,eE]").any()
        return whole

    chunks = table.scan(READING, visit, Request(verbatim=True))
    whole = next(chunks)
    for later in chunks:
        whole = {name: whole[name] and later[name] for name in whole if name in later}
    return {name: pl.Int64() if whole[name] else pl.Float64() for name in whole}


def _common_types(table: DataTable) -> dict[str, pl.DataType]:
    """Where files or partitions differ in a column's type, one that holds all its cells."""
    if len(table.paths) == 1 or table.source.n_chunks == 1:
        return {}
    found: dict[str, set[pl.DataType]] = {name: set() for name in table.columns}
    for schema in table.scan(READING, lambda _number, chunk: chunk.schema, Request()):
        for name, dtype in schema.items():
            found[name].add(pl.Categorical() if dtype == pl.Enum else dtype)
    return {name: _supertype(types) for name, types in found.items() if len(types) > 1}


def _supertype(types: set[pl.DataType]) -> pl.DataType:
    empty = [pl.DataFrame(schema={"cell": dtype}) for dtype in types]
    with suppress(pl.exceptions.PolarsError):
        if len({is_flat(dtype) for dtype in types if dtype != pl.Null}) == 1:
            return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    return pl.String()


def _kept(cells: pl.Series, dtype: pl.DataType | None, notation: Notation) -> pl.Series:
    if dtype == pl.String or cells.dtype == pl.Object:
        return as_text(cells)
    if dtype is None:
        return cells
    if cells.dtype == pl.String and dtype.is_numeric():
        cells = plain_numbers(cells, notation).fill_nan(None)
    return cells.cast(dtype)


def _side_by_side(kept: list[pl.Series], added: pl.DataFrame) -> tuple[pl.DataFrame, Remarks]:
    """An input column gives way to an added one of its name."""
    inputs, new = pl.DataFrame(kept), set(added.columns)
    if not (clashes := [name for name in inputs.columns if name in new]):
        return inputs.hstack(added), ()
    names = unique_names([f"{name}_input" for name in clashes], taken=[*inputs.columns, *new])
    remark = _(
        "Input columns with the names of added columns were renamed: {names}.", names=some_of(names)
    )
    return inputs.rename(dict(zip(clashes, names, strict=True))).hstack(added), (remark,)
