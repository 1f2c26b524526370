"""What stimuli are, whatever file they came from."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, starmap, tee
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.sentences import Unfinished, Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError

END_REGION = "end"

Batching = Callable[[Iterable[Words]], Iterable[list[Words]]]


class StimulusRegion(NamedTuple):
    name: str
    number: int
    words: Words
    fields: Mapping[str, str] = {}  # see `Stimuli.without_rows`


class Stimulus(NamedTuple):
    """What is read at one go. If it has regions, its words are theirs."""

    words: Words
    where: str  # the file and the line, for messages
    fields: Mapping[str, str]
    regions: tuple[StimulusRegion, ...] = ()

    @classmethod
    def of(cls, regions: Iterable[StimulusRegion], where: str, fields: Mapping[str, str]) -> "Stimulus":
        regions = tuple(regions)
        return cls(tuple(word for region in regions for word in region.words), where, fields, regions)


class InputRows(NamedTuple):
    """A table with a row for each region or word, and where each row's text stands among the stimuli."""

    columns: Mapping[str, list[str]]
    stimulus: np.ndarray
    region: np.ndarray
    readers: tuple[str, ...]  # the columns that tell readings of one text apart


def warn_of_case(names: Iterable[str], kind: str) -> None:
    """Of the first two names that differ in case alone."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (other := seen.setdefault(name.casefold(), name)) != name:
            logging.getLogger("scfgkit").warning(f"warning: `{other}` and `{name}` are taken as two {kind}")
            return


@dataclass(frozen=True)
class Stimuli:
    """A file's stimuli. Those of a large file are read as they are needed, and so only once."""

    name: str
    each: Iterable[Stimulus]
    columns: tuple[str, ...] = ()  # the fields of a stimulus
    region_columns: tuple[str, ...] = ()  # those of `rows` that differ within a stimulus
    has_regions: bool = False
    are_lines: bool = False
    from_grammar: bool = False  # known to be a grammar's sentences, and not text that someone typed
    formulas: tuple[str, ...] = ()
    metric: str = "sum"
    rows: InputRows | None = None
    across: tuple[str, ...] = ()  # the regions, if each is a column
    by: str = "token"  # the layout that suits the file

    def column(self, name: str) -> str | None:
        """As the file spells it."""
        return next((column for column in self.columns if column.casefold() == name), None)

    def listed(self) -> "Stimuli":
        """The same, able to be read again."""
        return replace(self, each=list(self.each))

    def without_rows(self) -> "Stimuli":
        """Each region has the fields on which all its rows agree. What tells readers apart is left behind."""
        if not self.rows:
            return self
        first: dict[tuple[int, int], int] = {}
        places = zip(self.rows.stimulus.tolist(), self.rows.region.tolist(), strict=True)
        firsts, columns = [first.setdefault(place, row) for row, place in enumerate(places)], self.rows.columns
        kept = tuple(name for name in self.region_columns if columns[name] == [columns[name][row] for row in firsts])

        def filled(number: int, stimulus: Stimulus) -> Stimulus:
            fields = ({name: columns[name][first[number, at]] for name in kept} for at in range(len(stimulus.regions)))
            return stimulus._replace(regions=tuple(each._replace(fields=next(fields)) for each in stimulus.regions))

        return replace(
            self, each=list(starmap(filled, enumerate(self.each))), region_columns=kept, rows=None, by="token"
        )

    def closed(self, vocabulary: Vocabulary) -> "Stimuli":
        """Each with the end marker, or stopped at the vocabulary's cut.

        After a marker within a line a new stimulus starts, but a table's row stays one.
        """
        end = vocabulary.end

        def each() -> Iterator[Stimulus]:
            for stimulus in self.each:
                words = stimulus.words
                parts = list(vocabulary.closed([words])) if vocabulary.cut or end in words[:-1] else []
                if self.are_lines and parts:
                    yield from (stimulus._replace(words=part) for part in parts)
                elif vocabulary.cut and Unfinished in map(type, parts):
                    if self.has_regions or len(parts) > 1:
                        raise self._uncuttable(stimulus, vocabulary.cut)
                    yield stimulus._replace(words=parts[0])
                elif words[-1:] == (end,) or isinstance(words, Unfinished):
                    yield stimulus
                elif not self.has_regions:
                    yield Stimulus((*words, end), stimulus.where, stimulus.fields)
                else:
                    *regions, last = stimulus.regions
                    if last.name != END_REGION:
                        regions, last = [*regions, last], StimulusRegion(END_REGION, last.number + 1, ())
                    regions.append(last._replace(words=(*last.words, end)))
                    yield Stimulus.of(regions, stimulus.where, stimulus.fields)

        return replace(self, each=each())

    def stopped(self, cut: int) -> "Stimuli":
        """No longer than the cut, for a model that has no end marker."""

        def stop(stimulus: Stimulus) -> Stimulus:
            if self.has_regions and len(stimulus.words) > cut:
                raise self._uncuttable(stimulus, cut)
            return stimulus._replace(words=stimulus.words[:cut])

        return replace(self, each=map(stop, self.each))

    def _uncuttable(self, stimulus: Stimulus, cut: int) -> ScfgError:
        held = "regions" if self.has_regions else "several sentences"
        return ScfgError(f"{stimulus.where}: --cut {cut} cannot stop a text that has {held}")

    def batches(self, batching: Batching) -> Iterator[list[Stimulus]]:
        """The stimuli, in the batches into which `batching` puts their words."""
        ahead, behind = tee(self.each)
        return (list(islice(behind, len(batch))) for batch in batching(stimulus.words for stimulus in ahead))
