"""An open document's analysis, in the terms of the Language Server Protocol."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from pathlib import Path

from lsprotocol import types

from scfgkit.authoring.analysis import Analysis
from scfgkit.authoring.hover import hover_text
from scfgkit.authoring.positions import column_at, raw_index
from scfgkit.plumbing.errors import Diagnostic, Place

_Completion = types.CompletionItemKind
# For each kind of token: its standard semantic type, and its icon among completions.
_KINDS = {
    "comment": ("comment", _Completion.Text),
    "string": ("string", _Completion.Text),
    "cell": ("string", _Completion.Text),
    "number": ("number", _Completion.Text),
    "keyword": ("keyword", _Completion.Keyword),
    "operator": ("operator", _Completion.Operator),
    "nonterminal": ("class", _Completion.Class),
    "label": ("parameter", _Completion.Reference),
    "output": ("decorator", _Completion.Event),
    "variable": ("variable", _Completion.Variable),
    "column": ("property", _Completion.Field),
    "function": ("function", _Completion.Function),
    "table": ("struct", _Completion.Struct),
    "param": ("enumMember", _Completion.Constant),
    "constraint": ("macro", _Completion.Function),
    "define": ("function", _Completion.Function),
}
TOKEN_TYPES = list(dict.fromkeys(token_type for token_type, _ in _KINDS.values()))

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Document:
    """One version of a text. `units` measures a string as the client counts characters."""

    def __init__(self, uri: str, text: str, analysis: Analysis, units: Callable[[str], int]) -> None:
        self.uri, self.analysis, self._units = uri, analysis, units
        self._lines = re.split("\r\n|\r|\n", text)

    def _cursor(self, position: types.Position) -> tuple[int, int]:
        typed = self._lines[position.line] if position.line < len(self._lines) else ""
        index = bisect_right(range(len(typed) + 1), position.character, key=lambda stop: self._units(typed[:stop])) - 1
        return position.line + 1, column_at(typed, index)

    def _range(self, place: Place) -> types.Range:
        typed = self._lines[place.line - 1] if place.file == self.analysis.file else place.source_line
        start, stop = (self._units(typed[: raw_index(typed, at)]) for at in (place.column, place.column + place.width))
        return types.Range(types.Position(place.line - 1, start), types.Position(place.line - 1, stop))

    def _location(self, place: Place) -> types.Location:
        uri = self.uri if place.file == self.analysis.file else Path(os.path.abspath(place.file)).as_uri()
        return types.Location(uri, self._range(place))

    def _diagnostic(self, diagnostic: Diagnostic) -> types.Diagnostic:
        place, here = diagnostic.place, self.analysis.place_here(diagnostic)
        message = "\n".join(filter(None, [diagnostic.message, diagnostic.hint]))
        related = None
        if here != place:
            related = [types.DiagnosticRelatedInformation(self._location(place), diagnostic.message)]
            message = f"{os.path.basename(place.file)}:{place.line}: {message}"
        severity = _SEVERITIES[diagnostic.severity]
        return types.Diagnostic(self._range(here), message, severity, source="scfg", related_information=related)

    def diagnostics(self) -> list[types.Diagnostic]:
        return [self._diagnostic(each) for each in self.analysis.diagnostics]

    def quick_fixes(self, selected: types.Range) -> Iterator[types.CodeAction]:
        for diagnostic in self.analysis.diagnostics:
            file, line, *_ = diagnostic.place
            if file == self.analysis.file and selected.start.line < line <= selected.end.line + 1:
                for rank, (place, text) in enumerate(diagnostic.replacements):
                    yield types.CodeAction(
                        f"Change {place.text} to {text}",
                        kind=types.CodeActionKind.QuickFix,
                        diagnostics=[self._diagnostic(diagnostic)],
                        is_preferred=rank == 0,
                        edit=types.WorkspaceEdit({self.uri: [types.TextEdit(self._range(place), text)]}),
                    )

    def completions(self, position: types.Position) -> list[types.CompletionItem]:
        place, referents = self.analysis.completions(*self._cursor(position))
        return [
            types.CompletionItem(
                each.name,
                kind=_KINDS[each.kind][1],
                detail=each.summary or None,
                text_edit=types.TextEdit(self._range(place), each.name),
            )
            for each in referents
        ]

    def definition(self, position: types.Position) -> types.Location | None:
        found = self.analysis.at(*self._cursor(position))
        return self._location(found.referent.place) if found and found.referent and found.referent.place else None

    def references(self, position: types.Position, with_definition: bool) -> list[types.Location]:
        found = self.analysis.at(*self._cursor(position))
        if not found or not found.referent:
            return []
        places = self.analysis.references(found.referent)
        return [self._location(place) for place in places if with_definition or place != found.referent.place]

    def hover(self, position: types.Position) -> types.Hover | None:
        text = hover_text(self.analysis, *self._cursor(position))
        # Not Markdown, in which a grammar's words could be links or pictures.
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text)) if text else None

    def semantic_tokens(self) -> types.SemanticTokens:
        """Five numbers a token, with its position relative to the one before."""
        numbers: list[int] = []
        last = types.Position(0, 0)
        for line, column, width, kind in self.analysis.highlights:
            span = self._range(Place(self.analysis.file, line, column, "", width))
            start = span.start
            offset = start.character - last.character * (start.line == last.line)
            length = span.end.character - start.character
            numbers += [start.line - last.line, offset, length, TOKEN_TYPES.index(_KINDS[kind][0]), 0]
            last = start
        return types.SemanticTokens(numbers)
