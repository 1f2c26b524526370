"""Tables as labs keep them: several readers of a text, a word a row, and a column for each region."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.scoring.exact_surprisals import exact_measurements
from scfgkit.scoring.frequencies import read_frequencies
from scfgkit.scoring.stimulus_files import read_stimuli
from scfgkit.scoring.table_request import TableRequest
from tests.scoring.stimulus_support import column, delimited, region_rows, suite, table
from tests.scoring.stimulus_support import folder as folder
from tests.scoring.test_region_tables import DOG, INF, NAN, near, surprisal
from tests.srn.conftest import code_blocks
from tests.support import scfg

WORDS = "Item,zone,word,participant,rt\n1,2,runs,p1,-0.5\n2,1,dogs,p1,007\n1,1,dog,p1,3\n1,2,runs,p2,4\n2,2,run,p2,\n"
ANY = scfgkit.loads('S -> "a" S [4] | "b" S [2] | "a" "c" S [1] | "" [1]')


def regions(*rows, extra="participant"):
    return f"item,condition,region,text,{extra}\n" + "".join(f"1,c,{row}\n" for row in rows)


@pytest.mark.parametrize("name", ["participant", "WorkerId", "who"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_two_people_read_one_text(name, order):
    rows = ["subject,dog,p1,300", "verb,runs,p1,310", "subject,dog,p2,400", "verb,runs,p2,410"]
    content = regions(*(rows[at] for at in order), extra=f"{name},rt")
    found = table(surprisal("s.csv", content, "--by", "row").stdout)
    assert [",".join(list(row.values())[2:6]) for row in found] == [rows[at] for at in order]
    assert column(found, "surprisal") == near([[DOG, 1, DOG, 1][at] for at in order])
    ends = [row for row in table(surprisal("s.csv", content).stdout) if row["region"] == "end"]
    assert [(row[name], row["rt"], row["token_id"]) for row in ends] == [("p1", "", "3"), ("p2", "", "3")]


def test_a_reader_may_lack_a_row_or_read_twice():
    rows = ["verb,runs,p1,1", "subject,dog,p2,1", "verb,runs,p2,1"]
    content = regions(*rows, extra="participant,block")
    assert column(table(surprisal("s.csv", content, "--by", "row").stdout), "surprisal") == near([1, DOG, 1])
    content = regions(*rows[1:], "subject,dog,p2,2", "verb,runs,p2,2", extra="participant,block")
    assert column(table(surprisal("s.csv", content, "--by", "row").stdout), "surprisal") == near([DOG, 1, DOG, 1])


@pytest.mark.parametrize("people", [1, 2])
def test_a_name_may_come_twice_in_one_sentence(people):
    rows = [
        f"{region},p{who},{at}" for who in range(people) for at, region in enumerate(["NP,dog", "P,in", "NP,parks"])
    ]
    result = surprisal("s.csv", regions(*rows, extra="participant,rt"), "--by", "sentence")
    assert [row["sentence"] for row in table(result.stdout)] == ["dog in parks ."]


@pytest.mark.parametrize(
    ("content", "message", "status"),
    [
        (regions("s,dog,1", "v,runs,1", "s,dog,2", "v,run,2"), "`dog runs` for another `participant`", 1),
        (regions("s,dog,1", "p,,1", "v,runs,1", "s,dog,2", "v,runs,2", extra="who"), "another `who`", 1),
        (regions("s,dog,1", "v,runs,1", "s,dog,2", "v,run,2", extra="who"), "start again where `who` changes", 0),
        (regions("s,dog,1", "v,runs,2", "s,dog,3", "v,runs,4", extra="rt"), "same regions and words come again", 0),
        (WORDS + "1,2,run,p3,\n", "s.csv:7: zone 2 of this item is `run`, but it was `runs` at s.csv:2 (the", 1),
        (WORDS + "1,4,.,p3,\n", "s.csv:7: this item has no zone 3", 0),
        (WORDS + "1,x,.,p3,\n", "s.csv:7: `zone` is the word's place", 1),
        (WORDS + "1,3,,p3,\n", "s.csv:7: `word` is empty", 1),
        ("item,region1,region2\n1,,\n", "s.csv:2: every region of this row is empty", 1),
    ],
)
def test_what_is_unclear_is_refused_or_named(content, message, status):
    assert message in surprisal("s.csv", content, status=status).stderr


def test_a_word_table_keeps_its_rows_and_columns():
    Path("corpus.txt").write_text("dog runs\ndog runs\ndogs runs .\n")
    options = "--spillover", 1, "--word-length", "--frequencies", "corpus.txt", "-o", "o.csv"
    assert "lack 1 of the words, whose count is taken as 0: `run`" in surprisal("s.csv", WORDS, *options).stderr
    written = Path("o.csv").read_text("utf-8-sig")
    assert [line.split(",")[:5] for line in written.split()] == [line.split(",") for line in WORDS.split()]
    rows = table(written, ",")
    assert column(rows, "surprisal") == near([1, 2, DOG, 1, 1])
    assert column(rows, "surprisal_1") == near([DOG, NAN, NAN, DOG, 2])
    assert column(rows, "length_1") == near([3, NAN, NAN, 3, 4])
    assert column(rows, "log_frequency") == near([math.log2(count / 8) for count in (4, 2, 3, 4, 1)])


def test_the_manual_s_regression_finds_the_cost_of_spillover():
    pytest.importorskip("statsmodels")
    grammar, random = scfgkit.load("rohde-plaut/e"), np.random.default_rng(0)
    texts = list(grammar.surprisals(grammar.sample(30)))
    rows = [
        (person, item, zone, word, 300 + 20 * person + 10 * np.append([0, 0], text.surprisal)[zone] + random.normal())
        for person in range(5)
        for item, text in enumerate(texts)
        for zone, word in enumerate(text.words, 1)
    ]
    Path("times.csv").write_text(delimited([("participant", "item", "zone", "word", "rt"), *rows]))
    options = "--spillover", 1, "--word-length", "--frequencies", "corpus.txt", "-o", "joined.csv"
    Path("corpus.txt").write_text("\n".join(" ".join(text.words) for text in texts))
    scfg("surprisal", "rohde-plaut/e", "times.csv", *options)
    names = {}
    exec(code_blocks("stimuli.md", "py")[0], names)
    assert names["fit"].params[["surprisal", "surprisal_1"]].tolist() == pytest.approx([0, 10], abs=0.5)


def test_counts_may_be_a_table_and_words_are_looked_up_without_their_punctuation():
    Path("f.tsv").write_text("Word\tFREQcount\ndog\t6\nRuns\t1\n")
    rows = table(surprisal("s.txt", "Dog, Runs runs\n", "--frequencies", "f.tsv").stdout)
    assert column(rows, "log_frequency")[:3] == near([math.log2(7 / 8), -2, -2])
    Path("f.txt").write_text("Counts\nword\tcount\ndog\t1\n")
    assert "f.txt:2: this looks like the header" in surprisal("s.txt", "dog", "--frequencies", "f.txt", status=1).stderr
    Path("f.tsv").write_text("word\tcount\ndog\t1.000\n")
    assert "f.tsv:2: `count` must be" in surprisal("s.txt", "dog\n", "--frequencies", "f.tsv", status=1).stderr


def test_prose_pools_the_forms_of_a_word_and_a_language_does_not():
    counted = read_frequencies(["A a, a b."])
    assert (counted.of(["A", "b"], ""), counted.of(["A", "$"], "$")) == ({"A": 3, "b": 1}, {"A": 1, "$": 1})


def test_a_column_of_sentences_may_stand_beside_zones():
    head = "item,zone,word,sentence\n"
    assert len(table(surprisal("s.csv", f"{head}1,1,dog,dog runs\n1,2,runs,dog runs\n").stdout)) == 2
    assert [row["token"] for row in table(surprisal("s.csv", f"{head}1,2,runs,dog runs\n").stdout)] == [
        "dog",
        "runs",
        ".",
    ]


def test_a_column_for_each_region():
    content = "id,who,where,what,rt\n1,dog,in parks,runs,5\n2,dogs,,run,6\n"
    rows = table(surprisal("s.csv", content, "--regions", "who,where,what", "--spillover", 1).stdout)
    assert list(rows[0])[:7] == ["id", "who", "where", "what", "rt", "who_surprisal", "who_entropy"]
    assert column(rows, "what_surprisal") + column(rows, "what_surprisal_1") == near([0, 1, 1, 2])
    numbered = "Region 2,Region 1\nruns,dog\n"
    assert column(table(surprisal("s.csv", numbered, "--by", "region").stdout), "surprisal") == near([DOG, 1, 0])
    assert "did you mean `where`" in surprisal("s.csv", content, "--regions", "who,wher", status=1).stderr


def test_means_are_over_the_words_that_have_a_figure():
    content = "item,region,text\n1,a,dog in\n1,b,runs runs\n1,c,\n"
    rows = table(surprisal("s.csv", content, "--by", "row", "--mean").stdout)
    assert column(rows, "surprisal") + column(rows, "entropy")[1:] == near([(DOG + 1) / 2, INF, NAN, 0, NAN])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=5), min_size=1, max_size=4), st.randoms())
def test_each_row_gets_what_its_word_gets_in_a_plain_sentence(texts, random):
    rows = [
        {"item": item, "zone": zone, "word": word, "reader": reader}
        for item, words in enumerate(texts)
        for zone, word in enumerate(words, 1)
        for reader in range(random.randint(1, 3))
    ]
    random.shuffle(rows)
    found = exact_measurements(ANY, read_stimuli(rows)).table(TableRequest(spillover=2))
    plain = [[NAN, NAN, *each.surprisal] for each in ANY.surprisals(texts)]
    assert [{name: row[name] for name in rows[0]} for row in found.rows()] == rows
    for back, name in enumerate(["surprisal", "surprisal_1", "surprisal_2"]):
        assert found[name] == near([plain[row["item"]][row["zone"] + 1 - back] for row in rows])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.csv", delimited(region_rows()), "is a table of regions"),
        ("s.txt", delimited(region_rows(), "\t"), "is a table of regions"),
        ("s.csv", "Study 1\n" + delimited(region_rows()), "s.csv:2: this looks like the header"),
        ("s.csv", WORDS, "is a table of words"),
        ("s.csv", "item,who,what\n1,dog,runs\n", "needs a column `sentence`"),
        ("s.jsonl", '{"sentence_good": "dog runs", "sentence_bad": "dog run"}', "is a file of pairs"),
        ("s.json", json.dumps(suite(), indent=1), "is a suite"),
    ],
    ids=range(7),
)
def test_stimuli_are_never_taken_for_a_corpus(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(scfgkit.ScfgError, match=message):
        list(scfgkit.read_sentences(name))


def test_the_advice_gives_a_corpus():
    surprisal("s.csv", delimited(region_rows()), "--by", "sentence", "-o", "sentences.tsv")
    assert next(scfgkit.read_sentences("sentences.tsv")) == ("dog", "in", "parks", "runs", ".")


def test_lists_keep_their_regions_and_have_no_long_runs():
    Path("f.txt").write_text("the end\n")
    scfg("items", "attraction", "-n", 12, "--lists", "--fillers", "f.txt", "-o", "lists.tsv")
    stimuli = list(read_stimuli("lists.tsv", regions="region_*").each)
    assert all(" ".join(each.words) == each.fields["sentence"] for each in stimuli)
    assert len(stimuli[0].regions) > 2
    design = scfgkit.Design(("a", "b"), tuple({"a": (("r", "x"),), "b": (("r", "y"),)} for _ in range(25)))
    for seed in range(10):
        rows = design.lists(seed)[:25]
        order = "".join(row["condition"] for row in rows)
        assert ("aaa" in order, "bbb" in order, len({row["item"] for row in rows})) == (False, False, 25)
