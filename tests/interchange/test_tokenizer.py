from pathlib import Path

import pytest

import scfgkit
from tests.support import bundled, scfg

STORED = Path(__file__).parents[1] / "stored"


def opened(folder):
    return pytest.importorskip("transformers").AutoTokenizer.from_pretrained(folder)


def written(tmp_path, text):
    (tmp_path / "g.grammar").write_text(text, "utf-8")
    scfg("compile", tmp_path / "g.grammar", "--to", "tokenizer", "-o", tmp_path / "new" / "words")
    return scfgkit.load(tmp_path / "g.grammar"), opened(tmp_path / "new" / "words")


def test_ids_are_the_columns_of_predictions_between_a_start_and_an_end(tmp_path):
    scfg("compile", "rohde-plaut/e", "--to", "tokenizer", "-o", tmp_path)
    grammar, tokenizer = bundled("rohde-plaut/e"), opened(tmp_path)
    for words in grammar.sample(20):
        ids = tokenizer(" ".join(words))["input_ids"]
        assert ids == [tokenizer.bos_token_id, *map(grammar.vocabulary.index, words), tokenizer.eos_token_id]
        assert tokenizer.decode(ids, skip_special_tokens=True) == " ".join(words)


def test_an_undeclared_end_marker_is_the_end_token(tmp_path):
    grammar, tokenizer = written(tmp_path, 'S -> "Mr." "café" | "n\'t"')
    assert tokenizer.eos_token_id == grammar.vocabulary.index("</s>")
    assert dict(tokenizer(["Mr. cafe\u0301", "mr."], padding=True)) == {
        "input_ids": [[4, 0, 1, 3], [4, 6, 3, 5]],
        "attention_mask": [[1, 1, 1, 1], [1, 1, 1, 0]],
    }


def test_words_that_look_like_special_tokens_stay_words(tmp_path):
    grammar, tokenizer = written(tmp_path, 'S -> "<s> <<s>> <unk> a</s> x<pad>y"')
    (words,) = grammar.sample(1)
    ids = tokenizer(" ".join(words), add_special_tokens=False)["input_ids"]
    assert ids == list(map(grammar.vocabulary.index, words))
    assert set(tokenizer.all_special_ids) == {5, 6, 7, 8}


def test_the_stored_tokenizer_opens():
    assert opened(STORED / "tokenizer-1")("b a")["input_ids"] == [3, 1, 0, 2]


def test_it_needs_a_folder(tmp_path):
    assert "-o DIR" in scfg("compile", "oz", "--to", "tokenizer", status=2).stderr
    (tmp_path / "file").write_text("kept")
    assert "folder" in scfg("compile", "oz", "--to", "tokenizer", "-o", tmp_path / "file", status=1).stderr
    assert (tmp_path / "file").read_text() == "kept"
