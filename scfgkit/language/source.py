"""Reading a grammar with all that it includes, and settling what replaces what."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from scfgkit.language.bundled import FOLDER, bundled_grammars, find_bundled
from scfgkit.language.statements import Chunk, chunks
from scfgkit.language.syntax import parse_statement
from scfgkit.language.tables import delimited_table, inline_table
from scfgkit.language.tree import Alternative, Definition, Directive, Expression, Name, Rule, Statement, TableHeading
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, ScfgError, did_you_mean, error_at
from scfgkit.plumbing.files import read_text

FORMAT_VERSION = 1
STAMP = f"# scfgkit grammar, format {FORMAT_VERSION}"
_STAMP = re.compile(r"# scfgkit grammar, format ([0-9]{1,9})")


@dataclass
class Source:
    """The statements in force. It holds the tables too, so compiling it again reads no file."""

    file: str
    rules: dict[str, list[Alternative]] = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    start: Name | None = None
    end: Name | None = None
    relaxed: list[Name] = field(default_factory=list)
    outputs: list[Name] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    # The files read for this grammar alone, and not by way of an include.
    own_files: set[str] = field(default_factory=set)
    replaces_included: bool = False

    @property
    def start_name(self) -> str:
        return self.start.text if self.start else next(iter(self.rules))


def read_source(text: str, file: str, path: Path | None, encoding: str) -> Source:
    """`file` is the name in messages. Other files are found beside `path`, or in the working folder."""
    reader = _Reader(Source(file, own_files={file}), encoding)
    reader.read(text, file, path)
    if reader.errors:
        raise GrammarError(*reader.errors)
    if not reader.source.rules:
        place = Place(file, 1, 1, text.partition("\n")[0])
        raise error_at(place, "this grammar has no rules", 'write one, such as S -> "hello"')
    return reader.source


class _Reader:
    def __init__(self, source: Source, encoding: str) -> None:
        self.source = source
        self.encoding = encoding
        self.errors: list[Diagnostic] = []
        self.open_files: list[tuple[str, str]] = []
        self.finished: set[str] = set()

    def read(self, text: str, file: str, path: Path | None) -> None:
        if (stamp := _STAMP.match(text)) and int(stamp[1]) > FORMAT_VERSION:
            raise error_at(Place(file, 1, 1, stamp[0]), "this file is from a newer scfgkit", "upgrade to read it")
        self.open_files.append((os.path.realpath(path) if path else "", file))
        folder = path.parent if path else Path()
        own = Source(file)
        past_includes = False
        for chunk in chunks(text, file):
            try:
                statement = parse_statement(chunk)
                if isinstance(statement, Directive) and statement.kind == "include":
                    if past_includes:
                        raise error_at(statement.names[0].place, "includes come first", "move this line to the top")
                    self._include(statement.names[0], folder)
                else:
                    past_includes = True
                    self._add(own, statement, chunk, folder)
            except GrammarError as error:
                self.errors += error.diagnostics
        self._overlay(own)
        self.finished.add(self.open_files.pop()[0])

    def _text(self, path: Path, named_at: Place) -> str:
        try:
            return read_text(path, "utf-8" if path.is_relative_to(FOLDER) else self.encoding)
        except ScfgError as error:
            raise error_at(named_at, str(error)) from None

    def _include(self, name: Name, folder: Path) -> None:
        path = folder / name.text if os.path.isfile(folder / name.text) else find_bundled(name.text)
        if path is None:
            raise _missing(name, folder, *bundled_grammars())
        identity = os.path.realpath(path)
        identities = [opened for opened, _ in self.open_files]
        if identity in identities:
            cycle = [file for _, file in self.open_files[identities.index(identity) :]]
            raise error_at(name.place, f"the includes form a cycle: {' -> '.join([*cycle, cycle[0]])}")
        if len(self.open_files) > limits.INCLUDE_DEPTH:
            raise error_at(name.place, f"includes are nested more than the limit of {limits.INCLUDE_DEPTH} deep")
        if identity not in self.finished:
            self.read(self._text(path, name.place), str(path), path)

    def _add(self, own: Source, statement: Statement, chunk: Chunk, folder: Path) -> None:
        if isinstance(statement, TableHeading):
            statement = self._table(statement, chunk, folder)
        if isinstance(statement, Rule):
            own.rules.setdefault(statement.alternatives[0].head.text, []).extend(statement.alternatives)
        elif isinstance(statement, Definition):
            earlier = own.definitions.setdefault(statement.name.text, statement)
            if earlier is not statement:
                raise _twice(statement.name.text, statement.name, earlier.name)
        elif statement.kind == "relax":
            own.relaxed += statement.names
        elif statement.kind == "outputs":
            own.outputs += statement.names
        elif stated := getattr(own, statement.kind):
            raise _twice(statement.kind, statement.names[0], stated)
        else:
            setattr(own, statement.kind, statement.names[0])

    def _table(self, heading: TableHeading, chunk: Chunk, folder: Path) -> Definition:
        if heading.file is None:
            table = inline_table(heading.name, chunk.rows, self.source.warnings)
        elif chunk.rows:
            raise error_at(chunk.rows[0], "a table from a file cannot have rows here too")
        else:
            path = folder / heading.file.text
            if not os.path.isfile(path):
                raise _missing(heading.file, folder)
            if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
                raise error_at(heading.file.place, "a workbook cannot be read", "save the sheet as CSV, in UTF-8")
            text = self._text(path, heading.file.place)
            table = delimited_table(heading.name.text, text, str(path), self.source.warnings)
            if len(self.open_files) == 1:
                self.source.own_files.add(str(path))
        return Definition("table", heading.name, (), Expression("constant", heading.name.place, detail=table))

    def _overlay(self, own: Source) -> None:
        source = self.source
        replaces = own.rules.keys() & source.rules.keys() or own.definitions.keys() & source.definitions.keys()
        source.replaces_included |= bool(replaces or (own.start and source.rules))
        source.rules |= own.rules
        source.definitions |= own.definitions
        source.start = own.start or source.start
        source.end = own.end or source.end
        source.relaxed += own.relaxed
        source.outputs += own.outputs


def _twice(what: str, again: Name, first: Name) -> GrammarError:
    return error_at(again.place, f"`{what}` is stated twice in this file", f"the first is on line {first.place.line}")


def _missing(name: Name, folder: Path, *others: str) -> GrammarError:
    hint = did_you_mean(name.text, [*(path.name for path in folder.glob("*.*")), *others])
    return error_at(name.place, f"there is no file `{name.text}`", hint or f"it is looked for in {folder.resolve()}")
