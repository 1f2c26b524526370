"""Writing a plain SCFG as a .grammar file, for NLTK, or as a .gr file."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

import numpy as np

from scfgkit.interchange.comments import classes_comment, end_comment, impossible_comment, label_comments
from scfgkit.interchange.rules import ROOT
from scfgkit.language.source import STAMP
from scfgkit.language.syntax import RESERVED_NONTERMINALS
from scfgkit.plain.empties import without_empty_rules
from scfgkit.plain.scfg import Scfg
from scfgkit.plumbing.errors import ScfgError, choices_hint, listing
from scfgkit.plumbing.text import normalise

_NAME_CHARACTERS = 80

_log = logging.getLogger("scfgkit")


def export_lines(scfg: Scfg, to: str) -> Iterator[str]:
    if to not in _WRITERS:
        raise ScfgError(f"there is no format `{to}`; {choices_hint(to, _WRITERS, 'formats')}")
    return _WRITERS[to](scfg)


def _grammar(scfg: Scfg) -> Iterator[str]:
    def quoted(word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'

    names = _names(scfg, RESERVED_NONTERMINALS)
    if scfg.spelling:
        _log.warning("warning: in a .grammar file, classes of spelling are ordinary words; a .pcfg file keeps them")
    yield STAMP
    if scfg.prints_end:
        yield f"end {quoted(scfg.vocabulary[-1])}"
    previous = None
    for head, side, probability in _rules(scfg, names, quoted):
        yield f"{'    |' if head == previous else f'{head} ->'} {side or quoted('')} [{probability!r}]"
        previous = head


def _nltk(scfg: Scfg) -> Iterator[str]:
    comments, scfg = _for_other_tools(scfg)
    names = _names(scfg, ())
    rules = _rules(scfg, names, nltk_word)
    yield from comments
    yield from label_comments(_respelt_labels(scfg, names))
    yield from (nltk_rule(*rule) for rule in rules)


def nltk_word(word: str) -> str:
    if "'" in word and '"' in word:
        raise ScfgError(f"NLTK has no way to write the word `{word}`, which holds both kinds of quote")
    return f'"{word}"' if "'" in word else f"'{word}'"


def nltk_rule(head: str, side: str, probability: float) -> str:
    return f"{head} -> {side} [{np.format_float_positional(probability, trim='0')}]"


def _respelt_labels(scfg: Scfg, names: list[str]) -> dict[str, str]:
    """The names that stand for a whole nonterminal of the source, such as `PRP$`, which NLTK could not read."""
    labels = [scfg.labels[label] for label in scfg.label_ids.tolist()]
    copies = Counter(label.source for label in labels)
    return {
        name: own
        for name, (own, source) in zip(names, labels, strict=True)
        if own == source != _stem(own) and copies[source] == 1 and own.split() == [own]
    }


def _gr(scfg: Scfg) -> Iterator[str]:
    def bare(word: str) -> str:
        if word.startswith("#") or word in (ROOT, "->", "→"):
            raise ScfgError(f"a .gr file has no way to write the word `{word}`")
        return word

    comments, scfg = _for_other_tools(scfg)
    rules = _rules(scfg, [ROOT, *_names(scfg, {ROOT, *scfg.vocabulary})[1:]], bare)
    if cut := [word for word in scfg.vocabulary if "#" in word]:
        _log.warning(f"warning: White & Cotterell's reader cuts a line at any `#`, so it will misread {listing(cut)}")
    yield from comments
    for head, side, probability in rules:
        yield f"{probability!r}\t{head}\t{side}"


_WRITERS = {"grammar": _grammar, "nltk": _nltk, "gr": _gr}


def _for_other_tools(scfg: Scfg) -> tuple[list[str], Scfg]:
    """They have no end marker, and their parsers mishandle empty rules."""
    comments = []
    if scfg.spelling:
        comments.append(classes_comment(scfg.spelling.classes))
        used = {scfg.vocabulary[word] for word in np.unique(scfg.leaf_word[~scfg.symbols[scfg.symbols < 0]]).tolist()}
        if impossible := scfg.spelling.out_of_reach.union(scfg.vocabulary[:-1]) - used:
            comments.append(impossible_comment(impossible))
    if scfg.prints_end:
        return [end_comment(scfg.vocabulary[-1]), *comments], without_empty_rules(scfg.with_marker())
    return comments, without_empty_rules(scfg)


def _rules(scfg: Scfg, names: list[str], spell: Callable[[str], str]) -> Iterator[tuple[str, str, float]]:
    """The words are spelt at once, so that one that cannot be written stops the output before it starts."""
    leaves = ["", *(spell(scfg.vocabulary[word]) for word in scfg.leaf_word[1:].tolist())]
    texts = names + leaves[::-1]
    sides = (" ".join([texts[symbol] for symbol in side]) for side in scfg.right_sides())
    return zip((names[head] for head in scfg.heads.tolist()), sides, scfg.probability.tolist(), strict=True)


def _names(scfg: Scfg, reserved: Collection[str]) -> list[str]:
    return distinct_names((scfg.labels[label].name for label in scfg.label_ids.tolist()), reserved)


def distinct_names(labels: Iterable[str], reserved: Collection[str] = ()) -> list[str]:
    """A distinct name for each nonterminal that all three formats accept: `NP(boy, 0.2)` becomes `NP-boy-0_2`."""
    taken = set(reserved)
    suffixes: dict[str, int] = {}
    names = []
    for stem in map(cache(_stem), labels):
        name = stem
        while name in taken:
            suffixes[stem] = suffixes.get(stem, 1) + 1
            name = f"{stem}/{suffixes[stem]}"
        taken.add(name)
        names.append(name)
    return names


def _stem(name: str) -> str:
    joined = re.sub(r"\(|, ", "-", name[:_NAME_CHARACTERS].removesuffix(")")).rstrip("-")
    stem = "".join(c if c in "-/^" or (c.isalnum() and f"a{c}".isidentifier()) else "_" for c in joined)
    return normalise(stem if stem[:1].isidentifier() else f"X{stem}")
