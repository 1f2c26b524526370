"""Small grammars with answers from a separate, slow reading of the specification."""

import json
from pathlib import Path

import pytest

from tests.support import close, scfg

FOLDER = Path(__file__).parent.parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["grammar"])
def test_case(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    given = [case["grammar"], *case["options"]]
    if "error_line" in case:
        message = scfg("check", *given, status=1).stderr.replace(case["grammar"], "FILE")
        assert all(part in message for part in [f"FILE:{case['error_line']}:", *case["mentions"]])
    elif "next" in case:
        assert json.loads(scfg("predict", *given, case["prefix"], "--format", "json").stdout) == close(case["next"])
    else:
        assert json.loads(scfg("check", *given, "--format", "json").stdout)["mean_length"] == close(case["mean_length"])
