import csv
import io
import json
import math
import os
import subprocess
import sys

import click
import pytest

import scfgkit
from scfgkit.cli import main
from tests.support import bundled, close, scfg

ODD_WORDS = ['"a', "b'", "$x^$", "(c)", "[bold]", "=1+1", "NA", "a,b", "\\", "\x1b[31m"]
RUN = [sys.executable, "-c", "from scfgkit.cli import main; main()"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def odd(folder):
    rows = "".join(f"| {word} |\n" for word in ODD_WORDS)
    (folder / "odd.grammar").write_text(f"table T\n| w |\n{rows}S -> {{t}} for t in T")
    (folder / "odd.txt").write_text("\n".join(ODD_WORDS))
    return "odd.grammar"


def table(text, delimiter="\t"):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


@pytest.mark.parametrize("name", main.commands)
def test_help_has_an_example(name):
    assert f"scfg {name}" in click.unstyle(scfg(name, "--help").stdout).partition("Example")[2]


@pytest.mark.parametrize("arguments", [["--help"], ["list"]])
def test_light_commands_import_no_heavy_library(arguments):
    imports = subprocess.run([sys.executable, "-X", "importtime", *RUN[1:], *arguments], capture_output=True, text=True)
    assert "click" in imports.stderr
    assert not any(name in imports.stderr for name in ["numba", "scipy", "matplotlib"])


def test_surprisal_goes_on_past_impossible_sentences():
    result = scfg(
        "surprisal", "rohde-plaut/e", "-", stdin="\ufeffboy walks . dogs\tbark \r\n\nboy walk\nzebra walks .\n"
    )
    rows = table(result.stdout)
    assert [row["sentence_id"] + row["token_id"] for row in rows] == [f"{s}{t}" for s in "1234" for t in "123"]
    assert [row["surprisal"] for row in rows[7:]] == ["inf", "nan", "inf", "nan", "nan"]
    assert float(rows[0]["entropy"]) == close(math.log2(10))
    bits = sum(float(row["surprisal"]) for row in rows[:3])
    assert bits == close(-bundled("rohde-plaut/e").log_probability("boy walks") / math.log(2))
    assert "2 of 4 sentences" in result.stderr


def test_the_empty_sentence_is_its_marker(folder):
    (folder / "g.grammar").write_text('S -> ""')
    for options in [[], ["--unique"]]:
        assert scfg("sample", "g.grammar", "-n", 1, *options).stdout == "</s>\n"
    assert table(scfg("surprisal", "g.grammar", "-", stdin="</s>\n\n").stdout)[0]["surprisal"] == "0.0"
    assert table(scfg("enumerate", "g.grammar").stdout) == [{"sentence": "</s>", "probability": "1"}]


def test_a_prediction_file_holds_the_exact_rows():
    text = scfg("sample", "oz", "-n", 400).stdout
    scfg("predict", "oz", "--input", "-", "-o", "p.npz", stdin=text)
    exact = bundled("oz").predict_corpus(text.splitlines())
    assert (scfgkit.load_predictions("p.npz").probabilities == exact.probabilities).all()


def test_jsonl_describes_each_word():
    record = json.loads(scfg("sample", "oz", "-n", 1, "--match", "dog walks", "--format", "jsonl").stdout)
    assert record["tree"] == "(S (Clause (NP dog) walks (Object)))"
    assert (record["depths"], record["categories"]) == ([3, 2, 0], ["Noun", "Verb", "."])


def test_check_gives_null_for_what_is_infinite(folder):
    (folder / "g.grammar").write_text('S -> S S | "a"')
    figures = json.loads(scfg("check", "g.grammar", "--format", "json").stdout)
    assert (figures["words"], figures["mean_length"], figures["entropy"]) == (2, None, None)
    assert figures["lengths"]["2"] == close(1 / 8)


def test_words_come_through_unharmed(odd, folder):
    assert [row["token"] for row in table(scfg("surprisal", odd, "odd.txt").stdout)][::2] == ODD_WORDS
    assert [row["sentence"] for row in table(scfg("enumerate", odd).stdout)] == sorted(ODD_WORDS)
    assert json.loads(scfg("predict", odd, "--format", "json").stdout).keys() == set(ODD_WORDS)
    bars = scfg("predict", odd, "--plot", "p.svg").stdout
    assert "[bold]" in bars
    assert "\\x1b[31m" in bars
    assert "$x^$" in (folder / "p.svg").read_text("utf-8")
    scfg("check", odd, "--plot", "c.png")
    assert (folder / "c.png").read_bytes().startswith(b"\x89PNG")


def test_no_word_is_a_formula_in_a_csv(odd, folder):
    scfg("surprisal", odd, "odd.txt", "-o", "s.csv")
    tokens = [row["token"] for row in table((folder / "s.csv").read_text("utf-8-sig"), ",")][::2]
    assert tokens == [word.replace("=", "'=") for word in ODD_WORDS]


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["sample", "ozz"], 1, "did you mean `oz`?"),
        (["sample", "oz", "--set", "embed"], 2, "NAME=VALUE"),
        (["sample", "oz", "--set", "embed=lots"], 1, "expected a number"),
        (["sample", "oz", "--length", "3-5"], 2, "3..16"),
        (["sample", "oz", "--length", ""], 2, "3..16"),
        (["sample", "oz", "--length", "..4", "--length", "5.."], 1, "no sentence"),
        (["sample", "oz", "--match", "dog ...", "--match", "witch ..."], 1, "no sentence"),
        (["sample", "oz", "--set", "embed=\udce9"], 2, "not UTF-8"),
        (["sample", "oz", "--unique", "-n", 10**30], 1, "at most"),
        (["enumerate", "oz", "-n", 10**30], 1, "at most"),
        (["check", "oz", "--length", "5", "--max-rules", 10**30], 1, "at most"),
        (["sample", "oz", "--length", "2"], 1, "no sentence"),
        (["sample", "oz", "--count", "RX=1"], 1, "no nonterminal `RX`"),
        (["sample", "oz", "--match", "<Nuon> ..."], 1, "did you mean `Noun`?"),
        (["sample", "oz", "-o", "no/such/folder"], 1, "cannot write"),
        (["predict", "oz", "dog dog"], 1, "word 2, `dog`, cannot follow"),
        (["predict", "oz", "Dog walks."], 1, "`dog walks .`"),
        (["predict", "oz", "--plot", "picture"], 1, ".png"),
        (["predict", "oz", "--input", "x.txt"], 2, "-o"),
        (["surprisal", "oz", "nowhere.txt"], 1, "cannot read nowhere.txt"),
        (["surprisal", "oz", "latin.txt"], 1, "latin.txt:2: this is not UTF-8"),
        (["surprisal", "oz", "latin.txt", "--encoding", "klingon"], 1, "unknown encoding"),
        (["pairs", "oz", "--violate", "suit"], 1, "did you mean `suits`?"),
        (["tune", "oz", "--vary", "embed", "--target", "length=3"], 1, "mean_length"),
    ],
)
def test_bad_input(folder, arguments, status, said):
    (folder / "latin.txt").write_bytes("dog walks\ncafé\n".encode("latin-1"))
    assert said in scfg(*arguments, status=status).stderr


def test_a_failure_leaves_earlier_output_whole(folder):
    (folder / "out.npz").write_text("earlier")
    corpus = "dog walks\n" * 5000 + "dog dog\n"
    assert "sentence 5,001" in scfg("predict", "oz", "--input", "-", "-o", "out.npz", stdin=corpus, status=1).stderr
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("out.npz", "earlier")]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk():
    assert "No space left" in scfg("sample", "oz", "-o", "/dev/full", status=1).stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([*RUN, "sample", "oz"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("No space left on device\n")
    assert "Traceback" not in done.stderr


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(
        [*RUN, "sample", "oz", "-n", "1000000000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert run.stdout.readline()
        run.stdout.close()
        assert [line for line in run.stderr if not line.startswith(b"Compiling")] == []
    assert run.returncode == 0


def test_an_exclusion_that_cannot_work_is_pointed_out():
    result = scfg("sample", "oz", "--exclude", "-", stdin="dog walks.\nlion walks .\n")
    assert "1 of the 2 different sentences to exclude" in result.stderr


def test_too_few_pairs_writes_none():
    assert not scfg("pairs", "rohde-plaut/e", "--violate", "agree", "--length", 3, "-n", 500, status=1).stdout
