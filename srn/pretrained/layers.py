"""Which of a model's hidden states is which layer.

Most models list the embeddings and then each block's output, the last one normalised. Mamba and RWKV leave out the
embeddings, and give the last block twice. The lists are as long, so the model is watched to see which it gives.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from scfgkit import ScfgError
from srn.pretrained.loading import LoadedModel, run_network

# Two texts that differ only before their second token.
_TEXTS = np.array([[0, 2], [1, 2]])


class Layers:
    def __init__(self, model: LoadedModel, blocks: int, options: Mapping[str, Any]) -> None:
        self._model, self._blocks, self._options = model, blocks, options

    def states(self, listed: Sequence[torch.Tensor], tokens: np.ndarray, layer: int) -> torch.Tensor:
        """From what the model `listed` for these `tokens`. Layer 0 is the embeddings, and layer k is after block k."""
        if layer == self._blocks:
            return listed[-1]
        if layer >= self._first_listed:
            return listed[layer - self._first_listed]
        return self._model.network.get_input_embeddings()(torch.as_tensor(tokens, device=listed[0].device))

    @cached_property
    def _first_listed(self) -> int:
        stacks = (each for each in self._model.network.modules() if isinstance(each, torch.nn.ModuleList))
        first_blocks = [stack[0] for stack in stacks if len(stack) == self._blocks][:1]
        outputs: list[Any] = []
        hooks = [block.register_forward_hook(lambda *call: outputs.append(call[-1])) for block in first_blocks]
        try:
            listed = run_network(self._model, _TEXTS, output_hidden_states=True, **self._options).hidden_states
        finally:
            for hook in hooks:
                hook.remove()
        if len(listed) == self._blocks + 1:
            if any(listed[0] is (output[0] if isinstance(output, tuple) else output) for output in outputs):
                return 1
            if torch.allclose(listed[0][0, 1], listed[0][1, 1]):
                return 0
        raise ScfgError(f"{self._model.name} does not show which state is which layer; only the top one can be read")
