import csv
import resource
import signal
import subprocess
import sys
from datetime import datetime

import dask.config
import dask.dataframe as dd
import openpyxl
import pandas as pd
import polars as pl
import pytest
from data.samples import load, sum_scorer

import discrim
from discrim.data import check_scored_path, like_input, open_table, score_frame, write_scored
from discrim.errors import DataError, OutputError
from discrim.progress import listening

ENDINGS = ["csv", "xlsx", "parquet"]
NEW = (
    "id,c,x,remark\n"
    "007,4,1.50,=1+1\n"
    "008,5.0,-2,@home\n"
    "009,6,3,+7 999 123-45-67\n"
    "010,4,,привет\n"
    "011,4,1..2,<r>text</r>\n"
)


@pytest.fixture(scope="module")
def schema():
    training = pl.DataFrame({"g": ["no", "yes"], "x": [-1.0, 2.5], "c": [4.0, 5.0]})
    return load(training, categorical="c").schema


def read_csv(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **options))


def test_rows_that_cannot_be_scored_stay_and_say_why(write, schema):
    assert score_frame(open_table(write(NEW)), schema, sum_scorer, "en").rows() == [
        ("yes", 1.5, None),
        ("no", -1.0, None),
        (None, None, "unseen level '6' in c"),
        (None, None, "missing value in x"),
        (None, None, "'1..2' in x is not a number"),
    ]


def test_a_csv_file_keeps_its_cells_and_opens_no_formula(write, schema, tmp_path):
    counts = write_scored(open_table(write(NEW)), schema, sum_scorer, tmp_path / "out.csv", "en")
    rows = read_csv(tmp_path / "out.csv")
    assert rows[0] == ["id", "c", "x", "remark", "predicted", "total", "note"]
    assert rows[1] == ["007", "4", "1.50", "'=1+1", "yes", "1.5", ""]
    assert rows[2][:4] == ["008", "5.0", "-2", "'@home"]
    assert rows[3][3] == "'+7 999 123-45-67"
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert (counts.rows, counts.unscored) == (5, 3)
    assert "c=6" in str(counts.notes[1])
    assert "apostrophe" in str(counts.notes[2])


def test_a_csv_file_follows_the_spreadsheet_that_saved_its_input(write, schema, tmp_path):
    path = write("x;c;=name\n1,5;4;Иван Петрович\n".encode("cp1251"))
    write_scored(open_table(path), schema, sum_scorer, tmp_path / "out.csv", "en")
    assert read_csv(tmp_path / "out.csv", delimiter=";") == [
        ["x", "c", "'=name", "predicted", "total", "note"],
        ["1,5", "4", "Иван Петрович", "yes", "1,5", ""],
    ]


def test_a_workbook_has_numbers_as_numbers_and_text_as_text(write, schema, tmp_path):
    write_scored(open_table(write(NEW)), schema, sum_scorer, tmp_path / "out.xlsx", "en")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active)
    assert [cell.value for cell in rows[1]] == ["007", 4, "1.50", "=1+1", "yes", 1.5, None]
    assert rows[5][3].value == "<r>text</r>"
    assert all(cell.data_type != "f" for row in rows for cell in row)


@pytest.mark.parametrize("ending", ENDINGS)
def test_scoring_a_scored_file_loses_nothing(write, schema, tmp_path, ending):
    first, second = tmp_path / f"first.{ending}", tmp_path / "second.parquet"
    write_scored(open_table(write(NEW)), schema, sum_scorer, first, "en")
    write_scored(open_table(first), schema, sum_scorer, second, "en")
    scored = pl.read_parquet(second)
    assert scored["id"].to_list() == ["007", "008", "009", "010", "011"]
    assert (
        scored["total_input"].to_list() == scored["total"].to_list() == [1.5, -1, None, None, None]
    )


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_type_of_column_can_be_written(schema, tmp_path, ending):
    data = pd.DataFrame(
        {
            "x": [1.5],
            "c": pd.Categorical([4]),
            "long": [2**62 + 1],
            "seen": pd.to_datetime(["2024-01-02 03:04"], utc=True),
            "took": pd.to_timedelta(["1 day"]),
            "tags": [["a"]],
            "far": [float("inf")],
        }
    )
    write_scored(open_table(data), schema, sum_scorer, tmp_path / f"out.{ending}", "en")
    again = open_table(tmp_path / f"out.{ending}").source.head(1)
    assert (str(again["long"][0]), again["predicted"][0]) == (str(2**62 + 1), "yes")


def test_a_model_with_no_columns_and_pandas_in_and_out(schema):
    data = pd.DataFrame({"u": [1, 2]}, index=["ann", "bob"])
    scored = score_frame(open_table(data), schema.subset([]), sum_scorer, "en")
    assert like_input(scored, data, keep_index=True)["predicted"].to_dict() == {
        "ann": "no",
        "bob": "no",
    }


def test_truth_values_in_any_spelling():
    schema = load(pl.DataFrame({"g": ["no", "yes"], "paid": [True, False]})).schema
    new = pl.DataFrame({"paid": ["TRUE", "false", "1", "ЛОЖЬ"]})
    assert score_frame(open_table(new), schema, sum_scorer, "en")["total"].to_list() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,k\n1,4\n", "no column 'c'"),
        ("x,c\n1,4\n-inf,4\n", "row 3: column 'x' holds infinity"),
        ("x;c\n1,234;4\n", "ambiguous"),
    ],
)
def test_bad_new_cases(write, schema, text, message):
    with pytest.raises(DataError, match=message):
        score_frame(open_table(write(text)), schema, sum_scorer, "en")


def test_bad_outputs(write, schema, tmp_path):
    with pytest.raises(OutputError, match=r"\.csv, \.tsv, \.xlsx, \.parquet"):
        check_scored_path("out.xls")
    with pytest.raises(OutputError, match="would change an input"):
        write_scored(open_table(write(NEW)), schema, sum_scorer, write(NEW), "en")
    tall = pl.DataFrame({"x": 1.0, "c": pl.repeat(4, 2**20, eager=True)})
    with pytest.raises(OutputError, match="at most 1,048,576 rows"):
        write_scored(open_table(tall), schema, sum_scorer, tmp_path / "out.xlsx", "en")


def many_cases(write, last="1,4\n"):
    return write("x,c\n" + "".join(f"{row}.25,4\n" for row in range(3000)) + last)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("failure", ["interrupt", "late bad cell", "full disk"])
def test_a_failure_keeps_the_earlier_output(write, stream, schema, tmp_path, ending, failure):
    stream(4000)
    source = many_cases(write, "inf,4\n" if failure == "late bad cell" else "1,4\n")
    out, table = write("earlier", f"out.{ending}"), open_table(source)

    def interrupt(task, done, total):
        if failure == "interrupt" and str(task) == "Classifying" and done == 3:
            raise KeyboardInterrupt

    expected = {
        "interrupt": KeyboardInterrupt,
        "late bad cell": DataError,
        "full disk": OutputError,
    }
    allowed = resource.getrlimit(resource.RLIMIT_FSIZE)
    if failure == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, allowed[1]))
    try:
        with listening(interrupt), pytest.raises(expected[failure]):
            write_scored(table, schema, sum_scorer, out, "en")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, allowed)
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {source, out}


_SLOW_COMMAND = """
import sys, time
from discrim.cli import main
from discrim.data import limits
from discrim.data.writing import scoring
from discrim.data.reading import store
limits.MEMORY_BYTES, limits.CHUNK_BYTES, store.BLOCK_BYTES = 10, 2000, 1000
score = scoring.ChunkScorer.__call__
def slowly(self, number, chunk):
    if number == 5:
        print("under way", flush=True)
    time.sleep(0.3 * (number >= 5))
    return score(self, number, chunk)
scoring.ChunkScorer.__call__ = slowly
sys.exit(main())
"""


@pytest.mark.parametrize(("ending", "stop"), [("csv", signal.SIGTERM), ("parquet", signal.SIGINT)])
def test_a_stopped_command_keeps_the_earlier_output(write, tmp_path, ending, stop):
    import discrim

    training = pl.DataFrame({"g": list("aabb"), "x": [1.0, 2.5, 2, 4]})
    discrim.analyze(training, group="g").model.save(model := tmp_path / "model.json")
    source, out = many_cases(write), write("earlier", f"out.{ending}")
    command = [sys.executable, "-c", _SLOW_COMMAND, "predict", model, source, "--out", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"under way\n"
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {source, out, model}


def test_truth_values_score_where_training_had_zeros_and_ones(write):
    schema = load(write("g,flag\na,0\nb,1\na,1\n")).schema
    new = open_table(write("flag;n\nTrue;1\nFALSE;2\nИСТИНА;3\n"), wanted=["flag"])
    assert score_frame(new, schema, sum_scorer, "en")["total"].to_list() == [1, 0, 1]


def test_a_scored_workbook_has_a_key_to_every_added_column(examples, tmp_path):
    credit, path = pl.read_csv(examples / "credit.csv").head(400), tmp_path / "scored.xlsx"
    for method in ("linear", "distance", "scorecard"):
        discrim.analyze(
            credit,
            "Status",
            variables=["Seniority", "Amount", "Records"],
            method=method,
            scores=path,
        )
        cases, key = (list(sheet.values) for sheet in openpyxl.load_workbook(path))
        assert [name for name, _meaning in key] == ["Column", *cases[0][credit.width :]]


def test_a_model_of_many_groups_scores_fewer_rows_at_a_time(tmp_path, stream):
    data = pl.DataFrame({"x": [row * 7 % 101 / 3 for row in range(2000)]})
    data.write_parquet(tmp_path / "new.parquet")
    models = [
        discrim.analyze(data.with_columns(g=pl.row_index() % count), "g").model for count in (2, 20)
    ]
    stream(40_000)

    def chunks(model):
        totals = []
        with listening(lambda _task, _done, total: totals.append(total)):
            assert model.write_scores(tmp_path / "new.parquet", tmp_path / "out.csv").rows == 2000
        return totals[-1]

    assert chunks(models[1]) >= 8 * chunks(models[0])


NOON = datetime(2024, 1, 31, 12)


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [
        (1, 2.75, [1.0, 2.75]),
        (True, 3, [1, 3]),
        (None, "u", [None, "u"]),
        (7, "u", ["7", "u"]),
        (NOON.date(), NOON, [datetime(2024, 1, 31), NOON]),
        ([1], 2, ["[1]", "2"]),
    ],
)
def test_files_that_differ_in_a_type_are_scored_with_nothing_lost(
    schema, tmp_path, first, second, both
):
    (folder := tmp_path / "new").mkdir()
    for name, cell in enumerate((first, second)):
        pl.DataFrame({"x": 1.5, "c": 4, "k": [cell]}).write_parquet(folder / f"{name}.parquet")
    write_scored(open_table(folder), schema, sum_scorer, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["k"].to_list() == both


def test_dask_partitions_that_differ_in_a_type(schema, tmp_path):
    cases = pd.DataFrame({"x": 1.5, "c": 4, "k": [0.5, "u"]})
    with dask.config.set({"dataframe.convert-string": False}):
        table = open_table(dd.from_pandas(cases, npartitions=2))
    write_scored(table, schema, sum_scorer, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["k"].to_list() == ["0.5", "u"]
