"""Lazy grammars beside a sampler and a predictor that are written by hand for the same language, on a first call."""

import random
import resource
import sys
from bisect import insort
from collections import deque

import numpy as np

import scfgkit
from tests.benchmarks.measure import in_fresh_process, timed

KINDS, LENGTH = 64, 2048
OPENS, CLOSES = [f"({k}" for k in range(KINDS)], [f"{k})" for k in range(KINDS)]

ABC = """lazy As
S -> As(1)
As(n) -> "a" As(n + 1) [0.95] | "a" Bs(n) Cs(n)
Bs(n) -> "b" Bs(n - 1) where n > 0 | "" where n == 0
Cs(n) -> "c" Cs(n - 1) where n > 0 | "" where n == 0
"""
COPY = """lazy First
S -> First([])
First(seen) -> {w} First(seen + [w]) [0.95] for w in ["a", "b"] | {seen}
"""
SHUFFLE = f"""lazy Run
S -> Run([])
Run(open) -> {{"(" ~ k}} Run(sorted(open + [k]))  for k in range({KINDS})
           | {{open[i] ~ ")"}} Run(open[:i] + open[i + 1:])  for i in range(len(open)) where len(open) > 0
           | "" [1e-12]  where len(open) == 0
"""


def sample_abc(rng):
    n = 1
    while rng.random() < 0.95:
        n += 1
    return tuple(word for word in "abc" for _ in range(n))


def sample_copy(rng):
    seen = []
    while rng.random() < 0.95:
        seen.append(rng.choice("ab"))
    return tuple(seen + seen)


def sample_shuffle(rng):
    words, opened = [], []
    while len(words) < LENGTH:
        if opened and rng.random() < 0.5:
            words.append(CLOSES[opened.pop(rng.randrange(len(opened)))])
        else:
            insort(opened, kind := rng.randrange(KINDS))
            words.append(OPENS[kind])
    return tuple(words)


def rows_abc(words, number):
    rows, seen = np.zeros((len(words) + 1, len(number))), dict.fromkeys("abc", 0)
    for row, word in zip(rows, (*words, "c"), strict=True):
        a, b, c = seen.values()
        if a and not b:
            row[number["a"]], row[number["b"]] = 0.95, 0.05
        else:
            row[number["a" if not a else "b" if b < a else "c" if c < a else "</s>"]] = 1
        seen[word] += 1
    return rows


def rows_copy(words, number):
    """Each place at which the copy may have begun has a weight, and so has its not having begun."""
    rows, middles, first = np.zeros((len(words) + 1, len(number))), {}, 1.0
    for at, word in enumerate((*words, "</s>")):
        middles[at] = 0.05 * first
        row = rows[at]
        row[number["a"]] = row[number["b"]] = first = 0.475 * first
        wanted = {middle: words[at - middle] if at < 2 * middle else "</s>" for middle in middles}
        for middle, weight in middles.items():
            row[number[wanted[middle]]] += weight
        total = row[number[word]]
        middles = {middle: weight / total for middle, weight in middles.items() if wanted[middle] == word}
        first /= total
    return rows


def rows_shuffle(words, number):
    rows, counts, depth = np.zeros((len(words), len(number))), np.zeros(len(number)), 0
    opens = np.zeros(len(number))
    opens[[number[word] for word in OPENS]] = 1 / KINDS
    for at, word in enumerate(words):
        rows[at] = 0.5 * opens + 0.5 / depth * counts if depth else opens
        step = 1 if word[0] == "(" else -1
        counts[number[word.strip("()") + ")"]] += step
        depth += step
    return rows


LANGUAGES = {
    "aⁿbⁿcⁿ": (ABC, None, 10_000, sample_abc, rows_abc),
    "copy": (COPY, None, 2000, sample_copy, rows_copy),
    "shuffle-Dyck": (SHUFFLE, LENGTH, 30, sample_shuffle, rows_shuffle),
}


def loaded(text, cut):
    return scfgkit.loads(text).given(cut=cut)


def compared(text, cut, count, sample, rows):
    """Microseconds a word: to sample, by the grammar and by hand; and the same for rows."""
    rng, grammar = random.Random(0), loaded(text, cut)
    sentences, sampling = timed(grammar.sample, count)
    own, by_hand = timed(lambda: [sample(rng) for _ in range(count)])
    exact, reading = timed(loaded(text, cut).predict_corpus, sentences)
    number = {word: at for at, word in enumerate(grammar.vocabulary)}
    expected, reading_by_hand = timed(lambda: np.concatenate([rows(words, number) for words in sentences]))
    assert np.allclose(exact.probabilities, expected, rtol=1e-9, atol=1e-11)
    words, own_words = sum(map(len, sentences)) / 1e6, sum(map(len, own)) / 1e6
    return sampling / words, by_hand / own_words, reading / words, reading_by_hand / words


def pretraining_corpus(count):
    grammar = loaded(SHUFFLE, LENGTH)
    texts, sampling = timed(grammar.sample, count)
    _, scoring = timed(deque, grammar.surprisals(texts), 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return sampling, scoring, peak


def main(scratch, texts=1000):
    print(f"{'µs a word':14}{'sampling':>10}{'by hand':>9}{'ratio':>7}{'rows':>9}{'by hand':>9}{'ratio':>7}")
    for name, language in LANGUAGES.items():
        a, b, c, d = in_fresh_process(compared, *language)
        print(f"{name:14}{a:10.2f}{b:9.2f}{a / b:7.1f}{c:9.2f}{d:9.2f}{c / d:7.1f}")
    for length in (3_000, 30_000):
        _, seconds = timed(loaded(ABC, None).log_probability, [word for word in "abc" for _ in range(length)])
        print(f"aⁿbⁿcⁿ, one sentence of {3 * length:,} words: {seconds / 3e-6 / length:.1f} µs a word")
    sampling, scoring, peak = in_fresh_process(pretraining_corpus, texts)
    print(
        f"shuffle-Dyck, {KINDS} kinds, {texts:,} texts of {LENGTH:,} words: {sampling:.1f} CPU s to sample, "
        f"{scoring:.1f} for surprisals and entropies, {peak:.0f} MB"
    )
