"""A study as plain values, with every default filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from srn.study.identity import digest
from srn.training.schedule import Schedule

# The regimens of the models that a study scores and does not train: a pretrained one, and the condition's grammar.
PRETRAINED, IDEAL = "pretrained", "ideal"
# The type of the latter.
GRAMMAR = "grammar"


@dataclass(frozen=True)
class LanguagePlan:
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

    language: LanguagePlan
    sentences: int
    unique: bool
    uniform: bool
    seed: int


@dataclass(frozen=True)
class TrainingStage:
    """With a `schedule`, an epoch is the steps between two tests. With `embeddings`, the learner changes its words."""

    draw: CorpusPlan
    epochs: int
    fit: dict[str, Any]
    schedule: Schedule | None = None
    embeddings: str | None = None

    @staticmethod
    def first_tested(stages: Sequence["TrainingStage"]) -> int:
        """The stages before the last change of words are pretraining. Their epochs are not counted, or tested."""
        return max((index for index, stage in enumerate(stages) if stage.embeddings), default=0)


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
    reference: LanguagePlan
    blame: bool
    empirical: Empirical | None
    file: SentenceFile | None
    swap: Swap | None
    memory: str | None = None
    draws: int | None = None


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
    language: LanguagePlan
    regimens: dict[str, list[TrainingStage]]
    learners: dict[str, LearnerPlan]
    cells: list[tuple[str, str]]
    tests: dict[str, Test]
    show: list[str]
    seed: int
    resample: bool
    curve_sentences: int
    save_models: bool | Literal["epochs"]

    def tested_stages(self, regimen: str) -> list[TrainingStage]:
        return self.regimens[regimen][TrainingStage.first_tested(self.regimens[regimen]) :]

    def epochs(self, regimen: str) -> int:
        return sum(stage.epochs for stage in self.tested_stages(regimen))

    def memories(self) -> list[str]:
        """Those of its ideal readers, whether they are learners or give a test set's answers."""
        learners = [plan.settings.get("memory") for plan in self.learners.values() if plan.type == GRAMMAR]
        return [*filter(None, (*learners, *(test.memory for test in self.tests.values())))]

    def languages(self, pretraining: bool = True) -> dict[str, LanguagePlan]:
        regimens = self.regimens.values() if pretraining else map(self.tested_stages, self.regimens)
        trained = [stage.draw.language for stages in regimens for stage in stages]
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
class StimulusFile(SentenceFile):
    """`regions` names their columns, if each has one, and `first` is for pairs on alternating lines."""

    regions: list[str]
    first: str | None


@dataclass(frozen=True)
class DrawnItems:
    """A grammar's items, as `Grammar.design` draws them."""

    language: LanguagePlan
    items: int
    seed: int
    no_repeat: list[str]
    uniform: bool


@dataclass(frozen=True)
class StimulusPlan:
    """The figure shows `measure` at these `epochs`, or else at the last, and the `formulas` compare it."""

    condition: str
    name: str
    source: StimulusFile | DrawnItems
    measure: str
    epochs: list[int]
    formulas: list[str]


@dataclass(frozen=True)
class Study:
    """Only `conditions` are part of its identity. Stimuli are not, so that they can be added to a finished study."""

    path: Path
    text: str
    encoding: str
    title: str
    description: str
    replications: int
    keep_best: float
    conditions: dict[str, StudyCondition]
    figures: list[str]
    figure_format: str
    figure_inches: tuple[float, float] | None
    published: list[Published]
    anovas: list[Anova]
    next_words: list[NextWord]
    stimuli: list[StimulusPlan]
    warnings: list[str]

    def files(self) -> list[Path]:
        """The study file, and the grammars, test sets and stimuli that it names beside it."""
        names = {language.grammar for each in self.conditions.values() for language in each.languages().values()}
        names |= {test.file.name for each in self.conditions.values() for test in each.tests.values() if test.file}
        names.update(*(each.memories() for each in self.conditions.values()))
        for source in (each.source for each in self.stimuli):
            names.add(source.name if isinstance(source, SentenceFile) else source.language.grammar)
        return [self.path, *filter(Path.is_file, (self.path.parent / name for name in sorted(names)))]

    def runs(self, conditions: list[str], replications: int) -> list[Run]:
        """A model that is not trained has one run for each edition of the test sets, since nothing else could vary."""
        return [
            Run(name, regimen, learner, replication)
            for name in conditions
            for regimen, learner in self.conditions[name].cells
            for replication in range(1, replications + 1)
            if replication == 1 or self.conditions[name].resample or self.conditions[name].regimens[regimen]
        ]
