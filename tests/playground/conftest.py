import pytest

from tests.playground.running import playground


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The folder and the address of a playground for g.grammar."""
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")
    folder = tmp_path_factory.mktemp("outside") / "inside"
    folder.mkdir()
    with playground(folder, "g.grammar") as address:
        yield folder, address


@pytest.fixture
def folder(served, monkeypatch):
    for path in served[0].iterdir():
        path.unlink()
    monkeypatch.chdir(served[0])
    return served[0]


@pytest.fixture
def address(served, folder):
    return served[1]
