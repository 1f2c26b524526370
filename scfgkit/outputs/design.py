"""A factorial design: items in several conditions, cut into regions, as a table, a SyntaxGym suite or lists."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import count, pairwise, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from scfgkit.corpora.sentences import Sentence, split
from scfgkit.outputs.tracing import end_to_end
from scfgkit.outputs.writing import Writer
from scfgkit.plumbing.errors import ScfgError, whole_number
from scfgkit.plumbing.notebook import data_frame, html_table

if TYPE_CHECKING:
    import pandas

TABLE_COLUMNS = ("item", "condition", "region", "text")
_LONGEST_RUN = 2

# The name and the text of each region, in reading order.
Regions = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Design:
    """Each of the `items` maps the conditions to their regions, which are pairs of a name and a text.

    >>> design = scfgkit.load("attraction").design(4)
    >>> len(design.suite()["items"])
    4
    """

    conditions: tuple[str, ...]
    items: tuple[Mapping[str, Regions], ...]

    def rows(self) -> list[dict[str, str | int]]:
        """The table of `scfg items`."""
        return [
            dict(zip(TABLE_COLUMNS, (number, condition, *region), strict=True))
            for number, item in enumerate(self.items, 1)
            for condition, regions in item.items()
            for region in regions
        ]

    def to_frame(self) -> "pandas.DataFrame":
        """The same, as a pandas frame."""
        return data_frame(self.rows(), columns=TABLE_COLUMNS)

    def _repr_html_(self) -> str:
        return html_table(TABLE_COLUMNS, (tuple(row.values()) for row in self.rows()))

    def suite(self, name: str = "items") -> dict[str, object]:
        """As SyntaxGym's JSON, under this `name`, with no predictions."""
        names, numbers = merged_order({_names(regions): None for item in self.items for regions in item.values()})

        def written(regions: Regions) -> list[dict[str, Any]]:
            texts = dict(zip(numbers[_names(regions)], (text for _, text in regions), strict=True))
            return [{"region_number": at + 1, "content": texts.get(at, "")} for at in range(len(names))]

        return {
            "meta": {"name": name, "metric": "sum"},
            "region_meta": {str(number): each for number, each in enumerate(names, 1)},
            "predictions": [],
            "items": [
                {
                    "item_number": number,
                    "conditions": [{"condition_name": c, "regions": written(regions)} for c, regions in item.items()],
                }
                for number, item in enumerate(self.items, 1)
            ],
        }

    def lists(self, seed: int = 0, fillers: Iterable[Sentence] = ()) -> list[dict[str, object]]:
        """A Latin square: a list for each condition, with every item once and all `fillers`, shuffled by the `seed`.

        No three items in a row have one condition. Each region has a column `region_NAME`, in reading order, and a
        filler stands whole in the first.
        """
        if isinstance(fillers, str):
            raise ScfgError("`fillers` must be a list of sentences, not one string")
        names, places = merged_order({_names(regions): None for item in self.items for regions in item.values()})
        columns = _region_columns(names)

        def trial(item: object, condition: str, texts: Mapping[int, str]) -> dict[str, Any]:
            whole = {"item": item, "condition": condition, "sentence": " ".join(filter(None, texts.values()))}
            return whole | {column: texts.get(at, "") for at, column in enumerate(columns)}

        padding = [trial(f"filler-{at}", "filler", {0: " ".join(split(each))}) for at, each in enumerate(fillers, 1)]
        rows = []
        for number in range(len(self.conditions)):
            random = np.random.default_rng([whole_number("seed", seed, most=np.inf), number, 1])
            trials = []
            for at in _without_runs(random.permutation(len(self.items)).tolist(), len(self.conditions)):
                condition = self.conditions[(at + number) % len(self.conditions)]
                regions = self.items[at][condition]
                texts = dict(zip(places[_names(regions)], (text for _, text in regions), strict=True))
                trials.append(trial(at + 1, condition, texts))
            shuffled = iter([padding[at] for at in random.permutation(len(padding))])
            order: list[dict[str, Any]] = []
            for at, gap in enumerate(_gaps(len(trials), len(padding), random)):
                order += [*(next(shuffled) for _ in range(gap)), *trials[at : at + 1]]
            rows += [{"list": number + 1, "trial": at} | each for at, each in enumerate(order, 1)]
        return rows


def design_of(writer: Writer, derivations: Sequence[Sequence[int]], conditions: tuple[str, ...]) -> Design:
    """From derivations of the unmerged grammar."""
    tracer = writer.tracer
    ending = (("end", tracer.provenance.end),) if tracer.provenance.prints_end else ()
    frames = tracer.frames(*end_to_end(derivations), "unmerged")
    starts = [tracer.layouts[number].alternative for number in frames.tape[frames.roots[:-1]].tolist()]
    # A region that an alternative lacks is empty in it.
    texts = list({(c, at): None for each in starts for c in conditions for at in range(len(each.templates[c].regions))})
    items = []
    for start, words in zip(starts, writer.words(frames, texts) if texts else (), strict=True):
        text = dict(zip(texts, map(" ".join, words), strict=True))
        regions = ([(each.name, text[c, at]) for at, each in enumerate(start.templates[c].regions)] for c in conditions)
        items.append({c: (*own, *ending) for c, own in zip(conditions, regions, strict=True)})
    return Design(conditions, tuple(items))


def _names(regions: Regions) -> tuple[str, ...]:
    return tuple(name for name, _ in regions)


def merged_order(orders: Iterable[tuple[str, ...]]) -> tuple[list[str], dict[tuple[str, ...], Sequence[int]]]:
    """One order for all the regions, as a suite or a plot needs: its names, and where each order's regions stand in it.

    Regions are matched by name or, if the orders contradict one another, by position.
    """
    keyed = {}
    sorter: TopologicalSorter[tuple[str, int]] = TopologicalSorter()
    for order in orders:
        keyed[order] = [(name, order[:at].count(name)) for at, name in enumerate(order)]
        for earlier, later in pairwise(keyed[order]):
            sorter.add(later, earlier)
        for only in keyed[order][:1]:
            sorter.add(only)
    try:
        merged = list(sorter.static_order())
    except CycleError:
        names = ["/".join(filter(None, dict.fromkeys(column))) for column in zip_longest(*keyed)]
        return names, {order: range(len(order)) for order in keyed}
    return [name for name, _ in merged], {order: list(map(merged.index, keys)) for order, keys in keyed.items()}


def _region_columns(names: Sequence[str]) -> list[str]:
    columns: list[str] = []
    for name in names:
        numbered = (f"region_{name}" + (f"_{number}" if number > 1 else "") for number in count(1))
        columns.append(next(column for column in numbered if column not in columns))
    return columns


def _without_runs(items: list[int], conditions: int) -> list[int]:
    """The same order, except that an item waits while it would make too long a run, then or later."""
    waiting: dict[int, deque[tuple[int, int]]] = defaultdict(deque)
    for rank, item in enumerate(items):
        waiting[item % conditions].append((rank, item))
    order: list[int] = []
    last, run = -1, 0

    def can_come(kind: int) -> bool:
        length, left = run + 1 if kind == last else 1, len(items) - len(order) - 1
        rest = ((len(queue) - (other == kind), length * (other == kind)) for other, queue in waiting.items())
        return length <= _LONGEST_RUN and all(own + used <= _LONGEST_RUN * (left - own + 1) for own, used in rest)

    while len(order) < len(items):
        kinds = sorted(filter(waiting.get, waiting), key=lambda kind: waiting[kind][0])
        kind = next(filter(can_come, kinds), kinds[0])
        last, run = kind, run + 1 if kind == last else 1
        order.append(waiting[kind].popleft()[1])
    return order


def _gaps(items: int, fillers: int, random: np.random.Generator) -> list[int]:
    """How many fillers stand before each item, and after the last: one between any two, and the rest evenly."""
    inner = (1 + random.permutation(max(items - 1, 0)))[:fillers].tolist()
    rest = np.resize(random.permutation(items + 1), fillers - len(inner)).tolist()
    counts = Counter(inner + rest)
    return [counts[gap] for gap in range(items + 1)]
