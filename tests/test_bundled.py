import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import scfgkit
from scfgkit.language.bundled import bundled_grammars
from tests.support import bundled, close, probability

PAPERS = [name for name in bundled_grammars() if name.startswith("rohde") or name == "oz"]


@pytest.mark.parametrize("name", bundled_grammars())
def test_loads_in_silence_at_its_extremes(name):
    assert not bundled(name).warnings
    for param, value in bundled(name).params.items():
        for extreme in [not value] if isinstance(value, bool) else [0, 1] if param == "complex" else []:
            assert not scfgkit.load(name, params={param: extreme}).warnings


@pytest.mark.parametrize("name", PAPERS)
def test_the_papers_have_26_words(name):
    assert len(bundled(name).vocabulary) == 26


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("rohde-plaut/e", "boys who sing walk", "boys who walk walk"),
        ("rohde-plaut/e", "Mary chases John", "Mary chases Mary"),
        ("rohde-plaut/e", "dog who barks walks", "boy who barks walks"),
        ("rohde-plaut/a", "boy who barks walks", "boy who bark walks"),
        ("rohde-plaut/a-prime", "boy who bark walks", "boy who dogs chases walks"),
        ("rohde-plaut/n", "boy barks", "boy bark"),
        ("oz", "dog that dorothy that bear bites tames chases tiger", "wizard that bites dorothy tames lion"),
        ("elman-1993", "boys who Mary chases feed cats", "Mary who walks lives"),
        ("reber", "B T B P V V E T E", "B T B P V V E P E"),
        ("dyck", "(1 (2 (1 1) 2) 1)", "(1 (1 (1 (1 1) 1) 1) 1)"),
        ("cross-serial", "boy girls helps see", "boy girls see helps"),
        ("word-order", "old fox sees owls", "fox old sees owls"),
    ],
)
def test_the_language(name, inside, outside):
    assert probability(bundled(name), inside) > 0
    assert bundled(name).log_probability(outside) == -math.inf


def test_the_same_rows_on_any_number_of_cores_in_batches_and_after_pickling():
    grammar = bundled("rohde-plaut/e").given(length="..16")
    sentences = grammar.sample(2000)
    rows = grammar.predict_corpus(sentences, jobs=1).probabilities
    batches = [batch.probabilities for batch in grammar.predict_batches(iter(sentences), jobs=3)]
    assert len(batches) > 1
    np.testing.assert_array_equal(np.concatenate(batches), rows)
    copy = pickle.loads(pickle.dumps(grammar))
    assert copy.sample(2000) == sentences
    with ThreadPoolExecutor(2) as pool:
        for predictions in pool.map(copy.predict_corpus, [sentences] * 3):
            np.testing.assert_array_equal(predictions.probabilities, rows)


def test_the_entropy_of_an_unambiguous_grammar_is_exact():
    grammar = bundled("cross-serial")
    exact = -sum(p * math.log2(p) for _, p in grammar.enumerate()) / grammar.mean_length
    assert grammar.statistics().entropy == pytest.approx(exact, rel=1e-9)


@pytest.mark.parametrize("again", [0.5, 0.03])
def test_the_entropy_of_an_ambiguous_grammar_is_that_of_its_sentences(again):
    grammar = scfgkit.loads(f'S -> A A\nA -> "a" | "b" | "a" "a" [{again}]')
    exact = -sum(p * math.log2(p) for _, p in grammar.enumerate()) / (grammar.mean_length + 1)
    statistics = grammar.statistics()
    assert abs(statistics.entropy - exact) < 3 * statistics.entropy_standard_error < 0.01


@pytest.mark.parametrize("suffix", ["grammar", "pcfg", "gr"])
def test_grammars_compiled_in_format_1_still_load(suffix):
    grammar = scfgkit.load(Path(__file__).parent / "stored" / f"compiled-1.{suffix}")
    assert grammar.vocabulary[-1] == "."
    assert probability(grammar, "fox sees owls") == close(1 / 4 * 0.7 / 2 / 4 * 0.7)
