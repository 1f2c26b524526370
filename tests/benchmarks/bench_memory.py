"""`scfg surprisal --memory` on class E, each as a whole command."""

from tests.benchmarks.measure import command

GRAMMAR = "rohde-plaut/e"
# Sentences, the memory, and the target.
JOBS = [
    (100_000, ["window=3"], "5 times plain"),
    (1_000, ["erase=0.2", "--draws", 100], "10 s"),
    (1_000, ["erase=0.5", "--draws", 100], "10 s"),
    (100, ["delete=0.2", "--draws", 100], "10 s"),
    (1_000, ["decay=0.1", "--draws", 100], ""),
]


def main(scratch):
    plain = {}
    print(f"{'sentences':>9}  {'memory':24}{'s':>7}{'CPU s':>7}{'MB':>6}{'x plain':>9}  target")
    for count, memory, target in JOBS:
        corpus = scratch / f"{count}.txt"
        if count not in plain:
            command("scfg", "sample", GRAMMAR, "-n", count, "--seed", 1, "-o", corpus)
            if not plain:
                command("scfg", "surprisal", GRAMMAR, corpus)  # compiles the kernels, if they are not cached
            plain[count] = command("scfg", "surprisal", GRAMMAR, corpus)
        cost = command("scfg", "surprisal", GRAMMAR, corpus, "--memory", *memory)
        figures = f"{cost.seconds:7.1f}{cost.cpu_seconds:7.1f}{cost.megabytes:6.0f}"
        ratio = cost.cpu_seconds / plain[count].cpu_seconds
        print(f"{count:9,}  {' '.join(map(str, memory)):24}{figures}{ratio:9.1f}  {target}")
