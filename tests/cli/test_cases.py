"""Small grammars with answers from a separate, slow reading of the specification."""

import json
from pathlib import Path

import pytest

from tests.support import close, scfg

FOLDER = Path(__file__).parent.parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))
FAULTS = json.loads((FOLDER / "faults" / "expected.json").read_text("utf-8"))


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


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: " ".join(case["run"]))
def test_a_fault_that_users_met(case, monkeypatch):
    monkeypatch.chdir(FOLDER / "faults")
    result = scfg(*case["run"], status=case.get("exit", 0))
    assert all(text in result.stderr for text in case.get("mentions", []))
    assert case.get("mentions") != [] or "warning" not in result.stderr
    if "lines" in case:
        assert set(result.stdout.splitlines()) == set(case["lines"])
    if "rows" in case:
        found = {sentence: float(p) for sentence, p in (line.split("\t") for line in result.stdout.splitlines()[1:])}
        assert found == close({row["sentence"]: row.get("probability", found[row["sentence"]]) for row in case["rows"]})
