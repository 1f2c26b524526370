"""Helpers that many tests share."""

import functools
import math

import pytest
from click.testing import CliRunner

import scfgkit
from scfgkit.cli import main
from scfgkit.grammar.grammar import build_of


def close(expected):
    """Equal to 1e-9 relative, and so exactly equal where 0 is expected."""
    return pytest.approx(expected, rel=1e-9, abs=0)


@functools.cache
def bundled(name):
    return scfgkit.load(name)


def engine_of(grammar):
    return build_of(grammar).any_engine


def language(text, **options):
    """Every sentence of a finite language, as a string, with its probability."""
    return {" ".join(words): p for words, p in scfgkit.loads(text, warn=False, **options).enumerate()}


def probability(grammar, sentence):
    return math.exp(grammar.log_probability(sentence))


def error_of(text, **options):
    with pytest.raises(scfgkit.ScfgError) as caught:
        scfgkit.loads(text, warn=False, **options)
    return str(caught.value)


def scfg(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, [str(each) for each in arguments], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
