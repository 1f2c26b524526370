"""The web server. It listens on the loopback address, and answers only its own page."""

import json
import mimetypes
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scfgkit.authoring.playground.grammar_folder import ChangedOnDisk, GrammarFolder
from scfgkit.authoring.playground.pool import WorkerPool
from scfgkit.authoring.playground.wording import for_the_page
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, ScfgError

LOOPBACK = "127.0.0.1"
# A browser keeps drafts by port, so the same one is used whenever it is free.
_USUAL_PORT = 7234
# Python asks the system, and Windows may call a script plain text, which a browser then refuses to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    # The editor component writes its own style sheet into the page.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    def refusal(scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if host.partition(":")[0] not in (LOOPBACK, "localhost"):
            return "The playground answers only to the names 127.0.0.1 and localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The playground answers only its own page."
        if not secrets.compare_digest(scope["path"][1:].partition("/")[0].encode(errors="replace"), token.encode()):
            return "Open the whole address that `scfg play` printed. It is new each time."
        return None

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        why = scope["type"] != "lifespan" and refusal(scope)
        await (PlainTextResponse(why, 403) if why else app)(scope, receive, with_headers)

    return guard


async def _fields(request: Request, **kinds: Any) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.FILE_BYTES:
            raise LimitError(f"the grammar is larger than the limit of {limits.FILE_BYTES:,} bytes")
    try:
        fields = json.loads(body)
        json.dumps(fields, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise ScfgError("the request is not JSON in whole Unicode characters") from None
    for name, kind in kinds.items():
        if not isinstance(fields, dict) or name not in fields or not isinstance(fields[name], kind):
            raise ScfgError(f"the request's `{name}` is missing, or of the wrong kind")
    return {name: fields[name] for name in kinds}


def _as_message(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": for_the_page(str(error))}, 409 if isinstance(error, ChangedOnDisk) else 400)


def application(folder: GrammarFolder, token: str, ready: Callable[[], None]) -> ASGIApp:
    pool = WorkerPool()
    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        await pool.keep_a_spare()
        ready()
        yield
        await pool.close()

    async def opening(request: Request) -> Response:
        return JSONResponse(folder.opening())

    async def names(request: Request) -> Response:
        return JSONResponse(folder.names())

    async def read(request: Request) -> Response:
        return JSONResponse(folder.read(**await _fields(request, name=str)))

    async def save(request: Request) -> Response:
        return JSONResponse(
            folder.save(**await _fields(request, name=str, text=str, digest=str | None, overwrite=bool))
        )

    async def ask(request: Request) -> Response:
        question = await _fields(request, name=str, text=str, params=dict, relax=list, revision=str, panels=dict)
        question["path"] = str(folder.path(question.pop("name")))
        return StreamingResponse(pool.answers(question), media_type="application/x-ndjson")

    actions = (opening, names, read, save, ask)
    routes = [
        *(Route(f"/{token}/{action.__name__}", action, methods=["POST"]) for action in actions),
        Mount(f"/{token}", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    handlers: dict[Any, Any] = {ScfgError: _as_message, OSError: _as_message}
    return _guarded(Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers), token)


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise ScfgError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None


def serve(folder: GrammarFolder, port: int | None, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` is given the page's address."""
    token = secrets.token_urlsafe(24)
    with _listen(port) as listener:
        # Each answer is a short line, which must not wait to fill a packet. asyncio sets this only on its own sockets.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        app = application(folder, token, lambda: announce(address))
        # The default loop on Windows, and no other there, can start processes.
        config = uvicorn.Config(
            app, loop="asyncio", ws="none", log_level="critical", proxy_headers=False, timeout_graceful_shutdown=1
        )
        uvicorn.Server(config).run([listener])
