"""Reading NLTK's .cfg and .pcfg notation, what it prints, and the near misses that NLTK itself rejects."""

import re
from contextlib import suppress

from scfgkit.interchange.collector import NLTK, PRINTED, Collector, Written
from scfgkit.interchange.comments import read_comments, read_labels
from scfgkit.interchange.nltk_tokens import POUND_RULE, Joined, Scanner, Token
from scfgkit.interchange.rules import PlainSource, Symbol, no_rules, read_weight
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, error_at, keeping, warning

_FEATURES_HINT = "if these are features, name the file .fcfg"
_ESCAPE = re.compile(r"""\\(['"\\])""")
_PYTHON_ESCAPE = re.compile(r"""\\(?:['"\\nrt]|x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4}|U00(?:0[1-9a-f]|10)[0-9a-f]{4})""")


def read_nltk(text: str, file: str) -> PlainSource:
    return _Reader(text, file).read()


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file, self._lines = text, file, text.split("\n")
        self._header = PRINTED.match(text)
        self._labels = read_labels(text)
        self._collector = Collector(file, NLTK)
        self._start: Token | None = None
        self._symbols: dict[tuple[str, str], tuple[Symbol, ...]] = {}

    def read(self) -> PlainSource:
        scanner, index = Scanner(self._lines, bool(self._header)), 0
        if self._header:
            index = self._text.count("\n", 0, self._header.start(1)) + 1
            self._start = ("name", self._header[1], index - 1, self._lines[index - 1].index("= ") + 2)
        errors: list[Diagnostic] = []
        while index < len(self._lines):
            tokens, index = scanner.statement(index)
            try:
                self._take(tokens)
            except GrammarError as error:
                # Where the two differ, as on `A'|'`, NLTK's own reading is the second choice.
                joined = Joined(self._file, self._lines, tokens[0][2])
                with suppress(GrammarError):
                    self._take(joined.tokens())
                    index = joined.stop
                    continue
                errors += error.diagnostics
                index = max(index, joined.stop)
        warnings = [] if "#" in scanner.labels else self._lost_pound_rule()
        with keeping(warnings):
            if errors:
                raise GrammarError(*errors)
            if not self._collector.rules:
                raise no_rules(self._file, "S -> 'hello'")
            start = self._start
            source = self._collector.source(start and self._name(start), start and self._place(start))
            warnings += source.warnings
            source.warnings = warnings
            return read_comments(source, self._text)

    def _place(self, token: Token) -> Place:
        _, text, line, column = token
        return Place(self._file, line + 1, column + 1, self._lines[line], len(text))

    def _name(self, token: Token) -> str:
        return self._labels.get(token[1], token[1])

    def _take(self, tokens: list[Token]) -> None:
        """One statement, whole or not at all."""
        if not tokens:
            return
        if tokens[0][1].startswith("%"):
            if "".join(token[1] for token in tokens[:-1]) != "%start" or tokens[-1][0] != "name":
                raise error_at(self._place(tokens[0]), "the only directive is `%start NAME`")
            self._start = tokens[-1]
            return
        for rule in self._alternatives(tokens):
            self._collector.add(self._name(tokens[0]), rule)
        mentions = self._collector.mentions
        for token in tokens[2:]:
            if token[0] == "name" and (name := self._name(token)) not in mentions:
                mentions[name] = self._place(token)

    def _alternatives(self, tokens: list[Token]) -> list[Written]:
        if len(tokens) < 2 or (tokens[0][0], tokens[1][0]) != ("name", "arrow"):
            culprit = tokens[tokens[0][0] == "name" and len(tokens) > 1]
            hint = _FEATURES_HINT if culprit[0] == "weight" else "a rule is written `Head -> 'word' Other | …`"
            raise error_at(self._place(culprit), f"expected one name and then `->`, not `{culprit[1]}`", hint)
        place, rules = self._place(tokens[0]), []
        symbols: list[Symbol] = []
        weight, weight_place, last = None, None, tokens[1]
        for token in [*tokens[2:], ("bar", "", 0, 0)]:
            kind, text, line, column = token
            if kind in ("name", "raw", "escaped"):
                symbols += self._symbols.get((kind, text)) or self._new_symbols(token)
            elif kind == "weight" and weight is None:
                number = text[1:-1].strip()
                weight_place = self._place((kind, number, line, column + text.index(number)))
                weight = read_weight(number, weight_place, _FEATURES_HINT if re.search("[=?+]", text) else "")
            elif kind == "bar":
                weight_place = weight_place or self._place((kind, "", last[2], last[3] + len(last[1])))
                rules.append(Written(tuple(symbols), weight, place, weight_place))
                symbols, weight, weight_place = [], None, None
            else:
                raise _unexpected(kind, text, self._place(token))
            last = token
        return rules

    def _new_symbols(self, token: Token) -> tuple[Symbol, ...]:
        kind, text, *_ = token
        if kind == "name":
            symbols: tuple[Symbol, ...] = (Symbol(self._name(token), False),)
        else:
            words = text[1:-1]
            if self._header:
                words = _PYTHON_ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), words)
            elif kind == "escaped":
                words = _ESCAPE.sub(r"\1", words)
            symbols = tuple(Symbol(word, True) for word in words.split())
        self._symbols[kind, text] = symbols
        return symbols

    def _lost_pound_rule(self) -> list[Diagnostic]:
        message = "`#` begins a comment, so this rule is lost, and so is what follows a `#` in other rules"
        return [
            warning(self._place(("name", "#", index, line.index("#"))), message, "give this nonterminal another name")
            for index, line in enumerate(self._lines)
            if POUND_RULE.match(line)
        ]


def _unexpected(kind: str, text: str, place: Place) -> GrammarError:
    if kind == "weight":
        return error_at(place, "this alternative has two weights", "put `|` between alternatives")
    if text in "“”‘’":
        return error_at(place, "curly quotes are not quotes here", "use straight ones, as in 'word'")
    if text in "'\"[":
        return error_at(place, f"this {text} is never closed")
    return error_at(place, f"`{text}` is not expected here", "each rule starts a line of its own")
