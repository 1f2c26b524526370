import pytest

from scfgkit import bundled_grammars
from scfgkit.authoring.playground.worker import answer


def test_every_panel_answers_for_a_lazy_grammar(tmp_path):
    file = {"kind": "corpus", "number": 3, "seed": 0}
    question = {
        "path": str(tmp_path / "g.grammar"),
        "text": bundled_grammars()["flare/marked-copy"].read_text("utf-8"),
        "params": {"more": "0.98"},
        "relax": [],
        "revision": "",
        "panels": {"samples": {"seed": 0}, "sentence": {"words": "1 # 1 "}, "file": file, "figures": {}},
    }
    replies = []
    answer(question, replies.append)
    shown = {each["panel"]: each["answer"] for each in replies if "progress" not in each}
    assert shown["file"]["text"].splitlines() == [row[0] for row in shown["samples"]["rows"][:3]]
    assert shown["sentence"]["probability"] == "0.0098"
    assert "estimates" in shown["figures"]["summary"]
    lengths, words = (dict(shown["figures"][name]["rows"]) for name in ("lengths", "words"))
    assert sum(lengths.values()) == pytest.approx(1)
    assert lengths["200 or more"] == pytest.approx(0.98**100, abs=0.05) == 1 - words["</s>"]


def test_a_certain_word_costs_nothing_and_a_refusal_names_the_file_as_the_page_does(tmp_path):
    panels = {
        "sentence": {"words": "a a ", "memory": "window=1"},
        "file": {"kind": "items", "number": 1, "seed": 0},
    }
    text = 'lazy As\noutputs same\nS -> As(1)\nAs(n) -> "a" As(n + 1) [0.7] | "a"'
    question = {"path": str(tmp_path / "g.grammar"), "text": text, "params": {}, "relax": [], "revision": ""}
    replies = []
    answer(question | {"panels": panels}, replies.append)
    sentence, file = replies
    assert sentence["answer"]["surprisals"]["rows"][0] == ("a", 0)
    assert "but g.grammar is lazy" in sentence["answer"]["forgetful"]["failure"]
    assert "but g.grammar is lazy" in file["error"]
