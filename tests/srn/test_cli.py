import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import scfgkit
import scfgkit.cli
import srn
from srn.cli import main
from tests.srn.conftest import code_blocks, needs_torch
from tests.support import scfg

SMALL = ("oz", "-n", 100)


@pytest.mark.parametrize("page", ["learners.md", "studies.md"])
def test_the_manual_s_examples_run(page, srn_command):
    Path("depth.toml").write_text(code_blocks("studies.md", "toml")[0])
    commands = [shlex.split(line) for block in code_blocks(page, "sh") for line in block.splitlines()]
    assert commands
    for _, *arguments in commands:
        srn_command(*arguments, *(["--jobs", 1] if arguments[0] == "study" else []))
    for code in code_blocks(page, "python"):
        exec(code, {})


def test_help_imports_nothing_heavy():
    code = "import sys, srn.cli; srn.cli.main(['train', '--help'], standalone_mode=False); print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "--epochs" in shown
    assert not {"numba", "torch", "matplotlib"} & set(shown)


def test_train_does_what_the_library_does_and_resumes(srn_command):
    srn_command("train", *SMALL, "--epochs", 2, "--seed", 3, "--hidden", 9, "--option", "memory=[3,4]", "-o", "m.npz")
    srn_command("train", *SMALL, "--epochs", 1, "--rate", 0.1, "--resume", "m.npz", "-o", "m.npz")
    grammar = scfgkit.load("oz")
    corpus = grammar.sample(100, seed=3)
    expected = srn.SRN(grammar.vocabulary, 3, hidden=9).fit(corpus, 2, memory=(3, 4)).fit(corpus, rate=0.1)
    np.testing.assert_equal(srn.load("m.npz").state(), expected.state())
    assert json.loads(srn_command("predict", "m.npz", "dog that", "--format", "json")) == expected.predict("dog that")
    assert len(srn_command("predict", "m.npz", "--top", 3).splitlines()) == 5
    assert "cannot change" in srn_command("train", *SMALL, "--hidden", 5, "--resume", "m.npz", "-o", "m.npz", fails=1)


def test_eval_agrees_with_scoring_a_prediction_file(srn_command):
    text = "dog that dorothy loves bites witch\ntinman thanks wizard .\n"
    srn_command("train", "oz", "--input", "-", "--option", "output=sigmoid", "-o", "m.npz", input=text)
    srn_command("predict", "m.npz", "--input", "-", "-o", "p.npz", input=text)
    evaluated = json.loads(srn_command("eval", "m.npz", "oz", "--input", "-", "--format", "json", input=text))
    scores = scfgkit.score(scfgkit.load("oz"), text.splitlines(), "p.npz")
    assert (evaluated["tokens"], evaluated["divergence"]) == (11, pytest.approx(scores.divergence))


def test_a_learner_is_found_by_its_entry_point(srn_command, folder, monkeypatch):
    (folder / "plug-1.0.dist-info").mkdir()
    (folder / "plug-1.0.dist-info/METADATA").write_text("Name: plug\nVersion: 1.0\n")
    (folder / "plug-1.0.dist-info/entry_points.txt").write_text("[srn.learners]\npairwise = bigram:Bigram\n")
    monkeypatch.syspath_prepend(folder)
    srn_command("train", *SMALL, "--learner", "pairwise", "--option", "smoothing=2", "-o", "m.npz")
    assert srn.load("m.npz").settings == {"smoothing": 2}
    assert "pairwise" in srn_command("list")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--learner lsmt", "did you mean `lstm`"),
        ("--learner nowhere:Net", "No module named 'nowhere'"),
        ("--learner pathlib:Path", "lacks `fit`"),
        ("--option hiden=3", "did you mean `hidden`"),
        ("--learner ngram --rate 0.1", "no setting `rate`"),
        ("--device cuda", "no setting `device`"),
        pytest.param("--learner gru --device abacus", "cannot use the device `abacus`", marks=needs_torch),
        pytest.param("--learner transformer --hidden 10", "multiple of `heads`", marks=needs_torch),
        ("--input missing.txt", "cannot read missing.txt"),
    ],
)
def test_a_bad_option_is_explained_and_spares_the_earlier_model(srn_command, options, message):
    Path("m.npz").write_text("earlier")
    assert message in srn_command("train", *SMALL, *options.split(), "-o", "m.npz", fails=1)
    assert Path("m.npz").read_text() == "earlier"


def test_a_plug_in_is_never_given_an_unknown_word(srn_command):
    plug_in, typo = ("--learner", "bigram:Bigram"), {"input": "dog walks\ndog walsk", "fails": 1}
    srn_command("train", *SMALL, *plug_in, "-o", "m.npz")
    for command in ("train oz -o m.npz", "eval m.npz oz", "predict m.npz -o p.npz"):
        assert re.search("sentence 2.*walsk", srn_command(*command.split(), *plug_in, "--input", "-", **typo))


def test_a_missing_extra_is_named(srn_command, monkeypatch):
    monkeypatch.delitem(sys.modules, "srn.learners.torch_learners", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "extra `torch`" in srn_command("train", *SMALL, "--learner", "lstm", "-o", "m.npz", fails=1)


def test_ctrl_c_spares_the_earlier_model(srn_command, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    Path("m.npz").write_text("earlier")
    monkeypatch.setattr(srn.SRN, "fit", interrupt)
    assert "Interrupted" in srn_command("train", *SMALL, "-o", "m.npz", fails=130)
    assert [path.read_text() for path in Path().glob("*m.npz*")] == ["earlier"]


class TestPairs:
    @pytest.fixture(autouse=True)
    def model(self, folder):
        corpus = ["a é x"] * 2 + ["a b x"] * 3 + ["a é y"] * 2
        srn.PrefixModel(["a", "b", "é", "x", "y", "."]).fit(corpus).save("m.npz")

    def test_whole_sentences_and_prefixes_are_compared(self, srn_command):
        prefix = {"one_prefix_prefix": "a", "one_prefix_word_good": "e\u0301", "one_prefix_word_bad": "b"}
        pairs = [
            {"UID": "one", "sentence_good": "a é x .", "sentence_bad": "a b x .", **prefix},
            {"UID": "two ", "sentence_good": "a b x", "sentence_bad": "a b"},
            {"UID": "two", "sentence_good": "a é x", "sentence_bad": "a\té y"},
        ]
        Path("p.jsonl").write_text("\ufeff" + " \r\n\r\n".join(map(json.dumps, pairs)), encoding="utf-8")
        assert json.loads(srn_command("eval", "m.npz", "--pairs", "p.jsonl", "--format", "json"))["pairs"] == {
            "one": {"pairs": 1, "accuracy": 0, "prefix_pairs": 1, "prefix_accuracy": 1},
            "two": {"pairs": 2, "accuracy": 0.75, "prefix_pairs": 0, "prefix_accuracy": None},
        }

    @pytest.mark.parametrize(
        ("line", "message"),
        [
            ("a x", "p.jsonl:2: expected one JSON object"),
            ('{"sentence_good": "a"}', "p.jsonl:2: this pair has no `sentence_bad`"),
            ('{"sentence_good": "A", "sentence_bad": "b"}', "p.jsonl:2: `A` is not in"),
            ('{"sentence_good": ["a"], "sentence_bad": "b"}', "must be text"),
            ("", "holds no pairs"),
        ],
    )
    def test_a_bad_line_is_named(self, srn_command, line, message):
        Path("p.jsonl").write_text(f"\n{line}\n")
        assert message in srn_command("eval", "m.npz", "--pairs", "p.jsonl", fails=1)

    @pytest.mark.parametrize("name", ["p.jsonl", "p.csv", "p.tsv", "p.json"])
    def test_what_scfg_pairs_writes_reads_back_under_any_name(self, srn_command, name):
        grammar = scfgkit.load("rohde-plaut/e")
        model = srn.NGram(grammar.vocabulary).fit(grammar.sample(300))
        model.save("m.npz")
        pairs = scfgkit.minimal_pairs(grammar, "suits", 12)
        scfg("pairs", "rohde-plaut/e", "--violate", "suits", "-n", 12, "-o", name)
        Path("old.csv").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
        found = srn_command("eval", "m.npz", "--pairs", name, "--format", "json")
        assert found == srn_command("eval", "m.npz", "--pairs", "old.csv", "--format", "json")
        assert json.loads(found)["pairs"]["suits"]["prefix_pairs"] == sum(pair["one_prefix_method"] for pair in pairs)

    def test_empty_cells_are_absent_fields_and_two_prefixes_are_compared(self, srn_command):
        header = "sentence_good,sentence_bad,one_prefix_prefix,one_prefix_word_good,one_prefix_word_bad,"
        header += "two_prefix_prefix_good,two_prefix_prefix_bad,two_prefix_word\n"
        Path("p.csv").write_text(header + "a b x,a é x,,,,a b,a é,x\na b x,b b x,,a,b,,,\n", "utf-8")
        found = json.loads(srn_command("eval", "m.npz", "--pairs", "p.csv", "--format", "json"))["pairs"]["pairs"]
        assert list(found.values()) == [2, 1, 1, 1, 1, 1]
        assert list(found)[-1] == "two_prefix_accuracy"

    def test_without_pairs_a_grammar_is_needed(self, srn_command):
        assert "Missing argument 'G'" in srn_command("eval", "m.npz", fails=2)


@pytest.mark.parametrize(
    "command",
    [
        "predict net.npz --input two.txt -o rows.npz --format json",
        "predict oz --device cuda",
        "eval net.npz --pairs two.txt --first good --extra-words",
        "hidden net.npz oz -n 2 --components 2 3",
        "hidden net.npz oz -n 2 --format json",
        "train oz --learner ngram --steps 2 --test-size 2 --warmup 1 -o counts.npz",
    ],
)
def test_an_option_that_changes_nothing_earns_a_warning(command, folder):
    Path("two.txt").write_text("dog walks\nwalks dog\n")
    srn.SRN(scfgkit.load("oz").vocabulary, hidden=2).save("net.npz")
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert (result.exit_code, len(re.findall("warning: .* changes? nothing", result.stderr))) == (0, 1)


def test_a_suite_may_have_a_column_for_each_region(srn_command):
    Path("wide.csv").write_text("item,condition,noun,verb\n1,good,boy,walks\n1,bad,boy,walk\n")
    options = "--regions", "noun,verb", "--formula", "(verb;%bad%) > (verb;%good%)", "--format", "json"
    assert json.loads(srn_command("eval", "rohde-plaut/e", "--suite", "wide.csv", *options))["correct"] == 1
    assert srn.evaluate_suite("rohde-plaut/e", "wide.csv", options[3], regions=["noun", "verb"])["correct"] == [1]
