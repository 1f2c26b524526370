"""A condition's grammars, and the corpora and exact answers that its runs share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import scfgkit
from scfgkit import Grammar, Reader
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import prefixing
from scfgkit.plumbing.importing import names_code, search_also
from scfgkit.scoring.fixed_corpus import TestCorpus
from srn.learners.counting import PrefixModel
from srn.models.protocol import Learner
from srn.models.readers import COMPILE_FIRST, in_place_of_length
from srn.study.counted import CountedFrequencies, in_order
from srn.study.identity import derived_seed
from srn.study.plan import CorpusPlan, LanguagePlan, StudyCondition, Test, TrainingStage
from srn.study.twins import Twins


def load_grammar(language: LanguagePlan, folder: Path) -> Grammar:
    """The grammar before its filters. A file's name is relative to `folder`, and a module may be there too."""
    if names_code(language.grammar):
        search_also(folder)
    beside = folder / language.grammar
    return scfgkit.load(beside if beside.is_file() else language.grammar, warn=False, **language.loading)


def ideal_reader(grammar: Grammar, folder: Path, memory: str | None = None, draws: int | None = None) -> Reader:
    """A memory that is a table lies in `folder`."""
    with in_place_of_length(f"For a study, {COMPILE_FIRST}"):
        return Reader(grammar, folder / memory if memory and (folder / memory).is_file() else memory, draws=draws)


def shared_vocabulary(condition: StudyCondition, grammars: Mapping[str, Grammar]) -> tuple[str, ...]:
    """The words of all its grammars but those of pretraining, since an early stage may lack some that a later needs."""
    return _words_of([grammars[key] for key in condition.languages(pretraining=False)])


def vocabulary_from(stages: Sequence[TrainingStage], index: int, grammars: Mapping[str, Grammar]) -> tuple[str, ...]:
    """A learner's words from this stage until it next changes them; none if it never does."""
    for stop in (stop for stop in range(index + 1, len(stages)) if stages[stop].embeddings):
        return _words_of([grammars[stage.draw.language.key] for stage in stages[index:stop]])
    return ()


def _words_of(grammars: Collection[Grammar]) -> tuple[str, ...]:
    ends = sorted({grammar.vocabulary[-1] for grammar in grammars})
    if len(ends) > 1:
        raise scfgkit.ScfgError(
            f"its grammars must share one end marker, but have `{ends[0]}` and `{ends[1]}`; after pretraining on "
            'another language, give the next stage `embeddings = "shared"`'
        )
    return (*sorted({word for grammar in grammars for word in grammar.vocabulary[:-1]}), ends[0])


class Materials:
    """`grammars` holds each of the condition's languages, filtered, by its key, and `given` the sentences of each test
    set that has a file. Each `edition` has its own corpora."""

    def __init__(
        self,
        condition: StudyCondition,
        grammars: Mapping[str, Grammar],
        given: Mapping[str, list[Words]],
        edition: int,
        home: Path = Path(),
    ) -> None:
        self._grammars, self._given, self._home = grammars, given, home
        self.grammar = grammars[condition.language.key]
        self._seed = (condition.seed, edition)
        self.vocabulary = shared_vocabulary(condition, grammars)
        self.seeds: dict[str, int] = {}
        self.regimens = condition.regimens
        self.training: dict[str, list[list[Words]]] = {regimen: [] for regimen in self.regimens}
        # For a stage by steps, which has no corpus: its language and its seeds.
        self.fresh: dict[tuple[str, int], tuple[Grammar, tuple[int, int]]] = {}
        for regimen, stages in self.regimens.items():
            for index, stage in enumerate(stages):
                place, language = f"regimens.{regimen}.stages[{index + 1}]", stage.draw.language
                self.training[regimen].append([] if stage.schedule else self._draw(stage.draw, "training", place))
                if stage.schedule:
                    self.seeds[place] = seed = derived_seed(*self._seed, "steps", language.key, stage.draw.seed)
                    repeats = sum(each.draw.language == language for each in stages[:index])
                    self.fresh[regimen, index] = grammars[language.key], (seed, repeats)
        self.test_corpora = {name: self._test_corpus(name, test) for name, test in condition.tests.items()}
        self.counted = {name: self._counted(name, test) for name, test in condition.tests.items() if test.empirical}
        self.twins: dict[str, Twins] = {}
        for name, test in condition.tests.items():
            if test.swap:
                with prefixing(f"in test_sets.{name}.swap"):
                    self.twins[name] = Twins(
                        self.test_corpora[name].grammar, self.test_corpora[name].sentences, test.swap
                    )
        with prefixing("in `show`"):
            shown = list(Vocabulary(self.vocabulary).closed(condition.show))
            self._shown = TestCorpus.of(self.grammar, shown) if shown else None

    def vocabulary_from(self, regimen: str, index: int) -> tuple[str, ...]:
        return vocabulary_from(self.regimens[regimen], index, self._grammars) or self.vocabulary

    def _draw(self, draw: CorpusPlan, purpose: str, place: str, exclude: Collection[Words] = ()) -> list[Words]:
        self.seeds[place] = seed = derived_seed(*self._seed, purpose, draw.language.key, draw.seed)
        grammar = self._grammars[draw.language.key]
        with prefixing(f"in {place}"):
            drawn = grammar.sample(draw.sentences, seed=seed, unique=draw.unique, uniform=draw.uniform, exclude=exclude)
        return list(grammar.closed(drawn))

    def _test_corpus(self, name: str, test: Test) -> TestCorpus:
        corpora = [corpus for stages in self.training.values() for corpus in stages] if test.unseen else []
        seen = set().union(*corpora)
        if test.file:
            cut = self._grammars[test.draw.language.key].closed(self._given[name])
            sentences = [sentence for sentence in cut if sentence not in seen]
        else:
            # The others could not be drawn anyway, and would earn a warning.
            words = set(self._grammars[test.draw.language.key].vocabulary)
            possible = tuple(filter(words.issuperset, seen))
            # Readers are to be compared on the same sentences.
            purpose = f"test {name}" if test.memory is None else "readers"
            sentences = self._draw(test.draw, purpose, f"test_sets.{name}", possible)
        with prefixing(f"in test_sets.{name}"):
            if not sentences:
                raise scfgkit.ScfgError("every sentence of the file is in a training corpus, so `unseen` leaves none")
            grammar = self._grammars[test.reference.key]
            if test.memory is None:
                return TestCorpus.of(grammar, sentences, test.blame)
            reader = ideal_reader(grammar, self._home, test.memory, test.draws)
            return TestCorpus(grammar, sentences, reader.predict_corpus(sentences, jobs=1), None)

    def _counted(self, name: str, test: Test) -> CountedFrequencies:
        assert test.empirical
        corpus = [
            sentence for pooled in (name, *test.empirical.pool) for sentence in self.test_corpora[pooled].sentences
        ]
        if test.empirical.extra:
            extra = replace(test.draw, sentences=test.empirical.extra, unique=False)
            corpus += self._draw(extra, f"extra {name}", f"test_sets.{name}.empirical")
        tested, counts = self.test_corpora[name], PrefixModel(self.vocabulary).fit(corpus)
        return CountedFrequencies(tested, counts.predict_corpus(tested.sentences))

    def side_by_side(self, learner: Learner) -> list[dict[str, Any]]:
        """For each sentence to show, the grammar's rows and the learner's."""
        if not self._shown:
            return []
        shown = []
        for number, sentence in enumerate(self._shown.sentences):
            rows = slice(*self._shown.exact.offsets[number : number + 2])
            exact = in_order(self._shown.exact, self.vocabulary)[rows]
            model = in_order(learner.predict_corpus([sentence]), self.vocabulary)
            words = {
                "sentence": sentence,
                "vocabulary": self.vocabulary,
                "categories": dict(self._shown.grammar.categories),
            }
            shown.append(words | {"exact": exact.round(6).tolist(), "model": model.round(6).tolist()})
        return shown
