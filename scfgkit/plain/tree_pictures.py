"""Trees for pages and papers: SVG, and LaTeX's forest package."""

import html
import unicodedata
from collections.abc import Sequence

from scfgkit.plumbing.text import printable

Nodes = Sequence[tuple[int, str, bool]]  # as in `Tree.nodes`

# In pixels, for 14-pixel type. No font is at hand to measure, so a letter is given the width of a wide one.
_LETTER, _GAP, _LEVEL, _LINE = 9, 12, 44, 18
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]-"}  # brackets nest nodes, and hyphens would join into a dash
    | {
        sign: f"\\text{name}{{}}"
        for sign, name in zip(
            "\\~^<>|", ["backslash", "asciitilde", "asciicircum", "less", "greater", "bar"], strict=True
        )
    }
)


def _children(nodes: Nodes) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in nodes]
    path: list[int] = []
    for node, (depth, _, _) in enumerate(nodes):
        path[depth:] = [node]
        if depth:
            children[path[-2]].append(node)
    return children


def _centres(labels: list[str], children: list[list[int]]) -> tuple[list[float], float]:
    """Each label's x, and the whole width. Each subtree has a strip of its own, so nothing overlaps."""
    own = [_GAP + _LETTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in label) for label in labels]
    widths, lefts = list(own), [0.0] * len(labels)
    for node in reversed(range(len(labels))):
        widths[node] = max(own[node], sum(widths[child] for child in children[node]))
    for node, below in enumerate(children):
        left = lefts[node] + (widths[node] - sum(widths[child] for child in below)) / 2
        for child in below:
            lefts[child], left = left, left + widths[child]
    centres = [left + width / 2 for left, width in zip(lefts, widths, strict=True)]
    for node in reversed(range(len(labels))):
        if below := children[node]:
            slack = (widths[node] - own[node]) / 2
            middle = (centres[below[0]] + centres[below[-1]]) / 2
            centres[node] = min(max(middle, centres[node] - slack), centres[node] + slack)
    return centres, widths[0]


def svg(nodes: Nodes) -> str:
    """Drawn in the colour of the text around it, which is black in a file of its own."""
    labels, children = [printable(label) for _, label, _ in nodes], _children(nodes)
    centres, width = _centres(labels, children)
    height = max(depth for depth, _, _ in nodes) * _LEVEL + _LINE + 4
    branches = "".join(
        f"M{centres[node]:.1f} {depth * _LEVEL + _LINE + 2}L{centres[child]:.1f} {(depth + 1) * _LEVEL}"
        for node, (depth, _, _) in enumerate(nodes)
        for child in children[node]
    )
    italic = ' font-style="italic"'
    texts = "".join(
        f'<text x="{x:.1f}" y="{depth * _LEVEL + _LINE - 3}"{italic * is_word}>{html.escape(label)}</text>\n'
        for x, label, (depth, _, is_word) in zip(centres, labels, nodes, strict=True)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="14" text-anchor="middle" fill="currentColor">\n'
        f'<path d="{branches}" fill="none" stroke="currentColor" stroke-opacity="0.6"/>\n{texts}</svg>\n'
    )


def forest(nodes: Nodes) -> str:
    lines = []
    for (depth, label, is_word), after in zip(nodes, [*(depth for depth, _, _ in nodes[1:]), 0], strict=True):
        text = printable(label).translate(_LATEX)
        text = f"\\textit{{{text}}}" if is_word else text
        lines.append(f"{' ' * min(depth, 40)}[{{{text}}}{']' * (depth + 1 - after)}\n")
    return "".join(["\\begin{forest}\n", *lines, "\\end{forest}\n"])
