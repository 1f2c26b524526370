"""Text that a pretrained model writes."""

import json

import numpy as np
import pytest

import scfgkit
import srn
from srn.pretrained.prose import Rendering
from tests.srn.tiny_models import save_model


def test_a_model_of_whole_words_writes_by_its_own_rows(tiny, pets, folder, device):
    """The twin draws with the same random numbers, from rows for which the whole text is read."""
    import transformers

    from tests.reference.slow_words import SlowWords

    pets.save_tokenizer("m")
    name = save_model("m", transformers.PreTrainedTokenizerFast.from_pretrained("m"))
    model, slow = srn.Pretrained(name, pets.vocabulary, device=device), SlowWords(name)
    texts = srn.sample(model, 12, 5, temperature=2, prefix="dog runs . dogs", max_words=6)
    for number, text in enumerate(texts):
        random, words = np.random.default_rng([5, number]), []
        while len(words) < 7 and not {".", "</s>"} & set(words):
            totals = np.sqrt(slow.next_token(slow.tokens(" ".join(["dog runs . dogs", *words])))).cumsum()
            words.append(slow.texts[totals.searchsorted(random.random() * totals[-1])])
        is_cut = "." not in words and "</s>" not in words[:6]
        assert text == ("dogs", *(words[:6] if is_cut else words + ["."] * ("." not in words)))
        assert (type(text) is scfgkit.Unfinished) == is_cut
    assert {type(text) for text in texts} == {tuple, scfgkit.Unfinished}


def test_the_prefix_s_last_word_stays_whole_and_a_full_window_cuts_a_text_off(tiny, srn_command, pets_file):
    name = tiny(window=14)
    texts = srn.sample(name, 20, prefix="dog")
    assert {text[0] for text in texts} == {"dog"}
    assert scfgkit.Unfinished in set(map(type, texts))
    assert srn.sample(name, 5, prefix="dog") == texts[:5]
    assert "reads only 14" in srn_command("sample", name, "--prefix", "dog " * 20, fails=1)
    judged = json.loads(srn_command("sample", name, "--against", pets_file, "--format", "json"))
    assert (judged["grammatical"], sum(judged["causes"].values())) == (0, 10)


@pytest.mark.parametrize("end", [".", "</s>"])
def test_prose_is_read_back_as_the_words_that_it_was_written_from(end):
    rendering = Rendering(True, ("bill", "Bill", "dog", "U.S.", ",", "Zoë", end))
    for text in ("dog , Zoë U.S. , dog", "bill Bill", "Bill bill", "U.S."):
        words = [*text.split(), end]
        assert rendering.words(rendering.text(words), True) == words
    assert rendering.words("Cat, Dog", True) == ["Cat", ",", "Dog"]
