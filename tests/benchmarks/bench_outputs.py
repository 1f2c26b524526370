"""What templates cost: compiling and sampling the 2,500-word lexicon without them, and with one on each rule."""

import statistics

import scfgkit
from tests.benchmarks.measure import command, timed
from tests.benchmarks.workloads import LEXICON_GRAMMAR, write_lexicon

ROUNDS = 3
SENTENCES = [1_000_000, 10_000_000]

# A verb-final gloss, whose words are all worked out from the rows.
TEMPLATED_RULES = """\
outputs gloss
S -> a:NP(s) {v[s.number]} b:NP(o)
    for s in Noun, v in Verb, o in Noun where suits(s, v, "subject") and suits(o, v, "object")
    => gloss: a b {v.pl ~ "." ~ s.number}
NP(n) -> "the" {n}  => gloss: {n ~ "." ~ n.kind}
  | "the" {n} "that" RC(n) [0.25]  => gloss: RC "REL" {n ~ "." ~ n.kind}
RC(n) -> {v[n.number]} NP(o)
    for v in Verb, o in Noun where suits(n, v, "subject") and suits(o, v, "object")
    => gloss: NP {v.pl}
  | NP(s) {v[s.number]}
    for s in Noun, v in Verb where suits(s, v, "subject") and suits(n, v, "object")
    => gloss: NP {v.pl}
"""


def report(name, without, with_templates):
    """Each is a function that gives CPU seconds. They take turns, so that both meet the same machine."""
    plain, templated = map(statistics.median, zip(*((without(), with_templates()) for _ in range(ROUNDS)), strict=True))
    print(f"{name:44}{plain:9.2f}{templated:9.2f}{templated / plain:8.1f}x")


def main(scratch):
    plain, templated = write_lexicon(scratch, 1), scratch / "templated.grammar"
    templated.write_text(LEXICON_GRAMMAR.partition("S ->")[0] + TEMPLATED_RULES)

    def sampling(grammar, count, file):
        return lambda: command("scfg", "sample", grammar, "-n", count, "-o", scratch / file).cpu_seconds

    for grammar in (plain, templated):
        sampling(grammar, 100_000, "corpus.tsv")()  # compiles the kernels, if they are not cached
    print(f"{'CPU seconds':44}{'without':>9}{'with':>9}{'ratio':>9}")
    report("load", lambda: timed(scfgkit.load, plain)[1], lambda: timed(scfgkit.load, templated)[1])
    for count in SENTENCES:
        report(
            f"scfg sample, {count:,} sentences",
            sampling(plain, count, "corpus.txt"),
            sampling(templated, count, "corpus.tsv"),
        )
