"""Readers who forget, as the commands and the library give them."""

import csv
import json
import math
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import scfgkit
import srn.cli
from scfgkit import LimitError, Reader, ScfgError
from scfgkit.plumbing import limits
from tests.support import bundled, close, scfg

FOLDER = Path(__file__).parent.parent / "cases" / "memory"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))
NESTED = "N C N C N V V V"
CRITICAL = 'S -> "a" S S [0.5] | "b"'


@pytest.fixture(autouse=True)
def beside_the_cases(tmp_path, monkeypatch):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run_srn(*arguments, status=0):
    result = CliRunner().invoke(srn.cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows_of(result):
    return list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["run"]))
def test_case(case):
    result = scfg(*case["run"], status=case.get("exit", 0), stdin=case.get("input"))
    assert all(text in result.stderr for text in case.get("mentions", []))
    if "next" in case:
        assert json.loads(result.stdout) == close(case["next"])
    for found, row in zip(rows_of(result), case["rows"], strict=True) if "rows" in case else ():
        assert {name: float(found[name]) for name in row} == pytest.approx(row, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--memory", "decay=nan"], 2, "from 0 to 1"),
        (["--memory", "window=-1"], 2, "whole number"),
        (["--memory", "windw=2"], 2, "did you mean `window`"),
        (["--memory", "lost.tsv"], 2, "is not a file"),
        (["--draws", "5"], 2, "needs --memory"),
        (["--memory", "erase=0.1", "--seed", "1"], 2, "--seed is for --draws"),
        (["--memory", "erase=0.1", "--then", "is"], 2, "takes no --then"),
        (["key", "--after", "key"], 2, "takes no PREFIX"),
        (["--after", "key ... door"], 1, "item 2 of the pattern is `...`, which can stand only at the start"),
        (["--after", "... dor"], 1, "did you mean `door`"),
        (["--after", "_ </s>"], 1, "end marker"),
        (["--after", "... is _"], 1, "no sentence has `is _`"),
        (["kye to", "--memory", "window=1"], 1, "`kye`, is not in the vocabulary"),
        (["key are", "--memory", "window=2"], 1, "`are`, cannot follow `key`"),
        (["key are", "--memory", "window=1"], 0, "warning: no sentence begins so"),
        (["--memory", "keys_memory.tsv", "-o", "keys_memory.tsv"], 1, "is also an input"),
    ],
)
def test_a_bad_memory_is_refused_with_its_cause(arguments, status, cause):
    assert cause in scfg("predict", "keys.pcfg", *arguments, status=status).stderr


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("key,keys,0.7\nkey,,0.4", "m.csv:3: the chances of `key` sum to 1.1"),
        ("kye,keys,0.1", "m.csv:2: `kye`, in `word`, is not a word of the grammar"),
        ("key,lock,0.1", "`lock`, in `kept_as`"),
        ("key,</s>,0.1", "end marker"),
        ("key,_,0.1\nkey,_,0.2", "m.csv:3: an earlier row"),
        ("key,_,10%", "not `10%`"),
        ("key,_,", "must be a number"),
        (",_,0.5", "`word` is empty"),
        ("", "has no rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(rows, cause):
    Path("m.csv").write_text(f"word,kept_as,chance\n{rows}\n")
    assert cause in scfg("predict", "keys.pcfg", "--memory", "m.csv", status=1).stderr


def test_chances_that_sum_to_1_leave_nothing_to_rounding():
    Path("m.csv").write_text("word,kept_as,chance\nkey,keys,0.7\nkey,to,0.2\nkey,door,0.1\n")
    is_key = 0.3 + 0.7 * (0.7 * 0.7 / (0.7 * 0.7 + 0.3))
    expected = {"to": 0.5, "is": is_key / 2, "are": (1 - is_key) / 2}
    assert Reader(scfgkit.load("keys.pcfg"), "m.csv").predict("key") == close(expected)
    with pytest.raises(LimitError, match="after 11 words there are 177,147 memories"):
        Reader(scfgkit.load("keys.pcfg"), "m.csv").predict("key " * 11)


def test_a_pattern_has_choices_and_escapes():
    grammar = scfgkit.loads('S -> "_" "x" | "a" "y" | "b" "z" [0.5]')
    assert scfgkit.predict_after(grammar, r"\_|b") == close({"z": 2 / 3, "x": 1 / 3})
    assert scfgkit.predict_after(grammar, "") == close(grammar.predict())


def test_with_no_finite_mean_length_only_an_unknown_number_of_words_is_refused():
    grammar = scfgkit.loads(CRITICAL, warn=False)
    # The chance that a whole sentence is deleted, which solves x = (x² + 1) / 4.
    lost = 2 - math.sqrt(3)
    going_on = (1 - lost) / 0.5
    assert Reader(grammar, "delete=0.5").predict()["</s>"] == close(lost / (lost + going_on))
    assert Reader(grammar, "erase=1").predict("a") == close({"a": 0.25, "b": 0.25, "</s>": 0.5})
    for job in (
        lambda: scfgkit.predict_after(grammar, "... a"),
        lambda: Reader(grammar, "window=1").predict("a"),
        lambda: Reader(grammar, "delete=1").predict(),
        lambda: scfgkit.memory_curve(grammar, 1),
    ):
        with pytest.raises(ScfgError, match="no finite mean length"):
            job()


def test_a_lazy_grammar_takes_no_memory():
    grammar = scfgkit.loads('lazy A\nS -> A(0)\nA(n) -> "a" A(n + 1) | "b"')
    assert pickle.loads(pickle.dumps(Reader(grammar))).surprisals(["a b"])["surprisal"] == pytest.approx([1, 1, 0])
    with pytest.raises(ScfgError, match="a memory needs a plain SCFG"):
        Reader(grammar, "window=2")


def test_a_condition_is_part_of_what_the_reader_knows():
    grammar = scfgkit.load("keys.pcfg").given(length=2)
    assert Reader(grammar, "window=0").predict()["</s>"] == close(1 / 3)


def test_limits(monkeypatch):
    grammar = scfgkit.loads('S -> "a" S [1e-5] | "b" S [0.5] | "c"')
    with pytest.raises(LimitError, match=r"after 17 words there are 131,072 memories.*--draws"):
        Reader(grammar, "erase=0.1").surprisals(["b " * 20 + "c"])
    with pytest.raises(LimitError, match="201 words passes the limit"):
        Reader(grammar, "erase=0.1", draws=5).predict("b " * 201)
    with pytest.raises(LimitError, match="too long or unlikely"):
        scfgkit.predict_after(grammar, "a " * 70)
    assert Reader(grammar, "window=2").surprisals(["a " * 3000 + "c"])["surprisal"][-3] == close(-math.log2(1e-5))
    monkeypatch.setattr(limits, "WINDOW_CONTEXTS", 20)
    with pytest.raises(LimitError, match="allows --up-to 3"):
        scfgkit.memory_curve(grammar, 9)


@pytest.mark.parametrize("memory", ["erase=0.3", "delete=0.2", "decay=0.2"])
def test_draws_are_unbiased_and_their_standard_errors_true(memory):
    grammar = scfgkit.load("forgetting.pcfg")
    exact, row = Reader(grammar, memory).surprisals([NESTED]), Reader(grammar, memory).predict(NESTED[:-2])
    readers = [Reader(grammar, memory, draws=50, seed=seed) for seed in range(12)]
    tables = [reader.surprisals([NESTED]) for reader in readers]
    assert tables[0]["standard_error"][:6] == [0] * 6
    assert tables[0]["surprisal"][:6] == pytest.approx(exact["surprisal"][:6], abs=1e-12)
    for truth, estimates, errors in [
        (exact["surprisal"][7], *([table[name][7] for table in tables] for name in ("surprisal", "standard_error"))),
        (
            row["V"],
            [2 ** -table["pooled_surprisal"][7] for table in tables],
            [readers[0].standard_errors(NESTED[:-2])["V"]],
        ),
    ]:
        assert 0.6 < np.std(estimates) / np.mean(errors) < 1.6
        assert abs(np.mean(estimates) - truth) < 3 * np.mean(errors) / math.sqrt(len(tables))


def test_a_context_has_the_same_draws_wherever_it_stands():
    reader = Reader(scfgkit.load("forgetting.pcfg"), "delete=0.2", draws=10, seed=3)
    rows = pickle.loads(pickle.dumps(reader)).predict_corpus(["N V", NESTED]).probabilities
    assert reader.predict(NESTED[:-2])["V"] == close(rows[3 + 7, reader.vocabulary.index("V")])
    text = scfg("surprisal", "forgetting.pcfg", "-", "--memory", "delete=0.2", "--draws", 10, "--seed", 3, stdin=NESTED)
    assert [float(row["standard_error"]) for row in rows_of(text)] == pytest.approx(
        reader.surprisals([NESTED])["standard_error"]
    )


def test_a_reader_s_rows_score_0_against_itself_and_more_against_another():
    Path("c.txt").write_text("key to doors is\nkeys are\n")
    scfg("predict", "keys.pcfg", "--input", "c.txt", "--memory", "erase=0.5", "-o", "rows.npz")

    def divergence(run, *arguments):
        return json.loads(run(*arguments, "--format", "json").stdout)["divergence"]

    score, evaluate = ["score", "keys.pcfg", "c.txt", "--predictions", "rows.npz"], ["keys.pcfg", "--input", "c.txt"]
    assert divergence(scfg, *score, "--memory", "erase=0.5") == pytest.approx(0, abs=1e-7)
    other = divergence(scfg, *score, "--memory", "erase=0.1")
    assert other > 0.01
    assert divergence(run_srn, "eval", "keys.pcfg@erase=0.5", *evaluate, "--memory", "erase=0.1") == pytest.approx(
        other
    )
    assert divergence(run_srn, "eval", "keys.pcfg", *evaluate) == pytest.approx(0, abs=1e-12)
    assert "cannot be given with a memory" in scfg(*score, "--memory", "erase=0.1", "--blame", status=1).stderr


@pytest.mark.parametrize(("model", "accuracy"), [("", 1), ("@window=3", 1), ("@window=2", 0.5), ("@erase=0.2", 1)])
def test_pairs_on_an_ideal_reader(model, accuracy):
    pairs = ["key to doors is", "key to doors are", "keys to door are", "keys to door is"]
    assert srn.evaluate_pairs(f"keys.pcfg{model}", pairs, first="good")["accuracy"] == [accuracy]


@pytest.mark.parametrize(("grammar", "accuracy"), [("forgetting.pcfg", 1), ("forgetting_final.pcfg", 0)])
def test_a_formula_finds_the_missing_verb_illusion(grammar, accuracy):
    lines = [
        f"1,{name},start,N C N C N V V\n1,{name},next,{word}\n" for name, word in [("whole", "V"), ("short", "</s>")]
    ]
    Path("items.csv").write_text("".join(["item,condition,region,text\n", *lines]))
    suite = ["--suite", "items.csv", "--formula", "(next;%short%) < (next;%whole%)", "--format", "json"]
    assert json.loads(run_srn("eval", grammar, "--memory", "delete=0.2", *suite).stdout)["accuracy"] == accuracy
    own = rows_of(scfg("surprisal", grammar, "items.csv", "--memory", "delete=0.2"))
    as_model = rows_of(run_srn("surprisal", f"{grammar}@delete=0.2", "items.csv", "--against", grammar))
    assert [row["surprisal"] for row in as_model] == [row["surprisal"] for row in own]


def test_srn_takes_a_grammar_or_says_why_not():
    expected = close(Reader(scfgkit.load("keys.pcfg"), "keys_memory.tsv").predict("key"))
    assert json.loads(run_srn("predict", "keys.pcfg@keys_memory.tsv", "key", "--format", "json").stdout) == expected
    assert srn.surprisal_table(scfgkit.load("keys.pcfg"), ["key are"])["surprisal"][1] == math.inf
    assert "none here" in run_srn("predict", "keys.pcfg@window=1", "--memory", "window=2", status=2).stderr
    assert "states" in run_srn("hidden", "keys.pcfg", "keys.pcfg", "-o", "out.tsv", status=1).stderr


def test_closest_finds_the_memory_of_a_reader():
    models = ["forgetting.pcfg@window=2", "forgetting.pcfg@decay=0.2", "forgetting.pcfg"]
    tried = [f"--memory={each}" for each in ("window=1", "window=2", "decay=0.4", "decay=0.2")]
    result = run_srn(
        "closest", *models, "forgetting.pcfg", *tried, "-n", 8, "--draws", 8, "--format", "tsv", "--plot", "c.svg"
    )
    closest = [row["memory"] for row in rows_of(result) if row["closest"].lower() == "true"]
    assert closest == ["window=2", "decay=0.2", "perfect"]
    assert "standard error" in result.stderr
    assert models[0] in Path("c.svg").read_text("utf-8")


def test_several_grammars_share_a_table_and_a_plot():
    rows = rows_of(scfg("memory", "keys.pcfg", "reber", "--up-to", 1, "--plot", "m.svg"))
    assert [row["grammar"] for row in rows] == ["keys.pcfg"] * 2 + ["reber"] * 2
    assert float(rows[3]["surprisal"]) == close(scfgkit.memory_curve(bundled("reber"), 1)["surprisal"][1])
    assert "reber" in Path("m.svg").read_text("utf-8")
