"""Each kind of memory against a listing of a finite language, and the chart against matrices on recursive grammars."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit import Reader, SentenceError
from scfgkit.memory import averaging, chart
from tests.reference import slow_memory
from tests.reference.random_scfgs import WORDS, Plain, with_lexicon
from tests.reference.slow_scfg import rules_of
from tests.support import close

fewer = settings(max_examples=settings.default.max_examples // 8)
rates = st.sampled_from([0.3, 0.125, 0.9, 1, 0])


@st.composite
def finite_languages(draw):
    """A grammar with empty rules, ambiguity and words that it cannot tell apart; and its sentences."""
    rules, languages = [(3, ("c",), 0.75), (3, ("d",), 0.25)], {3: {("c",): 0.75, ("d",): 0.25}}
    for head in (2, 1, 0):
        symbols = st.sampled_from([*range(head + 1, 4), *range(head + 1, 3), "a", "b"])
        sides = draw(st.lists(st.lists(symbols, max_size=3 - head // 2), min_size=2, max_size=3))
        weights, languages[head] = [draw(st.integers(1, 4)) for _ in sides], defaultdict(float)
        for side, weight in zip(sides, weights, strict=True):
            rules.insert(0, (head, tuple(side), weight / sum(weights)))
            strings = [((), weight / sum(weights))]
            for part in (languages.get(symbol, {(symbol,): 1}) for symbol in side):
                strings = [(one + other, p * q) for one, p in strings for other, q in part.items()]
            for words, probability in strings:
                languages[head][words] += probability
        assume(len(languages[head]) < 60 and max(map(len, languages[head])) <= 6)
    assume(max(map(len, languages[0])) > 1)
    return Plain(rules), languages[0]


def tables(words):
    changes = st.dictionaries(st.sampled_from([*words, "_", ""]), st.sampled_from([0.5, 0.125]), min_size=1, max_size=2)
    return st.dictionaries(st.sampled_from(words), changes | st.just({"": 1.0}), min_size=1)


def reader_with(grammar, memory):
    if not isinstance(memory, dict):
        return Reader(grammar, memory)
    rows = [f"{word}\t{kept}\t{chance}\n" for word, row in memory.items() for kept, chance in row.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "memory.tsv").write_text("".join(["word\tkept_as\tchance\n", *rows]), "utf-8")
        return Reader(grammar, Path(folder, "memory.tsv"))


@pytest.mark.parametrize("kind", ["window", "erase", "delete", "decay", "table"])
@fewer
@given(listed=finite_languages(), data=st.data())
def test_against_a_listing(kind, listed, data):
    plain, language = listed
    grammar = plain.load()
    words = grammar.vocabulary[:-1]
    numbers = st.integers(0, 4) if kind == "window" else rates
    memory = data.draw(tables(words)) if kind == "table" else f"{kind}={data.draw(numbers)}"
    any_string = data.draw(st.lists(st.sampled_from(words), max_size=4))
    texts = [(*each, "</s>") for each in [*sorted(language, key=len)[-3:], any_string]]
    counts = slow_memory.joint(language, memory)
    slow = [slow_memory.figures(counts, memory, text[:at], word) for text in texts for at, word in enumerate(text)]
    figures, rows = reader_with(grammar, memory).measure(texts, rows=True)
    assert rows == close(np.array([[row.get(word, 0) for word in grammar.vocabulary] for row, _ in slow]))
    expected = np.array([each for _, each in slow]).T
    assert np.array(list(figures.values())) == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


@fewer
@given(finite_languages())
def test_the_curve_against_a_listing(listed):
    plain, language = listed
    expected = [slow_memory.mean_surprisal(slow_memory.joint(language, f"window={size}")) for size in range(8)]
    curve = scfgkit.memory_curve(plain.load(), 7)
    assert curve["surprisal"] == pytest.approx(expected, abs=1e-12)
    assert curve["memory"][-1] == pytest.approx(sum(each - expected[-1] for each in expected), abs=1e-11)


@settings(max_examples=settings.default.max_examples // 3)
@given(with_lexicon(), st.lists(st.sampled_from([*WORDS, "_"]), max_size=3), st.sampled_from(["", "...", "delete"]))
def test_recursive_grammars_against_matrices(plain, traces, kind):
    grammar = plain.load()
    assume(grammar.mean_length < 10)
    traces = [each for each in traces if each in grammar.vocabulary or (each == "_" and kind != "delete")]
    rules, vocabulary = rules_of(grammar), grammar.vocabulary
    if kind == "delete":
        kept = slow_memory.memories("delete=0.25", tuple(traces))
        rows = [(slow_memory.row_after(rules, vocabulary, each, lost=0.25), chance) for each, chance in kept.items()]
        assume(all(row for row, _ in rows))
        expected = {word: p for word in vocabulary if (p := sum(row.get(word, 0) * chance for row, chance in rows))}
        assert Reader(grammar, "delete=0.25").predict(traces) == close(expected)
        return
    expected = slow_memory.row_after(rules, vocabulary, traces, is_open=bool(kind))
    assume(expected is not None)
    if expected:
        assert scfgkit.predict_after(grammar, " ".join([kind, *traces])) == close(expected)
    else:
        with pytest.raises(SentenceError, match="no sentence"):
            scfgkit.predict_after(grammar, " ".join([kind, *traces]))


@fewer
@given(with_lexicon(), st.sampled_from(["window=99", "erase=0", "delete=0", "decay=0"]), st.data())
def test_no_noise_is_the_grammar(plain, memory, data):
    grammar = plain.load()
    sentences = data.draw(st.lists(st.lists(st.sampled_from([*WORDS, "z"]), max_size=6).map(tuple), max_size=4))
    sentences += [words[:12] for words in grammar.sample(3)] if grammar.mean_length < 50 else []
    exact, table = Reader(grammar).surprisals(iter(sentences)), Reader(grammar, memory).surprisals(iter(sentences))
    today = [bits for each in grammar.surprisals(iter(sentences)) for bits in each.surprisal]
    for found in (exact["surprisal"], table["surprisal"], table["pooled_surprisal"]):
        assert found == pytest.approx(today, rel=1e-9, abs=1e-12, nan_ok=True)
    assert table["entropy"] == pytest.approx(exact["entropy"], rel=1e-9, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("memory", ["window=3", "delete=0.3", "decay=0.2"])
def test_a_large_job_is_cut_into_pieces_with_the_same_result(memory, monkeypatch):
    grammar = scfgkit.load("elman-1993")
    sentences = grammar.given(length="..7").sample(5, seed=1)
    whole = Reader(grammar, memory, draws=20).measure(sentences, rows=True)
    monkeypatch.setattr(chart, "_CELLS_IN_A_CHART", 3000)
    monkeypatch.setattr(chart, "_MOST_SYMBOLS_TO_INVERT", 0)
    monkeypatch.setattr(averaging, "_TRACES_AT_ONCE", 150)
    figures, rows = Reader(grammar, memory, draws=20).measure(sentences, rows=True)
    assert rows == close(whole[1])
    assert np.array(list(figures.values())) == pytest.approx(np.array(list(whole[0].values())), abs=1e-12)
