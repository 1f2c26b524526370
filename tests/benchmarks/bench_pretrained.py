"""A Hugging Face model on 1,000 sentences of a grammar, beside minicons, on one core; and memory as sentences grow."""

import math

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer

import scfgkit
import srn
from srn.pretrained.prose import Rendering
from tests.benchmarks.measure import command, timed
from tests.srn.tiny_models import causal_model

MODEL = "distilbert/distilgpt2"
SENTENCES = 1000
BATCH = 32


def peer_totals(peer, texts, whole_words):
    """Each sentence's surprisal, in bits, in batches in the order given."""
    options = {"bos_token": True, "bow_correction": whole_words, "reduction": lambda logs: -logs.sum().item()}
    batches = (texts[first : first + BATCH] for first in range(0, len(texts), BATCH))
    return np.array([total for batch in batches for total in peer.sequence_score(batch, **options)]) / math.log(2)


def our_totals(model, texts):
    return np.array([each.surprisal.sum() for each in model.surprisals(texts)])


def speed(texts):
    peer, by_length = IncrementalLMScorer(MODEL, "cpu"), sorted(texts, key=len)
    # For minicons only a space ends a word. A line break and the end of the text do too.
    tokens = peer.tokenizer.batch_decode([[token] for token in range(len(peer.tokenizer))])
    peer.bow_subword_idx = [token for token, text in enumerate(tokens) if text[0].isspace()]
    peer.bow_subword_idx.append(peer.tokenizer.eos_token_id)
    print(f"{MODEL}, {len(texts):,} sentences of rohde-plaut/e as prose; CPU seconds")
    print(f"{'subwords':10}{'scfgkit':>9}{'minicons':>10}{'sorted by length':>18}{'largest difference, bits':>26}")
    for subwords in ("sum", "word"):
        ours, our_seconds = timed(our_totals, srn.Pretrained(MODEL, subwords=subwords), texts)
        theirs, their_seconds = timed(peer_totals, peer, texts, subwords == "word")
        _, sorted_seconds = timed(peer_totals, peer, by_length, subwords == "word")
        difference = np.abs(ours - theirs).max()
        print(f"{subwords:10}{our_seconds:9.1f}{their_seconds:10.1f}{sorted_seconds:18.1f}{difference:26.2g}")


def memory(scratch, grammar):
    """With a tiny model, whose own size hides no growth."""
    name = causal_model(scratch / "model", grammar.vocabulary)
    for count in (20_000, 100_000):
        (scratch / "corpus.txt").write_text("".join(" ".join(words) + "\n" for words in grammar.sample(count)))
        cost = command("srn", "surprisal", name, scratch / "corpus.txt")
        print(f"srn surprisal, a tiny model, {count:,} sentences: {cost.cpu_seconds:.0f} s, {cost.megabytes:.0f} MB")


def main(scratch):
    torch.set_num_threads(1)
    grammar = scfgkit.load("rohde-plaut/e")
    speed([Rendering(True).text(words) for words in grammar.sample(SENTENCES, seed=0)])
    memory(scratch, grammar)
