"""As the kernel of measure_kernel.py, for the logits of a large vocabulary: the softmax too, eight words at a time."""

from scfgkit.plain.scfg import Array
from scfgkit.plain.wide import SMALLEST_FLOAT
from scfgkit.plumbing.jit import kernel
from scfgkit.plumbing.vectors import BYTES, exp_in_full, load, maximum, store, total
from scfgkit.scoring.measure_kernel import (
    CITY_BLOCK,
    ILLEGAL_Y,
    P_LOG_P_OVER_Y,
    PP,
    PQ,
    QQ,
    SQUARED_ERROR,
    P,
    Pairing,
    Side,
)

LANES = BYTES // 8


@kernel("scoring a large vocabulary")
def compare_logits(
    pairing: Pairing,
    is_real: Array,
    exact: Side,
    logits: Array,
    spare: Array,
    by_category: Array,
    mass: Array,
    sums: Array,
) -> None:
    """The logits are in the pairing's order, and `spare` has two such rows.

    Each group is padded to whole vectors, with words that have no share and are not real.
    """
    share, logs, outputs = pairing.share, spare[0], spare[1]
    zero = load(share, 0) * 0.0
    for token in range(len(mass)):
        row, whole = logits[token], zero
        for at in range(len(row)):
            logs[at] = row[at]
        for at in range(0, len(row), LANES):
            output = exp_in_full(load(logs, at)) * load(is_real, at)
            store(outputs, at, output)
            whole = whole + output
        mass[token] = total(whole)
        scale = 1 / mass[token]
        p_log_y = pq = qq = city_block = squared_error = illegal = illegal_squares = zero
        total_p = p_log_p = pp = 0.0
        for category in range(len(pairing.first_group) - 1):
            category_p, category_q = 0.0, zero
            for group in range(pairing.first_group[category], pairing.first_group[category + 1]):
                exact_column = pairing.exact_column[group]
                wanted = exact.rows[token, exact_column] if exact_column >= 0 else 0.0
                for at in range(pairing.first_word[group], pairing.first_word[group + 1], LANES):
                    q = load(outputs, at) * scale
                    category_q = category_q + q
                    if wanted > 0:
                        p = load(share, at) * wanted
                        p_log_y, pq, qq = p_log_y + p * load(logs, at), pq + p * q, qq + q * q
                        city_block = city_block + maximum(p - q, q - p)
                        squared_error = squared_error + (p - q) * (p - q)
                    else:
                        illegal, illegal_squares = illegal + q, illegal_squares + q * q
                if wanted > 0:
                    shared, log_wanted = pairing.total_share[group], exact.logarithms[token, exact_column]
                    p_log_p += wanted * (shared * log_wanted - pairing.entropy[group])
                    category_p += max(wanted * shared, SMALLEST_FLOAT)
                    pp += wanted * wanted * pairing.total_square[group]
            exact.by_category[token, category], by_category[token, category] = category_p, total(category_q)
            total_p += category_p
        sums[token, P], sums[token, P_LOG_P_OVER_Y], sums[token, PP] = total_p, p_log_p - total(p_log_y), pp
        sums[token, PQ], sums[token, QQ] = total(pq), total(qq + illegal_squares)
        sums[token, CITY_BLOCK] = total(city_block + illegal)
        sums[token, SQUARED_ERROR] = total(squared_error + illegal_squares)
        sums[token, ILLEGAL_Y] = total(illegal) * mass[token]
