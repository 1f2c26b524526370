"""A text that tells one language from another, so that scores against different languages are not mixed."""

import hashlib
import os
from pathlib import Path

from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.inference.capabilities import Weighs
from scfgkit.language.bundled import find_bundled
from scfgkit.language.source import Source

_SENTENCES = 256


def fingerprint(grammar: Grammar) -> tuple[str, str]:
    """A file's extension and its text. That is the plain SCFG, where there is one.

    Any other grammar is known by the lines of its files. Code can depend on anything, so a language in Python is known
    by what it does: its words, and its first sentences with their log probabilities.
    """
    build = build_of(grammar)
    if build.is_plain:
        return "grammar", grammar.export("grammar")
    if isinstance(source := build.source, Source):
        own = Path(source.file) if os.path.isfile(source.file) else find_bundled(source.file)
        lines = [_hash_of_lines(Path(path)) for path in (own, *source.links.values()) if path]
    else:
        lines = [" ".join(words) for words in grammar.sample(_SENTENCES)]
        if isinstance(build.any_engine, Weighs):
            lines = [f"{line}\t{grammar.log_probability(line) + 0.0:.6g}" for line in lines]
    return "txt", "".join(f"{line}\n" for line in (" ".join(grammar.vocabulary), *lines))


def _hash_of_lines(path: Path) -> str:
    return hashlib.sha256(b"\n".join(filter(None, map(bytes.rstrip, path.read_bytes().splitlines())))).hexdigest()
