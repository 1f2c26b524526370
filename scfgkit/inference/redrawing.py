"""Meeting conditions by drawing again, for a language with no plain SCFG to impose them on."""

import logging
import math
import random
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import TypeVar

from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.inference.capabilities import Reads, Samples, Traces
from scfgkit.plain.condition import Condition, common_word_bounds, counted_names
from scfgkit.plain.trees import Tree
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, listing

Item = TypeVar("Item")

_WORDS_A_DRAW = 50  # a long sentence counts as one more draw for each so many words
_GRACE = 10  # the sentences that are taken as found before any is, so that a rate is not judged by too few draws
_KEPT_WORDS = 1_000_000
_DRAWS_FOR_GAPS = 3_000  # before regular gaps among the lengths are taken to be the language's own


def redrawn(whole: Samples, conditions: tuple[Condition, ...], names: Collection[str]) -> "Redrawn":
    """`names` are the nonterminals of the source."""
    return _RedrawnTrees(whole, conditions, names) if isinstance(whole, Traces) else Redrawn(whole, conditions)


class Redrawn(Samples):
    def __init__(self, whole: Samples, conditions: tuple[Condition, ...]) -> None:
        self.whole, self.conditions, self.prints_end = whole, conditions, whole.prints_end
        self._low, self._high = common_word_bounds(whole.prints_end, conditions)
        self._patterns = [self._pattern_test(each) for each in conditions if each.has_pattern]
        for each in conditions:
            if each.kind in ("count", "depth") and not isinstance(self, Traces):
                raise whole.refusal(f"the condition {each}", "the nonterminals of a plain SCFG")
        self._named = " and ".join(map(str, conditions))
        self._told_unseen: list[str] = []  # one job may draw several times

    @property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        return self.whole.vocabulary

    @property
    def end(self) -> str:
        return self.whole.end

    def refusal(self, job: str, lacking: str) -> ScfgError:
        if not isinstance(self.whole, Reads):
            return self.whole.refusal(job, lacking)
        cause = (
            "give --length an upper bound"
            if self._high is None
            else "lower the bound on length, or raise --max-rules, until the language fits in a plain SCFG"
        )
        return LimitError(f"under {self._named} sentences can be sampled, but {job} needs {lacking}; {cause}")

    def meets(self, words: Words) -> bool:
        """Whether some derivation of a sentence of the language does."""
        return self._words_meet(words)

    def _words_meet(self, words: Words) -> bool:
        fits = self._low <= len(words) <= (math.inf if self._high is None else self._high)
        return fits and all(test(words) for test in self._patterns)

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        if self._high is not None:
            cut = max(self._high, 0) + 1  # one word past the bound is enough to reject a sentence
        elif cut is not None:
            cut = None if self._patterns else max(cut, self._low)
        drawn = self.whole.draw(None, seed, cut)
        return islice(
            self._kept(((len(words), words if self._words_meet(words) else None) for words in drawn), seed), count
        )

    def _kept(self, drawn: Iterator[tuple[int, Item | None]], seed: int) -> Iterator[Item]:
        """`drawn` has the length of each draw, with None for one that fails the conditions."""
        is_even = any(each.kind == "even-lengths" for each in self.conditions)
        return self._evenly(drawn, seed) if is_even else self._accepted(drawn)

    def _accepted(self, drawn: Iterator[tuple[int, Item | None]]) -> Iterator[Item]:
        accepted = work = 0
        for draws, (length, item) in enumerate(drawn, 1):
            work += 1 + length // _WORDS_A_DRAW
            if item is not None:
                accepted += 1
                yield item
            elif work >= limits.REDRAWS * (accepted + _GRACE):
                raise self._hopeless(f"met {self._named}", accepted, draws)

    def _evenly(self, drawn: Iterator[tuple[int, Item | None]], seed: int) -> Iterator[Item]:
        """A first round of draws shows which lengths there are. Sentences not yet wanted wait their turn."""
        seen, draws = Counter[int](), 0
        waiting: defaultdict[int, deque[Item]] = defaultdict(deque)
        lengths = range(max(self._low, 0), (self._high or 0) + 1)
        room = _KEPT_WORDS // max(sum(lengths), 1) + 1

        def draw_one() -> int:
            length, item = next(drawn)
            if item is not None:
                seen[length] += 1
                if len(waiting[length]) < room:
                    waiting[length].append(item)
            return 1 + length // _WORDS_A_DRAW

        work, is_known = 0, False
        while work < limits.REDRAWS * _GRACE and not is_known:
            work, draws = work + draw_one(), draws + 1
            if seen and not draws % 100:
                is_known = len(seen) == len(lengths) or (draws >= _DRAWS_FOR_GAPS and _in_even_steps(seen, lengths))
                if work >= limits.REDRAWS and _thin_out(seen, lengths):
                    break  # further draws would only delay the refusal
        if not seen:
            raise self._hopeless(f"met {self._named}", 0, draws)
        if not is_known and seen[rarest := min(seen, key=lambda length: (seen[length], -length))] < _GRACE:
            raise self._hopeless(f"had the length {rarest + self.prints_end}", seen[rarest], draws)
        unseen = [str(length + self.prints_end) for length in lengths if length not in seen]
        if unseen and unseen != self._told_unseen:
            self._told_unseen = unseen
            logging.getLogger("scfgkit").warning(
                f"warning: no sentence among {draws:,} had the lengths {listing(unseen)}, so they are left out"
            )
        found, uniform = sorted(seen), random.Random(f"lengths {seed}").random
        while True:
            wanted = found[int(uniform() * len(found))]
            while not waiting[wanted]:
                work, draws = work + draw_one(), draws + 1
                if work >= limits.REDRAWS * (seen[wanted] + _GRACE):
                    raise self._hopeless(f"had the length {wanted + self.prints_end}", seen[wanted], draws)
            yield waiting[wanted].popleft()

    def _hopeless(self, what: str, accepted: int, drawn: int) -> LimitError:
        return LimitError(
            f"{accepted:,} of {drawn:,} sentences drawn {what}, an acceptance rate of {accepted / drawn:.2g}, which is "
            "too low to go on drawing; widen the condition, or set the params so that it is likelier"
        )

    def _pattern_test(self, condition: Condition) -> Callable[[Words], bool]:
        from scfgkit.plain.pattern import pattern_automaton
        from scfgkit.plain.right_linear import right_linear

        categories = (
            name for name in re.findall(r"(?<![^\s|])<[^\s|]+>", condition.text) if name not in self.vocabulary
        )
        if any(categories):
            raise self.whole.refusal(f"the condition {condition}", "the nonterminals of a plain SCFG")
        vocabulary, numbers = self.vocabulary.words, self.vocabulary.numbers
        any_words = right_linear(vocabulary, False, [(0, word, 0, 0.0) for word in range(len(vocabulary))])
        automaton = pattern_automaton(any_words, condition.text, (), limits.RULES)
        moves, is_accepted = automaton.moves[:, 1:].tolist(), automaton.accepted[:, 0].tolist()

        def test(words: Words) -> bool:
            state = 0
            for word in words:
                state = moves[state][numbers[word]]
            return bool(is_accepted[state] == (condition.kind == "match"))

        return test


class _RedrawnTrees(Redrawn, Traces):
    whole: Traces

    def __init__(self, whole: Traces, conditions: tuple[Condition, ...], names: Collection[str]) -> None:
        super().__init__(whole, conditions)
        counts = (each for each in conditions if each.kind in ("count", "depth"))
        self._counts = [(each, *counted_names(each.text, names)) for each in counts]

    def meets(self, words: Words) -> bool:
        if self._counts:
            raise self.refusal("holding a set out", "a plain SCFG")
        return self._words_meet(words)

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        if self._counts:
            return islice((tree.words for tree in self.traced(seed)), count)
        return super().draw(count, seed, cut)

    def traced(self, seed: int, arguments: bool = False, most_words: int | None = None) -> Iterator[Tree]:
        longest = None if self._high is None else max(self._high, 0)
        trees = self.whole.traced(seed, arguments, longest)
        return self._kept((self._judged(tree) if tree else ((longest or 0) + 1, None) for tree in trees), seed)

    def _judged(self, tree: Tree) -> tuple[int, Tree | None]:
        words = tree.words
        return len(words), tree if self._words_meet(words) and all(
            _fits(tree, *each) for each in self._counts
        ) else None


def _in_even_steps(seen: Collection[int], lengths: range) -> bool:
    """Whether they go on to the end of the range with none skipped, as the odd lengths do."""
    found = sorted(seen)
    return len(found) > 2 and found == list(range(found[0], lengths.stop, found[1] - found[0]))


def _thin_out(seen: Counter[int], lengths: range) -> bool:
    """Whether the longest came only once, and the last tenth of the range is all but empty."""
    last_tenth = lengths[-1] - len(lengths) // 10
    return seen[max(seen)] == 1 and sum(seen[each] for each in seen if each >= last_tenth) <= len(lengths) // 100


def _fits(tree: Tree, condition: Condition, name: str, below: str | None) -> bool:
    count = deepest = 0
    path = [(below is None, 0)]  # for the children of each open node: whether they count, and the uses above them
    for depth, label, is_word in tree.nodes:
        if not is_word:
            counts, above = path[depth]
            is_use = counts and label == name
            path[depth + 1 :] = [(counts or label == below, above + is_use)]
            count, deepest = count + is_use, max(deepest, above + is_use)
    low, high = condition.bounds
    return low <= (deepest if condition.kind == "depth" else count) <= (math.inf if high is None else high)
