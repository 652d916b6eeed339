"""Parquet and Arrow files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import polars as pl

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.store import Store, damaged
from discrim.data.sources.extensions import without_extensions
from discrim.data.sources.table import DataTable, Parts, Request, typed_table
from discrim.errors import DataError
from discrim.i18n import _

# polars reads all of a row group's bytes for each slice of it, which only larger chunks repay.
_CHUNKS_IN_ONE = 4
_SAMPLED_ROWS = 2000
# polars decodes a chunk on all cores. Several at once are no faster, and take far more memory.
_DECODING = threading.Lock()


@contextmanager
def _scan(store: Store, kind: str) -> Iterator[pl.LazyFrame]:
    # Opening the store checks that the file is still there, and unchanged.
    with store.open():
        try:
            if kind == "arrow stream":
                yield pl.read_ipc_stream(store.source).lazy()
            else:
                scan = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
                yield scan(store.source, glob=False, hive_partitioning=False)
        except DataError:
            raise
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
            raise damaged(store.name, error) from error


def _read_rows(store: Store, kind: str, start: int, length: int, request: Request) -> pl.DataFrame:
    with _DECODING, _scan(store, kind) as scan:
        rows = scan.slice(start, length)
        if request.columns is not None:
            # By position, since polars takes some names for patterns.
            wanted, names = set(request.columns), scan.collect_schema().names()
            rows = rows.select(pl.nth([at for at, name in enumerate(names) if name in wanted] or 0))
        return without_extensions(rows.collect())


def read_columnar(store: Store, kind: str, context: ReadContext) -> DataTable:
    with _scan(store, kind) as scan:
        width, height = len(scan.collect_schema()), scan.select(pl.len()).collect().item()
        limits.check_columns(width, store.name)
        held = kind == "arrow stream" or context.holds(8 * width * height)
        first = without_extensions((scan if held else scan.head(_SAMPLED_ROWS)).collect())
    shown = "Parquet" if kind == "parquet" else "Arrow"
    told = _("{name} was read as {format}.", name=store.name, format=shown)
    table = typed_table(store.name, first, context.reading.decimal, told)
    if held:
        return table
    # Row groups are often a power of two long, and then no chunk straddles two of them.
    rows = _CHUNKS_IN_ONE * context.chunk_bytes // (8 * max(width, 1))
    step = 1 << max(rows.bit_length() - 1, 0)
    parts = [partial(_read_rows, store, kind, start, step) for start in range(0, height or 1, step)]
    return replace(table, source=Parts(parts, context.cluster))
