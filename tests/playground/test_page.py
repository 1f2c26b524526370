"""The page, used in Chromium as a person would."""

import shutil
from pathlib import Path

import pytest

from tests.playground.running import chromium
from tests.support import bundled, scfg

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

PETS = """end "."
param embed = 0.25
table Noun
| word | number |
| dog | sg |
| cats | pl |
table Verb
| sg | pl |
| runs | run |
constraint agree(n, form) = n.number == form
S -> NP(n) VP(n) for n in Noun
NP(n) -> {n} | {n} "who" VP(n) [embed]
VP(n) -> {v[form]} for v in Verb, form in ["sg", "pl"] where agree(n, form)
"""
SLOW = "S -> {a} {b} {c} for a in range(9999), b in range(9999), c in range(9999) where (a * b + c) % 7919 ** 9 == 0"


@pytest.fixture(scope="module")
def browser():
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


def write(page, text):
    page.get_by_role("textbox", name="Grammar").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def test_from_an_empty_page_through_a_mistake_to_a_corpus(page):
    write(page, PETS.replace("in Noun", "in Nuon"))
    expect(page.locator(".cm-lintRange-error")).to_have_text("Nuon")
    expect(page.locator(".is-keyword").first).to_have_text("end")
    page.get_by_role("button", name="Use Noun").click()
    expect(page.locator("#download .command")).to_contain_text("scfg sample g.grammar -n 1000")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    page.keyboard.press("ControlOrMeta+s")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert Path("g.grammar").read_text() == PETS
    assert Path(download.value.path()).read_text() == scfg("sample", "g.grammar", "-n", 1000).stdout


def test_a_sentence_by_keyboard_and_the_controls(page):
    write(page, PETS)
    page.get_by_role("button", name="cats 0.5").press("Enter")
    expect(page.get_by_role("button", name="run 0.75")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#sentence svg text")).to_have_text(["S", "NP", "cats", "VP", "run"])
    page.get_by_role("textbox", name="Sentence").fill("cats runs")
    expect(page.locator("#sentence .error")).to_contain_text("fails at word 2 on `agree`")
    page.get_by_role("switch", name="agree").press("Space")
    page.get_by_role("textbox", name="embed").fill("0")
    expect(page.locator("#sentence")).to_contain_text("with probability 0.25")
    expect(page.locator("#samples .command")).to_contain_text("--set=embed=0 --relax=agree")
    assert page.evaluate("document.documentElement.scrollWidth") == 720


def test_broken_text_keeps_the_last_answers_as_stale_and_words_stay_text(page):
    word = "<script>alert(1)</script><img/src=x>"
    write(page, f'S -> "{word}"')
    page.get_by_role("button", name=word, exact=True).first.click()
    expect(page.locator("#sentence svg text")).to_have_text(["S", word])
    write(page, "S -> (")
    expect(page.locator("#samples")).to_have_class("stale")
    expect(page.locator("#samples td").first).to_have_text(word)
    assert page.locator("main script, main img[src]").count() == 0


def test_a_reload_keeps_the_draft_and_a_changed_file_is_not_overwritten_unasked(page):
    write(page, 'S -> "mine"')
    Path("g.grammar").write_text('S -> "theirs"')
    page.reload()
    expect(page.locator("#samples td").first).to_have_text("mine")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("already exists")
    page.keyboard.press("Escape")
    assert Path("g.grammar").read_text() == 'S -> "theirs"'
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Overwrite it").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert Path("g.grammar").read_text() == 'S -> "mine"'


def test_a_slow_grammar_can_be_cancelled(page):
    write(page, SLOW)
    expect(page.locator(".is-keyword").first).to_have_text("for")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_have_text("Cancelled")
    page.get_by_label("Bundled grammar").select_option("oz")
    page.get_by_role("button", name="Open").click()
    page.get_by_role("button", name="Replace it").click()
    expect(page.locator("#figures")).to_contain_text(f"{len(bundled('oz').vocabulary)} words")


def test_a_saved_page_follows_its_file_under_a_new_name(page):
    write(page, 'S -> "one"')
    page.get_by_label("File name").fill("pets")
    page.keyboard.press("ControlOrMeta+s")
    expect(page.locator("#saved")).to_have_text("Saved")
    Path("pets.grammar").write_text('S -> "two"')
    page.reload()
    expect(page.locator("#samples td").first).to_have_text("two")
    expect(page.locator("#saved")).to_have_text("Saved")


def test_a_tab_that_only_looks_does_not_undo_another_tabs_typing(page, address):
    write(page, 'S -> "early"')
    other = page.context.new_page()
    other.goto(address)
    expect(other.locator("#samples td").first).to_have_text("early")
    write(page, 'S -> "late"')
    other.get_by_role("button", name="Draw others").click()
    later = page.context.new_page()
    later.goto(address)
    expect(later.locator("#samples td").first).to_have_text("late")
