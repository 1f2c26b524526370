"""Drafts and files in the page. No typed text is lost, or moved to another file, without a question."""

from pathlib import Path

import pytest

from tests.playground.running import open_from_list, press, write

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)


def shows(page, text):
    expect(page.get_by_role("textbox", name="Grammar")).to_have_text(text)


def save(page):
    page.keyboard.press("ControlOrMeta+s")
    expect(page.locator("#saved")).to_have_text("Saved")


def another_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    return other


def drafts(page):
    return sorted(page.evaluate("Object.values(localStorage).map((each) => JSON.parse(each).text)"))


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


def test_two_tabs_keep_a_draft_each(page):
    write(page, "first")
    other = another_tab(page)
    shows(other, "first")
    write(other, "second")
    other.wait_for_function("() => localStorage.length === 2")
    assert drafts(other) == ["first", "second"]
    save(other)
    page.close()
    shows(another_tab(other), "first")


def test_a_restored_draft_is_announced_and_outlasts_opening_and_renaming(page):
    write(page, "saved")
    save(page)
    write(page, "draft")
    later = another_tab(page)
    page.close()
    expect(later.locator("#restored")).to_contain_text("Restored your unsaved draft")
    press(later, "Go back to the file")
    press(later, "Keep it as a draft")
    shows(later, "saved")
    expect(later.locator("#restored")).to_be_hidden()
    open_from_list(later, "oz$")
    expect(later.get_by_label("File name")).to_have_value("oz.grammar")
    later.get_by_role("textbox", name="Grammar").press("ControlOrMeta+z")
    expect(later.get_by_role("textbox", name="Grammar")).to_contain_text("dorothy")
    write(later, "another")
    later.get_by_label("File name").fill("g")
    open_from_list(later, "g.grammar, ")
    assert drafts(later) == ["another", "draft"]
    press(later, "Discard it")
    shows(later, "draft")
    assert drafts(later) == ["draft"]


def test_a_draft_of_the_last_release_is_restored(page):
    text = '{"name": "g.grammar", "text": "old", "saved": "", "savedAs": "g.grammar", "digest": null}'
    stored = {f"scfgkit 1: {Path.cwd()}/g.grammar": text, f"scfgkit 1: {Path.cwd()}/": '"g.grammar"'}
    page.evaluate("(stored) => { Object.assign(localStorage, stored); }", stored)
    shows(another_tab(page), "old")


def test_the_last_copy_of_a_deleted_file_is_not_replaced_unasked(page):
    write(page, "last")
    save(page)
    Path("g.grammar").unlink()
    open_from_list(page, "oz$")
    expect(page.get_by_role("dialog")).to_contain_text("this is its last copy")
    press(page, "Cancel")
    shows(another_tab(page), "last")
    save(page)
    assert Path("g.grammar").read_text() == "last"


def test_saving_by_enter_twice_under_a_new_name_leaves_no_draft(page):
    write(page, "edits")
    name = page.get_by_label("File name")
    name.fill(" ")
    name.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("needs a name")
    press(page, "Close")
    name.fill("new")
    name.press("Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    write(page, "more")
    page.get_by_role("button", name="Save").evaluate("(button) => { button.click(); button.click(); }")
    open_from_list(page, "oz$")  # which waits for both
    expect(name).to_have_value("oz.grammar")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"new.grammar": "more"}
    assert drafts(page) == []


def test_own_files_and_includes_open(page, tmp_path):
    (tmp_path / "far.grammar").write_bytes('\ufeffinclude "mine.grammar"\r\n'.encode())
    Path("mine.grammar").write_text('include "rohde-plaut/e"')
    page.reload()
    open_from_list(page, "mine")
    press(page, "Open rohde-plaut/base")
    expect(page.get_by_role("textbox", name="Grammar")).to_contain_text("What the languages of Rohde")
    with page.expect_file_chooser() as chooser:
        open_from_list(page, "A copy")
    chooser.value.set_files(tmp_path / "far.grammar")
    press(page, "Open mine.grammar")
    expect(page.locator("#saved")).to_have_text("Saved")
    shows(page, 'include "rohde-plaut/e"')
