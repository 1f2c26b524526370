"""Warnings for tests that probably do not test what their writer thinks."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from scfgkit.language.flow import Column, Flow, Possibility, columns_among
from scfgkit.language.program import Program
from scfgkit.language.tree import Alternative, Expression
from scfgkit.language.values import Items, Table
from scfgkit.plumbing.errors import Diagnostic, HintWithEdit, Place, choices_hint, listing, warning

_SEPARATOR = re.compile("[,;/]")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_SHORTEST_MISSPELT = 5


class _Side(NamedTuple):
    """One side of a comparison. On the right of `in`, `values` are its members."""

    node: Expression
    values: frozenset[Possibility]
    is_container: bool


class _Test(NamedTuple):
    node: Expression
    alternative: Alternative
    left: _Side
    right: _Side

    def both_ways(self) -> list[tuple[_Side, _Side]]:
        return [(self.left, self.right), (self.right, self.left)]


def doubtful_comparisons(program: Program, flow: Flow) -> Iterator[Diagnostic]:
    source = program.source
    comparisons = list(_comparisons(program, flow))
    yield from _misspelt_params(program, comparisons, flow)
    # What an including file has replaced may leave an included test idle on purpose.
    own = [each for each in comparisons if not source.replaces_included or each.node.place.file in source.own_files]
    # A constraint is written in at each use, and a comparison in it is idle only if it is so at all of them.
    doubts: defaultdict[tuple[Place, Place], list[Diagnostic | None]] = defaultdict(list)
    for comparison in own:
        for left, right, doubt in _idle(comparison, flow):
            doubts[left.place, right.place].append(doubt)
    yield from (found[0] for found in doubts.values() if found[0] and all(found))
    yield from _mistyped_cells(program, comparisons, flow)


def _comparisons(program: Program, flow: Flow) -> Iterator[_Test]:
    for alternative in program.alternatives():
        for node in (node for node in alternative.nodes() if node.kind == "compare"):
            for operator, (left, right) in zip(node.detail, pairwise(node.parts), strict=True):
                if operator in ("==", "!=", "in", "not in"):
                    contains = operator.endswith("in")
                    values = flow.members(right, alternative) if contains else flow.values(right, alternative)
                    sides = _Side(left, flow.values(left, alternative), False), _Side(right, values, contains)
                    yield _Test(node, alternative, *sides)


def _idle(comparison: _Test, flow: Flow) -> Iterator[tuple[Expression, Expression, Diagnostic | None]]:
    node, alternative, left, right = comparison
    lefts = flow.tables(left.node, alternative)
    rights = set() if right.is_container else flow.tables(right.node, alternative)
    rights = {right.node.detail} if isinstance(right.node.detail, Table) else rights
    if lefts and rights:
        message = f"rows of different tables ({listing(sorted(t.name for t in lefts | rights))}) are never equal"
        doubt = None if lefts & rights else warning(node.place, message, "compare their cells instead")
        yield left.node, right.node, doubt
    for cells, other in comparison.both_ways():
        for literal in other.node.parts if other.node.kind == "list" else [other.node]:
            if literal.kind == "constant" and isinstance(literal.detail, str) and not literal.uses_param:
                yield cells.node, literal, _absent_word(flow.values(cells.node, alternative), literal, flow)


def _absent_word(possible: frozenset[Possibility], literal: Expression, flow: Flow) -> Diagnostic | None:
    if not possible or not all(isinstance(each, Column | Table) for each in possible):
        return None
    held = flow.known_texts(possible)
    for word in literal.detail.split():
        if word not in held:
            hint = choices_hint(word, sorted(text for text in held if text and " " not in text), "words there")
            names = listing(map(str, columns_among(possible)))
            return warning(literal.place, f'no cell of {names} holds "{word}"', hint)
    return None


def _mistyped_cells(program: Program, comparisons: list[_Test], flow: Flow) -> Iterator[Diagnostic]:
    """Cells that miss what they are tested against only by their punctuation or case."""
    partners: defaultdict[Column, set[Possibility]] = defaultdict(set)
    lists: set[Column] = set()
    for comparison in comparisons:
        for side, other in comparison.both_ways():
            if not all(isinstance(each, Table) for each in side.values | other.values):
                for column in columns_among(side.values):
                    partners[column] |= other.values
            if side.is_container:
                lists.update(each for each in side.values if isinstance(each, Column))
    domains = {
        each
        for alternative in program.alternatives()
        for draw in alternative.draws
        for each in flow.members(draw.domain, alternative)
        if isinstance(each, Column)
    }
    said: set[Hashable] = set()
    tested = {column: flow.known_texts(frozenset(values)) for column, values in partners.items()}
    # Where two columns differ in case, the one that differs from itself, or else has the capitals, is to blame.
    blamed = sorted((each for column in tested for each in _near_misses(column, tested[column], flow)), key=_blame)
    for miss in blamed:
        if (pair := frozenset([miss.word, miss.meant])) not in said:
            said.add(pair)
            message = f'`{miss.word}` in `{miss.column}` is not "{miss.meant}", which it is tested against'
            yield warning(_place_of(miss.word, miss.column), message, _did_you_mean(miss.word, miss.meant))
    for column in sorted(tested.keys() | domains, key=str):
        yield from _separators(column, tested.get(column, set()), column in lists, column in domains)


class _Miss(NamedTuple):
    column: Column
    word: str
    meant: str
    beside_meant: bool


def _blame(miss: _Miss) -> tuple[bool, bool, str, str]:
    return not miss.beside_meant, miss.word == _folded(miss.word), str(miss.column), miss.word


def _folded(word: str) -> str:
    return word.casefold().removesuffix(".") or word


def _near_misses(column: Column, tested: set[str], flow: Flow) -> Iterator[_Miss]:
    held = flow.held(column)
    # Among the words themselves, case makes another word: `May` is not a misspelt `may`.
    if held <= tested or (column == Column.first_of(column.table) and column.name.casefold() == "word"):
        return
    meant = {_folded(text): text for text in sorted(tested)}
    for word in held - tested:
        if " " not in word and (text := meant.get(_folded(word))):
            yield _Miss(column, word, text, text in held)


def _separators(column: Column, tested: set[str], is_list: bool, is_domain: bool) -> Iterator[Diagnostic]:
    suspects = []
    for cell in dict.fromkeys(filter(_SEPARATOR.search, column.table.column(column.name))):
        for word in cell.split():
            pieces = [piece for piece in _SEPARATOR.split(word) if _ALPHANUMERIC.search(piece)]
            if cell in tested or word in tested or not pieces or pieces == [word]:
                continue
            parts_values = word[-1] in ",;" or (len(pieces) > 1 and "/" not in word)
            if tested.intersection(pieces) or (is_list and parts_values) or (is_domain and _in_series(word, cell)):
                suspects.append((cell, word))
                break
    if suspects:
        (cell, word), others = suspects[0], len(suspects) - 1
        message = f"in the cell `{cell}` of `{column}`, `{word}` is one value, with its punctuation"
        spaced = " ".join(_SEPARATOR.sub(" ", cell).split())
        hint = f"only spaces part the values of a cell: write `{spaced}`" + (
            f"; {others:,} more like it" if others else ""
        )
        yield warning(_place_of(cell, column), message, HintWithEdit.of(hint, cell, spaced))


def _in_series(word: str, cell: str) -> bool:
    """For values that are only drawn, where `and/or` and `1,5` are words."""
    return (word[-1] in ",;/" and word != cell) or bool(re.search(r"[^\W\d][,;]\w", word))


def _place_of(text: str, column: Column) -> Place:
    position = column.table.columns[column.name]
    row = next(row for row in column.table.rows if text == row.cells[position] or text in row.cells[position].split())
    return row.place_of(position)


def _did_you_mean(wrong: str, right: str) -> HintWithEdit:
    return HintWithEdit.of(f"did you mean `{right}`?", wrong, right)


def _misspelt_params(program: Program, comparisons: list[_Test], flow: Flow) -> Iterator[Diagnostic]:
    for name, value in program.params.items():
        texts = [each for each in (value if isinstance(value, Items) else [value]) if isinstance(each, str)]
        for word in dict.fromkeys([*texts, *(word for text in texts for word in text.split())]):
            tests = [other for each in comparisons for side, other in each.both_ways() if word in side.values]
            known = [(other, flow.known_texts(other.values)) for other in tests]
            if any(word in choices for _, choices in known):
                continue
            for other, choices in known:
                if meant := next(_slips(word, choices), None):
                    message = f'param `{name}` is "{word}", which is not the "{meant}" that it is tested against here'
                    yield warning(other.node.place, message, f"did you mean `{name}={meant}`?")
                    break


def _slips(word: str, choices: Collection[str]) -> Iterator[str]:
    """The choices that the word is a slip for. `sov` beside `svo`, or `type2` beside `type1`, is another choice."""
    from rapidfuzz.distance import OSA

    letters = _letters(word)
    for choice in sorted(choices) if letters else ():
        meant = _letters(choice)
        if letters == meant and (word[0].isalnum(), word[-1] in "+-") == (choice[0].isalnum(), choice[-1] in "+-"):
            yield choice
        elif OSA.distance(letters, meant) == 1 and letters[:1] == meant[:1] and (letters + meant).isalpha():
            differs_at_end = len(letters) == len(meant) and letters[:-1] == meant[:-1]
            stutters = len(meant) > 2 and letters in _with_a_letter_doubled(meant)
            if stutters or (len(meant) >= _SHORTEST_MISSPELT and not differs_at_end):
                yield choice


def _letters(text: str) -> str:
    """Without case, and without the marks that join or end words."""
    return re.sub(r"[-_.,;'\"\s]", "", text.casefold())


def _with_a_letter_doubled(text: str) -> Iterable[str]:
    return (text[: at + 1] + text[at:] for at in range(len(text)))
