"""Words as the text that a model reads: raw, with a space between each two, or as prose."""

from collections.abc import Iterable

from scfgkit.corpora.sentences import Words

END_OF_TEXT = "</s>"
PUNCTUATION = ".,;:!?"


def is_punctuation(word: str) -> bool:
    return not word.strip(PUNCTUATION)


class Rendering:
    """Gives each word its piece of the text, with any space before it. The end of the text has the piece "".

    Words of the vocabulary never get the same piece: `bill` is given no capital if `Bill` is a word too, and the end
    marker `</s>` is a full stop only in a language that has none.
    """

    def __init__(self, prose: bool, vocabulary: Iterable[str] = ()) -> None:
        self.prose = prose
        self._words = frozenset(vocabulary)
        self._end = "." if prose and self._words and self._words.isdisjoint(".!?") else ""

    def piece(self, word: str, is_first: bool) -> str:
        if word == END_OF_TEXT:
            return self._end
        if not is_first:
            return word if self.prose and is_punctuation(word) else f" {word}"
        capitalised = word[0].title() + word[1:]
        return capitalised if self.prose and capitalised not in self._words else word

    def pieces(self, words: Words) -> list[str]:
        return [self.piece(word, not position) for position, word in enumerate(words)]

    def text(self, words: Words) -> str:
        return "".join(self.pieces(words))
