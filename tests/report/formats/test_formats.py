import io
import re
import shutil
import sys
import zipfile

import docx
import lxml.html
import openpyxl
import polars as pl
import pytest

import discrim
from discrim.report.content import document
from discrim.report.document import Grid
from discrim.report.formats import excel, html, word
from discrim.report.reproduce import windows_lines
from discrim.report.terminal import print_summary

NAMES = ["<b>x</b>", "=1+1", r"$\x$", "[/bold]", "_{0}%s", "<r>&</r>"]


def page_of(outcome, lang="en"):
    return lxml.html.fromstring(html.render(outcome.results, lang))


def word_of(outcome, lang="en"):
    return docx.Document(io.BytesIO(word.render(outcome.results, lang)))


def book_of(outcome, lang="en"):
    return openpyxl.load_workbook(io.BytesIO(excel.render(outcome.results, lang)))


def word_rows(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.fixture(scope="module", params=["linear", "logistic", "study"])
def oddly_named(request, make_groups):
    """Every group and variable, and the group column, has a name that some format would obey."""
    data = make_groups(NAMES, NAMES, gap=0.5).rename({"g": "<i>g</i>\x1b[31m\x00"})
    if request.param == "study":
        return discrim.compare(data, data.columns[-1], fractions=[0.5, 1], repeats=2)
    return discrim.analyze(data, data.columns[-1], method=request.param, sections="all")


def test_names_stay_text_in_the_terminal(oddly_named):
    summary = oddly_named.summary()
    assert r"<i>g</i>\x1b[31m\x00" in summary
    assert summary.replace("\n", "").isprintable()
    shown = NAMES if oddly_named.results.kind == "analysis" else [r"$\x$"]
    assert all(name in summary for name in shown)


def test_names_stay_text_in_the_page_and_its_plots(oddly_named):
    page = page_of(oddly_named)
    assert not page.xpath("//b[text()='x'] | //i")
    assert set(NAMES) <= set(page.xpath("//th/text()"))
    assert set(NAMES) <= set(page.xpath("//svg//text/text()"))


def test_names_stay_text_in_word(oddly_named):
    file = word_of(oddly_named)
    assert set(NAMES) <= {row[0] for table in file.tables for row in word_rows(table)}
    assert len(file.inline_shapes) == len(oddly_named.plots)


def test_names_stay_text_in_excel(oddly_named):
    cells = [cell for sheet in book_of(oddly_named) for row in sheet.iter_rows() for cell in row]
    assert set(NAMES) <= {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_the_page_stands_alone(penguins):
    page = page_of(penguins)
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert not page.xpath("//script | //link")
    for target in page.xpath("//@src | //@href | //@*[name()='xlink:href']"):
        assert target.startswith("data:") or target.removeprefix("#") in ids
    assert page.xpath("//nav//a/text()") == page.xpath("//h2/text()")
    assert page.xpath("//h2/text()")[0] == "Findings"
    assert "Within-group scatter" in " ".join(page.xpath("//details/summary//text()"))
    assert f"discrim {discrim.__version__} with the random seed 0" in page.text_content()


def test_the_page_fits_a_phone(penguins):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.set_content(html.report_page(penguins.results, "ru"))
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_every_format_has_the_same_table(penguins):
    expected = ["Chinstrap", "1", "67", "0", "68", "98.5%"]
    caption = page_of(penguins).xpath("//figcaption[contains(., 'table: Leave-one-out')]")[0]
    assert caption.xpath("..//tbody/tr[2]/*/text()") == expected
    file = word_of(penguins)
    assert any(expected in word_rows(table) for table in file.tables)
    title = caption.text_content()
    assert title in [paragraph.text for paragraph in file.paragraphs]
    (sheet,) = [sheet for sheet in book_of(penguins) if sheet["A1"].value == title]
    assert [cell.value for cell in sheet[7]] == ["Chinstrap", 1, 67, 0, 68, pytest.approx(67 / 68)]
    assert sheet["F7"].number_format == "0.0%"


@pytest.mark.parametrize(
    ("lang", "terms"),
    [
        ("ru", ["лямбда уилкса", "константа дискриминации", "-48,9375"]),
        ("zh", ["典型判别函数", "马氏距离", "-48.9375"]),
    ],
)
def test_reports_use_the_textbooks_terms(worked_example, lang, terms):
    page = page_of(worked_example, lang)
    assert page.get("lang").startswith(lang)
    assert all(term in page.text_content().lower() for term in terms)
    assert not re.search(r"\b(the|of|group|cases)\b", page.xpath("string(//section[1])"))
    assert terms[1] in word_of(worked_example, lang).element.xml.lower()


def test_word_names_a_font_for_chinese(worked_example):
    styles = word_of(worked_example, "zh").styles
    for name in ("Normal", "Heading 1", "Caption", "TableText"):
        assert styles[name].element.xpath("w:rPr/w:rFonts/@w:eastAsia") == ["SimSun"]


def test_word_splits_a_wide_table_and_loses_no_column(make_groups):
    groups = [f"group {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    file = word_of(discrim.analyze(make_groups(groups, ["x"]), "g"))
    parts = [rows for rows in map(word_rows, file.tables) if rows[0][:2] == ["", "Group"]]
    assert len(parts) > 2
    assert {rows[2][0] for rows in parts} == {"x"}
    assert [name for rows in parts for name in rows[1][1:]] == [*groups, "All cases"] * 2
    section = file.sections[0]
    room = section.page_width - section.left_margin - section.right_margin
    assert all(sum(c.width for c in table.columns) <= 1.01 * room for table in file.tables)


def test_a_page_says_what_it_cuts_and_keeps_the_strongest_variables(make_groups):
    data = make_groups(variables=[f"x{j}" for j in range(1200)], size=10, gap=0)
    data = data.with_columns(x1199=pl.col("x1199") + 10 * (pl.col("g") == "a"))
    analysis = discrim.analyze(data, "g", shrinkage=0.5)
    page = page_of(analysis)
    table = page.xpath("//details[contains(summary, 'Each variable on its own')]")[0]
    assert table.xpath("string(.//tbody/tr[1]/th)") == "x1199"
    assert "rows: 330 of 1,200" in table.text_content()
    assert "'univariate' in the JSON report" in table.text_content()
    assert "strongest variables are drawn: 25 of 1,200" in page.text_content()
    assert len(analysis.summary().splitlines()) < 30


def test_many_groups_fit_a_screen_and_a_small_page(make_groups):
    analysis = discrim.analyze(make_groups([f"g{k}" for k in range(200)], size=100), "g")
    lines = analysis.summary().splitlines()
    assert len(lines) <= 32
    assert max(map(len, lines)) <= 100
    page = html.report_page(analysis.results, "en")
    assert "largest groups are drawn: 30 of 200" in page
    assert "A random sample of the cases" in page
    assert len(page) < 3e6


@pytest.mark.parametrize(
    "options",
    [
        {"method": "quadratic", "stepwise": "both"},
        {"method": "fisher", "functions": 1},
        {"method": "distance", "covariance": "identity"},
        {"method": "logistic", "stepwise": "backward", "firth": True},
        {"shrinkage": "auto", "priors": "equal"},
    ],
)
@pytest.mark.parametrize("groups", ["ab", "abcd"])
def test_no_table_or_note_is_left_out(make_groups, groups, options):
    data = make_groups(list(groups), list("xyz"), gap=0.7)
    analysis = discrim.analyze(data, "g", sections="all", **options)
    items = [item for part in document(analysis.results, "en").sections for item in part.items]
    grids = [item for item in items if isinstance(item, Grid)]
    notes = [*items, *(note for grid in grids for note in grid.notes)]
    assert set(analysis.tables["notes"]["text"]) <= set(map(str, notes))
    filled = {name for name, table in analysis.results.tables.items() if table}
    # Two are parts of other grids, and the last is printed for normal rules only.
    filled -= {"total_means", "auc_interval", "posterior_error"}
    assert filled - {grid.source for grid in grids} <= {"notes", "roc", "calibration"}


def test_a_study_has_its_table_by_fraction_in_excel(study):
    (sheet,) = [sheet for sheet in book_of(study) if sheet.title.startswith("2 Accuracy by")]
    rows = study.tables["study"].filter(metric="accuracy", method="linear", priors="proportional")
    expected = rows.select("fraction", "train_size", "mean", "min", "max").rows()
    found = list(sheet.iter_rows(min_row=6, max_row=8, max_col=5, values_only=True))
    assert found == [pytest.approx(row) for row in expected]


def test_office_files_name_no_author(worked_example):
    for module in (word, excel):
        archive = zipfile.ZipFile(io.BytesIO(module.render(worked_example.results, "en")))
        assert not re.search(rb"<dc:creator>[^<]", archive.read("docProps/core.xml"))


def test_the_summary_survives_a_narrow_code_page(make_groups, monkeypatch):
    analysis = discrim.analyze(make_groups(["да", "нет"]), "g")
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1251")
    monkeypatch.setattr(sys, "stdout", stream)
    print_summary(analysis.results, "ru")
    stream.seek(0)
    printed = stream.read()
    assert "«да»" in printed
    assert "chi2(3)" in printed


@pytest.mark.parametrize(("lang", "mark"), [("ru", "(пропуск)"), ("zh", "（缺失）")])
def test_an_indicator_of_missing_values_is_named_in_the_language(make_groups, lang, mark):
    data = make_groups().with_columns(pl.when(pl.int_range(80) % 5 > 0).then("x"))
    analysis = discrim.analyze(data, "g", method="logistic", sections=["findings", "model"])
    page = html.report_page(analysis.results, lang)
    assert "(missing)" not in page
    assert f"[x={mark}]" in page  # the equation
    assert f">x={mark}</th>" in page
    assert f">x={mark}</text>" in page  # the plot of odds ratios


def test_the_commands_for_cmd_and_powershell_keep_their_lines(worked_example, monkeypatch):
    lines = windows_lines(["discrim", "analyze", "US$.csv"])
    monkeypatch.setattr("discrim.report.content.command", lambda *_: lines)
    assert lines.count("\n") == 3
    assert lines in page_of(worked_example).xpath("//code/text()")
    assert lines in [paragraph.text for paragraph in word_of(worked_example).paragraphs]
