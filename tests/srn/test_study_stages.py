"""A study's stages by steps, and its changes of vocabulary."""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

import scfgkit
import srn
from srn.study import running

STUDY = """
save_models = "epochs"
curve_sentences = 10
conditions.oz.grammar = "oz"
learners.srn.settings = { hidden = 5 }
test_sets.test.sentences = 10
"""
STEPS = "steps = 5, batch = 3, log_every = 2"


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch, folder):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def curves(regimens, more=""):
    text = "".join(f"regimens.{name}.stages = [{stages}]\n" for name, stages in regimens.items())
    Path("s.toml").write_text(STUDY + more + text)
    return srn.run_study("s.toml", "out", table="curves")


def test_stages_by_steps_see_new_sentences_and_are_logged(monkeypatch):
    batches, counted, fit, scorer = [], [], srn.SRN.fit, running.StimulusScorer

    def recorded(self, sentences, epochs=1, rate=None):
        batches.extend([(sentences, rate)] * epochs)
        return fit(self, sentences, epochs, rate=rate)

    monkeypatch.setattr(srn.SRN, "fit", recorded)
    monkeypatch.setattr(running, "StimulusScorer", lambda *given: counted.append(given[2]) or scorer(*given))
    Path("items.tsv").write_text("item\tcondition\tregion\ttext\n1\ta\tall\tdog walks\n")
    stages = f'{{ {STEPS} }}, {{ {STEPS}, warmup = 2, decay = "none", fit = {{ rate = 0.1 }} }}'
    table = curves({"plain": stages}, 'stimuli.items.file = "items.tsv"\n')
    assert (table["step"], table["epoch"]) == ([0, 2, 4, 5, 7, 9, 10], list(range(7)))
    assert len({tuple(batch) for batch, _ in batches}) == 10
    assert [rate for _, rate in batches[5:]] == [0.05, 0.1, 0.1, 0.1, 0.1]
    assert counted == [Counter(word for batch, _ in batches for word in chain.from_iterable(batch))]
    assert table["words"][-1] == counted[0].total()
    assert np.subtract(table["loss"], table["entropy"]) == pytest.approx(table["divergence"])
    assert "step" in Path("out/figures/curves.plotted.csv").read_text("utf-8").splitlines()[0]


def test_pretraining_gives_its_weights_and_not_its_words():
    Path("ab.grammar").write_text('S -> "dog" "b"')
    first = '{ grammar = "ab.grammar", sentences = 50, epochs = 9 }'
    regimens = {kind: f'{first}, {{ {STEPS}, embeddings = "{kind}" }}' for kind in ("shared", "fresh")}
    table = curves(regimens | {"plain": f"{{ {STEPS} }}"})
    assert (table["step"], table["stage"]) == ([0, 2, 4, 5] * 3, [0, 2, 2, 2] * 2 + [0, 1, 1, 1])
    assert table["words"][:4] == table["words"][8:]
    for kind in regimens:
        [model] = map(srn.load, Path("out/models").glob(f"*{kind}*/0.npz"))
        alone = srn.SRN(("b", "dog", "</s>"), model.seed, hidden=5).fit(["dog b"] * 50, 9)
        np.testing.assert_equal(model.state(), srn.with_vocabulary(alone, scfgkit.load("oz").vocabulary, kind).state())
    assert "9, of pretraining" in Path("out/report.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("stages", "more", "message"),
    [
        ("{ warmup = 2 }", "", "`warmup` needs `steps`"),
        ("{ steps = 2, epochs = 2 }", "", "leave out epochs"),
        ('{ steps = "many" }', "", r"stages\[1\]: `steps` must be"),
        ("{ steps = 2 }", "test_sets.test.unseen = true\n", "keeps none"),
        ('{ embeddings = "fresh" }', "", "there is none"),
        ('{ grammar = "dyck" }, {}', "", 'give the next stage `embeddings = "shared"`'),
        ('{}, { embeddings = "shared" }', "learners.ngram = {}\n", "cannot change its vocabulary"),
    ],
)
def test_a_mistake_is_named_before_any_run(stages, more, message):
    with pytest.raises(scfgkit.ScfgError, match=message):
        curves({"plain": stages}, more)
    assert not list(Path().glob("out/runs/*"))
