"""The Pygments lexer, which an entry point makes known."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from pygments import token
from pygments.lexer import Lexer

_TOKENS = {
    "comment": token.Comment.Single,
    "string": token.String,
    "cell": token.String.Other,
    "number": token.Number,
    "keyword": token.Keyword,
    "operator": token.Operator,
    "nonterminal": token.Name.Class,
    "label": token.Name.Label,
    "output": token.Name.Decorator,
    "variable": token.Name,
    "column": token.Name.Attribute,
    "function": token.Name.Function,
    "table": token.Name.Namespace,
    "param": token.Name.Constant,
    "constraint": token.Name.Function,
    "define": token.Name.Function,
}


class GrammarLexer(Lexer):
    """For scfgkit's .grammar files."""

    name = "scfgkit grammar"
    aliases = ("scfg", "grammar")
    filenames = ("*.grammar",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        # Pygments imports every plugin to look a name up, so the rest of the package waits until it is needed.
        from scfgkit.language.highlight import highlights

        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        done = 0
        for line, column, width, kind in highlights(text):
            start = line_starts[line - 1] + column - 1
            if start > done:
                yield done, token.Text, text[done:start]
            done = start + width
            yield start, _TOKENS[kind], text[start:done]
        if done < len(text):
            yield done, token.Text, text[done:]
