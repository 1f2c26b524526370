"""The compiled steps of the simple recurrent network. `srn_layout` prepares the arrays and explains them.

A step is bound by memory, so each weight is visited once a word: the change that one word calls for is made
during the forward pass of the next.
"""

from numpy import ndarray as Array

from scfgkit.plumbing.jit import kernel, subroutine
from scfgkit.plumbing.vectors import (
    BYTES,
    Vector,
    exp,
    largest,
    load,
    load_one,
    maximum,
    multiply_add,
    pair_sums,
    spread,
    store,
    total,
)

LANES = BYTES // 4
# The columns of `plan`, which has a row for each layer.
CELLS, ROWS, STRIPS, INPUTS, BELOW, OUTPUTS, ERRORS = range(7)
# A cell is a vector of weights, and then the vector of their last changes.
CELL = 2 * LANES
# Added to every change, so that one which only decays never becomes denormal, and a hundred times slower.
_TRICKLE = 1e-30

_step = subroutine(inline=True)


@_step
def _sigmoid(value: Vector) -> Vector:
    return spread(1) / (spread(1) + exp(spread(0) - value))


@_step
def _changed_weights(cells: Array, cell: int, earlier_input: Vector, step: Vector, momentum: Vector) -> Vector:
    change = multiply_add(momentum, load(cells, cell + LANES), multiply_add(earlier_input, step, spread(_TRICKLE)))
    weights = load(cells, cell) + change
    store(cells, cell + LANES, change)
    store(cells, cell, weights)
    return weights


@_step
def _forward(
    plan: Array,
    cells: Array,
    real: Array,
    units: Array,
    earlier: Array,
    errors: Array,
    rate: float,
    momentum: float,
    update: bool,
    backwards: bool,
) -> None:
    """Fill `units`, up to the net inputs of the last layer. With `update`, first learn from the `earlier` word."""
    for layer in range(len(plan)):
        rows, strips, inputs = plan[layer, ROWS], plan[layer, STRIPS], plan[layer, INPUTS]
        for turn in range(strips):
            # Starting from the strip that the last word ended on finds it still in the cache.
            strip = strips - 1 - turn if backwards else turn
            cell = plan[layer, CELLS] + strip * rows * CELL
            even = odd = spread(0)
            if update:
                step = load(errors, plan[layer, ERRORS] + strip * LANES) * spread(-rate)
                for row in range(inputs, inputs + rows, 2):
                    weights = _changed_weights(cells, cell, load_one(earlier, row), step, spread(momentum))
                    even = multiply_add(weights, load_one(units, row), even)
                    weights = _changed_weights(cells, cell + CELL, load_one(earlier, row + 1), step, spread(momentum))
                    odd = multiply_add(weights, load_one(units, row + 1), odd)
                    cell += 2 * CELL
            else:
                for row in range(inputs, inputs + rows, 2):
                    even = multiply_add(load(cells, cell), load_one(units, row), even)
                    odd = multiply_add(load(cells, cell + CELL), load_one(units, row + 1), odd)
                    cell += 2 * CELL
            value = even + odd
            if layer < len(plan) - 1:
                value = _sigmoid(value) * load(real, plan[layer, ERRORS] + strip * LANES)
            store(units, plan[layer, OUTPUTS] + strip * LANES, value)


@_step
def _forward_only(plan: Array, weights: Array, real: Array, units: Array, word: int) -> None:
    """As `_forward`, to the same bits, from cells that hold no changes and so fit the cache."""
    for layer in range(len(plan)):
        rows, inputs = plan[layer, ROWS], plan[layer, INPUTS]
        # Of the rows for the words, only one has an input.
        dense_rows = rows if layer else plan[0, BELOW] - inputs
        for strip in range(plan[layer, STRIPS]):
            cell = plan[layer, CELLS] // 2 + strip * rows * LANES
            even = odd = spread(0)
            for row in range(0, dense_rows - 1, 2):
                even = multiply_add(load(weights, cell + row * LANES), load_one(units, inputs + row), even)
                odd = multiply_add(load(weights, cell + (row + 1) * LANES), load_one(units, inputs + row + 1), odd)
            if dense_rows % 2:
                last = dense_rows - 1
                even = multiply_add(load(weights, cell + last * LANES), load_one(units, inputs + last), even)
            if not layer and (dense_rows + word) % 2:
                odd = odd + load(weights, cell + (dense_rows + word) * LANES)
            elif not layer:
                even = even + load(weights, cell + (dense_rows + word) * LANES)
            value = even + odd
            if layer < len(plan) - 1:
                value = _sigmoid(value) * load(real, plan[layer, ERRORS] + strip * LANES)
            store(units, plan[layer, OUTPUTS] + strip * LANES, value)


@_step
def _output_errors(plan: Array, units: Array, errors: Array, real: Array, target: Array, softmax: bool) -> None:
    """The gradient of the divergence, or of the squared error, at the net inputs of the last layer."""
    outputs, first, width = plan[-1, OUTPUTS], plan[-1, ERRORS], plan[-1, STRIPS] * LANES
    if softmax:
        highest = load_one(units, outputs)
        for lane in range(0, width, LANES):
            padding = (load(real, first + lane) - spread(1)) * spread(1e30)
            highest = maximum(highest, load(units, outputs + lane) + padding)
        highest = spread(largest(highest))
        mass = spread(0)
        for lane in range(0, width, LANES):
            value = exp(load(units, outputs + lane) - highest) * load(real, first + lane)
            store(errors, first + lane, value)
            mass = mass + value
        scale = spread(1) / spread(total(mass))
        for lane in range(0, width, LANES):
            store(errors, first + lane, load(errors, first + lane) * scale - load(target, lane))
    else:
        for lane in range(0, width, LANES):
            value = _sigmoid(load(units, outputs + lane))
            slope = spread(2) * value * (spread(1) - value) * load(real, first + lane)
            store(errors, first + lane, (value - load(target, lane)) * slope)


@_step
def _four_rows(cells: Array, cell: int, strips: int, stride: int, errors: Array, first_error: int) -> Vector:
    """Four rows of weights times the errors, each summed down to four lanes."""
    first = second = third = fourth = spread(0)
    for strip in range(strips):
        error = load(errors, first_error + strip * LANES)
        first = multiply_add(load(cells, cell), error, first)
        second = multiply_add(load(cells, cell + CELL), error, second)
        third = multiply_add(load(cells, cell + 2 * CELL), error, third)
        fourth = multiply_add(load(cells, cell + 3 * CELL), error, fourth)
        cell += stride
    return pair_sums(pair_sums(first, second), pair_sums(third, fourth))


@_step
def _backward(plan: Array, cells: Array, units: Array, errors: Array, real: Array) -> None:
    """Pass the errors down the layers. None goes into the context."""
    for layer in range(len(plan) - 1, 0, -1):
        strips, stride, above = plan[layer, STRIPS], plan[layer, ROWS] * CELL, plan[layer, ERRORS]
        for lane in range(0, plan[layer - 1, STRIPS] * LANES, LANES):
            cell = plan[layer, CELLS] + (plan[layer, BELOW] - plan[layer, INPUTS] + lane) * CELL
            first = _four_rows(cells, cell, strips, stride, errors, above)
            second = _four_rows(cells, cell + 4 * CELL, strips, stride, errors, above)
            third = _four_rows(cells, cell + 8 * CELL, strips, stride, errors, above)
            fourth = _four_rows(cells, cell + 12 * CELL, strips, stride, errors, above)
            value = load(units, plan[layer, BELOW] + lane)
            place = plan[layer - 1, ERRORS] + lane
            slope = value * (spread(1) - value) * load(real, place)
            store(errors, place, pair_sums(pair_sums(first, second), pair_sums(third, fourth)) * slope)


@_step
def _copy(source: Array, start: int, target: Array, place: int, count: int) -> None:
    for offset in range(0, count - LANES + 1, LANES):
        store(target, place + offset, load(source, start + offset))
    for offset in range(count - count % LANES, count):
        target[place + offset] = source[start + offset]


@kernel("the SRN")
def train(
    plan: Array,
    recurrent: int,
    cells: Array,
    real: Array,
    units: Array,
    earlier: Array,
    errors: Array,
    target: Array,
    context: Array,
    tokens: Array,
    fed: Array,
    wipes: Array,
    rate: float,
    momentum: float,
    softmax: bool,
) -> None:
    """Learn to predict each token from those `fed` before it, starting from the end marker that closes the last.

    The context is set to 0.5 before each token that `wipes` marks. `context` and `cells` are changed in place.
    """
    words, hidden, copies = plan[0, BELOW], plan[recurrent, OUTPUTS], plan[recurrent, INPUTS] + 1
    _copy(context, 0, earlier, hidden, len(context))
    word = earlier_word = fed[-1]
    for time in range(len(tokens)):
        _copy(earlier, hidden, units, copies, len(context))
        if wipes[time]:
            for unit in range(len(context)):
                units[copies + unit] = 0.5
        units[words + word] = 1
        target[tokens[time]] = 1
        _forward(plan, cells, real, units, earlier, errors, rate, momentum, time > 0, time % 2 == 1)
        _output_errors(plan, units, errors, real, target, softmax)
        _backward(plan, cells, units, errors, real)
        target[tokens[time]] = 0
        earlier[words + earlier_word] = 0
        units, earlier = earlier, units
        earlier_word, word = word, fed[time]
    _copy(earlier, hidden, context, 0, len(context))
    # The last word's change is still to be made.
    _forward(plan, cells, real, units, earlier, errors, rate, momentum, True, False)


@_step
def _gather(plan: Array, cells: Array, units: Array, errors: Array, rate: float, kept: float, apply: bool) -> None:
    """Add this word's step to `kept` times the changes. With `apply`, add the changes to the weights."""
    for layer in range(len(plan)):
        cell, inputs = plan[layer, CELLS], plan[layer, INPUTS]
        for strip in range(plan[layer, STRIPS]):
            step = load(errors, plan[layer, ERRORS] + strip * LANES) * spread(-rate)
            for row in range(inputs, inputs + plan[layer, ROWS]):
                own = multiply_add(load_one(units, row), step, spread(_TRICKLE))
                change = multiply_add(spread(kept), load(cells, cell + LANES), own)
                store(cells, cell + LANES, change)
                if apply:
                    store(cells, cell, load(cells, cell) + change)
                cell += CELL


@kernel("the SRN")
def train_by_sentence(
    plan: Array,
    recurrent: int,
    cells: Array,
    real: Array,
    units: Array,
    errors: Array,
    target: Array,
    context: Array,
    tokens: Array,
    fed: Array,
    wipes: Array,
    rate: float,
    momentum: float,
    softmax: bool,
) -> None:
    """As `train`, but the weights change only at each end marker, by the sum of the sentence's gradients."""
    words, hidden, copies = plan[0, BELOW], plan[recurrent, OUTPUTS], plan[recurrent, INPUTS] + 1
    _copy(context, 0, units, hidden, len(context))
    word = end = fed[-1]
    for time in range(len(tokens)):
        _copy(units, hidden, units, copies, len(context))
        if wipes[time]:
            for unit in range(len(context)):
                units[copies + unit] = 0.5
        units[words + word] = 1
        target[tokens[time]] = 1
        _forward(plan, cells, real, units, units, errors, 0.0, 0.0, False, False)
        _output_errors(plan, units, errors, real, target, softmax)
        _backward(plan, cells, units, errors, real)
        _gather(plan, cells, units, errors, rate, momentum if word == end else 1.0, fed[time] == end)
        target[tokens[time]] = 0
        units[words + word] = 0
        word = fed[time]
    _copy(units, hidden, context, 0, len(context))


@kernel("the SRN")
def run(
    plan: Array,
    recurrent: int,
    weights: Array,
    real: Array,
    units: Array,
    context: Array,
    word: int,
    tokens: Array,
    first_unit: int,
    readout: Array,
) -> None:
    """Before each token, copy the units from `first_unit` on into `readout`. `word` is before the first."""
    hidden, copies = plan[recurrent, OUTPUTS], plan[recurrent, INPUTS] + 1
    _copy(context, 0, units, hidden, len(context))
    for time in range(len(tokens)):
        _copy(units, hidden, units, copies, len(context))
        _forward_only(plan, weights, real, units, word)
        _copy(units, first_unit, readout[time], 0, readout.shape[1])
        word = tokens[time]
