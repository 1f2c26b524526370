"""A Hypothesis strategy for whole grammars: tables, draws, `by`, `where`, switches, arguments and dead ends.

Tables have few kinds for their rows, so merging is always tempting. Rows are produced twice, produced in
recursions, compared, and asked for columns by value, so it is often wrong.
"""

from dataclasses import replace
from fractions import Fraction

from hypothesis import strategies as st

from tests.reference.story import Alternative, Expr, Row, Story, Use
from tests.reference.story_outputs import OUTPUT, PARTS, Mention, Position

CONSTRAINTS = ("suits", "agree", "not_self")
_NOUN_COLUMNS = ("word", "number", "kind", "proper")
_PRELUDE = """\
param half = 0.5
define likes(v, n) = n.kind in v.subject
constraint suits(n, v, role) = n.kind in v[role]
constraint agree(n, number) = n.number == number
constraint not_self(s, o) = not (s == o and s.proper)
"""

# Each form is the types of its variables, its text, and its meaning given their values and the relaxed names.
_TESTS = [
    ("NV", 'suits({0}, {1}, "subject")', lambda n, v, off: "suits" in off or n["kind"] in v["subject"].split()),
    ("NVR", "suits({0}, {1}, {2})", lambda n, v, role, off: "suits" in off or n["kind"] in v[role].split()),
    ("NT", "agree({0}, {1})", lambda n, number, off: "agree" in off or n["number"] == number),
    ("NN", "not_self({0}, {1})", lambda s, o, off: "not_self" in off or not (s == o and s["proper"] == "true")),
    ("NN", "{0} != {1}", lambda a, b, off: a != b),
    ("NN", "{0} == {1}", lambda a, b, off: a == b),
    ("NN", "({0} != {1} or not {1}.proper)", lambda a, b, off: a != b or b["proper"] == "false"),
    ("NN", "({0} == {1} or {0}.proper)", lambda a, b, off: a == b or a["proper"] == "true"),
    ("NN", "{0}.kind == {1}.kind", lambda a, b, off: a["kind"] == b["kind"]),
    ("NN", "rank({0}) < rank({1})", lambda a, b, off: a.rank < b.rank),
    ("NV", "not likes({1}, {0})", lambda n, v, off: n["kind"] not in v["subject"].split()),
    ("NV", '{1}[{0}.number] != "v0s"', lambda n, v, off: v[n["number"]] != "v0s"),
    ("N", '{0} != "n0"', lambda n, off: n["word"] != "n0"),
    ("N", "{0}.proper", lambda n, off: n["proper"] == "true"),
    ("N", 'Noun[{0}].kind == "x"', lambda n, off: n["kind"] == "x"),
    ("V", "len({0}.object) > 0", lambda v, off: bool(v["object"])),
    ("T", '{0} == "sg"', lambda number, off: number == "sg"),
    ("I", "{0} < 2", lambda i, off: i < 2),
    ("", "half > 1", lambda off: False),
]
_WORDS = [
    ("", '"a"', lambda off: "a"),
    ("", '""', lambda off: ""),
    ("", '"b a"', lambda off: "b a"),
    *[("N", "{{{0}}}", lambda n, off: n["word"])] * 4,
    ("N", "{{{0}.kind}}", lambda n, off: n["kind"]),
    ("N", "{{Noun[{0}].word}}", lambda n, off: n["word"]),
    ("NT", "{{{0} ~ {1}}}", lambda n, number, off: n["word"] + number),
    ("NN", "{{{0} ~ {1}}}", lambda a, b, off: a["word"] + b["word"]),
    ("NN", "{{{0} if {0}.proper else {1}}}", lambda a, b, off: (a if a["proper"] == "true" else b)["word"]),
    ("NN", "{{[{0}, {1}.number]}}", lambda a, b, off: f"{a['word']} {b['number']}"),
    ("NV", "{{{1}[{0}.number]}}", lambda n, v, off: v[n["number"]]),
    ("NV", "{{{0} if half > 1 else {1}[{0}.number]}}", lambda n, v, off: v[n["number"]]),
    ("V", "{{{0}}}", lambda v, off: v["sg"]),
    ("V", "{{{0}.object}}", lambda v, off: v["object"]),
    ("VT", "{{{0}[{1}]}}", lambda v, number, off: v[number]),
    ("T", "{{{0}}}", lambda number, off: number),
    ("I", "{{{0} + 1}}", lambda i, off: str(i + 1)),
]
_FACTORS = [
    ("N", "1 / rank({0})", lambda n, off: Fraction(1, n.rank)),
    ("V", "rank({0}) - 1", lambda v, off: v.rank - 1),
    ("NV", "(4 if likes({1}, {0}) else 1)", lambda n, v, off: 4 if n["kind"] in v["subject"].split() else 1),
    ("NN", "(3 if {0} == {1} else 1)", lambda a, b, off: 3 if a == b else 1),
    ("I", "{0}", lambda i, off: i),
    ("", "2", lambda off: 2),
]
_WEIGHTS = [
    ("", "0.25", lambda off: Fraction(1, 4)),
    ("", "1/3", lambda off: Fraction(1, 3)),
    ("", "half - 0.4", lambda off: Fraction(1, 10)),
    ("", "1 - 0.7 - 0.3", lambda off: 0),
    ("I", "{0} / 8", lambda i, off: Fraction(i, 8)),
    ("N", "0.3 if {0}.proper else 0.1", lambda n, off: Fraction(3 if n["proper"] == "true" else 1, 10)),
]
_SAME = ("{0}", lambda value, off: value)


def _arguments(nouns):
    return {
        "N": [
            *[("N", *_SAME)] * 4,
            ("NN", "{0} if {1}.proper else {1}", lambda a, b, off: a if b["proper"] == "true" else b),
            ("", 'Noun["n0"]', lambda off: nouns[0]),
        ],
        "V": [("V", *_SAME)],
        "T": [("T", *_SAME), ("N", "{0}.number", lambda n, off: n["number"]), ("", '"sg"', lambda off: "sg")],
        "I": [("I", "min({0} + 1, 2)", lambda i, off: min(i + 1, 2)), ("", "0", lambda off: 0)],
    }


def _domains(nouns, verbs):
    return [
        *[("N", ("", "Noun", lambda off: nouns))] * 4,
        *[("V", ("", "Verb", lambda off: verbs))] * 2,
        ("N", ("NN", "[{0}, {1}]", lambda a, b, off: [a, b])),
        ("T", ("", '["sg", "pl"]', lambda off: ["sg", "pl"])),
        ("T", ("N", "{0}.number", lambda n, off: [n["number"]])),
        ("R", ("", '"subject object"', lambda off: ["subject", "object"])),
        ("I", ("", "range(3)", lambda off: range(3))),
    ]


def _fits(form, scope):
    return set(form[0]) <= set(scope.values())


def _fill(draw, forms, scope):
    """One of the forms, over variables in scope; those of several variables are favoured, as they are rarer."""
    usable = [form for form in forms if _fits(form, scope) for _ in range(1 + len(form[0]))]
    types, text, meaning = draw(st.sampled_from(usable))
    names = []
    for wanted in types:
        fitting = [name for name, kind in scope.items() if kind == wanted]
        names.append(draw(st.sampled_from([name for name in fitting if name not in names] * 3 + fitting)))
    return Expr(text.format(*names), lambda env: meaning(*(env[n] for n in names), env["relaxed"]), frozenset(names))


def _condition(draw, scope):
    tests = [_fill(draw, _TESTS, scope) for _ in range(draw(st.integers(1, 2)))]
    word, combine = draw(st.sampled_from([("and", all), ("and", all), ("or", any)]))
    text, variables = f" {word} ".join(test.text for test in tests), frozenset().union(*(t.variables for t in tests))
    return Expr(text, lambda env: combine(test.value(env) for test in tests), variables)


def _table(draw, name, count, cells):
    weighted = draw(st.booleans())
    rows = []
    for rank in range(count):
        row = {column: draw(st.sampled_from(options)) for column, options in cells(rank).items()}
        row |= {"weight": draw(st.sampled_from(["1", "3", "0.5", "2", "0"]))} if weighted else {}
        rows.append(Row(name, rank + 1, tuple(row.items())))
    lines = [dict(rows[0].cells), *(dict(row.cells).values() for row in rows)]
    return rows, f"table {name}\n" + "".join(f"  | {' | '.join(line)} |\n" for line in lines)


def _alternative(draw, parameters, signatures, nouns, verbs):
    scope = dict(parameters)
    weight = _fill(draw, _WEIGHTS, scope) if draw(st.integers(0, 2)) == 2 else None
    draws = []
    for position in range(draw(st.sampled_from([1, 2, 0, 2, 3] if not parameters else [0, 0, 1, 2]))):
        kind, form = draw(st.sampled_from([each for each in _domains(nouns, verbs) if _fits(each[1], scope)]))
        domain = _fill(draw, [form], scope)
        scope[f"d{position}"] = kind
        draws.append((f"d{position}", domain, _fill(draw, _FACTORS, scope) if draw(st.integers(0, 3)) == 3 else None))
    arguments = _arguments(nouns)
    callable_heads = [head for head, kinds in signatures.items() if "V" not in kinds or "V" in scope.values()]
    items = []
    for _ in range(draw(st.sampled_from([2, 1, 2, 3]))):
        if callable_heads and draw(st.integers(0, 2)) == 2:
            head = draw(st.sampled_from(callable_heads))
            items.append(Use(head, tuple(_fill(draw, arguments[kind], scope) for kind in signatures[head])))
        else:
            items.append(_fill(draw, _WORDS, scope))
    where = _condition(draw, scope) if draw(st.booleans()) else None
    return Alternative(tuple(items), weight, tuple(draws), where, tuple(scope.items()))


def _written(alternative):
    def item(at, each):
        text = f"{each.head}({', '.join(a.text for a in each.arguments)})" if isinstance(each, Use) else each.text
        return f"i{at}:{text}" if alternative.templates else text

    text = " ".join(item(*each) for each in enumerate(alternative.items))
    text += f" [{alternative.weight.text}]" if alternative.weight else ""
    draws = [f"{name} in {domain.text}" + (f" by {by.text}" if by else "") for name, domain, by in alternative.draws]
    return (
        text
        + (f" for {', '.join(draws)}" if draws else "")
        + (f"\n    where {alternative.where.text}" if alternative.where else "")
        + "".join(
            f"\n    => {name}: {' '.join(each.text for each in pieces)}" for name, pieces in alternative.templates
        )
    )


def _rules_text(heads):
    lines = (
        f"{head}({', '.join(names)}) -> " + "\n  | ".join(map(_written, alts)) for head, (names, alts) in heads.items()
    )
    return "\n".join(lines)


@st.composite
def stories(draw, recursive=True):
    frames = ["x y", "x", "y", ""]
    noun_cells = {"number": ["sg", "sg", "pl"], "kind": ["x", "x", "y"], "proper": ["false", "false", "true"]}
    nouns, noun_text = _table(
        draw, "Noun", draw(st.sampled_from([3, 4, 2])), lambda i: {"word": [f"n{i}"], **noun_cells}
    )
    verbs, verb_text = _table(
        draw,
        "Verb",
        draw(st.integers(2, 3)),
        lambda i: {"sg": [f"v{i}s"], "pl": [f"v{i}"], "subject": frames, "object": frames},
    )
    kinds = st.sampled_from(["N", "NN", "N", "V", "NV", "NI", "T", "I", ""])
    signatures = {"S": "", **{head: draw(kinds) for head in "AB"[: draw(st.sampled_from([1, 2, 0]))]}}
    heads = {}
    for position, (head, signature) in enumerate(signatures.items()):
        parameters = {f"p{at}": kind for at, kind in enumerate(signature)}
        callees = dict(list(signatures.items())[max(position, 1) if recursive else position + 1 :])
        count = draw(st.integers(1, 3))
        heads[head] = tuple(parameters), [_alternative(draw, parameters, callees, nouns, verbs) for _ in range(count)]
    return Story(_PRELUDE + noun_text + verb_text + _rules_text(heads), heads)


@st.composite
def relays(draw):
    """Grammars that hand rows on from rule to rule and seldom test them, so that one slip decides a merge."""
    cells = [("sg", "x", "false"), ("sg", "x", "true"), ("sg", "x", "false"), ("sg", "x", "true")]
    nouns, noun_text = _table(
        draw,
        "Noun",
        len(cells),
        lambda i: {name: [cell] for name, cell in zip(_NOUN_COLUMNS, (f"n{i}", *cells[i]), strict=True)},
    )
    scope = {"p": "N", "q": "N"}
    comparisons = [test for test in _TESTS if test[0] == "NN" and "proper" in test[1]]

    def alternative(callees, draws=()):
        items = [
            Use(draw(st.sampled_from(callees)), tuple(_fill(draw, [("N", *_SAME)], scope) for _ in scope))
            if callees and (draws or draw(st.booleans()))
            else _fill(draw, _WORDS, scope)
            for _ in range(draw(st.integers(1, 2)))
        ]
        weight = _fill(draw, _WEIGHTS, scope) if not draws and draw(st.booleans()) else None
        where = _fill(draw, comparisons, scope) if draw(st.integers(0, 2)) == 2 else None
        return Alternative(tuple(items), weight, draws, where, tuple(scope.items()))

    both = tuple((name, Expr("Noun", lambda env: nouns), None) for name in scope)
    heads = {"S": ((), [alternative("AB", both)])}
    for head, callees in [("A", "BA"), ("B", "")]:
        heads[head] = tuple(scope), [alternative(callees) for _ in range(draw(st.integers(1, 2)))]
    return Story(_PRELUDE + noun_text + _rules_text(heads), heads)


@st.composite
def with_templates(draw, plain_stories):
    """A story with one output and two parts. In a third of them no item is used twice, and no position."""
    story, is_linear = draw(plain_stories), draw(st.integers(0, 2)) == 0

    def pieces(alternative):
        found, unused, scope = [], list(enumerate(alternative.items)), dict(alternative.kinds)
        for kind in draw(st.lists(st.sampled_from("iiiwwp"), min_size=1, max_size=4)):
            if kind == "w" or not unused or (kind == "p" and is_linear):
                found.append(_fill(draw, _WORDS, scope))
                continue
            at, item = unused[pick := draw(st.integers(0, len(unused) - 1))]
            if kind == "p":
                found.append(Position(at, draw(st.sampled_from(["", *(name for name in scope if scope[name] == "N")]))))
            elif isinstance(item, Use):
                found.append(Mention(at, draw(st.sampled_from(["", "sentence", OUTPUT, *PARTS]))))
                del unused[pick : pick + is_linear]
            else:
                found.append(Mention(at, ""))
        return tuple(found)

    def templated(head, alternative):
        names = [OUTPUT] * (draw(st.integers(0, 3)) < 3) + [*PARTS] * (head != "S")
        return replace(alternative, templates=tuple((name, pieces(alternative)) for name in names))

    heads = {head: (names, [templated(head, each) for each in alts]) for head, (names, alts) in story.heads.items()}
    return Story(f"outputs {OUTPUT}\n{story.text.partition('S() -> ')[0]}{_rules_text(heads)}", heads)
