"""`analyse`: all that is wrong with a grammar's text, and what each name in it refers to."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from scfgkit.authoring.completion import PLACEHOLDER, offered, with_placeholder
from scfgkit.compiler.settings import Settings
from scfgkit.grammar.build import Build
from scfgkit.grammar.grammar import Grammar
from scfgkit.grammar.loading import settings_from
from scfgkit.language.evaluate import evaluator_for
from scfgkit.language.front import Checked, check_leniently
from scfgkit.language.highlight import Highlight, highlights
from scfgkit.language.occurrences import Occurrence, Referent, occurrences
from scfgkit.language.source import Source, read_unsaved
from scfgkit.language.statements import chunks
from scfgkit.language.tree import Alternative
from scfgkit.language.values import to_python
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import Diagnostic, GrammarError, Place, ScfgError, check_type
from scfgkit.plumbing.files import FilePath, clean_text, codec_name


class _Surroundings(NamedTuple):
    """All that an analysis depends on but the text."""

    path: FilePath | None
    encoding: str
    folder: FilePath | None
    unsaved: Mapping[str, str] | None
    settings: Settings


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What `analyse` found. Lines and columns count from 1, in the code points of the text in NFC.

    `diagnostics` are in order of place, and each has a `severity`, `message`, `hint` and `place`, and `replacements`,
    which are pairs of a place and a text. A place has a `file`, `line`, `column`, `width` and `text`. `grammar` is None
    if there is an error, or if it was not to be compiled.

    An occurrence of a name has a `place`, a `kind`, the names that are `visible` there, and a `referent`. That has a
    `name`, `kind` and `summary`, the `place` of its definition, and the `tables` that a variable's rows come from.

    >>> scfgkit.analyse('S -> A\\nA -> "a"').at(1, 6).referent.name
    'A'
    """

    diagnostics: tuple[Diagnostic, ...]
    grammar: Grammar | None
    _text: str
    _checked: Checked
    _surroundings: _Surroundings

    def __repr__(self) -> str:
        return f"<Analysis of {self.file}: {len(self.diagnostics):,} diagnostics>"

    @property
    def file(self) -> str:
        """The name that places in this text carry."""
        return self._checked.program.source.file

    @property
    def files(self) -> tuple[str, ...]:
        """The others that were read: includes and tables."""
        return tuple(dict.fromkeys(self._checked.program.source.links.values()))

    @property
    def has_errors(self) -> bool:
        """Whether any of the diagnostics is more than a warning."""
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @property
    def params(self) -> dict[str, object]:
        """The value of each param."""
        return {name: to_python(value) for name, value in self._checked.program.params.items()}

    @property
    def constraints(self) -> tuple[str, ...]:
        """The relaxed ones too."""
        definitions = self._checked.program.source.definitions
        return tuple(name for name, definition in definitions.items() if definition.kind == "constraint")

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        """Every name in the statements that parse, in the included files too."""
        return occurrences(self._checked.program, self._checked.flow)

    @cached_property
    def highlights(self) -> list[Highlight]:
        """The stretches of the text to colour."""
        kinds = {each.place[1:3]: each.kind for each in self.occurrences if each.place.file == self.file}
        return [
            each if each.kind == "string" else each._replace(kind=kinds.get(each[:2], each.kind))
            for each in highlights(self._text)
        ]

    def at(self, line: int, column: int) -> Occurrence | None:
        """The name at this `line` and `column`, or else the one that ends just before it."""
        on_line = (each for each in self.occurrences if each.place[:2] == (self.file, line))
        found = [each for each in on_line if 0 <= column - each.place.column <= each.place.width]
        return found[-1] if found else None

    def alternative_at(self, line: int, column: int) -> Alternative | None:
        """The one at this `line` and `column`. Each reaches to the start of the next, or to the end of its rule."""
        chunk = next((each for each in chunks(self._text, self.file) if each.holds(line)), None)
        rules = self._checked.program.source.rules.values()
        begun = [
            alternative
            for alternatives in rules
            for alternative in alternatives
            if chunk and (self.file, chunk.first_line) == alternative.head.place[:2]
            if alternative.place[1:3] <= (line, column)
        ]
        return begun[-1] if begun else None

    def references(self, referent: Referent) -> list[Place]:
        """Each place that names the `referent`, its definition too."""
        return [each.place for each in self.occurrences if each.referent == referent]

    def completions(self, line: int, column: int) -> tuple[Place, list[Referent]]:
        """The name being typed at this `line` and `column`, which may be empty, and all that could stand there."""
        place, text = with_placeholder(self._text, self.file, line, column)
        if text is None:
            return place, []
        trial = _checked(text, self._surroundings)
        found = (each for each in trial.occurrences if each.place[:3] == place[:3] and each.place.text == PLACEHOLDER)
        return place, offered(next(found, None), place, trial._checked.program)

    def place_here(self, diagnostic: Diagnostic) -> Place:
        """The place of the `diagnostic` or, if that is in another file, the string here that leads to that file."""
        place = diagnostic.place
        named_at = {file: at for at, file in reversed(self._checked.program.source.links.items())}
        while place.file != self.file:
            place = named_at.pop(place.file, _top(self.file, self._text))
        return place

    def compiled(self) -> "Analysis":
        """With the grammar, and with what only expanding it can show."""
        if self.grammar or self.has_errors:
            return self
        try:
            build = Build.of_source(self._checked.program.source, self._surroundings.settings)
        except ScfgError as error:
            found = [*self.diagnostics, *_diagnostics_of(error, _top(self.file, self._text))]
            return replace(self, diagnostics=_in_order(found))
        return replace(self, diagnostics=_in_order(build.compiled.warnings), grammar=Grammar(build))


def analyse(
    text: str,
    *,
    path: FilePath | None = None,
    folder: FilePath | None = None,
    params: Mapping[str, object] | None = None,
    relax: Iterable[str] = (),
    start: str | None = None,
    finite: bool = False,
    encoding: str = "utf-8",
    max_rules: int = limits.RULES,
    unsaved: Mapping[str, str] | None = None,
    compile: bool = True,
) -> Analysis:
    """Read the `text` of a .grammar file as `loads` does, but report what is wrong with it instead of raising.

    `path`, `folder`, `params`, `relax`, `start`, `finite`, `encoding` and `max_rules` are as for `loads`. `unsaved`
    maps the paths of includes and tables to newer text. `compile=False` stops before expansion, which is all that can
    take long.

    >>> [each.message for each in scfgkit.analyse("S -> A").diagnostics]
    ['no rule defines the nonterminal `A`']
    """
    check_type("text", text, str, "a string")
    check_type("path", path, str | os.PathLike | None, "a path")
    check_type("folder", folder, str | os.PathLike | None, "a path")
    check_type("unsaved", unsaved, Mapping | None, "a mapping of paths to texts")
    codec_name(encoding)
    settings = settings_from(params, relax, start, finite, max_rules, None)
    analysis = _checked(clean_text(text), _Surroundings(path, encoding, folder, unsaved, settings))
    return analysis.compiled() if compile else analysis


def _checked(text: str, surroundings: _Surroundings) -> Analysis:
    path, encoding, folder, unsaved, settings = surroundings
    source = Source("<string>" if path is None else os.fspath(path))
    errors: list[Diagnostic] = []
    try:
        source = read_unsaved(text, path, encoding, folder, unsaved)
    except ScfgError as error:
        source.errors += _diagnostics_of(error, _top(source.file, text))
    # If a setting is refused, the names can still be found without it; if the work is too much, there are none.
    for given in (settings, Settings()):
        try:
            checked = _front(source, given)
            break
        except ScfgError as error:
            errors += _diagnostics_of(error, _top(source.file, text))
    else:
        checked = _front(Source(source.file, errors=errors), Settings())
    return Analysis(_in_order([*errors, *checked.diagnostics]), None, text, checked, surroundings)


def _front(source: Source, settings: Settings) -> Checked:
    evaluator = evaluator_for(settings.max_rules)
    return check_leniently(source, settings.params, settings.relax, settings.start, evaluator)


def _top(file: str, text: str) -> Place:
    return Place(file, 1, 1, text.partition("\n")[0])


def _diagnostics_of(error: ScfgError, top: Place) -> list[Diagnostic]:
    if isinstance(error, GrammarError):
        return [*error.diagnostics, *error.warnings]
    return [Diagnostic(getattr(error, "place", None) or top, str(error))]


def _in_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(sorted(dict.fromkeys(diagnostics), key=lambda diagnostic: diagnostic.place[:3]))
