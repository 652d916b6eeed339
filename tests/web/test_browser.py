"""The page in Chromium, as people use it."""

import json
import re
from itertools import product

import docx
import numpy as np
import polars as pl
import pytest
from browsing import (
    arrive_at,
    choose,
    drop,
    go,
    open_file,
    open_penguins,
    press,
    settle,
    unfold,
    visit,
)
from playwright.sync_api import expect


def russian_csv():
    rng = np.random.default_rng(0)
    lines = ["Заёмщик;Доход;Долг;Жильё"]
    for row in range(60):
        group, means = [("надёжный", (50, 10)), ("ненадёжный", (30, 20))][row % 2]
        income, debt = (f"{value:.1f}".replace(".", ",") for value in rng.normal(means, 5))
        lines.append(f"{group};{income};{debt};{rng.choice(['своё', 'аренда'])}")
    return "\r\n".join(lines).encode("cp1251")


def test_from_a_windows_1251_file_to_word_and_one_case(page, tmp_path):
    upload = {"name": "заёмщики.csv", "mimeType": "text/csv", "buffer": russian_csv()}
    page.get_by_label("Drop a data file").set_input_files(upload)
    arrive_at(page, "data")
    expect(page.get_by_role("row", name=re.compile("^Доход.*Numbers"))).to_be_visible()
    page.get_by_label("Group column", exact=True).select_option("Заёмщик")
    press(page, "Continue")
    press(page, "Run")
    expect(page.get_by_role("article")).to_contain_text("ненадёжный")
    expect(page.get_by_role("article").locator("svg").first).to_be_visible()

    with page.expect_download() as download:
        press(page, "Word", "link")
    assert download.value.suggested_filename == "заёмщики-report.docx"
    download.value.save_as(tmp_path / "report.docx")
    tables = docx.Document(tmp_path / "report.docx").tables
    assert "Доход" in {cell.text for table in tables for row in table.rows for cell in row.cells}

    press(page, "Classify new cases", "link")
    arrive_at(page, "classify")
    page.get_by_label("Доход").fill("28.5")
    page.get_by_label("Долг").fill("22")
    page.get_by_label("Жильё").select_option("аренда")
    press(page, "Classify this case")
    expect(page.locator(".verdict b")).to_have_text("ненадёжный")
    page.wait_for_load_state()
    page.get_by_label("Доход").fill("55")
    expect(page.locator(".verdict")).to_have_count(0)


def test_by_keyboard_alone(page):
    def tab_to(selector):
        page.wait_for_load_state()
        for _press in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#data")
    tab_to(".examples button")
    page.keyboard.press("Enter")
    arrive_at(page, "data")
    tab_to(".primary")
    page.keyboard.press("Enter")
    arrive_at(page, "method")
    tab_to("[data-key=Validation] summary")
    page.keyboard.press("Enter")
    tab_to("#folds")
    page.keyboard.type("1\n")
    expect(page.get_by_role("alert")).to_contain_text("Folds")
    expect(page.get_by_label("Folds")).to_be_focused()
    page.keyboard.press("End")
    page.keyboard.type("0\n")
    expect(page.get_by_role("article")).to_contain_text("--folds 10")


def test_entries_survive_a_new_language_another_step_and_back(page):
    open_penguins(page)
    page.get_by_label("Group column", exact=True).select_option("island")
    page.get_by_text("Merge or choose groups").click()
    page.get_by_label("Dream (").fill("Biscoe")
    press(page, "Русский", "link")
    expect(page.locator("html")).to_have_attribute("lang", "ru-RU")
    expect(page.get_by_label("Dream (")).to_have_value("Biscoe")
    press(page, "English", "link")
    press(page, "Continue")
    arrive_at(page, "method")
    expect(page.locator(".summary dd").first).to_have_text("Biscoe, Torgersen")

    page.get_by_role("radio", name="Fisher").check()
    expect(page.get_by_role("group", name="Priors")).to_be_hidden()
    press(page, "Run")
    arrive_at(page, "report")
    page.go_back()
    expect(page.get_by_role("radio", name="Fisher")).to_be_checked()


def test_a_study_can_be_cancelled_and_run_again(page):
    open_penguins(page)
    press(page, "Compare methods")
    page.get_by_label("Repeats").fill("20000")
    press(page, "Run the comparison")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"\d"))
    press(page, "Cancel")
    expect(page.get_by_label("Repeats")).to_have_value("20000")
    page.get_by_label("Repeats").fill("3")
    press(page, "Run the comparison")
    expect(page.get_by_role("article")).to_contain_text("--repeats 3")


def test_a_dropped_file_is_opened_unless_it_is_too_large(page, loans):
    page.evaluate("document.querySelector('#data').dataset.mostBytes = 100")
    drop(page, "dropped.csv", loans.read_text())
    expect(page.get_by_role("alert")).to_contain_text("The page takes files of up to")
    drop(page, "wrong.xlsx", "no workbook")
    expect(page.get_by_role("alert")).to_contain_text("wrong.xlsx")
    drop(page, "dropped.csv", loans.read_text())
    expect(page.get_by_text("Rows: 90.")).to_be_visible()
    expect(page).to_have_title("Data · dropped.csv · discrim")


def test_the_form_offers_only_what_the_method_can_take(page, method_page):
    visit(page, method_page)
    unfold(page, "Options of the method")
    page.get_by_role("radio", name="Fisher").check()
    choices = page.get_by_label("Covariance", exact=True).locator("option")
    expect(choices).to_have_text([re.compile(word) for word in ("usual", "Pooled", "Average")])
    page.get_by_role("radio", name="Distance").first.check()
    expect(page.get_by_label("Pooling")).to_be_visible()
    page.get_by_label("Covariance", exact=True).select_option("pooled")
    expect(page.get_by_label("Pooling")).to_have_count(0)

    unfold(page, "Stepwise selection")
    page.get_by_label("Direction").select_option("forward")
    page.get_by_label("Criterion").select_option("f")
    expect(page.get_by_label("F to enter")).to_have_value("3.84")
    expect(page.get_by_label("F to remove")).to_have_count(0)
    page.locator("[name=method][value=logistic]").check()
    expect(page.get_by_label("p to enter")).to_be_visible()
    expect(page.get_by_label("Criterion")).to_have_count(0)
    expect(page.locator("[name=method][value=logistic]")).to_be_focused()


def test_enter_acts_on_its_own_part_of_the_page(page, report_page, loans):
    visit(page, report_page, "classify")
    drop(page, "new.csv", loans.read_text())
    expect(page.get_by_text("new.csv: 90 of 90 cases")).to_be_visible()
    unfold(page, "Change how the file is read")
    page.get_by_label("Header row").fill("0")
    page.keyboard.press("Enter")
    expect(page.locator("#cases-error")).to_be_visible()
    # The next file starts with the usual reading.
    drop(page, "next.csv", loans.read_text())
    expect(page.get_by_text("next.csv: 90 of 90 cases")).to_be_visible()


def test_saved_choices_are_loaded_for_another_file(page, data_page, loans):
    entries = {"group": "grade", "variables": ["income", "home"], "missing": "-8"}
    report = data_page.choose(entries).run({"method": "quadratic", "pooling": "1/4"})
    saved = report.download("choices.json").text
    open_file(page, "next year.csv", loans.read_text().replace("home", "house"))
    drop(page, "loans-choices.json", saved)
    expect(page.get_by_role("alert")).to_contain_text("the data lack these columns: home.")
    go(page, "Continue", "method")
    go(page, "Run", "report")
    options = "--variables income --missing=-8 .*--method quadratic .*--pooling 0.25"
    expect(page.get_by_role("article")).to_contain_text(re.compile(f"next year.csv.*{options}"))


def index_of_cutoff(page, cutoff):
    rows = json.loads(page.locator("[data-rows]").get_attribute("data-rows"))
    return [row["cutoff"] for row in rows].index(f"{cutoff:.3f}")


def test_the_cutoff_is_moved_on_the_report(page, data_page):
    visit(page, data_page.send("keep", "data", {"group": "grade"}).choose({"a": "b"}).run())
    unfold(page, "Try another cut-off")
    counts = page.locator(".figures table").first.locator("tbody td")
    before = counts.all_inner_texts()
    page.get_by_role("slider").fill(str(index_of_cutoff(page, 0.05)))
    expect(page.locator("[data-figure=cutoff]")).to_have_text("0.050")
    assert (moved := counts.all_inner_texts()) != before
    go(page, "Run again with this cut-off", "report")
    expect(page.get_by_role("article")).to_contain_text("--cutoff 0.05")
    with page.expect_download() as download:
        press(page, "Tables as JSON", "link")
    report = json.loads(download.value.path().read_bytes())
    headline = report["settings"]["validation"]
    cells = {
        (row["actual"], row["predicted"]): row["count"]
        for row in report["tables"]["confusion"]
        if row["validation"] == headline
    }
    assert [cells[pair] for pair in product("cb", "cb")] == list(map(int, moved))


def test_terms_are_built_from_lists_and_the_model_is_exported(page, method_page):
    visit(page, method_page, "data")
    unfold(page, "Derived predictors and base levels")
    choose(page, "Add", "Logarithm")
    choose(page, "Add", "Interaction of two columns", 1)
    choose(page, "Column", "debt", 1)
    choose(page, "Second column", "home")
    choose(page, "Column", "home", 2)
    choose(page, "Base level", "rent")
    go(page, "Continue", "method")
    go(page, "Run", "report")
    expect(page.get_by_role("article")).to_contain_text(
        "--terms 'log(income)' debt:home --base-level home=rent"
    )
    unfold(page, "Use the model in a database or a spreadsheet")
    page.get_by_label("Database").select_option("SQL Server")
    page.get_by_label("Table", exact=True).fill("book")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert "[book]" in download.value.path().read_text()


def test_a_filter_is_built_from_lists(page, method_page, loans):
    visit(page, method_page, "data")
    unfold(page, "Use only some rows")
    rows = page.get_by_role("group", name="Only rows where")
    choose(rows, "Column", "income")
    choose(rows, "Condition", "is at least")
    press(page, "Continue")
    expect(rows.get_by_role("alert")).to_contain_text("Complete each row")
    settle(page)
    rows.get_by_label("Value").fill("10,5")
    choose(rows, "Column", "grade", 1)
    choose(rows, "Condition", "is one of", 1)
    for grade in "ab":
        rows.get_by_role("checkbox", name=grade, exact=True).check()
    go(page, "Continue", "method")
    kept = pl.read_csv(loans).filter(pl.col("income") >= 10.5, pl.col("grade") != "c")
    expect(page.locator(".summary")).to_contain_text(f"{len(kept)} of 90 can be used")


def test_a_saved_model_is_evaluated_on_a_file(page, report_page, loans):
    drop(page, "loans-model.json", report_page.download("model.json").text)
    expect(page.get_by_text("The model is loans-model.json.")).to_be_visible()
    drop(page, "later.csv", loans.read_text())
    go(page, "Evaluate the model on this file", "evaluation")
    expect(page.get_by_role("article")).to_contain_text("evaluate loans-model.json later.csv")
    with page.expect_download() as download:
        press(page, "Tables as JSON", "link")
    assert download.value.suggested_filename == "later-evaluation.json"
    rows = json.loads(download.value.path().read_bytes())["tables"]["performance"]
    (measured,) = (row for row in rows if row["validation"] == "new")
    training = report_page.download("report.json").json()["tables"]["performance"][0]
    assert measured["accuracy"] == pytest.approx(training["accuracy"])


@pytest.mark.parametrize("lang", ["en", "ru", "zh"])
def test_every_step_fits_a_phone(page, report_page, lang):
    page.set_viewport_size({"width": 360, "height": 700})
    for step in ("start", "data", "method", "report", "classify", "study"):
        page.goto(str(report_page.response.url.join(f"{step}?lang={lang}")))
        page.evaluate("document.querySelectorAll('.panel').forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, step
    visit(page, report_page, lang=lang)
    for plot in page.locator(".chart svg").all():
        box = plot.bounding_box()
        assert 300 < box["width"] <= 360 - box["x"]
