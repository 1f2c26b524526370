"""A real `scfg play`, and a real browser, for the tests and the benchmark."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

# The machine's network is none of the page's business.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def playground(folder, *arguments):
    """Gives the address."""
    command = [sys.executable, "-P", "-c", "from scfgkit.cli import main; main()", "play", *arguments]
    with subprocess.Popen(
        [*command, "--port", "0", "--no-browser"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
            complaints = server.stderr.read()
    assert "Traceback" not in complaints, complaints


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE)


def write(page, text):
    page.get_by_role("textbox", name="Grammar").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_from_list(page, label):
    """The first whose label starts so."""
    choices = page.get_by_label("What to open")
    choices.focus()
    choices.select_option(choices.locator("option", has_text=re.compile(f"^{label}")).first.get_attribute("value"))
    press(page, "Open")
