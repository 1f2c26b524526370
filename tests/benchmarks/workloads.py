"""The large grammars and the trees of the benchmarks."""

import csv
import os
import random
from itertools import accumulate, islice, repeat
from pathlib import Path

GRAMMARS_VARIABLE = "SCFGKIT_BENCHMARK_GRAMMARS"
RELEASE_VARIABLE = "SCFGKIT_BENCHMARK_RELEASE"
LEXICON_GRAMMAR = """\
end "."
table Noun from "nouns.csv"
table Verb from "verbs.csv"

constraint suits(n, v, role) = n.kind in v[role]

S -> NP(s) {v[s.number]} NP(o)
    for s in Noun, v in Verb, o in Noun where suits(s, v, "subject") and suits(o, v, "object")
NP(n) -> "the" {n} | "the" {n} "that" RC(n) [0.25]
RC(n) -> {v[n.number]} NP(o)
    for v in Verb, o in Noun where suits(n, v, "subject") and suits(o, v, "object")
  | NP(s) {v[s.number]}
    for s in Noun, v in Verb where suits(s, v, "subject") and suits(n, v, "object")
"""


def outside_grammar(name):
    """The path of a grammar that is not part of this project, or None."""
    if folder := os.environ.get(GRAMMARS_VARIABLE):
        return Path(folder) / name
    print(f"{name} is skipped: give its folder with --grammars")
    return None


def write_lexicon(folder, scale):
    """2,000 nouns and 500 verbs at scale 1: two billion rules if the draws are multiplied out."""
    rng = random.Random(0)
    kinds = [f"k{i}" for i in range(12)]
    frames = [[" ".join(rng.sample(kinds, 5)) for _ in "so"] for _ in range(30)]
    nouns = [
        [f"n{i}", rng.choice(["sg", "pl"]), rng.choice(kinds), f"{1000 / i:.6f}"] for i in range(1, 2000 * scale + 1)
    ]
    verbs = [[f"v{i}s", f"v{i}", *rng.choice(frames), f"{1000 / i:.6f}"] for i in range(1, 500 * scale + 1)]
    for name, rows in [
        ("nouns", [["word", "number", "kind", "weight"], *nouns]),
        ("verbs", [["sg", "pl", "subject", "object", "weight"], *verbs]),
    ]:
        with open(folder / f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows(rows)
    (folder / "lexicon.grammar").write_text(LEXICON_GRAMMAR)
    return folder / "lexicon.grammar"


def write_treebank(folder, scale):
    """The shape of a treebank grammar: 70 symbols, about 5,000 rules, left-recursive and very ambiguous."""
    rng = random.Random(0)
    phrases, tags = [f"P{i}" for i in range(25)], [f"T{i}" for i in range(45)]

    def common(options):
        return rng.choices(options, [1 / rank for rank in range(1, len(options) + 1)])[0]

    def right_side():
        size = rng.choices([1, 2, 3, 4, 5], [1, 5, 4, 2, 1])[0]
        return " ".join(common(phrases if rng.random() < 0.3 else tags) for _ in range(size))

    rules = {"ROOT": ["P0 P1"]}
    rules |= {p: list(dict.fromkeys(right_side() for _ in range(75 * scale))) for p in phrases}
    rules |= {t: [f"'w{i}'" for i in rng.sample(range(4000 * scale), 72 * scale)] for t in tags}
    with open(folder / "treebank.pcfg", "w") as file:
        for head, sides in rules.items():
            total = sum(1 / rank for rank in range(1, len(sides) + 1))
            file.writelines(f"{head} -> {s} [{1 / rank / total:.15f}]\n" for rank, s in enumerate(sides, 1))
    return folder / "treebank.pcfg"


def generated_trees(count, seed):
    """Trees in brackets, whose rules are long and flat: each child depends on the one before, so new rules keep coming.

    There are 25 phrases and 45 tags, and sentences have 5 to 40 words.
    """
    fixed, rng = random.Random(0), random.Random(seed)
    phrases, tags = [f"P{i}" for i in range(25)], [f"T{i}" for i in range(45)]
    zipf = list(accumulate(1 / rank for rank in range(1, 5001)))
    words = {tag: [f"w{i}" for i in fixed.sample(range(20_000), fixed.choice([3, 10, 30, 400]))] for tag in tags}

    def common(options, source):
        return source.choices(options, cum_weights=zipf[: len(options)])[0]

    followers = {
        (phrase, before): [common(phrases if fixed.random() < 0.3 else tags, fixed) for _ in range(12)]
        for phrase in phrases
        for before in [None, *phrases, *tags]
    }

    def tree(label, depth):
        if label in words:
            return f"({label} {common(words[label], rng)})"
        children = [None]
        for _ in range(rng.choices(range(1, 9), [4, 10, 8, 4, 2, 1, 0.5, 0.25])[0]):
            child = common(followers[label, children[-1]], rng)
            children.append(child if depth < 8 or child in words else tags[0])
        return f"({label} {' '.join(tree(child, depth + 1) for child in children[1:])})"

    drawn = (f"(ROOT {tree(common(phrases[:4], rng), 0)})" for _ in repeat(None))
    return list(islice((text for text in drawn if 5 <= text.count(" w") <= 40), count))
