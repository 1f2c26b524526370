"""A source, compiled under some settings and conditions. This is what code inside the package works on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scfgkit.compiler.ending import ending
from scfgkit.compiler.pipeline import compile_source
from scfgkit.compiler.provenance import Provenance
from scfgkit.compiler.settings import Compiled, Settings
from scfgkit.inference.conditioning import conditioned
from scfgkit.inference.engine import Engine
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.source import Source
from scfgkit.plain.condition import Condition
from scfgkit.plain.trees import Tree
from scfgkit.plumbing.errors import Diagnostic, GrammarError, ScfgError

if TYPE_CHECKING:
    from scfgkit.outputs.tracing import Settling
    from scfgkit.outputs.writing import Writer


class _NoEngine(Engine):
    """For an output that is no plain SCFG: whatever needs one is refused, at the template to blame."""

    def __init__(self, obstacle: Diagnostic) -> None:
        self._obstacle = obstacle

    def __reduce__(self) -> Any:
        return _NoEngine, (self._obstacle,)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise GrammarError(self._obstacle)


@dataclass(frozen=True, eq=False)
class Build:
    """`compiled` is as the source has it, and `engine` is under the conditions."""

    source: Source | PlainSource
    settings: Settings
    compiled: Compiled
    engine: Engine
    conditions: tuple[Condition, ...] = ()
    _relaxed: dict[tuple[str, ...], "Build"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_source(cls, source: Source | PlainSource, settings: Settings) -> "Build":
        compiled = compile_source(source, settings)
        return cls(
            source, settings, compiled, _NoEngine(compiled.obstacle) if compiled.obstacle else Engine(compiled.scfg)
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Build, (
            self.source,
            self.settings,
            self.compiled._replace(provenance=None),
            self.engine,
            self.conditions,
        )

    @cached_property
    def provenance(self) -> Provenance:
        provenance = self.compiled.provenance or compile_source(self.source, self.settings).provenance
        assert provenance is not None
        return provenance

    @cached_property
    def unmerged(self) -> "Build":
        """The same language with one derivation for each of the source's. Its origins index `provenance.choices`."""
        if self.compiled.obstacle:
            raise GrammarError(self.compiled.obstacle)
        spelling = self.compiled.scfg.spelling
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
        """Those that are written beside each sentence: none, if one of them is the language."""
        return () if self.settings.output else self.compiled.outputs

    def described(
        self, trees: Iterable[Tree], seed: int = 0, arguments: bool = False, settling: "Settling" = "drawn"
    ) -> Iterator[Tree]:
        """Trees of `engine`, with their outputs and, if asked for, their arguments."""
        if not (self.compiled.outputs or arguments):
            return iter(trees)
        if isinstance(self.source, PlainSource):
            return (replace(tree, arguments=tuple({} for _ in tree.nodes)) for tree in trees)
        from scfgkit.outputs.trees import described

        return described(self.writer, trees, self.compiled.outputs, arguments, settling, seed)

    def under(self, conditions: tuple[Condition, ...]) -> "Build":
        """With these conditions too."""
        engine, imposed = self.engine, self.conditions
        for condition in conditions:
            imposed += (condition,)
            narrower = conditioned(engine, condition, self.compiled.places, self.settings.max_rules)
            if narrower is None:
                raise ScfgError(f"no sentence of {self.source.file} meets {' and '.join(map(str, imposed))}")
            engine = narrower
        return replace(self, engine=engine, conditions=imposed) if conditions else self

    def unconditioned(self) -> "Build":
        return replace(self, engine=Engine(self.compiled.scfg), conditions=()) if self.conditions else self

    def recompiled(self, **changes: Any) -> "Build":
        """The same source, and the same conditions, under other settings."""
        return Build.of_source(self.source, replace(self.settings, **changes)).under(self.conditions)

    def relaxed(self, constraints: tuple[str, ...]) -> "Build":
        """Without these constraints, and without conditions, which a word could meet by breaking one later.

        Only what it allows matters, so it may as well be conditioned on ending.
        """
        if constraints not in self._relaxed:
            settings = replace(self.settings, relax=(*self.settings.relax, *constraints), finite=True)
            try:
                self._relaxed[constraints] = Build.of_source(self.source, settings)
            except ScfgError as error:
                raise ScfgError(f"the grammar fails with {' and '.join(constraints)} relaxed:\n{error}") from None
        return self._relaxed[constraints]
