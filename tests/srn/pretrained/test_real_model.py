"""A published model, with its real tokenizer, against the slow twin. This downloads it."""

import math

import pytest

import srn
from tests.srn.tiny_models import needs_hf

MODEL = "distilbert/distilgpt2"


@needs_hf
def test_distilgpt2():
    from tests.reference.slow_words import SlowWords

    model, slow = srn.Pretrained(MODEL, ["barks", "dog", "dogs", "naïve", "."]), SlowWords(MODEL)
    pieces = ["Dog", " naïve", " barks", "."]
    _, (_, surprisal, _) = model.surprisals(["dog naïve dogs", "dog naïve barks"])
    assert surprisal == pytest.approx(slow.surprisals(pieces, prose=True), abs=1e-3)
    assert -math.log2(model.predict("dog naïve")["barks"]) == pytest.approx(surprisal[2], abs=1e-3)
    assert model._network.widest == 1024
