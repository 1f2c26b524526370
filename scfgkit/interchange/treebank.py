"""Reading trees in the brackets of the Penn Treebank, and counting their rules. Nothing here recurses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from scfgkit.interchange.rules import ROOT, Symbol
from scfgkit.language.resolve import DEFAULT_END
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, error_at, warning
from scfgkit.plumbing.text import normalise

TRACES = ("remove", "empty", "words")

Rule = tuple[str, tuple[Symbol, ...]]

_TRACE = "-NONE-"
# An opening bracket comes with its label. A backslash keeps a bracket, as in the trees that scfgkit writes.
_TEXT = r"(?:[^\s()\\]+|\\[()\\]?)+"
# Most brackets hold one word, so that and the closing bracket come with it too.
_ONLY_WORD = rf" (?!{re.escape(DEFAULT_END)})(?P<word>[^\s()\\]+)\)"
_TOKEN = re.compile(rf"(?P<opening>\(\s*(?P<label>{_TEXT})?)(?:{_ONLY_WORD})?|\)|{_TEXT}")
_ESCAPE = re.compile(r"\\([()\\])")
# Between trees: comments, the Penn Treebank's banner, and the markup of the Chinese one.
_BETWEEN_TREES = ("#", ";", "%", "*x*", "<")
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
_INDICES = re.compile(r"(?<=.)[-=][0-9]+(?=[-=]|$)")
# The historical corpora in Penn's style have no -NONE-, and keep notes among the words.
_NOTES = frozenset({"ID", "CODE", "METADATA"})
_STARRED_TRACE = re.compile(r"\*(?:\w+\*)?(?:[-=][0-9]+)+|\*(?:T|ICH|EXP|RNR|PPA|pro|PRO|con|exp|arb|OP)\*")
_BARE_TRACES = ("0", "*")
_TAKES_BARE_TRACE = re.compile("C|W?(?:NP|PP|QP|ADJP|ADVP)")
_NUMBER_OR_SIGN = frozenset({"CD", "NUM", "SYM", "LS", "FW"})


@dataclass(slots=True, eq=False)
class _Bracket:
    label: str
    name: str  # with its parent's, where that is asked for
    opening: re.Match[str]
    line: int
    children: "list[str | Symbol | _Bracket]"  # a symbol for a bracket that is counted already
    is_left_out: bool = False


@dataclass
class Treebank:
    function_tags: bool = False
    traces: str = "remove"
    parents: bool = False
    rules: Counter[Rule] = field(default_factory=Counter)
    roots: Counter[str] = field(default_factory=Counter)
    notes: int = 0
    untagged_traces: int = 0
    # The brackets that hold only a label, by that label and whether they touch a word: how many, and the first.
    _wordless: Counter[tuple[str, bool]] = field(default_factory=Counter)
    _first_wordless: dict[tuple[str, bool], Place] = field(default_factory=dict)

    def read(self, lines: Iterable[str], file: str) -> None:
        path: list[_Bracket] = []
        closed: list[_Bracket] = []
        began = Place(file, 1, 1, "")
        for number, line in enumerate(lines, 1):
            if not path and line.lstrip().startswith(_BETWEEN_TREES):
                continue
            line = normalise(line).rstrip()
            for token in _TOKEN.finditer(line):
                if not path:
                    began = _place(file, number, token)
                elif token["word"] and self._counted_at_once(token[0], path[-1]):
                    continue
                if problem := self._take(token, number, path, closed):
                    raise _malformed(problem, _place(file, number, token), began, bool(path))
                if not path:
                    self._count(closed, file)
                    closed = []
        if path:
            raise error_at(began, "the tree that starts here is never closed", f"it lacks {len(path):,} `)`")

    def _counted_at_once(self, text: str, parent: _Bracket) -> bool:
        if not parent.label or parent.is_left_out or not (rule := _tagged_word(text, self.function_tags)):
            return False
        self.rules[rule] += 1
        parent.children.append(_nonterminal(rule[0]))
        return True

    def _take(self, token: re.Match[str], line: int, path: list[_Bracket], closed: list[_Bracket]) -> str:
        """What is wrong with the token, if anything."""
        opening, label, word = token.groups()
        text = opening or token[0]
        if opening:
            node = _Bracket("", "", token, line, [word] if word else [])
            if path:
                if not path[-1].label:
                    if len(path) > 1:
                        return "the bracket before this one has no label"
                    path[-1].label = path[-1].name = ROOT
                path[-1].children.append(node)
            path.append(node)
            if label:
                self._name(path, label)
            if word:
                closed.append(path.pop())
        elif not path:
            return "this `)` closes no bracket" if text == ")" else f"`{text:.40}` stands outside any tree"
        elif not path[-1].label:
            if text == ")":
                return "these brackets hold nothing"
            self._name(path, text)  # on the line after its bracket
        elif text == ")":
            closed.append(path.pop())
        elif text == DEFAULT_END and not path[-1].is_left_out:
            return f"`{DEFAULT_END}` is the end marker, so it cannot be a word"
        else:
            path[-1].children.append(text)
        return ""

    def _name(self, path: list[_Bracket], text: str) -> None:
        node = path[-1]
        node.label = node.name = _label(text, self.function_tags)
        if len(path) == 1:
            return
        if self.parents:
            node.name = f"{node.label}^{path[-2].label}"
        if path[-2].is_left_out:
            node.is_left_out = True
        # Only as those corpora place them: another grammar may well have a nonterminal `ID`.
        elif text in _NOTES and _is_wrapper(path[0]) and (len(path) == 2 or text == "CODE"):
            node.is_left_out = True
            self.notes += 1

    def _count(self, tree: list[_Bracket], file: str) -> None:
        """The rules of one tree, whose brackets come each after its children."""
        untagged = _untagged_traces(tree)
        self.untagged_traces += len(untagged)
        for node in tree:
            if node.is_left_out:
                continue
            is_trace, has_phrases, side = node.label == _TRACE or node in untagged, False, []
            for child in node.children:
                if isinstance(child, Symbol):
                    side.append(child)
                    has_phrases = True
                elif isinstance(child, str):
                    if not is_trace or self.traces == "words":
                        side.append(_word(child))
                elif not child.is_left_out:
                    side.append(_nonterminal(child.name))
                    has_phrases = True
            if not side and (self.traces == "remove" if is_trace else node.children):
                node.is_left_out = True
                continue
            if not node.children and not is_trace:
                self._note_wordless(node, file)
            if not has_phrases:
                node.name = node.label  # a part of speech is not split by its parent
            self.rules[node.name, tuple(side)] += 1
        if not tree[-1].is_left_out:
            self.roots[tree[-1].name] += 1

    def _note_wordless(self, node: _Bracket, file: str) -> None:
        start = node.opening.start()
        key = node.label, bool(node.opening.string[max(start - 1, 0) : start].strip("() \t"))
        self._wordless[key] += 1
        self._first_wordless.setdefault(key, _place(file, node.line, node.opening))

    def warnings(self) -> Iterator[Diagnostic]:
        """A bracket with only a label may be a word. It is none if that label has children elsewhere."""
        phrases = {head.partition("^")[0] if self.parents else head for head, side in self.rules if side}
        doubtful = [(label, touches) for label, touches in self._wordless if touches or label not in phrases]
        if doubtful:
            others = sum(self._wordless[each] for each in doubtful) - 1
            message = f"`({doubtful[0][0]})` holds no word, so it is read as a nonterminal that produces nothing"
            if others:
                message += f"; so too for {others:,} more bracket{'s' * (others > 1)}"
            hint = r"a word has no brackets of its own, as in (N otters), and one within it is written \( or \)"
            yield warning(self._first_wordless[doubtful[0]], message, hint)

    def rooted(self) -> tuple[str, Iterator[tuple[Rule, int]]]:
        """The start and the counts. Trees with different labels at the top are put under ROOT."""
        if len(self.roots) == 1:
            return next(iter(self.roots)), iter(self.rules.items())
        above = Counter({(ROOT, (_nonterminal(root),)): count for root, count in self.roots.items() if root != ROOT})
        return ROOT, iter((above + self.rules).items())


def _is_wrapper(root: _Bracket) -> bool:
    return root.label == ROOT and not root.opening["label"]


def _untagged_traces(tree: list[_Bracket]) -> set[_Bracket]:
    """`0` and `*` are words too, so they count only where the tree shows its dialect, or the label leaves no doubt."""
    words = {
        node: word
        for node in tree
        if len(node.children) == 1 and isinstance(word := node.children[0], str) and word[0] in _BARE_TRACES
        if node.label != _TRACE and not node.is_left_out
    }
    if not words:
        return set()
    starred = {node for node, word in words.items() if _STARRED_TRACE.fullmatch(word)}
    bare = {node: _label(node.label, False) for node, word in words.items() if word in _BARE_TRACES}
    if starred or (bare and any(node.is_left_out for node in tree)):
        return starred | {node for node, label in bare.items() if label not in _NUMBER_OR_SIGN}
    return {node for node, label in bare.items() if _is_wrapper(tree[-1]) and _TAKES_BARE_TRACE.fullmatch(label)}


@lru_cache(maxsize=1 << 16)
def _tagged_word(text: str, function_tags: bool) -> Rule | None:
    """The rule of a bracket such as `(NN dog)`, unless the rest of the tree may show it to be a trace or a note."""
    tag, word = text[1:-1].split()
    label = _label(tag, function_tags)
    return None if label == _TRACE or tag in _NOTES or word[0] in _BARE_TRACES else (label, (_word(word),))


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
    return Place(file, number, token.start() + 1, token.string, len(token["opening"] or token[0]))


def _malformed(problem: str, place: Place, began: Place, is_inside: bool) -> GrammarError:
    hint = "a tree is written (S (NP (DT the) (NN dog)) (VP (VBZ barks)))"
    if is_inside and began.line < place.line:
        hint = f"the tree that starts on line {began.line:,} is still open; it may lack a `)`"
    return error_at(place, problem, hint)
