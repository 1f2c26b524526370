"""Parsing one statement with Lark, into the nodes of tree.py."""

import os
import re
import sys
import threading
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from lark import Lark, Token, Transformer, UnexpectedInput, lexer, v_args

from scfgkit.language.statements import Chunk
from scfgkit.language.syntax_errors import TEMPLATES_LAST, explain, strange_character
from scfgkit.language.tree import (
    Alternative,
    Call,
    Definition,
    Directive,
    Draw,
    Expression,
    Item,
    Labelled,
    Mention,
    Name,
    Rule,
    Statement,
    TableHeading,
    WordList,
    WrittenTemplate,
)
from scfgkit.language.values import BadValue, Number, read_number, text_of
from scfgkit.plumbing.errors import GrammarError, Place, error_at
from scfgkit.plumbing.text import normalise

RESERVED_NONTERMINALS = frozenset({"for", "where", "and", "or"})
_RESERVED_NAMES = RESERVED_NONTERMINALS | {"in", "not", "if", "else", "true", "false"}

_Node = TypeVar("_Node")
_WithLastToken = tuple[_Node, Token]


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Called as Lark reduces each rule of grammar.lark, so that deep input causes no recursion."""

    chunk: Chunk

    def _place(self, token: Token) -> Place:
        return self.chunk.place(token.line or 1, token.column or 1, len(token))

    def _name(self, token: Token, reserved: frozenset[str] = _RESERVED_NAMES) -> Name:
        place = self._place(token)
        if not re.sub("[-/^]", "_", token).isidentifier():
            raise GrammarError(strange_character(place, token))
        if token in reserved:
            hint = f'a word needs quotes: "{token}"' if token.type == "NONTERMINAL" else ""
            raise error_at(place, f"`{token}` is a keyword, and cannot be a name", hint)
        return Name(str(token), place)

    def _string(self, token: Token) -> Name:
        for escape in re.finditer(r"\\(.)", token):
            if escape[1] not in "\"'\\":
                place = self._place(token)
                place = place._replace(column=place.column + escape.start(), width=2)
                raise error_at(place, f"unknown escape `{escape[0]}`", "write `\\\\` for a backslash")
        return Name(_unquoted(token), self._place(token))

    def rule(self, head: Token, parameters: tuple[Name, ...] | None, *alternatives: Alternative) -> Rule:
        name = self._name(head, RESERVED_NONTERMINALS)
        return Rule(tuple(replace(each, head=name, parameters=parameters or ()) for each in alternatives))

    def alternative(self, written: Any, weight: Any, draws: Any, where: Any, *templates: Any) -> Alternative:
        labels, items = zip(*(labelled for labelled, _ in written), strict=True)
        last = written[-1][1]
        end = self.chunk.place(last.line, last.column + len(last) - 1)
        expression, span = weight or (None, (end, end))
        return Alternative(
            items, expression, draws or (), where, (labels[0] or items[0]).place,
            weight_span=span, labels=labels if any(labels) else (), written_templates=templates,
        )  # fmt: skip

    def labelled(self, label: Token | None, read: _WithLastToken[Item | Mention]) -> _WithLastToken[Labelled]:
        return Labelled(self._name(label, RESERVED_NONTERMINALS) if label else None, read[0]), read[1]

    def template(self, name: Token, *items: _WithLastToken[Labelled]) -> WrittenTemplate:
        return WrittenTemplate(self._name(name, RESERVED_NONTERMINALS), tuple(item for item, _ in items))

    def mention(self, name: Token, text: Token | None) -> _WithLastToken[Mention]:
        if name in ("for", "where"):
            raise error_at(self._place(name), f"`{name}` is not expected here", TEMPLATES_LAST)
        if text and text.start_pos != (name.end_pos or 0) + 1:
            hint = f'write `{name}.{text}` for a text of `{name}`; a word needs quotes: "."'
            raise error_at(self._place(name), f"the `.` after `{name}` has a space beside it", hint)
        part = self._name(text, frozenset()) if text else None
        return Mention(self._name(name, RESERVED_NONTERMINALS), part), text or name

    def outputs(self, *names: Token) -> Directive:
        return Directive("outputs", tuple(self._name(name, RESERVED_NONTERMINALS) for name in names))

    def lazy(self, *names: Token) -> Directive:
        return Directive("lazy", tuple(self._name(name, RESERVED_NONTERMINALS) for name in names))

    def word_list(self, body: Expression) -> WordList:
        return WordList(body)

    def items(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    draws = arguments = items

    def weight(self, left: Token, expression: Expression, right: Token) -> tuple[Expression, tuple[Place, Place]]:
        return expression, (self._place(left), self._place(right))

    def setting(self, expression: Expression) -> Expression:
        return expression

    bound = setting

    def nonterminal_item(self, token: Token, *rest: Any) -> _WithLastToken[Call]:
        name = self._name(token, RESERVED_NONTERMINALS)
        return Call(name.text, rest[:-1], name.place), rest[-1] if rest else token

    def value_item(self, expression: Expression, brace: Token) -> _WithLastToken[Expression]:
        return expression, brace

    def literal_item(self, token: Token) -> _WithLastToken[Expression]:
        return self.string(token), token

    def draw(self, variable: Token, domain: Expression, by: Expression | None) -> Draw:
        return Draw(self._name(variable), domain, by)

    def parameters(self, *names: Token) -> tuple[Name, ...]:
        return tuple(map(self._name, names))

    def start(self, token: Token) -> Directive:
        return Directive("start", (self._name(token, RESERVED_NONTERMINALS),))

    def end(self, token: Token) -> Directive:
        return Directive("end", (self._string(token),))

    def include(self, token: Token) -> Directive:
        return Directive("include", (self._string(token),))

    def relax(self, *names: Token) -> Directive:
        return Directive("relax", self.parameters(*names))

    def param(self, name: Token, body: Expression) -> Definition:
        return Definition("param", self._name(name), (), body)

    def table(self, name: Token, file: Token | None, encoding: Token | None) -> TableHeading:
        return TableHeading(self._name(name), *(self._string(each) if each else None for each in (file, encoding)))

    def constraint(self, name: Token, parameters: tuple[Name, ...] | None, body: Expression) -> Definition:
        return Definition("constraint", self._name(name), parameters or (), body)

    def define(self, name: Token, parameters: tuple[Name, ...] | None, body: Expression) -> Definition:
        return Definition("define", self._name(name), parameters or (), body)

    def conditional(self, then: Expression, condition: Expression, otherwise: Expression) -> Expression:
        return Expression("if", then.place, condition, then, otherwise)

    def disjunction(self, *parts: Expression) -> Expression:
        return Expression("or", parts[0].place, *parts)

    def conjunction(self, *parts: Expression) -> Expression:
        return Expression("and", parts[0].place, *parts)

    def inverse(self, keyword: Token, operand: Expression) -> Expression:
        return Expression("not", self._place(keyword), operand)

    def comparison(self, *parts: Any) -> Expression:
        return Expression("compare", parts[0].place, *parts[::2], detail=parts[1::2])

    def comparator(self, token: Token | None = None) -> str:
        return "in" if token is None else "not in" if token == "not" else str(token)

    def binary(self, left: Expression, operator: Token, right: Expression) -> Expression:
        return Expression("binary", self._place(operator), left, right, detail=str(operator))

    def signed(self, sign: Token, operand: Expression) -> Expression:
        return Expression("sign", self._place(sign), operand, detail=str(sign))

    def column(self, row: Expression, name: Token) -> Expression:
        if not f"_{name}".isidentifier():  # a column's name may start with a digit
            raise GrammarError(strange_character(self._place(name), name))
        return Expression("column", self._place(name), row, detail=str(name))

    def method(self, text: Expression, name: Token, arguments: tuple[Expression, ...]) -> Expression:
        return Expression("method", self._place(name), text, *map(_with_its_spaces, arguments), detail=str(name))

    def index(self, indexed: Expression, bracket: Token, key: Expression) -> Expression:
        return Expression("index", self._touching(bracket), indexed, key)

    def slice(self, whole: Expression, bracket: Token, *bounds: Expression | None) -> Expression:
        written = {at: bound for at, bound in enumerate(bounds) if bound}
        return Expression("slice", self._touching(bracket), whole, *written.values(), detail=tuple(written))

    def _touching(self, bracket: Token) -> Place:
        place = self._place(bracket)
        if place.column == 1 or place.source_line[place.column - 2].isspace():
            hint = "a weight goes straight after the items, before `for` and `where`; an index has no space before it"
            raise error_at(place, "this looks like a weight in the wrong place", hint)
        return place

    def number(self, token: Token) -> Expression:
        try:
            return Expression("constant", self._place(token), detail=read_number(str(token)))
        except BadValue as error:
            raise error_at(self._place(token), error.message) from None

    def string(self, token: Token) -> Expression:
        return Expression("constant", self._place(token), detail=text_of(self._string(token).text))

    def name(self, token: Token) -> Expression:
        if token in ("true", "false"):
            return Expression("constant", self._place(token), detail=token == "true")
        return Expression("name", self._place(token), detail=self._name(token).text)

    def call(self, token: Token, arguments: tuple[Expression, ...]) -> Expression:
        return Expression("call", self._place(token), *arguments, detail=self._name(token).text)

    def list(self, bracket: Token, *parts: Expression) -> Expression:
        return Expression("list", self._place(bracket), *parts)


def _unquoted(string: str) -> str:
    return re.sub(r"\\(.)", r"\1", string[1:-1])


def _with_its_spaces(argument: Expression) -> Expression:
    """In `replace(" ", "_")`, the string is characters, and not a list of no words."""
    if argument.kind == "constant" and isinstance(argument.detail, str):
        return Expression("constant", argument.place, detail=_unquoted(argument.place.text))
    return argument


_BUILDER = _Builder()
_BUILDER_IN_USE = threading.Lock()


@cache
def _parser() -> Lark:
    text = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    # Where the package interegular is installed, Lark's search for clashing terminals doubles a short run.
    searches, lexer.has_interegular = getattr(lexer, "has_interegular", False), False
    # Lark keeps its tables beside the bytecode, and makes them anew if they are stale or damaged.
    folder = Path(__file__).with_name("__pycache__")
    tables = os.access(folder, os.W_OK) and str(folder / f"grammar.{sys.implementation.cache_tag}.lark")
    try:
        return Lark(text, parser="lalr", start=["rule", "declaration", "setting"], transformer=_BUILDER, cache=tables)
    finally:
        lexer.has_interegular = searches


def _parse(chunk: Chunk, start: str) -> Any:
    with _BUILDER_IN_USE:
        _BUILDER.chunk = chunk
        try:
            return _parser().parse("\n".join(chunk.lines), start=start)
        except UnexpectedInput as error:
            raise GrammarError(explain(chunk, error)) from None


def parse_statement(chunk: Chunk) -> Statement:
    return _parse(chunk, "declaration" if chunk.keyword else "rule")


def read_setting(text: str) -> object:
    """The value of `--set name=text`: a literal if it is one, else the text. `007` is a word, as in a table."""
    text = normalise(text).strip()
    if not text or "\n" in text or re.match(r"0[0-9]+$|[^\"']*#", text):
        return text
    try:
        return _literal(_parse(Chunk("--set", 1, "", [text], [text]), "setting"))
    except (GrammarError, ValueError):
        return text


def _literal(node: Expression) -> object:
    if node.kind == "constant":
        return node.detail
    if node.kind == "list":
        return [_literal(part) for part in node.parts]
    if node.kind == "sign" and isinstance(number := _literal(node.parts[0]), Number) and type(number) is not bool:
        return -number if node.detail == "-" else number
    raise ValueError("not a literal")
