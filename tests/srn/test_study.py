import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import scfgkit
import srn
from srn.study import figures
from srn.study.conduct import conduct
from srn.study.materials import Materials, load_grammar
from srn.study.plan import DesignCell, Run
from srn.study.reading import bundled_studies, read_study

GRAMMAR = """
end "."
param more = 0.5
constraint agree(a, b) = a == b
S -> {a} Middle {b} for a in ["é", "$x^$"], b in ["é", "$x^$"] where agree(a, b)
Middle -> "[red]" | More [more]
More -> "=1+1" Middle | "y" Middle
"""
STUDY = """
replications = 3
keep_best = 0.6
save_models = true
curve_sentences = 5

[training]
sentences = 30
count = { More = "..2" }

[conditions."=é|<b>"]
grammar = "toy.grammar"
show = ["$x^$ [red] $x^$"]

[regimens.flat]
stages = [{ epochs = 2 }]

[regimens."_$x^$"]
stages = [{ params = { more = 0 } }, { length = [4, 5], fit = { rate = 0.1 } }]

[learners.srn]
settings = { hidden = 5 }

[test_sets.deep]
sentences = 10
count = { More = 3 }
unique = true
uniform = true
reference = "condition"
blame = true
empirical = { pool = ["new"], extra = 7 }

[test_sets.new]
sentences = 12
match = "_ y ..."
unseen = true

[[published]]
regimen = "flat"
test_set = "deep"
value = 0.123

[[anova]]
test_set = "deep"
by_position = true
"""
CONDITION = "=é|<b>"


def write_study(folder, text=STUDY):
    (folder / "toy.grammar").write_text(GRAMMAR, encoding="utf-8")
    (folder / "toy.toml").write_text(text, encoding="utf-8")
    return str(folder / "toy.toml")


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def materials_of(study, name, edition=0):
    condition = study.conditions[name]
    languages = condition.languages().items()
    grammars = {key: load_grammar(language, study.path.parent).given(**language.filters) for key, language in languages}
    return Materials(condition, grammars, {}, edition)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A finished study, and its folder."""
    home = tmp_path_factory.mktemp("study")
    return conduct(read_study(write_study(home)), home / "out", processes=1), home / "out"


def test_a_run_is_what_its_seeds_and_stages_say(done):
    results, out = done
    record = results.runs[Run(CONDITION, "_$x^$", "srn", 2)]
    seeds, grammar = record["corpus_seeds"], scfgkit.loads(GRAMMAR)
    simple = scfgkit.loads(GRAMMAR, params={"more": 0}).given(count={"More": (0, 2)})
    net = srn.SRN(grammar.vocabulary, record["seed"], hidden=5)
    net.fit(simple.sample(30, seeds["regimens._$x^$.stages[1]"]))
    net.fit(
        grammar.given(length=(4, 5), count={"More": (0, 2)}).sample(30, seeds["regimens._$x^$.stages[2]"]), rate=0.1
    )
    deep = grammar.given(count={"More": 3}).sample(10, seeds["test_sets.deep"], unique=True, uniform=True)
    scores = scfgkit.score(grammar, deep, net, blame=True)

    (row,) = [
        row for row in rows(out / "results.csv") if (row["seed"], row["test_set"]) == (str(record["seed"]), "deep")
    ]
    assert (row["replication"], float(row["divergence"])) == ("2", pytest.approx(scores.divergence))
    assert record["tests"]["deep"]["blame"] == pytest.approx(scores.blame)
    by_length = {each["length"]: each["divergence"] for each in record["tests"]["deep"]["lengths"]}
    assert by_length == pytest.approx({length: means.divergence for length, means in scores.by_length.items()})
    last = [point for point in record["curve"] if point["test_set"] == "deep"][-1]
    assert (last["epoch"], last["blame"]) == (2, pytest.approx(scfgkit.score(grammar, deep[:5], net, blame=True).blame))
    np.testing.assert_equal(srn.load(next(out.glob("models/*x_srn_2_*"))).state(), net.state())

    extra = grammar.given(count={"More": 3}).sample(7, seeds["test_sets.deep.empirical"], uniform=True)
    pooled = deep + extra + materials_of(results.study, CONDITION).test_corpora["new"].sentences
    counted = srn.PrefixModel(grammar.vocabulary).fit(pooled)
    differences = counted.predict_corpus(deep).probabilities - net.predict_corpus(deep).probabilities
    assert float(row["empirical_city_block"]) == pytest.approx(np.abs(differences).sum(axis=1).mean())
    assert float(row["baseline_cosine"]) == pytest.approx(scfgkit.score(grammar, deep, counted).cosine)


def test_unseen_sentences_are_unseen_and_scored_under_their_own_filter(done):
    materials = materials_of(done[0].study, CONDITION)
    trained = {sentence for stages in materials.training.values() for corpus in stages for sentence in corpus}
    tested = materials.test_corpora["new"]
    assert any(sentence[1] == "y" for sentence in trained)
    assert not trained & set(tested.sentences)
    assert tested.exact.probabilities[1, tested.exact.vocabulary.index("y")] == pytest.approx(1)
    assert materials_of(done[0].study, CONDITION, edition=1).training != materials.training


def test_the_report_averages_the_best_runs(done):
    results, out = done
    flat = [row for row in rows(out / "results.csv") if (row["regimen"], row["test_set"]) == ("flat", "deep")]
    best = sorted(float(row["divergence"]) for row in flat)[:2]
    assert (len(flat), results.sample(DesignCell(CONDITION, "flat", "srn", "deep"), "divergence").tolist()) == (3, best)
    report = (out / "report.md").read_text(encoding="utf-8")
    assert f"| 0.123 | {np.mean(best):.4g} ± {stats.sem(best):.2g} |" in report
    other = results.sample(DesignCell(CONDITION, "_$x^$", "srn", "deep"), "divergence")
    assert f"F(1, 2) = {stats.f_oneway(best, other).statistic:.4g}" in report


def test_every_run_is_drawn_beside_its_mean(done):
    results, out = done
    dots = {"o": [], "x": []}
    for line in figures.bars(results, "divergence").figure.axes[0].lines:
        dots.get(line.get_marker(), []).extend(line.get_ydata())
    assert sorted(dots["o"] + dots["x"]) == sorted(float(row["divergence"]) for row in rows(out / "results.csv"))
    assert sorted(dots["o"]) == sorted(value for cell in results.kept for value in results.sample(cell, "divergence"))


def test_python_gets_the_tables_that_the_folder_has(done):
    out = done[1]
    table = srn.run_study(out.parent / "toy.toml", out, table="lengths")
    assert table["divergence"] == [float(row["divergence"]) for row in rows(out / "lengths.csv")]
    assert set(table["condition"]) == {CONDITION}
    for wrong, message in [({"table": "curve"}, "did you mean `curves`"), ({"replications": 0}, "`replications`")]:
        with pytest.raises(scfgkit.ScfgError, match=message):
            srn.run_study(out.parent / "toy.toml", out.parent / "other", **wrong)
    assert not (out.parent / "other").exists()


def test_the_report_opens_with_the_design(done):
    design = (done[1] / "report.md").read_text(encoding="utf-8").split("\n## ")[1].replace("\\", "")
    assert design.startswith("Design")
    for fact in (
        "Runs done: 6 of 6",
        "cover only the learners' seeds",
        "the best 60%",
        '| flat | 1 | 30 sentences; count = {"More": "..2"} | 2 |',
        '| _$x^$ | 1 | 30 sentences; more = 0; count = {"More": "..2"} | 1 |',
        "length = [4, 5] | 1 | rate = 0.1 |",
        "embedding = 10, hidden = 5",
        "no repeats; all derivations equally likely | the condition's grammar | against frequencies counted in itself "
        "and new and 7 more sentences; blame |",
        'none seen in training | its own language (match = "_ y ...")',
    ):
        assert fact in design


def test_awkward_names_stay_text(done):
    out = done[1]
    for table in ("results", "curves", "positions", "blame"):
        assert {row["condition"] for row in rows(out / f"{table}.csv")} == {f"'{CONDITION}"}
    report = (out / "report.md").read_text(encoding="utf-8")
    assert r"| =é\|\<b\> | \_\$x^\$ |" in report
    pictures = re.findall(r"\]\((.*?)\)", report)
    assert len(pictures) == 7
    assert all((out / picture).read_bytes().startswith(b"\x89PNG") for picture in pictures)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("toy.toml", "hidden = 5", "hidden = 6", "different study.*learners.srn.settings.hidden"),
        ("toy.grammar", "more = 0.5", "more = 0.4", "different study.*grammars"),
        ("out/record.json", '"format": 2', '"format": 3', "format 3.*upgrade"),
        ("out/record.json", '"identity": 1', '"identity": 2', "identity 2.*upgrade"),
        ("out/record.json", '"format": 2', "", "record.json is damaged"),
    ],
)
def test_a_folder_with_another_study_is_refused_and_left_alone(done, srn_command, folder, file, old, new, message):
    shutil.copytree(done[1].parent, folder, dirs_exist_ok=True)
    Path(file).write_text(Path(file).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    before = contents(folder / "out")
    assert re.search(message, srn_command("study", "toy.toml", "-o", "out", fails=1))
    assert contents(folder / "out") == before


def test_a_folder_of_other_files_is_refused(srn_command, folder):
    assert "not empty" in srn_command("study", write_study(folder), "-o", ".", fails=1)


def test_a_study_reads_the_same_as_an_editor_saves_it(folder):
    expected = read_study(write_study(folder)).conditions
    typed = "\ufeff" + STUDY.replace("\n", " \r\n\r\n").replace(" = ", "\t=\t").replace("é", "e\u0301")
    Path("toy.toml").write_bytes(typed.encode())
    assert read_study("toy.toml").conditions == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replications", "replicatons", "toy.toml: unknown key `replicatons`; did you mean `replications`"),
        ("epochs", "epoch", r"regimens.flat.stages\[1\]: unknown key `epoch`; did you mean `epochs`"),
        ("replications = 3", "format = 2\nnovelty = 1", "format 2.*upgrade"),
        ("0.6", "16", "is a share"),
        ("0.6", "1979-05-27", "date"),
        ("sentences = 30", 'sentences = "30"', "training: `sentences` must be a whole number"),
        ('"toy.grammar"', "“toy.grammar”", "line 12.*curly"),
        ('["new"]', '["neww"]', "did you mean `new`"),
        ('regimen = "flat"', "", "`regimen` is missing"),
        ("hidden", "hiden", "learners.srn: .*did you mean `hidden`"),
        ("rate = 0.1", "rat = 0.1", r"stages\[2\]: .*did you mean `rate`"),
        ("rate = 0.1", "rate = -1", r"stages\[2\]: `rate` must be"),
        ("more = 0 ", "mor = 0 ", "did you mean `more`"),
        ("More = 3", "Mor = 3", "did you mean `More`"),
        ("count = { More = 3 }", "depth = { Mor = 3 }", "did you mean `More`"),
        ('match = "_ y ..."', 'not_match = "..."', "no sentence"),
        ("[4, 5]", "2.5", "a range such as"),
        ("by_position = true", 'test_sets = ["new"]', "`test_set` or `test_sets`, not both"),
        ("by_position = true", 'regimens = ["flat"]', "nothing to compare"),
        ("unseen = true", 'file = "a.txt"', "leave out `sentences`"),
        ("sentences = 12", 'file = "absent.txt"', "test_sets.new: cannot read .*absent.txt"),
        ("unseen = true", 'swap = { read = 2, between = ["é", "y"] }', "two lists of as many words"),
        ("unseen = true", 'swap = { position = 3, read = 2, between = [["é"], ["y"]] }', "`read` must be .* 3 or more"),
        ("by_position = true", '[[next_word]]\nafter = "y"\nwords = ["y"]', "lists in `show`"),
        ("by_position = true", '[[next_word]]\nafter = "$x^$"\nwords = ["[rod]"]', "no word `.rod.`; did you mean"),
    ],
)
def test_a_fault_in_the_file_is_named_before_anything_is_written(srn_command, folder, old, new, message):
    assert re.search(message, srn_command("study", write_study(folder, STUDY.replace(old, new)), "-o", "out", fails=1))
    assert not Path("out").exists()


def test_a_study_that_failed_before_any_run_can_be_mended_in_place(srn_command, folder):
    options = ("-o", "out", "--jobs", 1, "--replications", 1)
    greedy = write_study(folder, STUDY.replace("sentences = 10\n", "sentences = 17\n"))
    assert "test_sets.deep" in srn_command("study", greedy, *options, fails=1)
    assert "1 of 1" in srn_command("study", write_study(folder), *options)


@pytest.mark.parametrize("name", bundled_studies())
def test_a_copy_of_a_bundled_study_is_the_same_study(name, srn_command):
    srn_command("copy", name, "mine")
    copy, original = read_study(f"mine/{name}.toml"), read_study(name)
    assert copy.conditions == original.conditions
    assert [path.read_bytes() for path in copy.files()] == [path.read_bytes() for path in original.files()]
    assert "would be overwritten" in srn_command("copy", name, "mine", fails=1)


def test_the_test_sets_of_weckerly_and_elman_have_their_shapes():
    study, oz = read_study("weckerly-elman"), scfgkit.load("oz")
    for name, test in study.conditions["oz"].tests.items():
        if name == "language":
            continue
        kind, depth = name.split("-")
        shape = "NVN" + "tVN" * int(depth) if kind == "right" else "N" + "tN" * int(depth) + "V" * int(depth) + "VN"
        for sentence in load_grammar(test.draw.language, study.path.parent).sample(20, uniform=True):
            assert oz.log_probability(sentence) > -np.inf
            assert "".join(oz.categories[word][0] for word in sentence) == f"{shape}."
            if "biased" in kind:
                verbs = [word for word in sentence if oz.categories[word] == "Verb"]
                assert {verb in ("sees", "hears") for verb in verbs} == {kind == "unbiased"}


def test_the_control_for_oz_has_its_sentences_and_verbs_of_equal_frequency():
    path = bundled_studies()["weckerly-elman-account"].with_name("oz-even.grammar")
    oz = scfgkit.load("oz")
    for share in (0.25, 0.75):
        even = scfgkit.load(path, params={"complex": share})
        frequencies = even.statistics().word_frequencies
        verbs = [frequencies[word] for word in oz.vocabulary if oz.categories[word] == "Verb"]
        assert verbs == pytest.approx([np.mean(verbs)] * 14, rel=1e-3)
    sentences = oz.sample(200)
    np.testing.assert_equal(*(each.predict_corpus(sentences).probabilities > 0 for each in (oz, even)))


def test_the_open_grammar_is_the_bundled_one_until_its_params_change():
    opened = scfgkit.load(bundled_studies()["sensitivity-main"].with_name("rohde-plaut-open.grammar"))
    bundled = scfgkit.load("rohde-plaut/e")
    sentences = bundled.sample(200)
    np.testing.assert_allclose(*(each.predict_corpus(sentences).probabilities for each in (opened, bundled)))
