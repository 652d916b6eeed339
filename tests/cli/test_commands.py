import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from discrim.cli.running import run
from discrim.i18n import Message


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    for name in ("credit.csv", "penguins.csv"):
        shutil.copy(examples / name, name)
    return tmp_path


def discrim(line):
    return run(line.split())


def test_analyze_then_predict(folder, capsys):
    options = "--cost bad good 5 --cost good bad 2 --priors good=0.8 bad=0.2"
    outputs = "--out report.html report.json --save model.json --scores scores.csv"
    assert discrim(f"analyze credit.csv --group Status {options} {outputs}") == 0
    summary = capsys.readouterr().out
    assert len(summary.splitlines()) < 45
    report = json.loads((folder / "report.json").read_text())
    assert report["settings"]["costs"] == [["bad", "good", 5], ["good", "bad", 2]]
    assert [row["prior"] for row in report["tables"]["groups"]] == [0.2, 0.8]
    assert "<svg" in (folder / "report.html").read_text()

    assert discrim("predict model.json credit.csv --out again.csv") == 0
    assert "scored though incomplete: 415" in capsys.readouterr().out
    scored, given = pl.read_csv("again.csv"), pl.read_csv("credit.csv")
    assert scored.equals(pl.read_csv("scores.csv").drop("cv_predicted", "cv_p_bad", "cv_p_good"))
    added = ["predicted", "p_bad", "p_good", "score_1", "typicality", "d2_bad", "d2_good", "note"]
    assert scored.columns == given.columns + added
    assert scored.select(given.columns).equals(given)


def test_compare(folder):
    options = "--methods linear fisher --priors equal --fractions 0.5 1 --repeats 3"
    assert discrim(f"compare penguins.csv --group species {options} --out study.json") == 0
    rows = json.loads((folder / "study.json").read_text())["tables"]["study"]
    assert {(r["method"], r["priors"]) for r in rows} == {("linear", "equal"), ("fisher", None)}


FILES = {
    "one.csv": "g,x\na,1.5\na,2.5\na,4.5\n",
    "empty.csv": "",
    "notes.txt": "mine",
    "header.csv": "g,x\n",
    "inf.csv": "g,x\na,1.5\na,inf\nb,3\nb,4.5\n",
    "damaged.json": '{"format": 1, "kind": "discrim mo',
    "newer.json": '{"format": 99}',
}
PENGUINS = "analyze penguins.csv --group species"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("analyze absent.csv --group g", "absent.csv"),
        ("analyze penguins.csv --group specis", "Did you mean 'species'"),
        ("analyze one.csv --group g", "group"),
        ("analyze empty.csv --group g", "empty.csv"),
        ("analyze header.csv --group g", "header.csv"),
        ("analyze inf.csv --group g", "'x'"),
        ("predict damaged.json penguins.csv --out x.csv", "damaged"),
        ("predict newer.json penguins.csv --out x.csv", "Upgrade"),
        ("predict absent.json penguins.csv --out x.csv", "absent.json"),
        (f"{PENGUINS} --scores ./penguins.csv", "would change an input"),
        (f"{PENGUINS} --out a.json --save a.json", "Two outputs"),
        (f"{PENGUINS} --out nowhere/a.html", "does not exist"),
        (f"{PENGUINS} --save notes.txt", "not a .json file"),
        (f"{PENGUINS} --out a.pdf", ".html"),
        (f"{PENGUINS} --metod linear", "Did you mean '--method'"),
        (f"{PENGUINS} --folds many", "--folds must be a whole number"),
        (f"{PENGUINS} --save m.xlsx", "End it with .json"),
        (f"{PENGUINS} --cost Adelie Gentoo", "--cost"),
        (f"{PENGUINS} --variables", "--variables"),
        (f"{PENGUINS} --priors Adelie=-1 Gentoo=1 Chinstrap=1", "'Adelie'"),
        (f"{PENGUINS} --cost Adelie Gentoo -2", "'-2'"),
        ("analyze penguins.csv", "--group is missing"),
        ("analyse penguins.csv", "Did you mean 'analyze'"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(folder, capsys, line, said):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert discrim(line) == 2
    shown = capsys.readouterr()
    assert not shown.out
    assert shown.err.count("\n") == 1
    assert said in shown.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_control_characters_do_not_reach_the_terminal(capsys):
    assert run(["analyze", "penguins.csv", "--group", "\x1b[2Jx"]) == 2
    assert "\x1b" not in capsys.readouterr().err


def test_a_summary_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "discrim", *PENGUINS.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Adelie" in done.stdout
    assert "polars" in loaded
    assert not loaded & {"sklearn", "pandas", "matplotlib", "scipy.stats", "jinja2", "dask"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_gets_a_message():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "discrim", *PENGUINS.split()]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("discrim: Cannot write to standard output")
    assert done.stderr.count("\n") == 1


def test_redirected_output_is_utf8_whatever_the_locale():
    program = (
        "import sys, discrim.cli; sys.stdout.reconfigure(encoding='cp1252'); discrim.cli.main()"
    )
    command = [sys.executable, "-c", program, *PENGUINS.split(), "--lang", "ru"]
    environment = {**os.environ, "PYTHONIOENCODING": ""}
    done = subprocess.run(command, capture_output=True, check=True, env=environment)
    assert "наблюден" in done.stdout.decode()


def test_help_follows_the_language(capsys):
    assert discrim("analyze --help --lang ru") == 0
    assert "Пошаговый отбор" in capsys.readouterr().out


@pytest.mark.parametrize("line", ["--help", "predict --help"])
def test_the_help_has_no_words_of_the_parser_s_own(capsys, monkeypatch, line):
    monkeypatch.setattr(Message, "text", lambda _message, _lang="en": "ours")
    assert discrim(line) == 0
    assert not re.search("usage|required", capsys.readouterr().out, re.IGNORECASE)


def test_the_usage_has_the_files_before_the_options(capsys):
    assert discrim("predict --help") == 0
    assert "Usage: discrim predict MODEL FILE --out FILE [OPTIONS]" in capsys.readouterr().out
