"""What a file of minimal pairs asks a model to compare: whole sentences, or words after prefixes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scfgkit.corpora.records import Record, TextFile, TextSource
from scfgkit.corpora.sentences import Words, split
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.text import printable
from scfgkit.scoring.pair_files import holds_a_grammar_s_pairs, pair_records
from scfgkit.scoring.stimuli import warn_of_case

_ONE_PREFIX = ("one_prefix_prefix", "one_prefix_word_good", "one_prefix_word_bad")
_TWO_PREFIXES = ("two_prefix_prefix_good", "two_prefix_prefix_bad", "two_prefix_word")


class Contrast(NamedTuple):
    """Two texts, whose last words are compared, after the given numbers of words."""

    good: Words
    bad: Words
    given: tuple[int, int]
    where: str


class Pair(NamedTuple):
    group: str
    sentences: Contrast
    one_prefix: Contrast | None
    two_prefixes: Contrast | None


class Pairs(NamedTuple):
    each: list[Pair]
    from_grammar: bool
    skipped: Mapping[str, int] | None = None  # by group, if pairs may be skipped

    def refuse_empty(self) -> None:
        for pair in self.each:
            if not (pair.sentences.good and pair.sentences.bad):
                raise ScfgError(f"{pair.sentences.where}: a sentence of this pair is empty")


def read_pairs(source: TextSource, encoding: str = "utf-8", first: str | None = None) -> Pairs:
    file = TextFile(source, encoding)
    if not (pairs := list(map(_read_pair, pair_records(file, first)))):
        raise ScfgError(f"{file.name} holds no pairs")
    warn_of_case((pair.group for pair in pairs), "UIDs")
    read = Pairs(pairs, holds_a_grammar_s_pairs(file))
    # JSON's "" is the empty sentence, but a table's empty cell is a missing one.
    if not file.is_json:
        read.refuse_empty()
    return read


def _read_pair(record: Record) -> Pair:
    def words(key: str) -> Words:
        if record.get(key) is None:
            raise ScfgError(f"{record.where}: this pair has no `{key}`")
        return split(record.text(key))

    def has(keys: Sequence[str]) -> bool:
        return any(record.get(key) not in (None, "") for key in keys)

    sentences = Contrast(words("sentence_good"), words("sentence_bad"), (0, 0), record.where)
    one = two = None
    if has(_ONE_PREFIX):
        prefix, good, bad = map(words, _ONE_PREFIX)
        if not (good and bad):
            raise ScfgError(f"{record.where}: `one_prefix_word_good` and `one_prefix_word_bad` cannot be empty")
        one = Contrast(prefix + good, prefix + bad, (len(prefix), len(prefix)), record.where)
    if all(isinstance(record.get(key), str) for key in _TWO_PREFIXES):
        good, bad, word = map(words, _TWO_PREFIXES)
        two = Contrast(good + word, bad + word, (len(good), len(bad)), record.where) if word else None
    group = record.get("UID")
    return Pair(printable(" ".join(split("pairs" if group in (None, "") else str(group)))), sentences, one, two)
