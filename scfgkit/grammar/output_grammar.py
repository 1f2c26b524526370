"""The language of an output that is no plain SCFG. It can be sampled and enumerated, and refuses all else."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from scfgkit.corpora.sentences import Sentence, Words
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar
from scfgkit.grammar.outputs import most_rules
from scfgkit.inference.engine import Engine
from scfgkit.plumbing.errors import GrammarError, LimitError, ScfgError, whole_number

# After so many useless draws in a row, a finite language is listed, and an infinite one given up.
_MISSES_IF_FINITE, _MISSES_IF_INFINITE = 1000, 1_000_000


class OutputGrammar(Grammar):
    """`sentences` is the engine of the sentences whose derivations give the output."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        assert build.settings.output
        self._output, self.sentences = build.settings.output, Engine(build.compiled.scfg)

    def __repr__(self) -> str:
        return f"<Grammar {self._build.source.file}, as {self._output}>"

    def _repr_html_(self) -> None:  # type: ignore[override]
        return None

    @property
    def categories(self) -> dict[str, str]:
        assert self._build.compiled.obstacle
        raise GrammarError(self._build.compiled.obstacle)

    @cached_property
    def is_finite(self) -> bool:
        """Whether the derivations are."""
        from scfgkit.plain.lengths import is_recursive

        return not is_recursive(self.sentences.scfg)

    def stream(
        self, n: int, seed: int = 0, *, unique: bool = False, uniform: bool = False, exclude: Iterable[Sentence] = ()
    ) -> Iterator[Words]:
        n, forbidden = whole_number("n", n), {words[:-1] for words in self.sentences.vocabulary.closed(exclude)}
        texts = (
            self._allowed(seed, unique, uniform, forbidden) if unique or forbidden else self._drawn(n, seed, uniform)
        )
        # If there are too few, the error comes before any of them.
        first = list(islice(texts, n if unique else min(n, 1)))
        if n and not first:
            raise ScfgError("every sentence of the language is excluded")
        if unique and len(first) < n:
            raise ScfgError(f"{n:,} different sentences were asked for, but only {len(first):,} exist that may be used")
        yield from map(self.sentences.printed, first)
        yield from map(self.sentences.printed, islice(texts, n - len(first)))

    def enumerate(self, n: int | None = None) -> Iterator[tuple[Words, float]]:
        return ((words, math.exp(log_probability)) for words, log_probability in self.enumerated(n))

    def enumerated(self, n: int | None) -> Iterator[tuple[Words, float]]:
        """With log probabilities."""
        found = islice(self._listed(uniform=False), None if n is None else whole_number("n", n))
        return ((self.sentences.printed(words), log_probability) for words, log_probability in found)

    def _listed(self, uniform: bool) -> Iterator[tuple[Words, float]]:
        from scfgkit.outputs.combinations import output_language

        build = self._build
        return output_language(build.writer, self._output, build.compiled.places, most_rules(build), uniform)

    def _drawn(self, count: int | None, seed: int, uniform: bool) -> Iterator[Words]:
        """Without the end marker, where a template has put it last."""
        from scfgkit.outputs.sampled import sampled_frames

        writer, end = self._build.writer, self.sentences.vocabulary.end
        for frames in sampled_frames(writer.tracer, self.sentences, count, seed, uniform):
            for (words,) in writer.words(frames, [self._output]):
                yield words[:-1] if words[-1:] == (end,) else words

    def _allowed(self, seed: int, unique: bool, uniform: bool, forbidden: set[Words]) -> Iterator[Words]:
        misses = 0
        for words in self._drawn(None, seed, uniform):
            misses = misses + 1 if words in forbidden else 0
            if not misses:
                forbidden.update([words] * unique)
                yield words
            elif misses == _MISSES_IF_FINITE and self.is_finite:
                break
            elif misses == _MISSES_IF_INFINITE:
                raise LimitError(
                    f"{misses:,} draws in a row were excluded or drawn before; the output `{self._output}` is no plain "
                    "SCFG, so what is left of it cannot be drawn from directly"
                )
        left = {words: log_weight for words, log_weight in self._listed(uniform) if words not in forbidden}
        texts, log_weights, random = list(left), np.array(list(left.values())), np.random.default_rng(seed)
        if unique:  # sorting by weight plus Gumbel noise is drawing without replacement
            yield from (texts[at] for at in np.argsort(-log_weights - random.gumbel(size=len(texts))))
        elif texts:
            cumulative = np.exp(log_weights - log_weights.max()).cumsum()
            while True:
                yield texts[cumulative.searchsorted(random.random() * cumulative[-1], side="right")]
