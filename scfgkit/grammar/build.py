"""A source, compiled under some settings and conditions. This is what code inside the package works on."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scfgkit.compiler.ending import ending
from scfgkit.compiler.pipeline import compile_source
from scfgkit.compiler.provenance import Provenance
from scfgkit.compiler.settings import Compiled, Settings
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.grammar.python_language import PythonSource, adapted
from scfgkit.inference.capabilities import Reads, Samples, Unrolls, need
from scfgkit.inference.engine import Engine
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.source import Source
from scfgkit.plain.condition import Condition, common_word_bounds, with_shaping_last
from scfgkit.plain.scfg import Scfg
from scfgkit.plain.trees import Tree, with_stated_features
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, keeping

if TYPE_CHECKING:
    from scfgkit.lazy.engine import LazyEngine
    from scfgkit.outputs.tracing import Settling
    from scfgkit.outputs.writing import Writer

AnySource = Source | PlainSource | PythonSource


@dataclass(frozen=True, eq=False)
class Build:
    """`compiled` is as the source has it, and the engine is under the conditions. `whole` is the build without them.

    Ask for the least that a job needs: `any_engine` samples, `reader` also predicts, and `engine` is a plain SCFG's.
    The last two refuse for a language that has no such thing.
    """

    source: AnySource
    settings: Settings
    compiled: Compiled
    any_engine: Samples
    conditions: tuple[Condition, ...] = ()
    whole: "Build | None" = None
    _relaxed: dict[tuple[str, ...], "Build"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_source(cls, source: AnySource, settings: Settings, conditions: tuple[Condition, ...] = ()) -> "Build":
        if isinstance(source, PythonSource):
            compiled, engine = adapted(source, settings)
        elif (compiled := compile_source(source, settings)).obstacle:
            from scfgkit.outputs.output_engine import OutputEngine

            most_rules = limits.CONDITIONED_RULES_PER_RULE * settings.max_rules
            engine = OutputEngine(compiled, str(settings.output), most_rules)
        elif compiled.lazy:
            from scfgkit.lazy.output_engine import engine_of

            with keeping(list(compiled.warnings)):
                engine = engine_of(compiled.lazy, settings.max_rules, settings.output)
        else:
            assert compiled.scfg
            engine = Engine(compiled.scfg)
        return cls(source, settings, compiled, engine).under(conditions)

    def __reduce__(self) -> tuple[Any, tuple[object, ...]]:
        """Only a plain SCFG is worth sending. Any other language is made again."""
        if not isinstance(self.unconditioned().any_engine, Engine):
            return Build.of_source, (self.source, self.settings, self.conditions)
        compiled = self.compiled._replace(provenance=None)
        return Build, (self.source, self.settings, compiled, self.any_engine, self.conditions, self.whole)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.any_engine.vocabulary

    @property
    def reader(self) -> Reads:
        return need(self.any_engine, Reads)

    @property
    def engine(self) -> Engine:
        return need(self.any_engine, Engine)

    @property
    def lazy_engine(self) -> "LazyEngine | None":
        """That of a lazy grammar, before the conditions."""
        if self.compiled.lazy is None:
            return None
        from scfgkit.lazy.engine import LazyEngine

        engine = self.unconditioned().any_engine
        return engine if isinstance(engine, LazyEngine) else None

    @property
    def is_plain(self) -> bool:
        """Whether the source compiled to a plain SCFG of this language."""
        return self.compiled.scfg is not None and not self.compiled.obstacle

    @property
    def scfg(self) -> Scfg:
        """As it was compiled, before the conditions."""
        if self.compiled.scfg is None or self.compiled.obstacle:
            raise self.any_engine.refusal("this", Engine.offers)
        return self.compiled.scfg

    @property
    def written(self) -> Source | PlainSource:
        """The source, for a job that needs its rules."""
        if isinstance(self.source, PythonSource):
            raise self.any_engine.refusal("this", "the rules of a grammar")
        return self.source

    @cached_property
    def provenance(self) -> Provenance:
        provenance = self.compiled.provenance or compile_source(self.written, self.settings).provenance
        if provenance is None:
            raise self.any_engine.refusal("this", Engine.offers)
        return provenance

    @cached_property
    def unmerged(self) -> "Build":
        """The same language with one derivation for each of the source's. Its origins index `provenance.choices`."""
        spelling = self.scfg.spelling
        scfg = ending(replace(self.provenance.unmerged, spelling=spelling), self.compiled.places, True, [])
        compiled = self.compiled._replace(scfg=scfg, provenance=self.provenance)
        return Build(self.source, self.settings, compiled, Engine(scfg)).under(self.conditions)

    @cached_property
    def writer(self) -> "Writer":
        from scfgkit.outputs.tracing import Tracer
        from scfgkit.outputs.writing import Writer

        return Writer(Tracer(self.provenance))

    @property
    def shown_outputs(self) -> tuple[str, ...]:
        """Those that are written beside each sentence: none, if one of them is the language, or sentences are cut."""
        return () if self.settings.output or self.any_engine.cut else self.compiled.outputs

    def described(
        self, trees: Iterable[Tree], seed: int = 0, arguments: bool = False, settling: "Settling" = "drawn"
    ) -> Iterator[Tree]:
        """Trees of `engine`, with their outputs and, if asked for, their arguments."""
        if not (self.compiled.outputs or arguments):
            return iter(trees)
        if isinstance(self.source, PlainSource):
            return (with_stated_features(tree, self.engine.scfg) for tree in trees)
        from scfgkit.outputs.trees import described

        return described(self.writer, trees, self.compiled.outputs, arguments, settling, seed)

    def under(self, conditions: tuple[Condition, ...]) -> "Build":
        """With these conditions too."""
        if not conditions:
            return self
        from scfgkit.inference.conditioning import conditioned
        from scfgkit.inference.redrawing import Redrawn

        everything, done = with_shaping_last((*self.conditions, *conditions)), len(self.conditions)
        if done and (everything[:done] != self.conditions or isinstance(self.any_engine, Redrawn) or self.lazy_engine):
            return self.unconditioned().under(everything)
        engine: Samples | None = self.any_engine
        pending = everything[done:]
        low, high = common_word_bounds(self.any_engine.prints_end, pending)
        if high is not None and (lazy := self.lazy_engine) and not self.is_plain:
            from scfgkit.lazy.truncation import up_to

            with suppress(LimitError):
                provenance = up_to(lazy, high)
                scfg = ending(provenance.merged(), self.compiled.places, True, [])
                return replace(self._truncated(provenance, scfg).under(everything), whole=self)
        if isinstance(engine, Unrolls) and high is not None:
            with suppress(LimitError):
                unrolled = engine.unrolled(low, high, self.settings.max_rules)
                engine = Engine(unrolled) if unrolled else None
                pending = tuple(each for each in pending if each.kind != "length")
        for condition in pending:
            engine = engine and conditioned(engine, condition, self.compiled.places, self.settings.max_rules)
        if engine is None:
            raise ScfgError(f"no sentence of {self.source.file} meets {' and '.join(map(str, everything))}")
        return replace(self, any_engine=engine, conditions=everything, whole=self.unconditioned())

    def check_not_lazy(self, job: str) -> None:
        """For a job that a bound on length does not help."""
        if self.compiled.lazy:
            raise ScfgError(f"{job} needs all the rules of a grammar, but {self.source.file} is lazy")

    def around(self, words: Words) -> "Build":
        """With a plain SCFG that parses these words rightly. For a lazy grammar it is good for nothing else."""
        if (lazy := self.lazy_engine) is not self.any_engine or not lazy:
            return self
        from scfgkit.lazy.truncation import around

        provenance = around(lazy, words)
        return self._truncated(provenance, provenance.merged())

    def _truncated(self, provenance: Provenance, scfg: Scfg) -> "Build":
        return Build(self.source, self.settings, self.compiled._replace(scfg=scfg, provenance=provenance), Engine(scfg))

    def unconditioned(self) -> "Build":
        return self.whole or self

    def recompiled(self, **changes: Any) -> "Build":
        """The same source, and the same conditions, under other settings."""
        return Build.of_source(self.source, replace(self.settings, **changes), self.conditions)

    def relaxed(self, constraints: tuple[str, ...]) -> "Build":
        """Without these constraints, and without conditions, which a word could meet by breaking one later.

        Only what it allows matters, so it may as well be conditioned on ending.
        """
        if not (constraints or self.is_plain):
            return self.unconditioned()
        if constraints not in self._relaxed:
            settings = replace(self.settings, relax=(*self.settings.relax, *constraints), finite=not self.compiled.lazy)
            try:
                self._relaxed[constraints] = Build.of_source(self.source, settings)
            except ScfgError as error:
                raise ScfgError(f"the grammar fails with {' and '.join(constraints)} relaxed:\n{error}") from None
        return self._relaxed[constraints]
