"""A model's accuracy on minimal pairs with BLiMP's fields."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scfgkit.corpora.records import Record, TextFile
from scfgkit.corpora.sentences import Words, split
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.text import printable
from scfgkit.scoring.stimulus_files import holds_a_grammar_s_pairs
from srn.evaluation.surprisals import check_words, surprisals_of
from srn.models.protocol import TextModel

_ONE_PREFIX = ("one_prefix_prefix", "one_prefix_word_good", "one_prefix_word_bad")
_TWO_PREFIXES = ("two_prefix_prefix_good", "two_prefix_prefix_bad", "two_prefix_word")
_TIE = 1e-9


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


def read_pairs(path: FilePath, encoding: str = "utf-8") -> Pairs:
    file = TextFile(path, encoding)
    if not file.is_json and not file.has_column("sentence_good"):
        for number in (number for number, line in enumerate(file.lines, 1) if line.strip()):
            raise ScfgError(
                f"{file.name}:{number}: expected one JSON object a line, or the header of a table, with "
                "`sentence_good` and `sentence_bad`"
            )
    if not (pairs := list(map(_read_pair, file.records()))):
        raise ScfgError(f"{file.name} holds no pairs")
    # JSON's "" is the empty sentence, but a table's empty cell is a missing one.
    for pair in [] if file.is_json else pairs:
        _refuse_empty(pair)
    return Pairs(pairs, holds_a_grammar_s_pairs(file))


def _refuse_empty(pair: Pair) -> None:
    if not (pair.sentences.good and pair.sentences.bad):
        raise ScfgError(f"{pair.sentences.where}: a sentence of this pair is empty")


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


def for_model(pairs: Pairs, model: Any) -> Pairs:
    """A learner must know every word, and its sentences are closed. A model of text takes them as they are."""
    if isinstance(model, TextModel):
        for pair in pairs.each:
            _refuse_empty(pair)
        return pairs
    vocabulary, closed = Vocabulary(model.vocabulary), []
    for pair in pairs.each:
        for contrast in filter(None, (pair.sentences, pair.one_prefix, pair.two_prefixes)):
            check_words(vocabulary, contrast.good, contrast.where)
            check_words(vocabulary, contrast.bad, contrast.where)
        good, bad = (sum(vocabulary.closed([words]), ()) for words in (pair.sentences.good, pair.sentences.bad))
        closed.append(pair._replace(sentences=pair.sentences._replace(good=good, bad=bad)))
    return pairs._replace(each=closed)


def _accuracy(model: Any, contrasts: Sequence[Contrast], from_grammar: bool) -> float:
    texts = [words for contrast in contrasts for words in (contrast.good, contrast.bad)]
    by_text = np.split(surprisals_of(model, texts, from_grammar), np.cumsum(list(map(len, texts))))
    totals = []
    for contrast, good, bad in zip(contrasts, by_text[::2], by_text[1::2], strict=False):
        good, bad = good[contrast.given[0] :], bad[contrast.given[1] :]
        if np.isnan(good[0]) or np.isnan(bad[0]):
            if contrast.good[0] != contrast.bad[0] or any(contrast.given):
                raise ScfgError(
                    f"{contrast.where}: this pair differs in its first word, which has no probability without a start "
                    "token; name one with --start-token"
                )
            good, bad = good[1:], bad[1:]
        totals.append((good.sum(), bad.sum()))
    good, bad = np.transpose(totals)
    return float(np.where(np.isclose(good, bad, rtol=0, atol=_TIE), 0.5, good < bad).mean())


def accuracies(model: Any, pairs: Pairs) -> dict[str, dict[str, float | None]]:
    """For each UID, the share of pairs whose good member is the more probable. A tie counts a half."""
    groups = defaultdict(list)
    for pair in pairs.each:
        groups[pair.group].append(pair)
    methods = {"": "sentences", "prefix_": "one_prefix"}
    if any(pair.two_prefixes for pair in pairs.each):
        methods["two_prefix_"] = "two_prefixes"
    results: dict[str, dict[str, float | None]] = {group: {} for group in groups}
    for group, members in groups.items():
        for method, field in methods.items():
            contrasts = [contrast for pair in members if (contrast := getattr(pair, field))]
            results[group][f"{method}pairs"] = len(contrasts)
            results[group][f"{method}accuracy"] = _accuracy(model, contrasts, pairs.from_grammar) if contrasts else None
    return results
