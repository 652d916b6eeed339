"""Draw a report's figures by name. Importing this package imports matplotlib."""

import io
import re
import warnings
import zlib
from collections.abc import Callable
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from PIL import Image

from discrim.i18n import Message
from discrim.report.content.facts import Facts
from discrim.report.document import paragraph
from discrim.report.plots import (
    bins,
    coefficients,
    curves,
    cutoffs,
    drift,
    effects,
    outliers,
    regions,
    scores,
    validation,
)
from discrim.report.plots.plot import Plot, drawing
from discrim.report.results import Results

_PLOTS: dict[str, Callable[[Plot, Facts], None]] = {
    "canonical": scores.canonical,
    "canonical_3d": scores.canonical_3d,
    "probabilities": scores.probabilities,
    "effects": effects.effect_panels,
    "territorial": regions.territorial,
    "boundary": regions.boundary,
    "components": regions.components,
    "robust_distances": outliers.robust_distances,
    "loadings": coefficients.loadings,
    "odds_ratios": coefficients.odds_ratios,
    "bins": bins.bins,
    "stepwise": coefficients.stepwise,
    "confusion": validation.confusion,
    "roc": validation.roc,
    "calibration": validation.calibration,
    "cost": cutoffs.cost,
    "gains": cutoffs.gains,
    "drift": drift.drift,
    "learning_curves": curves.learning_curves,
    "group_curves": curves.group_curves,
    "balanced_curves": curves.balanced_curves,
    "cost_curves": curves.cost_curves,
}
_SCREEN_DPI, _PRINT_DPI = 170, 250


def draw_figure(results: Results, name: str, lang: str) -> Figure:
    with drawing(lang, name, "python") as plot:
        _PLOTS[name](plot, Facts(results))
    if key := plot.key():
        warnings.warn(paragraph(key, lang), stacklevel=3)
    return plot.figure


def draw_svg(results: Results, name: str, lang: str) -> str:
    """An <svg> element to put inside a page. Its text stays text, for the browser to draw."""
    image = io.StringIO()
    with drawing(lang, name, "browser") as plot:
        _PLOTS[name](plot, Facts(results))
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        plot.figure.set_dpi(_SCREEN_DPI)
        canvas: Any = FigureCanvasSVG(plot.figure)  # It draws once, where `savefig` would twice.
        canvas.print_svg(image, metadata=blank)
    svg = image.getvalue()
    # These ids would repeat from figure to figure, and the style rule would reach the whole page.
    svg = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>', "", svg[svg.index("<svg") :])
    return re.sub(r"font-family: [^;\"<>]*'Last Resort High-Efficiency'(; )?", "", svg)


def draw_png(results: Results, name: str, lang: str) -> tuple[bytes, list[Message]]:
    """The image, and any notes that its caption needs."""
    image = io.BytesIO()
    with drawing(lang, name, "print") as plot:
        _PLOTS[name](plot, Facts(results))
        plot.figure.set_dpi(_PRINT_DPI)
        canvas: Any = FigureCanvasAgg(plot.figure)
        pixels, size = canvas.print_to_buffer()
    # A figure is opaque and mostly runs of one colour: this is as small, in half of the time.
    opaque = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    opaque.save(image, "png", dpi=(_PRINT_DPI, _PRINT_DPI), compress_type=zlib.Z_RLE)
    return image.getvalue(), plot.key()
