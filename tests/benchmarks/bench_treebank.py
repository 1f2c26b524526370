"""Grammars that `scfg induce` reads off generated trees, at two sizes: first calls on sentences that it never saw."""

import math
import re

import scfgkit
from scfgkit.plumbing import jit
from tests.benchmarks.measure import command, in_fresh_process, load_chart_kernels, timed
from tests.benchmarks.workloads import generated_trees
from tests.support import engine_of

TREES = 1_000, 28_000
SENTENCES = 50
TASKS = {
    "surprisal": lambda grammar, sentences: list(grammar.surprisals(sentences, jobs=1)),
    "best parse": lambda grammar, sentences: [grammar.parse(words) for words in sentences],
    "derivation entropy": lambda grammar, sentences: list(grammar.derivation_entropies(sentences, jobs=1)),
}


def first_call(task, path, sentences):
    """The CPU seconds of loading the grammar, and of the call. The cached kernels are loaded before both."""
    with jit.forced(compiled=True):
        TASKS[task](scfgkit.loads('S -> "a"'), [["a"]])
    grammar, loading = timed(scfgkit.load, path, warn=False)
    preparing = timed(lambda: engine_of(grammar).predictor)[1]
    load_chart_kernels(grammar)
    return loading + preparing, timed(TASKS[task], grammar, sentences)[1]


def main(scratch):
    trees, grammars, inducing = generated_trees(TREES[-1], seed=1), {}, []
    for count in TREES:
        (scratch / "trees.txt").write_text("\n".join(trees[:count]))
        path = scratch / f"{count}.pcfg"
        inducing.append(command("scfg", "induce", scratch / "trees.txt", "-o", path).cpu_seconds)
        grammars[path] = scfgkit.load(path, warn=False)
    unseen = (re.findall(r"w\d+", tree) for tree in generated_trees(4 * SENTENCES, seed=2))
    possible = (words for words in unseen if all(g.log_probability(words) > -math.inf for g in grammars.values()))
    sentences = [next(possible) for _ in range(SENTENCES)]

    def report(name, small, large, form="11.2f"):
        print(f"{name:44}{small:{form}}{large:{form}}{large / small:9.1f}x")

    print(f"{SENTENCES} sentences of {sum(map(len, sentences)) / SENTENCES:.1f} words on average")
    report("Trees", *TREES, "11,")
    report("Rules", *(len(engine_of(grammar).scfg.probability) for grammar in grammars.values()), "11,")
    report("scfg induce, CPU seconds", *inducing)
    for number, task in enumerate(TASKS):
        loading, seconds = zip(*(in_fresh_process(first_call, task, path, sentences) for path in grammars), strict=True)
        if not number:
            report("Loading, CPU seconds", *loading)
        report(f"{task}, CPU ms a sentence", *(1e3 * each / SENTENCES for each in seconds))
