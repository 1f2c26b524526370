"""Ten million class E sentences into a file: the whole command, beside a tight sampler in pure Python."""

import random
from bisect import bisect
from itertools import accumulate

import scfgkit
from tests.benchmarks.measure import command, timed
from tests.reference.slow_scfg import rules_of

SENTENCES = 10_000_000


def sample_in_python(rules, count, path):
    by_head = {}
    for head, side, probability in rules:
        by_head.setdefault(head, []).append((side[::-1], probability))
    table = [
        ([side for side, _ in options], list(accumulate(p for _, p in options))[:-1]) for options in by_head.values()
    ]
    uniform = random.Random(0).random
    with open(path, "w") as file:
        for _ in range(count):
            words, stack = [], [0]
            while stack:
                symbol = stack.pop()
                if type(symbol) is str:
                    words.append(symbol)
                else:
                    sides, cumulative = table[symbol]
                    stack += sides[bisect(cumulative, uniform())] if cumulative else sides[0]
            file.write(" ".join(words) + " .\n")


def main(scratch):
    arguments = ["scfg", "sample", "rohde-plaut/e", "-o", scratch / "ours.txt", "-n"]
    command(*arguments, 1)  # compiles the kernels, if they are not cached
    ours = command(*arguments, SENTENCES)
    _, theirs = timed(sample_in_python, rules_of(scfgkit.load("rohde-plaut/e")), SENTENCES, scratch / "python.txt")
    print(f"Sampling {SENTENCES:,} sentences")
    print(f"scfg sample  {ours.cpu_seconds:6.1f} CPU s, {ours.seconds:.1f} s, {ours.megabytes:.0f} MB")
    print(f"pure Python  {theirs:6.1f} CPU s: {theirs / ours.cpu_seconds:.1f} times as long")
