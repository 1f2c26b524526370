import pytest

import scfgkit
from scfgkit.plumbing import limits
from tests.support import error_of

DOUBLING = "define f0(x) = x + x\n" + "".join(f"define f{i + 1}(x) = f{i}(f{i}(x))\n" for i in range(8))


@pytest.mark.parametrize(
    "text",
    [
        'S -> "a" [1e999999999]',
        'S -> "a" [' + "9" * 5000 + "]",
        'S -> "a" [1e-400]',
        'S -> "a" [1e-300] | "b" [1e300]',
        'S -> "a" [0.5 ** 99999.5]',
        "S -> {x} for x in range(10 ** 30)",
        "S -> {" + "-" * 5000 + "1}",
        "S -> {" + "[" * 5000 + "]" * 5000 + "}",
        "S -> {" + "+".join("1" * 5000) + "}",
        DOUBLING + "S -> {f8(1)}",
        "".join(f"param p{i} = p{i + 1}\n" for i in range(400)) + "param p400 = 1\nS -> {p0}",
        'S -> "a" for ' + ", ".join(f"x{i} in [1]" for i in range(200)),
        'S -> A(2)\nA(n) -> "a" | A(n * n)',
        'S -> A([1])\nA(n) -> "a" | A(n + n)',
        'S -> A([1])\nA(n) -> "a" | A([n])',
        'S -> A("a")\nA(n) -> "a" | A(n ~ n)',
        'S -> A(0)\nA(n) -> "a" | A(n + 1)',
        'S -> "a" for a in range(9999), b in range(9999) where a + b in range(99999)',
    ],
    ids=lambda text: text[:40],
)
def test_refused_by_a_stated_limit(text):
    assert "limit" in error_of(text, max_rules=20_000)


def test_independent_draws_are_not_multiplied_out():
    names = [f"x{i}" for i in range(limits.DRAWS)]
    grammar = scfgkit.loads(
        f"S -> {' '.join(f'{{{n}}}' for n in names)} for {', '.join(f'{n} in range(10)' for n in names)}"
    )
    assert grammar.log_probability(["0"] * limits.DRAWS) == pytest.approx(-230.2585092994)


def test_file_size_and_include_depth(tmp_path):
    for number in range(limits.INCLUDE_DEPTH + 2):
        (tmp_path / f"{number}.grammar").write_text(f'include "{number + 1}.grammar"')
    with pytest.raises(scfgkit.GrammarError, match="nested more than the limit"):
        scfgkit.load(tmp_path / "0.grammar")
    (tmp_path / "large.pcfg").write_bytes(b"#" * (limits.FILE_BYTES + 1))
    with pytest.raises(scfgkit.LimitError, match="larger than the limit"):
        scfgkit.load(tmp_path / "large.pcfg")


@pytest.mark.parametrize(
    "conditions", [{"length": 5000}, {"length": 10**9}, {"match": "... a" + " _" * 20}, {"match": "a " * 500}]
)
def test_conditions_that_are_too_large(conditions):
    with pytest.raises(scfgkit.LimitError):
        scfgkit.loads('S -> S S [0.3] | "a" | "b"', max_rules=20_000).given(**conditions).predict()


def test_a_rule_too_improbable_is_named():
    assert "a rule of `A`" in error_of('S -> A A\nA -> "a" [1e-300] | "b" [1e300]')
    grammar = scfgkit.loads('S -> "a" S [0.001] | "a"')
    assert grammar.given(length=(1, 50)).predict("a")["a"] == pytest.approx(0.001)
    with pytest.raises(scfgkit.LimitError, match=r"lower its bound"):
        grammar.given(length=(1, 200)).predict()


def test_sentence_length_and_chart_size(monkeypatch):
    grammar = scfgkit.loads('S -> S S [0.3] | "a"')
    with pytest.raises(scfgkit.LimitError, match="1,000,000"):
        grammar.log_probability(["a"] * (limits.SENTENCE_WORDS + 1))
    monkeypatch.setattr(limits, "CHART_ITEMS", 5000)
    with pytest.raises(scfgkit.LimitError, match="chart passes the limit"):
        grammar.log_probability(["a"] * 500)
    assert grammar.predict("a")["</s>"] == pytest.approx(0.7)
