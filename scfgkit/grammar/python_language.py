"""A language written in Python, as an engine. Nothing that it returns is believed before it is checked."""

import inspect
import itertools
import logging
import math
import numbers
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from scfgkit.compiler.settings import Compiled, Settings
from scfgkit.corpora.sentences import Words, split
from scfgkit.corpora.vocabulary import UNKNOWN, Vocabulary
from scfgkit.inference.capabilities import Reads, Samples, Unrolls
from scfgkit.language.values import to_python
from scfgkit.plain.right_linear import Arc, right_linear
from scfgkit.plain.scfg import Array, Scfg
from scfgkit.plumbing.errors import LimitError, ScfgError, choices_hint, listing, whole_number

_UNSHOWN_END = "</s>"
_BATCH = 256
_SEED_STEP = 0x9E3779B1  # batches lie far apart, in case `sample` gives each sentence the next seed
_PROBED_SENTENCES = 32
_COMPARED_WORDS = 5000
_ROUNDING = 1e-6
_RULES_A_STEP = 10  # a step through a user's code takes as long as compiling so many
# A word's count may stray so many standard deviations from what the rows expect, if its variance is at least so large.
_DEVIATIONS, _LEAST_VARIANCE = 6, 10


@dataclass(frozen=True)
class PythonSource:
    """`maker` is the language, or a class or function that makes it of the params. `file` names it."""

    file: str
    maker: Any

    @classmethod
    def of(cls, maker: object) -> "PythonSource":
        named: Any = maker if hasattr(maker, "__qualname__") else type(maker)
        return cls(f"{named.__module__}:{named.__qualname__}", maker)


def adapted(source: PythonSource, settings: Settings) -> tuple[Compiled, Samples]:
    options = {"relax": settings.relax, "start": settings.start, "as": settings.output, "finite": settings.finite}
    for option in (option for option, value in options.items() if value):
        raise ScfgError(f"`{source.file}` is written in Python, and `{option}` is only for a grammar")
    params: dict[str, Any] = dict(settings.params)
    language = _made(source, {name: _with_floats(value) for name, value in params.items()})
    if missing := [name for name in ("vocabulary", "sample") if not hasattr(language, name)]:
        raise ScfgError(f"`{source.file}` is not a language: it lacks {listing(missing)}")
    engine = (PythonReader if hasattr(language, "begin") else PythonSampler)(source.file, language)
    return Compiled(None, (), params, (), {}), engine


def _with_floats(value: Any) -> object:
    """`--set` reads a decimal as an exact fraction."""
    return list(map(_with_floats, value)) if type(value) is list else to_python(value)


def _made(source: PythonSource, params: dict[str, object]) -> Any:
    maker = source.maker
    is_made = not (inspect.isclass(maker) or (callable(maker) and not hasattr(maker, "sample")))
    signature = inspect.Signature() if is_made else inspect.signature(maker)
    try:
        signature.bind(**params)
    except TypeError as error:
        for name in sorted(params.keys() - signature.parameters.keys()):
            hint = choices_hint(name, signature.parameters, "params")
            raise ScfgError(f"`{source.file}` has no param `{name}`; {hint}") from None
        raise ScfgError(f"cannot make `{source.file}`: {error}; give it with --set, or params=") from None
    return maker if is_made else maker(**params)


class PythonSampler(Samples):
    def __init__(self, name: str, language: Any) -> None:
        self._name, self._language = name, language
        self.limitation = f"`{name}` is written in Python"
        if not isinstance(self, Reads):
            self.limitation += ", and with no `begin()` it can only be sampled"
        self.vocabulary = self._checked_vocabulary(language.vocabulary)
        self.prints_end = self.end != _UNSHOWN_END
        self._words = frozenset(self.vocabulary.words[:-1])
        try:
            inspect.signature(language.sample).bind(1, seed=0)
        except TypeError:
            raise self.fault("it must have sample(self, n, seed=0)") from None
        first, again, other = (self._sample(_PROBED_SENTENCES, seed) for seed in (0, 0, 1))
        if first != again:
            raise self.fault("`sample` gave two answers for one seed; draw from random.Random(seed)")
        if first == other and len(set(first)) > _PROBED_SENTENCES // 4:
            raise self.fault("`sample` gave one answer for two seeds; draw from random.Random(seed)")

    def checked(self) -> str:
        """Makes the checks that are otherwise put off until they are needed, and says what they all were."""
        self._sample(_BATCH, 0)
        return f"{_BATCH} samples; with no `begin()` there are no rows"

    def fault(self, problem: str) -> ScfgError:
        return ScfgError(f"the language `{self._name}`: {problem}")

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        """In batches of one size, whatever the count. The first has the very seed, and the rest fit 32 bits."""
        seed = whole_number("seed", seed, most=math.inf)
        second = int(np.random.SeedSequence(seed).generate_state(1)[0])
        later = (each % 2**32 for each in itertools.count(second, _SEED_STEP))
        return islice(chain.from_iterable(self._sample(_BATCH, each) for each in chain([seed], later)), count)

    def _checked_vocabulary(self, given: object) -> Vocabulary:
        if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
            raise self.fault(f'its `vocabulary` must be words in order, such as ("a", "b", "</s>"), not {given!r:.60}')
        words = list(given)
        for word in words:
            if not (isinstance(word, str) and word.split() == [word]):
                raise self.fault(f"a word is a string with no space in it, but its `vocabulary` has {word!r:.60}")
        if not words or _UNSHOWN_END in words[:-1]:
            raise self.fault(f"the end marker `{_UNSHOWN_END}` must come last in its `vocabulary`")
        self.spellings = words  # the vocabulary is in NFC, which the language's own code need not be
        try:
            return Vocabulary(words)
        except ScfgError as error:
            raise self.fault(str(error)) from None

    def _sample(self, n: int, seed: int) -> list[Words]:
        given = self._language.sample(n, seed=seed)
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise self.fault(f"`sample` must return a list of sentences, not {given!r:.60}")
        sentences = list(map(self._checked_sentence, islice(given, n + 1)))
        if len(sentences) != n:
            gave = len(sentences) if len(sentences) < n else "more"
            raise self.fault(f"`sample` was asked for {n} sentences, and gave {gave}")
        return sentences

    def _checked_sentence(self, sentence: Any) -> Words:
        try:
            words = split(sentence)
        except ScfgError as error:
            raise self.fault(f"in `sample`, {error}") from None
        is_closed = words[-1:] == (self.end,)
        inner = words[:-1] if is_closed else words
        if self._words.issuperset(inner) and (is_closed or not self.prints_end):
            return inner
        gave = f"`sample` gave `{' '.join(words):.80}`"
        for word in (word for word in inner if word not in self.vocabulary):
            raise self.fault(f"{gave}, but `{word:.60}` is not in its `vocabulary`")
        raise self.fault(
            f"{gave}, but the last of its `vocabulary`, `{self.end}`, is the end marker, which must end each sentence "
            "and stand nowhere else" + (f"; if it is a word, put `{_UNSHOWN_END}` after it" if self.prints_end else "")
        )


class PythonReader(PythonSampler, Reads, Unrolls):
    def start(self) -> "_PythonStep":
        return self._compared_start

    def checked(self) -> str:
        self.start()
        return f"{_BATCH} samples, and that the rows agree with them"

    def unrolled(self, low: int, high: int, max_rules: int) -> Scfg | None:
        """The tree of all prefixes, in which equal states after equally many words are one."""
        steps, arcs, end = [(self.start(), 0)], list[Arc](), len(self.vocabulary) - 1
        numbers: dict[tuple[int, Hashable], int] = {}
        for state, (step, depth) in enumerate(steps):
            for word in np.flatnonzero(step.row()).tolist():
                if word == end and low <= depth <= high:
                    arcs.append((state, word, 0, math.log(step.row()[word])))
                elif word != end and depth < high:
                    after, log_probability = step.extended(word)
                    assert after
                    if (target := numbers.setdefault((depth, after.key), len(steps))) == len(steps):
                        steps.append((after, depth + 1))
                    arcs.append((state, word, target, log_probability))
            if len(arcs) * _RULES_A_STEP > max_rules:
                raise LimitError(f"`{self._name}` has too many states up to the length {high:,}")
        # From the back, each arc takes on the chance of ending within the bounds after it.
        log_ending, kept = [-math.inf] * len(steps), []
        for state, word, target, log_probability in reversed(arcs):
            if (log_weight := log_probability + (0 if word == end else log_ending[target])) > -math.inf:
                log_ending[state] = np.logaddexp(log_ending[state], log_weight)
                kept.append((state, word, target, log_weight))
        return right_linear(self.vocabulary.words, self.prints_end, kept[::-1]) if kept else None

    @cached_property
    def _compared_start(self) -> "_PythonStep":
        """The rows would be silently wrong if `feed` changed its state, or they were not the story of `sample`."""
        root = _PythonStep(self, self._language.begin(), None, "")
        surplus, variance, compared = np.zeros(len(self.vocabulary)), np.zeros(len(self.vocabulary)), 0
        for words in self._sample(_BATCH, 0):
            step = root
            for word in (*words, self.end)[:_COMPARED_WORDS]:
                row, number = step.row(), self.vocabulary.number(word)
                after, _ = step.extended(number)
                if after is None:
                    raise self.fault(
                        f"`sample` gave `{' '.join(words):.80}`, but {step.where} `predict` forbids `{word}`"
                    )
                if not np.array_equal(row, step.asked_row()):
                    raise self.fault(f"{step.where}, `feed` changed its own state; it must return a new one")
                surplus, variance, step = surplus - row, variance + row * (1 - row), after
                surplus[number] += 1
            if (compared := compared + len(words)) > _COMPARED_WORDS:
                break
        strays = (variance >= _LEAST_VARIANCE) & (surplus**2 > _DEVIATIONS**2 * variance)
        for number in np.flatnonzero(strays)[:1].tolist():
            problem = (
                f"`sample` gives `{self.vocabulary.words[number]}` far {'more' if surplus[number] > 0 else 'less'}"
            )
            logging.getLogger("scfgkit").warning(f"warning: {self.fault(problem)} often than `predict` says")
        return root


class _PythonStep:
    __slots__ = ("_before", "_engine", "_row", "_state", "_word")

    def __init__(self, engine: PythonReader, state: Any, before: "_PythonStep | None", word: str) -> None:
        self._engine, self._state, self._before, self._word = engine, state, before, word
        self._row: Array | None = None
        if not (hasattr(state, "feed") and hasattr(state, "predict")):
            method = "feed" if before else "begin"
            raise engine.fault(f"`{method}` must return a state, with `feed` and `predict`, not {state!r:.60}")

    @property
    def key(self) -> Hashable:
        """Equal for two steps whose states say that they are equal."""
        try:
            hash(self._state)
        except TypeError:
            return self
        return id(type(self._state)), self._state

    @property
    def where(self) -> str:
        words, step = [], self
        while step._before:
            words.append(step._word)
            step = step._before
        return f"after `{'… ' * (len(words) > 12)}{' '.join(words[:12][::-1])}`" if words else "at the start"

    def row(self) -> Array:
        if self._row is None:
            self._row = self.asked_row()
        return self._row

    def asked_row(self) -> Array:
        given, vocabulary = self._state.predict(), self._engine.vocabulary
        if not isinstance(given, Mapping):
            raise self._fault(f"must return a dict from words to probabilities, not {given!r:.60}")
        row = np.zeros(len(vocabulary))
        for word, probability in given.items():
            if (number := vocabulary.number(word)) == UNKNOWN:
                number = vocabulary.number(" ".join(split(word))) if isinstance(word, str) else UNKNOWN
            if number == UNKNOWN:
                raise self._fault(
                    f"gave {word!r:.60}, which is not in its `vocabulary` (the end is `{vocabulary.end}`)"
                )
            if not ((type(probability) is float or isinstance(probability, numbers.Real)) and float(probability) >= 0):
                raise self._fault(f"gave `{word}` the probability {probability!r:.60}")
            row[number] += float(probability)
        if not abs(row.sum() - 1) <= _ROUNDING:
            hint = f"; is the end marker `{vocabulary.end}` left out?" if row.sum() < 1 and not row[-1] else ""
            raise self._fault(f"gave probabilities that sum to {row.sum():.9g}, not 1{hint}")
        return row

    def extended(self, word: int, ahead: Array | None = None) -> tuple["_PythonStep | None", float]:
        probability = 0 if word == UNKNOWN else self.row()[word]
        if not probability:
            return None, -math.inf
        if self._before and self._before._before:  # or a long sentence would hold every row
            self._before._row = None
        spelt, is_end = self._engine.spellings[word], word == len(self._engine.vocabulary) - 1
        after = self if is_end else _PythonStep(self._engine, self._state.feed(spelt), self, spelt)
        return after, min(math.log(probability), 0)

    def _fault(self, problem: str) -> ScfgError:
        return self._engine.fault(f"{self.where}, `predict` {problem}")
