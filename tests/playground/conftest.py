import shutil

import pytest

from tests.playground.running import chromium, playground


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


@pytest.fixture(scope="package")
def browser():
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, address):
    with browser.new_context(viewport={"width": 720, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        yield page
    assert not faults
