"""The sequences of tokens that a model is to read, as a trie, and its division into packs for the model."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from scfgkit import LimitError

NOTHING = 0

_PACK_TOKENS = 128


class Pack(NamedTuple):
    """Nodes that the model reads as one sequence. The first `repeated` were in an earlier pack too."""

    nodes: list[int]
    repeated: int
    is_chain: bool


class Past(NamedTuple):
    """Tokens that come before all the others. `layers` has their keys and values, if the model can be given those."""

    tokens: tuple[int, ...] = ()
    layers: tuple[tuple[Any, Any], ...] = ()


class Contexts:
    """A node stands for the tokens on the path to it, so a prefix that many texts share is one node.

    No path is longer than the window: one that would be starts again from the last half of its tokens. After a
    `past`, which is a prompt but for its last token, it is refused instead.
    """

    def __init__(self, start: int | None, window: int, past: Past | None = None) -> None:
        self.parents, self.tokens, self.depths = [NOTHING], [0], [0]
        self.has_slid, self._may_slide, self.past = False, past is None, past or Past()
        self.is_after_a_word = False  # whether the first word must show that it starts, as later ones do
        self._window = window - len(self.past.tokens)
        self._steps: dict[tuple[int, int], int] = {}
        self.first = NOTHING if start is None else self.after(NOTHING, start)

    def __len__(self) -> int:
        return len(self.parents)

    def after(self, node: int, token: int) -> int:
        following = self._steps.get((node, token))
        if following is None:
            if self.depths[node] < self._window:
                following = len(self.parents)
                self.parents.append(node)
                self.tokens.append(token)
                self.depths.append(self.depths[node] + 1)
            elif not self._may_slide:
                window = self._window + len(self.past.tokens)
                raise LimitError(f"a prompt and its sentence pass the {window:,} tokens that the model reads at once")
            else:
                self.has_slid = True
                following = self.after_all(self.first, [*self.text(node)[-(self._window // 2) :], token])
            self._steps[node, token] = following
        return following

    def after_all(self, node: int, tokens: Iterable[int]) -> int:
        for token in tokens:
            node = self.after(node, token)
        return node

    def path(self, node: int) -> list[int]:
        nodes = []
        while node != NOTHING:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def text(self, node: int) -> list[int]:
        return [self.tokens[each] for each in self.path(node)]

    def packs(self, wanted: np.ndarray, widest: int) -> Iterator[Pack]:
        """The nodes for which `wanted` is true, each after its ancestors. A pack that branches has `widest` at most."""
        nodes: list[int] = []
        repeated, is_chain = 0, True
        for node in self._depth_first(wanted):
            parent = self.parents[node]
            goes_on = is_chain and parent == (nodes[-1] if nodes else NOTHING)
            if not goes_on and len(nodes) >= min(widest, max(_PACK_TOKENS, 2 * self.depths[node])):
                yield Pack(nodes, repeated, is_chain)
                nodes = self.path(parent)
                repeated, goes_on = len(nodes), True
            nodes.append(node)
            is_chain = goes_on
        if nodes:
            yield Pack(nodes, repeated, is_chain)

    def _depth_first(self, wanted: np.ndarray) -> Iterator[int]:
        needed: list[bool] = wanted.tolist()
        children: list[list[int]] = [[] for _ in needed]
        for node in range(len(needed) - 1, NOTHING, -1):
            if needed[node] or children[node]:
                children[self.parents[node]].append(node)
        waiting = children[NOTHING]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += children[node]
