"""Judging text that a model wrote: how much is grammatical, where the rest fails, and how it differs from a sample."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from scfgkit.corpora.sentences import Sentence, Unfinished, Words, split
from scfgkit.grammar.build import Build
from scfgkit.grammar.causes import STRUCTURE, cause_of, is_possible
from scfgkit.grammar.grammar import Grammar, as_grammar, build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.capabilities import Reads, need
from scfgkit.plumbing.display import as_table
from scfgkit.plumbing.errors import ScfgError, whole_number
from scfgkit.plumbing.result_table import Cell, ResultTable
from scfgkit.scoring.blame import CONDITION
from scfgkit.scoring.scorer import UNKNOWN_WORD

_CUT_OFF = "cut off"
_COLUMNS = ("sentence", "unfinished", "grammatical", "fails_at", "illegal_word", "cause")
_NORMAL_95 = 1.959963984540054


@dataclass(frozen=True)
class Judgement:
    """The share of the texts that is `grammatical`, with Wilson's 95% `interval`, and how many fail by each cause.

    `texts` has a row for each. `comparison` sets their lengths and repeats beside those of as many from the language.
    """

    grammatical: float
    interval: tuple[float, float]
    causes: Mapping[str, int]
    texts: ResultTable = field(repr=False)
    comparison: ResultTable = field(repr=False)

    def __str__(self) -> str:
        marks, (low, high) = self.texts["grammatical"], self.interval
        share = f"{sum(marks):,} of {len(marks):,} are grammatical: {self.grammatical:.1%}"
        causes = [as_table([("cause", "texts"), *self.causes.items()])] if self.causes else []
        return "\n".join(
            [f"{share}, with a 95% interval of {low:.1%} to {high:.1%}\n", *causes, self.comparison.text()]
        )


def judge(grammar: Language, texts: Iterable[Sentence], *, prefix: Sentence = "", seed: int = 0) -> Judgement:
    """Which of the `texts` are sentences of the `grammar`, and for the others the first illegal word and its cause.

    A text that is `Unfinished` before any illegal word is not grammatical, unless the grammar cuts its own there. The
    language's sample, for the comparison, is drawn with the `seed`; give the `prefix` if all the texts were given one.

    >>> found = scfgkit.judge(scfgkit.loads('S -> "a" S [0.25] | "b"'), ["a b", "b a"])
    >>> found.grammatical, found.texts["fails_at"], found.causes
    (0.5, [None, 2], {'structure': 1})
    """
    grammar, seed = as_grammar(grammar), whole_number("seed", seed, most=math.inf)
    build = build_of(grammar)
    if not (closed := _closed(build, texts)):
        raise ScfgError("there are no texts to judge")
    table = ResultTable.from_rows(_verdicts(build, closed), _COLUMNS)
    # The language's sentences are stopped where the model's were.
    most = max((len(words) for words in closed if type(words) is Unfinished), default=math.inf)
    most = max(most, *(len(words) - 1 for words in closed))
    prefix = split(prefix)
    begun = prefix[max((at for at, word in enumerate(prefix, 1) if word == build.vocabulary.end), default=0) :]
    ours, theirs = _profile(build, closed), _profile(build, list(_drawn(grammar, len(closed), seed, begun, most)))
    comparison = ResultTable(measure=list(ours), texts=list(ours.values()), language=list(theirs.values()))
    right, causes = sum(table["grammatical"]), Counter(filter(None, table["cause"]))
    return Judgement(right / len(closed), _wilson(right, len(closed)), dict(causes.most_common()), table, comparison)


def translations_offered(grammar: Grammar) -> tuple[str, ...]:
    """The outputs that a model can be asked for: none, if one of them is the language, or if sentences are cut."""
    return build_of(grammar).shown_outputs


def _closed(build: Build, texts: Iterable[Sentence]) -> list[Words]:
    if isinstance(texts, str):
        raise ScfgError("expected a list of sentences, not one string; write [sentence]")
    # A model may be stopped before its first word has ended.
    each = ([text] if type(text) is Unfinished and not text else build.vocabulary.closed([text]) for text in texts)
    return [words for parts in each for words in parts]


def _verdicts(build: Build, closed: list[Words]) -> Iterator[dict[str, Cell]]:
    engine = need(build.any_engine, Reads, "judging texts")
    distinct = [words for words in dict.fromkeys(closed) if words]
    logs = engine.read(distinct)[0].log_probabilities if distinct else np.zeros(0)
    impossible = np.split(np.isinf(logs), np.cumsum(list(map(len, distinct)), dtype=int))
    failing = {words: int(at.argmax()) + 1 for words, at in zip(distinct, impossible, strict=False) if at.any()}

    @cache
    def cause(prefix: Words) -> str:
        if build.conditions and is_possible(build.unconditioned(), prefix):
            return CONDITION
        found = cause_of(build, prefix)
        return UNKNOWN_WORD if found == STRUCTURE and prefix[-1] not in engine.vocabulary else found

    for words in closed:
        is_open, place = type(words) is Unfinished, failing.get(words)
        row: dict[str, Cell] = {"sentence": " ".join(words if is_open else engine.printed(words[:-1]))}
        if place:
            row |= {"fails_at": place, "illegal_word": words[place - 1], "cause": cause(words[:place])}
        elif is_open and len(words) != engine.cut:
            row["cause"] = _CUT_OFF
        yield row | {"unfinished": int(is_open), "grammatical": int("cause" not in row)}


def _drawn(grammar: Grammar, count: int, seed: int, prefix: Words, most: float) -> Iterator[Words]:
    """Closed sentences that begin with the prefix, or their first `most` words."""
    engine = build_of(grammar).any_engine
    most = min(most, (engine.cut or math.inf))
    if not prefix:
        cut = None if most == math.inf else int(most)
        for words in engine.draw(count, seed, None if cut is None else cut + 1):
            yield Unfinished(words[:cut]) if type(words) is Unfinished or len(words) > most else (*words, engine.end)
        return
    random, begun = np.random.default_rng(seed), grammar.begin().feed(prefix)
    for _ in range(count):
        state, drawn = begun, list(prefix)
        while True:
            row = state.predict()
            totals = np.cumsum(list(row.values()))
            word = list(row)[totals.searchsorted(random.random() * totals[-1], side="right")]
            if word == engine.end or len(drawn) >= most:
                break
            state = state.feed([word])
            drawn.append(word)
        yield (*drawn, word) if word == engine.end else Unfinished(drawn)


def _profile(build: Build, closed: Sequence[Words]) -> dict[str, float]:
    """As elsewhere, a length counts the end marker only if it is declared."""
    bare = [words if type(words) is Unfinished else words[:-1] for words in closed]
    lengths = np.array(list(map(len, closed if build.any_engine.prints_end else bare)))
    words = sum(map(len, bare))
    return {
        "mean length": float(lengths.mean()),
        "standard deviation": float(lengths.std()),
        "median length": float(np.median(lengths)),
        "longest": float(lengths.max()),
        "repeated texts": 1 - len(set(closed)) / len(closed),
        "repeated words": (words - sum(len(set(each)) for each in bare)) / max(words, 1),
    }


def _wilson(right: int, count: int) -> tuple[float, float]:
    extra = _NORMAL_95**2
    spread = _NORMAL_95 * math.sqrt(right * (count - right) / count + extra / 4)
    low, high = ((right + extra / 2 + side) / (count + extra) for side in (-spread, spread))
    return low if right else 0.0, high if right < count else 1.0
