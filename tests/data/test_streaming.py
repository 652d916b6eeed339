"""Files read in chunks, folders and Dask give what memory gives."""

import gzip
import os
import signal
import socket
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from data.samples import load, outcome, reasons
from polars.testing import assert_frame_equal

import discrim
from discrim.data import connect, open_table
from discrim.errors import DataError, OptionError
from discrim.progress import listening

N = 900
OPTIONS = {"group": "g", "weights": "w"}


@pytest.fixture(scope="module")
def frame():
    """Sorted by group, with gaps, a late level, case numbers and a stretch with no usable row."""
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(0, 3, N))
    x = rng.normal(size=(3, N)) + [[0.8], [0], [1e6]] + 0.7 * y
    x[0, rng.random(N) < 0.05] = np.nan
    x[1, 300:420] = np.nan
    levels = np.where(np.arange(N) > 700, rng.choice(["u", "late"], N), rng.choice(["u", "v"], N))
    return pl.DataFrame(
        {
            "row": np.arange(N),
            "g": np.array(["a", "b", "c"])[y],
            **dict(zip(("x1", "x2", "x3"), x, strict=True)),
            "c": levels,
            "grade": [str(rng.integers(1, 3)) if row < 500 else "none" for row in range(N)],
            "remark": [f'line {row},\n"quoted"' for row in range(N)],
            "sparse": np.where(rng.random(N) < 0.7, np.nan, 1.5),
            "w": rng.integers(0, 4, N),
        }
    ).fill_nan(None)


def save(frame, folder, form):
    path = folder / f"table.{form}"
    if form == "parquet":
        frame.write_parquet(path, row_group_size=250)
    elif form == "arrow":
        frame.write_ipc(path)
    elif form == "csv":
        frame.write_csv(path)
    elif form == "gz":
        text = frame.write_csv(separator=";", decimal_comma=True)
        path.write_bytes(gzip.compress(text.encode("utf-16")))
    else:
        path.mkdir()
        (path / "_SUCCESS").touch()
        parts = [*frame.iter_slices(80), frame.head(0)]
        for number, part in enumerate(parts):
            if form == "csv folder":
                part.write_csv(path / f"part-{number}.csv")
            else:
                part.write_parquet(path / f"part-{number}.parquet")
    return path


def assert_same_tables(found, expected):
    # What is computed from a sample or from bins on a cluster is labelled so, and may differ.
    sampled = {"notes", "roc", "calibration", "least_typical", "auc_interval", "hosmer_lemeshow"}
    found, expected = found.to_dict()["tables"], expected.to_dict()["tables"]
    for name in expected.keys() - sampled:
        for ours, theirs in zip(found[name], expected[name], strict=True):
            for key, value in theirs.items():
                if isinstance(value, float):
                    value = pytest.approx(value, rel=1e-10, abs=1e-3 if key == "auc" else 1e-10)
                assert ours[key] == value, (name, key)


@pytest.mark.parametrize("form", ["csv", "gz", "parquet", "arrow", "csv folder", "parquet folder"])
def test_streamed_cases_are_those_of_memory(frame, tmp_path, stream, form):
    expected = load(frame, **OPTIONS)
    stream(3000)
    path, steps = save(frame, tmp_path, form), []
    with listening(lambda task, done, total: steps.append(total)):
        found = load(path, **OPTIONS)
    assert min(steps) > 5
    assert not hasattr(found.cases, "x")
    assert (found.schema, found.counts) == (expected.schema, expected.counts)
    assert outcome(found) == outcome(expected)
    assert list(reasons(found)) == ["row", "remark", "sparse"]


@pytest.fixture(scope="module")
def centred(frame):
    """Statistics of a column near 1e6 are only as exact as its rounding."""
    return frame.with_columns(pl.col("x3") - 1e6).drop("grade")


@pytest.mark.parametrize("method", ["linear", "quadratic", "fisher", "distance", "logistic"])
def test_every_method_streams(centred, tmp_path, stream, method):
    options = OPTIONS | {"method": method, "exclude": "c"}
    expected = discrim.analyze(centred, **options)
    stream(6000)
    assert_same_tables(discrim.analyze(save(centred, tmp_path, "csv"), **options), expected)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_streamed_scores_are_those_of_memory(centred, tmp_path, stream, ending):
    model, path = discrim.analyze(centred, **OPTIONS).model, save(centred, tmp_path, "csv")
    model.write_scores(path, tmp_path / f"whole.{ending}")
    stream(3000)
    model.write_scores(path, tmp_path / f"streamed.{ending}")
    read = getattr(pl, f"read_{ending}")
    streamed, whole = (read(tmp_path / f"{name}.{ending}") for name in ("streamed", "whole"))
    assert_frame_equal(streamed, whole, abs_tol=1e-12)
    assert streamed["remark"].equals(centred["remark"])


def test_a_late_fault_is_placed(write, stream):
    stream()
    rows = "a,1.5\nb,2.5\n" * 500
    with pytest.raises(DataError, match="data row 1001: 'oops' in column 'x'"):
        load(write(f"g,x\n{rows}a,oops\n{rows}"))
    with pytest.raises(DataError, match="line 1002 has the wrong number"):
        load(write(f"g,x\n{rows}a,1,2\n{rows}"))


def test_a_stray_quotation_mark_does_not_join_the_chunks(write, stream):
    stream()
    rows = "a,1.5,u\nb,2.5,v\n" * 1000
    path = write(f'g,x,c\n{rows}a,1,5" disk\n{rows}')
    assert load(path).counts["used"] == 4001
    assert open_table(path).source.n_chunks > 20


def test_a_file_that_changes_is_refused(frame, tmp_path, stream):
    stream()
    labelled = load(save(frame, tmp_path, "parquet"))
    save(frame.head(500), tmp_path, "parquet")
    with pytest.raises(DataError, match="changed while it was being read"):
        outcome(labelled)


def test_folder_names_may_hold_a_column(frame, tmp_path):
    frame.to_pandas().to_parquet(tmp_path / "parts", partition_cols=["g"])
    assert outcome(load(tmp_path / "parts")) == outcome(load(frame))


def test_bad_folders(write, tmp_path):
    with pytest.raises(DataError, match="is a folder"):
        load(tmp_path)
    write("g;x\na;1,5\n", "1.csv")
    write("g;x\nb;1.5\n", "2.csv")
    with pytest.raises(DataError, match="some have decimal points"):
        load(tmp_path)
    write("g;y\nb;1,5\n", "2.csv")
    with pytest.raises(DataError, match="differ in these columns: x, y"):
        load(tmp_path)


def test_a_dask_frame_needs_no_cluster(centred):
    data = dd.from_pandas(centred.to_pandas(), npartitions=9)
    analysis = discrim.analyze(data, **OPTIONS)
    assert_same_tables(analysis, discrim.analyze(centred, **OPTIONS))
    assert_frame_equal(analysis.model.predict(data), analysis.model.predict(centred), abs_tol=1e-12)


def test_a_dask_frame_that_reorders_itself_is_refused(frame):
    data = dd.from_pandas(frame.to_pandas(), npartitions=2).map_partitions(
        lambda part: part.sample(frac=1)
    )
    with pytest.raises(DataError, match="persist"):
        load(data)


@pytest.fixture(scope="module")
def cluster():
    with connect("local") as cluster:
        yield cluster


@pytest.mark.parametrize("form", ["csv", "parquet folder", "dask"])
def test_worker_processes_give_the_result_of_memory(centred, tmp_path, cluster, form):
    address = cluster.client.scheduler.address
    assert address.startswith("tcp://127.0.0.1:")
    if form == "dask":
        data = dd.from_pandas(centred.to_pandas(), npartitions=3)
    else:
        data = save(centred, tmp_path, form)
    analysis = discrim.analyze(data, scheduler=address, **OPTIONS)
    assert_same_tables(analysis, discrim.analyze(centred, **OPTIONS))
    analysis.model.write_scores(data, tmp_path / "scored.csv", scheduler=address)
    predicted = pl.read_csv(tmp_path / "scored.csv", infer_schema=False)["predicted"]
    assert predicted.equals(analysis.model.predict(centred)["predicted"])


@pytest.mark.parametrize("remote", [False, True])
def test_decisions_and_single_cases_are_those_of_memory(centred, tmp_path, stream, cluster, remote):
    options = OPTIONS | {"groups": ["a", "c"], "id": "remark", "folds": 3, "permutations": 3}
    options |= {"cutoff": "youden", "doubt": 0.8}
    expected = discrim.analyze(centred, scores=tmp_path / "whole.parquet", **options)
    stream(6000)
    path, address = save(centred, tmp_path, "parquet folder"), cluster.client.scheduler.address
    options["scheduler"] = address if remote else None
    assert_same_tables(
        discrim.analyze(path, scores=tmp_path / "parts.parquet", **options), expected
    )
    whole, parts = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("whole", "parts"))
    assert_frame_equal(parts, whole, abs_tol=1e-9)


def test_blocks_stay_on_the_workers(centred, tmp_path, cluster):
    cases = load(save(centred, tmp_path, "parquet folder"), cluster=cluster).cases
    processes = cases.map_merge(lambda block: {os.getpid()}, set.union)
    assert cases.remote
    assert processes <= set(cluster.client.run(os.getpid).values())


def test_a_worker_ended_mid_run_changes_nothing(centred, tmp_path, cluster):
    before = set(cluster.client.run(os.getpid).values())
    victims = [min(before)]

    def end_a_worker(task, done, total):
        if str(task) == "Computing" and done == 2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    path = save(centred, tmp_path, "parquet folder")
    with listening(end_a_worker):
        analysis = discrim.analyze(path, scheduler=cluster.client.scheduler.address, **OPTIONS)
    assert min(before) not in cluster.client.run(os.getpid).values()
    assert_same_tables(analysis, discrim.analyze(centred, **OPTIONS))


def test_map_keeps_the_order(cluster):
    results = cluster.map(list(range(100, 120)).__getitem__, range(20))
    assert list(results) == list(range(100, 120))


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(OptionError, match=r"discrim\[dask\]"), connect("local"):
        pass


def test_a_plain_script_can_start_a_local_cluster(centred, tmp_path, write):
    path = save(centred, tmp_path, "parquet")
    script = f"""
import discrim
print("started")
print(discrim.analyze({str(path)!r}, group="g", scheduler="local").model.schema.groups, __file__)
"""
    command = [sys.executable, write(script, "script.py")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert (done.stdout, done.stderr) == (f"started\n('a', 'b', 'c') {command[1]}\n", "")


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("discrim.data.sources.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(OptionError, match="No Dask scheduler"), connect(address):
            pass


def test_a_folder_names_what_it_does_not_read(write):
    for name in ("jan.csv", "feb.txt", "2023/dec.csv", "_SUCCESS"):
        write("g,x\na,1\nb,2\n", f"months/{name}")
    table = open_table(write("", "months/.hidden").parent)
    assert str(table.notes[1]) == "These entries of the folder were not read: 2023, feb.txt."
