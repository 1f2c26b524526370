"""The tree of a derivation that stops at the last word read."""

from collections.abc import Iterable

from scfgkit.plain.scfg import Scfg
from scfgkit.plain.trees import Tree, category_at

TO_COME = "…"


def partial_tree(scfg: Scfg, rules: Iterable[int], read: int, arguments: bool = False) -> Tree:
    """Its words are the `read` words. What its rules have still to produce are nodes such as `VP …` and `"of" …`."""
    nodes: list[tuple[int, str, bool]] = []
    tables: list[tuple[int, str]] = []
    choices, pending = iter(rules), [(0, 0)]
    while pending:
        symbol, depth = pending.pop()
        if symbol < 0:
            word, is_read = scfg.vocabulary[scfg.leaf_word[~symbol]], len(tables) < read
            if is_read:
                tables.append((len(nodes), scfg.leaf_table[~symbol]))
            nodes.append((depth, word if is_read else f'"{word}" {TO_COME}', is_read))
            continue
        rule, name = next(choices, None), _name(scfg, symbol, arguments)
        if rule is None and not name and scfg.first_rule[symbol + 1] - scfg.first_rule[symbol] == 1:
            rule = int(scfg.first_rule[symbol])
        if rule is None:
            nodes.append((depth, f"{name or _table(scfg, symbol)} {TO_COME}".lstrip(), False))
            continue
        if name:
            nodes.append((depth, name, False))
        side = scfg.symbols[scfg.first_symbol[rule] : scfg.first_symbol[rule + 1]].tolist()
        pending += [(child, depth + 1 if name else depth) for child in reversed(side)]
    return Tree(tuple(nodes), tuple(table or category_at(nodes, at) for at, table in tables))


def _name(scfg: Scfg, nonterminal: int, arguments: bool) -> str:
    name, source = scfg.label(nonterminal)
    if not (arguments and source) or name == source:
        return source
    rest = name[len(source) :].replace(", ", ",").replace(" ", "_")
    return source + (f"[{rest[1:-1]}]" if rest.startswith("(") else rest)


def _table(scfg: Scfg, helper: int) -> str:
    """The table that a helper takes one word from, or nothing if it does anything else."""
    first, stop = scfg.first_rule[helper : helper + 2]
    symbols = scfg.symbols[scfg.first_symbol[first] : scfg.first_symbol[stop]].tolist()
    tables = {scfg.leaf_table[~symbol] if symbol < 0 else "" for symbol in symbols}
    return tables.pop() if len(tables) == 1 and len(symbols) == stop - first else ""
