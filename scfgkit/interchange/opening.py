"""Finding a grammar by path or name, and reading it as its extension says."""

import os
from pathlib import Path

from scfgkit.interchange.gr import read_gr
from scfgkit.interchange.nltk import FEATURES_HINT, read_nltk
from scfgkit.interchange.rules import PlainSource
from scfgkit.language.bundled import bundled_grammars, find_bundled
from scfgkit.language.source import Source, read_source
from scfgkit.plumbing.errors import ScfgError, did_you_mean
from scfgkit.plumbing.files import FilePath, read_text

_READERS = {".cfg": read_nltk, ".pcfg": read_nltk, ".gr": read_gr}


def open_source(grammar: FilePath, encoding: str) -> Source | PlainSource:
    name = os.fspath(grammar)
    path: Path | None = Path(name)
    if not os.path.exists(name) or os.path.isdir(name):
        path, encoding = find_bundled(name), "utf-8"
    if path is None:
        nearby = [str(each) for each in Path(name[:200]).parent.glob("*.*")] if "\0" not in name else []
        hint = did_you_mean(name, [*bundled_grammars(), *nearby]) or "`scfg list` shows the bundled ones"
        raise ScfgError(f"`{name}` is neither a file nor a bundled grammar; {hint}")
    suffix = path.suffix.lower()
    if suffix == ".fcfg":
        raise ScfgError(f"{name}: NLTK's feature grammars cannot be read; {FEATURES_HINT}")
    text = read_text(path, encoding)
    return _READERS[suffix](text, name) if suffix in _READERS else read_source(text, name, path, encoding)
