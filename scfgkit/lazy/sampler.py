"""Telling the story, from left to right."""

import random
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import Any

import numpy as np

from scfgkit.compiler.as_output import source_name
from scfgkit.compiler.provenance import variables_of
from scfgkit.corpora.sentences import Words
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.tree import Call, Expression, Item
from scfgkit.language.values import words_of
from scfgkit.lazy.left_corners import LeftCorners
from scfgkit.lazy.loops import told_on
from scfgkit.lazy.uses import WORK_OF_A_USE, Use, Uses
from scfgkit.outputs.following import Node, followed
from scfgkit.plain.trees import Tree, category_at
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import error_at

Stream = Callable[[], float]
# A use, the position of its branch, and the value drawn.
Choice = tuple[Use, int, Any]

# Seeding a generator costs more than a short sentence does, so each sentence's first numbers come from one for all.
_FIRST_NUMBERS, _BLOCK = 24, 256
_USES_BETWEEN_CHECKS, _LONGEST_RUN = 4096, 256


def streams(seed: int) -> Iterator[Stream]:
    """Random numbers for each sentence, so that where one is cut changes no other."""
    bits = np.random.PCG64(seed)
    for first in count(0, _BLOCK):
        block = (bits.random_raw((_BLOCK, _FIRST_NUMBERS)) >> np.uint64(11)) * 2.0**-53
        for index, numbers in enumerate(block.tolist(), first):
            yield chain.from_iterable(_in_turn(numbers, seed, index)).__next__


def _in_turn(first_numbers: list[float], seed: int, index: int) -> Iterator[Iterable[float]]:
    yield first_numbers
    yield iter(random.Random(int(seed) << 64 | index).random, None)


def told(corners: LeftCorners, stream: Stream, cut: int | None, choices: list[Choice] | None = None) -> Words:
    """A sentence without its end marker; no more than `cut` words of it. `choices` gains its leftmost derivation."""
    uses, stop = corners.uses, limits.SENTENCE_WORDS + 1 if cut is None else min(cut, limits.SENTENCE_WORDS + 1)
    words: list[str] = []
    uses.pause()
    pending: list[Any] = [uses.start()]
    began, until_check, checked = uses.work, _USES_BETWEEN_CHECKS, -1
    while pending:
        if type(use := pending.pop()) is str:
            words.append(use)
            continue
        if len(words) >= stop:
            break
        if (until_check := until_check - 1) < 0:
            uses.check_work(began, use)
            uses.pause()
            if len(words) == checked:  # no word for long: see that one will come
                use.corner = use.corner or corners.of(use)
                began -= WORK_OF_A_USE  # empty uses may branch for ages, even if all of them are known
            else:
                until_check, checked = _USES_BETWEEN_CHECKS, len(words)
        if use.run and choices is None:
            words += use.run[0]
            pending += use.run[1]
            continue
        position = place = None
        # Most new uses never come again, so what follows from one is kept only the second time.
        if (use.is_passing or (use.run is None and use.head.is_lazy)) and choices is None and until_check > 0:
            use.run = ()
            use, position, place, passed = told_on(uses, use, stream, words, stop)
            until_check -= passed
            if position is None and passed:
                pending.append(use)
                continue
        if is_new := (shape := use.shape) is None:
            uses.pause()
            shape = uses.expand(use)
        positions, _, totals = shape.branches
        if position is None:
            if len(positions) > 1:
                position = positions[bisect(totals, stream())]
            else:
                position = (positions or uses.live_branches(use).choices)[0]
        values, chances, totals = shape.menus[position] or uses.menu(use, position)
        if not values:  # choosing again among the live ones gives each just its scaled chance
            live, _, totals = uses.live_branches(use)
            position = live[bisect(totals, stream())]
            values, chances, totals = uses.menu(use, position)
        if len(values) > 1:
            if place is None:
                place = bisect(totals, stream()) if chances else int(stream() * len(values))
        else:
            place = 0
            if len(positions) == 1 and not is_new and not use.is_passing:
                use.run = _run(uses, use)
        if choices is not None:
            choices.append((use, position, values[place]))
        pending += (use.options.get((position, place)) or uses.option(use, position, place)).symbols[::-1]
    if len(words) > limits.SENTENCE_WORDS and (cut is None or cut > limits.SENTENCE_WORDS):
        use = uses.start() if type(use) is str else use
        message = f"a sentence passes the limit of {limits.SENTENCE_WORDS:,} words, at `{use}`"
        hint = "the story may never end; stop it with --cut, or make it likelier to"
        raise error_at(use.head.place, message, f"{hint}. A pattern or a count needs an upper bound on --length")
    return tuple(words[:cut])


def _run(uses: Uses, use: Use) -> tuple[list[Any], ...]:
    """For a use that leaves no choice: the words that are known to follow, and what is then pending."""
    words: list[str] = []
    pending: list[Any] = [use]
    for _ in range(_LONGEST_RUN):
        if not pending:
            break
        if type(symbol := pending[-1]) is str:
            words.append(pending.pop())
            continue
        if not symbol.shape or len(symbol.shape.branches.choices) != 1 or len(symbol.options) != 1:
            break
        (((position, _), option),) = symbol.options.items()
        if len(uses.menu(symbol, position).choices) != 1:
            break
        pending[-1:] = option.symbols[::-1]
    uses.work += (len(words) + len(pending)) >> 3
    return (words, pending) if pending != [use] else ()


def tree_of(choices: list[Choice], outputs: tuple[str, ...], arguments: bool, evaluator: Evaluator) -> Tree:
    """From the choices of a whole sentence."""
    from scfgkit.outputs.trees import as_argument, with_bindings

    root = _derivation(choices)
    nodes: list[tuple[int, str, bool]] = []
    phrases: list[Node] = []
    tables: dict[int, str] = {}
    pending: list[tuple[int, Node, Item | None]] = [(0, root, None)]
    while pending:
        depth, node, item = pending.pop()
        if isinstance(item, Expression):
            for word, table in words_of(evaluator.closure(item)(node.bindings)):
                tables[len(nodes)] = table
                nodes.append((depth, word, True))
            continue
        node = node.children[item] if item else node
        alternative = node.alternative
        nodes.append((depth, source_name(alternative.head.text), False))
        phrases.append(node)
        pending += [(depth + 1, node, each) for each in reversed(alternative.items)]
    categories = tuple(table or category_at(nodes, at) for at, table in tables.items())
    texts = dict(zip(outputs, followed(root, outputs, evaluator)[1:], strict=True)) if outputs else {}
    tree = Tree(tuple(nodes), categories, texts)
    values = (
        (each.alternative, [as_argument(each.bindings[n]) for n in variables_of(each.alternative)]) for each in phrases
    )
    return with_bindings(tree, values) if arguments else tree


def _derivation(choices: list[Choice]) -> Node:
    top: dict[Any, Node] = {}
    # For each use still to come: where its node goes or, for a helper, the node that it goes on with.
    pending: list[tuple[dict[Call, Node], Any] | Node] = [(top, None)]
    for use, position, value in choices:
        branch, node = use.head.branches[position], pending.pop()
        if not isinstance(node, Node):
            children, call = node
            node = children[call] = Node(branch.alternative, dict(zip(branch.parameters, use.values, strict=True)))
        if branch.draw:
            node.bindings[branch.variable] = value
        for head, _, item in reversed(branch.parts):
            if head:
                pending.append(node if head.is_helper else (node.children, item))
    return top[None]
