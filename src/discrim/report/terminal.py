"""The summary: the findings and one table, in about a screen."""

import io

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from discrim.report.content import overview
from discrim.report.document import Grid, Overview, paragraph
from discrim.report.results import Results
from discrim.report.text import columns_taken, shorten, show, wrap

_WIDTH = 100
_LONGEST_LABEL = 32
_WITHOUT_SYMBOLS = str.maketrans({"χ": "chi", "²": "2", "†": "*", "—": "-", "…": "~"})
# A rule under the header and no other lines, in characters that every code page has.
_HEADER_RULE = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def print_summary(results: Results, lang: str) -> None:
    screen = Console(force_jupyter=False)
    width = min(screen.width, _WIDTH) if screen.is_terminal else _WIDTH
    bold = screen.color_system is not None and not screen.legacy_windows
    text = _render(overview(results), lang, width, bold=bold)
    print(text if screen.encoding.startswith("utf") else text.translate(_WITHOUT_SYMBOLS))


def summary_text(results: Results, lang: str) -> str:
    return _render(overview(results), lang, _WIDTH, bold=False)


def _render(content: Overview, lang: str, width: int, *, bold: bool) -> str:
    page = io.StringIO()
    console = Console(
        file=page, width=width, color_system="standard" if bold else None, force_jupyter=False
    )
    console.print(Text(show(content.title, lang), "bold"))
    console.print(Text(show(content.subtitle, lang)), end="\n\n")
    shown = [finding for finding in content.findings if finding.lead or finding.cautions]
    indent = max(columns_taken(show(finding.topic, lang)) for finding in shown) + 2
    for finding in shown:
        topic = Text(show(finding.topic, lang), "bold")
        text = paragraph([*finding.lead, *finding.cautions, *finding.closing], lang)
        for line in wrap(text, width - indent):
            console.print(Text.assemble(topic, " " * (indent - topic.cell_len), line))
            topic = Text()
    if grid := content.key_table:
        console.print()
        console.print(Text(show(grid.title, lang), "bold"))
        console.print(_table(grid, lang))
        for note in grid.notes:
            console.print(Text(show(note, lang)))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _table(grid: Grid, lang: str) -> Table:
    def cell(value: object) -> Text:
        text = show(value, lang)
        return Text(shorten(text, _LONGEST_LABEL) if isinstance(value, str) else text)

    table = Table(box=_HEADER_RULE, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in grid.columns:
        table.add_column(
            cell(column.heading), justify="right" if column.style else "left", overflow="fold"
        )
    for row in grid.rows():
        table.add_row(*map(cell, row))
    return table
