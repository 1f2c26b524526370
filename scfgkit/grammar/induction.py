"""`induce`: a grammar from the rules of a treebank."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from scfgkit.compiler.settings import Settings
from scfgkit.corpora.lines import file_name, read_lines
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar
from scfgkit.interchange.induced import Induced
from scfgkit.interchange.nltk import read_nltk
from scfgkit.interchange.treebank import TRACES, Treebank
from scfgkit.plain.trees import Tree
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import ScfgError, check_type, choice, whole_number
from scfgkit.plumbing.files import FilePath

_log = logging.getLogger("scfgkit")


def induce(
    trees: FilePath | Iterable[FilePath | Tree | Sequence[object]],
    *,
    rare: int = 1,
    function_tags: bool = False,
    traces: str = "remove",
    parents: bool = False,
    encoding: str = "utf-8",
    max_rules: int = limits.RULES,
) -> Grammar:
    """The grammar in which each rule has its relative frequency in the trees.

    `trees` is a file, or any number of files, strings in brackets, and scfgkit's or NLTK's trees. Words that occur
    `rare` times or fewer become classes of spelling, which then stand for every unknown word. `function_tags` keeps
    `NP-SBJ` apart from `NP`; `traces` is "remove", "empty" or "words"; `parents` makes a phrase under S an `NP^S`.
    `encoding` and `max_rules` are as for `load`.

    >>> scfgkit.induce(["(S (N cats) (V run))"], rare=0).sample(1)
    [('cats', 'run')]
    """
    induced = count_rules(trees, rare, function_tags, traces, parents, encoding)
    settings = Settings(max_rules=whole_number("max_rules", max_rules))
    return Grammar(Build.of_source(read_nltk(induced.text(), "<induced>"), settings))


def count_rules(
    trees: FilePath | Iterable[Any], rare: int, function_tags: bool, traces: str, parents: bool, encoding: str
) -> Induced:
    check_type("trees", trees, os.PathLike | Iterable, "a file, or a list of trees or of files")
    rare, counts = whole_number("rare", rare), Treebank(function_tags, choice("traces", traces, TRACES), parents)
    is_one = isinstance(trees, str | os.PathLike) or hasattr(trees, "label")
    for number, item in enumerate([trees] if is_one else trees, 1):  # type: ignore[arg-type]
        if isinstance(item, os.PathLike) or (isinstance(item, str) and _names_file(item)):
            counts.read(read_lines(item, encoding), file_name(item))
        elif isinstance(item, str | Tree):
            counts.read(str(item).split("\n"), f"<tree {number}>")
        elif hasattr(item, "label"):
            counts.read([" ".join(_brackets(item))], f"<tree {number}>")
        else:
            raise ScfgError(f"item {number:,} of `trees` is neither a tree nor a file: {item!r:.60}")
    if not counts.roots:
        raise ScfgError("there are no trees to learn from; one is written (S (NP (DT the) (NN dog)) (VP (VBZ barks)))")
    for doubt in counts.warnings():
        _log.warning(str(doubt))
    induced = Induced(counts, rare)
    if rare and induced.words and not induced.spelling:
        _log.warning(
            "warning: no word is rare, so there are no classes of spelling, and an unknown word is impossible; "
            f"--rare {min(induced.words.values())} would make some"
        )
    return induced


def _names_file(text: str) -> bool:
    return os.path.exists(text) or (bool(text.strip()) and "\n" not in text and not text.lstrip().startswith("("))


def _brackets(tree: Any) -> Iterator[str]:
    """The tokens of one of NLTK's trees. Its own `str` does not escape a word that is a bracket."""

    def escaped(text: object) -> str:
        return re.sub(r"[()\\]", r"\\\g<0>", str(text))

    pending = [tree]
    while pending:
        node = pending.pop()
        if hasattr(node, "label"):
            yield f"({escaped(node.label())}"
            pending += [None, *reversed(node)]
        else:
            yield ")" if node is None else escaped(node)
