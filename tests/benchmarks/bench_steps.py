"""Training by steps: sampling's share of the CPU time, and a step beside a plain PyTorch loop on the same network."""

import copy
import gc
from itertools import islice
from statistics import median

import scfgkit
import srn
from srn.training.schedule import Schedule, batches, take_steps
from tests.benchmarks.measure import timed

ROUNDS = 21
STEPS = 12
BATCH = 64
# A sampler draws in bulk, so its cost is taken over this many batches.
SAMPLED_BATCHES = 100

SHUFFLE = """
lazy Run
S -> Run([])
Run(open) -> {"(" ~ k} Run(sorted(open + [k])) [0.4]  for k in range(64)
           | {open[i] ~ ")"} Run(open[:i] + open[i + 1:])  for i in range(len(open)) where len(open) > 0
           | ""  where len(open) == 0
"""


def plain_loop(network, optimiser, vocabulary, drawn):
    """What a user would write, given the sentences."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    numbers = {word: number for number, word in enumerate(vocabulary)}
    for batch in drawn:
        rows = [torch.tensor([numbers[word] for word in (vocabulary[-1], *sentence)]) for sentence in batch]
        padded = pad_sequence(rows, batch_first=True, padding_value=-100)
        logits = network(padded[:, :-1].clamp(min=0))
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), padded[:, 1:].flatten())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()


def compare(language, learner):
    """CPU seconds for a batch: sampling, our step, and the plain loop's."""
    import torch

    list(islice(batches(language, BATCH, (1, 0), 0), SAMPLED_BATCHES))  # loads the sampler, as a run does once
    gc.collect()  # loading PyTorch leaves one full collection due, which would fall on these few batches
    fresh = batches(language, BATCH, (0, 0), 0)
    sampling = timed(list, islice(fresh, SAMPLED_BATCHES))[1] / SAMPLED_BATCHES
    drawn = list(islice(batches(language, BATCH, (0, 0), 0), STEPS))
    network = copy.deepcopy(learner._network)
    plain = (network, torch.optim.Adam(network.parameters(), lr=0.003), language.vocabulary, drawn)
    steps = (learner, language, Schedule.checked(STEPS, BATCH, log_every=STEPS), (0, 0), {})
    rounds = [(timed(list, take_steps(*steps))[1], timed(plain_loop, *plain)[1]) for _ in range(ROUNDS + 1)][1:]
    return sampling, *(median(each) / STEPS for each in zip(*rounds, strict=True))


def main(scratch):
    import torch

    torch.set_num_threads(1)
    class_e = scfgkit.load("rohde-plaut/e")
    contenders = {
        "class E, transformer": (class_e, srn.Transformer),
        "class E, rotary": (class_e, lambda words: srn.Transformer(words, positions="rotary")),
        "class E, LSTM": (class_e, srn.LSTM),
        "lazy shuffle-Dyck": (scfgkit.loads(SHUFFLE).given(cut=32), srn.Transformer),
    }
    print("CPU milliseconds for a batch of 64. Our step includes its sampling; the plain loop is given its sentences.")
    print(f"{'':28}{'step':>8}{'plain loop':>12}{'ratio':>8}{'sampling':>10}")
    for name, (language, make) in contenders.items():
        sampling, ours, plain = compare(language, make(language.vocabulary))
        print(f"{name:28}{1000 * ours:8.1f}{1000 * plain:12.1f}{ours / plain:8.2f}{sampling / ours:10.1%}")
