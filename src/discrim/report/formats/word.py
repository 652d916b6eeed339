"""The report as a Word document: native three-rule tables, captions and figures."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from discrim.i18n import LANGUAGE_TAGS, Message, _
from discrim.report.content import document
from discrim.report.document import Chart, Code, Formulas, Grid, Item, Overview, paragraph
from discrim.report.formats.word_tables import (
    CELL_STYLE,
    NUMBER_STYLE,
    TEXT_WIDTH,
    panels,
    table_element,
)
from discrim.report.plots import draw_png
from discrim.report.results import Results
from discrim.report.text import show

_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS = 200, 33, 1800
_MOST_MATRIX_CELLS = 200
_FONT, _CODE_FONT, _CHINESE_FONT = "Times New Roman", "Courier New", "SimSun"
# Size, space before and space after, in points.
_STYLES = {
    "Normal": (11, 0, 6),
    "Title": (18, 0, 4),
    "Heading 1": (14, 18, 6),
    "Heading 2": (11, 10, 2),
    "Caption": (10, 12, 2),
    "Note": (9, 3, 4),
    "Equation": (10, 2, 4),
    "Reference": (10, 0, 3),
    "Code": (9, 2, 6),
    CELL_STYLE: (9, 1.5, 1.5),
    NUMBER_STYLE: (9, 1.5, 1.5),
}


def render(results: Results, lang: str) -> bytes:
    report = document(results, lang)
    writer = _DocumentWriter(results, lang)
    writer.open_with(report.overview)
    for section, items in report.numbered():
        writer.add(section.title, "Heading 1")
        if section.id == "findings":
            writer.add_findings(report.overview)
        for item, label in items:
            writer.add_item(item, label, "Reference" if section.id == "references" else "Normal")
    content = io.BytesIO()
    writer.file.save(content)
    return content.getvalue()


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(tag, {qn(f"w:{name}"): value for name, value in attributes.items()})


def _set_styles(file: Any, lang: str) -> None:
    for name, (size, before, after) in _STYLES.items():
        known = name in file.styles
        style = file.styles[name] if known else file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's own settings name theme fonts and colours, which would win over ours.
        style.element._remove_rPr()
        for border in style.element.xpath("w:pPr/w:pBdr"):
            border.getparent().remove(border)
        style.font.name = _CODE_FONT if name == "Code" else _FONT
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        style.font.bold = name.startswith(("Title", "Heading"))
        style.element.rPr.rFonts.set(qn("w:eastAsia"), _CHINESE_FONT)
        western = LANGUAGE_TAGS["en" if lang == "zh" else lang]
        style.element.rPr.append(_element("w:lang", val=western, eastAsia=LANGUAGE_TAGS["zh"]))
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if name == "Normal" else 1.0
    file.styles[NUMBER_STYLE].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    for name, indent in (("Equation", 10), ("Reference", 5)):
        hanging = file.styles[name].paragraph_format
        hanging.left_indent, hanging.first_line_indent = Mm(indent), Mm(-5)


def _set_page(section: Any) -> None:
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = (Mm(210) - Pt(TEXT_WIDTH)) // 2
    section.top_margin = section.bottom_margin = Mm(22)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("w:fldSimple", instr="PAGE"))


class _DocumentWriter:
    def __init__(self, results: Results, lang: str) -> None:
        self.results, self.lang = results, lang
        self.file: Any = docx.Document()
        _set_styles(self.file, lang)
        _set_page(self.file.sections[0])

    def _paragraph(self, style: str, text: str = "") -> Any:
        added = self.file.add_paragraph(text)
        # By its id: given a name, python-docx reads all the styles for each paragraph.
        added._p.style = None if style == "Normal" else style.replace(" ", "")
        return added

    def add(self, words: Any, style: str = "Normal", *, with_next: bool = False) -> Any:
        added = self._paragraph(style, show(words, self.lang))
        if with_next:
            added.paragraph_format.keep_with_next = True
        return added

    def open_with(self, overview: Overview) -> None:
        properties = self.file.core_properties
        properties.title = show(overview.title, self.lang)[:255]
        properties.author = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        self.add(overview.title, "Title")
        self.add(overview.subtitle)

    def add_findings(self, overview: Overview) -> None:
        for finding in overview.findings:
            topic = _("{topic}. ", topic=finding.topic)
            self._add_led(topic, paragraph(finding.sentences, self.lang), "Normal")

    def _add_led(self, lead: Message, rest: str, style: str) -> Any:
        added = self._paragraph(style)
        added.add_run(show(lead, self.lang)).bold = True
        added.add_run(rest)
        return added

    def _add_caption(self, item: Grid | Chart, label: Message) -> None:
        caption = self._add_led(label, f" {show(item.title, self.lang)}", "Caption")
        caption.paragraph_format.keep_with_next = True

    def _add_notes(self, notes: Sequence[Message]) -> None:
        self.add(paragraph(notes, self.lang), "Note")

    def add_item(self, item: Item, label: Message | None, text_style: str) -> None:
        if isinstance(item, Grid) and label:
            self._add_grid(item, label)
        elif isinstance(item, Chart) and label:
            self._add_chart(item, label)
        elif isinstance(item, Formulas):
            self.add(item.title, "Heading 2")
            self.add(item.reading, "Note", with_next=True)
            for equation in item.equations:
                parts = (
                    part.replace(" ", "\N{NO-BREAK SPACE}") for part in equation.parts(self.lang)
                )
                self.add(" ".join(parts), "Equation")
        elif isinstance(item, Code):
            self.add(item.title, "Heading 2")
            self._paragraph("Code", item.lines)
        else:
            self.add(item, text_style)

    def _add_grid(self, grid: Grid, label: Message) -> None:
        self._add_caption(grid, label)
        if grid.auxiliary and grid.n_cells > _MOST_MATRIX_CELLS:
            self._add_notes([_("This table is too large for a page. It is in the Excel report.")])
            return
        grid = grid.within(_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS)
        for index, (panel, widths) in enumerate(panels(grid, self.lang)):
            if index:
                self.add(_("Continued"), "Note", with_next=True)
            self.file.element.body.sectPr.addprevious(table_element(panel, widths, self.lang))
        self._add_notes([grid.reading, *grid.notes])

    def _add_chart(self, chart: Chart, label: Message) -> None:
        image, key = draw_png(self.results, chart.name, self.lang)
        holder = self.add("", with_next=True)
        holder.alignment = WD_ALIGN_PARAGRAPH.CENTER
        holder.paragraph_format.space_before = Pt(10)
        picture = holder.add_run().add_picture(io.BytesIO(image))
        picture._inline.docPr.set("descr", show(chart.title, self.lang))
        self._add_caption(chart, label)
        self._add_notes([chart.reading, *chart.notes, *key])
