"""A study's stimuli, from a file or a grammar, in the one form that is scored, kept in the folder and reported."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from scfgkit import Design, ScfgError, Unfinished
from scfgkit.corpora.sentences import Words, split, truth_of
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.scoring.region_tables import RATES
from scfgkit.scoring.stimuli import Stimuli, Stimulus, StimulusRegion
from scfgkit.scoring.stimulus_files import read_stimuli
from srn.evaluation.accuracy import Suite
from srn.study.identity import digest
from srn.study.materials import load_grammar
from srn.study.plan import DrawnItems, StimulusFile, StimulusPlan

FORMAT_VERSION = 1

_GOOD_IS_LIKELIER = "(*;%good%) + (end;%good%) < (*;%bad%) + (end;%bad%)"
_STORED = ("name", "columns", "region_columns", "from_grammar", "formulas", "metric")


class StimulusSet:
    """`given` has regions, and `closed` the end marker too. `key` names their words, which alone decide the scores."""

    def __init__(self, given: Stimuli, end: str) -> None:
        self.given, self._end = given.listed(), end
        self.closed = self.given.closed(Vocabulary([end])).listed()
        self.key = digest([stimulus.words for stimulus in self.closed.each])

    @classmethod
    def of(cls, source: StimulusFile | DrawnItems, home: Path, encoding: str, end: str) -> "StimulusSet":
        """Files are looked for in `home`."""
        if isinstance(source, DrawnItems):
            grammar = load_grammar(source.language, home).given(**source.language.filters)
            design = grammar.design(source.items, source.seed, no_repeat=source.no_repeat, uniform=source.uniform)
            return cls(_of_design(design, source.language.grammar), end)
        encoding = source.encoding or encoding
        read = read_stimuli(home / source.name, encoding, is_numbered=False, first=source.first, regions=source.regions)
        given = replace(read.without_rows().listed(), name=source.name)
        if not given.each:
            raise ScfgError(f"{source.name} holds no stimuli")
        for stimulus in (each for each in given.each if type(each.words) is Unfinished):
            raise ScfgError(f"{stimulus.where}: this text was cut off, but stimuli are scored up to their end marker")
        return cls(_with_items(given if given.has_regions else _word_by_word(given, end)), end)

    def suite(self, plan: StimulusPlan) -> Suite | None:
        """None if there are no formulas, in the plan or the file."""
        if not (plan.formulas or self.given.formulas):
            return None
        texts: dict[tuple[str, str | None], Words] = {}
        for each in self.given.each:
            if texts.setdefault((each.fields["item"], each.fields.get("condition")), each.words) != each.words:
                raise ScfgError(f"{each.where}: this item and condition have another text already; a formula needs one")
        stimuli = replace(self.given, metric="mean") if plan.measure in RATES else self.given
        return Suite(stimuli, plan.formulas, quietly=True)

    def words_and_ends(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A value for each token of `closed`, as one for each token of `given`, and one for each end marker."""
        closed, given = (np.array([len(each.words) for each in form.each]) for form in (self.closed, self.given))
        ends = closed.cumsum() - 1
        return np.delete(values, ends[closed > given]), values[ends]

    def to_json(self) -> str:
        each = [[stimulus.regions, stimulus.where, stimulus.fields] for stimulus in self.given.each]
        stored = {name: getattr(self.given, name) for name in _STORED}
        return json.dumps({"format": FORMAT_VERSION, "end": self._end, **stored, "each": each}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: bytes, where: Path) -> "StimulusSet":
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT_VERSION:
                raise ScfgError(f"{where} is from a later release; upgrade scfgkit")
            each = [
                Stimulus.of((StimulusRegion(name, at, tuple(words), own) for name, at, words, own in regions), *rest)
                for regions, *rest in stored["each"]
            ]
            return cls(Stimuli(each=each, has_regions=True, **{name: stored[name] for name in _STORED}), stored["end"])
        except (ValueError, TypeError, LookupError):
            raise ScfgError(f"{where} is damaged; `srn study` writes it again") from None


def _of_design(design: Design, name: str) -> Stimuli:
    each = [
        Stimulus.of(
            (StimulusRegion(region, at, split(text)) for at, (region, text) in enumerate(regions, 1)),
            f"{name}, item {number}, condition {condition}",
            {"item": str(number), "condition": condition},
        )
        for number, item in enumerate(design.items, 1)
        for condition, regions in item.items()
    ]
    return Stimuli(name, each, ("item", "condition"), has_regions=True, from_grammar=True)


def _word_by_word(stimuli: Stimuli, end: str) -> Stimuli:
    """Sentences or pairs, with each word as a region. Pairs get the formula that the good one is the likelier."""

    pair, label = stimuli.column("pair"), stimuli.column("label")  # as `scfg negatives` writes them
    are_labelled = label and all(truth_of(each.fields[label]) is not None for each in stimuli.each)

    def divided(stimulus: Stimulus) -> Stimulus:
        words = stimulus.words[:-1] if stimulus.words[-1:] == (end,) else stimulus.words
        regions = [StimulusRegion(str(at), at, (word,)) for at, word in enumerate(words, 1)]
        fields = dict(stimulus.fields)
        if pair and label and are_labelled:
            fields = {"item": fields[pair], "condition": "good" if truth_of(fields[label]) else "bad"} | fields
        return Stimulus.of(regions or [StimulusRegion("1", 1, ())], stimulus.where, fields)

    each = list(map(divided, stimuli.each))
    spelt = {name.casefold(): name for name in each[0].fields}
    are_pairs = "item" in spelt and {one.fields.get(spelt.get("condition", "")) for one in each} == {"good", "bad"}
    formulas = (_GOOD_IS_LIKELIER,) if are_pairs else ()
    return replace(
        stimuli, each=each, columns=tuple(each[0].fields), has_regions=True, are_lines=False, formulas=formulas
    )


def _with_items(stimuli: Stimuli) -> Stimuli:
    """With `item` and any `condition` spelt so. Where there is no item, each stimulus is one."""
    spelt = {stimuli.column(name): name for name in ("item", "condition")}
    each = [
        stimulus._replace(
            fields={"item": str(at)} | {spelt.get(key, key): cell for key, cell in stimulus.fields.items()}
        )
        for at, stimulus in enumerate(stimuli.each, 1)
    ]
    return replace(stimuli, each=each, columns=tuple(each[0].fields))
