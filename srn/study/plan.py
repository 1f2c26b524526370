"""A study as plain values, with every default filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from srn.study.identity import digest

# The regimen of a pretrained model, which a study scores and does not train.
PRETRAINED = "pretrained"


@dataclass(frozen=True)
class Language:
    """A grammar, the keywords that load it, and the keywords for `given` that filter it."""

    grammar: str
    loading: dict[str, Any]
    filters: dict[str, Any]

    @property
    def key(self) -> str:
        return digest(self)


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
class SentenceFile:
    """With no `encoding`, it has that of the study file."""

    name: str
    encoding: str | None


@dataclass(frozen=True)
class Swap:
    """Each sentence gets a twin, whose word at `position` is its partner in the other list of `between`.

    The two are compared after the word at `read`.
    """

    position: int
    read: int
    between: list[list[str]]


@dataclass(frozen=True)
class Test:
    draw: CorpusPlan
    unseen: bool
    reference: Language
    blame: bool
    empirical: Empirical | None
    file: SentenceFile | None
    swap: Swap | None


@dataclass(frozen=True)
class LearnerPlan:
    type: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class StudyCondition:
    """Everything that decides the results of one condition's runs. `cells` pairs a regimen with a learner.

    A folder knows its study by these values: see `identity` before adding a field, here or in a part.
    """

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
    """`levels` lists the names to cross, for each field of `DesignCell`. At each level of the fields whose numbers
    are in `each`, there is a separate analysis."""

    levels: Sequence[list[str]]
    each: list[int]
    measure: str
    by_position: bool
    published: str


@dataclass(frozen=True)
class NextWord:
    """The output for some `words` together, after the start of one of a condition's shown sentences."""

    condition: str
    after: tuple[str, ...]
    words: list[str]


@dataclass(frozen=True)
class Study:
    path: Path
    text: str
    encoding: str
    title: str
    description: str
    replications: int
    keep_best: float
    conditions: dict[str, StudyCondition]
    figures: list[str]
    published: list[Published]
    anovas: list[Anova]
    next_words: list[NextWord]

    def files(self) -> list[Path]:
        """The study file, and the grammars and test sets that it names beside it."""
        names = {language.grammar for each in self.conditions.values() for language in each.languages().values()}
        names |= {test.file.name for each in self.conditions.values() for test in each.tests.values() if test.file}
        return [self.path, *filter(Path.is_file, (self.path.parent / name for name in sorted(names)))]

    def runs(self, conditions: list[str], replications: int) -> list[Run]:
        """A pretrained model has one run for each edition of the test sets, since nothing else could vary."""
        return [
            Run(name, regimen, learner, replication)
            for name in conditions
            for regimen, learner in self.conditions[name].cells
            for replication in range(1, replications + 1)
            if replication == 1 or self.conditions[name].resample or self.conditions[name].regimens[regimen]
        ]
