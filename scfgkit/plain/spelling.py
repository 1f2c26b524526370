"""Classes of spelling, which stand for the words that a grammar learnt from trees has not seen.

Stored grammars depend on how a word is classed, so any change to that needs a new VERSION.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

VERSION = 1
ANY = "<unk>"

# The first that fits is taken.
_ENDINGS = ("ing", "ion", "ity", "est", "ous", "ive", "ble", "ed", "er", "ly", "al", "ic", "ss", "s", "y")
_SHORTEST_STEM = 2
_FEWEST_TOKENS = 5


def classes_of(word: str) -> list[str]:
    """From the narrowest to ANY: `Re-elected` is `<unk-cap-dash-ed>`, `<unk-cap-dash>`, `<unk-cap>` and `<unk>`."""
    traits = ["unk", shape := _shape(word)]
    if "-" in word[1:] and shape != "sign":
        traits.append("dash")
    if shape in ("lower", "cap"):
        traits += [end for end in _ENDINGS if word.endswith(end, _SHORTEST_STEM)][:1]
    return [f"<{'-'.join(traits[:count])}>" for count in range(len(traits), 0, -1)]


def _shape(word: str) -> str:
    has_letter = any(map(str.isalpha, word))
    if any(map(str.isdigit, word)):
        return "digit" if has_letter else "number"
    if not has_letter:
        return "sign"
    return "upper" if word.isupper() else "cap" if word[0].isupper() else "lower"


@dataclass(frozen=True)
class Spelling:
    """A grammar's classes. Each unseen word belongs to exactly one, the narrowest that fits it."""

    classes: frozenset[str]
    # Words of the source that the start symbol does not reach. They are impossible, not unseen.
    out_of_reach: frozenset[str] = frozenset()

    @classmethod
    def of_rare_words(cls, counts: Mapping[str, int]) -> "Spelling":
        """The classes with enough tokens to estimate. The others give theirs to the next wider class."""
        tokens: Counter[tuple[str, ...]] = Counter()
        for word, count in counts.items():
            tokens[tuple(classes_of(word))] += count
        for width in range(max(map(len, tokens)), 1, -1):
            for chain in [each for each in tokens if len(each) == width and tokens[each] < _FEWEST_TOKENS]:
                tokens[chain[1:]] += tokens.pop(chain)
        kept = {chain[0] for chain in tokens}
        if ANY not in kept:
            # A word of a new shape needs a class too, so the commonest of the widest becomes ANY.
            widest = (chain for chain in sorted(tokens) if kept.isdisjoint(chain[1:]))
            kept ^= {max(widest, key=tokens.__getitem__)[0], ANY}
        return cls(frozenset(kept))

    def class_of(self, word: str) -> str | None:
        if word in self.out_of_reach:
            return None
        return next((name for name in classes_of(word) if name in self.classes), None)
