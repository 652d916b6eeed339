"""Opening a path or a frame as a table."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from discrim.data.cluster import Cluster
from discrim.data.frames import to_polars
from discrim.data.notation import frame_notations
from discrim.data.table import Table, in_memory
from discrim.errors import DataError
from discrim.i18n import _
from discrim.options.table import Reading


def open_table(
    data: Any,
    reading: Reading = Reading(),  # noqa: B008
    *,
    wanted: Sequence[str] = (),
    cluster: Cluster | None = None,
) -> Table:
    if isinstance(data, Table):
        return data
    paths: tuple[Path, ...] = ()
    if isinstance(data, str | os.PathLike):
        paths = (Path(data),)
        if not paths[0].is_file():
            raise DataError(_("There is no file {path}.", path=str(data)))
        if paths[0].suffix == ".parquet":
            data = pl.read_parquet(paths[0])
        else:
            data = pl.read_csv(paths[0], infer_schema=False)
    frame = to_polars(data)
    default, notations = frame_notations(frame, reading.decimal)
    name = paths[0].name if paths else "data"
    return Table(name, tuple(frame.columns), in_memory(frame), paths, (), {}, default, notations)
