"""Full next-word distributions per CPU second on one core, beside genlm-grammar on the same rules and sentences."""

import statistics
import sys

from genlm.grammar import CFG, Float
from genlm.grammar.parse.earley import EarleyLM

import scfgkit
from tests.benchmarks.measure import timed
from tests.benchmarks.workloads import write_treebank
from tests.reference.slow_scfg import rules_of

ROUNDS = 5
CALLS = 3


def peer_for(grammar):
    def name(symbol):
        return symbol if isinstance(symbol, str) else f"<{symbol}>"

    cfg = CFG(Float, name(0), set(grammar.vocabulary[:-1]))
    for head, side, probability in rules_of(grammar):
        cfg.add(probability, name(head), *map(name, side))
    return EarleyLM(cfg)


def peer_predicts(peer, sentences):
    for words in sentences:
        for position in range(len(words) + 1):
            peer.p_next(words[:position])


def set_up(path):
    grammar = scfgkit.load(path, warn=False)
    grammar.predict()
    return grammar


def compare(name, path, count, longest=sys.maxsize):
    grammar, our_setup = timed(set_up, path)
    marker = grammar.vocabulary[-1]
    drawn = (tuple(word for word in words if word != marker) for words in grammar.stream(10 * count, seed=1))
    sentences = [words for words in drawn if len(words) <= longest][:count]
    peer, their_setup = timed(peer_for, grammar)
    # Ours runs between the peer's pieces, so that a shared machine's changes of speed fall on both.
    our_seconds, their_seconds = [], 0
    for piece in range(ROUNDS):
        our_seconds += [timed(grammar.predict_corpus, sentences, jobs=1)[1] for _ in range(CALLS)]
        their_seconds += timed(peer_predicts, peer, sentences[piece::ROUNDS])[1]
    rows = sum(len(words) + 1 for words in sentences)
    ours, theirs = rows / statistics.median(our_seconds), rows / their_seconds
    # The first call of a round gets memory that has lain idle, which a virtual machine may have to fetch back.
    first = rows / statistics.median(our_seconds[::CALLS])
    print(
        f"{name:20}{count:10,}{ours:12,.0f}{theirs:10,.1f}{ours / theirs:8,.0f}x{first / theirs:11,.0f}x"
        f"{our_setup:9.2f}{their_setup:10.1f}"
    )


def main(scratch, outside):
    set_up("oz")  # loads the kernels
    print(
        f"{'Rows a CPU second':20}{'sentences':>10}{'scfgkit':>12}{'peer':>10}{'ratio':>9}{'first calls':>12}"
        f"{'set-up s':>9}{'peer s':>10}"
    )
    compare("rohde-plaut/e", "rohde-plaut/e", 10_000)
    for name, count in [("white_cotterell.gr", 300), ("cfg3f.pcfg", 50)]:
        if outside:
            compare(name, outside / name, count)
        else:
            print(f"{name:20}skipped: give its folder with --grammars")
    compare("treebank.pcfg", write_treebank(scratch, 1), 15, longest=40)
