"""The recipes of docs/training.md, at a small size."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from tests.srn.conftest import code_blocks, needs_torch

pytestmark = needs_torch

PAGE = "training.md"
*COMMANDS, STUDY = code_blocks(PAGE, "sh")
SMALL = {"--steps": 12, "--batch": 4, "--log-every": 12, "--test-size": 5}


@pytest.fixture(autouse=True)
def grammars(folder):
    for grammar in code_blocks(PAGE, "grammar"):
        Path(grammar.split()[1]).write_text(grammar)


def test_a_copy_grammar_gives_a_divergence_for_each_length(srn_command):
    text = re.sub(r"\b(steps|batch) = \d+", r"\1 = 2", code_blocks(PAGE, "toml")[0])
    Path("copy.toml").write_text(text.replace("600", "30").replace('even_lengths = "2..30"', 'length = "2..6"'))
    srn_command(*shlex.split(STUDY)[1:], "--jobs", 1)
    rows = csv.DictReader(Path("copy/lengths.csv").read_text("utf-8-sig").splitlines())
    assert [row["length"] for row in rows if float(row["divergence"]) > 0] == ["2", "4", "6"]
    assert Path("copy/figures/lengths.png").stat().st_size


@pytest.mark.parametrize("block", COMMANDS, ids=lambda block: block.split()[-1])
def test_each_model_learns_and_is_drawn(block, srn_command):
    for line in block.splitlines():
        sizes = [str(part) for pair in SMALL.items() for part in pair] if "--steps" in line else []
        srn_command(*shlex.split(re.sub(rf" ({'|'.join(SMALL)}) \d+", "", line))[1:], *sizes)
    *models, _, picture = shlex.split(line)[2:]
    rows = list(csv.DictReader(Path(picture.replace(".png", ".plotted.csv")).read_text("utf-8-sig").splitlines()))
    for model in models:
        first, last = (row for row in rows if f"{row['model']}.npz" == model and row["test_set"] == "test")
        assert float(first["loss"]) > float(last["loss"]) > float(last["entropy"])
    assert Path(picture).stat().st_size
