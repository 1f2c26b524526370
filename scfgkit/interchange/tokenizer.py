"""Writing a word-level tokenizer in the files of Hugging Face's `tokenizers` and `transformers`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.files import FilePath, atomic_write, written_together
from scfgkit.plumbing.ledger import will_write

FORMAT_VERSION = 1

_SPECIAL_TOKENS = {"eos_token": "</s>", "bos_token": "<s>", "pad_token": "<pad>", "unk_token": "<unk>"}


def save_tokenizer(words: Sequence[str], folder: FilePath) -> None:
    """`words` are those that a sentence shows. They keep their positions as ids, and the end token comes next."""
    files = {Path(folder, name): contents for name, contents in _files(words).items()}
    for path in files:
        will_write(path)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ScfgError(f"cannot make the folder {folder} for the tokenizer: {error.strerror}") from None
    with written_together():
        for path, contents in files.items():
            with atomic_write(path) as file:
                file.write(json.dumps(contents, ensure_ascii=False, indent=2) + "\n")


def _files(words: Sequence[str]) -> dict[str, dict[str, Any]]:
    special = {role: _apart_from(words, token) for role, token in _SPECIAL_TOKENS.items()}
    ids = {token: number for number, token in enumerate([*words, *special.values()])}
    start, end = special["bos_token"], special["eos_token"]

    def framed(sequence: str) -> list[dict[str, Any]]:
        parts = [("SpecialToken", start), ("Sequence", sequence), ("SpecialToken", end)]
        return [{kind: {"id": name, "type_id": 0}} for kind, name in parts]

    matching = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": ids[token], "content": token, **matching} for token in special.values()],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": framed("A"),
            "pair": framed("A") + framed("B"),
            "special_tokens": {token: {"id": token, "ids": [ids[token]], "tokens": [token]} for token in (start, end)},
        },
        "model": {"type": "WordLevel", "vocab": ids, "unk_token": special["unk_token"]},
    }
    config = {
        "scfgkit_format": FORMAT_VERSION,
        "tokenizer_class": "PreTrainedTokenizerFast",
        # GPT-2 would add the embedding of word 0 for each token type id.
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        **special,
    }
    return {"tokenizer.json": tokenizer, "tokenizer_config.json": config}


def _apart_from(words: Sequence[str], token: str) -> str:
    """A special token is cut out of any word that holds it, so it gains brackets until none does."""
    while any(token in word for word in words):
        token = f"<{token}>"
    return token
