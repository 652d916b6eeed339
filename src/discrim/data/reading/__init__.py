"""Opening a path or a frame as a table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.folder import read_folder
from discrim.data.reading.formats import format_of, read_file
from discrim.data.reading.layout import WantedColumns
from discrim.data.reading.sheets import Book
from discrim.data.reading.store import open_store, reading_file
from discrim.data.sources.cluster import Cluster
from discrim.data.sources.forks import check_polars_runs
from discrim.data.sources.frames import is_dask, to_polars
from discrim.data.sources.table import DataTable, no_rows, typed_table
from discrim.errors import DataError
from discrim.files import PathLike
from discrim.i18n import _
from discrim.numerics.arrays import reuse_freed_memory
from discrim.options.table import Reading

_FRAME_NAME = "DataFrame"
_SAMPLED_ROWS = 2000
_DEFAULTS = Reading()


def open_table(
    data: Any,
    reading: Reading = _DEFAULTS,
    *,
    wanted: Sequence[str] = (),
    cluster: Cluster | None = None,
    growth: int = 1,
) -> DataTable:
    """`wanted` are columns that the caller needs, which help to find the sheet and the header.

    With a `cluster`, its workers read CSV and Parquet files and compute Dask frames.
    A caller whose results are `growth` times the size of the rows gets that much smaller chunks.
    """
    reuse_freed_memory()
    if isinstance(data, DataTable):
        return data
    check_polars_runs()
    if isinstance(data, str | os.PathLike):
        path, name = _locate(data)
        context = ReadContext(reading, WantedColumns(wanted), cluster, limits.CHUNK_BYTES // growth)
        with reading_file(name):
            table = (read_folder if path.is_dir() else read_file)(path, name, context)
    else:
        table = _open_frame(data, reading, cluster)
    if not table.columns:
        raise no_rows(table.name)
    return table


def sheet_names(source: PathLike) -> list[str]:
    """The sheets of a workbook, or none for another kind of file."""
    path, name = _locate(source)
    store = open_store(path, name)
    return Book(store).sheet_names if format_of(store, path) == "workbook" else []


def _locate(source: PathLike) -> tuple[Path, str]:
    """The path, and its name in messages. An upload's `str` is the name that its user gave it."""
    path = Path(os.path.expanduser(source)).absolute()  # noqa: PTH111
    if not os.fspath(source) or not os.path.exists(path):  # noqa: PTH110
        message = _("There is no file {path}. Check its name and folder.", path=str(source))
        raise DataError(message)
    renamed = str(source) != os.fspath(source) and not isinstance(source, os.DirEntry)
    return path, str(source) if renamed else path.name


def _open_frame(data: Any, reading: Reading, cluster: Cluster | None) -> DataTable:
    if not is_dask(data):
        return typed_table(_FRAME_NAME, to_polars(data), reading.decimal)
    from discrim.data.sources.partitions import Partitions

    source = Partitions(data, cluster)
    table = typed_table(_FRAME_NAME, source.head(_SAMPLED_ROWS), reading.decimal)
    return replace(table, source=source)
