"""Reading trees in the brackets of the Penn Treebank, and counting their rules. Nothing here recurses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from scfgkit.interchange.rules import ROOT, Symbol
from scfgkit.language.resolve import DEFAULT_END
from scfgkit.plumbing.errors import GrammarError, Place, error_at
from scfgkit.plumbing.text import normalise

TRACES = ("remove", "empty", "words")

Rule = tuple[str, tuple[Symbol, ...]]

_TRACE = "-NONE-"
# An opening bracket comes with its label. A backslash keeps a bracket, as in the trees that scfgkit writes.
_TEXT = r"(?:[^\s()\\]+|\\[()\\]?)+"
_TOKEN = re.compile(rf"\(\s*({_TEXT})?|\)|{_TEXT}")
_ESCAPE = re.compile(r"\\([()\\])")
# Between trees: comments, the Penn Treebank's banner, and the markup of the Chinese one.
_BETWEEN_TREES = ("#", ";", "%", "*x*", "<")
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
_INDICES = re.compile(r"(?<=.)[-=][0-9]+(?=[-=]|$)")


@dataclass(slots=True)
class _Bracket:
    label: str
    name: str  # with its parent's, where that is asked for
    children: list[Symbol] = field(default_factory=list)
    has_phrases: bool = False
    lost_children: bool = False


@dataclass
class Treebank:
    function_tags: bool = False
    traces: str = "remove"
    parents: bool = False
    rules: Counter[Rule] = field(default_factory=Counter)
    roots: Counter[str] = field(default_factory=Counter)

    def read(self, lines: Iterable[str], file: str) -> None:
        path: list[_Bracket] = []
        began = Place(file, 1, 1, "")
        for number, line in enumerate(lines, 1):
            if not path and line.lstrip().startswith(_BETWEEN_TREES):
                continue
            line = normalise(line).rstrip()
            for token in _TOKEN.finditer(line):
                if not path:
                    began = _place(file, number, token)
                if problem := self._take(token, path):
                    raise _malformed(problem, _place(file, number, token), began, bool(path))
        if path:
            raise error_at(began, "the tree that starts here is never closed", f"it lacks {len(path):,} `)`")

    def _take(self, token: re.Match[str], path: list[_Bracket]) -> str:
        """What is wrong with the token, if anything."""
        text = token[0]
        if text[0] == "(":
            if path and not path[-1].label:
                if len(path) > 1:
                    return "the bracket before this one has no label"
                path[-1].label = path[-1].name = ROOT
            path.append(_Bracket("", ""))
            if token[1]:
                self._name(path, token[1])
        elif not path:
            return "this `)` closes no bracket" if text == ")" else f"`{text:.40}` stands outside any tree"
        elif not path[-1].label:
            if text == ")":
                return "these brackets hold nothing"
            self._name(path, text)  # on the line after its bracket
        elif text == ")":
            self._close(path)
        elif text == DEFAULT_END:
            return f"`{DEFAULT_END}` is the end marker, so it cannot be a word"
        elif self.traces == "words" or path[-1].label != _TRACE:
            path[-1].children.append(_word(text))
        return ""

    def _name(self, path: list[_Bracket], text: str) -> None:
        node = path[-1]
        node.label = node.name = _label(text, self.function_tags)
        if self.parents and len(path) > 1:
            node.name = f"{node.label}^{path[-2].label}"

    def _close(self, path: list[_Bracket]) -> None:
        node = path.pop()
        if self.traces == "remove" and not node.children and (node.lost_children or node.label == _TRACE):
            if path:
                path[-1].lost_children = True
            return
        name = node.name if node.has_phrases else node.label  # a part of speech is not split by its parent
        self.rules[name, tuple(node.children)] += 1
        if path:
            path[-1].children.append(_nonterminal(name))
            path[-1].has_phrases = True
        else:
            self.roots[name] += 1

    def rooted(self) -> tuple[str, Iterator[tuple[Rule, int]]]:
        """The start and the counts. Trees with different labels at the top are put under ROOT."""
        if len(self.roots) == 1:
            return next(iter(self.roots)), iter(self.rules.items())
        above = Counter({(ROOT, (_nonterminal(root),)): count for root, count in self.roots.items() if root != ROOT})
        return ROOT, iter((above + self.rules).items())


@lru_cache(maxsize=1 << 16)
def _word(text: str) -> Symbol:
    return Symbol(_ESCAPE.sub(r"\1", text), True)


@lru_cache(maxsize=1 << 16)
def _nonterminal(name: str) -> Symbol:
    return Symbol(name, False)


@lru_cache(maxsize=1 << 16)
def _label(text: str, function_tags: bool) -> str:
    """`NP-SBJ-1` is `NP`, or `NP-SBJ`. A label such as `-LRB-` has no tags, nor has one such as NLTK's `S|<A-B>`."""
    label = _ESCAPE.sub(r"\1", text)
    if label.startswith("-") or label.endswith(">"):
        return label
    return (_INDICES if function_tags else _FUNCTION_TAGS).sub("", label)


def _place(file: str, number: int, token: re.Match[str]) -> Place:
    return Place(file, number, token.start() + 1, token.string, len(token[0]))


def _malformed(problem: str, place: Place, began: Place, is_inside: bool) -> GrammarError:
    hint = "a tree is written (S (NP (DT the) (NN dog)) (VP (VBZ barks)))"
    if is_inside and began.line < place.line:
        hint = f"the tree that starts on line {began.line:,} is still open; it may lack a `)`"
    return error_at(place, problem, hint)
