"""Reading a grammar with all that it includes, and settling what replaces what."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scfgkit.language.bundled import FOLDER, bundled_grammars, find_bundled
from scfgkit.language.statements import Chunk, chunks
from scfgkit.language.syntax import parse_statement
from scfgkit.language.tables import delimited_table, inline_table
from scfgkit.language.tree import (
    Alternative,
    Definition,
    Directive,
    Expression,
    Name,
    Rule,
    Statement,
    TableHeading,
    WordList,
)
from scfgkit.language.values import Table
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, LimitError, Place, ScfgError, did_you_mean, error_at
from scfgkit.plumbing.files import FilePath, clean_text, codec_name, read_text

FORMAT_VERSION = 1
STAMP = f"# scfgkit grammar, format {FORMAT_VERSION}"
_STAMP = re.compile(r"# scfgkit grammar, format ([0-9]{1,9})")


@dataclass
class Source:
    """The statements in force. It holds the tables too, so compiling it again reads no file.

    A statement that cannot be read is left out, and adds to `errors`, which resolving raises along with its own.
    """

    file: str
    rules: dict[str, list[Alternative]] = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    start: Name | None = None
    end: Name | None = None
    relaxed: list[Name] = field(default_factory=list)
    outputs: list[Name] = field(default_factory=list)
    lazy: list[Name] = field(default_factory=list)
    word_lists: list[Expression] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    # The files read for this grammar alone, and not by way of an include.
    own_files: set[str] = field(default_factory=set)
    replaces_included: bool = False
    # Every statement that parsed, the replaced ones too, and the file that each include or `from` led to.
    statements: list[Statement] = field(default_factory=list)
    links: dict[Place, str] = field(default_factory=dict)
    errors: list[Diagnostic] = field(default_factory=list)
    # What is known of the statements left out, so that one mistake does not bring a train of others.
    in_bad_statements: set[str] = field(default_factory=set)
    opening_bad_statements: set[str] = field(default_factory=set)
    lacks_a_file: bool = False

    @property
    def start_name(self) -> str:
        return self.start.text if self.start else next(iter(self.rules), "")

    def may_define(self, name: str) -> bool:
        """Whether something that could not be read may define the name."""
        return self.lacks_a_file or name in self.opening_bad_statements


def read_source(
    text: str,
    file: str,
    path: Path | None,
    encoding: str,
    folder: FilePath | None = None,
    unsaved: Mapping[str, str] | None = None,
) -> Source:
    """`file` is the name in messages. Other files are found beside `path`, or else in `folder` or the working folder.

    With `folder`, nothing outside it is read but the bundled grammars. `unsaved` maps paths to newer text.
    """
    reader = _SourceReader(Source(file, own_files={file}), encoding, folder, unsaved or {})
    reader.read(text, file, path)
    source = reader.source
    if not source.rules and not source.errors:
        place = Place(file, 1, 1, text.partition("\n")[0])
        source.errors.append(Diagnostic(place, "this grammar has no rules", 'write one, such as S -> "hello"'))
    return source


def read_unsaved(
    text: str,
    path: FilePath | None,
    encoding: str,
    folder: FilePath | None = None,
    unsaved: Mapping[str, str] | None = None,
) -> Source:
    """The same for text that does not come from a file. `path` is where it would be saved."""
    if len(text) > limits.FILE_BYTES:
        raise LimitError(f"the grammar is longer than the limit of {limits.FILE_BYTES:,} characters")
    file, where = ("<string>", None) if path is None else (os.fspath(path), Path(path))
    return read_source(clean_text(text), file, where, encoding, folder, unsaved)


class _SourceReader:
    def __init__(self, source: Source, encoding: str, folder: FilePath | None, unsaved: Mapping[str, str]) -> None:
        self.source, self.encoding = source, encoding
        self.bound = None if folder is None else Path(folder)
        self.unsaved = {os.path.realpath(path): text for path, text in unsaved.items()}
        self.open_files: list[tuple[str, str]] = []
        self.finished: set[str] = set()

    def read(self, text: str, file: str, path: Path | None) -> None:
        if (stamp := _STAMP.match(text)) and int(stamp[1]) > FORMAT_VERSION:
            place = Place(file, 1, 1, stamp[0])
            self.source.errors.append(Diagnostic(place, "this file is from a newer scfgkit", "upgrade to read it"))
            self.source.lacks_a_file = True
            return
        self.open_files.append((os.path.realpath(path) if path else "", file))
        folder = path.parent if path else self.bound or Path()
        own = Source(file)
        past_includes = False
        for chunk in chunks(text, file):
            try:
                statement = parse_statement(chunk)
                self.source.statements.append(statement)
                if isinstance(statement, Directive) and statement.kind == "include":
                    if past_includes:
                        raise error_at(statement.names[0].place, "includes come first", "move this line to the top")
                    self._include(statement.names[0], folder)
                else:
                    past_includes = True
                    self._add(own, statement, chunk, folder)
            except GrammarError as error:
                self.source.errors += error.diagnostics
                self._leave_out(chunk)
        self._overlay(own)
        self.finished.add(self.open_files.pop()[0])

    def _leave_out(self, chunk: Chunk) -> None:
        source, opening = self.source, chunk.opening_names()
        source.opening_bad_statements.update(opening)
        source.in_bad_statements.update(chunk.names())
        source.lacks_a_file |= chunk.keyword == "include" or opening[:1] == ["import"]
        if chunk.keyword in ("param", "table", "constraint", "define") and len(opening) > 1:
            source.definitions.pop(opening[1], None)  # an included one, which this was to replace

    def _may_read(self, path: Path) -> bool:
        if self.bound is None:
            return True
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(os.path.realpath(allowed)) for allowed in (self.bound, FOLDER))

    def _find(self, name: Name, folder: Path, is_include: bool) -> Path:
        path = folder / name.text
        allowed = "\0" in name.text or self._may_read(path)
        found = path if allowed and os.path.isfile(path) else find_bundled(name.text) if is_include else None
        if found:
            self.source.links[name.place] = str(found)
            return found
        if not allowed:
            message = f"`{name.text}` is outside the folder that may be read"
            raise error_at(name.place, message, f"copy it into {os.path.abspath(self.bound or '')}")
        nearby = [each.name for each in folder.glob("*.*")] if self._may_read(folder) else []
        hint = did_you_mean(name.text, [*nearby, *(bundled_grammars() if is_include else ())])
        raise error_at(name.place, f"there is no file `{name.text}`", hint or f"it is looked for in {folder.resolve()}")

    def _text(self, path: Path, named_at: Place, encoding: str | None = None, hint: str = "") -> str:
        if self.unsaved and (text := self.unsaved.get(os.path.realpath(path))) is not None:
            return clean_text(text)
        try:
            return read_text(path, encoding or ("utf-8" if path.is_relative_to(FOLDER) else self.encoding))
        except ScfgError as error:
            raise error_at(named_at, str(error), hint if "--encoding" in str(error) else "") from None

    def _include(self, name: Name, folder: Path) -> None:
        path = self._find(name, folder, is_include=True)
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
            name, table = statement.name, self._table(statement, chunk, folder)
            statement = Definition("table", name, (), Expression("constant", name.place, detail=table))
        if isinstance(statement, Rule):
            own.rules.setdefault(statement.alternatives[0].head.text, []).extend(statement.alternatives)
        elif isinstance(statement, Definition):
            earlier = own.definitions.setdefault(statement.name.text, statement)
            if earlier is not statement:
                raise _twice(statement.name.text, statement.name, earlier.name)
        elif isinstance(statement, WordList):
            own.word_lists.append(statement.body)
        elif statement.kind == "lazy":
            own.lazy += statement.names
        elif statement.kind == "relax":
            own.relaxed += statement.names
        elif statement.kind == "outputs":
            own.outputs += statement.names
        elif stated := getattr(own, statement.kind):
            raise _twice(statement.kind, statement.names[0], stated)
        else:
            setattr(own, statement.kind, statement.names[0])

    def _table(self, heading: TableHeading, chunk: Chunk, folder: Path) -> Table:
        if heading.file is None:
            return inline_table(heading.name, chunk.rows, self.source.warnings)
        if chunk.rows:
            raise error_at(chunk.rows[0], "a table from a file cannot have rows here too")
        path = self._find(heading.file, folder, is_include=False)
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise error_at(heading.file.place, "a workbook cannot be read", "save the sheet as CSV, in UTF-8")
        if heading.encoding:
            try:
                codec_name(heading.encoding.text)
            except ScfgError as error:
                raise error_at(heading.encoding.place, str(error)) from None
        hint = f'name this table\'s own encoding: table {heading.name.text} from "{heading.file.text}" encoding "…"'
        text = self._text(path, heading.file.place, heading.encoding.text if heading.encoding else None, hint)
        if len(self.open_files) == 1:
            self.source.own_files.add(str(path))
        return delimited_table(heading.name.text, text, str(path), self.source.warnings)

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
        source.lazy += own.lazy
        source.word_lists += own.word_lists


def _twice(what: str, again: Name, first: Name) -> GrammarError:
    return error_at(again.place, f"`{what}` is stated twice in this file", f"the first is on line {first.place.line}")
