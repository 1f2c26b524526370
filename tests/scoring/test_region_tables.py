"""`scfg surprisal` on each kind of file."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from scfgkit.scoring.profiles import Profiles
from scfgkit.scoring.region_tables import Measured
from scfgkit.scoring.stimulus_files import read_stimuli
from tests.scoring.stimulus_support import column, delimited, region_rows, suite, table
from tests.scoring.stimulus_support import folder as folder
from tests.support import scfg

DOG, INF, NAN = math.log2(4 / 3), math.inf, math.nan
BY_REGION = [DOG, 1, 0, 0, DOG, 1, INF, NAN, 2, 0, 1, 0, 2, 0, INF, NAN]


def surprisal(name, content, *options, status=0, encoding="utf-8"):
    Path(name).write_bytes(content.encode(encoding))
    return scfg("surprisal", "g.grammar", name, *options, status=status)


def near(expected):
    return pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", delimited(region_rows())),
        ("s.tsv", delimited(region_rows(), "\t")),
        ("excel.csv", "\ufeffsep=;\r\n" + delimited(region_rows(), ";").replace("item", " Item") + ";;;\r\n"),
        ("s.json", json.dumps(suite())),
        ("quoted.json", json.dumps(suite()).replace('number": 2, "content', 'number": "2", "content')),
        ("indented.txt", json.dumps(suite(), indent=2)),
    ],
    ids=lambda value: value[:12],
)
def test_regions_are_summed(name, content):
    rows = table(surprisal(name, content, "--by", "region").stdout)
    assert list(rows[0]) == ["sentence_id", "region", "text", "tokens", "surprisal", "entropy", "item", "condition"]
    assert column(rows, "surprisal") == near(BY_REGION)
    assert [(row["region"], row["text"], row["tokens"]) for row in rows[8:12]] == [
        ("subject", "dogs", "1"),
        ("aside", "", "0"),
        ("verb", "run", "1"),
        ("end", ".", "1"),
    ]
    assert [row["item"] + row["condition"] for row in rows[::4]] == ["1good", "1bad", "2good", "2bad"]


def test_rows_that_are_sorted_by_region_stay_so():
    content = delimited([region_rows()[0], *(row for at in (1, 2, 3) for row in region_rows()[at::3])])
    rows = table(surprisal("s.csv", content, "--by", "region").stdout)
    assert [row["region"] for row in rows] == ["subject"] * 4 + ["aside"] * 4 + ["verb", "end"] * 4
    assert column(sorted(rows, key=lambda row: row["sentence_id"]), "surprisal") == near(BY_REGION)


def test_excel_s_unicode_text_is_read_with_its_encoding():
    content = delimited(region_rows(), "\t")
    assert "--encoding" in surprisal("s.txt", content, encoding="utf-16", status=1).stderr
    result = surprisal("s.txt", content, "--input-encoding", "utf-16", "--by", "region", encoding="utf-16")
    assert column(table(result.stdout), "surprisal") == near(BY_REGION)


def test_tokens_and_sentences_of_a_region_table():
    header, *rows = region_rows()
    content = delimited([(*header, "list", "rt"), *((*row, "A", number) for number, row in enumerate(rows))])
    result = surprisal("s.csv", content)
    assert [" ".join(row.values()) for row in table(result.stdout)[1:3]] == [
        "1 2 in 1.0 1.0 1 good A aside 1",
        "1 3 parks 0.0 0.0 1 good A aside 1",
    ]
    assert "2 of 4 sentences are not in the language. The first is sentence 2 (s.csv:5): word 4" in result.stderr
    sentences = table(surprisal("s.csv", content, "--by", "sentence").stdout)
    assert column(sentences, "surprisal") == near([DOG + 1, INF, 3, INF])
    assert list(sentences[0])[-3:] == ["item", "condition", "list"]


def test_the_other_columns_of_a_sentence_table_are_carried_as_typed():
    content = 'id,Sentence,surprisal,note\n007,dog runs,1.50,"=a, b"\n8,,,\n9,dogs run . dog runs,,\n'
    result = surprisal("s.csv", content, "--by", "sentence", "-o", "out.csv")
    rows = table(Path("out.csv").read_text("utf-8-sig"), ",")
    assert [(row["id"], row["input_surprisal"], row["note"]) for row in rows] == [
        ("007", "1.50", "'=a, b"),
        ("9", "", ""),
    ]
    assert column(rows, "surprisal") == near([DOG + 1, 3 + DOG + 1])
    assert "s.csv:3: this row has no sentence" in result.stderr


def test_pairs_are_two_conditions_and_json_has_null_for_the_impossible():
    surprisal(
        "p.jsonl", '{"sentence_good": "dogs run", "sentence_bad": "dogs runs"}', "--by", "sentence", "-o", "o.json"
    )
    rows = json.loads(Path("o.json").read_text())
    assert [(row["item"], row["condition"], row["surprisal"]) for row in rows] == [("1", "good", 3), ("1", "bad", None)]


def test_lines_that_start_with_a_brace_are_sentences():
    Path("g.grammar").write_text('S -> "{" "}"')
    assert column(table(surprisal("s.json", "{ }\n").stdout), "surprisal") == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.txt", "dog runs\n", "has no regions"),
        ("s.xlsx", "PK", "save the sheet as CSV"),
        ("s.csv", "Study 1,,\nitem,region,text\n1,a,dog\n", "s.csv:2: this looks like the header"),
        ("s.csv", "item,condition,text\n1,a,dog\n", "needs a column `sentence`, or"),
        ("s.csv", "region,text\na,dog\n", "no column `item`"),
        ("s.csv", "item,region,text\n1,a,dog\n,b,runs\n", "s.csv:3: `item` is empty"),
        (
            "s.csv",
            "item,region,text\n1,a,dog\n2,a,dog\n1,a,dogs\n",
            "s.csv:4: this item and condition had a region `a`",
        ),
        ("s.csv", "item,region,text\n1,a,\n", "every region of this item"),
        ("s.json", '{"items": [{"conditions": [{"condition_name": "a"}]}]}', "item 1, condition a: expected an object"),
        ("s.json", '{"items": 3}', "`items` must be a list"),
        ("s.json", '{"items": [\n,]}', "s.json:2:1: this is not JSON"),
        ("s.json", '// mine\n{\n"items": []}', "s.json:1:1: this is not JSON"),
        ("s.jsonl", '{"text": "dog"}\n{"text": "dog"}\n', "need a field `sentence`"),
    ],
)
def test_a_bad_file_is_explained(name, content, message):
    assert message in surprisal(name, content, "--by", "region", status=1).stderr


def test_likely_slips_earn_a_warning():
    assert "s.csv:2 and s.csv:3 share no region" in surprisal("s.csv", "item,region,text\n1,a,dog\nl,b,runs\n").stderr
    assert "order of their rows" in surprisal("s.csv", "item,region,text\n1,2,dog\n1,1,runs\n").stderr


def test_intervals_are_over_items():
    rows = ["1,a,x", "1,a,x", "2,a,x", "3,a,x y", "1,b,x"]
    Path("s.csv").write_text("\n".join(["item,condition,sentence", *rows]))
    stimuli = read_stimuli("s.csv").listed()
    profiles = Profiles(stimuli)
    profiles.add("m", Measured(stimuli.each, 0, {}), lambda _: np.array([1, 3, 4, 9, 7, INF]))
    found = profiles.table()
    low, high = stats.t.interval(0.95, 2, 5, stats.sem([2, 4, 9]))
    assert (found["condition"], found["position"], found["items"]) == (["a", "a", "b"], [1, 2, 1], [3, 1, 1])
    assert [*found["mean"], *found["low"], *found["high"]] == near([5, 7, INF, low, NAN, NAN, high, NAN, NAN])


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("s.csv", delimited(region_rows()).replace("good", "_$a$"), ["_$a$", "bad", "aside", "impossible", "2 items"]),
        ("s.txt", "dog in parks runs\n", ["parks"]),
    ],
    ids=["design", "lines"],
)
def test_the_plot_names_what_it_shows(name, content, shown):
    surprisal(name, content, "--plot", "p.svg")
    assert all(text in Path("p.svg").read_text("utf-8") for text in shown)
