"""The simple recurrent network of Elman (1990), by default as Rohde & Plaut (1997) trained it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from scfgkit import Predictions, ScfgError
from scfgkit.corpora.sentences import Sentence
from scfgkit.corpora.vocabulary import Corpus
from scfgkit.plumbing.errors import choice, whole_number
from srn.learners.base import BuiltIn, check_state, number
from srn.learners.srn_layout import Layout

_MOST_UNITS = 100_000
# Within this no exponential of a net input, nor any ratio of two, leaves the range of a float.
_LARGEST_LOGIT = 300


class SRN(BuiltIn):
    """Words -> embedding -> hidden, with a copy of itself as context -> bottleneck -> words.

    An `embedding` or a `bottleneck` of 0 leaves that layer out. Weights start evenly spread within ±`weight_range` and
    change after every `update`, "word" or "sentence"; no error goes into the context. An `output` of "softmax" is
    trained on divergence, and "sigmoid" on squared error. It has so many `hidden` units, and learns at the `rate`, with
    `momentum`. The last word of the `vocabulary` is the end marker, and the `seed` settles the first weights.

    >>> srn.SRN(["a", "b", "."], hidden=8).fit(["a b"]).predict_corpus(["a b"]).probabilities.shape
    (3, 3)
    """

    def __init__(
        self,
        vocabulary: Iterable[str],
        seed: int = 0,
        *,
        embedding: int = 10,
        hidden: int = 70,
        bottleneck: int = 10,
        output: str = "softmax",
        rate: float = 0.004,
        momentum: float = 0.9,
        weight_range: float = 1.0,
        update: str = "word",
    ) -> None:
        super().__init__(vocabulary, seed)
        self.settings = {
            "embedding": whole_number("embedding", embedding, 0, _MOST_UNITS),
            "hidden": whole_number("hidden", hidden, 1, _MOST_UNITS),
            "bottleneck": whole_number("bottleneck", bottleneck, 0, _MOST_UNITS),
            "output": choice("output", output, ("softmax", "sigmoid")),
            "rate": number("rate", rate),
            "momentum": number("momentum", momentum, below=1),
            "weight_range": number("weight_range", weight_range, below=1e6),
        }
        # Only where it is not the default, so that such a network's file stays one that every release reads.
        if choice("update", update, ("word", "sentence")) != "word":
            self.settings["update"] = update
        words = len(self.vocabulary)
        sizes = {"input": words, "embedding": embedding, "hidden": hidden, "bottleneck": bottleneck, "output": words}
        random = np.random.default_rng(seed)
        self._weights: dict[str, np.ndarray] = {}
        for below, layer in pairwise(name for name, size in sizes.items() if size):
            rows = 1 + (hidden if layer == "hidden" else 0) + sizes[below]
            self._weights[layer] = random.uniform(-weight_range, weight_range, (rows, sizes[layer])).astype(np.float32)
        self._changes = {layer: np.zeros_like(matrix) for layer, matrix in self._weights.items()}
        self._context = np.full(hidden, 0.5, np.float32)
        self._words_seen = 0

    @property
    def weight_count(self) -> int:
        """The number of weights, biases included."""
        return sum(matrix.size for matrix in self._weights.values())

    def fit(
        self,
        sentences: Iterable[Sentence],
        epochs: int = 1,
        *,
        rate: float | None = None,
        momentum: float | None = None,
        memory: int | Sequence[int] | None = None,
    ) -> Self:
        """Go on training for so many `epochs`, on the `sentences` in their order.

        `rate` and `momentum` hold for this call only. `memory=(3, 4)` wipes the context, to 0.5, after every 3 or 4
        words at random. Otherwise it is never reset.
        """
        corpus = self._vocabulary.encode_for_learner(sentences)
        tokens, fed = corpus.tokens, corpus.fed(len(self.vocabulary) - 1)
        rate = number("rate", self.settings["rate"] if rate is None else rate)
        momentum = number("momentum", self.settings["momentum"] if momentum is None else momentum, below=1)
        span = None if memory is None else _memory_span(memory)
        layout, context, seen = self._layout(), self._context.copy(), self._words_seen
        softmax, by_sentence = self.settings["output"] == "softmax", "update" in self.settings
        for _ in range(whole_number("epochs", epochs) if len(tokens) else 0):
            wipes = wipe_times(len(tokens), span, np.random.default_rng([self.seed, 1, seen]))
            layout.train(context, tokens, fed, wipes, rate, momentum, softmax, by_sentence)
            seen += len(tokens)
        weights, changes = layout.matrices()
        if not all(np.isfinite(matrix).all() for matrix in weights):
            raise ScfgError(f"training overflowed; a rate of {rate:g} is too high")
        self._weights = dict(zip(self._weights, weights, strict=True))
        self._changes = dict(zip(self._weights, changes, strict=True))
        self._context, self._words_seen = context, seen
        return self

    def predict_corpus(self, sentences: Iterable[Sentence]) -> Predictions:
        """The outputs before each token of the `sentences`.

        The context runs on from where training left it, which stays as it was.
        """
        tokens, offsets = corpus = self._vocabulary.encode_for_learner(sentences)
        fed = corpus.fed(len(self.vocabulary) - 1)
        outputs = self._layout().read(len(self._weights) - 1, self._context, fed).astype(np.float64)
        normalised = self.settings["output"] == "softmax"
        # In place, and with SciPy only where it is needed: its import would slow every command.
        if normalised:
            outputs -= outputs.max(axis=1, keepdims=True)
            np.exp(outputs, out=outputs)
            outputs /= outputs.sum(axis=1, keepdims=True)
        else:
            from scipy.special import expit

            expit(outputs, out=outputs)
        return Predictions(self.vocabulary, outputs, offsets, tokens, normalised)

    def _logit_function(self, columns: np.ndarray) -> Callable[[Corpus], Iterable[np.ndarray]] | None:
        """For `scfgkit.score`, which is the faster for it: these `columns` of `predict_corpus` before the softmax.

        None if there is no such softmax, or if the weights are so large that it needs care.
        """
        *inner, last = (np.abs(matrix).sum(axis=0, dtype=float).max() for matrix in self._weights.values())
        is_own = getattr(self.predict_corpus, "__func__", None) is SRN.predict_corpus
        if not (is_own and self.settings["output"] == "softmax" and last < _LARGEST_LOGIT and sum(inner) < 1e30):
            return None
        layout, context = self._layout(columns), self._context
        return lambda corpus: layout.read_in_blocks(len(inner), context, corpus.fed(len(self.vocabulary) - 1))

    def hidden_states(self, sentences: Iterable[Sentence], layer: str = "hidden") -> np.ndarray:
        """The activations of a `layer` over the `sentences`, tokens x units. Row t is the state that predicts token t.

        That is the state before token t is read. `states_after` gives the one that the literature plots.
        """
        fed = self._vocabulary.encode_for_learner(sentences).fed(len(self.vocabulary) - 1)
        return self._layout().read(self._layer_index(layer), self._context, fed)

    def states_after(self, sentences: Iterable[Sentence], layer: str | None = None) -> np.ndarray:
        """The activations of a `layer` after each token. Each of the `sentences` starts where training left off."""
        index, layout = self._layer_index("hidden" if layer is None else layer), self._layout()
        tokens, offsets = self._vocabulary.encode_for_learner(sentences)
        states = np.empty((len(tokens), list(self._weights.values())[index].shape[1]), np.float32)
        end = tokens.dtype.type(len(self.vocabulary) - 1)
        for start, stop in pairwise(offsets):
            # One more end marker, so that there is a step at which the sentence's own is the input.
            states[start:stop] = layout.read(index, self._context, np.append(tokens[start:stop], end))[1:]
        return states

    def _layer_index(self, layer: str) -> int:
        layers = list(self._weights)[:-1]
        return layers.index(choice("layer", layer, layers))

    def _layout(self, outputs: np.ndarray | slice = slice(None)) -> Layout:
        weights, changes = (
            [*inner, last[:, outputs]] for *inner, last in map(dict.values, (self._weights, self._changes))
        )
        return Layout(weights, changes, list(self._weights).index("hidden"))

    def state(self) -> dict[str, np.ndarray]:
        """A layer's weights are inputs x units; the rows are the bias, any context, and then the layer below."""
        return {
            **{f"{layer}_weights": matrix.copy() for layer, matrix in self._weights.items()},
            **{f"{layer}_changes": matrix.copy() for layer, matrix in self._changes.items()},
            "context": self._context.copy(),
            "words_seen": np.array(self._words_seen),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state`."""
        check_state(state, self.state())
        self._words_seen = whole_number("words_seen", state["words_seen"].item())
        self._weights = {layer: state[f"{layer}_weights"].astype(np.float32) for layer in self._weights}
        self._changes = {layer: state[f"{layer}_changes"].astype(np.float32) for layer in self._weights}
        self._context = state["context"].astype(np.float32)

    def inherit(self, state: Mapping[str, np.ndarray], words: np.ndarray, old_words: np.ndarray) -> None:
        """Take up the `state` of a learner with another vocabulary, whose `old_words` are the `words` here."""
        own, first = self.state(), f"{next(iter(self._weights))}_weights"
        inner = len(own[first]) - len(self.vocabulary)  # the rows before the words'
        own[first][:inner], own[first][inner + words] = state[first][:inner], state[first][inner + old_words]
        own["output_weights"][:, words] = state["output_weights"][:, old_words]
        between = [f"{layer}_weights" for layer in self._weights][1:-1]
        self.restore(own | {name: state[name] for name in (*between, "context", "words_seen")})


def _memory_span(memory: Any) -> tuple[int, int]:
    if isinstance(memory, str):
        raise ScfgError(f"`memory` is a number of words, or the least and the most, as in [3,4], not {memory!r}")
    shortest, longest = memory if isinstance(memory, list | tuple) and len(memory) == 2 else (memory, memory)
    return whole_number("memory", shortest, 1, 10**9), whole_number("memory", longest, shortest, 10**9)


def wipe_times(count: int, span: tuple[int, int] | None, random: np.random.Generator) -> np.ndarray:
    """For each of `count` words, whether the context is wiped before it."""
    wipes = np.zeros(count, bool)
    if span:
        times = np.cumsum(random.integers(*span, size=count // span[0], endpoint=True))
        wipes[times[times < count]] = True
    return wipes
