"""The manual's examples, run as they stand.

A `grammar` block is saved under the name in its first line, and a `text` block under the name that leads up to it. In a
`console` block, each command must print the lines below it, where `...` stands for anything. `python` blocks are run,
or saved if they begin with a name, and `pycon` blocks are doctests. Building the site checks the links.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import scfgkit.cli
import srn.cli
from scfgkit.plumbing import limits

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```(grammar|console|python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DATA = re.compile(r"`([\w.]+)`:\n\n```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
ALL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SKETCHES = {"learners.md"}  # tests/srn runs it, beside the learner that it defines
PAGES = [page for page in ALL_PAGES if page.name not in SKETCHES and EXAMPLE.search(page.read_text("utf-8"))]
PROGRAMS = {"scfg": scfgkit.cli.main, "srn": srn.cli.main}


def run_command(command):
    program, *arguments = shlex.split(command)
    result = CliRunner().invoke(PROGRAMS[program], arguments, catch_exceptions=False)
    assert bool(result.exit_code) == ("error:" in result.output), result.output
    return result.exit_code, "".join(
        line for line in result.output.splitlines(True) if not line.startswith("Compiling")
    )


def check_console(block):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        status, output = run_command(command)
        assert bool(status) == ("error:" in expected), output
        assert doctest.OutputChecker().check_output(expected, output or "\n" * bool(expected), doctest.ELLIPSIS), output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = EXAMPLE.findall(page.read_text("utf-8"))
    for extra, signs in {"torch": ["import torch"], "transformers": ["hf:", "transformers"]}.items():
        if any(sign in block for _, block in blocks for sign in signs):
            pytest.importorskip(extra)
    for name, text in DATA.findall(page.read_text("utf-8")):
        Path(name).write_text(text, "utf-8")
    names = {}
    for kind, block in blocks:
        if kind == "grammar":
            name = block.split()[1]
            Path(name).write_text(block, "utf-8")
            assert name == "typo.grammar" or not scfgkit.load(name).warnings
        elif kind == "console":
            check_console(block)
        elif kind == "python":
            if module := re.match(r"# (\w+\.py)\n", block):
                Path(module[1]).write_text(block, "utf-8")
                monkeypatch.syspath_prepend(tmp_path)
            else:
                exec(block, names)
        elif kind == "pycon":
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, page.name, 0)
            assert not doctest.DocTestRunner().run(examples, clear_globs=False).failed
            names = examples.globs


def test_the_limits_page_states_every_limit():
    stated = re.findall(r"\| ([\d,]+) \| `(\w+)` \|", (ROOT / "docs/limits.md").read_text("utf-8"))
    actual = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert {name: int(value.replace(",", "")) for value, name in stated} == actual
