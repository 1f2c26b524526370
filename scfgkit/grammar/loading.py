"""`load` and `loads`."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scfgkit.compiler.settings import Settings
from scfgkit.grammar.build import AnySource, Build
from scfgkit.grammar.grammar import Grammar
from scfgkit.grammar.protocol import Language
from scfgkit.grammar.python_language import PythonSource
from scfgkit.interchange.opening import NltkGrammar, open_source
from scfgkit.language.source import read_unsaved
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import GrammarError, GrammarWarning, ScfgError, check_type, whole_number
from scfgkit.plumbing.files import FilePath
from scfgkit.plumbing.importing import imported, names_code
from scfgkit.plumbing.text import normalise


def load(
    grammar: FilePath | NltkGrammar | Language | type[Language],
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
    """Compile a `grammar`: a file, the bundled grammar of that name if there is no such file, or an NLTK object.

    It may also be a `Language`, its class, or the name of either as "package.module:Name"; a class is called with the
    params.

    `params` sets params, and a float means the decimal that it prints as. `relax` names constraints to switch off, and
    `start` the nonterminal to start from. `finite` conditions a grammar that can run for ever on ending. `encoding` is
    that of the files, and `max_rules` the limit on compiled rules. Each warning is issued as a `GrammarWarning`, if
    `warn`. With `output`, the language is that output of the grammar, and not its sentences.

    >>> scfgkit.load("rohde-plaut/e", params={"complex": 0}).predict("boy")["who"]
    0.0
    """
    try:
        return _load(_opened(grammar, encoding), settings_from(params, relax, start, finite, max_rules, output), warn)
    except GrammarError:
        if isinstance(grammar, str | os.PathLike) and (path := Path(grammar)).suffix == ".py":
            raise ScfgError(f"{path} is no grammar; name the language in it, as in {path.stem}:Name") from None
        raise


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
    path: FilePath | None = None,
    folder: FilePath | None = None,
) -> Grammar:
    """Compile the `text` of a .grammar file.

    The files that it names are found beside `path`, where the text would be saved, or else in `folder` or the working
    folder. With `folder`, nothing outside it is read but the bundled grammars. `params`, `relax`, `start`, `finite`,
    `encoding`, `max_rules`, `warn` and `output` are as for `load`.

    >>> scfgkit.loads('S -> "hello" "world"').sample(1)
    [('hello', 'world')]
    """
    check_type("text", text, str, "a string")
    check_type("path", path, str | os.PathLike | None, "a path")
    check_type("folder", folder, str | os.PathLike | None, "a path")
    source = read_unsaved(text, path, encoding, folder)
    return _load(source, settings_from(params, relax, start, finite, max_rules, output), warn)


def settings_from(
    params: Mapping[str, object] | None,
    relax: Iterable[str],
    start: str | None,
    finite: bool,
    max_rules: int,
    output: str | None = None,
) -> Settings:
    """The arguments of `load`, checked."""
    check_type("params", params, Mapping | None, "a mapping of names to values")
    check_type("relax", relax, Iterable, "a list of names")
    check_type("start", start, str | None, "a name")
    check_type("output", output, str | None, "a name")
    return Settings(
        {normalise(str(name)): value for name, value in (params or {}).items()},
        tuple(normalise(str(name)) for name in ([relax] if isinstance(relax, str) else relax)),
        start and normalise(start),
        finite,
        whole_number("max_rules", max_rules),
        output and normalise(output),
    )


def _opened(grammar: Any, encoding: str) -> AnySource:
    if names_code(grammar):
        return PythonSource(grammar, imported(grammar, "language"))
    is_written_in_python = hasattr(grammar, "sample") or hasattr(grammar, "vocabulary")
    return PythonSource.of(grammar) if is_written_in_python else open_source(grammar, encoding)


def _load(source: AnySource, settings: Settings, warn: bool) -> Grammar:
    grammar = Grammar(Build.of_source(source, settings))
    for message in grammar.warnings if warn else ():
        warnings.warn(message, GrammarWarning, stacklevel=3)
    return grammar
