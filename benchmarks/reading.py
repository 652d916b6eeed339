"""Reading and checking a table, beside polars merely parsing it."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import gaussian_groups, race
from discrim.data import open_table, prepare
from discrim.options.table import Columns

_AT_MOST_SLOWER = 1.3


def labelled_frame(n, p, seed=0):
    x, y = gaussian_groups(n, p, 3, seed)
    frame = pl.from_numpy(x, [f"x{column}" for column in range(p)])
    return frame.with_columns(group=pl.Series(["low", "middle", "high"]).gather(y))


def write_csv(path, size, **options):
    piece = labelled_frame(200_000, 30)
    with path.open("wb") as file:
        while file.tell() < size:
            piece.write_csv(file, include_header=not file.tell(), float_precision=6, **options)


def read(path):
    """Finding the table, parsing it, and every check that comes before a fit."""
    return prepare(open_table(path, wanted=["group"]), Columns("group"))


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for task, size, options in [
            ("read and check a clean CSV file of 1 GB", 10**9, {}),
            ("the same, 100 MB", 10**8, {}),
            ("1 GB with decimal commas", 10**9, {"separator": ";", "decimal_comma": True}),
        ]:
            write_csv(path, size, **options)
            yield race(
                task,
                lambda: read(path).counts["used"],
                {"polars.read_csv": lambda options=options: pl.read_csv(path, **options).height},
                round(1 / _AT_MOST_SLOWER, 2),
                agree=lambda ours, theirs: ours == theirs,
            )
