import re
from pathlib import Path

import pytest

import scfgkit
from tests.support import bundled, close

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.ipynb"


@pytest.fixture
def shell():
    shell = pytest.importorskip("IPython").InteractiveShell()
    shell.run_line_magic("load_ext", "scfgkit")
    return shell


def test_the_tutorial_runs_and_every_result_displays_itself(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(TUTORIAL, 4)
    nbclient.execute(notebook, cwd=tmp_path)
    results = [out.data for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out]
    pages = [data["text/html"] for data in results if "text/html" in data]
    signs = ["param embed", "<td>chases</td><td>0.5</td>", "<svg", "<th>surprisal</th>", "<td>agree</td>", "position"]
    assert [sign in page for sign, page in zip(signs, pages, strict=True)] == [True] * len(signs)


def test_a_cell_that_fails_names_its_line_and_leaves_no_stale_grammar(shell, capsys):
    shell.run_cell('%%grammar g\nS -> "a"')
    assert shell.user_ns["g"].vocabulary == ("a", "</s>")
    shell.run_cell('%%grammar g\nS -> "a"\nS -> Missing')
    message = capsys.readouterr().err
    assert ":3:6: error" in message
    assert "Traceback" not in message
    assert "g" not in shell.user_ns


def test_words_stay_text():
    word = "<script>$x$&"
    grammar = scfgkit.loads(f'S -> "{word}"')
    predictions = grammar.predict_corpus([word])
    shown = [grammar, grammar.predict(), grammar.parse(word), grammar.surprisals([word]), predictions]
    for page in (each._repr_html_() for each in shown):
        assert "&lt;script&gt;$x$&amp;" in re.sub("</?span>", "", page)
        assert "<script" not in page


def test_showing_surprisals_uses_none_up():
    sentences = bundled("oz").sample(60)
    stream = bundled("oz").surprisals(sentences)
    assert "…" in stream._repr_html_()
    assert next(stream).words == sentences[0]
    assert stream.to_frame().token.tolist() == [word for words in sentences[1:] for word in words]
    assert [each.words for each in stream] == sentences[1:]


def test_frames():
    grammar = scfgkit.loads('S -> "a" [0.25] | "b" "b"')
    predictions = grammar.predict_corpus(["a", "b b"])
    assert grammar.predict().to_frame().to_dict("list") == {"word": ["b", "a"], "probability": close([0.75, 0.25])}
    assert next(grammar.surprisals(["a"])).to_frame().surprisal.tolist() == close([2, 0])
    assert predictions.to_frame().loc[2, 2].to_dict() == close({"a": 0, "b": 1, "</s>": 0})
    scores = scfgkit.score(grammar, ["a", "b b"], predictions)
    assert scores.to_frame("position").tokens.to_dict() == {1: 2, 2: 2, 3: 1}
