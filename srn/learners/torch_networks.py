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
        length, width = inputs.shape[1], self.embedding.embedding_dim
        units = torch.arange(width, device=inputs.device)
        angles = torch.arange(length, device=inputs.device)[:, None] * 10_000 ** (-2 * (units // 2) / width)
        states = self.embedding(inputs) + torch.where(units % 2 == 0, angles.sin(), angles.cos())
        mask = nn.Transformer.generate_square_subsequent_mask(length, device=inputs.device)
        for layer in self.layers:
            states = layer(states, src_mask=mask, is_causal=True)
        return self.output(self.norm(states))
