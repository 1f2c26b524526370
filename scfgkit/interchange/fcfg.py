"""Reading the notation of NLTK's feature grammars."""

import re
from collections import defaultdict
from collections.abc import Iterator

from scfgkit.interchange.collector import MOST_WARNINGS, NLTK, PRINTED, Collector, Written
from scfgkit.interchange.feature_source import FeatureRule, FeatureSource
from scfgkit.interchange.features import FALSE, LENGTH, SLASH, TRUE, TYPE, Structure, Unevaluated, Value, Variable, atom
from scfgkit.interchange.nltk_tokens import Joined
from scfgkit.interchange.rules import no_rules
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, HintWithEdit, Place, error_at, warning

_SEMANTICS = "SEM"
_NAME = r"(?:\w+|-(?!>))+"
_QUOTED = r"""[uU]?[rR]?(?:'([^'\\]*(?:\\.[^'\\]*)*)'|"([^"\\]*(?:\\.[^"\\]*)*)")"""
_FEATURE = r"""([+-]?)([^\s()<>"'=\[\],-]+)"""
_CONSTANTS = {"+": TRUE, "True": TRUE, "-": FALSE, "False": FALSE, "None": "None"}

# By a feature ("" for the names of features themselves) and a word in lower case: where each spelling of it stands.
_Spellings = defaultdict[tuple[str, str], dict[str, list[Place]]]


def read_fcfg(text: str, file: str) -> FeatureSource:
    lines, index = text.split("\n"), 0
    if header := PRINTED.match(text):
        lines[text.count("\n", 0, header.start(1))] = f"%start {header[1]}"
    collector = Collector(file, NLTK)
    rules: list[FeatureRule] = []
    semantics: list[Place] = []
    spellings: _Spellings = defaultdict(dict)
    errors: list[Diagnostic] = []
    start, start_place = None, None
    while index < len(lines):
        if lines[index].strip()[:1] in ("", "#"):
            index += 1
            continue
        joined = Joined(file, lines, index)
        parser, index = _Parser(joined, collector.mentions, semantics, spellings), joined.stop
        try:
            if parser.take("%"):
                start, start_place = parser.start()
            elif rules and parser.take(r"\|"):
                rules += parser.alternatives(rules[-1].head, rules[-1].place)
            else:
                rules += parser.rules()
        except GrammarError as error:
            errors += error.diagnostics
    if errors:
        raise GrammarError(*errors)
    if not rules:
        raise no_rules(file, "S -> 'hello'")
    for rule in rules:
        collector.add(rule.head.name, Written(rule.symbols, None, rule.place))
    backbone = collector.source(start.name if start else None, start_place)
    message = f"`{_SEMANTICS}` is set aside, here and throughout"
    hint = "sentences get no meanings, and it forbids none of them; a .grammar file can have outputs"
    backbone.warnings += [warning(place, message, hint) for place in semantics[:1]]
    backbone.warnings += list(_differing_in_case(spellings))[:MOST_WARNINGS]
    return FeatureSource(**vars(backbone), feature_rules=rules, start_category=start or rules[0].head)


def _differing_in_case(spellings: _Spellings) -> Iterator[Diagnostic]:
    """The commonest spelling, or else the first, is taken to be meant."""
    for (feature, _), places in spellings.items():
        meant, *others = sorted(places, key=lambda text: -len(places[text]))
        prefix, outcome = (f"{feature}=", "they never agree") if feature else ("", "they are two features")
        for other in others:
            message = f"`{prefix}{other}` is not the `{prefix}{meant}` of line {places[meant][0].line}, so {outcome}"
            yield warning(places[other][0], message, HintWithEdit.of(f"did you mean `{meant}`?", other, meant))


class _Parser:
    """One statement."""

    def __init__(self, line: Joined, mentions: dict[str, Place], semantics: list[Place], spellings: _Spellings) -> None:
        self._line, self._mentions, self._semantics, self._spellings = line, mentions, semantics, spellings
        self._at = 0
        self._tags: dict[str, Structure] = {}  # `(1)[…]`, within one category
        self._depth = 0

    def take(self, pattern: str) -> re.Match[str] | None:
        """Moves past the pattern and the spaces after it, if it comes next."""
        if match := re.compile(rf"(?:{pattern})\s*").match(self._line.text, self._at):
            self._at = match.end()
        return match

    def _sees(self, pattern: str) -> bool:
        return bool(re.compile(pattern).match(self._line.text, self._at))

    def _place(self, match: re.Match[str]) -> Place:
        return self._line.place(match.start(), len(match[0].rstrip()))

    def _expected(self, what: str, hint: str = "") -> GrammarError:
        found = self._line.text[self._at :][:1]
        if found and found in "“”‘’":
            hint = "curly quotes are not quotes here; use straight ones, as in 'word'"
        message = f"expected {what}, not `{found}`" if found else f"expected {what}, but the line ends"
        return error_at(self._line.place(self._at), message, hint)

    def start(self) -> tuple[Structure, Place]:
        if not self.take(r"start\b"):
            raise error_at(self._line.place(0), "the only directive is `%start NAME`")
        found = self._category()
        if not self._sees("#|$"):
            raise self._expected("the end of the line")
        return found

    def rules(self) -> list[FeatureRule]:
        head, place = self._category()
        if not self.take("->"):
            raise self._expected("`->`", ("no space may stand between a name and its `[`" if self._sees(r"\[") else ""))
        return self.alternatives(head, place)

    def alternatives(self, head: Structure, place: Place) -> list[FeatureRule]:
        sides: list[list[str | Structure]] = [[]]
        while not self._sees("#|$"):
            if self.take(r"\|"):
                sides.append([])
            elif word := self.take(r"""'([^']*)'|"([^"]*)\""""):
                sides[-1] += (word[1] or word[2] or "").split()
            elif self._sees("['\"]"):
                raise error_at(self._line.place(self._at), "this quote is never closed")
            else:
                category, used_at = self._category()
                self._mentions.setdefault(category.name, used_at)
                sides[-1].append(category)
        return [FeatureRule(head, tuple(side), place) for side in sides]

    def _category(self) -> tuple[Structure, Place]:
        if not self._sees(r"[\w-](?<!-(?=>))"):
            hint = "no space may stand between a name and its `[`" if self._sees(r"\[") else ""
            hint = "a feature grammar has no weights" if self._sees(r"\[[0-9.]+\]") else hint
            raise self._expected("the name of a category", hint)
        began, self._tags = self._at, {}
        category = self._structure()
        return category, self._line.place(began, len(category.name))

    def _structure(self) -> Structure:
        """`(1)NP[…]/PP`, in which either the name or the brackets may be missing."""
        self._depth += 1
        if self._depth > limits.FEATURE_NODES:
            raise error_at(self._line.place(self._at), f"this passes the limit of {limits.FEATURE_NODES} brackets")
        structure = Structure()
        tag = self.take(r"\(([0-9]+)\)")
        if tag and self._tags.setdefault(tag[1], structure) is not structure:
            raise error_at(self._place(tag), f"the tag ({tag[1]}) is given twice", f"refer to it as ->({tag[1]})")
        if name := self.take(rf"(\??{_NAME})(\[)?"):
            structure[TYPE] = Variable(name[1]) if name[1].startswith("?") else atom(name[1])
        if name[2] if name else self.take(r"\["):
            if name or self._sees(rf"\]|[+-][^0-9]|{_FEATURE}\s*(?:=|->)"):
                self._features(structure)
            else:
                structure.update({f"{position}": item for position, item in enumerate(self._items())})
                structure[LENGTH] = atom(str(len(structure)))
        elif not name:
            raise self._expected("a category")
        if self.take("/"):
            structure[SLASH] = self._structure()
        self._depth -= 1
        return structure

    def _items(self) -> Iterator[Value]:
        while not self.take(r"\]"):
            yield self._tagged() if self.take("->") else self._value()
            self._separator()

    def _features(self, structure: Structure) -> None:
        stated = set()
        while not self.take(r"\]"):
            if not (feature := self.take(_FEATURE)):
                raise self._expected("a feature or `]`")
            sign, name = feature.groups()
            if name in stated:
                raise error_at(self._place(feature), f"`{name}` is stated twice in this bracket", "keep one of them")
            if name[0] == "*" == name[-1]:
                raise error_at(self._place(feature), f"`{name}` is not read", "write a category as NAME[…]/OTHER")
            stated.add(name)
            if not sign and not self._sees("=|->"):
                raise self._expected("`=`", f"write {name}=value, +{name} or -{name}")
            self._note_spelling("", feature.start(2), name)
            value = _CONSTANTS.get(sign) or (self._value_of(name) if self.take("=") else self._tagged())
            if name == _SEMANTICS:
                self._semantics.append(self._place(feature))
            else:
                structure[name] = value
            self._separator()

    def _value_of(self, feature: str) -> Value:
        began, value = self._at, self._value()
        # In quotes it may be a word of the language, and `May` is no misspelt `may`.
        if (written := self._line.text[began : self._at].rstrip())[0].isalnum() and isinstance(value, str):
            self._note_spelling(feature, began, written)
        return value

    def _note_spelling(self, feature: str, start: int, text: str) -> None:
        self._spellings[feature, text.casefold()].setdefault(text, []).append(self._line.place(start, len(text)))

    def _separator(self) -> None:
        if not self.take(",") and not self._sees(r"\]"):
            raise self._expected("`,` or `]`")

    def _tagged(self) -> Structure:
        if not (tag := self.take(r"(?:->\s*)?\(([0-9]+)\)")):
            raise self._expected("a tag, as in ->(1)")
        if tag[1] not in self._tags:
            raise error_at(self._place(tag), f"no earlier value of this category has the tag ({tag[1]})")
        return self._tags[tag[1]]

    def _value(self) -> Value:
        if self._sees(r"(?:\([0-9]+\)\s*)?\??[\w-]*\["):
            return self._structure()
        if variable := self.take(r"\?\w+"):
            return Variable(variable[0].rstrip())
        if quoted := self.take(_QUOTED):
            return atom(re.sub(r"\\(['\"\\])", r"\1", quoted[1] or quoted[2] or ""))
        if number := self.take(r"(-?)([0-9]+)(?![\w-])"):
            return number[1] + number[2].lstrip("0") if number[2].strip("0") else "0"
        if symbol := self.take(r"(\w[\w-]*)"):
            return _CONSTANTS.get(symbol[1]) or atom(symbol[1])
        return self._formula()

    def _formula(self) -> Unevaluated:
        """Logic in angle brackets, a set or a tuple. It is only passed over."""
        place, opened = self._line.place(self._at), 0
        if self.take(r"<.*?(?<!-)>"):
            return Unevaluated(place)
        if not self._sees("[({]"):
            raise self._expected("a value")
        while piece := self.take(rf"""{_QUOTED}|<.*?(?<!-)>|[^'"<]"""):
            opened += (piece[0][0] in "({") - (piece[0][0] in ")}")
            if not opened:
                return Unevaluated(place)
        raise error_at(place, "this bracket is never closed")
