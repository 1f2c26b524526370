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
    """The model's columns, sorted by category, each with the exact column of which it takes a share, or -1."""

    first: Array  # by category
    column: Array
    exact_column: Array
    share: Array
    log_share: Array


class Side(NamedTuple):
    rows: Array
    logarithms: Array  # NumPy's are several times faster than a kernel's
    by_category: Array  # to be filled


@kernel("scoring")
def compare(pairing: Pairing, exact: Side, model: Side, scale: Array, sums: Array) -> None:
    for token in range(len(scale)):
        wanted, log_wanted = exact.rows[token], exact.logarithms[token]
        outputs, log_outputs = model.rows[token], model.logarithms[token]
        total = divergence = pp = pq = qq = city_block = squared_error = illegal = 0.0
        factor = scale[token]
        for category in range(len(pairing.first) - 1):
            category_p = category_y = 0.0
            for at in range(pairing.first[category], pairing.first[category + 1]):
                column, exact_column = _u(pairing.column[_u(at)]), pairing.exact_column[_u(at)]
                difference = y = outputs[column]
                q = y * factor
                if exact_column >= 0 and wanted[_u(exact_column)] > 0:
                    p = max(wanted[_u(exact_column)] * pairing.share[_u(at)], _SMALLEST_FLOAT)
                    divergence += p * (log_wanted[_u(exact_column)] + pairing.log_share[_u(at)] - log_outputs[column])
                    category_p += p
                    pp += p * p
                    pq += p * q
                    difference = y - p
                else:
                    illegal += y
                category_y += y
                qq += q * q
                city_block += abs(difference)
                squared_error += difference * difference
            exact.by_category[token, category], model.by_category[token, category] = category_p, category_y
            total += category_p
        sums[P, token], sums[P_LOG_P_OVER_Y, token], sums[ILLEGAL_Y, token] = total, divergence, illegal
        sums[PP, token], sums[PQ, token], sums[QQ, token] = pp, pq, qq
        sums[CITY_BLOCK, token], sums[SQUARED_ERROR, token] = city_block, squared_error
