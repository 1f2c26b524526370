"""The fixed sentences on which a learner is measured as it trains."""

import logging
import math
from collections.abc import Iterable
from itertools import islice

import numpy as np

import scfgkit
from scfgkit import Grammar, ScfgError
from scfgkit.corpora.alignment import checked_outputs
from scfgkit.corpora.prediction_shapes import in_batches
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import prefixing
from srn.models.protocol import Learner
from srn.training import TEST_SEED
from srn.training.schedule import drawn

_SENTENCES = 1000
_TOKENS = 50_000


def fixed_sample(language: Grammar, size: int | None) -> list[Words]:
    """The same in every run. With no `size`, a language of long texts gives fewer, so that testing stays quick."""
    sample, tokens = [], 0
    for sentence in islice(drawn(language, TEST_SEED), size or _SENTENCES):
        sample.append(sentence)
        if (tokens := tokens + len(sentence)) >= _TOKENS and not size:
            break
    return sample


class FixedSentences:
    """`entropy` is the mean, in nats, of the exact rows before their tokens; None if the language has no such rows."""

    def __init__(self, name: str, sentences: Iterable[Words], reference: Grammar) -> None:
        self.name, self.sentences, self._reference = name, list(sentences), reference
        self.entropy: float | None = None
        if not self.sentences:
            raise ScfgError(f"the test set `{name}` has no sentences")
        try:
            reference.begin()
        except ScfgError as error:
            logging.getLogger("scfgkit").info(f"The log has no entropy or divergence for `{name}`: {error}")
            return
        bits = np.concatenate([each.entropy for each in reference.surprisals(self.sentences, jobs=1)])
        self.entropy = float(bits.mean()) * math.log(2)

    def figures(self, learner: Learner) -> tuple[float, float | None, float | None]:
        """The loss, the entropy and the divergence.

        The loss is against the exact rows, where there are any, so that luck cannot put it below the entropy.
        """
        with prefixing(f"in the test set `{self.name}`"):
            if self.entropy is None:
                return self._mean_surprisal(learner), None, None
            divergence = scfgkit.score(self._reference, self.sentences, learner, extra_words=True, jobs=1).divergence
        return self.entropy + divergence, self.entropy, divergence

    def _mean_surprisal(self, learner: Learner) -> float:
        chances = []
        for batch in in_batches(self.sentences, len(learner.vocabulary)):
            Vocabulary(learner.vocabulary).encode_for_learner(batch)
            predictions = learner.predict_corpus(batch)
            rows = checked_outputs(batch, predictions)
            tokens = Vocabulary(predictions.vocabulary).encode_verbatim(batch).tokens
            chances.append(rows[np.arange(len(rows)), tokens] / rows.sum(axis=1))
        with np.errstate(divide="ignore"):
            return float(-np.log(np.concatenate(chances)).mean())
