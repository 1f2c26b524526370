"""Tiny Hugging Face models with random weights, and tokenizers of each common kind."""

from importlib.util import find_spec

import pytest

needs_hf = pytest.mark.skipif(not (find_spec("torch") and find_spec("transformers")), reason="needs the extra `hf`")

END, START = "<|end|>", "<|start|>"


def tokenizer_of(kind, words):
    """`bytes` is GPT-2's kind, `pieces` SentencePiece's, and `uncased` BERT's. All split some words and not others."""
    pytest.importorskip("transformers")
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    whole = sorted(word for word in words if len(word) <= 4)
    letters = sorted({letter for word in words for letter in word + word.upper()} | set(".,"))
    special = {"bos_token": START, "eos_token": END}
    if kind == "bytes":
        pieces = sorted({*pre_tokenizers.ByteLevel.alphabet(), *(f"Ġ{word}" for word in whole if word.isascii())})
        backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces]))
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        backend.post_processor = processors.ByteLevel(trim_offsets=True)
    elif kind == "pieces":
        ascii_letters = [letter for letter in letters if letter.isascii()]
        pieces = ["<unk>", "▁", *ascii_letters, *(f"▁{word}" for word in whole), *(f"<0x{n:02X}>" for n in range(256))]
        backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0, byte_fallback=True))
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    else:
        plain = normalizers.BertNormalizer().normalize_str
        pieces = sorted({*map(plain, whole + letters), *(f"##{plain(letter)}" for letter in letters)})
        special = {"cls_token": "[CLS]", "sep_token": "[SEP]", "mask_token": "[MASK]", "unk_token": "[UNK]"}
        numbers = {piece: number for number, piece in enumerate([*special.values(), *pieces])}
        backend = Tokenizer(models.WordPiece(numbers, unk_token="[UNK]"))
        backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        backend.post_processor, backend.decoder = (
            processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0)),
            decoders.WordPiece(),
        )
    return PreTrainedTokenizerFast(tokenizer_object=backend, **special)


def save_model(folder, tokenizer, architecture="gpt2", window=256, masked=False, **settings):
    """Gives the model's name. Its weights are large, so that every token of a context matters."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        max_position_embeddings=window,
        initializer_range=0.3,
        **sizes | settings,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        maker = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
        maker.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return f"hf:{folder}"


def causal_model(folder, words, kind="bytes", **settings):
    return save_model(folder, tokenizer_of(kind, words), **settings)
