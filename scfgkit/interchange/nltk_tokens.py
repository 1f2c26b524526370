"""Cutting NLTK's notation into tokens: as people and treebanks write it or, failing that, just as NLTK does."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from scfgkit.plumbing.errors import Place

Token = tuple[str, str, int, int]  # the kind, the text, and the indices of the line and the column

_NAME = r"""(?:[^\s|\[\]'"\#\\“”‘’→-]+|-(?!>)|\\(?!$))+(?:'+(?=[\s|\[]|->|$))?"""
# NLTK has no escapes, so a backslash is one only where the text would not read without it.
_RAW = r"""(?P<raw>'[^']*(?<!\\)'|"[^"]*(?<!\\)"|(?:'[^']*'|"[^"]*")(?=[\s|\[]|$))"""
_ESCAPED = r"""(?P<escaped>'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")"""
_REST = rf"""(?P<name>{_NAME}) | (?P<arrow>->) | (?P<bar>\|) | (?P<weight>\[[^\]]*\]) | (?P<comment>\#.*)
    | (?P<continued>\\$) | (?P<other>\S)"""
# Each is used with `match` or `finditer`, on a line with no space at its end, and never past an `other`. Then nothing
# that follows a repeat can fail more than once for each of its characters, and the time is linear.
_TOKEN = re.compile(rf"\s*(?:{_RAW} | {_ESCAPED} | {_REST})", re.VERBOSE)
_PRINTED_TOKEN = re.compile(rf"\s*(?:{_ESCAPED} | {_REST})", re.VERBOSE)
_NLTK_TOKEN = re.compile(
    r"""\s*(?:(?P<raw>'[^']*'|"[^"]*") | (?P<name>[\w/][\w/^<>-]*) | (?P<arrow>->) | (?P<bar>\|)
    | (?P<weight>\[[0-9.]+\]) | (?P<other>\S))""",
    re.VERBOSE,
)

_ORDINARY_NAME = re.compile(_NAME)
_NO_LABEL = re.compile(r"""^[|%#]|^'(?!'(?:$|[|^+]))|^"|->|[\[\]“”‘’→]""")
POUND_RULE = re.compile(r"""\s*#\s+->\s+('#'|"#")""")


class Joined:
    """A line and those that its backslashes join to it, as NLTK reads them. `stop` is the index of the next."""

    def __init__(self, file: str, lines: list[str], first: int) -> None:
        self._file, self._lines, self._first = file, lines, first
        parts = [lines[first].strip()]
        while parts[-1].endswith("\\"):
            parts[-1] = parts[-1][:-1].rstrip()
            if parts[-1]:
                parts[-1] += " "
            if first + len(parts) == len(lines):
                break
            parts.append(lines[first + len(parts)].strip())
        self.text, self.stop = "".join(parts).rstrip(), first + len(parts)
        self._starts = [0, *accumulate(map(len, parts[:-1]))]

    def locate(self, offset: int) -> tuple[int, int]:
        part = bisect_right(self._starts, offset) - 1
        line = self._lines[self._first + part]
        return self._first + part, offset - self._starts[part] + len(line) - len(line.lstrip())

    def place(self, offset: int, width: int = 1) -> Place:
        line, column = self.locate(offset)
        return Place(self._file, line + 1, column + 1, self._lines[line], width)

    def tokens(self) -> list[Token]:
        return [(kind, text, *self.locate(at)) for kind, text, at in _scan(_NLTK_TOKEN, self.text)]


class Scanner:
    def __init__(self, lines: list[str], is_printed: bool) -> None:
        self._lines, self._pattern = lines, _PRINTED_TOKEN if is_printed else _TOKEN
        self.labels = _treebank_labels(lines, is_printed)

    def statement(self, first: int) -> tuple[list[Token], int]:
        """The first statement from that line on, and the index of the line to go on from."""
        tokens: list[Token] = []
        continued = after_blank = False
        for index in range(first, len(self._lines)):
            # Most rules are one line, and this spares cutting the next one twice.
            if tokens and not continued and self._lines[index].lstrip()[:1].isalnum():
                return tokens, index
            if not (fresh := self._line(index)):
                after_blank |= not self._lines[index].strip()
                continue
            if tokens and fresh[0][0] != "bar" and (not continued or (after_blank and _begins_statement(fresh))):
                return tokens, index
            continued, after_blank = fresh[-1][0] == "continued", False
            tokens += fresh[: len(fresh) - continued]
        return tokens, len(self._lines)

    def _line(self, index: int) -> list[Token]:
        line = self._lines[index].rstrip()
        masked = self._masked(line) if self.labels and not self.labels.isdisjoint(line.split()) else line
        return [(kind, line[at : at + len(text)], index, at) for kind, text, at in _scan(self._pattern, masked)]

    def _masked(self, line: str) -> str:
        """With an ordinary name of the same length for each label. A `#` is still a comment where no name fits."""
        parts = re.split(r"(\S+)", line)
        fields = parts[1::2]
        for position, field in enumerate(fields):
            if field == "#" and (fields[position - 1].endswith("]") if position else fields[1:2] != ["->"]):
                break
            if field in self.labels:
                parts[2 * position + 1] = "x" * len(field)
        return "".join(parts)


def _scan(pattern: re.Pattern[str], line: str) -> Iterator[tuple[str, str, int]]:
    for match in pattern.finditer(line):
        kind = match.lastgroup or ""
        if kind != "comment":
            yield kind, match[kind], match.start(kind)
        if kind == "other":
            return


def _begins_statement(tokens: list[Token]) -> bool:
    return tokens[0][1].startswith("%") or [token[0] for token in tokens[:2]] == ["name", "arrow"]


def _treebank_labels(lines: list[str], is_printed: bool) -> set[str]:
    """Heads such as `''`, `ADVP|PRT` and `NP|<DT-JJ>`, which are names wherever they stand between spaces.

    The tag `#` is one only beside another of them, or in a printed grammar: in any other file its rule is a comment.
    """
    heads = set()
    for before, line in zip(["", *lines], lines, strict=False):
        if (fields := line.split(None, 2))[1:2] == ["->"] and not before.rstrip().endswith("\\"):
            heads.add(fields[0])
    labels = {head for head in heads if (name := _ORDINARY_NAME.match(f"{head} ")) is None or name[0] != head}
    if not is_printed:
        labels = {label for label in labels if not _NO_LABEL.search(label)}
        if labels and any(map(POUND_RULE.match, lines)):
            labels.add("#")
    return labels
