"""A masked model on pairs and suites, against its slow twin."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit
import srn

WORDS = ["dog", "dogs", "barks", "barks,", "Zoë", "rundown", "run.run", "."]


@pytest.fixture
def bert(tiny):
    return tiny("uncased", architecture="bert", masked=True)


def test_each_word_has_the_twin_s_figure(bert, device):
    from tests.reference.slow_masks import SlowMasks

    model, slow = srn.MaskedModel(bert, device=device), SlowMasks(bert)

    @settings(max_examples=10)
    @given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(tuple), min_size=1, max_size=3))
    def check(sentences):
        wanted = [bits for words in sentences for bits in slow.surprisals(words)]
        assert model.read(sentences, False)[0].tolist() == pytest.approx(wanted, abs=1e-3)

    check()


def test_pairs_and_suites_are_judged_on_whole_sentences(bert, pets, srn_command):
    from tests.reference.slow_masks import SlowMasks

    slow, pairs = SlowMasks(bert), scfgkit.minimal_pairs(pets, "agree", 7)
    Path("p.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    texts = [[pair[f"sentence_{kind}"].split() for kind in ("good", "bad")] for pair in pairs]
    bits = [[slow.surprisals(words) for words in both] for both in texts]
    found = json.loads(srn_command("eval", bert, "--masked", "--pairs", "p.jsonl", "--format", "json"))["pairs"][
        "agree"
    ]
    accuracy = pytest.approx(sum(sum(good) < sum(bad) for good, bad in bits) / 7)
    assert found == {"pairs": 7, "accuracy": accuracy, "prefix_pairs": 0, "prefix_accuracy": None}
    rows = [
        {"item": item, "condition": condition, "region": region, "text": " ".join(part)}
        for item, both in enumerate(texts)
        for condition, words in zip(("good", "bad"), both, strict=True)
        for region, part in (("noun", words[:1]), ("rest", words[1:]))
    ]
    holds = srn.evaluate_suite(srn.MaskedModel(bert), rows, "(noun;%bad%) > (noun;%good%)", by="item")["holds"]
    assert holds == [bad[0] > good[0] for good, bad in bits]


def test_what_a_masked_model_cannot_do_is_refused(bert, pets):
    model = srn.MaskedModel(bert)
    for job, message in [
        (lambda: model.read([("dog",) * 300], False), "reads only 256"),
        (lambda: model.read([("dog", "</s>")], False), "has no pseudo-surprisal"),
        (lambda: srn.predict_next(model, "dog"), "does not predict the next word"),
        (lambda: srn.sample(model), "cannot write"),
        (lambda: srn.evaluate_shots(model, pets), "need a model that predicts the next word"),
    ]:
        with pytest.raises(scfgkit.ScfgError, match=message):
            job()
