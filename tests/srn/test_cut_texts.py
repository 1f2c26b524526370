"""Texts that were cut off are sampled, filed, trained on and scored as such."""

import json
import math

import numpy as np
import pytest

import scfgkit
import srn
from scfgkit import Unfinished
from tests.own_languages import OnlySampled
from tests.support import close, scfg

NESTED = 'S -> "a" S "b" [0.6] | "c"'


@pytest.mark.parametrize(
    "grammar", [scfgkit.loads(NESTED), scfgkit.loads(f'end "."\n{NESTED}'), scfgkit.load(OnlySampled)]
)
@pytest.mark.parametrize("cut", [3, 4])
def test_a_cut_sample_is_the_beginnings_of_the_whole_one(grammar, cut):
    wholes, texts = grammar.sample(60), grammar.given(cut=cut).sample(60)
    assert texts == [words[:cut] for words in wholes]
    assert [type(words) is Unfinished for words in texts] == [len(words) > cut for words in grammar.closed(wholes)]
    assert len(set(grammar.given(cut=cut).sample(2, unique=True, exclude=[wholes[0]])) - {texts[0]}) == 2


def test_conditions_come_before_the_cut():
    assert set(scfgkit.loads(NESTED).given(cut=3).given(length="5..").sample(50)) == {("a", "a", "a"), ("a", "a", "c")}


def test_no_end_is_scored_after_an_unfinished_text():
    grammar, texts = scfgkit.loads(NESTED), [Unfinished(["a", "a"]), ("c",)]
    assert grammar.log_probability(texts[0]) == close(math.log(0.36))
    assert [each.words for each in grammar.given(cut=2).surprisals(["a a", "c"])] == [("a", "a"), ("c", "</s>")]
    scores = scfgkit.score(grammar, texts, srn.NGram(grammar.vocabulary))
    assert (scores.tokens, sorted(scores.by_length)) == (4, [1, 2])
    assert scfgkit.score(grammar.given(cut=2), ["a a", "c"], srn.NGram(grammar.vocabulary)) == scores
    for job in [
        grammar.parse,
        lambda words: grammar.predict_corpus([words], masked=True),
        lambda words: scfgkit.fit_weights(grammar, [words]),
    ]:
        with pytest.raises(scfgkit.ScfgError, match="needs whole sentences"):
            job(texts[0])
    with pytest.raises(scfgkit.ScfgError, match="needs whole sentences"):
        scfgkit.negative_examples(grammar.given(cut=2), 1)


@pytest.mark.parametrize(
    ("name", "settings", "epochs"),
    [("NGram", {}, 1), ("SRN", {"hidden": 8, "rate": 0.02}, 6), ("LSTM", {"rate": 0.05, "hidden": 8}, 6)],
)
def test_no_end_is_learnt_and_the_next_text_starts_afresh(name, settings, epochs, tmp_path):
    if name == "LSTM":
        pytest.importorskip("torch")
    texts = [Unfinished(["a", "b", "b"])] * 200
    getattr(srn, name)(("a", "b", "</s>"), **settings).fit(texts, epochs).save(tmp_path / "model.npz")
    model = srn.load(tmp_path / "model.npz")
    assert model.predict("")["a"] > 0.9
    assert model.predict("a b b")["</s>"] < 0.05
    rows = model.predict_corpus(texts[:2]).probabilities
    assert rows.argmax(axis=1).tolist() == [0, 1, 1] * 2


@pytest.mark.parametrize("name", ["texts.csv", "texts.tsv", "texts.jsonl", "texts.json"])
def test_a_table_says_which_texts_are_unfinished(name, tmp_path):
    scfg("sample", "dyck", "--cut", 4, "-n", 30, "-o", tmp_path / name)
    read, drawn = list(scfgkit.read_sentences(tmp_path / name)), scfgkit.load("dyck").given(cut=4).sample(30)
    assert [(type(words), words) for words in read if words != ("</s>",)] == [
        (type(words), words) for words in drawn if words
    ]


def test_plain_text_needs_the_option_again(tmp_path):
    assert "give --cut 3" in scfg("sample", "dyck", "--cut", 3, "-o", tmp_path / "texts.txt").stderr
    (tmp_path / "marks.csv").write_text("sentence,unfinished\na,maybe\n")
    with pytest.raises(scfgkit.ScfgError, match="`unfinished` must be 1"):
        list(scfgkit.read_sentences(tmp_path / "marks.csv"))


@pytest.mark.parametrize(("name", "header"), [("texts.txt", ""), ("texts.csv", "sentence\n")])
def test_surprisal_stops_an_unmarked_text_at_the_cut(name, header, tmp_path):
    grammar, path = tmp_path / "nested.grammar", tmp_path / name
    grammar.write_text(NESTED)
    path.write_text(f"{header}a a\nc\na c b\n")
    rows = json.loads(scfg("surprisal", grammar, path, "--cut", 2, "--by", "sentence", "--format", "json").stdout)
    assert [2 ** -row["surprisal"] for row in rows] == close([0.36, 0.4, 0.24])
    cut = scfgkit.load(grammar).given(cut=2)
    table = srn.surprisal_table(srn.NGram(cut.vocabulary), path, against=cut)
    assert table["token"] == ["a", "a", "c", "</s>", "a", "c"]


@pytest.mark.parametrize("model", ["model.npz", "nested.grammar"])
def test_a_model_alone_takes_the_cut(model, folder, srn_command):
    (folder / "nested.grammar").write_text(NESTED)
    (folder / "texts.txt").write_text("a a\nc\na c b\n")
    srn.NGram(scfgkit.loads(NESTED).vocabulary).save("model.npz")
    rows = json.loads(srn_command("surprisal", model, "texts.txt", "--cut", 2, "--format", "json"))
    assert [row["token"] for row in rows] == ["a", "a", "c", "</s>", "a", "c"]
    srn_command("predict", model, "--input", "texts.txt", "--cut", 2, "-o", "rows.npz")
    assert scfgkit.load_predictions("rows.npz").offsets.tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("end", ["", 'end "."\n'])
def test_a_model_s_texts_stop_at_the_cut(end, folder, srn_command):
    grammar = scfgkit.loads(end + NESTED)
    expected = [
        (type(words) is Unfinished, words[:3]) for words in grammar.given(cut=3).closed(srn.sample(grammar, 30))
    ]
    for texts in [srn.sample(grammar, 30, cut=3), srn.sample(grammar.given(cut=3), 30)]:
        assert [(type(words) is Unfinished, words) for words in grammar.closed(texts)] == expected
    srn.NGram(grammar.vocabulary).save("model.npz")
    assert srn_command("sample", "model.npz", "-n", 1, "--prefix", "a b", "--cut", 2) == "a b\n"
    assert "runs past --cut 1" in srn_command("sample", "model.npz", "--prefix", "a b", "--cut", 1, fails=1)


def test_python_warns_of_an_unmarked_cut(caplog):
    srn.train(scfgkit.loads(NESTED), "ngram", sentences=[Unfinished(["a", "a"]), "c"], epochs=1)
    assert not caplog.text
    srn.train(scfgkit.loads(NESTED), "ngram", sentences=["a a", "c"], epochs=1)
    assert "give --cut 2" in caplog.text


@pytest.mark.parametrize(
    ("texts", "cut"), [([Unfinished(["a", "a"]), ("c",)], None), (["a a", "c"], 2), (["a a c b b", "c"], 2)]
)
def test_no_end_is_scored_or_counted_in_a_table_of_surprisals(texts, cut):
    grammar = scfgkit.loads(NESTED).given(cut=cut)
    for options in [{"cut": cut}, {"against": grammar}]:
        table = srn.surprisal_table(srn.NGram(grammar.vocabulary), texts, frequencies=iter(texts), **options)
        assert table["token"] == ["a", "a", "c", "</s>"]
        assert table["log_frequency"] == close(np.log2([3 / 4, 3 / 4, 2 / 4, 2 / 4]).tolist())


def test_regions_are_not_cut():
    cut, row = scfgkit.loads(NESTED).given(cut=2), {"item": 1, "condition": "x", "region": 1, "text": "a c b"}
    with pytest.raises(scfgkit.ScfgError, match="cannot stop a text that has regions"):
        srn.surprisal_table(srn.NGram(cut.vocabulary), [row], against=cut)


def test_a_row_of_two_sentences_beside_an_unfinished_one(tmp_path):
    (tmp_path / "nested.grammar").write_text(NESTED)
    (tmp_path / "texts.csv").write_text("sentence,unfinished\na a,1\nc </s> c,0\n")
    found = scfg("surprisal", tmp_path / "nested.grammar", tmp_path / "texts.csv", "--format", "json")
    assert [2 ** -row["surprisal"] for row in json.loads(found.stdout)] == close([0.6, 0.6, 0.4, 1, 0.4, 1])


def test_a_split_of_cut_texts(tmp_path):
    manifest = scfgkit.split(scfgkit.load("oz").given(cut=5), tmp_path, 40)
    assert "--cut 5" in manifest["command"]
    for record in map(json.loads, (tmp_path / "train.jsonl").read_text().splitlines()):
        assert record["unfinished"] == (len(record["sentence"].split()) == 5 and not record["sentence"].endswith("."))
    assert np.isfinite(
        [scfgkit.load("oz").log_probability(each) for each in scfgkit.read_sentences(tmp_path / "test.jsonl")]
    ).all()


def test_a_study_of_a_python_language_takes_cuts_and_even_lengths(tmp_path):
    (tmp_path / "study.toml").write_text("""
        replications = 1
        conditions.abc.grammar = "tests.own_languages:AnBnCn"
        regimens.cut.stages = [{ sentences = 50, epochs = 1, cut = 2 }]
        learners.prefix = {}
        test_sets.even = { sentences = 5, even_lengths = "3..12" }
        test_sets.cut = { sentences = 5, cut = 2 }
    """)
    results = srn.run_study(tmp_path / "study.toml", tmp_path / "out")
    assert dict(zip(results["test_set"], results["tokens"], strict=True))["cut"] == 10


def test_a_study_cuts_the_texts_of_a_file(tmp_path):
    (tmp_path / "nested.grammar").write_text(NESTED)
    (tmp_path / "texts.txt").write_text("a a\nc\n")
    (tmp_path / "study.toml").write_text("""
        replications = 1
        conditions.nested.grammar = "nested.grammar"
        regimens.once.stages = [{ sentences = 20, epochs = 1 }]
        learners.ngram = {}
        test_sets.cut = { file = "texts.txt", cut = 2 }
        test_sets.whole = { file = "texts.txt", cut = 2, reference = "condition" }
    """)
    assert set(srn.run_study(tmp_path / "study.toml", tmp_path / "out")["tokens"]) == {4}


def test_a_study_knows_which_texts_of_a_table_are_unfinished(tmp_path):
    (tmp_path / "nested.grammar").write_text(NESTED)
    study = 'conditions.n.grammar = "nested.grammar"\nlearners.grammar = {}\ntest_sets.t.file = "texts.csv"\n'
    (tmp_path / "study.toml").write_text(study)
    (tmp_path / "texts.csv").write_text("sentence,unfinished\nc,0\n")
    srn.run_study(tmp_path / "study.toml", tmp_path / "out")
    (tmp_path / "texts.csv").write_text("sentence,unfinished\nc,1\n")
    with pytest.raises(scfgkit.ScfgError, match="differs in `test_sets"):
        srn.run_study(tmp_path / "study.toml", tmp_path / "out")
    (tmp_path / "study.toml").write_text(f'{study}stimuli.s.file = "texts.csv"')
    with pytest.raises(scfgkit.ScfgError, match="csv:2: this text was cut off"):
        srn.run_study(tmp_path / "study.toml", tmp_path / "other")
