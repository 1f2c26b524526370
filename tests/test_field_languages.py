"""The bundled languages of other people's benchmarks, each beside a few lines of Python that say the same."""

import math
import operator
import re
from collections import Counter, defaultdict
from functools import cache
from itertools import islice, product, takewhile

import pytest

import scfgkit
from tests.support import bundled, close

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def shaped(pattern, test=lambda *groups: True):
    """A test of a string with one character for each word."""
    return lambda text: bool((match := re.fullmatch(pattern, text)) and test(*match.groups()))


def number(bits):
    return int(bits[::-1], 2)


def calculated(text):
    value = int(text[0])
    for sign, digit in zip(text[1::2], text[2::2], strict=True):
        value = OPERATIONS[sign](value, int(digit))
    return value


def is_dyck(text):
    stack = ""
    for bracket in text:
        stack = stack[:-1] if stack[-1:] + bracket in ("()", "[]") else stack + bracket
        if len(stack) > 3:
            return False
    return not stack


def is_left_on(stack, operations, answer):
    for operation in re.findall("U.|O", operations):
        if operation == "O" and not stack:
            return False
        stack = stack[:-1] if operation == "O" else stack + operation[1]
    return stack[::-1] == answer


def is_copy(text):
    return text == text[: len(text) // 2] * 2


def arithmetic(sign):
    return shaped(rf"(\d+)\{sign}(\d+)=(\d+)", lambda x, y, z: OPERATIONS[sign](number(x), number(y)) == number(z))


# Each with its alphabet, the length up to which every string is tried, and its test.
FLARE = {
    "even-pairs": ("01", 9, lambda text: (text.count("01") + text.count("10")) % 2 == 0),
    "repeat-01": ("01", 10, shaped("(?:01)*")),
    "parity": ("01", 9, lambda text: text.count("1") % 2 == 1),
    "cycle-navigation": (
        "01234<=>",
        5,
        shaped(r"([<=>]*)(\d)", lambda moves, place: (moves.count(">") - moves.count("<")) % 5 == int(place)),
    ),
    "modular-arithmetic": ("01234+-*=", 5, shaped(r"(\d(?:[-+*]\d)*)=(\d)", lambda x, y: calculated(x) % 5 == int(y))),
    "dyck-2-3": ("()[]", 8, is_dyck),
    "first": ("01", 9, shaped("1.*")),
    "majority": ("01", 9, lambda text: text.count("1") > text.count("0")),
    "stack-manipulation": ("01UO=", 7, shaped(r"(\d*)((?:U\d|O)*)=(\d*)", is_left_on)),
    "marked-reversal": ("01#", 9, shaped(r"(\d*)#(\d*)", lambda left, right: right == left[::-1])),
    "unmarked-reversal": ("01", 10, lambda text: len(text) % 2 == 0 and text == text[::-1]),
    "marked-copy": ("01#", 9, shaped(r"(\d*)#\1")),
    "missing-duplicate": ("01_", 8, lambda text: text.count("_") == 1 and is_copy(text.replace("_", "1"))),
    "odds-first": ("01#", 9, shaped(r"(\d*)#(\d*)", lambda left, right: right == left[::2] + left[1::2])),
    "binary-addition": ("01+=", 8, arithmetic("+")),
    "binary-multiplication": ("01*=", 8, arithmetic("*")),
    "compute-sqrt": ("01=", 9, shaped(r"(\d+)=(\d+)", lambda x, root: math.isqrt(number(x)) == number(root))),
    "bucket-sort": ("12345#", 6, shaped(r"(\d*)#(\d*)", lambda left, right: list(right) == sorted(left))),
}


def spelt(words):
    return "".join({"PUSH": "U", "POP": "O"}.get(word, word) for word in words)


def strings(alphabet, longest):
    return (words for length in range(longest + 1) for words in product(alphabet, repeat=length))


def listed(grammar, longest):
    return dict(takewhile(lambda entry: len(entry[0]) <= longest, grammar.enumerate()))


def test_every_language_of_the_folder_is_tested():
    assert {name for name in scfgkit.bundled_grammars() if "flare" in name} == {f"flare/{name}" for name in FLARE}


@pytest.mark.parametrize("name", FLARE)
def test_a_short_string_has_a_probability_just_if_it_is_a_member(name):
    grammar, (alphabet, longest, is_member) = bundled(f"flare/{name}"), FLARE[name]
    assert sorted(spelt(grammar.vocabulary[:-1])) == sorted(alphabet)
    members = set(filter(is_member, map("".join, strings(alphabet, longest))))
    assert {spelt(words) for words, p in listed(grammar, longest).items() if p > 0} == members


@pytest.mark.parametrize("name", FLARE)
def test_samples_are_members_and_near_misses_are_not(name):
    grammar, is_member = bundled(f"flare/{name}"), FLARE[name][2]
    sentences = grammar.sample(200)
    assert max(map(len, sentences)) > 40
    assert all(is_member(spelt(words)) for words in sentences)
    for words in islice(filter(None, sentences), 10):
        for word, at in product(grammar.vocabulary[:-1], [0, len(words) // 2, len(words) - 1]):
            edited = (*words[:at], word, *words[at + 1 :])
            assert (grammar.log_probability(edited) > -math.inf) == is_member(spelt(edited))


def test_majority_is_fair_bits_given_that_most_are_ones():
    whole = sum(0.45**length * math.comb(length, ones) for length in range(400) for ones in range((length + 1) // 2))
    for words, p in listed(bundled("flare/majority"), 7).items():
        assert p == close(0.45 ** len(words) / whole)


def is_shuffled_dyck(words):
    owed = Counter()
    for word in words:
        owed[word.strip("()")] += 1 if word[0] == "(" else -1
        if owed[word.strip("()")] < 0:
            return False
    return not +owed


def test_shuffled_brackets():
    small = scfgkit.load("shuffle-dyck", params={"kinds": 2})
    assert set(listed(small, 6)) == set(filter(is_shuffled_dyck, strings(["(0", "0)", "(1", "1)"], 6)))
    assert len(bundled("shuffle-dyck").vocabulary) == 2 * 64 + 1
    assert all(map(is_shuffled_dyck, bundled("shuffle-dyck").sample(200)))


@cache
def perturbed():
    return [(tree.words, tree.outputs) for tree in bundled("impossible").sample_trees(300)]


def test_the_reversals_and_the_even_odd_shuffle():
    places = set()
    for words, outputs in perturbed():
        at = outputs["no_reverse"].index("R")
        assert outputs["no_reverse"] == (*words[:at], "R", *words[at:])
        assert outputs["partial_reverse"] == (*words[:at], "R", *words[at:][::-1])
        assert outputs["full_reverse"] == outputs["no_reverse"][::-1]
        assert outputs["even_odd_shuffle"] == words[::2] + words[1::2]
        places.add((at, len(words)))
    assert places >= {(at, 6) for at in range(7)}


def orders(name, window):
    """For each length, the permutations of windows whose words all differ."""
    found = defaultdict(set)
    for words, outputs in perturbed():
        assert len(outputs[name]) == len(words)
        for first in range(0, len(words), window):
            before, after = words[first : first + window], outputs[name][first : first + window]
            assert sorted(before) == sorted(after)
            if len(set(before)) == len(before):
                found[len(before)].add(tuple(map(before.index, after)))
    return found


@pytest.mark.parametrize(
    ("name", "window"), [("deterministic_shuffle", 99), *((f"local_shuffle_{each}", each) for each in (3, 5, 10))]
)
def test_a_fixed_shuffle_has_one_order_for_each_length(name, window):
    found = orders(name, window)
    assert all(len(each) == 1 for each in found.values())
    assert all(each != {tuple(range(length))} for length, each in found.items() if length > 2)


def test_the_nondeterministic_shuffle_has_many_orders_even_for_one_sentence():
    assert len(orders("nondeterministic_shuffle", 99)[3]) == 6
    translations = bundled("impossible").translate("the cat sleeps", top=100)
    assert len({each.outputs["nondeterministic_shuffle"] for each in translations}) == 6
