import re
from itertools import combinations
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from scfgkit.plain.tree_pictures import forest, svg

labels = st.text("am<&]}", min_size=1, max_size=12)
trees = st.recursive(labels, lambda below: st.tuples(labels, st.lists(below, max_size=3)), max_leaves=12)


def nodes_of(tree, depth=0):
    if isinstance(tree, str):
        return [(depth, tree, True)]
    return [(depth, tree[0], False), *(node for child in tree[1] for node in nodes_of(child, depth + 1))]


@given(trees.map(nodes_of))
def test_labels_are_in_order_and_apart_with_a_branch_to_each(nodes):
    picture = ElementTree.fromstring(svg(nodes))
    branches, *texts = picture
    assert [text.text for text in texts] == [label for _, label, _ in nodes]
    assert branches.get("d").count("M") == len(nodes) - 1
    boxes = [(text.get("y"), float(text.get("x")), 4.5 * len(text.text)) for text in texts]
    assert all(half <= x <= float(picture.get("width")) - half for _, x, half in boxes)
    assert all(y != y2 or x + half < x2 - half2 for (y, x, half), (y2, x2, half2) in combinations(boxes, 2))


def test_forest():
    tree = scfgkit.loads('S -> A_1 "50%]" E\nA_1 -> "\\\\x"\nE -> ""').parse("\\x 50%]").tree
    assert re.sub(r"\s", "", forest(tree.nodes)) == (
        r"\begin{forest}[{S}[{A\_1}[{\textit{\textbackslash{}x}}]][{\textit{50\%{]}}}][{E}]]\end{forest}"
    )
