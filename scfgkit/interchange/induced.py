"""Writing counted rules as a .pcfg file, each with its relative frequency, and rare words as classes of spelling."""

from collections import Counter
from collections.abc import Iterator

from scfgkit.interchange.comments import classes_comment, label_comments
from scfgkit.interchange.export import distinct_names, nltk_rule, nltk_word
from scfgkit.interchange.rules import Symbol
from scfgkit.interchange.treebank import Treebank
from scfgkit.plain.spelling import Spelling


class Induced:
    def __init__(self, counts: Treebank, rare: int) -> None:
        """A word is rare if it occurs `rare` times or fewer."""
        self.trees, self.notes, self.untagged_traces = counts.roots.total(), counts.notes, counts.untagged_traces
        start, counted = counts.rooted()
        rules = list(counted)
        self.words: Counter[str] = Counter()
        for (_, side), count in rules:
            for text, is_word in side:
                if is_word:
                    self.words[text] += count
        self.rare_words = {word: count for word, count in self.words.items() if count <= rare}
        self.spelling = Spelling.of_rare_words(self.rare_words) if self.rare_words else None
        classes = {
            Symbol(word, True): Symbol(self.spelling.class_of(word) or word, True)
            for word in self.rare_words
            if self.spelling
        }
        self.rules: dict[str, Counter[tuple[Symbol, ...]]] = {start: Counter()}
        for (head, side), count in rules:
            self.rules.setdefault(head, Counter())[tuple(map(classes.get, side, side))] += count

    def lines(self) -> Iterator[str]:
        """NLTK reads them too. The start comes first, and each head's commonest rule."""
        start = next(iter(self.rules))
        heads = [start, *sorted(self.rules.keys() - {start})]
        names = dict(zip(heads, distinct_names(heads), strict=True))
        if self.spelling:
            yield classes_comment(self.spelling.classes)
        yield from label_comments({name: head for head, name in names.items()})
        yield f"%start {names[start]}"
        for head in heads:
            total = self.rules[head].total()
            for side, count in sorted(self.rules[head].items(), key=lambda rule: (-rule[1], rule[0])):
                text = " ".join([_quoted(text) if is_word else names[text] for text, is_word in side])
                yield nltk_rule(names[head], text, count / total)

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines())


def _quoted(word: str) -> str:
    """A word with both kinds of quote is escaped, which NLTK cannot read, rather than lose a whole treebank to it."""
    if "'" in word and '"' in word and "'|" not in word and "'[" not in word:
        return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return nltk_word(word)
