"""Running a causal model over a trie of contexts, so that a shared prefix is computed once.

A pack of nodes goes through the model as one sequence, in which each token has its depth as its position and attends
only to its ancestors. Models that cannot be told this read each branch from its start.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from scfgkit.plumbing.errors import ScfgError
from srn.pretrained.contexts import NOTHING, Contexts, Pack
from srn.pretrained.layers import Layers
from srn.pretrained.loading import LoadedModel, run_network, tokens_in_a_pass

# Told what share of a job has just been done.
Share = Callable[[float], None]

_LOCAL_WINDOW_SETTINGS = ("sliding_window", "window_size", "attention_chunk_size", "attention_window_size")
_CELLS_IN_CACHE = 1 << 19
_ROUNDING = 2e-5
_PROBE_TOKENS = 12


class TokenScores(NamedTuple):
    """Natural logs, and nats. The first is for each question, and the others for each node."""

    log_probabilities: np.ndarray
    log_boundaries: np.ndarray  # that the next token is a boundary; 0 at the start
    entropies: np.ndarray  # of the next token, given that it is one


class CausalNetwork:
    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self._device = model.network.device
        self._options = (
            {"use_cache": False} if "use_cache" in inspect.signature(model.network.forward).parameters else {}
        )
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
        except (TypeError, ValueError, RuntimeError, IndexError, AssertionError):
            reads_trees = False
        if not reads_trees:
            self.widest = 0

    def _forward(self, contexts: Contexts, packs: Sequence[Pack], layer: int | None) -> torch.Tensor:
        """Packs x places x outputs. Padding comes last, where no token looks at it."""
        shape = len(packs), max(len(pack.nodes) for pack in packs)
        tokens, positions = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        for row, pack in enumerate(packs):
            tokens[row, : len(pack.nodes)] = [contexts.tokens[node] for node in pack.nodes]
            positions[row, : len(pack.nodes)] = [contexts.depths[node] - 1 for node in pack.nodes]
        inputs: dict[str, Any] = self._options | ({} if layer is None else {"output_hidden_states": True})
        if all(pack.is_chain for pack in packs):
            inputs["attention_mask"] = torch.ones(shape, dtype=torch.long, device=self._device)
        else:
            hidden = torch.from_numpy(~_ancestors(contexts, packs, shape[1])[:, None]).to(self._device)
            inputs["attention_mask"] = hidden * torch.finfo(torch.float32).min
            inputs["position_ids"] = torch.from_numpy(positions).to(self._device)
        outputs = run_network(self._model, tokens, **inputs)
        return outputs.logits if layer is None else self._layers.states(outputs.hidden_states, tokens, layer)

    def outputs(
        self, contexts: Contexts, wanted: np.ndarray, done: Share, layer: int | None = None
    ) -> Iterator[tuple[np.ndarray, torch.Tensor]]:
        """The wanted nodes, some at a time, with the logits after them, or else the states of a layer."""
        packs = sorted(contexts.packs(wanted, self.widest), key=lambda pack: (pack.is_chain, -len(pack.nodes)))
        total = sum(len(pack.nodes) for pack in packs)
        for batch in _batches(packs, tokens_in_a_pass(self._model)):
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
            for row in np.flatnonzero(some == contexts.first):
                scores.log_boundaries[contexts.first] = 0
                scores.entropies[contexts.first] = _mass_and_entropy(logs[row, None])[1][0]
        return scores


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


def _batches(packs: Sequence[Pack], tokens: int) -> Iterator[list[Pack]]:
    """Packs of one kind and of much the same length. They come longest first."""
    batch: list[Pack] = []
    for pack in packs:
        width = len(batch[0].nodes) if batch else 0
        if batch and (
            pack.is_chain != batch[0].is_chain or width * (len(batch) + 1) > tokens or 2 * len(pack.nodes) < width
        ):
            yield batch
            batch = []
        batch.append(pack)
    if batch:
        yield batch
