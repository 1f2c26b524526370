"""Whatever is done to a grammar or a table, it loads, and then works, or it raises ScfgError."""

import re
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

import scfgkit
from scfgkit.language.bundled import bundled_grammars
from tests.support import bundled, close

PIECES = [
    *"|[](){}\"'\\#,.=~-+*/%<>;:\n\t\r\0 01é→“\u0301\u2028\ufeff",
    *[
        "->",
        "**",
        "//",
        "==",
        "in",
        "not",
        "and",
        "or",
        "if",
        "else",
        "for",
        "where",
        "by",
        "true",
        "false",
        "range",
        "len",
        "min",
        "rank",
        "table",
        "param",
        "define",
        "constraint",
    ],
    *[
        '""',
        "[]",
        "-1",
        "1e400",
        "9**9",
        "0.5",
        "1/0",
        "weight",
        'include "oz"',
        "relax",
        "start",
        "end",
        "%start",
        "</s>",
    ],
]
TABLE = 'word,weight,kind\n"tin man",1.5,a b\ncafé,2,\nnull,1e-3,c\n'

FEATURES = """% start S
S -> NP[AGR=?a, SEM=<\\x.f(x)>] VP[AGR=?a]/?x | S/NP
NP[AGR=(1)[N='sg', P=3], OWN->(1), -WH, L=[a, b]] -> 'ox'
VP[AGR=[N=sg], T=(a + {b})]/NP -> "sees"
"""


@cache
def originals():
    names = [name for name in bundled_grammars() if "/" not in name] + ["rohde-plaut/base", "flare/missing-duplicate"]
    texts = [("g.grammar", bundled_grammars()[name].read_text("utf-8")) for name in names]
    texts += [("g.pcfg", bundled("word-order").export("nltk")), ("g.gr", bundled("word-order").export("gr"))]
    texts += [("g.cfg", "%start S\nS -> S 'and' S | NP \\\n VP |\nNP -> \"we\" # so\nVP -> 'go'\n"), ("t.csv", TABLE)]
    texts += [("g.fcfg", FEATURES), ("g.txt", "ROOT->[NP _go] : 1.0\nNP->[_we] : 0.75\nNP->[NP _and NP] : 0.25\n")]
    # Most changes to a comment or to a table's padding would test nothing.
    return [
        (name, re.findall(r"\w+|\s+|.", re.sub(r"(?m)^#(?! scfgkit).*\n|(?<= ) +", "", text))) for name, text in texts
    ]


@st.composite
def mutants(draw):
    name, tokens = draw(st.sampled_from(originals()))
    tokens, random = list(tokens), draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(tokens))
        alike = [token for token in tokens if token.isidentifier() == tokens[at].isidentifier()] or [""]
        new = random.choice(
            [[], [random.choice(PIECES)], [tokens[at], " ", random.choice(PIECES)], [random.choice(alike)]]
        )
        tokens[at : at + random.choice([1, 1, 1, 4])] = new
    return name, "".join(tokens)


@settings(max_examples=5 * settings().max_examples)
@given(mutants())
def test_every_input_loads_or_is_refused(tmp_path, mutant):
    name, text = mutant
    path = tmp_path / name
    path.write_bytes(text.encode())
    if name == "t.csv":
        path = tmp_path / "g.grammar"
        path.write_text('table T from "t.csv"\nS -> {t} {t.kind} for t in T')
    try:
        grammar = scfgkit.load(path, warn=False, max_rules=10_000)
    except scfgkit.ScfgError as error:
        message = str(error)
    else:
        assert sum(grammar.predict().values()) == close(1)
        return
    assert re.match(r".*:\d+:", message) or "limit" in message
