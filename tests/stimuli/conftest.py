import pytest

from tests.stimuli.support import GRAMMAR


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.grammar").write_text(GRAMMAR)
    return tmp_path
