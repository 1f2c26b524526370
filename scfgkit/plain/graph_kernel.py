"""The kernel that walks a graph: Tarjan's (1972) strongly connected components, without recursion."""

from typing import NamedTuple

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel


class Walk(NamedTuple):
    """By node, and all 0 at first."""

    component: Array  # from 1, in the order in which they are finished; 0 for a node that is out of reach
    level: Array
    cyclic: Array
    place: Array  # on the stack, from 1
    low: Array  # the lowest place that it is known to lead to
    stack: Array
    path: Array
    next_edge: Array
    stop_edge: Array


@kernel("graphs", patience=2, only_indexes=True)
def walk(sources: Array, targets: Array, seeds: Array, successors: Array, found: Walk) -> int:
    """From the seeds. Gives the number of components. `successors` has room for the edges."""
    component, level, cyclic, place, low = found.component, found.level, found.cyclic, found.place, found.low
    stack, path, next_edge, stop_edge = found.stack, found.path, found.next_edge, found.stop_edge
    for edge in range(len(sources)):
        stop_edge[sources[edge]] += 1
    total = count = height = 0
    for node in range(len(component)):
        next_edge[node], stop_edge[node], total = total, total, total + stop_edge[node]
    for edge in range(len(sources)):
        source = sources[edge]
        successors[stop_edge[source]] = targets[edge]
        stop_edge[source] += 1
    for seed in range(len(seeds)):
        path[0], depth = seeds[seed], 0 if place[seeds[seed]] else 1
        while depth:
            node = path[depth - 1]
            if not place[node]:
                stack[height] = node
                height += 1
                place[node] = low[node] = height
            edge, stop, highest = next_edge[node], stop_edge[node], level[node]
            while edge < stop and place[successors[edge]]:
                target = successors[edge]
                if not component[target]:
                    cyclic[node], low[node] = 1, min(low[node], low[target])
                elif level[target] >= highest:
                    highest = level[target] + 1
                edge += 1
            next_edge[node], level[node] = edge, highest
            if edge < stop:  # this edge is looked at again on the way back
                path[depth] = successors[edge]
                depth += 1
                continue
            depth -= 1
            if low[node] == place[node]:
                count += 1
                for at in range(low[node] - 1, height):
                    highest = max(highest, level[stack[at]])
                for at in range(low[node] - 1, height):
                    component[stack[at]], level[stack[at]] = count, highest
                height = low[node] - 1
    return count
