"""Words trained per CPU second by the 1997 network on one core: the kernel, and per-word NumPy and PyTorch loops."""

import statistics
import time

import numpy as np
import torch

import scfgkit
import srn
from scfgkit.corpora.vocabulary import Vocabulary
from tests.srn.plain import TorchSRN, train_in_numpy

ROUNDS = 9


def words_a_second(words, train):
    started = time.process_time()
    train()
    return words / (time.process_time() - started)


def main():
    torch.set_num_threads(1)
    grammar = scfgkit.load("rohde-plaut/e")
    sentences = grammar.sample(10_000, seed=0)
    tokens = Vocabulary(grammar.vocabulary).encode(sentences).tokens
    net = srn.SRN(grammar.vocabulary).fit(sentences)
    twin = TorchSRN(net, np.float32)
    contenders = {
        "SRN.fit": (5 * len(tokens), lambda: net.fit(sentences, epochs=5)),
        "NumPy, a word at a time": (4000, lambda: train_in_numpy(net, tokens[:4000])),
        "PyTorch, a word at a time": (500, lambda: twin.train(tokens[:500].tolist())),
    }
    # Taking turns spreads a shared machine's changes of speed over all three.
    rounds = [[words_a_second(*contender) for contender in contenders.values()] for _ in range(ROUNDS)]
    print(f"{'SRN training':28}{'words a CPU second':>20}{'best':>10}{'kernel is faster by':>22}")
    for column, name in enumerate(contenders):
        speeds = [speeds[column] for speeds in rounds]
        ratio = statistics.median(speeds[0] / speeds[column] for speeds in rounds)
        print(f"{name:28}{statistics.median(speeds):20,.0f}{max(speeds):10,.0f}{ratio:21,.0f}x")


if __name__ == "__main__":
    main()
