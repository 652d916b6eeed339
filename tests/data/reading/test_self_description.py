"""What a file says about itself is honoured."""

import datetime as dt
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from data.samples import all_cases, load, notes, outcome, sum_scorer

from discrim.data import open_table, write_scored
from discrim.data.sources.table import Request
from discrim.errors import DataError

FILES = Path(__file__).with_name("files")


def cells(data, column):
    return open_table(data).source.head(1000)[column].to_list()


def told(data, **options):
    return " ".join(map(str, open_table(data, **options).notes))


def cases_and_wilks(labelled):
    block = all_cases(labelled)
    counts = 1 if block.weights is None else block.weights.astype(int)
    x, y = np.repeat(block.x, counts, axis=0), np.repeat(block.y, counts)
    within = sum(np.cov(x[y == k].T, bias=True) * np.mean(y == k) for k in set(y))
    return len(y), np.linalg.det(within) / np.linalg.det(np.cov(x.T, bias=True))


@pytest.mark.parametrize(
    ("name", "options", "cases", "wilks"),
    [
        ("weighted.sav", {}, 186, 0.411113),
        ("durations.sav", {"variables": ["x", "z"]}, 80, 0.675596),
        ("date_code.sav", {"variables": ["x", "z"]}, 78, 0.610346),
        ("float_code.dta", {"missing": "x=77.7"}, 78, 0.646635),
        ("merged_cells.xlsx", {}, 80, 0.636656),
        ("hidden_sheet.xlsx", {}, 80, 0.665204),
        ("periods.parquet", {}, 80, 0.674689),
        ("weka.arff", {}, 80, 0.760955),
    ],
)
def test_the_result_is_that_of_the_clean_table(name, options, cases, wilks):
    found = cases_and_wilks(load(FILES / name, **options))
    assert found == (cases, pytest.approx(wilks, abs=1e-6))


def weighted(path, weights):
    frame = pd.DataFrame({"text": "t" * 300, "g": [1.0, 2] * 2, "n": weights, "x": [1.5, 2, 4, 3]})
    pyreadstat.write_sav(frame, path, column_labels={"g": "group"}, missing_ranges={"g": [9]})
    # 255 characters take 32 records, and the other 48 take 6.
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, 76, 32 + 6 + 2)
    path.write_bytes(content)
    return path


def test_the_weight_variable_is_told_and_can_be_overridden(tmp_path):
    path = weighted(tmp_path / "t.sav", [1.0, 2, 3, 5])
    labelled = load(path)
    assert (labelled.counts["used"], labelled.schema.variables) == (11, ("x",))
    assert "weighted by 'n'" in notes(labelled)["file_weights"]
    assert load(path, exclude="n").counts["used"] == 4
    assert load(path, variables=["n", "x"]).counts["used"] == 4


def test_a_portable_file_and_its_weight(tmp_path):
    path = tmp_path / "survey.txt"
    pyreadstat.write_por(pd.DataFrame({"G": [1.0, 2] * 2, "N": 3.0, "X": [1.5, 2, 4, 3]}), path)
    assert outcome(load(path))["x"] == [[3, 1.5], [3, 2], [3, 4], [3, 3]]
    text = "".join(path.read_text("latin-1").splitlines()).replace("/70/", "/61/N70/", 1)[:-4]
    lines = [text[at : at + 80] + "\n" for at in range(0, len(text), 80)]
    path.write_text("".join(lines), "latin-1")
    assert load(path).counts["used"] == 12


DAY = dt.date(2024, 2, 1)
SINCE_1582, SINCE_1960 = (DAY - dt.date(1582, 10, 14)).days, (DAY - dt.date(1960, 1, 1)).days


@pytest.mark.parametrize(
    ("kind", "shown", "number", "expected"),
    [
        ("sav", "TIME8", 90_000, dt.timedelta(hours=25)),
        ("sav", "DTIME11", -60, dt.timedelta(minutes=-1)),
        ("sav", "TIME8", 3600, dt.time(1)),
        ("sav", "MOYR8", SINCE_1582 * 86_400, DAY),
        ("sav", "DATETIME20", SINCE_1582 * 86_400 + 60, dt.datetime(2024, 2, 1, 0, 1)),
        ("sav", "DOLLAR8.2", 5, 5),
        ("dta", "%tdnn/dd/YY", SINCE_1960, DAY),
        ("dta", "%tc", SINCE_1960 * 86_400_000 + 1000, dt.datetime(2024, 2, 1, 0, 0, 1)),
        ("dta", "%tcHH:MM", 90_000_000, dt.timedelta(hours=25)),
        ("dta", "%tm", 64 * 12 + 1, DAY),
        ("dta", "%tq", -1, dt.date(1959, 10, 1)),
        ("xport", "YYMMDD10.", SINCE_1960, DAY),
        ("xport", "TIME8.", 90_000, dt.timedelta(hours=25)),
    ],
)
def test_display_formats_mark_dates_and_times(tmp_path, kind, shown, number, expected):
    frame = pd.DataFrame({"t": [float(number), None], "x": 1.0})
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "t", variable_format={"t": shown})
    assert cells(tmp_path / "t", "t") == [expected, None]


def scored(data, tmp_path, name="out.csv"):
    write_scored(
        open_table(data), load(data, variables="z").schema, sum_scorer, tmp_path / name, "en"
    )
    return tmp_path / name


def test_a_scored_file_keeps_long_durations(tmp_path):
    path = FILES / "durations.sav"
    seconds = pyreadstat.read_sav(path, disable_datetime_conversion=True)[0]["x"]
    written = pd.to_timedelta(pd.read_csv(scored(path, tmp_path))["x"])
    assert written.dt.total_seconds().tolist() == pytest.approx(seconds.tolist())


def test_old_stata_files_get_their_code_page():
    assert load(FILES / "gbk13.dta").schema.groups == ("正常户", "违约户")
    assert "gb18030" in told(FILES / "gbk13.dta")


def test_new_stata_files_are_utf8(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"g": ["м", "ж"]}), tmp_path / "t.dta")
    assert cells(tmp_path / "t.dta", "g") == ["м", "ж"]


@pytest.mark.parametrize("version", [5, 8])
@pytest.mark.parametrize("lost", [1, 24, 80, 160])
def test_a_cut_off_transport_file_is_refused(tmp_path, version, lost):
    path = tmp_path / "t.xpt"
    frame = pd.DataFrame({"g": [1.0, 2] * 20, "x": np.arange(40.0) ** 2, "z": 1.5})
    pyreadstat.write_xport(frame, path, file_format_version=version)
    assert load(path).counts["read"] == 40
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(DataError, match="cut off"):
        load(path)


def test_a_visible_sheet_comes_first():
    assert "its sheet 'data'" in told(FILES / "hidden_sheet.xlsx")


def test_an_unreadable_sheet_is_named():
    with pytest.raises(DataError, match=r"Sheet '2025' .*#GETTING_DATA.*another sheet"):
        load(FILES / "error_cell.xlsx")
    assert load(FILES / "error_cell.xlsx", sheet="old").schema.groups == ("a", "b")


def test_filtered_rows_are_read_and_counted():
    assert load(FILES / "filtered_rows.xlsx").counts["used"] == 60
    assert "10 rows are hidden" in told(FILES / "filtered_rows.xlsx")


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_merged_cells_of_a_table_away_from_the_corner(tmp_path, ending):
    path = tmp_path / f"book.{ending}"
    index = pd.MultiIndex.from_product([["a", "b"], [1.5, 2.5, 4.0]], names=["g", "x"])
    if ending == "xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("data")
        for row, x in enumerate(["x", *index.get_level_values("x")], 2):
            sheet.write(row, 3, x)
        for top, bottom, text in [(2, 2, "g"), (3, 5, "a"), (6, 8, "b")]:
            sheet.write_merge(top, bottom, 2, 2, text)
        book.save(path)
    else:
        engine = "odf" if ending == "ods" else "xlsxwriter"
        pd.DataFrame({"z": 1}, index).to_excel(path, startrow=2, startcol=2, engine=engine)
    assert outcome(load(path))["y"] == [0, 0, 0, 1, 1, 1]
    assert "all its rows, in: g." in told(path)


def test_a_chart_is_no_unreadable_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=data!B2:B3"})
        book.add_chartsheet().set_chart(chart)
        sheet = book.add_worksheet("data")
        for number, row in enumerate([["g", "x"], ["a", 1], ["b", 2]]):
            sheet.write_row(number, 0, row)
    assert load(tmp_path / "t.xlsx").counts["used"] == 2


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-TUE", "D", "h"])
def test_a_period_is_the_time_at_which_it_starts(tmp_path, stream, frequency):
    frame = pd.DataFrame({"p": pd.period_range("1969-11-05", periods=9, freq=frequency)})
    frame.to_parquet(tmp_path / "t.parquet")
    stream()
    for data in (frame, tmp_path / "t.parquet", pl.read_parquet(tmp_path / "t.parquet")):
        assert list(map(pd.Timestamp, cells(data, "p"))) == frame["p"].dt.start_time.tolist()


@pytest.mark.parametrize("zone", ["Asia/Shanghai", dt.timezone(dt.timedelta(hours=8))])
@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_zoned_times_keep_their_clock(tmp_path, zone, backend):
    times = pd.date_range("2024-01-01 01:30", periods=4, tz=zone)
    frame = pd.DataFrame({"g": list("abab"), "z": [1.5, 2, 4, 3], "t": times})
    frame = frame.convert_dtypes(dtype_backend=backend)
    assert pd.read_csv(scored(frame, tmp_path))["t"][0].startswith("2024-01-01 01:30:00")
    assert pd.read_excel(scored(frame, tmp_path, "t.xlsx"))["t"][0] == dt.datetime(
        2024, 1, 1, 1, 30
    )


def test_arff_in_all_its_forms(write):
    text = """% заёмщики
@RELATION t
@ATTRIBUTE 'date of loan' DATE "yyyy-MM-dd"
@attribute g {да, 'нет, увы'}
@attribute\tzone\t{1,2}
@attribute date integer
@data
2024-01-31,да,1,1.5
% a remark
2024-02-01, 'нет, увы', 2, 2
2024-02-02,да,2,?
{0 2024-02-03, 1 "нет, увы"}
"""
    found = outcome(load(write(text, "t.txt")))
    assert (found["groups"], found["variables"]) == (("да", "нет, увы"), ("zone=2", "date"))
    assert found["x"] == [[0, 1.5], [1, 2], [0, 0]]
    with pytest.raises(DataError, match=r"not a valid ARFF file.*line 11"):
        load(write(text.replace("2,?", "3,?")))


def test_row_names_before_an_empty_last_column(write):
    labelled = load(FILES / "rownames_empty_last.csv")
    assert np.bincount(all_cases(labelled).y).tolist() == [30, 30]
    from_r = write('"x","g","opt"\n"7",1.5,"a",\n"9",2.5,"b",\n"12",4,"a",\n')
    trailing_commas = write("id,x,g\n1,1.5,a,\n2,2.5,b,\n3,4,a,\n", "other.csv")
    for path in (from_r, trailing_commas):
        assert cells(path, "g") == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("ж м", "cp1251"), ("Ж М", "cp1251"), ("muž žena", "cp1250"), ("女 男", "gb18030")],
)
def test_very_few_words_are_decoded_and_shown(write, words, encoding):
    first, second = words.split()
    path = write(f"g,x\n{first},1\n{second},2\n{first},4\n".encode(encoding))
    assert load(path).schema.groups == (first, second)
    assert f"{encoding} is a guess, which gives words such as '{first}', '{second}'" in told(path)


def test_a_title_across_all_columns_is_no_header(write):
    path = write("Exported:,2024-01-31,Moscow\ng,x,z\n" + "a,1.5,2\nb,2.5,3\na,4,1\nb,3,7\n")
    assert open_table(path).columns == ("g", "x", "z")


def test_the_marks_of_numeric_columns_stay_text_in_other_columns(write):
    path = write("x,g\n1.5,NA\nNA,EU\n2.5,\n")
    (chunk,) = open_table(path).source.map(lambda _number, chunk: chunk, Request())
    assert chunk.rows() == [(1.5, "NA"), (None, "EU"), (2.5, None)]
