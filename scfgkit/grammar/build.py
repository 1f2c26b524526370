"""A source, compiled under some settings and conditions. This is what code inside the package works on."""

from dataclasses import dataclass, field, replace
from typing import Any

from scfgkit.compiler.pipeline import compile_source
from scfgkit.compiler.settings import Compiled, Settings
from scfgkit.conditions.condition import Condition, impose
from scfgkit.engine.engine import Engine
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.source import Source
from scfgkit.plumbing.errors import ScfgError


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
        return cls(source, settings, compiled, Engine(compiled.scfg))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Build, (self.source, self.settings, self.compiled, self.engine, self.conditions)

    def under(self, conditions: tuple[Condition, ...]) -> "Build":
        """With these conditions too."""
        scfg, imposed = self.engine.scfg, self.conditions
        for condition in conditions:
            imposed += (condition,)
            result = impose(scfg, condition, self.compiled.places, self.settings.max_rules)
            if result is None:
                raise ScfgError(f"no sentence of {self.source.file} meets {' and '.join(map(str, imposed))}")
            scfg = result[0]
        return replace(self, engine=Engine(scfg), conditions=imposed) if conditions else self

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
