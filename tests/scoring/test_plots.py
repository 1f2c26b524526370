"""What a figure shows, as the numbers beside it say, and whether it is fit for a paper."""

import re
from collections import Counter
from pathlib import Path

import pytest

import scfgkit
import srn
from scfgkit.plumbing import figures
from scfgkit.scoring import surprisal_plots
from tests.scoring.stimulus_support import column, delimited, region_rows, table
from tests.scoring.stimulus_support import folder as folder
from tests.scoring.test_region_tables import NAN, near, surprisal
from tests.support import scfg

WORDS = ("dog", "dogs", "in", "parks", "run", "runs", ".")


def plotted(name="p"):
    return table(Path(f"{name}.plotted.csv").read_text("utf-8-sig"), ",")


@pytest.fixture
def drawn(monkeypatch):
    kept = []

    def save(figure, *rest):
        kept.append(figure)
        figures.save_figure(figure, *rest)

    monkeypatch.setattr(surprisal_plots, "save_figure", save)
    return kept


def test_each_condition_keeps_its_order_and_a_long_legend_fits(drawn):
    orders = {"subject": ("noun", "verb", "other"), "object": ("noun", "other", "verb")}
    rows = [
        (1, f"a relative clause with a gap in {gap} position, {kind}", region, text)
        for gap, names in orders.items()
        for kind in ("animate", "inanimate")
        for region, text in zip(names, ["dog", "in parks", "runs"], strict=True)
    ]
    surprisal("s.csv", delimited([region_rows()[0], *rows]), "--plot", "p.svg", "--plot-size", "12x8cm")
    drawn_last = [row["position"] + row["region"] for row in plotted()[-4:]]
    assert drawn_last == ["1noun", "2other", "3verb", "4end"]
    legend = drawn[0].legends[0]
    assert len({text.get_text() for text in legend.get_texts()}) == 4
    assert legend.get_window_extent().width * 72 / drawn[0].dpi < 12 / 2.54 * 72
    assert re.search(
        r'width="340.15\d*pt".*<text[^>]*>surprisal \(bits\)</text>', Path("p.svg").read_text("utf-8"), re.S
    )


def test_rates_are_drawn_as_means_and_models_share_axes(drawn):
    grammar, flat = scfgkit.load("g.grammar"), srn.NGram(WORDS, order=1).fit(["dog runs"])
    rows = [{"item": 1, "region": "a", "text": "dog in parks"}, {"item": 1, "region": "b", "text": "run run"}]
    options = {"against": grammar, "measure": "gpe", "panels": "none", "plot": "p.pdf"}
    words = srn.surprisal_table({"flat": flat, "ideal": grammar}, rows, **options)["gpe"]
    assert sum(words[:3]) > 1
    assert column(plotted(), "mean")[:2] == near([sum(words[:3]) / 3, words[3]])
    (axes,) = drawn[0].axes
    assert len({(each.lines[0].get_marker(), each.lines[0].get_linestyle()) for each in axes.containers}) == 2
    assert b"/FontFile2" in Path("p.pdf").read_bytes()


def test_every_plot_has_its_numbers_and_they_never_replace_an_input():
    scfg("predict", "g.grammar", "--plot", "p.png")
    assert {row["word"]: float(row["probability"]) for row in plotted()} == near({"dog": 0.75, "dogs": 0.25})
    assert (
        "also an input" in surprisal("q.plotted.csv", "dog runs\n", "--plot", "q.png", "-o", "o.tsv", status=1).stderr
    )
    assert not {"q.png", "o.tsv"} & {path.name for path in Path().iterdir()}
    assert "as in 6x4" in scfg("predict", "g.grammar", "--plot", "p.png", "--plot-size", "6", status=2).stderr


def test_the_error_with_targets_by_frequency():
    grammar = scfgkit.load("g.grammar")
    learner = srn.PrefixModel(WORDS).fit(["dog runs", "dog runs", "dog run", "dog in parks runs"])

    def errors(frequencies):
        return srn.surprisal_table(learner, ["dog runs"], against=grammar, frequencies=frequencies)["gpe_frequency"]

    # After `dog` the learner has runs 1/2, in 1/4 and the illegal run 1/4; the targets are runs 3/4 and in 1/4.
    assert errors(Counter(runs=3, run=50, dog=1, **{"in": 1})) == near([0, 1 - 0.75 / (1 + 0.25), NAN])
    # The targets are runs 1/3 and in 2/3, and a corpus has its end markers.
    assert errors(["dog in in runs"])[1:] == near([1 - 0.75 / (1 + 2 / 3 - 1 / 4), 0])
