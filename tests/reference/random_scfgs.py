"""A Hypothesis strategy for plain grammars, rich in left recursion, unit cycles, empty rules and ambiguity."""

from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from hypothesis import reject
from hypothesis import strategies as st

import scfgkit
from tests.reference import slow_scfg
from tests.reference.slow_scfg import TooSlow

LONGEST = 4
WORDS = ["a", "b", "c"]


@dataclass
class Plain:
    """Every nonterminal has a rule with words alone, so no option is dead. The start symbol is 0."""

    rules: list

    @property
    def text(self):
        def side(symbols):
            return " ".join(f'"{each}"' if isinstance(each, str) else f"N{each}" for each in symbols) or '""'

        return "\n".join(f"N{head} -> {side(symbols)} [{p!r}]" for head, symbols, p in self.rules)

    def load(self, preamble=""):
        return scfgkit.loads(preamble + self.text, finite=True, warn=False)

    def __repr__(self):
        return f"\n{self.text}\n"


@st.composite
def plain_grammars(draw):
    size = draw(st.integers(1, 4))
    symbols = st.sampled_from([*range(size), *range(size), *WORDS])
    rules = []
    for head in range(size):
        sides = [tuple(side) for side in draw(st.lists(st.lists(symbols, max_size=3), min_size=1, max_size=3))]
        sides.append(tuple(draw(st.lists(st.sampled_from(WORDS), max_size=2))))
        weights = [draw(st.integers(1, 4)) for _ in sides[:-1]] + [draw(st.sampled_from([8, 16, 3]))]
        rules += [(head, side, weight / sum(weights)) for side, weight in zip(sides, weights, strict=True)]
    return Plain(rules)


@st.composite
def with_lexicon(draw):
    """The word `c` gives way to three, whose odds may differ from rule to rule: if not, they are one terminal."""
    odds = st.sampled_from([(0.5, 0.25, 0.25), (0.5, 0.25, 0.25), (0.6, 0.3, 0.1), (0.5, 0.25 + 1e-8, 0.25 - 1e-8)])
    rules = []
    for head, side, probability in draw(plain_grammars()).rules:
        if "c" in side:
            at = len(side) - 1 - side[::-1].index("c")
            shares = zip("cde", draw(odds), strict=True)
            rules += [(head, (*side[:at], word, *side[at + 1 :]), probability * share) for word, share in shares]
        else:
            rules.append((head, side, probability))
    return Plain(rules)


@st.composite
def stretched_grammars(draw):
    """A grammar, and one of the same distribution with 70 to 400 nonterminals, which the slow twins could not solve.

    Each head leads to its rules through a chain of unit rules, some of which skip ahead or step back. Sets of
    nonterminals then fill several machine words, and so do their left-recursive groups.
    """
    plain, random = draw(plain_grammars()), Random(draw(st.integers(0, 99)))
    rules, fresh = [], 1 + max(head for head, _, _ in plain.rules)
    for head in range(fresh):
        chain = [head, *range(fresh, fresh + draw(st.integers(70, 100)))]
        fresh = chain[-1] + 1
        for at, link in enumerate(chain[:-1]):
            others = [random.choice(chain[max(at - 3, 0) :])] * (random.random() < 0.1)
            rules += [(link, (each,), 1 / (1 + len(others))) for each in [chain[at + 1], *others]]
        rules += [(chain[-1], side, probability) for owner, side, probability in plain.rules if owner == head]
    return plain, Plain(rules)


@contextmanager
def unless_too_slow():
    try:
        yield
    except TooSlow:
        reject()


def short_sentences(grammar):
    with unless_too_slow():
        return slow_scfg.sentence_probabilities(slow_scfg.rules_of(grammar), 0, LONGEST)
