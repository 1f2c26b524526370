"""A model's accuracy on minimal pairs with BLiMP's fields."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from scfgkit import Reader, ResultTable, ScfgError
from scfgkit.corpora.records import TextSource
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.plumbing.errors import listing
from scfgkit.scoring.contrasts import Contrast, Pair, Pairs, read_pairs
from srn.evaluation.opening import Model, opened
from srn.evaluation.surprisals import check_words, surprisals_of
from srn.models.protocol import TextModel

_TIE = 1e-9
_SKIPPING = "To leave out such pairs and count them, use --skip-unknown (skip_unknown=True)."


def evaluate_pairs(
    model: Model, pairs: TextSource, *, skip_unknown: bool = False, first: str | None = None, encoding: str = "utf-8"
) -> ResultTable:
    """How often a model prefers the good member of a minimal pair: a row for each `UID`, as `srn eval --pairs` gives.

    `model` is any that `surprisal_table` takes, or a `MaskedModel`. `pairs` is a file in this `encoding`, or records
    that `scfgkit.minimal_pairs` or `scfgkit.negative_examples` give. For pairs on alternating lines, `first` says
    whether the "good" or the "bad" one comes first. With `skip_unknown`, a pair with a word that the learner lacks is
    counted as `skipped`, and is no error.

    >>> import srn
    >>> learner = srn.NGram(["cats", "run", "runs", "."]).fit(["cats run"])
    >>> srn.evaluate_pairs(learner, ["cats run", "cats runs"], first="good")["accuracy"]
    [1.0]
    """
    read = read_pairs(pairs, encoding, first)
    model = opened(model)
    return as_pairs_table(accuracies(model, for_model(read, model, skip_unknown)))


def as_pairs_table(groups: Mapping[str, Mapping[str, float | None]]) -> ResultTable:
    return ResultTable.from_rows({"UID": name, **row} for name, row in groups.items())


def for_model(pairs: Pairs, model: Any, skip_unknown: bool = False) -> Pairs:
    """A learner must know every word, and its sentences are closed. A model of text takes them as they are."""
    skipped = dict.fromkeys((pair.group for pair in pairs.each), 0)
    if isinstance(model, TextModel):
        pairs.refuse_empty()
        if getattr(model, "sees_ahead", False):  # a masked model would take a prefix for a whole sentence
            pairs = pairs._replace(each=[pair._replace(one_prefix=None, two_prefixes=None) for pair in pairs.each])
        return pairs._replace(skipped=skipped if skip_unknown else None)
    vocabulary, closed, unknown = Vocabulary(model.vocabulary), [], Counter[str]()
    for pair in pairs.each:
        contrasts = filter(None, (pair.sentences, pair.one_prefix, pair.two_prefixes))
        texts = [words for contrast in contrasts for words in (contrast.good, contrast.bad)]
        if missing := [word for word in dict.fromkeys(chain.from_iterable(texts)) if word not in vocabulary]:
            for words in () if skip_unknown else texts:
                check_words(vocabulary, words, pair.sentences.where, _SKIPPING)
            skipped[pair.group] += 1
            unknown.update(missing)
            continue
        good, bad = (sum(vocabulary.closed([words]), ()) for words in texts[:2])
        closed.append(pair._replace(sentences=pair.sentences._replace(good=good, bad=bad)))
    commonest = listing((word for word, _ in unknown.most_common()), 8)
    if not closed:
        raise ScfgError(f"every pair has a word that the learner lacks: {commonest}")
    if unknown:
        logging.getLogger("scfgkit").warning(
            f"warning: skipped {sum(skipped.values()):,} of {len(pairs.each):,} pairs, "
            f"for words that the learner lacks: {commonest}"
        )
    return pairs._replace(each=closed, skipped=skipped if skip_unknown else None)


def _accuracy(model: Any, contrasts: Sequence[Contrast], from_grammar: bool) -> float:
    texts = [words for contrast in contrasts for words in (contrast.good, contrast.bad)]
    bits = surprisals_of(model, texts, from_grammar)
    if isinstance(model, Reader):  # what follows an impossible word is impossible too
        bits = np.where(np.isnan(bits), np.inf, bits)
    by_text = np.split(bits, np.cumsum(list(map(len, texts))))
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
    groups: dict[str, list[Pair]] = defaultdict(list, {group: [] for group in pairs.skipped or ()})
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
        if pairs.skipped is not None:
            results[group]["skipped"] = pairs.skipped[group]
    return results
