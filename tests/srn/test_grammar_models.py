"""A grammar as the model or the judge of a file: its options, and what it tells of the file's faults."""

import pytest
from click.testing import CliRunner

import scfgkit
from srn.cli import main
from tests.support import scfg

GRAMMAR = 'param more = 0.5\nS -> "N" "V" | "N" "C" S "V" [more]'
LAZY = 'lazy As\nS -> As([])\nAs(owed) -> "a" As(owed + ["b"]) [0.5] | {owed}'


@pytest.fixture
def run(folder):
    (folder / "g.grammar").write_text(GRAMMAR)
    (folder / "lazy.grammar").write_text(LAZY)

    def run(line):
        program, *arguments = line.split()
        if program == "scfg":
            return scfg(*arguments)
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run


@pytest.mark.parametrize(
    "command",
    [
        "srn surprisal g.grammar@delete=0.2",
        "srn surprisal g.grammar g.grammar@window=2",
        "srn surprisal g.grammar@delete=0.2 --against g.grammar",
        "scfg surprisal g.grammar --memory delete=0.2",
        "scfg surprisal g.grammar",
    ],
)
def test_a_typo_is_told_of_even_behind_an_ungrammatical_item(run, folder, command):
    (folder / "ty.csv").write_text("item,region,text\n1,pre,V\n2,pre,N C n\n2,v,V V\n3,pre,n V .\n")
    said = run(f"{command} ty.csv").stderr
    assert said.count("3 words are outside") == 1
    assert "`n`, 2 times, first at ty.csv:3, word 3; did you mean `N C N V V`?" in said
    assert "`.`, once, at ty.csv:5, word 3; did you mean `N V`?" in said


def test_python_is_told_of_a_typo_too(caplog):
    grammar = scfgkit.loads(GRAMMAR)
    scfgkit.Reader(grammar, "delete=0.2").surprisals(["N V", "N v"])
    next(grammar.surprisals(["N V", "N v"]))
    assert caplog.text.count("`v`, once, at sentence 2, word 2") == 2


@pytest.mark.parametrize(
    ("grammar", "options", "text"), [("lazy", "--length ..6", "a a b b"), ("g", "--set more=0.1", "N V")]
)
def test_the_options_of_a_grammar_are_the_model_s_where_there_is_no_other(run, folder, grammar, options, text):
    (folder / "s.txt").write_text(text)
    ours = run(f"srn surprisal {grammar}.grammar@delete=0.2 s.txt {options}")
    theirs = run(f"scfg surprisal {grammar}.grammar s.txt --memory delete=0.2 {options}")
    assert ours.stdout.splitlines() == [line.rpartition("\t")[0] for line in theirs.stdout.splitlines()]
    assert not ours.stderr


@pytest.mark.parametrize(
    ("drawn", "given", "warns"), [("--cut 5", "", True), ("--cut 5", "--cut 5", False), ("", "", False)]
)
def test_training_on_cut_text_names_the_cut(run, drawn, given, warns):
    run(f"scfg sample g.grammar -n 30 -o t.txt {drawn}")
    said = run(f"srn train g.grammar --input t.txt --learner ngram --epochs 1 -o m.npz {given}").stderr
    assert ("give --cut 5" in said) == ("warning" in said) == warns


def test_lengths_that_are_left_out_are_named_once(monkeypatch, caplog):
    monkeypatch.setattr("scfgkit.inference.redrawing._DRAWS_FOR_GAPS", 100)
    grammar = scfgkit.loads(LAZY, max_rules=5).given(even_lengths="2..6")
    assert list(grammar.sample(2, seed=1)) == list(grammar.sample(2, seed=1))
    assert caplog.text.count("had the lengths") == 1


@pytest.mark.parametrize(
    ("text", "options", "prefixes"),
    [("item,zone,word\n1,1,N\n1,2,V\n", "", [""]), ("A,B\nN,V\n", "--regions A,B", ["A_", "B_"])],
)
def test_each_join_keeps_its_figures_under_one_prefix(run, folder, text, options, prefixes):
    (folder / "0.csv").write_text(text)
    for number, further in enumerate(["--spillover 1", "--spillover 2 --memory window=1", "--spillover 1"]):
        run(f"scfg surprisal g.grammar {number}.csv -o {number + 1}.csv {further} {options}")
    first, second, third = ((folder / f"{at}.csv").read_text("utf-8-sig").split("\n")[0].split(",") for at in (1, 2, 3))
    own = text.split("\n")[0].split(",")
    figures, later = first[len(own) :], second[len(first) :]
    assert {f"{prefix}pooled_surprisal_2" for prefix in prefixes} <= set(later)
    assert third == [*own, *(f"input_{name}" for name in figures), *(f"input_input_{name}" for name in later), *figures]


@pytest.mark.parametrize(("items", "caption"), [([1, 2], ""), ([1, 2, 3, 4], "Means of 2 items")])
def test_a_plot_claims_no_more_than_it_has(run, folder, monkeypatch, items, caption):
    pytest.importorskip("matplotlib")
    from scfgkit.scoring import surprisal_plots

    drawn = []
    monkeypatch.setattr(surprisal_plots, "save_figure", lambda figure, *_: drawn.append(figure))
    texts = [("N", "C N V", "V"), ("N", "", "V")]
    rows = [f"{item},{item % 2},{at},{text}\n" for item in items for at, text in enumerate(texts[item % 2], 1)]
    (folder / "s.csv").write_text("item,condition,region,text\n" + "".join(rows))
    run("srn surprisal ./g.grammar@delete=0.2 s.csv --plot p.png")
    (axes,) = drawn[0].axes
    assert drawn[0].get_supxlabel().partition(",")[0] == caption
    assert axes.get_title() == "g@delete=0.2"
    assert [place == place for place in axes.containers[0][0].get_xdata()] == [True, False, True, True]


def test_a_long_label_is_wrapped_to_fit_a_small_figure(caplog):
    pytest.importorskip("matplotlib")
    from scfgkit.plumbing.figures import figure_bytes
    from scfgkit.plumbing.plot_file import PlotFile, inches_of
    from srn.study.columns import STIMULUS_MEASURES
    from srn.study.figures import panels

    figure, _ = panels(["srn"], "region", STIMULUS_MEASURES["gpe"])
    figure_bytes(figure, PlotFile("small.svg", inches_of("8.5x6cm")))
    assert all(figure.bbox.count_contains(text.get_window_extent().corners()) == 4 for text in figure.texts)
    assert not caplog.text


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("srn predict g.grammar N", "--learner a:B"),
        ("srn surprisal g.grammar g.grammar@window=1 s.txt", "--learner a:B"),
        ("scfg check g.grammar", "--uses 5"),
    ],
)
def test_an_option_that_is_not_for_this_grammar_is_told_of(run, folder, command, option):
    (folder / "s.txt").write_text("N V")
    assert f"{option.split()[0]} changes nothing" in run(f"{command} {option}").stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("hidden g.grammar g.grammar -n 2 -o states.csv", "a grammar has no hidden states"),
        ("eval lazy.grammar@window=1 lazy.grammar --length ..6", "--length is G's, and not the model's"),
    ],
)
def test_a_refusal_knows_that_the_model_is_a_grammar(run, command, message):
    assert message in CliRunner().invoke(main, command.split(), catch_exceptions=False).stderr


def test_repeats_under_a_condition_that_is_met_by_drawing_again_are_soon_given_up(monkeypatch):
    monkeypatch.setattr("scfgkit.outputs.distinct.REDRAWS", 50)
    with pytest.raises(scfgkit.ScfgError, match=r"^50 draws in a row"):
        scfgkit.loads(LAZY).given(match="a b").sample(2, unique=True)
