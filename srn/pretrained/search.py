"""Finding the likeliest next words when there is no vocabulary to choose from, by a beam search over tokens."""

import heapq
import math

import numpy as np
import torch

from scfgkit.corpora.sentences import Words
from srn.pretrained.prose import END_OF_TEXT
from srn.pretrained.subwords import Tokens
from srn.pretrained.words import WordReader

_MOST_TOKENS = 10
_LEAST_WIDTH = 50


def likely_words(reader: WordReader, prefix: Words, count: int) -> list[str]:
    """Candidates for the `count` likeliest words after `prefix`. The model can tell them all apart."""
    contexts, subwords, width = reader.new_contexts(), reader.subwords, max(2 * count, _LEAST_WIDTH)
    before = contexts.after_all(contexts.first, (token for word in reader.encode([prefix])[0] for token in word))
    boundaries = subwords.boundaries(reader.rendering.prose)
    place = reader.rendering.place(prefix, len(prefix))
    found: dict[str, float] = {}
    beam: list[tuple[float, Tokens]] = [(0.0, ())]
    for length in range(_MOST_TOKENS + 1):
        begun = {contexts.after_all(before, tokens): (log, tokens) for log, tokens in beam}
        beam = []
        wanted = np.bincount(list(begun), minlength=len(contexts)) > 0
        for nodes, logits in reader.network.outputs(contexts, wanted, lambda share: None):
            is_boundary = torch.from_numpy(
                np.isin(np.arange(logits.shape[1]), () if boundaries is None else boundaries)
            )
            is_boundary |= boundaries is None
            barred = is_boundary if length else ~is_boundary & bool(prefix)
            for node, logs in zip(nodes.tolist(), logits.log_softmax(dim=1).cpu(), strict=True):
                log, tokens = begun[node]
                word = subwords.word_of(tokens)
                piece = reader.rendering.piece(word, *place) if word and word != END_OF_TEXT else ""
                if word and piece and subwords.spells(tokens, piece, place.is_first):
                    found[word] = log + float(logs[is_boundary].logsumexp(dim=0))
                best = logs.masked_fill(barred, -math.inf).topk(min(width, len(logs)))
                beam += [
                    (log + more, (*tokens, token))
                    for more, token in zip(*(each.tolist() for each in best), strict=True)
                ]
        least = heapq.nlargest(count, found.values())[-1] if len(found) >= count else -math.inf
        beam = heapq.nlargest(width, (each for each in beam if each[0] > least))
        if not beam:
            break
    return heapq.nlargest(width, found, key=found.__getitem__) + ([END_OF_TEXT] if subwords.end is not None else [])
