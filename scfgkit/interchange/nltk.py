"""Reading NLTK's .cfg and .pcfg notation, and the near misses that NLTK itself rejects."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from scfgkit.interchange.rules import PlainRule, PlainSource, Symbol, no_rules, read_weight
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, did_you_mean, error_at

FEATURES_HINT = 'see "Feature grammars" in docs/formats.md for how to say the same in a .grammar file'

# NLTK has no escapes, so a backslash is one only where the text would not read without it.
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<raw>'[^']*+(?<!\\)'|"[^"]*+(?<!\\)"|(?:'[^']*+'|"[^"]*+")(?=[\s|\[]|$))
    | (?P<escaped>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
    | (?P<arrow>->) | (?P<bar>\|) | (?P<weight>\[[^\]]*+\]) | (?P<comment>\#.*) | (?P<continued>\\\s*$)
    | (?P<name>(?:[^\s|\[\]'"\#\\“”‘’→-]|-(?!>)|\\(?!\s*$))++(?:'++(?=[\s|\[]|->|$))?)
    | (?P<other>\S))""",
    re.VERBOSE,
)
_TOLERANCE = 1e-6
_MOST_WARNINGS = 50


class _Token(NamedTuple):
    kind: str
    text: str
    place: Place


def read_nltk(text: str, file: str) -> PlainSource:
    written: dict[str, list[tuple[tuple[Symbol, ...], float | None, Place]]] = {}
    mentions: dict[str, Place] = {}
    errors: list[Diagnostic] = []
    start = None
    for tokens in _statements(text, file):
        try:
            if tokens[0].text.startswith("%"):
                start = _start(tokens)
            else:
                alternatives = list(_alternatives(tokens, mentions))
                written.setdefault(tokens[0].text, []).extend(alternatives)
        except GrammarError as error:
            errors += error.diagnostics
    if errors:
        raise GrammarError(*errors)
    if not written:
        raise no_rules(file, "S -> 'hello'")
    if start and start.text not in written:
        raise error_at(
            start.place, f"no rule defines the start symbol `{start.text}`", did_you_mean(start.text, written)
        )
    source = PlainSource(file, {}, start.text if start else next(iter(written)))
    source.weighted = any(weight is not None for rules in written.values() for _, weight, _ in rules)
    for head, rules in written.items():
        share = _share(head, rules, source.warnings)
        source.rules[head] = [PlainRule(side, share if weight is None else weight, at) for side, weight, at in rules]
    del source.warnings[_MOST_WARNINGS:]
    undefined = [name for name in mentions if name not in written]
    for name in undefined[:_MOST_WARNINGS]:
        hint = (len(written) < 500 and did_you_mean(name, written)) or f"a word needs quotes: '{name}'"
        message = f"no rule defines `{name}`, so the rules that use it are left out"
        if name == undefined[:_MOST_WARNINGS][-1] != undefined[-1]:
            message += f"; so too for {len(undefined) - _MOST_WARNINGS:,} more nonterminals"
        source.warnings.append(Diagnostic(mentions[name], message, hint, "warning"))
    source.take_end_marker(text)
    return source


def _statements(text: str, file: str) -> Iterator[list[_Token]]:
    tokens: list[_Token] = []
    continued = False
    for number, line in enumerate(text.split("\n"), 1):
        fresh = []
        for match in _TOKEN.finditer(line.rstrip()):
            kind = match.lastgroup or ""
            if kind != "comment":
                fresh.append(
                    _Token(kind, match[kind], Place(file, number, match.start(kind) + 1, line, len(match[kind])))
                )
            if kind == "other":
                break
        if fresh and tokens and not continued and fresh[0].kind != "bar":
            yield tokens
            tokens = []
        if fresh:
            continued = fresh[-1].kind == "continued"
            tokens += fresh[: len(fresh) - continued]
    if tokens:
        yield tokens


def _start(tokens: list[_Token]) -> _Token:
    if "".join(token.text for token in tokens[:-1]) != "%start" or tokens[-1].kind != "name":
        raise error_at(tokens[0].place, "the only directive is `%start NAME`")
    return tokens[-1]


def _alternatives(
    tokens: list[_Token], mentions: dict[str, Place]
) -> Iterator[tuple[tuple[Symbol, ...], float | None, Place]]:
    if [token.kind for token in tokens[:2]] != ["name", "arrow"]:
        culprit = tokens[tokens[0].kind == "name" and len(tokens) > 1]
        hint = FEATURES_HINT if culprit.kind == "weight" else "a rule is written `Head -> 'word' Other | …`"
        raise error_at(culprit.place, f"expected one name and then `->`, not `{culprit.text}`", hint)
    symbols: list[Symbol] = []
    weight = None
    for kind, text, place in tokens[2:]:
        if kind == "name":
            mentions.setdefault(text, place)
            symbols.append(Symbol(text, False))
        elif kind in ("raw", "escaped"):
            words = text[1:-1] if kind == "raw" else re.sub(r"\\(['\"\\])", r"\1", text[1:-1])
            symbols += [Symbol(word, True) for word in words.split()]
        elif kind == "weight" and weight is None:
            weight = read_weight(text[1:-1], place, FEATURES_HINT if re.search("[=?+]", text) else "")
        elif kind == "bar":
            yield tuple(symbols), weight, tokens[0].place
            symbols, weight = [], None
        else:
            raise _unexpected(kind, text, place)
    yield tuple(symbols), weight, tokens[0].place


def _unexpected(kind: str, text: str, place: Place) -> GrammarError:
    if kind == "weight":
        return error_at(place, "this alternative has two weights", "put `|` between alternatives")
    if text in "“”‘’":
        return error_at(place, "curly quotes are not quotes here", "use straight ones, as in 'word'")
    if text in "'\"[":
        return error_at(place, f"this {text} is never closed")
    return error_at(place, f"`{text}` is not expected here", "each rule starts a line of its own")


def _share(head: str, rules: list[tuple[tuple[Symbol, ...], float | None, Place]], warnings: list[Diagnostic]) -> float:
    """The weight of each alternative that has none: as in a .grammar file, they share what is left of 1."""
    missing = [place for _, weight, place in rules if weight is None]
    total = math.fsum(weight or 0 for _, weight, _ in rules)
    if not missing:
        if abs(total - 1) > _TOLERANCE:
            message = f"the weights of `{head}` sum to {total:.9g}, not 1"
            warnings.append(Diagnostic(rules[0][2], message, "they are scaled to sum to 1", "warning"))
        return 0.0
    message = f"an alternative of `{head}` has no weight, and the others already sum to {total:.9g}"
    if total > 1 + _TOLERANCE:
        raise error_at(missing[0], message, "give it a weight of its own")
    if total > 1 - 1e-15:
        warnings.append(Diagnostic(missing[0], message, "it is left out", "warning"))
        return 0.0
    return (1 - total) / len(missing)
