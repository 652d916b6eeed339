"""Whole commands that end in a report, against the time that imports alone take."""

import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

import discrim
from benchmarks.harness import CREDIT, GERMAN_CREDIT, gaussian_groups, python, race
from discrim.report.formats import html

IMPORTS = "import pandas, sklearn, matplotlib.pyplot"
PEER = {f"`{IMPORTS}`": python("-c", IMPORTS)}
TARGET = 0.5  # at most twice the imports' time
LARGEST_REPORT = 3e6


def _report(task, data, group, out):
    ours = python("-m", "discrim", "analyze", data, "--group", group, "--out", out)
    row = race(task, ours, PEER, TARGET)
    return replace(row, remark=f"whole command; {out.stat().st_size / 1e6:.2f} MB")


def run():
    name, data, group = "German credit", GERMAN_CREDIT, "risk"
    if not data.exists():
        name, data, group = "the credit example", CREDIT, "Status"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for kind, ending in {"HTML": "html", "Word": "docx", "Excel": "xlsx"}.items():
            yield _report(f"{kind} report, {name}", data, group, folder / f"report.{ending}")
    yield _large_report()


def _large_report():
    """The page alone, since reading and fitting a million rows have their own benchmarks."""
    x, y = gaussian_groups(1_000_000, 20, 5)
    results = discrim.analyze(pl.DataFrame(x).with_columns(group=y), "group").results
    task = "Rendering HTML, 1,000,000 x 20, 5 groups"
    row = race(task, lambda: html.render(results, "en"), PEER, TARGET)
    size = len(html.render(results, "en"))
    if size > LARGEST_REPORT:
        raise AssertionError(f"{task}: the report is over 3 MB")
    return replace(row, remark=f"{size / 1e6:.2f} MB")
