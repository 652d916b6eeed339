"""What users get back: results that show themselves and write reports."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from discrim.errors import OptionError, OutputError, suggestion
from discrim.files import PathLike, atomic_path, check_outputs
from discrim.i18n import LANGUAGES, _
from discrim.options.values import choice
from discrim.report.export import Frames, as_dict
from discrim.report.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The module in `formats` for each ending. Each is imported on use, with its heavy library.
REPORT_FORMATS = {".html": "html", ".docx": "word", ".xlsx": "excel", ".json": "json"}


def check_report_path(path: PathLike) -> None:
    """Refuse a name whose ending is no report format."""
    if Path(path).suffix.lower() not in REPORT_FORMATS:
        message = _(
            "The name {path} does not say which kind of report to write. End it with one of: "
            "{endings}.",
            path=str(path),
            endings=list(REPORT_FORMATS),
        )
        raise OutputError(message)


class Outcome:
    """The tables, plots and reports of an analysis or a study."""

    def __init__(
        self, results: Results, *, lang: str = "en", to_frame: Callable[[pl.DataFrame], Any]
    ) -> None:
        self.results = results
        self.lang = choice("lang", lang, LANGUAGES)
        self._to_frame = to_frame

    @property
    def tables(self) -> Mapping[str, Any]:
        """Data frames by table id."""
        return Frames(self.results.tables, self._to_frame)

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes."""
        from discrim.report.content import charts

        return list(charts(self.results))

    def plot(self, name: str, lang: str | None = None) -> "Figure":
        """A new matplotlib figure, which pyplot does not track."""
        if name not in (names := self.plots):
            message = _(
                "There is no plot '{name}'. {hint}", name=name, hint=suggestion(name, names)
            )
            raise OptionError(message)
        from discrim.report.plots import draw_figure

        return draw_figure(self.results, name, self._language(lang))

    def to_dict(self) -> dict[str, Any]:
        """What a `.json` report holds."""
        return as_dict(self.results)

    def save(self, path: PathLike, lang: str | None = None) -> None:
        """Write a report in the format of its ending: .html, .docx, .xlsx or .json."""
        language = self._language(lang)
        check_report_path(path)
        check_outputs([path], self.results.inputs)
        module = import_module(
            f"discrim.report.formats.{REPORT_FORMATS[Path(path).suffix.lower()]}"
        )
        content: bytes = module.render(self.results, language)
        with atomic_path(path) as draft:
            draft.write_bytes(content)

    def summary(self, lang: str | None = None) -> str:
        """The findings and the key table, in about a screen of text."""
        from discrim.report.terminal import summary_text

        return summary_text(self.results, self._language(lang))

    def _language(self, lang: str | None) -> str:
        return self.lang if lang is None else choice("lang", lang, LANGUAGES)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from discrim.report.formats.html import report_fragment

        return report_fragment(self.results, self.lang, styled=True)
