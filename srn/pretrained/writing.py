"""A causal model writing, a token at a time: a sentence that is drawn, or its likeliest answer to a prompt."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from scfgkit import LimitError, ScfgError, Unfinished
from scfgkit.corpora.sentences import Words, split
from srn.pretrained.prose import END_OF_TEXT
from srn.pretrained.subwords import Tokens
from srn.pretrained.words import WordReader


def drawn_texts(
    reader: WordReader,
    end: str | None,
    prefix: Words,
    count: int,
    most: int,
    draw: Callable[[int, np.ndarray], int],
    advance: Callable[[int], None],
) -> list[Words]:
    """What follows the prefix in each text: up to the `end` marker, or the end of the text, or `most` words.

    `draw` is told the text's number and the logits. A text that did not end is `Unfinished`.
    """
    subwords, model = reader.subwords, reader.model
    start = () if subwords.start is None else (subwords.start,)
    if not (prompt := (*start, *chain.from_iterable(reader.encode([prefix])[0]))):
        raise ScfgError(f"{model.name} has no start token, so it needs a --prefix, or else a --start-token")
    if len(prompt) > model.window:
        raise LimitError(f"the prefix takes {len(prompt):,} tokens, but {model.name} reads only {model.window:,}")
    opens = any(reader.rendering.place(prefix, len(prefix)))
    boundaries = subwords.boundaries(reader.rendering.prose)
    tokens: list[list[int]] = [[] for _ in range(count)]
    texts: list[Words] = [Unfinished() for _ in range(count)]

    def choose(number: int, logits: np.ndarray) -> int | None:
        if prefix and boundaries is not None and not tokens[number]:  # the prefix's last word is over
            logits = np.where(np.isin(np.arange(len(logits)), boundaries), logits, -np.inf)
        is_over = (token := draw(number, logits)) == subwords.end
        if not is_over:
            tokens[number].append(token)
        text = subwords.text_of(tokens[number])
        if not (is_over or subwords.is_word_level or text[-1:].isspace()):
            text = text.removesuffix("".join(text.split()[-1:]))  # this word may go on
        words = [*split(reader.rendering.words(text, opens)), *([END_OF_TEXT] if is_over else [])]
        # In a language with an end marker of its own, a text that stops before that has a word outside the language.
        if is_over:
            words.append(end or END_OF_TEXT)
        stop = words.index(end or END_OF_TEXT) if (end or END_OF_TEXT) in words else len(words)
        has_ended = stop < len(words) and stop <= most
        texts[number] = tuple(words[: stop + 1]) if has_ended else Unfinished(words[:most])
        if has_ended or stop > most:
            advance(1)
            return None
        return token

    reader.network.write([prompt] * count, choose)
    return texts


def likeliest_answers(
    reader: WordReader, prompts: Sequence[Tokens], stops: Sequence[str], most: Sequence[int]
) -> list[str]:
    """Each is the likeliest token again and again, up to a special token, one of the `stops`, or its `most` tokens.

    One that is stopped for its length ends in an ellipsis.
    """
    tokens: list[list[int]] = [[] for _ in prompts]
    answers = [""] * len(prompts)

    def choose(number: int, logits: np.ndarray) -> int | None:
        is_special = (token := int(logits.argmax())) in reader.subwords.special or token == reader.subwords.end
        if not is_special:
            tokens[number].append(token)
        text = reader.subwords.text_of(tokens[number])
        places = [text.index(stop) for stop in stops if stop in text]
        answers[number] = text[: min(places)] if places else text if is_special else f"{text} …"
        return None if is_special or places or len(tokens[number]) >= most[number] else token

    reader.network.write(prompts, choose)
    return answers
