"""The pages' commands and code run, and print what the pages quote."""

import re
import shlex
import shutil

import pytest

from discrim.cli.running import run

PAGES = ["tutorial-credit", "quickstart.en", "quickstart.ru", "quickstart.zh", "reports"]


@pytest.mark.parametrize("page", PAGES)
def test_a_page_can_be_followed(page, examples, tmp_path, monkeypatch, capsys):
    text = (examples.parent / "docs" / f"{page}.md").read_text(encoding="utf-8")
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(sh|python|text)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    printed = ""
    for kind, block in blocks:
        if kind == "sh":
            program, *words = shlex.split(block.replace("\\\n", ""))
            assert (program, run(words)) == ("discrim", 0)
        elif kind == "python":
            exec(block, {})
        else:
            assert "".join(block.split()) in printed
        printed = "".join(capsys.readouterr().out.split()) or printed
