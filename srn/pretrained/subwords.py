"""A tokenizer, seen a word at a time: each word's tokens, and the tokens that show that a word has ended."""

import json
import logging
import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from scfgkit import ScfgError
from scfgkit.plumbing.errors import did_you_mean, listing
from srn.pretrained.loading import LoadedModel
from srn.pretrained.prose import PUNCTUATION, Rendering, WordPlace

Tokens = tuple[int, ...]

# A piece is spelt as it would be after one of these: the first that does not merge with it.
_EARLIER_WORDS = ("a", "the", "0")
_BYTE = re.compile("<0x([0-7][0-9A-F])>")


class Subwords:
    def __init__(self, model: LoadedModel, start_token: str | None = None) -> None:
        self._name, tokenizer = model.name, model.tokenizer
        self._backend = backend = tokenizer.backend_tokenizer
        # A tokenizer's file may ask for text to be cut short; and what a user types is text, even `<|endoftext|>`.
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        self._description = json.loads(backend.to_str())
        self._description["model"].pop("merges", None)
        self._description["model"].pop("vocab", None)
        self.special = {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._warnings: set[str] = set()
        self.is_word_level = self._description["model"]["type"] == "WordLevel"
        self.end: int | None = tokenizer.sep_token_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        self.start: int | None = tokenizer.cls_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        # GPT-2's "unknown" token is its end of text, which no word is read as.
        unknown = backend.token_to_id(self._description["model"].get("unk_token") or "")
        self._unknown = self._description["model"].get("unk_id", unknown)
        if start_token is not None:
            self.start = backend.token_to_id(start_token)
            if self.start is None:
                special = [backend.id_to_token(number) for number in sorted(self.special)]
                hint = did_you_mean(start_token, special) or f"its special tokens are {listing(special) or 'none'}"
                raise ScfgError(f"{self._name} has no token `{start_token}`; {hint}")

    def warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warnings:
            self._warnings.add(kind)
            logging.getLogger("scfgkit").warning(message)

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[list[Tokens]]:
        """The tokens of each piece of each sentence. A sentence is tokenised whole, and shared out by offsets."""
        encoded = []
        for pieces in sentences:
            encoding = self._encoding("".join(pieces))
            words = _share_out(pieces, encoding.ids, encoding.offsets)
            if words is None:
                self.warn_once(
                    "joined",
                    f"warning: {self._name} would read two words of `{''.join(pieces):.80}` as one token, so this and "
                    "any such sentence is tokenised a word at a time",
                )
                words = [self.spell(piece, not position) for position, piece in enumerate(pieces)]
            if any(self._unknown in tokens for tokens in words):
                piece = next(piece for piece, tokens in zip(pieces, words, strict=True) if self._unknown in tokens)
                self.warn_once(
                    "unknown",
                    f"warning: {self._name} does not know `{piece.strip()}`; for this and any such word, the figures "
                    "are those of its token for unknown text",
                )
            encoded.append([self._checked(piece, tokens) for piece, tokens in zip(pieces, words, strict=True)])
        return encoded

    def spell(self, piece: str, is_first: bool) -> Tokens:
        """The tokens of one piece, whatever word comes before it."""
        for earlier in ("",) if is_first else _EARLIER_WORDS:
            before, tokens = self._tokens(earlier), self._tokens(earlier + piece)
            if tokens[: len(before)] == before:
                return self._checked(piece, tokens[len(before) :])
        raise ScfgError(f"{self._name} reads `{piece.strip()}` as a part of the word before it; try --raw")

    def spell_all(self, vocabulary: Sequence[str], rendering: Rendering, place: WordPlace) -> list[Tokens]:
        """The tokens of each word, once it is known that the model can tell the words apart."""
        spellings = [self.spell(rendering.piece(word, *place), place.is_first) for word in vocabulary]
        if unknown := [word for word, tokens in zip(vocabulary, spellings, strict=True) if self._unknown in tokens]:
            raise ScfgError(
                f"the tokenizer of {self._name} does not know {listing(unknown)}" + rendering.prose * "; try --raw"
            )
        words: dict[Tokens, str] = {}
        for word, tokens in zip(vocabulary, spellings, strict=True):
            if words.setdefault(tokens, word) != word:
                raise ScfgError(f"{self._name} cannot tell `{words[tokens]}` from `{word}`: they have the same tokens")
        return spellings

    def spells(self, tokens: Tokens, piece: str, is_first: bool) -> bool:
        """Whether these are the tokens that the piece would be given."""
        try:
            return self.spell(piece, is_first) == tokens and self._unknown not in tokens
        except ScfgError:
            return False

    def prompt_tokens(self, text: str) -> Tokens:
        """Here alone, the name of a special token stands for that token."""
        self._backend.encode_special_tokens = False
        try:
            encoding = self._encoding(text)
        finally:
            self._backend.encode_special_tokens = True
        for token, (start, stop) in zip(encoding.ids, encoding.offsets, strict=True):
            if token == self._unknown and token != self.end:
                raise ScfgError(f"the tokenizer of {self._name} does not know `{text[start:stop]}`, in the prompt")
        return tuple(encoding.ids)

    def own_words(self, pieces: Sequence[str], tokens: Sequence[int]) -> list[int | None]:
        """For each of the sentence's `tokens`, the tokenizer's number for its word, which may be a part of a piece."""
        encoding = self._encoding("".join(pieces))
        return list(encoding.word_ids) if encoding.ids == list(tokens) else [None] * len(tokens)

    def text_of(self, tokens: Sequence[int]) -> str:
        return str(self._backend.decode(list(tokens), skip_special_tokens=False))

    def word_of(self, tokens: Tokens) -> str | None:
        """The one word that these tokens spell, if they do."""
        words = self.text_of(tokens).split()
        is_text = self.special.isdisjoint(tokens) and len(words) == 1 and "\ufffd" not in words[0]
        return words[0] if is_text else None

    def _tokens(self, text: str) -> Tokens:
        return tuple(self._encoding(text).ids)

    def _encoding(self, text: str) -> Any:
        try:
            return self._backend.encode(text, add_special_tokens=False)
        except Exception as error:  # the library raises nothing more particular
            raise ScfgError(f"the tokenizer of {self._name} cannot read `{text:.80}`: {error}") from None

    def _checked(self, piece: str, tokens: Tokens) -> Tokens:
        if not piece:
            if self.end is None:
                raise ScfgError(f"{self._name} has no token for the end of a text; give the grammar an end marker")
            return (self.end,)
        if not tokens:
            raise ScfgError(
                f"the tokenizer of {self._name} drops the word {piece.strip()!r}, which so has no probability"
            )
        return tokens

    def boundaries(self, prose: bool) -> np.ndarray | None:
        """The tokens that cannot go on with a word. None if a word's own tokens are all that can show its end."""
        return self._boundaries[prose]

    @cached_property
    def _boundaries(self) -> list[np.ndarray | None]:
        model, vocabulary = self._description["model"], self._backend.get_vocab()
        if self.is_word_level or model.get("end_of_word_suffix"):
            return [None, None]
        if prefix := model.get("continuing_subword_prefix"):
            starts = np.sort([number for token, number in vocabulary.items() if not token.startswith(prefix)])
            return [starts, starts]
        firsts = dict(zip(vocabulary.values(), self._first_characters(list(vocabulary)), strict=True))
        spaces = {number for number, first in firsts.items() if first.isspace()}
        if not spaces:
            self.warn_once("unmarked", f"warning: the tokens of {self._name} do not show where a word ends")
            return [None, None]
        marks = {number for number, first in firsts.items() if first and first in PUNCTUATION}
        return [np.sort(list(spaces | self.special | more)) for more in (set(), marks)]

    def _first_characters(self, tokens: list[str]) -> list[str]:
        from tokenizers.decoders import ByteLevel

        steps = json.dumps([self._description[step] for step in ("normalizer", "pre_tokenizer", "decoder")])
        if '"ByteLevel"' in steps:
            decoder = ByteLevel()
            return [decoder.decode([token[:3]])[:1] for token in tokens]
        return [
            chr(int(byte[1], 16)) if (byte := _BYTE.fullmatch(token)) else token[:1].replace("▁", " ")
            for token in tokens
        ]


def common_start(sequences: Collection[Tokens]) -> Tokens:
    first, last = min(sequences), max(sequences)
    return first[: next((at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), None)]


def _share_out(pieces: Sequence[str], tokens: list[int], offsets: list[tuple[int, int]]) -> list[Tokens] | None:
    """A token belongs to the piece in which it starts. None if one reaches into the next."""
    stops = list(accumulate(map(len, pieces)))
    words: list[list[int]] = [[] for _ in pieces]
    for token, (start, stop) in zip(tokens, offsets, strict=True):
        word = min(bisect_right(stops, start), len(pieces) - 1)
        if stop > stops[word]:
            return None
        words[word].append(token)
    return list(map(tuple, words))
