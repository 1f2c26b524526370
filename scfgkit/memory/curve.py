"""The trade between memory and surprisal (Hahn, Degen & Futrell, 2021), from every context that a window can hold."""

import numpy as np
from scipy import sparse

from scfgkit.grammar.grammar import build_of
from scfgkit.grammar.protocol import Language
from scfgkit.inference.capabilities import need
from scfgkit.inference.engine import Engine
from scfgkit.memory.averaging import entropies
from scfgkit.memory.chart import TraceChart
from scfgkit.plain.scfg import Array
from scfgkit.plumbing import limits
from scfgkit.plumbing.errors import LimitError, whole_number
from scfgkit.plumbing.result_table import ResultTable

# A fall in surprisal smaller than this is rounding.
_NO_INFORMATION = 1e-13


def memory_curve(grammar: Language, up_to: int) -> ResultTable:
    """For each `window` from 0 `up_to` so many words, three exact figures of the `grammar`, in bits.

    `surprisal` is the mean for a token, end markers included. `information` is what the window's farthest word adds.
    `memory` sums window x information: no reader with so low a surprisal can store less.

    >>> import scfgkit
    >>> memory_curve(scfgkit.loads('S -> "a" "x" "a" | "b" "x" "b"'), up_to=2)["information"]
    [0.0, 1.0, 0.75]
    """
    engine = need(build_of(grammar).any_engine, Engine, "a memory curve")
    up_to = whole_number("up_to", up_to, most=limits.MEMORY_WORDS)
    chart = TraceChart(engine)
    # What a full window may hold, and the beginnings of sentences, which are read before it is full.
    windows = beginnings = np.zeros((1, 0), np.int32)
    surprisals, early_bits, early_tokens = [], 0.0, 0.0
    for window in range(up_to + 1):
        bits, tokens, windows = _expected(chart, windows, True, window < up_to)
        surprisals.append((bits + early_bits) / (tokens + early_tokens))
        if window < up_to:
            bits, tokens, beginnings = _expected(chart, beginnings, False, window + 1 < up_to)
            early_bits, early_tokens = early_bits + bits, early_tokens + tokens
    information = -np.diff(surprisals, prepend=surprisals[0])
    information[information < _NO_INFORMATION] = 0
    sizes = np.arange(up_to + 1)
    columns = {"window": sizes, "surprisal": surprisals, "information": information}
    columns["memory"] = np.cumsum(sizes * information)
    return ResultTable({name: np.asarray(values).tolist() for name, values in columns.items()})


def _expected(chart: TraceChart, contexts: Array, is_open: bool, extends: bool) -> tuple[float, float, Array]:
    """In a sentence, the expected bits and tokens after these contexts; and those one terminal longer, if asked."""
    within, end = chart.terminals.entropy, chart.terminals.of_word[-1]
    longer, count, bits, tokens = [np.zeros((0, contexts.shape[1] + 1), np.int32)], 0, 0.0, 0.0
    for some, weights in chart.weights(contexts, sparse.identity(len(within), format="csr"), is_open):
        totals = weights.sum(axis=1)
        bits, tokens = bits + totals @ entropies(weights / totals[:, None], within), tokens + totals.sum()
        if extends:
            weights[:, end] = 0
            context, terminal = np.nonzero(weights)
            if (count := count + len(context)) > limits.WINDOW_CONTEXTS:
                raise LimitError(
                    f"a window of {contexts.shape[1] + 1} words can hold more than {limits.WINDOW_CONTEXTS:,} "
                    f"different contexts, which is the limit; this grammar allows --up-to {contexts.shape[1]}"
                )
            longer.append(np.column_stack([contexts[some][context], terminal.astype(np.int32)]))
    return bits, tokens, np.concatenate(longer)
