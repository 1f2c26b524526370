"""An output of a lazy grammar as the language."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from scfgkit.compiler.as_output import as_output, expressions_of, source_name
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.inference.capabilities import Samples
from scfgkit.language.program import Program
from scfgkit.lazy.engine import LazyEngine
from scfgkit.lazy.vocabulary import possible_words
from scfgkit.outputs.output_engine import NoVocabulary
from scfgkit.plumbing.errors import Diagnostic, GrammarError, ScfgError


def engine_of(program: Program, max_rules: int, output: str | None) -> Samples:
    """An output is a lazy grammar itself, unless its templates copy, or put an endless recursion first."""
    sentences = LazyEngine(program, max_rules, program.outputs)
    if output is None:
        return sentences
    try:
        rewritten = as_output(program, output, set(program.alternatives()))
        lazy = frozenset(head for head in rewritten.rules if source_name(head) in program.lazy)
        return LazyEngine(replace(rewritten, lazy=lazy), max_rules)
    except GrammarError as error:
        cause = error.diagnostics[0]
        message = f"the output `{output}` cannot be told from left to right: {cause.message}"
        return _SampledOutput(sentences, output, replace(cause, message=message, hint="it can only be sampled"))


class _SampledOutput(Samples):
    def __init__(self, sentences: LazyEngine, output: str, obstacle: Diagnostic) -> None:
        self._sentences, self._output, self._obstacle = sentences, output, obstacle
        self.prints_end = sentences.prints_end

    def refusal(self, job: str, lacking: str) -> ScfgError:
        return GrammarError(self._obstacle)

    @property
    def end(self) -> str:
        return self._sentences.end

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        for tree in islice(filter(None, self._sentences.traced(seed)), count):
            words = tree.outputs[self._output]
            yield words[:-1] if words[-1:] == (self.end,) else words

    @cached_property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        program = self._sentences.program
        asked = list(expressions_of(program.rules, program.start, self._output))
        found = possible_words(program, asked, self._sentences.words)
        for expression in found.unknown[:1]:
            message = f"the words of the output `{self._output}` cannot be worked out, so it has no vocabulary"
            raise NoVocabulary(Diagnostic(expression.place, message))
        return Vocabulary([*sorted(found.tables), self.end])
