"""From Run to the report on the page, beside the command that writes the same report."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.harness import CREDIT, GERMAN_CREDIT, Row, best_time, python


@contextmanager
def _method_page(path, group):
    """A new server, and the address of its form with the Run button."""
    command = [sys.executable, "-m", "discrim", "web", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server,
        httpx.Client(follow_redirects=True, trust_env=False, timeout=120) as client,
    ):
        try:
            start = httpx.URL(server.stdout.readline().decode().strip()).join("new/start")
            data = _send(
                client, start, "open", "data", files={"data": (path.name, path.read_bytes())}
            )
            yield client, _send(client, data.url, "keep", "method", data={"group": group}).url
        finally:
            server.terminate()


def _send(client, url, action, target, **form):
    page = client.post(url.copy_merge_params({"do": action, "to": target}), **form)
    while page.url.path.endswith("/progress"):
        client.get(page.url.join("status"))
        page = client.get(page.url)
    if not page.url.path.endswith(f"/{target}"):
        raise AssertionError(f"the page did not reach its {target} step")
    return page


def _rows(title, path, group, folder):
    with _method_page(path, group) as (client, form):
        start = time.perf_counter()
        report = _send(client, form, "analyze", "report")
        first = time.perf_counter() - start
        later, _report = best_time(lambda: _send(client, form, "analyze", "report"))
        shown = client.get(report.url.join("download/report.json")).json()["tables"]
    analyze = "-m", "discrim", "analyze", path, "--group", group, "--out"
    command, _summary = best_time(python(*analyze, folder / "report.html"))
    python(*analyze, folder / "report.json")()
    if shown != json.loads((folder / "report.json").read_bytes())["tables"]:
        raise AssertionError(f"{title}: the page's tables differ from the command's")
    peer = "discrim analyze --out report.html"
    yield Row(f"Page, first Run to report: {title}", first, peer, command, 1, "timed once")
    yield Row(f"Page, later Run to report: {title}", later, peer, command, 1)


def run():
    with tempfile.TemporaryDirectory() as folder:
        if GERMAN_CREDIT.exists():
            yield from _rows("German credit", GERMAN_CREDIT, "risk", Path(folder))
        yield from _rows("credit example", CREDIT, "Status", Path(folder))
