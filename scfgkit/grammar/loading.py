"""`load` and `loads`."""

import os
import warnings
from collections.abc import Iterable, Mapping

from scfgkit.compiler.settings import Settings
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar
from scfgkit.interchange.opening import open_source
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.source import Source, read_source
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarWarning, LimitError, check_type, whole_number
from scfgkit.plumbing.files import FilePath, clean_text
from scfgkit.plumbing.text import normalise


def load(
    grammar: FilePath,
    *,
    params: Mapping[str, object] | None = None,
    relax: Iterable[str] = (),
    start: str | None = None,
    finite: bool = False,
    encoding: str = "utf-8",
    max_rules: int = limits.RULES,
    warn: bool = True,
    output: str | None = None,
) -> Grammar:
    """Compile a .grammar, .pcfg, .cfg or .gr file or, where there is no such file, the bundled grammar of that name."""
    check_type("grammar", grammar, str | os.PathLike, "a path or the name of a bundled grammar")
    return _load(open_source(grammar, encoding), params, relax, start, finite, max_rules, warn, output)


def loads(
    text: str,
    *,
    params: Mapping[str, object] | None = None,
    relax: Iterable[str] = (),
    start: str | None = None,
    finite: bool = False,
    encoding: str = "utf-8",
    max_rules: int = limits.RULES,
    warn: bool = True,
    output: str | None = None,
) -> Grammar:
    """Compile the text of a .grammar file. The files that it names are found from the working folder."""
    check_type("text", text, str, "a string")
    if len(text) > limits.FILE_BYTES:
        raise LimitError(f"the grammar is longer than the limit of {limits.FILE_BYTES:,} characters")
    source = read_source(clean_text(text), "<string>", None, encoding)
    return _load(source, params, relax, start, finite, max_rules, warn, output)


def _load(
    source: Source | PlainSource,
    params: Mapping[str, object] | None,
    relax: Iterable[str],
    start: str | None,
    finite: bool,
    max_rules: int,
    warn: bool,
    output: str | None = None,
) -> Grammar:
    check_type("params", params, Mapping | None, "a mapping of names to values")
    check_type("relax", relax, Iterable, "a list of names")
    check_type("start", start, str | None, "a name")
    check_type("output", output, str | None, "a name")
    settings = Settings(
        {normalise(str(name)): value for name, value in (params or {}).items()},
        tuple(normalise(str(name)) for name in ([relax] if isinstance(relax, str) else relax)),
        start and normalise(start),
        finite,
        whole_number("max_rules", max_rules),
        output and normalise(output),
    )
    grammar = Grammar(Build.of_source(source, settings))
    for message in grammar.warnings if warn else ():
        warnings.warn(message, GrammarWarning, stacklevel=3)
    return grammar
