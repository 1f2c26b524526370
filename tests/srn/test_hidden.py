import csv
import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import scfgkit
import srn
from srn.hidden.picture import hidden_figure
from srn.hidden.probe import fit_logistic, probe
from srn.hidden.states import principal_components
from srn.models import registry
from tests.srn.conftest import TORCH_LEARNERS
from tests.srn.tiny_models import causal_model, needs_hf

GRAMMAR = """
end "."
table Noun
  | word | number |
  | dog  | sg     |
  | =$x$ | sg     |
  | cats | pl     |
table Verb
  | sg   | pl  |
  | sees | see |
S -> NP(n) {v[n.number]}  for n in Noun, v in Verb
NP(n) -> {n} | {n} RC(n) [0.4]
RC(n) -> "who" {v[n.number]} NP(o)  for v in Verb, o in Noun
"""
SENTENCE = "dog who sees cats who see =$x$ sees"


@pytest.fixture
def net(folder):
    Path("g.grammar").write_text(GRAMMAR)
    net = srn.SRN(scfgkit.loads(GRAMMAR).vocabulary, hidden=8)
    net.save("net.npz")
    return net


def table(text, delimiter="\t"):
    rows = list(csv.DictReader(text.splitlines(), delimiter=delimiter))
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    states = np.array([columns[name] for name in columns if name[0] == "h"], float).T
    return {name: " ".join(cell or "-" for cell in cells) for name, cells in columns.items()}, states


def test_a_table_has_each_word_s_labels_and_the_state_after_it(net, srn_command):
    labels = ("--label", "depth.RC", "--label", "RC.n.number")
    columns, states = table(srn_command("hidden", "net.npz", "g.grammar", SENTENCE, *labels))
    assert columns["token"] == f"{SENTENCE} ."
    assert columns["token_id"] == "1 2 3 4 5 6 7 8 9"
    assert columns["category"] == "Noun who Verb Noun who Verb Noun Verb ."
    assert columns["depth"] == "2 3 3 4 5 5 6 1 0"
    assert columns["depth.RC"] == "0 1 1 1 2 2 2 0 0"
    assert columns["NP.n"] == "dog dog dog cats cats cats =$x$ - -"
    assert columns["RC.n.number"] == "- sg sg sg pl pl pl - -"
    np.testing.assert_allclose(states[:-1], net.hidden_states([SENTENCE])[1:], rtol=1e-5)


def test_a_sample_and_the_same_sentences_from_a_file_give_one_table(net, srn_command):
    Path("c.txt").write_text("".join(" ".join(words) + "\n" for words in scfgkit.loads(GRAMMAR).sample(30, 4)))
    srn_command("hidden", "net.npz", "g.grammar", "-n", 30, "--seed", 4, "-o", "a.csv", "--layer", "bottleneck")
    srn_command("hidden", "net.npz", "g.grammar", "--input", "c.txt", "-o", "b.csv", "--layer", "bottleneck")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    columns, states = table(Path("a.csv").read_text("utf-8-sig"), ",")
    assert "'=$x$" in columns["token"]
    assert states.shape[1] == 10


@pytest.mark.parametrize("name", ["srn", *TORCH_LEARNERS, pytest.param("hf", marks=needs_hf)])
def test_every_network_can_be_drawn_and_probed(name, net, srn_command):
    model = causal_model(Path("tiny"), net.vocabulary) if name == "hf" else "other.npz"
    if name != "hf":
        registry.find(name)(net.vocabulary).save(model)
    options = ("-n", 60, "-o", "p.svg", "--probe", "category", "--format", "json")
    found = json.loads(srn_command("hidden", model, "g.grammar", "cats sees", *options))["category"]
    assert found["accuracy"] > 0.85 > 0.55 > found["shuffled"]
    assert (found["values"], found["by_word"]) == (4, 1)
    assert "2 sees" in Path("p.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--probe", "NP.n.numbr"], 1, "did you mean `NP.n.number`"),
        (["--probe", "depth.S", "-n", 2], 1, "needs 5 distinct sentences"),
        (["--probe", "depth.RC", "--count", "RC=0", "-n", 20], 1, "no label `depth.RC`"),
        (["--probe", "RC.n.number", "--match", "dog who _ _ _", "-n", 20], 1, "needs 5 distinct"),
        (["dog see"], 1, "cannot be parsed"),
        (["dgo sees", "-o", "p.png"], 1, "did you mean `dog`"),
        (["--layer", "1"], 1, "`embedding`, `hidden`, `bottleneck`"),
        (["-o", "p.png", "--components", 1, 9, "-n", 9], 1, "no component 9"),
        (["-o", "p.npz"], 2, "must end in"),
        (["-o", "g.grammar"], 1, "also an input"),
    ],
)
def test_a_mistake_is_named(net, srn_command, arguments, status, message):
    assert message in srn_command("hidden", "net.npz", "g.grammar", *arguments, fails=status)


def test_every_layer_that_is_named_is_probed_and_written(net, srn_command):
    command, layers = ("hidden", "net.npz", "g.grammar", "-n", 30), ("--layer", "embedding", "--layer", "hidden")
    found = json.loads(srn_command(*command, *layers, "--probe", "depth", "--format", "json"))["depth"]
    for row in srn.probe(net, scfgkit.loads(GRAMMAR), ["depth"], sentences=30, layers=layers[1::2]).rows():
        assert found[row["layer"]] == {name: row[name] for name in list(row)[2:]}
    assert found["embedding"]["accuracy"] != found["hidden"]["accuracy"]
    written = list(csv.DictReader(srn_command(*command, *layers).splitlines(), delimiter="\t"))
    given = srn.HiddenStates("net.npz", scfgkit.loads(GRAMMAR), 30).table(layers=layers[1::2])
    assert list(written[0]) == list(given)
    assert [float(row["hidden.h8"]) for row in written] == pytest.approx(given["hidden.h8"], rel=1e-5)
    assert "shows one --layer" in srn_command(*command, *layers, "-o", "p.png", fails=2)


def test_a_learner_that_counts_has_no_states(net, srn_command):
    srn.NGram(net.vocabulary).save("ngram.npz")
    assert "no hidden states" in srn_command("hidden", "ngram.npz", "g.grammar", fails=1)


@settings(max_examples=15)
@given(st.integers(2, 6), st.integers(0, 99))
def test_components_match_the_singular_value_decomposition(units, seed):
    states = np.random.default_rng(seed).normal(size=(40, units)) * np.arange(1, units + 1) + 3
    found = principal_components(states)
    left, values, _ = np.linalg.svd(states - states.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(found.project(states)), np.abs(left * values), atol=1e-8)
    np.testing.assert_allclose(found.shares, values**2 / (values**2).sum())


def test_the_picture_shows_the_path_and_puts_like_words_together():
    corpus = [("a", "x", "b", "y", ".")] * 2
    states = np.array([[0, 0], [10, 1], [0.5, 0], [11, 1], [30, 0]] * 2)
    figure, numbers = hidden_figure(corpus, states, {("b", "."): states[[2, 4]]}, {}, (1, 2))
    dots = figure.subfigs[0].axes[0].collections[1].get_offsets().tolist()
    assert [[row["x"], row["y"]] for row in numbers.rows() if row["panel"] == "b ."] == dots
    path, tree = figure.axes
    np.testing.assert_allclose(path.collections[1].get_offsets()[:, 0], states[[2, 4], 0] - 10.3, atol=0.01)
    order = "".join(label.get_text() for label in tree.get_yticklabels())
    assert order in ("abxy.", ".yxba")


def test_the_regression_matches_statsmodels():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(200, 3))
    labels = (random.random(200) < expit(inputs @ [1, -2, 0])).astype(int)
    # With two values, the weights are equal and opposite, so their difference bears half the penalty.
    expected = sm.GLM(labels, inputs, sm.families.Binomial()).fit_regularized(alpha=0.5 / 200, L1_wt=0).params
    np.testing.assert_allclose(np.diff(fit_logistic(inputs, labels, 2))[:, 0], expected, atol=2e-3)


def test_a_probe_gains_nothing_from_copies_of_a_sentence():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 4)
    states, labels = random.normal(size=(80, 100))[groups], random.integers(2, size=80)[groups]
    assert probe(states, labels, groups * 0, np.arange(320), 0).accuracy > 0.95
    assert probe(states, labels, groups * 0, groups, 0).accuracy < 0.7
