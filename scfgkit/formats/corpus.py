"""Sentences as people give them: strings, sequences of words, and files with one a line."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext

from scfgkit import limits
from scfgkit.errors import LimitError, ScfgError
from scfgkit.files import FilePath, codec_name, not_text
from scfgkit.text import normalise

Words = tuple[str, ...]
Sentence = str | Sequence[str]

_LINE_CHARACTERS = 50 * limits.SENTENCE_WORDS
_WORDS_TO_RESPELL = 40


def split(sentence: Sentence) -> Words:
    """The words of a string or a sequence, in NFC."""
    try:
        return tuple(normalise(sentence if isinstance(sentence, str) else " ".join(sentence)).split())
    except TypeError:
        raise ScfgError(f"a sentence is a string or a sequence of words, not {sentence!r:.60}") from None


def closed(sentences: Iterable[Sentence], end: str) -> Iterator[Words]:
    """Each sentence with its end marker. After a marker within one, a new sentence starts."""
    if isinstance(sentences, str):
        raise ScfgError("expected a list of sentences, not one string; write [sentence]")
    if not isinstance(sentences, Iterable):
        raise ScfgError(f"expected a list of sentences, not {sentences!r:.60}")
    for sentence in sentences:
        words = split(sentence)
        if not words or words[-1] != end:
            words += (end,)
        start = 0
        while start < len(words):
            stop = words.index(end, start) + 1
            yield words[start:stop]
            start = stop


def read_sentences(path: FilePath, encoding: str = "utf-8") -> Iterator[Words]:
    """The sentences of a file, or of standard input for "-", read as they are needed. Blank lines are skipped."""
    name = "standard input" if path == "-" else str(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            file = io.TextIOWrapper(stream, codec_name(encoding), errors="surrogateescape")
            try:
                for number, line in enumerate(iter(lambda: file.readline(_LINE_CHARACTERS), ""), 1):
                    if len(line) == _LINE_CHARACTERS:
                        raise LimitError(f"{name}:{number}: a line may have {_LINE_CHARACTERS:,} characters at most")
                    if "\0" in line or not (line.isascii() or _is_text(line)):
                        raise not_text(f"{name}:{number}", encoding)
                    if words := split(line):
                        yield words
            finally:
                file.detach()
    except UnicodeError:
        raise not_text(name, encoding) from None
    except OSError as error:
        raise ScfgError(f"cannot read {name}: {error.strerror}") from None


def _is_text(line: str) -> bool:
    """Whether no byte had to be escaped. Checking line by line lets the error name the line."""
    try:
        line.encode()
    except UnicodeError:
        return False
    return True


def respelling(words: Words, vocabulary: Sequence[str]) -> str:
    """A question that offers `boy walks .` for `Boy walks.`, or nothing if case and spacing are not the trouble."""
    known = {word.casefold(): word for word in vocabulary} | {word: word for word in vocabulary}
    mended = []
    for word in words[:_WORDS_TO_RESPELL]:
        for piece in [word] if word in known or word.casefold() in known else re.findall(r"\w+(?:['-]\w+)*|\S", word):
            if found := known.get(piece) or known.get(piece.casefold()):
                mended.append(found)
            elif piece[0].isalnum():
                return ""
    if mended[-1:] == [words[-1]] == [vocabulary[-1]]:  # closing the sentence added this one
        mended.pop()
    return f"did you mean `{' '.join(mended)}`?" if mended and len(words) <= _WORDS_TO_RESPELL else ""
