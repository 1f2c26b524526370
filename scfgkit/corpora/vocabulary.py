"""The words of a language or a learner, their numbers, and corpora written in those numbers."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise, repeat
from typing import NamedTuple, Self

import numpy as np

from scfgkit.corpora.sentences import LinePart, Sentence, Unfinished, Words, cut_off, split
from scfgkit.plumbing.errors import ScfgError, SentenceError, did_you_mean, listing
from scfgkit.plumbing.text import normalise

UNKNOWN = -1

_WORDS_TO_RESPELL = 40


class Corpus(NamedTuple):
    """Sentences as the numbers of their words. `offsets` says where each starts, and then the total."""

    tokens: np.ndarray
    offsets: np.ndarray

    def sentences(self) -> list[list[int]]:
        tokens, offsets = self.tokens.tolist(), self.offsets.tolist()
        return [tokens[start:stop] for start, stop in pairwise(offsets)]

    def fed(self, end: int) -> np.ndarray:
        """What a learner is given after each token. The `end` marker takes the place of an unfinished text's last."""
        if (self.tokens[self.offsets[1:] - 1] == end).all():
            return self.tokens
        fed = self.tokens.copy()
        fed[self.offsets[1:] - 1] = end
        return fed

    def locate(self, token: int) -> tuple[int, int]:
        """The sentence that holds a token, and its position there, both from 0."""
        sentence = int(self.offsets.searchsorted(token, side="right")) - 1
        return sentence, int(token - self.offsets[sentence])


class Vocabulary:
    """Distinct words in NFC, numbered from 0. The last is the end marker, and a sentence that has it is *closed*."""

    cut: int | None = None  # the most tokens of a text

    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(normalise(str(word)) for word in words)
        self.numbers = {word: number for number, word in enumerate(self.words)}
        if len(self.numbers) < len(self.words):
            repeated = [word for word, count in Counter(self.words).items() if count > 1]
            raise ScfgError(f"the vocabulary repeats {listing(repeated)}")

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.numbers

    @property
    def end(self) -> str:
        return self.words[-1]

    @cached_property
    def _plain_words(self) -> frozenset[str]:
        return frozenset(word for word in self.words if word.split() == [word])

    def number(self, word: str) -> int:
        return self.numbers.get(word, UNKNOWN)

    def cutting(self, cut: int | None) -> Self:
        """The same words. `closed` stops each text after `cut` tokens."""
        other = copy.copy(self)
        other.cut = cut
        return other

    def closed(self, sentences: Iterable[Sentence]) -> Iterator[Words]:
        """Each sentence with its end marker, unless `Unfinished`. A marker within one cuts it into `LinePart`s."""
        closed, cut = self._closed(sentences), self.cut
        return closed if cut is None else (cut_off(words, cut) if len(words) > cut else words for words in closed)

    def finished(self, sentences: Iterable[Sentence]) -> Iterator[Words]:
        """As `closed`, for a job that needs the end of each sentence."""
        for words in self.closed(sentences):
            if type(words) is Unfinished:
                raise ScfgError(f"this needs whole sentences, but `{' '.join(words):.60}` was cut off")
            yield words

    def reread(self, lines: Iterable[str]) -> Iterator[Words]:
        """What `closed` gave, from its text."""
        texts = (tuple(line.split()) for line in lines)
        return self._closed(words if words[-1] == self.end else Unfinished(words) for words in texts)

    def _closed(self, sentences: Iterable[Sentence]) -> Iterator[Words]:
        if isinstance(sentences, str):
            raise ScfgError("expected a list of sentences, not one string; write [sentence]")
        if not isinstance(sentences, Iterable):
            raise ScfgError(f"expected a list of sentences, not {sentences!r:.60}")
        end, are_known = self.end, self._plain_words.issuperset
        for sentence in sentences:
            try:  # splitting known words again would take longer than parsing them
                words = sentence if type(sentence) is tuple and are_known(sentence) else split(sentence)
            except TypeError:
                words = split(sentence)
            if not words or words[-1] != end:
                if type(sentence) is Unfinished:
                    is_ready = words and words == sentence and end not in words
                    yield from [sentence] if is_ready else self._left_open(words)
                    continue
                words += (end,)
            if words.index(end) == len(words) - 1:
                yield sentence if type(sentence) is LinePart and sentence == words else words
                continue
            start = 0
            while start < len(words):
                stop = words.index(end, start) + 1
                yield LinePart.of(words, start, stop)
                start = stop

    def _left_open(self, words: Words) -> Iterator[Words]:
        *earlier, last = self._closed([words])
        if len(last) == 1:
            raise ScfgError("an unfinished text needs at least one word")
        yield from (*earlier, cut_off(last, len(last) - 1))

    def listed(self, sentences: Iterable[Sentence]) -> Sequence[Sentence]:
        """The sentences in a form that can be read again, as a message about one of them must."""
        return sentences if isinstance(sentences, list) else list(self.closed(sentences))

    def sentence_at(self, sentences: Iterable[Sentence], number: int) -> Words:
        return next(islice(self.closed(sentences), number, None))

    def encode(self, sentences: Iterable[Sentence]) -> Corpus:
        """The sentences, closed, with UNKNOWN for a word that is not here."""
        return self._encode_if_known(sentences) or self.encode_verbatim(list(self.closed(sentences)))

    def encode_verbatim(self, sequences: Sequence[Words]) -> Corpus:
        """Words that are split already. Nothing is closed or cut, so these may be prefixes."""
        tokens = np.fromiter(map(self.numbers.get, chain.from_iterable(sequences), repeat(UNKNOWN)), np.int32)
        return Corpus(tokens, np.cumsum([0, *map(len, sequences)]))

    def encode_for_learner(self, sentences: Iterable[Sentence], before: int = 0) -> Corpus:
        """As `encode`, but an unknown word is an error. `before` is the number of earlier sentences, for that."""
        sentences = self.listed(sentences)
        corpus = self.encode(sentences)
        for token in np.flatnonzero(corpus.tokens == UNKNOWN)[:1].tolist():
            number, position = corpus.locate(token)
            words = self.sentence_at(sentences, number)
            hint = self.hint(words, position)
            raise SentenceError(
                f"sentence {before + number + 1:,}, word {position + 1}: `{words[position]}` is not in the learner's "
                "vocabulary" + (hint and f"; {hint}")
            )
        return corpus

    def _encode_if_known(self, sentences: object) -> Corpus | None:
        """For a list of sequences of known words, closed or not. Splitting them would take as long as parsing."""
        if self.cut or not isinstance(sentences, list) or not set(map(type, sentences)) <= {tuple, list}:
            return None
        stops, end = np.cumsum([0, *map(len, sentences)]), len(self) - 1
        try:
            tokens = np.fromiter(map(self.numbers.__getitem__, chain.from_iterable(sentences)), np.int32, stops[-1])
        except (KeyError, TypeError):
            return None
        is_open = (np.diff(stops) == 0) | (np.append(-1, tokens)[stops[1:]] != end)
        tokens = np.insert(tokens, stops[1:][is_open], end)
        return Corpus(tokens, np.append(0, np.flatnonzero(tokens == end) + 1))

    def hint(self, words: Words, position: int) -> str:
        """A question that offers a mend for the unknown word at this position, or nothing."""
        return self._respelling(words) or did_you_mean(words[position], self.words)

    def _respelling(self, words: Words) -> str:
        """Offers `boy walks .` for `Boy walks.`, or nothing if case and spacing are not the trouble."""
        known = {word.casefold(): word for word in self.words} | {word: word for word in self.words}
        mended = []
        for word in words[:_WORDS_TO_RESPELL]:
            is_whole = word in known or word.casefold() in known
            for piece in [word] if is_whole else re.findall(r"\w+(?:['-]\w+)*|\S", word):
                if found := known.get(piece) or known.get(piece.casefold()):
                    mended.append(found)
                elif piece[0].isalnum():
                    return ""
        if mended[-1:] == [words[-1]] == [self.end]:  # closing the sentence added this one
            mended.pop()
        return f"did you mean `{' '.join(mended)}`?" if mended and len(words) <= _WORDS_TO_RESPELL else ""
