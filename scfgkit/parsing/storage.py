"""The arrays that the chart kernels work in.

Column k follows k words. Its *items* are the rules in progress there, each with its forward probability given those
words. Once the next word is known, the column gets a *node* for each predicted symbol that can begin with that word,
and under each node an *entry* for everything that waits on it. Items and entries are sorted by origin, latest first.
The columns form a stack, so sentences with a common prefix share them.
"""

from typing import Any, NamedTuple

import numpy as np

from scfgkit.parsing.agenda import new_agenda
from scfgkit.parsing.tables import Tables
from scfgkit.plain.scfg import Array

# Positions in Scratch.counters.
PREDICTED_COLUMN, PREDICTED_SYMBOLS, ACTIVE_STATES, WORK = range(4)
# Positions in Job.progress.
SENTENCE, DEPTH, RESUMES = range(3)
# What a step can come to. After a negative one the scratch arrays must be replaced.
DONE, IMPOSSIBLE, PAUSED = 0, 1, 2
OUT_OF_RANGE, ITEMS_FULL, ENTRIES_FULL, NODES_FULL, TOO_LONG = -1, -2, -3, -4, -5


class Job(NamedTuple):
    """Sentences of terminals, with -1 for an unknown word, to be read in `order`, going on from `progress`."""

    tokens: Array
    offsets: Array
    order: Array
    progress: Array


class Reading(NamedTuple):
    """By token. An impossible word has -inf; after it come nan, nan and rows of zeros. What was not asked is empty."""

    log_probabilities: Array
    entropies: Array  # in nats
    rows: Array  # of the last len(rows) tokens, over words or over terminals


class Columns(NamedTuple):
    word: Array
    first_item: Array
    first_node: Array
    first_entry: Array
    work: Array  # the steps spent on the words before
    bucket: Array  # the first of the nodes whose next entry has this origin, or -1


class EarleyItems(NamedTuple):
    origin: Array
    state: Array
    weight: Array


class Nodes(NamedTuple):
    symbol: Array
    first: Array
    stop: Array
    position: Array  # how far completion has got through the entries
    next_in_bucket: Array
    forward: Array  # the forward probability with which the symbol was predicted
    inner: Array  # the scaled inner probability with which it is being completed


class Scratch(NamedTuple):
    """Dense arrays by symbol or state, which each step leaves as it found them, and lists of what is in use."""

    counters: Array
    forward: Array
    predicted: Array
    state_forward: Array
    state_items: Array
    active_states: Array
    open_node: Array
    slot: Array
    gathered: Array
    touched: Array
    done: Array
    finished: Array
    bits: Array
    block: Array
    terminal_probability: Array
    shared_terminals: Array


class Chart(NamedTuple):
    columns: Columns
    items: EarleyItems
    entries: EarleyItems
    nodes: Nodes
    origins: Array  # an agenda of those with a bucket, latest first
    scratch: Scratch


def _integers(size: int, fill: int = 0) -> Array:
    return np.full(size, fill, np.int32)


def new_scratch(tables: Tables, weight: Any) -> Scratch:
    size, symbols, states = len(tables.tail_recursive), len(tables.openings.first) - 1, len(tables.arcs.first) - 1
    return Scratch(
        counters=np.array([-1, 0, 0, 0]),
        forward=np.zeros(symbols, weight),
        predicted=_integers(symbols),
        state_forward=np.zeros(states, weight),
        state_items=_integers(states),
        active_states=_integers(states),
        open_node=_integers(symbols, -1),
        slot=_integers(symbols),
        gathered=np.zeros(states, weight),
        touched=_integers(states + 1),
        done=np.zeros(size, weight),
        finished=_integers(size),
        bits=np.zeros(size // 64 + 1, np.uint64),
        block=np.zeros(int(tables.left_corners.group_size.max()), weight),
        terminal_probability=np.zeros(symbols - size),
        shared_terminals=_integers(symbols - size),
    )


def new_chart(tables: Tables, weight: Any) -> Chart:
    def arrays(size: int, integers: int, weights: int) -> list[Array]:
        return [*(_integers(size) for _ in range(integers)), *(np.zeros(size, weight) for _ in range(weights))]

    columns = Columns(*arrays(64, 4, 0), np.zeros(64, np.int64), _integers(64, -1))  # type: ignore[call-arg]
    nodes = Nodes(*arrays(len(tables.tail_recursive) + 1024, 5, 2))
    items, entries = EarleyItems(*arrays(4096, 2, 1)), EarleyItems(*arrays(4096, 2, 1))
    return Chart(columns, items, entries, nodes, new_agenda(64), new_scratch(tables, weight))


def enlarged(part: Any, size: int) -> Any:
    """The same named tuple of arrays, padded with zeros to this size."""
    return type(part)(*(np.pad(array, (0, size - len(array))) for array in part))
