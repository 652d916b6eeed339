"""Word's markup for a table in journal style. Cell by cell, python-docx is far too slow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from discrim.report.document import Grid, Series
from discrim.report.text import Number, columns_taken, show, wrap

CELL_STYLE, NUMBER_STYLE = "TableText", "TableNumber"
# In points: the page's text block, a digit of the table's font, and a cell's two margins.
TEXT_WIDTH, _LETTER, _PADDING = 482, 4.7, 8
_LONGEST_LABEL, _LONGEST_HEADING = 40, 14
_MOST_ROWS_KEPT_TOGETHER = 25
_TWIPS = 20


def _width(column: Series, lang: str) -> float:
    """Room for the longest cell, and for the heading once it is wrapped."""
    cells = max(columns_taken(show(cell, lang)) for cell in column.cells())
    heading = max(map(columns_taken, wrap(show(column.heading, lang), _LONGEST_HEADING)))
    letters = max(cells if column.style else cells * 1.05, heading * 1.15)
    return min(letters, _LONGEST_LABEL) * _LETTER + _PADDING


def panels(grid: Grid, lang: str) -> Iterator[tuple[Grid, list[float]]]:
    """Split a grid that is wider than the page. Each part repeats the row labels."""
    widths = [_width(column, lang) for column in grid.columns]
    stubs = list(range(grid.n_stubs))
    # Labels can wrap, so they give way before the table is split.
    room = max(TEXT_WIDTH - sum(widths[grid.n_stubs :]), TEXT_WIDTH / 4 * min(len(stubs), 2))
    if (wanted := sum(widths[: grid.n_stubs])) > room:
        widths[: grid.n_stubs] = [width * room / wanted for width in widths[: grid.n_stubs]]
    free = TEXT_WIDTH + 1 - sum(widths[: grid.n_stubs])
    runs = list(_runs(grid, widths, free))
    # Of the splits into the fewest parts, the most even.
    parts = min((_packed(runs, widths, free * share / 20) for share in range(10, 21)), key=len)
    for part in ([*stubs, *rest] for rest in parts):
        taken = sum(widths[i] for i in part)
        stretch = min(TEXT_WIDTH / taken, 1.6)
        columns = [grid.columns[i] for i in part]
        yield replace(grid, columns=columns), [widths[i] * stretch for i in part]


def _runs(grid: Grid, widths: Sequence[float], room: float) -> Iterator[list[int]]:
    """The columns after the labels. Those under one heading stay together, if they fit."""
    rest = range(grid.n_stubs, len(widths))
    for span, members in groupby(rest, lambda index: grid.columns[index].span):
        run = list(members)
        if span is not None and sum(widths[index] for index in run) <= room:
            yield run
        else:
            yield from ([index] for index in run)


def _packed(runs: Sequence[list[int]], widths: Sequence[float], room: float) -> list[list[int]]:
    parts: list[list[int]] = [[]]
    for run in runs:
        if parts[-1] and sum(widths[index] for index in [*parts[-1], *run]) > room:
            parts.append([])
        parts[-1] += run
    return parts


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="000000"/>'


def _cell(text: str, style: str, cell: str = "", block: str = "", *, bold: bool = False) -> str:
    run = "<w:rPr><w:b/></w:rPr>" if bold else ""
    return (
        f'<w:tc><w:tcPr>{cell}</w:tcPr><w:p><w:pPr><w:pStyle w:val="{style}"/>{block}</w:pPr>'
        f'<w:r>{run}<w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p></w:tc>'
    )


def _row(cells: Sequence[str], *, header: bool = False) -> str:
    repeated = "<w:tblHeader/>" if header else ""
    return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(cells)}</w:tr>"


def _header(grid: Grid, sizes: Sequence[str], lang: str) -> list[str]:
    underline = f'<w:tcBorders>{_rule("bottom", 4)}</w:tcBorders><w:vAlign w:val="bottom"/>'
    spans = [
        _cell(
            "" if span is None else show(span, lang),
            CELL_STYLE,
            f'<w:gridSpan w:val="{width}"/>{"" if span is None else underline}',
            '<w:keepNext/><w:jc w:val="center"/>',
        )
        for span, width in grid.spans()
    ]
    headings = [
        _cell(show(column.heading, lang), _style(column), size + underline, "<w:keepNext/>")
        for column, size in zip(grid.columns, sizes, strict=True)
    ]
    return [_row(cells, header=True) for cells in (spans, headings) if cells]


def _style(column: Series) -> str:
    return NUMBER_STYLE if column.style else CELL_STYLE


def table_element(grid: Grid, widths: Sequence[float], lang: str) -> Any:
    twips = [round(width * _TWIPS) for width in widths]
    sizes = [f'<w:tcW w:w="{width}" w:type="dxa"/>' for width in twips]
    together = "<w:keepNext/>" if grid.n_rows <= _MOST_ROWS_KEPT_TOGETHER else ""
    rows = _header(grid, sizes, lang)
    for number, row in enumerate(grid.rows(), 1):
        cells = [
            _cell(
                show(value, lang),
                _style(column),
                size,
                together if number < grid.n_rows else "",
                bold=isinstance(value, Number) and value.marked,
            )
            for value, column, size in zip(row, grid.columns, sizes, strict=True)
        ]
        rows.append(_row(cells))
    margins = "".join(f'<w:{side} w:w="70" w:type="dxa"/>' for side in ("left", "right"))
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in twips)
    return parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(twips)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 10)}{_rule('bottom', 10)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )
