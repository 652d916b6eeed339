"""The report as one HTML file that needs nothing else, or as a part of another page."""

from functools import cache
from html import escape
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from discrim.i18n import LANGUAGE_TAGS, _, _n
from discrim.report.content import document
from discrim.report.document import Grid, paragraph
from discrim.report.plots import draw_svg
from discrim.report.results import Results
from discrim.report.text import Number, show

_MOST = 330, 64, 4200  # of a table's rows, columns and cells
_LONGEST_SHORT_LABEL = 24


@cache
def environment() -> Environment:
    """Escapes by default. In a template, `_("...")|show(lang)` is translated text."""
    jinja = Environment(
        loader=PackageLoader("discrim.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals.update(_=_, _n=_n, language_tags=LANGUAGE_TAGS, stylesheet=stylesheet)
    jinja.filters.update(show=show, paragraph=paragraph)
    return jinja


@cache
def stylesheet() -> Markup:
    """Its rules apply inside an element of the class `discrim`, and to nothing else."""
    source = resources.files("discrim.report") / "templates" / "report.css"
    return Markup(source.read_text(encoding="utf-8"))


def report_page(results: Results, lang: str) -> str:
    return _fill("page.html", results, lang)


def report_fragment(results: Results, lang: str, *, styled: bool = False) -> str:
    """The <article> alone; `styled` puts the stylesheet before it."""
    article = _fill("article.html", results, lang)
    return f"<style>{stylesheet()}</style>\n{article}" if styled else article


def render(results: Results, lang: str) -> bytes:
    return report_page(results, lang).encode()


def _fill(template: str, results: Results, lang: str) -> str:
    def kind(item: Any) -> str:
        return type(item).__name__.lower()

    def svg(name: str) -> Markup:
        return Markup(draw_svg(results, name, lang))

    page = environment().get_template(template)
    report = document(results, lang)
    return page.render(report=report, lang=lang, kind=kind, svg=svg, body=_body, most=_MOST)


def _body(grid: Grid, lang: str) -> Markup:
    """A table's rows. Cell by cell, a template takes twice as long."""

    def stub(value: Any) -> str:
        text = show(value, lang)
        long = " long" * (len(text) > _LONGEST_SHORT_LABEL)
        return f'<th scope="row" class="label{long}">{escape(text)}</th>'

    def cell(value: Any) -> str:
        if not isinstance(value, Number):
            return f'<td class="label">{escape(show(value, lang))}</td>'
        marked = ' class="marked"' * value.marked
        return f"<td{marked}>{escape(value.text(lang))}</td>"

    n = grid.n_stubs
    rows = ("".join([*map(stub, row[:n]), *map(cell, row[n:])]) for row in grid.rows())
    return Markup("\n".join(f"<tr>{row}</tr>" for row in rows))
