"""The SRN, a word at a time, written plainly: once with PyTorch's autograd and optimiser, and once in NumPy."""

import numpy as np
import pytest


def layer_weights(net):
    """Copies of the weights, from the first layer to the last."""
    return {name.removesuffix("_weights"): array for name, array in net.state().items() if name.endswith("_weights")}


class TorchSRN:
    def __init__(self, net, dtype=np.float64):
        self.torch = torch = pytest.importorskip("torch")
        self.softmax = net.settings["output"] == "softmax"
        self.weights = {
            name: torch.tensor(array.astype(dtype), requires_grad=True) for name, array in layer_weights(net).items()
        }
        self.optimiser = torch.optim.SGD(self.weights.values(), net.settings["rate"], net.settings["momentum"])
        self.context = torch.tensor(net.state()["context"].astype(dtype))
        self.one_hot = torch.eye(len(net.vocabulary), dtype=self.context.dtype)

    def forward(self, word):
        units = self.one_hot[word]
        for name, matrix in self.weights.items():
            if name == "hidden":
                units = self.torch.cat([self.context, units])
            net_input = matrix[0] + units @ matrix[1:]
            units = net_input.softmax(0) if name == "output" and self.softmax else net_input.sigmoid()
            if name == "hidden":
                self.context = units.detach()
        return units

    def error(self, word, target):
        outputs = self.forward(word)
        return -outputs[target].log() if self.softmax else ((outputs - self.one_hot[target]) ** 2).sum()

    def train(self, tokens, wipes=None, by_sentence=False):
        for time, target in enumerate(tokens):
            if wipes is not None and wipes[time]:
                self.context = self.torch.full_like(self.context, 0.5)
            self.error(tokens[time - 1], target).backward()
            if not by_sentence or target == tokens[-1]:
                self.optimiser.step()
                self.optimiser.zero_grad()


def train_in_numpy(net, tokens):
    """The weights after one pass, for a network with softmax outputs."""
    weights = layer_weights(net)
    changes = {name: np.zeros_like(matrix) for name, matrix in weights.items()}
    rate, momentum, context = net.settings["rate"], net.settings["momentum"], net.state()["context"]
    one_hot, bias = np.eye(len(net.vocabulary), dtype=np.float32), np.ones(1, np.float32)
    for time, target in enumerate(tokens):
        units, inputs = one_hot[tokens[time - 1]], {}
        for name, matrix in weights.items():
            inputs[name] = np.concatenate([bias, context, units] if name == "hidden" else [bias, units])
            net_input = inputs[name] @ matrix
            units = np.exp(net_input - net_input.max()) if name == "output" else 1 / (1 + np.exp(-net_input))
            if name == "hidden":
                context = units
        error = units / units.sum() - one_hot[target]
        for name, matrix in reversed(weights.items()):
            changes[name] *= momentum
            changes[name] -= np.outer(inputs[name], rate * error)
            first = 1 + len(context) if name == "hidden" else 1
            below = inputs[name][first:]
            error = (matrix[first:] @ error) * below * (1 - below)
            matrix += changes[name]
    return weights
