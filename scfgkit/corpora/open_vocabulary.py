"""A vocabulary that reads an unseen word as its class of spelling."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.corpora.vocabulary import UNKNOWN, Corpus, Vocabulary
from scfgkit.plain.spelling import Spelling
from scfgkit.plain.trees import Tree


class OpenVocabulary(Vocabulary):
    def __init__(self, words: Iterable[str], spelling: Spelling) -> None:
        super().__init__(words)
        self._spelling = spelling

    def class_of(self, word: str) -> str | None:
        """None for a word that is read as itself."""
        return None if word in self else self._spelling.class_of(word)

    def number(self, word: str) -> int:
        return super().number(self.class_of(word) or word)

    def encode(self, sentences: Iterable[Sentence]) -> Corpus:
        return self.encode_verbatim(list(self.closed(sentences)))

    def encode_verbatim(self, sequences: Sequence[Words]) -> Corpus:
        corpus = super().encode_verbatim(sequences)
        if unseen := np.flatnonzero(corpus.tokens == UNKNOWN).tolist():
            words = list(chain.from_iterable(sequences))
            corpus.tokens[unseen] = [self.number(words[token]) for token in unseen]
        return corpus

    def hint(self, words: Words, position: int) -> str:
        if name := self.class_of(words[position]):
            return f"it is read as the class `{name}`, which cannot stand there"
        return super().hint(words, position)


def vocabulary_of(words: Iterable[str], spelling: Spelling | None) -> Vocabulary:
    return OpenVocabulary(words, spelling) if spelling else Vocabulary(words)


def unknown_words(vocabulary: Vocabulary, words: Words) -> dict[int, str]:
    """The index of each word that is read as a class, with that class."""
    if not isinstance(vocabulary, OpenVocabulary):
        return {}
    return {index: name for index, word in enumerate(words) if (name := vocabulary.class_of(word))}


def with_words(tree: Tree, words: Words) -> Tree:
    """The tree of a sentence, or of its start, with the words as they were given in place of their classes."""
    given = iter(words)
    nodes = ((depth, next(given, label) if is_word else label, is_word) for depth, label, is_word in tree.nodes)
    return replace(tree, nodes=tuple(nodes))
