"""From a keystroke in class E's grammar to its answers on the page."""

import statistics

from scfgkit.language.bundled import find_bundled
from tests.playground.running import chromium, playground

_EDITS = 20
# A person reads the page before the first edit, and the answers before the next.
_READING_MS, _PAUSE_MS = 3000, 500
# Resolves with the milliseconds from the next keystroke until each panel has been drawn again.
_WATCH = """() => {
  let pressed;
  addEventListener("keydown", () => (pressed = performance.now()), { once: true, capture: true });
  window.drawn = Promise.all(["samples", "sentence", "figures"].map((id) => new Promise((resolve) => {
    const painted = () => requestAnimationFrame(() => resolve(performance.now() - pressed));
    new MutationObserver(painted).observe(document.querySelector(`#${id} .answer`), { childList: true });
  })));
}"""


def main(folder):
    # The whole grammar is in the editor, so that all of it is read and coloured at each edit.
    text = find_bundled("rohde-plaut/base").read_text("utf-8") + "\nparam edited = 1"
    (folder / "e.grammar").write_text(text, "utf-8")
    with playground(folder, "e.grammar") as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.get_by_role("textbox", name="Sentence").fill("boys who chase dogs sing")
        page.locator("#sentence svg").wait_for()
        page.locator("#figures .bar").first.wait_for()
        page.get_by_role("textbox", name="Grammar").press("ControlOrMeta+End")
        times = []
        for _ in range(_EDITS):
            page.wait_for_timeout(_PAUSE_MS if times else _READING_MS)
            page.evaluate(_WATCH)
            page.keyboard.press("0")
            times.append(page.evaluate("window.drawn"))
    print("Playground, from a keystroke in class E to the page, in milliseconds")
    for name, column in zip(["samples", "sentence", "every panel"], zip(*times, strict=True), strict=True):
        print(f"  {name:12} first {column[0]:4.0f}  median {statistics.median(column):4.0f}  worst {max(column):4.0f}")
