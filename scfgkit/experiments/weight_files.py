"""A grammar's file as it was saved, so that fitting can change its numbers and nothing else."""

from pathlib import Path

from scfgkit.grammar.grammar import Grammar, build_of
from scfgkit.interchange.opening import reader_for
from scfgkit.language.bundled import find_bundled
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath, atomic_write, extension


class SavedGrammar:
    """`text` keeps the file's own line ends. A bundled grammar is UTF-8, whatever the `encoding`."""

    def __init__(self, grammar: Grammar, encoding: str) -> None:
        self.name = name = build_of(grammar).written.file
        path, self._encoding = (Path(name), encoding) if Path(name).is_file() else (find_bundled(name), "utf-8")
        if path is None:
            raise ScfgError(f"--weights reads the grammar twice, so {name} must be a file, and not a pipe")
        self.text = path.read_bytes().decode(self._encoding)

    def extension_needed(self, output: str) -> str | None:
        """None if a file with that name would be read in this one's notation."""
        is_misread = extension(output) and reader_for(output, self.text) is not reader_for(self.name, self.text)
        return (extension(self.name) or "grammar") if is_misread else None

    def write(self, output: FilePath, text: str) -> None:
        with atomic_write(output, binary=True) as file:
            file.write(text.encode(self._encoding))
