"""Pseudo-log-likelihood with the rest of a word's pieces masked too, one pass for each token."""

import math

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer


class SlowMasks:
    """For a WordPiece tokenizer, whose later pieces start with ##."""

    def __init__(self, name):
        self.network = AutoModelForMaskedLM.from_pretrained(name.removeprefix("hf:")).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name.removeprefix("hf:"))

    def surprisals(self, words):
        tokens = self.tokenizer(" ".join(words))["input_ids"]
        texts, bits = self.tokenizer.convert_ids_to_tokens(tokens), []
        for at in range(1, len(tokens) - 1):
            shown, stop = list(tokens), at + 1
            while texts[stop].startswith("##"):
                stop += 1
            shown[at:stop] = [self.tokenizer.mask_token_id] * (stop - at)
            with torch.no_grad():
                row = self.network(torch.tensor([shown])).logits[0, at].double().softmax(0)
            bits.append(-math.log2(row[tokens[at]]))
        return [sum(bits.pop(0) for _ in self.tokenizer.tokenize(word)) for word in words]
