"""The probabilities of whole words, from a model of tokens.

Most tokenizers mark where a word starts, so it is only the token after a word that shows that it has ended. With B(c)
for the probability that the token after c is such a boundary, a word w after the words c has the probability

    P(the tokens of w | c) × B(c w) / B(c)

(Oh & Schuler 2024; Pimentel & Meister 2024). The first word is not divided by anything.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from scfgkit import ScfgError
from scfgkit.corpora.sentences import Words
from srn.pretrained.contexts import NOTHING, Contexts
from srn.pretrained.loading import LoadedModel
from srn.pretrained.network import CausalNetwork, Share
from srn.pretrained.prose import Rendering, WordPlace
from srn.pretrained.subwords import Subwords, Tokens

_NODES_AT_ONCE = 1 << 16
_QUESTIONS_AT_ONCE = 1 << 20


class _Questions(NamedTuple):
    """Words to score: each of their tokens with the node before it, and where each word starts and ends."""

    nodes: np.ndarray
    tokens: np.ndarray
    starts: np.ndarray  # places among the tokens
    ends: np.ndarray  # nodes; NOTHING for a word whose end need not be seen


class WordReader:
    """A model, with one way of writing words. Without `to_their_ends`, a word has just the sum over its tokens."""

    def __init__(
        self, model: LoadedModel, network: CausalNetwork, subwords: Subwords, rendering: Rendering, to_their_ends: bool
    ) -> None:
        self.rendering, self.network, self.subwords = rendering, network, subwords
        self.model = model
        self._prepared: dict[tuple[Words, WordPlace], tuple[Contexts, _Questions]] = {}
        self.boundaries = subwords.boundaries(rendering.prose) if to_their_ends else None

    @cached_property
    def _boundary_set(self) -> frozenset[int]:
        return frozenset(() if self.boundaries is None else self.boundaries.tolist())

    def new_contexts(self) -> Contexts:
        return Contexts(self.subwords.start, self.model.window)

    def encode(self, sentences: Sequence[Words]) -> list[list[Tokens]]:
        return self.subwords.encode([self.rendering.pieces(words) for words in sentences])

    def read(self, sentences: Sequence[Words], done: Share) -> tuple[np.ndarray, np.ndarray]:
        """For each word: its log probability, and the entropy of its first token, in nats."""
        contexts, encoded = self.new_contexts(), self.encode(sentences)
        if self.subwords.start is None:
            self.subwords.warn_once(
                "start",
                f"warning: {self.model.name} has no start token, so a first word has no probability (nan); "
                "if it was trained with one, name it with --start-token",
            )
        for words, spelt in zip(sentences, encoded, strict=True):
            self._check_starts(words[1:], spelt[1:])
        return self._answer(contexts, self._ask(contexts, encoded), done)

    def _ask(self, contexts: Contexts, sentences: Sequence[Sequence[Tokens]]) -> _Questions:
        nodes: list[int] = []
        starts, ends = [], []
        for words in sentences:
            tokens = list(chain.from_iterable(words))
            sees_end = bool(tokens) and self.boundaries is not None and words[-1] != (self.subwords.end,)
            path = list(accumulate(tokens if sees_end else tokens[:-1], contexts.after, initial=contexts.first))
            stops = list(accumulate(map(len, words)))
            starts += [len(nodes) + stop - len(word) for stop, word in zip(stops, words, strict=True)]
            ends += [
                path[stop] if stop < len(path) and word != (self.subwords.end,) else NOTHING
                for stop, word in zip(stops, words, strict=True)
            ]
            nodes += path[: len(tokens)]
        asked = chain.from_iterable(chain.from_iterable(sentences))
        return _Questions(*(np.fromiter(each, np.int64) for each in (nodes, asked, starts, ends)))

    def _answer(self, contexts: Contexts, asked: _Questions, done: Share) -> tuple[np.ndarray, np.ndarray]:
        self._note_sliding(contexts)
        scores = self.network.score(contexts, asked.nodes, asked.tokens, asked.ends, self.boundaries, done)
        before = asked.nodes[asked.starts]
        logs = np.add.reduceat(scores.log_probabilities, asked.starts) if len(before) else np.zeros(0)
        logs += scores.log_boundaries[asked.ends] - scores.log_boundaries[before]
        return np.minimum(logs, 0), scores.entropies[before]

    def _note_sliding(self, contexts: Contexts) -> None:
        if contexts.has_slid:
            window = self.model.window
            self.subwords.warn_once(
                "window",
                f"warning: a text is longer than the {window:,} tokens that {self.model.name} reads at once, so the "
                f"window slides: each later token is predicted from at least {window // 2:,} before it",
            )

    def _check_starts(self, words: Sequence[str], spellings: Sequence[Tokens]) -> None:
        for word, tokens in zip(words, spellings, strict=True):
            if self.boundaries is not None and tokens[0] not in self._boundary_set:
                raise ScfgError(
                    f"the tokens of {self.model.name} do not show that `{word}` starts a word; use --subwords sum"
                )

    def rows(
        self, prefixes: Sequence[Words], starts: Sequence[int], vocabulary: Sequence[str], done: Share
    ) -> np.ndarray:
        """The probability of each word of the vocabulary before each word of each prefix, and after its last.

        The words before a prefix's start are read, and get no row.
        """
        spine = self.new_contexts()
        nodes: list[int] = []
        places: list[WordPlace] = []
        for words, start, spelt in zip(prefixes, starts, self.encode(prefixes), strict=True):
            nodes += list(accumulate(spelt, spine.after_all, initial=spine.first))[start:]
            places += [self.rendering.place(words, position) for position in range(start, len(words) + 1)]
        self._note_sliding(spine)
        distinct, firsts, which = np.unique(np.array(nodes, np.int64), return_index=True, return_inverse=True)
        # Neighbours in this order share the most.
        order = sorted(range(len(distinct)), key=lambda row: spine.text(int(distinct[row])))
        rows = np.empty((len(distinct), len(vocabulary)))
        for place in dict.fromkeys(places[first] for first in firsts):
            chosen = np.array([row for row in order if places[firsts[row]] == place])
            if (key := (tuple(vocabulary), place)) not in self._prepared:
                self._prepared[key] = self._candidates(*key)
            template, asked = self._prepared[key]
            step = max(1, min(_NODES_AT_ONCE // len(template), _QUESTIONS_AT_ONCE // len(asked.nodes)))
            for some in np.split(chosen, range(step, len(chosen), step)):
                texts = [spine.text(node) for node in distinct[some].tolist()]
                rows[some] = self._rows_after(texts, template, asked, _part_of(done, len(some) / len(distinct)))
        return rows[which]

    def row_after(self, prefix: Words, vocabulary: Sequence[str]) -> np.ndarray:
        spine = self.new_contexts()
        node = spine.after_all(spine.first, chain.from_iterable(self.encode([prefix])[0]))
        self._note_sliding(spine)
        candidates = self._candidates(tuple(vocabulary), self.rendering.place(prefix, len(prefix)))
        return self._rows_after([spine.text(node)], *candidates, lambda _: None)[0]

    def spellings(self, vocabulary: Words, place: WordPlace) -> list[Tokens]:
        return self.subwords.spell_all(vocabulary, self.rendering, place)

    def _candidates(self, vocabulary: Words, place: WordPlace) -> tuple[Contexts, _Questions]:
        """The trie of the vocabulary's tokens, and the questions about it. Its `first` stands for any context."""
        spellings = self.spellings(vocabulary, place)
        if not place.is_first:
            self._check_starts(vocabulary, spellings)
        words = dict(zip(spellings, vocabulary, strict=True))
        for tokens, word in words.items():
            for length in range(1, len(tokens)):
                if tokens[:length] in words and (self.boundaries is None or tokens[length] in self._boundary_set):
                    shorter = words[tokens[:length]]
                    self.subwords.warn_once("overlap", f"warning: the probability of `{shorter}` includes `{word}`")
        template = Contexts(0, max(map(len, spellings)) + 1)
        return template, self._ask(template, [[tokens] for tokens in spellings])

    def _rows_after(self, texts: list[list[int]], template: Contexts, asked: _Questions, done: Share) -> np.ndarray:
        contexts, copies = self.new_contexts(), []
        for text in texts:
            copy = [NOTHING, contexts.after_all(NOTHING, text)]
            for parent, token in zip(template.parents[2:], template.tokens[2:], strict=True):
                copy.append(contexts.after(copy[parent], token))
            copies.append(copy)
        nodes = np.array(copies)
        starts = len(asked.nodes) * np.arange(len(texts))[:, None] + asked.starts
        everywhere = nodes[:, asked.nodes], np.tile(asked.tokens, len(texts)), starts, nodes[:, asked.ends]
        logs, _ = self._answer(contexts, _Questions(*(each.ravel() for each in everywhere)), done)
        return np.exp(logs).reshape(len(texts), -1)

    def states(self, sentences: Sequence[Words], layer: int, done: Share) -> np.ndarray:
        """The layer's state at the last token of each word."""
        contexts, places = self.new_contexts(), []
        for spelt in self.encode(sentences):
            places += list(accumulate(spelt, contexts.after_all, initial=contexts.first))[1:]
        self._note_sliding(contexts)
        wanted = np.bincount(places, minlength=len(contexts)) > 0
        states: dict[int, np.ndarray] = {}
        for nodes, outputs in self.network.outputs(contexts, wanted, done, layer):
            states.update(zip(nodes.tolist(), outputs.cpu().numpy(), strict=True))
        return np.array([states[node] for node in places], np.float32)


def _part_of(done: Share, part: float) -> Share:
    return lambda share: done(share * part)
