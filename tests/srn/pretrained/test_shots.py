"""Examples in a prompt, against a model that reads the whole text for every figure."""

import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import scfgkit
import srn
from tests.scoring.stimulus_support import table
from tests.srn.conftest import code_blocks
from tests.srn.tiny_models import END, START, save_model, tokenizer_of

CHAT = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role }}\n{{ turn.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant\n{% endif %}"
)
ECHO = 'outputs back\nS -> a:W b:W => back: b a\nW -> "dog" | "run" | "who"'
TEST = ("dogs", "bark", ".")


def prompted(model, examples, template=None, instruction="", chat=False):
    from srn.evaluation.shot_tasks import Predicting
    from srn.pretrained.causal import reader_of, reading_with
    from srn.pretrained.prompts import PromptedReader, PromptTemplate

    form = PromptTemplate(template, instruction, False, chat)
    text = Predicting(model, None, form).prompt([(tuple(each.split()), ()) for each in examples])
    return text, reading_with(model, PromptedReader(reader_of(model), form, text, model.vocabulary))


@pytest.fixture
def chatty(tiny, pets, folder):
    tokenizer = tokenizer_of("bytes", pets.vocabulary)
    tokenizer.chat_template = CHAT
    return save_model("chat", tokenizer)


@pytest.mark.parametrize(
    ("kind", "settings", "template", "expected", "is_stored"),
    [
        ("bytes", {}, None, "Look:\nDog runs.\nZoë barks.\n", True),
        ("bytes", {}, "- {sentence}", "Look:\n- Dog runs.\n- Zoë barks.\n- ", True),
        ("pieces", {"architecture": "llama"}, "({sentence} ) ", "Look:\n(Dog runs. ) (Zoë barks. ) (", True),
        ("bytes", {"architecture": "bloom"}, "{sentence} ", "Look:\nDog runs. Zoë barks. ", False),
        (
            "bytes",
            {"architecture": "mistral", "sliding_window": 32, "num_key_value_heads": 2},
            None,
            "Look:\nDog runs.\nZoë barks.\n",
            True,
        ),
    ],
)
def test_rows_after_a_prompt_are_those_of_the_whole_text(
    tiny, pets, device, kind, settings, template, expected, is_stored
):
    from tests.reference.slow_words import SlowWords

    name = tiny(kind, **settings)
    text, model = prompted(
        srn.Pretrained(name, pets.vocabulary, device=device), ["dog runs .", "Zoë barks ."], template, "Look:"
    )
    assert (text, bool(model._readers[True]._past.layers)) == (expected, is_stored)
    slow, rows = SlowWords(name), model.predict_corpus([TEST]).probabilities
    lead, space = text.removesuffix(" "), " " * text.endswith(" ")
    before = slow.tokens(lead)

    def log_probability(rest):
        """Of the text after the prompt, and that its last word ends."""
        tokens, at = slow.tokens(lead + rest), len(before)
        logs = slow.every_next_token(tokens).log()
        ends = [token for token in range(logs.shape[1]) if slow.ends_a_word(token, True)]
        last = logs[-1, ends].logsumexp(0) if rest or space else 0
        return float(sum(logs[place, tokens[place]] for place in range(at, len(tokens))) + last)

    for row, so_far, pieces in [
        (0, "", {"dog": f"{space}Dog", "dogs": f"{space}Dogs"}),
        (1, f"{space}Dogs", {"bark": " bark", "barks": " barks"}),
        (2, f"{space}Dogs bark", {".": ".", "who": " who"}),
    ]:
        for word, piece in pieces.items():
            wanted = log_probability(so_far + piece) - log_probability(so_far)
            assert np.log(rows[row, pets.vocabulary.index(word)]) == pytest.approx(wanted, abs=2e-3)


def test_the_model_goes_through_a_shared_prompt_once(tiny, pets):
    model, fed = srn.Pretrained(tiny(), pets.vocabulary), []
    model._model.network.register_forward_pre_hook(
        lambda _, __, inputs: fed.extend(inputs["input_ids"].ravel().tolist()), with_kwargs=True
    )
    srn.evaluate_shots(model, pets, 0, sentences=["dog runs"])  # which probes the model
    srn.evaluate_shots(model, pets, 0, sentences=["dog runs"], instruction="?")
    fed.clear()
    srn.evaluate_shots(model, pets, 0, sentences=20, prompts=2, instruction="#" * 100)
    assert fed.count(model._model.tokenizer.convert_tokens_to_ids("#")) == 2 * 100 < len(fed) / 4


def test_no_shots_is_plain_scoring_and_the_error_is_over_prompts(tiny, pets):
    model, sentences = srn.Pretrained(tiny(), pets.vocabulary), pets.sample(6, 3)
    found = srn.evaluate_shots(model, pets, [2, 0], sentences=6, prompts=2, seed=3)
    whole, halves = (
        scfgkit.score(pets, sentences, model),
        [scfgkit.score(pets, sentences[at::2], model) for at in (0, 1)],
    )
    assert found["shots"] == [0, 2]
    assert (found["divergence"][0], found["illegal"][0]) == pytest.approx((whole.divergence, whole.illegal), rel=1e-4)
    error = 2 * abs(halves[0].divergence - whole.divergence) * halves[0].tokens / whole.tokens
    assert found["standard_error"][0] == pytest.approx(error, rel=1e-2)
    assert abs(found["divergence"][1] - whole.divergence) > 1e-3


@pytest.mark.parametrize("lazy", ["", "lazy W\n"])
@pytest.mark.parametrize("ask", ["sentence", "back"])
def test_a_sentence_is_never_its_own_example_and_fewer_shots_are_the_first_of_more(lazy, ask):
    from srn.evaluation.shots import _trials

    grammar = scfgkit.loads(lazy + ECHO)
    tests = list(grammar.closed(grammar.sample(30)))
    trials = _trials(grammar, tests, [1, 8], 3, 0, ask)
    given = {k: {(each.prompt, test): each.examples for each in trials[k] for test in each.tests} for k in trials}
    assert sorted(test for each in trials[8] for test in each.tests) == sorted(tests)
    for (prompt, test), examples in given[8].items():
        assert len(examples) == 8
        assert test not in dict(examples)
        assert examples[:1] == given[1][prompt, test]
        assert all(output == (words[1::-1] if ask == "back" else ()) for words, output in examples)
    assert len({each.examples for each in trials[8]}) > 3 < len(trials[1]) + 1 < 8


def test_a_chat_has_a_turn_for_each_example(chatty, pets):
    text, model = prompted(srn.Pretrained(chatty, pets.vocabulary), ["dog runs ."], None, "Pets.", chat=True)
    turn = f"Write a sentence.{END}assistant\n"
    assert text == f"{START}user\nPets.\n{turn}Dog runs.{END}user\n{turn}"
    tokenizer = model._model.tokenizer
    tokens = model._readers[True]._tokens
    assert [tokens.count(token) for token in (tokenizer.bos_token_id, tokenizer.eos_token_id)] == [1, 3]


@pytest.mark.parametrize("settings", [{}, {"architecture": "bloom"}])
def test_answers_are_those_of_plain_greedy_decoding(tiny, pets, device, settings):
    from srn.pretrained.causal import reader_of
    from srn.pretrained.writing import likeliest_answers
    from tests.reference.slow_words import SlowWords

    name = tiny(**settings)
    slow, limits = SlowWords(name), [3, 7, 5, 6]
    prompts = [slow.tokens(f"dog runs dog barks {last}") for last in ("a", "b", "c", "longer")]
    reader = reader_of(srn.Pretrained(name, device=device))
    answers = likeliest_answers(reader, [(slow.start, *each) for each in prompts], [], limits)
    for prompt, most, answer in zip(prompts, limits, answers, strict=True):
        tokens = []
        while len(tokens) < most and (token := int(np.argmax(slow.next_token(prompt + tokens)))) not in slow.special:
            tokens.append(token)
        assert answer == slow.tokenizer.decode(tokens) + " …" * (len(tokens) == most)


def test_a_translation_is_right_if_some_derivation_gives_it(srn_command, tiny, monkeypatch):
    """The model is played by a script, which reverses the two words, and repeats them after `who`."""
    name = tiny()
    from srn.pretrained.network import CausalNetwork

    def write(network, prompts, choose):
        tokenizer = network._model.tokenizer
        for number, prompt in enumerate(prompts):
            *shown, asked = tokenizer.decode(prompt[1:]).split("\n")
            assert len(shown) in (0, 2)
            assert all(line.split()[:2] == line.split()[4:2:-1] for line in shown)
            first, second, _ = asked.split()
            script = f" {first} {second} ;" if first == "who" else f" {second} {first} ; more"
            for token in tokenizer(script)["input_ids"]:
                if choose(number, np.arange(len(tokenizer)) == token) is None:
                    break

    monkeypatch.setattr(CausalNetwork, "write", write)
    Path("echo.grammar").write_text(ECHO)
    Path("either.grammar").write_text(ECHO + '\nS -> "who" "dog" [0.001]')
    Path("t.txt").write_text("dog run\nwho dog\ndog run\nwho who\n")
    options = ("--input", "t.txt", "--template", "{sentence} = {output} ;", "--format", "json")
    found = json.loads(srn_command("eval", name, "echo.grammar", "--shots", "0,2", "--answers", "a.tsv", *options))
    assert [row["accuracy"] for row in found["shots"]] == [0.75, 0.75]
    wrong = {"shots": "0", "sentence": "who dog", "expected": "dog who", "answer": "who dog", "correct": "0"}
    assert wrong in table(Path("a.tsv").read_text("utf-8-sig"))
    assert (
        json.loads(srn_command("eval", name, "either.grammar", "--shots", "0", *options))["shots"][0]["accuracy"] == 1
    )


def test_a_sentence_may_begin_with_a_word_that_the_grammar_reads_by_its_spelling(tiny):
    grammar = scfgkit.induce(["(S (N cats) (V run))", "(S (N dogs) (V run))"])
    model = srn.Pretrained(tiny(), grammar.vocabulary)
    found = srn.evaluate_shots(model, grammar, 0, sentences=["rats run"])
    assert found["divergence"] == pytest.approx([scfgkit.score(grammar, ["rats run"], model).divergence], rel=1e-4)


def test_the_manual_s_recipe_draws_a_curve(tiny, srn_command):
    Path("colours.grammar").write_text(code_blocks("prompting.md", "grammar")[0])
    [recipe] = (block for block in code_blocks("prompting.md", "sh") if "shots.png" in block)
    model = "hf:openai-community/gpt2"
    arguments = shlex.split(recipe.replace(model, tiny(window=1024)).replace("-n 40", "-n 4"))[1:]
    assert srn_command(*arguments).startswith("shots  sentences  divergence")
    rows = table(Path("shots.plotted.csv").read_text("utf-8-sig").replace(",", "\t"))
    assert [row["shots"] for row in rows] == ["0", "1", "4", "16"]
    assert len({row["divergence"] for row in rows}) == 4


def test_a_language_written_in_python_can_be_prompted(tiny):
    class Coin:
        vocabulary = ("dog", "run", ".")

        def sample(self, n, seed=0):
            return [(word, ".") for word in np.random.default_rng(seed).choice(["dog", "run"], n).tolist()]

        def begin(self):
            last = SimpleNamespace(feed=lambda word: None, predict=lambda: {".": 1.0})
            return SimpleNamespace(feed=lambda word: last, predict=lambda: {"dog": 0.5, "run": 0.5})

    found = srn.evaluate_shots(tiny(), Coin(), [0, 1], sentences=4, prompts=1)
    assert found["grammar_loss"] == pytest.approx([np.log(2) / 2] * 2)
    assert found["standard_error"] == [None, None]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--shots", "0,40"], 1, "with 40 shots, a prompt and its answer take"),
        (["--shots", "1", "--chat"], 1, "has no chat template"),
        (["--shots", "1", "--template", "{text}"], 1, "needs {sentence}, and no other slot"),
        (["--shots", "1", "--ask", "meaning"], 1, "no output `meaning`"),
        (["--shots", "1", "--answers", "a.tsv"], 1, "only when an output is asked for"),
        (["--shots", "1", "--match", "dog runs"], 1, "every sentence of the language is excluded"),
        (["--shots", "one"], 2, "whole numbers between commas"),
        (["--shots", "1", "--blame"], 2, "--shots takes none of"),
        (["--chat"], 2, "--chat needs --shots"),
        (["--plot", "p.png"], 2, "--plot draws a curve"),
    ],
)
def test_what_cannot_be_done_is_refused(srn_command, tiny, pets_file, arguments, status, message):
    assert message in srn_command("eval", tiny(), pets_file, "-n", 2, *arguments, fails=status)


@pytest.mark.parametrize("options", [("--as", "back"), ("--cut", 1), ("--ask", "sentence", "--raw")])
def test_sentences_are_scored_where_there_is_nothing_to_translate(srn_command, tiny, options):
    Path("echo.grammar").write_text(ECHO)
    assert "divergence" in srn_command("eval", tiny(), "echo.grammar", "--shots", 2, "-n", 2, *options)


def test_a_learner_takes_no_examples(pets):
    with pytest.raises(scfgkit.ScfgError, match="examples need a pretrained model"):
        srn.evaluate_shots(srn.NGram(pets.vocabulary), pets)
