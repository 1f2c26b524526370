"""What a study reads besides its own file: grammars, test sets that are given as files, and stimuli."""

import hashlib
import pickle
from dataclasses import replace
from typing import Any

from scfgkit import Grammar, ScfgError, Unfinished, read_sentences
from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import listing, prefixing
from scfgkit.plumbing.files import read_text
from scfgkit.plumbing.ledger import will_read
from scfgkit.scoring.fingerprint import fingerprint
from scfgkit.scoring.stimuli import Stimuli
from srn.evaluation.surprisals import check_words
from srn.study.materials import load_grammar, shared_vocabulary
from srn.study.plan import LanguagePlan, SentenceFile, StimulusPlan, Study, StudyCondition
from srn.study.stimulus_sets import StimulusSet


def _check_words(stimuli: Stimuli, vocabulary: Vocabulary) -> None:
    lacking = dict.fromkeys(word for each in stimuli.each for word in each.words if word not in vocabulary)
    if not lacking:
        return
    advice = (
        f"A learner knows only the words of its condition's grammars, which lack {listing(lacking)}. Add those to the "
        "grammar that it is trained on"
    )
    if stimuli.from_grammar:  # so no word is a slip of spelling
        raise ScfgError(
            f"some words of these items are not in the learner's vocabulary.\n{advice}; or, to leave them untrained, "
            'add a test set of an output that has them, with as = "OUTPUT".'
        )
    for stimulus in stimuli.each:
        check_words(vocabulary, stimulus.words, stimulus.where, f"{advice}.")


class Sources:
    """`copies` has the text of each, in a file named by its hash. `grammars` and `test_sets` say which is which."""

    def __init__(self, study: Study) -> None:
        self.copies: dict[str, str] = {}
        self.grammars: dict[str, dict[str, Any]] = {}
        self.test_sets: dict[str, str] = {}
        self.warnings = dict.fromkeys(study.warnings)
        self._study = study
        self._loaded: dict[str, Grammar] = {}
        self._sentences: dict[SentenceFile, list[Words]] = {}
        for condition in study.conditions.values():
            with prefixing(f"condition {condition.name}"):
                for language in condition.languages().values():
                    self._load(replace(language, filters={}))
            for name, test in condition.tests.items():
                if test.file and test.file not in self._sentences:
                    with prefixing(f"in test_sets.{name}"):
                        self._read(test.file)
            for memory in condition.memories():
                if (table := study.path.parent / memory).is_file():
                    self.test_sets[memory] = self._copy("test_sets/{}.txt", read_text(table))
        self.stimuli = [(plan, self._stimulus_set(plan)) for plan in study.stimuli]

    def _stimulus_set(self, plan: StimulusPlan) -> StimulusSet:
        """Checked, so that no fault in them comes to light only after the training."""
        condition = self._study.conditions[plan.condition]
        grammars = self.grammars_of(condition)
        with prefixing(f"condition {plan.condition}: in stimuli.{plan.name}"):
            grammars[condition.language.key].predict()
            vocabulary = Vocabulary(shared_vocabulary(condition, grammars))
            found = StimulusSet.of(plan.source, self._study.path.parent, self._study.encoding, vocabulary.end)
            _check_words(found.closed, vocabulary)
            if suite := found.suite(plan):
                self.warnings |= dict.fromkeys(suite.warnings)
        return found

    def _copy(self, pattern: str, text: str) -> str:
        name = pattern.format(hashlib.sha256(text.encode()).hexdigest()[:16])
        self.copies[name] = text
        return name

    def _load(self, language: LanguagePlan) -> None:
        if language.key not in self._loaded:
            self._loaded[language.key] = grammar = load_grammar(language, self._study.path.parent)
            self.warnings |= dict.fromkeys(grammar.warnings)
            kind, text = fingerprint(grammar)
            rules = self._copy(f"grammars/{{}}.{kind}", text)
            self.grammars[f"{language.grammar} ({language.key[:8]})"] = {**language.loading, "rules": rules}

    def _read(self, file: SentenceFile) -> None:
        path = self._study.path.parent.absolute() / file.name
        will_read(path)
        encoding = file.encoding or self._study.encoding
        self._sentences[file] = sentences = list(read_sentences(path, encoding, negatives=False))
        if not sentences:
            raise ScfgError(f"{file.name} holds no sentences")
        lines = (" ".join(words) + ("\tunfinished\n" if type(words) is Unfinished else "\n") for words in sentences)
        self.test_sets[file.name] = self._copy("test_sets/{}.txt", "".join(lines))

    def grammars_of(self, condition: StudyCondition) -> dict[str, Grammar]:
        """Each of its languages, by its key, before the filters."""
        languages = condition.languages()
        return {key: self._loaded[replace(language, filters={}).key] for key, language in languages.items()}

    def sentences_of(self, condition: StudyCondition) -> dict[str, list[Words]]:
        """For each of its test sets that has a file, the sentences with their end markers."""
        vocabulary = Vocabulary(self.grammars_of(condition)[condition.language.key].vocabulary)
        files = {name: test.file for name, test in condition.tests.items() if test.file}
        return {name: list(vocabulary.closed(self._sentences[file])) for name, file in files.items()}

    def stimuli_of(self, condition: str) -> dict[str, Stimuli]:
        """Closed, and by their keys."""
        return {found.key: found.closed for plan, found in self.stimuli if plan.condition == condition}

    def pickled(self, condition: StudyCondition) -> bytes:
        """For a worker."""
        return pickle.dumps((self.grammars_of(condition), self.sentences_of(condition)))
