"""A Hypothesis strategy for plain grammars, rich in left recursion, unit cycles, empty rules and ambiguity."""

from contextlib import contextmanager
from dataclasses import dataclass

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


@contextmanager
def unless_too_slow():
    try:
        yield
    except TooSlow:
        reject()


def short_sentences(grammar):
    with unless_too_slow():
        return slow_scfg.sentence_probabilities(slow_scfg.rules_of(grammar), 0, LONGEST)
