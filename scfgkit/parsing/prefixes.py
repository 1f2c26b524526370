"""Immutable prefixes that share one chart, which is moved to whichever of them is asked about."""

import math
import threading

from scfgkit.parsing.predictor import Cursor, Predictor
from scfgkit.plain.scfg import Array


class Prefix:
    """Memory stays that of one sentence however much callers branch; the price is reading a branch again."""

    __slots__ = ("_cursor", "_lock", "_path", "depth", "parent", "word")

    _cursor: Cursor
    _lock: threading.Lock
    _path: list["Prefix"]
    depth: int
    parent: "Prefix | None"
    word: int

    @classmethod
    def empty(cls, predictor: Predictor) -> "Prefix":
        prefix = cls()
        prefix._cursor, prefix._lock, prefix._path = Cursor(predictor), threading.Lock(), []
        prefix.depth, prefix.parent, prefix.word = 0, None, -1
        return prefix

    def extended(self, word: int, ahead: Array | None = None) -> tuple["Prefix | None", float]:
        """The longer prefix, or None if the word is impossible, and the word's log probability."""
        with self._lock:
            self._arrive()
            log_probability = self._cursor.feed(word, ahead)
            if log_probability == -math.inf:
                return None, log_probability
            child = Prefix()
            child._cursor, child._lock, child._path = self._cursor, self._lock, self._path
            child.depth, child.parent, child.word = self.depth + 1, self, word
            self._path.append(child)
            return child, log_probability

    def row(self) -> Array:
        with self._lock:
            self._arrive()
            return self._cursor.row()

    def _arrive(self) -> None:
        path, unread, prefix = self._path, [], self
        while prefix.parent and not (prefix.depth <= len(path) and path[prefix.depth - 1] is prefix):
            unread.append(prefix)
            prefix = prefix.parent
        del path[prefix.depth :]
        self._cursor.depth = prefix.depth
        for prefix in reversed(unread):
            self._cursor.feed(prefix.word)
            path.append(prefix)
