"""The sampler's fragments against the rules that they are made of, and its batches against each other."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from scfgkit.sampling import sampler
from scfgkit.sampling.fragments import fragments
from scfgkit.sampling.script import write_script
from tests.plumbing.kernels import both_ways
from tests.reference.random_scfgs import plain_grammars
from tests.support import bundled, close, engine_of


@given(plain_grammars())
def test_fragments_are_partial_derivations_that_cover_each_head(plain):
    scfg = engine_of(plain.load()).scfg
    sides, heads, words = scfg.right_sides(), scfg.heads.tolist(), len(scfg.vocabulary)
    made, totals, seen = fragments(scfg), np.zeros(scfg.size), set()
    np.add.at(totals, made.head, made.probability)
    assert totals == close(np.ones(scfg.size))
    stops = np.cumsum(made.length)
    for number in range(0, len(stops), len(stops) // 200 + 1):
        tokens = tuple(made.tokens[stops[number] - made.length[number] : stops[number]].tolist())
        awaited, chances = [int(made.head[number])], []
        for token in tokens:
            symbol = awaited.pop()
            if ~token >= words:
                assert heads[~token - words] == symbol
                awaited += reversed(sides[~token - words])
                chances.append(scfg.probability[~token - words])
            else:
                assert token == (symbol if symbol >= 0 else ~scfg.leaf_word[~symbol])
        assert not awaited
        assert tokens not in seen
        assert made.probability[number] == close(math.prod(chances))
        seen.add(tokens)


@pytest.mark.parametrize(("batch_bytes", "cores"), [(1, 1), (100, 3), (1 << 21, 2)])
def test_text_does_not_depend_on_how_the_work_is_cut_up(monkeypatch, batch_bytes, cores):
    grammar = scfgkit.loads(f'S -> "" | "é" S | "{"long" * 30}" S S [0.2]')
    expected = [" ".join(words) or "</s>" for words in grammar.sample(2000, 5)]
    monkeypatch.setattr(sampler, "_BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(sampler, "usable_cores", lambda: cores)
    assert b"".join(block for block, _ in engine_of(grammar).sampler.text(2000, 5)).decode().splitlines() == expected


def test_word_counts_in_a_large_sample_are_the_exact_ones():
    grammar, count = bundled("rohde-plaut/e"), 200_000
    text = b"".join(block for block, _ in engine_of(grammar).sampler.text(count, 0)).decode().split()
    words, found = np.unique(text, return_counts=True)
    exact = grammar.statistics().word_frequencies
    expected = count * np.array([exact[word] for word in words])
    assert len(words) == len(exact)
    assert np.all(np.abs(found - expected) < 5 * np.sqrt(2 * expected))


@given(plain_grammars(), st.sampled_from(["text", "words", "rules"]))
def test_the_kernel_cuts_the_pieces_that_numpy_does(plain, form):
    scfg = engine_of(plain.load()).scfg
    with mock.patch("scfgkit.sampling.fragments._ROUNDS", 2):
        made = fragments(scfg)
    compiled, plainly = both_ways(lambda: write_script(scfg, made, form).pieces.tobytes())
    assert compiled == plainly
