"""Saying how many words were read as classes of spelling."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from scfgkit.corpora.sentences import Sentence, Words, split
from scfgkit.plumbing.errors import listing
from scfgkit.plumbing.progress import note

if TYPE_CHECKING:
    from scfgkit.grammar.protocol import Language

_EXAMPLES = 8


def noting_unknown_words(grammar: "Language", sentences: Iterable[Words]) -> Iterator[Words]:
    """The same sentences, with a note after the last. A grammar with no classes pays nothing."""
    from scfgkit.corpora.open_vocabulary import OpenVocabulary
    from scfgkit.grammar.grammar import build_of

    vocabulary = build_of(grammar).vocabulary

    def counted(vocabulary: OpenVocabulary) -> Iterator[Words]:
        total = 0
        unknown: Counter[str] = Counter()
        for words in sentences:
            total += len(words)
            unknown.update(filter(vocabulary.class_of, words))
            yield words
        if unknown:
            was = "was unknown, and read as its class" if unknown.total() == 1 else "were unknown, and read as classes"
            commonest = listing((word for word, _ in unknown.most_common()), _EXAMPLES)
            note(f"{unknown.total():,} of {total:,} words {was} of spelling: {commonest}")

    return counted(vocabulary) if isinstance(vocabulary, OpenVocabulary) else iter(sentences)


def note_unknown_words(grammar: "Language", sentence: Sentence) -> None:
    list(noting_unknown_words(grammar, [split(sentence)]))
