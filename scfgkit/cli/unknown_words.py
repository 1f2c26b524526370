"""Saying how many words were read as classes of spelling."""

from typing import TYPE_CHECKING

from scfgkit.corpora.sentences import Sentence, split
from scfgkit.scoring.unknown_words import noting_unknown_words as noting_unknown_words

if TYPE_CHECKING:
    from scfgkit.grammar.grammar import Grammar


def note_unknown_words(grammar: "Grammar", sentence: Sentence) -> None:
    list(noting_unknown_words(grammar, [split(sentence)]))
