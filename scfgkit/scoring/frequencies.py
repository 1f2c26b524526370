"""How often words occur: in a corpus, or by a table of counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from scfgkit.corpora.records import TextFile, TextSource
from scfgkit.corpora.sentences import Unfinished, sentences_of, with_cuts_marked
from scfgkit.plumbing.errors import ScfgError

FrequencySource = TextSource | Mapping[str, float]

_COUNT_COLUMNS = ("count", "freqcount", "frequency", "freq")
_COUNT = re.compile(r"[0-9]{1,18}(\.0)?")  # 12.000 may be twelve thousand
_EDGES = re.compile(r"^\W+|\W+$")


@dataclass(frozen=True)
class Frequencies:
    counts: Mapping[str, float]
    last_words: Counter[str] = field(default_factory=Counter)  # of a corpus's finished sentences

    @cached_property
    def total(self) -> float:
        return sum(self.counts.values())

    def closed(self, end: str) -> Mapping[str, float]:
        """With the end markers that the corpus left out."""
        added = self.last_words.total() - self.last_words[end]
        return {**self.counts, end: self.counts.get(end, 0) + added} if added else self.counts

    def of(self, words: Iterable[str], end: str) -> dict[str, float]:
        """A language with an `end` marker has its words as they are. In prose, `Fell.` is an instance of `fell`."""
        exact = self.closed(end) if end else {}
        return {word: exact[word] if word in exact else self._by_bare_form[_bare(word)] for word in words}

    @cached_property
    def _by_bare_form(self) -> dict[str, float]:
        pooled = defaultdict[str, float](float)
        for word, count in self.counts.items():
            pooled[_bare(word)] += count
        return pooled


def _bare(word: str) -> str:
    return (_EDGES.sub("", word) or word).casefold()


def read_frequencies(source: FrequencySource, encoding: str = "utf-8", cut: int | None = None) -> Frequencies:
    """The texts of a corpus stop after `cut` words."""
    if isinstance(source, Mapping) and not hasattr(source, "rows"):
        source = [{"word": word, "count": count} for word, count in source.items()]
    file = TextFile(with_cuts_marked(source), encoding)
    has_counts = file.has_column("word") and not file.has_column("sentence")
    found = _from_table(file) if has_counts else _from_corpus(file, cut)
    if not any(found.counts.values()):
        raise ScfgError(f"{file.name} has no words to count")
    return found


def _from_corpus(file: TextFile, cut: int | None) -> Frequencies:
    counts, last_words = Counter[str](), Counter[str]()
    for _, words in sentences_of(file, negatives=False):
        counts.update(words[:cut])
        if type(words) is not Unfinished and (cut is None or len(words) < cut):
            last_words[words[-1]] += 1
    return Frequencies(counts, last_words)


def _from_table(file: TextFile) -> Frequencies:
    column, counts = next(filter(file.has_column, _COUNT_COLUMNS), "count"), dict[str, float]()
    if not file.has_column(column):
        raise ScfgError(f"{file.name} has a column `word`, but no `count`")
    for record in file.records():
        if not record.cell("word"):
            raise ScfgError(f"{record.where}: `word` is empty")
        if not _COUNT.fullmatch(record.cell(column)):
            raise ScfgError(
                f"{record.where}: `{column}` must be how often the word occurs, a whole number in digits alone, "
                f"not `{record.cell(column):.40}`"
            )
        counts[record.cell("word")] = counts.get(record.cell("word"), 0) + float(record.cell(column))
    return Frequencies(counts)
