"""`hf:` models on the command line, and what is refused."""

import json
import math
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import scfgkit
import srn
from tests.scoring.stimulus_support import column, suite, table
from tests.srn.tiny_models import save_model, tokenizer_of
from tests.support import scfg


def test_eval_reports_the_mass_outside_and_agrees_with_a_prediction_file(srn_command, tiny, pets, pets_file):
    Path("t.txt").write_text("dog barks\nZoë who runs , barks .\n", "utf-8")
    scores = json.loads(srn_command("eval", tiny(), pets_file, "--input", "t.txt", "--blame", "--format", "json"))
    rows = srn.Pretrained(tiny(), pets.vocabulary).predict_corpus(["dog barks", "Zoë who runs , barks"]).probabilities
    assert scores["outside_vocabulary"] == pytest.approx(1 - rows[:, :-1].sum(axis=1).mean())
    assert scores["blame"]["unknown word"] == pytest.approx(scores["outside_vocabulary"])
    assert scores["blame"]["agree"] > 0
    srn_command("predict", tiny(), "--against", pets_file, "--input", "t.txt", "-o", "p.tsv")
    stored = json.loads(scfg("score", pets_file, "t.txt", "--predictions", "p.tsv", "--format", "json").stdout)
    assert stored["divergence"] == pytest.approx(scores["divergence"])
    tokens = table(srn_command("surprisal", tiny(), "t.txt", "--against", pets_file))
    for name in ("divergence", "outside_vocabulary"):
        assert np.mean(column(tokens, name)) == pytest.approx(scores[name])
    assert 2 ** np.mean(column(tokens, "surprisal")) == pytest.approx(scores["perplexity"], rel=1e-4)


def test_a_file_is_scored_as_typed_and_a_grammar_s_sentences_as_prose(srn_command, tiny, pets_file):
    def total(text, *options):
        rows = table(
            srn_command("surprisal", tiny(), "-", "--subwords", "sum", "--by", "sentence", *options, input=text)
        )
        return pytest.approx(float(rows[0]["surprisal"]), rel=1e-5)

    prose, raw = total("Dog runs."), total("dog runs .")
    assert prose.expected != raw
    assert total("dog runs .", "--prose").expected == total("dog runs", "--against", pets_file).expected == prose
    assert total("dog runs", "--against", pets_file, "--raw").expected == raw
    assert [row["token"] for row in table(srn_command("surprisal", tiny(), "-", input="Dog runs."))] == ["Dog", "runs."]


@pytest.mark.parametrize("name", ["p.jsonl", "p.csv"])
def test_our_pairs_are_prose_and_blimp_s_are_as_typed(srn_command, tiny, pets, pets_file, name):
    scfg("pairs", pets_file, "--violate", "agree", "-n", 15, "-o", name)
    pairs = scfgkit.minimal_pairs(pets, "agree", 15)
    Path("blimp.jsonl").write_text("".join(json.dumps(pair).replace("position", "x") + "\n" for pair in pairs))
    expected = {}
    for file, prose in [(name, True), ("blimp.jsonl", False)]:
        model = srn.Pretrained(tiny(), prose=prose)
        good, bad = (
            [each.surprisal.sum() for each in model.surprisals([pair[key] for pair in pairs])]
            for key in ("sentence_good", "sentence_bad")
        )
        expected[file] = np.less(good, bad).mean()
        found = json.loads(srn_command("eval", tiny(), "--pairs", file, "--format", "json"))["pairs"]["agree"]
        assert found["accuracy"] == expected[file]
    assert expected[name] != expected["blimp.jsonl"]


def test_without_a_start_token_pairs_must_share_their_first_word(srn_command, pets):
    tokenizer = tokenizer_of("bytes", pets.vocabulary)
    tokenizer.bos_token = None
    name, pair = save_model("m", tokenizer), '{"sentence_good": "dog run", "sentence_bad": "%s ëëëëë"}'
    Path("p.jsonl").write_text(pair % "dog", "utf-8")
    assert (
        json.loads(srn_command("eval", name, "--pairs", "p.jsonl", "--format", "json"))["pairs"]["pairs"]["accuracy"]
        == 1
    )
    Path("p.jsonl").write_text(pair % "dogs", "utf-8")
    assert "differs in its first word" in srn_command("eval", name, "--pairs", "p.jsonl", fails=1)


def test_a_suite_is_scored_by_the_sums_of_its_regions(srn_command, tiny):
    Path("s.json").write_text(json.dumps(suite()))
    rows = table(srn_command("surprisal", tiny(), "s.json", "--by", "region"))
    assert [row["region"] for row in rows] == 4 * ["subject", "aside", "verb"]
    formula = f"(*;%bad%) - (2;%bad%) = {float(rows[3]['surprisal']) + float(rows[5]['surprisal'])}"
    found = json.loads(srn_command("eval", tiny(), "--suite", "s.json", "--formula", formula, "--format", "json"))
    assert found["suites"][0]["failed"] == ["2"]


def test_predict_shows_the_mass_outside(srn_command, tiny, pets, pets_file):
    row = json.loads(srn_command("predict", tiny(), "dog", "--against", pets_file, "--format", "json"))
    assert (set(row), sum(row.values())) == ({*pets.vocabulary, "<other words>"}, pytest.approx(1))
    assert srn_command("predict", tiny(), "dog", "--top", 2).splitlines()[3].startswith("<other words>: 0.")
    assert "--against G" in srn_command("predict", tiny(), "--input", "-", "-o", "p.npz", fails=2)


def test_a_word_level_model_reads_raw_words_and_has_exact_entropies(srn_command, tiny, pets, pets_file):
    import torch
    import transformers

    scfg("compile", pets_file, "--to", "tokenizer", "-o", "m")
    tokenizer = transformers.AutoTokenizer.from_pretrained("m")
    rows = table(srn_command("surprisal", save_model("m", tokenizer), "-", "--against", pets_file, input="dog runs"))
    tokens = torch.tensor([tokenizer("dog runs .")["input_ids"]])
    with torch.no_grad():
        logs = transformers.AutoModelForCausalLM.from_pretrained("m")(tokens).logits[0, :3].log_softmax(1) / math.log(2)
    assert column(rows, "surprisal") == pytest.approx(-logs[range(3), tokens[0, 1:4]].numpy(), rel=1e-5)
    assert column(rows, "entropy") == pytest.approx(-(2**logs * logs).sum(1).numpy(), rel=1e-5)


def test_a_masked_model_is_scored_among_words_of_as_many_tokens(srn_command, tiny, pets_file):
    import torch
    import transformers

    name = tiny("uncased", architecture="bert", masked=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name[3:])
    network = transformers.AutoModelForMaskedLM.from_pretrained(name[3:])

    def chance(text, token):
        tokens = tokenizer(text, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            row = network(tokens).logits[tokens == tokenizer.mask_token_id][0].softmax(0)
        return float(row[tokenizer.convert_tokens_to_ids(token)])

    # `barks` is bark ##s, so its gap cannot hold `runs`; the gap of `dog` can hold `Zoë` too.
    dog, zoe = (chance("[MASK] barks.", token) for token in ("dog", "zoe"))
    barks = chance("dog [MASK] [MASK].", "bark") * chance("dog bark [MASK].", "##s")
    options = ("--masked", "--input", "-", "--format", "json")
    scores = json.loads(srn_command("eval", name, pets_file, *options, input="dog barks"))
    assert (scores["tokens"], list(scores["by_length"])) == (2, ["3"])
    assert scores["divergence"] == pytest.approx((math.log(0.25 / dog / zoe) / 2 - math.log(barks)) / 2, rel=1e-4)
    assert scores["illegal"] == pytest.approx(1 - (dog + zoe + barks) / 2)
    assert "use `srn eval --masked`" in srn_command("eval", name, pets_file, fails=1)
    assert "leave out --masked" in srn_command("eval", tiny(), pets_file, "--masked", fails=1)


class TestRefusals:
    @pytest.fixture(autouse=True)
    def refusal(self, srn_command, tiny):
        shutil.copytree(tiny()[3:], "m")
        self.message = lambda name="hf:m", *options: srn_command("surprisal", name, "-", *options, input="dog", fails=1)

    @staticmethod
    def configure(**settings):
        Path("m/config.json").write_text(json.dumps(json.loads(Path("m/config.json").read_text()) | settings))

    @pytest.mark.parametrize("route", ["plain", "config", "shards"])
    def test_a_pickle_is_never_opened(self, route, monkeypatch):
        import torch
        from safetensors.torch import load_file

        weights = load_file("m/model.safetensors")
        torch.save(weights, "m/adapter_model.bin" if route == "config" else "m/pytorch_model.bin")
        Path("m/model.safetensors").unlink()
        if route == "config":
            self.configure(transformers_weights="adapter_model.bin")
        if route == "shards":
            index = {"metadata": {}, "weight_map": dict.fromkeys(weights, "pytorch_model.bin")}
            Path("m/model.safetensors.index.json").write_text(json.dumps(index))
        monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was opened"))
        assert "a pickle is never opened" in self.message()

    def test_a_model_s_own_code_is_never_run(self):
        Path("m/own.py").write_text("open('ran', 'w')")
        self.configure(model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"})
        assert "code of its own" in self.message()
        assert not Path("ran").exists()

    def test_missing_weights_are_not_made_up(self):
        self.configure(n_layer=3)
        assert "its files lack `transformer.h.2" in self.message()

    def test_a_model_that_looks_ahead(self, tiny):
        shutil.copytree(tiny("uncased", architecture="bert", masked=True)[3:], "m", dirs_exist_ok=True)
        self.configure(architectures=None)
        assert "looks at later tokens" in self.message()

    @pytest.mark.parametrize(
        ("pattern", "content", "message"),
        [
            ("tokenizer*", None, "no tokenizer"),
            ("config.json", None, "holds no model"),
            ("model.safetensors", "cut short", "cannot load hf:m"),
            ("tokenizer.json", "{}", "cannot load hf:m"),
        ],
    )
    def test_a_damaged_folder(self, pattern, content, message):
        for path in Path("m").glob(pattern):
            path.write_text(content) if content else path.unlink()
        assert message in self.message()

    def test_a_model_that_the_hub_does_not_give(self, monkeypatch):
        def absent(*arguments, **options):
            raise OSError("Not found.\nA page of advice")

        monkeypatch.setattr("transformers.AutoConfig.from_pretrained", absent)
        assert self.message("hf:nobody/nothing").endswith("for a gated model, your login. Not found.\n")

    def test_bad_names_and_options(self):
        assert "no folder ./nowhere" in self.message("hf:./nowhere")
        assert "needs a model's name" in self.message("hf:")
        assert "cannot use the device `abacus`" in self.message("hf:m", "--device", "abacus")
        assert "did you mean `<|start|>`" in self.message("hf:m", "--start-token", "<start>")
        assert "is also an input" in self.message("hf:m", "-o", "m/config.json")


def test_a_missing_extra_is_named(srn_command, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("srn.pretrained.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "extra `hf`" in srn_command("surprisal", "hf:./m", "-", input="dog", fails=1)


def test_it_cannot_be_trained(srn_command):
    assert "tested but not trained" in srn_command("train", "oz", "--learner", "hf:./m", "-o", "m.npz", fails=1)
