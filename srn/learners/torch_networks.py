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
    """A causal transformer. It has room for `learned` positions, if they are of that kind."""

    def __init__(self, words: int, hidden: int, layers: int, heads: int, positions: str, learned: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, hidden)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(hidden, heads, 4 * hidden, dropout=0.0, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(hidden)
        self.output = nn.Linear(hidden, words)
        self.kind, self.heads = positions, heads
        # Last, so that a seed gives every kind the same other weights.
        if positions == "learned":
            self.positions = nn.Embedding(learned, hidden)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.output(self.states(inputs, len(self.layers)))

    def states(self, inputs: torch.Tensor, layer: int) -> torch.Tensor:
        """Batch x time x units. Layer 0 is the embeddings, with any positions added; the top one is normalised."""
        states = self.embedding(inputs)
        times, width = torch.arange(inputs.shape[1], device=inputs.device), states.shape[2]
        if self.kind == "sinusoidal":
            units = torch.arange(width, device=inputs.device)
            angles = times[:, None] * 10_000 ** (-2 * (units // 2) / width)
            states = states + torch.where(units % 2 == 0, angles.sin(), angles.cos())
            # PyTorch's own layer, whose rounding the stored models were trained with.
            mask = nn.Transformer.generate_square_subsequent_mask(len(times), device=inputs.device)
            for block in self.layers[:layer]:
                states = block(states, src_mask=mask, is_causal=True)
        else:
            if self.kind == "learned":
                states = states + self.positions(times)
            turns = _turns(times, width // self.heads) if self.kind == "rotary" else None
            bias = _distance_bias(times, self.heads) if self.kind == "alibi" else None
            for block in self.layers[:layer]:
                states = states + _attend(block.self_attn, block.norm1(states), turns, bias)
                states = states + block.linear2(block.linear1(block.norm2(states)).relu())
        return self.norm(states) if layer == len(self.layers) else states


def _turns(times: torch.Tensor, width: int) -> torch.Tensor:
    """Rotary positions: time x pairs of units. Each pair, as a complex number, is multiplied by its entry."""
    angles = times[:, None] * 10_000 ** (-torch.arange(0, width, 2, device=times.device) / width)
    return torch.polar(torch.ones_like(angles), angles)


def _distance_bias(times: torch.Tensor, heads: int) -> torch.Tensor:
    """ALiBi: 1 x heads x time x time. Head h of H loses 2 ** (-8 h / H) for each word back, and sees none ahead."""
    slopes = 2 ** (-8 * torch.arange(1, heads + 1, device=times.device) / heads)
    back = times[:, None] - times
    return (-slopes[:, None, None] * back).masked_fill(back < 0, -torch.inf)[None]


def _attend(
    weights: nn.MultiheadAttention, states: torch.Tensor, turns: torch.Tensor | None, bias: torch.Tensor | None
) -> torch.Tensor:
    """Causal attention. PyTorch's module cannot turn queries and keys, and in prediction takes a bias for a mask."""
    projected = nn.functional.linear(states, weights.in_proj_weight, weights.in_proj_bias)
    queries, keys, values = projected.unflatten(2, (3, weights.num_heads, -1)).permute(2, 0, 3, 1, 4)
    if turns is not None:
        queries, keys = (
            torch.view_as_real(torch.view_as_complex(each.unflatten(3, (-1, 2))) * turns).flatten(3)
            for each in (queries, keys)
        )
    mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, bias, is_causal=bias is None)
    return weights.out_proj(mixed.transpose(1, 2).flatten(2))
