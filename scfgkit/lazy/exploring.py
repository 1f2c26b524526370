"""Expanding the first so many uses, breadth first, to find a broken promise before a sentence does."""

from typing import NamedTuple

from scfgkit.language.program import Program
from scfgkit.lazy.cycles import Untangling
from scfgkit.lazy.uses import Use, Uses, broken_promise
from scfgkit.plain.draft import Draft, Option
from scfgkit.plain.scfg import Label
from scfgkit.plumbing.errors import GrammarError

_WORK_PER_USE = 100
_NAMED = 5


class Exploration(NamedTuple):
    """What was learnt of a lazy grammar's promise. Nothing that was explored breaks it.

    `explored` is how many uses were expanded, and `unexplored` how many more those lead to. With none, the promise is
    proved, and `lazy` is needless. `unproved` counts the explored uses that were not shown to end, since each way leads
    to an unexplored one, and `examples` has the first few, as in `Count(3)`. `words` are those that the explored uses
    produce, and `is_finite` says whether the language was shown to be finite.
    """

    explored: int
    unexplored: int
    unproved: int
    examples: tuple[str, ...]
    words: frozenset[str]
    is_finite: bool


def explore(program: Program, max_rules: int, most_uses: int) -> Exploration:
    """It stops once it has met `most_uses`, or sooner if their arguments are long."""
    uses = Uses(program, max_rules, None)
    corners, draft, words = Untangling(uses), Draft(), set[str]()
    met, numbers = [uses.start()], {uses.start(): 0}
    for use in met:
        if len(met) > most_uses or uses.work > _WORK_PER_USE * most_uses:
            break
        try:
            sides = [each.symbols for at in uses.live_branches(use).choices for each, _ in uses.options(use, at)]
            use.corner = use.corner or corners.of(use)
        except GrammarError as error:
            # Arguments that double soon pass a limit on values, though no sentence that anyone draws may get that far.
            if error.diagnostics[0].message.startswith("this ") and " the limit" in error.diagnostics[0].message:
                break
            raise
        for symbol in (symbol for side in sides for symbol in side):
            if type(symbol) is str:
                words.add(symbol)
            elif numbers.setdefault(symbol, len(met)) == len(met):
                met.append(symbol)
        children = {tuple(numbers[each] for each in side if type(each) is not str) for side in sides}
        draft.nonterminal(Label("", ""), [Option(each, 1.0) for each in children])
    explored, left = met[: len(draft.options)], len(met) - len(draft.options)
    for use in _lazy_but_not(explored, draft.with_options(draft.options + [[Option((), 1.0)]] * left).can_end()):
        raise _endless(use)
    for use in _lazy_but_not(explored, _may_end(program, explored)):
        raise _endless(use)
    unproved = _lazy_but_not(explored, draft.with_options(draft.options + [[]] * left).can_end())
    examples = tuple(dict.fromkeys(map(str, unproved[:_NAMED])))
    return Exploration(
        len(explored), left, len(unproved), examples, frozenset(words), not left and _has_no_cycle(draft)
    )


def _has_no_cycle(draft: Draft) -> bool:
    """Just then can each nonterminal end even if it must take all its options at once."""
    at_once = [[Option(tuple(each for option in own for each in option.symbols), 1.0)] for own in draft.options]
    return all(draft.with_options(at_once).can_end())


def _lazy_but_not(explored: list[Use], ends: list[bool]) -> list[Use]:
    return [use for use, can_end in zip(explored, ends, strict=False) if use.head.is_lazy and not can_end]


def _may_end(program: Program, explored: list[Use]) -> list[bool]:
    """By the shape of the rules alone, whatever the arguments."""
    draft, numbers = Draft(), {head: number for number, head in enumerate(program.rules)}
    for alternatives in program.rules.values():
        sides = (tuple(numbers[call.name] for call in each.calls) for each in alternatives)
        draft.nonterminal(Label("", ""), [Option(side, 1.0) for side in sides])
    ends = draft.can_end()
    return [ends[numbers[use.head.name]] for use in explored]


def _endless(use: Use) -> GrammarError:
    hint = 'give it an alternative that ends, however unlikely, such as `"" [1e-9]`'
    return broken_promise(use, "every way to expand it goes on for ever", hint)
