"""Meeting conditions by drawing again, for a language with no plain SCFG to impose them on."""

import logging
import math
import random
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import islice

from scfgkit.corpora.sentences import Words
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.inference.capabilities import Reads, Samples
from scfgkit.plain.condition import Condition, common_word_bounds
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError, listing

_WORDS_A_DRAW = 50  # a long sentence counts as one more draw for each so many words
_GRACE = 10  # the sentences that are taken as found before any is, so that a rate is not judged by too few draws
_KEPT_WORDS = 1_000_000


class Redrawn(Samples):
    def __init__(self, whole: Samples, conditions: tuple[Condition, ...]) -> None:
        self.whole, self.conditions, self.prints_end = whole, conditions, whole.prints_end
        self._low, self._high = common_word_bounds(whole.prints_end, conditions)
        self._patterns = [self._pattern_test(each) for each in conditions if not each.is_of_length]
        self._named = " and ".join(map(str, conditions))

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
        fits = self._low <= len(words) <= (math.inf if self._high is None else self._high)
        return fits and all(test(words) for test in self._patterns)

    def draw(self, count: int | None, seed: int, cut: int | None = None) -> Iterator[Words]:
        is_even = any(each.kind == "even-lengths" for each in self.conditions)
        return islice(self._evenly(seed) if is_even else self._accepted(seed), count)

    def _drawn(self, seed: int) -> Iterator[tuple[Words, int]]:
        """Each sentence with the work so far. One word past the bound is enough to reject it."""
        work = 0
        for words in self.whole.draw(None, seed, None if self._high is None else max(self._high, 0) + 1):
            work += 1 + len(words) // _WORDS_A_DRAW
            yield words, work

    def _accepted(self, seed: int) -> Iterator[Words]:
        accepted = 0
        for drawn, (words, work) in enumerate(self._drawn(seed), 1):
            if self.meets(words):
                accepted += 1
                yield words
            elif work >= limits.REDRAWS * (accepted + _GRACE):
                raise self._hopeless(f"met {self._named}", accepted, drawn)

    def _evenly(self, seed: int) -> Iterator[Words]:
        """A first round of draws shows which lengths there are. Sentences not yet wanted wait their turn."""
        drawn, seen, draws = self._drawn(seed), Counter[int](), 0
        waiting: defaultdict[int, deque[Words]] = defaultdict(deque)
        lengths = range(max(self._low, 0), (self._high or 0) + 1)
        room = _KEPT_WORDS // max(sum(lengths), 1) + 1

        def draw_one() -> int:
            words, work = next(drawn)
            if self.meets(words):
                seen[len(words)] += 1
                if len(waiting[len(words)]) < room:
                    waiting[len(words)].append(words)
            return work

        work, common = 0, 0
        while work < limits.REDRAWS * _GRACE and common < len(lengths):
            work, draws = draw_one(), draws + 1
            if not draws % 100:
                common = sum(count >= _GRACE for count in seen.values())
        if not seen:
            raise self._hopeless(f"met {self._named}", 0, draws)
        if seen[rarest := min(seen, key=seen.__getitem__)] < _GRACE:
            raise self._hopeless(f"had the length {rarest + self.prints_end}", seen[rarest], draws)
        if unseen := [str(length + self.prints_end) for length in lengths if length not in seen]:
            logging.getLogger("scfgkit").warning(
                f"warning: no sentence among {draws:,} had the lengths {listing(unseen)}, so they are left out"
            )
        found, uniform = sorted(seen), random.Random(f"lengths {seed}").random
        while True:
            ready = waiting[found[int(uniform() * len(found))]]
            while not ready:
                draw_one()
            yield ready.popleft()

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
        if not condition.has_pattern or any(categories):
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
