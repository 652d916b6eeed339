import datetime
import zipfile

import pandas as pd
import pytest
import xlsxwriter
import xlwt
from data.samples import LAYOUTS, Style, clean_table, grid, load, outcome, reasons

from discrim.data import limits, open_table, preview, sheet_names
from discrim.errors import DataError, OptionError

DATA = [["g", "x"], ["a", 1.5], ["b", 2.5], ["a", 4], ["b", 3]]


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return book


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_older_and_open_formats(tmp_path, ending):
    clean = clean_table("ru")
    rows = grid(clean, Style(missing="", layout=set(LAYOUTS)), float)
    path = tmp_path / f"book.{ending}"
    if ending == "ods":
        cells = pd.DataFrame(map(dict, map(enumerate, rows)))
        cells.to_excel(path, header=False, index=False, engine="odf")
    else:
        workbook = xlwt.Workbook()
        sheet = workbook.add_sheet("Лист1")
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(number, column, cell)
        workbook.save(path)
    assert outcome(load(path, clean.group)) == clean.expected()


def test_numbers_beside_text_keep_all_their_digits(book, capfd):
    values = [0.1234567890123456, 1e-12, 1.234, -7e20]
    rows = [[group, value] for group, value in zip("abab", values, strict=True)]
    path = book(data=[["g", "x", "empty"], *rows, ["a", "n/a"], ["b", "2,5"], ["b", "1.250,5"]])
    assert outcome(load(path))["x"] == [[value] for value in (*values, 2.5, 1250.5)]
    assert capfd.readouterr().err == ""


def test_text_that_the_library_takes_for_missing_is_still_refused(book):
    with pytest.raises(DataError, match="row 14: 'None' in column 'x' is not a number"):
        load(book(data=[*DATA, *DATA[1:], *DATA[1:], ["a", "None"]]))


def test_dates_codes_and_truth_values(book):
    day = datetime.date(2024, 1, 31)
    rows = [[*row, day, f"00{n}", n % 2 == 0] for n, row in enumerate(DATA[1:])]
    path = book(data=[["g", "x", "seen", "id", "paid"], *rows])
    assert reasons(load(path)) == {"seen": "dates", "id": "case numbers"}
    assert load(path).schema.variables == ("x", "paid=True")
    assert preview(open_table(path), 1).row(0) == ("a", "1.5", "2024-01-31", "000", "True")


def test_the_sheet_with_the_group_column_is_taken(book):
    codes = [["variable", "meaning"], ["g", "the group"], ["x", "a measurement"]]
    path = book(empty=[], about=[["Read me"]], codes=codes, other=[["u", "v"], [1, 2]], data=DATA)
    assert outcome(load(path))["x"] == [[1.5], [2.5], [4], [3]]
    assert sheet_names(path) == ["empty", "about", "codes", "other", "data"]
    with pytest.raises(OptionError, match=r"No sheet .* 'h'.*empty, about, codes, other, data"):
        load(path, "h")


def test_several_sheets_with_the_group_column_are_listed(book):
    path = book(train=DATA, test=DATA[:3])
    with pytest.raises(OptionError, match=r"train, test\. Choose one with `sheet`"):
        load(path)
    assert [load(path, sheet=sheet).counts["read"] for sheet in ("Train", "test", 2)] == [4, 2, 2]
    with pytest.raises(OptionError, match="Did you mean 'train'"):
        load(path, sheet="trian")


def test_refusals(book, write, tmp_path, monkeypatch):
    with pytest.raises(DataError, match="is empty"):
        load(book(data=DATA[:1]))
    with pytest.raises(DataError, match="damaged"):
        load(write(book(data=DATA).read_bytes()[:900], "cut.xlsx"))
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", "g,x")
    with pytest.raises(DataError, match="unpack it"):
        load(tmp_path / "table.zip")
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "g")
        sheet.write("XFD1048576", 1)
    with pytest.raises(DataError, match="stray cells"):
        load(tmp_path / "stray.xlsx")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 9000)
    with pytest.raises(DataError, match="unpacks to more than"):
        load(book(data=DATA))


def test_the_taiwan_workbook(shared):
    path = shared / "data" / "taiwan_default_two_header_rows.xlsx"
    labelled = load(path, "default payment next month")
    assert (labelled.counts["used"], labelled.cases.y.sum()) == (30_000, 6636)
    assert reasons(labelled) == {"ID": "case numbers"}
    assert labelled.schema.variables[:2] == ("LIMIT_BAL", "SEX")
