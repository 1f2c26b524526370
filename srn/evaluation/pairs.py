"""A learner's accuracy on minimal pairs in BLiMP's JSON lines."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scfgkit.corpora.sentences import Words, split
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import ScfgError, did_you_mean
from scfgkit.plumbing.files import FilePath, read_text
from scfgkit.plumbing.text import printable
from scfgkit.scoring.alignment import checked_outputs
from srn.models.protocol import Learner

_PREFIX_KEYS = ("one_prefix_prefix", "one_prefix_word_good", "one_prefix_word_bad")
_TIE = 1e-9


class Pair(NamedTuple):
    """Two sentences, and the two prefixes that end in the word that differs, where the file gives them."""

    group: str
    sentences: tuple[Words, ...]
    prefixes: tuple[Words, ...]


def read_pairs(path: FilePath, vocabulary: Sequence[str], encoding: str = "utf-8") -> list[Pair]:
    known, pairs = Vocabulary(vocabulary), []
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        if not line.strip():
            continue
        try:
            pair = _read_pair(line)
            for word in (word for words in (*pair.sentences, *pair.prefixes) for word in words if word not in known):
                hint = did_you_mean(word, vocabulary)
                raise ScfgError(f"`{word}` is not in the learner's vocabulary" + (hint and f"; {hint}"))
        except ScfgError as error:
            raise ScfgError(f"{path}:{number}: {error}") from None
        pairs.append(pair._replace(sentences=tuple(sum(known.closed([words]), ()) for words in pair.sentences)))
    if not pairs:
        raise ScfgError(f"{path} holds no pairs")
    return pairs


def _read_pair(line: str) -> Pair:
    try:
        fields = json.loads(line.strip(), strict=False)
    except (ValueError, RecursionError) as error:
        raise ScfgError(f"expected one JSON object a line: {getattr(error, 'msg', error)}") from None
    if not isinstance(fields, dict):
        raise ScfgError("expected one JSON object a line, with `sentence_good` and `sentence_bad`")

    def words(key: str) -> Words:
        if key not in fields:
            raise ScfgError(f"this pair has no `{key}`")
        if not isinstance(fields[key], str):
            raise ScfgError(f"`{key}` must be text, not {json.dumps(fields[key]):.40}")
        return split(fields[key])

    prefixes: tuple[Words, ...] = ()
    if any(fields.get(key) is not None for key in _PREFIX_KEYS):
        prefix, *endings = map(words, _PREFIX_KEYS)
        if not all(endings):
            raise ScfgError("`one_prefix_word_good` and `one_prefix_word_bad` cannot be empty")
        prefixes = tuple(prefix + ending for ending in endings)
    group = printable(" ".join(split(str(fields.get("UID", "pairs")))))
    return Pair(group, (words("sentence_good"), words("sentence_bad")), prefixes)


def _log_probability(learner: Learner, words: Words) -> float:
    """Of the learner's starting with these words. They go alone, since a context may run on between sentences."""
    sentences = list(Vocabulary(learner.vocabulary).closed([words]))
    predictions = learner.predict_corpus(sentences)
    outputs = checked_outputs(sentences, predictions)[: len(words)]
    tokens = [predictions.vocabulary.index(word) for word in words]
    with np.errstate(divide="ignore"):
        return float(np.log(outputs[np.arange(len(words)), tokens] / outputs.sum(axis=1)).sum())


def _accuracy(learner: Learner, pairs: Sequence[tuple[Words, ...]]) -> float:
    good, bad = np.transpose([[_log_probability(learner, words) for words in pair] for pair in pairs])
    return float(np.where(np.isclose(good, bad, rtol=0, atol=_TIE), 0.5, good > bad).mean())


def accuracies(learner: Learner, pairs: Sequence[Pair]) -> dict[str, dict[str, float | None]]:
    """For each UID, the share of pairs whose good member is the more probable. A tie counts a half."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.group].append(pair)
    results: dict[str, dict[str, float | None]] = {}
    for group, members in groups.items():
        prefixes = [pair.prefixes for pair in members if pair.prefixes]
        results[group] = {
            "pairs": len(members),
            "accuracy": _accuracy(learner, [pair.sentences for pair in members]),
            "prefix_pairs": len(prefixes),
            "prefix_accuracy": _accuracy(learner, prefixes) if prefixes else None,
        }
    return results
