"""The page in Chromium, as people use it."""

import re
import shutil

import docx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("the browser tests need chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, site):
    """Every test also shows that the page asks for nothing outside, and that no script fails."""
    with browser.new_context() as context:
        tab, requests, faults = context.new_page(), [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("pageerror", lambda error: faults.append(error.message))
        tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
        tab.goto(site.address)
        yield tab
    assert [url for url in requests if not url.startswith(site.address)] == []
    assert faults == []


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def open_penguins(page):
    page.get_by_role("button", name="Penguins").click()
    page.wait_for_url("**/data?*")


def arrive_at(page, name):
    page.wait_for_url(f"**/{name}?*")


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
    tab_to("details:last-of-type > summary")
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
    page.get_by_label("Dream").fill("Biscoe")
    press(page, "Русский", "link")
    expect(page.locator("html")).to_have_attribute("lang", "ru-RU")
    expect(page.get_by_label("Dream")).to_have_value("Biscoe")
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
    drop = """([text, limit]) => {
        document.querySelector("#data").dataset.mostBytes = limit;
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "dropped.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, [loans.read_text(), 100])
    expect(page.get_by_role("alert")).to_contain_text("The page takes files of up to")
    page.evaluate(drop, [loans.read_text(), 100_000])
    expect(page.get_by_text("Rows: 90.")).to_be_visible()


@pytest.mark.parametrize("lang", ["en", "ru", "zh"])
def test_every_step_fits_a_phone(page, report_page, lang):
    page.set_viewport_size({"width": 360, "height": 700})
    for step in ("start", "data", "method", "report", "classify", "study"):
        page.goto(str(report_page.response.url.join(f"{step}?lang={lang}")))
        page.evaluate("document.querySelectorAll('.fold').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, step
