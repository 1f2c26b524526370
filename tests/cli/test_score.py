import json
import math
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from scfgkit.cli import main

GRAMMAR = """
table Coin
  | word   | side |
  | heads  | up   |
  | [red]$ | down |
constraint up(c) = c.side == "up"
S -> {c} for c in Coin where up(c)
   | "edge" {c} for c in Coin
"""


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("coin.grammar").write_text(GRAMMAR)
    Path("corpus.txt").write_bytes(b"\xef\xbb\xbfheads \r\n\r\nedge\t[red]$\r\n")

    def run(rows, *options):
        np.savez("p.npz", vocabulary=["</s>", "heads", "edge", "[red]$"], probabilities=rows, offsets=[0, 2, 5])
        return CliRunner().invoke(main, ["score", "coin.grammar", "corpus.txt", "--predictions", "p.npz", *options])

    return run


def test_json_has_every_measure_and_its_unit(score):
    scores = json.loads(score(np.full((5, 4), 0.25), "--format", "json", "--blame").stdout)
    assert scores["divergence"] == pytest.approx(7 * math.log(2) / 5)
    assert scores["blame"] == pytest.approx({"up": 0.1, "structure": 0.5})
    assert scores["by_position"]["3"]["illegal"] == 0.75
    assert "nats" in scores["units"]["divergence"]


def test_text_shows_the_tables_asked_for(score):
    lines = [line.split() for line in score(np.full((5, 4), 0.25), "--by", "length", "--blame").stdout.splitlines()]
    assert ["up", "0.1", "16.7%"] in lines
    assert [line[:2] for line in lines[-3:]] == [["length", "tokens"], ["1", "2"], ["2", "3"]]


def test_infinity_is_null_in_json(score):
    assert json.loads(score(np.eye(4)[[1, 0, 2, 3, 0]], "--format", "json").stdout)["divergence"] is None


def test_sigmoid_outputs_must_be_declared(score):
    Path("out.txt").write_text("earlier")
    refused = score(np.full((5, 4), 0.5), "-o", "out.txt")
    assert (refused.exit_code, Path("out.txt").read_text()) == (1, "earlier")
    assert "--unnormalised" in refused.stderr
    scores = json.loads(score(np.full((5, 4), 0.5), "--unnormalised", "--format", "json").stdout)
    assert (scores["perplexity"], scores["city_block"]) == pytest.approx((4, 1.4))
