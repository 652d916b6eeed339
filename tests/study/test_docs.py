"""The pages' commands and code run, and their figures are those that they give."""

import re
import shlex
from pathlib import Path

import pytest

from discrim.cli.running import run

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", ["tutorial-happiness", "study"])
def test_a_page_gives_its_figures(name, examples, tmp_path, monkeypatch, capsys):
    page, variables = (DOCS / f"{name}.md").read_text(encoding="utf-8"), {}
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall(page)
    for kind, block in blocks:
        if kind == "sh":
            assert run(shlex.split(block.replace("\\\n", ""))[1:]) == 0
        elif kind == "python":
            exec(block, variables)
    printed = "".join(capsys.readouterr().out.split())
    quoted = ["".join(block.split()) for kind, block in blocks if kind == "text"]
    if name.startswith("tutorial"):
        quoted += re.findall(r"\d+\.\d+%|\d\d,\d{3}", BLOCK.sub("", page))
        assert len(quoted) > 10
    assert [figure for figure in quoted if figure not in printed] == []
    assert list(tmp_path.glob("*.html"))
