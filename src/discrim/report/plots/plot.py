"""The look that all figures share, and text that the installed fonts can draw."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from threading import RLock
from typing import Any, Literal

import numpy as np
from matplotlib import font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, ScalarFormatter
from matplotlib.transforms import Bbox, offset_copy

from discrim.i18n import Message, _, format_number, with_marks
from discrim.numerics.arrays import Floats
from discrim.report.document import Text
from discrim.report.text import FRACTION, columns_taken, shorten, show, wrap

Medium = Literal["browser", "print", "python"]

WIDTH = 6.3  # inches: the text block of an A4 page
LETTER = 0.075  # inches: about the width of one
INK, MUTED, FAINT = "#1f2328", "#6a737d", "#e4e7eb"
# Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is too pale.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
# The lengths have no common factor, so 56 groups get a pair of their own.
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")

_FONT = "DejaVu Sans"
# Those that Windows, macOS and Linux distributions ship.
_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC"),
    *("Hiragino Sans GB", "Heiti TC", "Arial Unicode MS", "SimHei", "SimSun"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
)
# matplotlib's own font of boxes. Naming it lets it measure, unwarned, what a browser will draw.
_PLACEHOLDER_FONT = "Last Resort High-Efficiency"
_STYLE = {
    "axes.edgecolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or else all tick labels are measured again, to place the title
    "font.size": 9,
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "svg.fonttype": "none",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.color": MUTED,
    "ytick.labelcolor": INK,
}
_DRAWING = RLock()


@cache
def installed_fonts() -> tuple[str, ...]:
    known = set(font_manager.get_font_names())
    return (_FONT, *[name for name in _CHINESE_FONTS if name in known][:1])


def _can_draw(text: str) -> bool:
    if text.isascii():
        return True
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in installed_fonts()]
    return all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in text)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


class NotebookFigure(Figure):
    """Shows itself in a notebook, where a plain Figure needs pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


class _DrawnOnce(Axes):
    """The axes of a figure that goes straight into a report, and never changes after its layout.

    Most of a drawing's time goes into ticks. matplotlib works them out and measures them again for
    each spine, for each axis label, even an empty one, and in each of the layout's two passes.
    """

    _margins: Floats | None = None

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Bbox | None:
        if self._margins is None:
            self.spines[:].set_in_layout(False)
            for axis in (self.xaxis, self.yaxis):
                low, high = sorted(axis.get_view_interval())
                slack = 1e-10 * (high - low)  # for rounding
                ticks = [x for x in axis.get_majorticklocs() if low - slack <= x <= high + slack]
                axis.set_major_locator(FixedLocator(ticks))
                if not axis.get_label_text():
                    axis.set_label_coords(0, 0)
            whole = super().get_tightbbox(*arguments, **options) or self.bbox
            self._margins = np.subtract(whole.extents, self.bbox.extents)
            self._keep_label_beside(self.xaxis, 0.5, 0)
            self._keep_label_beside(self.yaxis, 0, 0.5)
        return Bbox.from_extents(*(self.bbox.extents + self._margins))

    def _keep_label_beside(self, axis: Axis, x: float, y: float) -> None:
        """As far from this point of the axes as it is now."""
        place = axis.label.get_transform().transform(axis.label.get_position())
        dx, dy = place - self.transAxes.transform((x, y))
        axis.set_label_coords(x, y, offset_copy(self.transAxes, x=dx, y=dy, units="dots"))


class _LocalFormatter(ScalarFormatter):
    def __init__(self, lang: str) -> None:
        super().__init__(useOffset=False)
        self.lang = lang

    def __call__(self, x: float, pos: int | None = None) -> str:
        return with_marks(super().__call__(x, pos), self.lang)


def _percent_label(lang: str, share: float, _place: int) -> str:
    """Unlike a lambda, it lets a figure be pickled."""
    return FRACTION.text(share, lang)


def _log_label(lang: str, value: float, _place: int) -> str:
    return format_number(value, "g", lang)


class Plot:
    """A figure in the making, in one language.

    A browser brings its own fonts. Elsewhere, what the installed fonts lack is never drawn as
    boxes: our words fall back to English, and a name becomes a number that `key` explains.
    """

    def __init__(self, lang: str, medium: Medium) -> None:
        self.figure = NotebookFigure(layout="constrained")
        self._medium = medium
        self._numbered: dict[str, str] = {}
        self._in_english = not self._draws(_("Group").text(lang))
        self.lang = "en" if self._in_english else lang

    def _draws(self, text: str) -> bool:
        return self._medium == "browser" or _can_draw(text)

    def text(self, words: Any) -> str:
        """A message or a number. Users' text goes through `name` first."""
        return show(words, self.lang)

    def name(self, name: Text, most: int = 28) -> str:
        whole = self.text(name)
        if not isinstance(name, str):
            return whole
        if self._draws(whole):
            return shorten(whole, most)
        return self._numbered.setdefault(whole, f"[{len(self._numbered) + 1}]")

    def names(self, names: Sequence[Text], most: int = 28) -> list[str]:
        """Shortened, and numbered if that would make two of them alike."""
        short = [self.name(name, most) for name in names]
        if len(set(short)) == len(set(map(str, names))):
            return short
        return [f"{number}. {name}" for number, name in enumerate(short, 1)]

    def key(self) -> list[Message]:
        """What the reader must be told if a font was missing."""
        notes = []
        if self._in_english or self._numbered:
            message = _(
                "No installed font has some of this figure's letters, so they were replaced. For "
                "Chinese, install Noto Sans CJK. The HTML report needs no such font."
            )
            notes.append(message)
        if self._numbered:
            pairs = [f"{number} {name}" for name, number in self._numbered.items()]
            notes.append(_("Key: {names}.", names=pairs))
        return notes

    def panels(
        self, height: float, rows: int = 1, columns: int = 1, width: float = WIDTH, **options: Any
    ) -> list[Axes]:
        self.figure.set_size_inches(width, height)
        kind = {"axes_class": Axes if self._medium == "python" else _DrawnOnce}
        panels = list(
            self.figure.subplots(rows, columns, squeeze=False, subplot_kw=kind, **options).flat
        )
        for axes in panels:
            self.number_axis(axes.xaxis)
            self.number_axis(axes.yaxis)
        return panels

    def axes(self, height: float, x: Any = "", y: Any = "", width: float = WIDTH) -> Axes:
        (axes,) = self.panels(height, width=width)
        across, up = (int((inches - 0.75) / LETTER) for inches in (width, height))
        axes.set(xlabel=self.wrapped(x, across), ylabel=self.wrapped(y, up))
        return axes

    def number_axis(self, axis: Axis) -> None:
        axis.set_major_formatter(_LocalFormatter(self.lang))

    def percent_axis(self, axis: Axis) -> None:
        axis.set_major_formatter(partial(_percent_label, self.lang))

    def log_axis(self, axis: Axis) -> None:
        axis.set_major_formatter(partial(_log_label, self.lang))

    def wrapped(self, words: Any, width: int) -> str:
        return "\n".join(wrap(self.text(words), width))

    def legend(self, handles: Sequence[Artist], labels: Sequence[str]) -> None:
        """Below the figure, in as many columns as its width holds."""
        letters = max(map(columns_taken, labels))
        most = max(int(self.figure.get_figwidth() / (LETTER * letters + 0.45)), 1)
        rows = -(-len(labels) // most)
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * rows)
        self.figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=-(-len(labels) // rows),
            columnspacing=1.2,
            handletextpad=0.4,
        )


@contextmanager
def drawing(lang: str, name: str, medium: Medium) -> Iterator[Plot]:
    """matplotlib's settings are global, so threads take turns, and the user's are put back."""
    with _DRAWING:
        fonts = [*((_FONT,) if medium == "browser" else installed_fonts()), _PLACEHOLDER_FONT]
        with style.context(["default", {**_STYLE, "font.family": fonts, "svg.hashsalt": name}]):
            yield Plot(lang, medium)
