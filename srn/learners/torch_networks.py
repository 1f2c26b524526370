"""The PyTorch modules behind the modern learners. Each maps batch x time word ids to batch x time x words logits."""

import torch
from torch import nn


class Recurrent(nn.Module):
    def __init__(self, cell: type[nn.RNNBase], words: int, embedding: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, embedding)
        self.layers = cell(embedding, hidden, layers, batch_first=True)
        self.output = nn.Linear(hidden, words)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.output(self.layers(self.embedding(inputs))[0])

    def states(self, inputs: torch.Tensor, layer: int) -> torch.Tensor:
        """Batch x time x units. Layer 0 is the embeddings."""
        if not layer:
            return self.embedding(inputs)
        # PyTorch gives only the top layer's states, so read with a copy that stops at this one.
        with torch.random.fork_rng(devices=[]):
            lower = type(self.layers)(self.layers.input_size, self.layers.hidden_size, layer, batch_first=True)
        lower.load_state_dict(self.layers.state_dict(), strict=False)
        return lower.to(inputs.device)(self.embedding(inputs))[0]


class Decoder(nn.Module):
    """A causal transformer. Its positions are sinusoids, so a sentence may be longer than any seen in training."""

    def __init__(self, words: int, hidden: int, layers: int, heads: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, hidden)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(hidden, heads, 4 * hidden, dropout=0.0, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(hidden)
        self.output = nn.Linear(hidden, words)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.output(self.states(inputs, len(self.layers)))

    def states(self, inputs: torch.Tensor, layer: int) -> torch.Tensor:
        """Batch x time x units. Layer 0 is the embeddings with their positions; the top one is normalised."""
        length, width = inputs.shape[1], self.embedding.embedding_dim
        units = torch.arange(width, device=inputs.device)
        angles = torch.arange(length, device=inputs.device)[:, None] * 10_000 ** (-2 * (units // 2) / width)
        states = self.embedding(inputs) + torch.where(units % 2 == 0, angles.sin(), angles.cos())
        mask = nn.Transformer.generate_square_subsequent_mask(length, device=inputs.device)
        for block in self.layers[:layer]:
            states = block(states, src_mask=mask, is_causal=True)
        return self.norm(states) if layer == len(self.layers) else states
