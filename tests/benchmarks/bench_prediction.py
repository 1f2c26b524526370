"""The first `predict_corpus` of a fresh process, beside genlm-grammar on the same rules and sentences."""

import sys
import time
from statistics import median

import numpy as np

import scfgkit
from tests.benchmarks.measure import in_fresh_process, load_chart_kernels, timed
from tests.benchmarks.workloads import outside_grammar, write_treebank
from tests.reference.slow_scfg import rules_of

ROUNDS = 5


def peer_for(grammar):
    from genlm.grammar import CFG, Float
    from genlm.grammar.parse.earley import EarleyLM

    def name(symbol):
        return symbol if isinstance(symbol, str) else f"<{symbol}>"

    rules = rules_of(grammar)
    started = time.process_time()
    cfg = CFG(Float, name(0), set(grammar.vocabulary[:-1]))
    for head, side, probability in rules:
        cfg.add(probability, name(head), *map(name, side))
    return EarleyLM(cfg), time.process_time() - started


def peer_predicts(peer, sentences):
    for words in sentences:
        for position in range(len(words) + 1):
            peer.p_next(words[:position])


def first_call(path, corpus):
    """The CPU seconds of the call, and those of loading the grammar and the cached kernels before it."""
    sentences = list(scfgkit.read_sentences(corpus))
    grammar, loading = timed(scfgkit.load, path, warn=False)
    loading += timed(load_chart_kernels, grammar)[1]
    return timed(grammar.predict_corpus, sentences, jobs=1)[1], loading


def fill(shape):
    return timed(np.ones, shape)[1]


def rows_in(sentences):
    return sum(len(words) + 1 for words in sentences)


def compare(scratch, name, path, count, peer_count, longest=sys.maxsize):
    grammar, corpus = scfgkit.load(path, warn=False), scratch / "corpus.txt"
    marker = grammar.vocabulary[-1]
    drawn = (tuple(word for word in words if word != marker) for words in grammar.stream(10 * count, seed=1))
    sentences = [words for words in drawn if len(words) <= longest][:count]
    corpus.write_text("".join(" ".join(words) + "\n" for words in sentences))
    # Where the peer would take minutes, it reads sentences of evenly spaced ranks by length.
    step, rows = count // peer_count, rows_in(sentences)
    theirs = sorted(sentences, key=len)[step // 2 :: step]
    peer, their_setup = peer_for(grammar)
    load_chart_kernels(grammar)  # compiles them, if they are not cached
    # They take turns, so that a shared machine's changes of speed fall on all. The peer also comes between ours and the
    # filling, since a virtual machine gives memory that was just freed far sooner than memory that has lain idle.
    ours, fills, their_seconds = [], [], 0
    for piece in range(2 * ROUNDS):
        if piece % 2:
            fills.append(in_fresh_process(fill, (rows, len(grammar.vocabulary))))
        else:
            ours.append(in_fresh_process(first_call, path, corpus))
        their_seconds += timed(peer_predicts, peer, theirs[piece :: 2 * ROUNDS])[1] * rows / rows_in(theirs)
    seconds, setup = map(median, zip(*ours, strict=True))
    print(
        f"{name:19}{count:10,}{rows / seconds:11,.0f}{rows / their_seconds:8,.1f}{their_seconds / seconds:8,.0f}x"
        f"{1e3 * seconds:9.1f}{1e3 * median(fills):9.1f}{setup:10.2f}{their_setup:8.1f}"
        f"{(their_setup + their_seconds) / (setup + seconds):12,.0f}x"
    )


def main(scratch):
    print(
        f"{'Rows a CPU second':19}{'sentences':>10}{'scfgkit':>11}{'peer':>8}{'ratio':>9}{'call ms':>9}{'fill ms':>9}"
        f"{'set-up s':>10}{'peer s':>8}{'with set-up':>13}"
    )
    compare(scratch, "rohde-plaut/e", "rohde-plaut/e", 10_000, 10_000)
    for name, count, peer_count in [("white_cotterell.gr", 2000, 100), ("cfg3f.pcfg", 100, 50)]:
        if path := outside_grammar(name):
            compare(scratch, name, path, count, peer_count)
    compare(scratch, "treebank-shaped", write_treebank(scratch, 1), 200, 5, longest=40)
