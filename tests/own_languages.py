"""Languages written in Python, as a user would write them."""

import random
from typing import NamedTuple


class Counts(NamedTuple):
    more: float
    a: int = 0
    b: int = 0
    c: int = 0

    def feed(self, word):
        return self._replace(**{word: getattr(self, word) + 1})

    def predict(self):
        if not self.b:
            return {"a": self.more, "b": 1 - self.more} if self.a else {"a": 1}
        return {"b" if self.b < self.a else "c" if self.c < self.a else "</s>": 1}


class OnlySampled:
    vocabulary = ("a", "b", "c", "</s>")

    def __init__(self, more=0.7):
        self.more = more

    def sample(self, n, seed=0):
        rng, sentences = random.Random(seed), []
        for _ in range(n):
            size = 1
            while rng.random() < self.more:
                size += 1
            sentences.append(["a"] * size + ["b"] * size + ["c"] * size)
        return sentences


class AnBnCn(OnlySampled):
    def begin(self):
        return Counts(self.more)
