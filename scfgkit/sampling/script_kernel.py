"""The kernel that cuts fragments into pieces, where they are millions. script.py has the plain way."""

import math

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel


@kernel("large samplers", patience=math.inf)
def cut_at_holes(tokens: Array, lengths: Array, word_bytes: Array, rule_bytes: int, pieces: Array) -> bool:
    start = written = 0
    spare = len(lengths)
    for fragment in range(len(lengths)):
        at, stop = fragment, start + lengths[fragment]
        while start < stop:
            piece, first_token, first_byte, words, hole = pieces[at], start, written, 0, -1
            while start < stop and hole < 0:
                token = tokens[start]
                start += 1
                if token >= 0:
                    hole = token
                elif ~token < len(word_bytes):
                    written, words = written + word_bytes[~token], words + 1
                else:
                    written += rule_bytes
            at = spare if start < stop else -1
            spare += start < stop
            piece["first_byte"], piece["bytes"], piece["words"] = first_byte, written - first_byte, words
            piece["hole"], piece["following"], piece["steps"] = hole, at, start - first_token
    return True
