"""The language of an output that is no plain SCFG. It can be sampled and listed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from scfgkit.compiler.as_output import expressions_of
from scfgkit.compiler.settings import Compiled
from scfgkit.compiler.template_errors import template_words
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.inference.capabilities import Evens, Lists
from scfgkit.inference.engine import Engine
from scfgkit.language.evaluate import UNLIMITED, Evaluator
from scfgkit.language.tree import Alternative, Expression
from scfgkit.plumbing.errors import GrammarError, ScfgError

if TYPE_CHECKING:
    from scfgkit.outputs.writing import Writer


class NoVocabulary(GrammarError, AttributeError):
    """So that `hasattr` answers."""


class OutputEngine(Lists, Evens):
    """`compiled` is the grammar of the sentences, whose derivations give the output."""

    def __init__(self, compiled: Compiled, output: str, most_rules: int, is_uniform: bool = False) -> None:
        assert compiled.scfg
        assert compiled.obstacle
        self._compiled, self._output, self._most_rules, self._is_uniform = compiled, output, most_rules, is_uniform
        self._obstacle, self._sentences = compiled.obstacle, Engine(compiled.scfg)
        self.prints_end = compiled.scfg.prints_end

    def refusal(self, job: str, lacking: str) -> ScfgError:
        return GrammarError(self._obstacle)

    @property
    def end(self) -> str:
        return self._sentences.end

    @cached_property
    def uniform(self) -> "OutputEngine":
        return OutputEngine(self._compiled, self._output, self._most_rules, is_uniform=True)

    @cached_property
    def is_finite(self) -> bool:
        from scfgkit.plain.lengths import is_recursive

        return not is_recursive(self._sentences.scfg)

    @cached_property
    def _writer(self) -> "Writer":
        from scfgkit.outputs.tracing import Tracer
        from scfgkit.outputs.writing import Writer

        assert self._compiled.provenance
        return Writer(Tracer(self._compiled.provenance))

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        from scfgkit.outputs.sampled import sampled_frames

        for frames in sampled_frames(self._writer.tracer, self._sentences, count, seed, self._is_uniform):
            for (words,) in self._writer.words(frames, [self._output]):
                yield words[:-1] if words[-1:] == (self.end,) else words

    def listed(self) -> Iterator[tuple[Words, float]]:
        from scfgkit.outputs.combinations import output_language

        return output_language(self._writer, self._output, self._compiled.places, self._most_rules, self._is_uniform)

    @cached_property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        """Each variable takes each of its values, so this may have a word that no derivation puts together."""
        from scfgkit.outputs.steps import numbered_values

        tracer, evaluator, words = self._writer.tracer, Evaluator(UNLIMITED), set[str]()
        for alternative, expression in self._expressions():
            names = sorted(expression.variables)
            if any((alternative, name) not in tracer.possible_values for name in names):
                words |= self._late_words(expression)
                continue
            numbered = (numbered_values(tracer, evaluator, alternative, expression, name) for name in names)
            values = [{number: tracer.values[value] for value, number in each.items()}.values() for each in numbered]
            if math.prod(map(len, values)) > self._most_rules:
                raise self._unknown_words(expression, "are too many to try")
            for case in product(*values):
                with suppress(GrammarError):  # these values never come together
                    words.update(template_words(evaluator, expression, dict(zip(names, case, strict=True))))
        return Vocabulary([*sorted(words - {self.end}), self.end])

    def _late_words(self, expression: Expression) -> set[str]:
        """Of an expression that needs the sentence. They are known if it only moves words about."""
        words, pending = set[str](), [expression]
        while pending:
            node = pending.pop()
            if node.kind == "variable" and node.detail.startswith("words("):
                words.update(self._sentences.vocabulary.words)
            elif not node.variables:
                words.update(template_words(Evaluator(UNLIMITED), node, {}))
            elif (moved := _moved_parts(node)) is not None:
                pending += moved
            else:
                is_placed = any(name.startswith("position(") for name in node.variables)
                raise self._unknown_words(expression, "depend on a position" if is_placed else "are made from others")
        return words

    def _unknown_words(self, expression: Expression, cause: str) -> GrammarError:
        message = f"the output `{self._output}` is no plain SCFG and has no fixed vocabulary: these words {cause}"
        return NoVocabulary(replace(self._obstacle, place=expression.place, message=message))

    def _expressions(self) -> Iterator[tuple[Alternative, Expression]]:
        """Those whose words can reach the output."""
        alternatives, by_head = [layout.alternative for layout in self._writer.tracer.layouts], defaultdict(list)
        for alternative in alternatives:
            by_head[alternative.head.text].append(alternative)
        return expressions_of(by_head, alternatives[0].head.text, self._output)


def _moved_parts(node: Expression) -> Sequence[Expression] | None:
    """The parts from which the node takes its words as they are; None if it may make others."""
    if node.kind in ("slice", "index") or (node.kind == "call" and node.detail in ("sorted", "reversed", "shuffled")):
        return node.parts[:1]
    if node.kind == "if":
        return node.parts[1:]
    is_joined = node.detail == "+" and any(_is_list(part) for part in node.parts)
    return node.parts if node.kind == "list" or (node.kind == "binary" and (is_joined or node.detail == "or")) else None


def _is_list(node: Expression) -> bool:
    if node.kind == "binary":
        return node.detail == "+" and any(map(_is_list, node.parts))
    is_whole = node.kind in ("list", "slice", "call") and _moved_parts(node) is not None
    return is_whole or (node.kind == "variable" and node.detail.startswith("words("))
