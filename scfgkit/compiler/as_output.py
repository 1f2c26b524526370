"""The grammar of an output: each alternative with a template in place of its items.

A nonterminal becomes one for each text that is asked of it, named as in `VP.aux`. One that a template leaves out stays
as a silent copy, `VP.`, so the derivations, and with them dead options, counts and even draws, are those of the source.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from scfgkit.language.program import Program
from scfgkit.language.tree import SENTENCE, Alternative, Call, Expression, Item, ItemText, Name, Piece, Region, Template
from scfgkit.plumbing.errors import GrammarError, error_at

_SILENT = ""


class _Asked(NamedTuple):
    head: str
    text: str
    is_last: bool  # whether it ends the output, so that an end marker may stand at its end

    @property
    def name(self) -> str:
        return f"{self.head}.{self.text}{'.' * self.is_last}"


def source_name(nonterminal: str) -> str:
    """No name in a source holds a full stop."""
    return nonterminal.partition(".")[0]


def pieces_of(alternative: Alternative, text: str) -> list[Piece]:
    """What makes up a text. In the grammar of an output, even the sentence has a template."""
    if text in alternative.templates:
        return alternative.templates[text].pieces
    return [ItemText(at, SENTENCE, item.place) for at, item in enumerate(alternative.items)]


def expressions_of(
    rules: Mapping[str, Sequence[Alternative]], start: str, output: str
) -> Iterator[tuple[Alternative, Expression]]:
    """Those whose words can reach the output."""
    asked = [(start, output)]
    for head, text in asked:
        for alternative in rules.get(head, ()):
            for piece in pieces_of(alternative, text):
                item = piece if isinstance(piece, Expression) else alternative.items[piece.item]
                if not isinstance(item, Call):
                    yield alternative, item
                elif isinstance(piece, ItemText) and (item.name, piece.name) not in asked:
                    asked.append((item.name, piece.name))


def as_output(program: Program, output: str, live: Collection[object]) -> Program:
    """Raises GrammarError at a template that keeps the output from being context-free, in a `live` alternative."""
    has_marker = any(
        program.end in _constant_words(each) for a in program.alternatives() for each in a.template_expressions()
    )
    start = _Asked(program.start, output, has_marker)
    rules: dict[str, list[Alternative]] = {}
    pending = [start]
    while pending:
        if (asked := pending.pop()).name not in rules:
            rules[asked.name] = [
                _rewritten(each, asked, asked.text if each in live else _SILENT, program.end, pending)
                for each in program.rules[asked.head]
            ]
    return replace(program, rules=rules, start=start.name)


def _rewritten(alternative: Alternative, asked: _Asked, text: str, end: str, pending: list[_Asked]) -> Alternative:
    if (template := alternative.templates.get(text)) and template.late_variables:
        raise error_at(template.place, f"the template `{text}` calls `{'position' if template.positions else 'words'}`")
    pieces = [] if text == _SILENT else pieces_of(alternative, text)
    used = {piece.item for piece in pieces if isinstance(piece, ItemText)}
    silent = [
        ItemText(at, _SILENT, item.place)
        for at, item in enumerate(alternative.items)
        if isinstance(item, Call) and at not in used
    ]
    items: list[Item] = []
    moved: dict[int, int] = {}
    for at, piece in enumerate([*pieces, *silent], 1):
        is_last = asked.is_last and at == len(pieces)
        item = piece if isinstance(piece, Expression) else alternative.items[piece.item]
        if isinstance(item, Expression):
            items.append(_words(item, text, end, is_last))
        elif isinstance(piece, ItemText):
            if piece.item in moved:
                raise _used_twice(alternative.templates[text], item)
            moved[piece.item] = len(items)
            pending.append(_Asked(item.name, piece.name, is_last))
            items.append(replace(item, name=pending[-1].name))
    return replace(
        alternative,
        items=tuple(items),
        draws=tuple(map(replace, alternative.draws)),  # the compiler tells draws apart by identity
        head=Name(asked.name, alternative.head.place),
        templates={each.name: each for each in _moved_templates(alternative, moved)},
    )


def _used_twice(template: Template, call: Call) -> GrammarError:
    return error_at(template.place, f"the template `{template.name}` uses its `{call.name}` twice")


def _constant_words(node: Expression) -> list[str]:
    return node.detail.split() if node.kind == "constant" and isinstance(node.detail, str) else []


def _words(node: Expression, text: str, end: str, is_last: bool) -> Expression:
    """A node of its own, less an end marker that closes the output anyway."""
    words, detail = _constant_words(node), node.detail
    if is_last and words[-1:] == [end]:
        words.pop()
        detail = " ".join(words)
    if end in words:
        raise error_at(node.place, f'the template `{text}` puts the end marker "{end}" before the end')
    return Expression(node.kind, node.place, *node.parts, detail=detail, uses_param=node.uses_param)


def _moved_templates(alternative: Alternative, moved: dict[int, int]) -> Iterator[Template]:
    """The same texts from the new items, so that one output can be translated into the others."""

    def follow(piece: Piece) -> Piece:
        if isinstance(piece, Expression):
            return piece
        item = alternative.items[piece.item]
        return item if isinstance(item, Expression) else replace(piece, item=moved[piece.item])

    whole = Region(SENTENCE, tuple(pieces_of(alternative, SENTENCE)), alternative.place)
    for template in [Template(SENTENCE, alternative.place, (whole,), {}), *alternative.templates.values()]:
        regions = (replace(region, pieces=tuple(map(follow, region.pieces))) for region in template.regions)
        yield replace(template, regions=tuple(regions))
