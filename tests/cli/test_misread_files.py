"""A file that could be taken for something else is refused, or earns a warning."""

from pathlib import Path

import pytest

import scfgkit
from scfgkit.scoring.contrasts import read_pairs
from tests.cli.test_nothing_is_lost import run

FILES = {
    "g.grammar": 'S -> W | W W | W "," W\nW -> "a" | "sentence"\n',
    "g.pcfg": "S -> 'a' [0.5] | 'sentence' [0.5]\n",
    "blank.txt": "a\n\nsentence\n",
    "commas.txt": "a , sentence\nsentence , a\n",
    "half.csv": "sentence_good,sentence_bad\na,\n",
    "cond.csv": "item,Cond,region,text\n1,x,r,a\n1,y,s,a\n",
    "runs.csv": "item,version,region,text\n1,x,r,a\n1,x,s,a\n1,y,t,a\n1,y,u,a\n",
    "case.csv": "item,condition,region,text\n1,good,r,a\n2,Good,r,a\n",
    "titled.csv": "Fillers\nid,sentence\n1,The cat ran.\n",
    "own_learner.py": "import srn\nclass Own(srn.NGram): pass\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    assert not run("srn train g.grammar -n 5 --epochs 0 --hidden 2 -o m.npz").exit_code


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("srn eval m.npz --pairs half.csv", "half.csv:2: a sentence of this pair is empty"),
        ("scfg items attraction -n 4 --lists --fillers titled.csv", "titled.csv:2: this looks like the header"),
        ("scfg fit g.grammar blank.txt --weights -o f.pcfg", "name the output .grammar"),
        ("scfg fit g.pcfg blank.txt --weights -o f.gr", "name the output .pcfg"),
        ("srn train g.grammar --learner own_learner:Own -o own_learner.py", "which would be lost"),
    ],
)
def test_refused(command, message):
    result = run(command)
    assert result.exit_code
    assert message in result.output


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        ("scfg predict g.grammar --input blank.txt -o p.csv", "sentence 2 is on line 3"),
        ("srn predict m.npz --input blank.txt -o p.csv", "sentence 2 is on line 3"),
        ("srn hidden m.npz g.grammar --input blank.txt -o h.tsv", "sentence 2 is on line 3"),
        ("srn surprisal m.npz cond.csv", "`Cond` changes among them"),
        ("srn surprisal m.npz runs.csv", "`version` changes among them"),
        ("scfg surprisal g.grammar case.csv", "`good` and `Good` are taken as two conditions"),
    ],
)
def test_warned_of(command, warning):
    result = run(command)
    assert not result.exit_code
    assert warning in result.stderr


def test_a_corpus_with_the_word_sentence_is_no_table():
    result = run("scfg surprisal g.grammar commas.txt --by sentence")
    assert [line.split("\t")[1] for line in result.stdout.splitlines()[1:]] == [
        "a , sentence </s>",
        "sentence , a </s>",
    ]
    assert not result.stderr


@pytest.mark.parametrize(("good", "bad"), [("TRUE", "FALSE"), ("True", "False"), ("1.0", "0.0")])
def test_negatives_that_another_program_saved_again_are_still_known(good, bad, tmp_path):
    path = tmp_path / "negatives.csv"
    path.write_text(f"sentence,label,pair,fails_at\nb a,{bad},1,1\na b,{good},1,0\n")
    assert list(scfgkit.read_sentences(path, negatives=False)) == [("a", "b")]
    assert read_pairs(path).each[0].sentences[:2] == (("a", "b"), ("b", "a"))
    path.write_text(path.read_text().replace(bad, "no"))
    with pytest.raises(scfgkit.ScfgError, match="csv:2: `label` must be 1"):
        list(scfgkit.read_sentences(path, negatives=False))
