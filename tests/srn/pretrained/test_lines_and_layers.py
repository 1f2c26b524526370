"""A model reads a whole line, with the tokenizer that was saved, and its layers are numbered alike in every kind."""

import json
from pathlib import Path

import numpy as np
import pytest

import scfgkit
import srn
from tests.scoring.stimulus_support import column, table
from tests.srn.tiny_models import save_model

LINE = "dog barks . dogs run . dog barks ."
PROSE = "Dog barks. Dogs run. Dog barks."


def plain_log_probability(name, text):
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name[3:])
    tokens = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]])
    with torch.no_grad():
        logs = transformers.AutoModelForCausalLM.from_pretrained(name[3:])(tokens).logits[0, :-1].log_softmax(1)
    return float(logs.gather(1, tokens[0, 1:, None]).sum())


@pytest.mark.parametrize("file", ["line.txt", "row.csv"])
def test_every_command_shows_the_model_the_whole_line(srn_command, tiny, pets_file, file):
    Path(file).write_text("sentence\n" * (file == "row.csv") + LINE)
    expected, options = pytest.approx(-plain_log_probability(tiny(), PROSE) / 9, rel=1e-4), ("--subwords", "sum")
    tokens = table(srn_command("surprisal", tiny(), file, "--against", pets_file, *options))
    assert np.mean(column(tokens, "surprisal")) * np.log(2) == expected
    scores = json.loads(srn_command("eval", tiny(), pets_file, "--input", file, "--format", "json", *options))
    assert (scores["sentences"], np.log(scores["perplexity"])) == (3, expected)
    assert np.mean(column(tokens, "divergence")) == pytest.approx(scores["divergence"], rel=1e-4)
    srn_command("predict", tiny(), "--against", pets_file, "--input", file, "-o", "p.npz", *options)
    assert np.log(scfgkit.score(scfgkit.load(pets_file), [LINE], "p.npz").perplexity) == expected


def test_a_text_that_is_cut_off_keeps_its_line(srn_command, tiny, pets_file):
    Path("line.txt").write_text("dog runs . dogs who run , run . dog barks .")
    Path("row.csv").write_text("sentence,unfinished\ndog runs . dogs who run,1")

    def bits(file, *options):
        return column(table(srn_command("surprisal", tiny(), file, "--against", pets_file, *options)), "surprisal")

    expected = np.delete(bits("line.txt"), [6, 7, 8])
    np.testing.assert_allclose(bits("line.txt", "--cut", 3), expected, rtol=1e-4)
    np.testing.assert_allclose(bits("row.csv"), expected[:6], rtol=1e-4)
    srn_command("predict", tiny(), "--against", pets_file, "--input", "line.txt", "--cut", 3, "-o", "p.npz")
    rows = scfgkit.load_predictions("p.npz")
    np.testing.assert_allclose(-np.log2(rows.probabilities[range(9), rows.tokens]), expected, rtol=1e-4)


@pytest.mark.parametrize(("end", "prose"), [(".", True), (".", False), ("</s>", True), ("</s>", False)])
def test_a_sentence_keeps_its_line_wherever_a_batch_is_cut(tiny, end, prose):
    words, line = ("barks", "dog", "dogs", "run", end), LINE.replace(".", end)
    model = srn.Pretrained(tiny(), words, prose=prose)
    whole, each = model.predict_corpus([line]), list(model.surprisals([line]))
    bits = -np.log2(whole.probabilities[range(9), whole.tokens])
    np.testing.assert_allclose(np.concatenate([one.surprisal for one in each]), bits, rtol=1e-4)
    assert abs(bits[0] - bits[6]) > 0.01
    last = each[-1].words
    np.testing.assert_allclose(model.predict_corpus([last]).probabilities, whole.probabilities[6:], rtol=1e-3)
    np.testing.assert_allclose(model.states_after([last]), model.states_after([line])[6:], atol=1e-4)
    assert model.predict(line.split()[:6])["dog"] == pytest.approx(2 ** -bits[6], rel=1e-3)


def test_a_masked_model_sees_the_whole_line(srn_command, tiny, pets_file):
    import torch
    import transformers

    name = tiny("uncased", architecture="bert", masked=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name[3:])
    tokens = tokenizer("dog runs. dogs run.", return_tensors="pt")["input_ids"].repeat(4, 1)
    gaps = range(4), [1, 2, 4, 5]
    hidden, tokens[gaps] = tokens[gaps], tokenizer.mask_token_id
    with torch.no_grad():
        logs = transformers.AutoModelForMaskedLM.from_pretrained(name[3:])(tokens).logits[gaps].log_softmax(1)
    options = ("--masked", "--input", "-", "--format", "json")
    scores = json.loads(srn_command("eval", name, pets_file, *options, input="dog runs . dogs run"))
    assert np.log(scores["perplexity"]) == pytest.approx(-float(logs[range(4), hidden].mean()), rel=1e-4)


def test_a_saved_tokenizer_is_not_replaced_by_the_architecture_s(tiny, pets, folder):
    import transformers

    pets.save_tokenizer("m")
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained("m")
    name = save_model("m", tokenizer, "qwen2", num_key_value_heads=2)
    pets.save_tokenizer("m")
    logits = transformers.AutoModelForCausalLM.from_pretrained("m")(**tokenizer("dog", return_tensors="pt")).logits
    expected = logits[0, 1].softmax(0)[pets.vocabulary.index("runs")].item()
    assert srn.Pretrained(name, pets.vocabulary).predict("dog")["runs"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("architecture", "first_block"), [("llama", 1), ("mamba", 0), ("rwkv", 0)])
def test_layer_0_is_the_embeddings_and_layer_1_the_first_block(tiny, pets, folder, architecture, first_block):
    import transformers

    pets.save_tokenizer("m")
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained("m")
    model = srn.Pretrained(save_model("m", tokenizer, architecture), pets.vocabulary)
    network = transformers.AutoModelForCausalLM.from_pretrained("m").requires_grad_(False)
    tokens = tokenizer("dog runs .", return_tensors="pt")["input_ids"][:, :4]
    listed = network(tokens, output_hidden_states=True, use_cache=False).hidden_states
    for layer, expected in enumerate([network.get_input_embeddings()(tokens), listed[first_block], listed[-1]]):
        np.testing.assert_allclose(model.states_after(["dog runs"], layer), expected[0, 1:], atol=1e-4)
