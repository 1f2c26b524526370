"""Writing a plain SCFG as a .grammar file, for NLTK, or as a .gr file."""

import re
from collections.abc import Callable, Collection, Iterator

import numpy as np

from scfgkit.interchange.gr import ROOT
from scfgkit.interchange.rules import END_COMMENT
from scfgkit.language.source import STAMP
from scfgkit.language.syntax import RESERVED_NONTERMINALS
from scfgkit.plain.scfg import Scfg
from scfgkit.plumbing.errors import ScfgError, choices_hint
from scfgkit.plumbing.text import normalise
from scfgkit.solvers.empties import without_empty_rules

_NAME_CHARACTERS = 80


def export_lines(scfg: Scfg, to: str) -> Iterator[str]:
    if to not in _WRITERS:
        raise ScfgError(f"there is no format `{to}`; {choices_hint(to, _WRITERS, 'formats')}")
    return _WRITERS[to](scfg)


def _grammar(scfg: Scfg) -> Iterator[str]:
    def quoted(word: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'

    names = _names(scfg, RESERVED_NONTERMINALS)
    yield STAMP
    if scfg.prints_end:
        yield f"end {quoted(scfg.vocabulary[-1])}"
    previous = None
    for head, side, probability in _rules(scfg, names, quoted):
        yield f"{'    |' if head == previous else f'{head} ->'} {side or quoted('')} [{probability!r}]"
        previous = head


def _nltk(scfg: Scfg) -> Iterator[str]:
    def quoted(word: str) -> str:
        if "'" in word and '"' in word:
            raise ScfgError(f"NLTK has no way to write the word `{word}`, which holds both kinds of quote")
        return f'"{word}"' if "'" in word else f"'{word}'"

    comments, scfg = _for_other_tools(scfg)
    rules = _rules(scfg, _names(scfg, ()), quoted)
    yield from comments
    for head, side, probability in rules:
        yield f"{head} -> {side} [{np.format_float_positional(probability, trim='0')}]"


def _gr(scfg: Scfg) -> Iterator[str]:
    def bare(word: str) -> str:
        if word.startswith("#") or word in (ROOT, "->", "→"):
            raise ScfgError(f"a .gr file has no way to write the word `{word}`")
        return word

    comments, scfg = _for_other_tools(scfg)
    rules = _rules(scfg, [ROOT, *_names(scfg, {ROOT, *scfg.vocabulary})[1:]], bare)
    yield from comments
    for head, side, probability in rules:
        yield f"{probability!r}\t{head}\t{side}"


_WRITERS = {"grammar": _grammar, "nltk": _nltk, "gr": _gr}


def _for_other_tools(scfg: Scfg) -> tuple[list[str], Scfg]:
    """They have no end marker, and their parsers mishandle empty rules."""
    if scfg.prints_end:
        return [END_COMMENT + scfg.vocabulary[-1]], without_empty_rules(scfg.with_marker())
    return [], without_empty_rules(scfg)


def _rules(scfg: Scfg, names: list[str], spell: Callable[[str], str]) -> Iterator[tuple[str, str, float]]:
    """The words are spelt at once, so that one that cannot be written stops the output before it starts."""
    leaves = ["", *(spell(scfg.vocabulary[word]) for word in scfg.leaf_word[1:].tolist())]
    texts = names + leaves[::-1]
    sides = (" ".join([texts[symbol] for symbol in side]) for side in scfg.right_sides())
    return zip((names[head] for head in scfg.heads.tolist()), sides, scfg.probability.tolist(), strict=True)


def _names(scfg: Scfg, reserved: Collection[str]) -> list[str]:
    """A distinct name for each nonterminal that all three formats accept: `NP(boy, 0.2)` becomes `NP-boy-0_2`."""
    stems = [_stem(label.name) for label in scfg.labels]
    taken = set(reserved)
    suffixes: dict[str, int] = {}
    names = []
    for label in scfg.label_ids.tolist():
        name = stem = stems[label]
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
