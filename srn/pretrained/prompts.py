"""Prompts: examples as the text that a model reads, and the model as it is after such a text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scfgkit import LimitError, ScfgError
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import check_type
from srn.pretrained.contexts import Contexts
from srn.pretrained.prose import WordPlace
from srn.pretrained.subwords import Tokens, common_start
from srn.pretrained.words import WordReader

_SENTENCE, _OUTPUT = "{sentence}", "{output}"
# By whether they translate, and whether they chat.
_TEMPLATES = {
    (False, False): _SENTENCE,
    (False, True): f"Write a sentence.\n{_SENTENCE}",
    (True, False): f"Input: {_SENTENCE}\nOutput: {_OUTPUT}",
    (True, True): f"{_SENTENCE}\n{_OUTPUT}",
}


class Shot(NamedTuple):
    """As text. A sentence that is only to be predicted is an answer to no question."""

    question: str
    answer: str


class PromptTemplate:
    """How each example is written. The test is written in the same way, up to its answer."""

    def __init__(self, text: str | None, instruction: str, translates: bool, chat: bool) -> None:
        check_type("template", text, str | None, "text")
        check_type("instruction", instruction, str, "text")
        text = _TEMPLATES[translates, bool(chat)] if text is None else text
        slots = [_SENTENCE, _OUTPUT][: 1 + translates]
        if re.findall(r"\{\w*\}", text) != slots:
            raise ScfgError(f"this template needs {' and then '.join(slots)}, and no other slot; it is {text!r:.200}")
        self._before, _, after = text.partition(slots[-1])
        self._instruction, self._after, self.chat = instruction and _ended(instruction), _ended(after), chat
        # A translation is over at any of these.
        self.stops = list(filter(None, ("\n", after.strip().partition("\n")[0].strip())))
        if chat and (after.strip() or not self._before.strip()):
            raise ScfgError(f"in a chat, a template is the user's turn and then the answer, so it ends in {slots[-1]}")
        if translates and not (chat or after.strip() or "\n" in self._after):
            raise ScfgError(f"a space does not show where {_OUTPUT} ends; put a mark or a line break after it")

    def text(self, reader: WordReader, examples: Sequence[Shot], question: str) -> str:
        asked = [self._before.replace(_SENTENCE, each) for each in (*(each.question for each in examples), question)]
        asked[0] = self._instruction + asked[0]
        if not self.chat:
            return "".join(a + b.answer + self._after for a, b in zip(asked, examples, strict=False)) + asked[-1]
        turns = [{"role": "user", "content": asked[0].strip()}]
        for example, following in zip(examples, asked[1:], strict=True):
            turns += [{"role": "assistant", "content": example.answer}, {"role": "user", "content": following.strip()}]
        model = reader.model
        if not model.tokenizer.chat_template:
            raise ScfgError(f"{model.name} has no chat template; leave out --chat (chat=True)")
        try:
            return str(model.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True))
        except Exception as error:  # a template may raise anything
            raise ScfgError(f"the chat template of {model.name} fails: {error}") from None

    def tokens(self, reader: WordReader, text: str) -> Tokens:
        """A space at the end belongs to the next word. A chat template writes its own start."""
        start, tokens = reader.subwords.start, reader.subwords.prompt_tokens(text.removesuffix(" "))
        return tokens if self.chat or start is None or tokens[:1] == (start,) else (start, *tokens)

    def written(self, reader: WordReader, pieces: Sequence[str]) -> str:
        """The end of the text, whose piece is empty, is written by its name, unless a chat's turn ends there anyway."""
        subwords, text = reader.subwords, "".join(pieces)
        if names := [name for each in subwords.special if (name := subwords.text_of([each])) and name in text]:
            raise ScfgError(f"in a prompt, {reader.model.name} would read `{names[0]}` in `{text:.80}` as a command")
        if "" in pieces and not self.chat:
            return text + subwords.text_of(subwords.spell("", True))
        return text


def _ended(text: str) -> str:
    return text if text[-1:].isspace() else f"{text}\n"


def check_fits(reader: WordReader, tokens: int, shots: int) -> None:
    if tokens > (window := reader.model.window):
        raise LimitError(
            f"with {shots:,} shots, a prompt and its answer take {tokens:,} tokens, but {reader.model.name} reads only "
            f"{window:,} at once; use fewer shots, or shorter sentences (--length)"
        )


class PromptedReader(WordReader):
    """Reads each sentence after one prompt, which the model goes through once."""

    def __init__(self, reader: WordReader, template: PromptTemplate, text: str, vocabulary: Words) -> None:
        super().__init__(reader.model, reader.network, reader.subwords, reader.rendering, reader.boundaries is not None)
        self._template, self._text, self._is_spaced = template, text, text.endswith(" ")
        self._with_word = {word: self._tokens_with(word) for word in vocabulary}
        alone, whole = template.tokens(reader, text), list(filter(None, self._with_word.values()))
        # GPT-2 has one token for two line breaks, but not before a word.
        self._tokens = alone if all(each[: len(alone)] == alone for each in whole) else common_start(whole)
        if self.subwords.text_of(self._tokens) != self.subwords.text_of(alone):
            raise self._joined()
        if not self._tokens:
            raise ScfgError(
                f"{self.model.name} has no start token, so with no prompt it cannot predict a first word; leave out "
                "0 shots, give an --instruction, or name a --start-token"
            )
        self._past = self.network.past(self._tokens[:-1])

    def _first_word(self, word: str) -> Tokens:
        if not (whole := self._with_word[word] if word in self._with_word else self._tokens_with(word)):
            return self.subwords.spell("", True)
        if whole[: len(self._tokens)] != self._tokens:
            raise self._joined()
        return whole[len(self._tokens) :]

    def _tokens_with(self, word: str) -> Tokens:
        """Those of the prompt and a first word; none if that is the end of the text."""
        if not (piece := self.rendering.piece(word, not self._is_spaced, True)):
            return ()
        return self._template.tokens(self, self._text.removesuffix(" ") + self._template.written(self, [piece]))

    def _joined(self) -> ScfgError:
        return ScfgError(
            f"{self.model.name} joins the end of the prompt, {self._text[-20:]!r}, to the word after it; put a space "
            f"or a line break before {_SENTENCE}"
        )

    def new_contexts(self) -> Contexts:
        contexts = Contexts(self._tokens[-1], self.model.window, self._past)
        contexts.is_after_a_word = self._is_spaced
        return contexts

    def encode(self, sentences: Sequence[Words]) -> list[list[Tokens]]:
        alone = zip(sentences, super().encode(sentences), strict=True)
        return [[self._first_word(words[0]), *spelt[1:]] if words else [] for words, spelt in alone]

    def spellings(self, vocabulary: Words, place: WordPlace) -> list[Tokens]:
        alone = super().spellings(vocabulary, place)  # which sees that the model can tell the words apart
        return list(map(self._first_word, vocabulary)) if place.is_first else alone
