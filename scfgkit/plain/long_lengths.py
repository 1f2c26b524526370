"""Conditioning on length by a table of weights, where the intersection would be too large."""

from scfgkit.plain.binary import assemble, at, binarise
from scfgkit.plain.graphs import reachable
from scfgkit.plain.intersection import Bounds, check_finitely_many, split_by_length
from scfgkit.plain.length_table import LengthTable
from scfgkit.plain.partition import log_partition
from scfgkit.plain.scfg import NOTHING, Scfg, log_sums
from scfgkit.plumbing import limits


def length_table(scfg: Scfg, bounds: Bounds, max_rules: int, is_uniform: bool) -> tuple[Scfg, LengthTable]:
    """The same grammar in the form that the table needs, and the table. If `is_uniform`, it counts derivations."""
    if scfg.lengths.min() == 0:
        scfg = split_by_length(scfg, 1, limits.CONDITIONED_RULES_PER_RULE * max_rules)
    else:
        scfg = assemble(scfg, binarise(scfg), 0)
    rules = binarise(scfg)
    heads, children = rules.edges()
    is_empty = ~reachable(rules.size, children, heads, rules.head[(rules.left < NOTHING) | (rules.right < NOTHING)])
    left_empty, right_empty = (at(is_empty, side, False, True) for side in (rules.left, rules.right))
    if is_uniform:
        rules = rules._replace(log_weight=rules.log_ways)
        check_finitely_many(rules.select(left_empty | right_empty))
        log_empty = log_partition(rules.select(left_empty & right_empty))
    else:
        log_empty = log_sums(
            rules.head[left_empty & right_empty], rules.log_weight[left_empty & right_empty], rules.size
        )
    return scfg, LengthTable(rules, log_empty, max(bounds[0], 0), bounds[1])
