"""A study as plain values, with every default filled in."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def derived_seed(*purpose: object) -> int:
    """A seed that depends on what it is for, and so not on the order of work or on what else the study holds."""
    return int(digest(purpose)[:12], 16)


@dataclass(frozen=True)
class Language:
    """A grammar, the keywords that load it, and the keywords for `given` that filter it."""

    grammar: str
    loading: dict[str, Any]
    filters: dict[str, Any]

    @property
    def key(self) -> str:
        return digest(asdict(self))


@dataclass(frozen=True)
class CorpusPlan:
    """A corpus. `seed` tells apart draws that are otherwise the same."""

    language: Language
    sentences: int
    unique: bool
    uniform: bool
    seed: int


@dataclass(frozen=True)
class TrainingStage:
    draw: CorpusPlan
    epochs: int
    fit: dict[str, Any]


@dataclass(frozen=True)
class Empirical:
    """Frequencies counted in a test set, in the other test sets of `pool`, and in `extra` further sentences."""

    pool: list[str]
    extra: int


@dataclass(frozen=True)
class Test:
    draw: CorpusPlan
    unseen: bool
    reference: Language
    blame: bool
    empirical: Empirical | None


@dataclass(frozen=True)
class LearnerPlan:
    type: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class StudyCondition:
    """Everything that decides the results of one condition's runs. `cells` pairs a regimen with a learner."""

    name: str
    language: Language
    regimens: dict[str, list[TrainingStage]]
    learners: dict[str, LearnerPlan]
    cells: list[tuple[str, str]]
    tests: dict[str, Test]
    show: list[str]
    seed: int
    resample: bool
    curve_sentences: int
    save_models: bool

    def languages(self) -> dict[str, Language]:
        trained = [stage.draw.language for stages in self.regimens.values() for stage in stages]
        tested = [language for test in self.tests.values() for language in (test.draw.language, test.reference)]
        return {language.key: language for language in (self.language, *trained, *tested)}


class Run(NamedTuple):
    condition: str
    regimen: str
    learner: str
    replication: int


class DesignCell(NamedTuple):
    """The replications that are averaged together, on one test set."""

    condition: str
    regimen: str
    learner: str
    test_set: str


@dataclass(frozen=True)
class Published:
    cell: DesignCell
    measure: str
    value: float


@dataclass(frozen=True)
class Anova:
    """Conditions crossed with regimens, for one learner and test set."""

    conditions: list[str]
    regimens: list[str]
    learner: str
    test_set: str
    measure: str
    by_position: bool
    published: str


@dataclass(frozen=True)
class Study:
    path: Path
    text: str
    title: str
    replications: int
    keep_best: float
    conditions: dict[str, StudyCondition]
    figures: list[str]
    published: list[Published]
    anovas: list[Anova]

    def files(self) -> list[Path]:
        """The study file, and the grammars that it names beside it."""
        names = {language.grammar for each in self.conditions.values() for language in each.languages().values()}
        return [self.path, *filter(Path.is_file, (self.path.parent / name for name in sorted(names)))]

    def runs(self, conditions: list[str], replications: int) -> list[Run]:
        return [
            Run(name, regimen, learner, replication)
            for name in conditions
            for regimen, learner in self.conditions[name].cells
            for replication in range(1, replications + 1)
        ]
