import math
from collections import defaultdict
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit import Predictions, ScfgError
from scfgkit.corpora import prediction_shapes
from scfgkit.scoring.scorer import Scorer
from tests.plumbing.kernels import both_ways


@pytest.fixture(scope="module")
def grammar():
    return scfgkit.load("rohde-plaut/e")


@pytest.fixture(scope="module")
def sentences(grammar):
    return grammar.sample(20, seed=1)


@pytest.fixture(scope="module")
def exact(grammar, sentences):
    return grammar.predict_corpus(sentences)


def plain_measures(events):
    """`events` are the exact row, the model's row and the word that came; rows map words to numbers."""
    sums = defaultdict(float)
    for wanted, outputs, word in events:
        model = {key: value / sum(outputs.values()) for key, value in outputs.items()}
        pairs = [(wanted.get(key, 0), value) for key, value in outputs.items()]
        sums["divergence"] += sum(p * math.log(p / model[key]) for key, p in wanted.items() if p)
        sums["cosine"] += sum(p * q for p, q in pairs) / math.hypot(*wanted.values()) / math.hypot(*outputs.values())
        sums["city_block"] += sum(abs(p - q) for p, q in pairs)
        sums["squared_error"] += sum((p - q) ** 2 for p, q in pairs)
        sums["illegal"] += sum(q for key, q in model.items() if not wanted.get(key))
        sums["perplexity"] -= math.log(model[word])
        sums["grammar_perplexity"] -= math.log(wanted[word])
    means = {name: total / len(events) for name, total in sums.items()}
    return {name: math.exp(mean) if "perplexity" in name else mean for name, mean in means.items()} | {
        "tokens": len(events)
    }


def over_categories(grammar, row):
    sums = defaultdict(float)
    for word, value in row.items():
        sums[grammar.categories.get(word, word)] += value
    return sums


@pytest.fixture(scope="module")
def lexical():
    """Its terminals have several words, and cut across its categories."""
    rules = 'S -> N V | N V N [0.3] | "oh" [0.1] | "ah" [0.2]\nN -> "a" [0.7] | "b" [0.2] | "run"\n'
    return scfgkit.loads(f'end "."\n{rules}V -> "run" | "go" | "c" [0.1]')


@settings(max_examples=40)
@given(
    st.booleans(),
    st.integers(0, 10**6),
    st.integers(1, 8),
    st.booleans(),
    st.sampled_from([(), ("zebra", "yak")]),
    st.sampled_from([7, 10**4]),
)
def test_scores_match_their_definitions(grammar, lexical, is_lexical, seed, count, normalised, extra, piece_rows):
    grammar = lexical if is_lexical else grammar
    random, corpus = np.random.default_rng(seed), grammar.sample(count, seed=seed)
    words = random.permutation([*grammar.vocabulary, *extra]).tolist()
    offsets = np.cumsum([0, *map(len, corpus)])
    rows = random.uniform(0.01, 1, (offsets[-1], len(words)))
    rows /= rows.sum(axis=1, keepdims=True) if normalised else 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prediction_shapes, "_CELLS_IN_A_PIECE", piece_rows * len(words))
        model = Predictions(words, rows, offsets)
        scores = asdict(scfgkit.score(grammar, iter(corpus), model, normalised=normalised, extra_words=bool(extra)))

    everything, groups = [], defaultdict(lambda: defaultdict(list))
    for sentence in corpus:
        for position, word in enumerate(sentence):
            outputs = dict(zip(words, rows[len(everything)], strict=True))
            everything.append(event := (dict(grammar.predict(sentence[:position])), outputs, word))
            groups["by_position"][position + 1].append(event)
            groups["by_length"][len(sentence)].append(event)
            groups["by_category"][grammar.categories.get(word, word)].append(event)
    for name, value in plain_measures(everything).items():
        assert scores[name] == pytest.approx(value)
    for grouping, members in groups.items():
        assert scores[grouping] == {key: pytest.approx(plain_measures(events)) for key, events in members.items()}
    summed = [
        (
            over_categories(grammar, wanted),
            over_categories(
                grammar,
                {
                    "other" if key in extra else key: sum(outputs[w] for w in extra) if key in extra else value
                    for key, value in outputs.items()
                },
            ),
            grammar.categories.get(word, word),
        )
        for wanted, outputs, word in everything
    ]
    assert scores["over_categories"] == pytest.approx(plain_measures(summed))


def test_a_case_worked_on_paper():
    coin = scfgkit.loads('S -> "a" [0.75] | "b"')
    scores = scfgkit.score(coin, ["a"], Predictions(["a", "b", "</s>"], [[0.5, 0.5, 0], [0.5, 0, 0.5]], [0, 2]))
    assert scores.divergence == pytest.approx((0.75 * math.log(1.5) + 0.25 * math.log(0.5) + math.log(2)) / 2)
    assert (scores.illegal, scores.city_block, scores.perplexity) == pytest.approx((0.25, 0.75, 2))
    assert list(scores.by_length) == [1]


def test_the_grammar_scores_perfectly_from_memory_a_file_batches_or_as_a_learner(grammar, sentences, exact, tmp_path):
    exact.save(tmp_path / "p.npz")
    for source in (exact, tmp_path / "p.npz", grammar.predict_batches(sentences), grammar):
        scores = scfgkit.score(grammar, sentences, source)
        assert (scores.divergence, scores.cosine, scores.illegal) == pytest.approx((0, 1, 0))
        assert (scores.sentences, scores.perplexity) == (20, pytest.approx(scores.grammar_perplexity))


def test_no_probability_on_a_legal_word_is_infinite_divergence():
    coin = scfgkit.loads('S -> "a" | "b"')
    scores = scfgkit.score(coin, ["a"], Predictions(coin.vocabulary, [[1, 0, 0], [0, 0, 1]], [0, 2]))
    assert (scores.divergence, scores.perplexity, scores.by_position[2].divergence) == (math.inf, 1, 0)


def test_blame_sums_to_the_probability_on_illegal_words(grammar, sentences, exact):
    even = Predictions(
        (*grammar.vocabulary, "zebra"), np.ones((len(exact.probabilities), 27)), exact.offsets, None, False
    )
    scores = scfgkit.score(grammar, sentences, even, blame=True, extra_words=True)
    assert sum(scores.blame.values()) == pytest.approx(scores.illegal)
    assert scores.blame["unknown word"] == pytest.approx(1 / 27)
    assert min(scores.blame["agree"], scores.blame["structure"]) > 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (np.nan, "NaN"),
        (np.inf, "infinity"),
        (-1.5, "negative.*softmax"),
        (0, "all zeros"),
        (0.5, "sums to 13.*--unnormalised"),
    ],
)
def test_a_row_that_is_no_distribution_is_found(grammar, sentences, exact, monkeypatch, row, message):
    monkeypatch.setattr(prediction_shapes, "_CELLS_IN_A_PIECE", 26 * 10)
    rows = exact.probabilities.copy()
    rows[exact.offsets[6] + 1] = row
    with pytest.raises(ScfgError, match=f"sentence 7, token 2 .*{message}"):
        scfgkit.score(grammar, sentences, replace(exact, probabilities=rows))


def test_missing_and_extra_words_are_named(grammar, sentences, exact):
    with pytest.raises(ScfgError, match=r"lacks.*`\.`.*it has `<eos>`"):
        scfgkit.score(grammar, sentences, replace(exact, vocabulary=(*exact.vocabulary[:-1], "<eos>")))
    padded = Predictions((*exact.vocabulary, "<pad>"), np.pad(exact.probabilities, ((0, 0), (0, 1))), exact.offsets)
    with pytest.raises(ScfgError, match=r"`<pad>`.*--extra-words"):
        scfgkit.score(grammar, sentences, padded)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["boy walks"], "cover 2 sentences, and this one has 1"),
        (["boy walks", "cat sings", "dog barks"], "cover 2 sentences, and this one has 3"),
        (["boy walks", "cat chases dog"], "sentence 2 has 4 tokens.*3 rows"),
        (["boy walks", "cat eats"], "sentence 2, token 2 is `eats`.*`sings`"),
        (["boy walks", "cat sing"], "sing"),
    ],
)
def test_the_wrong_corpus_is_noticed(grammar, corpus, message):
    with pytest.raises(ScfgError, match=message):
        scfgkit.score(grammar, corpus, grammar.predict_corpus(["boy walks", "cat sings"]))


def test_a_bare_array_or_an_empty_corpus_is_refused(grammar, sentences, exact):
    with pytest.raises(ScfgError, match=r"expected scfgkit\.Predictions"):
        scfgkit.score(grammar, sentences, exact.probabilities)
    with pytest.raises(ScfgError, match="no sentences"):
        scfgkit.score(grammar, [], grammar)


@pytest.mark.parametrize(("preamble", "length"), [("", 2), ('end "</s>"\n', 3), ('end "."\n', 3)])
def test_a_declared_end_marker_counts_in_the_length(preamble, length):
    grammar = scfgkit.loads(preamble + 'S -> "a" "b"')
    scores = scfgkit.score(grammar, ["a b"], grammar)
    assert list(scores.by_length) == [length] == [grammar.mean_length]
    assert scores.to_frame("length").loc[length, "tokens"] == 3


def test_scores_are_the_same_on_any_cores_compiled_or_not_and_from_arrays_filled_again(lexical, monkeypatch):
    monkeypatch.setattr(prediction_shapes, "_CELLS_IN_A_PIECE", 16 * 20)
    corpus, words = lexical.sample(200), len(lexical.vocabulary)

    class Thrifty:
        vocabulary, buffer = lexical.vocabulary, np.empty((100, words))

        def predict_corpus(self, sentences):
            offsets = np.cumsum([0, *map(len, sentences)])
            self.buffer[:] = np.random.default_rng(offsets).dirichlet(np.ones(words), 100)
            return Predictions(self.vocabulary, self.buffer[: offsets[-1]], offsets)

    compiled, uncompiled = both_ways(lambda: scfgkit.score(lexical, corpus, Thrifty(), jobs=1))
    assert compiled == uncompiled == scfgkit.score(lexical, corpus, Thrifty(), jobs=3)


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1, 1e100])
def test_rows_that_are_spelt_out_score_alike_at_any_scale(lexical, scale):
    corpus = lexical.sample(30)
    exact, scorer = lexical.predict_corpus(corpus), Scorer(lexical, extra_words=False)
    scorer.add(corpus, exact, replace(exact, probabilities=exact.probabilities + 0.1, normalised=False), None)
    scaled = replace(exact, probabilities=(exact.probabilities + 0.1) * scale, normalised=False)
    for name in ("divergence", "cosine", "illegal", "perplexity", "grammar_perplexity"):
        assert getattr(scfgkit.score(lexical, corpus, scaled), name) == pytest.approx(getattr(scorer.scores(), name))


def test_the_first_fault_is_the_one_reported(grammar, monkeypatch):
    monkeypatch.setattr(prediction_shapes, "_CELLS_IN_A_PIECE", 26)
    corpus = ["boy walks"] * 5 + ["boy walk", "boy zebra"]
    even = [Predictions(grammar.vocabulary, np.full((3, 26), 1 / 26), [0, 3])] * 7
    with pytest.raises(ScfgError, match=r"^sentence 6: word 2, `walk`"):
        scfgkit.score(grammar, corpus, even, jobs=3)


@pytest.mark.parametrize(("more", "message"), [(-1, "start token.*end token"), (-2, "start token"), (1, "Neither")])
def test_rows_that_are_off_in_every_sentence_name_the_start_and_end_tokens(grammar, sentences, more, message):
    offsets = np.cumsum([0, *(len(words) + more for words in sentences)])
    with pytest.raises(ScfgError, match=f"^sentence 1 has .* off by as many; .*{message}"):
        scfgkit.score(grammar, sentences, Predictions(grammar.vocabulary, np.full((offsets[-1], 26), 1 / 26), offsets))


@pytest.mark.parametrize("words", [["boy", "chases", "dog"], ("boy", "chases", "dog", ".")])
def test_the_words_of_one_sentence_are_not_taken_for_sentences(grammar, words):
    for call in (grammar.surprisals, grammar.predict_batches, lambda given: [grammar.predict_corpus(given)]):
        with pytest.raises(ScfgError, match=r"the words of one; write \[words\]"):
            list(call(words))
    with pytest.raises(ScfgError, match="the words of one"):
        scfgkit.score(grammar, words, grammar)


def test_sentences_of_one_word_are_still_read(grammar):
    assert len(list(scfgkit.loads('S -> "a" | "b" "a"').surprisals(["b", "a"]))) == 2
    with pytest.warns(UserWarning, match="the words of one"):
        assert [each.surprisal[0] for each in grammar.surprisals(["walks", "chases"])] == [math.inf] * 2
