"""The rows of `scfg enumerate` and `scfg translate`. In a table a probability is text, which cannot underflow."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from typing import Any

from scfgkit.corpora.sentences import Words
from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.grammar.outputs import enumerated_outputs, translated
from scfgkit.outputs.enumeration import enumerated, has_last_sentence
from scfgkit.plumbing.display import probability_text
from scfgkit.plumbing.progress import note

_IF_ENDLESS = 1000
_IF_LAZY = 100  # every prefix is tried, so they come far more slowly


def usual_number(grammar: Grammar) -> int | None:
    """How many sentences to list, with a note if that is not all."""
    build = build_of(grammar)
    if has_last_sentence(build.any_engine):
        return None
    number, be = (_IF_LAZY, "may be") if build.compiled.lazy else (_IF_ENDLESS, "is")
    note(f"The language {be} infinite, so these are its first {number:,} sentences; give -n or --length for others.")
    return number


def enumerated_columns(grammar: Grammar, form: str) -> list[str]:
    figures = ["probability"] if form in ("tsv", "csv") else ["probability", "log_probability"]
    return ["sentence", *build_of(grammar).shown_outputs, *figures]


def enumerated_records(grammar: Grammar, number: int | None, is_table: bool) -> Iterator[dict[str, Any]]:
    build = build_of(grammar)
    if build.shown_outputs:
        rows = enumerated_outputs(build, number)
    else:
        rows = ((words, {}, log) for words, log in enumerated(build.any_engine, number, build.settings.max_rules))
    for words, outputs, log in rows:
        texts = {name: " ".join(text) for name, text in outputs.items()}
        figures = (
            {"probability": probability_text(log)}
            if is_table
            else {"probability": math.exp(log), "log_probability": log}
        )
        yield {"sentence": " ".join(words) or build.any_engine.end, **texts, **figures}


def translated_records(
    grammar: Grammar,
    corpus: Iterable[Words],
    top: int,
    is_table: bool,
    outside: list[int],
    advance: Callable[[int], None],
) -> Iterator[dict[str, Any]]:
    """A sentence outside the language has one record, with no outputs and a share of 0. Its number joins `outside`."""
    build = build_of(grammar)
    end, outputs = build.reader.vocabulary.end, build.compiled.outputs
    sentences, shown = tee(_closed(grammar, corpus))
    found = translated(build, (closed for closed, _ in sentences), top)

    def records() -> Iterator[dict[str, Any]]:
        for number, (translations, (_, words)) in enumerate(zip(found, shown, strict=True), 1):
            record = {"sentence_id": number, "sentence": " ".join(words) or end}
            for texts, share, log_share in translations:
                figure = probability_text(log_share) if is_table else share
                yield {**record, **{name: " ".join(text) for name, text in texts.items()}, "share": figure}
            if not translations:
                outside.append(number)
                yield {**record, **dict.fromkeys(outputs, ""), "share": 0}
            advance(1)

    return records()


def _closed(grammar: Grammar, corpus: Iterable[Words]) -> Iterator[tuple[Words, Words]]:
    """Each sentence closed, and as it was given. After an end marker within a line, another starts."""
    vocabulary = build_of(grammar).vocabulary
    for words in corpus:
        *earlier, last = vocabulary.finished([words])
        yield from ((each, each) for each in earlier)
        yield last, words[sum(map(len, earlier)) :]
