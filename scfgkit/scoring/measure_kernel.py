"""The kernel that compares a model's rows with the exact ones, which are never built a word wide."""

from typing import NamedTuple

from scfgkit.plain.scfg import Array
from scfgkit.plumbing.jit import kernel, unsigned

# The sums for each token. p is an exact probability, y the model's output, and q is y scaled.
SUMS = 8
P, P_LOG_P_OVER_Y, PP, PQ, QQ, CITY_BLOCK, SQUARED_ERROR, ILLEGAL_Y = range(SUMS)

_SMALLEST_FLOAT = 5e-324
_u = unsigned


class Pairing(NamedTuple):
    """The model's columns, sorted by category, and within it in groups that share out one exact column, or -1."""

    first_group: Array  # by category
    first_word: Array  # by group, as are the next four
    exact_column: Array
    total_share: Array
    total_square: Array
    entropy: Array  # of the shares
    column: Array  # by word
    share: Array


class Side(NamedTuple):
    rows: Array
    logarithms: Array  # NumPy's are several times faster than a kernel's
    by_category: Array  # to be filled


@kernel("scoring")
def compare(pairing: Pairing, exact: Side, model: Side, scale: Array, unit: Array, sums: Array) -> None:
    """q is a row of the model times its `scale`, and y is the row times its `unit`. Logarithms are of the row."""
    column, share = pairing.column, pairing.share
    for token in range(len(scale)):
        outputs, log_outputs = model.rows[token], model.logarithms[token]
        total = divergence = pp = pq = qq = city_block = squared_error = illegal = 0.0
        to_q, to_y = scale[token], unit[token]
        for category in range(len(pairing.first_group) - 1):
            category_p = category_output = 0.0
            for group in range(pairing.first_group[category], pairing.first_group[category + 1]):
                start, stop = pairing.first_word[_u(group)], pairing.first_word[_u(group + 1)]
                exact_column = pairing.exact_column[_u(group)]
                p = exact.rows[token, _u(exact_column)] if exact_column >= 0 else 0.0
                if p > 0:
                    shared_log = shared_q = 0.0
                    for at in range(start, stop):
                        output, part = outputs[_u(column[_u(at)])], share[_u(at)]
                        q, difference = output * to_q, output * to_y - p * part
                        shared_log += part * log_outputs[_u(column[_u(at)])]
                        shared_q += part * q
                        category_output += output
                        qq += q * q
                        city_block += abs(difference)
                        squared_error += difference * difference
                    whole, log_p = pairing.total_share[_u(group)], exact.logarithms[token, _u(exact_column)]
                    divergence += p * (whole * log_p - pairing.entropy[_u(group)] - shared_log)
                    category_p += max(p * whole, _SMALLEST_FLOAT)
                    pp += p * p * pairing.total_square[_u(group)]
                    pq += p * shared_q
                    continue
                # Two at a time, since each sum must wait for the one before.
                wasted = squares = 0.0
                for at in range(start, stop, 2):
                    output = outputs[_u(column[_u(at)])]
                    other = outputs[_u(column[_u(at + 1)])] if at + 1 < stop else 0.0
                    wasted += output + other
                    squares += (output * to_q) * (output * to_q) + (other * to_q) * (other * to_q)
                category_output += wasted
                illegal += wasted
                qq += squares
                city_block += wasted * to_y
                squared_error += squares * (to_y / to_q) * (to_y / to_q)
            exact.by_category[token, category], model.by_category[token, category] = category_p, category_output * to_y
            total += category_p
        sums[token, P], sums[token, P_LOG_P_OVER_Y], sums[token, ILLEGAL_Y] = total, divergence, illegal
        sums[token, PP], sums[token, PQ], sums[token, QQ] = pp, pq, qq
        sums[token, CITY_BLOCK], sums[token, SQUARED_ERROR] = city_block, squared_error
