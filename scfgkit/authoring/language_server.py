"""The language server: it keeps each open document analysed, and hands requests to it."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from scfgkit.authoring.analysis import Analysis, analyse
from scfgkit.authoring.documents import TOKEN_TYPES, Document
from scfgkit.plumbing.cancelling import stop_if_cancelled, stop_signal

# Typing goes on after a pause this short, so nothing is worked out for it.
_PAUSE_SECONDS = 0.1
# Expansion adds diagnostics. A short wait for them spares a flicker at each key; a long one would show stale ones.
_PATIENCE_SECONDS = 0.5

_Result = TypeVar("_Result")


class GrammarServer(LanguageServer):
    def __init__(self) -> None:
        # pygls applies a partial change by `splitlines`, which also breaks at characters that end no line.
        super().__init__("scfg", version("scfgkit"), text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self._documents: dict[str, Document] = {}
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._expanding = threading.Lock()

    def document(self, uri: str) -> Document:
        if uri not in self._documents:
            opened = self.workspace.text_documents.values()
            unsaved = {path: each.source for each in opened if (path := _path_of(each.uri))}
            text = self.workspace.get_text_document(uri).source
            analysis = analyse(text, path=_path_of(uri), unsaved=unsaved, compile=False)
            self._documents[uri] = Document(uri, text, analysis, self.workspace.position_codec.client_num_units)
        return self._documents[uri]

    def changed(self, uri: str) -> None:
        """Check again each open document that is this file, or reads it, or has an error that it may mend."""
        path = os.path.realpath(_path_of(uri) or uri)
        for other in [each.uri for each in self.workspace.text_documents.values()]:
            known = self._documents[other].analysis if other in self._documents else None
            if other == uri or not known or known.has_errors or path in map(os.path.realpath, known.files):
                self.forget(other)
                self._checks[other] = asyncio.create_task(self._check(other))

    def forget(self, uri: str) -> None:
        self._documents.pop(uri, None)
        if check := self._checks.pop(uri, None):
            check.cancel()

    async def settled(self, uri: str) -> Document:
        """With its grammar, unless that is slow to come."""
        if check := self._checks.get(uri):
            await asyncio.wait([check], timeout=_PAUSE_SECONDS + _PATIENCE_SECONDS)
        return self.document(uri)

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        document = self.document(uri)
        if not document.analysis.has_errors:
            impatience = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._publish, document)
            try:
                document.analysis = await _in_daemon_thread(lambda: self._expanded(document.analysis))
            finally:
                impatience.cancel()
        self._publish(document)

    def _expanded(self, analysis: Analysis) -> Analysis:
        """One at a time, so that quick typing does not pile up versions that have yet to notice that they are old."""
        with self._expanding:
            stop_if_cancelled()
            return analysis.compiled()

    def _publish(self, document: Document) -> None:
        number = self.workspace.get_text_document(document.uri).version
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, document.diagnostics(), number)
        )


def _in_daemon_thread(work: Callable[[], _Result]) -> asyncio.Future[_Result]:
    """Cancelling the future stops the work. With `asyncio.to_thread`, the server's exit would wait for it."""
    future: Future[_Result] = Future()
    unwanted = threading.Event()

    def run() -> None:
        stop_signal.set(unwanted)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    waited = asyncio.wrap_future(future)
    waited.add_done_callback(lambda _: unwanted.set())
    return waited


def _path_of(uri: str) -> str | None:
    return to_fs_path(uri) if uri.startswith("file:") else None


def grammar_server() -> GrammarServer:
    server = GrammarServer()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.changed(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def edited(params: types.DidChangeTextDocumentParams) -> None:
        server.changed(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.changed(params.text_document.uri)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            server.changed(change.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.forget(params.text_document.uri)
        server.changed(params.text_document.uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    def quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
        return list(server.document(params.text_document.uri).quick_fixes(params.range))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))
    def completions(params: types.CompletionParams) -> list[types.CompletionItem]:
        return server.document(params.text_document.uri).completions(params.position)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> types.Location | None:
        return server.document(params.text_document.uri).definition(params.position)

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def references(params: types.ReferenceParams) -> list[types.Location]:
        return server.document(params.text_document.uri).references(params.position, params.context.include_declaration)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        document = await server.settled(params.text_document.uri)
        return await _in_daemon_thread(lambda: document.hover(params.position))

    @server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, types.SemanticTokensLegend(TOKEN_TYPES, []))
    def semantic_tokens(params: types.SemanticTokensParams) -> types.SemanticTokens:
        return server.document(params.text_document.uri).semantic_tokens()

    return server
