"""Splits: against sorting a plain sample by the documented hash, and as users meet them."""

import hashlib
import json
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from fractions import Fraction
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.cli import main
from scfgkit.experiments.split_folder import split
from tests.support import bundled, scfg

STORED = Path(__file__).parent.parent / "stored" / "split-1"
DEEP = {"deep": {"depth": "Pair=3"}}


def records(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_text("utf-8").splitlines()]


def sentences(folder, name):
    return [record["sentence"] for record in records(folder, name)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def depth(sentence):
    words = sentence.split()
    return max(sum(1 if word[0] == "(" else -1 for word in words[:at]) for at in range(len(words)))


@settings(max_examples=settings.default.max_examples // 10)
@given(st.integers(0, 99), st.tuples(*[st.integers(1, 3)] * 3), st.booleans())
def test_parts_are_a_sample_sorted_by_the_hash(tmp_path_factory, seed, shares, holds_out):
    folder, grammar = tmp_path_factory.mktemp("split"), bundled("dyck").given(length="8..12")
    split(grammar, folder, 20 * sum(shares), seed, shares=shares, hold_out=DEEP if holds_out else None)
    expected = {"train": [], "validation": [], "test": []}
    for text in map(" ".join, grammar.sample(3000, seed)):
        place = sum(shares) * int(hashlib.sha256(f"{seed} {text}".encode()).hexdigest()[:16], 16) / 2**64
        if not (holds_out and depth(text) == 3):
            expected["test" if place < shares[2] else "validation" if place < sum(shares[1:]) else "train"].append(text)
    for (name, texts), share in zip(expected.items(), shares, strict=True):
        assert sentences(folder, name) == texts[: 20 * share]


def test_held_out_sets_have_their_own_conditions_and_share_nothing(tmp_path):
    hold_out = DEEP | {"long": [{"length": "11.."}, {"length": "..20"}]}
    split(bundled("dyck").given(length="8..14"), tmp_path, 500, hold_out=hold_out, held_out_size=200, negatives=True)
    files = {name: records(tmp_path, name) for name in ["train", "validation", "test", "deep", "long"]}
    assert [len(each) for each in files.values()] == [800, 100, 100, 400, 400]
    for a, b in combinations(files, 2):
        assert set(sentences(tmp_path, a)).isdisjoint(sentences(tmp_path, b))
    good = {name: [each["sentence"] for each in rows if each["label"]] for name, rows in files.items()}
    assert {len(text.split()) for text in good["train"]} == {8, 10}
    assert {len(text.split()) for text in good["long"]} == {12, 14, 16, 18, 20}
    assert [max(map(depth, texts)) for texts in good.values()] == [2, 2, 2, 3, 2]
    assert min(map(depth, good["deep"])) == 3
    assert all(bundled("dyck").log_probability(each["sentence"]) == -float("inf") for each in files["deep"][1::2])


def test_a_sentence_is_held_out_if_any_of_its_derivations_is(tmp_path):
    grammar = scfgkit.loads('S -> W W | Rare W [1e-6]\nRare -> "1"\nW -> {n} for n in range(9)')
    split(grammar, tmp_path, 300, shares=(1, 0, 0), hold_out={"rare": {"count": "Rare=1"}})
    assert {text[0] for text in sentences(tmp_path, "train")} == set("02345678")
    assert sorted(contents(tmp_path)) == ["README.md", "manifest.json", "rare.jsonl", "train.jsonl"]


def test_very_long_sentences_can_be_held_out(tmp_path):
    grammar = scfgkit.load("dyck", max_rules=5000)
    split(grammar.given(length="10..12"), tmp_path, 20, hold_out={"long": {"length": 2000}}, format="text")
    assert [len(words) for words in scfgkit.read_sentences(tmp_path / "long.txt")] == [2000, 2000]


def test_outputs_are_columns(tmp_path):
    grammar = scfgkit.loads("outputs back\nS -> a:W b:W => back: b a\nW -> {n} for n in range(30)")
    split(grammar, tmp_path, 100, unique=True)
    assert all(record["back"].split()[::-1] == record["sentence"].split() for record in records(tmp_path, "test"))
    assert len(set(sentences(tmp_path, "train"))) == 80


@pytest.mark.parametrize(("length", "warns"), [("..8", True), ("30..40", False)])
def test_a_few_frequent_sentences_earn_a_warning(tmp_path, caplog, length, warns):
    with caplog.at_level(logging.WARNING):
        split(bundled("dyck").given(length=length), tmp_path, 3000)
    assert bool(re.search(r"a few frequent sentences .*`\(. .\)` alone is about 2\d%", caplog.text)) == warns


def test_the_manifest_makes_it_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "param p = 1\nparam w = []\nconstraint c(n) = n < 3\nT -> S\nS -> W W W [p] | W W\n"
    Path("my g.grammar").write_text(text + "W -> {n} for n in range(9) where c(n) | {w}")
    params = {"p": Fraction(1, 8), "w": ["it's", 'a\\"', "7"]}
    grammar = scfgkit.load("my g.grammar", params=params, relax="c", start="S", max_rules=9999)
    grammar = grammar.given(length="..7").given(not_match="0 ...")
    hold_out = {"ends": {"match": "... it's _ _", "count": {"W@S": (0, None)}}}
    options = {"shares": (0.5, 0.2, 0.3), "hold_out": hold_out, "negatives": True, "edits": 2, "kinds": "replace"}
    manifest = split(grammar, "first", 40, 7, **options)
    scfg(*shlex.split(manifest["command"])[1:], "-o", "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_a_stored_split_is_made_again_and_can_be_replaced(tmp_path):
    shutil.copytree(STORED, tmp_path / "old")
    scfg(*shlex.split(json.loads((STORED / "manifest.json").read_text())["command"])[1:], "-o", tmp_path / "old")
    assert contents(tmp_path / "old") | {"manifest.json": 0} == contents(STORED) | {"manifest.json": 0}
    scfg("split", "dyck", "-n", 20, "--length", 20, "--format", "text", "-o", tmp_path / "old")
    assert sorted(contents(tmp_path / "old")) == [
        "README.md",
        "manifest.json",
        "test.txt",
        "train.txt",
        "validation.txt",
    ]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("README.md", "mine", "has changed since"),
        ("deep.jsonl", "mine", "has changed since"),
        ("train.txt", "mine", "is no part of an earlier split"),
        ("manifest.json", "[1]", "is not the manifest of a split"),
        ("manifest.json", "{", "is not the manifest of a split"),
        ("manifest.json", '{"format": "scfgkit split", "format_version": 2}', "newer scfgkit"),
    ],
)
def test_nothing_of_the_users_is_lost(tmp_path, name, text, said):
    shutil.copytree(STORED, tmp_path / "old")
    (tmp_path / "old" / name).write_text(text)
    before = contents(tmp_path / "old")
    assert said in scfg("split", "dyck", "--format", "text", "-o", tmp_path / "old", status=1).stderr
    assert contents(tmp_path / "old") == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--length", 2], "gave `.*` no sentence: the language has too few likely sentences"),
        (["--length", 4, "--unique"], "the language has 8 different sentences here"),
        (["--hold-out", "any=--length 1.."], "the held-out sets take nearly all"),
        (
            ["--hold-out", "a=--depth Pair=2..", "--hold-out", "b=--depth Pair=3", "--shares", "1,0,0"],
            "narrower set first",
        ),
        (["--hold-out", "a=--depth Pair=9"], "the set `a`: no sentence of dyck meets depth Pair=9"),
        (["--hold-out", "a=depth=3"], "expected conditions, such as"),
        (["--hold-out", "a=--match '("], "No closing quotation"),
        (["--hold-out", "a="], "has no condition"),
        (["--hold-out", "Test=--length 4"], "is taken"),
        (["--hold-out", "../a=--length 4"], "is named with letters"),
        (["--shares", "9,1"], "expected three numbers"),
        (["--shares", "9,nan,1"], "expected three shares"),
        (["--shares", "0,0,0"], "must be above 0"),
        (["--edits", 2], "need --negatives"),
        (["--negatives", "--format", "text"], "no place for the labels"),
    ],
)
def test_refusals_write_nothing(tmp_path, options, said):
    result = CliRunner().invoke(main, ["split", "dyck", "-n", "100", *map(str, options), "-o", str(tmp_path)])
    assert isinstance(result.exception, SystemExit)
    assert re.search(said, result.stderr)
    assert not contents(tmp_path)


@pytest.mark.skipif(not find_spec("datasets"), reason="needs Hugging Face's datasets")
def test_datasets_opens_the_folder(tmp_path):
    grammar = scfgkit.loads('outputs no\nS -> {"0" ~ n} for n in range(10, 29) => no: {n}\n | Null\nNull -> "null"')
    split(grammar, tmp_path / "numbers", 30, shares=(1, 1, 1), hold_out={"null": {"count": "Null=1"}})
    split(bundled("dyck").given(length=12), tmp_path / "text", 30, format="text")
    script = (
        "import datasets, json, sys; print(json.dumps("
        "[{name: list(part) for name, part in datasets.load_dataset(folder).items()} for folder in sys.argv[1:]]))"
    )
    command = [sys.executable, "-c", script, STORED, tmp_path / "numbers", tmp_path / "text"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    stored, numbers, text = json.loads(subprocess.run(command, env=offline, stdout=subprocess.PIPE, check=True).stdout)
    assert stored == {name: records(STORED, name) for name in ["train", "validation", "test", "deep"]}
    assert numbers == {name: records(tmp_path / "numbers", name) for name in ["train", "validation", "test", "null"]}
    assert [row["text"] for row in text["test"]] == (tmp_path / "text" / "test.txt").read_text().splitlines()
