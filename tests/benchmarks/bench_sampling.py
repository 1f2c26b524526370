"""Ten million class E sentences into a file: the whole command, beside a tight sampler in pure Python."""

import random
import statistics
from bisect import bisect
from itertools import accumulate

import scfgkit
from tests.benchmarks.measure import command, timed
from tests.reference.slow_scfg import rules_of

SENTENCES = 10_000_000
ROUNDS = 3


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
    command("scfg", "sample", "rohde-plaut/e")  # compiles the kernels, if they are not cached
    rules, path = rules_of(scfgkit.load("rohde-plaut/e")), scratch / "corpus.txt"
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(command("scfg", "sample", "rohde-plaut/e", "-n", SENTENCES, "-o", path))
        path.unlink()
        theirs.append(timed(sample_in_python, rules, SENTENCES, path)[1])
        path.unlink()
    seconds, cpu_seconds, megabytes = map(statistics.median, zip(*ours, strict=True))
    python = statistics.median(theirs)
    print(f"Sampling {SENTENCES:,} sentences")
    print(f"scfg sample  {seconds:5.2f} s, {cpu_seconds:.2f} CPU s, {megabytes:.0f} MB")
    print(f"pure Python  {python:5.2f} CPU s: {python / seconds:.1f}x the time, {python / cpu_seconds:.1f}x the CPU")
