"""The chart in docs/architecture.md is the one that the kernel makes."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import scfgkit
from scfgkit.parsing.predictor import Cursor
from tests.support import engine_of

SECTION = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8").split("## The chart")[1]


def numbers(cell):
    return sorted(float(Fraction(each)) for each in re.findall(r"\*\*([\d./]+)\*\*", cell))


def test_every_number_of_the_worked_chart():
    engine = engine_of(scfgkit.loads(re.search(r"```grammar\n(.*?)```", SECTION, re.DOTALL)[1]))
    cursor, rows = Cursor(engine.predictor), re.findall(r"^\| \d \| `(\w+)` \|(.*)\|(.*)\|(.*)\|(.*)\|$", SECTION, re.M)
    assert len(rows) == 3
    for column, (word, predicted, probability, inner, items) in enumerate(rows):
        log_probability = cursor.feed(engine.vocabulary.words.index(word))
        chart = cursor._runner.chart
        columns, nodes = chart.columns, chart.nodes
        # The word's own node comes first, and nothing waits under that of the added root.
        symbols = np.arange(columns.first_node[column] + 1, columns.first_node[column + 1])
        symbols = symbols[nodes.first[symbols] < nodes.stop[symbols]]
        assert numbers(predicted) == pytest.approx(sorted(nodes.forward[symbols]))
        assert numbers(probability) == pytest.approx([np.exp(log_probability)])
        noun_phrase, sentence = np.argsort(-nodes.forward[1:3]) + 1
        assert numbers(inner) == pytest.approx([nodes.inner[sentence if word == "swim" else noun_phrase]])
        made = chart.items.weight[columns.first_item[column + 1] : columns.first_item[column + 2]]
        assert numbers(items) == pytest.approx(sorted(made))
