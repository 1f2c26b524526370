"""Finding a grammar by path or name, and reading it as its extension says."""

import os
import pkgutil
from collections.abc import Callable
from pathlib import Path

from scfgkit.interchange.collector import PRINTED
from scfgkit.interchange.earleyx import is_earleyx, read_earleyx
from scfgkit.interchange.nltk_objects import NltkGrammar, read_nltk_object
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.bundled import bundled_grammars, find_bundled
from scfgkit.language.source import Source, read_source
from scfgkit.plumbing.errors import ScfgError, check_type, did_you_mean
from scfgkit.plumbing.files import FilePath, clean_text, read_text

_NOTATIONS = {".cfg": "nltk", ".pcfg": "nltk", ".fcfg": "fcfg", ".gr": "gr"}


def open_source(grammar: FilePath | NltkGrammar, encoding: str) -> Source | PlainSource:
    if isinstance(grammar, NltkGrammar):
        if isinstance(grammar.start(), dict):
            return _reader("fcfg")(clean_text(str(grammar)), "<FeatureGrammar>")
        return read_nltk_object(grammar)
    check_type("grammar", grammar, str | os.PathLike, "a path, the name of a bundled grammar, or an NLTK grammar")
    name = os.fspath(grammar)
    path: Path | None = Path(name)
    if not os.path.exists(name) or os.path.isdir(name):
        path, encoding = find_bundled(name), "utf-8"
    if path is None:
        nearby = [str(each) for each in Path(name[:200]).parent.glob("*.*")] if "\0" not in name else []
        hint = did_you_mean(name, [*bundled_grammars(), *nearby]) or "`scfg list` shows the bundled ones"
        raise ScfgError(f"`{name}` is neither a file nor a bundled grammar; {hint}")
    text = read_text(path, encoding)
    reader = reader_for(path, text)
    return reader(text, name) if reader else read_source(text, name, path, encoding)


def reader_for(path: FilePath, text: str) -> Callable[[str, str], Source | PlainSource] | None:
    """None for a .grammar file."""
    if is_earleyx(text):
        return read_earleyx
    # What NLTK prints is often saved as .txt.
    notation = _NOTATIONS.get(Path(path).suffix.lower(), "nltk" if PRINTED.match(text) else None)
    return _reader(notation) if notation else None


def _reader(notation: str) -> Callable[[str, str], Source | PlainSource]:
    """Imported only now, as a short run would notice them all."""
    return pkgutil.resolve_name(f"scfgkit.interchange.{notation}:read_{notation}")
