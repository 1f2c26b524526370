"""An LSTM, a GRU and a small transformer: Adam on shuffled batches, with backpropagation through whole sentences."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import numpy as np
import torch
from torch import nn

from scfgkit import Predictions, ScfgError
from scfgkit.corpora.sentences import Sentence
from scfgkit.corpora.vocabulary import Corpus
from scfgkit.plumbing.errors import choice, whole_number
from srn.learners.base import BuiltIn, check_state, number
from srn.learners.torch_networks import Decoder, Recurrent
from srn.models.devices import usable_device

_TOKENS_IN_A_PREDICTION = 8192
_MOST_UNITS = 16_384
_MOST_LAYERS = 100
_PADDING = -100
# A pass through the network costs as much, whatever it reads, as so many weights times tokens.
_COST_OF_A_PASS_ON_A_CPU, _COST_OF_A_PASS_ELSEWHERE = 4e7, 1e10
_MOST_POSITIONS = 1 << 20
_POSITIONS = ("sinusoidal", "learned", "rotary", "alibi", "none")
# PyTorch's seed and thread count belong to the whole process, and a Dask worker may run several learners.
_GLOBAL_SETTINGS = threading.Lock()


def _batches_by_length(corpus: Corpus) -> Iterator[np.ndarray]:
    """The numbers of the sentences, longest first, so that a batch has little padding."""
    lengths = np.diff(corpus.offsets)
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        chosen, waiting = np.split(waiting, [max(1, _TOKENS_IN_A_PREDICTION // lengths[waiting[0]])])
        yield chosen


def _groups_by_length(longest_first: np.ndarray, lengths: np.ndarray, least_saving: float) -> list[np.ndarray]:
    """A batch in parts, each padded to its own longest sentence. It is split wherever that saves so many tokens."""
    own = lengths[longest_first]
    savings = (own[0] - own) * np.arange(len(own), 0, -1)
    if savings.max() < least_saving:
        return [longest_first]
    halves = np.split(longest_first, [savings.argmax()])
    return [group for half in halves for group in _groups_by_length(half, lengths, least_saving)]


class _TorchLearner(BuiltIn):
    reads_afresh = True

    def _build(self, network: Callable[[], nn.Module], rate: float, batch: int, threads: int, device: str) -> None:
        self.settings |= {
            "rate": number("rate", rate, below=1e6),
            "batch": whole_number("batch", batch, 1),
            "threads": whole_number("threads", threads, 1, 1024),
        }
        self.device, self._device = device, usable_device(device)
        with self._exclusive(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            self._network = network().to(self._device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), lr=rate, foreach=True)
        self._epochs_done = 0
        cost = _COST_OF_A_PASS_ON_A_CPU if self._device.type == "cpu" else _COST_OF_A_PASS_ELSEWHERE
        self._least_saving = cost / sum(weights.numel() for weights in self._network.parameters())

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """The order of sums depends on the number of threads, so that is a setting and not left to the machine."""
        with _GLOBAL_SETTINGS:
            threads = torch.get_num_threads()
            torch.set_num_threads(self.settings["threads"])
            try:
                yield
            except torch.cuda.OutOfMemoryError:
                raise ScfgError("the device ran out of memory; try a smaller `batch`") from None
            finally:
                torch.set_num_threads(threads)

    def _encode(self, sentences: Iterable[Sentence]) -> Corpus:
        return self._vocabulary.encode_for_learner(sentences)

    def _inputs(self, corpus: Corpus, chosen: np.ndarray, more: int = 0) -> tuple[torch.Tensor, np.ndarray, np.ndarray]:
        """For the chosen sentences, padded: the input before each token and at `more` further steps, the places of
        the tokens in the corpus, and which of those are not padding."""
        starts, stops = corpus.offsets[chosen, None], corpus.offsets[chosen + 1, None]
        places = starts + np.arange((stops - starts).max() + more)
        inputs = corpus.tokens[np.minimum(places, stops) - 1]
        inputs[:, 0] = len(self.vocabulary) - 1  # the end marker starts every sentence
        return torch.from_numpy(inputs).long().to(self._device), places, places < stops

    def _logits(self, corpus: Corpus, chosen: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
        """For the chosen sentences: the logits of their tokens, and the places of those tokens in the corpus."""
        inputs, places, real = self._inputs(corpus, chosen)
        return self._network(inputs)[torch.from_numpy(real).to(self._device)], places[real]

    def fit(self, sentences: Iterable[Sentence], epochs: int = 1, *, rate: float | None = None) -> Self:
        """Go on training on the `sentences`, for so many `epochs`. `rate` holds for this call only."""
        corpus = self._encode(sentences)
        rate = self._set_rate(rate)
        count, size = len(corpus.offsets) - 1, self.settings["batch"]
        with self._exclusive(), torch.enable_grad():
            self._network.train()
            for _ in range(whole_number("epochs", epochs) if count else 0):
                order = np.random.default_rng([self.seed, self._epochs_done]).permutation(count)
                for first in range(0, count, size):
                    logits, places = self._logits(corpus, order[first : first + size])
                    targets = torch.from_numpy(corpus.tokens[places]).long().to(self._device)
                    self._descend(nn.functional.cross_entropy(logits, targets))
                self._epochs_done += 1
        if not all(weights.isfinite().all() for weights in self._network.parameters()):
            raise ScfgError(f"training overflowed; a rate of {rate:g} is too high")
        return self

    def fit_batch(self, sentences: Iterable[Sentence], *, rate: float | None = None) -> torch.Tensor:
        """One update, on all the `sentences` at this `rate`. Gives their mean loss before it, in nats a token."""
        corpus = self._encode(sentences)
        if not len(corpus.tokens):
            raise ScfgError("a batch needs at least one sentence")
        self._set_rate(rate)
        with self._exclusive(), torch.enable_grad():
            if not self._network.training:
                self._network.train()
            lengths = np.diff(corpus.offsets)
            groups = _groups_by_length(np.argsort(-lengths, kind="stable"), lengths, self._least_saving)
            loss = torch.stack([self._summed_loss(corpus, group) for group in groups]).sum() / len(corpus.tokens)
            self._descend(loss)
        return loss.detach()

    def _summed_loss(self, corpus: Corpus, chosen: np.ndarray) -> torch.Tensor:
        inputs, places, real = self._inputs(corpus, chosen)
        targets = torch.from_numpy(np.where(real, corpus.tokens[places * real], _PADDING).astype(np.int64))
        logits = self._network(inputs).flatten(0, 1)
        return nn.functional.cross_entropy(
            logits, targets.to(self._device).ravel(), ignore_index=_PADDING, reduction="sum"
        )

    def _set_rate(self, rate: float | None) -> float:
        rate = number("rate", self.settings["rate"] if rate is None else rate, below=1e6)
        self._optimiser.param_groups[0]["lr"] = rate
        return rate

    def _descend(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._optimiser.param_groups[0]["params"], 1.0)
        self._optimiser.step()

    def predict_corpus(self, sentences: Iterable[Sentence]) -> Predictions:
        """A row before each token of the `sentences`."""
        corpus = self._encode(sentences)
        rows = np.empty((len(corpus.tokens), len(self.vocabulary)))
        with self._exclusive(), torch.no_grad():
            self._network.eval()
            for chosen in _batches_by_length(corpus):
                logits, places = self._logits(corpus, chosen)
                rows[places] = logits.cpu().double().softmax(dim=1).numpy()
        return Predictions(self.vocabulary, rows, corpus.offsets, corpus.tokens)

    def states_after(self, sentences: Iterable[Sentence], layer: int | None = None) -> np.ndarray:
        """The activations after each token of the `sentences`. `layer` 0 is the embeddings; the default is the top."""
        top = self.settings["layers"]
        layer = top if layer is None else whole_number("layer", layer, 0, top)
        corpus = self._encode(sentences)
        units = self.settings["hidden"] if layer else self._network.embedding.embedding_dim
        states = np.empty((len(corpus.tokens), units), np.float32)
        with self._exclusive(), torch.no_grad():
            self._network.eval()
            for chosen in _batches_by_length(corpus):
                inputs, places, real = self._inputs(corpus, chosen, more=1)
                states[places[real]] = self._network.states(inputs, layer)[:, 1:].cpu().numpy()[real[:, :-1]]
        return states

    def _adam_state(self, weights: torch.Tensor) -> dict[str, torch.Tensor]:
        fresh = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(weights), "exp_avg_sq": torch.zeros_like(weights)}
        return self._optimiser.state.get(weights) or fresh

    def state(self) -> dict[str, np.ndarray]:
        """The weights, and the optimiser's moments."""
        state = {"epochs_done": np.array(self._epochs_done)}
        for name, weights in self._network.named_parameters():
            for part, tensor in {"value": weights, **self._adam_state(weights)}.items():
                state[f"{name}.{part}"] = tensor.detach().cpu().numpy().copy()
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state`."""
        check_state(state, self.state())
        self._epochs_done = whole_number("epochs_done", state["epochs_done"].item())
        with torch.no_grad():
            for name, weights in self._network.named_parameters():
                self._optimiser.state[weights] = self._adam_state(weights)
                for part, tensor in {"value": weights, **self._optimiser.state[weights]}.items():
                    tensor.copy_(torch.from_numpy(state[f"{name}.{part}"].astype(np.float32)))

    def inherit(self, state: Mapping[str, np.ndarray], words: np.ndarray, old_words: np.ndarray) -> None:
        """Take up the `state` of a learner with another vocabulary, whose `old_words` are the `words` here."""
        own = self.state() | {"epochs_done": state["epochs_done"]}
        for name in [name for name in own if name.endswith(".value")]:
            if name.startswith(("embedding.", "output.")):
                own[name][words] = state[name][old_words]
            else:
                own[name] = state[name]
        self.restore(own)


class _RecurrentLearner(_TorchLearner):
    _cell: type[nn.RNNBase]

    def __init__(
        self,
        vocabulary: Iterable[str],
        seed: int = 0,
        *,
        embedding: int = 32,
        hidden: int = 64,
        layers: int = 1,
        rate: float = 0.003,
        batch: int = 64,
        threads: int = 1,
        device: str = "cpu",
    ) -> None:
        super().__init__(vocabulary, seed)
        self.settings = sizes = {
            "embedding": whole_number("embedding", embedding, 1, _MOST_UNITS),
            "hidden": whole_number("hidden", hidden, 1, _MOST_UNITS),
            "layers": whole_number("layers", layers, 1, _MOST_LAYERS),
        }
        shape = (len(self.vocabulary), *sizes.values())
        self._build(lambda: Recurrent(self._cell, *shape), rate, batch, threads, device)


class LSTM(_RecurrentLearner):
    """A long short-term memory network.

    The last word of the `vocabulary` is the end marker, and the `seed` settles the first weights and the order of
    training. It has an `embedding` of so many units, and so many `layers` of `hidden` units. Adam learns at the `rate`,
    from a `batch` of so many sentences at a time, on so many `threads` of the `device`.

    >>> srn.LSTM(["a", "b", "."]).fit(["a b"]).predict_corpus(["a b"]).probabilities.shape
    (3, 3)
    """

    _cell = nn.LSTM


class GRU(_RecurrentLearner):
    """A network of gated recurrent units.

    The last word of the `vocabulary` is the end marker, and the `seed` settles the first weights and the order of
    training. It has an `embedding` of so many units, and so many `layers` of `hidden` units. Adam learns at the `rate`,
    from a `batch` of so many sentences at a time, on so many `threads` of the `device`.

    >>> srn.GRU(["a", "b", "."]).fit(["a b"]).predict_corpus(["a b"]).probabilities.shape
    (3, 3)
    """

    _cell = nn.GRU


class Transformer(_TorchLearner):
    """A small causal transformer.

    Its `positions` are "sinusoidal", "learned", "rotary", "alibi" or "none". Learned ones allow sentences of
    `max_length` tokens (512), the end marker included; the others allow any.

    The last word of the `vocabulary` is the end marker, and the `seed` settles the first weights and the order of
    training. It has so many `layers` of `hidden` units and attention `heads`. Adam learns at the `rate`, from a `batch`
    of so many sentences at a time, on so many `threads` of the `device`.

    >>> srn.Transformer(["a", "b", "."]).fit(["a b"]).predict_corpus(["a b"]).probabilities.shape
    (3, 3)
    """

    def __init__(
        self,
        vocabulary: Iterable[str],
        seed: int = 0,
        *,
        hidden: int = 48,
        layers: int = 2,
        heads: int = 4,
        positions: str = "sinusoidal",
        max_length: int | None = None,
        rate: float = 0.003,
        batch: int = 64,
        threads: int = 1,
        device: str = "cpu",
    ) -> None:
        super().__init__(vocabulary, seed)
        hidden, layers = whole_number("hidden", hidden, 1, _MOST_UNITS), whole_number("layers", layers, 1, _MOST_LAYERS)
        heads = whole_number("heads", heads, 1)
        self.settings = {"hidden": hidden, "layers": layers, "heads": heads}
        if hidden % heads:
            raise ScfgError(f"`hidden` ({hidden}) must be a multiple of `heads` ({heads})")
        shape = (len(self.vocabulary), hidden, layers, heads)
        # Only where it is not the default, so that such a network's file stays one that every release reads.
        if choice("positions", positions, _POSITIONS) != "sinusoidal":
            self.settings["positions"] = positions
        if positions == "rotary" and hidden // heads % 2:
            raise ScfgError(
                f"rotary positions turn pairs of units, so `hidden` ({hidden}) / `heads` ({heads}) must be even"
            )
        if positions == "learned":
            self.settings["max_length"] = whole_number(
                "max_length", 512 if max_length is None else max_length, 1, _MOST_POSITIONS
            )
        elif max_length is not None:
            raise ScfgError(
                f"`max_length` is for learned positions; with `{positions}`, a sentence may have any length"
            )
        # One more, for the state after the end marker.
        learned = self.settings.get("max_length", 0) + 1
        self._build(lambda: Decoder(*shape, positions, learned), rate, batch, threads, device)

    def _encode(self, sentences: Iterable[Sentence]) -> Corpus:
        corpus, most = super()._encode(sentences), self.settings.get("max_length")
        if most and (longest := np.diff(corpus.offsets).max(initial=0)) > most:
            raise ScfgError(
                f"a sentence has {longest:,} tokens, its end included, but this transformer has learned positions for "
                f"only {most:,}; keep to shorter ones with --length, or make one with a larger `max_length` or other "
                "`positions`"
            )
        return corpus
