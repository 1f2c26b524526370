"""`load`, `loads` and `Grammar`: the front of the library."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from scfgkit import limits
from scfgkit.compiler.pipeline import Compiled, Settings, compile_source
from scfgkit.conditions import Condition, Counts, Range, impose, read_conditions
from scfgkit.core.scfg import Array
from scfgkit.core.trees import Tree, word_categories
from scfgkit.dsl.source import Source, read_source
from scfgkit.dsl.values import Items, Table, Value, plain
from scfgkit.engine import Engine
from scfgkit.errors import GrammarWarning, LimitError, ScfgError, check_type, whole_number
from scfgkit.files import FilePath, clean_text
from scfgkit.formats.corpus import Sentence, Words, closed
from scfgkit.formats.plain import PlainSource
from scfgkit.formats.predictions import Predictions
from scfgkit.formats.sources import open_source
from scfgkit.state import State
from scfgkit.statistics import Statistics, describe
from scfgkit.text import normalise


class Surprisals(NamedTuple):
    """One sentence with its end marker, and two figures in bits for each of its words."""

    words: tuple[str, ...]
    surprisal: Array
    entropy: Array


class Parse(NamedTuple):
    """The best tree of a sentence. The log probabilities are natural, and the sentence's sums over all its trees."""

    tree: Tree
    log_probability: float
    tree_log_probability: float


def load(
    grammar: FilePath,
    *,
    params: Mapping[str, object] | None = None,
    relax: Iterable[str] = (),
    start: str | None = None,
    finite: bool = False,
    encoding: str = "utf-8",
    max_rules: int = limits.RULES,
    warn: bool = True,
) -> "Grammar":
    """Compile a .grammar, .pcfg, .cfg or .gr file or, where there is no such file, the bundled grammar of that name."""
    check_type("grammar", grammar, str | os.PathLike, "a path or the name of a bundled grammar")
    return _load(open_source(grammar, encoding), params, relax, start, finite, max_rules, warn)


def loads(
    text: str,
    *,
    params: Mapping[str, object] | None = None,
    relax: Iterable[str] = (),
    start: str | None = None,
    finite: bool = False,
    encoding: str = "utf-8",
    max_rules: int = limits.RULES,
    warn: bool = True,
) -> "Grammar":
    """Compile the text of a .grammar file. The files that it names are found from the working folder."""
    check_type("text", text, str, "a string")
    if len(text) > limits.FILE_BYTES:
        raise LimitError(f"the grammar is longer than the limit of {limits.FILE_BYTES:,} characters")
    source = read_source(clean_text(text), "<string>", None, encoding)
    return _load(source, params, relax, start, finite, max_rules, warn)


def _load(
    source: Source | PlainSource,
    params: Mapping[str, object] | None,
    relax: Iterable[str],
    start: str | None,
    finite: bool,
    max_rules: int,
    warn: bool,
) -> "Grammar":
    check_type("params", params, Mapping | None, "a mapping of names to values")
    check_type("relax", relax, Iterable, "a list of names")
    check_type("start", start, str | None, "a name")
    settings = Settings(
        {normalise(str(name)): value for name, value in (params or {}).items()},
        tuple(normalise(str(name)) for name in ([relax] if isinstance(relax, str) else relax)),
        start and normalise(start),
        finite,
        whole_number("max_rules", max_rules),
    )
    grammar = Grammar(source, settings, compile_source(source, settings))
    for message in grammar.warnings if warn else ():
        warnings.warn(message, GrammarWarning, stacklevel=3)
    return grammar


class Grammar:
    """A compiled grammar. It never changes, and it pickles. `load` and `loads` make one.

    A sentence is a string of words between spaces, or a sequence of words; its end marker is optional.
    """

    def __init__(
        self,
        source: Source | PlainSource,
        settings: Settings,
        compiled: Compiled,
        engine: Engine | None = None,
        conditions: tuple[Condition, ...] = (),
    ) -> None:
        self._source, self._settings, self._compiled, self._conditions = source, settings, compiled, conditions
        self._engine = engine or Engine(compiled.scfg)

    def __repr__(self) -> str:
        given = "".join(f", given {condition}" for condition in self._conditions)
        return f"<Grammar {self._source.file}: {len(self.vocabulary):,} words{given}>"

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words in code-point order, and then the end marker."""
        return self._engine.scfg.vocabulary

    @property
    def categories(self) -> dict[str, str]:
        """For each word: its table, else the nonterminal that has it as a whole rule, else the word itself."""
        return word_categories(self._compiled.scfg)

    @property
    def params(self) -> dict[str, Any]:
        return {name: _to_python(value) for name, value in self._compiled.params.items()}

    @property
    def constraints(self) -> tuple[str, ...]:
        """The names of the constraints that are not relaxed."""
        return self._compiled.constraints

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self._compiled.warnings))

    @property
    def mean_length(self) -> float:
        """Exact; a declared end marker counts. It may be `math.inf`."""
        return self._engine.branching.mean_length

    def statistics(self) -> Statistics:
        return describe(self._engine, self._compiled.places)

    def given(self, length: Range | None = None, match: str | None = None, count: Counts | None = None) -> "Grammar":
        """The grammar of the sentences that meet the conditions, with the same vocabulary.

        A range is a number, a pair with None for an open end, or text such as "..16". `count` maps names to ranges.
        """
        return self._under(read_conditions(length, match, count))

    def sample(
        self, n: int, seed: int = 0, *, unique: bool = False, uniform: bool = False, exclude: Iterable[Sentence] = ()
    ) -> list[tuple[str, ...]]:
        """`n` sentences, each with the end marker if one is declared. A larger `n` only adds to them.

        `unique` draws without replacement; `uniform` makes every derivation equally likely; and no sentence in
        `exclude` is drawn.
        """
        return list(self.stream(n, seed, unique=unique, uniform=uniform, exclude=exclude))

    def stream(
        self, n: int, seed: int = 0, *, unique: bool = False, uniform: bool = False, exclude: Iterable[Sentence] = ()
    ) -> Iterator[tuple[str, ...]]:
        """The sentences of `sample`, one at a time."""
        engine, n = self._engine.uniform if uniform else self._engine, whole_number("n", n)
        if not unique and isinstance(exclude, tuple | list) and not exclude:
            return engine.sampler.sentences(n, seed)
        from scfgkit.items.distinct import distinct_sentences, exactly

        return exactly(engine, distinct_sentences(engine, seed, unique, closed(exclude, engine.end)), n, unique)

    def sample_trees(
        self, n: int, seed: int = 0, *, unique: bool = False, uniform: bool = False, exclude: Iterable[Sentence] = ()
    ) -> Iterator[Tree]:
        """The derivations behind the sentences of `sample`."""
        from scfgkit.items.distinct import distinct_trees, exactly

        engine = self._engine.uniform if uniform else self._engine
        trees = distinct_trees(engine, seed, unique, closed(exclude, engine.end))
        return exactly(engine, trees, whole_number("n", n), unique)

    def enumerate(self, n: int | None = None) -> Iterator[tuple[tuple[str, ...], float]]:
        """Sentences with their probabilities, shortest first: `n` of them at most, or all."""
        return ((words, math.exp(log_probability)) for words, log_probability in self._enumerate(n))

    def begin(self) -> State:
        """The state before the first word."""
        from scfgkit.earley.prefixes import Prefix

        root = Prefix.empty(self._engine.predictor)
        return State(self._engine, root, root, 0.0)

    def predict(self, prefix: Sentence = ()) -> dict[str, float]:
        """The possible next words, likeliest first. Looking up any other word gives 0."""
        return self.begin().feed(prefix).predict()

    def predict_corpus(self, sentences: Iterable[Sentence], jobs: int | None = None) -> Predictions:
        """The distribution before every token, on `jobs` cores (all, by default)."""
        if encoded := self._engine.encode_if_known(sentences):
            return self._predictions(*encoded, jobs, sentences=closed(sentences, self._engine.end))
        corpus = list(closed(sentences, self._engine.end))
        return self._predictions(*self._engine.encode(corpus), jobs, corpus)

    def predict_batches(self, sentences: Iterable[Sentence], jobs: int | None = None) -> Iterator[Predictions]:
        """`predict_corpus` in pieces of whole sentences, for a corpus too big for memory."""
        done = 0
        for batch in self._engine.batches(closed(sentences, self._engine.end), rows=True):
            yield self._predictions(*self._engine.encode(batch), jobs, batch, done)
            done += len(batch)

    def surprisals(self, sentences: Iterable[Sentence], jobs: int | None = None) -> Iterator[Surprisals]:
        """An impossible or unknown word has the surprisal inf, and the rest of its sentence nan."""
        for batch, offsets, surprisal, entropy in self._surprisal_batches(sentences, jobs):
            for words, start, stop in zip(batch, offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
                yield Surprisals(words, surprisal[start:stop], entropy[start:stop])

    def log_probability(self, sentence: Sentence) -> float:
        """The natural log; -inf outside the language."""
        return float(self._engine.log_probabilities(list(closed([sentence], self._engine.end))).sum())

    def parse(self, sentence: Sentence) -> Parse:
        """For a sentence outside the language, SentenceError says which word fails, and on which constraint."""
        from scfgkit.evaluation.blame import explain_failure

        engine = self._engine
        words, *others = closed([sentence], engine.end)
        if others:
            raise ScfgError(f"there are words after the end marker `{engine.end}`; parse one sentence at a time")
        log_probabilities = engine.read([words])[0].log_probabilities
        if np.isinf(log_probabilities).any():
            raise explain_failure(self, words, int(np.isinf(log_probabilities).argmax()))
        sides, best = engine.parser.parse([engine.word_ids[word] for word in words[:-1]])
        return Parse(engine.trees.from_sides(sides), float(log_probabilities.sum()), best)

    def export(self, to: str = "grammar") -> str:
        """The plain SCFG as text, in the format "grammar", "nltk" or "gr"."""
        from scfgkit.formats.export import export_lines

        return "".join(f"{line}\n" for line in export_lines(self._engine.scfg, to))

    def _under(self, conditions: tuple[Condition, ...]) -> "Grammar":
        scfg, imposed = self._engine.scfg, self._conditions
        for condition in conditions:
            imposed += (condition,)
            result = impose(scfg, condition, self._compiled.places, self._settings.max_rules)
            if result is None:
                raise ScfgError(f"no sentence of {self._source.file} meets {' and '.join(map(str, imposed))}")
            scfg = result[0]
        return Grammar(self._source, self._settings, self._compiled, Engine(scfg), imposed) if conditions else self

    def _unconditioned(self) -> "Grammar":
        return Grammar(self._source, self._settings, self._compiled) if self._conditions else self

    def _recompiled(self, **changes: Any) -> "Grammar":
        """The same source, and the same conditions, under other settings."""
        settings = replace(self._settings, **changes)
        return Grammar(self._source, settings, compile_source(self._source, settings))._under(self._conditions)

    def _predictions(
        self, tokens: Array, offsets: Array, jobs: int | None, sentences: Iterable[Words], before: int = 0
    ) -> Predictions:
        """`sentences`, and the number of those `before` them, are for the message if one is impossible."""
        engine = self._engine
        try:
            reading = engine.predictor.read(tokens, offsets, rows=True, jobs=jobs)
        except MemoryError:
            size = 8 * len(tokens) * len(self.vocabulary) / 1e9
            raise LimitError(f"these predictions need {size:,.1f} GB of memory; use predict_batches") from None
        if (impossible := np.flatnonzero(np.isinf(reading.log_probabilities))).size:
            number = int(offsets.searchsorted(impossible[0], side="right")) - 1
            position = int(impossible[0] - offsets[number])
            raise engine.failure(list(sentences)[number], position, f"sentence {before + number + 1:,}: ")
        return Predictions(self.vocabulary, reading.rows, offsets, tokens)

    def _surprisal_batches(
        self, sentences: Iterable[Sentence], jobs: int | None
    ) -> Iterator[tuple[list[Words], Array, Array, Array]]:
        engine = self._engine
        for batch in engine.batches(closed(sentences, engine.end), rows=False):
            tokens, offsets = engine.encode(batch)
            reading = engine.predictor.read(tokens, offsets, entropies=True, jobs=jobs)
            yield batch, offsets, np.abs(reading.log_probabilities) / math.log(2), reading.entropies / math.log(2)

    def _enumerate(self, n: int | None) -> Iterator[tuple[Words, float]]:
        from scfgkit.items.enumeration import all_sentences

        engine = self._engine
        sentences = all_sentences(engine.scfg, limits.CONDITIONED_RULES_PER_RULE * self._settings.max_rules)
        wanted = islice(sentences, None if n is None else whole_number("n", n))
        for batch in engine.batches(((*words, engine.end) for words in wanted), rows=False):
            for words, log_probability in zip(batch, engine.log_probabilities(batch).tolist(), strict=True):
                yield engine.printed(words[:-1]), log_probability


def _to_python(value: Value) -> Any:
    value = plain(value)
    if isinstance(value, Items | Table):
        return [_to_python(item) for item in (value.rows if isinstance(value, Table) else value)]
    if isinstance(value, Fraction) and abs(value) < 1e300:
        return float(value)
    return str(value) if isinstance(value, str) else value
