"""Factorial designs, their suites and their lists."""

import csv
import json
from collections import Counter
from itertools import pairwise

import pytest

import scfgkit
from scfgkit.scoring.stimulus_files import read_stimuli
from tests.support import bundled, scfg

TABLES = "table A\n | word |\n | a1 |\n | a2 |\n | a3 |\ntable B\n | word | weight |\n | b1 | 1 |\n | b2 | 1e-30 |\n"


def texts(design, region, condition=0):
    return [dict(item[design.conditions[condition]])[region] for item in design.items]


def test_regions_are_named_by_label_nonterminal_or_number_and_end_with_the_marker():
    grammar = scfgkit.loads('outputs same, other\nend "."\nS -> first:"a" N "c" => other: "x" N gap:"" first\nN -> "b"')
    assert grammar.design(1).items == (
        {
            "same": (("first", "a"), ("N", "b"), ("3", "c"), ("end", ".")),
            "other": (("1", "x"), ("N", "b"), ("gap", ""), ("first", "a"), ("end", ".")),
        },
    )


def test_items_are_distinct_and_a_larger_number_only_adds_to_them():
    many = bundled("attraction").design(200, seed=4)
    assert len({tuple(item.values()) for item in many.items}) == 200
    assert bundled("attraction").design(20, seed=4).items == many.items[:20]
    assert bundled("attraction").design(20, seed=5).items != many.items[:20]


def test_each_item_is_drawn_by_its_probability_among_those_left():
    grammar = scfgkit.loads('outputs out\nS -> w:"a" [6] | w:"b" [3] | w:"c" [1]')
    counts = Counter("".join(texts(grammar.design(2, seed), "w")) for seed in range(600))
    expected = {"ab": 0.6 * 0.75, "ac": 0.6 * 0.25, "ba": 0.3 * 6 / 7, "bc": 0.3 / 7, "ca": 0.1 * 2 / 3, "cb": 0.1 / 3}
    assert {order: count / 600 for order, count in counts.items()} == pytest.approx(expected, abs=0.06)


def test_no_repeat_reaches_the_least_likely_row_and_then_refuses():
    grammar = scfgkit.loads(
        f"outputs out\n{TABLES}S -> x:{{a}} y:{{b}} N for a in A, b in B\nN -> {{n}} for n in range(99)"
    )
    assert texts(grammar.design(2, no_repeat=["B"]), "y") == ["b1", "b2"]
    assert sorted(texts(grammar.design(3, no_repeat="A"), "x")) == ["a1", "a2", "a3"]
    with pytest.raises(scfgkit.ScfgError, match="only 2 could be drawn with no row of `A`, `B`"):
        grammar.design(3, no_repeat=["A", "B"])
    with pytest.raises(scfgkit.ScfgError, match="no rule draws from a table `a`; did you mean `A`"):
        grammar.design(1, no_repeat=["a"])


def test_no_repeat_starts_again_if_an_early_item_took_what_a_later_one_needs():
    rule = "S -> x:{a} y:{b} for a in A, b in C where rank(a) <= rank(b)"
    grammar = scfgkit.loads(f"outputs out\n{TABLES}table C\n | word |\n | c1 |\n | c2 |\n | c3 |\n{rule}")
    for seed in range(5):
        design = grammar.design(3, seed, no_repeat=["A", "C"], uniform=True)
        assert sorted(zip(texts(design, "x"), texts(design, "y"), strict=True)) == [(f"a{n}", f"c{n}") for n in "123"]


def test_the_table_and_the_suite_read_back_as_the_same_stimuli(tmp_path):
    read = []
    for name in ["items.tsv", "items.csv", "items.jsonl", "suite.json"]:
        scfg("items", "attraction", "-n", 3, "--no-repeat", "Head", "-o", tmp_path / name)
        stimuli = read_stimuli(tmp_path / name).each
        read.append([[(region.name, " ".join(region.words)) for region in each.regions] for each in stimuli])
    items = bundled("attraction").design(3, no_repeat=["Head"]).items
    assert read == [[list(regions) for item in items for regions in item.values()]] * 4
    assert json.loads((tmp_path / "suite.json").read_text())["meta"] == {"name": "attraction", "metric": "sum"}


@pytest.mark.parametrize(
    ("template", "names", "contents"),
    [
        ('a extra:"x" b', ["a", "extra", "b"], [["1", "", "2"], ["1", "x", "2"]]),
        ("b a", ["a/b", "b/a"], [["1", "2"], ["2", "1"]]),
        ("a b a", ["a", "b", "a"], [["1", "2", ""], ["1", "2", "1"]]),
    ],
)
def test_a_suite_has_one_order_of_regions(template, names, contents):
    suite = scfgkit.loads(f'outputs same, other\nS -> a:"1" b:"2" => other: {template}').design(1).suite()
    assert list(suite["region_meta"].values()) == names
    assert [[region["content"] for region in each["regions"]] for each in suite["items"][0]["conditions"]] == contents


def test_lists_are_a_latin_square_with_fillers_between_the_items(tmp_path):
    (tmp_path / "fillers.txt").write_text("".join(f"filler number {number} .\n" for number in range(9)))
    result = scfg("items", "attraction", "-n", 8, "--lists", "--fillers", tmp_path / "fillers.txt")
    assert not result.stderr
    rows = list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))
    items = bundled("attraction").design(8).items
    trials = [row for row in rows if row["condition"] != "filler"]
    assert len({(row["item"], row["condition"]) for row in trials}) == len(trials) == 32
    for row in trials:
        assert row["sentence"] == " ".join(text for _, text in items[int(row["item"]) - 1][row["condition"]])
    orders = set()
    for number in "1234":
        own = [row for row in rows if row["list"] == number]
        assert [row["trial"] for row in own] == [str(trial) for trial in range(1, 18)]
        assert len({row["item"] for row in own}) == 17
        assert sorted(Counter(row["condition"] for row in own).values()) == [2, 2, 2, 2, 9]
        assert all("filler" in (a["condition"], b["condition"]) for a, b in pairwise(own))
        orders.add(tuple(row["item"] for row in own))
    assert len(orders) == 4


def test_what_cannot_be_balanced_or_done_is_said(tmp_path):
    (tmp_path / "fillers.txt").write_text("only one\n")
    warnings = scfg("items", "attraction", "-n", 5, "--lists", "--fillers", tmp_path / "fillers.txt").stderr
    assert "5 items do not divide among 4 conditions" in warnings
    assert "it takes 4 fillers" in warnings
    assert "--lists" in scfg("items", "attraction", "-n", 4, "--fillers", tmp_path / "fillers.txt", status=2).stderr
    assert "declares no outputs" in scfg("items", "oz", "-n", 4, status=1).stderr
