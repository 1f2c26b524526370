import pytest

import scfgkit
from scfgkit.language.evaluate import Evaluator
from scfgkit.language.resolve import resolve
from scfgkit.language.source import read_source
from scfgkit.language.tree import ItemText
from tests.support import close, error_of, language

TABLE = "table N\n| word | number |\n| cat | sg |\n| cats | pl |\n"
WORD = '\nW -> "a" | "b"'


def program_of(text):
    return resolve(read_source(text, "<string>", None, "utf-8"), {}, (), None, Evaluator(10**6))


def regions(template):
    return [
        (region.name, [(each.item, each.name) if isinstance(each, ItemText) else each.detail for each in region.pieces])
        for region in template.regions
    ]


def test_labels_are_resolved_to_the_items_that_lists_flatten_to():
    program = program_of(
        'outputs q\nend "."\nS -> none:{[]} two:{["x", "y"]} W v:V\n  => q: v.aux W two none mark:"." {position(v)}\n'
        'V -> W:"can" W => aux: W' + WORD
    )
    template = program.rules["S"][0].templates["q"]
    assert regions(template) == [
        ("v", [(3, "aux")]),
        ("W", [(2, "q")]),
        ("two", [(0, "sentence"), (1, "sentence")]),
        ("none", []),
        ("mark", ["."]),
        ("6", ["position(v)"]),
    ]
    assert template.positions == {"position(v)": 3}
    assert regions(program.rules["V"][0].templates["aux"]) == [("W", [(0, "sentence")])]
    assert program.texts == {"S": {"q"}, "V": {"aux"}, "W": {"q"}}


def test_a_declared_output_defaults_to_the_items_in_order():
    template = program_of('outputs q\nS -> "x" w:W W' + WORD).rules["S"][0].templates["q"]
    assert template.is_default
    assert regions(template) == [("1", [(0, "sentence")]), ("w", [(1, "q")]), ("W", [(2, "q")])]


def test_declarations_add_up_across_includes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.grammar").write_text('outputs z, y\nS -> "a"')
    assert program_of('include "base.grammar"\noutputs x\noutputs y, w').outputs == ("z", "y", "x", "w")


@pytest.mark.parametrize(
    "text",
    [
        'outputs -> "a" | "b"',
        'S -> outputs(1)\noutputs (n) -> "a" | "b"',
        'start outputs\nparam outputs = "a b"\noutputs->{x} for x in outputs',
        "table outputs\n| w |\n| a |\n| b |\nS -> {x} for x in outputs",
        'define position(x) = x\nS -> {position("a")} | "b"',
        'outputs q\nS -> v:{v} [0.5] for v in ["a"] where v == "a" => q: v {v} | "b"\n\n  # why\n  => q: ""',
    ],
)
def test_outputs_change_no_sentence_and_take_no_name(text):
    assert language(text) == close({"a": 0.5, "b": 0.5})


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("S -> left:W right:W\n => q: rihgt left", "3:8", "did you mean `right`?"),
        ("S -> a:W W => q: W", "2:18", "stands 2 times"),
        ("S -> a:W a:W", "2:10", "label `a` stands twice"),
        ("S -> W => q: r:W r:W", "2:18", "label `r` stands twice"),
        ('S -> V => q: V.aux\nV -> "x" => aux: "x"\n | "y"', "4:4", "lacks the part `aux`"),
        ('S -> V => q: V.axu\nV -> "x" => aux: "x"', "2:16", "did you mean `aux`?"),
        ("S -> V => q: V.aux\nV -> W => aux: W", "3:16", "`W.sentence`"),
        ('S -> a:"x" => q: a.sentence', "2:20", "`a` is words"),
        ("S -> W => q: W => q: W", "2:19", "two templates named `q`"),
        ("S -> W => sentence: W", "2:11", "cannot be named `sentence`"),
        ("outputs share\nS -> W", "2:9", "already write"),
        ("S -> W => q: {position(a)}", "2:24", "no item"),
        ("S -> W => q: {position(1)}", "2:15", "name of one item"),
        ("S -> a:W {position(a)}", "2:11", "only in a template"),
        ("S -> W => q: {x}", "2:15", "`x` is not defined"),
        (TABLE + "S -> {n} for n in N => q: {n.numbr}", "6:30", "did you mean `number`?"),
        ("S -> W => q: W for x in [1]", "2:16", "templates come last"),
        ("S -> W => q: W . W", "2:14", "needs quotes"),
    ],
)
def test_error(text, place, said):
    message = error_of(f"outputs q\n{text}{WORD}")
    assert message.startswith(f"<string>:{place}: error: ")
    assert said in message
    assert message.count(": error: ") == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("outputs question\nS -> W => qestion: W W", "did you mean `question`?"),
        ("S -> W => q: W", "`outputs q`"),
        ('outputs q\nS -> V => q: "x"\nV -> W => q: W', "asks `V` for it"),
    ],
)
def test_an_unread_template_earns_a_warning(text, said):
    (found,) = scfgkit.loads(text + WORD, warn=False).warnings
    assert "nothing reads the template" in found
    assert said in found


def test_another_start_leaves_no_template_unread():
    assert not scfgkit.loads('outputs q\nS -> V => q: V.aux\nV -> "x" => aux: "y"', start="V").warnings
