import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from srn.cli import main

DOCS = Path(__file__).parents[2] / "docs"
STORED = Path(__file__).parents[1] / "stored"


needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `torch`")
needs_dask = pytest.mark.skipif(not find_spec("distributed"), reason="needs the extra `cluster`")

TORCH_LEARNERS = [pytest.param(name, marks=needs_torch) for name in ("lstm", "gru", "transformer")]
BUILT_IN = ["srn", "ngram", "prefix", *TORCH_LEARNERS]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty current folder, but for the manual's plug-in learner."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "bigram.py").write_text(next(code for code in code_blocks("learners.md", "python") if "class" in code))
    yield tmp_path
    sys.modules.pop("bigram", None)


@pytest.fixture
def srn_command(folder):
    """Runs `srn`, and gives what it printed: its output, or its message if it was expected to fail."""

    def run(*arguments, fails=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == fails, result.stderr
        return result.stderr if fails else result.stdout

    return run
