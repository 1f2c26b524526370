"""The probabilities of words, against enumeration and against a slow twin."""

import itertools
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from srn.pretrained import contexts  # noqa: E402
from srn.pretrained.causal import Pretrained  # noqa: E402
from srn.pretrained.prose import Rendering  # noqa: E402
from tests.reference.slow_words import SlowWords  # noqa: E402
from tests.srn.tiny_models import END, START, save_model, tokenizer_of  # noqa: E402

WORDS = ["dog", "dogs", "Zoë", "barks", "run", "who", ",", ".", "run.", "ëë"]
SENTENCES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(tuple), min_size=1, max_size=4)


def near(expected):
    return pytest.approx(expected, rel=1e-4, abs=2e-4, nan_ok=True)


def bits(model, sentence):
    return next(model.surprisals([sentence])).surprisal.tolist()


def typed(words):
    return [words[0], *(f" {word}" for word in words[1:])]


@pytest.fixture(scope="module")
def model_and_texts(tmp_path_factory):
    """A model of nine tokens, and the probability of each text of five. Each text has one spelling."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    letters = {"a": "a", "b": "b", "A": "A", ".": ".", "Ġa": " a", "Ġb": " b", "Ġ.": " .", "Ġ": " _"}
    backend = Tokenizer(models.Unigram([(token, -1.0) for token in letters]))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token=END, eos_token=END)
    name = save_model(tmp_path_factory.mktemp("model"), tokenizer)
    tokens = torch.tensor([(8, *each) for each in itertools.product(range(9), repeat=5)])
    with torch.no_grad():
        logits = SlowWords(name).network(tokens[::9, :-1]).logits.repeat_interleave(9, dim=0)
    chances = logits.double().softmax(2).gather(2, tokens[:, 1:, None]).prod(dim=1).ravel().tolist()
    texts = map("".join, itertools.product([*letters.values(), "$"], repeat=5))
    return name, dict(zip(texts, chances, strict=True))


class TestEnumeration:
    """A word's probability is that of all the texts that have it there."""

    @staticmethod
    def mass(texts, start, ends):
        pattern = re.compile(f"{re.escape(start)}[{ends}]")
        return sum(chance for text, chance in texts.items() if pattern.match(text))

    @pytest.mark.parametrize("text", ["a", "ab ba", "a b. a", "b . ab"])
    def test_typed_text(self, model_and_texts, text):
        name, texts = model_and_texts
        masses = [1, *(self.mass(texts, " ".join(text.split()[: at + 1]), " $") for at in range(len(text.split())))]
        assert bits(Pretrained(name), text) == near(-np.diff(np.log2(masses)))

    def test_rows_of_prose(self, model_and_texts):
        name, texts = model_and_texts
        rows = Pretrained(name, ["a", "ab", "."]).predict_corpus(["ab"]).probabilities

        def mass(start):
            return self.mass(texts, start, " .$")

        assert rows[0, :3] == pytest.approx([mass("A"), mass("Ab"), mass(".")], rel=1e-4)
        assert rows[1, :3] == pytest.approx(np.array([mass("Ab a"), mass("Ab ab"), mass("Ab.")]) / mass("Ab"), rel=1e-4)
        assert rows.sum(axis=1) == near([1, 1])
        assert rows[:, 3].min() > 0.1


@pytest.mark.parametrize("kind", ["bytes", "pieces", "uncased"])
@pytest.mark.parametrize("subwords", ["word", "sum"])
def test_surprisals_are_the_slow_twin_s(tiny, kind, subwords):
    model, slow = Pretrained(tiny(kind), subwords=subwords), SlowWords(tiny(kind))

    @settings(max_examples=8)
    @given(SENTENCES)
    def check(sentences):
        for words, surprisal, _ in model.surprisals(sentences):
            assert surprisal == near(slow.surprisals(typed(words), whole=subwords == "word"))

    check()


@pytest.mark.parametrize(("kind", "prose"), [("bytes", True), ("bytes", False), ("pieces", True), ("uncased", True)])
def test_rows_are_the_slow_twin_s(tiny, pets, kind, prose):
    model, slow = Pretrained(tiny(kind), pets.vocabulary, prose=prose), SlowWords(tiny(kind))
    sentences = pets.sample(30)
    predictions = model.predict_corpus([*sentences, "dogs who run , bark"])
    for row, before in [(-6, ""), (-3, "Dogs who run" if prose else "dogs who run")]:
        for column, word in enumerate(pets.vocabulary):
            piece = (
                (word.capitalize() if prose else word) if not before else word if prose and word in ".," else f" {word}"
            )
            log = slow.log_probability(before + piece, prose=prose) - slow.log_probability(before, prose=prose)
            assert math.log(predictions.probabilities[row, column]) == near(log)
    picked = predictions.probabilities[np.arange(len(predictions.tokens)), predictions.tokens]
    assert -np.log2(picked[:-6]) == near(np.concatenate([each.surprisal for each in model.surprisals(sentences)]))
    assert predictions.vocabulary[-1] == "<other words>"
    assert model.predict("dogs who run") == pytest.approx(
        dict(zip(predictions.vocabulary, predictions.probabilities[-3], strict=True)), rel=1e-3
    )


@pytest.mark.parametrize(
    ("architecture", "options", "widest"),
    [
        ("llama", {"num_key_value_heads": 1}, 256),
        ("mistral", {"num_key_value_heads": 1, "sliding_window": 9}, 9),
        ("bloom", {}, 0),
    ],
)
def test_other_architectures_share_prefixes_only_as_far_as_they_can(tiny, architecture, options, widest):
    name = tiny(architecture=architecture, **options)
    model, slow = Pretrained(name), SlowWords(name)
    assert model._network.widest == widest
    for words, surprisal, _ in model.surprisals(["dog who barks run", "dog who run", "dog run", "dog who barks dog"]):
        assert surprisal == near(slow.surprisals(typed(words)))


@given(st.lists(st.lists(st.integers(0, 2), max_size=12), max_size=30), st.sampled_from([0, 5, 16]), st.data())
def test_packs_hold_each_node_once_and_after_its_ancestors(texts, widest, data):
    trie = contexts.Contexts(9, 8)
    for tokens in texts:
        assert trie.text(trie.after_all(trie.first, tokens))[-4:] == [9, *tokens][-4:]
    wanted = np.array(data.draw(st.lists(st.booleans(), min_size=len(trie), max_size=len(trie))))
    packs = list(trie.packs(wanted, widest))
    needed = {each for node in np.flatnonzero(wanted) for each in trie.path(node)}
    assert sorted(node for pack in packs for node in pack.nodes[pack.repeated :]) == sorted(needed)
    for nodes, _, is_chain in packs:
        assert is_chain == (nodes == trie.path(nodes[-1]))
        assert len(nodes) <= (8 if is_chain else widest)
        assert all(set(trie.path(node)) <= set(nodes[: place + 1]) for place, node in enumerate(nodes))


def test_a_shared_prefix_is_computed_once(tiny):
    model, read = Pretrained(tiny()), []
    model._model.network.register_forward_pre_hook(
        lambda _, __, given: read.append(given["input_ids"].numel()), with_kwargs=True
    )
    list(model.surprisals([f"a who who who who {word}" for word in ["dog", "dogs", "run", "runs", "dog"]]))
    assert sum(read) == 1 + 5 + 4


def test_a_long_text_slides_and_is_never_cut(tmp_path, caplog):
    tokenizer = tokenizer_of("bytes", WORDS)
    tokenizer.backend_tokenizer.enable_truncation(5)
    name, words = save_model(tmp_path, tokenizer, window=8), ["dog", "who", "barks", "Zoë", "run", "dogs", "barks"]
    assert bits(Pretrained(name), words) == near(SlowWords(name, window=8).surprisals(typed(words)))
    assert "window slides" in caplog.text


def test_without_a_start_token_the_first_word_is_nan(tmp_path, tiny, pets, caplog):
    tokenizer = tokenizer_of("bytes", pets.vocabulary)
    tokenizer.bos_token = None
    name = save_model(tmp_path, tokenizer)
    first, second = bits(Pretrained(name), "dog run")
    assert math.isnan(first)
    assert second > 0
    assert "no start token" in caplog.text
    with pytest.raises(scfgkit.ScfgError, match="--start-token"):
        Pretrained(name, pets.vocabulary).predict_corpus(["dog runs"])
    assert bits(Pretrained(name, start_token=START), "dog run") == near(bits(Pretrained(tiny()), "dog run"))


def test_entropy_is_of_the_first_token_given_that_a_word_starts(tiny):
    slow, (_, _, entropy) = SlowWords(tiny()), next(Pretrained(tiny()).surprisals(["dog run"]))
    later = np.array(
        [p for token, p in enumerate(slow.next_token(slow.tokens("dog"))) if slow.ends_a_word(token, False)]
    )
    assert entropy == near(
        [-(row * np.log2(row)).sum() for row in (np.array(slow.next_token([])), later / later.sum())]
    )


def test_a_special_token_that_is_typed_is_text(tiny):
    assert bits(Pretrained(tiny(), subwords="sum"), END)[0] > 3 * math.log2(256)


def test_an_undeclared_end_is_a_full_stop_or_the_end_of_the_text(tiny):
    slow, words = SlowWords(tiny()), ["dog", "run", "</s>"]
    assert bits(Pretrained(tiny(), words), "dog run") == near(slow.surprisals(["Dog", " run", "."], prose=True))
    row = slow.next_token(slow.tokens("dog"))
    ending = row[slow.tokenizer.eos_token_id] / sum(p for token, p in enumerate(row) if slow.ends_a_word(token, False))
    assert bits(Pretrained(tiny(), words, prose=False), "dog")[1] == near(-math.log2(ending))


def test_prose_never_gives_two_words_one_spelling():
    prose = Rendering(True, ["bill", "Bill", "élan", ",", "?", "</s>"])
    assert prose.text(("bill", ",", "Bill", "?", "</s>")) == "bill, Bill?"
    assert prose.text(("élan",)) == "Élan"


def test_a_token_over_two_words_is_split_with_a_warning(tmp_path, caplog):
    from tokenizers import Tokenizer, models

    backend = Tokenizer(models.Unigram([(token, -1.0) for token in ["a", "b", " a", " b", "b b", " "]]))
    name = save_model(tmp_path, transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token=START))
    slow = SlowWords(name)
    expected = [-math.log2(slow.next_token([])[1]), -math.log2(slow.next_token([1])[3])]
    assert bits(Pretrained(name, subwords="sum"), "b b") == near(expected)
    assert "as one token" in caplog.text
    with pytest.raises(scfgkit.ScfgError, match="cannot read `c`"):
        bits(Pretrained(name), "c")


@pytest.mark.parametrize(
    ("words", "message"),
    [(["dog", "Dog", "."], "cannot tell `dog` from `Dog`"), (["dog", "fox", "."], "not know `fox`")],
)
def test_rows_are_refused_for_words_that_the_model_cannot_tell_apart(tiny, words, message):
    with pytest.raises(scfgkit.ScfgError, match=message):
        Pretrained(tiny("uncased"), words).predict_corpus(["dog"])


def test_unknown_and_dropped_words_are_never_passed_over(tiny, caplog):
    model = Pretrained(tiny("uncased"))
    bits(model, "dog fox")
    assert "does not know `fox`" in caplog.text
    with pytest.raises(scfgkit.ScfgError, match="drops the word"):
        bits(model, "dog \u200b run")


@pytest.mark.parametrize("kind", ["bytes", "uncased"])
def test_the_search_finds_the_likeliest_words(tiny, pets, kind):
    model = Pretrained(tiny(kind))
    *found, (other, rest) = model.predict("dog", top=3).items()
    assert (len(found), other, rest) == (3, "<other words>", near(1 - sum(chance for _, chance in found)))
    assert [-math.log2(chance) for _, chance in found] == near([bits(model, f"dog {word}")[1] for word, _ in found])
    rivals = set(pets.vocabulary) - {word for word, _ in found}
    assert all(2 ** -bits(model, f"dog {word}")[1] <= found[-1][1] * 1.001 for word in rivals)


def test_states_are_those_of_each_word_s_last_token(tiny, pets):
    model, slow = Pretrained(tiny(), pets.vocabulary), SlowWords(tiny())
    with torch.no_grad():
        layers = slow.network(
            torch.tensor([[slow.start, *slow.tokens("Dog barks.")]]), output_hidden_states=True
        ).hidden_states
    places = [len(slow.tokens(text)) for text in ("Dog", "Dog barks", "Dog barks.")]
    assert model.states_after(["dog runs", "dog barks"])[3:] == near(layers[2][0, places].numpy())
    assert model.states_after(["dog barks"], 1) == near(layers[1][0, places].numpy())
    with pytest.raises(scfgkit.ScfgError, match="layers are 0"):
        model.states_after(["dog barks"], 3)
