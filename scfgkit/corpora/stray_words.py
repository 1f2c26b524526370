"""Telling of words that a grammar lacks. A reader who forgets reads on past them, so its figures would hide a typo."""

import logging
from collections import Counter
from collections.abc import Callable

import numpy as np

from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import UNKNOWN, Corpus, Vocabulary
from scfgkit.plumbing.errors import listing
from scfgkit.plumbing.text import printable

_WORDS_SHOWN = 5


class StrayWords:
    """Counts the words outside a vocabulary, batch by batch."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._texts = vocabulary, 0
        self._counts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def add(self, corpus: Corpus, text_at: Callable[[int], tuple[Words, str]]) -> None:
        """`text_at` gives the words of one of the batch's texts, and its place in a file if it has one."""
        owners = corpus.offsets.searchsorted(np.flatnonzero(corpus.tokens == UNKNOWN), side="right") - 1
        for number in dict.fromkeys(owners.tolist()):
            words, where = text_at(number)
            for position, word in enumerate(words):
                if self._vocabulary.number(word) == UNKNOWN:
                    self._counts[word] += 1
                    if word not in self._firsts and len(self._firsts) < _WORDS_SHOWN:
                        hint = self._vocabulary.hint(words, position)
                        hint = hint or f"the words are {listing(self._vocabulary.words, 8)}"
                        place = where or f"sentence {self._texts + number + 1:,}"
                        self._firsts[word] = f"{place}, word {position + 1}; {hint}"
        self._texts += len(corpus.offsets) - 1

    def add_sentences(self, corpus: Corpus, sentences: list[Words]) -> None:
        self.add(corpus, lambda number: (sentences[number], ""))

    def warnings(self) -> list[str]:
        if not (total := self._counts.total()):
            return []
        subject = "1 word is" if total == 1 else f"{total:,} words are"
        lines = [f"warning: {subject} outside the grammar's vocabulary; do not trust the figures from there on:"]
        for word, first in self._firsts.items():
            times = "once," if self._counts[word] == 1 else f"{self._counts[word]:,} times, first"
            lines.append(printable(f"  `{word:.60}`, {times} at {first}"))
        if others := len(self._counts) - len(self._firsts):
            lines.append(f"  and {others:,} more")
        return ["\n".join(lines)]

    def warn(self) -> None:
        for warning in self.warnings():
            logging.getLogger("scfgkit").warning(warning)
