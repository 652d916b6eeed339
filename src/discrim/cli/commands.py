"""The commands. Each imports its workflow when it runs, so that --help is instant."""

import gc
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from discrim.cli.arguments import Command
from discrim.cli.console import progress_bar, say, say_scored
from discrim.i18n import _
from discrim.options.commands import (
    OUTPUT,
    AnalyzeOptions,
    CompareOptions,
    EvaluateOptions,
    PredictOptions,
    WebOptions,
)
from discrim.options.declaration import Option
from discrim.options.export import ExportOptions
from discrim.options.kinds import Output
from discrim.options.table import GROUP
from discrim.options.values import as_list

if TYPE_CHECKING:
    from discrim.report.outcome import Outcome


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make many objects and little garbage, so the collector passes them over."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _summarize(outcome: "Outcome", lang: str, given: Mapping[str, Any]) -> None:
    with _importing():
        from discrim.report.terminal import print_summary

    print_summary(outcome.results, lang)
    if written := [*given.get("out", ()), *as_list(given.get("save"))]:
        say(_("Saved: {files}", files=written), lang)


def analyze(file: str, *, lang: str = "en", **given: Any) -> None:
    with _importing():
        from discrim.workflows.analysis import analyze
        from discrim.workflows.model import PrivacyWarning

    with progress_bar(lang), warnings.catch_warnings(action="ignore", category=PrivacyWarning):
        analysis = analyze(file, lang=lang, **given)
    _summarize(analysis, lang, given)
    if given.get("save") and (caution := analysis.model.caution):
        say(caution, lang)
    if analysis.scored is not None:
        say_scored(analysis.scored, given["scores"], lang)


def predict(model: str, file: str, *, out: str, lang: str = "en", **given: Any) -> None:
    with _importing():
        from discrim.workflows.model import load

    with progress_bar(lang):
        counts = load(model).write_scores(file, out, lang=lang, **given)
    say_scored(counts, out, lang)


def evaluate(model: str, file: str, *, lang: str = "en", **given: Any) -> None:
    with _importing():
        from discrim.workflows.evaluation import evaluate

    with progress_bar(lang):
        evaluation = evaluate(model, file, lang=lang, **given)
    _summarize(evaluation, lang, given)


def export(model: str, *, out: str, lang: str = "en", **given: Any) -> None:
    with _importing():
        from discrim.workflows.model import load

    with progress_bar(lang):
        load(model).export(out, lang=lang, **given)
    say(_("Saved: {files}", files=out), lang)


def compare(file: str, *, lang: str = "en", **given: Any) -> None:
    with _importing():
        from discrim.workflows.study import compare

    with progress_bar(lang):
        study = compare(file, lang=lang, **given)
    _summarize(study, lang, given)


def web(*, no_browser: bool = False, **given: Any) -> None:
    from discrim.web import serve

    serve(open_browser=not no_browser, **given)


_CASES = _("A table of cases: CSV, Excel, SPSS, Stata, SAS, Parquet or Arrow.")
_MODEL = _("A model that discrim analyze saved.")
_SCORED = Option(
    _("Scores"),
    _("Write every input row with its scores: .csv .xlsx .parquet."),
    Output(),
    name="out",
    topic=OUTPUT,
)
_EXPORTED = Option(
    _("Export"), _("The file to write: .sql or .xlsx."), Output(), name="out", topic=OUTPUT
)

COMMANDS = (
    Command(
        analyze,
        _("Explain how the groups differ, fit a rule and validate it."),
        {"file": _CASES},
        AnalyzeOptions,
        [GROUP],
    ),
    Command(
        predict,
        _("Classify new cases with a saved model."),
        {"model": _MODEL, "file": _("The new cases. Columns are matched by name.")},
        PredictOptions,
        [_SCORED],
    ),
    Command(
        evaluate,
        _("Check a saved model's accuracy and drift on new cases."),
        {"model": _MODEL, "file": _("The new cases, with or without their groups.")},
        EvaluateOptions,
    ),
    Command(
        export,
        _("Write a saved model as SQL, or as a workbook of live formulas."),
        {"model": _MODEL},
        ExportOptions,
        [_EXPORTED],
    ),
    Command(
        compare,
        _("Find which method classifies best, and how much data it needs."),
        {"file": _CASES},
        CompareOptions,
        [GROUP],
    ),
    Command(web, _("Do the same jobs on a local page."), {}, WebOptions),
)
