import json
import re
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
from pygments.token import Keyword, Name, String

import scfgkit.authoring
from scfgkit.authoring.lexer import GrammarLexer
from scfgkit.language.bundled import bundled_grammars
from scfgkit.language.statements import KEYWORDS

EXTENSION = Path(scfgkit.authoring.__file__).with_name("vscode")


@pytest.mark.parametrize("name", bundled_grammars())
def test_pygments_keeps_every_character(name):
    text = bundled_grammars()[name].read_text("utf-8")
    assert "".join(piece for _, piece in GrammarLexer().get_tokens(text)) == text


def test_pygments_tells_a_keyword_from_a_head_and_a_cell():
    tokens = list(GrammarLexer().get_tokens('start start\ntable T\n| w |\n| "#" |\nstart -> "for"'))
    assert [kind for kind, piece in tokens if piece == "start"] == [Keyword, Name.Class, Name.Class]
    assert (String.Other, '"#"') in tokens


def test_the_entry_point_names_the_lexer():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert [resolve_name(each) for each in project["entry-points"]["pygments.lexers"].values()] == [GrammarLexer]


def test_the_extension_has_its_files_and_knows_every_keyword():
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    (language,), (grammar,) = (manifest["contributes"][key] for key in ("languages", "grammars"))
    assert all((EXTENSION / path).is_file() for path in (manifest["main"], language["configuration"]))
    rules = json.loads((EXTENSION / grammar["path"]).read_text("utf-8"))
    assert rules["scopeName"] == grammar["scopeName"]
    openers = [rules["patterns"][1]["match"], rules["repository"]["table"]["begin"]]
    for keyword in KEYWORDS:
        assert any(re.match(pattern, f"{keyword} x") for pattern in openers)
        assert not any(re.match(pattern, f"{keyword} -> x") for pattern in openers)
