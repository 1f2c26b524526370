"""The stimuli of a file that has a sentence a line: one by one, or in blocks that make no object for any."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from scfgkit.corpora.records import TextFile
from scfgkit.corpora.sentences import note_blank_lines, noting_blank_lines, numbered_lines
from scfgkit.corpora.vocabulary import Corpus, Vocabulary
from scfgkit.plumbing.batches import filled
from scfgkit.plumbing.columns import CodedTexts
from scfgkit.plumbing.text import normalise
from scfgkit.scoring.stimuli import Stimulus

# Blocks start small, so that the first results come at once.
_FIRST_CHARACTERS, _MOST_CHARACTERS = 1 << 12, 1 << 19
_LINES_AT_A_TIME = 32


class LineBlock(Sequence[Stimulus]):
    """Closed sentences. `offsets` says where each starts among the `words`, and then the total."""

    def __init__(self, name: str, words: CodedTexts, offsets: np.ndarray, lines: np.ndarray) -> None:
        self.name, self.words, self.offsets, self.lines = name, words, offsets, lines

    def corpus(self, vocabulary: Vocabulary) -> Corpus:
        numbers = vocabulary.encode_verbatim([tuple(self.words.texts)]).tokens
        return Corpus(numbers.take(self.words.codes), self.offsets)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: Any) -> Any:
        return self._stimuli[index]

    def __iter__(self) -> Iterator[Stimulus]:
        return iter(self._stimuli)

    @cached_property
    def _stimuli(self) -> list[Stimulus]:
        words, offsets = tuple(self.words.tolist()), self.offsets.tolist()
        places = zip(offsets, offsets[1:], self.lines.tolist(), strict=False)
        return [Stimulus(words[start:stop], f"{self.name}:{line}", {}) for start, stop, line in places]


class LineStimuli:
    """They can be read once, in one of the two ways. If `is_numbered`, a blank line among them earns a warning."""

    def __init__(self, file: TextFile, is_numbered: bool) -> None:
        self._file, self._is_numbered = file, is_numbered

    def __iter__(self) -> Iterator[Stimulus]:
        name, lines = self._file.name, numbered_lines(self._file)
        lines = noting_blank_lines(lines) if self._is_numbered else lines
        return (Stimulus(words, f"{name}:{line}", {}) for line, words in lines)

    def blocks(self, end: str) -> Iterator[LineBlock]:
        """The same as `Stimuli.closed` gives with this end marker."""
        lines_before, is_told = 0, not self._is_numbered
        first_blank: list[int] = []
        for text in _texts(self._file.lines):
            words = CodedTexts.words_of(f"\n{end} {normalise(text)}")
            codes = words.codes[2:]  # a break is 0, and the marker 1
            breaks = np.flatnonzero(codes == 0)
            last = np.append(0, codes)[breaks]
            if not is_told:
                first_blank = first_blank or (lines_before + 1 + np.flatnonzero(last == 0)[:1]).tolist()
                filled = lines_before + 1 + np.flatnonzero(last)
                if first_blank and (shifted := filled[filled > first_blank[0]]).size:
                    note_blank_lines(first_blank[0], int(shifted[0]))
                    is_told = True
            codes[breaks[last > 1]] = 1
            ends = np.flatnonzero(codes == 1)
            lines, codes = lines_before + 1 + breaks.searchsorted(ends), codes[codes > 0] - 1
            lines_before += len(breaks)
            if len(codes):
                offsets = np.append(0, np.flatnonzero(codes == 0) + 1)
                yield LineBlock(self._file.name, CodedTexts(words.texts[1:], codes), offsets, lines)


def _texts(lines: Iterator[str]) -> Iterator[str]:
    """Whole lines, each with its end."""
    pieces = iter(lambda: "".join(islice(lines, _LINES_AT_A_TIME)), "")
    ended = (piece if piece.endswith("\n") else f"{piece}\n" for piece in pieces)
    return map("".join, filled(ended, _MOST_CHARACTERS, first=_FIRST_CHARACTERS))
