"""Small jobs with no compiled kernel anywhere, and again; and how soon too much is refused."""

from statistics import median

import scfgkit
from tests.benchmarks.measure import command, load_chart_kernels, timed
from tests.benchmarks.workloads import write_treebank

COMMANDS = [
    ["--help"],
    ["predict", "rohde-plaut/e", "boy who"],
    ["sample", "rohde-plaut/e", "-n", "10"],
    ["parse", "rohde-plaut/e", "boy who chases dogs walks"],
    ["check", "rohde-plaut/e"],
]


def refuse(grammar, words):
    try:
        grammar.log_probability(words)
    except scfgkit.LimitError:
        return
    raise AssertionError("the sentence was read")


def main(scratch):
    print(f"{'Seconds, median of three':56}{'no cache':>9}{'after':>9}")
    for number, arguments in enumerate(COMMANDS):
        caches = [{"NUMBA_CACHE_DIR": str(scratch / f"cache-{number}-{turn}")} for turn in range(3)]
        first, again = ([command("scfg", *arguments, **cache).seconds for cache in caches] for _ in range(2))
        print(f"scfg {' '.join(arguments):51}{median(first):9.2f}{median(again):9.2f}")
    print("\nCPU seconds to refuse a chart past its limit")
    pairs, treebank = scfgkit.loads('S -> S S | "a"', warn=False), scfgkit.load(write_treebank(scratch, 1), warn=False)
    load_chart_kernels(pairs)
    words = [word for sentence in treebank.sample(200) for word in sentence]
    print(f"{'S -> S S | a, 5,000 words':56}{timed(refuse, pairs, ['a'] * 5000)[1]:9.2f}")
    print(f"{'Treebank-shaped, 1,000 words':56}{timed(refuse, treebank, words[:1000])[1]:9.2f}")
