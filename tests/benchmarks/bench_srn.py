"""Words trained per CPU second by the 1997 network on one core: a first `fit`, and per-word NumPy and PyTorch loops."""

from statistics import median

import numpy as np

import scfgkit
import srn
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.jit import kernel
from scfgkit.plumbing.vectors import aligned_zeros, load, spread, store
from srn.learners.srn_kernel import LANES
from tests.benchmarks.measure import in_fresh_process, timed
from tests.srn.plain import TorchSRN, train_in_numpy

ROUNDS = 5
EPOCHS = 5


def first_fit(vocabulary, sentences):
    srn.SRN(["a", "."]).fit([["a"]])  # loads the cached kernel
    return EPOCHS * sum(map(len, sentences)) / timed(srn.SRN(vocabulary).fit, sentences, EPOCHS)[1]


@kernel("a sweep")
def sweep(numbers, times):
    for _ in range(times):
        for place in range(0, len(numbers), LANES):
            store(numbers, place, load(numbers, place) + spread(1))


def sweeps_a_second(weights):
    """The floor of any update after each word: every weight and its last change are read and written once."""
    numbers = aligned_zeros(2 * weights // LANES * LANES)
    sweep(numbers, 1)
    return 100_000 / timed(sweep, numbers, 100_000)[1]


def main(scratch):
    import torch

    torch.set_num_threads(1)
    grammar = scfgkit.load("rohde-plaut/e")
    sentences = grammar.sample(10_000, seed=0)
    tokens = Vocabulary(grammar.vocabulary).encode(sentences).tokens
    net = srn.SRN(grammar.vocabulary).fit(sentences)
    twin = TorchSRN(net, np.float32)
    weights = sum(array.size for name, array in net.state().items() if name.endswith("_weights"))
    contenders = {
        "SRN.fit": lambda: in_fresh_process(first_fit, grammar.vocabulary, sentences),
        "NumPy, a word at a time": lambda: 4000 / timed(train_in_numpy, net, tokens[:4000])[1],
        "PyTorch, a word at a time": lambda: 500 / timed(twin.train, tokens[:500].tolist())[1],
        "Only rewriting the weights": lambda: sweeps_a_second(weights),
    }
    # Taking turns spreads a shared machine's changes of speed over all.
    rounds = [[contender() for contender in contenders.values()] for _ in range(ROUNDS)]
    print(f"{'SRN training':28}{'words a CPU second':>20}{'fit is faster by':>20}")
    for column, name in enumerate(contenders):
        ratio = median(speeds[0] / speeds[column] for speeds in rounds)
        print(f"{name:28}{median(speeds[column] for speeds in rounds):20,.0f}{ratio:19,.1f}x")
