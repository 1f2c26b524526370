"""Balanced test lists, against chunk strengths counted in plain strings."""

import csv
import re
from statistics import mean, pstdev

import pytest

import scfgkit
from scfgkit.experiments.balance import balanced_negatives
from tests.support import close, scfg

REBER = re.compile("B(TS*XS|TS*XXT*V(PXT*V)*(V|PS)|PT*V(PXT*V)*(V|PS))E")


@pytest.fixture(scope="module")
def reber():
    return scfgkit.load("reber", params={"embedded": False})


def strengths(text, training):
    chunks = [text[at : at + size] for size in (2, 3) for at in range(len(text) - size + 1)]
    anywhere = [sum(len(re.findall(f"(?={chunk})", each)) for each in training) for chunk in chunks]
    first = [sum(each.startswith(text[:size]) for each in training) for size in (2, 3)]
    last = [sum(each.endswith(text[-size:]) for each in training) for size in (2, 3)]
    return mean(anywhere), mean(first + last)


@pytest.mark.parametrize("options", [{}, {"kinds": ["insert", "delete"], "edits": 1}])
def test_the_labels_are_right_new_and_matched(reber, options):
    training = ["".join(words) for words in reber.sample(40)]
    items, balance = balanced_negatives(reber, map(" ".join, training), 25, **options)
    texts = [sentence.replace(" ", "") for sentence in items["sentence"]]
    assert items["label"] == [bool(REBER.fullmatch(text)) for text in texts] == [1, 0] * 25
    assert len(set(texts) - set(training)) == 50
    assert [len(text) for text in texts[::2]] == [len(text) for text in texts[1::2]]
    for row, values in zip((1, 2), zip(*(strengths(text, training) for text in texts), strict=True), strict=True):
        good, bad = values[::2], values[1::2]
        assert items[balance["measure"][row]] == close(list(values))
        assert abs(mean(good) - mean(bad)) < 0.1 * pstdev(good)
        assert balance["ungrammatical_mean"][row] == close(mean(bad))
        assert balance["auc"][row] == close(mean((a > b) + (a == b) / 2 for a in good for b in bad))


@pytest.mark.parametrize(
    ("training", "said"),
    [
        (["a b"], "no balanced list of 2 pairs was found: of the 1 new sentences"),
        (["ab"], "string 1 has `ab`.*put spaces between the letters"),
        (["a"], "no chunks"),
    ],
)
def test_refusals(training, said):
    with pytest.raises(scfgkit.ScfgError, match=said):
        balanced_negatives(scfgkit.loads('S -> "a b" | "a b a b"'), training, 2)


def test_the_command_prints_the_balance_beside_the_list(tmp_path):
    scfg("sample", "reber", "-n", 30, "-o", tmp_path / "training.txt")
    result = scfg("negatives", "reber", "--balance", tmp_path / "training.txt", "-n", 4)
    assert [row["label"] for row in csv.DictReader(result.stdout.splitlines(), delimiter="\t")] == ["1", "0"] * 4
    assert "anchor_strength" in result.stderr
