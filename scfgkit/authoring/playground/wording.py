"""The library's messages, as the page shows them."""

import re

_CLAUSE = re.compile("(; |, or )")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')
_OPTION = re.compile(r"(?<!\S)--[a-z]")
_EXCERPT = re.compile(r" [0-9 ]+ \| ")


def for_the_page(message: str) -> str:
    """Without the advice that names an option of the command line, since the page has none."""
    lines = (line if _EXCERPT.match(line) else _without_options(line) for line in message.split("\n"))
    return "\n".join(filter(None, lines))


def _without_options(line: str) -> str:
    pieces = ["", *_CLAUSE.split(line)]
    kept, before = "", None
    for joint, clause in zip(pieces[::2], pieces[1::2], strict=True):
        # A clause takes the place of the one that it was an alternative to.
        before = joint if before is None else before
        if not _OPTION.search(_QUOTED.sub("", clause)):
            kept, before = kept + before + clause, None
    return kept
