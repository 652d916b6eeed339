"""The report as a workbook: the findings, then a sheet per table with unrounded numbers."""

import io
import math
import re
from functools import cache
from typing import Any

import xlsxwriter

from discrim.i18n import Message, _
from discrim.report.content import document
from discrim.report.document import Code, Document, Formulas, Grid, Series, paragraph
from discrim.report.results import Results
from discrim.report.text import FLAG, Number, columns_taken, show, wrap

_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS, _MOST_AUXILIARY_CELLS = 50_000, 2100, 250_000, 65_000
_LONGEST_SHEET_NAME = 31  # Excel's limit
_LINE_POINTS, _TALLEST_ROW = 15, 409
_TOPIC_WIDTH, _PROSE_WIDTH, _WIDEST_LABEL, _HEADING_WIDTH = 24, 110, 50, 16
_ROWS_MEASURED = 200


def render(results: Results, lang: str) -> bytes:
    report = document(results, lang)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        writer = _ReportWriter(book, lang)
        writer.add_findings(report)
        for _section, items in report.numbered():
            for item, label in items:
                if isinstance(item, Grid) and label:
                    cells = _MOST_AUXILIARY_CELLS if item.auxiliary else _MOST_CELLS
                    writer.add_grid(item.within(_MOST_ROWS, _MOST_COLUMNS, cells), label)
    return content.getvalue()


def _number_format(number: Number, lang: str) -> str:
    decimals = number.style.decimals_for(number.value)
    if decimals is None:
        return "0.000E+00"
    digits = "0." + "0" * decimals if decimals else "0"
    if number.style.bounded:
        return f'[<{10.0**-decimals}]"{number.style.text(0, lang)}";{digits}'
    grouping = "#,##" if number.style.grouped and abs(number.value) >= 1000 else ""
    return grouping + digits + "%" * number.style.percent + f'"{FLAG}"' * number.flagged


def _whole_words(name: str) -> str:
    """As many of its words as a sheet's name can hold. The first is the table's number."""
    if len(name) <= _LONGEST_SHEET_NAME:
        return name
    number, _space, title = name[:_LONGEST_SHEET_NAME].partition(" ")
    # Chinese has no spaces, and can be cut anywhere.
    return f"{number} {(title.rpartition(' ')[0] or title[:-1]).rstrip(',;.')}…"


class _ReportWriter:
    """All text goes through `write_string`, so that none of it can become a formula or a link."""

    def __init__(self, book: Any, lang: str) -> None:
        self.book, self.lang = book, lang
        self._format = cache(lambda **properties: book.add_format(properties))
        self._front = self._add_sheet(show(_("Findings"), lang))
        self._front_row = 0

    def _add_sheet(self, name: str) -> Any:
        # Excel forbids these characters in a sheet's name, and an apostrophe at either end.
        allowed = re.sub(r"\B'|'\B|[\[\]:*?/\\\U00010000-\U0010ffff]", "", name)
        sheet = self.book.add_worksheet(_whole_words(allowed).strip("' "))
        sheet.hide_gridlines(2)
        sheet.set_paper(9)  # A4
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _add_line(self, topic: Any, text: str) -> None:
        """A row of the first sheet. Spreadsheets do not all fit a row to its wrapped text."""
        name, row = show(topic, self.lang), self._front_row
        lines = sum(len(wrap(line, _PROSE_WIDTH)) for line in text.split("\n"))
        lines = max(lines, len(wrap(name, _TOPIC_WIDTH - 3)))
        self._front.set_row(row, min(lines * _LINE_POINTS + 4, _TALLEST_ROW))
        self._front.write_string(
            row, 0, name, self._format(bold=True, text_wrap=True, valign="top")
        )
        self._front.write_string(row, 1, text, self._format(text_wrap=True, valign="top"))
        self._front_row += 1

    def add_findings(self, report: Document) -> None:
        sheet, overview = self._front, report.overview
        sheet.set_column(0, 0, _TOPIC_WIDTH)
        sheet.set_column(1, 1, _PROSE_WIDTH)
        sheet.write_string(0, 0, show(overview.title, self.lang), self._format(bold=True, size=14))
        sheet.write_string(1, 0, show(overview.subtitle, self.lang))
        self._front_row = 3
        for section in report.sections:
            for finding in overview.findings if section.id == "findings" else ():
                self._add_line(finding.topic, paragraph(finding.sentences, self.lang))
            for item in section.items:
                if isinstance(item, Formulas):
                    self._add_line(item.title, show(item.reading, self.lang))
                    for equation in item.equations:
                        self._add_line("", equation.text(self.lang))
                elif isinstance(item, Code):
                    self._add_line(item.title, item.lines)
                elif isinstance(item, Message):
                    self._add_line(section.title, show(item, self.lang))
        self._front_row += 1

    def add_grid(self, grid: Grid, label: Message) -> None:
        title, number = show(grid.title, self.lang), len(self.book.worksheets())
        sheet = self._add_sheet(f"{number} {title}")
        self._link(sheet.name, label, title)
        sheet.write_string(
            0, 0, f"{show(label, self.lang)} {title}", self._format(bold=True, size=12)
        )
        sheet.write_string(1, 0, show(grid.reading, self.lang), self._format(font_color="#57606a"))
        top = self._add_header(sheet, grid, 3)
        for index, column in enumerate(grid.columns):
            cells = column.cells()
            sheet.set_column(index, index, self._width(column, cells))
            for row, cell in enumerate(cells, top):
                self._write(sheet, row, index, cell)
        for row, note in enumerate(grid.notes, top + grid.n_rows + 1):
            sheet.write_string(row, 0, show(note, self.lang), self._format(font_color="#57606a"))
        sheet.freeze_panes(top, grid.n_stubs if len(grid.columns) > 8 else 0)

    def _link(self, sheet_name: str, label: Message, title: str) -> None:
        target = "internal:'{}'!A1".format(sheet_name.replace("'", "''"))
        self._front.write_url(self._front_row, 0, target, string=show(label, self.lang))
        self._front.write_string(self._front_row, 1, title)
        self._front_row += 1

    def _add_header(self, sheet: Any, grid: Grid, row: int) -> int:
        """Returns the first row below it."""
        start = 0
        for span, width in grid.spans():
            look = self._format(bold=True, top=1, align="center_across")
            sheet.write_string(row, start, "" if span is None else show(span, self.lang), look)
            for index in range(start + 1, start + width):
                sheet.write_blank(row, index, None, look)
            start += width
        row += bool(start)
        headings = [show(column.heading, self.lang) for column in grid.columns]
        for index, column in enumerate(grid.columns):
            align = "right" if column.style else "left"
            look = self._format(
                bold=True, top=int(not start), bottom=1, align=align, text_wrap=True
            )
            sheet.write_string(row, index, headings[index], look)
        lines = max(len(wrap(heading, _HEADING_WIDTH)) for heading in headings)
        sheet.set_row(row, min(lines * _LINE_POINTS + 2, _TALLEST_ROW))
        return row + 1

    def _width(self, column: Series, cells: list[Any]) -> int:
        texts = [show(cell, self.lang) for cell in cells[:_ROWS_MEASURED]]
        texts += wrap(show(column.heading, self.lang), _HEADING_WIDTH)
        return min(max(9, *map(columns_taken, texts)), _WIDEST_LABEL) + 3

    def _write(self, sheet: Any, row: int, column: int, cell: Any) -> None:
        if isinstance(cell, Number) and math.isfinite(cell.value):
            look = self._format(num_format=_number_format(cell, self.lang), bold=cell.marked)
            sheet.write_number(row, column, cell.value, look)
        elif isinstance(cell, Number):
            sheet.write_string(row, column, cell.text(self.lang), self._format(align="right"))
        elif isinstance(cell, int):
            sheet.write_number(row, column, cell, self._format(align="left"))
        else:
            sheet.write_string(row, column, show(cell, self.lang))
