"""What other tools' formats cannot say, kept in comments that those tools pass over."""

import re
from collections.abc import Iterable, Iterator

from scfgkit.interchange.rules import PlainSource, Symbol
from scfgkit.plain import spelling
from scfgkit.plumbing.errors import Place, error_at


def _pattern(comment: str) -> re.Pattern[str]:
    """Indented or not, and with spaces of any kind, as a copy from a page may have."""
    return re.compile(r"^[^\S\n]*" + comment.replace(" ", r"[^\S\n]+"), re.MULTILINE)


_END = re.compile(r"^# scfgkit end marker: (\S+)", re.MULTILINE)
_CLASSES = _pattern(r"# scfgkit spelling classes, version ([0-9]{1,9}):(.*)")
_IMPOSSIBLE = _pattern(r"# scfgkit impossible words:(.*)")
_LABEL = _pattern(r"# scfgkit label of (\S+) is (\S+)")


def end_comment(marker: str) -> str:
    """The marker itself is written as the last word of the start rules."""
    return f"# scfgkit end marker: {marker}"


def classes_comment(classes: Iterable[str]) -> str:
    return f"# scfgkit spelling classes, version {spelling.VERSION}: {' '.join(sorted(classes))}"


def impossible_comment(words: Iterable[str]) -> str:
    """Words that have no rule, but must not be taken for unseen ones."""
    return f"# scfgkit impossible words: {' '.join(sorted(words))}"


def label_comments(labels: dict[str, str]) -> Iterator[str]:
    """`labels` maps names that NLTK accepts to the nonterminals that they stand for, such as `PRP$`."""
    return (f"# scfgkit label of {name} is {label}" for name, label in labels.items() if name != label)


def read_labels(text: str) -> dict[str, str]:
    return dict(_LABEL.findall(text))


def read_comments(source: PlainSource, text: str) -> PlainSource:
    """The source, with its end marker and its classes of spelling."""
    if comment := _END.search(text):
        source.end = comment[1]
        rules = source.rules[source.start]
        for rule in rules:
            if rule.symbols[-1:] != (Symbol(comment[1], True),):
                message = f"a comment names `{source.end}` as the end marker, but this rule does not end with it"
                raise error_at(rule.place, message, "add the word, or delete the comment")
        rules[:] = [rule._replace(symbols=rule.symbols[:-1]) for rule in rules]
    if comment := _CLASSES.search(text):
        if int(comment[1]) != spelling.VERSION:
            place = Place(source.file, text.count("\n", 0, comment.start()) + 1, 1, comment[0], len(comment[0]))
            raise error_at(place, "these classes of spelling are from a newer scfgkit", "upgrade to read them")
        source.spelling_classes = frozenset(comment[2].split())
        source.impossible_words = frozenset(" ".join(_IMPOSSIBLE.findall(text)).split())
    return source
