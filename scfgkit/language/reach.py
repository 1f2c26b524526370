"""Which heads lead to which."""

from collections.abc import Collection, Mapping

from scfgkit.language.program import Program

Neighbours = Mapping[str, Collection[str]]

# Enough for rules that are written mostly from the top down, or mostly from the bottom up.
_SWEEPS = 3


def called_heads(program: Program) -> dict[str, set[str]]:
    return {head: {call.name for each in rules for call in each.calls} for head, rules in program.rules.items()}


def reachable(seeds: Collection[str], neighbours: Neighbours, backwards: bool = False) -> set[str]:
    """The seeds, and all that they lead to or, if `backwards`, that lead to them."""
    if not seeds or (not backwards and _plainly_reach_all(seeds, neighbours)):
        return set(neighbours if seeds else ())
    import networkx

    graph = networkx.DiGraph(neighbours)
    layers = networkx.bfs_layers(graph.reverse(copy=False) if backwards else graph, list(seeds))
    return {head for layer in layers for head in layer}


def _plainly_reach_all(seeds: Collection[str], neighbours: Neighbours) -> bool:
    """The usual answer, shown by reading down and up the file. Importing networkx would add a third to a short run."""
    reached = set(seeds)
    for head in [*neighbours, *reversed(list(neighbours))] * _SWEEPS:
        if head in reached:
            reached.update(neighbours[head])
            if len(reached) == len(neighbours):
                return True
    return False
