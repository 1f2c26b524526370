"""A linear probe: how well a label can be read from hidden states, in sentences that the probe has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from scfgkit import LimitError, ScfgError
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing import limits
from srn.hidden.labels import Token

FOLDS = 5
_MOST_STEPS = 200


@dataclass(frozen=True)
class Probe:
    """Held-out accuracies over so many `tokens`, whose label takes so many `values`.

    `shuffled` is the same probe on labels dealt out at random. `by_word` needs no states: it guesses the label that
    the word has most often. What a network has taken from the context shows as an `accuracy` above both.
    """

    tokens: int
    values: int
    accuracy: float
    shuffled: float
    by_word: float


def fit_logistic(inputs: np.ndarray, labels: np.ndarray, values: int) -> np.ndarray:
    """Multinomial logistic regression, with a unit normal prior on each weight. Gives inputs x values."""
    targets = np.eye(values)[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, values)
        logs = log_softmax(inputs @ weights, axis=1)
        gradient = inputs.T @ (np.exp(logs) - targets) + weights
        return flat @ flat / 2 - (logs * targets).sum(), gradient.ravel()

    start = np.zeros(inputs.shape[1] * values)
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_STEPS}).x.reshape(-1, values)


def deal(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A fold for each token, the same for all tokens of a group."""
    distinct, numbers = np.unique(groups, return_inverse=True)
    return (random.permutation(len(distinct)) % FOLDS)[numbers]


def held_out_accuracy(states: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> float:
    """Each fold is predicted from the others. `labels` are numbers from 0."""
    right = 0
    for fold in np.unique(folds):
        taught = folds != fold
        spread = states[taught].std(axis=0, dtype=np.float64)
        scaled = (states - states[taught].mean(axis=0, dtype=np.float64)) / np.where(spread > 1e-6, spread, 1)
        inputs = np.column_stack([scaled, np.ones(len(states))])
        weights = fit_logistic(inputs[taught], labels[taught], labels.max() + 1)
        right += ((inputs[~taught] @ weights).argmax(axis=1) == labels[~taught]).sum()
    return float(right / len(labels))


def _accuracy_by_word(words: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> float:
    right = 0
    for fold in np.unique(folds):
        taught = folds != fold
        counts = np.zeros((words.max() + 1, labels.max() + 1))
        np.add.at(counts, (words[taught], labels[taught]), 1)
        # A tie, as for a new word, goes to the commonest label.
        guesses = (counts + counts.sum(axis=0) / (1 + taught.sum())).argmax(axis=1)
        right += (guesses[words[~taught]] == labels[~taught]).sum()
    return float(right / len(labels))


def probe(states: np.ndarray, labels: np.ndarray, words: np.ndarray, groups: np.ndarray, seed: int) -> Probe:
    """All have a row for each token. No group, such as the copies of a sentence, is both learnt from and tested on."""
    random = np.random.default_rng(seed)
    values, numbers = np.unique(labels, return_inverse=True)
    folds = deal(groups, random)
    return Probe(
        tokens=len(numbers),
        values=len(values),
        accuracy=held_out_accuracy(states, numbers, folds),
        shuffled=held_out_accuracy(states, random.permutation(numbers), folds),
        by_word=_accuracy_by_word(np.unique(words, return_inverse=True)[1], numbers, folds),
    )


def probe_label(name: str, tokens: Sequence[Token], sentences: Sequence[Words], states: np.ndarray, seed: int) -> Probe:
    """Over the tokens that have the label."""
    numbers = {sentence: number for number, sentence in enumerate(sentences)}
    groups = np.repeat([numbers[sentence] for sentence in sentences], list(map(len, sentences)))
    labels, words = np.array([token.label(name) for token in tokens]), np.array([token.token for token in tokens])
    chosen = labels != ""
    if (count := len(set(groups[chosen]))) < FOLDS:
        raise ScfgError(f"a probe needs {FOLDS} distinct sentences that have the label `{name}`, and there are {count}")
    if (values := len(set(labels[chosen]))) < 2:
        raise ScfgError(f"`{name}` is always `{labels[chosen][0]}` in these sentences, so there is nothing to probe")
    if values > limits.PROBED_VALUES:
        raise LimitError(f"`{name}` has {values:,} values, and a probe can tell {limits.PROBED_VALUES:,} apart at most")
    return probe(states[chosen], labels[chosen], words[chosen], groups[chosen], seed)
