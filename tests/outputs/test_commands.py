"""Outputs in `sample`, `enumerate` and `translate`, and as the language."""

import csv
import hashlib
import json
import pickle

import pytest

import scfgkit
from tests.support import bundled, close, error_of, probability, scfg

ORDERS = """\
outputs sov, copy
S -> s:NP "sees" o:NP [0.75]  => sov: s o "sees"  => copy: s s
   | NP "sleeps"
NP -> "fox" [0.5] | "owl" [0.3] | "fox" "near" NP  => sov: NP "near" "fox"
"""
ODD = 'outputs echo\nS -> w:{x} for x in ["\\"a", "=1", "b,c", "é", ""]  => echo: w w'
AMBIGUOUS = (
    'outputs out\nend "."\nS -> "a" [0.5] => out: "x"\n | "a" [0.3] => out: "y"\n | "a" [0.1] => out: "x"\n | "b"'
)


def saved(folder, text):
    (folder / "g.grammar").write_text(text, "utf-8")
    return folder / "g.grammar"


def table(result):
    return list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))


def test_scan_is_the_published_data_set():
    rows = table(scfg("enumerate", "scan"))
    lines = sorted(f"IN: {row['sentence']} OUT: {row['actions']}\n".encode() for row in rows)
    assert len(lines) == 20_910
    assert (
        hashlib.sha256(b"".join(lines)).hexdigest()
        == "6be4b39bc8bf3a20be810b6991250d0493e608560609db6765dd679e1ed1c98e"
    )
    assert sum("jump" not in row["sentence"] for row in rows) == 13_203
    assert sum(len(row["actions"].split()) <= 22 for row in rows) == 16_990
    assert [float(row["probability"]) for row in rows] == close([1 / 20_910] * 20_910)


@pytest.mark.parametrize(
    ("name", "sentence", "outputs"),
    [
        (
            "question-formation",
            "my newt that doesn't swim does read .",
            ["does my newt that doesn't swim read ?", "doesn't my newt that swim does read ?"],
        ),
        (
            "logical-forms",
            "the girl hoped that Liam saw a cake on the box",
            [
                "* girl ( x_1 ) ; * box ( x_10 ) ; hope.agent ( x_2 , x_1 ) AND hope.ccomp ( x_2 , x_5 ) AND "
                "see.agent ( x_5 , Liam ) AND see.theme ( x_5 , x_7 ) AND cake ( x_7 ) AND cake.nmod.on ( x_7 , x_10 )"
            ],
        ),
    ],
)
def test_the_bundled_grammars_mean_what_they_say(name, sentence, outputs):
    (only,) = bundled(name).translate(sentence, top=5)
    assert [" ".join(words) for words in only.outputs.values()] == outputs
    assert bundled(name).parse(sentence).tree.outputs == only.outputs


def test_the_two_rules_of_question_formation_differ_only_under_a_clause_on_the_subject():
    for count, agree in [(0, True), (1, False)]:
        trees = bundled("question-formation").given(count={"OnSubject": count}).sample_trees(100)
        assert {tree.outputs["linear"] == tree.outputs["hierarchical"] for tree in trees} == {agree}


@pytest.mark.parametrize("options", [[], ["--uniform"], ["--unique"]])
def test_every_format_has_the_same_sentences_and_outputs(tmp_path, options):
    given = "sample", saved(tmp_path, AMBIGUOUS.replace('"b"', "{x} for x in range(400)")), "-n", 300, *options
    rows = table(scfg(*given, "--format", "tsv"))
    assert [row["sentence"] for row in rows] == scfg(*given).stdout.splitlines()
    records = json.loads(scfg(*given, "--format", "json").stdout)
    assert [{"sentence": each["sentence"], "out": each["out"]} for each in records] == rows


@pytest.mark.parametrize("command", [["sample", "-n", 60], ["enumerate"]])
@pytest.mark.parametrize("extension", ["tsv", "csv", "jsonl", "json"])
@pytest.mark.parametrize("text", [ODD, ODD.partition("\n")[2].partition("=>")[0]], ids=["outputs", "none"])
def test_the_extension_chooses_the_format_and_the_file_reads_back(tmp_path, command, extension, text):
    grammar, path = saved(tmp_path, text), tmp_path / f"out.{extension}"
    scfg(command[0], grammar, *command[1:], "-o", path)
    assert set(scfgkit.read_sentences(path)) == {('"a',), ("=1",), ("b,c",), ("é",), ("</s>",)}
    assert path.read_bytes() == scfg(command[0], grammar, *command[1:], "--format", extension).stdout_bytes
    if extension == "tsv" and "echo" in text:
        rows = csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")
        assert {row["echo"] for row in rows} == {'"a "a', "=1 =1", "b,c b,c", "é é", ""}


def test_enumerate_sums_the_derivations_of_each_combination(tmp_path):
    rows = [tuple(row.values()) for row in table(scfg("enumerate", saved(tmp_path, AMBIGUOUS)))]
    assert rows == [("a .", "x", "0.6"), ("a .", "y", "0.3"), ("b .", "b", "0.1")]


def test_enumerate_refuses_endless_derivations_and_too_many(tmp_path, monkeypatch):
    result = scfg("enumerate", saved(tmp_path, 'outputs out\nS -> A\nA -> "a" | A => out: "x" A'), status=1)
    assert "g.grammar:3: a sentence has infinitely many derivations" in result.stderr
    assert not result.stdout
    monkeypatch.setattr(scfgkit.plumbing.limits, "DERIVATIONS", 100)
    with pytest.raises(scfgkit.LimitError, match="limit of 100 derivations"):
        list(scfgkit.loads('outputs out\nS -> S S [0.4] | "a"').enumerate_outputs(50))


def test_rows_that_nothing_produces_or_reads_are_not_multiplied_out():
    rows = "".join(f" | n{number} |\n" for number in range(200))
    text = f'outputs out\ntable Noun\n | word |\n{rows}S -> A A A A\nA -> "a" for n in Noun => out: "x"'
    assert list(scfgkit.loads(text).enumerate_outputs()) == [(("a",) * 4, {"out": ("x",) * 4}, close(1))]


def test_translate_ranks_derivations_and_counts_what_is_outside(tmp_path):
    result = scfg("translate", saved(tmp_path, AMBIGUOUS), "-", "--top", 2, stdin="a\nb b\nzebra .\nb . a .\n")
    assert [tuple(row.values()) for row in table(result)] == [
        ("1", "a", "x", "0.555555555556"),
        ("1", "a", "y", "0.333333333333"),
        ("2", "b b", "", "0"),
        ("3", "zebra .", "", "0"),
        ("4", "b .", "b", "1"),
        ("5", "a .", "x", "0.555555555556"),
        ("5", "a .", "y", "0.333333333333"),
    ]
    assert "2 sentences are outside the language, first sentence 2" in result.stderr
    assert "declares no outputs" in scfg("translate", "oz", "-", stdin="", status=1).stderr


def test_a_reordered_output_is_a_plain_scfg():
    grammar = scfgkit.loads(ORDERS, output="sov")
    assert grammar.predict("owl") == close({"fox": 0.375, "owl": 0.225, "near": 0.2, "sleeps": 0.2})
    assert probability(grammar.given(length=2), "owl sleeps") == close(0.3 / 0.8)
    assert " ".join(grammar.translate("owl near fox fox sees")[0].outputs["copy"]) == "fox near owl fox near owl"
    assert "did you mean `sov`" in error_of(ORDERS, output="svo")


def test_what_a_template_drops_still_counts_and_can_still_be_dead():
    text = 'outputs out\nS -> "a" A => out: "x" | "b" => out: "y" | "c" B => out: "z"\nA -> "a" | "a" A\nB -> B'
    grammar = scfgkit.loads(text, output="out", warn=False)
    assert dict(grammar.enumerate()) == close({("x",): 0.5, ("y",): 0.5})
    assert dict(grammar.given(count={"A": "..1"}).enumerate()) == close({("x",): 1 / 3, ("y",): 2 / 3})


def test_an_end_marker_in_a_template_closes_the_output_only_at_its_end():
    text = 'outputs last, inner\nend "."\nS -> "a" B => inner: "." B\nB -> "b" => last: "c ."'
    assert dict(scfgkit.loads(text, output="last").enumerate()) == {("a", "c", "."): 1}
    assert scfgkit.loads(text, output="last").predict("a c") == {".": 1}
    assert scfgkit.loads(text, output="inner").sample(1) == [(".", "b", ".")]
    with pytest.raises(scfgkit.GrammarError, match="end marker"):
        scfgkit.loads(text, output="inner").predict()


def test_a_copying_output_is_sampled_and_enumerated_and_refuses_the_rest(tmp_path):
    text = 'outputs copy\nS -> W => copy: W W\nW -> {x} for x in "a b" | {x} W [0.2] for x in "a b"'
    grammar = pickle.loads(pickle.dumps(scfgkit.loads(text, output="copy")))
    expected = {"a a": 0.4, "b b": 0.4, "a a a a": 0.04, "a b a b": 0.04, "b a b a": 0.04}
    assert {" ".join(words): p for words, p in grammar.enumerate(5)} == close(expected)
    assert grammar.sample(50, 3) == [tree.outputs["copy"] for tree in scfgkit.loads(text).sample_trees(50, 3)]
    distinct = grammar.sample(12, unique=True, exclude=["a a"])
    assert len(set(distinct) - {("a", "a")}) == 12
    path = saved(tmp_path, text)
    assert json.loads(scfg("sample", path, "--as", "copy", "--format", "json").stdout)[0].keys() == {
        "sentence",
        "words",
    }
    for command in [
        ["predict"],
        ["check"],
        ["compile"],
        ["parse", "a a"],
        ["sample", "--count", "S=1"],
        ["translate", "-"],
    ]:
        message = scfg(command[0], path, *command[1:], "--as", "copy", status=1).stderr
        assert "g.grammar:2:11: error: the output `copy` is no plain SCFG: the template `copy` uses" in message


def test_a_finite_copying_output_is_drawn_to_its_last_sentence():
    grammar = scfgkit.loads('outputs copy\nS -> W => copy: W W\nW -> "a" | "b" [1e-9] | "c" [1e-18]', output="copy")
    assert grammar.sample(3, unique=True) == [("a", "a"), ("b", "b"), ("c", "c")]
    assert grammar.sample(3, exclude=["a a"]) == [("b", "b")] * 3
    with pytest.raises(scfgkit.ScfgError, match="only 3 exist"):
        grammar.sample(4, unique=True)


def test_a_text_with_endless_derivations_is_not_enumerated():
    with pytest.raises(scfgkit.ScfgError, match="the texts of `copy` cannot be listed by length"):
        list(scfgkit.loads(ORDERS, output="copy").enumerate(5))
