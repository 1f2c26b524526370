"""Time and peak memory of whole commands, at one size and at ten times that size."""

import scfgkit
from tests.benchmarks.measure import command, load_chart_kernels, timed
from tests.benchmarks.workloads import write_lexicon


def report(name, small, large):
    figures = "".join(f"{cost.seconds:9.1f}{cost.megabytes:7.0f}" for cost in (small, large))
    print(f"{name:52}{figures}{large.seconds / small.seconds:8.1f}x")


def long_sentences():
    cases = {
        "right recursion": (scfgkit.loads('S -> "a" S | "a"'), lambda size: ["a"] * size),
        "left recursion": (scfgkit.loads('S -> S "a" | "a"'), lambda size: ["a"] * size),
        "class E, right-branching": (
            scfgkit.load("rohde-plaut/e"),
            lambda size: ["dog", "chases", "cat"] + ["who", "chases", "cat"] * (size // 3),
        ),
    }
    print(f"{'One long sentence, CPU seconds':52}{'5,000':>9}{'50,000':>9}{'growth':>9}")
    for name, (grammar, words) in cases.items():
        load_chart_kernels(grammar)
        small, large = (timed(grammar.predict_corpus, [words(size)])[1] for size in (5000, 50_000))
        print(f"{name:52}{small:9.3f}{large:9.3f}{large / small:8.1f}x")


def main(scratch):
    def both(name, *arguments):
        report(name, *(command(*(str(each).format(size) for each in arguments)) for size in ("small", "large")))

    for size, scale in [("small", 1), ("large", 10)]:
        (scratch / size).mkdir()
        write_lexicon(scratch / size, scale)
        command("scfg", "sample", "rohde-plaut/e", "-n", 100_000 * scale, "-o", scratch / size / "e.txt")
    here = scratch / "{}"
    lexicon = scratch / "large" / "lexicon.grammar"
    for size, count in [("small", 100_000), ("large", 1_000_000)]:
        command("scfg", "sample", lexicon, "-n", count, "-o", scratch / size / "lexicon.txt")
    command("srn", "train", "rohde-plaut/e", "--epochs", 1, "-o", scratch / "net.npz")
    # This compiles the kernels, if they are not cached.
    command("srn", "eval", scratch / "net.npz", "rohde-plaut/e", "--sentences", 10_000)

    print(f"{'Commands':52}{'s':>9}{'MB':>7}{'10x: s':>9}{'MB':>7}{'growth':>9}")
    both("compile, 2,500 rows", "scfg", "compile", here / "lexicon.grammar", "-o", here / "plain.grammar")
    both("surprisal, 100,000 sentences", "scfg", "surprisal", "rohde-plaut/e", here / "e.txt")
    both("surprisal, the same with 30,003 words", "scfg", "surprisal", lexicon, here / "lexicon.txt")
    both("predict --input", "scfg", "predict", "rohde-plaut/e", "--input", here / "e.txt", "-o", here / "e.npz")
    both("score", "scfg", "score", "rohde-plaut/e", here / "e.txt", "--predictions", here / "e.npz")
    both("srn eval", "srn", "eval", scratch / "net.npz", "rohde-plaut/e", "--input", here / "e.txt")
    rules = [(scratch / size / "plain.grammar").read_text().count("]\n") for size in ("small", "large")]
    print(f"The lexicons compile to {rules[0]:,} and {rules[1]:,} rules.\n")
    long_sentences()
