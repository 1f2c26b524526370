"""Large jobs as whole commands, with their kernels cached, beside an earlier release."""

import os
import resource
from pathlib import Path

import scfgkit
from tests.benchmarks.bench_commands import installed, seconds
from tests.benchmarks.workloads import RELEASE_VARIABLE, outside_grammar, write_lexicon

E = "rohde-plaut/e"
# Under a length of n it has n² / 2 rules, so the limit of five million falls at 3,162.
TREES = 'S -> S S [0.4] | "a" [0.3] | "b" [0.3]'
SHORT_JOB_SECONDS, SHORT_JOB_RUNS = 3, 3


def cost(installation, command):
    """Seconds, and CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    spent = seconds(installation, "cache", *map(str, command))
    return spent, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def jobs(scratch):
    """Each has a name, a command, and the last arguments of that and of a smaller one that needs the same kernels."""
    (trees := scratch / "trees.grammar").write_text(TREES)
    for name, count in [("large.txt", 1_000_000), ("small.txt", 20_000)]:
        scfgkit.write_sample(scfgkit.load(E), scratch / name, count)
    corpora = [scratch / "large.txt"], [scratch / "small.txt"]
    yield "surprisal: a million of class E", ["scfg", "surprisal", E], *corpora
    yield "sample: ten million of class E", ["scfg", "sample", E, "-n"], [10_000_000], [100_000]
    yield "compile: the lexicon of 2,500 rows", ["scfg", "compile", write_lexicon(scratch, 1)], [], []
    sample = ["scfg", "sample", trees, "-n", 100, "--length"]
    yield "sample: a length that just fits", sample, [3100], [400]
    yield "sample: a length that is just refused", sample, [3200], [400, "--max-rules", 1000]
    if wide := outside_grammar("white_cotterell.gr"):
        network = scratch / "net.npz"
        cost(scratch / "0", ["srn", "train", wide, "--sentences", 500, "--epochs", 1, "-o", network])
        yield "eval: 100,000 over 1,254 words", ["srn", "eval", network, wide, "--sentences"], [100_000], [2000]


def main(scratch):
    checkouts = [Path(scfgkit.__file__).parents[1], *map(Path, filter(None, [os.environ.get(RELEASE_VARIABLE)]))]
    if len(checkouts) == 1:
        print("For ratios, give a checkout of an earlier release with --release")
    copies = [installed(checkout, scratch / str(number)) for number, checkout in enumerate(checkouts)]
    print(f"{'':40}{'s':>7}{'CPU s':>7}{'release: s':>12}{'CPU s':>7}{'ratio':>8}{'by CPU':>8}")
    for name, command, large, small in jobs(scratch):
        # Ours has kernels that only a large job compiles.
        for copy, rest in zip(copies, [large, small], strict=False):
            cost(copy, command + rest)
        turns = [[cost(copy, command + large) for copy in copies]]
        while len(turns) < SHORT_JOB_RUNS and max(turns[0])[0] < SHORT_JOB_SECONDS:
            turns.append([cost(copy, command + large) for copy in copies])
        (spent, cpu), *release = (min(costs) for costs in zip(*turns, strict=True))
        ratios = "".join(f"{a:12.2f}{b:7.2f}{a / spent:7.1f}x{b / cpu:7.1f}x" for a, b in release)
        print(f"{name:40}{spent:7.2f}{cpu:7.2f}{ratios}")
