"""A Dask frame as a table's chunks."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import cloudpickle
import polars as pl
from dask.base import compute
from dask.delayed import delayed

from discrim.data.sources.cluster import Cluster
from discrim.data.sources.frames import column_names, from_pandas
from discrim.data.sources.table import Request, Visit
from discrim.errors import DataError
from discrim.i18n import _
from discrim.numerics.threads import single_threaded_blas

Result = TypeVar("Result")

_PARTITIONS_AT_ONCE = 32
_FINGERPRINT_ROWS = 64
_FINGERPRINT_COLUMNS = 8


class Partitions:
    """Computed on the given cluster, or else wherever Dask would compute them."""

    remote = True

    def __init__(self, frame: Any, cluster: Cluster | None) -> None:
        self.names = column_names(frame)
        self.partitions = frame.to_delayed()
        self.n_chunks = len(self.partitions)
        self.cluster = cluster
        self.fingerprints: dict[int, bytes] = {}

    def map(self, visit: Visit[Result], request: Request) -> Iterator[Result]:
        job = delayed(cloudpickle.loads)(cloudpickle.dumps((visit, self.names, request)))
        tasks = [delayed(_apply)(job, *numbered) for numbered in enumerate(self.partitions)]
        for number, (fingerprint, result) in enumerate(self._compute(tasks)):
            if self.fingerprints.setdefault(number, fingerprint) != fingerprint:
                message = _(
                    "The Dask frame gave other rows, or another order, when it was computed "
                    "again. Call its persist method first, or save it as Parquet."
                )
                raise DataError(message)
            yield result

    def _compute(self, tasks: list[Any]) -> Iterator[Any]:
        if cluster := self.cluster or _current_cluster():
            yield from cluster.compute(tasks)
            return
        for start in range(0, len(tasks), _PARTITIONS_AT_ONCE):
            yield from compute(*tasks[start : start + _PARTITIONS_AT_ONCE])  # type: ignore[no-untyped-call]

    def head(self, rows: int) -> pl.DataFrame:
        (first,) = self._compute([self.partitions[0].head(rows)])
        return from_pandas(first, self.names)


def _current_cluster() -> Cluster | None:
    with suppress(KeyError, ValueError):
        return Cluster(sys.modules["distributed"].default_client())
    return None


def _apply(
    job: tuple[Visit[Result], Sequence[str], Request], number: int, partition: Any
) -> tuple[bytes, Result]:
    visit, names, request = job
    step = max(1, len(partition) // _FINGERPRINT_ROWS)
    sample = partition.iloc[::step, :_FINGERPRINT_COLUMNS].to_csv(float_format="%.6g")
    if request.columns is not None:
        wanted = set(request.columns)
        positions = [position for position, name in enumerate(names) if name in wanted]
        partition, names = partition.iloc[:, positions], [names[at] for at in positions]
    with single_threaded_blas():
        result = visit(number, from_pandas(partition, names))
    return hashlib.sha256(sample.encode(errors="replace")).digest(), result
