"""A folder of CSV or Parquet files as one table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from discrim.data.reading.context import ReadContext
from discrim.data.reading.formats import read_file
from discrim.data.reading.spool import Spool
from discrim.data.sources.table import DataTable, NoRows, Part, Parts, Request, no_rows
from discrim.data.values.notation import Notation
from discrim.errors import DataError, some_of
from discrim.i18n import _, _n

_PARQUET = (".parquet", ".parq", ".pq")
_TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".part")
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def read_folder(folder: Path, name: str, context: ReadContext) -> DataTable:
    entries = sorted(_walk(folder), key=_natural_order)
    files, context = _files(entries, name), replace(context, spool=Spool())
    tables: list[DataTable] = []
    parts: list[Part] = []
    for path in files:
        try:
            table = read_file(path, f"{name}/{path.relative_to(folder).as_posix()}", context)
        except NoRows:
            continue
        keys = _keys(path.relative_to(folder), table)
        tables.append(replace(table, columns=(*table.columns, *keys)))
        _check_columns(tables[0], tables[-1])
        assert isinstance(table.source, Parts)
        parts += [partial(_with_keys, part, keys) for part in table.source.parts]
    if not tables:
        raise no_rows(name)
    told = _n(
        "{name} was read as one table from {count:,} file.",
        "{name} was read as one table from {count:,} files, in the order of their names.",
        count=len(files),
        name=name,
    )
    skipped = some_of(sorted(path.name for path in set(entries) - set(files)))
    unread = (
        [_("These entries of the folder were not read: {names}.", names=skipped)] if skipped else []
    )
    own = {column for table in tables for column in table.notations}
    return replace(
        tables[0],
        name=name,
        source=Parts(parts, context.cluster),
        paths=(folder, *files),
        notes=(told, *unread, *tables[0].notes),
        default_notation=_common([table.default_notation for table in tables], name),
        notations={
            column: _common([table.notation(column) for table in tables], name) for column in own
        },
        row_numbers=None,
    )


def _files(entries: Sequence[Path], name: str) -> list[Path]:
    found = [path for path in entries if not path.is_dir()]
    parquet = [path for path in found if path.name.lower().endswith(_PARQUET)]
    text = [path for path in found if path.name.lower().endswith(_TEXT)]
    if bool(parquet) == bool(text):
        message = _(
            "{name} is a folder. To be read as one table, it must hold either CSV files or "
            "Parquet files. Otherwise give the name of a file.",
            name=name,
        )
        raise DataError(message)
    return parquet or text


def _walk(folder: Path) -> list[Path]:
    entries = []
    for path in folder.iterdir():
        if not path.name.startswith((".", "_")):
            entries += _walk(path) if "=" in path.name and path.is_dir() else [path]
    return entries


def _natural_order(path: Path) -> list[int | str]:
    """part-2 comes before part-10."""
    pieces = re.split("([0-9]+)", str(path))
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def _keys(relative: Path, table: DataTable) -> dict[str, str | None]:
    """The columns that the folders' names hold, as in year=2024/part-0.parquet."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in relative.parent.parts)
    return {
        key: None if value == _NO_KEY else value for key, value in pairs if key not in table.columns
    }


def _with_keys(read: Part, keys: Mapping[str, str | None], request: Request) -> pl.DataFrame:
    constants = [pl.lit(value, pl.String).alias(name) for name, value in keys.items()]
    return read(request).with_columns(constants) if keys else read(request)


def _check_columns(first: DataTable, other: DataTable) -> None:
    if differing := set(first.columns) ^ set(other.columns):
        message = _(
            "{first} and {other} differ in these columns: {columns}. "
            "Keep only the parts of one table in the folder.",
            first=first.name,
            other=other.name,
            columns=some_of(sorted(differing)),
        )
        raise DataError(message)


def _common(notations: Sequence[Notation], name: str) -> Notation:
    sure = [notation for notation in notations if not notation.doubtful] or notations
    if len({notation.decimal for notation in sure}) > 1:
        message = _(
            "Some files in {name} have decimal commas and some have decimal points. "
            "Save them all in the same way.",
            name=name,
        )
        raise DataError(message)
    return replace(sure[0], dash_is_value=any(notation.dash_is_value for notation in notations))
