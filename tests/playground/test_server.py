import http.client
import json
import mimetypes
import secrets
import shlex
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from scfgkit.authoring.playground.wording import for_the_page
from tests.support import scfg


def request(address, action, fields=None, **headers):
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("GET" if fields is None else "POST", url.path + action, fields and json.dumps(fields), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def ask(address, text, params=None, relax=(), **panels):
    question = {"name": "g.grammar", "text": text, "params": params or {}, "relax": relax, "panels": panels}
    _, lines = request(address, "ask", question | {"revision": secrets.token_hex()})
    return {reply["panel"]: reply for reply in map(json.loads, filter(None, lines.splitlines()))}


def save(address, name, text, digest=None, overwrite=False):
    status, body = request(address, "save", {"name": name, "text": text, "digest": digest, "overwrite": overwrite})
    return status, json.loads(body)


def test_only_the_page_with_the_token_is_answered(address):
    url = urlsplit(address)
    assert url.hostname == "127.0.0.1"
    assert request(address, "")[0] == 200
    assert request(address, "opening", {"": ""}, Origin=f"http://{url.netloc}")[0] == 200
    assert request(address, "opening", {"": ""}, Origin="http://example.org")[0] == 403
    assert request(address, "", Host=f"example.org:{url.port}")[0] == 403
    for path in ("/", "/page.js", "/wrong/", url.path[:-2] + "/"):
        assert request(f"http://{url.netloc}{path}", "")[0] == 403
    assert request(address, "../server.py")[0] == 404


def test_nothing_outside_the_folder_is_read_or_written(address, folder):
    (folder.parent / "other.grammar").write_text('S -> "secret"')
    (folder.parent / "other.csv").write_text("word\nsecret")
    Path("link.grammar").symlink_to(folder.parent / "other.grammar")
    for text in (
        'include "../other.grammar"',
        'include "link.grammar"',
        f'table T from "{folder.parent}/other.csv"\nS -> {{t}} for t in T',
    ):
        replies = ask(address, text, analysis={}, samples={"seed": 0})
        assert "outside" in replies["analysis"]["answer"]["problems"][0]["text"]
        assert "secret" not in str(replies)
    for name in ("../other.grammar", "link.grammar", str(folder.parent / "other.grammar"), "script.py"):
        assert save(address, name, "lost", overwrite=True)[0] == 400
        assert request(address, "read", {"name": name})[0] == 400
    assert (folder.parent / "other.grammar").read_text() == 'S -> "secret"'


def test_a_file_is_replaced_only_if_it_is_as_it_was_seen(address):
    _, first = save(address, "g.grammar", "one\n")
    assert save(address, "g.grammar", "unseen")[0] == 409
    _, second = save(address, "g.grammar", "two\n", first["digest"])
    Path("g.grammar").write_bytes(b"theirs\r\n")
    assert save(address, "g.grammar", "three\n", second["digest"])[0] == 409
    assert Path("g.grammar").read_bytes() == b"theirs\r\n"
    assert save(address, "g.grammar", "three\n", overwrite=True)[0] == 200
    assert Path("g.grammar").read_bytes() == b"three\r\n"


def test_every_bundled_grammar_works_from_the_users_folder(address):
    for name, starter in json.loads(request(address, "opening", {"": ""})[1])["starters"].items():
        replies = ask(address, starter["text"], analysis={}, samples={"seed": 0})
        assert replies["analysis"]["answer"]["problems"] == [], name
        shown = [row[0] for row in replies["samples"]["answer"]["rows"]]
        assert shown == scfg("sample", name, "-n", len(shown)).stdout.splitlines()


@pytest.mark.parametrize(
    ("grammar", "kind"),
    [("rohde-plaut/e", "corpus"), ("rohde-plaut/e", "pairs agree"), ("scan", "corpus"), ("attraction", "items")],
)
def test_the_command_shown_writes_what_is_downloaded(address, grammar, kind):
    Path("g.grammar").write_text(text := f'include "{grammar}"')
    settings = {"params": {"embed": "0.1", "gone": "1"}, "relax": ["not_self", "gone"]}
    reply = ask(address, text, **settings, file={"kind": kind, "number": 5, "seed": 3})["file"]
    assert kind.split()[0].replace("corpus", "sample") in reply["command"]
    scfg(*shlex.split(reply["command"])[1:])
    assert Path(reply["answer"]["name"]).read_text("utf-8") == reply["answer"]["text"]


def test_the_command_shown_gives_the_next_words(address):
    Path("g.grammar").write_text(text := 'S -> "-o" "a" [0.25] | "-o" "b"')
    reply = ask(address, text, sentence={"words": "-o"})["sentence"]
    _, name, *rest = shlex.split(reply["command"].splitlines()[0])
    assert json.loads(scfg(name, "--format", "json", *rest).stdout) == dict(reply["answer"]["choices"][0]["rows"])


def test_bad_usage_is_explained(address):
    assert request(address, "save", {"name": 3})[0] == 400
    assert "neither a .grammar file nor a bundled" in scfg("play", "toy.pcfg", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in scfg("play", "--port", taken.getsockname()[1], "--no-browser", status=1).stderr


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(folder):
    from starlette.responses import FileResponse

    from scfgkit.authoring.playground.grammar_folder import GrammarFolder
    from scfgkit.authoring.playground.server import application

    mimetypes.add_type("text/plain", ".js")
    application(GrammarFolder(None), "token", print)
    assert FileResponse("page.js").media_type == "text/javascript"


def test_no_message_advises_an_option(address):
    Path("t.csv").write_bytes(b"word\ncaf\xe9")
    Path("old.grammar").write_bytes(b"caf\xe9")
    said = [request(address, "read", {"name": "old.grammar"})[1]]
    for text in ('table T from "t.csv"\nS -> {t} for t in T', 'S -> S S | "a"'):
        said.append(ask(address, text, analysis={})["analysis"]["answer"]["problems"][0]["text"])
    assert not any("--" in each for each in said)
    assert ["save the file as UTF-8" in each for each in said] == [True, True, False]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("too long; bound it, as with --length ..100, or recurse less", "too long; recurse less"),
        ("too many; bound them; else --max-rules raises it", "too many; bound them"),
        ("g:1: error: big\n 1 | S -> A # --so\n   = --max-rules raises it", "g:1: error: big\n 1 | S -> A # --so"),
        ("`a --b` is unknown; write `c`", "`a --b` is unknown; write `c`"),
    ],
)
def test_only_the_advice_about_options_is_left_out(message, shown):
    assert for_the_page(message) == shown


def test_a_memory_adds_a_forgetful_reader_and_is_never_a_file(address):
    text = 'S -> "key" "here" "is" [0.75] | "keys" "here" "are"'
    Path("g.grammar").write_text(text)
    reply = ask(address, text, sentence={"words": "key here ", "memory": "erase=0.2"})["sentence"]
    assert dict(reply["answer"]["forgetful"]["next"]["rows"]) == pytest.approx({"is": 0.95, "are": 0.05})
    assert "0.95" in scfg(*shlex.split(reply["command"].splitlines()[-1])[1:]).stdout
    answer = ask(address, text, sentence={"words": "", "memory": "erase=2"})["sentence"]["answer"]
    assert answer["choices"]
    assert "from 0 to 1" in answer["forgetful"]["failure"]
    assert "window=K" in ask(address, text, sentence={"words": "", "memory": "g.grammar"})["sentence"]["error"]
