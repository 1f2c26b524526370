"""Ten million class E sentences into a file: the whole command, beside a tight sampler in pure Python."""

import random
import sys
from bisect import bisect
from itertools import accumulate
from pathlib import Path
from statistics import median

import scfgkit
from tests.benchmarks.measure import command, in_fresh_process, timed
from tests.reference.slow_scfg import rules_of
from tests.support import engine_of

SENTENCES = 10_000_000
PEER_SENTENCES = 1_000_000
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


def first_call(path):
    """What the command does once Python, the grammar and the cached kernel are loaded."""
    grammar = scfgkit.load("rohde-plaut/e")
    scfgkit.loads('S -> "a"').sample(100_000)
    with open(path, "wb") as file:
        return timed(lambda: file.writelines(block for block, _ in engine_of(grammar).sampler.text(SENTENCES, 0)))[1]


def main(scratch):
    rules, path = rules_of(scfgkit.load("rohde-plaut/e")), scratch / "corpus.txt"

    def sample():
        return command("scfg", "sample", "rohde-plaut/e", "-n", SENTENCES, "-o", path)

    sample()  # compiles the kernel, if it is not cached
    megabytes = path.stat().st_size // 10**6
    write = f"import numpy\nwith open({str(path)!r}, 'wb') as file: file.writelines([bytes(10**6)] * {megabytes})"
    contenders = [
        sample,
        lambda: in_fresh_process(first_call, path),
        lambda: command(Path(sys.executable).name, "-c", write).cpu_seconds,
        lambda: timed(sample_in_python, rules, PEER_SENTENCES, path)[1] * SENTENCES / PEER_SENTENCES,
    ]
    results = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for contender, found in zip(contenders, results, strict=True):
            path.unlink()
            found.append(contender())
    seconds, cpu_seconds, megabytes = map(median, zip(*results[0], strict=True))
    call, floor, python = map(median, results[1:])
    print(f"{f'Sampling {SENTENCES:,} sentences':52}{'CPU s':>7}{'ratio':>8}")
    for name, cost in [
        ("The first call, once all is loaded", call),
        ("scfg sample, the whole command", cpu_seconds),
        ("Importing NumPy and writing as many zeros", floor),
        ("Pure Python", python),
    ]:
        print(f"{name:52}{cost:7.2f}{python / cost:7.0f}x")
    print(f"The command takes {seconds:.2f} s ({python / seconds:.0f}x) and {megabytes:.0f} MB.")
