"""Running a causal model over a trie of contexts, so that a shared prefix is computed once.

A pack of nodes goes through the model as one sequence, in which each token has its depth as its position and attends
only to its ancestors. Models that cannot be told this read each branch from its start. A prompt is read once, and its
keys and values are handed to each pass; a model that cannot take them reads it again.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from scfgkit import ScfgError
from srn.pretrained.contexts import NOTHING, Contexts, Pack, Past
from srn.pretrained.layers import Layers
from srn.pretrained.loading import LoadedModel, run_network, tokens_in_a_pass
from srn.pretrained.subwords import common_start

# Told what share of a job has just been done.
Share = Callable[[float], None]

_LOCAL_WINDOW_SETTINGS = ("sliding_window", "window_size", "attention_chunk_size", "attention_window_size")
_CELLS_IN_CACHE = 1 << 19
_ROUNDING = 2e-5
_PROBE_TOKENS = 12
_WRITTEN_AT_ONCE, _TOKENS_KEPT = 64, 1 << 13
_UNSUPPORTED = (TypeError, ValueError, RuntimeError, LookupError, AssertionError, AttributeError)


class TokenScores(NamedTuple):
    """Natural logs, and nats. The first is for each question, and the others for each node."""

    log_probabilities: np.ndarray
    log_boundaries: np.ndarray  # that the next token is a boundary; 0 at the start
    entropies: np.ndarray  # of the next token, given that it is one


class CausalNetwork:
    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self._device = model.network.device
        takes = inspect.signature(model.network.forward).parameters
        self._options = {"use_cache": False} if "use_cache" in takes else {}
        self._last_only = {"logits_to_keep": 1} if "logits_to_keep" in takes else {}
        self._cache_keyword = "cache" if "cache" in takes else "past_key_values"  # transformers 5 renamed it
        config = model.network.config.get_text_config()
        self.layers: int = config.num_hidden_layers
        self._layers = Layers(model, self.layers, self._options)
        # Local attention counts places in the pack, so in a longer pack it would not count the text's.
        spans = (getattr(config, setting, None) for setting in _LOCAL_WINDOW_SETTINGS)
        self.widest = min([model.window, *(span for span in spans if isinstance(span, int) and span > 0)])
        self._probe()

    def _probe(self) -> None:
        """See for ourselves that the model is causal, and whether it reads a tree as it reads the branches."""
        size = self._model.network.get_input_embeddings().weight.shape[0]
        one = [(size // 2 + step) % size for step in range(max(3, min(_PROBE_TOKENS, self.widest - 2)))]
        other = [one[0], *((token + 2) % size for token in one[1:])]
        plain = run_network(self._model, np.array([one, other]), **self._options).logits
        if not plain.isfinite().any(dim=-1).all():
            raise ScfgError(f"the outputs of {self._model.name} are not numbers; its training may have overflowed")
        tolerance = _ROUNDING * float(plain[plain.isfinite()].abs().max())
        if not torch.allclose(plain[0, 0], plain[1, 0], rtol=0, atol=tolerance):
            raise ScfgError(f"{self._model.name} looks at later tokens, so it does not predict the next word")
        contexts = Contexts(None, self._model.window)
        branches = [contexts.after_all(NOTHING, tokens) for tokens in (one, other[:3])]
        try:
            tree = self._forward(contexts, [Pack(list(range(1, len(contexts))), 0, False)], None)[0]
            expected = torch.stack([plain[0, -1], plain[1, 2]])
            reads_trees = torch.allclose(tree[[node - 1 for node in branches]], expected, rtol=0, atol=tolerance)
        except _UNSUPPORTED:
            reads_trees = False
        if not reads_trees:
            self.widest = 0
        self._probed = one, other, plain, tolerance

    @cached_property
    def _takes_a_past(self) -> bool:
        """Whether chains, and trees, come out the same after stored keys and values."""
        one, other, plain, tolerance = self._probed
        try:
            contexts = Contexts(None, self._model.window, self._stored(tuple(one[:1])))
            ends = [contexts.after_all(NOTHING, tokens[1:3]) for tokens in (one, other)]
            chains = self._forward(contexts, [Pack(contexts.path(end), 0, True) for end in ends], None)[:, -1]
            tree = self._forward(contexts, [Pack([1, 2, 3, 4], 0, False)], None)[0, [1, 3]]
        except _UNSUPPORTED:
            return False
        return all(torch.allclose(each, plain[:, 2], rtol=0, atol=tolerance) for each in (chains, tree))

    def past(self, tokens: tuple[int, ...]) -> Past:
        fits = 0 < len(tokens) < self.widest and self.widest >= _PROBE_TOKENS
        return self._stored(tokens) if fits and self._takes_a_past else Past(tokens)

    def _stored(self, tokens: tuple[int, ...]) -> Past:
        cache: Any = transformers.DynamicCache()
        run_network(self._model, np.array([tokens]), **self._after(cache, 0, (1, len(tokens))), **self._last_only)
        return Past(tokens, tuple((layer.keys, layer.values) for layer in cache.layers))

    def _after(self, cache: Any, before: int, shape: tuple[int, ...]) -> dict[str, Any]:
        """The inputs for chains that follow so many stored tokens."""
        return {
            self._cache_keyword: cache,
            "use_cache": True,
            "attention_mask": torch.ones((shape[0], before + shape[1]), dtype=torch.long, device=self._device),
            "position_ids": torch.arange(before, before + shape[1], device=self._device).expand(shape),
        }

    def write(self, prompts: Sequence[tuple[int, ...]], choose: Callable[[int, np.ndarray], int | None]) -> None:
        """Go on with each prompt until the window is full, or until `choose` gives no next token.

        That is told the prompt's number, and the logits. What all the prompts begin with is read once.
        """
        past = self.past(common_start([prompt[:-1] for prompt in prompts]))
        for length in sorted(set(map(len, prompts))):
            numbers = [number for number, prompt in enumerate(prompts) if len(prompt) == length]
            step = max(1, _TOKENS_KEPT // (length + _TOKENS_KEPT // _WRITTEN_AT_ONCE))
            for some in (numbers[first : first + step] for first in range(0, len(numbers), step)):
                self._write(past, some, np.array([prompts[number] for number in some]), choose)

    def _write(
        self, past: Past, numbers: list[int], texts: np.ndarray, choose: Callable[[int, np.ndarray], int | None]
    ) -> None:
        keeps = bool(past.layers) or (self.widest >= _PROBE_TOKENS and not past.tokens and self._takes_a_past)
        cache, stored = _cache(past, len(numbers)), len(past.tokens)
        while numbers and texts.shape[1] <= self._model.window:
            if keeps := keeps and texts.shape[1] <= self.widest:
                fed, inputs = texts[:, stored:], self._after(cache, stored, texts[:, stored:].shape)
            else:
                fed, inputs = texts, self._options
            logits = run_network(self._model, fed, **inputs, **self._last_only).logits[:, -1].cpu().numpy()
            if np.isnan(logits).any():
                raise ScfgError(f"the outputs of {self._model.name} are not numbers")
            chosen = list(map(choose, numbers, logits))
            going = [row for row, token in enumerate(chosen) if token is not None]
            if keeps and 0 < len(going) < len(numbers):
                cache.batch_select_indices(torch.tensor(going, device=self._device))
            stored, numbers = texts.shape[1], [numbers[row] for row in going]
            texts = np.column_stack([texts[going], np.array([chosen[row] for row in going], np.int64)])

    def _forward(self, contexts: Contexts, packs: Sequence[Pack], layer: int | None) -> torch.Tensor:
        """Packs x places x outputs. Padding comes last, where no token looks at it."""
        shape = len(packs), max(len(pack.nodes) for pack in packs)
        tokens, positions = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        for row, pack in enumerate(packs):
            tokens[row, : len(pack.nodes)] = [contexts.tokens[node] for node in pack.nodes]
            positions[row, : len(pack.nodes)] = [contexts.depths[node] - 1 for node in pack.nodes]
        inputs: dict[str, Any] = self._options | ({} if layer is None else {"output_hidden_states": True})
        past, before = contexts.past, len(contexts.past.tokens)
        if past.layers and before + shape[1] <= self.widest:
            inputs |= self._after(_cache(past, len(packs)), before, shape)
        else:
            tokens = np.hstack([np.tile(np.array(past.tokens, np.int64), (len(packs), 1)), tokens])
            inputs["attention_mask"] = torch.ones(tokens.shape, dtype=torch.long, device=self._device)
        if not all(pack.is_chain for pack in packs):
            hidden = np.pad(~_ancestors(contexts, packs, shape[1]), ((0, 0), (0, 0), (before, 0)))[:, None]
            inputs["attention_mask"] = torch.from_numpy(hidden).to(self._device) * torch.finfo(torch.float32).min
            inputs["position_ids"] = torch.from_numpy(before + positions).to(self._device)
        outputs = run_network(self._model, tokens, **inputs)
        every = outputs.logits if layer is None else self._layers.states(outputs.hidden_states, tokens, layer)
        return every[:, -shape[1] :].contiguous()

    def outputs(
        self, contexts: Contexts, wanted: np.ndarray, done: Share, layer: int | None = None
    ) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
        """The wanted nodes, some at a time, with the logits after them, or else the states of a layer."""
        before = len(contexts.past.tokens)
        widest = self.widest - before if contexts.past.layers or not before else 0
        packs = sorted(contexts.packs(wanted, widest), key=lambda pack: (pack.is_chain, -len(pack.nodes)))
        total = sum(len(pack.nodes) for pack in packs)
        for batch in _batches(packs, tokens_in_a_pass(self._model), before):
            outputs = self._forward(contexts, batch, layer)
            nodes = np.full(outputs.shape[:2], NOTHING)
            for row, pack in enumerate(batch):
                nodes[row, pack.repeated : len(pack.nodes)] = pack.nodes[pack.repeated :]
            places = np.flatnonzero(wanted[nodes] & (nodes != NOTHING))
            step = max(1, _CELLS_IN_CACHE // outputs.shape[2]) if self._device.type == "cpu" else nodes.size
            for first in range(0, len(places), step):
                some = places[first : first + step]
                yield nodes.ravel()[some], outputs.flatten(0, 1)[torch.from_numpy(some).to(self._device)]
            del outputs
            done(sum(len(pack.nodes) for pack in batch) / total)

    def score(
        self,
        contexts: Contexts,
        nodes: np.ndarray,
        tokens: np.ndarray,
        ends: np.ndarray,
        boundaries: np.ndarray | None,
        done: Share,
    ) -> TokenScores:
        """How probable each of `tokens` is after its node, and how probable a boundary is there and after `ends`."""
        scores = TokenScores(np.full(len(nodes), np.nan), np.zeros(len(contexts)), np.full(len(contexts), np.nan))
        counts, order = np.bincount(nodes, minlength=len(contexts)), np.argsort(nodes, kind="stable")
        starts, wanted = np.cumsum(counts) - counts, counts > 0
        wanted[ends] = True
        for some, logits in self.outputs(contexts, wanted, done):
            logs = logits.log_softmax(dim=1)
            if logs[:, 0].isnan().any():
                raise ScfgError(f"the outputs of {self._model.name} are not numbers")
            rows = np.repeat(np.arange(len(some)), counts[some])
            asked = order[np.arange(len(rows)) + (starts[some] + counts[some] - np.cumsum(counts[some]))[rows]]
            if tokens[asked].max(initial=0) >= logs.shape[1]:
                raise ScfgError(f"the tokenizer of {self._model.name} has tokens that the model has not")
            scores.log_probabilities[asked] = logs[rows, tokens[asked]].cpu().numpy()
            if boundaries is None:
                scores.entropies[some] = _mass_and_entropy(logs)[1]
                continue
            columns = torch.from_numpy(boundaries[boundaries < logs.shape[1]]).to(self._device)
            scores.log_boundaries[some], scores.entropies[some] = _mass_and_entropy(logs.index_select(1, columns))
            for row in () if contexts.is_after_a_word else np.flatnonzero(some == contexts.first):
                scores.log_boundaries[contexts.first] = 0
                scores.entropies[contexts.first] = _mass_and_entropy(logs[row, None])[1][0]
        return scores


def _cache(past: Past, rows: int) -> Any:
    """A new one each time, since the model adds to it."""
    cache = transformers.DynamicCache()
    for number, (keys, values) in enumerate(past.layers):
        cache.update(keys.expand(rows, *keys.shape[1:]), values.expand(rows, *values.shape[1:]), number)
    return cache


def _mass_and_entropy(logs: torch.Tensor) -> np.ndarray:
    """For each row: the log of its probabilities' sum, and their entropy once they are scaled to sum to 1."""
    peak = logs.amax(dim=1, keepdim=True)
    # Below this, a share is too small to count, and computing with it is slow.
    shifted = (logs - peak).clamp_(min=-80)
    weights = shifted.exp()
    mass = weights.sum(dim=1)
    return torch.stack([peak[:, 0] + mass.log(), mass.log() - weights.mul_(shifted).sum(dim=1) / mass]).cpu().numpy()


def _ancestors(contexts: Contexts, packs: Sequence[Pack], width: int) -> np.ndarray:
    """Packs x places x places: whether the second is on the path to the first."""
    sees = np.tile(np.eye(width, dtype=bool), (len(packs), 1, 1))
    for rows, pack in zip(sees, packs, strict=True):
        places = {node: place for place, node in enumerate(pack.nodes)}
        for place, node in enumerate(pack.nodes):
            if (parent := contexts.parents[node]) != NOTHING:
                rows[place] |= rows[places[parent]]
    return sees


def _batches(packs: Sequence[Pack], tokens: int, before: int) -> Iterator[list[Pack]]:
    """Packs of one kind and of much the same length. They come longest first."""
    batch: list[Pack] = []
    for pack in packs:
        width = len(batch[0].nodes) if batch else 0
        if batch and (
            pack.is_chain != batch[0].is_chain
            or (before + width) * (len(batch) + 1) > tokens
            or 2 * len(pack.nodes) < width
        ):
            yield batch
            batch = []
        batch.append(pack)
    if batch:
        yield batch
