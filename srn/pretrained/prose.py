"""Words as the text that a model reads: raw, with a space between each two, or as prose."""

from collections.abc import Sequence
from typing import NamedTuple

from scfgkit.corpora.sentences import Words

END_OF_TEXT = "</s>"
PUNCTUATION = ".,;:!?"


def is_punctuation(word: str) -> bool:
    return not word.strip(PUNCTUATION)


class WordPlace(NamedTuple):
    """What decides how a word is written."""

    is_first: bool = False  # of the text
    follows_sentence: bool = False


class Rendering:
    """Gives each word its piece of the text, with any space before it. The end of the text has the piece "".

    Words of the vocabulary never get the same piece: `bill` is given no capital if `Bill` is a word too, and the end
    marker `</s>` is a full stop only in a language that has none.
    """

    def __init__(self, prose: bool, vocabulary: Sequence[str] = ()) -> None:
        self.prose = prose
        self._words = frozenset(vocabulary)
        self._end = "." if prose and self._words and self._words.isdisjoint(".!?") else ""
        self._stops = frozenset(vocabulary[-1:] or (*".!?", END_OF_TEXT)) if prose else frozenset()

    def place(self, words: Words, position: int) -> WordPlace:
        return WordPlace(not position, bool(position) and words[position - 1] in self._stops)

    def piece(self, word: str, is_first: bool, follows_sentence: bool = False) -> str:
        if word == END_OF_TEXT:
            return self._end
        space = "" if is_first or (self.prose and is_punctuation(word)) else " "
        if self.prose and (is_first or follows_sentence):
            capitalised = word[0].title() + word[1:]
            word = word if capitalised in self._words else capitalised
        return space + word

    def pieces(self, words: Words) -> list[str]:
        return [self.piece(word, *self.place(words, position)) for position, word in enumerate(words)]

    def text(self, words: Words) -> str:
        return "".join(self.pieces(words))

    def words(self, text: str, starts_sentence: bool) -> list[str]:
        """The reverse, for the rest of one sentence. What is no word of the vocabulary stays as it was written."""
        if not (self.prose and self._words):
            return text.split()
        words: list[str] = []
        for chunk in text.split():
            stem = chunk.rstrip(PUNCTUATION)
            stems = (chunk[:stop] for stop in range(len(chunk), len(stem) - 1, -1))
            opens = starts_sentence and not words
            word = next(filter(None, (self._known(each, opens) for each in stems)), stem)
            marks = chunk[len(word) :]
            words += ([word] if word else []) + ([marks] if marks in self._words else list(marks))
        return [END_OF_TEXT if word == self._end else word for word in words]

    def _known(self, written: str, may_have_capital: bool) -> str | None:
        forms = (written, written[:1].lower() + written[1:])[: 1 + may_have_capital]
        return next((form for form in forms if form in self._words and len(form) == len(written)), None)
