"""`Pretrained`: a causal language model as a learner that has done its learning."""

import copy
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from scfgkit import Predictions, ScfgError, Surprisals, SurprisalStream
from scfgkit.corpora.prediction_shapes import in_batches
from scfgkit.corpora.predictions import OTHER_WORDS
from scfgkit.corpora.sentences import Sentence, Words, in_line, split
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import check_type, choice, whole_number
from srn.pretrained.loading import load_model
from srn.pretrained.network import CausalNetwork, Share
from srn.pretrained.prose import Rendering, is_punctuation
from srn.pretrained.search import likely_words
from srn.pretrained.subwords import Subwords
from srn.pretrained.words import WordReader

_SUBWORDS = ("word", "sum")
_ROUNDING = 1e-3


class Pretrained:
    """A causal model from the Hugging Face hub or from a folder.

    With a `vocabulary`, such as `grammar.vocabulary`, its sentences are a grammar's: they are closed by the end marker,
    and shown to the model as prose. Without one they are text, which is scored as typed. `prose` overrules either.
    `subwords="sum"` gives a word the plain sum over its tokens, and not the probability that it also ends there. `name`
    is the model's, or its folder, and may end in `@REVISION`; `start_token` is put before each text, in place of the
    model's own; and it runs on the `device`.

    >>> srn.Pretrained("gpt2").predict("The keys to the cabinet", top=3)  # doctest: +SKIP
    """

    def __init__(
        self,
        name: str,
        vocabulary: Iterable[str] = (),
        *,
        subwords: str = "word",
        prose: bool | None = None,
        start_token: str | None = None,
        device: str = "cpu",
    ) -> None:
        if isinstance(vocabulary, str) or not isinstance(vocabulary, Iterable):
            raise ScfgError("a model takes a sequence of words, such as grammar.vocabulary")
        choice("subwords", subwords, _SUBWORDS)
        check_type("prose", prose, bool | None, "true or false")
        check_type("start_token", start_token, str | None, "text")
        self._vocabulary = Vocabulary(vocabulary)
        self.vocabulary = self._vocabulary.words
        self.settings: dict[str, Any] = {"subwords": subwords, "prose": prose, "start_token": start_token}
        self.advance: Callable[[int], None] = lambda sentences: None
        self._model = load_model(str(name).removeprefix("hf:"), device, masked=False)
        self.name = self._model.name
        self._subwords = Subwords(self._model, start_token)
        self._network = CausalNetwork(self._model)
        self._readers: dict[bool, WordReader] = {}

    def __repr__(self) -> str:
        return f"<Pretrained {self.name}>"

    def _reader(self, from_grammar: bool, sentences: Sequence[Words]) -> WordReader:
        if from_grammar not in self._readers:
            # A model with a token for each word was trained on the words as they are.
            chosen, may_be_prose = self.settings["prose"], not self._subwords.is_word_level
            prose = from_grammar and may_be_prose if chosen is None else chosen
            rendering = Rendering(prose, self.vocabulary if from_grammar else ())
            if chosen is None and may_be_prose and sentences:
                _note_rendering(self.name, rendering, sentences[0])
            to_their_ends = self.settings["subwords"] == "word"
            self._readers[from_grammar] = WordReader(
                self._model, self._network, self._subwords, rendering, to_their_ends
            )
        return self._readers[from_grammar]

    def _sentences(self, sentences: Iterable[Sentence]) -> Iterator[Words]:
        if isinstance(sentences, str):
            raise ScfgError("expected a list of sentences, not one string; write [sentence]")
        return self._vocabulary.closed(sentences) if self.vocabulary else map(split, sentences)

    def _reporting(self, sentences: int) -> Share:
        done, told = 0.0, 0

        def report(share: float) -> None:
            nonlocal done, told
            done += share * sentences
            self.advance(round(done) - told)
            told = round(done)

        return report

    def read(
        self, sentences: Sequence[Words], from_grammar: bool, quietly: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The surprisal of each word of the `sentences`, and the entropy of its first token, in bits.

        No end marker is added. Those `from_grammar` are shown as prose. If read `quietly`, they do not count as
        progress.
        """
        done = self._reporting(0 if quietly else len(sentences))
        texts, starts = _texts(sentences)
        logs, entropies = self._reader(from_grammar, texts).read(texts, done)
        asked = _from_starts(texts, starts)
        return np.abs(logs[asked]) / math.log(2), entropies[asked] / math.log(2)

    def surprisals(self, sentences: Iterable[Sentence]) -> SurprisalStream:
        """As `Grammar.surprisals`, for the `sentences`. The entropy is that of the word's first token."""

        def each(corpus: Iterator[Words]) -> Any:
            for batch in in_batches(corpus, 1):
                stops = np.cumsum(list(map(len, batch)))[:-1]
                columns = (np.split(column, stops) for column in self.read(batch, bool(self.vocabulary)))
                yield from map(Surprisals, batch, *columns)

        return SurprisalStream(each(self._sentences(sentences)))

    def predict_corpus(self, sentences: Iterable[Sentence]) -> Predictions:
        """A row before each token of the `sentences`. Its last column, `<other words>`, is all other words' mass."""
        if not self.vocabulary:
            raise ScfgError(f"next-word rows need the words to cover: make {self.name} with grammar.vocabulary")
        self._check_start()
        closed = list(self._sentences(sentences))
        texts, starts = _texts(closed)
        reader = self._reader(True, texts)
        rows = reader.rows([words[:-1] for words in texts], starts, self.vocabulary, self._reporting(len(closed)))
        outside = 1 - rows.sum(axis=1, keepdims=True)
        if (outside < -_ROUNDING).any():
            raise ScfgError(
                f"the words of {self.name} overlap, so their probabilities sum to {1 - outside.min():.3g}; try "
                + ("without --subwords sum" if self.settings["subwords"] == "sum" else "--raw")
            )
        tokens, offsets = self._vocabulary.encode_verbatim(closed)
        rows = np.hstack([rows, outside.clip(min=0)])
        return Predictions((*self.vocabulary, OTHER_WORDS), rows, offsets, None if (tokens < 0).any() else tokens)

    def predict(self, prefix: Sentence = "", top: int = 40) -> dict[str, float]:
        """Each word's probability after `prefix`, and then `<other words>`.

        Without a vocabulary, the words are the `top` likeliest that a search finds.
        """
        words = split(prefix)
        if not words:
            self._check_start()
        reader = self._reader(bool(self.vocabulary), [words])
        candidates = self.vocabulary or likely_words(reader, words, whole_number("top", top, 1))
        row = reader.row_after(words, candidates).tolist()
        ranked = sorted(zip(candidates, row, strict=True), key=lambda item: -item[1])
        shown = dict(ranked if self.vocabulary else ranked[:top])
        return shown | {OTHER_WORDS: max(0.0, 1 - sum(shown.values()))}

    def states_after(self, sentences: Iterable[Sentence], layer: int | str | None = None) -> np.ndarray:
        """The state at the last token of each word of the `sentences`. `layer` 0 is the embeddings; None, the top."""
        top = self._network.layers
        if layer is not None and (isinstance(layer, bool) or layer not in range(top + 1)):
            raise ScfgError(f"{self.name} has no layer `{layer}`; its layers are 0 (the embeddings) to {top}")
        listed = list(self._sentences(sentences))
        texts, starts = _texts(listed)
        reader = self._reader(bool(self.vocabulary), texts)
        states = reader.states(texts, top if layer is None else int(layer), self._reporting(len(listed)))
        return states[_from_starts(texts, starts)]

    def _check_start(self) -> None:
        if self._subwords.start is None:
            raise ScfgError(
                f"{self.name} has no start token, so it cannot predict a first word; if it was trained with one, "
                "name it with --start-token (start_token=)"
            )


def reader_of(model: Pretrained, sentences: Sequence[Words] = ()) -> WordReader:
    """The way behind a model, for prompting it and for having it write. It is not public."""
    return model._reader(bool(model.vocabulary), sentences)


def reading_with(model: Pretrained, reader: WordReader) -> Pretrained:
    other = copy.copy(model)
    other._readers = {bool(model.vocabulary): reader}
    return other


def _texts(sentences: Sequence[Words]) -> tuple[list[Words], list[int]]:
    """What the model must read: each line up to its last sentence here; and where its first one here starts."""
    lines: list[Words] = []
    starts: list[int] = []
    stops: list[int] = []
    for sentence in sentences:
        line, start = in_line(sentence)
        if not (start and lines and line is lines[-1] and start == stops[-1]):
            lines.append(line)
            starts.append(start)
            stops.append(start)
        stops[-1] += len(sentence)
    return [line[:stop] for line, stop in zip(lines, stops, strict=True)], starts


def _from_starts(texts: Sequence[Words], starts: Sequence[int]) -> np.ndarray:
    """For each word of the texts, whether it is asked about, and not only context."""
    return np.array([at >= start for words, start in zip(texts, starts, strict=True) for at in range(len(words))], bool)


def _note_rendering(name: str, rendering: Rendering, words: Words) -> None:
    """The default makes a large difference, so say what it is wherever the other choice is likely to be wanted."""
    say, shown = logging.getLogger("scfgkit").info, f"`{rendering.text(words):.80}`"
    if rendering.prose and words:
        say(f"{name} reads the sentences as prose, such as {shown}; --raw gives it the words as they are")
    elif any(map(is_punctuation, words)):
        say(f"{name} reads the text as typed, such as {shown}; --prose adds a capital and attaches punctuation")
