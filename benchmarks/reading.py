"""Reading and checking a table, beside polars merely parsing it."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import gaussian_groups, race
from discrim.data import open_table, prepare
from discrim.options.table import Columns

_AT_MOST_SLOWER = 1.3
_FILE_BYTES = 10**9


def labelled_frame(n, p, seed=0):
    x, y = gaussian_groups(n, p, 3, seed)
    frame = pl.from_numpy(x, [f"x{column}" for column in range(p)])
    return frame.with_columns(group=pl.Series(["low", "middle", "high"]).gather(y))


def mixed_frame(n):
    """Counts, measurements and quoted categories."""
    frame = labelled_frame(n, 24)
    levels = pl.Series(["north", "south", "east, inland"])
    counts = [(pl.nth(column) * 100).cast(pl.Int64) for column in range(8)]
    categories = [
        levels.gather(frame[:, column].rank("ordinal") % 3).alias(f"x{column}")
        for column in range(8, 12)
    ]
    return frame.with_columns(*counts, *categories)


def write_csv(path, piece, **options):
    with path.open("wb") as file:
        while file.tell() < _FILE_BYTES:
            piece.write_csv(file, include_header=not file.tell(), float_precision=6, **options)


def read(path):
    """Finding the table, parsing it, and every check that comes before a fit."""
    return prepare(open_table(path, wanted=["group"]), Columns("group"))


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        numbers, commas = labelled_frame(200_000, 30), {"separator": ";", "decimal_comma": True}
        for task, piece, options in [
            ("read and check a clean CSV file of 1 GB", numbers, {}),
            ("the same with decimal commas", numbers, commas),
            ("the same with counts and categories", mixed_frame(200_000), {}),
        ]:
            write_csv(path, piece, **options)
            yield race(
                task,
                lambda: read(path).counts["used"],
                {"polars.read_csv": lambda options=options: pl.read_csv(path, **options).height},
                round(1 / _AT_MOST_SLOWER, 2),
                agree=lambda ours, theirs: ours == theirs,
            )
