"""The page, used in Chromium as a person would."""

import re
from pathlib import Path

import pytest

from tests.playground.running import open_from_list, playground, press, write
from tests.support import bundled, scfg

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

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
    page.get_by_label("Memory").select_option("window")
    page.get_by_label("Words kept").fill("1")
    expect(page.locator("#sentence")).to_contain_text("Next word, with window=1")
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


def test_a_slow_grammar_can_be_cancelled(page):
    write(page, SLOW)
    expect(page.locator(".is-keyword").first).to_have_text("for")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_have_text("Cancelled")
    open_from_list(page, "oz$")
    press(page, "Discard it")
    expect(page.locator("#figures")).to_contain_text(f"{len(bundled('oz').vocabulary)} words")


def test_a_download_keeps_its_choice_and_says_how_it_went(page):
    write(page, 'include "attraction"\nconstraint any(x) = true')
    page.get_by_label("What to download").select_option("items")
    with page.expect_download() as download:
        press(page, "Download")
    assert Path(download.value.path()).read_text() == scfg("items", "attraction", "-n", 24).stdout
    page.get_by_label("How many").fill("1000")
    press(page, "Download")
    press(page, "Draw others")
    expect(page.locator("#download .command")).to_contain_text("-n 1000 --seed 1")
    expect(page.locator("#outcome")).to_contain_text("has only 768 derivations")
    page.get_by_label("Seed").fill("0")
    expect(page.locator("#samples td").first).to_have_text(scfg("sample", "attraction", "-n", 1).stdout)
    page.get_by_label("What to download").select_option("pairs any")
    page.get_by_role("switch", name="any").click()
    expect(page.locator("#download .answer")).to_contain_text("no constraint `any` that is switched on")
    page.get_by_role("switch", name="any").click()
    expect(page.locator("#download .command")).to_contain_text("--violate any")


def test_a_slow_download_shows_progress_and_can_be_cancelled(page):
    write(page, 'include "rohde-plaut/e"')
    page.get_by_label("What to download").select_option("pairs agree")
    page.get_by_label("How many").fill("1000000")
    press(page, "Download")
    expect(page.locator("#outcome")).to_contain_text("of 1,000,000")
    page.locator("#outcome").get_by_role("button", name="Cancel").click()
    expect(page.locator("#outcome")).to_have_text("Cancelled")


def test_bars_narrow_go_past_200_and_never_cost_typed_words(page):
    write(page, 'S -> {"w" ~ n} "x" "y" for n in range(300)')
    words, bars = page.get_by_role("textbox", name="Sentence"), page.locator("#sentence button.bar")
    page.locator("#sentence").get_by_role("button", name="and 100 more").click()
    expect(bars).to_have_count(300)
    words.fill("w")
    expect(page.locator("#sentence h3")).to_have_text("Words that begin with w")
    expect(page.locator("#sentence .error")).to_have_count(0)
    words.fill("w29")
    expect(bars.locator("span:first-child")).to_have_text(["x", *(f"w29{n}" for n in range(10))])
    # In one turn, so that no answer can come between the typing and the click.
    words.evaluate("""(box) => {
      box.value = "w7 w8 y";
      box.dispatchEvent(new Event("input"));
      document.querySelector("#sentence button.bar").click();
    }""")
    expect(page.locator("#sentence .error")).to_contain_text("word 2")
    bars.click()
    expect(words).to_have_value("w7 x y ")


def test_a_click_on_a_long_sample_takes_its_words_but_asks_before_it_loses_typed_ones(page):
    write(page, f'S -> {"A " * 30}\nA -> "{"long" * 25}"')
    words, sample = page.get_by_role("textbox", name="Sentence"), page.get_by_role("button", name="…").first
    words.fill("my own words")
    sample.click()
    page.keyboard.press("Escape")
    expect(words).to_have_value("my own words")
    sample.click()
    press(page, "Replace it")
    expect(page.locator("#sentence")).to_contain_text("A whole sentence, with probability 1")


def test_messages_speak_of_the_page(page):
    write(page, 'param p = 0.2\nS -> S S [p] | PN\nNP -> "a" | "b" [p]')
    press(page, "Use NP")
    control, problems = page.get_by_role("textbox", name="p", exact=True), page.locator("#problems")
    control.fill("abc")
    expect(problems).to_contain_text("With the control p set to “abc”: ")
    expect(problems.locator("li")).to_have_count(1)
    expect(control).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)
    press(page, "Reset")
    expect(control).to_have_value("0.2")
    write(page, 'S -> S S [0.6] | "a"')
    expect(problems).to_have_text(re.compile("^line 1: this grammar can run for ever.*less likely$"))


def test_a_server_that_stops_in_the_middle_of_an_answer(page, tmp_path):
    with playground(tmp_path) as address:
        page = page.context.new_page()
        page.goto(address)
        write(page, SLOW)
        expect(page.locator(".is-keyword").first).to_have_text("for")
    expect(page.locator("#problems")).to_contain_text("The server has stopped")


def test_the_divider_moves_and_find_is_readable_in_the_dark(page):
    page.set_viewport_size({"width": 1000, "height": 600})
    page.get_by_role("separator").hover()
    page.mouse.down()
    page.mouse.move(300, 300)
    page.mouse.up()
    page.get_by_role("separator").press("ArrowRight")
    assert page.locator("#writing").bounding_box()["width"] == 350
    page.emulate_media(color_scheme="dark")
    page.get_by_role("textbox", name="Grammar").press("ControlOrMeta+f")
    body = page.locator("body").evaluate(colours := "(e) => ['color', 'background'].map((c) => getComputedStyle(e)[c])")
    assert [each.evaluate(colours) for each in page.locator(".cm-textfield, .cm-button").all()] == [body] * 7
