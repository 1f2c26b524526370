"""Warnings for the alternatives and rows that can never be chosen, unless something was meant to switch them off."""

from collections.abc import Iterator

from scfgkit.compiler.classes import RowClass
from scfgkit.language.program import Program
from scfgkit.language.reach import called_heads, reachable
from scfgkit.language.tree import Alternative
from scfgkit.language.values import Row, Table, show
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.scfg import Label
from scfgkit.plumbing.errors import Diagnostic, listing, warning


def never_chosen(program: Program, pruned: Draft) -> Iterator[Diagnostic]:
    chosen: set[Alternative | tuple[Table, int]] = set()
    for witness in {option.witness for options in pruned.options for option in options}:
        if isinstance(witness, Row):
            rows = [row for row, _ in witness.members] if isinstance(witness, RowClass) else [witness]
            chosen.update((row.table, row.rank) for row in rows)
        elif isinstance(witness, Alternative):
            chosen.add(witness)
    in_use = {label.source for label, options in zip(pruned.labels, pruned.options, strict=True) if options}
    unused = {alternative for alternative in program.alternatives() if alternative not in chosen}
    own_files = program.source.own_files
    suspects = {each for each in unused if each.head.text in in_use and each.place.file in own_files}
    adjustable = _adjustable(program, unused, suspects) if unused else set()
    for alternative in suspects - adjustable:
        hint = "its weight is 0, its `where` never holds, or it leads to a nonterminal that cannot end"
        yield warning(alternative.place, f"this alternative of `{alternative.head.text}` can never be chosen", hint)
    if program.start == program.source.start_name and not (unused & adjustable):
        for table in _drawn_tables(program):
            rows = [row for row in table.rows if (table, row.rank) not in chosen and row.place.file in own_files]
            if rows:
                which = "row" if len(rows) == 1 else "rows"
                message = f"the {which} {listing(map(show, rows))} of table `{table.name}` can never be chosen"
                yield warning(
                    rows[0].place, message, "its weight is 0, or no sentence that uses it meets the constraints"
                )


def _adjustable(program: Program, unused: set[Alternative], suspects: set[Alternative]) -> set[Alternative]:
    """The alternatives whose fate may hang on a param, a `relax` or the choice of start."""
    direct = {a for a in program.alternatives() if any(expression.uses_param for expression in a.expressions())}
    with_share = {a.head.text for a in direct if (a.weight and a.weight.uses_param) or a.switch}
    weighted_live = {head for head in with_share if any(not a.weight and a not in unused for a in program.rules[head])}
    adjustable = direct | {a for head in with_share - weighted_live for a in program.rules[head] if not a.weight}
    plainly = adjustable - _hopeless(program, unused & adjustable)
    if suspects <= plainly and unused & plainly:  # the usual case, which needs no graph
        return plainly
    callees = called_heads(program)
    sources = {alternative.head.text for alternative in direct} | ({program.start} - {program.source.start_name})
    below = reachable(sources, callees)
    adjustable |= {a for a in program.alternatives() if a.parameters and a.head.text in below}
    above = reachable({alternative.head.text for alternative in adjustable & unused}, callees, backwards=True)
    adjustable |= {a for a in program.alternatives() if any(call.name in above for call in a.calls)}
    return adjustable - _hopeless(program, unused & adjustable)


def _hopeless(program: Program, suspects: set[Alternative]) -> set[Alternative]:
    """Those that no setting could save: their weight is a written 0, or they lead to a recursion with no way out."""
    if not suspects:
        return set()
    numbers = {head: number for number, head in enumerate(program.rules)}
    skeleton = Draft()
    for head, alternatives in program.rules.items():
        sides = [tuple(numbers[call.name] for call in alternative.calls) for alternative in alternatives]
        skeleton.nonterminal(Label(head, head), [Option(side, 1) for side in sides])
    ends = skeleton.can_end()
    return {
        a
        for a in suspects
        if (a.weight and a.weight.kind == "constant" and a.weight.detail == 0 and not a.weight.uses_param)
        or not all(ends[numbers[call.name]] for call in a.calls)
    }


def _drawn_tables(program: Program) -> set[Table]:
    """The tables that are only ever drawn from, where no param has a say in any draw or test."""
    drawn: list[Table] = []
    mentioned: list[Table] = []
    for alternative in program.alternatives():
        selecting = [alternative.where, *(part for draw in alternative.draws for part in (draw.domain, draw.by))]
        passed = [argument for call in alternative.calls for argument in call.arguments]
        if any(part.uses_param for part in selecting + passed if part):
            return set()
        drawn += [draw.domain.detail for draw in alternative.draws if isinstance(draw.domain.detail, Table)]
        mentioned += [node.detail for node in alternative.nodes() if isinstance(node.detail, Table)]
    return {table for table in set(drawn) if drawn.count(table) == mentioned.count(table)}
