"""`scfg lsp` in a process of its own, through pygls's client."""

import asyncio
import sys
import threading

import pytest

types = pytest.importorskip("lsprotocol.types")
LanguageClient = pytest.importorskip("pygls.lsp.client").LanguageClient

BASE = 'table Noun\n  | word | number |\n  | cat  | sg     |\nNP(n) -> {n} | {n} "too" [0.25]\n'
# The emoji is two of the client's units, and the e with its accent is one character in NFC.
MAIN = 'include "base.grammar"\r\nstart S\r\nS -> "😀e\u0301" Np(n) for n in Noun\r\n'


class Client(LanguageClient):
    async def server_exit(self, server):
        self.ending = server.returncode, await server.stderr.read()


class Editor:
    def __init__(self):
        self.client, self.texts, self.versions, self.published = Client("test", "1"), {}, {}, {}

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def note(params):
            self.published[params.uri].put_nowait(params)

    def put(self, uri, text):
        self.versions[uri] = number = self.versions.get(uri, 0) + 1
        if uri in self.texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            name = types.VersionedTextDocumentIdentifier(number, uri)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(name, [change]))
        else:
            self.published[uri] = asyncio.Queue()
            item = types.TextDocumentItem(uri, "scfg", number, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = text

    async def diagnostics(self, uri, *said):
        """Wait for those of the latest text, with a message for each of `said`."""
        while True:
            params = await self.published[uri].get()
            found = params.diagnostics
            fits = len(found) == len(said) and all(each in d.message for each, d in zip(said, found, strict=True))
            if fits and params.version in (None, self.versions[uri]):
                return found


def at(uri, line, character):
    return {"text_document": types.TextDocumentIdentifier(uri), "position": types.Position(line, character)}


def span(of):
    return of.start.line, of.start.character, of.end.character


async def session(folder):
    (folder / "base.grammar").write_text(BASE)
    base, main = ((folder / name).as_uri() for name in ("base.grammar", "main é.grammar"))
    editor = Editor()
    client, name = editor.client, types.TextDocumentIdentifier(main)
    await client.start_io(sys.executable, "-c", "from scfgkit.cli import main; main()", "lsp", "--stdio")
    try:
        started = await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        client.initialized(types.InitializedParams())

        editor.put(main, MAIN)
        (error,) = await editor.diagnostics(main, "did you mean `NP`?")
        assert (span(error.range), error.severity) == ((2, 12, 14), types.DiagnosticSeverity.Error)
        asked = types.CodeActionParams(name, error.range, types.CodeActionContext([error]))
        (fix,) = await client.text_document_code_action_async(asked)
        assert [(span(edit.range), edit.new_text) for edit in fix.edit.changes[main]] == [((2, 12, 14), "NP")]

        mended = MAIN.replace("Np", "NP")
        editor.put(main, mended + "S -> {n. for n in Noun")
        items = await client.text_document_completion_async(types.CompletionParams(**at(main, 3, 8)))
        assert [(item.label, span(item.text_edit.range)) for item in items] == [
            ("word", (3, 8, 8)),
            ("number", (3, 8, 8)),
        ]

        editor.put(main, mended + 'S -> "b" [0.1] | "c" [0]')
        (warning,) = await editor.diagnostics(main, "can never be chosen")
        assert warning.severity == types.DiagnosticSeverity.Warning
        target = await client.text_document_definition_async(types.DefinitionParams(**at(main, 2, 13)))
        assert (target.uri, span(target.range)) == (base, (3, 0, 2))
        asked = types.ReferenceParams(types.ReferenceContext(False), **at(main, 2, 13))
        assert [each.uri for each in await client.text_document_references_async(asked)] == [main]
        hover = await client.text_document_hover_async(types.HoverParams(**at(main, 2, 13)))
        assert "probability 0.9." in hover.contents.value
        assert "😀é cat too" in hover.contents.value

        tokens = (await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(name))).data
        legend = started.capabilities.semantic_tokens_provider.legend.token_types
        assert [(*tokens[i : i + 3], legend[tokens[i + 3]]) for i in range(20, 45, 5)] == [
            (1, 0, 1, "class"),
            (0, 2, 2, "operator"),
            (0, 3, 6, "string"),
            (0, 7, 2, "class"),
            (0, 3, 1, "variable"),
        ]

        # An include's unsaved text counts while it is open, and its errors show where it is included.
        editor.put(base, BASE + "Broken ->")
        (error,) = await editor.diagnostics(main, "base.grammar:5: ")
        assert (span(error.range), error.related_information[0].location.uri) == ((0, 8, 22), base)
        client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(base)))
        await editor.diagnostics(base)
        await editor.diagnostics(main, "can never be chosen")

        editor.put("untitled:1", "S -> word")
        await editor.diagnostics("untitled:1", "needs quotes")
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
    assert client.ending == (0, b"")


def test_a_session_of_editing(tmp_path):
    folder = tmp_path / "my grammars"
    folder.mkdir()
    asyncio.run(asyncio.wait_for(session(folder), 120))


def test_an_edit_stops_the_expansion_of_the_text_before(monkeypatch):
    from pygls.workspace import Workspace

    from scfgkit.authoring.analysis import Analysis
    from scfgkit.authoring.language_server import grammar_server

    slow = "S -> {a} for a in range(9999), b in range(9999), c in range(9999) where (a * b + c) % 7919 ** 9 == 1e9"
    began, finished, compiled = threading.Event(), [], Analysis.compiled

    def watched(analysis):
        began.set()
        finished.append(compiled(analysis))
        return finished[-1]

    async def edit():
        server, published = grammar_server(), asyncio.Queue()
        server.protocol._workspace = Workspace(None)
        server.text_document_publish_diagnostics = published.put_nowait
        for number, text in enumerate([slow, 'S -> "a" | "b" [0]']):
            server.workspace.put_text_document(types.TextDocumentItem("untitled:1", "scfg", number, text))
            server.changed("untitled:1")
            await asyncio.to_thread(began.wait)
        while not any("never be chosen" in each.message for each in (await published.get()).diagnostics):
            pass

    monkeypatch.setattr(Analysis, "compiled", watched)
    asyncio.run(asyncio.wait_for(edit(), 120))
    assert [each.has_errors for each in finished] == [False]
