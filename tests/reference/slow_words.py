"""A causal model's probabilities of words, a token at a time, with nothing batched, shared or aligned by offsets."""

import math

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


class SlowWords:
    def __init__(self, name, window=math.inf):
        self.network = AutoModelForCausalLM.from_pretrained(name.removeprefix("hf:")).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name.removeprefix("hf:"))
        self.start = self.tokenizer.convert_tokens_to_ids(self.tokenizer.bos_token or self.tokenizer.cls_token)
        self.window, self.special = window, set(self.tokenizer.all_special_ids)
        self.texts = self.tokenizer.convert_ids_to_tokens(list(range(len(self.tokenizer))))

    def tokens(self, text):
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def next_token(self, tokens):
        seen = [self.start]
        for token in tokens:
            seen = [*seen, token] if len(seen) < self.window else [self.start, *seen[-(self.window // 2) :], token]
        with torch.no_grad():
            return self.network(torch.tensor([seen])).logits[0, -1].double().softmax(0).tolist()

    def every_next_token(self, tokens):
        """A row after the start, and after each token."""
        with torch.no_grad():
            return self.network(torch.tensor([[self.start, *tokens]])).logits[0].double().softmax(1)

    def ends_a_word(self, token, prose):
        text = self.texts[token]
        if self.tokenizer.cls_token:
            return not text.startswith("##")
        first = chr(int(text[3:5], 16)) if text.startswith("<0x") and text[3] < "8" else text[0]
        # GPT-2 writes the bytes below 33 as the letters from U+0100 on.
        is_space = first == "▁" or first.isspace() or ("Ā" <= first <= "Ġ" and chr(ord(first) - 256).isspace())
        # It writes spaces outside ASCII, such as U+00A0, as several letters.
        is_space |= first in "Ââãá" and self.tokenizer.decode([token])[0].isspace()
        return is_space or token in self.special or (prose and first in ".,;:!?")

    def log_probability(self, text, whole=True, prose=False):
        """That a text starts so, and, if `whole`, that its last word ends there."""
        tokens = self.tokens(text)
        log = sum(math.log(self.next_token(tokens[:at])[token]) for at, token in enumerate(tokens))
        if whole and tokens:
            log += math.log(sum(p for token, p in enumerate(self.next_token(tokens)) if self.ends_a_word(token, prose)))
        return log

    def surprisals(self, pieces, **options):
        logs = [self.log_probability("".join(pieces[:count]), **options) for count in range(len(pieces) + 1)]
        return [(logs[at] - logs[at + 1]) / math.log(2) for at in range(len(pieces))]
